"""The benchmark suite: its settings and budgets, a user's learners in it, and its ranking."""

import json
import shutil
import sys
import tomllib
from functools import lru_cache
from unittest import mock

import gymnasium
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ballgym
from ballgym import InputError
from ballgym.catalogue import BUILT_IN
from ballgym.papers.download import Source
from ballgym.sweeps import store, suite, worker
from ballgym.sweeps.intervals import mean_over_seeds
from ballgym.sweeps.rows import RunRow, Status
from ballgym_agents.regret import rivals
from ballgym_agents.runs import digest
from support import RELEASED
from sweep_support import jobs_of, scheduler_fixture  # noqa: F401

TINY_RECIPE = {"n_envs": 8, "n_steps": 16, "batch_size": 64}


def figures_with_regret(regret, has_optimum=True):
    """Return the figures of a run whose best simple rule earns 0.01 less than any optimum."""
    return {
        "return": 0.5,
        "simulations": 3.0,
        "target": "optimal" if has_optimum else None,
        "minus_target": -regret if has_optimum else None,
        "minus_target_se": 0.0 if has_optimum else None,
        "best_rule": "wald",
        "minus_best_rule": 0.01 - regret if has_optimum else -regret,
        "minus_best_rule_se": 0.0,
        "regret": regret if has_optimum else None,
    }


@pytest.fixture
def run_suite(tmp_path, monkeypatch):
    """Runs learners whose "agent" is simply the regret that it is to have."""

    def evaluate(run, plan, regret):
        return figures_with_regret(regret, has_optimum=run.settings.scenes < 8)

    def run(learners, **grid):
        grid = {"algo": [], "setting": "hole", "seed": 0, "steps": 100} | grid
        return ballgym.sweep("suite", tmp_path / "out", grid=grid, agents=learners)

    monkeypatch.setattr(worker, "evaluate", evaluate)
    return run


def take_steps(settings, count):
    env = gymnasium.make_vec(settings.task.env_id, count, **settings.keywords())
    env.reset(seed=0)
    env.step(env.action_space.sample())


def shown(result, name):
    return next(block for block in result.blocks if block.name == name).shown


# The settings and budgets


def test_the_suite_has_every_task_and_needs_no_download(tmp_path, monkeypatch):
    monkeypatch.setattr(Source, "folder", mock.Mock(side_effect=AssertionError))
    jobs = jobs_of(suite.CONFIG, tmp_path)
    assert len(jobs) == 14 * 3 * 3 * 3
    assert {job.run.settings.task.name for job in jobs} == set(BUILT_IN)
    assert {job.labels["budget"] for job in jobs} == {100_000, 1_000_000, "recipe"}


def test_the_suites_config_changes_only_with_its_version():
    config = tomllib.loads(suite.CONFIG.read_text(encoding="utf-8"))
    assert (suite.VERSION, digest(json.dumps(config))) == (2, "cc1bf5f6237e")


def test_given_steps_replace_the_three_budgets(tmp_path):
    jobs = jobs_of(suite.CONFIG, tmp_path, {"steps": 5000, "setting": "hole"})
    assert [job.run.steps for job in jobs] == [5000] * 9


def test_the_algorithms_sit_out_what_they_cannot_play(tmp_path):
    jobs = jobs_of(suite.CONFIG, tmp_path)
    sat_out = {(job.run.algo, job.labels["setting"]) for job in jobs if job.obstacle}
    memory = {(algo, "hole-memory") for algo in ("ppo", "a2c", "dqn")}
    assert sat_out == memory | {("dqn", "catch-aim")}


def test_an_algorithm_that_cannot_play_is_shown_and_is_no_failure(tmp_path):
    result = ballgym.sweep("suite", tmp_path, grid={"algo": "dqn", "setting": "catch-aim"})
    assert (result.failures, result.trained) == ({}, 0)
    assert list(result.not_played["status"]) == ["cannot play"]
    assert "cannot play" in result.report.read_text(encoding="utf-8")


def test_a_run_serves_both_budgets_if_its_recipe_has_the_steps_of_one(
    scheduler, tmp_path, monkeypatch
):
    monkeypatch.setattr(store, "default_steps", lambda *_: 256)
    monkeypatch.setattr(worker, "evaluate", lambda *_: figures_with_regret(0.1))
    grid = {"algo": "ppo", "setting": "hole", "seed": 0, "steps": [256, "recipe"], **TINY_RECIPE}
    result = ballgym.sweep("suite", tmp_path, grid=grid, scheduler=scheduler)
    assert result.trained == 1
    assert result.table[["budget", "steps_taken", "overrun"]].to_numpy().tolist() == [
        [256, 256, False],
        ["recipe", 256, False],
    ]


