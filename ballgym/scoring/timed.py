"""People's timed choices, and how likely a model makes those that it has not seen."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats, Ints
from ballgym.data.people import People
from ballgym.errors import InputError, check_choice, check_number
from ballgym.likelihood.estimate import Estimate
from ballgym.likelihood.group import Group
from ballgym.likelihood.hierarchy import ROUGH, fit_quickly
from ballgym.likelihood.rivals import people_only
from ballgym.likelihood.trials import TIMED_OUT, Trials, trial_rows
from ballgym.physics.compiling import map_slices
from ballgym.scoring.resampling import Bootstrap, Statistic, group_folds
from ballgym.scoring.score import Score
from ballgym.tasks.choice import ChoiceTask

QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
MAX_CONDITIONS = 12
_DRAWS, _MOST_LATE, _FURTHEST_DEADLINE = 100_000, 0.1, 200


@dataclass(frozen=True)
class TimedChoices:
    """Every trial with a positive time, and the time-outs if their deadline is known.

    Attributes:
        persons: A row for each person of `trials`: `participant`, and the `condition` if any.
        column: The column of the data that holds the conditions.
        deadline_s: Each trial's, which is infinite if it is not known.
    """

    people: People
    trials: Trials
    persons: pd.DataFrame
    column: str | None
    deadline_s: Floats
    seed: int

    @classmethod
    def of(
        cls, people: People, seed: int, deadline: float | None = None, condition: str | None = None
    ) -> "TimedChoices | None":
        """None if the data are means, have no times, or are of a task without two choices."""
        task, table = people.task, people.trials
        if table is None or not isinstance(task, ChoiceTask) or table["rt_ms"].isna().all():
            if deadline is not None or condition is not None:
                raise InputError(
                    f"{people.name} has no timed single choices, and only those have a deadline "
                    "or conditions; leave out --deadline and --condition."
                )
            return None
        deadline_s, late = _deadlines(people, table, deadline), table["response"].isna().to_numpy()
        seconds = np.where(late, deadline_s, table["rt_ms"] / 1000)
        used = np.isfinite(seconds) & (seconds > 0)
        table, labels = table[used], {"participant": table["participant"][used]}
        if condition is not None:
            labels["condition"] = _conditions(table, condition)
        grouped = pd.DataFrame(labels).groupby(list(labels))
        person, persons = grouped.ngroup().to_numpy(), grouped.size().index.to_frame(index=False)
        answers = table["response"].fillna(TIMED_OUT)
        rows = trial_rows(person, table["stimulus_index"], answers, seconds[used], _practice(table))
        codes = pd.factorize(persons.get("condition", persons.index * 0), sort=True)[0]
        trials = Trials(rows, codes, task.time_covariates(people.stimuli))
        return cls(people, trials, persons, condition, deadline_s[used], seed)

    @property
    def conditions(self) -> list[str]:
        """Their names, in the order of their numbers."""
        return sorted(set(self.persons.get("condition", [])))

    def has_conditions(self, column: str, names: Collection[str]) -> bool:
        """Whether the data have this column, with no other values than these."""
        table = self.people.trials
        return table is not None and column in table and {*table[column].astype(str)} <= {*names}

    @cached_property
    def folds(self) -> list[Bools]:
        """For each fold that has some, which trials it holds out."""
        fold = group_folds(self.people.stimuli, self.seed)[self.trials.rows["stimulus"]]
        return [fold == each for each in np.unique(fold)]

    def held_out(self, estimates: list[Estimate]) -> Floats:
        """Each trial's log-likelihood, under the estimate of the fold that holds it out."""
        values = np.full(len(self.trials.rows), np.nan)
        for estimate, own in zip(estimates, self.folds, strict=False):
            values[own] = estimate.predict(self.trials.rows[own])
        return values

    def by_fold(
        self, start: Callable[[Trials], Estimate], keep_group: bool = False
    ) -> list[Estimate]:
        """An estimate from the trials outside each fold. Nothing is carried between folds."""

        def fit(fold: slice) -> Estimate:
            known = self.trials.take(~self.folds[fold.start])
            return fit_quickly(start(known), known, keep_group=keep_group, roughness=ROUGH)

        return map_slices(fit, len(self.folds), 1) if len(self.folds) > 1 else []

    @cached_property
    def baseline(self) -> Floats:
        count = len(self.people.stimuli)
        fits = self.by_fold(
            lambda known: Estimate.first(people_only(known, count), known.condition)
        )
        return self.held_out(fits)

    def measures(self, log_likelihood: Floats) -> dict[str, Statistic]:
        """In nats for each answered trial."""
        return {
            "log_likelihood": self._mean(log_likelihood),
            "log_likelihood_gain": self._mean(log_likelihood - self.baseline),
        }

    def added_to(self, score: Score, log_likelihood: Floats, group: Group, exact: bool) -> Score:
        """The score, with a model's held-out likelihood and what its `group` shows."""
        statistics = self.measures(log_likelihood)
        statistics["log_likelihood_baseline"] = self._mean(self.baseline)
        trials = self._table(np.arange(len(log_likelihood))).assign(
            log_likelihood=log_likelihood, log_likelihood_gain=log_likelihood - self.baseline
        )
        draws = self._draws(group)
        gains = trials.dropna().groupby("participant")[["log_likelihood_gain"]].mean()
        own = self.by_person(group).groupby("participant").mean(numeric_only=True)
        participants = score.tables["participants"].join(gains.join(own), on="participant")
        reason = "there is only one group of stimuli, so none can be held out"
        return replace(
            score,
            statistics=statistics | score.statistics,
            figures=score.figures | {"log_likelihood_exact": exact},
            reasons=score.reasons | dict.fromkeys(statistics, reason),
            tables={"participants": participants, "rt_quantiles": self._quantiles(trials, draws)},
            trials=trials,
            draws=draws,
        )

    def by_person(self, group: Group) -> pd.DataFrame:
        return self.persons.join(group.by_person(self.trials.rows))

    def _mean(self, values: Floats) -> Statistic:
        answered, stimuli = self.trials.answered, self.people.stimuli
        stimulus = self.trials.rows["stimulus"][answered]
        sums = (
            1.0 * np.bincount(stimulus, each, len(stimuli)) for each in (values[answered], None)
        )
        return Bootstrap(stimuli, self.seed).ratio(*sums)

    def _table(self, places: Ints) -> pd.DataFrame:
        rows = self.trials.rows[places]
        answered = rows["answer"] != TIMED_OUT
        return pd.DataFrame(
            {
                **self.persons.take(rows["person"]).reset_index(drop=True),
                "stimulus_index": rows["stimulus"],
                "response": np.where(answered, rows["answer"], np.nan),
                "rt_ms": np.where(answered, 1000 * rows["seconds"], np.nan),
            }
        )

    def _draws(self, group: Group) -> pd.DataFrame:
        """The model's answers in these people's trials, without those that come too late."""
        places = np.arange(_DRAWS) * len(self.trials.rows) // _DRAWS
        rows = self.trials.rows[places]
        draws = group.draw(rows, np.random.default_rng(self.seed))
        draws.insert(0, "stimulus_index", rows["stimulus"])
        return draws[draws["rt_ms"] <= 1000 * self.deadline_s[places]]

    def _quantiles(self, trials: pd.DataFrame, draws: pd.DataFrame) -> pd.DataFrame:
        task = self.people.task
        assert isinstance(task, ChoiceTask)
        tables = [
            pd.DataFrame({"answer": answer, "quantile": QUANTILES}).assign(
                **{
                    name: each["rt_ms"][each["response"] == code].quantile(QUANTILES).to_numpy()
                    for name, each in (("people_ms", trials), ("agent_ms", draws))
                }
            )
            for answer, code in ((task.yes, 1), (task.no, 0))
        ]
        return pd.concat(tables, ignore_index=True)


