"""What a fit found, in sentences that need no manual."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ballgym.data.people import People
from ballgym.fitting.measures import NOISE, ORDER, RULE, SIMULATIONS, STIMULI, SURE
from ballgym.response.density import PRACTICE, TIME
from ballgym.response.effects import Effect, Factor
from ballgym.results import number, with_span
from ballgym.tables.cells import folded


class _Wording(NamedTuple):
    """How one measure of a condition is spoken of.

    Attributes:
        cause: The name, in a fit's `causes`, of what this measure shows.
        thing: That cause in words.
        label: The measure's row in a table, with its unit.
        rise: What a condition did if it raised the measure. `{}` is the amount.
        fall: Likewise, if it lowered it.
        scale: What the measure is multiplied by, to be in that unit.
    """

    cause: str
    thing: str
    label: str
    rise: str
    fall: str
    digits: int
    scale: float = 1


_WORDINGS = {
    SIMULATIONS: _Wording(
        RULE,
        "the stopping rule",
        "simulations a trial (set by the rule)",
        "added {} simulations a trial",
        "took away {} simulations a trial",
        digits=1,
    ),
    NOISE: _Wording(
        NOISE,
        "the noise in the simulations",
        "simulations that mislead, % (noise)",
        "made the simulations noisier, so that {} more in 100 gave the wrong answer",
        "made the simulations less noisy, so that {} fewer in 100 gave the wrong answer",
        digits=1,
        scale=100,
    ),
    "simulation_ms": _Wording(
        "simulation_ms",
        "the time of a simulation",
        "time of a simulation, ms",
        "added {} ms to each simulation",
        "took {} ms off each simulation",
        digits=0,
    ),
    "base_ms": _Wording(
        "base_ms",
        "the base time",
        "base time, ms",
        "added {} ms to the base time (the time not spent simulating)",
        "took {} ms off the base time (the time not spent simulating)",
        digits=0,
    ),
    "lapse": _Wording(
        "lapse",
        "the share of guesses",
        "answers that are guesses, %",
        "added {} guesses in 100 answers",
        "took away {} guesses in 100 answers",
        digits=1,
        scale=100,
    ),
    "rt_noise": _Wording(
        "rt_noise",
        "the scatter of the times",
        "scatter of the times, relative to their length",
        "added {} to the SD of the log times",
        "took {} off the SD of the log times",
        digits=2,
    ),
}

_CONFOUNDS = {
    ORDER: "always came in the same order",
    STIMULI: "share no stimulus",
}
_CONFOUNDED_CAUSES = {
    ORDER: "warming up, practice or tiredness",
    STIMULI: "a difference between their stimuli",
}
# For each parameter, how a sentence on its effect begins, and the words for a rise and a fall.
_SUBJECTS = {
    TIME: ("Answers were", "slower", "quicker"),
    "base_ms": ("The base time (the time not spent simulating) was", "longer", "shorter"),
    "simulation_ms": ("Each simulation was", "slower", "quicker"),
    "per_bounce": ("The time of a simulated bounce was", "longer", "shorter"),
    "per_second": ("The time of a simulated second was", "longer", "shorter"),
    "shift_ms": ("The shift of the times was", "larger", "smaller"),
    "rt_noise": ("The scatter of the times was", "larger", "smaller"),
    "lapse": ("The odds of a guess were", "higher", "lower"),
    "lapse_per_bounce": ("The odds of a guess at each bounce were", "higher", "lower"),
    "stray": ("The odds of a stray press were", "higher", "lower"),
}
_BLAMED = 0.5
_STEEPEST_SLOPE = 3
_WIDEST_LAPSE_CONTRAST = 2
"""A contrast of lapses says nothing if its interval is this many times as wide as either rate."""


@dataclass(frozen=True)
class ConditionFindings:
    """What a fit found of some conditions. The fields are a `Fit`'s, with `conditions` by name."""

    conditions: pd.DataFrame
    reference: str
    within_people: bool
    confounded_with: Sequence[str]
    nothing_differs: float
    causes: Mapping[str, float]
    contrasts: pd.DataFrame

    def sentences(self) -> list[str]:
        """Return any warning of a confound, then what each condition did, and how sure that is."""
        said = [self._on_confounds()] if self.confounded_with else []
        design = "within" if self.within_people else "between"
        if self.nothing_differs >= 1 - SURE:
            names = listed(list(self.conditions.index))
            said.append(
                f"No difference is established between {names}, compared {design} people: the "
                f"probability that nothing differs is {probability(self.nothing_differs)}."
            )
        else:
            said += [self._on_condition(name) for name in self._others]
            whatever = ", whatever the reason" if self.confounded_with else ""
            said.append(
                f"The probability that something differs is {probability(1 - self.nothing_differs)}"
                f", compared {design} people{whatever}. {self._on_causes()}"
            )
        if NOISE not in self.causes:
            said[-1] += " The noise in the simulations was held, so it could not differ."
        return said

    def table(self) -> pd.DataFrame:
        """Return each measure in each condition, and its contrasts with the reference."""
        rows = []
        for measure in self.contrasts["measure"].unique():
            wording = _WORDINGS[measure]
            row = {"measure": wording.label}
            for name in [self.reference, *self._others]:
                value = wording.scale * self.conditions[measure][name]
                # A condition may itself be called "measure".
                row[f"{name} " if name == "measure" else name] = number(value, wording.digits)
            for name in self._others:
                difference, *interval = self._contrast(measure, name)
                text = with_span(difference, interval, "+", wording.digits)
                row[f"{name} minus {self.reference}"] = (
                    "too uncertain to compare" if self._is_too_wide(measure, name) else text
                )
            rows.append(row)
        return pd.DataFrame(rows)

    @property
    def _others(self) -> list[str]:
        return [name for name in self.conditions.index if name != self.reference]

    def _contrast(self, measure: str, condition: str) -> tuple[float, float, float]:
        """Return a condition's difference from the reference, and its interval, in words' units."""
        rows = self.contrasts[self.contrasts["measure"] == measure]
        index = rows["conditions"].tolist().index([self.reference, condition])
        low, high = rows["interval"].iloc[index]
        scale = _WORDINGS[measure].scale
        return scale * rows["difference"].iloc[index], scale * low, scale * high

    def _is_too_wide(self, measure: str, condition: str) -> bool:
        if measure != "lapse":
            return False
        _, low, high = self._contrast(measure, condition)
        larger = (
            _WORDINGS[measure].scale * self.conditions[measure][[self.reference, condition]].max()
        )
        return bool(low < 0 < high and high - low > _WIDEST_LAPSE_CONTRAST * larger)

    def _on_confounds(self) -> str:
        facts = " and ".join(_CONFOUNDS[name] for name in self.confounded_with)
        causes = ", or from ".join(_CONFOUNDED_CAUSES[name] for name in self.confounded_with)
        subject = "The conditions" if len(self.conditions) == 2 else "Some of the conditions"
        return f"{subject} {facts}, so this study cannot tell their effect from {causes}."

    def _on_condition(self, name: str) -> str:
        changes = []
        for measure in self._blamed_measures():
            if name in self._conditions_that_changed(measure):
                wording = _WORDINGS[measure]
                difference, low, high = self._contrast(measure, name)
                if difference >= 0:
                    amount = with_span(difference, (low, high), digits=wording.digits)
                    change = wording.rise.format(amount)
                else:
                    amount = with_span(-difference, (-high, -low), digits=wording.digits)
                    change = wording.fall.format(amount)
                changes.append(f"probably {change}" if low < 0 < high else change)
        if not changes:
            return f"Compared with {self.reference}, {name} made no one change that is clear."
        subject = f"{name} (or what came with it)" if self.confounded_with else name
        return f"Compared with {self.reference}, {subject} {', and '.join(changes)}."

    def _blamed_measures(self) -> list[str]:
        return [
            measure
            for measure, wording in _WORDINGS.items()
            if self.causes.get(wording.cause, 0) > _BLAMED
        ]

    def _conditions_that_changed(self, measure: str) -> list[str]:
        """Return those whose interval excludes 0, or if none does, the one that comes nearest."""
        clearness = {}
        for name in self._others:
            _, low, high = self._contrast(measure, name)
            # This is over 1 just when both ends have one sign.
            clearness[name] = abs(low + high) / max(high - low, 1e-12)
        clear = [name for name, value in clearness.items() if value > 1]
        return clear or [max(clearness, key=clearness.__getitem__)]

    def _on_causes(self) -> str:
        """Return the probability of each cause that has a fair chance, with the likeliest first."""
        things = {wording.cause: wording.thing for wording in _WORDINGS.values()}
        ranked = sorted(self.causes, key=lambda cause: -self.causes[cause])
        likely = [cause for cause in ranked if self.causes[cause] >= 0.1] or ranked[:1]
        parts = [f"{probability(self.causes[cause])} for {things[cause]}" for cause in likely]
        if len(likely) < len(ranked):
            parts.append("under 0.10 for anything else")
        return f"Taking each cause in turn, the probability that it differs is {listed(parts)}."


