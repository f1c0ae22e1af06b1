"""What a picture needs of an episode. Its samples are drawn again from their keys."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest

import numpy as np

from ballgym.arrays import Floats, Records
from ballgym.envs.core import Episodes
from ballgym.envs.pool import Pool, make_simulator
from ballgym.envs.steps import effort_cost
from ballgym.physics.samples import SAMPLE, Simulator
from ballgym.physics.streams import Stream
from ballgym.render.snapshot import FinalAnswer, Simulation, Snapshot
from ballgym.tasks.answers import Answer, ChoiceAnswer, PlaceAnswer
from ballgym.tasks.scene import Scene


def take_snapshot(core: Episodes, index: int, scene: int = 0) -> Snapshot:
    """Return one scene of one slot's present episode."""
    task = core.settings.task
    slot = core.slots[index]
    row = int(slot["row"]) * core.settings.scenes + scene
    picture, simulator = _prepare_trial(core.pool, core.pool.stream, row)
    samples, paths = _draw_again(core, index, scene, simulator)

    describe_latest = _DESCRIPTIONS[type(task.answer)]
    simulations = []
    for number, (sample, path) in enumerate(zip_longest(samples, paths)):
        effort = effort_cost(core.settings, float(sample["bounces"]), float(sample["duration_s"]))
        simulation = describe_latest(samples[: number + 1])
        cost = float(slot["cost"]) + effort
        simulations.append(replace(simulation, path=path, end_y=float(sample["end_y"]), cost=cost))

    outcome = core.last_step[index]
    answer = FinalAnswer(float(outcome["response"]), bool(outcome["correct"]))
    return Snapshot(
        scene=picture,
        question=task.question,
        choices=task.answer.choices or None,
        simulations=tuple(simulations),
        answer=answer if slot["over"] else None,
    )


@lru_cache(maxsize=64)
def _prepare_trial(pool: Pool, stream: Stream, row: int) -> tuple[Scene, Simulator]:
    """Return what a trial looks like, and its simulator, which every frame of it needs.

    The stream is part of the cache's key, since a seeded reset gives the same pool another.
    """
    stimulus = pool.stimuli(row)
    return pool.settings.task.scene(stimulus), make_simulator(pool.settings, stimulus, stream)


def _draw_again(
    core: Episodes, index: int, scene: int, simulator: Simulator
) -> tuple[Records, list[Floats]]:
    """Return the samples that a scene has had, and their paths if the model gives any."""
    tally = core.tallies[index, scene]
    count = int(tally["samples"])
    if count == 0:
        return np.empty(0, SAMPLE), []
    feed = core.pool.feed
    if feed is None:
        samples = simulator.samples(np.array([tally["key"]]), count)[0]
        return samples, simulator.paths(0, tally["key"], count)
    trials = np.full(count, core.slots[index]["episode"] * core.settings.scenes + scene)
    numbers = np.arange(count)
    return feed.samples(trials, numbers), feed.paths(trials, numbers)


def _describe_votes(samples: Records) -> Simulation:
    votes = samples["vote"]  # They are 1, -1 or 0, so their sum is the lead of yes.
    return Simulation(vote=int(votes[-1]), evidence=float(votes.sum()))


def _describe_places(samples: Records) -> Simulation:
    places = samples["end_y"].astype(float)
    standard_error = math.nan
    if len(places) > 1:
        standard_error = places.std(ddof=1) / math.sqrt(len(places))
    return Simulation(paddle_y=float(places.mean()), evidence=float(standard_error))


_DESCRIPTIONS: dict[type[Answer], Callable[[Records], Simulation]] = {
    ChoiceAnswer: _describe_votes,
    PlaceAnswer: _describe_places,
}
"""For each kind of answer, where the last of some samples leaves the agent."""
