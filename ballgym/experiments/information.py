"""How well single timed choices tell two agents apart."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Ints
from ballgym.scoring.behaviour import ChoiceBehaviour

STRAY_SHARE = 0.02

_STEP = 0.03
_TIMES_MS = np.exp(np.arange(np.log(50), np.log(20_000), _STEP))
_SHIFTS = np.arange(-40, 41)  # A person's speed, in steps of log time, to 3 SDs.
_SWEEPS = 4


def press_chances(behaviour: ChoiceBehaviour) -> Floats:
    """The chance of each press, as [stimulus, answer, time], with times evenly spaced in logs.

    Some presses are spread evenly over all of these. Otherwise the stimuli would be chosen for
    presses that one agent all but rules out, and that a real person makes by mistake.
    """
    grid = np.meshgrid(range(len(behaviour.stimuli)), range(2), _TIMES_MS / 1000, indexing="ij")
    names, pooled = ("stimulus_index", "response", "seconds"), behaviour.response.pooled
    presses = pd.DataFrame({name: each.ravel() for name, each in zip(names, grid, strict=True)})
    behaviour = replace(behaviour, response=pooled)
    trials = behaviour.trials(presses.assign(person=0))
    density = np.exp(behaviour.group(trials).estimate.predict(trials)).reshape(grid[0].shape)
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
