"""Tuning when a trained policy stops, by shifting its output for "simulate".

A trained policy is played greedily. One that has learnt to stop with a probability of a tenth at
each step would then never stop. A shift of a bias in the last layer moves that threshold, and
leaves the network a plain one. The shift is chosen by a grid search on rewards alone, with steps
that come out of the run's.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from stable_baselines3 import DQN

from ballgym.arrays import Floats
from ballgym.envs.sb3 import QuietVecEnv
from ballgym_agents.algorithms import SB3Model, actor_of
from ballgym_agents.runs import SHIFT, Run
from ballgym_agents.scene_policy import ScenePolicy

_SHARE_OF_STEPS = 0.2
_FEWEST_STEPS = 10_000
_LEAST_SHARE_OF_STEPS = 0.05
_SHIFTS_TRIED = 8
_SHIFTS_OF_VALUES = (-0.05, -0.03, -0.02, -0.01, -0.005, 0.0, 0.005, 0.015)
_ENV_COUNTS = (250, 25, 5)
_FEWEST_EPISODES_PER_ENV = 10


def steps_to_reserve(run: Run) -> int:
    """Return how many of the run's remaining steps are for tuning, which may be none."""
    if not run.recipe.get("tune_stopping"):
        return 0
    steps_left = run.steps - run.steps_done
    reserved = min(round(_SHARE_OF_STEPS * run.steps), steps_left // 2)
    # A short extension would replace the run's shift with one that rests on far fewer episodes.
    fewest = max(_FEWEST_STEPS, _LEAST_SHARE_OF_STEPS * run.steps)
    return reserved if reserved >= fewest else 0


def set_shift(model: SB3Model, shift: float) -> None:
    """Shift the model's output for "simulate" by this much, in place of any earlier shift."""
    remove_shift(model)
    _simulate_biases(model).add_(shift)
    setattr(model, SHIFT, shift)


def remove_shift(model: SB3Model) -> float:
    """Return the model to the policy that it learnt, and return the shift that it had."""
    shift: float = vars(model).pop(SHIFT, 0.0)
    _simulate_biases(model).sub_(shift)
    return shift


def tune(model: SB3Model, run: Run, episode_length: float) -> None:
    """Spend the run's remaining steps on finding the best shift, and give it to the model.

    Each shift plays the same "tune" episodes for the same number of steps. Neighbouring shifts
    are compared on the episodes that both finished, and the sum of those paired differences gives
    the return along the grid.

    Args:
        episode_length: The mean number of steps in an episode at the end of learning.
    """
    shifts = _shifts_to_try(model, episode_length)
    steps_per_shift = math.ceil((run.steps - model.num_timesteps) / len(shifts))
    env_count = _choose_env_count(steps_per_shift, episode_length, run.settings.max_simulations)
    steps_per_env = math.ceil(steps_per_shift / env_count)
    env = QuietVecEnv(env_count, run.settings, "tune")

    returns = []
    for shift in shifts:
        set_shift(model, shift)
        env.seed(run.seed)
        returns.append(_play_greedily(model, env, steps_per_env))
        model.num_timesteps += env_count * steps_per_env

    gains = [_paired_gain(before, after) for before, after in pairwise(returns)]
    set_shift(model, shifts[int(np.cumsum([0.0, *gains]).argmax())])


def _simulate_biases(model: SB3Model) -> torch.Tensor:
    """Return a view of the last layer's biases for the actions that simulate.

    They come first. DQN has one for each scene, which is half of its outputs. Any other model has
    one, out of two or three, since a `ScenePolicy` shares it between the scenes.
    """
    *_, last_layer = actor_of(model).children()
    biases: torch.Tensor = last_layer.get_parameter("bias").data
    return biases[: len(biases) // 2]


def _choose_env_count(steps: int, episode_length: float, cap: int) -> int:
    """Return the most envs that each get many episodes, since each loses its unfinished one.

    Each must also have the steps to reach the cap, or a shift's costliest episodes never count.
    """
    fewest_steps_per_env = max(_FEWEST_EPISODES_PER_ENV * episode_length, cap + 1)
    for env_count in _ENV_COUNTS:
        if steps >= env_count * fewest_steps_per_env:
            return env_count
    return 1


def _shifts_to_try(model: SB3Model, episode_length: float) -> Sequence[float]:
    """Return the grid of shifts, rising, in the units of the model's outputs."""
    if isinstance(model, DQN):
        return _SHIFTS_OF_VALUES
    # The outputs are logits. A policy that stops once in n steps has odds of about 1:n for it,
    # so a shift of -log(n) makes stopping as likely as going on.
    lowest = -1 - math.log(episode_length)
    # Scenes with the same votes split the probability of simulating, so a greedy policy can also
    # pick too soon.
    highest = 1.5 if isinstance(model.policy, ScenePolicy) else 0.5
    return [float(shift) for shift in np.linspace(lowest, highest, _SHIFTS_TRIED)]


@torch.no_grad()
def _play_greedily(model: SB3Model, env: QuietVecEnv, steps: int) -> Floats:
    """Return each finished episode's return, indexed [env, episode], with NaN for the others."""
    actor = actor_of(model)
    envs = np.arange(env.num_envs)
    episodes = np.zeros(env.num_envs, np.int64)
    returns = np.zeros((env.num_envs, steps + 1))
    observations = env.reset()
    for _ in range(steps):
        actions = actor(torch.from_numpy(observations)).numpy().argmax(axis=1)
        observations, rewards, ended, _ = env.step(actions)  # type: ignore[assignment]
        returns[envs, episodes] += rewards
        episodes += ended
    returns[np.arange(steps + 1) >= episodes[:, None]] = np.nan
    return returns


def _paired_gain(before: Floats, after: Floats) -> float:
    """Return the mean gain in return over the episodes that were finished both times."""
    differences = after - before
    finished = ~np.isnan(differences)
    return float(differences[finished].mean()) if finished.any() else 0.0
