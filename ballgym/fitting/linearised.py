"""A fit's likelihood, with the model's parameters as further terms beside the response model's.

The response model has an exact gradient, and the model of simulation has none. Finite differences
between nearby models supply it. The wider process that results holds only at the point where it
was made, so it serves for one Gauss-Newton step and for a covariance, but not for a whole fit.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ballgym.arrays import Floats, Records
from ballgym.fitting.likelihood import Endings, Likelihood
from ballgym.fitting.noise import NOISE_KINDS, PRIOR_OF_NOISE
from ballgym.fitting.trials_fit import TrialsFit
from ballgym.response.estimate import PeopleEstimate
from ballgym.response.hierarchy import fit_people
from ballgym.response.process import Density
from ballgym.response.records import field_names, float_fields, with_fields
from ballgym.response.terms import Term, slope_term
from ballgym.response.trials import Trials

_MODEL_STEP = 0.08
_MODEL_PRIOR_SD = 0.5  # Both are shares of a parameter's range.
_NOISE_STEP = 0.1
_MOST_NOISE_STEPS = 4
_LEAST_GAIN_OF_A_STEP = 2.0
_OPTIMISM = 2  # `fit_people` caps a step's length, so the full gain may be this much larger.


class Direction(NamedTuple):
    """One way in which the model can change.

    Attributes:
        terms: The terms that move it. They all act on the input `name`.
        values: [term]: their present values.
        low: The endings a little way down. `high` are those `gap` further up.
    """

    name: str
    terms: Sequence[Term]
    values: Floats
    low: Endings
    high: Endings
    gap: float


def model_directions(likelihood: Likelihood, fit: TrialsFit) -> list[Direction]:
    """Return a direction for each free parameter, in shares of its range from its fitted value."""
    directions = []
    for parameter in fit.candidate.free:
        step = _MODEL_STEP
        if parameter.whole:
            step = max(step, 1 / (parameter.high - parameter.low))
        unit = parameter.unit(fit.values[parameter.name])
        low_unit = max(unit - step, 0)
        high_unit = min(unit + step, 1)
        low = likelihood.endings(
            fit.values | {parameter.name: parameter.value(low_unit)}, fit.noise
        )
        high = likelihood.endings(
            fit.values | {parameter.name: parameter.value(high_unit)}, fit.noise
        )
        name = f"model's {parameter.name}"
        term = replace(slope_term(name, name, 1), prior_sd=_MODEL_PRIOR_SD)
        directions.append(Direction(name, [term], np.zeros(1), low, high, high_unit - low_unit))
    return directions


def noise_directions(likelihood: Likelihood, fit: TrialsFit) -> list[Direction]:
    """Return a direction for each kind of noise, with its contrasts as its terms."""
    if fit.noise is None:
        return []
    directions = []
    for kind, name in enumerate(NOISE_KINDS):
        added = _NOISE_STEP * np.eye(len(NOISE_KINDS))[kind]
        low = likelihood.endings(fit.values, fit.noise, -added)
        high = likelihood.endings(fit.values, fit.noise, added)
        mean = slope_term(name, name, 1)  # The model's own parameters give the mean noise.
        terms = [mean.held_at(0), *likelihood.trials.contrasts([mean])]
        values = np.append(0, fit.noise.contrasts[kind])
        directions.append(Direction(name, terms, values, low, high, 2 * _NOISE_STEP))
    return directions


def linearise(fit: TrialsFit, directions: Sequence[Direction]) -> PeopleEstimate:
    """Return a fit's estimate, with the terms of these directions after its own."""
    estimate = fit.estimate
    process = estimate.process
    inputs = float_fields(*field_names(process.inputs), *(way.name for way in directions))
    lows = [way.low.stopping(fit.strategies) for way in directions]
    highs = [way.high.stopping(fit.strategies) for way in directions]

    def density(rows: Records, wide_inputs: Records, strategy: int) -> Density:
        given = with_fields(wide_inputs, process.inputs)
        here = process.density(rows, given, strategy)
        gradient = with_fields(here.gradient, inputs)
        for way, low, high in zip(directions, lows, highs, strict=True):
            rise = (
                high.density(rows, given, strategy).value - low.density(rows, given, strategy).value
            )
            gradient[way.name] = rise / way.gap
        return Density(here.value, gradient)

    terms = [term for way in directions for term in way.terms]
    wider = replace(process, terms=(*process.terms, *terms), inputs=inputs, density=density)
    padding = (0, len(terms))
    return replace(
        estimate,
        process=wider,
        group=np.concatenate([estimate.group, *(way.values for way in directions)]),
        between=np.pad(estimate.between, padding),
        offsets=np.pad(estimate.offsets, [(0, 0), (0, 0), padding]),
    )


def one_step(linearised: PeopleEstimate, trials: Trials) -> PeopleEstimate:
    """Return the estimate after one Gauss-Newton step, with its evidence and its covariance."""
    # Any result is within an infinite tolerance, so the fit stops after its first iteration.
    return fit_people(linearised, trials, tolerance=math.inf)


def fit_noise(likelihood: Likelihood, fit: TrialsFit, to_beat: float = -math.inf) -> TrialsFit:
    """Return a fit with the noise of each condition fitted too, by Gauss-Newton steps.

    It stops when the next step would gain little, or could not bring the merit up to `to_beat`. So
    a fit that needs no difference in noise comes back as it is.
    """
    trials = likelihood.trials
    for _ in range(_MOST_NOISE_STEPS):
        if fit.noise is None:
            break
        joint = one_step(linearise(fit, noise_directions(likelihood, fit)), trials)
        terms = joint.process.terms
        indices = [index for index, term in enumerate(terms) if term.contrast_of in NOISE_KINDS]
        contrasts = joint.group[indices]
        covariance = joint.covariance[np.ix_(indices, indices)]
        step = contrasts - fit.noise.contrasts.ravel()
        expected_gain = step @ np.linalg.solve(covariance, step) / 2
        if expected_gain < _LEAST_GAIN_OF_A_STEP or fit.merit + _OPTIMISM * expected_gain < to_beat:
            break

        # A fit with unequal noise pays for the contrasts, by Laplace's approximation, and also for
        # the prior odds against any difference. Then its merit compares with that of equal noise.
        prior_variance = terms[indices[0]].prior_sd ** 2
        log_prior = -(contrasts @ contrasts) / prior_variance / 2
        log_occam_factor = np.linalg.slogdet(covariance / prior_variance).logabsdet / 2
        log_prior_odds = math.log(PRIOR_OF_NOISE / (1 - PRIOR_OF_NOISE))
        noise = replace(
            fit.noise,
            contrasts=contrasts.reshape(len(NOISE_KINDS), -1),
            penalty=-float(log_prior + log_occam_factor + log_prior_odds),
        )
        # The response model's terms come first, and have stepped along with the noise.
        estimate = replace(fit.estimate, group=joint.group[: len(fit.estimate.group)])
        fit = likelihood.updated(replace(fit, noise=noise, estimate=estimate)).improved(trials)
    return fit
