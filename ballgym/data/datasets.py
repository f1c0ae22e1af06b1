"""From a data set's name, a folder, a file or a DataFrame to `People`."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from glob import glob
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ballgym.data.participants import one_answer_notes
from ballgym.data.people import People
from ballgym.data.response_file import RESPONSE_COLUMNS, read_responses, read_rows
from ballgym.data.screening import Screening, choose_rows
from ballgym.data.sittings import carried_stimuli
from ballgym.data.stimulus_file import read_task_and_stimuli, stimulus_columns
from ballgym.data.tables.reading import TableSource, read_table, tables_among
from ballgym.errors import InputError, check_choice, checks_keywords
from ballgym.tasks.base import Task
from ballgym.tasks.registry import DEFAULT_TASK, TaskLike, all_tasks, get_task
from ballgym.tasks.sources import task_with
from ballgym.tasks.stimuli import Stimuli

RESPONSES_FILE, STIMULI_FILE = "responses.csv", "stimuli.csv"
_ROUNDING = 0.01

DataLike = People | TableSource | Sequence[str | PathLike[str]]
StimuliLike = Stimuli | TableSource


@checks_keywords
def load_people(
    data: DataLike | None = None,
    stimuli: StimuliLike | None = None,
    *,
    task: TaskLike | None = None,
    columns: Mapping[str, str] | None = None,
    missing: Collection[object] = (),
    answers: tuple[str, str] | None = None,
    where: Mapping[str, object] | None = None,
    far_out: bool = True,
    keep_unfinished: bool = False,
) -> People:
    """Load human data.

    Args:
        data: A data set's name, a folder with Smith & Vul's two files, a DataFrame, or response
            files: a path, a folder, a pattern such as `data/*.csv`, or a list of these. By default,
            the task's own data set.
        stimuli: The stimulus file or DataFrame that goes with a response file, or a data set.
        task: By default, the task whose columns the stimuli have.
        columns: Our column names, mapped to the headers in your files.
        missing: Your own codes for a missing response or time.
        answers: Your own labels for yes ("in", "red") and for no.
        where: Your headers, each with the value, or a list of the values, of the rows to read.
            With `!=` after a header, those rows are left out.
        far_out: Whether far-out times are left out of `responses` and `means`.
        keep_unfinished: Whether to read the sittings of a web experiment that were not finished.
    """
    given = None if task is None else get_task(task)
    for name, value, kinds, fix in [
        (
            "stimuli",
            stimuli,
            Stimuli | str | PathLike | pd.DataFrame | None,
            "give one stimulus file",
        ),
        ("columns", columns, Mapping | None, "map our names to your headers"),
        ("where", where, Mapping | None, "map your headers to the values of the rows to read"),
        ("far_out", far_out, bool, "give True or False"),
        ("keep_unfinished", keep_unfinished, bool, "give True or False"),
    ]:
        if not isinstance(value, kinds):
            raise InputError(f"{name} is {value!r}; {fix}.")
    if answers is not None and np.shape(np.array(answers, object)) != (2,):
        raise InputError(f"answers is {answers!r}; give a list of two labels, for yes and for no.")

    if people := _ready_made(data, given):
        if stimuli is not None or columns or missing or answers or not far_out:
            raise InputError(
                f"The data {people.name!r} come with their stimuli and codes; --stimuli, --column, "
                "--missing, --answers and --keep-far-out go with a response file, given as --data."
            )
        if given not in (None, own := people.task):
            raise InputError(f"The data {people.name!r} are of the {own} task; pass --task {own}.")
        return _chosen(people, where) if where else people

    columns, of_stimuli = columns or {}, stimulus_columns(given)
    for name in columns:
        check_choice(
            "a mapped column's name", name, dict.fromkeys([*RESPONSE_COLUMNS, *of_stimuli])
        )
    missing = [missing] if isinstance(missing, str | int | float) else missing
    source, beside = (data, []) if isinstance(data, pd.DataFrame) else _files(data, stimuli)
    mapped = _among(columns, RESPONSE_COLUMNS)
    rows = read_rows(source, mapped, missing, where or {}, keep_unfinished)
    carried, given = carried_stimuli(rows.table, given, needed=stimuli is None)
    sources = [each for each in (stimuli, *(carried or beside)) if each is not None]
    own, shown = _agreed_stimuli(sources, given, _among(columns, of_stimuli))
    return read_responses(rows, own, shown, mapped, answers, far_out)


def load_stimuli(
    stimuli: StimuliLike, task: Task[Any] | None = None, columns: Mapping[str, str] | None = None
) -> tuple[Task[Any], Stimuli]:
    """The task, and the stimuli of a file, of a DataFrame, or of a data set that is named."""
    if isinstance(stimuli, Stimuli):
        own = task_with(stimuli.columns(), task, "The stimuli")
        return own, own.check_stimuli(stimuli)
    if isinstance(stimuli, str) and (people := _named(stimuli, task)):
        return task or people.task, people.stimuli
    return read_task_and_stimuli(stimuli, task, columns)


def _ready_made(data: DataLike | None, task: Task[Any] | None) -> People | None:
    if isinstance(data, People):
        return data
    if data is None:
        own = task or get_task(DEFAULT_TASK)
        if not own.datasets:
            raise InputError(f"The {own} task comes with no human data; give some as --data.")
        return next(iter(own.datasets.values()))()
    if isinstance(data, str) and (people := _named(data, task)):
        return people
    if isinstance(data, str | PathLike) and Path(data).is_dir():
        return next(
            filter(None, (each.read_people_folder(Path(data)) for each in all_tasks())), None
        )
    return None


def _named(name: str, task: Task[Any] | None) -> People | None:
    """The data set of this name: the task's own, or else the first task's that has one."""
    tasks = chain([task] if task else [], all_tasks())
    return next((each.datasets[name]() for each in tasks if name in each.datasets), None)


def _among(columns: Mapping[str, str], known: Collection[str]) -> dict[str, str]:
    return {name: header for name, header in columns.items() if name in known}


def _chosen(people: People, where: Mapping[str, object]) -> People:
    """Some trials of a data set, chosen by their own columns or by their stimuli's."""
    if people.responses is None:
        raise InputError(f"The data {people.name!r} have only means; --where needs single trials.")
    trials = pd.concat([people.responses, people.unscored], ignore_index=True)
    shown = people.stimuli.to_frame().iloc[trials["stimulus_index"]].reset_index(drop=True)
    table = read_table(pd.DataFrame(dict(shown) | dict(trials)), ["stimulus"])
    rows = Screening(replace(table, source=people.name))
    choose_rows(rows, where)
    chosen = rows.kept.copy()
    rows.leave_out("time-out", trials["response"].isna().to_numpy())
    rows.leave_out("far-out time", np.arange(len(trials)) >= len(people.responses))
    trials, scored = trials[chosen].drop(columns="stimulus"), rows.kept[chosen]
    part = People.from_responses(people.name, people.task, people.stimuli, trials, None, scored)
    own = {name: getattr(part, name) for name in ("stimuli", "means", "responses", "unscored")}
    notes = [note for note in people.notes if note not in one_answer_notes(people)]
    notes += [*rows.notes, *one_answer_notes(part)]
    return replace(people, **own, left_out=dict(rows.left_out), published={}, notes=tuple(notes))


