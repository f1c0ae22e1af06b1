"""Fitting candidates and their rivals to single timed choices, by their likelihood."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
import pandas as pd

from ballgym.arrays import Bools
from ballgym.fitting.candidates import REACHES, Candidate, OneAgent, Values
from ballgym.fitting.driver import Fitted, Objective, best_of, shared_out
from ballgym.fitting.posterior import Component, Posterior
from ballgym.fitting.result import Fit, Measures
from ballgym.fitting.search import PolicySearch, Strategy, TrialsFit, compass_search
from ballgym.parameters import field_values
from ballgym.physics.model import Model
from ballgym.physics.samples import VoteChances, horizon_note
from ballgym.response import rivals
from ballgym.response.density import BY_CONDITION, Stopping
from ballgym.response.hierarchy import FOR_A_SEARCH, Estimate, Group, fit_people
from ballgym.response.model import Response
from ballgym.response.process import TIMED_OUT, Process, Trials
from ballgym.scoring.behaviour import predictions_of, work_of
from ballgym.scoring.likeness import TimedChoices, with_participants
from ballgym.scoring.score import Score
from ballgym.tasks.base import has_own

ONE_SIMULATION, PEOPLE_ONLY = "one simulation", "people only"
_WITHOUT_A_RULE = {"regression": rivals.regression, "diffusion": rivals.diffusion}

_FINISHING_ROLLOUTS, _ROLLOUTS = 200_000, (200, 10_000)
_FEWEST_NATS, _NATS_A_TRIAL = 0.5, 2e-4  # Smaller gains are mostly the rollouts' own noise.
_MARGIN = 5
"""Hypotheses and candidates that are so many nats behind the best have no say in an interval."""
_NUDGE = 0.08

StoppingOf = Callable[[Sequence[Strategy]], Stopping]


class TrialsObjective(Objective[TrialsFit]):
    rivals, on_threads = (ONE_SIMULATION, *_WITHOUT_A_RULE), True
    kept = 1024

    def __init__(self, timed: TimedChoices) -> None:
        in_all = timed.task.physics.search_rollouts, _FINISHING_ROLLOUTS
        super().__init__(timed.people, timed.seed, shared_out(timed.people, in_all, *_ROLLOUTS))
        self._timed = timed

    def fit(self, candidate: Candidate, known: Bools, pilot: TrialsFit | None) -> TrialsFit:
        """Find the policy, then the model's parameters, then how people spread over policies."""
        trials = self._trials_of(known)
        sample, values = trials.sample(), _start(candidate, pilot)
        search = self._search(candidate, pilot, values, sample, self.searching)
        fit = search.climb()
        fit = self._move_model(fit, sample, _far_from(fit) if pilot else candidate.starts())
        if fit.values != values:
            search = self._search(candidate, pilot, fit.values, sample, self.searching)
            search.climb(fit)
        for reach in REACHES:
            near = reach, self.settings.replace(model=fit.model), candidate.fixed
            for policy in dict.fromkeys(search.climb().hypothesis.centre):
                search.add(candidate.family.near(policy, *near))
        spread = search.climb(spread=True)
        moved = spread.hypothesis != fit.hypothesis
        return self._finish(self._move_model(spread, sample) if moved else spread, trials)

    def fit_rival(self, name: str, known: Bools, pilot: TrialsFit) -> TrialsFit:
        """A rival has its own values of the pilot's model, and nothing fixed but that model's."""
        candidate = replace(pilot.candidate, name=name, family=OneAgent("fixed:1"), fixed={})
        trials, strategies = self._trials_of(known), []
        if name == ONE_SIMULATION:
            strategies = [(*self.policies(candidate, None),) * (len(trials.conditions) or 1)]
        sample = trials.sample()
        process = self._process(candidate, strategies, sample, self.searching(pilot.model))
        start = Estimate.first(process, sample.people)
        fit = TrialsFit(candidate, pilot.values, start, strategies).improved(sample)
        return self._finish(self._move_model(fit, sample, _far_from(fit)), trials)

    def predict(self, fit: TrialsFit) -> pd.DataFrame:
        shown = self._timed.trials, self.task, self.people.stimuli
        return predictions_of(self._group(fit), *shown, self.predicting(fit.model))

    def measures(self, by_fold: Sequence[TrialsFit]) -> Measures:
        measures = self._timed.measures(self._timed.held_out([each.estimate for each in by_fold]))
        return measures | (super().measures(by_fold) if by_fold[0].strategies else {})

    def references(self, held_out: Score) -> dict[str, Measures]:
        return {PEOPLE_ONLY: self._timed.measures(self._timed.baseline)}

    @property
    def method(self) -> str:
        template, trials = self._timed.template, self._timed.trials
        kind = "within" if trials.are_within_people else "between"
        late = trials.rows["seconds"][trials.rows["answer"] == TIMED_OUT]
        ends = " or ".join(f"{each:.3g}" for each in np.unique(late)[:4])
        effects = ", ".join(term.name for term in trials.effects if term.free)
        return (
            "Each trial's answer and time were fitted jointly. "
            + f"The {len(late):,} time-outs were censored at their deadline, {ends} s. "
            * bool(ends)
            + "After n simulations, the time was a shifted lognormal whose median grew linearly "
            "with n, and a share of the answers were lapses or stray presses. People's parameters "
            "were normal about the group's, and were integrated out by Laplace's approximation. "
            + f"The model had effects of {effects}. "
            * bool(effects)
            + f"The column {template.condition} varied {kind} people, and the policy, "
            f"{', '.join(BY_CONDITION)} could differ by it. "
            * bool(template.conditions)
            + "Estimates and 95% credible intervals were averaged over the policies, each weighted "
            "by its evidence."
        )

    def result(
        self, fits: Mapping[str, TrialsFit], by_fold: Sequence[Mapping[str, TrialsFit]]
    ) -> Fit:
        choices, posterior = [best_of(each) for each in by_fold], self._posterior(fits)
        chosen, beta_ms = best_of(fits), posterior.file.response["beta_ms"]
        score = with_participants(self.score([*map(self.predict, choices)], beta_ms))
        held_out = self._timed.held_out([each.estimate for each in choices])
        score = self._timed.with_likelihood(score, held_out, posterior.best.group, exact=True)
        if note := horizon_note(self.predicting(chosen.model).undecided.mean()):
            score = replace(score, notes=(*score.notes, note))
        return posterior.result(score, self.policies(chosen.candidate, chosen))

    def weigh(self, candidates: Sequence[Candidate]) -> Posterior:
        """What all the trials say, with no folds and no rivals."""
        if any(each.free for each in candidates):
            return self._posterior(self.fit_parts(candidates, [self.folds >= 0])[0])
        return Posterior([x for each in candidates for x in self._components(each)], self._timed)

    def _posterior(self, fits: Mapping[str, TrialsFit]) -> Posterior:
        chosen, eligible = best_of(fits), (x for x in fits.values() if x.candidate.eligible)
        close = [each for each in eligible if each.merit > chosen.merit - _MARGIN]
        components = [each for fit in close for each in self._components(fit.candidate, fit)]
        return Posterior(components, self._timed, chosen.candidate)

    def _components(self, candidate: Candidate, fit: TrialsFit | None = None) -> list[Component]:
        """The likely hypotheses about all the trials, around a `fit`, or under a held model."""
        trials, sample = self._timed.trials, self._timed.trials.sample()
        search = self._search(candidate, fit, _start(candidate, fit), sample, self.predicting)
        if fit and trials.are_many:
            fit = replace(fit, estimate=fit.estimate.for_people(sample.people))
        search.climb(fit, spread=True, margin=_MARGIN)
        fits = (self._finish(f, trials) if trials.are_many else f for f in search.likely(_MARGIN))
        return [self._component(each) for each in fits]

    def _component(self, fit: TrialsFit) -> Component:
        """With the nearby models by which the doubt about the model's parameters is judged."""
        nearby = {}
        for each in fit.candidate.free:
            reach = max(_NUDGE, each.whole / (each.high - each.low))
            units = np.clip(each.unit(fit.values[each.name]) + np.array([-reach, reach]), 0, 1)
            models = (
                fit.candidate.model_at(fit.values | {each.name: each.value(u)}) for u in units
            )
            low, high = (self._stopping(self.searching(m))(fit.strategies) for m in models)
            nearby[each.name] = low, high, float(np.ptp(units))
        return Component.of(fit, self._group(fit), nearby, self._timed.trials)

    def _group(self, fit: TrialsFit) -> Group:
        return Group(self._stopping(self.predicting(fit.model))(fit.strategies), fit.estimate)

    def _trials_of(self, known: Bools) -> Trials:
        return self._timed.trials.take(known[self._timed.trials.rows["stimulus"]])

    def _search(
        self,
        candidate: Candidate,
        pilot: TrialsFit | None,
        values: Values,
        trials: Trials,
        simulate: Callable[[Model], VoteChances],
    ) -> PolicySearch:
        votes, policies = simulate(candidate.model_at(values)), self.policies(candidate, pilot)
        process_of = partial(_with_a_rule, candidate, trials, self._stopping(votes))
        return PolicySearch(candidate, values, policies, votes, process_of, trials)

    def _stopping(self, votes: VoteChances) -> StoppingOf:
        """What any strategies do under these votes. Each policy's chances are worked out once."""
        chances = cache(lambda policy: policy.walk.chances(votes))
        work = work_of(self.task, self.people.stimuli, votes)
        return lambda strategies: Stopping.of([[*map(chances, each)] for each in strategies], work)

    def _process(
        self,
        candidate: Candidate,
        strategies: Sequence[Strategy],
        trials: Trials,
        votes: VoteChances,
    ) -> Process:
        if strategies:
            return _with_a_rule(candidate, trials, self._stopping(votes), strategies)
        own = np.column_stack([votes.no, votes.yes]), work_of(self.task, self.people.stimuli, votes)
        return _WITHOUT_A_RULE[candidate.name](trials, *own, symmetric=has_own(self.task, "mirror"))

    def _move_model(
        self, fit: TrialsFit, trials: Trials, starts: Sequence[Values] = ()
    ) -> TrialsFit:
        """Search the model's parameters, with all else fitted again at each point."""
        candidate, worth = fit.candidate, max(_FEWEST_NATS, _NATS_A_TRIAL * len(trials))

        def at(values: Values, near: TrialsFit) -> TrialsFit:
            votes = self.searching(candidate.model_at(values))
            process = self._process(candidate, fit.strategies, trials, votes)
            start = replace(near, values=values, estimate=replace(near.estimate, process=process))
            return start.improved(trials, near.merit - 8 * worth)

        return compass_search(at, fit, [fit.values | _own(candidate, x) for x in starts], worth)

    def _finish(self, fit: TrialsFit, trials: Trials) -> TrialsFit:
        process = self._process(fit.candidate, fit.strategies, trials, self.predicting(fit.model))
        start = replace(fit.estimate, process=process)
        if trials.are_many:
            blank = start.for_people(trials.people)
            start = fit_people(blank, trials, FOR_A_SEARCH, keep_group=True)
        return replace(fit, estimate=fit_people(start, trials))


