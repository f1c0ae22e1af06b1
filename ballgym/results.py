"""What a result is shown as: tables and figures, each with a title and a note, or as JSON."""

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
_FIGURE = re.compile(rf"[-+]?\d|{ABSENT}|$")


@dataclass(frozen=True)
class TableBlock:
    """`data` goes to a CSV file. `text` is what a reader sees, if that is not `data` rounded."""

    name: str
    title: str
    data: pd.DataFrame
    text: pd.DataFrame | None = None
    note: str = ""
    digits: int = 3

    @property
    def shown(self) -> pd.DataFrame:
        table = self.data if self.text is None else self.text
        return table.map(lambda cell: cell if isinstance(cell, str) else number(cell, self.digits))

    def as_text(self, width: int | None = None) -> str:
        """Columns that do not fit in `width` go on below, after the first column again."""
        columns = []
        for texts, is_text in self._columns():
            longest = max(map(cell_len, texts))
            gaps = [(text, " " * (longest - cell_len(text))) for text in texts]
            columns.append([text + gap if is_text else gap + text for text, gap in gaps])
        parts = [columns[:2]]
        for column in columns[2:]:
            if width and cell_len("  ".join(each[0] for each in [*parts[-1], column])) > width:
                parts.append(columns[:1])
            parts[-1].append(column)
        rows = (("  ".join(row).rstrip() for row in zip(*part, strict=True)) for part in parts)
        return "\n\n".join(map("\n".join, rows))

    def as_html(self) -> str:
        columns = []
        for texts, is_text in self._columns():
            tags, kind = ["th", *["td"] * len(texts)], ' class="text"' * is_text
            pairs = zip(tags, map(html.escape, texts), strict=False)
            columns.append([f"<{tag}{kind}>{text}</{tag}>" for tag, text in pairs])
        rows = "".join(f"<tr>{''.join(row)}</tr>\n" for row in zip(*columns, strict=True))
        return f"<table>\n{rows}</table>"

    def _columns(self) -> list[tuple[list[str], bool]]:
        """Each one's header and cells, and whether they are words, which align left."""
        return [
            ([str(header), *cells], not all(map(_FIGURE.match, cells)))
            for header, cells in self.shown.items()
        ]


@dataclass(frozen=True)
class FigureBlock:
    name: str
    title: str
    figure: "Figure"
    note: str = ""


@dataclass(frozen=True)
class TextBlock:
    name: str
    title: str
    note: str

    def as_text(self, width: int | None = None) -> str:
        return ""

    as_html = as_text


Block = TableBlock | FigureBlock | TextBlock


class Result:
    """Printed in Python, or shown in a notebook, a result is the tables among its `blocks`."""

    if TYPE_CHECKING:

        @property
        def blocks(self) -> Sequence[Block]: ...

    def __repr__(self) -> str:
        return as_text(self.blocks)

    def _repr_html_(self) -> str:
        return "".join(
            f"<h4>{html.escape(each.title)}</h4>{each.as_html()}<p>{html.escape(each.note)}</p>"
            for each in self.blocks
            if not isinstance(each, FigureBlock)
        )


def as_text(blocks: Iterable[Block], width: int | None = None) -> str:
    """The tables and words among the blocks, each with its title and its note."""

    def wrapped(note: str) -> str:
        lines = note.splitlines()
        return "\n".join(
            fill(x, min(width, 100), break_on_hyphens=False) if width else x for x in lines
        )

    shown = (each for each in blocks if not isinstance(each, FigureBlock))
    return "\n\n".join(
        f"{t.title}\n{t.as_text(width)}\n{wrapped(t.note)}".strip("\n") for t in shown
    )


def number(value: float | None, digits: int = 3, sign: str = "") -> str:
    if value is None or math.isnan(value):
        return ABSENT
    return f"{value:,}" if isinstance(value, int) else f"{value:{sign}z,.{digits}f}"


def span(bounds: Sequence[float] | None, digits: int = 3, sign: str = "") -> str:
    if bounds is None or math.isnan(bounds[0]):
        return ""
    return f"[{number(bounds[0], digits, sign)}, {number(bounds[1], digits, sign)}]"


def with_span(
    value: float | None, bounds: Sequence[float] | None, sign: str = "", digits: int = 3
) -> str:
    return f"{number(value, digits, sign)} {span(bounds, digits, sign)}".strip()


def jsonable(value: Any) -> Any:
    """Lists for arrays, records for frames, None for NaN, and "inf" for infinity."""
    if isinstance(value, pd.DataFrame):
        return jsonable(value.to_dict("records"))
    if isinstance(value, np.ndarray | np.generic):
        return jsonable(value.tolist())
    if isinstance(value, Mapping):
        return {str(name): jsonable(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value
