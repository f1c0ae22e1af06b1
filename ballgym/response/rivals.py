"""Models to measure a stopping rule against. They have its nuisance terms and simulations."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from ballgym.arrays import Floats, Ints, Records
from ballgym.physics.compiling import compiled, inlined
from ballgym.response.density import INPUTS, LAPSE, TIME, TIME_INPUTS, Stopping, time_terms
from ballgym.response.process import TIMED_OUT, Process, Term, Trials, effect

_CHOICE_INPUTS = ("evidence", "gain", "lapse")
_BY_CONDITION = ("base_ms", "rt_noise", "gain", "lapse", "bound_ms", "delay")
_SMALLEST_CHANCE = 0.01

# In units of the squared bound, almost nothing has arrived by `_EARLIEST` at any drift allowed.
_EARLIEST, _STRONGEST = 0.004, 20.0
_NUDGE = 1e-6


def people_only(trials: Trials, true_bounces: Ints, *, symmetric: bool) -> Process:
    """Each person's own distribution of times, with every covariate, and a coin for the choice.

    Unless the task is `symmetric`, each person's coin leans to one answer. Any model's lapses may
    grow with the true bounces, and so this lean may fade with them.
    """
    terms = [*time_terms(trials), *_time_effects(trials)]
    if symmetric:
        return _coin(trials, len(true_bounces)).process(_by_condition(terms, trials))
    terms += [Term("gain", 1).held_at(1), LAPSE.held_at(0), effect("bias", "evidence", 1, 0.3)]
    fading = effect("bias_true_bounces", "evidence", np.log1p(true_bounces))
    return _logistic([*terms, fading], trials, len(true_bounces))


def regression(trials: Trials, votes: Floats, work: Floats, *, symmetric: bool) -> Process:
    """A logistic choice, and the response model's time with a log median linear in the features.

    `votes` is [stimulus, 2], the chances of no and yes. If `symmetric`, neither answer is favoured.
    """
    lead = votes[:, 1] - votes[:, 0]
    features = _features(votes, work, certainty=abs(lead), certainty_squared=lead**2)
    features["agreement"] = lead[:, None] * [-1, 1, 0]
    if not symmetric:
        features["yes"] = np.ones((len(votes), 1)) * [-1, 1, 0]
    terms = [
        *time_terms(trials),
        *_time_effects(trials),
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
    median, features = trials.median_ms, _features(votes, work)
    terms = [
        *(term for term in time_terms(trials) if term.name not in TIME_INPUTS),
        *_time_effects(trials),
        *_choice_terms(votes, work, symmetric),
        Term("bound_ms", 3 * median, 0.4),
        Term("delay_range_ms", 0.5 * median, 0.4),
        effect("delay", "delay", median, 0.3, value=0.3),
        *(effect(f"bound_{name}", "bound_ms", x) for name, x in features.items()),
        *(effect(f"delay_{name}", "delay", median * x) for name, x in features.items()),
        *(
            replace(term, name=f"delay_{term.name}", sd=0, acts_on="delay", feature=median)
            for term in _time_effects(trials)
        ),
    ]

    def density(rows: Records, inputs: Floats, _: int) -> Floats:
        gain = np.exp(inputs[:, 1])
        strength = inputs[:, 0] * gain
        answers = np.where(rows["answer"] == TIMED_OUT, 1, 2)
        height, by_strength, *others = time_density(rows, strength, inputs[:, 3:]).T / answers
        columns = [height, by_strength * gain, by_strength * strength, 0 * height, *others]
        return _with_choice(rows, inputs, np.column_stack(columns))

    inputs = TIME, "bound_ms", "delay", "delay_range_ms"
    return _process(terms, inputs, density, trials, len(votes))


def _coin(trials: Trials, stimuli: int) -> Stopping:
    """A toss at once, which leaves the response model with only a person's own times."""
    chances = np.full((len(trials.conditions) or 1, stimuli, 1, 2), 0.5)
    return Stopping([chances], np.zeros((stimuli, 3)))


