"""The tasks that are known, by name. It imports none, so that a built-in one loads on first use."""

from collections.abc import Callable, Collection, Iterator
from functools import cache
from pkgutil import resolve_name
from typing import Any

import gymnasium

from ballgym.errors import InputError

BUILT_IN = {
    "hole": ("ballgym/Hole-v0", "ballgym.tasks.box.task:HoleTask"),
    "catch": ("ballgym/Catch-v0", "ballgym.tasks.box.task:CatchTask"),
    "red-green": ("ballgym/RedGreen-v0", "ballgym.tasks.red_green.task:RedGreenTask"),
    "drop": ("ballgym/Drop-v0", "ballgym.tasks.drop.task:DropTask"),
}
TASKS: dict[str, Callable[[], Any]] = {}


def add_task(name: str, env_id: str, load: Callable[[], Any]) -> None:
    TASKS[name] = load
    gymnasium.register(
        env_id,
        entry_point="ballgym.envs.single:BallEnv",
        vector_entry_point="ballgym.envs.vector:BallVectorEnv",
        kwargs={"task": name},
    )


def add_built_in_tasks() -> None:
    for name, (env_id, place) in BUILT_IN.items():
        add_task(name, env_id, cache(lambda place=place: resolve_name(place)()))


def all_tasks() -> Iterator[Any]:
    return (load() for load in list(TASKS.values()))


def task_with(columns: Collection[str], given: Any = None, source: str = "The stimuli") -> Any:
    """The given task or else, of those whose columns these are, the one that needs the most."""

    def lacking(task: Any) -> list[str]:
        return [name for name in task.columns if name not in columns]

    task = given or max(
        all_tasks(), key=lambda each: (len(each.columns) - len(lacking(each)), -len(lacking(each)))
    )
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
