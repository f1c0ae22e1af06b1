"""Numbers in cells, which may have a decimal point or a decimal comma."""

import math
import re
from numbers import Real

import numpy as np

from ballgym.arrays import Bools, Floats
from ballgym.tables.cells import plain_label

POINT = 0
COMMA = 1
"""The places of the two decimal marks, in `readings` and in the arrays that hold its results."""

# A space or an apostrophe before each group of three digits, as in 1 234 or 1'234.
_THOUSANDS_SPACE = re.compile(r"(?<=\d)[ '\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}(?!\d))")
_WITH_POINT = re.compile(r"[+-]?([1-9]\d{0,2}(,\d{3})+|\d+|(?=\.\d))(\.\d*)?([eE][+-]?\d+)?")
_WITH_COMMA = re.compile(r"[+-]?([1-9]\d{0,2}(\.\d{3})+|\d+|(?=,\d))(,\d*)?([eE][+-]?\d+)?")


def readings(cell: object) -> tuple[float, float]:
    """Return a cell's number if the decimal mark is a point, and if it is a comma.

    The other mark may separate the thousands, so "1,234" gives 1234 and 1.234. A reading that is
    no number is NaN.
    """
    if not isinstance(cell, (str, bool)) and isinstance(cell, Real):
        return float(cell), float(cell)
    text = _THOUSANDS_SPACE.sub("", plain_label(cell).replace("\N{MINUS SIGN}", "-"))
    with_point = with_comma = math.nan
    if _WITH_POINT.fullmatch(text):
        with_point = float(text.replace(",", ""))
    if _WITH_COMMA.fullmatch(text):
        with_comma = float(text.replace(".", "").replace(",", "."))
    return with_point, with_comma


def evident_marks(both_readings: Floats) -> Bools:
    """Return, for each decimal mark, whether some cell is a number only under that mark.

    Args:
        both_readings: The `readings` of some cells, with shape (cells, 2).
    """
    is_number = ~np.isnan(both_readings)
    only_with_point = is_number[:, POINT] & ~is_number[:, COMMA]
    only_with_comma = is_number[:, COMMA] & ~is_number[:, POINT]
    return np.array([only_with_point.any(), only_with_comma.any()])
