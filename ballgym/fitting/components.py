"""One component of the posterior: a hypothesis about the policies, with a normal posterior."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats, Ints
from ballgym.fitting.likelihood import Endings, Likelihood
from ballgym.fitting.linearised import (
    Direction,
    linearise,
    model_directions,
    noise_directions,
    one_step,
)
from ballgym.fitting.measures import NOISE, NOTHING, RULE, SIMULATIONS
from ballgym.fitting.noise import NOISE_KINDS, PRIOR_OF_NOISE
from ballgym.fitting.trials_fit import TrialsFit
from ballgym.response.clustering import ClusterEvidence, robust_covariance
from ballgym.response.estimate import PEOPLE_BEHIND_SDS, PEOPLE_BEHIND_SHARES, PeopleEstimate
from ballgym.response.group import Group
from ballgym.response.trials import Trials

PRIOR_OF_A_DIFFERENCE = {
    NOISE: PRIOR_OF_NOISE,
    "simulation_ms": 0.25,
    "base_ms": 0.25,
    "lapse": 0.05,
    "rt_noise": 0.05,
}
"""The prior probability that each of these differs by condition. The search has the rule's."""

OVERALL = -1
"""In a table of draws, the condition that stands for all conditions together."""


class Tangent(NamedTuple):
    """A quantity that depends on the model, to first order in the terms that move the model.

    Attributes:
        value: [..., condition, stimulus]: at the fitted model.
        gradient: [term, ..., condition, stimulus].
    """

    value: Floats
    gradient: Floats

    def mean_at(self, changes: Floats, weights: Floats) -> Floats:
        """Return its mean over stimuli, as [draw, ..., condition], at changes [draw, term]."""
        return self.value @ weights + np.tensordot(changes, self.gradient @ weights, 1)


class PersonSimulations(NamedTuple):
    """Each person's mean simulations in each condition, and their SD, as [strategy, cell]."""

    mean: Floats
    sd: Floats


