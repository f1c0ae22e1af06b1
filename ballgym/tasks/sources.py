"""Where trials come from, which task they are for, and which of them each episode shows."""

from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np

from ballgym.arrays import Ints
from ballgym.errors import InputError
from ballgym.physics.model import InternalModel
from ballgym.physics.samples import PhysicsSamples, Samples
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.base import Task
from ballgym.tasks.choice import ChoiceTask
from ballgym.tasks.registry import DEFAULT_TASK, TaskLike, all_tasks, get_task
from ballgym.tasks.stimuli import Design, Stimuli

if TYPE_CHECKING:
    import pandas as pd

TrialSource: TypeAlias = Design | Stimuli
TrialsLike: TypeAlias = Union[TrialSource, str, PathLike[str], Mapping[str, Any], "pd.DataFrame"]


def load_trials(
    trials: TrialsLike | None, task: TaskLike | None = None
) -> tuple[Task[Any], TrialSource]:
    """The task, which the trials decide if none is given, and the design or the checked stimuli."""
    given = None if task is None else get_task(task)
    if trials is None:
        own = given or get_task(DEFAULT_TASK)
        return own, next(iter(own.designs.values()))
    if isinstance(trials, Stimuli):
        own = task_with(trials.columns(), given, "The stimuli")
        return own, own.check_stimuli(trials)
    name = trials.name if isinstance(trials, Design) else trials
    if isinstance(name, str):
        owners = (each for each in ([given] if given else all_tasks()) if name in each.designs)
        if owner := next(owners, None):
            return owner, owner.designs[name]
        if given and (owner := next((each for each in all_tasks() if name in each.designs), None)):
            raise InputError(f"The design {name!r} is the {owner} task's; pass --task {owner}.")
    is_path = isinstance(trials, str | PathLike) and str(trials) and Path(trials).exists()
    if isinstance(trials, Design) or not (is_path or hasattr(trials, "keys")):
        names = ", ".join((given or get_task(DEFAULT_TASK)).designs)
        raise InputError(
            f"trials is {trials!r}; give a design ({names}), the path of a stimulus file, or a "
            "DataFrame."
        )
    from ballgym.data.stimulus_file import read_task_and_stimuli  # Loads pandas.

    return read_task_and_stimuli(trials, given)


def task_with(columns: Collection[str], given: Task[Any] | None, source: str) -> Task[Any]:
    """The given task or else, of those whose columns these are, the one that needs the most."""

    def lacking(task: Task[Any]) -> list[str]:
        return [name for name in task.columns if name not in columns]

    def merit(task: Task[Any]) -> tuple[int, int]:
        return len(task.columns) - len(lacking(task)), -len(lacking(task))

    task = given or max(all_tasks(), key=merit)
    if not given and 2 * len(lacking(task)) > len(task.columns):
        needs = "; ".join(f"{each} needs {', '.join(each.columns)}" for each in all_tasks())
        raise InputError(
            f"{source}: these are the columns of no known task ({needs}). For a task of your own, "
            "give --task FILE.py:Class."
        )
    if lacking(task):
        raise InputError(
            f"{source}: there is no column {' or '.join(lacking(task))}, which the {task} task "
            "needs; add it, or change --task."
        )
    return task


def same_trials(one: TrialSource, other: TrialSource) -> bool:
    if not isinstance(one, Stimuli) or not isinstance(other, Stimuli) or one is other:
        return one == other
    ours, theirs = (each.named(each.stimulus.astype(str)).columns() for each in (one, other))
    return ours.keys() == theirs.keys() and all(np.array_equal(ours[n], theirs[n]) for n in ours)


def episode_trials(source: TrialSource, stream: Stream, first: int, count: int) -> Stimuli:
    """The trials of `count` episodes, from episode `first` on."""
    if isinstance(source, Design):
        return source.episodes(stream, first, count)
    return source.take(shuffled_rounds(len(source), stream, first, count))


def shuffled_rounds(stimuli: int, stream: Stream, first: int, count: int) -> Ints:
    """The stimulus of each episode, where each round shows every stimulus once, in a new order."""
    skipped = first % stimuli
    rounds = -(-(skipped + count) // stimuli)
    keys = stream.keys(Use.TRIALS, first - skipped, rounds * stimuli)
    return np.argsort(keys.reshape(rounds, stimuli)).ravel()[skipped : skipped + count]


def sample_physics(
    model: InternalModel, frame: "pd.DataFrame", n: int, rng: np.random.Generator
) -> Samples:
    """`InternalModel.sample`, for a model of a user's that builds on noisy physics."""
    task, stimuli = load_trials(frame.assign(stimulus=np.arange(len(frame))))
    assert isinstance(stimuli, Stimuli)
    stream = Stream(int(rng.integers(2**63)), "train")
    simulator = task.physics(model, stimuli, stream, few=False)
    samples = simulator.samples(stream.keys(Use.SAMPLES, 0, len(stimuli)), n)
    return PhysicsSamples(
        as_simulated=samples.copy(),
        vote=samples["vote"] if isinstance(task, ChoiceTask) else None,
        **{name: samples[name] for name in ("end_y", "bounces", "duration_s")},
    )
