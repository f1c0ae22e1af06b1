"""Finding the trials in JSON: records, however they are wrapped, or columns."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import Any, cast

import pandas as pd

from ballgym.data.tables.parts import LIKELY_HEADER, Columns
from ballgym.errors import InputError

LIST_COLUMN = "json_list"
"""Tells a file's lists of trials apart, by key or by number, where it has several."""
_SPACE = re.compile(r"[\s\ufeff]*")

Record = dict[str, Any]


def read_records(text: str, source: str, columns: Columns) -> pd.DataFrame:
    """A row for each record, numbered from 1. The text may hold many values, as JSON lines do."""
    try:
        values = list(_values(text))
        lists = list(_Search(columns).lists(values[0] if len(values) == 1 else values, "", {}))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(
            f"{source} is not valid JSON of trials ({error}); save it again."
        ) from None
    if len(lists) > 1:
        lists = [(key, [each | {LIST_COLUMN: key} for each in found]) for key, found in lists]
    records = [record for _, found in lists for record in found]
    return pd.DataFrame(records, index=range(1, len(records) + 1), dtype=object)


def _values(text: str) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        value, end = decoder.raw_decode(text, space.end())
        yield value


def _flat(record: Record, prefix: str = "") -> Record:
    """Nested fields under dotted names, such as key.rt."""
    flat = {}
    for key, value in record.items():
        nested = isinstance(value, dict) and value
        flat.update(_flat(value, f"{prefix}{key}.") if nested else {prefix + key: value})
    return flat


class _Search:
    def __init__(self, columns: Columns) -> None:
        self._count = cache(columns.count)

    def lists(self, value: Any, key: str, shared: Record) -> Iterator[tuple[str, list[Record]]]:
        """Each list of records under its key, with the plain fields of the objects around it."""
        if isinstance(value, dict):
            value = self._transposed(value) or value
        if isinstance(value, dict):
            plain = {k: v for k, v in value.items() if not isinstance(v, list)}
            inner = {k: v for k, v in value.items() if self._holds_trials(v)}
            if inner and all(self._is_trial(each) for each in inner.values()) and not key:
                yield key, [_flat(each) for each in inner.values()]  # Records by their index.
                return
            shared = shared | _flat({k: v for k, v in plain.items() if k not in inner})
            for name, each in (inner or {k: v for k, v in value.items() if k not in plain}).items():
                yield from self.lists(each, f"{key}.{name}".lstrip("."), shared)
        elif isinstance(value, list):
            if value and isinstance(value[0], list) and self._is_header(value[0]):
                value = [dict(zip(value[0], row, strict=True)) for row in value[1:]]
            records = []
            for number, each in enumerate(value, start=1):
                if isinstance(each, dict) and not self._wraps_trials(each):
                    records += [shared | _flat(record) for record in self._spread(each)]
                else:
                    yield from self.lists(each, f"{key}.{number}".lstrip("."), shared)
            if records:
                yield key, records

    def _transposed(self, value: Record) -> list[Record]:
        """The records of an object that is one trial, or a table as pandas writes it."""
        if {"columns", "data"} <= value.keys() and not self._holds_trials(value["data"]):
            return [dict(zip(value["columns"], row, strict=True)) for row in value["data"]]
        if not self._is_trial(value) or self._wraps_trials(value):
            return []
        if not all(isinstance(each, dict) for each in value.values()):
            return [value]
        return cast(list[Record], pd.DataFrame(value, dtype=object).to_dict("records"))

    def _spread(self, record: Record) -> list[Record]:
        """A record itself, or one for each trial if it has a list for each of our columns."""
        lists = {k: v for k, v in record.items() if isinstance(v, list) and len(v) > 1}
        if not self._is_trial(lists):
            return [record]
        size = next(len(each) for name, each in lists.items() if self._count((name,)))
        lists = {k: v for k, v in lists.items() if len(v) == size}
        return [record | {k: v[row] for k, v in lists.items()} for row in range(size)]

    def _is_header(self, row: list[Any]) -> bool:
        return all(isinstance(cell, str) for cell in row) and self._is_trial(dict.fromkeys(row))

    def _is_trial(self, value: Any) -> bool:
        return isinstance(value, dict) and self._count(tuple(value)) >= LIKELY_HEADER

    def _wraps_trials(self, value: Record) -> bool:
        return any(
            self._holds_trials(each) and not self._is_trial(each)
            for each in value.values()
            if isinstance(each, list | dict)
        )

    def _holds_trials(self, value: Any) -> bool:
        inside = value.values() if isinstance(value, dict) else value
        return isinstance(value, list | dict) and (
            self._is_trial(value) or any(map(self._holds_trials, inside))
        )
