"""What truly differs between the conditions of a simulated study."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ballgym.fitting.measures import NOISE, RULE, SIMULATIONS
from ballgym.response.density import stack_chances
from ballgym.scoring.behaviour import ChoiceBehaviour
from ballgym.simulated_people.participants import Participants

NEGLIGIBLE = 0.01
"""A smaller difference counts as none. It is a proportion or, for a probability, a difference."""

_PARTS_OF_A_SIMULATION = ("per_bounce", "per_second")
_WORDS = {
    NOISE: "the model's noise",
    RULE: "the stopping rule",
    SIMULATIONS: "the mean number of simulations",
    "simulation_ms": "the time of a simulation with its bounces",
    "base_ms": "the base time",
    "lapse": "the lapse rate",
    "rt_noise": "the SD of log RT",
}


@dataclass(frozen=True)
class Difference:
    """Something that truly differs, between the two conditions that are furthest apart in it.

    Attributes:
        conditions: Those two, in the study's order.
        values: The true value in each, if the measure is one number.
    """

    measure: str
    conditions: tuple[str, str]
    values: tuple[float, float] | None = None

    def __str__(self) -> str:
        words = _WORDS.get(self.measure, self.measure)
        first, second = self.conditions
        if self.values is None:
            return f"{words}, between {first} and {second}"
        unit = " ms" if self.measure.endswith("_ms") else ""
        in_first, in_second = (f"{value:.4g}{unit}" for value in self.values)
        return f"{words}, which is {in_first} in {first} and {in_second} in {second}"


def true_values(behaviour: ChoiceBehaviour) -> pd.DataFrame:
    """Return the group's mean simulations and its parameters, with a row for each condition.

    `simulation_ms` is the whole time of a simulation, averaged over the stimuli. A fit gives all
    conditions one `per_bounce`, so a change in that shows in its contrast of `simulation_ms`.
    """
    conditions = list(behaviour.response.conditions)
    group = behaviour.group(behaviour.trials())
    estimate = group.estimate
    parameters = estimate.process.natural(estimate.group, np.arange(len(conditions)))
    table = pd.DataFrame({SIMULATIONS: np.nan, **parameters}, index=conditions)
    table[SIMULATIONS] = estimate.shares @ group.stopping.simulations().mean(axis=2)
    mean_work = group.stopping.work[:, : len(_PARTS_OF_A_SIMULATION)].mean(axis=0)
    table["simulation_ms"] *= 1 + table[list(_PARTS_OF_A_SIMULATION)] @ mean_work
    return table


def true_differences(participants: Participants, behaviour: ChoiceBehaviour) -> list[Difference]:
    """Return the differences: any in the noise, any in the rule, and then the largest first."""
    differences = []
    pairs = list(combinations(participants.conditions, 2))
    models = {name: settings.model for name, settings in participants.settings.items()}
    noise_pairs = [(one, other) for one, other in pairs if models[one] != models[other]]
    if noise_pairs:
        differences.append(Difference(NOISE, noise_pairs[0]))

    table = true_values(behaviour)
    sizes = _sizes(table, behaviour)
    measures = list(sizes.index[sizes >= NEGLIGIBLE])
    if SIMULATIONS in measures:
        measures.remove(SIMULATIONS)
        measures.insert(0, SIMULATIONS)
    elif not noise_pairs:
        differences += _rules_of_equal_effort(behaviour)
    if "simulation_ms" in measures:  # It holds these.
        measures = [name for name in measures if name not in _PARTS_OF_A_SIMULATION]

    for measure in measures:
        values = table[measure]
        extremes = values[values.index.isin([values.idxmin(), values.idxmax()])]
        first, second = extremes.index
        differences.append(
            Difference(measure, (first, second), (float(values[first]), float(values[second])))
        )
    return differences


def _sizes(table: pd.DataFrame, behaviour: ChoiceBehaviour) -> "pd.Series[float]":
    """Return how much each measure differs between the conditions, with the largest first.

    A positive quantity differs by a proportion of its highest value. A probability, or an effect
    on a log time, differs by its range.
    """
    terms = behaviour.group(behaviour.trials()).estimate.process.terms
    positive = [SIMULATIONS, *(term.name for term in terms if term.scale == "log")]
    ranges = table.max() - table.min()
    scales = table.max().clip(lower=1e-6).where(table.columns.isin(positive), 1)
    return (ranges / scales).sort_values(ascending=False, kind="stable")


def _rules_of_equal_effort(behaviour: ChoiceBehaviour) -> list[Difference]:
    """Return a difference of rule that the mean simulations do not show, if there is one."""
    stopping, shares = behaviour.strategies()
    conditions = list(behaviour.response.conditions)
    endings = {}
    for index, condition in enumerate(conditions):
        by_strategy = stack_chances([chances[index] for chances in stopping.chances])
        endings[condition] = np.tensordot(shares, by_strategy, axes=1)
    for one, other in combinations(conditions, 2):
        total_variation = abs(endings[one] - endings[other]).sum(axis=(1, 2)).mean() / 2
        if total_variation >= NEGLIGIBLE:
            return [Difference(RULE, (one, other))]
    return []
