"""Claiming a command's output, so that it appears whole and replaces nothing unasked.

A command claims its files before its work starts, which locks them and refuses any that are in the
way. It writes them into a hidden draft folder. When the claim ends without an error, the drafts
are published: moved into the real folder, in place of the earlier output.
"""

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
_OUR_PAGE = '<meta name="generator" content="ballgym">'
_LISTED_FILE = re.compile(r'<meta name="file" content="(?P<digest>\w+) (?P<name>[\w. -]+)">')


class Output:
    """Claimed files. Those written into `draft` move to `folder` together when the claim ends."""

    def __init__(self, folder: Path, names: Sequence[str], overwrite: Overwrite) -> None:
        self.folder = folder
        self._names = names
        self._main_name = names[0]
        self._overwrite = overwrite
        self._scratch = folder / f".{self._main_name}.partial"
        self.draft = self._scratch / "new"
        self._set_aside = self._scratch / "old"
        self._published: set[str] = set()

    def checkpoint(self) -> None:
        """Publish the draft now, unless it would replace an output that was there before."""
        if not self._earlier_files():
            self._publish()

    def _reserve(self, cleanup: ExitStack) -> None:
        """Lock the files and make the draft folder, until `cleanup` closes."""
        try:
            cleanup.enter_context(_folder_kept_if_used(self.folder))
            for name in dict.fromkeys(self._names):
                cleanup.enter_context(_lock(self.folder / name))
            self._clear_scratch()
            cleanup.callback(self._clear_scratch)
            self.draft.mkdir(parents=True)
            self._set_aside.mkdir()
        except OSError as error:
            raise InputError(
                f"{self.folder} is not a folder that can be written to ({error.strerror}); "
                "choose another --out."
            ) from None

    def _earlier_files(self) -> set[str]:
        """Return the names of the existing files that this output is to take the place of."""
        if callable(self._overwrite):
            replaceable = self._overwrite()
        elif self._overwrite:
            replaceable = self._names
        else:
            return set()
        existing = {name for name in replaceable if (self.folder / name).is_file()}
        return existing - self._published

    def _refuse_files_in_the_way(self, names: Collection[str]) -> None:
        ours = self._earlier_files() | self._published
        for name in names:
            path = self.folder / name
            if name in ours or not os.path.lexists(path):
                continue
            if self._overwrite is False and path.is_file():
                raise InputError(
                    f"{path} already exists; choose another --out, or pass --overwrite."
                )
            raise InputError(f"{path} already exists; choose another --out.")

    def _publish(self) -> None:
        """Move the earlier output aside, and the drafts into its place.

        The main file leaves first and arrives last. So whenever it is there, the files beside it
        are its own.
        """
        arriving = [path.name for path in self.draft.iterdir()]
        if not arriving:
            return
        self._refuse_files_in_the_way(arriving)
        arriving.sort(key=lambda name: name == self._main_name)
        leaving = sorted(self._earlier_files(), key=lambda name: name != self._main_name)
        if leaving == arriving == [self._main_name]:
            leaving = []  # A lone file is replaced in one step.
        with ExitStack() as undo:
            for name in leaving:
                (self.folder / name).replace(self._set_aside / name)
                undo.callback((self._set_aside / name).replace, self.folder / name)
            for name in arriving:
                is_new = not (self.folder / name).exists()
                move_into_place(self.draft / name, self.folder / name)
                if is_new:
                    undo.callback((self.folder / name).replace, self.draft / name)
            undo.pop_all()  # Every move succeeded, so none is undone.
        self._published.update(arriving)

    def _clear_scratch(self) -> None:
        """Remove the hidden folder, after restoring what a killed process had set aside in it."""
        has_drafts = any(self.draft.glob("*"))
        if has_drafts and not (self.folder / self._main_name).exists():
            for path in self._set_aside.glob("*"):
                path.replace(self.folder / path.name)
        shutil.rmtree(self._scratch, ignore_errors=True)


_open_claims: dict[tuple[int, int, Path], Output] = {}
"""The outputs that are claimed now, by process, thread and main file."""


@contextmanager
def claim(
    folder: str | PathLike[str], names: Sequence[str], *, overwrite: Overwrite = False
) -> Iterator[Output]:
    """Claim files in a folder for as long as the block runs, and publish them when it ends.

    A claim within a claim of the same output joins it. That lets a command claim, before its work,
    the files that its result will write afterwards.

    Args:
        names: Every file that an output of this kind can have. The first is the main file, which
            appears last.
        overwrite: Whether an earlier output is replaced. Those of its files that the new one
            lacks are removed.
    """
    folder = Path(folder)
    key = (os.getpid(), threading.get_ident(), folder.resolve() / names[0])
    with ExitStack() as cleanup:
        output = _open_claims.get(key)
        if output is None:
            output = Output(folder, names, overwrite)
            output._reserve(cleanup)
            _open_claims[key] = output
            cleanup.callback(_open_claims.pop, key)
        output._refuse_files_in_the_way(names)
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
    folder: Path | None, title: str, names: Iterable[str], known_files: Iterable[str] = ()
) -> AbstractContextManager[Output | None]:
    """Claim a report's page and `names`, if there is a folder.

    An earlier report is replaced only if it is of the same kind.

    Args:
        title: The report's title, whose first two words tell its kind.
        known_files: Files that are known to be this report's, should no page list them.
    """
    if folder is None:
        return nullcontext()
    return claim(
        folder, [PAGE, *names], overwrite=lambda: _report_files(folder, title, known_files)
    )


def _report_files(folder: Path, title: str, known_files: Iterable[str]) -> set[str]:
    """Return the names of the earlier report's files in a folder.

    A page lists its files with their digests. A file that has changed since is now the user's.
    """
    if not (folder / PAGE).is_file():
        return set(known_files)
    page = (folder / PAGE).read_text(encoding="utf-8", errors="replace")
    if _OUR_PAGE not in page:
        return set()
    earlier_title = unescape(page.partition("<title>")[2].partition("</title>")[0])
    if earlier_title.split()[:2] != title.split()[:2]:
        raise InputError(
            f"{folder} holds another kind of report, {earlier_title!r}; choose a new folder."
        )
    listed = list(_LISTED_FILE.finditer(page))
    if not listed:
        return {PAGE, *known_files}
    names = {PAGE}
    for entry in listed:
        path = folder / entry["name"]
        if path.is_file() and digest(path.read_bytes()) == entry["digest"]:
            names.add(entry["name"])
    return names


def digest(contents: bytes) -> str:
    """Return the short hash by which a report's page knows one of its files."""
    return hashlib.sha256(contents).hexdigest()[:16]


@contextmanager
def _folder_kept_if_used(folder: Path) -> Iterator[None]:
    """Make a folder and its parents, and at the end remove those that were made and are empty."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        with suppress(OSError):
            for path in missing:
                path.rmdir()


@contextmanager
def _lock(path: Path) -> Iterator[None]:
    """Lock a path against other commands. The system releases the lock if the process is killed."""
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
