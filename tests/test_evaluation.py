"""Any agent is run on the same episodes as any other, so that their returns can be subtracted."""

import numpy as np
import pytest

import ballgym
from ballgym import InputError
from ballgym.evaluation import running
from support import drawn, python

CHANGES = {"seed": 1, "episodes": 200, "cost": 0.02, "trials": drawn(5)}


@pytest.mark.parametrize("name", CHANGES)
def test_unpaired_evaluations_do_not_subtract(name):
    options = {"episodes": 100}
    usual = ballgym.evaluate("sprt:2", **options)
    options[name] = CHANGES[name]
    changed = ballgym.evaluate("sprt:1", **options)
    with pytest.raises(InputError, match=f"differ in {name}"):
        usual.minus(changed)


def test_an_evaluation_does_not_depend_on_the_batch(monkeypatch):
    in_one_batch = ballgym.evaluate("sprt:3", episodes=2000).episodes
    monkeypatch.setattr(running, "_SLOTS", 7)
    assert (ballgym.evaluate("sprt:3", episodes=500).episodes == in_one_batch[:500]).all()


def test_an_agent_gets_its_state_back_and_hears_of_each_start():
    class AnswersAtItsFourthStep:
        def predict(self, observation, state=None, episode_start=None, deterministic=False):
            steps = np.where(episode_start, 0, 0 if state is None else state + 1)
            return (steps == 3).astype(int), steps

    episodes = ballgym.evaluate(AnswersAtItsFourthStep(), episodes=5000).episodes
    assert (episodes["simulations"] == 3).all()


def test_an_episode_keeps_the_votes_at_its_answer():
    episodes = ballgym.evaluate("sprt:1,3", episodes=300).episodes
    leads = episodes["yes"] - episodes["no"]
    assert (leads == np.where(episodes["response"] == 1, 1, -3)).all()


def test_an_episode_keeps_the_samples_at_its_answer():
    episodes = ballgym.evaluate("precision:35,3", episodes=300, max_simulations=1000).episodes
    assert 30 < episodes["standard_error"].max() < 35
    assert episodes["mean_y"] == pytest.approx(episodes["response"])


def test_with_several_scenes_an_episode_keeps_the_votes_of_the_picked_one():
    class SimulatesAndPicksTheLast:
        def predict(self, observation, state=None, episode_start=None, deterministic=False):
            return np.where(episode_start, 2, 5), None

    episodes = ballgym.evaluate(SimulatesAndPicksTheLast(), episodes=100, scenes=3).episodes
    assert (episodes["yes"] + episodes["no"] == 1).all()


def test_evaluating_a_rule_loads_neither_torch_nor_the_models_of_people():
    code = "import sys, ballgym; ballgym.evaluate('sprt:2', episodes=10); print(*sys.modules)"
    loaded = set(python("-c", code).stdout.split())
    assert not loaded & {"torch", "ballgym.response", "ballgym.scoring", "ballgym.fitting"}


@pytest.mark.parametrize("episodes", [100, 2049, 5000])
def test_a_shorter_evaluation_is_the_start_of_a_longer_one(episodes):
    short = ballgym.evaluate("sprt:4", episodes=episodes).episodes
    long = ballgym.evaluate("sprt:4", episodes=9000).episodes
    assert (short == long[:episodes]).all()


def test_the_command_gives_the_figures_of_the_function(cli):
    printed = cli.json("evaluate", "msprt", "--scenes", 2, "--episodes", 500, "--seed", 3)
    evaluation = ballgym.evaluate("msprt", scenes=2, episodes=500, seed=3)
    assert printed["return"] == evaluation.mean_return.mean
    assert printed["env"]["scenes"] == 2
