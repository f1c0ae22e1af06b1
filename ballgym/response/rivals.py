"""Models with no stopping rule, against which a rule is measured.

They have the rule's lapses, stray presses and covariates, and may use the same simulations. Each
pairs a density of the time with a logistic choice, whose log odds are the stimulus's `drive`
towards yes, times the person's `sensitivity`.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from ballgym.arrays import Floats, Ints, Records
from ballgym.response.density import INPUTS, LAPSE, TIME, TIME_INPUTS, WORK, Stopping, time_terms
from ballgym.response.diffusion import DIFFUSION_INPUTS, time_density
from ballgym.response.process import STRAY_INPUTS, Density, Process
from ballgym.response.records import as_matrix, as_records, field_names, float_fields, with_fields
from ballgym.response.terms import Term, slope_term
from ballgym.response.trials import TIMED_OUT, Trials

_CHOICE_INPUTS = ("drive", "sensitivity", "lapse", *STRAY_INPUTS)
_WITH_LOGNORMAL = float_fields(*_CHOICE_INPUTS, *TIME_INPUTS)
_WITH_DIFFUSION = float_fields(*_CHOICE_INPUTS, TIME, "bound_ms", "delay", "delay_range_ms")
_BY_CONDITION = ("base_ms", "rt_noise", "sensitivity", "lapse", "bound_ms", "delay")
_SIGN_OF_ANSWER = np.array([-1, 1, 0])  # Of no, yes and a time-out.
_SMALLEST_CHANCE = 0.01


def people_only(trials: Trials, true_bounces: Ints, *, symmetric: bool) -> Process:
    """Return the baseline: each person's own distribution of times, and a coin for the choice.

    Unless the task is `symmetric`, each person's coin is biased to one answer. Any model's lapses
    may grow with the true bounces, and so this bias may fade with them.
    """
    terms = [*time_terms(trials), *_time_effects(trials)]
    if symmetric:
        return _coin(trials, len(true_bounces)).process(_with_contrasts(terms, trials))
    terms += [
        Term("sensitivity", 1).held_at(1),
        LAPSE.held_at(0),
        slope_term("bias", "drive", 1, sd=0.3),
        slope_term("bias_true_bounces", "drive", np.log1p(true_bounces)),
    ]
    return _lognormal_process(terms, trials, len(true_bounces))


def regression(trials: Trials, votes: Floats, work: Floats, *, symmetric: bool) -> Process:
    """Return a logistic choice, with a time whose log median is linear in features of the votes.

    Args:
        votes: [stimulus, 2]: the probabilities that a simulation votes no, and yes.
        work: As in `Stopping`.
        symmetric: Whether people saw the answers swapped at random, so that neither is favoured.
    """
    no, yes = votes.T
    lead = yes - no
    features = {"certainty": _standardised(abs(lead)), "certainty_squared": _standardised(lead**2)}
    features |= _work_features(votes, work)
    features["agreement"] = np.outer(lead, _SIGN_OF_ANSWER)
    if not symmetric:
        features["yes"] = np.outer(np.ones(len(votes)), _SIGN_OF_ANSWER)

    terms = [*time_terms(trials), *_time_effects(trials), *_choice_terms(votes, work, symmetric)]
    for name, feature in features.items():
        sd = 0.05 if name in ("certainty", "bounces") else 0.0
        terms.append(slope_term(name, TIME, feature, sd))
    return _lognormal_process(terms, trials, len(votes))


def diffusion(trials: Trials, votes: Floats, work: Floats, *, symmetric: bool) -> Process:
    """Return a diffusion whose drift follows the votes, and whose bound and delay follow the work.

    `bound_ms` is the squared distance between the bounds, which is a time since the noise is 1 per
    ms. The drift times that distance is the log odds of the choice.
    The delay is uniform over `delay_range_ms`. It may be negative, since people can start to decide
    before the clock starts. The arguments are those of `regression`.
    """
    median = trials.median_ms
    features = _work_features(votes, work)
    terms = [term for term in time_terms(trials) if term.name in STRAY_INPUTS]
    terms += _time_effects(trials)
    terms += _choice_terms(votes, work, symmetric)
    terms.append(Term("bound_ms", 3 * median, sd=0.4))
    terms.append(Term("delay_range_ms", 0.5 * median, sd=0.4))
    # The delay's terms are in units of the median time, which their features turn into ms.
    terms.append(Term("delay", 0.3, sd=0.3, scale="linear", feature=median))
    for name, feature in features.items():
        terms.append(slope_term(f"bound_{name}", "bound_ms", feature))
    for name, feature in features.items():
        terms.append(slope_term(f"delay_{name}", "delay", median * feature))
    for term in _time_effects(trials):
        terms.append(
            replace(term, name=f"delay_{term.name}", sd=0, acts_on="delay", feature=median)
        )
    return _process(terms, _WITH_DIFFUSION, _diffusion_density, trials, len(votes))


def _diffusion_density(rows: Records, inputs: Records, strategy: int) -> Density:
    sensitivity = np.exp(inputs["sensitivity"])
    time_inputs = with_fields(inputs, DIFFUSION_INPUTS)
    time_inputs["strength"] = inputs["drive"] * sensitivity
    time = time_density(rows, time_inputs)

    gradient = with_fields(time.gradient, inputs.dtype)
    gradient["drive"] = time.gradient["strength"] * sensitivity
    gradient["sensitivity"] = time.gradient["strength"] * time_inputs["strength"]
    coin = np.where(rows["answer"] == TIMED_OUT, 1, 0.5)
    return _with_choice(rows, inputs, _scaled(Density(time.value, gradient), coin))


def _lognormal_process(terms: list[Term], trials: Trials, stimuli: int) -> Process:
    """Return a logistic choice with the response model's time after no simulation."""
    coin = _coin(trials, stimuli)

    def density(rows: Records, inputs: Records, strategy: int) -> Density:
        # Nothing that the coin does depends on its lapses, so their gradient comes back as 0.
        time = coin.density(rows, with_fields(inputs, INPUTS), strategy)
        gradient = with_fields(time.gradient, inputs.dtype)
        return _with_choice(rows, inputs, Density(time.value, gradient))

    return _process(terms, _WITH_LOGNORMAL, density, trials, stimuli)


