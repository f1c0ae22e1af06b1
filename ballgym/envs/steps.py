"""The compiled step: what each action does, costs and reveals, and how an episode begins.

`slots` and `outcomes` have a record for each env. The arrays of scenes have a *cell* for each scene
of each env: scene k of env s is in cell `s * constants.scenes + k`.
"""

import math
from typing import Any

import numpy as np

from ballgym.arrays import Bools, Floats, Ints, Records
from ballgym.envs.actions import respond
from ballgym.envs.evidence import show_evidence
from ballgym.physics.compiling import compiled, inlined, prefetch
from ballgym.physics.samples import NO, SAMPLE, YES, run_kernel
from ballgym.physics.streams import Use, child, uniform

BAD_ACTION = -1

_SAMPLES = Use.SAMPLES.value
_COSTS = Use.COSTS.value


@inlined
def cost_entry(cost: float) -> float:
    """Return a cost as an observation shows it, which is 0 for the default cost."""
    return math.log10(cost) + 2


@inlined
def effort_cost(prices: Any, bounces: Any, duration_s: Any) -> Any:
    """Return what a simulation costs beyond its flat price."""
    return prices.bounce_cost * bounces + prices.time_cost * duration_s


@compiled
def act(
    constant_records: Records,
    slots: Records,
    tallies: Records,
    targets: Records,
    kernel_inputs: Records,
    observations: Floats,
    pool: Records,
    noise: Floats,
    outcomes: Records,
    to_begin: Bools,
    actions: Ints,
    start: int,
    stop: int,
) -> int:
    """Take an action in each slot from `start` to `stop`, and write its outcome.

    A slot whose episode is already over takes none, and is marked in `to_begin`. Returns how many
    such slots there are, or `BAD_ACTION` without changing any episode.
    """
    constants = constant_records[0]
    scenes = constants.scenes

    # List the slots that simulate and those that answer, so that the kernel gets one batch. Each
    # slot is written to both lists, and kept only where the count moves on: an `if` would cost
    # more, since the processor cannot predict what an agent will do.
    lists = np.empty((3, stop - start + 1), np.uint64)  # Unsigned indices skip a check for < 0.
    simulating = lists[0]
    simulated_cells = lists[1]
    answering = lists[2]
    simulation_count = answer_count = waiting_count = invalid_count = 0
    for index in range(start, stop):
        slot = slots[index]
        action = actions[index]
        invalid_count += (action < 0) | (action >= constants.action_count)
        simulates = (action < scenes) & (slot.samples < constants.cap) & ~slot.over
        simulating[simulation_count] = index
        simulated_cells[simulation_count] = index * scenes + action
        simulation_count += simulates
        answering[answer_count] = index
        answer_count += ~simulates & ~slot.over
        to_begin[index] = slot.over
        waiting_count += slot.over
    if invalid_count:
        return BAD_ACTION

    for index in range(start, stop):
        _clear(outcomes[index])

    if simulation_count:
        keys = np.empty(simulation_count, np.uint64)
        for job in range(simulation_count):
            tally = tallies[simulated_cells[job]]
            keys[job] = child(tally.key, tally.samples)
        samples = np.empty(simulation_count, SAMPLE)
        run_kernel(kernel_inputs, simulated_cells, keys, noise, samples)
        for job in range(simulation_count):
            index = simulating[job]
            cell = simulated_cells[job]
            slots[index].latest_scene = actions[index]
            outcomes[index].reward = -_pay_for(samples[job], slots[index], constants)
            _add_to_tally(samples[job], tallies[cell], constants)
            show_evidence(observations[cell], tallies[cell], targets[cell], constants)

    for job in range(answer_count):
        index = answering[job]
        _end_episode(actions[index], index, slots, tallies, targets, outcomes, constants)
        _prefetch_next_trials(pool, slots[index], constants)
    return waiting_count


