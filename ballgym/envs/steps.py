"""The rules of an episode, compiled: what each action does, costs and reveals."""

import math
from typing import Any

import numpy as np

from ballgym.arrays import Floats, Ints, Records
from ballgym.physics.box_kernel import LAUNCH, SAMPLE
from ballgym.physics.compiling import compiled, inlined, prefetch
from ballgym.physics.simulator import draw_samples, lands_between
from ballgym.physics.streams import child

SIMULATE, ANSWER_MISS, ANSWER_IN = range(3)
ANSWER = 1
"""The catch task's one answer."""

VOTES_PER_UNIT = 5
PX_PER_UNIT = 50

RULES = np.dtype(
    [("sample_root", np.uint64)]
    + [
        (name, np.int64)
        for name in ["cap", "actions", "features", "stride", "first_episode", "pool_size"]
    ]
    + [(name, np.float64) for name in ["cost", "bounce_cost"]]
    + [(name, np.bool_) for name in ["is_hole", "has_prior", "shows_paddle"]],
    align=True,
)

TARGET = np.dtype([(name, np.float32) for name in ["low", "high", "goes_in", "height"]])
"""A vote is "in", or a paddle catches, from `low` to `high`."""

TRIAL = np.dtype([("launch", LAUNCH), ("target", TARGET), ("features", np.float32, 14)])
"""A row of the pool, in 128 bytes. A slot copies its own out, so a step stays in the cache."""

SLOT = np.dtype(
    [("key", np.uint64), ("episode", np.int64)]
    + [(name, np.float64) for name in ["bounces", "mean_y", "squares"]]
    + [(name, np.int32) for name in ["row", "samples", "votes_in"]]
    + [("over", np.bool_)],
    align=True,
)
"""The state of one env's present episode."""

# The rows of a step's outcomes. All but the reward are zero unless the episode has just ended.
REWARD, ENDED, CORRECT, SIMULATIONS, BOUNCES, RESPONSE = range(6)

BAD_ACTION = -1


@inlined
def majority_says_in(votes_in: Any, votes_miss: Any) -> Any:
    """A tie says "in", since the model leans towards "miss"."""
    return votes_in >= votes_miss


@inlined
def simulation_cost(prices: Any, bounces: Any, simulations: Any = 1) -> Any:
    """What some simulations, with so many bounces in all, cost at the settings' prices."""
    return prices.cost * simulations + prices.bounce_cost * bounces


@compiled
def step(
    actions: Ints,
    slots: Records,
    observations: Floats,
    outcomes: Floats,
    rule_records: Records,
    launches: Records,
    targets: Records,
    pool: Records,
    noise: Floats,
    start: int,
    stop: int,
) -> int:
    """Act in the slots from `start` to `stop`. A slot whose episode is over begins its next.

    Returns the latest episode begun, or `BAD_ACTION` without changing anything.
    """
    rules = rule_records[0]
    lists = np.empty((3, stop - start + 1), np.int64)
    simulating, answering, waiting = lists[0], lists[1], lists[2]
    simulations = answers = waits = invalid = 0
    # Sorting the slots first leaves the loops below with no branch that an agent decides.
    for index in range(start, stop):
        slot, action = slots[index], actions[index]
        invalid += (action < 0) | (action >= rules.actions)
        simulates = (action == SIMULATE) & (slot.samples < rules.cap) & ~slot.over
        simulating[simulations] = answering[answers] = waiting[waits] = index
        simulations += simulates
        answers += ~simulates & ~slot.over
        waits += slot.over
    if invalid:
        return BAD_ACTION

    for row in range(len(outcomes)):
        outcomes[row, start:stop] = 0
    if simulations:
        keys, samples = np.empty(simulations, np.uint64), np.empty(simulations, SAMPLE)
        for job in range(simulations):
            slot = slots[simulating[job]]
            keys[job] = child(slot.key, slot.samples)
        draw_samples(launches, simulating, keys, noise, rules.has_prior, samples)
        for job in range(simulations):
            index, sample = simulating[job], samples[job]
            _take_in(sample, slots[index], targets[index], rules)
            _show_evidence(slots[index], targets[index], rules, observations, index)
            outcomes[REWARD, index] = -simulation_cost(rules, sample.bounces)
    for job in range(answers):
        index = answering[job]
        _answer(actions[index], slots[index], targets[index], rules, outcomes, index)
        # Slots drift apart in the pool, and waiting for memory would cost more than the rollouts.
        prefetch(pool, (slots[index].row + rules.stride) % rules.pool_size)
    latest = 0
    for job in range(waits):
        index = waiting[job]
        _begin(index, slots[index], rules, observations, launches, targets, pool)
        latest = max(latest, slots[index].episode)
    return latest


