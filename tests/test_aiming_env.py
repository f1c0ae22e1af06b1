"""The catch task, with a paddle that the agent places itself."""

import gymnasium
import numpy as np
import pytest

import ballgym
from ballgym import InputError
from env_support import CATCH, entries, started, step_all
from support import STRAIGHT_SHOT

SHOT_TO_300_PX = ballgym.TrialSet.from_columns(**STRAIGHT_SHOT)
SIMULATE = [-1.0, 0.0]


def place(px):
    return 2 * px / 650 - 1


def last_reward(*actions, **keywords):
    env = gymnasium.make(CATCH, aim=True, trials=SHOT_TO_300_PX, **keywords)
    env.reset(seed=0)
    return [env.step(action)[1] for action in actions][-1]


@pytest.mark.parametrize(("px", "reward"), [(300, 1), (260, 1), (340, 1), (200, 0), (400, 0)])
def test_the_paddle_goes_where_the_action_puts_it(px, reward):
    assert last_reward(SIMULATE, [1, place(px)]) == reward


def test_a_first_entry_of_zero_simulates():
    assert last_reward([0, 0]) == -0.01


def test_an_answer_with_no_sample_is_a_miss():
    assert last_reward([1, place(300)]) == 0


@pytest.mark.parametrize(("px", "reward"), [(300, 1), (500, 0)])
def test_at_the_cap_the_actions_paddle_is_used(px, reward):
    assert last_reward(SIMULATE, [-1, place(px)], max_simulations=1) == reward


def test_aiming_at_the_mean_earns_what_the_plain_env_does():
    aiming, _ = started(CATCH, 2000, aim=True)
    plain, _ = started(CATCH, 2000)
    means = entries(aiming, step_all(aiming, SIMULATE, SIMULATE)[0])["paddle_y"]
    rewards = aiming.step(np.column_stack([np.ones(2000), means]))[1]
    np.testing.assert_equal(rewards, step_all(plain, 0, 0, 1)[1])


def test_the_sb3_env_aims_as_the_vector_env_does():
    vector, _ = started(CATCH, 50, aim=True, autoreset_mode="SameStep")
    sb3 = ballgym.make_sb3_vec_env(CATCH, 50, seed=0, aim=True)
    sb3.reset()
    for actions in np.random.default_rng(0).uniform(-1, 1, (20, 50, 2)):
        np.testing.assert_allclose(sb3.step(actions)[1], vector.step(actions)[1])


@pytest.mark.parametrize("action", [[np.nan, 0], [-1, np.nan], 1, [1], ["a", "b"], None])
def test_a_nan_or_misshapen_action_is_refused_and_changes_nothing(action):
    single = gymnasium.make(CATCH, aim=True).unwrapped
    single.reset(seed=0)
    vector, _ = started(CATCH, 2, aim=True)
    with pytest.raises(InputError, match="with aim=True, give two numbers"):
        single.step(action)
    with pytest.raises(InputError, match="with aim=True, give two numbers"):
        vector.step([action, action])
    assert (single.step(SIMULATE)[0] == step_all(vector, SIMULATE)[0][0]).all()
