"""From people's parameters to each trial's log-likelihood, for any model of timed choices.

As in a generalised linear model, each input of a trial's density, such as its log base time, is a
sum of terms. The gradient with respect to the terms then follows by the chain rule.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ballgym.arrays import Floats, Ints, Records
from ballgym.physics.compiling import compiled, inlined, map_slices
from ballgym.response.records import as_matrix, as_records, field_names
from ballgym.response.terms import WEAK_PRIOR_SD, Term
from ballgym.response.trials import TIMED_OUT, Trials

STRAY_INPUTS = ("stray", "stray_ms")
"""The inputs that every process has: the log odds of a stray press, and its log median time."""

_TRIALS_A_SLICE = 16_384


class Density(NamedTuple):
    """A model's density of each trial's answer and time, if the press was no stray one.

    Attributes:
        value: [trial]: the density per second, or for a time-out its probability.
        gradient: [trial]: a record of the derivative of `value` with respect to each input.
    """

    value: Floats
    gradient: Records


class LogLikelihood(NamedTuple):
    """Each trial's log-likelihood, as [trial], and its gradient, as [trial, term]."""

    value: Floats
    gradient: Floats


class DesignMatrix(NamedTuple):
    """What multiplies each term on each trial, held as three factors to save memory.

    Attributes:
        by_stimulus: [stimulus, answer, term].
        by_condition: [condition, term].
        covariates: [trial, column].
        covariate_column: [term]: its column of `covariates`.
        input_column: [term]: the input that it adds to.
    """

    by_stimulus: Floats
    by_condition: Floats
    covariates: Floats
    covariate_column: Ints
    input_column: Ints


@dataclass(frozen=True)
class Process:
    """A model of choices and their times.

    Attributes:
        inputs: The type of a record of the density's inputs. It includes `STRAY_INPUTS`.
        density: Takes the trials' rows, their inputs, and the number of a strategy.
        stimuli: How many stimuli there are.
        conditions: How many conditions there are.
        strategies: How many strategies people may follow. A strategy is a policy for each
            condition. A model that has no stopping rule has one.
    """

    terms: tuple[Term, ...]
    inputs: np.dtype[Any]
    density: Callable[[Records, Records, int], Density]
    stimuli: int
    conditions: int = 1
    strategies: int = 1

    @cached_property
    def names(self) -> list[str]:
        """The names of the terms."""
        return [term.name for term in self.terms]

    @cached_property
    def start(self) -> Floats:
        """[term]: the unbounded values at which a fit starts, and on which its prior is centred."""
        return np.array([term.unbounded(term.value) for term in self.terms])

    @cached_property
    def free(self) -> Ints:
        """The indices of the terms whose group values are fitted."""
        return np.flatnonzero([term.free for term in self.terms])

    @cached_property
    def prior_precision(self) -> Floats:
        """[free term]: one over the variance of its prior."""
        return np.array([self.terms[index].prior_sd ** -2.0 for index in self.free])

    @cached_property
    def step_scales(self) -> Floats:
        """[term]: how long a fit's steps may be. It is over 1 for effects of very small numbers."""
        return np.array([max(term.prior_sd / WEAK_PRIOR_SD, 1) for term in self.terms])

    def natural(self, values: Floats, condition: int | Ints | None = None) -> dict[str, Any]:
        """Return each parameter in its natural units, from unbounded values [..., term].

        They are the values in a `condition`, or with none the means over the conditions.
        """
        totals = {name: values[..., index] for index, name in enumerate(self.names)}
        for index, term in enumerate(self.terms):
            if term.contrast_of and condition is not None:
                change = values[..., index] * self.by_condition[condition, index]
                totals[term.contrast_of] = totals[term.contrast_of] + change
        parameters = [term for term in self.terms if not term.contrast_of]
        return {term.name: term.natural(totals[term.name]) for term in parameters}

    def inputs_of(self, trials: Trials, values: Floats) -> Records:
        """Return each trial's inputs on their unbounded scales, from values [person, term]."""
        inputs = np.zeros((len(trials), len(field_names(self.inputs))))
        _sum_terms(trials.rows, values, self._design_matrix(trials), inputs)
        return as_records(inputs, self.inputs)

    def log_likelihood(self, trials: Trials, values: Floats, strategy: int = 0) -> LogLikelihood:
        """Return each trial's log-likelihood and gradient, from values [person, term]."""
        result = LogLikelihood(np.empty(len(trials)), np.empty((len(trials), len(self.terms))))

        def fill(part: slice) -> None:
            some = trials if len(trials) <= _TRIALS_A_SLICE else trials.take(part)
            inputs = self.inputs_of(some, values)
            density = self.density(some.rows, inputs, strategy)
            _mix_in_strays(
                some.rows,
                density.value,
                np.exp(inputs["stray"]),
                np.exp(inputs["stray_ms"]),
                as_matrix(density.gradient),
                self._input_column("stray"),
                self._design_matrix(some),
                LogLikelihood(result.value[part], result.gradient[part]),
            )

        map_slices(fill, len(trials), _TRIALS_A_SLICE)
        return result

    @cached_property
    def by_condition(self) -> Floats:
        """[condition, term]: the contrasts' coding, which sums to 0. Other terms have 1."""
        coding = np.ones((self.conditions, len(self.terms)))
        for index, term in enumerate(self.terms):
            if term.contrast_of:
                is_its_condition = np.arange(self.conditions) == term.condition
                coding[:, index] = is_its_condition - 1 / self.conditions
        return coding

    def _design_matrix(self, trials: Trials) -> DesignMatrix:
        columns = np.array([trials.covariate_column(term.covariate) for term in self.terms])
        return DesignMatrix(
            self._by_stimulus, self.by_condition, trials.covariates, columns, self._input_columns
        )

    @cached_property
    def _by_stimulus(self) -> Floats:
        features = np.empty((self.stimuli, TIMED_OUT + 1, len(self.terms)))
        for index, term in enumerate(self.terms):
            feature = np.asarray(term.feature)
            features[..., index] = feature[:, None] if feature.ndim == 1 else feature
        return features

    @cached_property
    def _input_columns(self) -> Ints:
        return np.array([self._input_column(term.acts_on or term.name) for term in self.terms])

    def _input_column(self, name: str) -> int:
        return field_names(self.inputs).index(name)