def _deadlines(people: People, table: pd.DataFrame, deadline: float | None) -> Floats:
    """Each trial's, in seconds: the one that is given, or else the data's own."""
    if deadline is None:
        own = pd.to_numeric(table.get("deadline_ms", table["rt_ms"] * np.nan), errors="coerce")
        return (own.where(own > 0) / 1000).fillna(people.deadline_s).to_numpy(float)
    seconds = table["rt_ms"].dropna() / 1000
    late = (seconds > check_number("deadline", deadline, 0.001)).mean()
    if late > _MOST_LATE or _FURTHEST_DEADLINE * seconds.median() < deadline < np.inf:
        raise InputError(
            f"deadline is {deadline:g} s, and the answers took from {seconds.min():.3g} to "
            f"{seconds.max():.3g} s; give the time allowed, in seconds."
        )
    return np.full(len(table), float(deadline))


def _conditions(table: pd.DataFrame, column: str) -> "pd.Series[str]":
    outcomes = ("participant", "stimulus_index", "response", "rt_ms")
    check_choice("condition", column, [name for name in table.columns if name not in outcomes])
    labels = table[column].fillna("").astype(str)
    if (empty := int((labels == "").sum())) or labels.nunique() > MAX_CONDITIONS:
        raise InputError(
            f"The column {column!r} has {labels.nunique():,} values and {empty:,} empty cells; a "
            f"condition needs at most {MAX_CONDITIONS}, and none empty. Choose rows with --where."
        )
    return labels


def _practice(table: pd.DataFrame) -> Floats | float:
    """The log of each trial's place among its person's, less its mean. Row order means nothing."""
    if "trial" not in table:
        return 0.0
    logs = pd.Series(np.log(table.groupby("participant")["trial"].rank()))
    return (logs - logs.groupby(table["participant"]).transform("mean")).fillna(0).to_numpy()
