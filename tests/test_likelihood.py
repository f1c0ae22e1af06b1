"""Scoring, fitting and exporting timed choices."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ballgym
from ballgym import InputError, ModelFile, Response
from ballgym.response import trials as trials_module
from ballgym.tasks.base import get_task
from ballgym_agents import load_agent
from support import drawn, example, fit_to_all

STIMULI = drawn(150)
RESPONSE = {"beta_ms": [400, 100, 30], "rt_noise": 0.2, "lapse": 0.04, "stray": 0.02}
NOISE = {"heading_kappa": 255.6, "drift_kappa": 502850, "bounce_kappa": 50.42, "edge_tolerance": 0}


def simulated(agent="sprt:2", participants=6, response=RESPONSE, **options):
    return ballgym.export(agent, STIMULI, participants=participants, response=response, **options)


def score(responses, agent="sprt:2", **options):
    return ballgym.score(agent, responses, STIMULI, repeats=400, **options)


def fit_without_folds(responses, rule, **fixed):
    return fit_to_all(ballgym.load_people(responses, STIMULI), [rule], **NOISE | fixed)


@pytest.fixture(scope="module")
def responses():
    return simulated(vary={"base_ms": 0.3}).responses


@pytest.fixture(scope="module")
def instructed():
    """The same people, told to be quick and then to be right, and a fit to them."""
    names = np.repeat([*"abcd"], len(STIMULI))
    parts = [
        simulated(agent, 4, RESPONSE | {"beta_ms": [base, 100, 30]}, deadline=2).responses.assign(
            participant=names, told=told
        )
        for told, agent, base in (("speed", "sprt:1", 250), ("accuracy", "sprt:3", 500))
    ]
    table = pd.concat(parts).drop(columns="deadline_ms")
    fixed = NOISE | {"shift_ms": 0}
    return table, ballgym.fit(
        table, STIMULI, rules="sprt", fixed=fixed, condition="told", deadline=2
    )


def test_a_fit_finds_each_conditions_rule_and_time_with_time_outs_censored(instructed):
    table, fit = instructed
    assert (table["response"] == "timeout").mean() > 0.03
    conditions = fit.conditions.set_index("condition")
    assert conditions["threshold_in"].to_dict() == {"accuracy": 3, "speed": 1}
    assert conditions["base_ms"].tolist() == pytest.approx([250, 500], rel=0.2)
    assert fit.explanations["differs"][0] == "rule and base_ms"
    low, high = fit.contrasts.set_index("measure")["interval"]["base_ms"]
    assert 0 < low < 250 < high
    for name, truth in {"position_sd": 31.02, "rt_noise": 0.2, "per_bounce": 0.3}.items():
        assert fit.intervals[name][0] < truth < fit.intervals[name][1]
    assert (fit.parameters["shift_ms"], "shift_ms" in fit.intervals) == (0, False)

    result = fit.to_json()
    assert [each["participant"] for each in result["participants"]] == [*"aabbccdd"]
    gains = {each["model"]: each["log_likelihood_gain"]["value"] for each in result["rivals"]}
    assert gains["sprt"] == result["held_out"]["log_likelihood_gain"]
    assert gains["sprt"] > max(gains["diffusion"], gains["one simulation"]) > gains["people only"]


def test_a_fits_file_keeps_the_group_on_new_people_and_reports_its_figures(instructed, tmp_path):
    table, fit = instructed
    fit.file.write(path := tmp_path / "fitted.toml")
    assert ModelFile.read(path).policies == fit.file.policies
    own = score(table, path, deadline=2)
    assert own.in_sample
    assert own["log_likelihood"] == pytest.approx(fit.held_out["log_likelihood"], abs=0.04)

    # No value of a person's own can make up for a group's `per_bounce` that is wrong.
    others = simulated("sprt:3", response=RESPONSE | {"beta_ms": [400, 20, 200]}).responses
    kept, refitted = score(others, path), score(others, "sprt:3")
    assert kept["log_likelihood"] < refitted["log_likelihood"] - 0.1
    assert kept["log_likelihood_baseline"] == refitted["log_likelihood_baseline"]

    assert len(ballgym.export(path, STIMULI).participants["mean_simulations"].unique()) > 1
    fit.write_report(tmp_path / "report")
    assert {each.stem for each in (tmp_path / "report").glob("*.svg")} == set(own.plots())


def test_thresholds_come_back_from_people_who_differ_in_them_and_in_speed():
    vary = {"threshold": [1, 2, 4], "base_ms": 0.3, "simulation_ms": 0.3}
    made_up = simulated(participants=14, vary=vary)
    fit = fit_without_folds(made_up.responses, "sprt", position_sd=31.02)
    found = [
        fit.strategies[each][0].values["threshold_in"] for each in fit.estimate.weights.argmax(0)
    ]
    assert made_up.participants["threshold"].nunique() == 3
    assert (made_up.participants["threshold"] == found).sum() >= 13


def test_a_hard_rule_of_ones_own_is_found_among_its_hundreds_of_policies():
    kind = example("own_rule.py").Collapsing
    responses = simulated(kind(4.5, 0.4), participants=24).responses
    (policy,) = fit_without_folds(responses, kind, position_sd=31.02).hypothesis.centre
    for name, truth in {"start": 4.5, "slope": 0.4}.items():
        low, high = policy.same_within[name]
        assert 0.6 * truth < low <= 1.03 * truth
        assert 0.97 * truth <= high < 1.8 * truth


def test_the_true_rule_is_the_likeliest_and_one_with_a_memory_is_marked(responses):
    class Remembering:
        observation = "evidence"
        predict = staticmethod(load_agent("sprt:2", task="hole").predict)

    agents = {"three": "sprt:3", "five": "fixed:5", "memory": Remembering()}
    comparison = ballgym.compare(agents | {"true": "sprt:2"}, responses, STIMULI, episodes=100)
    rows = {row["agent"]: row for row in comparison.to_json()["agents"]}
    assert rows["true"]["gain_minus_best"] == pytest.approx(0, abs=0.005)
    assert rows["memory"]["gain_minus_best"] == pytest.approx(0, abs=0.005)
    assert rows["five"]["gain_minus_best_high"] < 0
    assert rows["three"]["gain_minus_best"] < -0.005
    assert [n for n, row in rows.items() if not row["human"]["log_likelihood_exact"]] == ["memory"]
    assert "simulated, not exact, for memory" in repr(comparison)


def test_neither_the_order_of_rows_nor_the_scale_of_time_changes_the_gain(responses):
    plain = score(responses)
    assert (
        score(responses.sample(frac=1, random_state=0))["log_likelihood"] == plain["log_likelihood"]
    )
    slow = score(responses.assign(rt_ms=8 * responses["rt_ms"]))
    assert slow["log_likelihood_gain"] == pytest.approx(plain["log_likelihood_gain"], abs=1e-6)
    assert slow["log_likelihood"] == pytest.approx(plain["log_likelihood"] - np.log(8))


def test_practice_needs_a_trial_column_and_the_baseline_has_it_too(responses):
    faster = responses.assign(rt_ms=responses["rt_ms"] * responses["trial"] ** -0.3 * 3)
    without, numbered = score(faster.drop(columns="trial")), score(faster)
    assert "practice" not in without.tables["participants"]
    assert numbered.tables["participants"]["practice"].mean() == pytest.approx(-0.3, abs=0.03)
    assert numbered["log_likelihood_baseline"] > without["log_likelihood_baseline"] + 0.1


def test_far_out_times_are_scored_as_stray_presses_and_one_person_is_enough(responses):
    one = responses[responses["participant"] == responses["participant"][0]]
    wild = pd.concat([one, one.head(2).assign(rt_ms=[1.0, 900_000.0])])
    clean, scored = score(one), score(wild)
    assert len(scored.trials) == len(wild) > len(scored.people.responses)
    assert scored["log_likelihood_gain"] == pytest.approx(clean["log_likelihood_gain"], abs=0.03)
    assert scored["log_likelihood_gain"] > 0.2


def test_a_sample_settles_the_group_of_many_trials_at_little_loss(responses, monkeypatch):
    whole = score(responses)["log_likelihood"]
    monkeypatch.setattr(trials_module, "_SAMPLE_SIZE", 300)
    sampled = score(responses)["log_likelihood"]
    assert 0 < abs(sampled - whole) < 0.02


def test_many_people_with_no_strays_or_lapses_leave_those_sds_finite():
    made_up = simulated(
        participants=60, response={"beta_ms": [400, 100, 30]}, vary={"base_ms": 0.2}
    )
    fit = fit_without_folds(made_up.responses, "sprt:2", position_sd=31.02)
    names = [term.name for term in fit.estimate.process.terms]
    sds = dict(zip(names, np.sqrt(fit.estimate.between.diagonal()), strict=True))
    assert max(sds.values()) < 3
    assert sds["base_ms"] == pytest.approx(0.2, abs=0.06)


def test_smith2017_gains_with_no_favour_to_a_colour_and_goes_to_pyddm(smith2017_folder):
    import pyddm

    people = ballgym.load_people(
        smith2017_folder, where={"participant": [f"e1p{n:03}" for n in range(1, 13)]}
    )
    swapped = replace(
        people,
        stimuli=get_task("red-green").mirror(people.stimuli),
        responses=people.responses.assign(response=1 - people.responses["response"]),
    )
    plain, other = (
        ballgym.score("sprt:1,3", each, deadline=2.5, repeats=100) for each in (people, swapped)
    )
    assert plain["log_likelihood_gain"] > 0.1
    assert plain["log_likelihood"] == pytest.approx(other["log_likelihood"], abs=1e-3)
    assert plain.trials["response"].isna().sum() == people.trials["response"].isna().sum() > 0
    sample = pyddm.Sample.from_pandas_dataframe(people.to_pyddm(), "rt", "choice")
    assert len(sample.choice_upper) == (people.to_hssm()["response"] == 1).sum() > 100


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"deadline": 2500}, "in seconds"),
        ({"deadline": 0.3}, "the answers took from"),
        ({"condition": "block"}, "condition.*'block'"),
        ({"condition": "stimulus"}, "150 values"),
        ({"fixed": {"stray": 2}}, "stray is 2"),
        ({"fixed": {"stay": 0}}, "a fixed parameter"),
    ],
)
def test_bad_options_of_a_fit_are_named(responses, options, message):
    with pytest.raises(InputError, match=message):
        ballgym.fit(responses, STIMULI, rules="fixed:1", **options)


def test_other_bad_input_is_named(cli, tmp_path):
    assert "no timed single choices" in cli.error("score", "sprt:2", "--deadline", 2)
    export = "export", "sprt:2", "--out", tmp_path, "--vary"
    assert "a list of values" in cli.error(*export, "threshold=2")
    assert "'speed'" in cli.error(*export, "speed=0.2")
    with pytest.raises(InputError, match="correlation matrix"):
        Response(sd={"lapse": 1, "stray": 1}, correlations=[[1, 2], [2, 1]])
    with pytest.raises(InputError, match="one of shares for each"):
        ballgym.export(ModelFile(ballgym.InternalModel(), {"stops": "1 0 1 1"}, {"shares": [1]}))


def test_with_few_trials_each_everyone_has_the_groups_values():
    few = simulated(participants=15, vary={"base_ms": 0.3}).responses.groupby("participant")
    fit = fit_without_folds(few.sample(4, random_state=0), "sprt", position_sd=31.02)
    assert not fit.estimate.offsets.any()
    assert fit.estimate.between.diagonal().max() <= 1.5**2
