"""Finding the files of a study, and the stimuli that they agree on."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from glob import glob
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ballgym.data.participants import STIMULUS_COLUMNS
from ballgym.errors import InputError
from ballgym.stimulus_file import StimuliLike, read_task_and_stimuli
from ballgym.tables.reading import tables_among
from ballgym.tables.table import Table
from ballgym.tasks.base import Task, get_task
from ballgym.tasks.stimuli import Stimuli

RESPONSES_FILE, STIMULI_FILE = "responses.csv", "stimuli.csv"
_ROUNDING = 0.01


def carried_stimuli(
    table: Table, task: Task[Any] | None, needed: bool
) -> tuple[list[pd.DataFrame], Task[Any] | None]:
    """The stimuli that the rows say were shown, if any do, and their task."""
    if STIMULUS_COLUMNS not in table:
        return [], task
    rows, tasks = table.convert(STIMULUS_COLUMNS, _parsed, object), table.labels("task")
    shown = pd.notna(rows)
    if needed:
        damaged = ~shown & (table.labels(STIMULUS_COLUMNS) != "")
        table.refuse(damaged, STIMULUS_COLUMNS, "is damaged; pass the stimulus file as --stimuli")
        if not shown.any():
            raise InputError(f"{table.source} has only practice; give scored trials too.")
        task = task or get_task(tasks[shown][0])
        other = shown & (tasks != task.name)
        table.refuse(other, "task", f"is not the {task} task; give one task's files")
    if not shown.any():
        return [], task
    stimuli = pd.DataFrame(rows[shown].tolist())
    stimuli = stimuli[~stimuli.astype(str).duplicated()]
    if (twice := stimuli["stimulus"].duplicated()).any():
        raise InputError(
            f"{table.source} show different stimuli under the name "
            f"{stimuli['stimulus'][twice].iloc[0]!r}; give the files of one experiment."
        )
    return [stimuli], task


def _parsed(cell: Any) -> dict[str, Any] | None:
    try:
        row = json.loads(cell)
    except (ValueError, TypeError, RecursionError):
        return None
    return row if isinstance(row, dict) and "stimulus" in row else None


def agreed_stimuli(
    sources: Sequence[StimuliLike], task: Task[Any] | None, columns: Mapping[str, str]
) -> tuple[Task[Any], Stimuli]:
    """The first source's stimuli, unless another has a different one under the same name."""
    if not sources:
        raise InputError("A response file needs its stimulus file; pass it as --stimuli FILE.")
    task, stimuli = read_task_and_stimuli(sources[0], task, columns)
    for source in sources[1:]:
        other = stimuli
        with suppress(InputError):  # A file that cannot be read says nothing against another.
            other = read_task_and_stimuli(source, task, columns)[1]
        ours, theirs = (
            each.to_frame().set_axis(each.stimulus.astype(str)) for each in (stimuli, other)
        )
        ours, theirs = ours.align(theirs, join="inner")
        for name in ours:
            if ours[name].dtype.kind in "iuf":
                same = np.isclose(ours[name], theirs[name], rtol=0, atol=_ROUNDING, equal_nan=True)
            else:  # A label, such as a group, may be changed.
                same = (ours[name] == theirs[name]).to_numpy() | (name not in task.columns)
            if name != "stimulus" and not same.all():
                first = sources[0] if isinstance(sources[0], str | PathLike) else "stimuli"
                raise InputError(
                    f"Stimulus {ours.index[~same][0]!r} has one {name} in {first} and another "
                    f"in {source if isinstance(source, Path) else 'the sittings'}, which came with "
                    "the responses; give the files of one experiment, without --stimuli."
                )
    return task, stimuli


def _matches(data: object, names: Iterable[str]) -> list[Path]:
    if isinstance(data, str | PathLike) and data != "":
        pattern = str(Path(data).expanduser())
        found = [data] if Path(data).exists() else sorted(glob(pattern, recursive=True))  # noqa: PTH207
        if found:
            return [Path(each) for each in found]
    raise InputError(
        f"data is {repr(data)[:200]}; give {', '.join(names)}, one DataFrame, the path of a "
        "response file or a folder, or a pattern that matches some."
    )


def find_files(
    data: object, stimuli: StimuliLike | None, names: Iterable[str]
) -> tuple[list[Path], list[Path]]:
    """The response files, and the stimulus files that were saved with them.

    `names` are those of the data sets, which an error offers in place of a file.
    """
    named = data if isinstance(data, Iterable) and not isinstance(data, str) else [data]
    paths = dict.fromkeys(path for each in named for path in _matches(each, names))
    files = {file.resolve(): file for path in paths for file in _files_in(path)}
    if isinstance(stimuli, str | PathLike) and len(files) > 1:
        files.pop(Path(stimuli).resolve(), None)
    if not files:
        raise InputError(
            f"{', '.join(map(str, paths)) or 'data'} holds neither {RESPONSES_FILE} nor other "
            "response files; give a folder that does, or a response file."
        )
    stems: dict[Path, Path] = {}
    for file in files.values():
        if (twin := stems.setdefault(file.with_suffix(""), file)) != file:
            raise InputError(
                f"{twin} and {file.name} look like the same trials saved twice; choose one kind "
                f'with a pattern, such as --data "{file.parent / "*"}{twin.suffix}".'
            )
    # A file that is named by itself may share its folder with other experiments.
    folders = (f.parent for f in files.values() if f not in paths or f.name == RESPONSES_FILE)
    beside = (folder / STIMULI_FILE for folder in dict.fromkeys(chain(paths, folders)))
    distinct = {file.read_bytes(): file for file in beside if file.is_file()}
    return list(files.values()), list(distinct.values())


def _files_in(path: Path) -> list[Path]:
    """A file itself, or the tables in a folder and below, but none beside a responses.csv."""
    if not path.is_dir():
        return [path]
    inside = tables_among(each.relative_to(path) for each in path.rglob("*") if each.is_file())
    ours = {file.parent for file in inside if file.name == RESPONSES_FILE}
    return [
        path / each for each in inside if each.name == RESPONSES_FILE or each.parent not in ours
    ]
