"""How a result is shown: as blocks, which are tables, figures and text, or as JSON."""

import html
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from rich.cells import cell_len

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ABSENT = "n/a"
Z_95 = 1.96
"""Half the width of a 95% interval, in standard errors."""
_NUMERIC_CELL = re.compile(rf"[-+]?\d|{ABSENT}|$")
"""Matches a cell that starts with a number, says that there is none, or is empty."""
_COLUMN_GAP = "  "
_WIDEST_NOTE = 100


@dataclass(frozen=True)
class _Column:
    """A table's column as text. Words align left, and numbers right."""

    header: str
    cells: list[str]

    @property
    def has_words(self) -> bool:
        return not all(_NUMERIC_CELL.match(cell) for cell in self.cells)

    @property
    def width(self) -> int:
        """The width on a terminal, where some characters take two places."""
        return max(cell_len(text) for text in [self.header, *self.cells])

    def padded(self) -> list[str]:
        """Return the header and the cells, padded to one width."""
        width = self.width
        align_left = self.has_words
        lines = []
        for text in [self.header, *self.cells]:
            padding = " " * (width - cell_len(text))
            lines.append(text + padding if align_left else padding + text)
        return lines

    def tagged(self) -> list[str]:
        """Return the header and the cells as HTML elements."""
        attribute = ' class="text"' if self.has_words else ""
        header = f"<th{attribute}>{html.escape(self.header)}</th>"
        cells = [f"<td{attribute}>{html.escape(cell)}</td>" for cell in self.cells]
        return [header, *cells]


@dataclass(frozen=True)
class TableBlock:
    """A table with a title and a note.

    Attributes:
        name: The stem of the CSV file that holds `data` in a report.
        text: What a reader sees, if that is not `data` rounded to `digits`.
    """

    name: str
    title: str
    data: pd.DataFrame
    text: pd.DataFrame | None = None
    note: str = ""
    digits: int = 3

    @property
    def shown(self) -> pd.DataFrame:
        """The table that a reader sees, with a string in every cell."""
        table = self.data if self.text is None else self.text
        return table.map(lambda cell: cell if isinstance(cell, str) else number(cell, self.digits))

    def as_text(self, width: int | None = None) -> str:
        """Return the table as text. Columns that do not fit in `width` continue below."""
        parts = []
        for columns in _fold(self._columns(), width):
            rows = zip(*(column.padded() for column in columns), strict=True)
            lines = [_COLUMN_GAP.join(row).rstrip() for row in rows]
            parts.append("\n".join(lines))
        return "\n\n".join(parts)

    def as_html(self) -> str:
        rows = zip(*(column.tagged() for column in self._columns()), strict=True)
        body = "".join(f"<tr>{''.join(row)}</tr>\n" for row in rows)
        return f"<table>\n{body}</table>"

    def _columns(self) -> list[_Column]:
        return [_Column(str(header), list(cells)) for header, cells in self.shown.items()]


def _fold(columns: list[_Column], width: int | None) -> list[list[_Column]]:
    """Split columns into groups that fit in `width`, each beginning with the first column."""
    if not width:
        return [columns]
    groups = [columns[:2]]
    for column in columns[2:]:
        used = sum(placed.width + len(_COLUMN_GAP) for placed in groups[-1])
        if used + column.width > width:
            groups.append([columns[0]])
        groups[-1].append(column)
    return groups


@dataclass(frozen=True)
class FigureBlock:
    """A figure, which only a report shows. `name` is the stem of its SVG file."""

    name: str
    title: str
    figure: "Figure"
    note: str = ""


@dataclass(frozen=True)
class TextBlock:
    """A title and a note, with no table between them."""

    name: str
    title: str
    note: str

    def as_text(self, width: int | None = None) -> str:
        return ""

    def as_html(self) -> str:
        return ""


Block = TableBlock | FigureBlock | TextBlock


class Result:
    """A result that shows its tables when it is printed, or displayed in a notebook."""

    # A subclass gives `blocks` as a property or as a dataclass field, so it is only declared here.
    if TYPE_CHECKING:

        @property
        def blocks(self) -> Sequence[Block]: ...

    def __repr__(self) -> str:
        return as_text(self.blocks)

    def _repr_html_(self) -> str:
        return "".join(
            f"<h4>{html.escape(block.title)}</h4>{block.as_html()}<p>{html.escape(block.note)}</p>"
            for block in self.blocks
            if not isinstance(block, FigureBlock)
        )


def as_text(blocks: Iterable[Block], width: int | None = None) -> str:
    """Return the blocks as text that fits in `width`, leaving out the figures."""
    parts = []
    for block in blocks:
        if not isinstance(block, FigureBlock):
            text = f"{block.title}\n{block.as_text(width)}\n{_wrap(block.note, width)}"
            parts.append(text.strip("\n"))
    return "\n\n".join(parts)


def _wrap(note: str, width: int | None) -> str:
    lines = note.splitlines()
    if width:
        width = min(width, _WIDEST_NOTE)
        lines = [fill(line, width, break_on_hyphens=False) for line in lines]
    return "\n".join(lines)


def number(value: float | None, digits: int = 3, sign: str = "") -> str:
    """Format a number for a table. With `sign="+"`, a positive float shows its sign too."""
    if value is None or math.isnan(value):
        return ABSENT
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:{sign}z,.{digits}f}"  # The z turns -0.000 into 0.000.


def span(bounds: Sequence[float] | None, digits: int = 3, sign: str = "") -> str:
    """Format an interval as "[low, high]", or return "" if there is none."""
    if bounds is None or math.isnan(bounds[0]):
        return ""
    return f"[{number(bounds[0], digits, sign)}, {number(bounds[1], digits, sign)}]"


def with_span(
    value: float | None, bounds: Sequence[float] | None, sign: str = "", digits: int = 3
) -> str:
    """Format an estimate with its interval, as "value [low, high]"."""
    return f"{number(value, digits, sign)} {span(bounds, digits, sign)}".strip()


def jsonable(value: Any) -> Any:
    """Return `value` in the types that JSON has.

    An array becomes a list, a DataFrame a list of records, NaN None, and infinity "inf".
    """
    if isinstance(value, pd.DataFrame):
        return jsonable(value.to_dict("records"))
    if isinstance(value, np.ndarray | np.generic):
        return jsonable(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