def _time_effects(trials: Trials) -> list[Term]:
    """An effect of each covariate on the whole time, for a model that lacks our parameters."""
    return [*{t.covariate: replace(t, acts_on=TIME) for t in reversed(trials.effects)}.values()]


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
    return [
        effect("lead", "evidence", yes - no, value=1, free=False),
        effect("log_odds", "evidence", log_odds - 2 * (yes - no)),
        *([] if symmetric else [effect("bias", "evidence", 1, 0.1)]),
        Term("gain", 2.5, 0.3),
        *(effect(f"gain_{name}", "gain", x) for name, x in _features(votes, work).items()),
        LAPSE,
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


def _features(votes: Floats, work: Floats, **more: Floats) -> dict[str, Floats]:
    """Standardised. One that never varies becomes 0, so that every model has the same terms."""
    bounces, seconds = np.log1p(work.T[:2])
    named = more | {"bounces": bounces, "seconds": seconds, "undecided": 1 - votes.sum(axis=1)}
    return {name: (x - x.mean()) / (x.std() + 0.01) for name, x in named.items()}


@compiled
def time_density(rows: Records, strength: Floats, inputs: Floats) -> Floats:
    """Each time's density per second, or a time-out's chance, and then its slopes.

    It is that of a diffusion that starts midway between two bounds, plus a uniform delay. With that
    start the time does not depend on which bound is reached. The sums are the large-time series of
    the first passage (Feller, 1968), integrated term by term over the delay.

    Args:
        rows: The trials.
        strength: Drift times bound, with unit noise.
        inputs: The log of a factor on all times, the log of the squared bound in ms, the mean
            delay in ms, and the log of the delay's range.
    """
    results = np.empty((len(rows), 6))
    for trial in range(len(rows)):
        late, unit = rows[trial].answer == TIMED_OUT, np.exp(inputs[trial, 1])
        seconds_a_unit = np.exp(inputs[trial, 0]) * unit / 1000
        time, drift = rows[trial].seconds / seconds_a_unit, min(abs(strength[trial]), _STRONGEST)
        delay, width = inputs[trial, 2] / unit, np.exp(inputs[trial, 3]) / unit
        height = _delayed(time, drift, delay, width, late)
        by_drift = _delayed(time, drift + _NUDGE, delay, width, late) - height
        by_time = _delayed(time * (1 + _NUDGE), drift, delay, width, late) - height
        by_delay = _delayed(time, drift, delay + _NUDGE, width, late) - height
        by_width = _delayed(time, drift, delay, width * (1 + _NUDGE), late) - height
        by_factor = -by_time - (0 if late else height * _NUDGE)
        out, scale = results[trial], (1 if late else 1 / seconds_a_unit) / _NUDGE
        out[0], out[2] = scale * height * _NUDGE, scale * by_factor
        out[1] = scale * by_drift * np.sign(strength[trial]) * (drift < _STRONGEST)
        out[3] = scale * (by_factor - by_delay * delay - by_width)
        out[4], out[5] = scale * by_delay / unit, scale * by_width
    return results


@compiled
def _delayed(time: float, drift: float, delay: float, width: float, late: bool) -> float:
    """The density at a time, or the mass beyond it, given that the press comes after time 0."""
    first, last = delay - width / 2, delay + width / 2
    kept = width
    if first < 0:
        kept = _still_going(-last, drift)[1] - _still_going(-first, drift)[1]
    before, after = _still_going(time - last, drift), _still_going(time - first, drift)
    mass: float = before[1] - after[1] if late else before[0] - after[0]
    return max(mass, 0.0) / max(kept, 1e-12)


@inlined
def _still_going(time: float, drift: float) -> Any:
    """The chance that no bound has been reached, and its integral from this time on."""
    if time < _EARLIEST:
        return 1.0, (math.tanh(drift / 2) / (2 * drift) if drift > 1e-9 else 0.25) - time
    slowest = (drift**2 + math.pi**2) / 2
    term = math.pi * np.exp(drift / 2 - slowest * time) * (1 + np.exp(-drift))
    ratio = step = np.exp(-4 * math.pi**2 * time)
    chance, integral, odd = 0.0, 0.0, 1
    while odd == 1 or abs(term) > 1e-14:
        rate = (drift**2 + (odd * math.pi) ** 2) / 2
        chance += odd * term / rate
        integral += odd * term / rate**2
        term, ratio, odd = -term * ratio, ratio * step, odd + 2
    return chance, integral
