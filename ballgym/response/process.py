"""What every model of timed choices shares: trials, parameters, effects and stray presses.

A model's density has a few inputs for each trial, such as a log median time. Each input is a sum of
terms: a person's value of a parameter, times a feature of the trial.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from ballgym.arrays import Floats, Ints, Records
from ballgym.errors import check_number
from ballgym.physics.compiling import compiled, inlined, map_slices

TIMED_OUT = 2
TRIAL = np.dtype(
    [
        *((name, np.int32) for name in ["person", "stimulus", "condition", "answer"]),
        ("seconds", "f8"),
    ]
)
"""`answer` is 0 for no, 1 for yes, or `TIMED_OUT`, and then `seconds` is the deadline."""

_NEAR_ZERO = 1e-12
EFFECT_SD = {"log": 0.5, "logit": 1.5, "linear": 0.5}
"""How large an effect on a parameter is expected to be, by that parameter's scale."""

_LIMITS = {"log": (0, 1e15), "logit": (0, 1), "linear": (-10, 10)}
_TRIALS_AT_ONCE = 16_384
_ENOUGH_TRIALS, _ENOUGH_PEOPLE, _FEWEST_TRIALS_EACH = 10_000, 60, 8
_SD_OF_A_CONTRAST = 0.1


@dataclass(frozen=True, eq=False)
class Term:
    """A parameter. It is fitted, and is normal between people, on the unbounded `scale`.

    Attributes:
        value: Where a fit starts, and the centre of the group's weak prior.
        sd: A first guess at the SD between people. With 0, everyone shares the value.
        free: Whether the group's value is fitted.
        acts_on: The input that it adds to, if not its namesake.
        feature: What multiplies it: a number for each stimulus, or for no, yes and a time-out.
        covariate: The name of a covariate of the trials, which multiplies it too.
        prior_sd: Of the group's value, about `value`.
        contrast: If it is another term's change from the first condition to another: that term's
            name, and that condition's number.
    """

    name: str
    value: float
    sd: float = 0.0
    scale: Literal["log", "logit", "linear"] = "log"
    free: bool = True
    acts_on: str = ""
    feature: Any = 1.0
    covariate: str = ""
    prior_sd: float = 2.0
    contrast: tuple[str, int] | None = None

    def held_at(self, value: float) -> "Term":
        """The term with this value for everyone."""
        value = check_number(self.name, value, *_LIMITS[self.scale])
        return replace(self, value=value, sd=0, free=False)

    def unbounded(self, value: float) -> float:
        if self.scale == "logit":
            return float(logit(min(max(value, _NEAR_ZERO), 1 - _NEAR_ZERO)))
        return float(np.log(max(value, _NEAR_ZERO))) if self.scale == "log" else value

    def natural(self, unbounded: Any) -> Any:
        if self.scale == "logit":
            return expit(unbounded)
        return np.exp(unbounded) if self.scale == "log" else unbounded


def effect(
    name: str, acts_on: str, feature: Any, sd: float = 0.0, value: float = 0.0, free: bool = True
) -> Term:
    return Term(name, value, sd * free, "linear", free, acts_on, feature)


