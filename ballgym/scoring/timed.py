"""The held-out likelihood of people's timed choices, under any model of them."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats
from ballgym.data.people import People
from ballgym.errors import InputError
from ballgym.physics.compiling import map_slices
from ballgym.response.estimate import PeopleEstimate
from ballgym.response.group import Group
from ballgym.response.hierarchy import FOR_PREDICTING, fit_people, fit_quickly
from ballgym.response.model import Response
from ballgym.response.rivals import people_only
from ballgym.response.trials import TIMED_OUT, Trials
from ballgym.scoring.behaviour import ChoiceBehaviour, coefficients, trials_in
from ballgym.scoring.deadlines import find_deadlines
from ballgym.scoring.resampling import Bootstrap, Statistic, group_folds
from ballgym.scoring.score import Score
from ballgym.scoring.timed_predictions import TimedPredictions
from ballgym.tasks.base import ChoiceTask, has_own

_DRAWS = 100_000


class TimedChoices:
    """People's trials that have a positive time, and their time-outs.

    Args:
        template: A response model that says which conditions and effects the trials have.
        deadline: The seconds that people had to answer, if the data are not to say.

    Attributes:
        table: The trials as `People.numbered` gives them, with `seconds`, which is the RT or, for
            a time-out, the deadline.
        trials: The same trials, as the likelihoods take them.
    """

    def __init__(
        self,
        people: People,
        task: ChoiceTask[Any],
        seed: int,
        template: Response,
        deadline: float | None = None,
    ) -> None:
        self.people = people
        self.task = task
        self.seed = seed
        self.template = template
        table = people.numbered(template.condition, list(template.conditions))
        self._deadlines = find_deadlines(table, deadline, people.deadline_s)
        timed_out = table["response"].isna()
        seconds = np.where(timed_out, self._deadlines.seconds, table["rt_ms"] / 1000)
        self.table = table.assign(seconds=seconds)
        self.trials = trials_in(self.table, people.stimuli, template)

    @cached_property
    def folds(self) -> list[Bools]:
        """For each fold, which trials it holds out."""
        fold_of_trial = group_folds(self.people.stimuli, self.seed)[self.trials.rows["stimulus"]]
        return [fold_of_trial == fold for fold in np.unique(fold_of_trial)]

    @cached_property
    def baseline(self) -> Floats:
        """Each trial's held-out log-likelihood under the model that knows only the people."""
        true_bounces = self.people.stimuli.true_bounces
        is_symmetric = has_own(self.task, "mirror")

        def start(trials: Trials) -> PeopleEstimate:
            process = people_only(trials, true_bounces=true_bounces, symmetric=is_symmetric)
            return PeopleEstimate.first(process, trials.people)

        return self.held_out(self._fit_folds(start))

    def held_out(self, estimates: list[PeopleEstimate]) -> Floats:
        """Return each trial's log-likelihood under the estimate of the fold that holds it out.

        With a single fold there are no estimates, and every value is NaN.
        """
        log_likelihood = np.full(len(self.trials), np.nan)
        for estimate, in_fold in zip(estimates, self.folds, strict=False):
            log_likelihood[in_fold] = estimate.predict(self.trials.take(in_fold))
        return log_likelihood

    def measures(self, log_likelihood: Floats) -> dict[str, Statistic]:
        """Return the mean of each trial's log-likelihood, and its gain over the baseline."""
        return {
            "log_likelihood": self._mean_over_answers(log_likelihood),
            "log_likelihood_gain": self._mean_over_answers(log_likelihood - self.baseline),
        }

    def with_agent(self, score: Score, behaviour: ChoiceBehaviour) -> Score:
        """Return an agent's score with its likelihood, fitting what its response model omits."""
        stopping, shares = behaviour.strategies()
        start = partial(behaviour.response.start, stopping, shares=shares)
        keep_group = behaviour.response.is_whole
        by_fold = self._fit_folds(start, keep_group)

        first_guess = by_fold[0] if by_fold else start(self.trials)
        # With many trials one fold tells the group's values well enough, which saves an eighth.
        if by_fold and self.trials.are_many:
            keep_group = True
        estimate = fit_people(first_guess, self.trials, FOR_PREDICTING, keep_group=keep_group)

        # These replace the regression's, which cannot allow for time-outs and stray presses.
        is_identified = np.isfinite(score.figures["beta_ms"])
        beta_ms = np.where(is_identified, self._coefficients(estimate), np.nan)
        score = replace(score, figures=score.figures | {"beta_ms": beta_ms})
        group = Group(stopping, estimate)
        return self.with_likelihood(score, self.held_out(by_fold), group, behaviour.exact)

    def with_likelihood(self, score: Score, held_out: Floats, group: Group, exact: bool) -> Score:
        """Return the score with a model's likelihood, and with the tables that its group gives.

        Args:
            held_out: Each trial's held-out log-likelihood.
            group: The model, fitted to all the trials.
            exact: Whether the model's behaviour was worked out, and not simulated.
        """
        statistics = self.measures(held_out)
        statistics["log_likelihood_baseline"] = self._mean_over_answers(self.baseline)
        columns = ["person", "condition_index", "stimulus_index", "response", "rt_ms"]
        trials = self.named(self.table[columns])
        trials["log_likelihood"] = held_out
        trials["log_likelihood_gain"] = held_out - self.baseline
        draws = self._draws(group)
        timed = TimedPredictions(self.people, score.predictions, trials, draws)
        by_person = self._by_person(group, trials)
        tables = {
            "participants": score.tables["participants"].join(by_person, on="participant"),
            "rt_quantiles": timed.quantiles_by_answer(),
        }
        return replace(
            score,
            statistics=statistics | score.statistics,
            figures=score.figures | {"log_likelihood_exact": exact},
            tables=tables,
            trials=trials,
            draws=draws,
            notes=score.notes + self._deadlines.notes,
        )

    def named(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the table with a `participant`, and any `condition`, in place of their numbers."""
        names = {"participant": self.people.participants[table["person"]]}
        if self.trials.conditions:
            names["condition"] = pd.Index(self.trials.conditions)[table["condition_index"]]
        return pd.DataFrame(names).join(table.drop(columns=["person", "condition_index"]))

    def _fit_folds(
        self, start: Callable[[Trials], PeopleEstimate], keep_group: bool = False
    ) -> list[PeopleEstimate]:
        """Return an estimate from the trials outside each fold. No fold starts from another's."""
        if len(self.folds) < 2:
            return []

        def fit(fold: slice) -> PeopleEstimate:
            training = self.trials.take(~self.folds[fold.start])
            return fit_quickly(start(training), training, keep_group=keep_group)

        return map_slices(fit, len(self.folds), 1)  # A fold on each core.

    def _coefficients(self, estimate: PeopleEstimate) -> Floats:
        """Return the group's `beta_ms`: in the trials' only condition, or else over all."""
        present = np.unique(self.trials.rows["condition"])
        condition = present[0] if len(present) == 1 else None
        values = estimate.process.natural(estimate.group, condition)
        return np.array(Response.from_values(values, coefficients(self.task)).beta_ms)

    def _by_person(self, group: Group, trials: pd.DataFrame) -> pd.DataFrame:
        """Return each participant's mean gain and parameters, indexed by their name."""
        by_condition = group.by_person(self.trials)
        table = by_condition.drop(columns="condition_index").groupby("person").mean()
        gains = trials["log_likelihood_gain"].where(trials["response"].notna())
        table.insert(0, "log_likelihood_gain", gains.groupby(self.table["person"]).mean())
        return table.set_index(self.people.participants)

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return Bootstrap(self.people.stimuli, self.seed)

    def _mean_over_answers(self, values: Floats) -> Statistic:
        """Return the mean of a value for each trial, over the trials that were answered."""
        is_answered = self.trials.rows["answer"] != TIMED_OUT
        stimulus = self.trials.rows["stimulus"][is_answered]
        stimulus_count = len(self.people.stimuli)
        sums = np.bincount(stimulus, values[is_answered], stimulus_count).astype(float)
        counts = np.bincount(stimulus, minlength=stimulus_count).astype(float)
        return self._bootstrap.ratio(sums, counts)

    def _draws(self, group: Group) -> pd.DataFrame:
        """Return the model's answers in these people's trials, without those that come too late."""
        evenly_spaced = np.arange(_DRAWS) * len(self.trials) // _DRAWS
        trials = self.trials.take(evenly_spaced)
        draws = group.draw(trials, np.random.default_rng(self.seed))
        draws.insert(0, "stimulus_index", trials.rows["stimulus"])
        deadline_ms = 1000 * self._deadlines.seconds[evenly_spaced]
        return draws[draws["rt_ms"] <= deadline_ms]


def refuse_untimed(people: People, **options: object) -> None:
    """Refuse the options that only timed single choices can use, if the data have none."""
    given = [name for name, value in options.items() if value]
    if given and not people.has_timed_choices:
        raise InputError(
            f"{people.name} has no timed single choices, which --{given[0]} needs; leave it out."
        )
