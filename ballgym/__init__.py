"""ballgym: when should an agent stop simulating, and answer?

Importing the package registers the built-in tasks' ids with Gymnasium. Every other name, listed in
`__init__.pyi`, loads on first use, so the import pulls in none of torch, pygame, matplotlib or
pandas.
"""

import lazy_loader

from ballgym.catalogue import add_built_in_tasks

__version__ = "0.4.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

add_built_in_tasks()
