"""Sets of stimuli in which each answer is right equally often."""

from typing import Any

import numpy as np

from ballgym.data.stimulus_file import read_task_and_stimuli
from ballgym.envs.settings import TrialsLike, load_trials
from ballgym.errors import InputError, check_count, checks_keywords
from ballgym.physics.streams import Stream
from ballgym.tasks.base import ChoiceTask, Task
from ballgym.tasks.registry import TaskLike
from ballgym.tasks.stimuli import MAX_STIMULI, Design, Stimuli

# Without opposites, so many are drawn for each one that is wanted of either answer.
_DRAWS_A_PAIR, _FEWEST_DRAWS = 10, 200


@checks_keywords
def draw_stimuli(
    n: int = 40, *, task: TaskLike | None = None, trials: str | None = None, seed: int = 0
) -> Stimuli:
    """Draw `n` fresh stimuli. In a two-choice task, each answer is right for half of them.

    Where the task can do so, each trajectory comes twice, once with each right answer.

    Args:
        trials: The design that generates them. By default it is the task's first.
    """
    own, design = load_design(trials, task)
    check_size(own, n, MAX_STIMULI)
    stream = Stream(check_count("seed", seed, 0), "evaluate")
    if isinstance(own, ChoiceTask):
        return labelled(own, draw_pairs(own, design, stream, n // 2)[0])
    drawn: Stimuli = design.episodes(stream, 0, n).without(own.procedure.unseen)
    return drawn.named(np.array([f"t{number + 1:0{len(str(n))}}" for number in range(n)]))


def load_design(trials: TrialsLike | None, task: TaskLike | None) -> tuple[Task[Any], Design]:
    own, source = load_trials(trials, task)
    if not isinstance(source, Design):
        raise InputError(
            f"Here --trials names a generator of stimuli, and not a file; give "
            f"{' or '.join(own.designs)}, or leave it out."
        )
    return own, source


def check_size(task: Task[Any], n: int, most: int) -> None:
    in_pairs = isinstance(task, ChoiceTask)
    if check_count("n", n, 1 + in_pairs, most) % 2 and in_pairs:
        raise InputError(f"n is {n}; give an even number, so that both answers are as common.")


def draw_pairs(
    task: ChoiceTask[Any], design: Design, stream: Stream, count: int
) -> tuple[Stimuli, bool]:
    """Stimuli for yes and for no in turn, and whether each pair shares its trajectory."""
    drawn = design.episodes(stream, 0, count)
    opposites = task.opposites(drawn, np.random.default_rng(stream.seed))
    if opposites is not None:
        pool, rows = drawn.followed_by([opposites]), np.arange(count)
        is_yes = task.answer.is_yes(drawn)
        yes, no = rows + count * ~is_yes, rows + count * is_yes
    else:
        pool = design.episodes(stream, 0, max(_DRAWS_A_PAIR * count, _FEWEST_DRAWS))
        yes, no = (
            np.flatnonzero(task.answer.is_yes(pool) == each)[:count] for each in (True, False)
        )
        if min(len(yes), len(no)) < count:
            raise InputError(
                f"Of {len(pool):,} stimuli that the {task} task drew, fewer than {count:,} had the "
                "rarer answer; let its draw_stimuli make both answers common."
            )
    pairs = pool.take(np.column_stack([yes, no]).ravel())
    return pairs.named(np.arange(2 * count)), opposites is not None


def labelled(task: ChoiceTask[Any], pairs: Stimuli) -> Stimuli:
    """Named like t01-in and t01-miss. A pair is one group, so that it stays within a fold."""
    count = len(pairs) // 2
    groups = np.repeat([f"t{number + 1:0{len(str(count))}}" for number in range(count)], 2)
    answers = np.tile([task.yes, task.no], count)
    names = [f"{group}-{answer}" for group, answer in zip(groups, answers, strict=True)]
    return read_task_and_stimuli(pairs.to_frame().assign(stimulus=names, group=groups), task)[1]
