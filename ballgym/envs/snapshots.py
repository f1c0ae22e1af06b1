"""Pictures' view of the core. The episode is played again from its keys, so nothing changes."""

import math
from functools import lru_cache
from itertools import zip_longest

import numpy as np

from ballgym.arrays import Floats, Records
from ballgym.envs.core import Episodes
from ballgym.envs.observations import read_samples, read_votes
from ballgym.envs.pool import Pool, make_simulator
from ballgym.envs.steps import CORRECT, RESPONSE, REWARD, SIMULATE
from ballgym.physics.samples import SAMPLE, Simulator
from ballgym.physics.streams import Stream
from ballgym.render.snapshot import Answer, Simulation, Snapshot
from ballgym.tasks.scene import Scene


def take_snapshot(core: Episodes, index: int) -> Snapshot:
    """The present episode of one slot."""
    task, pool, slot = core.settings.task, core.pool, core.slots[index]
    episode, count = int(slot["episode"]), int(slot["samples"])
    scene, simulator = _prepared(pool, pool.stream, int(slot["row"]))
    samples: Records = np.empty(0, SAMPLE)
    paths = simulator.paths(0, slot["key"], count)
    if pool.feed is not None:
        which = np.full(count, episode), np.arange(count)
        samples, paths = pool.feed.samples(*which), pool.feed.paths(*which)
    elif count:
        samples = simulator.samples(np.array([slot["key"]]), count)[0]
    replay = Episodes(pool, 1, core.view, episode)
    if not isinstance(core.settings.cost, tuple):
        replay.configure(core.settings)  # A price may have been set since the pool was made.
    outcome = core.outcomes[:, index]
    return Snapshot(
        scene=scene,
        question=task.question,
        choices=task.answer.choices or None,
        simulations=tuple(
            _simulate(replay, sample, path) for sample, path in zip_longest(samples, paths)
        ),
        answer=Answer(float(outcome[RESPONSE]), bool(outcome[CORRECT])) if slot["over"] else None,
    )


def _simulate(replay: Episodes, sample: Records, path: Floats | None) -> Simulation:
    """The next simulation, with the evidence that the agent then saw."""
    replay.step([SIMULATE])
    vote, paddle_y = None, None
    if replay.settings.task.answer.by_votes:
        yes, no = read_votes(replay.observations[0])
        vote, evidence = int(sample["vote"]), float(yes - no)
    else:
        count, error = read_samples(replay.observations[0])
        paddle_y, evidence = (
            float(replay.slots["mean_y"][0]),
            float(error) if count > 1 else math.nan,
        )
    return Simulation(
        path=path,
        end_y=float(sample["end_y"]),
        vote=vote,
        cost=-float(replay.outcomes[REWARD, 0]),
        evidence=evidence,
        paddle_y=paddle_y,
    )


@lru_cache(maxsize=4)
def _prepared(pool: Pool, stream: Stream, row: int) -> tuple[Scene, Simulator]:
    """The stream is part of the cache's key, as a seeded reset gives the same pool another."""
    stimulus = pool.stimuli(row)
    return pool.settings.task.scene(stimulus), make_simulator(pool.settings, stimulus, stream)
