"""The form that every score against people takes, and the tables that show it."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from ballgym.data.people import People
from ballgym.results import Result, TableBlock, jsonable, number, span
from ballgym.scoring.resampling import Statistic
from ballgym.tasks.base import Task

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LABELS = {
    "log_likelihood": "log-likelihood",
    "log_likelihood_baseline": "  people only",
    "log_likelihood_gain": "gain",
    "choice_r": "choice r",
    "choice_r_one_simulation": "  one simulation",
    "choice_r_cell_means": "  table of cell means",
    "choice_ceiling": "  ceiling",
    "choice_rmse": "choice RMSE",
    "rt_r": "RT r",
    "rt_r_effort_only": "  without the covariates",
    "rt_r_covariates_only": "  the covariates alone",
    "rt_r_bounces_only": "  bounces alone",
    "rt_r_true_path": "  the true path",
    "rt_r_one_simulation": "  one simulation",
    "rt_r_cell_means": "  table of cell means",
    "rt_ceiling": "  ceiling",
    "rt_r_by_bounces": "RT r by bounces, from 0 up",
    "beta_ms": "RT coefficients (ms)",
    "mean_r": "r of means",
    "mean_r_true_path": "  the true end point",
    "mean_ceiling": "  ceiling",
    "sd_r": "r of SDs",
    "sd_ceiling": "  ceiling",
    "log_likelihood_share": "share of oracle's gain",
}
_NO_TIMES = "none of the times, or there are too few groups of stimuli"
_WHY_NULL = {
    "log_likelihood(_baseline|_gain)?": (
        "there is only one group of stimuli, so none can be held out"
    ),
    ".*_cell_means": "the stimuli do not repeat a design of trial types",
    ".*_ceiling": "too few people saw each stimulus, or their two halves do not agree",
    "choice_r|choice_r_one_simulation": "the choices do not vary, or there are under three stimuli",
    "rt_r|rt_r_effort_only": f"the agent's effort explains {_NO_TIMES}",
    "rt_r_bounces_only": f"bounces explain {_NO_TIMES}",
    "rt_r_covariates_only": f"the covariates explain {_NO_TIMES}",
    "rt_r_true_path": f"the true path explains {_NO_TIMES}",
    "rt_r_one_simulation": f"one simulation explains {_NO_TIMES}",
    "rt_r_by_bounces": "too few stimuli have that many bounces, or their times do not vary",
    "beta_ms": "a term that is the same for every stimulus cannot be told from b0",
    "mean_r": "the agent sometimes answers without a sample, or there are under three stimuli",
    "sd_r|.*_share": (
        "too few people saw each stimulus, or the agent's paddle has no place or no spread"
    ),
}
"""By a pattern of the figures' names."""
_SHOWN_PARTICIPANTS, _SHOWN_COLUMNS = 10, 8


def ranking_measures(task: Task[Any]) -> tuple[str, ...]:
    """The figures by which models are ranked."""
    if task.answer.by_votes:
        return "choice_r", "rt_r"
    return "mean_r", "sd_r", "log_likelihood_share"


@dataclass(frozen=True, eq=False, repr=False)
class Score(Result):
    """How like people some predictions are. `score["rt_r"]` is a figure, or None with a reason.

    Attributes:
        predictions: The model's row for each stimulus. Its RTs are held out, if they were fitted.
        statistics: The figures that have intervals. Those of two scores subtract in pairs.
        figures: The other figures.
        tables: For trial-level data, `participants` and perhaps `rt_quantiles`.
        trials: For timed choices, each trial with its held-out `log_likelihood` and its gain.
        draws: The answers and times that the model, fitted to all of them, gives in such trials.
        in_sample_because: How these data, or their stimuli, went into the agent or its model.
        caveat: What else must be said with the figures, such as that a run is unfinished.
        notes: What was assumed or noticed in scoring, in sentences.
    """

    people: People
    predictions: pd.DataFrame
    statistics: dict[str, Statistic]
    figures: dict[str, Any]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    trials: pd.DataFrame | None = None
    draws: pd.DataFrame | None = None
    title: str = "Against people"
    in_sample_because: tuple[str, ...] = ()
    caveat: str = ""
    notes: tuple[str, ...] = ()

    def __getitem__(self, name: str) -> Any:
        return jsonable(
            self.statistics[name].value if name in self.statistics else self.figures[name]
        )

    @property
    def reasons(self) -> dict[str, str]:
        """For each figure, why it could not be computed, should it be None."""
        whys, people = dict(_WHY_NULL), self.people
        if people.task.answer.by_votes and people.means["rt_ms"].isna().all():
            whys["rt_.*|beta_ms"] = "the data have no rt_ms or rt_s"
        if people.responses is None:
            whys["sd_.*|mean_ceiling|.*_share"] = "the data are means, with no trials"
        names = self.statistics | self.figures
        return {n: why for n in names for pattern, why in whys.items() if re.fullmatch(pattern, n)}

    @property
    def in_sample(self) -> bool:
        return bool(self.in_sample_because)

    @property
    def blocks(self) -> list[TableBlock]:
        rows = []
        for name, label in LABELS.items():
            if name in self.statistics or name in self.figures:
                values = self[name] if isinstance(self[name], list) else [self[name]]
                rows.append(
                    {
                        "measure": label,
                        "value": " / ".join(
                            number(v, 3 * (name != "beta_ms" or 0.01 < abs(v or 0) < 1))
                            for v in values
                        ),
                        "95% interval": span(self.interval(name))
                        if name in self.statistics
                        else "",
                    }
                )
        notes = "\n".join([describe_people(self), *describe_likelihood([self]), *_reasons(self)])
        title = self.title + f" (in-sample: {'; '.join(self.in_sample_because)})" * self.in_sample
        blocks = [TableBlock("score", title, pd.DataFrame(rows), note=notes)]
        if (quantiles := self.tables.get("rt_quantiles")) is not None:
            note = "The agent's times come from its response model, with each person's parameters."
            text = quantiles.assign(quantile=quantiles["quantile"].map("{:.0%}".format))
            blocks.append(
                TableBlock("rt_quantiles", "RT quantiles by answer", quantiles, text, note, 0)
            )
        if (people := self.tables.get("participants")) is not None:
            blocks.append(participant_table(people))
        return blocks

    @property
    def measures(self) -> tuple[str, ...]:
        """The figures by which models are ranked on these data."""
        timed = ("log_likelihood", "log_likelihood_gain") * (self.trials is not None)
        return *ranking_measures(self.people.task), *timed

    @property
    def ranking(self) -> dict[str, Statistic]:
        """The statistics of the means by which models are ranked."""
        return {name: self.statistics[name] for name in ranking_measures(self.people.task)}

    def plots(self) -> dict[str, "Figure"]:
        """For timed choices, matplotlib figures of the model against the people, by name."""
        from ballgym.scoring.figures import score_figures

        return {block.name: block.figure for block in score_figures(self)}

    def interval(self, name: str) -> list[float] | None:
        """A figure's 95% interval, from resampling groups of stimuli."""
        bounds: list[float] = jsonable(self.statistics[name].interval)
        return None if None in bounds else bounds

    def why_null(self) -> dict[str, str]:
        """The reasons for the figures that are, or that hold, None."""
        return {name: why for name, why in self.reasons.items() if None in self._listed(name)}

    def _listed(self, name: str) -> list[Any]:
        return list(self[name]) if isinstance(self[name], list) else [self[name]]

    def to_json(self) -> dict[str, Any]:
        return {
            "data": self.people.name,
            "task": self.people.task.name,
            "n_stimuli": len(self.people.stimuli),
            "n_responses": round(self.people.means["count"].sum()),
            "in_sample": self.in_sample,
            "in_sample_because": list(self.in_sample_because),
            "caveat": self.caveat or None,
            "notes": [*self.people.notes, *self.notes],
            "left_out": self.people.left_out,
            **{name: self[name] for name in [*self.statistics, *self.figures]},
            "intervals": {name: self.interval(name) for name in self.statistics},
            "why_null": self.why_null(),
            **jsonable(self.tables),
        }


