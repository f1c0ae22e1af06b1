"""A study file's simulated people get the right trials, and a fit finds what they did."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ballgym
from ballgym import InputError, InternalModel
from studies import BLOCKS, NOISE, timed_sprt, write_study

AGENTS = {"speed": "sprt:2", "accuracy": "sprt:3"}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("study"))


@pytest.fixture(scope="module")
def simulated(study):
    return ballgym.export(AGENTS, study=study, participants=24, vary={"base_ms": 0.3})


@pytest.fixture(scope="module")
def fit(simulated):
    options = {"rules": "sprt", "fixed": NOISE, "condition": "condition"}
    return ballgym.fit(simulated.responses, simulated.stimuli, **options)


@pytest.fixture(scope="module")
def true_simulations(simulated):
    return simulated.participants.set_index(["participant", "condition"])["mean_simulations"]


def test_each_person_gets_both_blocks_in_a_balanced_order(simulated):
    table = simulated.responses
    assert table["trial"].tolist() == [*range(1, 61)] * 24
    assert table.groupby("condition")["block"].mean().tolist() == [1.5, 1.5]


def test_only_the_block_with_a_deadline_has_time_outs(simulated):
    table = simulated.responses
    assert set(table["condition"][table["response"] == "timeout"]) == {"speed"}


def test_the_data_keep_the_studys_order_of_conditions_when_their_rows_are_sorted(simulated):
    table = simulated.responses.sort_values("condition")
    people = ballgym.load_people(table, simulated.stimuli)
    assert people.labels("condition") == ["speed", "accuracy"]


def test_each_condition_keeps_the_noise_of_its_model_file(study):
    sharp = timed_sprt(400, 10, 10)
    blurred = replace(sharp, model=InternalModel(position_sd=90, heading_kappa=20))
    simulated = ballgym.export({"speed": sharp, "accuracy": blurred}, study=study)
    table = simulated.responses
    goes_in = pd.Series(simulated.stimuli.goes_in, simulated.stimuli.stimulus)
    is_right = table["response"].astype(str) == table["stimulus"].map(goes_in * 1).astype(str)
    accuracy = is_right.groupby(table["condition"]).mean()
    assert accuracy["speed"] > accuracy["accuracy"] + 0.08


def test_a_study_of_the_catch_task_gives_each_condition_its_agent(tmp_path):
    ballgym.design(n=60, out=tmp_path, task="catch")
    study = tmp_path / "study.toml"
    study.write_text(BLOCKS.replace("deadline_s = 2\n", ""))
    table = ballgym.export({"speed": "fixed:1", "accuracy": "fixed:5"}, study=study).responses
    assert table.groupby("condition")["simulations"].mean().to_dict() == {"accuracy": 5, "speed": 1}


def test_a_fit_blames_the_rule(fit):
    explanations = fit.to_json()["explanations"]
    assert explanations[0]["differs"] == "rule"
    assert sum(row["probability"] for row in explanations) == pytest.approx(1)


def test_the_contrast_of_simulations_holds_the_truth(fit, true_simulations):
    contrast = fit.to_json()["contrasts"][0]
    assert contrast["measure"] == "mean_simulations"
    assert contrast["conditions"] == ["speed", "accuracy"]
    means = true_simulations.groupby("condition").mean()
    low, high = contrast["interval"]
    assert 0 < low < means["accuracy"] - means["speed"] < high


def test_each_persons_interval_holds_their_true_simulations(fit, true_simulations):
    for row in fit.to_json()["participants"]:
        low, high = row["mean_simulations_interval"]
        assert low < true_simulations[row["participant"], row["condition"]] < high


def test_the_report_of_the_fit_describes_the_study(fit, tmp_path):
    page = fit.write_report(tmp_path).read_text("utf-8")
    assert "within people" in page
    assert "24 people" in page


@pytest.fixture(scope="module")
def with_effects(study):
    """Trials whose times rise by 1% for each year of age, and by 20% under a low load."""
    simulated = ballgym.export(timed_sprt(700, 0, 0), study=study, participants=24)
    table = simulated.responses.dropna(subset="rt_ms").drop(columns="deadline_ms")
    table["age"] = 20 + 2 * pd.factorize(table["participant"])[0]
    table["rt_ms"] *= np.exp(0.01 * table["age"] + 0.2 * (table["load"] == "low"))
    return table


@pytest.fixture(scope="module")
def fit_of_effects(with_effects, simulated):
    options = {"rules": "sprt:2", "fixed": NOISE, "effects": "rt_ms ~ load * age"}
    return ballgym.fit(with_effects, simulated.stimuli, **options)


def test_a_fit_finds_the_effect_of_age(fit_of_effects):
    low, high = fit_of_effects.intervals["rt_ms ~ age"]
    margin = (high - low) / 4
    assert 0 < low - margin < 0.01 < high + margin


def test_a_fitted_effect_is_used_in_a_score_if_the_data_have_its_column(
    fit_of_effects, with_effects, simulated
):
    with_load = ballgym.score(fit_of_effects.file, with_effects, simulated.stimuli)
    without = ballgym.score(
        fit_of_effects.file, with_effects.drop(columns="load"), simulated.stimuli
    )
    assert with_load["log_likelihood"] > without["log_likelihood"] + 0.02
    assert "lack load" in repr(without)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("base_ms ~ log(trial)", "cannot be read"),
        ("base_ms ~ {__import__('os')}", "cannot be read"),
        ("base_ms ~ trial ** 2", "cannot be read"),
        ("load", "cannot be read"),
        ("speed ~ load", "an effect's parameter"),
        ("base_ms ~ lode", "'lode'; choose from"),
        ("base_ms ~ stimulus", "at most 12"),
    ],
)
def test_a_formula_may_name_only_columns(simulated, formula, message):
    with pytest.raises(InputError, match=message):
        ballgym.fit(simulated.responses, simulated.stimuli, effects=formula)