@compiled
def begin(
    constant_records: Records,
    slots: Records,
    tallies: Records,
    targets: Records,
    kernel_inputs: Records,
    observations: Floats,
    pool: Records,
    to_begin: Bools,
    start: int,
    stop: int,
) -> int:
    """Begin the next episode in each slot from `start` to `stop` that `to_begin` marks.

    Returns the number of the latest episode that was begun.
    """
    constants = constant_records[0]
    beginning = np.empty(stop - start + 1, np.int64)
    beginning_count = 0
    for index in range(start, stop):  # With no `if`, as in `act`.
        beginning[beginning_count] = index
        beginning_count += to_begin[index]

    latest = 0
    for job in range(beginning_count):
        index = beginning[job]
        slot = slots[index]
        _reset_slot(slot, constants)
        latest = max(latest, slot.episode)
        for scene in range(constants.scenes):
            cell = np.uint64(index * constants.scenes + scene)
            trial = pool[np.uint64(slot.row * constants.scenes + scene)]
            kernel_inputs[cell] = trial.kernel_input
            targets[cell] = trial.target
            _reset_tally(tallies[cell], slot.episode * constants.scenes + scene, constants)
            show_evidence(observations[cell], tallies[cell], targets[cell], constants)
            _show_features(observations, cell, trial, slot, constants)
    return latest


@inlined
def _clear(outcome: Any) -> None:
    outcome.reward = 0
    outcome.bounces = 0
    outcome.response = 0
    outcome.simulations = 0
    outcome.ended = False
    outcome.correct = False


@inlined
def _pay_for(sample: Any, slot: Any, constants: Any) -> Any:
    """Charge a simulation to its episode, and return what it cost."""
    cost = slot.cost + effort_cost(constants, sample.bounces, sample.duration_s)
    slot.spent += cost
    slot.samples += 1
    slot.bounces += sample.bounces
    return cost


@inlined
def _add_to_tally(sample: Any, tally: Any, constants: Any) -> None:
    tally.samples += 1
    tally.yes += sample.vote == YES
    tally.no += sample.vote == NO
    tally.latest_vote = sample.vote
    if constants.tracks_landings:  # Welford's algorithm for a running mean and variance.
        deviation = sample.end_y - tally.mean_y
        tally.mean_y += deviation / tally.samples
        tally.squared_deviations += deviation * (sample.end_y - tally.mean_y)


@inlined
def _show_features(observations: Floats, cell: Any, trial: Any, slot: Any, constants: Any) -> None:
    """Write the entries that follow the evidence, which stay the same throughout an episode."""
    first = constants.evidence_size
    for feature in range(constants.feature_count):
        observations[cell, first + feature] = trial.features[feature]
    if constants.shows_cost:
        observations[cell, first + constants.feature_count] = cost_entry(slot.cost)


@inlined
def _end_episode(
    action: int,
    index: Any,
    slots: Records,
    tallies: Records,
    targets: Records,
    outcomes: Records,
    constants: Any,
) -> None:
    slot = slots[index]
    first_cell = np.int64(index) * constants.scenes
    cells = slice(first_cell, first_cell + constants.scenes)
    response, is_right = respond(action, slot, tallies[cells], targets[cells], constants)
    slot.over = True
    outcome = outcomes[index]
    outcome.reward = is_right
    outcome.correct = is_right
    outcome.ended = True
    outcome.response = response
    outcome.simulations = slot.samples
    outcome.bounces = slot.bounces


@inlined
def _prefetch_next_trials(pool: Records, slot: Any, constants: Any) -> None:
    """Tell the processor to start loading the trials of the slot's next episode.

    Slots drift apart in a pool of many megabytes, and waiting for that memory would cost the hole
    task a quarter of its speed.
    """
    row = (slot.row + constants.slot_count) % constants.pool_size
    for scene in range(constants.scenes):
        prefetch(pool, row * constants.scenes + scene)


@inlined
def _reset_slot(slot: Any, constants: Any) -> None:
    slot.episode += constants.slot_count
    slot.row = (slot.episode - constants.first_episode) % constants.pool_size
    slot.samples = 0
    slot.latest_scene = 0
    slot.spent = 0
    slot.bounces = 0
    slot.over = False
    slot.cost = constants.low_cost
    if constants.high_cost > constants.low_cost:  # Draw it evenly in the logarithm.
        share = uniform(child(constants.roots[_COSTS], slot.episode))
        slot.cost *= (constants.high_cost / constants.low_cost) ** share


@inlined
def _reset_tally(tally: Any, trial_number: int, constants: Any) -> None:
    tally.key = child(constants.roots[_SAMPLES], trial_number)
    tally.mean_y = 0
    tally.squared_deviations = 0
    tally.samples = 0
    tally.yes = 0
    tally.no = 0
    tally.latest_vote = 0
