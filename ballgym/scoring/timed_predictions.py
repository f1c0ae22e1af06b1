"""People's timed choices beside a model's, and the summaries that compare their distributions."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Ints
from ballgym.data.people import People

QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
CERTAINTY_LEVELS = 3


@dataclass(frozen=True)
class TimedPredictions:
    """People's `trials`, and the `draws` of a model in such trials.

    Both tables have `stimulus_index`, `response` and `rt_ms`. `predictions` has the model's row for
    each stimulus.
    """

    people: People
    predictions: pd.DataFrame
    trials: pd.DataFrame
    draws: pd.DataFrame

    @property
    def answered(self) -> pd.DataFrame:
        """People's trials, without the time-outs."""
        return self.trials.dropna(subset="rt_ms")

    def quantiles_by_answer(self) -> pd.DataFrame:
        """Return people's quantiles of RT beside the model's, for yes and then for no."""
        tables = []
        for code in (1, 0):
            people_ms = self.trials["rt_ms"][self.trials["response"] == code]
            agent_ms = self.draws["rt_ms"][self.draws["response"] == code]
            columns = {
                "answer": self.people.task.answer.names[code],
                "quantile": QUANTILES,
                "people_ms": people_ms.quantile(QUANTILES).to_numpy(),
                "agent_ms": agent_ms.quantile(QUANTILES).to_numpy(),
            }
            tables.append(pd.DataFrame(columns))
        return pd.concat(tables, ignore_index=True)

    def quantiles_by_certainty(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return people's points of a quantile-probability plot, and the model's.

        The stimuli are binned by the model's certainty, so that people's own noise sorts nothing.
        """
        share_of_yes = self.predictions[self.people.task.answer.mean_column].to_numpy()
        certainty = abs(share_of_yes - 0.5)
        cut_points = np.arange(1, CERTAINTY_LEVELS) / CERTAINTY_LEVELS
        edges = np.quantile(certainty[self.answered["stimulus_index"]], cut_points)
        level = np.searchsorted(edges, certainty)
        favours_yes = share_of_yes > 0.5
        people = _quantiles_by_level(self.answered, level, favours_yes)
        model = _quantiles_by_level(self.draws, level, favours_yes)
        return people, model


def _quantiles_by_level(trials: pd.DataFrame, level: Ints, favours_yes: Bools) -> pd.DataFrame:
    """Return the count, share and RT quantiles of the favoured answer and the other, by level."""
    stimulus = trials["stimulus_index"].to_numpy()
    is_favoured = trials["response"].to_numpy() == favours_yes[stimulus]
    times = trials["rt_ms"].groupby([level[stimulus], is_favoured])
    counts = times.size()
    share = counts / counts.groupby(level=0).transform("sum")
    return times.quantile(np.array(QUANTILES)).unstack().assign(count=counts, share=share)
