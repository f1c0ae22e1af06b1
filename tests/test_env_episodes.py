"""What an episode of any task costs and earns, and how a seed decides it."""

import random

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

from ballgym import InputError
from ballgym.envs.observations import read_votes
from env_support import (
    CATCH,
    TASKS,
    for_every_choice_env,
    for_every_env,
    play_episodes,
    started,
    step_all,
)


def richest_env(env_id, **keywords):
    observation = "scene" if "scene" in TASKS[env_id].observations else "trajectory"
    return gymnasium.make(env_id, observation=observation, **keywords)


@for_every_env
def test_a_seed_decides_the_episodes_whatever_the_global_state(env_id):
    env = richest_env(env_id)
    first = play_episodes(env, 5, 40)
    random.seed(1)
    np.random.seed(1)  # noqa: NPY002
    assert play_episodes(env, 5, 40) == first


@for_every_env
def test_another_seed_or_purpose_shares_no_episode(env_id):
    first = play_episodes(richest_env(env_id), 5, 40)
    other_seed = play_episodes(richest_env(env_id), 6, 40)
    other_purpose = play_episodes(richest_env(env_id, purpose="evaluate"), 5, 40)
    assert not [episode for episode in other_seed + other_purpose if episode in first]


@for_every_env
def test_rewards_are_the_costs_and_the_answer(env_id):
    env = gymnasium.make(env_id, cost=0.1, bounce_cost=0.01)
    for _, rewards, info in play_episodes(env, 0, 30):
        assert info["simulations"] == 3
        assert rewards[-1] == info["correct"]
        assert sum(rewards[:-1]) == pytest.approx(-0.3 - 0.01 * info["simulated_bounces"])


@for_every_choice_env
def test_past_the_cap_the_majority_answers_for_free(env_id):
    capped, _ = started(env_id, 300, max_simulations=2)
    by_hand, _ = started(env_id, 300)
    observations, forced, terminated, _, _ = step_all(capped, 0, 0, 0)
    yes, no = read_votes(observations)
    step_all(by_hand, 0, 0)
    chosen = by_hand.step(np.where(yes >= no, 2, 1))[1]
    is_certain = (yes != no) | (TASKS[env_id].tie == 1)
    assert terminated.all()
    np.testing.assert_equal(forced[is_certain], chosen[is_certain])


def test_past_the_cap_the_paddle_goes_to_the_mean_for_free():
    capped, _ = started(CATCH, 300, max_simulations=2)
    by_hand, _ = started(CATCH, 300)
    np.testing.assert_equal(step_all(capped, 0, 0, 0), step_all(by_hand, 0, 0, 1))


@for_every_env
def test_a_step_after_the_end_asks_for_a_reset(env_id):
    env = gymnasium.make(env_id)
    env.reset(seed=0)
    env.step(1)
    with pytest.raises(ResetNeeded, match="call reset"):
        env.step(0)


@for_every_env
def test_a_price_that_is_set_holds_at_once_and_after_a_reset(env_id):
    env = gymnasium.make(env_id)
    env.reset(seed=0)
    env.unwrapped.cost = 0.25
    assert env.step(0)[1] == -0.25
    env.reset(seed=1)
    assert env.step(0)[1] == -0.25


def test_a_keyword_that_is_no_price_cannot_be_set():
    with pytest.raises(InputError, match="max_simulations cannot be set"):
        gymnasium.make(CATCH).unwrapped.max_simulations = 3


@for_every_env
def test_each_episode_draws_its_cost_from_a_range_and_shows_it(env_id):
    env, observations = started(env_id, 4000, cost=(0.002, 0.05))
    costs = -step_all(env, 0)[1]
    np.testing.assert_allclose(10 ** (observations[:, -1] - 2), costs, rtol=1e-5)
    np.testing.assert_allclose(np.quantile(costs, [0, 0.5, 1]), [0.002, 0.01, 0.05], rtol=0.1)
    np.testing.assert_equal(observations[:, :-1], started(env_id, 4000)[1])
