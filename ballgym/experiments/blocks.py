"""A study's blocks of trials: reading them from its settings, and deciding their lengths."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from ballgym.errors import InputError, check_count, check_number, naming
from ballgym.experiments.study_file import BLOCK_TABLES, check_keys
from ballgym.tables.cells import folded
from ballgym.tables.reading import read_table
from ballgym.tasks.scene import Procedure

MOST_TRIALS = 10_000
_MOST_BLOCKS = 40
_KEYS = {
    "condition": str,
    "instructions": str,
    "trials": int,
    "deadline_s": float,
    "feedback": bool,
}


class TrialBlock(NamedTuple):
    """A run of trials under one condition.

    Attributes:
        condition: Its name in the data, or None in a study that names no blocks.
        trials: The number of scored trials.
    """

    condition: str | None
    instructions: str
    trials: int
    deadline_s: float | None
    feedback: bool


def plain_block(procedure: Procedure) -> TrialBlock:
    """Return a block that follows the task's procedure. Its length is 0, for not yet decided."""
    return TrialBlock(
        condition=None, instructions="", trials=0, deadline_s=procedure.deadline_s, feedback=True
    )


def read_blocks(settings: Mapping[str, Any], procedure: Procedure, paths: int) -> list[TrialBlock]:
    """Return the blocks of a study whose stimuli show so many different paths."""
    tables = settings.get("block", [])
    check_count("the number of blocks", len(tables) or 1, 1, _MOST_BLOCKS)
    blocks = []
    spellings: dict[str, str] = {}
    paths_left = paths
    for number, table in enumerate(tables, 1):
        with naming(f"block {number}"):
            block = _read_block(table, f"block{number}", procedure)
            _check_condition(str(block.condition), spellings)
            needed = max(block.trials, 1)
            if needed > paths_left and not settings.get("repeat_paths"):
                raise InputError(
                    f"its trials need {needed} of the stimuli's {paths} paths, and {paths_left} "
                    "are left, since nobody sees one twice; give fewer trials or more stimuli, or "
                    "put repeat_paths = true at the top."
                )
        if settings.get("order") != "between":
            paths_left -= needed
        blocks.append(block)

    blocks = blocks or [plain_block(procedure)]
    share = _share_of_trials(blocks, settings, procedure, paths)
    return [block._replace(trials=block.trials or share) for block in blocks]


def _read_block(table: object, default_name: str, procedure: Procedure) -> TrialBlock:
    if not isinstance(table, dict):
        raise InputError(f"it is {table!r}; give {BLOCK_TABLES}.")
    check_keys(table, _KEYS)
    if "deadline_s" in table:
        check_number("deadline_s", table["deadline_s"], 0.1, 60)
    if "trials" in table:
        check_count("trials", table["trials"], 1, MOST_TRIALS)
    condition = table.get("condition", default_name).strip()
    block = plain_block(procedure)._replace(**table)._replace(condition=condition)

    if "{deadline_s}" in block.instructions and block.deadline_s is None:
        raise InputError("its instructions name {deadline_s}, and it has none; give it one.")
    if "{slow_s}" in block.instructions and procedure.points is None:
        raise InputError("its instructions name {slow_s}, and the task has no points; remove it.")
    return block


def _check_condition(name: str, spellings: dict[str, str]) -> None:
    """Refuse a name that the reader of the data would take for a blank, or for an earlier one.

    `spellings` holds each earlier name under what it is read as, and gains this one.
    """
    table = read_table(pd.DataFrame({"block": [1], "condition": [name]}), ["block"])
    as_read = folded(table.typed("condition")[0])
    if not as_read or not name.isprintable():
        raise InputError(f"condition is {name!r}; give a one-line name that is not read as blank.")
    earlier = spellings.setdefault(as_read, name)
    if earlier != name:
        raise InputError(
            f"condition is {name!r}, which is read as one with {earlier!r}; rename it."
        )


def _share_of_trials(
    blocks: list[TrialBlock], settings: Mapping[str, Any], procedure: Procedure, paths: int
) -> int:
    """Return the length of each block that does not state its own."""
    length: int | None = settings.get("length")
    blocks_a_person = 1 if settings.get("order") == "between" else len(blocks)
    if length is not None and length < blocks_a_person:
        raise InputError(
            f"length is {length}, and each of the {blocks_a_person} blocks needs a trial; give "
            f"{blocks_a_person} or more."
        )
    available = min(paths, length or procedure.length or MOST_TRIALS)
    if blocks_a_person == 1:
        return available
    if settings.get("repeat_paths"):
        return available if length is None else min(paths, length // blocks_a_person)
    sizes = [block.trials for block in blocks]
    sharing = max(sizes.count(0), 1)
    return max((available - sum(sizes)) // sharing, 1)