def _process(
    terms: list[Term],
    inputs: np.dtype[Any],
    density: Callable[[Records, Records, int], Density],
    trials: Trials,
    stimuli: int,
) -> Process:
    return Process(_with_contrasts(terms, trials), inputs, density, stimuli, trials.condition_count)


def _coin(trials: Trials, stimuli: int) -> Stopping:
    """Return the rule that tosses a coin at once, which leaves only a person's own times."""
    chances = np.full((trials.condition_count, stimuli, 1, 2), 0.5)
    return Stopping([chances], np.zeros((stimuli, len(field_names(WORK)))))


def _time_effects(trials: Trials) -> list[Term]:
    """Return one effect of each covariate on the whole time, since a rival lacks our parameters."""
    by_covariate = {}
    for term in reversed(trials.effects):  # So the first effect of a covariate is the one kept.
        by_covariate[term.covariate] = replace(term, acts_on=TIME)
    return list(by_covariate.values())


def _with_contrasts(terms: list[Term], trials: Trials) -> tuple[Term, ...]:
    differing = [term for term in terms if term.name in _BY_CONDITION and term.free]
    return (*terms, *trials.contrasts(differing))


def _choice_terms(votes: Floats, work: Floats, symmetric: bool) -> list[Term]:
    """Return the terms of a choice whose drive mixes the votes' lead with their log odds."""
    no, yes = votes.T
    lead = yes - no
    log_odds = np.log((yes + _SMALLEST_CHANCE) / (no + _SMALLEST_CHANCE))
    terms = [
        slope_term("lead", "drive", lead).held_at(1),
        # Near an even split the log odds are twice the lead, so this term only bends the ends.
        slope_term("log_odds", "drive", log_odds - 2 * lead),
    ]
    if not symmetric:
        terms.append(slope_term("bias", "drive", 1, sd=0.1))
    terms.append(Term("sensitivity", 2.5, sd=0.3))
    for name, feature in _work_features(votes, work).items():
        terms.append(slope_term(f"sensitivity_{name}", "sensitivity", feature))
    return [*terms, LAPSE]


def _with_choice(rows: Records, inputs: Records, with_coin: Density) -> Density:
    """Put a logistic choice with lapses in place of the fair coin in a density."""
    signed_sensitivity = _SIGN_OF_ANSWER[rows["answer"]] * np.exp(inputs["sensitivity"])
    lapse = expit(inputs["lapse"])
    intended = expit(inputs["drive"] * signed_sensitivity)
    chance = (1 - lapse) * intended + lapse / 2
    result = _scaled(with_coin, 2 * chance)

    # The product rule adds the derivatives of `chance`, times the density of the time alone.
    of_time = 2 * with_coin.value
    d_drive = of_time * (1 - lapse) * intended * (1 - intended) * signed_sensitivity
    result.gradient["drive"] += d_drive
    result.gradient["sensitivity"] += d_drive * inputs["drive"]
    result.gradient["lapse"] += of_time * (0.5 - intended) * lapse * (1 - lapse)
    return result


def _scaled(density: Density, factor: Floats) -> Density:
    """Return a density and its gradient, multiplied by a factor for each trial."""
    gradient = as_matrix(density.gradient) * factor[:, None]
    return Density(density.value * factor, as_records(gradient, density.gradient.dtype))


def _work_features(votes: Floats, work: Floats) -> dict[str, Floats]:
    """Return standardised measures of how much one simulation of each stimulus has to do."""
    records = as_records(work, WORK)
    return {
        "bounces": _standardised(np.log1p(records["bounces"])),
        "seconds": _standardised(np.log1p(records["seconds"])),
        "undecided": _standardised(1 - votes.sum(axis=1)),
    }


def _standardised(values: Floats) -> Floats:
    """Return z-scores. A constant becomes 0, so that every model has the same terms."""
    scores: Floats = (values - values.mean()) / (values.std() + 0.01)
    return scores
