"""The tasks that are known, each with its Gymnasium id. A built-in one loads on first use."""

from collections.abc import Callable, Iterator
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, Union

import gymnasium

from ballgym.errors import InputError, check_choice

if TYPE_CHECKING:
    from ballgym.tasks.base import Task

TaskLike: TypeAlias = Union[str, "Task[Any]", "type[Task[Any]]"]
Given = TypeVar("Given", bound="Task[Any] | type[Task[Any]]")

_BUILT_IN = {
    "hole": ("ballgym/Hole-v0", "ballgym.tasks.hole.task:HoleTask"),
    "catch": ("ballgym/Catch-v0", "ballgym.tasks.catch.task:CatchTask"),
    "red-green": ("ballgym/RedGreen-v0", "ballgym.tasks.red_green.task:RedGreenTask"),
}
DEFAULT_TASK = next(iter(_BUILT_IN))

_TASKS: dict[str, Callable[[], "Task[Any]"]] = {}


def register_task(task: Given) -> Given:
    """Make a task known by its name, and give it its Gymnasium id. It also decorates a class."""
    own: Task[Any] = task() if isinstance(task, type) else task
    for attribute in ("name", "env_id"):
        if not isinstance(getattr(own, attribute, None), str):
            raise InputError(f"The task {type(own).__name__} has no {attribute}; give it one.")
    # A notebook's cell may be run again, so a name may be registered again.
    holder = gymnasium.registry.get(own.env_id)
    if own.name in _BUILT_IN or (holder and holder.kwargs.get("task") != own.name):
        raise InputError(
            f"The name {own.name!r} or the id {own.env_id!r} is taken; choose another."
        )
    gymnasium.registry.pop(own.env_id, None)
    _register(own.name, own.env_id, lambda: own)
    return task


def get_task(task: TaskLike) -> "Task[Any]":
    """The task that a name, a class or a task stands for. A class or a task is registered."""
    from ballgym.tasks.base import Task

    if isinstance(task, type) and issubclass(task, Task):
        task = task()
    if isinstance(task, Task):
        if getattr(task, "name", None) not in _TASKS:
            register_task(task)
        return task
    if isinstance(task, type):
        raise InputError(f"The class {task.__name__} is no task; subclass ballgym.ChoiceTask.")
    if isinstance(task, str) and task not in _TASKS:
        raise InputError(
            f"task is {task!r}; choose from {', '.join(_TASKS)}, or name the file that defines it "
            "with --import FILE.py."
        )
    return _TASKS[check_choice("task", task, _TASKS)]()


def all_tasks() -> Iterator["Task[Any]"]:
    return (load() for load in list(_TASKS.values()))


def _register(name: str, env_id: str, load: Callable[[], "Task[Any]"]) -> None:
    _TASKS[name] = load
    gymnasium.register(
        env_id,
        entry_point="ballgym.envs.single:BallEnv",
        vector_entry_point="ballgym.envs.vector:BallVectorEnv",
        kwargs={"task": name},
    )


def register_built_in_tasks() -> None:
    for name, (env_id, place) in _BUILT_IN.items():
        _register(name, env_id, cache(lambda place=place: resolve_name(place)()))
