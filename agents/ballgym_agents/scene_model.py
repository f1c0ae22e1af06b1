"""What the votes on one scene say about whether it is the right one of several."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from ballgym.arrays import Floats, Ints
from ballgym.envs.evidence import Votes
from ballgym.envs.settings import Settings
from ballgym_agents.vote_mdp import CAP_WITH_UNDECIDED, FEWEST_SAMPLES_A_BATCH, State, VoteMDP

# Counts that no tuning trial gave would otherwise have odds of zero, or of zero over zero.
_SMALLEST_PROBABILITY = 1e-12


class _NextVote(NamedTuple):
    """The distribution of a scene's next simulation, in each state.

    Attributes:
        probabilities: Those of its outcomes, as [outcome, state].
        entropy: The entropy of its outcome, in nats.
    """

    probabilities: Floats
    entropy: Floats


class SceneModel:
    """The probability of a scene's counts of votes if its answer is yes, and if it is no.

    Both are tallied on "tune" trials, one scene at a time. The scenes of a line-up are independent,
    so the posterior probability that one is the right one is proportional to its likelihood ratio.

    Attributes:
        depth: The most simulations of one scene that are tallied.
        given_no: The payoffs of a scene whose answer is no. `probability` is the likelihood.
        given_yes: The same for a scene whose answer is yes.
    """

    def __init__(self, settings: Settings, seed: int) -> None:
        self.depth = min(max(settings.max_simulations, FEWEST_SAMPLES_A_BATCH), CAP_WITH_UNDECIDED)
        one_scene = replace(settings, scenes=1, max_simulations=self.depth)
        # A line-up is never mirrored: its right scene is always the one whose answer is yes.
        self.mdp = VoteMDP(one_scene, seed, with_mirror_images=False)
        self.given_no = self.mdp.payoffs_given(yes_is_right=False)
        self.given_yes = self.mdp.payoffs_given(yes_is_right=True)
        if_no = self.given_no.probability + _SMALLEST_PROBABILITY
        if_yes = self.given_yes.probability + _SMALLEST_PROBABILITY
        self._likelihood_ratios = (if_yes / if_no).astype(np.float32).ravel()

    def locate(self, votes: Votes) -> Ints:
        """Return the number of each scene's state, as the other methods take it.

        Counts beyond the tables' depth are scaled down to it.
        """
        state = State.of(votes.yes, votes.no, votes.simulations)
        deepest = self.depth - 1  # The tables must hold the next simulation too.
        if votes.simulations.max() > deepest:
            divisor = np.maximum(votes.simulations, deepest)
            state = State(*(counts * deepest // divisor for counts in state))
        width = self.depth + 1
        numbers = state.yes * width + state.no
        if self.mdp.has_undecided:
            numbers += state.undecided * width**2
        return numbers

    def posterior(self, states: Ints) -> Floats:
        """Return the probability that each scene is the right one, as [env, scene]."""
        ratios = self._likelihood_ratios.take(states)
        posterior: Floats = ratios / ratios.sum(axis=-1, keepdims=True)
        return posterior

    def information(self, states: Ints, posterior: Floats) -> Floats:
        """Return the mutual information of each scene's next vote with the answer, in nats.

        That is the entropy of the vote, less its mean entropy if the answer were known.
        """
        if_no, if_yes = self._next_votes

        def expected(values_if_no: Floats, values_if_yes: Floats) -> Floats:
            given_no = values_if_no.take(states)
            mean: Floats = given_no + posterior * (values_if_yes.take(states) - given_no)
            return mean

        information = -expected(if_no.entropy, if_yes.entropy)
        for outcome in zip(if_no.probabilities, if_yes.probabilities, strict=True):
            probability = expected(*outcome).clip(_SMALLEST_PROBABILITY)
            information -= probability * np.log(probability)
        return information

    @cached_property
    def _next_votes(self) -> tuple[_NextVote, _NextVote]:
        return _next_vote(self.given_no.probability), _next_vote(self.given_yes.probability)


def _next_vote(likelihoods: Floats) -> _NextVote:
    """Return the distribution of the next simulation, from the likelihood of every state.

    Of the orders that lead to a state with k outcomes of some sort, the share that end in that sort
    is proportional to k. An axis of length 1 stands for an outcome that never happens.
    """
    counts = np.indices(likelihoods.shape, sparse=True)
    by_outcome = [
        np.roll(likelihoods * counts[axis], -1, axis).ravel() + _SMALLEST_PROBABILITY
        for axis, length in enumerate(likelihoods.shape)
        if length > 1
    ]
    probabilities = (np.array(by_outcome) / sum(by_outcome)).astype(np.float32)
    return _NextVote(probabilities, entr(probabilities).sum(axis=0))
