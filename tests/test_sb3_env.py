"""stable-baselines3's kind of vector env."""

import gymnasium
import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import ballgym
from ballgym import InputError
from env_support import HOLE, for_every_env, play_episodes, step_all


@for_every_env
def test_env_k_of_n_runs_every_nth_episode_of_the_single_env(env_id):
    expected = play_episodes(gymnasium.make(env_id), 3, 12)
    env = ballgym.make_sb3_vec_env(env_id, 4, seed=3)
    env.reset()
    for first in (0, 4, 8):
        _, _, dones, infos = step_all(env, 0, 0, 0, 1)
        assert dones.all()
        for ours, (observation, rewards, info) in zip(infos, expected[first:], strict=False):
            assert ours["terminal_observation"].tolist() == observation
            assert ours["episode"]["r"] == pytest.approx(sum(rewards))
            assert ours["episode"]["l"] == 4
            assert {name: ours[name] for name in info} == info


@pytest.mark.parametrize("make", [ballgym.make_sb3_vec_env, make_vec_env])
def test_set_wrapper_attr_changes_what_is_charged_on_our_env_and_on_sb3s(make):
    env = make(HOLE, 2)
    env.reset()
    assert env.env_method("set_wrapper_attr", "cost", 0.25) == [True, True]
    assert env.env_method("get_wrapper_attr", "cost") == [0.25, 0.25]
    assert env.step(np.zeros(2, int))[1].tolist() == [-0.25, -0.25]


def test_set_attr_changes_what_our_env_charges():
    env = ballgym.make_sb3_vec_env(HOLE, 2)
    env.reset()
    env.set_attr("cost", 0.25)
    assert env.step(np.zeros(2, int))[1].tolist() == [-0.25, -0.25]


def test_a_price_cannot_be_set_in_only_some_envs():
    env = ballgym.make_sb3_vec_env(HOLE, 2)
    with pytest.raises(InputError, match="for all of them"):
        env.env_method("set_wrapper_attr", "cost", 0.25, indices=[0])


def test_sb3_given_a_gymnasium_vector_env_names_the_fix():
    with pytest.raises((ValueError, AssertionError), match="make_sb3_vec_env"):
        PPO("MlpPolicy", gymnasium.make_vec(HOLE, 2))
