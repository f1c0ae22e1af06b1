"""Effects: what a covariate of the trials, or of the people, does to a parameter.

An effect is named like `base_ms ~ load=high:age`. Its covariate is a product of factors, each a
column of numbers or the indicator of one label. An effect with no `~` acts on the whole time.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballgym.arrays import Floats
from ballgym.errors import InputError, check_choice
from ballgym.response.density import PARAMETERS, TIME
from ballgym.response.terms import EFFECT_SD, Term
from ballgym.response.trials import TIMED_OUT, Trials
from ballgym.tables.cells import folded

_SHARES = ("lapse", "lapse_per_bounce", "stray")
"""The parameters whose effects add to their log odds. Effects on the others add to their logs."""

_SD_BETWEEN_PEOPLE = 0.2


class Factor(NamedTuple):
    """A column of numbers, or with a `label` the indicator of that label in the column."""

    column: str
    label: str | None = None

    def __str__(self) -> str:
        return self.column if self.label is None else f"{self.column}={self.label}"

    def values(self, table: pd.DataFrame) -> Floats:
        """Return its value in each row of a table."""
        if self.label is not None:
            codes, labels = pd.factorize(table[self.column], use_na_sentinel=False)
            matches = [folded(label) == folded(self.label) for label in labels]
            return np.array(matches, float)[codes]
        numbers = pd.to_numeric(table[self.column], errors="coerce").to_numpy(float)
        gaps = int((~np.isfinite(numbers)).sum())
        if gaps:
            raise InputError(
                f"The column {self.column!r} has an effect, and {gaps:,} of its cells are empty or "
                "no number; fill them in, or choose the other rows with --where."
            )
        return numbers


class Effect(NamedTuple):
    """The parameter that an effect acts on, and the name of its covariate."""

    parameter: str
    covariate: str

    @classmethod
    def named(cls, name: str) -> "Effect":
        """Return the effect that has this name."""
        parameter, _, covariate = name.rpartition(" ~ ")
        return cls(check_parameter(parameter or TIME), covariate)

    @property
    def factors(self) -> list[Factor]:
        """The factors whose product is the covariate."""
        factors = []
        for text in self.covariate.split(":"):
            column, equals, label = text.partition("=")
            factors.append(Factor(column, label if equals else None))
        return factors


def check_parameter(name: str) -> str:
    """Return the name, if it is that of a parameter that can have effects."""
    allowed = [TIME, *(parameter for parameter in PARAMETERS if parameter != "stray_ms")]
    return check_choice("an effect's parameter", name, allowed)


def trials_of(
    table: pd.DataFrame,
    effects: Iterable[str],
    centres: Mapping[str, float],
    conditions: tuple[str, ...] = (),
) -> Trials:
    """Return a table's trials, with a term for each effect.

    Args:
        table: Has `person` and `stimulus_index`, the covariates' columns, and perhaps
            `condition_index`, `response` (NaN for a time-out) and `seconds`.
        effects: Their names.
        centres: What is subtracted from each factor. One that the table lacks is at its centre.
    """
    by_name = {name: Effect.named(name) for name in effects}
    covariates = {
        effect.covariate: _covariate(effect, table, centres) for effect in by_name.values()
    }
    trials = Trials.of(
        person=table["person"],
        stimulus=table["stimulus_index"],
        answer=table["response"].fillna(TIMED_OUT) if "response" in table else 0,
        seconds=table.get("seconds", 1),
        condition=table.get("condition_index", 0),
        covariates=covariates,
    )
    terms = [
        _term(name, effect, covariates[effect.covariate], trials)
        for name, effect in by_name.items()
    ]
    return replace(trials, conditions=conditions, effects=tuple(terms))


def practice(table: pd.DataFrame) -> Floats:
    """Return the log of each trial's place in its person's whole sequence, less that log's mean.

    It is 0 where `trial` does not give the place, since the order of rows means nothing.
    """
    if "trial" not in table:
        return np.zeros(len(table))
    logs = pd.Series(np.log(table.groupby("person")["trial"].rank()))
    centred = logs - logs.groupby(table["person"]).transform("mean")
    return centred.fillna(0).to_numpy()


def _covariate(effect: Effect, table: pd.DataFrame, centres: Mapping[str, float]) -> Floats:
    """Return the product of an effect's centred factors, in each row of a table."""
    product = np.ones(len(table))
    for factor in effect.factors:
        if factor.column not in table:
            return np.zeros(len(table))
        product *= factor.values(table) - centres.get(str(factor), 0)
    return product


def _term(name: str, effect: Effect, values: Floats, trials: Trials) -> Term:
    """Return an effect's term, with priors that suit the spread of its covariate's `values`.

    They are priors on the effect of a typical step: between two labels, or two SDs of a number.
    """
    has_two_values = np.isin(values, [values.min(), values.max()]).all()
    step = float(np.ptp(values) if has_two_values else 2 * values.std())
    varies = step > 0
    per_step = 1 / step if varies else 1.0
    return Term(
        name,
        value=0.0,
        sd=_SD_BETWEEN_PEOPLE * per_step if trials.vary_within_people(values) else 0.0,
        scale="linear",
        free=varies,
        acts_on=effect.parameter,
        covariate=effect.covariate,
        prior_sd=EFFECT_SD["logit" if effect.parameter in _SHARES else "log"] * per_step,
    )
