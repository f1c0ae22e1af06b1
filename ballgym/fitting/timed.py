"""Fitting candidates and their rivals to timed choices, by their likelihood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from ballgym.data.people import People
from ballgym.envs.settings import Settings
from ballgym.fitting.candidates import Candidate
from ballgym.fitting.compass import compass_search
from ballgym.fitting.families import REACHES, OneAgent, Policy
from ballgym.fitting.policy_search import SEARCHING, PolicySearch
from ballgym.fitting.search import Values
from ballgym.likelihood import rivals
from ballgym.likelihood.estimate import Estimate
from ballgym.likelihood.group import Group
from ballgym.likelihood.hierarchy import fit_people
from ballgym.likelihood.process import Process
from ballgym.likelihood.timing import Stopping, simulation_terms
from ballgym.likelihood.trials import Trials
from ballgym.parameters import field_values, remembering
from ballgym.physics.samples import VoteChances
from ballgym.physics.streams import Stream
from ballgym.scoring.groups import stopping_for, values_of, work_of
from ballgym.scoring.response import Response
from ballgym.scoring.walk import Walk
from ballgym.tasks.choice import ChoiceTask

ONE_SIMULATION = "one simulation"
_WITHOUT_A_RULE = {"regression": rivals.regression, "diffusion": rivals.diffusion}
RIVALS = (ONE_SIMULATION, *_WITHOUT_A_RULE)

_ROLLOUTS_IN_ALL, _ROLLOUTS = (40_000, 200_000), (200, 10_000)
_REMEMBERED = 1024
_FEWEST_NATS, _NATS_A_TRIAL = 0.5, 2e-4  # Smaller gains are mostly the rollouts' own noise.

Account = Callable[[Trials, VoteChances], Process]


@dataclass(frozen=True)
class Fitted:
    """A candidate or a rival, fitted to some trials.

    Attributes:
        values: The model's parameters.
        account: What makes the estimate's process, from what the model's simulations do.
        price: The nats that it took to pick out the `policies`.
        alone: The log evidence of each policy that was tried as everyone's.
    """

    candidate: Candidate
    values: Values
    account: Account
    estimate: Estimate
    policies: Sequence[Policy] = ()
    price: float = 0.0
    alone: dict[Policy, float] = field(default_factory=dict)

    @property
    def merit(self) -> float:
        return self.estimate.log_evidence - self.price - len(self.candidate.free)


class TimedFitter:
    """It searches with one set of random numbers, and finishes with another that is larger."""

    def __init__(self, people: People, seed: int) -> None:
        task, stimuli = people.task, people.stimuli
        assert isinstance(task, ChoiceTask)
        self._task, self._stimuli, self._seed = task, stimuli, seed
        self.settings = Settings.of(task, trials=stimuli)
        counts = np.clip(
            np.floor_divide(_ROLLOUTS_IN_ALL, stimuli.group_index.max() + 1), *_ROLLOUTS
        )
        self._searching, self._finishing = (
            remembering(task.vote_chances(stimuli, Stream(seed, purpose), int(count)), _REMEMBERED)
            for purpose, count in zip(("tune", "evaluate"), counts, strict=True)
        )
        self._policies: dict[object, list[Policy]] = {}

    def fit(self, candidate: Candidate, trials: Trials, pilot: Fitted | None) -> Fitted:
        """Find the policy, then the model's parameters, then each person's policy."""
        sample, values = trials.sample(), _start(candidate, pilot)
        policies = self.policies(candidate, pilot)
        search = self._search(candidate, policies, values, sample)
        best = search.best()
        fit = Fitted(
            candidate, values, self._account(candidate, [best]), search.alone[best], [best]
        )
        if candidate.free:
            fit = self._move_model(fit, sample, _far_from(fit) if pilot else candidate.starts())
            if fit.values != values:
                search = self._search(candidate, policies, fit.values, sample)
                best = search.best(best)
        for reach in REACHES:
            settings = self.settings.replace(model=candidate.model_at(fit.values))
            search.add(candidate.family.near(best, reach, settings, candidate.fixed))
            best = search.best(best)
        kept, estimate = search.mixture(best)
        alone = {each: own.log_evidence for each, own in search.alone.items()}
        account, price = self._account(candidate, kept), search.price * len(kept)
        moved, fit = (
            kept != fit.policies,
            Fitted(candidate, fit.values, account, estimate, kept, price, alone),
        )
        return self._finish(self._move_model(fit, sample) if moved else fit, trials)

    def fit_rival(self, name: str, trials: Trials, pilot: Fitted) -> Fitted:
        """A rival has its own values of the pilot's model, and nothing fixed but that model's."""
        candidate, sample, policies = pilot.candidate, trials.sample(), []
        if name == ONE_SIMULATION:
            candidate = replace(candidate, family=OneAgent("fixed:1"), fixed={})
            policies = self.policies(candidate, None)
            account = self._account(candidate, policies)
        else:
            account = partial(self._process_of_rival, _WITHOUT_A_RULE[name])
        process = account(sample, self._searching(candidate.model_at(pilot.values)))
        estimate = fit_people(
            Estimate.first(process, sample.condition), sample, roughness=SEARCHING
        )
        fit = Fitted(candidate, pilot.values, account, estimate, policies)
        return self._finish(self._move_model(fit, sample, _far_from(fit)), trials)

    def policies(self, candidate: Candidate, pilot: Fitted | None) -> list[Policy]:
        family, model = candidate.family, candidate.model
        if pilot and family.needs_pilot:
            model = candidate.model_at(pilot.values)
        if (key := (family, repr(model))) not in self._policies:
            settings = self.settings.replace(model=model)
            self._policies[key] = family.policies(settings, self._seed, candidate.fixed)
        return self._policies[key]

    def votes(self, fit: Fitted, values: Values | None = None) -> VoteChances:
        return self._finishing(fit.candidate.model_at(fit.values | (values or {})))

    def group(self, fit: Fitted) -> Group:
        return Group(self._stopping(fit.candidate, fit.policies, self.votes(fit)), fit.estimate)

    def _search(
        self, candidate: Candidate, policies: list[Policy], values: Values, trials: Trials
    ) -> PolicySearch:
        votes = self._searching(candidate.model_at(values))
        return PolicySearch(
            policies, votes, lambda some: self._account(candidate, some)(trials, votes), trials
        )

    def _stopping(
        self, candidate: Candidate, policies: Sequence[Policy], votes: VoteChances
    ) -> Stopping:
        chances = [each.stops.chances(votes) for each in policies if isinstance(each.stops, Walk)]
        response = candidate.response_at(candidate.fixed)
        return stopping_for(self._task, self._stimuli, chances, votes, response)

    def _account(self, candidate: Candidate, policies: Sequence[Policy]) -> Account:
        held = values_of(Response(candidate.fixed.get("beta_ms"))) | candidate.fixed

        def process(trials: Trials, votes: VoteChances) -> Process:
            stopping = self._stopping(candidate, policies, votes)
            return stopping.process(simulation_terms(trials, stopping)).fixing(held)

        return process

    def _process_of_rival(
        self, rival: Callable[..., Process], trials: Trials, votes: VoteChances
    ) -> Process:
        shares, work = np.column_stack([votes.no, votes.yes]), work_of(self._task, votes)
        return rival(trials, shares, work, symmetric=self._task.is_mirrored)

    def _move_model(self, fit: Fitted, trials: Trials, starts: Sequence[Values] = ()) -> Fitted:
        """Search the model's parameters, with all else fitted again at each point."""
        candidate = fit.candidate

        def at(values: Values, near: Fitted) -> Fitted:
            process = fit.account(trials, self._searching(candidate.model_at(values)))
            start = replace(near.estimate, process=process)
            estimate = fit_people(start, trials, roughness=SEARCHING)
            return replace(fit, values=values, estimate=estimate)

        starts = [fit.values | _own(candidate, each) for each in starts]
        worth = max(_FEWEST_NATS, _NATS_A_TRIAL * len(trials.rows))
        return compass_search(at, fit, candidate.free, starts, worth)

    def _finish(self, fit: Fitted, trials: Trials) -> Fitted:
        start = replace(fit.estimate, process=fit.account(trials, self.votes(fit)))
        if trials.are_many:
            start = start.for_people(trials.condition)
            start = fit_people(start, trials, keep_group=True, roughness=SEARCHING)
        return replace(fit, estimate=fit_people(start, trials))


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
