"""The form that every score against people takes, and the tables that show it."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from ballgym.data.people import People
from ballgym.errors import InputError
from ballgym.results import FigureBlock, Result, TableBlock, jsonable, number, span
from ballgym.scoring.measures import (
    CEILINGS,
    COLUMN_LABELS,
    LABELS,
    MEASURES,
    OF_SINGLE_PLACES,
    OF_TIMES,
    RANKING,
)
from ballgym.scoring.resampling import Statistic
from ballgym.scoring.timed_predictions import TimedPredictions

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHOWN_PARTICIPANTS = 10
_SHOWN_COLUMNS = 8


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
        reasons: Why some figures are None, where that is not for the usual reason.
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
    reasons: dict[str, str] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Any:
        if name in self.statistics:
            return jsonable(self.statistics[name].value)
        return jsonable(self.figures[name])

    def get(self, name: str) -> Any:
        """Return a figure, or None if it could not be computed or this score has no such figure."""
        return self[name] if name in self.statistics or name in self.figures else None

    def interval(self, name: str) -> list[float] | None:
        """Return a figure's 95% interval, from resampling groups of stimuli."""
        bounds: list[float] = jsonable(self.statistics[name].interval)
        return None if None in bounds else bounds

    @property
    def in_sample(self) -> bool:
        """Whether these data, or their stimuli, went into the agent or its model."""
        return bool(self.in_sample_because)

    @property
    def ranking(self) -> dict[str, Statistic]:
        """The statistics of the means by which models are ranked."""
        return {name: self.statistics[name] for name in RANKING if name in self.statistics}

    @property
    def measures(self) -> tuple[str, ...]:
        """The names of the figures by which models are ranked on these data."""
        if self.trials is None:
            return tuple(self.ranking)
        return *self.ranking, "log_likelihood", "log_likelihood_gain"

    def columns(self) -> dict[str, Any]:
        """Return the main figures and the ends of their intervals, as one row of a table."""
        row: dict[str, Any] = {}
        for name in COLUMN_LABELS:
            if name in self.statistics:
                low, high = self.interval(name) or (None, None)
                row[name] = self[name]
                row[f"{name}_low"] = low
                row[f"{name}_high"] = high
        row["human_in_sample"] = self.in_sample
        return row

    def why_null(self) -> dict[str, str]:
        """Return the reason for each figure that is None, or is a list that holds None."""
        reasons = {name: measure.why_null for name, measure in MEASURES.items()} | self.reasons
        means = self.people.means
        if "rt_ms" in means and means["rt_ms"].isna().all():
            reasons |= dict.fromkeys(OF_TIMES, "the data have no rt_ms or rt_s")
        if self.people.responses is None:
            reasons |= dict.fromkeys(OF_SINGLE_PLACES, "the data are means, with no trials")
        return {
            name: reasons[name]
            for name in self.statistics | self.figures
            if reasons.get(name) and None in self._values(name)
        }

    def plots(self) -> dict[str, "Figure"]:
        """Return matplotlib figures of the model against people's timed choices, by name."""
        return {block.name: block.figure for block in self.plot_blocks()}

    def plot_blocks(self, participants: pd.DataFrame | None = None) -> list[FigureBlock]:
        """Return `plots` with titles and notes. `participants` replaces the score's own table."""
        from ballgym.scoring.timed_figures import timed_figures  # matplotlib is slow to load.

        timed = self.timed_predictions()
        if participants is None:
            participants = self.tables["participants"]
        return timed_figures(timed, participants)

    def timed_predictions(self) -> TimedPredictions:
        """Return people's timed trials beside the model's."""
        if self.trials is None or self.draws is None:
            raise InputError("These figures need timed single trials with two choices.")
        return TimedPredictions(self.people, self.predictions, self.trials, self.draws)

    def to_json(self) -> dict[str, Any]:
        """Return what `ballgym score --json` prints."""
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
            **{name: self[name] for name in self.statistics | self.figures},
            "intervals": {name: self.interval(name) for name in self.statistics},
            "why_null": self.why_null(),
            **jsonable(self.tables),
        }

    @property
    def blocks(self) -> list[TableBlock]:
        blocks = [self._main_table()]
        if "rt_quantiles" in self.tables:
            blocks.append(_quantile_table(self.tables["rt_quantiles"]))
        if "participants" in self.tables:
            blocks.append(participant_table(self.tables["participants"]))
        return blocks

    def _values(self, name: str) -> list[Any]:
        """Return a figure as a list, which most are not."""
        figure = self[name]
        return figure if isinstance(figure, list) else [figure]

    def _main_table(self) -> TableBlock:
        rows = []
        for name, label in LABELS.items():
            if name not in self.statistics and name not in self.figures:
                continue
            show = _coefficient_text if name == "beta_ms" else number
            value = " / ".join(show(value) for value in self._values(name))
            interval = span(self.interval(name)) if name in self.statistics else ""
            rows.append({"measure": label, "value": value, "95% interval": interval})
        title = self.title
        if self.in_sample:
            title += f" (in-sample: {'; '.join(self.in_sample_because)})"
        notes = [describe_people(self), *describe_likelihood([self]), *_describe_oddities(self)]
        return TableBlock("score", title, pd.DataFrame(rows), note="\n".join(notes))


