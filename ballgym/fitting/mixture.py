"""The posterior as a mixture: Bayesian model averaging over the likely hypotheses."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax

from ballgym.fitting.components import Component
from ballgym.fitting.weighing import tempered
from ballgym.response.trials import Trials

TAIL = 0.025
_DRAWS = 4000


class Mixture:
    """Some components, each with its posterior probability in `weights`."""

    def __init__(self, components: Sequence[Component], trials: Trials, seed: int) -> None:
        self.components = components
        self._trials = trials
        self._seed = seed
        log_evidence = tempered([component.evidence for component in components])
        log_weights = pd.concat(
            {
                index: pd.Series(component.explanations()) + log_evidence[index]
                for index, component in enumerate(components)
            },
            names=["component", "differs"],
        )
        self._probabilities = pd.Series(softmax(log_weights), log_weights.index)
        self.weights = self._probabilities.groupby("component").sum().to_numpy()

    @cached_property
    def explanations(self) -> "pd.Series[float]":
        """The probability of each set of differences, such as "rule and base_ms"."""
        return self._probabilities.groupby("differs").sum()

    def probability_of(self, *causes: str) -> float:
        """Return the probability that at least one of these differs between the conditions."""
        holds_one = [bool({*causes} & {*name.split(" and ")}) for name in self.explanations.index]
        return float(self.explanations[holds_one].sum())

    @cached_property
    def draws(self) -> pd.DataFrame:
        """Draws of the group's values, indexed by condition. Each condition's are in one order."""
        generator = np.random.default_rng(self._seed)
        counts = (_DRAWS * self.weights).round().astype(int)
        tables = [
            component.draws(count, self._trials, generator)
            for component, count in zip(self.components, counts, strict=True)
            if count
        ]
        return pd.concat(tables).droplevel(1)


def central_interval(draws: ArrayLike) -> tuple[float, float]:
    """Return the ends of the central 95% of some draws."""
    low, high = np.quantile(np.asarray(draws, float), [TAIL, 1 - TAIL])
    return float(low), float(high)
