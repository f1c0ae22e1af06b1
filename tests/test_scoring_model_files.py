"""A model file with a mix of policies, or with conditions, means the same to every command."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import gmean

import ballgym
from ballgym import InternalModel, ModelFile
from support import drawn

STIMULI = drawn(120)
SPRT_1 = {"threshold_in": 1, "threshold_miss": 1}
SPRT_4 = {"threshold_in": 4, "threshold_miss": 4}
RESPONSE = {
    "beta_ms": [150, 20, 5],
    "rt_noise": 0.2,
    "sd": {"base_ms": 0.2, "simulation_ms": 0.2},
    "correlations": [[1, 0.9], [0.9, 1]],
    "shares": [0.5, 0.5],
}
BY_CONDITION = {
    "condition": "told",
    "conditions": {"Fast": {"shares": [1, 0]}, "slow": {"shares": [0, 1], "beta_ms": [600, 20, 5]}},
}
MIX = ModelFile(InternalModel(), SPRT_1, RESPONSE, policies=[SPRT_1, SPRT_4])
CONDITIONS = replace(MIX, response=RESPONSE | BY_CONDITION)


def score(agent, responses):
    return ballgym.score(agent, responses, STIMULI, repeats=200)


def predicted_simulations(agent):
    return ballgym.predict(agent, STIMULI)["simulations"].mean()


def test_predict_and_evaluate_run_a_file_as_its_mix_of_policies():
    expected = np.mean([predicted_simulations("sprt:1"), predicted_simulations("sprt:4")])
    played = ballgym.evaluate(MIX, trials=STIMULI, episodes=20_000)
    assert played.simulations == pytest.approx(expected, rel=0.03)
    assert predicted_simulations(MIX) == pytest.approx(expected, rel=0.03)


@pytest.fixture(scope="module")
def with_lapses():
    return ballgym.export(
        MIX, drawn(10), participants=3000, response={"lapse": 0.01}, vary={"lapse": 1}
    )


def test_adding_lapses_to_an_export_keeps_the_files_times_and_policies(with_lapses):
    plain = ballgym.export(MIX, drawn(10), participants=3000).responses
    for column in ("rt_ms", "simulations"):
        assert gmean(with_lapses.responses[column]) == pytest.approx(gmean(plain[column]), rel=0.1)


def test_adding_lapses_to_an_export_keeps_the_files_correlations(with_lapses):
    logs = np.log(with_lapses.participants[["base_ms", "simulation_ms", "lapse"]])
    assert logs.corr()["base_ms"].tolist() == pytest.approx([1, 0.9, 0], abs=0.15)


@pytest.fixture(scope="module")
def both_conditions():
    return ballgym.export(CONDITIONS, STIMULI, participants=6).responses


@pytest.fixture(scope="module")
def slow_rows(both_conditions):
    """The rows of one condition, whose label is spelt otherwise than in the model file."""
    return both_conditions.query("told == 'slow'").assign(told="SLOW")


def test_an_export_gives_each_condition_its_policy(both_conditions):
    assert both_conditions.groupby("told")["simulations"].max()["Fast"] == 1


def test_a_row_is_scored_by_its_condition_however_that_is_spelt(slow_rows):
    result = score(CONDITIONS, slow_rows)
    simulations = result.predictions["simulations"].mean()
    assert simulations == pytest.approx(slow_rows["simulations"].mean(), rel=0.15)
    assert result["beta_ms"][0] == pytest.approx(600)


def test_rows_without_a_condition_are_scored_by_all_conditions_together(slow_rows):
    pooled = score(CONDITIONS, slow_rows.drop(columns="told"))
    assert pooled["beta_ms"][0] == pytest.approx(150)
    assert pooled["log_likelihood"] < score(CONDITIONS, slow_rows)["log_likelihood"]
    assert "all its conditions together" in repr(pooled)
