"""Line-ups: the trials of an episode with several scenes, in exactly one of which yes is right.

Every line-up follows from its stream and its episode's number alone. The functions here return
them flat, so that scene k of the nth episode asked for is at position `n * scenes + k`.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, TypeVar

import numpy as np

from ballgym.arrays import Bools, Floats, Ints, Records
from ballgym.errors import InputError
from ballgym.physics.streams import Stream, Use, uniforms
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import Design, Stimuli

_TRIALS_A_BLOCK = 2048
_DRAWS_A_BLOCK = 1 << 18
"""Each block of episodes has so many of a design's trials to itself, and uses the first few."""

Trials = TypeVar("Trials", Stimuli, Records)
Draw: TypeAlias = Callable[[int, int], tuple[Trials, Bools]]
"""Takes the number of a design's trial and a count, and returns so many trials from that one on.

It also returns whether the right answer to each is yes.
"""


def check_enough_stimuli(task: Task[Any], stimuli: Stimuli, scenes: int) -> None:
    """Refuse stimuli that cannot fill a line-up."""
    no, yes = task.answer.names
    yes_count = int(task.answer.is_yes(stimuli).sum())
    no_count = len(stimuli) - yes_count
    if yes_count < 1 or no_count < scenes - 1:
        raise InputError(
            f'scenes is {scenes}, which needs at least 1 stimulus whose answer is "{yes}" and '
            f'{scenes - 1} whose answer is "{no}", and the trials have {yes_count} and {no_count}; '
            "add stimuli, or lower scenes."
        )


def lineups_from_file(
    task: Task[Any], stimuli: Stimuli, scenes: int, stream: Stream, first: int, count: int
) -> Ints:
    """Return the rows of `stimuli` that `count` episodes show, from episode `first` on.

    The yes scene is drawn evenly, and the others without replacement.
    """
    is_yes = task.answer.is_yes(stimuli)
    yes_rows = np.flatnonzero(is_yes)
    no_rows = np.flatnonzero(~is_yes)
    draws = uniforms(stream.keys(Use.TRIALS, first, count), scenes)
    yes_scenes = yes_rows[(draws[0] * len(yes_rows)).astype(int)]
    no_scenes = no_rows[_without_replacement(len(no_rows), draws[1:])]
    return _shuffle_scenes(np.column_stack([yes_scenes, no_scenes]), stream, first)


def _without_replacement(population: int, draws: Floats) -> Ints:
    """Return distinct numbers under `population` for each episode, by Floyd's algorithm.

    `draws` are uniform, with shape (numbers wanted, episodes), and the result is its transpose's.
    """
    wanted, episodes = draws.shape
    chosen = np.empty((episodes, wanted), np.int64)
    for column, highest in enumerate(range(population - wanted, population)):
        candidate = (draws[column] * (highest + 1)).astype(np.int64)
        is_taken = (chosen[:, :column] == candidate[:, None]).any(axis=1)
        chosen[:, column] = np.where(is_taken, highest, candidate)
    return chosen


def episodes_a_block(scenes: int) -> int:
    """Return how many episodes share one block of a design's trials."""
    return _TRIALS_A_BLOCK // scenes


def lineups_from_design(
    task: Task[Any], design: Design, scenes: int, stream: Stream, first: int, count: int
) -> Stimuli:
    """Return the fresh trials that `count` episodes show, from episode `first` on."""

    def draw(first_trial: int, trial_count: int) -> tuple[Stimuli, Bools]:
        trials = design.episodes(stream, first_trial, trial_count)
        return trials, task.answer.is_yes(trials)

    head, *rest = lineups_by_block(draw, scenes, stream, first, count)
    return head.followed_by(rest) if rest else head


def lineups_by_block(
    draw: Draw[Trials], scenes: int, stream: Stream, first: int, count: int
) -> Iterator[Trials]:
    """Yield the trials of `count` episodes from episode `first` on, in a piece for each block."""
    block_size = episodes_a_block(scenes)
    end = first + count
    for block in range(first // block_size, math.ceil(end / block_size)):
        block_start = block * block_size
        episodes = min(block_size, end - block_start)
        trials, lineups = _draw_lineups(draw, scenes, block, episodes)
        skipped = max(first - block_start, 0)
        yield trials.take(_shuffle_scenes(lineups[skipped:], stream, block_start + skipped))


def _draw_lineups(
    draw: Draw[Trials], scenes: int, block: int, episodes: int
) -> tuple[Trials, Ints]:
    """Return some trials, and the rows that a block's first episodes show, with yes first.

    The episodes take the block's trials of each answer in turn. So an episode is the same however
    many are drawn after it.
    """
    no_count = episodes * (scenes - 1)
    # If half of the answers are yes, this is enough at the first try 99 times in 100.
    draw_count = math.ceil(2 * no_count + 4 * math.sqrt(no_count) + 4)
    while draw_count <= _DRAWS_A_BLOCK:
        trials, is_yes = draw(block * _DRAWS_A_BLOCK, draw_count)
        yes_scenes = np.flatnonzero(is_yes)[:episodes]
        no_scenes = np.flatnonzero(~is_yes)[:no_count]
        if len(yes_scenes) == episodes and len(no_scenes) == no_count:
            return trials, np.column_stack([yes_scenes, no_scenes.reshape(episodes, scenes - 1)])
        draw_count *= 2
    raise InputError(
        f"scenes is {scenes}, which needs trials with either answer, and the answer is yes in "
        f"{is_yes.mean():.1%} of those that the task draws; balance its design."
    )


def _shuffle_scenes(lineups: Ints, stream: Stream, first: int) -> Ints:
    """Put each row of `lineups` in a random order, and return them flat."""
    episodes, scenes = lineups.shape
    order = np.argsort(uniforms(stream.keys(Use.LINEUPS, first, episodes), scenes).T, axis=1)
    return np.take_along_axis(lineups, order, axis=1).ravel()