def _agreed_stimuli(
    sources: Sequence[StimuliLike], task: Task[Any] | None, columns: Mapping[str, str]
) -> tuple[Task[Any], Stimuli]:
    """The first source's stimuli, unless another has a different one under the same name."""
    if not sources:
        raise InputError("A response file needs its stimulus file; pass it as --stimuli FILE.")
    task, stimuli = load_stimuli(sources[0], task, columns)
    for source in sources[1:]:
        other = stimuli
        with suppress(InputError):  # A file that cannot be read says nothing against another.
            other = load_stimuli(source, task, columns)[1]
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


def _matches(data: object) -> list[Path]:
    if isinstance(data, pd.DataFrame):
        raise InputError("data is a list with a DataFrame; join your frames with pandas.concat.")
    if isinstance(data, str | PathLike) and data != "":
        pattern = str(Path(data).expanduser())
        found = [data] if Path(data).exists() else sorted(glob(pattern, recursive=True))  # noqa: PTH207
        if found:
            return [Path(each) for each in found]
    names = dict.fromkeys(name for task in all_tasks() for name in task.datasets)
    raise InputError(
        f"data is {data!r}; give {', '.join(names)}, or the path of a "
        "response file or a folder, or a pattern that matches some."
    )


def _files(data: object, stimuli: StimuliLike | None) -> tuple[list[Path], list[Path]]:
    """The response files, and the stimulus files that were saved with them."""
    named = data if isinstance(data, Iterable) and not isinstance(data, str) else [data]
    paths = dict.fromkeys(path for each in named for path in _matches(each))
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
