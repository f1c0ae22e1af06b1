"""Timed choices as the plain arrays that a likelihood reads."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from ballgym.arrays import Bools, Floats, Ints, Records

TIMED_OUT = 2
_ENOUGH_TRIALS, _ENOUGH_PEOPLE, _FEWEST_TRIALS_EACH = 10_000, 60, 8

TRIAL = np.dtype(
    [(name, np.int64) for name in ["person", "stimulus", "answer"]]
    + [(name, np.float64) for name in ["seconds", "practice"]]
)
"""`answer` is 0 for no, 1 for yes, or `TIMED_OUT`, and then `seconds` is the deadline."""


def trial_rows(
    person: ArrayLike,
    stimulus: ArrayLike,
    answer: ArrayLike = 0,
    seconds: ArrayLike = 0,
    practice: ArrayLike = 0,
) -> Records:
    columns = np.broadcast_arrays(person, stimulus, answer, seconds, practice)
    rows = np.empty(columns[0].shape, TRIAL)
    for name, column in zip(TRIAL.names or (), columns, strict=True):
        rows[name] = column
    return rows


@dataclass(frozen=True)
class Trials:
    """Timed choices. A participant counts as one person in each of their conditions.

    Attributes:
        condition: Each person's condition, counted from 0.
        covariates: Features of each stimulus that change the time whatever the simulations do.
    """

    rows: Records
    condition: Ints
    covariates: dict[str, Floats] = field(default_factory=dict)

    @property
    def answered(self) -> Bools:
        mask: Bools = self.rows["answer"] != TIMED_OUT
        return mask

    @property
    def median_ms(self) -> float:
        return 1000 * float(np.median(self.rows["seconds"]))

    @property
    def are_many(self) -> bool:
        return len(self.rows) > 2 * _ENOUGH_TRIALS

    @property
    def are_few_each(self) -> bool:
        """Whether a person's own values would explain their trials away, noise and all."""
        return len(self.rows) < _FEWEST_TRIALS_EACH * len(self.condition)

    def take(self, mask: Bools) -> "Trials":
        return replace(self, rows=self.rows[mask])

    def sample(self) -> "Trials":
        """Enough to tell the group's parameters: these trials, or evenly spaced ones if many."""
        if not self.are_many:
            return self
        count = max(len(self.condition) * _ENOUGH_TRIALS // len(self.rows), _ENOUGH_PEOPLE)
        firsts = np.unique(self.condition, return_index=True)[1]
        by_condition = np.argsort(self.condition, kind="stable")
        kept = np.union1d(firsts, by_condition[np.arange(count) * len(by_condition) // count])
        rows = self.rows[np.isin(self.rows["person"], kept)]
        rows = rows[np.unique(np.arange(_ENOUGH_TRIALS) * len(rows) // _ENOUGH_TRIALS)]
        rows["person"] = np.searchsorted(kept, rows["person"])
        return replace(self, rows=rows, condition=self.condition[kept])
