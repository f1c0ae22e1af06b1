"""From a candidate's parameters and policies to the process that gives its likelihood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ballgym.arrays import Floats
from ballgym.fitting.candidates import Candidate
from ballgym.fitting.noise import ConditionNoise
from ballgym.fitting.policies import Values
from ballgym.fitting.trials_fit import Strategy, TrialsFit
from ballgym.physics.model import Model
from ballgym.physics.samples import VoteChances
from ballgym.response import rivals
from ballgym.response.density import BY_CONDITION, Stopping
from ballgym.response.group import Group
from ballgym.response.process import Process
from ballgym.response.timing import Timing
from ballgym.response.trials import Trials
from ballgym.scoring.behaviour import work_of
from ballgym.tasks.base import ChoiceTask, has_own
from ballgym.tasks.stimuli import Stimuli

WITHOUT_A_RULE: dict[str, Callable[..., Process]] = {
    "regression": rivals.regression,
    "diffusion": rivals.diffusion,
}


class Endings(NamedTuple):
    """All that decides how any policy ends under one model.

    Attributes:
        votes: What one simulation does, in each condition.
        work: As in `Stopping`.
    """

    votes: Sequence[VoteChances]
    work: Floats

    def stopping(self, strategies: Sequence[Strategy]) -> Stopping:
        """Return what these strategies do on each stimulus."""
        chances = []
        for strategy in strategies:
            by_condition = zip(strategy, self.votes, strict=True)
            chances.append([policy.walk.chances(votes) for policy, votes in by_condition])
        return Stopping.of(chances, self.work)


@dataclass(frozen=True)
class Likelihood:
    """One candidate's likelihood of some trials. `simulate` runs a model on every stimulus."""

    task: ChoiceTask[Any]
    stimuli: Stimuli
    candidate: Candidate
    trials: Trials
    simulate: Callable[[Model], VoteChances]

    def votes(self, values: Values) -> VoteChances:
        """Return what one simulation does when the model has these values."""
        return self.simulate(self.candidate.model_at(values))

    def endings(
        self, values: Values, noise: ConditionNoise | None, added: Floats | None = None
    ) -> Endings:
        """Return how policies end under these values, with any noise `added` to every condition."""
        votes = self.votes(values)
        work = work_of(self.task, self.stimuli, votes)
        if noise and (noise.contrasts.any() or added is not None):
            return Endings(noise.votes(votes, added), work)
        return Endings([votes] * self.trials.condition_count, work)

    def process(self, strategies: Sequence[Strategy], endings: Endings) -> Process:
        """Return the process of people who follow these strategies, or with none a rival's."""
        if not strategies:
            votes = endings.votes[0]
            rival = WITHOUT_A_RULE[self.candidate.name]
            shares = np.column_stack([votes.no, votes.yes])
            return rival(self.trials, shares, endings.work, symmetric=has_own(self.task, "mirror"))

        held = self.candidate.fixed
        if "beta_ms" in held:
            beta_ms = self.candidate.response_at({"beta_ms": held["beta_ms"]}).beta_ms
            held = Timing.from_betas(beta_ms or ())._asdict() | held
        stopping = endings.stopping(strategies)
        terms = stopping.terms(self.trials)
        terms = [term.held_at(held[term.name]) if term.name in held else term for term in terms]
        differing = [term for term in terms if term.free and term.name in BY_CONDITION]
        return stopping.process([*terms, *self.trials.contrasts(differing)])

    def updated(self, fit: TrialsFit) -> TrialsFit:
        """Return a fit whose process is made anew from its values, but which is not refitted."""
        process = self.process(fit.strategies, self.endings(fit.values, fit.noise))
        return replace(fit, estimate=replace(fit.estimate, process=process))

    def group(self, fit: TrialsFit) -> Group:
        """Return the people that a fit describes."""
        return Group(self.endings(fit.values, fit.noise).stopping(fit.strategies), fit.estimate)
