"""What every account of timed choices shares: parameters, their effects, and stray presses.

An account's density has a few inputs for each trial, such as a log median time. Each input is a
sum of terms: a person's value of a parameter, times a feature of the trial.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy.special import expit, logit

from ballgym.arrays import Floats, Ints, Records
from ballgym.errors import check_number
from ballgym.likelihood.trials import TIMED_OUT
from ballgym.physics.compiling import compiled, map_slices

PRACTICE = "practice"
_NEAR_ZERO = 1e-12
_LIMITS = {"log": (0, 1e15), "logit": (0, 1), "linear": (-10, 10)}
_TRIALS_AT_ONCE = 16_384


@dataclass(frozen=True)
class Term:
    """A parameter. It is fitted, and is normal between people, on the unbounded `scale`.

    Attributes:
        value: Where a fit starts, and the centre of the group's weak prior.
        sd: A first guess at the SD between people. With 0, everyone shares the value.
        free: Whether the group's value is fitted.
        acts_on: The input that it adds to, if not its namesake.
        feature: What multiplies it: a number for each stimulus, or for no, yes and a time-out.
    """

    name: str
    value: float
    sd: float = 0.0
    scale: Literal["log", "logit", "linear"] = "log"
    free: bool = True
    acts_on: str = ""
    feature: Any = 1.0

    def held_at(self, value: float) -> "Term":
        """The term with this value for everyone."""
        value = check_number(self.name, value, *_LIMITS[self.scale])
        return replace(self, value=value, sd=0, free=False)

    def unbounded(self, value: float) -> float:
        if self.scale == "logit":
            return float(logit(np.clip(value, _NEAR_ZERO, 1 - _NEAR_ZERO)))
        return float(np.log(max(value, _NEAR_ZERO))) if self.scale == "log" else value

    def natural(self, unbounded: Floats) -> Floats:
        if self.scale == "logit":
            return expit(unbounded)
        return np.exp(unbounded) if self.scale == "log" else unbounded


def effect(
    name: str, acts_on: str, feature: Any, sd: float = 0.0, value: float = 0.0, free: bool = True
) -> Term:
    return Term(name, value, sd * free, "linear", free, acts_on, feature)


@dataclass(frozen=True)
class Process:
    """An account of choices and their times.

    Attributes:
        inputs: The names of the density's inputs.
        density: From trials, their inputs and a policy's number, a row for each trial: its density
            per second (for a time-out, its chance), and then the slope of that in each input.
    """

    terms: tuple[Term, ...]
    inputs: tuple[str, ...]
    density: Callable[[Records, Floats, int], Floats]
    stimuli: int
    policies: int = 1

    @property
    def start(self) -> Floats:
        return np.array([term.unbounded(term.value) for term in self.terms])

    def natural(self, values: Floats) -> dict[str, Floats]:
        """Each term's values in its own units, from an array whose last axis is the terms."""
        return {term.name: term.natural(values[..., i]) for i, term in enumerate(self.terms)}

    def fixing(self, values: Mapping[str, float]) -> "Process":
        """The same process, with these terms held at one value for everyone."""
        terms = [
            term.held_at(values[term.name]) if term.name in values else term for term in self.terms
        ]
        return replace(self, terms=tuple(terms))

    def inputs_of(self, rows: Records, values: Floats) -> Floats:
        """[trial, input], ending with `stray` and `stray_ms`. `values` is [person, term]."""
        return _sum_terms(rows, values, *self._layout, len(self.inputs) + 2)

    def __call__(self, rows: Records, values: Floats, policy: int = 0) -> Floats:
        """A row for each trial: its log-likelihood, and then the slope of that in each term."""
        results = np.empty((len(rows), 1 + len(self.terms)))

        def work(part: slice) -> None:
            inputs = self.inputs_of(rows[part], values)
            densities = self.density(rows[part], inputs[:, :-2], policy)
            strays = np.exp(inputs[:, -2:])
            _to_log_likelihood(rows[part], densities, strays, *self._layout, results[part])

        map_slices(work, len(rows), _TRIALS_AT_ONCE)
        return results

    @cached_property
    def _layout(self) -> tuple[Floats, Ints, int]:
        """The features as [stimulus, answer, term], each term's input, and which is practice."""
        features = np.empty((self.stimuli, 3, len(self.terms)))
        for index, term in enumerate(self.terms):
            features[..., index] = np.atleast_2d(np.transpose(term.feature)).T
        inputs, names = [*self.inputs, "stray", "stray_ms"], [term.name for term in self.terms]
        targets = np.array([inputs.index(term.acts_on or term.name) for term in self.terms])
        return features, targets, names.index(PRACTICE) if PRACTICE in names else -1


def stray_terms(median_ms: float) -> list[Term]:
    return [Term("stray", 0.02, 1.5, "logit"), Term("stray_ms", 2 * median_ms, free=False)]


def draw_strays(median_ms: Floats, generator: np.random.Generator) -> Floats:
    """Stray presses' times: their density is level near 0, and has room for any outlier."""
    return median_ms * generator.pareto(1, len(median_ms))


@compiled
def _sum_terms(
    rows: Records, values: Floats, features: Floats, targets: Ints, practice: int, count: int
) -> Floats:
    inputs = np.zeros((len(rows), count))
    for trial in range(len(rows)):
        row = rows[trial]
        for term in range(len(targets)):
            feature = row.practice if term == practice else features[row.stimulus, row.answer, term]
            inputs[trial, targets[term]] += values[row.person, term] * feature
    return inputs


@compiled
def _to_log_likelihood(
    rows: Records,
    densities: Floats,
    strays: Floats,
    features: Floats,
    targets: Ints,
    practice: int,
    results: Floats,
) -> None:
    slopes = np.zeros(densities.shape[1] + 1)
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
            feature = row.practice if term == practice else features[row.stimulus, row.answer, term]
            results[trial, 1 + term] = slopes[targets[term]] * feature
