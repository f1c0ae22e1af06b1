"""Effects: what a covariate of the trials, or of the people, does to a parameter.

An effect is named like `base_ms ~ load=high:age`. Its covariate is a product of columns, each a
number or an indicator of one label. One that has no parameter in its name acts on the whole time.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ballgym.arrays import Floats
from ballgym.data.tables.cells import folded
from ballgym.errors import InputError, check_choice
from ballgym.response.density import INPUTS, TIME
from ballgym.response.process import EFFECT_SD, TIMED_OUT, Term, Trials

PRACTICE = "practice"
_SD_BETWEEN_PEOPLE = 0.2


def trials_of(
    table: pd.DataFrame,
    effects: Iterable[str],
    centres: Mapping[str, float],
    conditions: tuple[str, ...] = (),
) -> Trials:
    """A table's trials, with a term for each effect.

    Args:
        table: Has `person` and `stimulus_index`, the covariates' columns, and perhaps
            `condition_index`, `response` (NaN for a time-out) and `seconds`.
        centres: What is taken off a column. One that the table lacks is at its centre.
    """
    parts = {name: split(name) for name in effects}
    columns = {covariate: _covariate(table, covariate, centres) for _, covariate in parts.values()}
    answers = table["response"].fillna(TIMED_OUT) if "response" in table else 0
    given = answers, table.get("seconds", 1), table.get("condition_index", 0)
    trials = Trials.of(table["person"], table["stimulus_index"], *given, columns)
    terms = (_term(name, *part, columns[part[1]], trials) for name, part in parts.items())
    return replace(trials, conditions=conditions, effects=tuple(terms))


def split(effect: str) -> tuple[str, str]:
    """The parameter that an effect acts on, and its covariate."""
    parameter, _, covariate = effect.rpartition(" ~ ")
    return check_choice("an effect's parameter", parameter or TIME, [*INPUTS, "stray"]), covariate


def practice(table: pd.DataFrame) -> Floats:
    """The log of each trial's place among its person's, less its mean. Row order means nothing."""
    if "trial" not in table:
        return np.zeros(len(table))
    logs = pd.Series(np.log(table.groupby("person")["trial"].rank()))
    return (logs - logs.groupby(table["person"]).transform("mean")).fillna(0).to_numpy()


def column_of(table: pd.DataFrame, part: str) -> Floats:
    """One factor of a covariate: a column's numbers, or for `column=label` its indicator."""
    column, equals, label = part.partition("=")
    if equals:
        codes, labels = pd.factorize(table[column], use_na_sentinel=False)
        return np.array([folded(each) == folded(label) for each in labels], float)[codes]
    numbers = pd.to_numeric(table[column], errors="coerce").to_numpy(float)
    if gaps := int((~np.isfinite(numbers)).sum()):
        raise InputError(
            f"The column {column!r} has an effect, and {gaps:,} of its cells are empty or no "
            "number; fill them in, or choose the other rows with --where."
        )
    return numbers


def _covariate(table: pd.DataFrame, name: str, centres: Mapping[str, float]) -> Floats:
    values = np.ones(len(table))
    for part in name.split(":"):
        is_there = part.partition("=")[0] in table
        values *= column_of(table, part) - centres.get(part, 0) if is_there else 0
    return values


def _term(name: str, parameter: str, covariate: str, values: Floats, trials: Trials) -> Term:
    """Its priors are for a step between two labels, or of two SDs in a number."""
    has_two_values = np.isin(values, [values.min(), values.max()]).all()
    step = float(np.ptp(values) if has_two_values else 2 * values.std())
    size = EFFECT_SD["logit" if parameter.startswith(("lapse", "stray")) else "log"] / (step or 1)
    sd = _SD_BETWEEN_PEOPLE / (step or 1) * trials.vary_within_people(values)
    return Term(name, 0.0, sd, "linear", step > 0, parameter, 1.0, covariate, size)
