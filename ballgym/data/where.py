"""Choosing rows by their cells, as the option `--where` does."""

from collections.abc import Iterable, Mapping

from ballgym.arrays import Bools
from ballgym.data.screening import Screening
from ballgym.errors import InputError
from ballgym.tables.cells import find_column, folded, listed
from ballgym.tables.table import Table


def choose_rows(rows: Screening, where: Mapping[str, object]) -> None:
    """Keep the rows that have one of the wanted values in each of the named columns.

    If a name ends in `!=`, the rows that have one of its values are left out instead.
    """
    for key, wanted in where.items():
        negated = str(key).endswith("!=")
        column = _find_column(rows.table, str(key).removesuffix("!="))
        chosen = _matching_rows(rows, column, wanted, negated)
        rows.leave_out("not chosen by --where", ~chosen)
        rows.chosen_by.add(rows.table.header_of(column))


def _find_column(table: Table, name: str) -> str:
    """Return the column that a user means, by their own header for it or else by our name."""
    columns = [str(column) for column in table.cells]
    headers = [table.header_of(column) for column in columns]
    places = find_column(headers, name)
    if len(places) == 1:
        return columns[places[0]]
    if not places and name in table:
        return name
    raise InputError(
        f"{table.source} has no column {name!r} for --where; name one of {', '.join(headers)}."
    )


def _matching_rows(rows: Screening, column: str, wanted: object, negated: bool) -> Bools:
    """Return the rows to keep, after checking that the wanted values are not misspelt."""
    table = rows.table
    header = table.header_of(column)
    values = _wanted_values(table, column, wanted)
    chosen = table.is_among(column, values)
    if negated:
        chosen = ~chosen

    for value in values:
        if table.is_among(column, [value]).any():
            continue
        # A count or a flag may just not have come up, but a word is probably misspelt.
        is_count_or_flag = value.isdigit() or value in ("true", "false")
        if not (is_count_or_flag and chosen.any()):
            raise InputError(
                f"{table.source}: no row has {value!r} in column {header!r}; give --where some "
                f"of {listed(table.labels(column))}."
            )
        rows.notes.append(f"--where lists {value} for the column {header!r}, and no row has it.")
    return chosen


def _wanted_values(table: Table, column: str, wanted: object) -> list[str]:
    """Return the values, folded. Commas separate values, unless a cell has that very text."""
    if isinstance(wanted, str) or not isinstance(wanted, Iterable):
        wanted = [wanted]
    values = []
    for value in wanted:
        text = "" if value is None else folded(value)
        if table.is_among(column, [text]).any():
            values.append(text)
        else:
            values.extend(folded(part) for part in text.split(","))
    return values
