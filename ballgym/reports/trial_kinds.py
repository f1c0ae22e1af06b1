"""The kinds of trial by which a table of a policy is split, with their names."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ballgym.arrays import Bools, Floats, Ints
from ballgym.envs.pool import trial_features
from ballgym.envs.settings import Settings
from ballgym.physics.streams import Stream
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents.optimum import TrialKinds

ALL = "all"
"""The `kind` of a row that is about every trial."""


class TrialsOfAKind(NamedTuple):
    """Some trials: the name of their kind, and which trials they are."""

    kind: str
    members: Bools


def all_trials(count: int) -> TrialsOfAKind:
    """Return the part that holds every trial."""
    return TrialsOfAKind(ALL, np.ones(count, bool))


def split_by_kind(
    kinds: TrialKinds, settings: Settings, trials: Stimuli
) -> Iterator[TrialsOfAKind]:
    """Yield each kind that occurs among the trials, named like "lines 2, distance 0.1 to 0.3"."""
    features = trial_features(settings.seeing("trajectory"), trials, Stream(0, "evaluate"))
    kind_of_trial = kinds.of(features)
    levels = np.unravel_index(kind_of_trial, kinds.shape)
    measures = kinds.task.difficulty(features)
    names = [name.split(",")[0] for name in kinds.task.difficulty_names]
    names += [f"measure {number}" for number in range(len(names) + 1, len(measures) + 1)]
    level_names = [
        _name_levels(name, values, level)
        for name, values, level in zip(names, measures, levels, strict=True)
    ]
    for kind in np.unique(kind_of_trial):
        levels_of_kind = np.unravel_index(kind, kinds.shape)
        words = [
            named[int(level)] for named, level in zip(level_names, levels_of_kind, strict=True)
        ]
        yield TrialsOfAKind(", ".join(words), kind_of_trial == kind)


def _name_levels(measure: str, values: Floats, levels: Ints) -> dict[int, str]:
    """Return a name for each level of one measure, from the values that fall in it."""
    names = {}
    for level in np.unique(levels).tolist():
        within = values[levels == level].astype(float)
        lowest = _rounded(within.min())
        highest = _rounded(within.max())
        extent = lowest if lowest == highest else f"{lowest} to {highest}"
        names[level] = f"{measure} {extent}"
    return names


def _rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}"
