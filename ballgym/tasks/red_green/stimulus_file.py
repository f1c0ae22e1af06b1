"""The red/green stimulus table: a row a stimulus, with each rectangle as four numbers in a cell."""

import re

import numpy as np

from ballgym.arrays import Floats
from ballgym.data.tables.cells import label
from ballgym.data.tables.table import Table
from ballgym.tasks.near_headers import refuse_near_headers
from ballgym.tasks.red_green.checks import RANGES, check_wall_count
from ballgym.tasks.red_green.stimuli import (
    DEFAULTS,
    LABEL_COLUMNS,
    NUMBER_COLUMNS,
    SPELLINGS,
    RedGreenStimuli,
    padded,
)

_SEPARATORS = re.compile(r"[\s,;|()\[\]]+")
# The comma of 12,5 may be a decimal mark, or may stand between two numbers.
_DOUBTFUL_COMMA = re.compile(r"(?<![\d,.])\d+,\d+(?![\d,.])")
_FORMAT = "give left, top, right and bottom, with spaces between them and decimal points"


def read_stimuli(table: Table) -> RedGreenStimuli:
    refuse_near_headers(table, DEFAULTS)
    names = table.labels("stimulus")
    numbers = {n: table.complete_numbers(n, RANGES[n]) for n in NUMBER_COLUMNS if n in table}
    labels = {name: table.labels(name) for name in LABEL_COLUMNS if name in table}
    if "outcome" in table:
        colours = [table.is_among("outcome", codes) for codes in SPELLINGS.values()]
        outcome = np.select(colours, list(SPELLINGS), "")
        unknown = (outcome == "") & (labels["outcome"] != "")
        table.refuse(unknown, "outcome", "is no outcome; give red, green or a blank")
        labels["outcome"] = outcome

    red, green, walls = (_rectangles(table, column) for column in ("red", "green", "walls"))
    for name, each in zip(names, walls, strict=True):
        check_wall_count(name, len(each))
    scenes = [np.concatenate(parts) for parts in zip(red, green, walls, strict=True)]
    return RedGreenStimuli.of(names, numbers, padded(scenes), labels)


def _rectangles(table: Table, column: str) -> list[Floats]:
    cells = [_numbers(label(cell)) for cell in table.cells[column]]
    sizes = np.array([len(cell) if np.isfinite(cell).all() else -1 for cell in cells])
    if column == "walls":
        table.refuse(sizes % 4 > 0, column, f"is not four numbers for each wall; {_FORMAT}")
    else:
        table.refuse(sizes != 4, column, f"is not one rectangle; {_FORMAT}")
    return [cell.reshape(-1, 4) for cell in cells]


def _numbers(text: str) -> Floats:
    """The numbers in a cell, or one NaN if it holds anything else."""
    try:
        words = ["nan"] if _DOUBTFUL_COMMA.search(text) else _SEPARATORS.sub(" ", text).split()
        return np.array(words, float)
    except ValueError:
        return np.array([np.nan])
