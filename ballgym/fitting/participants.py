"""What the posterior says of each person: their policy, and how much they simulate."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Ints
from ballgym.fitting.components import Component
from ballgym.fitting.measures import SIMULATIONS
from ballgym.fitting.mixture import TAIL, Mixture
from ballgym.fitting.policies import Policy, Values
from ballgym.response.trials import Trials
from ballgym.results import Z_95

_LEAST_PROBABILITY_SHOWN = 0.0005


def participant_rows(
    mixture: Mixture, best: Component, trials: Trials, describe: Callable[[Policy], Values]
) -> pd.DataFrame:
    """Return a row for each `person` in each of their conditions.

    Such a pair is a cell. Below, an option is one strategy of one component, and each person has a
    probability of each option.

    Args:
        best: The component that gives each person's values of the response model.
        describe: Gives the columns that describe a policy.
    """
    table = best.group.by_person(trials)
    person = table["person"].to_numpy()
    condition = table["condition_index"].to_numpy()
    codes = trials.rows["person"] * trials.condition_count + trials.rows["condition"]
    _, cell_of_trial = np.unique(codes, return_inverse=True)

    by_component = [part.by_person(trials, cell_of_trial) for part in mixture.components]
    means = np.vstack([simulations.mean for simulations in by_component])
    sds = np.vstack([simulations.sd for simulations in by_component])
    weights = np.vstack(
        [
            weight * part.joint.weights[:, person]
            for weight, part in zip(mixture.weights, mixture.components, strict=True)
        ]
    )
    policies = _policy_probabilities(mixture, weights, condition)
    likeliest: list[Any] = policies.idxmax().tolist()
    descriptions = {policy: describe(policy) for policy in set(likeliest)}

    columns = [
        table[["person", "condition_index"]],
        pd.DataFrame([descriptions[policy] for policy in likeliest]),
        pd.Series((weights * means).sum(axis=0), name=SIMULATIONS),
        pd.Series(_intervals(means, sds, weights).tolist(), name=f"{SIMULATIONS}_interval"),
        table.drop(columns=["person", "condition_index", SIMULATIONS]),
        pd.Series(_by_name(policies), name="policy_chances"),
    ]
    return pd.concat(columns, axis=1)


def _intervals(means: Floats, sds: Floats, weights: Floats) -> Floats:
    """Return each cell's 95% interval, as [cell, 2], from arrays [option, cell].

    It spans the options in the central 95% of the probability, and the outer ones' own intervals.
    """
    cells = np.arange(means.shape[1])
    order = np.argsort(means, axis=0)
    cumulative = np.take_along_axis(weights, order, axis=0).cumsum(axis=0)
    lowest = order[(cumulative < TAIL).sum(axis=0), cells]
    highest = order[(cumulative < 1 - TAIL).sum(axis=0), cells]
    low = means[lowest, cells] - Z_95 * sds[lowest, cells]
    high = means[highest, cells] + Z_95 * sds[highest, cells]
    return np.column_stack([low.clip(0), high])


def _policy_probabilities(mixture: Mixture, weights: Floats, condition: Ints) -> pd.DataFrame:
    """Return the probability of each policy (a row) in each cell (a column)."""
    options = [strategy for part in mixture.components for strategy in part.fit.strategies]
    policies = list(dict.fromkeys(policy for strategy in options for policy in strategy))
    rows = np.array([[policies.index(policy) for policy in strategy] for strategy in options])
    probabilities = np.zeros((len(policies), len(condition)))
    np.add.at(probabilities, (rows[:, condition], np.arange(len(condition))), weights)
    return pd.DataFrame(probabilities, pd.Index(policies, dtype=object))


def _by_name(policies: pd.DataFrame) -> list[dict[str, float]]:
    """Return each cell's probabilities by the policies' names, with the likeliest first."""
    by_name = policies.groupby(np.array([policy.name for policy in policies.index])).sum()
    cells = []
    for _, probabilities in by_name.items():
        shown = probabilities[probabilities >= _LEAST_PROBABILITY_SHOWN]
        cells.append(shown.round(3).sort_values(ascending=False).to_dict())
    return cells  # type: ignore[return-value]