def participant_table(participants: pd.DataFrame, rows: int = _SHOWN_PARTICIPANTS) -> TableBlock:
    """Return the table of participants, of which a reader sees the first rows and columns."""
    text = participants.iloc[:rows, :_SHOWN_COLUMNS].dropna(axis="columns", how="all")
    text = text.rename(columns={"log_likelihood_gain": "gain", "mean_simulations": "simulations"})
    for name in text.filter(regex="_ms$"):
        text[name] = [number(time, 0) for time in text[name]]
    text = text.map(_list_as_text)
    is_cut = len(participants) > rows or participants.shape[1] > _SHOWN_COLUMNS
    note = "The JSON has every row and column." if is_cut else ""
    return TableBlock("participants", "Each participant", participants, text, note)


def describe_people(score: Score) -> str:
    """Return sentences on the data behind a score, and on what was assumed of them."""
    people = score.people
    response_count = people.means["count"].sum()
    sentences = [
        f"Data: {people.name}, {response_count:,.0f} responses to {len(people.stimuli):,} stimuli."
    ]
    if people.left_out:
        sentences.append(f"Left out: {people.describe_left_out()}.")
    if score.trials is not None and len(score.trials) > response_count:
        sentences.append("The likelihood still counts any time-outs and far-out times.")
    covariates = [name for name, values in people.stimuli.time_covariates().items() if values.any()]
    if covariates:
        sentences.append(
            f"Covariates of RT, in the baselines of RT r too: {', '.join(covariates)}."
        )
    return " ".join([*sentences, *people.notes, *score.notes])


def describe_likelihood(scores: list[Score]) -> list[str]:
    """Return a note on the gain of some scores against the same people, if they have one."""
    first = scores[0]
    if first.trials is None:
        return []
    answer_count = first.trials["response"].count()
    note = (
        f"Gain is the held-out log-likelihood, in nats for each of {answer_count:,} answers, "
        f"minus the {number(first['log_likelihood_baseline'])} of people only."
    )
    simulated = [
        score.title.removesuffix(" against people")
        for score in scores
        if not score["log_likelihood_exact"]
    ]
    if simulated:
        note += f" It is simulated, not exact, for {', '.join(simulated)}."
    return [note]


def _describe_oddities(score: Score) -> list[str]:
    """Return a note on each figure that is missing, or that would puzzle a reader."""
    labels_by_reason: dict[str, list[str]] = defaultdict(list)
    for name, reason in score.why_null().items():
        label = repr(LABELS[name].strip())
        if label not in labels_by_reason[reason]:  # Two figures can share a label.
            labels_by_reason[reason].append(label)
    notes = [
        f"n/a for {', '.join(labels)}: {reason}." for reason, labels in labels_by_reason.items()
    ]
    pairs = [(score.get(name), score.get(ceiling)) for name, ceiling in CEILINGS.items()]
    if any(r and ceiling and r > ceiling for r, ceiling in pairs):
        notes.append(
            "A ceiling is itself an estimate, which a good model can pass in a small study."
        )
    if (score.get("log_likelihood_share") or 0) < 0:
        notes.append(
            "The oracle knows each stimulus's mean and SD. A share under 0 is worse than one "
            "Gaussian for all, as when an agent varies far less than people; see --motor-sd."
        )
    return notes


def _quantile_table(quantiles: pd.DataFrame) -> TableBlock:
    text = quantiles.assign(quantile=quantiles["quantile"].map("{:.0%}".format))
    note = "The agent's times come from its response model, with each person's parameters."
    return TableBlock("rt_quantiles", "RT quantiles by answer", quantiles, text, note, digits=0)


def _coefficient_text(ms: float | None) -> str:
    """Return an RT coefficient in whole ms, unless that would round a real effect to nothing."""
    is_small = ms is not None and 0.01 < abs(ms) < 1
    return number(ms, 3 if is_small else 0)


def _list_as_text(cell: Any) -> Any:
    if isinstance(cell, list):
        return ", ".join(number(value, 1) for value in cell)
    return cell