@compiled
def begin_next(
    slots: Records,
    observations: Floats,
    rule_records: Records,
    launches: Records,
    targets: Records,
    pool: Records,
) -> int:
    """Begin the next episode in each slot whose episode is over, and return the latest begun."""
    latest = 0
    for index in range(len(slots)):
        if slots[index].over:
            _begin(index, slots[index], rule_records[0], observations, launches, targets, pool)
            latest = max(latest, slots[index].episode)
    return latest


@inlined
def _begin(
    index: int,
    slot: Any,
    rules: Any,
    observations: Floats,
    launches: Records,
    targets: Records,
    pool: Records,
) -> None:
    slot.episode += rules.stride
    slot.key = child(rules.sample_root, slot.episode)
    slot.row = (slot.episode - rules.first_episode) % rules.pool_size
    slot.samples = slot.votes_in = 0
    slot.bounces = slot.mean_y = slot.squares = 0
    slot.over = False
    trial = pool[slot.row]
    launches[index], targets[index] = trial.launch, trial.target
    _show_evidence(slot, trial.target, rules, observations, index)
    after_evidence = observations.shape[1] - rules.features
    for feature in range(rules.features):
        observations[index, after_evidence + feature] = trial.features[feature]


@inlined
def _take_in(sample: Any, slot: Any, target: Any, rules: Any) -> None:
    slot.samples += 1
    slot.bounces += sample.bounces
    if rules.is_hole:
        slot.votes_in += lands_between(sample.end_y, sample.arrived, target.low, target.high)
    else:  # Welford's running mean and sum of squares.
        surprise = sample.end_y - slot.mean_y
        slot.mean_y += surprise / slot.samples
        slot.squares += surprise * (sample.end_y - slot.mean_y)


@inlined
def _show_evidence(slot: Any, target: Any, rules: Any, observations: Floats, index: int) -> None:
    count = slot.samples
    if rules.is_hole:
        votes_in, votes_miss = slot.votes_in, count - slot.votes_in
        observations[index, 0] = votes_in * (1 / VOTES_PER_UNIT)
        observations[index, 1] = votes_miss * (1 / VOTES_PER_UNIT)
        observations[index, 2] = (votes_in - votes_miss) * (1 / 3)
        observations[index, 3] = 4 * (votes_in + 1) / (count + 2) - 2
    else:
        spread = math.sqrt(slot.squares / (count - 1)) if count > 1 else 0.0
        observations[index, 0] = count / VOTES_PER_UNIT
        observations[index, 1] = spread / PX_PER_UNIT
        observations[index, 2] = spread / math.sqrt(max(count, 1)) / PX_PER_UNIT
        if rules.shows_paddle:
            observations[index, 3] = 2 * slot.mean_y / target.height - 1 if count else 0.0


@inlined
def _answer(action: int, slot: Any, target: Any, rules: Any, outcomes: Floats, index: int) -> None:
    if rules.is_hole:
        forced = majority_says_in(slot.votes_in, slot.samples - slot.votes_in)
        response = 1.0 * ((action == ANSWER_IN) | ((action == SIMULATE) & forced))
        correct = response == target.goes_in
    else:
        # No sample, no paddle: the trajectory would tell when waiting at the centre wins.
        response = slot.mean_y if slot.samples else math.nan
        correct = lands_between(response, True, target.low, target.high)
    slot.over = True
    outcomes[REWARD, index] = outcomes[CORRECT, index] = correct
    outcomes[ENDED, index] = 1
    outcomes[SIMULATIONS, index], outcomes[BOUNCES, index] = slot.samples, slot.bounces
    outcomes[RESPONSE, index] = response
