"""Algorithms that ballgym does not train are passed to its commands as objects."""

import gymnasium
import pytest
from sb3_contrib import RecurrentPPO
from stable_baselines3 import PPO, SAC

import ballgym
from ballgym import InputError
from support import drawn


@pytest.fixture(scope="module")
def sac():
    env = gymnasium.make("ballgym/Catch-v0", aim=True)
    small = {"net_arch": [8]}
    return SAC("MlpPolicy", env, buffer_size=200, policy_kwargs=small, seed=0).learn(110)


@pytest.fixture(scope="module")
def recurrent_ppo():
    env = gymnasium.make("ballgym/Hole-v0", observation="latest")
    small = {"lstm_hidden_size": 8, "net_arch": []}
    model = RecurrentPPO(
        "MlpLstmPolicy", env, n_steps=16, batch_size=16, policy_kwargs=small, seed=0
    )
    return model.learn(16)


def test_sac_is_compared_with_shrink_on_the_aiming_env(sac):
    comparison = ballgym.compare({"sac": sac}, episodes=500, max_simulations=5)
    assert comparison.best_rule == "shrink"
    (figures,) = [row for row in comparison.to_json()["agents"] if row["agent"] == "sac"]
    assert (figures["sees"], figures["aims"]) == ("samples", True)


def test_sac_is_refused_in_a_task_with_no_paddle(sac):
    with pytest.raises(InputError, match="SAC is an agent of the catch task"):
        ballgym.evaluate(sac, task="hole")


def test_recurrent_ppo_is_run_with_its_memory_and_never_worked_out_exactly(recurrent_ppo):
    evaluation = ballgym.evaluate(recurrent_ppo, episodes=3000, max_simulations=4, stochastic=True)
    assert evaluation.settings.observation == "latest"
    assert not evaluation.player.is_exact
    assert set(evaluation.episodes["simulations"]) == {0, 1, 2, 3, 4}


def test_recurrent_ppo_is_compared_with_baselines_that_get_the_evidence(recurrent_ppo):
    comparison = ballgym.compare(
        {"lstm": recurrent_ppo}, episodes=200, max_simulations=3, trials=drawn(20)
    )
    assert comparison["lstm"].evaluation.settings.observation == "latest"
    assert comparison["wald"].evaluation.settings.observation == "evidence"


@pytest.mark.parametrize("observation", ["latest", "evidence"])
def test_a_model_that_may_be_of_two_tasks_is_not_played_in_a_third(observation):
    model = PPO("MlpPolicy", gymnasium.make("ballgym/Drop-v0", observation=observation))
    with pytest.raises(InputError, match="of the red-green or drop"):
        ballgym.evaluate(model, episodes=10)
    assert ballgym.evaluate(model, task="drop", episodes=10).settings.task == "drop"


def test_an_agent_that_aims_is_refused_where_aiming_is_turned_off():
    with pytest.raises(InputError, match="shrink aims, and aim is False"):
        ballgym.evaluate("shrink", task="catch", aim=False, episodes=10)
