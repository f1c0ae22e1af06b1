"""Tables of floats with named columns, which compiled code reads as attributes."""

from typing import Any

import numpy as np

from ballgym.arrays import Floats, Records


def float_fields(*names: str) -> np.dtype[Any]:
    """Return the type of a record that has one float for each name."""
    return np.dtype([(name, np.float64) for name in names])


def as_records(matrix: Floats, fields: np.dtype[Any]) -> Records:
    """Return a [row, column] matrix as one record a row. A contiguous matrix is not copied."""
    return np.ascontiguousarray(matrix, np.float64).view(fields).ravel()


def as_matrix(records: Records) -> Floats:
    """Return a [row, column] view of contiguous records of floats."""
    return records.view(np.float64).reshape(len(records), len(records.dtype))


def with_fields(records: Records, fields: np.dtype[Any]) -> Records:
    """Return a copy of the records that has these fields. Those that it lacked are 0."""
    result = np.zeros(len(records), fields)
    for name in set(fields.names or ()).intersection(records.dtype.names or ()):
        result[name] = records[name]
    return result
