"""Output is claimed before the work starts, appears whole, and replaces nothing unasked."""

import hashlib
import os
import re
import shutil
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from html import unescape
from os import PathLike
from pathlib import Path

from ballgym.atomic import move_into_place
from ballgym.errors import InputError

Overwrite = bool | Callable[[], Collection[str]]
"""Whether the claimed names may be replaced, or a function that names the files that may be."""

PAGE = "report.html"
_SIGNATURE = '<meta name="generator" content="ballgym">'
_claims: dict[tuple[int, int, Path], "Output"] = {}


class Output:
    """Files written into `draft` move to `folder` together, when the claim ends without error."""

    def __init__(self, folder: Path, names: Sequence[str], overwrite: Overwrite) -> None:
        self.folder, self._names, self._overwrite = folder, names, overwrite
        self._scratch = folder / f".{names[0]}.partial"
        self.draft, self._aside = self._scratch / "new", self._scratch / "old"
        self._published: set[str] = set()

    def checkpoint(self) -> None:
        """Publish the draft now, unless it would replace an output that was there before."""
        if not self._earlier():
            self._publish()

    def _earlier(self) -> set[str]:
        """The files that this output is to take the place of."""
        overwrite = self._overwrite
        names = overwrite() if callable(overwrite) else self._names if overwrite else ()
        return {name for name in names if (self.folder / name).is_file()} - self._published

    def _refuse_others(self, names: Collection[str]) -> None:
        ours = self._earlier() | self._published
        for path in (self.folder / name for name in names if name not in ours):
            if os.path.lexists(path):
                can_ask = self._overwrite is False and path.is_file()
                fix = "choose another --out" + ", or pass --overwrite" * can_ask
                raise InputError(f"{path} already exists; {fix}.")

    def _publish(self) -> None:
        """Old files leave before new ones arrive, so that the two are never seen together."""
        main = self._names[0]
        new = sorted((path.name for path in self.draft.iterdir()), key=lambda name: name == main)
        if not new:
            return
        self._refuse_others(new)
        old = sorted(self._earlier(), key=lambda name: name != main)
        if old == new == [main]:
            old = []  # A lone file is replaced in one step.
        moves = [(self.folder / name, self._aside / name) for name in old]
        moves += [(self.draft / name, self.folder / name) for name in new]
        with ExitStack() as undo:
            for source, target in moves:
                replaces = target.exists()
                move_into_place(source, target)
                if not replaces:
                    undo.callback(target.replace, source)
            undo.pop_all()
        self._published.update(new)

    def _clear_scratch(self) -> None:
        """A process that was killed while publishing has left old files aside: they go back."""
        if any(self.draft.glob("*")) and not (self.folder / self._names[0]).exists():
            for path in self._aside.glob("*"):
                path.replace(self.folder / path.name)
        shutil.rmtree(self._scratch, ignore_errors=True)


@contextmanager
def claim(
    folder: str | PathLike[str], names: Sequence[str], *, overwrite: Overwrite = False
) -> Iterator[Output]:
    """Claim files in a folder for as long as the block runs, and publish them when it ends.

    A claim within a claim of the same output joins it. A command can so claim early what a
    result's own method writes later.

    Args:
        names: Every file that an output of this kind can have. The first appears last.
        overwrite: Whether an earlier output is replaced. Those of its files that the new one
            lacks are removed.
    """
    folder = Path(folder)
    key = os.getpid(), threading.get_ident(), folder.resolve() / names[0]
    with ExitStack() as stack:
        if (output := _claims.get(key)) is None:
            output = Output(folder, names, overwrite)
            try:
                stack.enter_context(_folder(folder))
                for name in dict.fromkeys(names):
                    stack.enter_context(_lock(folder / name))
                output._clear_scratch()
                stack.callback(output._clear_scratch)
                output.draft.mkdir(parents=True)
                output._aside.mkdir()
            except OSError as error:
                raise InputError(
                    f"{folder} is not a folder that can be written to ({error.strerror}); "
                    "choose another --out."
                ) from None
            _claims[key] = output
            stack.callback(_claims.pop, key)
        output._refuse_others(names)
        yield output
        output._publish()


@contextmanager
def claim_file(path: str | PathLike[str], *, overwrite: bool = False) -> Iterator[Path]:
    """Claim one file, and yield the path at which to write its draft."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder; give the name of a file.")
    with claim(path.parent, [path.name], overwrite=overwrite) as output:
        yield output.draft / path.name


def claim_report(
    folder: Path | None, title: str, names: Iterable[str], own: Iterable[str] = ()
) -> AbstractContextManager[Output | None]:
    """Claim the page and `names`, if there is a folder. Only a report of this kind is replaced.

    Args:
        title: The report's title, whose first two words tell its kind.
        own: Files that are known to be this report's, should no page list them.
    """
    if folder is None:
        return nullcontext()
    return claim(folder, [PAGE, *names], overwrite=lambda: _report_files(folder, title, own))


def _report_files(folder: Path, title: str, own: Iterable[str]) -> set[str]:
    """The page in a folder and the files that it lists. One that was changed is the user's."""
    if not (folder / PAGE).is_file():
        return set(own)
    page = (folder / PAGE).read_text(encoding="utf-8", errors="replace")
    if _SIGNATURE not in page:
        return set()
    earlier = unescape(page.partition("<title>")[2].partition("</title>")[0])
    if earlier.split()[:2] != title.split()[:2]:
        raise InputError(
            f"{folder} holds another kind of report, {earlier!r}; choose a new folder."
        )
    listed = re.findall(r'<meta name="file" content="(\w+) ([\w. -]+)">', page)
    present = {name: known for known, name in listed if (folder / name).is_file()}
    unchanged = {n for n, known in present.items() if digest((folder / n).read_bytes()) == known}
    return {PAGE, *(unchanged if listed else own)}


def digest(contents: bytes) -> str:
    return hashlib.sha256(contents).hexdigest()[:16]


@contextmanager
def _folder(folder: Path) -> Iterator[None]:
    """Make the folder, and at the end remove what was made if it is still empty."""
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        with suppress(OSError):
            for each in missing:
                each.rmdir()


@contextmanager
def _lock(path: Path) -> Iterator[None]:
    """The system holds the lock, so it ends with its process, however that ends."""
    import filelock  # It loads asyncio, which an env has no use for.

    lock_file = path.with_name(f".{path.name}.lock")
    try:
        held = filelock.FileLock(lock_file).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(
            f"Another command is writing {path}; wait for it to end, or choose another --out."
        ) from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):  # Windows refuses, and there filelock removes it.
                lock_file.unlink()
