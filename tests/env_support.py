"""What the tests of the envs share: every task, a user's own too, and a way to play them."""

import gymnasium
import numpy as np
import pytest

from ballgym.tasks.base import ChoiceTask
from ballgym.tasks.registry import all_tasks
from support import example

example("own_task.py")
TASKS = {task.env_id: task for task in all_tasks()}
CHOICE_IDS = [env_id for env_id, task in TASKS.items() if isinstance(task, ChoiceTask)]
HOLE = "ballgym/Hole-v0"
CATCH = "ballgym/Catch-v0"

for_every_env = pytest.mark.parametrize("env_id", TASKS)
for_every_choice_env = pytest.mark.parametrize("env_id", CHOICE_IDS)


def play_episodes(env, seed, count):
    """Simulate three times in each episode, and answer.

    Returns each episode's last observation, its rewards and its last info.
    """
    episodes = []
    for number in range(count):
        env.reset(seed=seed if number == 0 else None)
        rewards = []
        for action in (0, 0, 0, 1):
            observation, reward, _, _, info = env.step(action)
            rewards.append(reward)
        episodes.append((observation.tolist(), rewards, info))
    return episodes


def started(env_id, count, seed=0, **keywords):
    """Return a vector env that has been reset, and its first observations."""
    env = gymnasium.make_vec(env_id, count, **keywords)
    observations, _ = env.reset(seed=seed)
    return env, observations


def step_all(env, *actions):
    """Take each of these actions in all the envs, and return what the last step gave."""
    for action in actions:
        result = env.step(np.array([action] * env.num_envs))
    return result


def entries(env, observations):
    """Return a batch of observations by the names of their entries."""
    return dict(zip(env.unwrapped.observation_names, observations.T, strict=True))
