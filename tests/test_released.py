"""What each release wrote opens whole, and its episodes repeat."""

import json
import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest

import ballgym
from ballgym_agents import Run
from released_episodes import CASES, record
from support import RELEASED

FIRST, SECOND = RELEASED, RELEASED.with_name("0.2.0")
RETURNS = {
    f"{folder.name}/{name}": figures
    for folder in (FIRST, SECOND)
    for name, figures in json.loads((folder / "returns.json").read_text()).items()
}


@pytest.mark.parametrize(("release", "case"), [(r, case) for r in CASES for case in CASES[r]])
def test_the_released_episodes_repeat(release, case):
    folder = RELEASED.with_name(release)
    pinned = np.load(folder / "episodes.npz")[case]
    np.testing.assert_allclose(record(case, folder), pinned, atol=1e-4)


@pytest.mark.parametrize("name", RETURNS)
def test_a_released_run_or_model_file_earns_what_it_did(name):
    evaluation = ballgym.evaluate(RELEASED.parent / name, episodes=2000)
    found = {"return": evaluation.mean_return.mean, "simulations": evaluation.simulations}
    assert found == pytest.approx(RETURNS[name], abs=2e-3)


@pytest.mark.parametrize("name", ["range-run", "red-green-run", "dqn-run"])
def test_a_released_run_keeps_its_record(name):
    stored = json.loads((SECOND / name / "run.json").read_text())
    found = Run.read(SECOND / name).to_json()
    for key in stored.keys() - {"format_version", "versions"}:
        assert found[key] == stored[key]


def test_a_released_model_file_keeps_its_response_and_knows_its_data():
    score = ballgym.score(FIRST / "hole.toml")
    assert score["beta_ms"] == pytest.approx([480.979, 105.029, 46.575], abs=1e-3)
    assert (score["choice_rmse"], score.in_sample) == (pytest.approx(0.124, abs=0.004), True)


def test_a_released_timed_model_file_is_scored_as_its_mix_of_policies():
    score = ballgym.score(SECOND / "mix.toml", SECOND / "responses")
    assert score["beta_ms"] == pytest.approx([666.798, 45.658, 69.620], abs=1e-3)
    # Its commonest policy alone takes 9 simulations.
    assert score.predictions["simulations"].mean() == pytest.approx(7.9, abs=0.3)
    assert score.in_sample


def test_a_released_model_file_with_conditions_knows_its_data():
    score = ballgym.score(SECOND / "conditions.toml", SECOND / "conditions")
    assert score.predictions["simulations"].mean() == pytest.approx(3.13, abs=0.1)
    assert score.in_sample


@pytest.mark.parametrize("name", ["mix.toml", "conditions.toml", "means.toml"])
def test_a_released_model_file_is_written_again_whole(name, tmp_path):
    ballgym.ModelFile.read(SECOND / name).write(tmp_path / name)
    stored, again = (tomllib.loads((each / name).read_text()) for each in (SECOND, tmp_path))
    for key in stored.keys() - {"format_version"}:
        assert again[key] == stored[key]


@pytest.mark.parametrize("task", ["hole", "catch"])
def test_a_released_response_file_opens_whole(task):
    people = ballgym.load_people(FIRST / f"{task}-responses", task=task)
    assert (len(people.responses), len(people.stimuli), people.left_out) == (72, 24, {})


def test_a_released_export_opens_with_its_time_outs():
    people = ballgym.load_people(SECOND / "responses")
    assert (len(people.responses), len(people.stimuli)) == (196, 24)
    assert people.left_out == {"time-out": 44}


def test_a_released_sweep_resumes_with_nothing_to_train(tmp_path):
    out = shutil.copytree(SECOND / "sweep", tmp_path / "out")
    result = ballgym.sweep(SECOND / "sweep.toml", out, workers=1)
    assert (result.trained, result.reused) == (0, 2)
    columns = ["run", "return", "simulations", "baseline", "minus_baseline"]
    pinned, found = (pd.read_csv(each / "results.csv")[columns] for each in (SECOND / "sweep", out))
    pd.testing.assert_frame_equal(found, pinned)
