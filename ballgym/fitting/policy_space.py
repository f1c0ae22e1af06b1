"""Which of a family's policies behave alike, so that a search can move between neighbours."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ballgym.arrays import Floats
from ballgym.fitting.policies import Policy
from ballgym.physics.samples import VoteChances

_YES = 1  # Endings are [stimulus, simulations, answer], with no before yes.
_PROBES = 16
_NEIGHBOURS = 4
_SMALLEST_STEP = np.log(1.2)
_WEIGHT_OF_ANSWERS = 3
_WEIGHT_OF_BIAS = 300  # So large that a step keeps the bias whenever the family allows.


class _Traits(NamedTuple):
    """How a policy behaves on a few probe stimuli, which run from a clear no to a clear yes.

    Attributes:
        log_simulations: The log of its mean number of simulations.
        bias: Its probability of yes when the votes are a fair coin's.
        profile: On each probe, its probability of yes, and the mean and SD of its log count.
    """

    log_simulations: float
    bias: float
    profile: Floats


class PolicySpace:
    """A family's distinct policies, placed by how they behave under one model's votes."""

    def __init__(self, policies: Sequence[Policy], votes: VoteChances) -> None:
        self._votes = votes
        self._by_signature: dict[bytes, Policy] = {}
        self._traits: dict[Policy, _Traits] = {}
        self._next: dict[tuple[Policy, int], Policy] = {}
        self.add(policies)

    def __len__(self) -> int:
        return len(self._traits)

    def add(self, policies: Sequence[Policy]) -> tuple[Policy, ...]:
        """Add the policies that behave in a new way, and return this space's equal of each."""
        for policy in policies:
            if policy.walk.signature not in self._by_signature:
                self._by_signature[policy.walk.signature] = policy
                self._traits[policy] = _traits_of(policy, self._votes)
                self._next.clear()  # A step may now lead to the new policy.
        self._policies = list(self._traits)
        self._profiles = np.array([traits.profile for traits in self._traits.values()])
        return tuple(self._by_signature[policy.walk.signature] for policy in policies)

    def log_simulations(self, policies: Sequence[Policy]) -> Floats:
        """Return the log of each policy's mean number of simulations."""
        return np.array([self._traits[policy].log_simulations for policy in policies])

    def nearest(self, policy: Policy) -> list[Policy]:
        """Return the few other policies that are most like this one."""
        ranked = np.argsort(self._distances(policy), kind="stable")
        closest = [self._policies[index] for index in ranked[: 1 + _NEIGHBOURS]]
        return [other for other in closest if other is not policy][:_NEIGHBOURS]

    def step(self, policy: Policy, steps: int) -> Policy:
        """Return the policy so many steps up, or down if negative, or the last one that there is.

        A step leads to the most similar policy that simulates at least a fifth more, or less. For
        SPRT that is the next threshold.
        """
        direction = 1 if steps > 0 else -1
        for _ in range(abs(steps)):
            if (policy, direction) not in self._next:
                self._next[policy, direction] = self._one_step(policy, direction)
            policy = self._next[policy, direction]
        return policy

    def diverse(self, count: int) -> list[Policy]:
        """Return the most central policy, and then others by farthest-point sampling."""
        summaries = [(traits.log_simulations, traits.bias) for traits in self._traits.values()]
        table = np.hstack([summaries, self._profiles])
        from_centre = ((table - table.mean(axis=0)) ** 2).sum(axis=1)
        chosen = [self._policies[from_centre.argmin()]]
        for _ in range(count - 1):
            from_chosen = np.min([self._distances(policy) for policy in chosen], axis=0)
            chosen.append(self._policies[from_chosen.argmax()])
        return list(dict.fromkeys(chosen))

    def _one_step(self, policy: Policy, direction: int) -> Policy:
        start = self._traits[policy]
        rises = self.log_simulations(self._policies) - start.log_simulations
        is_far_enough = direction * rises >= _SMALLEST_STEP
        if not is_far_enough.any():
            return policy
        biases = np.array([traits.bias for traits in self._traits.values()])
        costs = self._distances(policy) + _WEIGHT_OF_BIAS * abs(biases - start.bias)
        return self._policies[np.where(is_far_enough, costs, np.inf).argmin()]

    def _distances(self, policy: Policy) -> Floats:
        """Return the squared distance of every policy's profile from this one's."""
        distances: Floats = ((self._profiles - self._traits[policy].profile) ** 2).sum(axis=1)
        return distances


def _traits_of(policy: Policy, votes: VoteChances) -> _Traits:
    by_lead = np.argsort(votes.yes - votes.no, kind="stable")
    probes = by_lead[np.linspace(0, len(by_lead) - 1, _PROBES).astype(int)]
    sees_only_votes = policy.walk.owner is None
    if sees_only_votes:
        # One more stimulus is made up, whose votes are a fair coin's.
        with_coin = VoteChances(*(np.append(column[probes], 0.5) for column in votes))
        endings = policy.walk.chances(with_coin)
        bias = float(endings[-1, :, _YES].sum())
        endings = endings[:-1]
    else:  # It sees the stimulus, so it has no behaviour on one that is made up.
        endings = policy.walk.chances(votes)[probes]
        bias = 0.0

    says_yes = endings[..., _YES].sum(axis=1)
    by_count = endings.sum(axis=2)
    counts = np.arange(by_count.shape[1])
    mean_log = by_count @ np.log1p(counts)
    sd_log = np.sqrt(abs(by_count @ np.log1p(counts) ** 2 - mean_log**2))
    profile = np.concatenate([_WEIGHT_OF_ANSWERS * says_yes, mean_log, sd_log])
    # The 0.1 keeps the log finite for a policy that never simulates.
    log_simulations = float(np.log((by_count @ counts).mean() + 0.1))
    return _Traits(log_simulations, bias, profile)
