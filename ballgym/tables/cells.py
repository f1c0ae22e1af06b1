"""What a cell's text means, and how to write text so that no spreadsheet runs it."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.output import claim_file

_WHOLE = re.compile(r"(-?)0*(\d+)(?:[.,](?:0{1,2}|0{4,}))?")
_EXPONENT = re.compile(r"-?\d(\.\d+)?e\+\d\d?")
_UNSEEN = dict.fromkeys(map(ord, "\0\u200b\ufeff"))
_GROUP_SPACE = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}(?!\d))")
_NUMBER = {
    group: re.compile(
        rf"[+-]?([1-9]\d{{0,2}}(\{group}\d{{3}})+|\d+|(?=\{mark}\d))(\{mark}\d*)?(e[+-]?\d+)?", re.I
    )
    for mark, group in (".,", ",.")
}
_ITEM = r"""u?'([^']*)'|"([^"]*)"|np\.\w+\(([^,()]*)\)|([^\s,\[\]()]*)"""
_LABELS_LISTED = 12
_LIST = re.compile(rf"[\[(]{{1,3}} ?(?:{_ITEM}),? ?[\])]{{1,3}}")

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def only_item(cell: object) -> object:
    """What a list of one item holds, as PsychoPy writes ['q'] and [0.6]. Other cells stay."""
    match = _LIST.fullmatch(cell.strip()) if isinstance(cell, str) else None
    return "".join(match.groups("")) if match else cell


def label(cell: object) -> str:
    """A cell as text, without stray spaces or the quote that marks text in a spreadsheet."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    text = unicodedata.normalize("NFC", str(cell)).translate(_UNSEEN)
    return " ".join(text.split()).removeprefix("'")


def listed(labels: Iterable[str], longest: int = 40) -> str:
    """The first few distinct labels, for a message."""
    distinct = list(dict.fromkeys(labels))
    shown = ", ".join(repr(each[:longest]) for each in distinct[:_LABELS_LISTED])
    more = len(distinct) - _LABELS_LISTED
    return f"{shown} and {more:,} more" if more > 0 else shown


def _plain_forms(cell: object) -> str:
    """A label with full-width digits and the like as their ordinary selves."""
    return unicodedata.normalize("NFKC", label(cell))


def folded(cell: object) -> str:
    """A label without what a spreadsheet may change in it: case, and the zeros of 007 or 7.0."""
    text = _plain_forms(cell).casefold()
    if _EXPONENT.fullmatch(text):  # As MATLAB and NumPy save every number.
        text = label(float(text))
    whole = _WHOLE.fullmatch(text)
    return "".join(whole.groups()) if whole else text


def header_key(cell: object) -> str:
    """A header in our spelling: "RT (ms)" is rt_ms, and "startX" is start_x."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", _plain_forms(cell))
    return re.sub(r"[\W_]+", "_", words.casefold()).strip("_")


@lru_cache(maxsize=1024)
def letters_of(header: str) -> str:
    """What two headers that are spelt alike share."""
    return header_key(header).replace("_", "")


def find_column(headers: Sequence[str], wanted: str) -> list[int]:
    """The places of the headers that are spelt as `wanted`, or else of those spelt alike."""
    exact = [place for place, header in enumerate(headers) if header == label(wanted)]
    letters = letters_of(wanted)
    return exact or [n for n, each in enumerate(headers) if letters and letters_of(each) == letters]


def readings(cell: object) -> list[float]:
    """A cell's number if the decimal mark is a point, and if it is a comma. Either may be NaN."""
    if isinstance(cell, Real) and not isinstance(cell, bool):
        return [float(cell)] * 2
    text = _GROUP_SPACE.sub("", _plain_forms(cell).replace("\u2212", "-"))
    return [
        float(text.replace(group, "").replace(",", ".")) if number.fullmatch(text) else math.nan
        for group, number in _NUMBER.items()
    ]


def csv_text(frame: pd.DataFrame, *, header: bool = True) -> str:
    """A frame as CSV. Text that would pass for a formula gets a quote, which our reader drops."""
    texts = frame.select_dtypes(exclude=["number", "bool"])
    safe = frame.assign(**{str(name): texts[name].map(_as_text) for name in texts})
    return safe.rename(columns=_as_text).to_csv(index=False, header=header, lineterminator="\n")


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    with claim_file(path, overwrite=True) as draft:
        draft.write_text(csv_text(frame), encoding="utf-8", newline="")


def _as_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
