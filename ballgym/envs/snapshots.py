"""Pictures' view of the core. Samples are drawn again from their keys, so nothing changes."""

from functools import lru_cache
from itertools import zip_longest

import numpy as np

from ballgym.envs.core import Episodes
from ballgym.envs.pool import Pool, make_simulator
from ballgym.envs.steps import CORRECT, RESPONSE, simulation_cost
from ballgym.physics.simulator import Simulator, lands_between
from ballgym.render.snapshot import Answer, Simulation, Snapshot
from ballgym.tasks.box.trial_set import TrialSet


def take_snapshot(core: Episodes, index: int) -> Snapshot:
    """The present episode of one slot."""
    settings, slot = core.settings, core.slots[index]
    trial, simulator = _prepared(core.pool, int(slot["row"]))
    target, count = core.pool.targets[slot["row"]], int(slot["samples"])
    samples = simulator.samples(np.array([slot["key"]]), count)[0] if count else []
    paths = simulator.paths(0, slot["key"], count)
    simulations = tuple(
        Simulation(
            end_y=float(end_y),
            arrived=bool(arrived),
            says_in=bool(lands_between(end_y, arrived, target["low"], target["high"]))
            if settings.task == "hole"
            else None,
            path=path,
            cost=simulation_cost(settings, float(bounces)),
        )
        for (end_y, bounces, arrived), path in zip_longest(samples, paths)
    )
    outcome = core.outcomes[:, index]
    answer = Answer(float(outcome[RESPONSE]), bool(outcome[CORRECT])) if slot["over"] else None
    return Snapshot(settings.task, trial, simulations, answer)


@lru_cache(maxsize=4)
def _prepared(pool: Pool, row: int) -> tuple[TrialSet, Simulator]:
    trial = pool.trial(row)
    return trial, make_simulator(pool.settings, trial, pool.stream)
