"""The steps of an episode, compiled: what each action does, costs and reveals."""

import math
from typing import Any

import numpy as np

from ballgym.arrays import Floats, Ints, Records
from ballgym.physics.compiling import compiled, inlined, larger, prefetch, smaller
from ballgym.physics.samples import NO, SAMPLE, YES, lands_between, run_kernel
from ballgym.physics.streams import Use, child, uniform

SIMULATE, ANSWER_NO, ANSWER_YES = range(3)

VOTES_PER_UNIT = 5
PX_PER_UNIT = 50

_COUNTS = ["cap", "actions", "evidence", "features", "stride", "first_episode", "pool_size"]
SETTINGS = np.dtype(
    [("roots", np.uint64, len(Use))]
    + [(name, np.int64) for name in _COUNTS]
    + [(name, np.float64) for name in ["low_cost", "high_cost", "bounce_cost", "time_cost", "tie"]]
    + [(name, np.bool_) for name in ["by_votes", "shows_cost"]],
    align=True,
)
"""The env's settings, as compiled code reads them. `evidence` and `features` count entries."""

TARGET = np.dtype([(name, np.float32) for name in ["low", "high", "extent"]])
"""The right answer: any response from `low` to `high`, where yes is 1 and no is 0."""

SLOT = np.dtype(
    [("key", np.uint64), ("episode", np.int64)]
    + [(name, np.float64) for name in ["cost", "spent", "bounces", "mean_y", "squares"]]
    + [(name, np.int32) for name in ["row", "samples", "yes", "no"]]
    + [("over", np.bool_)],
    align=True,
)
"""The state of one env's present episode."""

# The rows of a step's outcomes. All but the reward are zero unless the episode has just ended.
REWARD, ENDED, CORRECT, SIMULATIONS, BOUNCES, RESPONSE = range(6)

BAD_ACTION = -1
ACT, BEGIN_WHERE_OVER, BEGIN_EVERYWHERE = range(3)


@inlined
def majority(yes: Any, no: Any, tie: Any) -> Any:
    """The chance that the majority's answer is yes."""
    return (yes > no) + tie * (yes == no)


@inlined
def vote_entries(yes: Any, no: Any, n: Any) -> tuple[Any, Any, Any, Any, Any]:
    """The evidence in an observation, after `n` simulations."""
    scale, share = 1 / VOTES_PER_UNIT, 4 * (yes + 1) / (yes + no + 2) - 2
    return yes * scale, no * scale, (yes - no) * (1 / 3), share, (n - yes - no) * scale


@inlined
def cost_entry(cost: float) -> float:
    """A cost as an observation shows it: 0 for the default."""
    return math.log10(cost) + 2


@inlined
def effort_cost(prices: Any, bounces: Any, duration_s: Any) -> Any:
    """What a simulation costs beyond its flat price."""
    return prices.bounce_cost * bounces + prices.time_cost * duration_s


@compiled
def step(
    slots: Records,
    observations: Floats,
    outcomes: Floats,
    setting_records: Records,
    scenes: Records,
    targets: Records,
    pool: Records,
    noise: Floats,
    actions: Ints,
    start: int,
    stop: int,
    mode: int,
) -> int:
    """Act in the slots from `start` to `stop`. A slot whose episode is over begins its next.

    In the other modes it only begins episodes, and reads no action. Returns the latest episode
    begun, or `BAD_ACTION` without changing anything.
    """
    settings = setting_records[0]
    lists = np.empty((3, stop - start + 1), np.uint64)  # Unsigned indices need no check.
    simulating, answering, waiting = lists[0], lists[1], lists[2]
    simulations = answers = waits = invalid = 0
    # Sorting the slots first leaves the loops below with no branch that an agent decides.
    for index in range(start, stop if mode == ACT else start):
        slot, action = slots[index], actions[index]
        invalid += (action < 0) | (action >= settings.actions)
        simulates = (action == SIMULATE) & (slot.samples < settings.cap) & ~slot.over
        simulating[simulations] = answering[answers] = waiting[waits] = index
        simulations += simulates
        answers += ~simulates & ~slot.over
        waits += slot.over
    if invalid:
        return BAD_ACTION

    for index in range(start, start if mode == ACT else stop):
        waiting[waits] = index
        waits += slots[index].over | (mode == BEGIN_EVERYWHERE)
    for row in range(len(outcomes) if mode == ACT else 0):
        for index in range(np.uint64(start), np.uint64(stop)):
            outcomes[row, index] = 0
    if simulations:
        keys, samples = np.empty(simulations, np.uint64), np.empty(simulations, SAMPLE)
        for job in range(simulations):
            slot = slots[simulating[job]]
            keys[job] = child(slot.key, slot.samples)
        run_kernel(scenes, simulating, keys, noise, samples)
        for job in range(simulations):
            index = simulating[job]
            outcomes[REWARD, index] = -_take_in(samples[job], slots[index], settings)
            _show_evidence(slots[index], targets[index], settings, observations, index)
    for job in range(answers):
        index = answering[job]
        _answer(actions[index], slots[index], targets[index], settings, outcomes, index)
        # Slots drift apart in the pool, and waiting for memory would cost more than the rollouts.
        prefetch(pool, (slots[index].row + settings.stride) % settings.pool_size)
    latest = 0
    for job in range(waits):
        index = waiting[job]
        slot = slots[index]
        _begin(slot, settings)
        trial = pool[slot.row]
        scenes[index], targets[index] = trial.scene, trial.target
        _show_evidence(slot, targets[index], settings, observations, index)
        for feature in range(settings.features):
            observations[index, settings.evidence + feature] = trial.features[feature]
        if settings.shows_cost:
            observations[index, settings.evidence + settings.features] = cost_entry(slot.cost)
        latest = larger(latest, slot.episode)
    return latest


