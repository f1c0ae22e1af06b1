"""Reading a table with a row for each stimulus."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Floats
from ballgym.errors import InputError, checks_keywords, naming
from ballgym.physics.streams import Stream
from ballgym.stimulus_file.lookalikes import refuse_lookalikes
from ballgym.stimulus_file.scenes import holds_scenes, read_scenes
from ballgym.tables.cells import find_column, label, listed
from ballgym.tables.reading import TableSource, read_table
from ballgym.tables.table import Objects, Table
from ballgym.tasks.base import Task
from ballgym.tasks.registry import TaskLike, all_tasks, get_task, task_and_table, task_with
from ballgym.tasks.stimuli import TEXT, Column, Stimuli, numbers_in

StimuliLike = Stimuli | TableSource

# No ball is slower than this, so a speed of 1,200 is over a thousand.
_SLOWEST_LIKELY_SPEED = 20
_NUMBERS_PER_SHAPE = 4


@checks_keywords
def read_stimuli(
    source: TableSource, columns: Mapping[str, str] | None = None, *, task: TaskLike | None = None
) -> Stimuli:
    """Read and check a stimulus file or DataFrame.

    Args:
        columns: Our column names, mapped to the headers in your file.
        task: By default, the task whose columns the file has.
    """
    given_task = None if task is None else get_task(task)
    _, stimuli = read_task_and_stimuli(source, given_task, columns)
    return stimuli


def stimulus_columns(task: Task[Any] | None = None) -> list[str]:
    """Return the columns that a task's stimulus file can have. With no task, those of any."""
    names = ["stimulus", "group"]
    for candidate in [task] if task else all_tasks():
        names += [*candidate.columns, *candidate.table.schema]
    return list(dict.fromkeys(names))


def read_task_and_stimuli(
    source: StimuliLike | Mapping[str, Any],
    task: Task[Any] | None,
    columns: Mapping[str, str] | None = None,
) -> tuple[Task[Any], Stimuli]:
    """Return the checked stimuli of any source, and their task, which they decide if it is None."""
    if isinstance(source, Stimuli):
        return task_and_table(source, task)
    if isinstance(source, str | PathLike):
        could_be_scenes = task is None or "walls" in task.table.schema
        if could_be_scenes and holds_scenes(Path(source)):
            return task_and_table(read_scenes(Path(source)), task)
    elif not isinstance(source, pd.DataFrame):
        source = _frame_of_columns(source, columns or {})

    table = read_table(source, stimulus_columns(task), columns, keeps_all=True)
    table.require(["stimulus"])
    present = [name for name in table.known if name in table]
    task = task_with(present, task, f"{table.source} (with {', '.join(table.headers.values())})")
    return task, _read_stimuli(replace(table, known=stimulus_columns(task)), task)


def _frame_of_columns(source: Any, mapped: Mapping[str, str]) -> pd.DataFrame:
    """Return a dict of columns as a DataFrame, and refuse any other dict."""
    if not hasattr(source, "keys"):
        raise InputError(
            f"The stimuli are {repr(source)[:80]}; give a stimulus file's path, or a DataFrame."
        )
    advice = (
        "A dict of stimuli holds the columns of a stimulus file, each as a list with an entry for "
        'every stimulus, as in {"stimulus": ["a", "b"], "start_x": [850, 860], ...}.'
    )
    columns = dict(source)
    keys = [label(key) for key in columns]
    if not any(find_column(keys, name) for name in ("stimulus", mapped.get("stimulus", ""))):
        raise InputError(f"{advice} This one has no 'stimulus' among its keys ({listed(keys)}).")
    try:
        return pd.DataFrame(columns)
    except (ValueError, TypeError):
        raise InputError(f"{advice} The values of this one are not lists of one length.") from None


