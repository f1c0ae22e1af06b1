"""What 0.1.0 wrote opens whole, and its episodes repeat."""

import json

import numpy as np
import pytest

import ballgym
from released_episodes import CASES, record
from support import RELEASED

RETURNS = json.loads((RELEASED / "returns.json").read_text())


@pytest.mark.parametrize("case", CASES)
def test_the_released_episodes_repeat(case):
    pinned = np.load(RELEASED / "episodes.npz")[case]
    np.testing.assert_allclose(record(case, RELEASED), pinned, atol=1e-4)


@pytest.mark.parametrize("name", RETURNS)
def test_a_released_run_or_model_file_earns_what_it_did(name):
    evaluation = ballgym.evaluate(RELEASED / name, episodes=2000)
    found = {"return": evaluation.mean_return.mean, "simulations": evaluation.simulations}
    assert found == pytest.approx(RETURNS[name], abs=2e-3)


def test_a_released_model_file_keeps_its_response_and_knows_its_data():
    score = ballgym.score(RELEASED / "hole.toml")
    assert score["beta_ms"] == pytest.approx([480.979, 105.029, 46.575], abs=1e-3)
    assert (score["choice_rmse"], score.in_sample) == (pytest.approx(0.124, abs=0.004), True)


@pytest.mark.parametrize("task", ["hole", "catch"])
def test_a_released_response_file_opens_whole(task):
    people = ballgym.load_people(RELEASED / f"{task}-responses", task=task)
    assert (len(people.responses), len(people.stimuli), people.left_out) == (72, 24, {})
