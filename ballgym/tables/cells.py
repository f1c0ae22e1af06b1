"""What the text of a cell or of a header means, however a spreadsheet has changed it."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

_INVISIBLE_CHARACTERS = str.maketrans("", "", "\0\N{ZERO WIDTH SPACE}\N{BYTE ORDER MARK}")
_MOST_LABELS_LISTED = 12

# 007, 7.0 and 7,00 are all 7. With exactly three zeros, 7.000 could be seven thousand.
_WHOLE_NUMBER = re.compile(r"(?P<sign>-?)0*(?P<digits>\d+)(?:[.,](?:0{1,2}|0{4,}))?")
# MATLAB and NumPy save every number like 7.0e+00.
_WITH_EXPONENT = re.compile(r"-?\d(\.\d+)?e\+\d\d?")
_LIST_OF_ONE = re.compile(
    r"""
    [\[(]{1,3}\ ?
    (?: u?'([^']*)'             # 'q'
      | "([^"]*)"               # "q"
      | np\.\w+\(([^,()]*)\)    # np.float64(0.6)
      | ([^\s,\[\]()]*)         # 0.6
    )
    ,?\ ?[\])]{1,3}
    """,
    re.VERBOSE,
)


def label(cell: object) -> str:
    """Return a cell as text, without stray spaces or the quote that marks text in a spreadsheet."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0")
    text = unicodedata.normalize("NFC", str(cell)).translate(_INVISIBLE_CHARACTERS)
    return " ".join(text.split()).removeprefix("'")


def plain_label(cell: object) -> str:
    """Return a label in which full-width digits and the like are ordinary characters."""
    return unicodedata.normalize("NFKC", label(cell))


def folded(cell: object) -> str:
    """Return a label in the form in which labels are compared.

    It lacks what a spreadsheet may change: the letter case, and the zeros of 007 or 7.0.
    """
    text = plain_label(cell).casefold()
    if _WITH_EXPONENT.fullmatch(text):
        text = label(float(text))
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole["sign"] + whole["digits"] if whole else text


def only_item(cell: object) -> object:
    """Return the item in a list of one, such as PsychoPy's ['q'], or any other cell as it is."""
    match = _LIST_OF_ONE.fullmatch(cell.strip()) if isinstance(cell, str) else None
    return "".join(match.groups(default="")) if match else cell


def listed(labels: Iterable[str], longest: int = 40) -> str:
    """Return the first few distinct labels for a message, each cut to `longest` characters."""
    distinct = list(dict.fromkeys(labels))
    shown = ", ".join(repr(text[:longest]) for text in distinct[:_MOST_LABELS_LISTED])
    more = len(distinct) - _MOST_LABELS_LISTED
    return f"{shown} and {more:,} more" if more > 0 else shown


def header_key(header: object) -> str:
    """Return a header in our spelling, so that "RT (ms)" is rt_ms and "startX" is start_x."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", plain_label(header))
    return re.sub(r"[\W_]+", "_", words.casefold()).strip("_")


# The files of a study repeat their headers, and this saves a sixth of the time to load them.
@lru_cache(maxsize=1024)
def letters_of(header: str) -> str:
    """Return a header's letters and digits in lower case. Headers spelt alike share those."""
    return header_key(header).replace("_", "")


def find_column(headers: Sequence[str], wanted: str) -> list[int]:
    """Return the places of the headers that are exactly `wanted`, or else of those spelt alike."""
    exact = [place for place, header in enumerate(headers) if header == label(wanted)]
    letters = letters_of(wanted)
    if exact or not letters:
        return exact
    return [place for place, header in enumerate(headers) if letters_of(header) == letters]
