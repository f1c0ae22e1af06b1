"""What else differs between a study's conditions, so that no fit can tell it from their effect."""

from itertools import combinations

import numpy as np
import pandas as pd

from ballgym.fitting.measures import ORDER, STIMULI

_SHORTEST_BLOCK = 4
"""Conditions that alternate more often than every so many trials are mixed, and not in blocks."""


def confounds(table: pd.DataFrame) -> list[str]:
    """Return what some two conditions are confounded with: "order", "stimuli", both or neither.

    `table` has each trial's `person`, `condition_index`, `stimulus_index` and perhaps `trial`.
    """
    pairs = [
        table[table["condition_index"].isin(pair)]
        for pair in combinations(table["condition_index"].unique(), 2)
    ]
    found = []
    if "trial" in table and any(_are_in_a_fixed_order(pair) for pair in pairs):
        found.append(ORDER)
    if any(_share_no_stimulus(pair) for pair in pairs):
        found.append(STIMULI)
    return found


def _are_in_a_fixed_order(pair: pd.DataFrame) -> bool:
    """Return whether two conditions come in blocks, and everyone who had both began with the same.

    Blocks of two conditions can only alternate, so the first block settles the whole order.
    """
    first_conditions = set()
    trials = 0
    blocks = 0
    in_order = pair.dropna(subset="trial").sort_values("trial")
    for _, conditions in in_order.groupby("person")["condition_index"]:
        changes = int(np.count_nonzero(np.diff(conditions)))
        if changes:
            first_conditions.add(conditions.iloc[0])
            trials += len(conditions)
            blocks += changes + 1
    return len(first_conditions) == 1 and trials >= _SHORTEST_BLOCK * blocks


def _share_no_stimulus(pair: pd.DataFrame) -> bool:
    return bool(pair.groupby("stimulus_index")["condition_index"].nunique().max() == 1)
