"""How well timed choices pin down the parameters of a fit."""

import math
from dataclasses import replace

import numpy as np

from ballgym.arrays import Floats, Records
from ballgym.fitting.families import Policy
from ballgym.fitting.timed import Fitted, TimedFitter
from ballgym.likelihood.estimate import Estimate
from ballgym.likelihood.hierarchy import fit_people
from ballgym.likelihood.process import Term, effect
from ballgym.likelihood.trials import Trials

_Z, _HALF_CHI_SQUARE = 1.96, 1.92
_NUDGE, _END, _WIDEST_SHARE = 0.08, 0.002, 0.5
_LEAST_RELIABILITY = 1 / 3
_WIDEST = {"log": math.log(20), "logit": 0.3, "linear": 1.0}


class Uncertainty:
    """95% intervals from the curvature of the likelihood, with every other parameter free."""

    def __init__(self, fitter: TimedFitter, fit: Fitted, trials: Trials) -> None:
        self.estimate = fit.estimate
        self.values: dict[str, float] = {}
        self.intervals: dict[str, tuple[float, float]] = {}
        self.not_identified: list[str] = []
        self.at_limits: list[str] = []
        conditions, terms = len(fit.estimate.group), fit.estimate.process.terms
        size = len(terms) + len(fit.candidate.free)
        covariance = _with_model(fitter, fit, trials).covariance.reshape(conditions, size, -1, size)
        self._sds = np.sqrt(np.einsum("ctct->ct", covariance))
        sds = np.sqrt(np.einsum("ctdt->t", covariance)) / conditions
        for each, sd in zip(fit.candidate.free, sds[len(terms) :], strict=True):
            unit = each.unit(fit.values[each.name])
            low, high = np.clip([unit - _Z * sd, unit + _Z * sd], 0, 1)
            self.intervals[each.name] = each.value(low), each.value(high)
            # Near no noise, a concentration runs over orders of magnitude.
            vague = high - low > _WIDEST_SHARE or (each.power < 0 and high == 1)
            self.not_identified += [each.name] * bool(vague)
            self.at_limits += [each.name] * (not _END < unit < 1 - _END)
        self._add_rule(fitter, fit)
        for term, value, sd in zip(terms, fit.estimate.group.mean(axis=0), sds, strict=False):
            if term.free:
                self.values[term.name], low, high = _about(term, value, sd)
                self.intervals[term.name] = low, high
                width = high - low if term.scale == "logit" else 2 * _Z * sd
                self.not_identified += [term.name] * bool(width > _WIDEST[term.scale])
            elif term.name in fit.candidate.fixed:
                self.values[term.name] = term.value

    @property
    def between_people(self) -> dict[str, float]:
        """The SDs of those parameters in which people can be told apart. Others are a guess."""
        variances = self.estimate.between.diagonal()
        seen = (self.estimate.mean_offsets**2).mean(axis=0)
        return {
            term.name: math.sqrt(variance)
            for term, variance, own in zip(
                self.estimate.process.terms, variances, seen, strict=True
            )
            if own > _LEAST_RELIABILITY * variance
        }

    def in_condition(self, index: int) -> dict[str, float]:
        """Each parameter that may differ by condition, and the ends of its interval."""
        terms = zip(
            self.estimate.process.terms, self.estimate.group[index], self._sds[index], strict=False
        )
        return {
            term.name + suffix: each
            for term, value, sd in terms
            if term.sd
            for suffix, each in zip(("", "_low", "_high"), _about(term, value, sd), strict=True)
        }

    def _add_rule(self, fitter: TimedFitter, fit: Fitted) -> None:
        """The span of the policies that people follow, and of those as likely as the best."""
        best = max(fit.alone.values())
        close = [each for each, own in fit.alone.items() if own > best - _HALF_CHI_SQUARE]
        family = [*fitter.policies(fit.candidate, fit), *close]
        for name in fit.candidate.family.parameters:
            if name not in fit.candidate.fixed:
                self.intervals[name] = _span(name, [*close, *fit.policies])
                vague = np.ptp(_span(name, close)) > _WIDEST_SHARE * np.ptp(_span(name, family))
                self.not_identified += [name] * bool(vague)
                highest = max(each.values[name] for each in fit.policies)
                self.at_limits += [name] * bool(highest >= _span(name, family)[1])


def _span(name: str, policies: list[Policy]) -> tuple[float, float]:
    ends = [end for each in policies for end in each.same_within.get(name, [each.values[name]])]
    return min(ends), max(ends)


def _about(term: Term, value: float, sd: float) -> list[float]:
    """A term's value, and the ends of its interval, in its own units."""
    ends: list[float] = term.natural(value + _Z * sd * np.array([0, -1, 1])).tolist()
    return ends


def _with_model(fitter: TimedFitter, fit: Fitted, trials: Trials) -> Estimate:
    """The estimate's covariance, with the model's parameters as further terms.

    They are in shares of their ranges, and their slopes are differences between nearby models.
    """
    estimate, process, free = fit.estimate, fit.estimate.process, fit.candidate.free
    pairs = []
    for each in free:
        reach = max(_NUDGE, each.whole / (each.high - each.low))
        units = np.clip(each.unit(fit.values[each.name]) + np.array([-reach, reach]), 0, 1)
        votes = (fitter.votes(fit, {each.name: each.value(unit)}) for unit in units)
        pairs.append((*(fit.account(trials, own).density for own in votes), np.ptp(units)))

    def density(rows: Records, inputs: Floats, policy: int) -> Floats:
        own = rows, inputs[:, : len(process.inputs)], policy
        slopes = [(high(*own)[:, 0] - low(*own)[:, 0]) / gap for low, high, gap in pairs]
        return np.column_stack([process.density(*own), *slopes])

    names = tuple(f"model's {each.name}" for each in free)
    terms = process.terms + tuple(effect(name, name, 1) for name in names)
    wider = replace(
        estimate,
        process=replace(process, terms=terms, inputs=process.inputs + names, density=density),
        group=np.pad(estimate.group, [(0, 0), (0, len(free))]),
        between=np.pad(estimate.between, (0, len(free))),
        offsets=np.pad(estimate.offsets, [(0, 0), (0, 0), (0, len(free))]),
    )
    return fit_people(wider, trials, roughness=math.inf)
