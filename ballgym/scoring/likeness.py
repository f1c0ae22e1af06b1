"""From an agent to its score against people, with the likelihood of their timed choices."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats
from ballgym.data.people import People
from ballgym.envs.settings import Settings
from ballgym.errors import InputError, check_number
from ballgym.physics.compiling import map_slices
from ballgym.physics.samples import horizon_note
from ballgym.response.hierarchy import FOR_PREDICTING, Estimate, Group, fit_people, fit_quickly
from ballgym.response.model import Response
from ballgym.response.process import TIMED_OUT, Trials
from ballgym.response.rivals import people_only
from ballgym.scoring.behaviour import ChoiceBehaviour, coefficients, observe, trials_in
from ballgym.scoring.means import ChoiceScorer, score_places
from ballgym.scoring.resampling import (
    QUANTILES,
    Bootstrap,
    Statistic,
    correlations_within,
    group_folds,
)
from ballgym.scoring.respondent import Respondent
from ballgym.scoring.score import Score
from ballgym.tasks.base import ChoiceTask, has_own

_CLOSE, _MANY_CLOSE = 0.9, 15
_DRAWS, _MOST_LATE, _FURTHEST_DEADLINE = 100_000, 0.1, 200


def score_players(
    respondents: Sequence[Respondent],
    settings: Settings,
    people: People,
    seed: int,
    repeats: int | None = None,
    deadline: float | None = None,
) -> list[Score]:
    """Run the players on the stimuli that `people` saw, with the same samples, and score each."""
    refuse_untimed(people, deadline=deadline is not None)
    behaviours = observe(respondents, settings, people.stimuli, seed, repeats)
    if choices := [each for each in behaviours if isinstance(each, ChoiceBehaviour)]:
        scores = _score_choices(choices, people, seed, deadline)
    else:
        scores = [
            with_participants(score_places(people, b.predictions(), seed)) for b in behaviours
        ]
    return [
        replace(
            score,
            title=f"{respondent.player.title} against people",
            caveat=respondent.player.caveat,
            in_sample_because=_seen_before(respondent, settings, people),
        )
        for respondent, score in zip(respondents, scores, strict=True)
    ]


def with_participants(score: Score) -> Score:
    """With how each person did, and how well the predictions follow their single trials."""
    people, task = score.people, score.people.task
    if people.responses is None:
        return score
    stimulus = people.responses["stimulus_index"].to_numpy()
    answer, rt_ms = people.responses[["response", "rt_ms"]].to_numpy(float).T
    correct = task.answer.is_right(people.stimuli, stimulus, answer)
    compared = {"mean_r": ("mean_y", answer)}
    if task.answer.by_votes:
        compared = {"choice_r": (task.answer.mean_column, answer), "rt_r": ("rt_ms", np.log(rt_ms))}
    person, names = people.who
    trials = np.bincount(person)
    table = pd.DataFrame(
        {
            "participant": names,
            "trials": trials,
            "accuracy": np.bincount(person, correct) / trials,
            "rt_ms": np.exp(np.bincount(person, np.log(rt_ms)) / trials),
            **{
                name: correlations_within(person, score.predictions[x].to_numpy()[stimulus], y)
                for name, (x, y) in compared.items()
            },
        }
    )
    return replace(score, tables={"participants": table})


def _score_choices(
    behaviours: list[ChoiceBehaviour], people: People, seed: int, deadline: float | None
) -> list[Score]:
    task, scores = behaviours[0].task, []
    scorer, timed = ChoiceScorer(people, task, seed), dict[str, TimedChoices]()
    for behaviour in behaviours:
        response, notes = _suited(behaviour.response, people)
        behaviour, table = replace(behaviour, response=response), None
        # Agents with the same conditions and effects share their trials, and so their baseline.
        template = repr(
            [response.condition, *response.conditions, *response.effects, response.centres]
        )
        if people.has_timed_choices and template not in timed:
            timed[template] = TimedChoices(people, task, seed, response, deadline)
        if people.responses is not None and (response.conditions or response.centres):
            table = people.numbered(response.condition, list(response.conditions))
        notes += filter(None, [horizon_note(behaviour.votes.undecided.mean())])
        score = with_participants(
            replace(scorer.of_behaviour(behaviour, table), notes=tuple(notes))
        )
        scores.append(timed[template].with_agent(score, behaviour) if timed else score)
    return scores


def _suited(response: Response, people: People) -> tuple[Response, list[str]]:
    """The response model as it can be used on these data, and what that changed."""
    columns, notes = () if people.responses is None else people.responses.columns, []
    if response.conditions and response.condition not in columns:
        notes.append(
            f"The model differs by the column {response.condition!r}, which these data lack, so "
            "its values are those of all its conditions together."
        )
        response = response.pooled
    if lacking := {name.partition("=")[0] for name in response.centres}.difference(columns):
        notes.append(f"These data lack {', '.join(sorted(lacking))}, so that has no effect here.")
    if response.beta_ms and min(response.beta_ms) < 0:
        notes.append("The model's RT coefficients allow times under 0, so they are fitted anew.")
        response = replace(response, beta_ms=None)
    return response, notes


def _seen_before(respondent: Respondent, settings: Settings, people: People) -> tuple[str, ...]:
    model = settings.model
    reasons = {
        "the agent was fitted to these data": people.went_into(respondent.fitted_to),
        "its model was fitted to these data": people.went_into(model.fitted_to)
        or model in people.fitted_models,
        "it was trained on these stimuli": respondent.player.knows(people.stimuli),
    }
    return tuple(reason for reason, holds in reasons.items() if holds)


class TimedChoices:
    """Every trial with a positive time, and the time-outs.

    Args:
        template: A response model that says which conditions and effects the trials have.
        deadline: The seconds that people had to answer, if the data are not to say.
    """

    def __init__(
        self,
        people: People,
        task: ChoiceTask[Any],
        seed: int,
        template: Response,
        deadline: float | None = None,
    ) -> None:
        self.people, self.task, self.seed, self.template = people, task, seed, template
        table = people.numbered(template.condition, list(template.conditions))
        deadline_s, self.notes = _deadlines(people, table, deadline)
        seconds = np.where(table["response"].isna(), deadline_s, table["rt_ms"] / 1000)
        self.table, self._deadline_s = table.assign(seconds=seconds), deadline_s
        self.trials = trials_in(self.table, people.stimuli, template)

    @cached_property
    def folds(self) -> list[Bools]:
        """For each fold, which trials it holds out."""
        folds = group_folds(self.people.stimuli, self.seed)
        return [(folds == each)[self.trials.rows["stimulus"]] for each in np.unique(folds)]

    @cached_property
    def baseline(self) -> Floats:
        """Each trial's held-out log-likelihood under people only."""
        alone = partial(
            people_only,
            true_bounces=self.people.stimuli.true_bounces,
            symmetric=has_own(self.task, "mirror"),
        )
        return self.held_out(
            self._by_fold(lambda known: Estimate.first(alone(known), known.people))
        )

    def held_out(self, estimates: list[Estimate]) -> Floats:
        """Each trial's log-likelihood, under the estimate of the fold that holds it out."""
        values = np.full(len(self.trials), np.nan)
        for estimate, own in zip(estimates, self.folds, strict=False):
            values[own] = estimate.predict(self.trials.take(own))
        return values

    def measures(self, log_likelihood: Floats) -> dict[str, Statistic]:
        """In nats for each answered trial."""
        return {
            "log_likelihood": self._mean(log_likelihood),
            "log_likelihood_gain": self._mean(log_likelihood - self.baseline),
        }

    def with_agent(self, score: Score, behaviour: ChoiceBehaviour) -> Score:
        """An agent's score, with its likelihood. What its response model leaves open is fitted."""
        (stopping, shares), keep_group = behaviour.strategies(), behaviour.response.is_whole
        start = partial(behaviour.response.start, stopping, shares=shares)
        by_fold = self._by_fold(start, keep_group)
        # Where the trials are many, one fold's group is as good as any.
        keep_group |= bool(by_fold) and self.trials.are_many
        known = by_fold[0] if by_fold else start(self.trials)
        group = Group(
            stopping, fit_people(known, self.trials, FOR_PREDICTING, keep_group=keep_group)
        )
        # Unlike a regression on the means, the likelihood allows for time-outs and stray presses.
        present = np.unique(self.trials.rows["condition"])
        only = present[0] if len(present) == 1 else None
        values = group.estimate.process.natural(group.estimate.group, only)
        betas = Response.from_values(values, coefficients(self.task)).beta_ms
        fitted = np.where(np.isnan(score.figures["beta_ms"]), np.nan, np.array(betas))
        score = replace(score, figures=score.figures | {"beta_ms": fitted})
        return self.with_likelihood(score, self.held_out(by_fold), group, behaviour.exact)

    def with_likelihood(self, score: Score, held_out: Floats, group: Group, exact: bool) -> Score:
        """The score, with a model's held-out likelihood and what its `group` shows."""
        statistics = self.measures(held_out) | {
            "log_likelihood_baseline": self._mean(self.baseline)
        }
        trials = self.named(self.table[["person", "condition_index"]]).assign(
            **{name: self.table[name] for name in ("stimulus_index", "response", "rt_ms")},
            log_likelihood=held_out,
            log_likelihood_gain=held_out - self.baseline,
        )
        draws = self._draws(group)
        gains = trials["log_likelihood_gain"].where(trials["response"].notna())
        own = group.by_person(self.trials).drop(columns="condition_index").groupby("person").mean()
        own.insert(0, "log_likelihood_gain", gains.groupby(self.table["person"]).mean())
        participants = score.tables["participants"].join(
            own.set_index(self.people.participants), on="participant"
        )
        return replace(
            score,
            statistics=statistics | score.statistics,
            figures=score.figures | {"log_likelihood_exact": exact},
            tables={"participants": participants, "rt_quantiles": self._quantiles(trials, draws)},
            trials=trials,
            draws=draws,
            notes=score.notes + self.notes,
        )

    def named(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table with a `participant`, and any `condition`, in place of their numbers."""
        names = {"participant": self.people.participants[table["person"]]}
        if self.trials.conditions:
            names["condition"] = pd.Index(self.trials.conditions)[table["condition_index"]]
        return pd.DataFrame(names).join(table.drop(columns=["person", "condition_index"]))

    def _by_fold(
        self, start: Callable[[Trials], Estimate], keep_group: bool = False
    ) -> list[Estimate]:
        """An estimate from the trials outside each fold. Nothing is carried between folds."""

        def fit(fold: slice) -> Estimate:
            known = self.trials.take(~self.folds[fold.start])
            return fit_quickly(start(known), known, keep_group=keep_group)

        return map_slices(fit, len(self.folds), 1) if len(self.folds) > 1 else []

    def _mean(self, values: Floats) -> Statistic:
        answered, stimuli = self.trials.rows["answer"] != TIMED_OUT, self.people.stimuli
        stimulus = self.trials.rows["stimulus"][answered]
        sums = (1.0 * np.bincount(stimulus, x, len(stimuli)) for x in (values[answered], None))
        return Bootstrap(stimuli, self.seed).ratio(*sums)

    def _draws(self, group: Group) -> pd.DataFrame:
        """The model's answers in these people's trials, without those that come too late."""
        some = self.trials.take(places := np.arange(_DRAWS) * len(self.trials) // _DRAWS)
        draws = group.draw(some, np.random.default_rng(self.seed))
        draws.insert(0, "stimulus_index", some.rows["stimulus"])
        return draws[draws["rt_ms"] <= 1000 * self._deadline_s[places]]

    def _quantiles(self, trials: pd.DataFrame, draws: pd.DataFrame) -> pd.DataFrame:
        tables = [
            pd.DataFrame({"answer": answer, "quantile": QUANTILES}).assign(
                **{
                    name: each["rt_ms"][each["response"] == code].quantile(QUANTILES).to_numpy()
                    for name, each in (("people_ms", trials), ("agent_ms", draws))
                }
            )
            for answer, code in ((self.task.yes, 1), (self.task.no, 0))
        ]
        return pd.concat(tables, ignore_index=True)


def refuse_untimed(people: People, **options: object) -> None:
    """Refuse the options that only timed single choices can use, if these are none."""
    if not people.has_timed_choices and (given := [n for n, each in options.items() if each]):
        raise InputError(
            f"{people.name} has no timed single choices, which --{given[0]} needs; leave it out."
        )


def _deadlines(
    people: People, table: pd.DataFrame, deadline: float | None
) -> tuple[Floats, tuple[str, ...]]:
    """Each trial's, in seconds: the one that is given, the data's own, or else an estimate."""
    seconds = table["rt_ms"] / 1000
    if deadline is not None:
        late = (seconds.dropna() > check_number("deadline", deadline, 0.001)).mean()
        if late > _MOST_LATE or _FURTHEST_DEADLINE * seconds.median() < deadline < np.inf:
            raise InputError(
                f"deadline is {deadline:g} s, and the answers took from {seconds.min():.3g} to "
                f"{seconds.max():.3g} s; give the time allowed, in seconds."
            )
    stated = np.full(len(table), people.deadline_s if deadline is None else float(deadline))
    if deadline is None and "deadline_ms" in table:
        stated = np.where(np.isfinite(table["deadline_ms"]), table["deadline_ms"] / 1000, stated)
    _refuse_missing_time_outs(seconds, stated)
    if not (lacking := seconds.isna() & np.isinf(stated)).any():
        return stated, ()
    # No answer outlasts a deadline, and with time-outs the longest come close to it. Conditions
    # and blocks often have deadlines of their own.
    keys = [table["condition_index"], *(table[n] for n in ("condition", "block") if n in table)]
    longest = seconds.where(~table["is_far_out"]).groupby(keys, dropna=False).transform("max")
    needed = lacking.groupby(keys, dropna=False).transform("any") & np.isinf(stated)
    found = np.where(needed, longest.fillna(seconds.max()), stated)
    ends = " to ".join(dict.fromkeys(f"{end(found[needed]):.3g}" for end in (np.min, np.max)))
    note = (
        f"The deadline of {lacking.sum():,} time-outs is not given, so it is taken as the longest "
        f"answer's time, {ends} s. If you know it, pass --deadline."
    )
    return found, (note,)


def _refuse_missing_time_outs(seconds: "pd.Series[float]", deadlines: Floats) -> None:
    """Without them, the slow trials would seem never to have happened."""
    close = (seconds / deadlines).between(_CLOSE, 1).groupby(deadlines).sum()
    late = (~(seconds <= deadlines)).groupby(deadlines).any()
    for deadline in close.index[(close >= _MANY_CLOSE) & ~late]:
        raise InputError(
            f"{close[deadline]} answers came just before the deadline of {deadline:g} s, and there "
            "is no time-out, so those rows seem to be missing, which would bias every time; put "
            "them back, with an empty response. If there were none, pass --deadline inf."
        )