def test_a_released_run_whose_tuning_went_uncounted_has_no_count_of_steps(tmp_path):
    third = RELEASED.with_name("0.3.0")
    out = shutil.copytree(third / "sweep", tmp_path / "out")
    job, _ = jobs_of(third / "sweep.toml", out)
    row = RunRow(job, Status.PLAYED, steps_taken=store.Store(out).steps_taken(job))
    assert (row.columns()["steps_taken"], row.columns()["overrun"]) == (None, True)


def test_the_results_carry_the_suites_version(run_suite):
    result = run_suite({"mine": lambda settings, seed: 0.1})
    assert result.to_json()["suite_version"] == suite.VERSION
    for name in ("results", "summary", "headline"):
        table = pd.read_csv(result.report.with_name(f"{name}.csv"))
        assert list(table["suite_version"]) == [suite.VERSION]


def test_the_suite_with_another_env_keyword_carries_no_version(run_suite):
    result = run_suite({"mine": lambda settings, seed: 0.1}, cost=0.3)
    assert result.suite_version is None
    assert result.headline.empty


def test_a_settings_rivals_are_tuned_once(tmp_path, monkeypatch):
    counted_rivals = mock.Mock(wraps=rivals)
    monkeypatch.setattr(worker, "_cached_rivals", lru_cache(1)(counted_rivals))
    grid = {"algo": [], "setting": "hole-memory", "seed": [0, 1]}
    learners = {"mine": lambda settings, seed: "sprt:2"}
    result = ballgym.sweep("suite", tmp_path, grid=grid, agents=learners)
    assert list(result.table["regret_against"]) == ["optimal"] * 6
    assert counted_rivals.call_count == 1


# A user's learners


@pytest.mark.parametrize(
    "learner",
    [
        lambda settings, seed, budget: budget,
        lambda settings, seed, steps: steps,
        lambda settings, seed, rate=0.5, *, budget=None: budget,
    ],
)
def test_a_learner_is_told_its_budget(learner, run_suite, monkeypatch):
    monkeypatch.setattr(store, "default_steps", lambda algo, settings: {"ppo": 300}[algo])
    result = run_suite({"mine": learner}, steps=[100, "recipe"])
    assert list(result.table["regret"]) == [100, 300]


def test_an_optional_argument_of_a_learner_keeps_its_default(run_suite):
    result = run_suite({"mine": lambda settings, seed, rate=0.5: rate})
    assert list(result.table["regret"]) == [0.5]


def test_a_learner_with_other_arguments_is_refused_at_once(run_suite):
    with pytest.raises(InputError, match=r"'mine' takes \(env\); it must take"):
        run_suite({"mine": lambda env: 0.1})


def test_a_learner_that_takes_no_budget_is_called_once_and_marked_where_it_overran(run_suite):
    seeds = []

    def learn(settings, seed):
        seeds.append(seed)
        take_steps(settings, 101)
        return 0.1

    result = run_suite({"mine": learn}, steps=[100, 101])
    assert seeds == [0]
    assert list(result.table["steps_taken"]) == [101, 101]
    assert list(result.table["overrun"]) == [True, False]
    assert list(shown(result, "headline").iloc[0]) == ["mine", "0.1000 over budget", "0.1000"]


def test_a_learner_declines_a_setting_by_returning_none(run_suite):
    def learn(settings, seed):
        return None if settings.aim else 0.1

    result = run_suite({"mine": learn}, setting=["hole", "catch-aim"])
    assert result.failures == {}
    assert list(shown(result, "summary")["mine"]) == ["0.1000", "declined"]


def test_a_learner_that_trains_and_returns_nothing_has_failed(run_suite):
    result = run_suite({"mine": lambda settings, seed: take_steps(settings, 5)})
    (error,) = result.failures.values()
    assert "returned None after 5 env steps" in error


def test_a_learner_that_exits_fails_only_its_own_runs(run_suite):
    learners = {"quitter": lambda settings, seed: sys.exit(3), "sound": lambda settings, seed: 0.1}
    result = run_suite(learners)
    assert list(result.failures.values()) == ["SystemExit: 3"]
    assert list(result.table["algo"]) == ["sound"]


def test_an_agent_that_sees_more_than_its_setting_shows_is_refused(tmp_path):
    grid = {"algo": [], "setting": "hole", "seed": 0, "steps": 100}
    learners = {"mine": lambda settings, seed: "margin"}
    (error,) = ballgym.sweep("suite", tmp_path, grid=grid, agents=learners).failures.values()
    assert "'samples' observation, not 'evidence'" in error


# The ranking


def test_where_no_optimum_is_known_regret_is_against_the_best_rule_and_marked(run_suite):
    result = run_suite({"mine": lambda settings, seed: -0.02}, setting=["scenes-3", "scenes-8"])
    summary = shown(result, "summary")
    assert summary[["setting", "against", "best simple rule", "mine"]].to_numpy().tolist() == [
        ["scenes-3", "optimal", "0.0100", "-0.0200"],
        ["scenes-8*", "wald", "0.0000", "-0.0200"],
    ]


