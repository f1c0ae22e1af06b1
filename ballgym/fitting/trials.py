"""Fitting candidates and their rivals to single timed choices, by their likelihood."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from ballgym.arrays import Bools, Floats
from ballgym.fitting.candidates import REACHES, Candidate, OneAgent, Policy, Values
from ballgym.fitting.driver import Fitted, Objective, best_of, stitch
from ballgym.fitting.posterior import Option, Posterior
from ballgym.fitting.result import Fit, Measures
from ballgym.fitting.search import Hypothesis, PolicySearch, Strategy, compass_search
from ballgym.parameters import field_values, remembering
from ballgym.physics.samples import VoteChances, horizon_note
from ballgym.physics.streams import Stream
from ballgym.response import rivals
from ballgym.response.density import BY_CONDITION, Stopping
from ballgym.response.hierarchy import FOR_A_SEARCH, Estimate, Group, fit_people
from ballgym.response.model import Response
from ballgym.response.process import TIMED_OUT, Process, Trials
from ballgym.scoring.behaviour import coefficients, predictions_of, work_of
from ballgym.scoring.likeness import TimedChoices, with_participants
from ballgym.scoring.means import ChoiceScorer
from ballgym.scoring.score import Score, ranking_measures
from ballgym.tasks.base import has_own
from ballgym.tasks.simulation import vote_chances

ONE_SIMULATION, PEOPLE_ONLY = "one simulation", "people only"
_WITHOUT_A_RULE = {"regression": rivals.regression, "diffusion": rivals.diffusion}

_FINISHING_ROLLOUTS, _ROLLOUTS = 200_000, (200, 10_000)
_REMEMBERED = 1024
_FEWEST_NATS, _NATS_A_TRIAL = 0.5, 2e-4  # Smaller gains are mostly the rollouts' own noise.
_MARGIN = 5
"""Hypotheses and candidates that are so many nats behind the best have no say in an interval."""
_NUDGE = 0.08


@dataclass(frozen=True)
class TrialsFit(Fitted):
    """`process_of` makes the estimate's process, from what the model's simulations do.

    A rival that has no rule has no `strategies`. `log_prior` is that of the `hypothesis`.
    """

    process_of: Callable[[Trials, VoteChances], Process]
    estimate: Estimate
    strategies: Sequence[Strategy] = ()
    hypothesis: Hypothesis = field(default=Hypothesis(()))
    log_prior: float = 0.0

    def with_estimate(self, estimate: Estimate) -> "TrialsFit":
        merit = estimate.log_evidence + self.log_prior - len(self.candidate.free)
        return replace(self, estimate=estimate, merit=merit)


class TrialsObjective(Objective[TrialsFit]):
    rivals, on_threads = (ONE_SIMULATION, *_WITHOUT_A_RULE), True

    def __init__(self, timed: TimedChoices) -> None:
        super().__init__(timed.people, timed.seed)
        self._timed, self._task, stimuli = timed, timed.task, timed.people.stimuli
        groups = stimuli.group_index.max() + 1
        in_all = timed.task.physics.search_rollouts, _FINISHING_ROLLOUTS
        counts = np.clip(np.floor_divide(in_all, groups), *_ROLLOUTS).tolist()
        self._searching, self._finishing = (
            remembering(
                vote_chances(timed.task, stimuli, Stream(self.seed, purpose), n), _REMEMBERED
            )
            for purpose, n in zip(("tune", "evaluate"), counts, strict=True)
        )

    def fit(self, candidate: Candidate, known: Bools, pilot: TrialsFit | None) -> TrialsFit:
        """Find the policy, then the model's parameters, then how people spread over policies."""
        trials = self._trials_of(known)
        sample, values = trials.sample(), _start(candidate, pilot)
        policies = self.policies(candidate, pilot)
        search = self._search(candidate, policies, values, sample)
        fit = self._fit_of(candidate, values, search, search.climb())
        fit = self._move_model(fit, sample, _far_from(fit) if pilot else candidate.starts())
        if fit.values != values:
            search = self._search(candidate, policies, fit.values, sample)
            search.climb((fit.hypothesis, fit.estimate))
        for reach in REACHES:
            near = reach, self.settings.replace(model=fit.model), candidate.fixed
            for policy in dict.fromkeys(search.climb().centre):
                search.add(candidate.family.near(policy, *near))
        spread = self._fit_of(candidate, fit.values, search, search.climb(spread=True))
        moved = spread.hypothesis != fit.hypothesis
        return self._finish(self._move_model(spread, sample) if moved else spread, trials)

    def fit_rival(self, name: str, known: Bools, pilot: TrialsFit) -> TrialsFit:
        """A rival has its own values of the pilot's model, and nothing fixed but that model's."""
        candidate, trials, strategies = pilot.candidate, self._trials_of(known), []
        if name == ONE_SIMULATION:
            candidate = replace(candidate, family=OneAgent("fixed:1"), fixed={})
            strategies = [(*self.policies(candidate, None),) * (len(trials.conditions) or 1)]
            process_of = partial(self._process, candidate, strategies, None)
        else:
            process_of = partial(self._process_of_rival, _WITHOUT_A_RULE[name])
        sample = trials.sample()
        start = Estimate.first(process_of(sample, self._searching(pilot.model)), sample.people)
        fit = TrialsFit(candidate, pilot.values, 0, process_of, start, strategies)
        fit = fit.with_estimate(fit_people(start, sample, FOR_A_SEARCH))
        return self._finish(self._move_model(fit, sample, _far_from(fit)), trials)

    def measures(self, by_fold: Sequence[TrialsFit]) -> Measures:
        measures = self._timed.measures(self._timed.held_out([each.estimate for each in by_fold]))
        if by_fold[0].strategies:
            statistics = self._score(by_fold).statistics
            measures |= {name: statistics[name] for name in ranking_measures(self._task)}
        return measures

    def references(self, held_out: Score) -> dict[str, Measures]:
        return {PEOPLE_ONLY: self._timed.measures(self._timed.baseline)}

    @property
    def method(self) -> str:
        layout, trials = self._timed.layout, self._timed.trials
        kind = "within" if trials.are_within_people else "between"
        late = trials.rows["seconds"][trials.rows["answer"] == TIMED_OUT]
        ends = " or ".join(f"{each:.3g}" for each in np.unique(late)[:4])
        effects = ", ".join(term.name for term in trials.effects if term.free)
        return (
            "Each trial's answer and time were fitted jointly. "
            + f"The {len(late):,} time-outs were censored at their deadline, {ends} s. "
            * bool(ends)
            + "After n simulations, the time was a shifted lognormal whose median grew linearly "
            "with n, and "
            "a share of the answers were lapses or stray presses. People's parameters were normal "
            "about the group's, and were integrated out by Laplace's approximation. "
            + f"The model had effects of {effects}. "
            * bool(effects)
            + f"The column {layout.condition} varied {kind} people, and the policy, "
            f"{', '.join(BY_CONDITION)} could differ by it. "
            * bool(layout.conditions)
            + "Estimates and 95% credible intervals were averaged over the policies, each weighted "
            "by its evidence."
        )

    def result(
        self, fits: Mapping[str, TrialsFit], by_fold: Sequence[Mapping[str, TrialsFit]]
    ) -> Fit:
        chosen, choices = best_of(fits), [best_of(each) for each in by_fold]
        posterior = self._posterior(fits)
        file = posterior.file(self.settings, coefficients(self._task))
        score = with_participants(self._score(choices, file.response["beta_ms"]))
        held_out = self._timed.held_out([each.estimate for each in choices])
        score = self._timed.with_likelihood(score, held_out, posterior.best.group, exact=True)
        if note := horizon_note(self._finishing(chosen.model).undecided.mean()):
            score = replace(score, notes=(*score.notes, note))
        return posterior.result(file, score, self.policies(chosen.candidate, chosen), self.settings)

    def weigh(self, candidates: Sequence[Candidate]) -> Posterior:
        """What all the trials say, with no folds and no rivals."""
        if any(each.free for each in candidates):
            return self._posterior(self.fit_parts(candidates, [self.folds >= 0])[0])
        return Posterior([each for own in candidates for each in self._options(own)], self._timed)

    def _posterior(self, fits: Mapping[str, TrialsFit]) -> Posterior:
        chosen, eligible = best_of(fits), (x for x in fits.values() if x.candidate.eligible)
        close = [each for each in eligible if each.merit > chosen.merit - _MARGIN]
        options = [each for fit in close for each in self._options(fit.candidate, fit)]
        return Posterior(options, self._timed, chosen.candidate)

    def _options(self, candidate: Candidate, fit: TrialsFit | None = None) -> list[Option]:
        """The likely hypotheses about all the trials, around a `fit`, or under a held model."""
        values, trials = _start(candidate, fit), self._timed.trials
        policies, sample = self.policies(candidate, fit), trials.sample()
        search = self._search(candidate, policies, values, sample, finishing=True)
        start = (fit.hypothesis, fit.estimate) if fit else None
        if start and trials.are_many:
            start = start[0], start[1].for_people(sample.people)
        search.climb(start, spread=True, margin=_MARGIN)
        fits = (self._fit_of(candidate, values, search, each) for each in search.likely(_MARGIN))
        return [self._option(self._finish(f, trials) if trials.are_many else f) for f in fits]

    def _option(self, fit: TrialsFit) -> Option:
        """With the nearby models by which the doubt about the model's parameters is judged."""
        nearby, votes = {}, self._finishing(fit.model)
        for each in fit.candidate.free:
            reach = max(_NUDGE, each.whole / (each.high - each.low))
            units = np.clip(each.unit(fit.values[each.name]) + np.array([-reach, reach]), 0, 1)
            models = (
                fit.candidate.model_at(fit.values | {each.name: each.value(u)}) for u in units
            )
            low, high = (self._stopping(fit.strategies, {}, self._searching(m)) for m in models)
            nearby[each.name] = low, high, float(np.ptp(units))
        group = Group(self._stopping(fit.strategies, {}, votes), fit.estimate)
        own = fit.hypothesis.centre, fit.strategies, fit.log_prior
        return Option.of(fit, *own, group, nearby, self._timed.trials)

    @cached_property
    def _scorer(self) -> ChoiceScorer:
        return ChoiceScorer(self.people, self._task, self.seed)

    def _score(self, by_fold: Sequence[TrialsFit], betas: object = None) -> Score:
        """How the folds' predictions of each stimulus's means do."""
        tables = []
        for fit in by_fold:
            votes = self._finishing(fit.model)
            group = Group(self._stopping(fit.strategies, {}, votes), fit.estimate)
            shown = self._timed.trials, self._task, self.people.stimuli
            tables.append(predictions_of(group, *shown, votes))
        times = np.array([table["rt_ms"] for table in tables])
        return self._scorer.of_predictions(stitch(tables, self.folds), times, betas)

    def _trials_of(self, known: Bools) -> Trials:
        return self._timed.trials.take(known[self._timed.trials.rows["stimulus"]])

    def _search(
        self,
        candidate: Candidate,
        policies: list[Policy],
        values: Values,
        trials: Trials,
        finishing: bool = False,
    ) -> PolicySearch:
        votes = (self._finishing if finishing else self._searching)(candidate.model_at(values))
        chances: dict[Policy, Floats] = {}
        return PolicySearch(
            policies, votes, lambda x: self._process(candidate, x, chances, trials, votes), trials
        )

    def _fit_of(
        self, candidate: Candidate, values: Values, search: PolicySearch, hypothesis: Hypothesis
    ) -> TrialsFit:
        strategies, estimate = list(search.strategies(hypothesis)), search.fits[hypothesis]
        process_of = partial(self._process, candidate, strategies, None)
        own = strategies, hypothesis, search.log_prior(hypothesis)
        return TrialsFit(candidate, values, 0, process_of, estimate, *own).with_estimate(estimate)

    def _stopping(
        self, strategies: Sequence[Strategy], known: dict[Policy, Floats], votes: VoteChances
    ) -> Stopping:
        """`known` keeps the chances of each policy under these votes."""
        for policy in {each for strategy in strategies for each in strategy}.difference(known):
            known[policy] = policy.walk.chances(votes)
        chances = [[known[each] for each in strategy] for strategy in strategies]
        return Stopping.of(chances, work_of(self._task, self.people.stimuli, votes))

    def _process(
        self,
        candidate: Candidate,
        strategies: Sequence[Strategy],
        known: dict[Policy, Floats] | None,
        trials: Trials,
        votes: VoteChances,
    ) -> Process:
        held = Response(candidate.fixed.get("beta_ms")).values | candidate.fixed
        stopping = self._stopping(strategies, {} if known is None else known, votes)
        terms = [t.held_at(held[t.name]) if t.name in held else t for t in stopping.terms(trials)]
        differing = [term for term in terms if term.free and term.name in BY_CONDITION]
        return stopping.process([*terms, *trials.contrasts(differing)])

    def _process_of_rival(
        self, rival: Callable[..., Process], trials: Trials, votes: VoteChances
    ) -> Process:
        work = work_of(self._task, self.people.stimuli, votes)
        shares = np.column_stack([votes.no, votes.yes])
        return rival(trials, shares, work, symmetric=has_own(self._task, "mirror"))

    def _move_model(
        self, fit: TrialsFit, trials: Trials, starts: Sequence[Values] = ()
    ) -> TrialsFit:
        """Search the model's parameters, with all else fitted again at each point."""
        candidate = fit.candidate

        def at(values: Values, near: TrialsFit) -> TrialsFit:
            process = fit.process_of(trials, self._searching(candidate.model_at(values)))
            start, to_beat = replace(near.estimate, process=process), near.estimate.log_evidence
            estimate = fit_people(start, trials, FOR_A_SEARCH, to_beat=to_beat - 8 * worth)
            return replace(fit, values=values).with_estimate(estimate)

        starts = [fit.values | _own(candidate, each) for each in starts]
        worth = max(_FEWEST_NATS, _NATS_A_TRIAL * len(trials))
        return compass_search(at, fit, candidate.free, starts, worth)

    def _finish(self, fit: TrialsFit, trials: Trials) -> TrialsFit:
        start = replace(fit.estimate, process=fit.process_of(trials, self._finishing(fit.model)))
        if trials.are_many:
            start = fit_people(
                start.for_people(trials.people), trials, FOR_A_SEARCH, keep_group=True
            )
        return fit.with_estimate(fit_people(start, trials))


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
