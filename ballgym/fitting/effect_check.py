"""Checking that a formula does not blame its parameter for a change in something else.

A column that raises people's threshold makes them slower, and `base_ms ~ column` alone would put
that down to the base time. So each such column is first weighed as if it were a condition.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ballgym.arrays import Ints
from ballgym.errors import InputError
from ballgym.fitting.candidates import Candidate
from ballgym.fitting.measures import NOISE, RULE
from ballgym.fitting.mixture import Mixture
from ballgym.fitting.trials import TrialsObjective
from ballgym.response.density import PRACTICE
from ballgym.response.effects import Effect, Factor, practice

_LIKELY = 0.5
_PLAUSIBLE = 0.2
_TIMES = ("base_ms", "simulation_ms")
_MOST_LEVELS = 3
_WORDS = {RULE: "the stopping rule", NOISE: "the noise of the simulations"}


def missing_formulas(objective: TrialsObjective, candidates: Sequence[Candidate]) -> list[str]:
    """Return formulas for the times that follow an effect's column, but have no effect of it yet.

    Raises:
        InputError: If the rule or the noise may follow such a column, which no formula can express.
    """
    timed = objective.timed
    effects = [Effect.named(name) for name in timed.template.effects]
    table = timed.table.assign(**{PRACTICE: practice(timed.table)})
    factors = dict.fromkeys(factor for effect in effects for factor in effect.factors)
    columns = dict.fromkeys(factor.column for factor in factors if factor.column in table)
    columns.pop(timed.template.condition, None)
    if not columns:
        return []

    # Only the largest condition is used, so that the conditions' differences play no part.
    is_used = (table["condition_index"] == table["condition_index"].mode()[0]).to_numpy()
    table = table[is_used]
    trials = timed.trials.take(is_used).in_conditions((), np.zeros(len(table), int))
    candidate = next(candidate for candidate in candidates if candidate.eligible)
    model = objective.fit_trials(candidate, trials, None).model
    candidate = replace(candidate, model=model)

    formulas = []
    for column in columns:
        levels = _levels(table, [factor for factor in factors if factor.column == column])
        if not levels.any():
            continue
        split = trials.in_conditions([str(level) for level in range(levels.max() + 1)], levels)
        mixture = Mixture(objective.components(candidate, split), split, timed.seed)
        _refuse_other_causes(mixture, column, is_labelled=Factor(column) not in factors)
        named = {effect.parameter for effect in effects if _is_main_effect(effect, column)}
        unnamed = [parameter for parameter in _TIMES if parameter not in named]
        # A change of rule looks much like one of time, so the two count together here.
        if unnamed and mixture.probability_of(RULE, NOISE, *unnamed) > _LIKELY:
            formulas.append(f"{max(unnamed, key=mixture.probability_of)} ~ `{column}`")
    return formulas


def _levels(table: pd.DataFrame, factors: Sequence[Factor]) -> Ints:
    """Number each row by its label in a column, or by its half of a column of numbers."""
    if factors[0].label is not None:
        indicators = np.array([factor.values(table) for factor in factors])
        values = np.arange(1.0, len(factors) + 1) @ indicators
    else:
        values = factors[0].values(table)
        if len(np.unique(values)) > _MOST_LEVELS:
            middle = np.median(values)
            values = values > middle if middle < values.max() else values == middle
    _, levels = np.unique(values, return_inverse=True)
    return levels


def _is_main_effect(effect: Effect, column: str) -> bool:
    return [factor.column for factor in effect.factors] == [column]


def _refuse_other_causes(mixture: Mixture, column: str, *, is_labelled: bool) -> None:
    """Refuse a column that probably changes something, which may well be the rule or the noise.

    A formula would give the whole change to a time, with an interval that leaves those out. So it
    is not enough that a time is the likelier cause.
    """
    probability = mixture.probability_of(RULE, NOISE)
    changes_something = mixture.probability_of(RULE, NOISE, *_TIMES) > _LIKELY
    if probability <= _PLAUSIBLE or not changes_something:
        return
    cause = max(_WORDS, key=mixture.probability_of)
    remedy = f"use --condition {column}"
    if not is_labelled:
        remedy = f"give --condition this column, or one that sorts {column} into a few levels"
    raise InputError(
        f"The column {column!r} may change {_WORDS[cause]} (probability "
        f"{min(probability, 0.99):.2f}), which --effect would blame on another parameter; {remedy}."
    )
