"""A study with conditions: simulating it, fitting it, and its power."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ballgym
from ballgym import InputError, InternalModel, ModelFile
from ballgym.commands.export import Participants
from ballgym.commands.power import simulated_study
from ballgym.response.effects import template_of

NOISE = {"position_sd": 31.02, "heading_kappa": 255.6, "drift_kappa": 502850, "bounce_kappa": 50.42}
NOISE["edge_tolerance"] = 0
SPEEDS = {"base_ms": 0.3, "simulation_ms": 0.3}
BLOCKS = """stimuli = "stimuli.csv"
[[block]]
condition = "speed"
trials = 30
deadline_s = 2
[[block]]
condition = "accuracy"
trials = 30
"""


def agent(*beta_ms):
    response = {"beta_ms": beta_ms, "rt_noise": 0.3}
    return ModelFile(InternalModel(), {"threshold_in": 2, "threshold_miss": 2}, response)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    ballgym.design(n=120, out=folder)
    stimuli = pd.read_csv(folder / "stimuli.csv")
    stimuli.assign(load=["low", "low", "high", "high"] * 30).to_csv(
        folder / "stimuli.csv", index=False
    )
    (folder / "study.toml").write_text(BLOCKS)
    return folder / "study.toml"


def test_a_study_goes_from_its_file_to_a_fit_that_says_what_changed(study, cli, tmp_path):
    agents = "speed=sprt:2", "accuracy=sprt:3", "--vary", "base_ms=0.3"
    cli("export", *agents, "--study", study, "--participants", 24, "--out", tmp_path / "data")
    table = pd.read_csv(tmp_path / "data/responses.csv")
    assert table["trial"].tolist() == [*range(1, 61)] * 24
    assert table.groupby("condition")["block"].mean().tolist() == [1.5, 1.5]
    assert set(table["condition"][table["response"] == "timeout"]) == {"speed"}

    fit = ballgym.fit(tmp_path / "data", rules="sprt", fixed=NOISE, condition="condition")
    result = fit.to_json()
    assert result["explanations"][0]["differs"] == "rule"
    assert sum(each["probability"] for each in result["explanations"]) == pytest.approx(1)
    truth = pd.read_csv(tmp_path / "data/participants.csv").set_index(["participant", "condition"])
    gap = truth["mean_simulations"].unstack().diff(axis=1).mean()["speed"]
    contrast = result["contrasts"][0]
    assert (contrast["measure"], contrast["conditions"]) == (
        "mean_simulations",
        ["accuracy", "speed"],
    )
    assert contrast["interval"][0] < gap < contrast["interval"][1] < 0
    for each in result["participants"]:
        low, high = each["mean_simulations_interval"]
        assert low < truth["mean_simulations"][each["participant"], each["condition"]] < high
        assert sum(each["policy_chances"].values()) == pytest.approx(1, abs=0.01)

    assert repr(fit).startswith("Something differs between accuracy and speed, compared within")
    assert len(repr(fit).splitlines()) < 20
    page = fit.write_report(tmp_path / "report").read_text()
    assert "varied within people" in page
    assert "from 24 people" in page


@pytest.mark.parametrize(
    ("other", "differs"),
    [((684, 46, 64), "nothing"), ((684, 74, 102), "simulation_ms"), ((820, 46, 64), "base_ms")],
)
def test_a_change_of_time_is_not_taken_for_a_change_of_rule(study, other, differs):
    agents = {"speed": agent(684, 46, 64), "accuracy": agent(*other)}
    simulated = simulated_study(Participants.of(agents, study, None, 0, {}), SPEEDS)
    assert simulated.differing == [differs] * (differs != "nothing")
    posterior = simulated.fit(simulated.run(24, 0)[0])
    assert posterior.explanations()["differs"][0] == differs
    assert simulated.findings(posterior) == [differs != "nothing"]


def test_an_effect_is_found_stored_and_used_again(study):
    made_up = ballgym.export(agent(700, 0, 0), study=study, participants=24)
    table = made_up.responses.dropna(subset="rt_ms").drop(columns="deadline_ms")
    table["age"] = 20 + 2 * pd.factorize(table["participant"])[0]
    table["rt_ms"] *= np.exp(0.01 * table["age"] + 0.2 * (table["load"] == "low"))
    options = {"rules": "sprt:2", "fixed": NOISE, "effects": "rt_ms ~ load * age"}
    fit = ballgym.fit(table, made_up.stimuli, **options)
    for name, truth in {"age": 0.01, "load=low": 0.2, "age:load=low": 0}.items():
        low, high = fit.intervals[f"rt_ms ~ {name}"]
        assert low - (high - low) / 4 < truth < high + (high - low) / 4
        assert (low > 0) == (truth > 0)
    scores = [
        ballgym.score(fit.file, x, made_up.stimuli) for x in (table, table.drop(columns="load"))
    ]
    assert scores[0]["log_likelihood"] > scores[1]["log_likelihood"] + 0.02
    assert "lack load" in repr(scores[1])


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
def test_a_formula_has_only_columns(study, formula, message):
    made_up = ballgym.export("sprt:2", study=study, participants=2)
    with pytest.raises(InputError, match=message):
        template_of(ballgym.load_people(made_up.responses, made_up.stimuli), None, [formula])


def test_power_grows_with_the_people_and_says_what_was_held(study, cli, tmp_path):
    options = "--study", study, "--people", "2,24", "--repeats", 3, "--out", tmp_path
    result = cli.json("power", "speed=sprt:3", "accuracy=sprt:4", *options)
    few, many = result["power"]
    assert (few["people"], many["people"]) == (2, 24)
    assert few["share"] < many["share"] == 1
    assert many["interval"] == pytest.approx([0.025 ** (1 / 3), 1])
    assert result["held"] == pytest.approx(NOISE)
    assert (tmp_path / "power.svg").exists()


def test_power_is_that_of_the_main_difference_though_a_pilots_file_has_many(study):
    faster = replace(agent(670, 47, 64), policy={"threshold_in": 1, "threshold_miss": 1})
    result = ballgym.power(
        {"speed": faster, "accuracy": agent(684, 46, 64)}, study, people=24, repeats=1
    )
    assert result.power.iloc[0, [1, 3, 4]].to_dict() == {
        "share": 1,
        "also simulation_ms": 0,
        "also base_ms": 0,
    }


def test_power_against_a_rival_favours_the_true_agent(study):
    assert (
        ballgym.power("sprt:2", study, rival="fixed:3", people=12, repeats=2).power["share"][0] == 1
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("speed=sprt:2", "conditions speed, accuracy"),
        ("sprt:2 sprt:3", "CONDITION=AGENT"),
        ("speed=sprt:2 accuracy=fixed:3", "--rule"),
        ("sprt:2 --people 1", "people is 1"),
        ("sprt:2 --rival sprt:2", "named twice"),
        ("sprt:2 --vary sped.threshold=1,2", "'sped'"),
    ],
)
def test_bad_input_of_power_is_named(study, cli, arguments, message):
    assert message in cli.error("power", *arguments.split(), "--study", study)


def test_a_study_of_the_catch_task_gives_each_condition_its_agent(tmp_path):
    ballgym.design(n=60, out=tmp_path, task="catch")
    (study := tmp_path / "study.toml").write_text(BLOCKS.replace("deadline_s = 2\n", ""))
    table = ballgym.export({"speed": "fixed:1", "accuracy": "fixed:5"}, study=study).responses
    assert table.groupby("condition")["simulations"].mean().to_dict() == {"accuracy": 5, "speed": 1}
