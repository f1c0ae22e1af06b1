"""A two-choice task as a small Markov decision process (MDP), whose states are counts of votes."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import binom

from ballgym.arrays import Bools, Floats, Ints, Records
from ballgym.envs.pool import make_simulator, trial_features
from ballgym.envs.settings import Settings
from ballgym.envs.steps import effort_cost
from ballgym.errors import InputError
from ballgym.evaluation.walk import Walk
from ballgym.physics.samples import NO, UNDECIDED, YES
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.base import ChoiceTask, has_own
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents.rules import VoteRule, walk_rules

FEWEST_SAMPLES_A_BATCH = 64
_FEWEST_TRIALS = 1 << 14
_MOST_REPEATS = 2000
CAP_WITH_UNDECIDED = 100


class State(NamedTuple):
    """Counts of simulations by their outcome. As a tuple, it indexes the arrays of `Payoffs`."""

    undecided: Ints
    yes: Ints
    no: Ints

    @classmethod
    def of(cls, yes: Ints, no: Ints, n: Ints | int) -> "State":
        """Return the states in which `n` simulations have cast these votes."""
        return cls(n - yes - no, yes, no)


class Payoffs(NamedTuple):
    """The probabilities and costs from which an answer's return follows, in each state.

    Each array is indexed [undecided, yes, no]. Entries with more simulations than the cap have no
    meaning.

    Attributes:
        probability: The probability of a state's counts, if that many simulations are run.
        right: The probability of those counts and of each answer being right, with no and then yes
            along a last axis.
        effort: `probability` times what the bounces and seconds of those simulations cost.
    """

    probability: Floats
    right: Floats
    effort: Floats

    def of_answering(self, cost: float, state: State) -> Floats:
        """Return the return of each answer times the state's probability, as [state, answer]."""
        simulations = state.undecided + state.yes + state.no
        spent = cost * simulations * self.probability[state] + self.effort[state]
        returns: Floats = self.right[state] - spent[:, np.newaxis]
        return returns


class _Tallies(NamedTuple):
    """An entry for each batch of simulations of a trial. The efforts are of one such simulation."""

    yes: Ints
    no: Ints
    yes_is_right: Bools
    effort_of_yes: Floats
    effort_of_no: Floats
    effort_of_undecided: Floats

    def with_mirror_images(self) -> "_Tallies":
        """Return these tallies, followed by the same with the two answers swapped."""
        return _Tallies(
            yes=np.append(self.yes, self.no),
            no=np.append(self.no, self.yes),
            yes_is_right=np.append(self.yes_is_right, ~self.yes_is_right),
            effort_of_yes=np.append(self.effort_of_yes, self.effort_of_no),
            effort_of_no=np.append(self.effort_of_no, self.effort_of_yes),
            effort_of_undecided=np.tile(self.effort_of_undecided, 2),
        )


