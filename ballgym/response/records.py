"""Tables of floats with named columns, which compiled code reads as attributes."""

from typing import Any

import numpy as np

from ballgym.arrays import Floats, Records


def float_fields(*names: str) -> np.dtype[Any]:
    """Return the type of a record that has one float for each name."""
    return np.dtype([(name, np.float64) for name in names])


def field_names(fields: np.dtype[Any]) -> tuple[str, ...]:
    """Return the names of a record's fields, in order."""
    return fields.names or ()


def as_records(matrix: Floats, fields: np.dtype[Any]) -> Records:
    """Return a [row, column] matrix as one record a row. A contiguous matrix is not copied."""
    return np.ascontiguousarray(matrix, np.float64).view(fields).ravel()


def as_matrix(records: Records) -> Floats:
    """Return a [row, column] view of contiguous records of floats."""
    return records.view(np.float64).reshape(len(records), len(field_names(records.dtype)))


def with_fields(records: Records, fields: np.dtype[Any]) -> Records:
    """Return a copy of the records that has these fields. Those that it lacked are 0."""
    result = np.zeros(len(records), fields)
    for name in set(field_names(fields)).intersection(field_names(records.dtype)):
        result[name] = records[name]
    return result
