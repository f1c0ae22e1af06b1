"""Pictures' view of the core. Samples are drawn again from their keys, so nothing changes."""

from functools import lru_cache
from itertools import zip_longest

import numpy as np

from ballgym.envs.core import Episodes
from ballgym.envs.pool import Pool, make_simulator
from ballgym.envs.steps import CORRECT, RESPONSE, simulation_cost
from ballgym.physics.simulator import Simulator, lands_between
from ballgym.render.snapshot import Answer, Simulation, Snapshot
from ballgym.tasks.box.pictures import catch_scene, hole_scene
from ballgym.tasks.box.trial_set import TrialSet
from ballgym.tasks.scene import BLUE, VERMILION, Choice


def take_snapshot(core: Episodes, index: int) -> Snapshot:
    """The present episode of one slot."""
    settings, slot = core.settings, core.slots[index]
    trial, simulator = _prepared(core.pool, int(slot["row"]))
    target, count = core.pool.targets[slot["row"]], int(slot["samples"])
    samples = simulator.samples(np.array([slot["key"]]), count)[0] if count else []
    paths = simulator.paths(0, slot["key"], count)
    is_hole, ends, lead, simulations = settings.task == "hole", [], 0, []
    for (end_y, bounces, arrived), path in zip_longest(samples, paths):
        ends.append(float(end_y))
        vote = 1 if lands_between(end_y, arrived, target["low"], target["high"]) else -1
        lead += vote
        error = float(np.std(ends, ddof=1)) / len(ends) ** 0.5 if len(ends) > 1 else np.nan
        simulations.append(
            Simulation(
                path=path,
                end_y=ends[-1],
                vote=vote if is_hole else None,
                cost=simulation_cost(settings, float(bounces)),
                evidence=lead if is_hole else error,
                paddle_y=None if is_hole else float(np.mean(ends)),
            )
        )
    outcome = core.outcomes[:, index]
    answer = Answer(float(outcome[RESPONSE]), bool(outcome[CORRECT])) if slot["over"] else None
    return Snapshot(
        scene=hole_scene(trial) if is_hole else catch_scene(trial),
        question="Will the ball go in the hole?" if is_hole else "Where should the paddle be?",
        choices=(Choice("miss", VERMILION), Choice("in", BLUE)) if is_hole else None,
        simulations=tuple(simulations),
        answer=answer,
    )


@lru_cache(maxsize=4)
def _prepared(pool: Pool, row: int) -> tuple[TrialSet, Simulator]:
    trial = pool.trial(row)
    return trial, make_simulator(pool.settings, trial, pool.stream)
