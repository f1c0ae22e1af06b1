"""Effects: what a covariate of the trials, or of the people, does to a parameter.

An effect is named like `base_ms ~ load=high:age`. Its covariate is a product of columns, each a
number or an indicator of one label. One that has no parameter in its name acts on the whole time.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from ballgym.arrays import Floats
from ballgym.data.people import People
from ballgym.errors import InputError, check_choice
from ballgym.response.density import BY_CONDITION, INPUTS, PRACTICE, TIME
from ballgym.response.model import Response
from ballgym.response.process import EFFECT_SD, TIMED_OUT, Term, Trials
from ballgym.tables.cells import folded

_SD_BETWEEN_PEOPLE = 0.2

MAX_EFFECTS = 24
_NAME = r"\s*(`[^`:=]+`|[^\W\d][\w.]*)\s*"
_FORMULA = re.compile(rf"\s*(\w+)\s*~({_NAME}([+:*]{_NAME}){{0,7}})")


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


def template_of(people: People, condition: str | None, formulas: Sequence[str]) -> Response:
    """A response model that has only the conditions and the effects, with each covariate's mean."""
    effects: dict[str, float] = {}
    centres: dict[str, float] = {}
    for parameter, columns in (each for formula in formulas for each in _terms(formula)):
        if columns != [condition] or parameter not in BY_CONDITION:  # Those differ by it anyway.
            for parts in product(*(_parts(people, each, centres) for each in columns)):
                effects[f"{parameter} ~ {':'.join(parts)}"] = 0.0
    if len(effects) > MAX_EFFECTS:
        raise InputError(f"The formulas make {len(effects)} effects; keep to {MAX_EFFECTS}.")
    conditions = {name: Response() for name in people.labels(condition)} if condition else {}
    if len(conditions) == 1:
        raise InputError(f"The column {condition!r} has one value; leave out --condition.")
    return Response(
        effects=effects, centres=centres, condition=condition or "", conditions=conditions
    )


def _terms(formula: str) -> Iterator[tuple[str, list[str]]]:
    """The parameter, with the columns of each term. Nothing in the formula is evaluated."""
    from formulaic import Formula  # Slow to load.

    if not (match := _FORMULA.fullmatch(str(formula))):
        raise InputError(
            f"The effect {formula!r} cannot be read; give a parameter, ~, and up to eight columns "
            "joined by +, : or *, as in 'base_ms ~ load * age'. Put a name with spaces in `ticks`."
        )
    parameter = split(f"{match[1]} ~ ")[0]
    for term in Formula(f"0 + {match[2]}"):
        yield parameter, sorted(factor.expr for factor in term.factors)


def _parts(people: People, column: str, centres: dict[str, float]) -> list[str]:
    """A column of numbers as it is, or an indicator of each of its labels but the first."""
    table = people.trials
    assert table is not None
    if column in (own := [PRACTICE, *people.stimuli.time_covariates()]):
        return [column]
    others = table.columns.difference(["participant", "stimulus_index", "response", "rt_ms"])
    check_choice("an effect's column", column, [*others, *own])
    has_numbers = pd.to_numeric(table[column], errors="coerce").notna().mean() > 0.5
    parts = [column] if has_numbers else [f"{column}={x}" for x in people.labels(column)[1:]]
    if not parts or not np.ptp(column_of(table, parts[0])):
        raise InputError(f"The column {column!r} has one value, so it can have no effect.")
    if any(":" in each for each in parts):
        raise InputError(f"The column {column!r} has a colon in a label; write that another way.")
    centres |= {each: float(column_of(table, each).mean()) for each in parts}
    return parts
