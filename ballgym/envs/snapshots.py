"""What a picture needs of an episode. Its samples are drawn again from their keys."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from ballgym.arrays import Floats, Records
from ballgym.envs.core import Episodes
from ballgym.envs.pool import Pool, make_simulator
from ballgym.envs.state import SLOT
from ballgym.envs.steps import effort_cost
from ballgym.physics.samples import SAMPLE, Simulator
from ballgym.physics.streams import Stream
from ballgym.render.snapshot import AnySnapshot, FinalAnswer, ScenesSnapshot, Simulation, Snapshot
from ballgym.tasks.answers import Answer, ChoiceAnswer, PlaceAnswer
from ballgym.tasks.scene import Scene


class _Trial(NamedTuple):
    """What a trial looks like, and what simulates it."""

    picture: Scene
    simulator: Simulator


def take_snapshot(core: Episodes, index: int, earlier: Sequence[np.void] = ()) -> AnySnapshot:
    """Return one slot's present episode.

    Args:
        earlier: The slot's record after each of the episode's earlier steps. The core keeps only
            the latest scene and the latest aim, and an animation needs them all.
    """
    slot = core.slots[index]
    history = np.array([*earlier, slot], SLOT)
    trials = _prepare_trials(core.pool, core.pool.stream, int(slot["row"]))
    scenes = tuple(_snapshot_scene(core, index, scene, trial) for scene, trial in enumerate(trials))
    outcome = core.last_step[index]
    answer = None
    if slot["over"]:
        answer = FinalAnswer(float(outcome["response"]), bool(outcome["correct"]))

    targets = core.targets[index]
    if len(scenes) > 1:
        task = core.settings.task
        simulating_steps = history[~history["over"] & (history["samples"] > 0)]
        return ScenesSnapshot(
            scenes=scenes,
            question=task.question,
            choices=task.answer.choices,
            order=tuple(simulating_steps["latest_scene"].tolist()),
            answer=answer,
            right_scene=int(targets["low"].argmax()) if answer else None,
        )
    snapshot = replace(scenes[0], answer=answer)
    if core.view.aim:
        aims_y = np.interp(history["aim"], (-1, 1), (0, targets[0]["extent"]))
        return _with_aims(snapshot, aims_y.tolist())
    return snapshot


def _snapshot_scene(core: Episodes, index: int, scene: int, trial: _Trial) -> Snapshot:
    """Return one scene of a slot's episode with its simulations, and with no answer."""
    task = core.settings.task
    samples, paths = _draw_again(core, index, scene, trial.simulator)
    describe_latest = _DESCRIPTIONS[type(task.answer)]
    simulations = []
    for number, (sample, path) in enumerate(zip_longest(samples, paths)):
        effort = effort_cost(core.settings, float(sample["bounces"]), float(sample["duration_s"]))
        simulation = describe_latest(samples[: number + 1])
        cost = float(core.slots[index]["cost"]) + effort
        simulations.append(replace(simulation, path=path, end_y=float(sample["end_y"]), cost=cost))
    return Snapshot(
        scene=trial.picture,
        question=task.question,
        choices=task.answer.choices or None,
        simulations=tuple(simulations),
    )


def _with_aims(snapshot: Snapshot, aims_y: list[float]) -> Snapshot:
    """Return the snapshot with an aim for each of its latest simulations.

    `render` knows only the present aim, so the two lists are matched from their ends.
    """
    simulations = list(snapshot.simulations)
    for back in range(1, min(len(simulations), len(aims_y)) + 1):
        simulations[-back] = replace(simulations[-back], aim_y=aims_y[-back])
    return replace(snapshot, simulations=tuple(simulations))


@lru_cache(maxsize=64)
def _prepare_trials(pool: Pool, stream: Stream, row: int) -> list[_Trial]:
    """Return the trial in each scene of one of a pool's episodes, which every frame of it needs.

    The stream is part of the cache's key, since a seeded reset gives the same pool another.
    """
    settings = pool.settings
    stimuli = pool.stimuli(row * settings.scenes, settings.scenes)
    trials = []
    for scene in range(settings.scenes):
        stimulus = stimuli.take(slice(scene, scene + 1))
        simulator = make_simulator(settings, stimulus, stream)
        trials.append(_Trial(settings.task.scene(stimulus), simulator))
    return trials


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
    return Simulation(mean_y=float(places.mean()), evidence=float(standard_error))


_DESCRIPTIONS: dict[type[Answer], Callable[[Records], Simulation]] = {
    ChoiceAnswer: _describe_votes,
    PlaceAnswer: _describe_places,
}
"""For each kind of answer, where the last of some samples leaves the agent."""
