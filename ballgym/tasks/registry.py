"""From a task's name or class to the task."""

from typing import Any, TypeAlias, TypeVar

import gymnasium

from ballgym.catalogue import BUILT_IN, TASKS, add_task, task_with
from ballgym.errors import InputError
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import Stimuli

TaskLike: TypeAlias = str | Task[Any] | type[Task[Any]]
Given = TypeVar("Given", bound=Task[Any] | type[Task[Any]])

DEFAULT_TASK = next(iter(BUILT_IN))


def register_task(task: Given) -> Given:
    """Make a task known by its name, and give it its Gymnasium id. It also decorates a class."""
    own: Task[Any] = task() if isinstance(task, type) else task
    for attribute in ("name", "env_id"):
        if not isinstance(getattr(own, attribute, None), str):
            raise InputError(f"The task {type(own).__name__} has no {attribute}; give it one.")
    # A notebook's cell may be run again, so a name may be registered again.
    holder = gymnasium.registry.get(own.env_id)
    if own.name in BUILT_IN or (holder and holder.kwargs.get("task") != own.name):
        raise InputError(
            f"The name {own.name!r} or the id {own.env_id!r} is taken; choose another."
        )
    gymnasium.registry.pop(own.env_id, None)
    add_task(own.name, own.env_id, lambda: own)
    return task


def get_task(task: TaskLike) -> Task[Any]:
    """The task that a name, a class or a task stands for. A class or a task is registered."""
    if isinstance(task, type) and not issubclass(task, Task):
        raise InputError(f"The class {task.__name__} is no task; subclass ballgym.ChoiceTask.")
    if isinstance(task, str) and task in TASKS:
        task = TASKS[task]()
    own = task() if isinstance(task, type) else task
    if not isinstance(own, Task):
        raise InputError(
            f"task is {task!r}; choose from {', '.join(TASKS)}, or name the file that defines it "
            "with --import FILE.py."
        )
    return own if getattr(own, "name", None) in TASKS else register_task(own)


def own_stimuli(stimuli: Stimuli, task: Task[Any] | None) -> tuple[Task[Any], Stimuli]:
    """The task, which the columns decide if none is given, and the checked stimuli in its table."""
    own = task_with(columns := stimuli.columns(), task)
    return own, (stimuli if isinstance(stimuli, own.table) else own.table(columns)).check()
