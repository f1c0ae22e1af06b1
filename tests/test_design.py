import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.stats import norm

import ballgym
from ballgym.experiments.design import divergences, information, load_hypotheses, most_informative
from ballgym.experiments.study import load_study
from ballgym.tasks.base import get_task
from support import RELEASED, example

Fence = example("own_task.py").Fence


def presses(says_yes, slower=0):
    """Twenty stimuli alike, with lognormal times whatever the answer."""
    times = np.roll(norm.pdf(np.arange(200), 100, 10) + 1e-9, slower)
    return np.tile(np.outer([1 - says_yes, says_yes], times / times.sum()), (20, 1, 1))


def test_the_chosen_set_is_balanced_and_beats_a_random_one(cli, tmp_path):
    result = cli.json("design", "sprt:2", "fixed:3", "--candidates", 1000, "--out", tmp_path)
    assert result["information"] > 1.8 * result["information_random"] > 0
    assert "people" not in result
    assert not (tmp_path / "power.csv").exists()
    stimuli = ballgym.read_stimuli(tmp_path / "stimuli.csv")
    assert list(stimuli.goes_in) == [True, False] * 20
    for column in (stimuli.trajectory, stimuli.hole_size):
        assert list(column[::2]) == list(column[1::2])
    assert len(set(stimuli.trajectory)) == 20
    assert Image.open(tmp_path / "contact_sheet.png").width > 1000

    written, anew = pd.read_csv(tmp_path / "predictions.csv"), ballgym.predict("sprt:2", stimuli)
    np.testing.assert_allclose(written["p_in_a"], anew["p_in"], atol=0.06)
    np.testing.assert_allclose(written["rt_ms_a"], anew["rt_ms"], rtol=0.04)
    assert "already exists" in cli.error("design", "--out", tmp_path)


def test_an_overall_difference_in_speed_is_no_information():
    one, slow = presses(0.7), presses(0.7, slower=7)
    assert divergences(one, slow)[0, 40] == pytest.approx(0.7**2 / 2, rel=0.01)
    assert information(divergences(one, slow)) == pytest.approx(0)
    assert information(divergences(one, presses(0.3, 7))) == pytest.approx(0.4 * np.log(7 / 3))


@given(st.integers(0, 1000), st.integers(1, 8), st.integers(1, 2))
def test_choosing_never_repeats_a_row_or_does_worse_than_the_plain_top(seed, count, pools):
    nats = np.random.default_rng(seed).random((8, pools, 81))
    chosen, top = most_informative(nats, count), np.argsort(-nats[..., 40], axis=0)[:count]
    assert all(len(set(rows)) == count for rows in chosen.T)
    ours, plain = (nats[rows, range(pools)].sum(axis=(0, 1)).min() for rows in (chosen, top))
    assert ours >= plain - 1e-9


@pytest.mark.parametrize(("task", "trials"), [("hole", 20), ("red-green", 20), (Fence, 40)])
def test_each_person_gets_a_balanced_part_of_a_plain_set(task, trials):
    task, stimuli = get_task(task), ballgym.draw_stimuli(40, task=task, seed=3)
    assert list(task.truth(stimuli)) == [True, False] * 20
    study = load_study(stimuli=stimuli, task=task)
    for group in (0, 1):
        scored = study.scored_trials(group).stimulus
        assert (len(scored), task.truth(stimuli)[scored].mean()) == (trials, 0.5)


def test_a_plain_catch_set_is_read_back_as_the_catch_task(cli, tmp_path):
    assert cli.json("design", "--task", "catch", "--n", 5, "--out", tmp_path)["n"] == 5
    table = ballgym.predict("fixed:3", tmp_path / "stimuli.csv", repeats=50)
    assert (len(table), "mean_y" in table) == (5, True)


@pytest.mark.parametrize("task", ["red-green", Fence])
def test_other_two_choice_tasks_are_designed(task):
    result = ballgym.design("sprt:1", "sprt:3", task=task, n=4, candidates=100)
    assert list(result.task.truth(result.stimuli)) == [True, False] * 2
    assert result.to_json()["information"] > result.to_json()["information_random"]


def test_each_agent_keeps_its_own_model_and_borrows_only_what_it_lacks(tmp_path):
    fitted, physics = RELEASED / "hole.toml", tmp_path / "physics.toml"
    physics.write_text("format_version = 1\n[model]\nbounce_kappa = 10\n")
    one, other = load_hypotheses((fitted, "fixed:3"), 0, {}, None, False)
    assert one.settings.model == other.settings.model != ballgym.InternalModel()
    assert one.respondent.response.beta_ms == other.respondent.response.beta_ms is not None
    one, other = load_hypotheses((fitted, physics), 0, {}, None, False)
    assert one.settings.model.bounce_kappa != other.settings.model.bounce_kappa == 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sprt:2", "give two to tell apart"),
        ("--n 7", "give an even number"),
        ("--cost 0.1", "Only agents use cost"),
        ("sprt:1 sprt:2 --candidates 10", "candidates is 10"),
        ("fixed:1 fixed:5 --task catch", "leave them out for a plain set"),
        (f"--trials {RELEASED / 'stimuli.csv'}", "not a file"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(arguments, message, cli, tmp_path):
    assert message in cli.error("design", *arguments.split(maxsplit=3), "--out", tmp_path / "set")
    assert not list(tmp_path.iterdir())
