"""Accounts to measure a stopping rule against. They have its nuisance terms and simulations."""

from typing import Any

import numpy as np
from scipy.special import expit

from ballgym.arrays import Floats, Records
from ballgym.likelihood import timing
from ballgym.likelihood.diffusion import time_density
from ballgym.likelihood.process import Process, Term, effect
from ballgym.likelihood.trials import TIMED_OUT, Trials

_CHOICE_INPUTS = ("evidence", "gain", "lapse")
_TIME_INPUTS = timing.INPUTS[:4]
_SMALLEST_CHANCE = 0.01


def people_only(trials: Trials, stimuli: int) -> Process:
    """Each person's own distribution of times, and a coin for the choice."""
    return timing.no_simulation(stimuli).process(timing.own_time_terms(trials))


def regression(trials: Trials, votes: Floats, work: Floats, *, symmetric: bool) -> Process:
    """A logistic choice, and the response model's time with a log median linear in the features.

    `votes` is [stimulus, 2], the chances of no and yes. If `symmetric`, neither answer is favoured.
    """
    lead, coin = votes[:, 1] - votes[:, 0], timing.no_simulation(len(votes))
    features = _standardised(certainty=abs(lead), certainty_squared=lead**2, **_work(votes, work))
    features["agreement"] = lead[:, None] * [-1, 1, 0]
    if not symmetric:
        features["yes"] = np.ones((len(votes), 1)) * [-1, 1, 0]
    terms = [
        *timing.own_time_terms(trials),
        *timing.covariate_terms(trials),
        *_choice_terms(votes, work, symmetric),
        *(
            effect(name, "factor", feature, 0.05 * (name in ("certainty", "bounces")))
            for name, feature in features.items()
        ),
    ]

    def density(rows: Records, inputs: Floats, _: int) -> Floats:
        padded = np.pad(inputs[:, 3:], ((0, 0), (0, len(timing.INPUTS) - len(_TIME_INPUTS))))
        times = coin.density(rows, padded, 0)[:, : 1 + len(_TIME_INPUTS)]
        return _with_choice(rows, inputs, np.insert(times, [1, 1, 1], 0, axis=1))

    return Process(tuple(terms), _CHOICE_INPUTS + _TIME_INPUTS, density, len(votes))


def diffusion(trials: Trials, votes: Floats, work: Floats, *, symmetric: bool) -> Process:
    """A diffusion whose drift comes from the votes, and whose bound and delay follow the work.

    The bound is `sqrt(bound_ms)`, and drift times bound is the log odds of the choice. The delay
    is uniform over `delay_range_ms`, and may be negative, since deciding can precede the prompt.
    """
    median, features = trials.median_ms, _standardised(**_work(votes, work))
    shared = [*timing.own_time_terms(trials), *timing.covariate_terms(trials)]
    terms = [
        *(term for term in shared if term.name not in _TIME_INPUTS),
        *_choice_terms(votes, work, symmetric),
        Term("bound_ms", 3 * median, 0.4),
        Term("delay_range_ms", 0.5 * median, 0.4),
        effect("delay", "delay", median, 0.3, value=0.3),
        *(effect(f"bound_{name}", "bound_ms", x) for name, x in features.items()),
        *(effect(f"delay_{name}", "delay", median * x) for name, x in features.items()),
        *(effect(f"delay_{name}", "delay", median * x) for name, x in trials.covariates.items()),
    ]

    def density(rows: Records, inputs: Floats, _: int) -> Floats:
        gain = np.exp(inputs[:, 1])
        strength = inputs[:, 0] * gain
        height, by_strength, *others = time_density(rows, strength, inputs[:, 3:]).T / np.where(
            rows["answer"] == TIMED_OUT, 1, 2
        )
        columns = [height, by_strength * gain, by_strength * strength, 0 * height, *others]
        return _with_choice(rows, inputs, np.column_stack(columns))

    inputs = (*_CHOICE_INPUTS, "factor", "bound_ms", "delay", "delay_range_ms")
    return Process(tuple(terms), inputs, density, len(votes))


def _choice_terms(votes: Floats, work: Floats, symmetric: bool) -> list[Term]:
    """The log odds of a choice mix the votes' lead with their log odds, times a person's gain."""
    no, yes = votes.T
    log_odds = np.log((yes + _SMALLEST_CHANCE) / (no + _SMALLEST_CHANCE))
    features = _standardised(**_work(votes, work))
    return [
        effect("lead", "evidence", yes - no, value=1, free=False),
        effect("log_odds", "evidence", log_odds - 2 * (yes - no)),
        *([] if symmetric else [effect("bias", "evidence", 1, 0.1)]),
        Term("gain", 2.5, 0.3),
        *(effect(f"gain_{name}", "gain", feature) for name, feature in features.items()),
        timing.lapse_term(),
    ]


def _with_choice(rows: Records, inputs: Floats, with_a_coin: Floats) -> Floats:
    """Put a logistic choice with lapses in place of the coin in a density and its slopes."""
    sign = np.array([-1, 1, 0])[rows["answer"]]
    gain, lapse = sign * np.exp(inputs[:, 1]), expit(inputs[:, 2])
    meant = expit(inputs[:, 0] * gain)
    results: Floats = with_a_coin * (2 * (1 - lapse) * meant + lapse)[:, None]
    slope = with_a_coin[:, 0] * 2 * (1 - lapse) * meant * (1 - meant) * gain
    results[:, 1] += slope
    results[:, 2] += slope * inputs[:, 0]
    results[:, 3] += with_a_coin[:, 0] * (1 - 2 * meant) * lapse * (1 - lapse)
    return results


def _work(votes: Floats, work: Floats) -> dict[str, Floats]:
    bounces, seconds = np.log1p(work.T)
    return {"bounces": bounces, "seconds": seconds, "undecided": 1 - votes.sum(axis=1)}


def _standardised(**features: Any) -> dict[str, Floats]:
    """A feature that never varies becomes 0, so that the terms are the same under every model."""
    return {name: (x - x.mean()) / (x.std() + 0.01) for name, x in features.items()}
