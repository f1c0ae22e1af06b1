"""Finding the trials in JSON: records, however they are wrapped, or columns."""

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import pandas as pd

from ballgym.errors import InputError
from ballgym.tables.table import LIKELY_HEADER, Columns

LIST_COLUMN = "json_list"
"""Tells a file's lists of trials apart, by key or by number, where it has several."""
_SPACE = re.compile(r"[\s\ufeff]*")

Record = dict[str, Any]
IsTrial = Callable[[Any], bool]


def read_records(text: str, source: str, columns: Columns) -> pd.DataFrame:
    """A row for each record, numbered from 1. The text may hold many values, as JSON lines do."""
    count = cache(columns.count)

    def is_trial(value: Any) -> bool:
        return isinstance(value, dict) and count(tuple(value)) >= LIKELY_HEADER

    try:
        values = list(_values(text))
        found = list(_records(values[0] if len(values) == 1 else values, "", {}, is_trial))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(
            f"{source} is not valid JSON of trials ({error}); save it again."
        ) from None
    frame = pd.DataFrame(found, index=range(1, len(found) + 1), dtype=object)
    several = len({record[LIST_COLUMN] for record in found}) != 1
    return frame if several else frame.drop(columns=LIST_COLUMN)


def _values(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        value, end = decoder.raw_decode(text, space.end())
        yield value


def _records(value: Any, key: str, shared: Record, is_trial: IsTrial) -> Iterator[Record]:
    """Each record, with its list's key and the plain fields of the objects around it."""
    if isinstance(value, dict) and (rows := _rows_of(value, is_trial)):
        value = rows
    if isinstance(value, dict):
        lists = {k: v for k, v in value.items() if isinstance(v, list)}
        inner = {k: v for k, v in value.items() if _holds_trials(v, is_trial)} or lists
        shared = shared | _flat(
            {k: v for k, v in value.items() if k not in inner and k not in lists}
        )
        for name, each in inner.items():
            yield from _records(each, f"{key}.{name}".lstrip("."), shared, is_trial)
    elif isinstance(value, list) and value:
        if isinstance(value[0], list) and is_trial(dict.fromkeys(map(str, value[0]))):
            value = [dict(zip(value[0], row, strict=True)) for row in value[1:]]
        for number, each in enumerate(value, start=1):
            if isinstance(each, dict) and not _wraps_trials(each, is_trial):
                yield from (shared | _flat(x) | {LIST_COLUMN: key} for x in _spread(each, is_trial))
            else:
                yield from _records(each, f"{key}.{number}".lstrip("."), shared, is_trial)


def _rows_of(value: Record, is_trial: IsTrial) -> Any:
    """The rows of an object that is one trial, or is a table as pandas writes it."""
    if {"columns", "data"} <= value.keys() and not _holds_trials(value["data"], is_trial):
        return [value["columns"], *value["data"]]
    if not is_trial(value) or _wraps_trials(value, is_trial):
        return []
    by_index = all(isinstance(each, dict) for each in value.values())
    return pd.DataFrame(value, dtype=object).to_dict("records") if by_index else [value]


def _spread(record: Record, is_trial: IsTrial) -> list[Record]:
    """A record itself, or one for each trial if it has a list for each of our columns."""
    lists = {k: v for k, v in record.items() if isinstance(v, list) and len(v) > 1}
    for size in dict.fromkeys(map(len, lists.values())):
        if is_trial(alike := {k: v for k, v in lists.items() if len(v) == size}):
            return [record | {k: v[row] for k, v in alike.items()} for row in range(size)]
    return [record]


def _flat(record: Record, prefix: str = "") -> Record:
    """Nested fields under dotted names, such as key.rt."""
    flat = {}
    for key, value in record.items():
        nested = isinstance(value, dict) and value
        flat.update(_flat(value, f"{prefix}{key}.") if nested else {prefix + key: value})
    return flat


def _wraps_trials(value: Record, is_trial: IsTrial) -> bool:
    return any(_holds_trials(each, is_trial) and not is_trial(each) for each in value.values())


def _holds_trials(value: Any, is_trial: IsTrial) -> bool:
    inside = value.values() if isinstance(value, dict) else value
    return isinstance(value, (list, dict)) and (
        is_trial(value) or any(_holds_trials(each, is_trial) for each in inside)
    )
