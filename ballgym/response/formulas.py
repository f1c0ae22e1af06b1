"""From a user's `--condition` and `--effect` to the terms that a fit has."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from ballgym.data.people import People
from ballgym.errors import InputError, check_choice
from ballgym.response.density import BY_CONDITION
from ballgym.response.effects import PRACTICE, column_of, split
from ballgym.response.model import Response

MAX_EFFECTS = 24
_NAME = r"\s*(`[^`:=]+`|[^\W\d][\w.]*)\s*"
_FORMULA = re.compile(rf"\s*(\w+)\s*~({_NAME}([+:*]{_NAME}){{0,7}})")


def layout_of(people: People, condition: str | None, formulas: Sequence[str]) -> Response:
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
