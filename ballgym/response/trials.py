"""Timed choices, in the arrays that a likelihood reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ballgym.arrays import Bools, Floats, Ints, Records
from ballgym.response.terms import EFFECT_SD, Term

IN_CONDITION = " in "
"""It joins a parameter and a condition in the name of a contrast, as in "base_ms in speed"."""
TIMED_OUT = 2
TRIAL = np.dtype(
    [
        ("person", np.int32),
        ("stimulus", np.int32),
        ("condition", np.int32),
        ("answer", np.int32),
        ("seconds", np.float64),
    ]
)
"""`answer` is 0 for no, 1 for yes, or `TIMED_OUT`. The `seconds` of a time-out are its deadline."""

_SAMPLE_SIZE = 10_000
_FEWEST_PEOPLE_IN_A_SAMPLE = 60
_FEWEST_TRIALS_A_PERSON = 8
_CONTRAST_SD_BETWEEN_PEOPLE = 0.1

_ONES = 0
_ZEROS = 1
_FIRST_NAMED = 2


@dataclass(frozen=True, eq=False)
class Trials:
    """Timed choices.

    Attributes:
        rows: A `TRIAL` record for each.
        people: How many people there are. Some may have no trial here.
        covariates: [trial, column]. `covariate_column` says which column is which.
        names: The names of the covariates.
        conditions: The names of the conditions, if there are any.
        effects: The terms that the covariates have in any model of these trials.
    """

    rows: Records
    people: int
    covariates: Floats
    names: tuple[str, ...]
    conditions: tuple[str, ...] = ()
    effects: tuple[Term, ...] = ()

    @classmethod
    def of(
        cls,
        person: ArrayLike,
        stimulus: ArrayLike,
        answer: ArrayLike = 0,
        seconds: ArrayLike = 1,
        condition: ArrayLike = 0,
        covariates: Mapping[str, ArrayLike] | None = None,
    ) -> "Trials":
        """Return the trials that these columns describe. The arguments broadcast together."""
        covariates = covariates or {}
        fields = {
            "person": person,
            "stimulus": stimulus,
            "condition": condition,
            "answer": answer,
            "seconds": seconds,
        }
        shape = np.broadcast(*fields.values(), *covariates.values()).shape
        rows = np.empty(shape, TRIAL)
        for name, values in fields.items():
            rows[name] = values

        matrix = np.empty((rows.size, _FIRST_NAMED + len(covariates)), np.float32)
        matrix[:, _ONES] = 1
        matrix[:, _ZEROS] = 0
        for column, values in enumerate(covariates.values(), start=_FIRST_NAMED):
            matrix[:, column] = np.broadcast_to(values, shape).ravel()
        people = int(rows["person"].max()) + 1
        return cls(rows.ravel(), people, matrix, tuple(covariates))

    def __len__(self) -> int:
        return len(self.rows)

    def covariate_column(self, name: str) -> int:
        """Return a covariate's column. With no name it is all 1, and an unknown one is all 0."""
        if not name:
            return _ONES
        if name not in self.names:
            return _ZEROS
        return _FIRST_NAMED + self.names.index(name)

    @property
    def condition_count(self) -> int:
        """The number of conditions, which is 1 for a study that has none."""
        return len(self.conditions) or 1

    @cached_property
    def median_ms(self) -> float:
        """The median time."""
        return 1000 * float(np.median(self.rows["seconds"]))

    @cached_property
    def are_within_people(self) -> bool:
        """Whether anyone was in several conditions."""
        return self.vary_within_people(self.rows["condition"])

    @property
    def are_many(self) -> bool:
        """Whether there are so many that `sample` leaves some out."""
        return len(self) > 2 * _SAMPLE_SIZE

    @property
    def are_few_each(self) -> bool:
        """Whether people have so few trials that their own parameters would only fit noise."""
        return len(self) < _FEWEST_TRIALS_A_PERSON * self.people

    def vary_within_people(self, values: Floats | Ints) -> bool:
        """Return whether anyone has two different values, given one value for each trial."""
        person = self.rows["person"]
        last_value = np.empty(self.people, values.dtype)
        last_value[person] = values
        return bool((last_value[person] != values).any())

    def take(self, which: slice | Ints | Bools) -> "Trials":
        """Return some of the trials. People and stimuli keep their numbers."""
        return replace(self, rows=self.rows[which], covariates=self.covariates[which])

    def in_conditions(self, names: Sequence[str], condition: Ints) -> "Trials":
        """Return the same trials in other conditions, given each trial's index into `names`."""
        rows = self.rows.copy()
        rows["condition"] = condition
        return replace(self, rows=rows, conditions=tuple(names))

    def sample(self) -> "Trials":
        """Return enough trials to estimate the group's parameters: all, unless they `are_many`.

        It is a random sample, always the same, of the trials of some people, numbered afresh.
        """
        if not self.are_many:
            return self
        people = self._sample_of_people()
        their_trials = np.flatnonzero(np.isin(self.rows["person"], people))
        # Evenly spaced trials could all be of one condition, where conditions alternate.
        shuffled = np.random.default_rng(0).permutation(their_trials)
        sample = self.take(np.sort(shuffled[:_SAMPLE_SIZE]))
        sample.rows["person"] = np.searchsorted(people, sample.rows["person"])
        return replace(sample, people=len(people))

    def _sample_of_people(self) -> Ints:
        """Return the sorted numbers of some people, stratified by the condition of each."""
        count = max(self.people * _SAMPLE_SIZE // len(self), _FEWEST_PEOPLE_IN_A_SAMPLE)
        condition = np.zeros(self.people, int)
        condition[self.rows["person"]] = self.rows["condition"]
        by_condition = np.argsort(condition, kind="stable")
        _, first_in_each_condition = np.unique(condition, return_index=True)
        return np.union1d(first_in_each_condition, _evenly_spaced(by_condition, count))

    def contrasts(self, terms: Sequence[Term]) -> list[Term]:
        """Return the terms that let these terms differ by condition.

        Each gets one for every condition but the first, and itself becomes the conditions' mean.
        """
        contrasts = []
        for term in terms:
            for condition in range(1, len(self.conditions)):
                # People differ in what a condition does to their times.
                varies = term.name.endswith("_ms") and self.are_within_people
                contrast = replace(
                    term,
                    name=f"{term.name}{IN_CONDITION}{self.conditions[condition]}",
                    value=0.0,
                    sd=_CONTRAST_SD_BETWEEN_PEOPLE if varies else 0.0,
                    scale="linear",
                    acts_on=term.acts_on or term.name,
                    prior_sd=EFFECT_SD[term.scale],
                    contrast_of=term.name,
                    condition=condition,
                )
                contrasts.append(contrast)
        return contrasts


def _evenly_spaced(values: Ints, count: int) -> Ints:
    """Return `count` evenly spaced values, with repeats if there are fewer than that."""
    return values[np.arange(count) * len(values) // count]
