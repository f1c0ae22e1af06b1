"""The labels of a study's conditions, and their order."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ballgym.errors import InputError
from ballgym.tables.cells import folded, label

MAX_CONDITIONS = 12


def label_orders(trials: pd.DataFrame) -> dict[str, Sequence[Any]]:
    """Return the study's own order of the values in each column of text.

    That is the order in which they first appear. The files that ballgym writes also say, in
    `condition_number`, where each condition stands in the study file.
    """
    orders: dict[str, Sequence[Any]] = {}
    for column in trials.columns.difference(["participant", "stimulus"]):
        if not _holds_numbers(trials[column]):
            orders[column] = trials[column].unique().tolist()
    if "condition" in trials and "condition_number" in trials:
        numbered = trials[["condition", "condition_number"]].drop_duplicates()
        numbers = pd.to_numeric(numbered["condition_number"], errors="coerce")
        in_order = numbers.sort_values(kind="stable").index
        orders["condition"] = numbered["condition"][in_order].tolist()
    return orders


def condition_labels(cells: "pd.Series[Any]", order: Sequence[Any] = ()) -> list[str]:
    """Return the distinct labels in a column.

    Labels that differ only as `folded` allows are one, under the commonest spelling. Those in
    `order` come first. After them numbers rise, and text is in the order of the cells.
    """
    counts = cells.value_counts(dropna=False).rename(label).sort_index()
    rarest_first = counts.sort_values(kind="stable").index
    spellings = {folded(text): text for text in rarest_first}
    if "" in spellings or len(spellings) > MAX_CONDITIONS:
        one_empty = ", one empty" if "" in spellings else ""
        raise InputError(
            f"The column {cells.name!r} has {len(spellings):,} values{one_empty}; "
            f"as labels, it may have at most {MAX_CONDITIONS}, none empty. Use --where."
        )

    values = cells.unique().tolist()
    if _holds_numbers(cells):
        values.sort()
    ordered = dict.fromkeys(folded(label(value)) for value in [*order, *values])
    return [spellings[key] for key in ordered if key in spellings]


def _holds_numbers(cells: "pd.Series[Any]") -> bool:
    return cells.dtype.kind in "iuf"
