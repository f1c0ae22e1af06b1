"""Atomic writing: a reader sees a whole file or folder, or none, even after a crash."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


def move_into_place(draft: Path, target: Path) -> None:
    """Rename a finished file or folder to `target`, in one step.

    A file at `target` is replaced. A folder that holds anything is kept, and `OSError` is raised.
    Both paths must be on one file system.
    """
    # Without the flush, a power cut could leave the new name on an empty file.
    for path in (draft, *draft.rglob("*")):
        if path.is_file():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
    draft.replace(target)


@contextmanager
def write_atomically(target: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or a folder, and then move that to `target`.

    If the block raises, the draft is removed and `target` stays as it was.
    """
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=f".{target.name}.") as scratch:
        draft = Path(scratch, target.name)
        yield draft
        move_into_place(draft, target)
