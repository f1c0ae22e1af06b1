"""Line-ups: the trials of an episode with several scenes, in exactly one of which yes is right.

Every line-up follows from its stream and its episode's number alone. The functions here return
them flat, so that scene k of the nth episode asked for is at position `n * scenes + k`.
"""

from typing import Any

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.errors import InputError
from ballgym.physics.streams import Stream, Use, uniforms
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import Design, Stimuli

_TRIALS_A_BLOCK = 2048
_DRAWS_A_BLOCK = 1 << 18
"""Each block of episodes has so many of a design's trials to itself, and uses the first few."""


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
    """Return how many line-ups are drawn from a design at once."""
    return _TRIALS_A_BLOCK // scenes


def lineups_from_design(
    task: Task[Any], design: Design, scenes: int, stream: Stream, first: int, count: int
) -> Stimuli:
    """Return the fresh trials that `count` episodes show, from episode `first` on."""
    block_size = episodes_a_block(scenes)
    first_block, skipped = divmod(first, block_size)
    last_block = (first + count - 1) // block_size
    blocks = range(first_block, last_block + 1)
    head, *rest = [_draw_block(task, design, scenes, stream, block) for block in blocks]
    trials = head.followed_by(rest) if rest else head
    return trials.take(slice(skipped * scenes, (skipped + count) * scenes))


def _draw_block(
    task: Task[Any], design: Design, scenes: int, stream: Stream, block: int
) -> Stimuli:
    """Return one block's line-ups, made of the design's first trials of each answer."""
    episodes = episodes_a_block(scenes)
    no_count = episodes * (scenes - 1)
    draw_count = int(2.2 * no_count)  # Enough at the first try, if half of the answers are yes.
    while draw_count <= _DRAWS_A_BLOCK:
        trials = design.episodes(stream, block * _DRAWS_A_BLOCK, draw_count)
        is_yes = task.answer.is_yes(trials)
        yes_scenes = np.flatnonzero(is_yes)[:episodes]
        no_scenes = np.flatnonzero(~is_yes)[:no_count]
        if len(yes_scenes) == episodes and len(no_scenes) == no_count:
            lineups = np.column_stack([yes_scenes, no_scenes.reshape(episodes, scenes - 1)])
            return trials.take(_shuffle_scenes(lineups, stream, block * episodes))
        draw_count *= 2
    _, yes = task.answer.names
    raise InputError(
        f'scenes is {scenes}, which needs trials with either answer, and "{yes}" is right in '
        f"{is_yes.mean():.1%} of those that the design {design.name!r} draws; balance the design."
    )


def _shuffle_scenes(lineups: Ints, stream: Stream, first: int) -> Ints:
    """Put each row of `lineups` in a random order, and return them flat."""
    episodes, scenes = lineups.shape
    order = np.argsort(uniforms(stream.keys(Use.LINEUPS, first, episodes), scenes).T, axis=1)
    return np.take_along_axis(lineups, order, axis=1).ravel()
