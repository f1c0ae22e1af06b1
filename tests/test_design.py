"""`design`: choosing stimuli that tell two agents apart, and plain sets."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.stats import norm

import ballgym
from ballgym.experiments.contenders import load_contenders
from ballgym.experiments.information import NO_SHIFT, divergences, information, most_informative
from ballgym.experiments.study import load_study
from ballgym.tasks.registry import get_task
from support import RELEASED, example

Fence = example("own_task.py").Fence
FITTED = RELEASED / "hole.toml"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("design")


@pytest.fixture(scope="module")
def chosen(folder):
    return ballgym.design("sprt:2", "fixed:3", candidates=1000, out=folder)


def presses(says_yes, slower=0):
    """Return twenty stimuli alike, whose log times have an SD of 10 steps whatever the answer."""
    times = np.roll(norm.pdf(np.arange(200), 100, 10) + 1e-9, slower)
    one_stimulus = np.outer([1 - says_yes, says_yes], times / times.sum())
    return np.tile(one_stimulus, (20, 1, 1))


def test_the_chosen_set_beats_a_random_one(chosen):
    facts = chosen.to_json()
    assert facts["information"] > 1.8 * facts["information_random"] > 0


def test_each_chosen_trajectory_comes_once_with_each_answer(chosen, folder):
    stimuli = ballgym.read_stimuli(folder / "stimuli.csv")
    assert list(stimuli.goes_in) == [True, False] * 20
    assert list(stimuli.trajectory[::2]) == list(stimuli.trajectory[1::2])
    assert list(stimuli.hole_size[::2]) == list(stimuli.hole_size[1::2])
    assert len(set(stimuli.trajectory)) == 20


def test_the_written_predictions_agree_with_predict(chosen, folder):
    written = pd.read_csv(folder / "predictions.csv")
    predicted = ballgym.predict("sprt:2", chosen.stimuli)
    np.testing.assert_allclose(written["p_in_a"], predicted["p_in"], atol=0.06)
    np.testing.assert_allclose(written["rt_ms_a"], predicted["rt_ms"], rtol=0.04)


def test_a_contact_sheet_is_written(chosen, folder):
    with Image.open(folder / "contact_sheet.png") as sheet:
        assert sheet.width > 1000


def test_an_earlier_set_is_not_replaced_unasked(chosen, folder, cli):
    assert "already exists" in cli.error("design", "--out", folder)


def test_the_divergence_of_two_normal_distributions_is_half_their_squared_distance():
    nats = divergences(presses(0.7), presses(0.7, slower=7))
    assert nats[0, NO_SHIFT] == pytest.approx(0.7**2 / 2, rel=0.01)


def test_an_overall_difference_in_speed_is_no_information():
    assert information(divergences(presses(0.7), presses(0.7, slower=7))) == pytest.approx(0)


def test_a_difference_in_answers_counts_whatever_the_speed():
    nats = information(divergences(presses(0.7), presses(0.3, slower=7)))
    assert nats == pytest.approx(0.4 * np.log(7 / 3))


@given(st.integers(0, 1000), st.integers(1, 8), st.integers(1, 2))
def test_choosing_never_repeats_a_row_or_does_worse_than_the_plain_top(seed, count, pools):
    nats = np.random.default_rng(seed).random((8, pools, 81))

    def information_of(rows):
        return nats[rows, range(pools)].sum(axis=(0, 1)).min()

    best = most_informative(nats, count)
    plain_top = np.argsort(-nats[:, :, NO_SHIFT], axis=0)[:count]
    assert all(len(set(rows)) == count for rows in best.T)
    assert information_of(best) >= information_of(plain_top) - 1e-9


@pytest.mark.parametrize(("task", "trials"), [("hole", 20), ("red-green", 20), (Fence, 40)])
def test_each_person_gets_a_balanced_part_of_a_plain_set(task, trials):
    stimuli = ballgym.draw_stimuli(40, task=task, seed=3)
    is_yes = get_task(task).truth(stimuli)
    assert list(is_yes) == [True, False] * 20
    study = load_study(stimuli=stimuli, task=task)
    for person in (0, 1):
        rows = study.scored_trials(person).stimulus
        assert len(rows) == trials
        assert is_yes[rows].mean() == 0.5


def test_a_plain_catch_set_is_read_back_as_the_catch_task(cli, tmp_path):
    assert cli.json("design", "--task", "catch", "--n", 5, "--out", tmp_path)["n"] == 5
    table = ballgym.predict("fixed:3", tmp_path / "stimuli.csv", repeats=50)
    assert len(table["mean_y"]) == 5


@pytest.mark.parametrize("task", ["red-green", Fence])
def test_other_two_choice_tasks_are_designed(task):
    result = ballgym.design("sprt:1", "sprt:3", task=task, n=4, candidates=100)
    assert list(result.task.truth(result.stimuli)) == [True, False] * 2
    assert result.contrast.information > result.contrast.information_random


def test_a_bare_rule_borrows_its_rivals_model_and_times():
    fitted, rule = load_contenders(FITTED, "fixed:3", {}, None, 0)
    assert fitted.settings.model == rule.settings.model != ballgym.InternalModel()
    assert fitted.respondent.response.beta_ms == rule.respondent.response.beta_ms is not None


def test_two_models_each_keep_their_own_noise(tmp_path):
    (tmp_path / "physics.toml").write_text("format_version = 1\n[model]\nbounce_kappa = 10\n")
    fitted, physics = load_contenders(FITTED, tmp_path / "physics.toml", {}, None, 0)
    assert fitted.settings.model.bounce_kappa != physics.settings.model.bounce_kappa == 10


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
