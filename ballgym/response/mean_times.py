"""Fitting the RT coefficients to each stimulus's geometric mean time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from ballgym.arrays import Floats
from ballgym.physics.compiling import compiled
from ballgym.response.timing import median_ms

NEGLIGIBLE_CHANCE = 1e-5
"""A number of simulations that is less probable than this is left out of any sum."""

_SMALLEST_RANGE = 0.01


class MeanTimes(NamedTuple):
    """The fitted coefficients, the effect of each covariate, and each stimulus's predicted time."""

    beta_ms: Floats
    effects: Floats
    rt_ms: Floats


def varies(values: Floats) -> bool:
    """Return whether a measure of work varies enough between stimuli to have a weight fitted."""
    return bool(values.size and values.max() - values.min() > _SMALLEST_RANGE)


class MeanTimeRegression:
    """Fits the geometric mean times of equation 12 in docs/likelihood.md to people's.

    One regression serves any number of policies, since only their counts of simulations differ.

    Args:
        work: [stimulus, measure]: what a simulation's time follows, such as its bounces.
        covariates: [stimulus, covariate]: each has an effect on the log of the whole time.
        rt_ms: [stimulus]: people's times. A stimulus whose time is NaN is only predicted.
        counts: [stimulus]: the number of trials, which is its weight.
    """

    def __init__(self, work: Floats, covariates: Floats, rt_ms: Floats, counts: Floats) -> None:
        self._covariates = covariates
        self._rt_ms = rt_ms
        self._known = np.flatnonzero(np.isfinite(rt_ms))
        # What each coefficient but the first is multiplied by, in one simulation.
        self._features = np.ones((1 + work.shape[1], len(work)))
        self._features[1:] = work.T

        self._known_ms = rt_ms[self._known]
        self._weights = np.sqrt(counts[self._known])[:, np.newaxis]
        self._targets = self._known_ms * self._weights[:, 0]
        # A measure that never varies is left out. An earlier coefficient then accounts for its ms.
        self._varying_features = self._features.copy()
        for index, measure in enumerate(work.T):
            if not varies(measure[self._known]):
                self._varying_features[1 + index] = 0

    def predict(self, by_count: Floats, beta_ms: Sequence[float] | Floats) -> Floats:
        """Return each stimulus's time under coefficients that are given, with no effects."""
        coefficients = np.array(beta_ms, float).clip(1e-9)
        no_covariates = np.empty((len(by_count), 0))
        gradient = _gradient(by_count, self._features, no_covariates, coefficients, np.empty(0))
        rt_ms: Floats = gradient @ coefficients
        return rt_ms

    def fit(self, by_count: Floats, steps: int = 5) -> MeanTimes:
        """Fit a policy whose probability of each number of simulations is [stimulus, simulations].

        The method is so many `steps` of Gauss-Newton for weighted least squares, with no
        coefficient under 0. Doubling every coefficient doubles a mean time, so by Euler's theorem
        that time equals its gradient times the coefficients. Each step is therefore one
        non-negative linear regression on gradients. It gives the coefficients' new values, but only
        the changes in the effects. The times that are returned are the last regression's, which
        equal the model's own once the steps have converged.
        """
        effects = np.zeros(self._covariates.shape[1])
        beta_ms = np.zeros(1 + len(self._features))
        if not self._known.size:
            return MeanTimes(beta_ms + np.nan, effects, self._rt_ms)

        features = self._varying_features
        simulations = by_count @ np.arange(by_count.shape[1], dtype=float)
        if not varies(simulations[self._known]):
            features = features.copy()
            features[0] = 0

        beta_ms[0] = self._known_ms.mean()
        for _ in range(steps):
            gradient = _gradient(by_count, features, self._covariates, beta_ms, effects)
            solution, _ = nnls(gradient.take(self._known, axis=0) * self._weights, self._targets)
            beta_ms = solution[: len(beta_ms)]
            beta_ms[0] = max(beta_ms[0], 1)
            if effects.size:
                rises, falls = solution[len(beta_ms) :].reshape(2, -1)
                effects = effects + (rises - falls).clip(-1, 1)
        return MeanTimes(beta_ms, effects, gradient @ solution)


@compiled
def _gradient(
    by_count: Floats, features: Floats, covariates: Floats, beta_ms: Floats, effects: Floats
) -> Floats:
    """Return the gradient of each stimulus's geometric mean time, as [stimulus, column].

    The columns are the coefficients, then the effects, and then the effects with their signs
    changed, which lets a non-negative regression move an effect either way. `features` is
    [coefficient but the first, stimulus].
    """
    first_rise = len(beta_ms)
    first_fall = first_rise + covariates.shape[1]
    gradient = np.empty((len(by_count), first_fall + covariates.shape[1]))
    base_ms = beta_ms[0]
    for stimulus in range(len(by_count)):
        simulation_ms = 0.0
        for index in range(len(features)):
            simulation_ms += beta_ms[1 + index] * features[index, stimulus]

        # The mean over n of log(median / base_ms), and the derivatives of the mean log median.
        total = log_ratio = d_base = d_simulation = 0.0
        for n in range(by_count.shape[1]):
            chance = by_count[stimulus, n]
            if chance > NEGLIGIBLE_CHANCE:
                median = median_ms(base_ms, n, simulation_ms)
                total += chance
                if simulation_ms > 0:
                    log_ratio += chance * np.log(median / base_ms)
                d_base += chance / median
                d_simulation += chance / median * n
        log_ratio /= total
        for index in range(covariates.shape[1]):
            log_ratio += effects[index] * covariates[stimulus, index]
        mean_ms = base_ms * np.exp(log_ratio)

        row = gradient[stimulus]
        row[0] = mean_ms * d_base / total
        for index in range(len(features)):
            row[1 + index] = mean_ms * d_simulation / total * features[index, stimulus]
        for index in range(covariates.shape[1]):
            row[first_rise + index] = mean_ms * covariates[stimulus, index]
            row[first_fall + index] = -row[first_rise + index]
    return gradient
