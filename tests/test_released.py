"""What each release wrote opens whole, and its episodes repeat.

Each folder of `tests/released` was written by that release's own code, and is never changed. Its
responses are simulated, and its sittings are those of a script in a browser.
"""

import json
import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest

import ballgym
from ballgym_agents import Run
from released_episodes import CASES, record
from support import ROOT

RELEASES = ROOT / "tests/released"


def pinned(file_name):
    """Return the entries of this JSON file in every release, by the path that each describes."""
    return {
        f"{file.parent.name}/{name}": figures
        for file in sorted(RELEASES.glob(f"*/{file_name}"))
        for name, figures in json.loads(file.read_text()).items()
    }


RETURNS = pinned("returns.json")
SCORES = pinned("scores.json")


# Episodes


@pytest.mark.parametrize(
    ("release", "case"), [(release, case) for release in CASES for case in CASES[release]]
)
def test_seeded_episodes_repeat(release, case):
    expected = np.load(RELEASES / release / "episodes.npz")[case]
    np.testing.assert_allclose(record(case, RELEASES / release), expected, atol=1e-4)


# Runs and model files


@pytest.mark.parametrize("name", RETURNS)
def test_a_run_or_model_file_earns_what_it_did(name):
    evaluation = ballgym.evaluate(RELEASES / name, episodes=2000)
    found = {"return": evaluation.mean_return.mean, "simulations": evaluation.simulations}
    assert found == pytest.approx(RETURNS[name], abs=2e-3)


@pytest.mark.parametrize(
    "name",
    [
        "0.2.0/range-run",
        "0.2.0/red-green-run",
        "0.2.0/dqn-run",
        "0.3.0/hole-run",
        "0.3.0/catch-run",
        "0.3.0/drop-run",
    ],
)
def test_a_run_keeps_its_record(name):
    stored = json.loads((RELEASES / name / "run.json").read_text())
    found = Run.read(RELEASES / name).to_json()
    for key in stored.keys() - {"format_version", "versions"}:
        assert found[key] == stored[key]


@pytest.mark.parametrize(
    "name",
    [
        "0.2.0/mix.toml",
        "0.2.0/conditions.toml",
        "0.2.0/means.toml",
        "0.3.0/mix.toml",
        "0.3.0/conditions.toml",
        "0.3.0/effects.toml",
        "0.3.0/catch.toml",
    ],
)
def test_a_model_file_is_written_again_whole(name, tmp_path):
    ballgym.ModelFile.read(RELEASES / name).write(tmp_path / "again.toml")
    stored = tomllib.loads((RELEASES / name).read_text())
    again = tomllib.loads((tmp_path / "again.toml").read_text())
    for key in stored.keys() - {"format_version"}:
        assert again[key] == stored[key]


def test_a_model_file_of_version_1_keeps_its_response_model_and_knows_its_data():
    score = ballgym.score(RELEASES / "0.1.0/hole.toml")
    assert score["beta_ms"] == pytest.approx([480.979, 105.029, 46.575], abs=1e-3)
    assert score["choice_rmse"] == pytest.approx(0.124, abs=0.004)
    assert score.in_sample


def test_a_model_file_of_version_2_is_scored_as_its_mix_of_policies():
    score = ballgym.score(RELEASES / "0.2.0/mix.toml", RELEASES / "0.2.0/responses")
    assert score["beta_ms"] == pytest.approx([666.798, 45.658, 69.620], abs=1e-3)
    # Its commonest policy alone takes 9 simulations.
    assert score.predictions["simulations"].mean() == pytest.approx(7.9, abs=0.3)
    assert score.in_sample


def test_a_model_file_of_version_2_is_scored_by_its_conditions():
    score = ballgym.score(RELEASES / "0.2.0/conditions.toml", RELEASES / "0.2.0/conditions")
    assert score.predictions["simulations"].mean() == pytest.approx(3.13, abs=0.1)
    assert score.in_sample


@pytest.mark.parametrize("name", SCORES)
def test_a_model_file_of_version_3_scores_as_it_did_on_its_data(name):
    file = RELEASES / name
    expected = SCORES[name]
    score = ballgym.score(file, file.with_name(expected["data"]))
    assert score["beta_ms"] == pytest.approx(expected["beta_ms"], rel=1e-3)
    assert score["log_likelihood"] == pytest.approx(expected["log_likelihood"], abs=0.005)
    assert score.predictions["simulations"].mean() == pytest.approx(expected["simulations"], 0.01)
    assert score.in_sample


# People's data


@pytest.mark.parametrize(
    ("name", "task", "rows", "stimuli", "left_out"),
    [
        ("0.1.0/hole-responses", "hole", 72, 24, {}),
        ("0.1.0/catch-responses", "catch", 72, 24, {}),
        ("0.2.0/responses", "hole", 196, 24, {"time-out": 44}),
        ("0.3.0/responses", "hole", 239, 24, {"time-out": 1}),
        ("0.3.0/catch-responses", "catch", 24, 8, {}),
        ("0.3.0/red-green-responses", "red-green", 24, 8, {}),
        ("0.3.0/drop-responses", "drop", 24, 8, {}),
    ],
)
def test_a_response_file_opens_whole(name, task, rows, stimuli, left_out):
    people = ballgym.load_people(RELEASES / name, task=task)
    assert len(people.responses) == rows
    assert len(people.stimuli) == stimuli
    assert people.left_out == left_out


@pytest.mark.parametrize("name", ["downloads", "jatos_results.txt"])
def test_sittings_of_version_1_open_whole(name):
    people = ballgym.load_people(RELEASES / "0.2.0/sittings" / name)
    assert list(people.responses.groupby("participant").size()) == [3, 3]
    assert people.responses["rt_ms"].mean() == pytest.approx(600.2, abs=0.1)
    assert people.left_out == {"practice or control": 2}


@pytest.mark.parametrize("name", ["downloads", "jatos_results.txt"])
def test_sittings_of_version_2_open_whole_with_their_conditions(name):
    people = ballgym.load_people(RELEASES / "0.3.0/sittings" / name)
    assert list(people.responses.groupby(["participant", "condition"]).size()) == [2, 2, 2, 2]
    assert people.responses["rt_ms"].mean() == pytest.approx(650.2, abs=0.2)
    assert people.left_out == {"practice or control": 2}


def test_a_study_file_gives_each_person_the_trials_that_it_did():
    agents = {"speed": "sprt:1", "accuracy": "sprt:3"}
    simulated = ballgym.export(agents, study=RELEASES / "0.3.0/study.toml", participants=6)
    stored = pd.read_csv(RELEASES / "0.3.0/responses/responses.csv")
    columns = ["stimulus", "trial", "block", "condition", "deadline_ms"]
    pd.testing.assert_frame_equal(simulated.responses[columns], stored[columns], check_dtype=False)


# Sweeps


@pytest.mark.parametrize("release", ["0.2.0", "0.3.0"])
def test_a_sweep_resumes_with_nothing_to_train(release, tmp_path):
    out = shutil.copytree(RELEASES / release / "sweep", tmp_path / "out")
    stored = pd.read_csv(out / "results.csv")
    result = ballgym.sweep(RELEASES / release / "sweep.toml", out, workers=1)
    assert result.trained == 0
    assert result.reused == 2
    columns = ["run", "return", "simulations", "baseline", "minus_baseline"]
    pd.testing.assert_frame_equal(pd.read_csv(out / "results.csv")[columns], stored[columns])
