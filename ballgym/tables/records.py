"""Finding the trials in JSON, whether they are records, rows or columns, and however wrapped."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from ballgym.errors import InputError
from ballgym.tables.columns import LIKELY_HEADER, KnownColumns

LIST_COLUMN = "json_list"
"""The column that tells a file's lists of trials apart, by key or by number, if it has several."""

_SPACE = re.compile(r"[\s\N{BYTE ORDER MARK}]*")

Record = dict[str, Any]


def read_records(text: str, source: str, columns: KnownColumns) -> pd.DataFrame:
    """Return a row for each record, numbered from 1.

    The text may hold many JSON values one after another, as JSON lines do.
    """
    try:
        values = list(_json_values(text))
        document = values[0] if len(values) == 1 else values
        records = list(_RecordFinder(columns).records(document, path="", inherited={}))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(
            f"{source} is not valid JSON of trials ({error}); save it again."
        ) from None
    frame = pd.DataFrame(records, index=range(1, len(records) + 1), dtype=object)
    lists = {record[LIST_COLUMN] for record in records}
    return frame.drop(columns=LIST_COLUMN) if len(lists) == 1 else frame


def _json_values(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder()
    position = _after_space(text, 0)
    while position < len(text):
        value, end = decoder.raw_decode(text, position)
        yield value
        position = _after_space(text, end)


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


class _RecordFinder:
    """A depth-first search of a JSON document for its records.

    A trial is an object whose keys name some of the known columns.
    """

    def __init__(self, columns: KnownColumns) -> None:
        self._columns = columns

    def records(self, value: Any, path: str, inherited: Record) -> Iterator[Record]:
        """Yield the records in a value.

        Args:
            path: The keys and numbers that lead to the value, joined by dots.
            inherited: The plain fields of the objects around it, which each record gets too.
        """
        if isinstance(value, dict):
            value = self._as_rows(value) or value
        if isinstance(value, dict):
            yield from self._records_in_wrapper(value, path, inherited)
        elif isinstance(value, list) and value:
            yield from self._records_in_list(value, path, inherited)

    def _records_in_wrapper(
        self, wrapper: Record, path: str, inherited: Record
    ) -> Iterator[Record]:
        lists = [key for key in wrapper if isinstance(wrapper[key], list)]
        # With no trials, any list will do. The error then shows the user their own keys.
        to_search = [key for key in wrapper if self._holds_trials(wrapper[key])] or lists
        containers = {*lists, *to_search}
        plain_fields = {key: value for key, value in wrapper.items() if key not in containers}
        inherited = inherited | _flattened(plain_fields)
        for key in to_search:
            yield from self.records(wrapper[key], _extended(path, key), inherited)

    def _records_in_list(self, items: list[Any], path: str, inherited: Record) -> Iterator[Record]:
        first = items[0]
        starts_with_header = isinstance(first, list) and self._names_columns(map(str, first))
        if starts_with_header:
            items = [dict(zip(first, row, strict=True)) for row in items[1:]]
        for number, item in enumerate(items, start=1):
            if isinstance(item, dict) and not self._wraps_trials(item):
                for record in self._split_columns(item):
                    yield inherited | _flattened(record) | {LIST_COLUMN: path}
            else:
                yield from self.records(item, _extended(path, number), inherited)

    def _as_rows(self, value: Record) -> list[Any]:
        """Return the rows of an object that is one trial or a pandas table, or else no rows."""
        if "columns" in value and "data" in value and not self._holds_trials(value["data"]):
            return [value["columns"], *value["data"]]  # pandas's orient="split".
        if not self._is_trial(value) or self._wraps_trials(value):
            return []
        if all(isinstance(column, dict) for column in value.values()):
            return pd.DataFrame(value, dtype=object).to_dict("records")  # orient="columns".
        return [value]

    def _split_columns(self, record: Record) -> list[Record]:
        """Return a record for each trial if the known columns hold lists, or else the record."""
        lists = {
            key: value
            for key, value in record.items()
            if isinstance(value, list) and len(value) > 1
        }
        for length in dict.fromkeys(map(len, lists.values())):
            keys = [key for key in lists if len(lists[key]) == length]
            if self._names_columns(keys):
                return [record | {key: lists[key][row] for key in keys} for row in range(length)]
        return [record]

    def _names_columns(self, keys: Iterable[str]) -> bool:
        return self._columns.count(keys) >= LIKELY_HEADER

    def _is_trial(self, value: Any) -> bool:
        return isinstance(value, dict) and self._names_columns(value)

    def _holds_trials(self, value: Any) -> bool:
        """Return whether a value is a trial, or has one at any depth."""
        if not isinstance(value, (list, dict)):
            return False
        children = value.values() if isinstance(value, dict) else value
        return self._is_trial(value) or any(map(self._holds_trials, children))

    def _wraps_trials(self, value: Record) -> bool:
        """Return whether an object has a collection of trials in one of its fields."""
        return any(
            self._holds_trials(field) and not self._is_trial(field) for field in value.values()
        )


def _extended(path: str, step: object) -> str:
    return f"{path}.{step}" if path else str(step)


def _flattened(record: Record, prefix: str = "") -> Record:
    """Return a record with its nested fields under dotted names, such as key.rt."""
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict) and value:
            flat.update(_flattened(value, f"{prefix}{key}."))
        else:
            flat[prefix + key] = value
    return flat