def participant_table(people: pd.DataFrame, rows: int = _SHOWN_PARTICIPANTS) -> TableBlock:
    text = people.iloc[:rows, :_SHOWN_COLUMNS].dropna(axis="columns", how="all")
    text = text.rename(columns={"log_likelihood_gain": "gain", "mean_simulations": "simulations"})
    for name in text.filter(regex="_ms$"):
        text[name] = [number(each, 0) for each in text[name]]
    text = text.map(
        lambda cell: ", ".join(number(x, 1) for x in cell) if isinstance(cell, list) else cell
    )
    whole = len(text) == len(people) and people.shape[1] <= _SHOWN_COLUMNS
    note = "" if whole else "The JSON has every row and column."
    return TableBlock("participants", "Each participant", people, text, note)


def _reasons(score: Score) -> list[str]:
    names: dict[str, dict[str, None]] = {}  # Two measures can share a label.
    for name, reason in score.why_null().items():
        names.setdefault(reason, {})[LABELS.get(name, name).strip()] = None
    notes = [f"n/a for {', '.join(map(repr, own))}: {reason}." for reason, own in names.items()]
    known = {name: each.value for name, each in score.statistics.items()} | score.figures
    pairs = (
        (known.get(f"{n}_r"), known.get(f"{n}_ceiling")) for n in ("choice", "rt", "mean", "sd")
    )
    if any(r and ceiling and r > ceiling for r, ceiling in pairs):
        notes.append(
            "A ceiling is itself an estimate, which a good model can pass in a small study."
        )
    if known.get("log_likelihood_share", 0) < 0:
        notes.append(
            "The oracle knows each stimulus's mean and SD. A share under 0 is worse than one "
            "Gaussian for all, as when an agent varies far less than people; see --motor-sd."
        )
    return notes


def describe_likelihood(scores: list[Score]) -> list[str]:
    if (trials := scores[0].trials) is None:
        return []
    simulated = [
        s.title.removesuffix(" against people") for s in scores if not s["log_likelihood_exact"]
    ]
    return [
        f"Gain is the held-out log-likelihood, in nats for each of {trials['response'].count():,} "
        f"answers, minus the {number(scores[0]['log_likelihood_baseline'])} of people only."
        + f" It is simulated, not exact, for {', '.join(simulated)}."
        * bool(simulated)
    ]


def describe_people(score: Score) -> str:
    people = score.people
    left_out = ", ".join(f"{count:,} {reason}" for reason, count in people.left_out.items())
    has_unscored = score.trials is not None and len(score.trials) > people.means["count"].sum()
    covariates = people.stimuli.time_covariates()
    used = ", ".join(name for name, values in covariates.items() if values.any())
    return (
        f"Data: {people.name}, {people.means['count'].sum():,.0f} responses to "
        f"{len(people.stimuli):,} stimuli."
        + f" Left out: {left_out}." * bool(left_out)
        + " The likelihood still counts any time-outs and far-out times." * bool(has_unscored)
        + (f" Covariates of RT, in the baselines of RT r too: {used}." if used else "")
        + "".join(f" {note}" for note in (*people.notes, *score.notes))
    )
