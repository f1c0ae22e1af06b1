"""Counting the steps that envs take, in this process and in any that it starts.

The episode core adds each step to its process's counter. A process that is started during a count
keeps its counter in a memory-mapped file, so its steps are known even after it has been killed.
"""

import atexit
import mmap
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_FOLDER_VARIABLE = "BALLGYM_STEP_COUNTS"
_COUNTER_BYTES = 8


class _Counter:
    """This process's count of env steps, which is the one entry of `steps`."""

    def __init__(self) -> None:
        self.start()

    def start(self) -> None:
        """Count from zero, in a new file if a parent process is counting."""
        folder = os.environ.get(_FOLDER_VARIABLE)
        memory: bytearray | mmap.mmap = bytearray(_COUNTER_BYTES)
        if folder and Path(folder).is_dir():
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
                file.truncate(_COUNTER_BYTES)
                memory = mmap.mmap(file.fileno(), _COUNTER_BYTES)
        self.steps = memoryview(memory).cast("q")


COUNTER = _Counter()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=COUNTER.start)


@dataclass
class StepCount:
    """The env steps that were taken within a `count_steps` block. It is set when that ends."""

    steps: int = 0


@contextmanager
def count_steps() -> Iterator[StepCount]:
    """Count the steps of all envs while the block runs. A vector env's step counts once an env."""
    count = StepCount()
    outer_folder = os.environ.get(_FOLDER_VARIABLE, "")
    os.environ[_FOLDER_VARIABLE] = _counters_folder().name
    before = _total_steps()
    try:
        yield count
    finally:
        count.steps = _total_steps() - before
        os.environ[_FOLDER_VARIABLE] = outer_folder


@cache
def _counters_folder() -> tempfile.TemporaryDirectory[str]:
    """Return the folder of the children's counters.

    All counts share it, because a fork server keeps the environment in which it was started.
    """
    folder = tempfile.TemporaryDirectory(prefix="ballgym-steps-", ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    return folder


def _total_steps() -> int:
    """Return the steps so far of this process and its children."""
    files = Path(_counters_folder().name).iterdir()
    childrens_steps = sum(int.from_bytes(file.read_bytes(), sys.byteorder) for file in files)
    return COUNTER.steps[0] + childrens_steps
