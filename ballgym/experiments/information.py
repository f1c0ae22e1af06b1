"""How well single timed choices tell two agents apart."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from ballgym.arrays import Floats, Ints
from ballgym.scoring.behaviour import ChoiceBehaviour
from ballgym.scoring.groups import group_of

STRAY_SHARE, SPEED_SD, ODDS, POWER, MOST_PEOPLE = 0.02, 0.4, 20, 0.9, 500

_STEP = 0.03
_TIMES_MS = np.exp(np.arange(np.log(50), np.log(20_000), _STEP))
_SHIFTS = np.arange(-40, 41)  # A person's speed, in steps of log time, to 3 SDs.
_PEOPLE, _STUDIES, _SWEEPS = 3000, 2000, 4


def press_chances(behaviour: ChoiceBehaviour) -> Floats:
    """The chance of each press, as [stimulus, answer, time], with times evenly spaced in logs.

    Some presses are spread evenly over all of these. Otherwise the stimuli would be chosen for
    presses that one agent all but rules out, and that a real person makes by mistake.
    """
    stimulus, answer = np.arange(len(behaviour.stimuli))[:, None, None], np.arange(2)[:, None]
    with np.errstate(divide="ignore"):
        density = np.exp(group_of(behaviour).log_density(stimulus, answer, _TIMES_MS))
    chances = density * _TIMES_MS + 1e-300
    chances /= chances.sum(axis=(1, 2), keepdims=True)
    mixed: Floats = (1 - STRAY_SHARE) * chances + STRAY_SHARE / chances[0].size
    return mixed


def divergences(one: Floats, other: Floats) -> Floats:
    """The expected log-likelihood ratio for the true agent, whichever it is, in nats.

    It is indexed [stimulus, shift], for each shift of the other agent's log times.
    """
    one_log, other_log = np.log(one), np.log(other)
    nats = [
        np.einsum("sat,sat->s", one - np.roll(other, s, 2), one_log - np.roll(other_log, s, 2)) / 2
        for s in _SHIFTS
    ]
    return np.transpose(nats)


def information(by_shift: Floats) -> Floats:
    """Each stimulus's divergence, at the speed that makes the agents most alike over the set.

    People differ in speed, so a fit cannot use one agent's being slower on every stimulus.
    """
    nats: Floats = by_shift[:, by_shift.sum(axis=0).argmin()]
    return nats


def most_informative(pools: Floats, count: int) -> Ints:
    """The `count` rows from each pool, as [row, pool], that have the most information together.

    `pools` holds divergences as [row, pool, shift]. Each choice in turn is remade, given the rest.
    """
    columns = np.arange(pools.shape[1])
    chosen = np.argsort(-pools[..., len(_SHIFTS) // 2], axis=0, kind="stable")[:count]
    total = pools[chosen, columns].sum(axis=(0, 1))
    for _, place, pool in np.ndindex(_SWEEPS, *chosen.shape):
        total -= pools[chosen[place, pool], pool]
        merit = (total + pools[:, pool]).min(axis=1)
        merit[np.delete(chosen[:, pool], place)] = -np.inf
        chosen[place, pool] = merit.argmax()
        total += pools[chosen[place, pool], pool]
    return np.sort(chosen, axis=0)


def power(
    chances: Sequence[Floats], trajectories: Ints, length: int, generator: np.random.Generator
) -> "pd.Series[float]":
    """By number of people, the share of studies that favour the true agent by `ODDS` to 1.

    It is the lower of the shares for the two agents. Each person gets one stimulus from each of
    `length` rows of `trajectories`, and has a speed of their own, which the analysis is not told.
    """
    shares = []
    for true, false in (chances, chances[::-1]):
        rows = generator.random((_PEOPLE, len(trajectories))).argsort(axis=1)[:, :length]
        shown = trajectories[rows, generator.integers(trajectories.shape[1], size=rows.shape)]
        ratios = _log_ratios(true, false, shown, generator)
        totals = generator.choice(ratios, (_STUDIES, MOST_PEOPLE)).cumsum(axis=1)
        shares.append((totals > np.log(ODDS)).mean(axis=0))
    return pd.Series(np.min(shares, axis=0), pd.RangeIndex(1, MOST_PEOPLE + 1, name="people"))


def people_needed(shares: "pd.Series[float]") -> int | None:
    enough = shares.index[shares >= POWER]
    return int(enough[0]) if len(enough) else None


def _log_ratios(true: Floats, false: Floats, shown: Ints, generator: np.random.Generator) -> Floats:
    """For each person of the true agent, with their speed integrated out under each agent."""
    presses = np.empty_like(shown)
    for stimulus, own in enumerate(true):
        places = shown == stimulus
        presses[places] = generator.choice(own.size, places.sum(), p=own.ravel())
    answers, times = np.divmod(presses, len(_TIMES_MS))
    prior = np.exp(-((_SHIFTS * _STEP / SPEED_SD) ** 2) / 2)
    times += generator.choice(_SHIFTS, (len(shown), 1), p=prior / prior.sum())

    def evidence(logs: Floats) -> Floats:
        # Times wrap around, which moves only stray presses, and so each speed's chances sum to 1.
        by_speed = [logs[shown, answers, (times - s) % len(_TIMES_MS)].sum(axis=1) for s in _SHIFTS]
        return np.asarray(logsumexp(by_speed, axis=0, b=prior[:, None]))

    return evidence(np.log(true)) - evidence(np.log(false))