def on_effect(name: str, slope: float, interval: Sequence[float], people: People) -> str:
    """Return an effect as a percentage, such as "1.3% slower for each year of age"."""
    effect = Effect.named(name)
    subject, more, less = _SUBJECTS[effect.parameter]
    size, step = _step_of(effect.factors, slope, people)
    percent, low, high = 100 * np.expm1(size * np.array([slope, *interval]))
    # The larger end gets two significant digits.
    digits = max(0, 1 - math.floor(math.log10(max(abs(low), abs(high), 1e-9))))
    if low <= 0 <= high:
        ends = f"from {number(-low, digits)}% {less} to {number(high, digits)}% {more}"
        return f"{subject} not clearly different {step}: {ends}."
    smallest, largest = sorted([abs(low), abs(high)])
    ends = f"[{number(smallest, digits)}%, {number(largest, digits)}%]"
    return f"{subject} {number(abs(percent), digits)}% {ends} {more if low > 0 else less} {step}."


def _step_of(factors: Sequence[Factor], slope: float, people: People) -> tuple[float, str]:
    """Return the change in a covariate for which its effect is stated, as a size and in words."""
    column, label = factors[0]
    if len(factors) == 1 and label is not None:
        return 1, f"when {column} was {label} than when it was {people.labels(column)[0]}"
    if factors == [Factor(PRACTICE)]:
        return math.log(2), "for each doubling of the trials done"

    what = column
    if len(factors) > 1:
        names = [str(factor).replace("=", " being ") for factor in factors]
        what = f"the interaction of {listed(names)}, beyond their separate effects"
    if abs(slope) > _STEEPEST_SLOPE:  # A whole unit would be far beyond the data.
        size = 10.0 ** -math.ceil(math.log10(abs(slope)))
        return size, f"for each {size:g} of {what}"
    return 1, f"for each {'year' if folded(what) == 'age' else 'unit'} of {what}"


