"""Models to measure a stopping rule against. They have its nuisance terms and simulations."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from ballgym.arrays import Floats, Records
from ballgym.response.density import (
    INPUTS,
    TIME,
    TIME_INPUTS,
    Stopping,
    lapse_term,
    time_effects,
    time_terms,
)
from ballgym.response.diffusion import time_density
from ballgym.response.process import TIMED_OUT, Process, Term, Trials, effect

_CHOICE_INPUTS = ("evidence", "gain", "lapse")
_BY_CONDITION = ("base_ms", "rt_noise", "gain", "lapse", "bound_ms", "delay")
_SMALLEST_CHANCE = 0.01


def people_only(trials: Trials, stimuli: int, *, symmetric: bool) -> Process:
    """Each person's own distribution of times, with every covariate, and a coin for the choice.

    Unless the task is `symmetric`, each person's coin leans to one answer.
    """
    terms = [*time_terms(trials), *time_effects(trials)]
    if symmetric:
        return _coin(trials, stimuli).process(_by_condition(terms, trials))
    held = Term("gain", 1).held_at(1), lapse_term().held_at(0)
    return _logistic([*terms, *held, effect("bias", "evidence", 1, 0.3)], trials, stimuli)


def regression(trials: Trials, votes: Floats, work: Floats, *, symmetric: bool) -> Process:
    """A logistic choice, and the response model's time with a log median linear in the features.

    `votes` is [stimulus, 2], the chances of no and yes. If `symmetric`, neither answer is favoured.
    """
    lead = votes[:, 1] - votes[:, 0]
    features = _standardised(certainty=abs(lead), certainty_squared=lead**2, **_work(votes, work))
    features["agreement"] = lead[:, None] * [-1, 1, 0]
    if not symmetric:
        features["yes"] = np.ones((len(votes), 1)) * [-1, 1, 0]
    terms = [
        *time_terms(trials),
        *time_effects(trials),
        *_choice_terms(votes, work, symmetric),
        *(
            effect(name, TIME, feature, 0.05 * (name in ("certainty", "bounces")))
            for name, feature in features.items()
        ),
    ]
    return _logistic(terms, trials, len(votes))


def _logistic(terms: list[Term], trials: Trials, stimuli: int) -> Process:
    coin = _coin(trials, stimuli)

    def density(rows: Records, inputs: Floats, _: int) -> Floats:
        padded = np.pad(inputs[:, 3:], ((0, 0), (0, len(INPUTS) - len(TIME_INPUTS))))
        times = coin.density(rows, padded, 0)[:, : 1 + len(TIME_INPUTS)]
        return _with_choice(rows, inputs, np.insert(times, [1, 1, 1], 0, axis=1))

    return _process(terms, TIME_INPUTS, density, trials, stimuli)


def diffusion(trials: Trials, votes: Floats, work: Floats, *, symmetric: bool) -> Process:
    """A diffusion whose drift comes from the votes, and whose bound and delay follow the work.

    The bound is `sqrt(bound_ms)`, and drift times bound is the log odds of the choice. The delay
    is uniform over `delay_range_ms`, and may be negative, since deciding can precede the prompt.
    """
    median, features = trials.median_ms, _standardised(**_work(votes, work))
    shared = [*time_terms(trials), *time_effects(trials)]
    terms = [
        *(term for term in shared if term.name not in TIME_INPUTS),
        *_choice_terms(votes, work, symmetric),
        Term("bound_ms", 3 * median, 0.4),
        Term("delay_range_ms", 0.5 * median, 0.4),
        effect("delay", "delay", median, 0.3, value=0.3),
        *(effect(f"bound_{name}", "bound_ms", x) for name, x in features.items()),
        *(effect(f"delay_{name}", "delay", median * x) for name, x in features.items()),
        *(
            replace(term, name=f"delay_{term.name}", sd=0, acts_on="delay", feature=median)
            for term in time_effects(trials)
        ),
    ]

    def density(rows: Records, inputs: Floats, _: int) -> Floats:
        gain = np.exp(inputs[:, 1])
        strength = inputs[:, 0] * gain
        height, by_strength, *others = time_density(rows, strength, inputs[:, 3:]).T / np.where(
            rows["answer"] == TIMED_OUT, 1, 2
        )
        columns = [height, by_strength * gain, by_strength * strength, 0 * height, *others]
        return _with_choice(rows, inputs, np.column_stack(columns))

    inputs = TIME, "bound_ms", "delay", "delay_range_ms"
    return _process(terms, inputs, density, trials, len(votes))


def _coin(trials: Trials, stimuli: int) -> Stopping:
    return Stopping.at_once(stimuli, len(trials.conditions) or 1)


def _by_condition(terms: list[Term], trials: Trials) -> tuple[Term, ...]:
    return *terms, *trials.contrasts(
        [term for term in terms if term.name in _BY_CONDITION and term.free]
    )


def _process(
    terms: list[Term], inputs: tuple[str, ...], density: Any, trials: Trials, stimuli: int
) -> Process:
    sizes = stimuli, len(trials.conditions) or 1
    return Process(_by_condition(terms, trials), _CHOICE_INPUTS + inputs, density, *sizes)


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
        lapse_term(),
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
    bounces, seconds = np.log1p(work.T[:2])
    return {"bounces": bounces, "seconds": seconds, "undecided": 1 - votes.sum(axis=1)}


def _standardised(**features: Any) -> dict[str, Floats]:
    """A feature that never varies becomes 0, so that the terms are the same under every model."""
    return {name: (x - x.mean()) / (x.std() + 0.01) for name, x in features.items()}