@inlined
def _begin(slot: Any, settings: Any) -> None:
    slot.episode += settings.stride
    slot.key = child(settings.roots[Use.SAMPLES.value], slot.episode)
    slot.row = (slot.episode - settings.first_episode) % settings.pool_size
    slot.samples = slot.yes = slot.no = 0
    slot.spent = slot.bounces = slot.mean_y = slot.squares = 0
    slot.over = False
    slot.cost = settings.low_cost
    if settings.high_cost > settings.low_cost:
        share = uniform(child(settings.roots[Use.COSTS.value], slot.episode))
        slot.cost *= (settings.high_cost / settings.low_cost) ** share


@inlined
def _take_in(sample: Any, slot: Any, settings: Any) -> Any:
    """Add a sample to the evidence, and return what it cost."""
    slot.samples += 1
    slot.bounces += sample.bounces
    if settings.by_votes:
        slot.yes += sample.vote == YES
        slot.no += sample.vote == NO
    else:  # Welford's running mean and sum of squares.
        surprise = sample.end_y - slot.mean_y
        slot.mean_y += surprise / slot.samples
        slot.squares += surprise * (sample.end_y - slot.mean_y)
    cost = slot.cost + effort_cost(settings, sample.bounces, sample.duration_s)
    slot.spent += cost
    return cost


@inlined
def _show_evidence(slot: Any, target: Any, settings: Any, observations: Floats, index: int) -> None:
    count = slot.samples
    if settings.by_votes:
        yes, no, lead, share, undecided = vote_entries(slot.yes, slot.no, count)
        observations[index, 0], observations[index, 1] = yes, no
        observations[index, 2], observations[index, 3] = lead, share
        if settings.evidence > 4:
            observations[index, 4] = undecided
    else:
        spread = math.sqrt(slot.squares / (count - 1)) if count > 1 else 0.0
        observations[index, 0] = count / VOTES_PER_UNIT
        observations[index, 1] = spread / PX_PER_UNIT
        observations[index, 2] = spread / math.sqrt(larger(count, 1)) / PX_PER_UNIT
        if settings.evidence > 3:
            place = 2 * slot.mean_y / target.extent - 1 if count else 0.0
            observations[index, 3] = smaller(larger(place, -2.0), 2.0)


@inlined
def _answer(
    action: int, slot: Any, target: Any, settings: Any, outcomes: Floats, index: int
) -> None:
    if settings.by_votes:
        response = 1.0 * (action == ANSWER_YES)
        if action == SIMULATE:  # Past the cap.
            toss = uniform(child(settings.roots[Use.TIES.value], slot.episode))
            response = 1.0 * (toss < majority(slot.yes, slot.no, settings.tie))
    else:
        # No sample, no paddle: the trajectory would tell when waiting at the centre wins.
        response = slot.mean_y if slot.samples else math.nan
    slot.over = True
    outcomes[REWARD, index] = outcomes[CORRECT, index] = lands_between(
        response, target.low, target.high
    )
    outcomes[ENDED, index] = 1
    outcomes[SIMULATIONS, index], outcomes[BOUNCES, index] = slot.samples, slot.bounces
    outcomes[RESPONSE, index] = response