def on_families(chosen: str, probabilities: Mapping[str, float]) -> str:
    """Return a sentence on which kind of rule fitted best, and whether the data settle that."""
    if probabilities[chosen] > SURE:
        return f"The best-fitting kind of stopping rule is {chosen}."
    ranked = sorted(probabilities, key=lambda name: -probabilities[name])
    shown = [name for name in ranked if probabilities[name] >= 0.01 or name == chosen]
    parts = [f"{probability(probabilities[name])} for {name}" for name in shown]
    return (
        f"The best-fitting kind of stopping rule is {chosen}, but the data do not settle that. "
        f"Estimates are averaged over the kinds, whose probabilities are {listed(parts)}."
    )


def on_policies(by_condition: Mapping[Any, str]) -> str:
    """Return a sentence that names each condition's commonest policy."""
    conditions: dict[str, list[str]] = {}
    for condition, policy in by_condition.items():
        conditions.setdefault(policy, []).append(condition)
    if len(conditions) == 1:
        return f"In the best fit, people stop like {explained(*conditions)} in every condition."
    parts = [f"like {explained(policy)} in {listed(names)}" for policy, names in conditions.items()]
    return f"In the best fit, people stop {', and '.join(parts)}."


def explained(policy: str) -> str:
    """Return a policy's name, with what it does if it is one of the simplest."""
    meanings = {
        r"sprt:(\d+)": r"until one answer leads by \1",
        r"capped:(\d+),(\d+)": r"until one answer leads by \1, or \2 times at most",
    }
    for pattern, meaning in meanings.items():
        match = re.fullmatch(pattern, policy)
        if match:
            return f"{policy} (simulating {match.expand(meaning)})"
    return policy


def counted(names: Sequence[str]) -> str:
    """Return the distinct names, each with how often it occurs, and the commonest first."""
    return "; ".join(f"{name} ({count})" for name, count in Counter(names).most_common())


def listed(items: Sequence[str]) -> str:
    """Return "a", "a and b", or "a, b and c"."""
    *first, last = items
    return f"{', '.join(first)} and {last}" if first else last


def probability(value: float) -> str:
    """Return a probability to two decimals, but never as 0 or 1."""
    if value > 0.99:
        return "over 0.99"
    return "under 0.01" if value < 0.01 else f"{value:.2f}"
