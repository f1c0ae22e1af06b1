"""Other people's data, which are fetched on first use and kept as tables in a cache."""

import hashlib
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from platformdirs import user_cache_path

from ballgym.data.folders import RESPONSES_FILE, STIMULI_FILE
from ballgym.data.people import People
from ballgym.data.response_file import read_responses, read_rows
from ballgym.errors import InputError
from ballgym.physics.model import Model
from ballgym.progress import progress_bar
from ballgym.stimulus_file import read_task_and_stimuli
from ballgym.tasks.base import get_task

Tables = dict[str, pd.DataFrame]
"""Tables by the names of their files."""

_HOST = "https://raw.githubusercontent.com"
_TIMEOUT_S, _AT_ONCE = 15, 8


class DownloadError(InputError):
    """A data set is not in the cache, and could not be put there."""

    def __init__(self, message: str, source: "Source | None" = None) -> None:
        super().__init__(message)
        self.source = source


@dataclass(frozen=True, kw_only=True)
class Source:
    """Where a data set is published, and what is kept of it. A bundled one has no files.

    Attributes:
        name: The data set's name, and that of its folder in the cache.
        task: The name of its task.
        read_people: From this source, and a copy of the authors' folder if one is given, to people.
        fitted_models: The presets that were fitted to these data.
        place: The owner, repository and commit on GitHub, and any folder, joined by slashes.
        files: The authors' files, by their paths in that place.
        make_tables: From a folder of those files to tables with numbers for people's ids.
        digest: The SHA-256 of those tables as CSV. Unlike the files' own, it holds for any ids.
    """

    name: str
    task: str
    read_people: Callable[["Source", Path | None], People]
    fitted_models: tuple[Model, ...] = ()
    place: str = ""
    files: tuple[str, ...] = ()
    make_tables: Callable[[Path], Tables] = lambda _: {}
    digest: str = ""

    def people(self, folder: Path | None = None) -> People:
        """They go by the data set's name, as does the design that makes trials like theirs."""
        read = self.read_people(self, folder)
        return replace(read, name=self.name, design=self.name, fitted_models=self.fitted_models)

    @property
    def url(self) -> str:
        return f"{(os.environ.get('BALLGYM_MIRROR') or _HOST).rstrip('/')}/{self.place}/"

    def is_in(self, folder: Path) -> bool:
        """Whether a folder is laid out as the authors' is."""
        return any((folder / name).is_file() for name in self.files)

    def require_files(self, folder: Path) -> None:
        if missing := [name for name in self.files if not (folder / name).is_file()]:
            raise InputError(f"{folder} lacks {missing[0]}; get it from {self.url}{missing[0]}.")

    def read(self, folder: Path) -> Tables:
        """The tables that come of a copy of the authors' files."""
        self.require_files(folder)
        try:
            return self.make_tables(folder)
        except (ValueError, LookupError, TypeError, OSError) as error:
            raise InputError(
                f"The files in {folder} cannot be read as those of {self.name} ({error!r}); use "
                "them as their authors published them."
            ) from None

    def folder(self) -> Path:
        """The folder of the tables. One that is there is taken as it is."""
        cache = Path(os.environ.get("BALLGYM_CACHE") or user_cache_path("ballgym")).expanduser()
        if not (folder := cache / self.name).is_dir():
            try:
                _store(self._download(), folder)
            except OSError as error:
                raise self._failure(f"{error}; BALLGYM_CACHE sets the cache's folder") from None
        return folder

    def _download(self) -> dict[str, bytes]:
        # The authors' files may hold people's ids, so they never enter the cache.
        with (
            TemporaryDirectory() as scratch,
            progress_bar(f"Downloading {self.name}", len(self.files), show=True) as advance,
            ThreadPoolExecutor(_AT_ONCE) as pool,
        ):
            for _ in pool.map(lambda name: self._fetch(name, Path(scratch, name)), self.files):
                advance(1)
            try:
                contents = as_csv(self.read(Path(scratch)))
            except InputError:
                contents = {}
        if digest_of(contents) != self.digest:
            raise self._failure("what arrived is cut short, or is not what was published")
        return contents

    def _fetch(self, name: str, path: Path) -> None:
        import requests  # Slow to load, and needed once.

        try:
            reply = requests.get(self.url + name, timeout=_TIMEOUT_S)
        except requests.RequestException as error:
            raise self._failure(f"the connection failed ({type(error).__name__})") from None
        if not reply.ok:
            raise self._failure(f"the server answered {reply.status_code} for {name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(reply.content)

    def _failure(self, cause: str) -> DownloadError:
        return DownloadError(
            f"Could not download {self.name} from {self.url}: {cause}. Try again, or copy the "
            "authors' files from a machine with a network and pass --data FOLDER.",
            self,
        )


def timed_people(source: Source, folder: Path | None) -> People:
    """The people of a source whose tables are a user's two, and who sat the task's procedure."""
    cached = {} if folder else {n: source.folder() / n for n in (STIMULI_FILE, RESPONSES_FILE)}
    stimuli, responses = (source.read(folder) if folder else cached).values()
    task, shown = read_task_and_stimuli(stimuli, get_task(source.task))
    read = read_responses(read_rows(responses, {}), task, shown)
    return replace(read, deadline_s=task.procedure.deadline_s or read.deadline_s)


def as_csv(tables: Tables) -> dict[str, bytes]:
    return {
        n: table.to_csv(index=False, lineterminator="\n").encode() for n, table in tables.items()
    }


def digest_of(contents: dict[str, bytes]) -> str:
    return hashlib.sha256(b"".join(contents.values())).hexdigest()


def _store(contents: dict[str, bytes], folder: Path) -> None:
    """The folder appears whole or not at all, since it is never checked again."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as scratch:
        (draft := Path(scratch, folder.name)).mkdir()
        for name, content in contents.items():
            (draft / name).write_bytes(content)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():  # Otherwise another process has just stored the same.
                raise
