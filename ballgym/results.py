"""What a result is shown as: tables and figures, each with a title and a note."""

import html
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ABSENT = "n/a"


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

    @property
    def is_text(self) -> list[bool]:
        """For each column, whether it holds words, which align left, and not figures."""
        return [
            not cells.str.match(rf"[-+]?\d|{ABSENT}|$").all() for _, cells in self.shown.items()
        ]

    def as_text(self) -> str:
        columns = []
        for (header, cells), is_text in zip(self.shown.items(), self.is_text, strict=True):
            texts = [str(header), *cells]
            width = max(map(len, texts))
            columns.append([each.ljust(width) if is_text else each.rjust(width) for each in texts])
        return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


@dataclass(frozen=True)
class FigureBlock:
    name: str
    title: str
    figure: "Figure"
    note: str = ""


Block = TableBlock | FigureBlock


class Result:
    """Printed in Python, or shown in a notebook, a result is the tables among its `blocks`."""

    if TYPE_CHECKING:

        @property
        def blocks(self) -> Sequence[Block]: ...

    def __repr__(self) -> str:
        parts = ((table.title, table.as_text(), table.note) for table in self._tables())
        return "\n\n".join("\n".join(filter(None, each)) for each in parts)

    def _repr_html_(self) -> str:
        return "".join(
            f"<h4>{html.escape(table.title)}</h4>{table.shown.to_html(index=False, border=0)}"
            f"<p>{html.escape(table.note)}</p>"
            for table in self._tables()
        )

    def _tables(self) -> list[TableBlock]:
        return [block for block in self.blocks if isinstance(block, TableBlock)]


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
