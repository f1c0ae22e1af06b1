"""Tuning the threshold of a `ConfidenceRule` on the "tune" episodes.

The threshold decides when a rule stops, and not what it simulates until then. So the episodes are
played once, with no stopping, and the return of every threshold is read from that one record.
"""

import math
from typing import NamedTuple

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.envs.actions import ANSWER_NO
from ballgym.envs.core import Episodes
from ballgym_agents.tuning import Tuned, Tuning
from ballgym_agents.view_rules import ConfidenceRule

_MOST_EPISODES = 1 << 16
_MOST_STEPS = 1 << 21
_DEADLINES = 12
_LEAST_CONFIDENCE = 1e-6  # A grid in the logarithm cannot end at zero.
_THRESHOLDS = 2000
_RANGE_OF_THRESHOLDS = 1e4
"""The ratio of the highest threshold that is tried to the lowest, apart from zero."""


class Unstopped(NamedTuple):
    """The episodes of a rule that never stops. Both arrays are indexed [simulations, episode].

    Attributes:
        confidence: The rule's confidence after so many simulations.
        returns: What the episode would earn if the rule answered there.
    """

    confidence: Floats
    returns: Floats


def play_unstopped(rule: ConfidenceRule, tuning: Tuning) -> Unstopped:
    """Play the first "tune" episodes to the cap, or until they have cost more than they can win."""
    settings = tuning.settings
    horizon = settings.max_simulations
    if settings.single_cost * horizon > 1:
        horizon = math.ceil(1 / settings.single_cost)
    count = min(_MOST_EPISODES, _MOST_STEPS // horizon)

    core = Episodes(tuning.pool(rule.observation), count, rule.view)
    right_answers = _right_answers(core)
    confidence = np.empty((horizon + 1, count), np.float32)
    returns = np.empty((horizon + 1, count), np.float32)
    for n in range(horizon + 1):
        seen = rule.assess(rule.view.by_scene(core.observations))
        confidence[n] = seen.confidence
        returns[n] = (seen.answer == right_answers) - core.slots["spent"]
        if n < horizon:
            core.step(seen.next_simulation)
    return Unstopped(confidence, returns)


def _right_answers(core: Episodes) -> Ints:
    """Return the action that would earn the reward, for each of a core's present episodes."""
    is_yes = core.targets["low"] > 0  # The one right response is 1 for yes, and 0 for no.
    scenes = core.view.scenes
    actions: Ints = scenes + is_yes.argmax(axis=1) if scenes > 1 else ANSWER_NO + is_yes[:, 0]
    return actions


def best_threshold(rule: ConfidenceRule, tuning: Tuning) -> Tuned:
    """Return the rule with the threshold and the deadline that earn most, by a grid search."""
    episodes = play_unstopped(rule, tuning)
    horizon = len(episodes.returns) - 1
    highest = 2 * max(float(episodes.confidence.max()), _LEAST_CONFIDENCE)
    thresholds = np.geomspace(highest / _RANGE_OF_THRESHOLDS, highest, _THRESHOLDS)
    deadlines = [np.inf, *np.geomspace(16 * horizon, max(horizon / 4, 1), _DEADLINES).round()]

    best = Tuned(rule.with_threshold(0.0), float(episodes.returns[0].mean(dtype=float)))
    for deadline in deadlines:
        values = mean_returns(episodes, thresholds, deadline)
        index = values.argmax()
        if values[index] > best.value:
            tuned = rule.with_threshold(float(thresholds[index]), float(deadline))
            best = Tuned(tuned, float(values[index]))
    return best


def mean_returns(episodes: Unstopped, thresholds: Floats, deadline: float) -> Floats:
    """Return the mean return with each of some thresholds, which are evenly spaced in their log.

    A simulation is bought under every threshold above the highest that has been met so far. So its
    gain is put in a histogram at that level, and the histogram's running sum gives the returns.
    """
    steps = math.ceil(min(len(episodes.returns) - 1, deadline))
    # Meeting a threshold that has fallen to some fraction of its height is the same as meeting the
    # whole of it with the confidence divided by that fraction.
    height = 1 - np.arange(steps, dtype=np.float32) / np.float32(deadline)
    highest_met = np.maximum.accumulate(episodes.confidence[:steps] / height[:, np.newaxis])
    gains = np.diff(episodes.returns[: steps + 1], axis=0)

    lowest = float(thresholds[0])
    spacing = math.log(thresholds[1] / lowest)
    levels = np.log(highest_met.clip(lowest / 2) / lowest) / spacing
    first_unmet = (levels + 1).clip(0, len(thresholds)).astype(np.int64)
    histogram = np.bincount(first_unmet.ravel(), gains.ravel(), len(thresholds) + 1)
    episode_count = episodes.returns.shape[1]
    values: Floats = episodes.returns[0].mean(dtype=float) + histogram[:-1].cumsum() / episode_count
    return values
