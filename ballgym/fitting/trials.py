"""Fitting candidates and their rivals to single timed choices, by their likelihood."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ballgym.arrays import Bools
from ballgym.fitting.candidates import Candidate
from ballgym.fitting.compass import far_points, move_model
from ballgym.fitting.components import Component
from ballgym.fitting.driver import Objective, Rollouts, best_of
from ballgym.fitting.families import REFINING_RADII, OneAgent
from ballgym.fitting.likelihood import WITHOUT_A_RULE, Likelihood
from ballgym.fitting.linearised import fit_noise
from ballgym.fitting.noise import ConditionNoise
from ballgym.fitting.policies import Values
from ballgym.fitting.posterior import Posterior
from ballgym.fitting.result import Fit, Measures
from ballgym.fitting.search import PolicySearch
from ballgym.fitting.trials_fit import TrialsFit
from ballgym.fitting.weighing import MARGIN, likely_fits, with_one_policy, within_tempered_margin
from ballgym.physics.samples import horizon_note
from ballgym.response.density import BY_CONDITION
from ballgym.response.estimate import PeopleEstimate
from ballgym.response.hierarchy import FOR_A_SEARCH, fit_people
from ballgym.response.trials import TIMED_OUT, Trials
from ballgym.scoring.behaviour import predictions_of
from ballgym.scoring.participants import with_participants
from ballgym.scoring.score import Score
from ballgym.scoring.timed import TimedChoices

ONE_SIMULATION = "one simulation"
PEOPLE_ONLY = "people only"

_PREDICTING_ROLLOUTS = 200_000
_DEADLINES_LISTED = 4


class TrialsObjective(Objective[TrialsFit]):
    """The likelihood of docs/likelihood.md. Contrasts start from the `reference` condition."""

    rivals = (ONE_SIMULATION, *WITHOUT_A_RULE)
    uses_threads = True
    models_remembered = 1024

    def __init__(self, timed: TimedChoices, reference: str | None = None) -> None:
        in_all = Rollouts(timed.task.physics.search_rollouts, _PREDICTING_ROLLOUTS)
        rollouts = in_all.shared_out(timed.people, fewest=200, most=10_000)
        super().__init__(timed.people, timed.seed, rollouts)
        self.timed = timed
        self._reference = reference

    def fit(self, candidate: Candidate, known: Bools, pilot: TrialsFit | None) -> TrialsFit:
        return self.fit_trials(candidate, self._trials_of(known), pilot)

    def fit_trials(
        self, candidate: Candidate, trials: Trials, pilot: TrialsFit | None
    ) -> TrialsFit:
        """Fit a candidate by coordinate ascent, between the policies and the model's parameters.

        A search holds the model still, so each time that the model moves, a new search begins.
        """
        likelihood = self._searching(candidate, trials.sample())
        policies = self.policies(candidate, pilot)

        # 1. Find one strategy for everyone, and move the model under it.
        start = _starting_values(candidate, pilot)
        noise = pilot.noise if pilot else None
        search = PolicySearch(likelihood, policies, start, noise)
        first = search.climb()
        moved = move_model(likelihood, first, far_points(first) if pilot else candidate.starts())
        if moved.values != start:
            search = PolicySearch(likelihood, policies, moved.values, noise)
            search.climb(moved)  # The search remembers its fits, and goes on from them below.

        # 2. Refine the rule's continuous parameters, and let people differ in their policies.
        self._refine(search, moved)
        best = search.climb(spread=True)
        if best.hypothesis != moved.hypothesis:
            best = move_model(likelihood, best)

        # 3. Let the noise differ by condition, perhaps in place of the policy. If the pilot's
        # differed, this fit has had that difference all along, and only adjusts it.
        if noise:
            return self._finish(fit_noise(likelihood, best), trials)
        noisy = self._fit_unequal_noise(likelihood, best, search)
        if noisy:
            noisy = move_model(likelihood, noisy)
            noisy_search = PolicySearch(likelihood, policies, noisy.values, noisy.noise)
            best = noisy_search.climb(noisy, spread=True)
        return self._finish(best, trials)

    def _refine(self, search: PolicySearch, fit: TrialsFit) -> None:
        """Give a search more policies, in ever smaller regions around its best ones."""
        candidate = fit.candidate
        settings = self.settings.replace(model=fit.model)
        for radius in REFINING_RADII:
            best = search.climb()
            for policy in dict.fromkeys(best.hypothesis.centre):
                search.add(candidate.family.near(policy, radius, settings, candidate.fixed))

    def fit_rival(self, name: str, known: Bools, pilot: TrialsFit) -> TrialsFit:
        # A rival has its own values of the pilot's model, and nothing fixed but that model's.
        candidate = replace(pilot.candidate, name=name, family=OneAgent("fixed:1"), fixed={})
        trials = self._trials_of(known)
        likelihood = self._searching(candidate, trials.sample())
        strategies = []
        if name == ONE_SIMULATION:
            (policy,) = self.policies(candidate, None)
            strategies = [(policy,) * trials.condition_count]
        process = likelihood.process(strategies, likelihood.endings(pilot.values, None))
        start = PeopleEstimate.first(process, likelihood.trials.people)
        fit = TrialsFit(candidate, pilot.values, start, strategies).improved(likelihood.trials)
        return self._finish(move_model(likelihood, fit, far_points(fit)), trials)

    def predict(self, fit: TrialsFit) -> pd.DataFrame:
        trials = self.timed.trials
        group = self._predicting(fit.candidate, trials).group(fit)
        votes = self.predicting(fit.model)
        return predictions_of(group, trials, self.task, self.people.stimuli, votes)

    def measures(self, by_fold: Sequence[TrialsFit]) -> Measures:
        held_out = self.timed.held_out([fit.estimate for fit in by_fold])
        measures = self.timed.measures(held_out)
        if by_fold[0].strategies:  # Only a stopping rule predicts each stimulus's means.
            measures |= super().measures(by_fold)
        return measures

    def references(self, held_out: Score) -> dict[str, Measures]:
        return {PEOPLE_ONLY: self.timed.measures(self.timed.baseline)}

    @property
    def method(self) -> str:
        trials = self.timed.trials
        sentences = ["Each trial's answer and time were fitted jointly."]
        deadlines = trials.rows["seconds"][trials.rows["answer"] == TIMED_OUT]
        if len(deadlines):
            listed = " or ".join(f"{end:.3g}" for end in np.unique(deadlines)[:_DEADLINES_LISTED])
            sentences.append(
                f"The {len(deadlines):,} time-outs were censored at their deadline, {listed} s."
            )
        sentences.append(
            "After n simulations, the time was a shifted lognormal whose median grew linearly "
            "with n, and a share of the answers were lapses or stray presses. People's parameters "
            "were normal about the group's, and were integrated out by Laplace's approximation."
        )
        effects = ", ".join(term.name for term in trials.effects if term.free)
        if effects:
            sentences.append(f"The model had effects of {effects}.")
        if trials.conditions:
            design = "within" if trials.are_within_people else "between"
            sentences.append(
                f"The column {self.timed.template.condition} varied {design} people. Unless they "
                f"were held, the policy, the noise of simulation, {', '.join(BY_CONDITION)} could "
                "differ by it."
            )
        sentences.append(
            "Estimates and 95% intervals were averaged over the policies, each weighted by its "
            "evidence. Covariances and weights were cluster-robust, by person and by stimulus."
        )
        return " ".join(sentences)

    def result(
        self, fits: Mapping[str, TrialsFit], by_fold: Sequence[Mapping[str, TrialsFit]]
    ) -> Fit:
        chosen = best_of(fits)
        posterior = self._posterior(fits)
        choices = [best_of(fold) for fold in by_fold]
        predictions = [self.predict(fit) for fit in choices]
        score = with_participants(self.score(predictions, posterior.file.response["beta_ms"]))
        held_out = self.timed.held_out([fit.estimate for fit in choices])
        score = self.timed.with_likelihood(score, held_out, posterior.best.group, exact=True)
        note = horizon_note(self.predicting(chosen.model).undecided.mean())
        if note:
            score = replace(score, notes=(*score.notes, note))
        if chosen.noise:
            note = (
                "The model file has one noise for all the conditions, although this fit's differs."
            )
            score = replace(score, notes=(*score.notes, note))
        return posterior.result(score, self.policies(chosen.candidate, chosen), self._reference)

    def weigh(self, candidates: Sequence[Candidate]) -> Posterior:
        """Return what all the trials say, with no folds and no rivals."""
        if any(candidate.free for candidate in candidates):
            (fits,) = self.fit_parts(candidates, [np.ones(len(self.folds), bool)])
            return self._posterior(fits)
        components = []
        for candidate in candidates:
            components += self.components(candidate, self.timed.trials)
        return Posterior(components, self.timed)

    def components(
        self, candidate: Candidate, trials: Trials, fit: TrialsFit | None = None
    ) -> list[Component]:
        """Return a candidate's likely hypotheses, searching from a `fit` or from its own model."""
        likelihood = self._predicting(candidate, trials.sample())
        policies = self.policies(candidate, fit)
        values = _starting_values(candidate, fit)
        noise = fit.noise if fit else None
        noise = noise or self._equal_noise(candidate, values, trials)
        if fit and trials.are_many:
            fit = replace(fit, estimate=fit.estimate.for_people(likelihood.trials.people))
        search = PolicySearch(likelihood, policies, values, noise)
        fits = likely_fits(likelihood, policies, search, fit)
        if trials.are_many:
            fits = [self._finish(found, trials) for found in fits]
        return [self._component(found, trials) for found in fits]

    def _posterior(self, fits: Mapping[str, TrialsFit]) -> Posterior:
        """Return the posterior over the candidates, from each one's fit to all the trials."""
        trials = self.timed.trials
        chosen = best_of(fits)
        components = []
        behind = []
        for fit in fits.values():
            if fit.candidate.eligible and fit.merit > chosen.merit - MARGIN:
                components += self.components(fit.candidate, trials, fit)
            elif fit.candidate.eligible:
                behind.append(fit)
        # A candidate that only tempering brings within the margin is stood for by its best fit.
        likelihood = self._predicting(chosen.candidate, trials)
        for fit in within_tempered_margin(likelihood, chosen, behind):
            noise = fit.noise or self._equal_noise(fit.candidate, fit.values, trials)
            components.append(self._component(replace(fit, noise=noise), trials))
        return Posterior(components, self.timed, chosen.candidate)

    def _component(self, fit: TrialsFit, trials: Trials) -> Component:
        searching = self._searching(fit.candidate, trials)
        return Component.of(fit, searching, self._predicting(fit.candidate, trials))

    def _fit_unequal_noise(
        self, likelihood: Likelihood, best: TrialsFit, search: PolicySearch
    ) -> TrialsFit | None:
        """Return a fit whose noise differs by condition, if one is better than the `best`."""
        equal = self._equal_noise(likelihood.candidate, best.values, likelihood.trials)
        if equal is None:
            return None
        starts = [best]
        if best.hypothesis.changes_policy:
            starts += with_one_policy(search)[:1]
        fits = [fit_noise(likelihood, replace(fit, noise=equal), best.merit) for fit in starts]
        noisy = max(fits, key=lambda fit: fit.merit)
        return noisy if noisy.merit > best.merit else None

    def _equal_noise(
        self, candidate: Candidate, values: Values, trials: Trials
    ) -> ConditionNoise | None:
        model = candidate.model_at(values)
        return ConditionNoise.equal(candidate, model, trials.condition_count, self.searching)

    def _finish(self, fit: TrialsFit, trials: Trials) -> TrialsFit:
        """Return a search's fit, fitted closely to all the trials on new rollouts."""
        estimate = self._predicting(fit.candidate, trials).updated(fit).estimate
        if trials.are_many:
            blank = estimate.for_people(trials.people)
            estimate = fit_people(blank, trials, FOR_A_SEARCH, keep_group=True)
        return replace(fit, estimate=fit_people(estimate, trials))

    def _trials_of(self, known: Bools) -> Trials:
        trials = self.timed.trials
        return trials.take(known[trials.rows["stimulus"]])

    def _searching(self, candidate: Candidate, trials: Trials) -> Likelihood:
        return Likelihood(self.task, self.people.stimuli, candidate, trials, self.searching)

    def _predicting(self, candidate: Candidate, trials: Trials) -> Likelihood:
        return Likelihood(self.task, self.people.stimuli, candidate, trials, self.predicting)


def _starting_values(candidate: Candidate, pilot: TrialsFit | None) -> Values:
    """Return the model's free and fixed values: the pilot's, or else the candidate's own."""
    usual = {free.name: getattr(candidate.model, free.name) for free in candidate.free}
    return candidate.of_the_model(candidate.fixed | usual | (pilot.values if pilot else {}))
