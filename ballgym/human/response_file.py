"""Response files: one row a trial. This module decides what each cell means, and what is kept."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints
from ballgym.errors import InputError
from ballgym.human.people import People
from ballgym.tables.cells import evident_marks, folded, to_number
from ballgym.tables.reading import TableSource, read_table
from ballgym.tables.table import Table
from ballgym.trials.checks import MAX_BOX_PX
from ballgym.trials.trial_set import TrialSet

FORMAT_VERSION = 1
ANSWER_COLUMNS = {"hole": "response", "catch": "paddle_y"}
_MS_PER_UNIT = {"rt_ms": 1, "rt_s": 1000}
RESPONSE_COLUMNS = (
    "participant",
    "stimulus",
    *ANSWER_COLUMNS.values(),
    *_MS_PER_UNIT,
    "phase",
    "format_version",
)

_SAYS_IN = {"1", "1.000", "yes", "y", "true", "t", "in", "ja", "wahr", "oui", "vrai"}
_SAYS_MISS = {"0", "0.000", "no", "n", "false", "f", "miss", "out", "nein", "falsch", "non", "faux"}
_BLANKS = {
    "",
    "na",
    "n/a",
    "#n/a",
    "<na>",
    "nan",
    "null",
    "none",
    "missing",
    ".",
    "-",
    "\u2013",
    "\u2014",
}
_TIME_OUTS = {"timeout", "time out", "time-out", "time_out", "timed out", "no response", "too slow"}
_UNSCORED_PHASES = ["practice", "control"]

_LOOKS_LIKE_RT = (
    r"(^|_)(rt(\d|s|m?secs?)?|latency|(reaction|response|resp|decision)_?time)(_|$)|^time_m?s$"
)
_PLAUSIBLE_MS = (20, 100_000)
# So many implausible times, and such a share of one person's, point to another unit.
_WRONG_UNIT_TRIALS, _WRONG_UNIT_SHARE = 3, 0.2
# A time is far out beyond this many robust SDs of log RT, and beyond this factor, from the median.
_OUTLIER_SDS, _OUTLIER_FACTOR = 3.5, 5
_SD_PER_MAD = 1.4826


def read_responses(
    source: TableSource,
    stimuli: TrialSet,
    task: str,
    *,
    columns: Mapping[str, str] | None = None,
    missing: Collection[object] = (),
    answers: tuple[str, str] | None = None,
) -> People:
    """Read a response file or DataFrame. `load_people` documents the options."""
    table = read_table(source, RESPONSE_COLUMNS, columns)
    answer_column = _check_columns(table, task)
    rt_column = _rt_column(table, columns or {})

    kept = np.ones(len(table), bool)
    left_out: dict[str, int] = {}

    def leave_out(reason: str, rows: Bools) -> None:
        if count := int((rows & kept).sum()):
            left_out[reason] = left_out.get(reason, 0) + count
            kept[rows] = False

    if "phase" in table:
        leave_out("practice or control", table.is_among("phase", _UNSCORED_PHASES))
    codes = {folded(code) for code in missing}
    says_in, says_miss = _answer_labels(table, codes, answers) if task == "hole" else (set(), set())
    measures = [answer_column] if rt_column is None else [answer_column, rt_column]
    for reason, words in {
        "declared missing": codes,
        "time-out": _TIME_OUTS,
        "blank": _BLANKS,
    }.items():
        for column in measures:
            meant = words - says_in - says_miss if column == answer_column else words
            found = (
                _declared(table, column, meant) if words is codes else table.is_among(column, meant)
            )
            leave_out(reason, found)

    rt_ms = np.full(len(table), np.nan)
    if rt_column is not None:
        rt_ms = _measure(table, rt_column) * _MS_PER_UNIT[rt_column]
        fault = "is not a time; give a plain number, or declare it as a code with --missing"
        table.refuse(kept & ~np.isfinite(rt_ms), rt_column, fault)
        leave_out("zero or negative time", rt_ms <= 0)
    if not kept.any():
        raise InputError(f"{table.source} has no trial to score; all were left out: {left_out}.")

    stimulus = match_stimuli(table, "stimulus", stimuli, kept)
    participant = _participants(table, kept)
    if task == "hole":
        response = _choices(table, kept, says_in, says_miss)
    else:
        response = _paddle_places(table, kept, stimuli.height[stimulus])
    if rt_column is not None:
        implausible = kept & ((rt_ms < _PLAUSIBLE_MS[0]) | (rt_ms > _PLAUSIBLE_MS[1]))
        _check_unit(table, rt_column, implausible, kept, participant)
        leave_out("far-out time", implausible)
        leave_out("far-out time", _far_out(rt_ms, kept))

    frame = {"participant": participant, "stimulus": stimulus, "response": response, "rt_ms": rt_ms}
    return People.from_responses(table.source, task, stimuli, pd.DataFrame(frame)[kept], left_out)


def match_stimuli(table: Table, column: str, stimuli: TrialSet, needed: Bools) -> Ints:
    """Each row's position among the stimuli: by its exact name, or else by a name spelt alike."""
    names = pd.Series([str(name) for name in stimuli.stimulus])
    alike = names.map(folded).drop_duplicates(keep=False)
    labels = table.labels(column)
    exact = pd.Index(names).get_indexer(pd.Index(labels))
    nearly = pd.Index(alike).get_indexer(pd.Index(table.convert(column, folded, object)))
    positions = np.where(exact >= 0, exact, np.append(alike.index, -1)[nearly])
    table.refuse(needed & (positions < 0), column, "is not in the stimulus file; add it there")
    return positions


