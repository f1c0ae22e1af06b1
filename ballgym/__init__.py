"""ballgym: when should an agent stop simulating, and answer?

Importing the package registers `ballgym/Hole-v0` and `ballgym/Catch-v0` with Gymnasium. Every other
name, listed in `__init__.pyi`, loads on first use, so the import itself pulls in none of torch,
pygame, matplotlib or pandas.
"""

import gymnasium
import lazy_loader

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

for _task in ("Hole", "Catch"):
    gymnasium.register(
        f"ballgym/{_task}-v0",
        entry_point=f"ballgym.envs.single:{_task}Env",
        vector_entry_point=f"ballgym.envs.vector:{_task}VectorEnv",
    )