@inlined
def _multiplier(design: DesignMatrix, row: Any, trial: int, term: int) -> Any:
    """Return the design matrix's entry for one trial, whose record is `row`, and one term."""
    feature = design.by_stimulus[row.stimulus, row.answer, term]
    coding = design.by_condition[row.condition, term]
    return feature * coding * design.covariates[trial, design.covariate_column[term]]


@compiled
def _sum_terms(rows: Records, values: Floats, design: DesignMatrix, inputs: Floats) -> None:
    """Add each term to its input, in `inputs` [trial, input]."""
    for trial in range(len(rows)):
        row = rows[trial]
        for term in range(len(design.input_column)):
            addend = values[row.person, term] * _multiplier(design, row, trial, term)
            inputs[trial, design.input_column[term]] += addend


@compiled
def _mix_in_strays(
    rows: Records,
    density: Floats,
    stray_odds: Floats,
    stray_ms: Floats,
    input_gradient: Floats,
    stray_column: int,
    design: DesignMatrix,
    result: LogLikelihood,
) -> None:
    """Fill `result` with the log of equation 6 in docs/likelihood.md, and with its gradient.

    `input_gradient` is that of `density`, as [trial, input]. `stray_ms` is never fitted, so its
    derivative is left at 0.
    """
    for trial in range(len(rows)):
        row = rows[trial]
        stray_share = stray_odds[trial] / (1 + stray_odds[trial])
        stray_density = _stray_density(row, stray_ms[trial] / 1000)
        likelihood = (1 - stray_share) * density[trial] + stray_share * stray_density
        result.value[trial] = np.log(likelihood)

        # Every derivative of the log-likelihood has this factor.
        factor = (1 - stray_share) / likelihood
        input_gradient[trial, stray_column] = stray_share * (stray_density - density[trial])
        for term in range(len(design.input_column)):
            derivative = factor * input_gradient[trial, design.input_column[term]]
            result.gradient[trial, term] = derivative * _multiplier(design, row, trial, term)


@inlined
def _stray_density(row: Any, median_s: float) -> Any:
    """Return a stray press's density: a coin's toss at a time from a Lomax distribution."""
    survival = median_s / (median_s + row.seconds)
    if row.answer == TIMED_OUT:
        return survival
    return survival / (2 * (median_s + row.seconds))