def _check_columns(table: Table, task: str) -> str:
    if "format_version" in table:
        newer = table.numbers("format_version") > FORMAT_VERSION
        table.refuse(newer, "format_version", "is a later format than this; upgrade ballgym")
    fix = "name your own header with --column NAME=THEIRS"
    for other, column in ANSWER_COLUMNS.items():
        if column in table and ANSWER_COLUMNS[task] not in table:
            fix += f", or pass --task {other} to read {column}"
    table.require(["participant", "stimulus", ANSWER_COLUMNS[task]], fix)
    return ANSWER_COLUMNS[task]


def _rt_column(table: Table, mapped: Mapping[str, str]) -> str | None:
    present = sorted(
        (name for name in _MS_PER_UNIT if name in table), key=lambda n: n not in mapped
    )
    if present:
        return next((name for name in present if not table.is_among(name, _BLANKS).all()), None)
    if header := table.unread_header(_LOOKS_LIKE_RT):
        raise InputError(
            f"{table.source}: column {header!r} looks like response times, with no unit that "
            f'ballgym knows; pass --column "rt_ms={header}" or --column "rt_s={header}", or '
            "remove it to score without times."
        )
    return None


def _measure(table: Table, column: str) -> Floats:
    """A column of times or of paddle places, in its own unit."""
    unit = _MS_PER_UNIT.get(column)
    low, high = _PLAUSIBLE_MS
    return table.numbers(column, (low / unit, 9 * high / unit) if unit else (0, MAX_BOX_PX))


def _declared(table: Table, column: str, codes: set[str]) -> Bools:
    """The cells that hold one of a lab's codes, however a number is spelt."""
    if column == "response" or not codes:
        return table.is_among(column, codes)
    numbers = [to_number(code, mark) for code in codes for mark in evident_marks([code]) or "."]
    return table.is_among(column, codes) | np.isin(_measure(table, column), numbers)


def _check_unit(table: Table, column: str, odd: Bools, kept: Bools, people: NDArray[Any]) -> None:
    """Refuse implausible times that are too many to be slips."""
    own = pd.Series(odd).where(kept).astype(float).groupby(people)
    often = (own.transform("sum") >= _WRONG_UNIT_TRIALS) & (
        own.transform("mean") > _WRONG_UNIT_SHARE
    )
    unit, other = ("milliseconds", "rt_s") if column == "rt_ms" else ("seconds", "rt_ms")
    table.refuse(
        odd & (often.to_numpy() | (odd[kept].mean() > 0.5)),
        column,
        f"is implausible in {unit}, as are many of this participant's times; if the unit is wrong, "
        f'pass --column "{other}={table.headers[column]}", and if it is a code, --missing',
    )


def _far_out(rt_ms: Floats, kept: Bools) -> Bools:
    logs = np.log(np.where(kept, rt_ms, np.nan))
    distance = np.abs(logs - np.nanmedian(logs))
    limit = max(_OUTLIER_SDS * _SD_PER_MAD * np.nanmedian(distance), np.log(_OUTLIER_FACTOR))
    far: Bools = distance > limit
    return far


def _participants(table: Table, kept: Bools) -> NDArray[Any]:
    """Names, with those that differ only in letter case under their commonest spelling."""
    names = pd.Series(table.labels("participant"), dtype=object)
    table.refuse(kept & (names == "").to_numpy(), "participant", "names nobody; fill in every row")
    spellings = names.value_counts().sort_index().sort_values(kind="stable").index
    usual = {name.casefold(): name for name in spellings}
    return names.map({name: usual[name.casefold()] for name in spellings}).to_numpy()


def _answer_labels(
    table: Table, missing: set[str], answers: tuple[str, str] | None
) -> tuple[set[str], set[str]]:
    """The labels that mean "in" and "miss" in this table."""
    if answers is not None:
        return {folded(answers[0])}, {folded(answers[1])}

    def first_in_use(*options: set[str]) -> set[str]:
        return next((each for each in options if table.is_among("response", each).any()), set())

    # Beside a 0 or a "no", -1 is more likely a code for no answer. And a missing code that is an
    # answer's only spelling, such as 0, was meant for the times.
    return (
        first_in_use(_SAYS_IN - missing, _SAYS_IN),
        first_in_use(_SAYS_MISS - missing, {"-1"} - missing, _SAYS_MISS, {"-1"}),
    )


def _choices(table: Table, kept: Bools, says_in: set[str], says_miss: set[str]) -> Floats:
    said_in = table.is_among("response", says_in)
    table.refuse(
        kept & ~said_in & ~table.is_among("response", says_miss),
        "response",
        "is an unknown response; use 1/0, yes/no, true/false or in/miss, name your labels with "
        "--answers IN,MISS, or declare a code with --missing",
    )
    return said_in.astype(float)


def _paddle_places(table: Table, kept: Bools, heights: Floats) -> Floats:
    places = _measure(table, "paddle_y")
    if not (places[kept] > 1).any():
        table.refuse(kept & (places > 0), "paddle_y", "looks like a share of the box; give px")
    table.refuse(
        kept & ~((places >= 0) & (places <= heights)),
        "paddle_y",
        "is not a place in the box; give px from its top, or declare a code with --missing",
    )
    return places