@dataclass(frozen=True)
class Component:
    """A fitted hypothesis, with all that is needed to weigh it and to draw from it.

    Attributes:
        joint: The fit's estimate, with further terms that move the model. Its covariance allows
            for the stimuli and the people being samples.
        model_values: [further term]: their values in `fit`.
        simulations: The mean number of simulations, as [strategy, condition, stimulus].
        wrong_votes: The share of votes that are for the wrong answer, as [condition, stimulus].
    """

    fit: TrialsFit
    group: Group
    joint: PeopleEstimate
    evidence: ClusterEvidence
    model_values: Floats
    simulations: Tangent
    wrong_votes: Tangent

    @classmethod
    def of(cls, fit: TrialsFit, searching: Likelihood, predicting: Likelihood) -> "Component":
        """Return the component of a fit that was finished with the `predicting` rollouts."""
        trials = predicting.trials
        clusters = predicting.stimuli.group_index
        directions = [*model_directions(searching, fit), *noise_directions(predicting, fit)]

        # `here` is the fit, with the model's terms added. `joint` is one step on, at their common
        # peak, so it has the posterior's mean, covariance and evidence. But the linearised density
        # holds only `here`, so whatever needs single trials is worked out there.
        here = linearise(fit, directions) if directions else fit.estimate
        joint = one_step(here, trials) if directions else here
        covariance = robust_covariance(here, joint.covariance, trials, clusters)
        joint = replace(joint, covariance=covariance)
        evidence = ClusterEvidence.of(fit.estimate, trials, clusters)

        endings = predicting.endings(fit.values, fit.noise)
        is_yes = predicting.task.answer.is_yes(predicting.stimuli)

        def tangent(measure: Callable[[Endings], Floats]) -> Tangent:
            return _tangent(measure, endings, directions, joint)

        return cls(
            fit,
            Group(endings.stopping(fit.strategies), fit.estimate),
            joint,
            evidence._replace(total=joint.log_evidence),
            model_values=here.group[len(fit.estimate.group) :],
            simulations=tangent(lambda ends: ends.stopping(fit.strategies).simulations()),
            wrong_votes=tangent(lambda ends: _wrong_votes(ends, is_yes)),
        )

    @property
    def model_terms(self) -> slice:
        """The places, among the terms of `joint`, of those that move the model."""
        return slice(len(self.fit.estimate.group), None)

    @property
    def may_differ(self) -> dict[str, list[int]]:
        """What may differ by condition, apart from the rule, with the indices of its contrasts."""
        contrasts: dict[str, list[int]] = {name: [] for name in PRIOR_OF_A_DIFFERENCE}
        for index, term in enumerate(self.joint.process.terms):
            if term.contrast_of:
                name = NOISE if term.contrast_of in NOISE_KINDS else term.contrast_of
                contrasts[name].append(index)
        return {name: indices for name, indices in contrasts.items() if indices}

    def explanations(self) -> dict[str, float]:
        """Return the log weight of each set of differences, such as "noise and base_ms".

        That weight is the set's prior, times the Bayes factor for all other contrasts being 0.
        The factor is against this fit, in which every contrast is free, so `Mixture` adds this
        fit's log evidence to compare the sets of different components.
        """
        may_differ = self.may_differ
        of_the_rule = [RULE] if self.fit.hypothesis.changes_policy else []
        log_weights = {}
        for count in range(len(may_differ) + 1):
            for differing in combinations(may_differ, count):
                log_prior = self.fit.log_prior
                zeros = []
                for name, indices in may_differ.items():
                    if name in differing:
                        log_prior += math.log(PRIOR_OF_A_DIFFERENCE[name])
                    else:
                        log_prior += math.log(1 - PRIOR_OF_A_DIFFERENCE[name])
                        zeros += indices
                title = " and ".join([*of_the_rule, *differing]) or NOTHING
                log_weights[title] = log_prior + self._savage_dickey(zeros)
        return log_weights

    def _savage_dickey(self, indices: list[int]) -> float:
        """Return the log Bayes factor for some terms being 0: posterior over prior density at 0."""
        mean = self.joint.group[indices]
        covariance = self.joint.covariance[np.ix_(indices, indices)]
        prior_variances = [self.joint.process.terms[index].prior_sd ** 2 for index in indices]
        squared_distance = mean @ np.linalg.solve(covariance, mean)
        log_narrowing = np.linalg.slogdet(covariance).logabsdet - np.log(prior_variances).sum()
        return float(-(squared_distance + log_narrowing) / 2)

    def draws(self, count: int, trials: Trials, generator: np.random.Generator) -> pd.DataFrame:
        """Return draws of the group's values, `count` for each condition and for `OVERALL`."""
        joint = self.joint
        values = self._draw_values(count, trials.people, generator)
        changes = values[:, self.model_terms] - self.model_values
        # Every condition is judged on all the stimuli, so that only the people set it apart.
        stimulus_counts = np.bincount(trials.rows["stimulus"], minlength=joint.process.stimuli)
        shown = stimulus_counts / len(trials)
        trial_counts = np.bincount(trials.rows["condition"])
        simulations = self._draw_simulations(changes, shown, trial_counts, generator)
        wrong_votes = self.wrong_votes.mean_at(changes, shown)

        overall = joint.process.natural(values)
        overall[SIMULATIONS] = simulations @ trial_counts / len(trials)
        tables = {OVERALL: pd.DataFrame(overall)}
        for condition in range(len(trial_counts)):
            columns = joint.process.natural(values, condition)
            columns[SIMULATIONS] = simulations[:, condition]
            columns[NOISE] = wrong_votes[:, condition]
            tables[condition] = pd.DataFrame(columns)
        return pd.concat(tables)

    def _draw_values(self, count: int, people: int, generator: np.random.Generator) -> Floats:
        """Draw [draw, term] from Student's t, since the SDs between people are only estimates."""
        joint = self.joint
        zeros = np.zeros_like(joint.group)
        errors = generator.multivariate_normal(zeros, joint.covariance, count, method="eigh")
        freedom = people + PEOPLE_BEHIND_SDS - 1
        scales = np.sqrt(freedom / generator.chisquare(freedom, (count, 1)))
        values: Floats = joint.group + errors * scales
        return values

    def _draw_simulations(
        self, changes: Floats, shown: Floats, trial_counts: Ints, generator: np.random.Generator
    ) -> Floats:
        """Draw the mean simulations that these people ran, as [draw, condition]."""
        joint = self.joint
        # The shares' posterior is a Dirichlet, whose counts are the people plus the prior's own.
        followers = joint.weights.sum(axis=1) + PEOPLE_BEHIND_SHARES * joint.expected_shares
        shares = generator.dirichlet(followers, len(changes))
        by_strategy = self.simulations.mean_at(changes, shown)
        expected = (shares[..., None] * by_strategy).sum(axis=1)
        # Simulations are random, so these people will have run a few more or fewer than expected.
        variances = joint.shares @ (self._variance_of_count() @ shown)
        return generator.normal(expected, np.sqrt(variances / trial_counts))

    def by_person(self, trials: Trials, cell: Ints) -> PersonSimulations:
        """Return the simulations in each cell, which is one person in one condition."""
        rows = trials.rows
        counts = np.bincount(cell)

        def cell_means(values: Floats) -> Floats:
            by_trial = values[:, rows["condition"], rows["stimulus"]]
            return np.array([np.bincount(cell, of_strategy) / counts for of_strategy in by_trial])

        mean = cell_means(self.simulations.value)
        gradient = np.zeros((len(self.model_values), *mean.shape))
        for term, derivative in enumerate(self.simulations.gradient):
            gradient[term] = cell_means(derivative)
        changes = self.joint.group[self.model_terms] - self.model_values
        covariance = self.joint.covariance[self.model_terms, self.model_terms]
        from_model = np.einsum(
            "isc,ij,jsc->sc", gradient, covariance, gradient
        )  # The delta method.
        from_chance = cell_means(self._variance_of_count()) / counts
        mean += np.tensordot(changes, gradient, 1)
        return PersonSimulations(mean, np.sqrt(from_model + from_chance))

    def _variance_of_count(self) -> Floats:
        """Return the variance of one trial's simulations, as [strategy, condition, stimulus]."""
        mean_square = self.group.stopping.simulations(power=2)
        variance: Floats = (mean_square - self.simulations.value**2).clip(0)
        return variance


def _tangent(
    measure: Callable[[Endings], Floats],
    endings: Endings,
    directions: Sequence[Direction],
    joint: PeopleEstimate,
) -> Tangent:
    """Return a measure of some endings, with its gradient by central differences."""
    value = measure(endings)
    gradient = []
    for way in directions:
        derivative = (measure(way.high) - measure(way.low)) / way.gap
        for term in way.terms:
            coding = joint.process.by_condition[:, joint.process.names.index(term.name)]
            gradient.append(derivative * coding[:, None])
    return Tangent(value, np.reshape(gradient, (-1, *value.shape)))


def _wrong_votes(endings: Endings, is_yes: Bools) -> Floats:
    """Return the share of votes that are for the wrong answer, as [condition, stimulus]."""
    shares = []
    for votes in endings.votes:
        wrong = np.where(is_yes, votes.no, votes.yes)
        shares.append(wrong / np.maximum(votes.yes + votes.no, 1e-9))
    return np.array(shares)
