"""ballgym: when should an agent stop simulating, and answer?

Importing the package registers `ballgym/Hole-v0` and `ballgym/Catch-v0` with Gymnasium. Every other
name loads on first use, so the import itself pulls in none of torch, pygame, matplotlib or pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from ballgym.envs.sb3 import make_sb3_vec_env as make_sb3_vec_env

__version__ = "0.1.0"

_HOMES = {
    "InputError": "ballgym.errors",
    "InternalModel": "ballgym.physics.model",
    "Settings": "ballgym.envs.settings",
    "TrialSet": "ballgym.trials.trial_set",
    "make_sb3_vec_env": "ballgym.envs.sb3",
    "read_stimuli": "ballgym.trials.stimulus_file",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ballgym' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]


for _task in ("Hole", "Catch"):
    gymnasium.register(
        f"ballgym/{_task}-v0",
        entry_point=f"ballgym.envs.single:{_task}Env",
        vector_entry_point=f"ballgym.envs.vector:{_task}VectorEnv",
    )