@dataclass(frozen=True, eq=False)
class Trials:
    """Timed choices, a `TRIAL` each.

    Attributes:
        covariates: [trial, column]: ones, zeros, and then a column for each of `names`.
        conditions: The conditions' names, if there are any.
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
        """The arguments broadcast."""
        named = covariates or {}
        given = person, stimulus, condition, answer, seconds, 1, 0, *named.values()
        columns = [each.ravel() for each in np.broadcast_arrays(*given)]
        rows = np.rec.fromarrays(columns[: len(TRIAL.descr)], TRIAL).view(TRIAL, np.ndarray)
        matrix = np.stack(columns[len(TRIAL.descr) :], axis=1, dtype=np.float32)
        return cls(rows, int(rows["person"].max()) + 1, matrix, tuple(named))

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def median_ms(self) -> float:
        return 1000 * float(np.median(self.rows["seconds"]))

    @cached_property
    def are_within_people(self) -> bool:
        """Whether anyone was in several conditions."""
        return self.vary_within_people(self.rows["condition"])

    @property
    def are_many(self) -> bool:
        return len(self) > 2 * _ENOUGH_TRIALS

    @property
    def are_few_each(self) -> bool:
        """Whether a person's own values would explain their trials away, noise and all."""
        return len(self) < _FEWEST_TRIALS_EACH * self.people

    def vary_within_people(self, values: Any) -> bool:
        last = np.empty(self.people, values.dtype)
        last[self.rows["person"]] = values
        return bool((last[self.rows["person"]] != values).any())

    def take(self, places: Any) -> "Trials":
        if isinstance(places, slice):
            return replace(self, rows=self.rows[places], covariates=self.covariates[places])
        places = np.arange(len(self))[places]  # Records are taken far quicker than indexed.
        rows, covariates = self.rows.take(places), self.covariates.take(places, axis=0)
        return replace(self, rows=rows, covariates=covariates)

    def parts(self) -> Iterator["Trials"]:
        """So few at a time that memory for their slopes is used again, which is quicker."""
        size = 4 * _TRIALS_AT_ONCE
        return (self.take(slice(start, start + size)) for start in range(0, len(self), size))

    def sample(self) -> "Trials":
        """Enough to tell the group's parameters: these trials, or evenly spaced ones if many."""
        if not self.are_many:
            return self
        count = max(self.people * _ENOUGH_TRIALS // len(self), _ENOUGH_PEOPLE)
        condition = np.zeros(self.people, int)
        condition[self.rows["person"]] = self.rows["condition"]
        by_condition = np.argsort(condition, kind="stable")[np.arange(count) * self.people // count]
        kept = np.union1d(np.unique(condition, return_index=True)[1], by_condition)
        theirs = np.flatnonzero(np.isin(self.rows["person"], kept))
        some = self.take(
            np.unique(theirs[np.arange(_ENOUGH_TRIALS) * len(theirs) // _ENOUGH_TRIALS])
        )
        some.rows["person"] = np.searchsorted(kept, some.rows["person"])
        return replace(some, people=len(kept))

    def contrasts(self, terms: Sequence[Term]) -> list[Term]:
        """Terms that let these differ by condition. The terms themselves are then the means."""
        return [
            replace(
                term,
                name=f"{term.name} in {name}",
                value=0.0,
                # People differ in what a condition does to their times.
                sd=_SD_OF_A_CONTRAST * (term.name.endswith("_ms") and self.are_within_people),
                scale="linear",
                acts_on=term.acts_on or term.name,
                prior_sd=EFFECT_SD[term.scale],
                contrast=(term.name, number),
            )
            for term in terms
            for number, name in enumerate(self.conditions[1:], start=1)
        ]


@dataclass(frozen=True)
class Process:
    """A model of choices and their times.

    Attributes:
        inputs: The names of the density's inputs.
        density: From trials, their inputs and a strategy's number, a row for each trial: its
            density per second (for a time-out, its chance), and then its slope in each input.
        strategies: How many there are. A strategy is a policy for each condition.
    """

    terms: tuple[Term, ...]
    inputs: tuple[str, ...]
    density: Callable[[Records, Floats, int], Floats]
    stimuli: int
    conditions: int = 1
    strategies: int = 1

    @cached_property
    def names(self) -> list[str]:
        return [term.name for term in self.terms]

    @cached_property
    def start(self) -> Floats:
        return np.array([term.unbounded(term.value) for term in self.terms])

    def natural(self, values: Floats, condition: Any = None) -> dict[str, Any]:
        """Each parameter in its own units, from an array whose last axis is the terms.

        The values are those in a `condition`, or else the means over the conditions.
        """
        totals = {term.name: values[..., index] for index, term in enumerate(self.terms)}
        for index, term in enumerate(self.terms):
            if term.contrast and condition is not None:
                change = values[..., index] * self._by_condition[condition, index]
                totals[term.contrast[0]] = totals[term.contrast[0]] + change
        return {t.name: t.natural(totals[t.name]) for t in self.terms if not t.contrast}

    def inputs_of(self, trials: Trials, values: Floats) -> Floats:
        """[trial, input], ending with `stray` and `stray_ms`. `values` is [person, term]."""
        return _sum_terms(trials.rows, values, self._tables(trials), len(self.inputs) + 2)

    def __call__(self, trials: Trials, values: Floats, strategy: int = 0) -> Floats:
        """A row for each trial: its log-likelihood, and then the slope of that in each term."""
        results = np.empty((len(trials), 1 + len(self.terms)))

        def work(part: slice) -> None:
            some = trials if len(trials) <= _TRIALS_AT_ONCE else trials.take(part)
            inputs = self.inputs_of(some, values)
            densities = self.density(some.rows, inputs[:, :-2], strategy)
            strays = np.exp(inputs[:, -2:])
            _to_log_likelihood(some.rows, densities, strays, self._tables(some), results[part])

        map_slices(work, len(trials), _TRIALS_AT_ONCE)
        return results

    def _tables(self, trials: Trials) -> tuple[Any, ...]:
        """What `_feature` reads, and each term's input. A covariate that is not given is 0."""
        columns = {name: 2 + index for index, name in enumerate(trials.names)} | {"": 0}
        own = np.array([columns.get(term.covariate, 1) for term in self.terms])
        return self._by_stimulus, self._by_condition, trials.covariates, own, self._targets

    @cached_property
    def _by_stimulus(self) -> Floats:
        features = np.empty((self.stimuli, 3, len(self.terms)))
        for index, term in enumerate(self.terms):
            features[..., index] = np.atleast_2d(np.transpose(term.feature)).T
        return features

    @cached_property
    def _by_condition(self) -> Floats:
        centred, ones = np.eye(self.conditions) - 1 / self.conditions, np.ones(self.conditions)
        return np.column_stack([centred[t.contrast[1]] if t.contrast else ones for t in self.terms])

    @cached_property
    def _targets(self) -> Ints:
        inputs = [*self.inputs, "stray", "stray_ms"]
        return np.array([inputs.index(term.acts_on or term.name) for term in self.terms])


@inlined
def _feature(tables: Any, row: Any, trial: int, term: int) -> Any:
    by_stimulus, by_condition, covariates, columns, _ = tables
    shown = by_stimulus[row.stimulus, row.answer, term] * by_condition[row.condition, term]
    return shown * covariates[trial, columns[term]]


@compiled
def _sum_terms(rows: Records, values: Floats, tables: Any, count: int) -> Floats:
    inputs, targets = np.zeros((len(rows), count)), tables[-1]
    for trial in range(len(rows)):
        row = rows[trial]
        for term in range(len(targets)):
            feature = _feature(tables, row, trial, term)
            inputs[trial, targets[term]] += values[row.person, term] * feature
    return inputs


@compiled
def _to_log_likelihood(
    rows: Records, densities: Floats, strays: Floats, tables: Any, results: Floats
) -> None:
    slopes, targets = np.zeros(densities.shape[1] + 1), tables[-1]
    for trial in range(len(rows)):
        row, share = rows[trial], strays[trial, 0] / (1 + strays[trial, 0])
        median = strays[trial, 1] / 1000
        stray = median / (median + row.seconds)
        if row.answer != TIMED_OUT:
            stray /= 2 * (median + row.seconds)
        total = (1 - share) * densities[trial, 0] + share * stray
        weight = (1 - share) / total
        for index in range(len(slopes) - 2):
            slopes[index] = weight * densities[trial, 1 + index]
        slopes[-2] = weight * share * (stray - densities[trial, 0])
        results[trial, 0] = np.log(total)
        for term in range(len(targets)):
            results[trial, 1 + term] = slopes[targets[term]] * _feature(tables, row, trial, term)
