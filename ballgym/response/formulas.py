"""From a user's `--condition` and `--effect` to the response model that a fit fills in."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from ballgym.data.people import People
from ballgym.errors import InputError, check_choice
from ballgym.response.density import BY_CONDITION, PRACTICE
from ballgym.response.effects import Factor, check_parameter
from ballgym.response.model import Response
from ballgym.tables.cells import folded

MAX_EFFECTS = 24

# Only these formulas reach formulaic, which would run any Python that it found in one.
_COLUMN = r"\s*(`[^`:=]+`|[^\W\d][\w.]*)\s*"
_FORMULA = re.compile(rf"\s*(?P<parameter>\w+)\s*~(?P<columns>{_COLUMN}([+:*]{_COLUMN}){{0,7}})")
_NEVER_COVARIATES = ["participant", "stimulus_index", "response", "rt_ms"]


def template_of(people: People, condition: str | None, formulas: Sequence[str]) -> Response:
    """Return a response model with only the conditions, the effects, and each factor's mean."""
    assert people.trials is not None
    condition = people.find_column(condition) if condition else ""
    effects: dict[str, float] = {}
    centres: dict[str, float] = {}
    for formula in formulas:
        parameter, terms = _parse(formula)
        for names in terms:
            columns = sorted(_find_column(people, name) for name in names)
            if columns == [condition] and parameter in BY_CONDITION:
                continue  # It differs by the condition anyway.
            for factors in product(*(_factors(people, column) for column in columns)):
                effects[f"{parameter} ~ {':'.join(map(str, factors))}"] = 0.0
                for factor in factors:
                    if factor.column not in _built_in_covariates(people):
                        centres[str(factor)] = float(factor.values(people.trials).mean())
    if len(effects) > MAX_EFFECTS:
        raise InputError(f"The formulas make {len(effects)} effects; keep to {MAX_EFFECTS}.")

    conditions = {name: Response() for name in people.labels(condition)} if condition else {}
    if len(conditions) == 1:
        raise InputError(f"The column {condition!r} has one value; leave out --condition.")
    return Response(effects=effects, centres=centres, condition=condition, conditions=conditions)


def _parse(formula: str) -> tuple[str, list[list[str]]]:
    """Return a formula's parameter, and the names of the columns in each of its terms."""
    from formulaic import Formula  # It is slow to load.

    match = _FORMULA.fullmatch(str(formula))
    if not match:
        raise InputError(
            f"The effect {formula!r} cannot be read; give a parameter, ~, and up to eight columns "
            "joined by +, : or *, as in 'base_ms ~ load * age'. Put a name with spaces in `ticks`."
        )
    terms = Formula(f"0 + {match['columns']}")
    columns = [[factor.expr for factor in term.factors] for term in terms]
    return check_parameter(match["parameter"]), columns


def _built_in_covariates(people: People) -> list[str]:
    """Return the covariates that need no column, and are already centred as they should be."""
    return [PRACTICE, *people.stimuli.time_covariates()]


def _find_column(people: People, name: str) -> str:
    """Return the covariate or the column of the data that is spelt like `name`."""
    assert people.trials is not None
    known = [*people.trials.columns.difference(_NEVER_COVARIATES), *_built_in_covariates(people)]
    alike = [column for column in known if folded(column) == folded(name)]
    if len(alike) == 1:
        return str(alike[0])
    return check_choice("an effect's column", name, known)


def _factors(people: People, column: str) -> list[Factor]:
    """Return a column of numbers as it is, or else an indicator of each label but the first."""
    table = people.trials
    assert table is not None
    if column in _built_in_covariates(people):
        return [Factor(column)]
    is_number = pd.to_numeric(table[column], errors="coerce").notna()
    if is_number.mean() > 0.5:
        factors = [Factor(column)]
    else:
        factors = [Factor(column, label) for label in people.labels(column)[1:]]
    if not factors or not np.ptp(factors[0].values(table)):
        raise InputError(f"The column {column!r} has one value, so it can have no effect.")
    if any(":" in str(factor) for factor in factors):
        raise InputError(f"The column {column!r} has a colon in a label; write that another way.")
    return factors