def _read_stimuli(table: Table, task: Task[Any]) -> Stimuli:
    schema = _schema(task)
    table.refuse(table.labels("stimulus") == "", "stimulus", "is no name; name every stimulus")
    if "group" in table:
        table.refuse(table.labels("group") == "", "group", "is no group; name one in every row")
    # The optional columns, such as a hole's place and size, come all or none.
    together = [name for name, column in schema.items() if column.is_optional]
    if any(name in table for name in together):
        table.require(together, f"give both {' and '.join(together)}")
    with_defaults = [name for name, column in schema.items() if column.default is not None]
    refuse_lookalikes(table, with_defaults)

    columns: dict[str, Any] = {"stimulus": table.labels("stimulus")}
    for name, column in schema.items():
        if name in table:
            columns[name] = _read_column(table, name, column)
    if "outcome" in columns and task.table.schema:
        columns["outcome"] = _read_outcomes(table, task)

    extras = {}
    for name, header in table.headers.items():
        if name not in columns:
            # A header may be one of our names, if the user has mapped that to another column.
            extras[name if header in table.known else header] = _read_extra(table, name)
    with naming(table.source):
        stimuli: Stimuli = task.table(columns).with_extras(extras).check()
    return stimuli


def _schema(task: Task[Any]) -> Mapping[str, Column]:
    """Return what each of a task's columns holds.

    If the task does not declare that, a column is text if it is in a stimulus that the task draws.
    """
    schema: Mapping[str, Column] = task.table.schema
    if schema:
        return schema
    design = next(iter(task.designs.values()))
    drawn = design.episodes(Stream(0, "train"), first=0, count=1).columns()
    text_columns = ["group", *(name for name in drawn if drawn[name].dtype.kind in "OUT")]
    numeric = {name: Column() for name in task.columns if name not in text_columns}
    return numeric | dict.fromkeys(text_columns, TEXT)


def _read_column(table: Table, name: str, column: Column) -> Any:
    if column.is_text:
        return table.labels(name)
    if column.shape:
        return _read_shapes(table, name, column)
    low = _SLOWEST_LIKELY_SPEED if name == "speed" and column.low > 0 else column.low
    return table.complete_numbers(name, plausible=(low, column.high))


def _read_shapes(table: Table, name: str, column: Column) -> list[Floats]:
    """Return the numbers in each cell of a column of rectangles or lines."""
    cells = [numbers_in(text) for text in table.labels(name)]
    counts = np.array([len(numbers) for numbers in cells])
    has_text = np.array([not np.isfinite(numbers).all() for numbers in cells])
    if column.most == 1:
        wanted = f"one {column.shape}"
        has_wrong_count = counts != _NUMBERS_PER_SHAPE
    else:
        wanted = f"four numbers for each {column.shape}"
        has_wrong_count = counts % _NUMBERS_PER_SHAPE != 0
    fix = f"give {column.parts}, with spaces between them and decimal points"
    table.refuse(has_text | has_wrong_count, name, f"is not {wanted}; {fix}")
    return cells


def _read_outcomes(table: Table, task: Task[Any]) -> Objects:
    """Return what people were shown to happen. A cell has an answer, its initial, or a blank."""
    answers = task.answer.names[::-1]
    matches = [table.is_among("outcome", [answer, answer[0]]) for answer in answers]
    outcomes = np.select(matches, answers, "")
    is_unknown = (outcomes == "") & (table.labels("outcome") != "")
    table.refuse(is_unknown, "outcome", f"is no outcome; give {', '.join(answers)} or a blank")
    return outcomes


def _read_extra(table: Table, name: str) -> Objects:
    """Return one of the user's own columns as the text that is to be written back."""
    texts = table.convert(name, lambda cell: cell if isinstance(cell, str) else label(cell), object)
    if any("," in text for text in table.distinct(name).cells if isinstance(text, str)):
        # We write decimal points, so a number such as 0,5 must get one too.
        values = table.typed(name)
        if values.dtype.kind in "iuf":
            return np.array([label(value) for value in values], object)
    return texts
