"""Drawing fresh stimuli at random, so that each answer is right equally often."""

from typing import Any, NamedTuple

import numpy as np

from ballgym.envs.settings import TrialsLike, load_trials
from ballgym.errors import InputError, check_count, checks_keywords
from ballgym.physics.streams import Stream
from ballgym.stimulus_file import read_task_and_stimuli
from ballgym.tasks.base import ChoiceTask, Task
from ballgym.tasks.registry import TaskLike
from ballgym.tasks.stimuli import MAX_STIMULI, Design, Stimuli

# A task that cannot make opposites draws this many stimuli for each pair that is wanted.
_DRAWS_A_PAIR = 10
_FEWEST_DRAWS = 200


class StimulusPairs(NamedTuple):
    """Stimuli whose right answers are yes and no in turn, and whether a pair has one trajectory."""

    stimuli: Stimuli
    share_trajectories: bool


@checks_keywords
def draw_stimuli(
    n: int = 40, *, task: TaskLike | None = None, trials: str | None = None, seed: int = 0
) -> Stimuli:
    """Draw `n` fresh stimuli. In a two-choice task, each answer is right for half of them.

    Where the task can do so, each trajectory comes twice, once with each right answer.

    Args:
        trials: The design that generates them. By default it is the task's first.
    """
    loaded_task, design = load_design(trials, task)
    check_size(loaded_task, n, MAX_STIMULI)
    stream = Stream(check_count("seed", seed, 0), "evaluate")
    if isinstance(loaded_task, ChoiceTask):
        pairs = draw_pairs(loaded_task, design, stream, n // 2)
        return named_in_pairs(loaded_task, pairs.stimuli)
    drawn: Stimuli = design.episodes(stream, 0, n).without(loaded_task.procedure.unseen)
    return drawn.named(np.array(_numbered_names(n)))


def load_design(trials: TrialsLike | None, task: TaskLike | None) -> tuple[Task[Any], Design]:
    """Return the task, and the generator of stimuli that `trials` names."""
    loaded_task, source = load_trials(trials, task)
    if not isinstance(source, Design):
        raise InputError(
            f"Here --trials names a generator of stimuli, and not a file; give "
            f"{' or '.join(loaded_task.designs)}, or leave it out."
        )
    return loaded_task, source


def check_size(task: Task[Any], n: int, most: int) -> None:
    """Refuse a number of stimuli that is out of range, or that cannot be made of pairs."""
    comes_in_pairs = isinstance(task, ChoiceTask)
    check_count("n", n, 2 if comes_in_pairs else 1, most)
    if comes_in_pairs and n % 2 == 1:
        raise InputError(f"n is {n}; give an even number, so that both answers are as common.")


def draw_pairs(task: ChoiceTask[Any], design: Design, stream: Stream, count: int) -> StimulusPairs:
    """Draw `count` pairs of stimuli, each with one for yes and then one for no."""
    drawn = design.episodes(stream, 0, count)
    opposites = task.opposites(drawn, np.random.default_rng(stream.seed))
    if opposites is not None:
        pool = drawn.followed_by([opposites])
        drawn_rows = np.arange(count)
        opposite_rows = drawn_rows + count
        is_yes = task.answer.is_yes(drawn)
        yes_rows = np.where(is_yes, drawn_rows, opposite_rows)
        no_rows = np.where(is_yes, opposite_rows, drawn_rows)
    else:
        pool = design.episodes(stream, 0, max(_DRAWS_A_PAIR * count, _FEWEST_DRAWS))
        is_yes = task.answer.is_yes(pool)
        yes_rows = np.flatnonzero(is_yes)[:count]
        no_rows = np.flatnonzero(~is_yes)[:count]
        if min(len(yes_rows), len(no_rows)) < count:
            raise InputError(
                f"Of {len(pool):,} stimuli that the {task} task drew, fewer than {count:,} had the "
                "rarer answer; let its draw_stimuli make both answers common."
            )
    stimuli = pool.take(np.column_stack([yes_rows, no_rows]).ravel())
    return StimulusPairs(stimuli.named(np.arange(2 * count)), opposites is not None)


def named_in_pairs(task: ChoiceTask[Any], pairs: Stimuli) -> Stimuli:
    """Name the stimuli like t01-in and t01-miss. A pair is one group, so it stays in one fold."""
    groups = _numbered_names(len(pairs) // 2)
    names = [f"{group}-{answer}" for group in groups for answer in (task.yes, task.no)]
    table = pairs.to_frame().assign(stimulus=names, group=np.repeat(groups, 2))
    _, stimuli = read_task_and_stimuli(table, task)
    return stimuli


def _numbered_names(count: int) -> list[str]:
    """Return t01, t02 and so on, with enough zeros for the names to sort in order."""
    digits = len(str(count))
    return [f"t{number:0{digits}}" for number in range(1, count + 1)]
