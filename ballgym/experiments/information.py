"""How much one key press tells two agents apart, and which stimuli tell most.

A press is an answer and its time. The measure is the symmetric Kullback-Leibler divergence between
the agents' distributions of presses, in nats.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Ints
from ballgym.scoring.behaviour import ChoiceBehaviour

_LOG_TIME_STEP = 0.03
_TIMES_MS = np.exp(np.arange(np.log(50), np.log(20_000), _LOG_TIME_STEP))
# A person's speed shifts all their log times. This many steps cover three SDs among people.
_LARGEST_SHIFT = 40
_SHIFTS = range(-_LARGEST_SHIFT, _LARGEST_SHIFT + 1)
NO_SHIFT = _SHIFTS.index(0)
_STRAY_SHARE = 0.02
_SWEEPS = 4


def press_probabilities(behaviour: ChoiceBehaviour) -> Floats:
    """Return the probability of each press, with shape (stimuli, 2 answers, times).

    The times are evenly spaced in their logarithms. A small share of presses is spread evenly over
    all answers and times. Otherwise the stimuli would be chosen for presses that one agent all but
    rules out, and that a real person makes by mistake.
    """
    stimulus, answer, time_ms = np.meshgrid(
        np.arange(len(behaviour.stimuli)), np.arange(2), _TIMES_MS, indexing="ij"
    )
    presses = pd.DataFrame(
        {
            "person": 0,
            "stimulus_index": stimulus.ravel(),
            "response": answer.ravel(),
            "seconds": time_ms.ravel() / 1000,
        }
    )
    typical_person = replace(behaviour, response=behaviour.response.pooled)
    trials = typical_person.trials(presses)
    log_density = typical_person.group(trials).estimate.predict(trials)

    # A bin's width is in proportion to its time. The tiny term keeps every sum above 0.
    probabilities: Floats = np.exp(log_density).reshape(time_ms.shape) * time_ms + 1e-300
    probabilities /= probabilities.sum(axis=(1, 2), keepdims=True)
    bins = 2 * len(_TIMES_MS)
    return (1 - _STRAY_SHARE) * probabilities + _STRAY_SHARE / bins


def divergences(first: Floats, second: Floats) -> Floats:
    """Return the mean of the two KL divergences between two agents' press probabilities.

    This is the expected log likelihood ratio in favour of the true agent, whichever that is. It
    has shape (stimuli, shifts), for each shift of the second agent's log times.
    """
    log_first = np.log(first)
    log_second = np.log(second)
    nats = np.empty((len(first), len(_SHIFTS)))
    for column, shift in enumerate(_SHIFTS):
        difference = first - np.roll(second, shift, axis=2)
        log_ratio = log_first - np.roll(log_second, shift, axis=2)
        nats[:, column] = np.einsum("sat,sat->s", difference, log_ratio) / 2
    return nats


def information(by_shift: Floats) -> Floats:
    """Return each stimulus's divergence, at the shift that makes the agents most alike overall.

    People differ in speed, so a fit cannot use one agent's being slower on every stimulus.
    """
    closest_shift = int(by_shift.sum(axis=0).argmin())
    return by_shift[:, closest_shift]


def most_informative(by_shift: Floats, count: int) -> Ints:
    """Return the `count` rows of each pool that have the most information together.

    A set's information is its total at the shift where that is least, so the rows cannot simply be
    ranked. This is an exchange algorithm: it starts from the best rows at no shift, and then
    replaces each in turn by the row that is best beside all the others.

    Args:
        by_shift: Divergences, with shape (rows, pools, shifts).

    Returns:
        The rows, with shape (count, pools).
    """
    pools = by_shift.shape[1]
    chosen = np.argsort(-by_shift[:, :, NO_SHIFT], axis=0, kind="stable")[:count]
    total = by_shift[chosen, np.arange(pools)].sum(axis=(0, 1))
    for _ in range(_SWEEPS):
        for place, pool in np.ndindex(count, pools):
            candidates = by_shift[:, pool]
            total -= candidates[chosen[place, pool]]
            information_with = (total + candidates).min(axis=1)
            taken = np.delete(chosen[:, pool], place)
            information_with[taken] = -np.inf
            best = information_with.argmax()
            chosen[place, pool] = best
            total += candidates[best]
    return np.sort(chosen, axis=0)
