"""Draws from the density of a stopping rule's timed choices, and its mean log time."""

import numpy as np
from scipy.special import ndtr, ndtri

from ballgym.arrays import Floats, Ints, Records
from ballgym.response.density import exponentiated, kept_share, share_of
from ballgym.response.mean_times import NEGLIGIBLE_CHANCE
from ballgym.response.timing import median_ms, one_simulation_ms

_QUADRATURE_NODES = 24


def draw_presses(
    inputs: Records, work: Records, simulations: Ints, answers: Ints, generator: np.random.Generator
) -> tuple[Ints, Floats]:
    """Return each trial's key and its time in ms, given the rule's simulations and answer.

    Every argument has one entry a trial. Times are drawn by inverse transform sampling.
    """
    parameters = exponentiated(inputs)
    count = len(inputs)
    times = _time_quantiles(parameters, work, simulations, 1 - generator.random(count))
    is_stray = generator.random(count) < share_of(parameters["stray"])
    lapse = share_of(parameters["lapse"])
    kept = kept_share(lapse, share_of(parameters["lapse_per_bounce"]), work["true_bounces"])
    is_tossed = is_stray | (generator.random(count) > kept)
    keys = np.where(is_tossed, generator.integers(2, size=count), answers)
    stray_times = parameters["stray_ms"] * generator.pareto(1, count)
    return keys, np.where(is_stray, stray_times, times)


def mean_log_times(inputs: Records, work: Records, by_count: Floats) -> Floats:
    """Return each trial's mean log time, by Gauss-Legendre quadrature over its quantiles.

    `by_count` is the probability of each number of simulations, as [trial, simulations].
    """
    parameters = exponentiated(inputs)
    trial, simulations = np.nonzero(by_count > NEGLIGIBLE_CHANCE)
    nodes, weights = np.polynomial.legendre.leggauss(_QUADRATURE_NODES)
    share_later = (1 + nodes[:, None]) / 2
    times = _time_quantiles(parameters[trial], work[trial], simulations, share_later)
    given_count = weights / 2 @ np.log(times)
    chances = by_count[trial, simulations]
    if_not_stray = np.bincount(trial, chances * given_count) / np.bincount(trial, chances)

    # The log time of a stray press is symmetric about the log of its median.
    stray = share_of(parameters["stray"])
    means: Floats = (1 - stray) * if_not_stray + stray * inputs["stray_ms"]
    return means


def _time_quantiles(
    parameters: Records, work: Records, simulations: Ints, share_later: Floats
) -> Floats:
    """Return the time in ms after which this share of each trial's presses come (equation 5)."""
    median = median_ms(parameters["base_ms"], simulations, one_simulation_ms(parameters, work))
    shift_ms = parameters["shift_ms"]
    rt_noise = parameters["rt_noise"]
    log_median = np.log(parameters["rt_ms"] * median + shift_ms)
    mass_above_zero = ndtr((log_median - np.log(shift_ms)) / rt_noise)
    times: Floats = np.exp(log_median - rt_noise * ndtri(mass_above_zero * share_later)) - shift_ms
    return times.clip(1e-9)
