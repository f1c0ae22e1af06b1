"""CSV that a spreadsheet opens without running any of it."""

from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.output import claim_file

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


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
