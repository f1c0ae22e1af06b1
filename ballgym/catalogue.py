"""The built-in tasks' Gymnasium ids, which `import ballgym` registers without loading any task."""

from typing import NamedTuple

import gymnasium


class Listing(NamedTuple):
    """A built-in task's Gymnasium id, and its class as an entry point: "module:Class"."""

    env_id: str
    entry_point: str


BUILT_IN = {
    "hole": Listing("ballgym/Hole-v0", "ballgym.tasks.box.task:HoleTask"),
    "catch": Listing("ballgym/Catch-v0", "ballgym.tasks.box.task:CatchTask"),
    "red-green": Listing("ballgym/RedGreen-v0", "ballgym.tasks.red_green.task:RedGreenTask"),
    "drop": Listing("ballgym/Drop-v0", "ballgym.tasks.drop.task:DropTask"),
}


def register_env(task_name: str, env_id: str) -> None:
    """Register a task's single and vector envs with Gymnasium."""
    gymnasium.register(
        env_id,
        entry_point="ballgym.envs.single:BallEnv",
        vector_entry_point="ballgym.envs.vector:BallVectorEnv",
        kwargs={"task": task_name},
    )


def add_built_in_tasks() -> None:
    """Register the env of each built-in task."""
    for name, listing in BUILT_IN.items():
        register_env(name, listing.env_id)
