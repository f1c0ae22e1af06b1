"""The tasks that are known, and how one is found by its name or by its stimuli's columns."""

from collections.abc import Callable, Collection, Iterator
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any, TypeAlias, TypeVar

import gymnasium

from ballgym.catalogue import BUILT_IN, register_env
from ballgym.errors import InputError
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import Stimuli

TaskLike: TypeAlias = str | Task[Any] | type[Task[Any]]
TaskOrClass = TypeVar("TaskOrClass", bound=Task[Any] | type[Task[Any]])

DEFAULT_TASK = "hole"


@cache
def _load_built_in(name: str) -> Task[Any]:
    """Import a built-in task on its first use, so that one env does not load them all."""
    task_class: type[Task[Any]] = resolve_name(BUILT_IN[name].entry_point)
    return task_class()


TASKS: dict[str, Callable[[], Task[Any]]] = {
    name: partial(_load_built_in, name) for name in BUILT_IN
}
"""For each known task's name, a function that returns the task."""


def all_tasks() -> Iterator[Task[Any]]:
    """Yield the built-in tasks, and then those that users have registered."""
    for load in list(TASKS.values()):
        yield load()


def register_task(task: TaskOrClass) -> TaskOrClass:
    """Make a task known by its name, and give it its Gymnasium id. It also decorates a class."""
    instance: Task[Any] = task() if isinstance(task, type) else task
    for attribute in ("name", "env_id"):
        if not isinstance(getattr(instance, attribute, None), str):
            raise InputError(f"The task {type(instance).__name__} has no {attribute}; give it one.")
    # A notebook's cell may be run again, so a user's task may take its own place.
    spec = gymnasium.registry.get(instance.env_id)
    is_id_taken = spec is not None and spec.kwargs.get("task") != instance.name
    if instance.name in BUILT_IN or is_id_taken:
        raise InputError(
            f"The name {instance.name!r} or the id {instance.env_id!r} is taken; choose another."
        )
    gymnasium.registry.pop(instance.env_id, None)
    register_env(instance.name, instance.env_id)
    TASKS[instance.name] = lambda: instance
    return task


def get_task(task: TaskLike) -> Task[Any]:
    """Return the task that a name, a class or a task stands for, and register it if it is new."""
    if isinstance(task, str) and task in TASKS:
        return TASKS[task]()
    if isinstance(task, type):
        if not issubclass(task, Task):
            raise InputError(f"The class {task.__name__} is no task; subclass ballgym.ChoiceTask.")
        task = task()
    if not isinstance(task, Task):
        raise InputError(
            f"task is {task!r}; choose from {', '.join(TASKS)}, or name the file that defines it "
            "with --import FILE.py."
        )
    if getattr(task, "name", None) not in TASKS:
        register_task(task)
    return task


def task_with(
    columns: Collection[str], given: Task[Any] | None = None, source: str = "The stimuli"
) -> Task[Any]:
    """Return the task of stimuli with these columns, or raise an error if they lack some.

    If no task is given, it is the one that needs the most of the columns. `source` is how an error
    names the stimuli.
    """

    def lacking(task: Task[Any]) -> list[str]:
        return [name for name in task.columns if name not in columns]

    def closeness(task: Task[Any]) -> tuple[int, int]:
        present = len(task.columns) - len(lacking(task))
        return present, -len(lacking(task))

    task = given or max(all_tasks(), key=closeness)
    if given is None and len(lacking(task)) > len(task.columns) / 2:
        needs = "; ".join(f"{known} needs {', '.join(known.columns)}" for known in all_tasks())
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


def task_and_table(stimuli: Stimuli, task: Task[Any] | None) -> tuple[Task[Any], Stimuli]:
    """Return the stimuli's task, and the checked stimuli as that task's class of table.

    If no task is given, the columns decide it.
    """
    columns = stimuli.columns()
    task = task_with(columns, task)
    if not isinstance(stimuli, task.table):
        stimuli = task.table(columns).with_extras(stimuli.extras)
    return task, stimuli.check()
