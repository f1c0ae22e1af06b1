"""The form that every score against people takes."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ballgym.data.people import People
from ballgym.json_values import jsonable
from ballgym.scoring.resampling import Statistic

MEASURES = {"hole": ("choice_r", "rt_r"), "catch": ("mean_r", "sd_r", "log_likelihood_share")}
"""The figures by which models are ranked."""


@dataclass(frozen=True, eq=False, repr=False)
class Score:
    """How like people some predictions are. `score["rt_r"]` is a figure, or None with a reason.

    Attributes:
        predictions: The model's row for each stimulus. Its RTs are held out, if they were fitted.
        statistics: The figures that have intervals. Those of two scores subtract in pairs.
        figures: The other figures.
        reasons: Why a figure could not be computed.
        tables: For trial-level data, `participants` and perhaps `rt_quantiles`.
        in_sample: Whether the agent is a model file that was fitted to these very data.
    """

    people: People
    predictions: pd.DataFrame
    statistics: dict[str, Statistic]
    figures: dict[str, Any]
    reasons: dict[str, str]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    in_sample: bool = False

    def __getitem__(self, name: str) -> Any:
        return jsonable(
            self.statistics[name].value if name in self.statistics else self.figures[name]
        )

    def __repr__(self) -> str:
        figures = ", ".join(f"{name}={each.value:.3f}" for name, each in self.statistics.items())
        return f"Score({figures})"

    def interval(self, name: str) -> list[float] | None:
        """A figure's 95% interval, from resampling trajectories."""
        bounds: list[float] = jsonable(self.statistics[name].interval)
        return None if None in bounds else bounds

    def why_null(self) -> dict[str, str]:
        """The reasons for the figures that are, or that hold, None."""

        def has_null(value: Any) -> bool:
            return value is None or (isinstance(value, list) and None in value)

        return {name: reason for name, reason in self.reasons.items() if has_null(self[name])}

    def to_json(self) -> dict[str, Any]:
        return {
            "data": self.people.name,
            "task": self.people.task,
            "n_stimuli": len(self.people.stimuli),
            "n_responses": round(self.people.means["count"].sum()),
            "in_sample": self.in_sample,
            "left_out": self.people.left_out,
            **{name: self[name] for name in [*self.statistics, *self.figures]},
            "intervals": {name: self.interval(name) for name in self.statistics},
            "why_null": self.why_null(),
            **jsonable(self.tables),
        }
