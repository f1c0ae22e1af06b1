"""Recognising our columns among a user's headers."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

from ballgym.data.tables.cells import header_key, label
from ballgym.errors import InputError, check_choice

Row = Sequence[Any]

SURE_HEADER = 3
"""A row with so many of our columns' names is a header."""
HEADER_WITHIN_ROWS = 50
# Two files have this column, and a user's own header for it may stand in just one of them.
_SHARED_COLUMN = "stimulus"


def _key(cell: object) -> str:
    return header_key(cell).replace("_", "")


def find_column(headers: Sequence[str], wanted: str) -> list[int]:
    """The places of the headers that are spelt as `wanted`, or else of those spelt alike."""
    exact = [place for place, header in enumerate(headers) if header == label(wanted)]
    key = _key(wanted)
    return exact or [place for place, header in enumerate(headers) if key and _key(header) == key]


class Columns:
    """The columns that we know, of which `theirs` maps some to the user's own headers."""

    def __init__(self, known: Collection[str], theirs: Mapping[str, str]) -> None:
        for name in theirs:
            check_choice("a mapped column's name", name, known)
        self.known, self.theirs = known, theirs
        self._keys = {_key(header) for header in [*known, *theirs.values()]} - {""}

    def count(self, row: Iterable[Any]) -> int:
        return len(self._keys.intersection(_key(str(cell)[:200]) for cell in row))

    def find_header(self, rows: Iterable[Row]) -> tuple[tuple[int, int], int]:
        """The merit and the place of the first sure header, or else of the row most like one."""
        merits = []
        for row in islice(rows, HEADER_WITHIN_ROWS):
            merits.append((self.count(row), sum(cell != "" for cell in row)))
            if merits[-1][0] >= SURE_HEADER:
                break
        best = max(merits, default=(0, 0))
        return best, merits.index(best) if merits else 0

    def positions(self, headers: Sequence[str], source: str) -> dict[str, int]:
        found = {name: find_column(headers, header) for name, header in self.theirs.items()}
        taken = {place for places in found.values() for place in places}
        free = ["" if place in taken else _key(header) for place, header in enumerate(headers)]
        for name in self.known:
            if name not in found or (name == _SHARED_COLUMN and not found[name]):
                found[name] = [place for place, key in enumerate(free) if key == _key(name)]
        for name, places in found.items():
            if len(places) > 1:
                raise InputError(
                    f"{source} has {len(places)} columns for {name} "
                    f"({', '.join(headers[place] for place in places)}); keep one, or name it "
                    f"with --column {name}=THEIRS."
                )
        return {name: places[0] for name, places in found.items() if places}
