"""Compass search of the model's parameters: a step to either side along each one in turn.

It needs no gradient, which rollouts lack. Its steps keep to one lattice, so the searches of
different folds meet the same points, and share their rollouts.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ballgym.fitting.likelihood import Likelihood
from ballgym.fitting.policies import Values
from ballgym.fitting.trials_fit import TrialsFit
from ballgym.parameters import Parameter

# Steps are shares of a parameter's range.
_FIRST_STEP = 1 / 8
_FINEST_STEP = 1 / 128
_MOST_SWEEPS = 12

# A gain that is smaller than either of these is mostly the rollouts' own noise.
_FEWEST_NATS = 0.5
_FEWEST_NATS_A_TRIAL = 2e-4
_STEEP = 8
"""A point is far worse than the best if it is this many of the smallest gains behind."""


def move_model(likelihood: Likelihood, fit: TrialsFit, starts: Sequence[Values] = ()) -> TrialsFit:
    """Return the best fit found, with the response model fitted anew at each point.

    The search begins at the best of `fit` and the `starts`, which may give only some values.
    """
    search = _CompassSearch(likelihood, fit)
    for values in starts:
        search.try_point(fit.values | likelihood.candidate.of_the_model(values))
    steps = dict.fromkeys(fit.candidate.free, _FIRST_STEP)
    for _ in range(_MOST_SWEEPS):
        best_before = search.best
        steps_before = dict(steps)
        for parameter, step in steps.items():
            steps[parameter] = search.step_along(parameter, step)
        if search.best is best_before and steps == steps_before:
            break
    return search.best


def far_points(fit: TrialsFit) -> list[Values]:
    """Return a leap along each parameter, since a pilot's peak may be a lesser one for this fit."""
    points = []
    for parameter in fit.candidate.free:
        is_high = parameter.unit(fit.values[parameter.name]) > 0.5
        points.append({parameter.name: parameter.value(0.25 if is_high else 0.75)})
    return points


class _CompassSearch:
    """The `best` fit so far, and the merit of every point that has been tried."""

    def __init__(self, likelihood: Likelihood, start: TrialsFit) -> None:
        self.best = start
        self._likelihood = likelihood
        self._merits = {repr(start.values): start.merit}
        self._smallest_gain = max(_FEWEST_NATS, _FEWEST_NATS_A_TRIAL * len(likelihood.trials))

    def try_point(self, values: Values) -> float:
        """Move to a point if it is clearly better, and return its gain over the best until now."""
        merit_before = self.best.merit
        if repr(values) not in self._merits:
            start = self._likelihood.updated(replace(self.best, values=values))
            to_beat = merit_before - _STEEP * self._smallest_gain
            fit = start.improved(self._likelihood.trials, to_beat)
            self._merits[repr(values)] = fit.merit
            if fit.merit > merit_before + self._smallest_gain:
                self.best = fit
        return self._merits[repr(values)] - merit_before

    def step_along(self, parameter: Parameter, step: float) -> float:
        """Try a step to either side along a parameter, and return the step to take next time."""
        centre = self.best
        gains = []
        for value in _either_side(parameter, centre.values[parameter.name], step):
            gains.append(self.try_point(centre.values | {parameter.name: value}))
            if self.best is not centre:
                return step
        if step > _FINEST_STEP and self._may_hide_a_peak(gains):
            return step / 2
        return step

    def _may_hide_a_peak(self, gains: list[float]) -> bool:
        """Return whether a shorter step might gain enough, given the gains at either side."""
        if len(gains) < 2:  # At the end of a range, only a steep fall suggests a narrow peak.
            return min(gains, default=0) < -_STEEP * self._smallest_gain
        # A parabola through both sides and the centre peaks at (a - b)^2 / (8 |a + b|).
        below, above = gains
        return (below - above) ** 2 > 8 * abs(below + above) * self._smallest_gain


def _either_side(parameter: Parameter, value: float, step: float) -> list[float]:
    """Return the lattice's values one step below and above a value, within the range."""
    if parameter.whole:
        stride = max(round(step * (parameter.high - parameter.low)), 1)
        sides = np.clip([value - stride, value + stride], parameter.low, parameter.high)
        return [side for side in sides.astype(int).tolist() if side != value]
    centre = round(parameter.unit(value) / _FINEST_STEP) * _FINEST_STEP
    units = np.clip([centre - step, centre + step], 0, 1)
    return [parameter.value(unit) for unit in units if unit != centre]
