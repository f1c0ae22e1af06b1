"""The form that every score against people takes."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from ballgym.data.people import People
from ballgym.json_values import jsonable
from ballgym.results import Block, Result
from ballgym.scoring.resampling import Statistic
from ballgym.scoring.score_tables import score_tables
from ballgym.tasks.base import Task
from ballgym.tasks.choice import ChoiceTask

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def ranking_measures(task: Task[Any]) -> tuple[str, ...]:
    """The figures by which models are ranked."""
    if isinstance(task, ChoiceTask):
        return "choice_r", "rt_r"
    return "mean_r", "sd_r", "log_likelihood_share"


@dataclass(frozen=True, eq=False, repr=False)
class Score(Result):
    """How like people some predictions are. `score["rt_r"]` is a figure, or None with a reason.

    Attributes:
        predictions: The model's row for each stimulus. Its RTs are held out, if they were fitted.
        statistics: The figures that have intervals. Those of two scores subtract in pairs.
        figures: The other figures.
        reasons: Why a figure could not be computed.
        tables: For trial-level data, `participants` and perhaps `rt_quantiles`.
        trials: For timed choices, each trial with its held-out `log_likelihood` and its gain.
        draws: The answers and times that the model, fitted to all of them, gives in such trials.
        in_sample_because: How these data, or their stimuli, went into the agent or its model.
        caveat: What else must be said with the figures, such as that a run is unfinished.
    """

    people: People
    predictions: pd.DataFrame
    statistics: dict[str, Statistic]
    figures: dict[str, Any]
    reasons: dict[str, str]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    trials: pd.DataFrame | None = None
    draws: pd.DataFrame | None = None
    title: str = "Against people"
    in_sample_because: tuple[str, ...] = ()
    caveat: str = ""

    def __getitem__(self, name: str) -> Any:
        return jsonable(
            self.statistics[name].value if name in self.statistics else self.figures[name]
        )

    @property
    def in_sample(self) -> bool:
        return bool(self.in_sample_because)

    @property
    def blocks(self) -> list[Block]:
        return list(score_tables(self))

    @property
    def measures(self) -> tuple[str, ...]:
        """The figures by which models are ranked on these data."""
        timed = ("log_likelihood", "log_likelihood_gain") * (self.trials is not None)
        return *ranking_measures(self.people.task), *timed

    def plots(self) -> dict[str, "Figure"]:
        """For timed choices, matplotlib figures of the model against the people, by name."""
        from ballgym.reports.timed_figures import score_figures

        return {block.name: block.figure for block in score_figures(self)}

    def interval(self, name: str) -> list[float] | None:
        """A figure's 95% interval, from resampling groups of stimuli."""
        bounds: list[float] = jsonable(self.statistics[name].interval)
        return None if None in bounds else bounds

    def why_null(self) -> dict[str, str]:
        """The reasons for the figures that are, or that hold, None."""

        def has_null(value: Any) -> bool:
            return value is None or (isinstance(value, list) and None in value)

        shown = self.statistics | self.figures
        return {n: reason for n, reason in self.reasons.items() if n in shown and has_null(self[n])}

    def to_json(self) -> dict[str, Any]:
        return {
            "data": self.people.name,
            "task": self.people.task.name,
            "n_stimuli": len(self.people.stimuli),
            "n_responses": round(self.people.means["count"].sum()),
            "in_sample": self.in_sample,
            "in_sample_because": list(self.in_sample_because),
            "caveat": self.caveat or None,
            "left_out": self.people.left_out,
            **{name: self[name] for name in [*self.statistics, *self.figures]},
            "intervals": {name: self.interval(name) for name in self.statistics},
            "why_null": self.why_null(),
            **jsonable(self.tables),
        }
