"""Fitting single timed choices by their likelihood."""

import numpy as np
import pandas as pd
import pytest

import ballgym
from ballgym import InputError, ModelFile
from support import DEFAULT_NOISE, example, fit_to_all
from timed_people import RESPONSE, STIMULI, score, simulated

TRUE_MODEL = DEFAULT_NOISE | {"edge_tolerance": 0}


def fit_without_folds(responses, rule):
    return fit_to_all(ballgym.load_people(responses, STIMULI), [rule], **TRUE_MODEL)


def told(instruction, agent, base_ms):
    """Return the trials of four people under one instruction, with a deadline of 2 s."""
    response = RESPONSE | {"beta_ms": [base_ms, 100, 30]}
    trials = simulated(agent, 4, response, deadline=2).responses.drop(columns="deadline_ms")
    return trials.assign(participant=np.repeat(list("abcd"), len(STIMULI)), told=instruction)


@pytest.fixture(scope="module")
def trials():
    return pd.concat([told("speed", "sprt:1", 250), told("accuracy", "sprt:3", 500)])


@pytest.fixture(scope="module")
def fit(trials):
    fixed = TRUE_MODEL | {"shift_ms": 0}
    del fixed["position_sd"]
    return ballgym.fit(trials, STIMULI, rules="sprt", fixed=fixed, condition="told", deadline=2)


@pytest.fixture(scope="module")
def model_file(fit, tmp_path_factory):
    path = tmp_path_factory.mktemp("fit") / "fitted.toml"
    fit.file.write(path)
    return path


def test_each_conditions_rule_and_base_time_come_back_despite_time_outs(trials, fit):
    assert (trials["response"] == "timeout").mean() > 0.03
    conditions = fit.conditions.set_index("condition")
    assert conditions["threshold_in"].to_dict() == {"speed": 1, "accuracy": 3}
    assert conditions["base_ms"].tolist() == pytest.approx([250, 500], rel=0.2)


def test_the_likeliest_explanation_is_the_true_one(fit):
    assert fit.explanations["differs"][0] == "rule and base_ms"


def test_a_contrast_runs_from_the_studys_first_condition(fit):
    low, high = fit.contrasts.set_index("measure")["interval"]["base_ms"]
    assert 0 < low < 250 < high


@pytest.mark.parametrize(
    ("name", "truth"), [("position_sd", 31.02), ("rt_noise", 0.2), ("per_bounce", 0.3)]
)
def test_an_interval_holds_the_truth(fit, name, truth):
    low, high = fit.intervals[name]
    assert low < truth < high


def test_a_fixed_parameter_keeps_its_value_and_has_no_interval(fit):
    assert fit.parameters["shift_ms"] == 0
    assert "shift_ms" not in fit.intervals


def test_each_person_has_a_row_for_each_condition(fit):
    assert [row["participant"] for row in fit.to_json()["participants"]] == list("aabbccdd")


def test_the_true_rule_beats_the_rivals_and_they_beat_the_baseline(fit):
    gains = {name: measures["log_likelihood_gain"].value for name, measures in fit.rivals.items()}
    assert gains["sprt"] == fit.held_out["log_likelihood_gain"]
    assert gains["sprt"] > max(gains["diffusion"], gains["one simulation"]) > gains["people only"]


def test_the_model_file_scores_the_same_people_as_the_fit_did(trials, fit, model_file):
    assert ModelFile.read(model_file).policies == fit.file.policies
    again = score(trials, model_file, deadline=2)
    assert again.in_sample
    assert again["log_likelihood"] == pytest.approx(fit.held_out["log_likelihood"], abs=0.04)


def test_the_model_file_holds_the_groups_values_on_new_people(model_file):
    # No value of a person's own can make up for a group's `per_bounce` that is wrong.
    others = simulated("sprt:3", response=RESPONSE | {"beta_ms": [400, 20, 200]}).responses
    held = score(others, model_file)
    refitted = score(others, "sprt:3")
    assert held["log_likelihood"] < refitted["log_likelihood"] - 0.1
    assert held["log_likelihood_baseline"] == refitted["log_likelihood_baseline"]


def test_people_who_are_drawn_from_the_model_file_differ_in_their_policies(model_file):
    assert ballgym.export(model_file, STIMULI).participants["mean_simulations"].nunique() > 1


def test_the_report_has_every_figure(fit, tmp_path):
    fit.write_report(tmp_path / "report")
    assert {path.stem for path in (tmp_path / "report").glob("*.svg")} == set(fit.plots())


def test_thresholds_come_back_from_people_who_differ_in_them_and_in_speed():
    vary = {"threshold": [1, 2, 4], "base_ms": 0.3, "simulation_ms": 0.3}
    made_up = simulated(participants=14, vary=vary)
    found = fit_without_folds(made_up.responses, "sprt")
    likeliest = [found.strategies[index] for index in found.estimate.weights.argmax(axis=0)]
    thresholds = [policy.values["threshold_in"] for (policy,) in likeliest]
    assert made_up.participants["threshold"].nunique() == 3
    assert (made_up.participants["threshold"] == thresholds).sum() >= 13


def test_a_users_hard_rule_is_found_among_its_hundreds_of_policies():
    collapsing = example("own_rule.py").Collapsing
    responses = simulated(collapsing(4.5, 0.4), participants=24).responses
    (policy,) = fit_without_folds(responses, collapsing).hypothesis.centre
    for name, truth in {"start": 4.5, "slope": 0.4}.items():
        low, high = policy.same_within[name]
        assert 0.6 * truth < low <= 1.03 * truth
        assert 0.97 * truth <= high < 1.8 * truth


def test_many_people_with_no_strays_or_lapses_leave_those_sds_finite():
    response = {"beta_ms": [400, 100, 30]}
    made_up = simulated(participants=60, response=response, vary={"base_ms": 0.2})
    estimate = fit_without_folds(made_up.responses, "sprt:2").estimate
    sds = np.sqrt(estimate.between.diagonal())
    assert sds.max() < 3
    assert sds[estimate.process.names.index("base_ms")] == pytest.approx(0.2, abs=0.06)


def test_with_few_trials_a_person_everyone_has_the_groups_values():
    by_person = simulated(participants=15, vary={"base_ms": 0.3}).responses.groupby("participant")
    estimate = fit_without_folds(by_person.sample(4, random_state=0), "sprt").estimate
    assert not estimate.offsets.any()
    assert estimate.between.diagonal().max() <= 1.5**2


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
def test_a_bad_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        ballgym.fit(simulated().responses, STIMULI, rules="fixed:1", **options)