def test_the_headline_is_over_the_settings_that_all_learners_play(run_suite):
    regrets = {"hole": 0.1, "drop": 0.3, "catch": 0.8}
    learners = {
        "all": lambda settings, seed: regrets[settings.task.name],
        "some": lambda settings, seed: None if settings.task.name == "catch" else 0.5,
        "none": lambda settings, seed: None,
    }
    headline = run_suite(learners, setting=list(regrets)).headline
    assert list(headline["learner"]) == ["all", "some", "none"]
    assert list(headline["regret"]) == pytest.approx([0.2, 0.5, np.nan], nan_ok=True)


def test_a_decline_at_one_budget_leaves_the_other_budgets_headline(run_suite):
    def hole_or_drop(settings, seed, budget):
        return None if budget == 100 and settings.task.name == "drop" else 0.1

    def drop_or_hole(settings, seed, budget):
        return None if budget == 100 and settings.task.name == "hole" else 0.2

    learners = {"first": hole_or_drop, "second": drop_or_hole}
    result = run_suite(learners, setting=["hole", "drop"], steps=[100, 200])
    assert list(shown(result, "headline").iloc[0]) == ["first", "n/a", "0.1000"]
    assert "Budget 100: There is no mean, because no setting is played by all" in str(result)
    assert list(result.not_played["budgets"]) == ["100", "100"]


def test_a_report_says_why_it_has_no_headline(run_suite):
    learners = {
        "first": lambda settings, seed: 0.1 if settings.task.name == "hole" else None,
        "second": lambda settings, seed: 0.1 if settings.task.name == "drop" else None,
    }
    result = run_suite(learners, setting=["hole", "drop"])
    assert result.headline.empty
    assert "no setting is played by all these learners" in str(result)


def test_a_learner_that_declines_one_seed_leaves_the_others_their_headline(run_suite):
    learners = {"sound": lambda settings, seed: 0.2, "picky": lambda settings, seed: seed or None}
    result = run_suite(learners, seed=[0, 1])
    assert list(shown(result, "headline")["100"]) == ["0.2000", "declined"]
    assert list(result.not_played["seeds"]) == ["0"]


def test_a_learner_with_a_failed_run_has_no_headline_figure(run_suite):
    learners = {"sound": lambda settings, seed: 0.2, "shaky": lambda settings, seed: 0.1 / seed}
    result = run_suite(learners, seed=[0, 1])
    assert list(shown(result, "headline")["100"]) == ["0.2000", "failed"]


def test_the_headlines_interval_is_the_t_interval_of_each_seeds_mean(run_suite):
    regrets = {"hole": [0.0, 0.3, 0.6], "drop": [0.2, 0.1, 0.6]}
    learners = {"mine": lambda settings, seed: regrets[settings.task.name][seed]}
    headline = run_suite(learners, setting=list(regrets), seed=[0, 1, 2]).headline
    half_width = 4.303 * (0.07 / 3) ** 0.5  # The seeds' means are 0.1, 0.2 and 0.6.
    assert headline["regret_high"][0] == pytest.approx(0.3 + half_width, abs=1e-4)


def test_an_interval_passes_the_best_rule_and_stops_at_the_optimum(run_suite):
    learners = {"mine": lambda settings, seed: [0.01, 0.02, 0.3][seed]}
    result = run_suite(learners, setting=["scenes-3", "scenes-8"], seed=[0, 1, 2])
    cells = shown(result, "summary")["mine"]
    assert list(cells) == ["0.1100 [0.0000, 0.5189]", "0.1100 [-0.2989, 0.5189]"]


def test_two_seeds_give_no_interval():
    assert mean_over_seeds([1.5, 7.1]).text(digits=1) == "4.3"


@given(st.lists(st.floats(0, 50), min_size=3, max_size=6))
def test_an_interval_holds_its_mean_and_only_possible_values(simulations):
    mean, low, high = mean_over_seeds(simulations, limits=(0, 50))
    assert 0 <= low <= mean <= high <= 50


@pytest.mark.parametrize("sd_of_seeds", [0.0001, 0.0004, 0.004])
def test_an_interval_holds_although_all_seeds_meet_the_same_episodes(sd_of_seeds):
    rng = np.random.default_rng(0)
    studies = 2000
    regrets = rng.normal(0, sd_of_seeds, (studies, 3)) + rng.normal(0, 0.0004, (studies, 1))
    means = [mean_over_seeds(seeds, shared_error=0.0004) for seeds in regrets]
    assert np.mean([mean.low < 0 < mean.high for mean in means]) > 0.935
