"""Writing tables as CSV, so that a spreadsheet never runs their text as a formula."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.output import claim_file

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NEGATIVE_NUMBER = re.compile(r"-\d*\.?\d+([eE][+-]?\d+)?")


def csv_text(frame: pd.DataFrame, *, header: bool = True, separator: str = ",") -> str:
    """Return a frame as CSV. Text that looks like a formula gets a quote, which `label` drops."""
    text_columns = frame.select_dtypes(exclude=["number", "bool"])
    quoted = {str(name): cells.map(_quote_formula) for name, cells in text_columns.items()}
    safe = frame.assign(**quoted).rename(columns=_quote_formula)
    return safe.to_csv(index=False, header=header, sep=separator, lineterminator="\n")


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write a frame as CSV, replacing any file at that path. A .tsv file gets tabs."""
    text = csv_text(frame, separator="\t" if path.suffix.lower() == ".tsv" else ",")
    with claim_file(path, overwrite=True) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


def _quote_formula(cell: Any) -> Any:
    if not isinstance(cell, str) or not cell.startswith(_FORMULA_STARTS):
        return cell
    return cell if _NEGATIVE_NUMBER.fullmatch(cell) else f"'{cell}"