def _with_a_rule(
    candidate: Candidate, trials: Trials, stopping_of: StoppingOf, strategies: Sequence[Strategy]
) -> Process:
    """The response model, with what the user fixed held for everyone."""
    held = Response(candidate.fixed.get("beta_ms")).values | candidate.fixed
    stopping = stopping_of(strategies)
    terms = [t.held_at(held[t.name]) if t.name in held else t for t in stopping.terms(trials)]
    differing = [term for term in terms if term.free and term.name in BY_CONDITION]
    return stopping.process([*terms, *trials.contrasts(differing)])


def _start(candidate: Candidate, pilot: Fitted | None) -> Values:
    usual = {each.name: getattr(candidate.model, each.name) for each in candidate.free}
    return _own(candidate, candidate.fixed | usual | (pilot.values if pilot else {}))


def _far_from(fit: Fitted) -> list[Values]:
    """A leap along each parameter, since what suited the pilot may be a lesser peak for others."""
    return [
        {each.name: each.value(0.25 if each.unit(fit.values[each.name]) > 0.5 else 0.75)}
        for each in fit.candidate.free
    ]


def _own(candidate: Candidate, values: Values) -> Values:
    """Those that are the model's."""
    names = field_values(candidate.model)
    return {name: each for name, each in values.items() if name in names}