class VoteMDP:
    """Runs a batch of simulations of each of many "tune" trials, and tallies their votes.

    An episode's votes are then like draws from its trial's batch without replacement, which follow
    the multivariate hypergeometric distribution. That makes every value unbiased, however small the
    batches are.

    Args:
        with_mirror_images: Whether each trial also counts with its answers swapped, if the task
            shows people mirror images.
    """

    def __init__(self, settings: Settings, seed: int, *, with_mirror_images: bool = True) -> None:
        assert isinstance(settings.task, ChoiceTask)
        self.settings = settings
        self.task = settings.task
        self.cost = settings.single_cost
        self._is_mirrored = with_mirror_images and has_own(self.task, "mirror")
        self._stream = Stream(seed, "tune")
        self._batch_size = max(FEWEST_SAMPLES_A_BATCH, settings.max_simulations)

        batches = self._batches_wanted()
        if isinstance(settings.trials, Stimuli):
            self._trials = settings.trials
        else:
            self._trials = settings.trials.episodes(self._stream, 0, batches)
        self._repeats = int(np.clip(batches // len(self._trials), 1, _MOST_REPEATS))
        self._tallies = self._simulate()

        votes = self._tallies.yes + self._tallies.no
        self.has_undecided = bool((votes < self._batch_size).any())
        if self.has_undecided and settings.max_simulations > CAP_WITH_UNDECIDED:
            raise InputError(
                f"max_simulations is {settings.max_simulations}; with undecided simulations, "
                f"rules are tuned and the optimum solved for up to {CAP_WITH_UNDECIDED}."
            )
        self.payoffs = self.payoffs_of(np.ones(len(self._trials)))

    def at_cost(self, cost: float) -> "VoteMDP":
        """Return the same trials, with another price on a simulation."""
        other = copy(self)
        other.cost = cost
        return other

    def with_payoffs(self, payoffs: Payoffs) -> "VoteMDP":
        """Return the same problem with other payoffs, such as those of reweighted trials."""
        other = copy(self)
        other.payoffs = payoffs
        return other

    def expected_return(self, stops: Walk) -> float:
        """Return the exact mean return of a policy that stops in these states."""
        state = State.of(stops.yes, stops.no, stops.n)
        return float((stops.share * self.payoffs.of_answering(self.cost, state)).sum())

    def expected_returns(self, rules: Sequence[VoteRule]) -> list[float]:
        """Return each rule's exact mean return on these trials."""
        cap = self.settings.max_simulations
        walks = walk_rules(rules, cap, self.task.tie, undecided=self.has_undecided)
        return [self.expected_return(stops) for stops in walks]

    def likelihoods(self, *, yes: int = 0, no: int = 0, undecided: int = 0) -> Floats:
        """Return the probability of these counts if no is right, and if yes is right."""
        likelihoods = np.zeros(2)
        if self.has_undecided or undecided == 0:
            prior = self.payoffs.right[0, 0, 0]  # With no simulation, the joint is the prior.
            joint = self.payoffs.right[undecided, yes, no]
            np.divide(joint, prior, out=likelihoods, where=prior > 0)
        return likelihoods

    @cached_property
    def features(self) -> Floats:
        """What the "trajectory" observation shows of each trial."""
        return trial_features(self.settings.seeing("trajectory"), self._trials, self._stream)

    def payoffs_given(self, *, yes_is_right: bool) -> Payoffs:
        """Return the payoffs among the trials that have one answer, which must not be mirrored."""
        chosen = self.task.answer.is_yes(self._trials) == yes_is_right
        prior = max(chosen.sum(), 1) / len(chosen)
        return self.payoffs_of(chosen / prior)

    def payoffs_of(self, trial_weights: Floats) -> Payoffs:
        """Return the payoffs if each trial counts by its weight."""
        tallies = self._tallies
        weights = trial_weights.repeat(self._repeats) / len(tallies.yes)
        if self._is_mirrored:
            tallies = tallies.with_mirror_images()
            weights = np.tile(weights, 2) / 2

        draws = _DrawsFromBatches(tallies, self._batch_size, self.settings.max_simulations)
        no_is_right = draws.total(weights * ~tallies.yes_is_right)
        yes_is_right = draws.total(weights * tallies.yes_is_right)
        undecided, yes, no = draws.states
        effort = (
            yes * draws.total(weights * tallies.effort_of_yes)
            + no * draws.total(weights * tallies.effort_of_no)
            + undecided * draws.total(weights * tallies.effort_of_undecided)
        )
        right = np.stack([no_is_right, yes_is_right], axis=-1)
        return Payoffs(no_is_right + yes_is_right, right, effort)

    def _batches_wanted(self) -> int:
        """Return the task's number of tuning trials, or fewer if a high cap makes batches large."""
        usual = self.task.physics.tuning_trials
        at_the_same_work = usual * FEWEST_SAMPLES_A_BATCH // self._batch_size
        return max(at_the_same_work, min(usual, _FEWEST_TRIALS))

    def _simulate(self) -> _Tallies:
        """Run `_repeats` batches of simulations of each trial, and tally each batch."""
        simulator = make_simulator(self.settings, self._trials, self._stream)
        keys = self._stream.keys(Use.SAMPLES, 0, len(self._trials))
        rows = simulator.reduce(keys, self._repeats * self._batch_size, self._tally)
        yes, no, of_yes, of_no, of_undecided = rows.T
        yes_is_right = np.repeat(self.task.answer.is_yes(self._trials), self._repeats)
        return _Tallies(
            yes=yes.astype(np.int64),
            no=no.astype(np.int64),
            yes_is_right=yes_is_right,
            effort_of_yes=of_yes,
            effort_of_no=of_no,
            effort_of_undecided=of_undecided,
        )

    def _tally(self, samples: Records, trials: slice) -> Floats:
        """Return a row for each batch: its votes for yes and no, and the three mean efforts."""
        batches = samples.reshape(-1, self._batch_size)
        is_yes = batches["vote"] == YES
        is_no = batches["vote"] == NO
        mean_efforts = np.zeros((3, len(batches)))
        if self.settings.bounce_cost or self.settings.time_cost:
            efforts = effort_cost(self.settings, batches["bounces"], batches["duration_s"])
            for row, chosen in enumerate([is_yes, is_no, batches["vote"] == UNDECIDED]):
                mean_efforts[row] = (efforts * chosen).sum(axis=1) / chosen.sum(axis=1).clip(1)
        return np.column_stack([is_yes.sum(axis=1), is_no.sum(axis=1), *mean_efforts])


class _DrawsFromBatches:
    """The multivariate hypergeometric probability of each state, under each batch.

    That is the number of ways to draw the state's counts from the batch's, over the number of ways
    to draw that many simulations from it.
    """

    def __init__(self, tallies: _Tallies, batch_size: int, cap: int) -> None:
        # Batches with the same counts are worked out once.
        self._codes = tallies.yes * (batch_size + 1) + tallies.no
        self._distinct = np.flatnonzero(np.bincount(self._codes))
        batch_yes, batch_no = np.divmod(self._distinct[:, np.newaxis], batch_size + 1)
        batch_undecided = batch_size - batch_yes - batch_no

        counts = np.arange(cap + 1)
        undecided_counts = counts if batch_undecided.any() else counts[:1]
        self._ways_yes = binom(batch_yes, counts)
        self._ways_no = binom(batch_no, counts)
        self._ways_undecided = binom(batch_undecided, undecided_counts)
        self.states = np.ix_(undecided_counts, counts, counts)
        undecided, yes, no = self.states
        self._ways_in_all = binom(batch_size, counts)[np.minimum(undecided + yes + no, cap)]

    def total(self, weights: Floats) -> Floats:
        """Return the probabilities, summed over the weighted batches, as [undecided, yes, no]."""
        if not weights.any():
            return np.zeros(self._ways_in_all.shape)
        summed = np.bincount(self._codes, weights)[self._distinct]
        planes = [
            (self._ways_yes.T * (summed * ways_undecided)) @ self._ways_no
            for ways_undecided in self._ways_undecided.T
        ]
        totals: Floats = np.array(planes) / self._ways_in_all
        return totals
