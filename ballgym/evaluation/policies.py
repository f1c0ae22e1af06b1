"""Policies with no memory, mixtures of them, and drawing their actions."""

from collections.abc import Callable, Sequence

import numpy as np

from ballgym.arrays import Floats, Ints

ActionProbabilities = Callable[[Floats, Ints], Floats]
"""A policy with no memory.

It takes observations, shaped [env, entry], and each env's number of simulations so far. It returns
the probability of each action, shaped [env, action].
"""


def sample_categorical(probabilities: Floats, draws: Floats) -> Ints:
    """Return a column for each row of probabilities, by inverse transform sampling.

    `draws` has a uniform number in [0, 1) for each row.
    """
    chosen = np.zeros(len(draws), np.int64)
    cumulative = np.zeros(len(draws))
    for column in probabilities.T[:-1]:
        cumulative += column
        chosen += cumulative <= draws
    return chosen


def mix(by_policy: Sequence[Floats], shares: Sequence[float], episode_draws: Floats) -> Floats:
    """Return the action probabilities of the one policy that each env's episode follows.

    Args:
        by_policy: Each policy's action probabilities, shaped [env, action].
        shares: The share of episodes that follow each policy.
        episode_draws: A uniform number for each env, which stays the same throughout an episode.
    """
    weights = np.divide(shares, sum(shares))
    followed = sample_categorical(weights[np.newaxis], episode_draws)
    envs = np.arange(len(episode_draws))
    probabilities: Floats = np.array(by_policy)[followed, envs]
    return probabilities
