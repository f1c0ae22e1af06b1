"""Which rows are the experiment's trials: the user's `where`, and the phases."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from ballgym.data.screening import BLANKS, Screening
from ballgym.data.tables.cells import folded, label
from ballgym.data.tables.columns import find_column
from ballgym.data.tables.table import Table
from ballgym.errors import InputError

_NOT_SCORED = {"practice", "control"}
_LIKE_PRACTICE = r"(?<![a-z])(?:prac|train|warm.?up|demo(?![a-z])|tutorial|familiari|example|übung)"
_LIKE_A_PHASE = (
    r"(^|_)(phase|block|procedure|running|stage|part|display|task|sender|trial_?type|practice"
    r"|json_list)(_|$)"
)
_LABELS_LISTED = 12


def choose_rows(table: Table, where: Mapping[str, object]) -> tuple[Table, set[str]]:
    """The rows that have one of the values in each of the columns, and those columns' headers."""
    chosen, headers = np.ones(len(table), bool), set()
    for name, wanted in where.items():
        header = _header(table, str(name))
        column = table.only(header)
        values = (
            [*wanted] if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]
        )
        codes = {folded("" if value is None else value) for value in values}
        for code in sorted(codes):
            if not column.is_among(header, [code]).any():
                codes.remove(code)
                codes.update(listed := [folded(each) for each in code.split(",")])
                for each in listed:
                    if not column.is_among(header, [each]).any():
                        raise InputError(
                            f"{table.source}: no row has {each!r} in column {header!r}; give "
                            f"--where some of {_listed(column.labels(header))}."
                        )
        chosen &= column.is_among(header, codes)
        headers.add(header)
    if not chosen.any():
        raise InputError(
            f"{table.source}: no row meets all of --where {dict(where)}; ask for less."
        )
    return table.take(chosen), headers


def _header(table: Table, name: str) -> str:
    headers = table.all_headers
    found = [headers[place] for place in find_column(headers, name)]
    if not found and name in table:
        return table.headers[name]
    if len(found) != 1:
        raise InputError(
            f"{table.source} has no column {name!r} for --where; name one of {', '.join(headers)}."
        )
    return found[0]


def leave_out_practice(rows: Screening, chosen_by: Collection[str]) -> None:
    if "phase" in rows.table and rows.table.headers["phase"] not in chosen_by:
        rows.leave_out("practice or control", rows.table.is_among("phase", _NOT_SCORED))


def check_phases(rows: Screening, chosen_by: Collection[str]) -> None:
    """Refuse trials of several phases, unless it is plain that none of them is practice."""
    table = rows.table
    phase = table.headers.get("phase")
    for header in [*filter(None, [phase]), *table.unread_like(_LIKE_A_PHASE)]:
        if header in chosen_by:
            continue
        labels = pd.Series([label(cell) for cell in pd.unique(table.under(header)[rows.kept])])
        codes = labels.map(folded).drop_duplicates()
        practice = codes.str.contains(_LIKE_PRACTICE)
        if header == phase:
            marked = table.is_among("phase", ["practice"]).any()
            doubtful = practice.any() or ((~codes.isin(BLANKS)).sum() > 1 and not marked)
        else:
            is_flag = folded(header).endswith("practice") and len(codes) == 2
            doubtful = is_flag or (practice.any() and not practice.all())
        if doubtful:
            example = ",".join(labels[codes.index[~practice]][-1:]) or "VALUE"
            raise InputError(
                f"{table.source}: column {header!r} has the labels {_listed(labels)}, and some may "
                f'be practice; name those to score, as in --where "{header}={example}", with '
                "commas between several."
            )


def _listed(labels: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(labels))
    shown = ", ".join(repr(each[:40]) for each in distinct[:_LABELS_LISTED])
    return shown + f" and {len(distinct) - _LABELS_LISTED:,} more" * (
        len(distinct) > _LABELS_LISTED
    )
