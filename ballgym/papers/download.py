"""Published data sets, which are downloaded on first use and kept as tables in a cache."""

import hashlib
import os
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from platformdirs import user_cache_path

from ballgym.atomic import write_atomically
from ballgym.data.people import People
from ballgym.errors import InputError
from ballgym.physics.model import Model
from ballgym.progress import progress_bar

Tables = dict[str, pd.DataFrame]
"""Tables by the names of their files."""

_HOST = "https://raw.githubusercontent.com"
_FILES_AT_ONCE = 8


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
        read_people: Makes the people from this source, or from a copy of the authors' folder if
            one is given.
        fitted_models: The presets that were fitted to these data.
        repository: The authors' repository on GitHub, as owner/name.
        commit: The commit that is read.
        subfolder: The folder of the repository that holds the files, if it is not the top one.
        response_files: The paths of the files that say what people did. They may hold people's
            ids, so they never enter the cache.
        scene_files: The paths of the files that describe the stimuli.
        make_tables: Turns a folder of all those files into tables, with numbers for the ids.
        digest: The SHA-256 of those tables as CSV. Unlike the files' own, it holds for any ids.
    """

    name: str
    task: str
    read_people: Callable[["Source", Path | None], People]
    fitted_models: tuple[Model, ...] = ()
    repository: str = ""
    commit: str = ""
    subfolder: str = ""
    response_files: tuple[str, ...] = ()
    scene_files: tuple[str, ...] = ()
    make_tables: Callable[[Path], Tables] = lambda folder: {}
    digest: str = ""

    @property
    def files(self) -> tuple[str, ...]:
        return self.response_files + self.scene_files

    @property
    def url(self) -> str:
        """The address of the folder of the files, with a slash at its end."""
        host = os.environ.get("BALLGYM_MIRROR") or _HOST
        parts = [host.rstrip("/"), self.repository, self.commit, self.subfolder]
        return "/".join(part for part in parts if part) + "/"

    def people(self, folder: Path | None = None) -> People:
        """Return the people. They and the design of trials like theirs have the data set's name."""
        people = self.read_people(self, folder)
        return replace(people, name=self.name, design=self.name, fitted_models=self.fitted_models)

    def is_in(self, folder: Path) -> bool:
        """Return whether a folder is laid out as the authors' is."""
        return any((folder / name).is_file() for name in self.files)

    def require_files(self, folder: Path) -> None:
        """Raise an error if a folder lacks any of the authors' files."""
        for name in self.files:
            if not (folder / name).is_file():
                raise InputError(f"{folder} lacks {name}; get it from {self.url}{name}.")

    def read(self, folder: Path) -> Tables:
        """Return the tables that are made from a copy of the authors' files."""
        self.require_files(folder)
        try:
            return self.make_tables(folder)
        except (ValueError, LookupError, TypeError, OSError) as error:
            raise InputError(
                f"The files in {folder} cannot be read as those of {self.name} ({error!r}); use "
                "them as their authors published them."
            ) from None

    def folder(self) -> Path:
        """Return the tables' folder in the cache. It is downloaded only if it is not there."""
        cache = Path(os.environ.get("BALLGYM_CACHE") or user_cache_path("ballgym")).expanduser()
        folder = cache / self.name
        if not folder.is_dir():
            _Download(self, folder).run()
        return folder


class _Download:
    """One attempt to put a data set's tables in a folder of the cache.

    The scene files that arrive are kept beside that folder until an attempt succeeds. So under a
    quota of requests, each attempt gets further than the last.
    """

    def __init__(self, source: Source, folder: Path) -> None:
        self.source = source
        self.folder = folder
        self.kept_scenes = folder.with_name(f".{folder.name}-scenes")

    def run(self) -> None:
        try:
            with TemporaryDirectory() as scratch:
                self._fetch_all(Path(scratch))
                contents = self._checked_tables(Path(scratch))
            # The folder is never checked again, so it must appear whole or not at all.
            with write_atomically(self.folder) as draft:
                draft.mkdir()
                for name, content in contents.items():
                    (draft / name).write_bytes(content)
        except OSError as error:
            if not self.folder.is_dir():  # Otherwise another process has just stored the same.
                raise self._failure(f"{error}; BALLGYM_CACHE sets the cache's folder") from None
        shutil.rmtree(self.kept_scenes, ignore_errors=True)

    def _fetch_all(self, scratch: Path) -> None:
        """Put a copy of the authors' files in `scratch`."""
        from ballgym.papers.fetching import FetchError, fetch  # requests is slow to load.

        def fetch_one(name: str) -> None:
            kept = self.kept_scenes / name
            content = kept.read_bytes() if kept.is_file() else fetch(self.source.url, name)
            if name in self.source.scene_files and not kept.is_file():
                with write_atomically(kept) as draft:
                    draft.write_bytes(content)
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(content)

        title = f"Downloading {self.source.name}"
        try:
            with (
                progress_bar(title, len(self.source.files), show=True) as advance,
                ThreadPoolExecutor(_FILES_AT_ONCE) as pool,
            ):
                # The response files cannot be kept, so no request is spent on them too early.
                for names in (self.source.scene_files, self.source.response_files):
                    for _ in pool.map(fetch_one, names):
                        advance(1)
        except FetchError as error:
            raise self._failure(str(error)) from None

    def _checked_tables(self, scratch: Path) -> dict[str, bytes]:
        """Return the tables as CSV, if they are the ones that were published."""
        try:
            contents = as_csv(self.source.read(scratch))
        except InputError:
            contents = {}
        if digest_of(contents) != self.source.digest:
            # Any of the kept files may be the faulty one.
            shutil.rmtree(self.kept_scenes, ignore_errors=True)
            raise self._failure("what arrived is cut short, or is not what was published")
        return contents

    def _failure(self, cause: str) -> DownloadError:
        source = self.source
        sentences = [f"Could not download {source.name} from {source.url}: {cause}."]
        kept = sum((self.kept_scenes / name).is_file() for name in source.scene_files)
        if kept:
            sentences.append(f"The next try starts with {kept} of its {len(source.files)} files.")
        clone = Path(source.repository).name
        sentences.append(
            f"Try again, or run `git clone https://github.com/{source.repository}` and "
            f"`git -C {clone} checkout {source.commit}`, and pass "
            f"--data {Path(clone, source.subfolder).as_posix()}."
        )
        return DownloadError(" ".join(sentences), source)


def as_csv(tables: Tables) -> dict[str, bytes]:
    """Return each table as the bytes of its file."""
    return {
        name: table.to_csv(index=False, lineterminator="\n").encode()
        for name, table in tables.items()
    }


def digest_of(contents: dict[str, bytes]) -> str:
    """Return the SHA-256 of some files, joined end to end."""
    return hashlib.sha256(b"".join(contents.values())).hexdigest()
