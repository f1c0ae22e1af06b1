"""The episode core: any number of envs, stepped together by compiled code."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ballgym.arrays import Bools, Ints
from ballgym.envs import steps
from ballgym.envs.actions import Moves
from ballgym.envs.observations import View
from ballgym.envs.pool import Pool
from ballgym.envs.settings import Settings
from ballgym.envs.state import CONSTANTS, OUTCOME, SLOT, TALLY, TARGET
from ballgym.envs.step_count import COUNTER
from ballgym.physics.compiling import bound, map_slices
from ballgym.physics.streams import Stream

_SLOTS_PER_THREAD = 1 << 14


class Episodes:
    """Runs a pool's episodes in `count` slots. Slot s runs episodes s, s + count, s + 2 count, ...

    The arrays below are overwritten by each step. `envs/state.py` lists the records' fields.

    Args:
        view: How the agent sees and acts, if that is not as in the pool's settings. Any pool can
            serve "evidence" and "latest".

    Attributes:
        observations: What each slot's agent sees, with shape (count, entries).
        last_step: The `OUTCOME` of each slot's last step.
        slots: Each slot's present episode, as a `SLOT`.
        tallies: The `TALLY` of each scene's simulations, with shape (count, scenes).
        targets: Each scene's `TARGET`, with shape (count, scenes). No agent may read it.
    """

    def __init__(self, pool: Pool, count: int, view: View | None = None) -> None:
        self.pool = pool
        self.count = count
        self.view = view or View.of(pool.settings)
        self.actions = self.view.actions
        cells = (count, pool.settings.scenes)
        self.observations = np.zeros((count, len(self.view.names)), np.float32)
        self.last_step = np.zeros(count, OUTCOME)
        self.slots = np.zeros(count, SLOT)
        self.tallies = np.zeros(cells, TALLY)
        self.targets = np.zeros(cells, TARGET)
        self._kernel_inputs = np.zeros(cells, pool.trials.dtype["kernel_input"])
        self._constants = np.zeros(1, CONSTANTS)
        self._to_begin = np.zeros(count, bool)
        self._bind_compiled_functions()
        self._set_constants()
        self.configure(pool.settings)
        self._go_to_first_episodes()

    def _bind_compiled_functions(self) -> None:
        """Hand the compiled functions this core's arrays, which they change in place."""
        shared = (
            self._constants,
            self.slots,
            self.tallies.reshape(-1),
            self.targets.reshape(-1),
            self._kernel_inputs.reshape(-1),
            self.observations.reshape(self.tallies.size, -1),
            self.pool.trials,
        )
        for_acting = (self.pool.noise, self.last_step, self._to_begin)
        # `rest` has examples of the arguments that each call adds: actions, `start` and `stop`.
        self._act = bound(steps.act, *shared, *for_acting, rest=(np.zeros(0, np.int64), 0, 0))
        self._begin = bound(steps.begin, *shared, self._to_begin, rest=(0, 0))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_act": None, "_begin": None}  # They hold the original's arrays.

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._bind_compiled_functions()
        self.pool.prepare(int(self.slots["episode"].max()) + self.count)

    def _set_constants(self) -> None:
        view = self.view
        constants = self._constants
        constants["slot_count"] = self.count
        constants["scenes"] = self.pool.settings.scenes
        constants["first_episode"] = self.pool.first_episode
        constants["pool_size"] = self.pool.size
        constants["action_kind"] = self.actions.kind
        constants["action_count"] = len(self.actions.meanings)
        constants["evidence_kind"] = view.evidence.kind
        constants["evidence_size"] = view.evidence.size
        constants["tracks_landings"] = view.evidence.tracks_landings or self.actions.tracks_landings
        constants["feature_count"] = len(view.features)
        constants["shows_cost"] = view.shows_cost
        constants["tie"] = view.task.answer.tie

    def configure(self, settings: Settings) -> None:
        """Take the prices and the cap from these settings, from now on."""
        self.settings = settings
        low_cost, high_cost = settings.cost_range
        self.slots["cost"] = low_cost
        constants = self._constants
        constants["low_cost"] = low_cost
        constants["high_cost"] = high_cost
        constants["bounce_cost"] = settings.bounce_cost
        constants["time_cost"] = settings.time_cost
        constants["cap"] = settings.max_simulations

    def restart(self, stream: Stream) -> None:
        """Go to the first episodes of another stream, which the pool takes too."""
        self.pool.restart(stream)
        self._go_to_first_episodes()

    def _go_to_first_episodes(self) -> None:
        first = self.pool.first_episode
        self._constants["roots"] = self.pool.stream.roots
        self.slots["episode"] = np.arange(first - self.count, first)  # One round before the first.
        self.pool.prepare(first + self.count)
        self.abandon()

    def step(self, actions: Any) -> None:
        """Take one action in each slot. A slot whose episode is over begins its next instead."""
        self.move(self.actions.read_batch(actions, self.count))

    def move(self, moves: Moves) -> None:
        """Do as `step` does, with actions that have been read already."""
        numbers = moves.numbers
        if moves.aims is not None:
            self.slots["aim"] = moves.aims
        if self.pool.feed is not None:
            self._feed_samples(numbers)
        if self.count <= _SLOTS_PER_THREAD:
            waiting = self._act(numbers, 0, self.count)
        else:
            self.actions.check_numbers(numbers)  # No thread may start if another would refuse.
            waiting = sum(self._on_all_cores(self._act, numbers))
        if waiting == steps.BAD_ACTION:
            self.actions.check_numbers(numbers)  # It raises an error that names the action.
        COUNTER.steps[0] += self.count
        if waiting:
            self._begin_marked_slots()

    def _feed_samples(self, numbers: Ints) -> None:
        """Put the next sample of a model that runs in Python where a kernel's input would be."""
        assert self.pool.feed is not None
        scene_count = self.pool.settings.scenes
        scenes = numbers % scene_count  # For an action that answers, any scene will do.
        cells = (np.arange(self.count), scenes)
        trial_numbers = self.slots["episode"] * scene_count + scenes
        sample_numbers = self.tallies["samples"][cells]
        self._kernel_inputs[cells] = self.pool.feed.samples(trial_numbers, sample_numbers)

    def begin_next(self) -> None:
        """Begin the next episode, now, in each slot whose episode is over."""
        self.abandon(self.slots["over"])

    def abandon(self, which: Bools | None = None) -> None:
        """Leave the present episode and begin the next, in all slots or where `which` is true."""
        self._to_begin[:] = True if which is None else which
        self._begin_marked_slots()

    def _begin_marked_slots(self) -> None:
        if self.count <= _SLOTS_PER_THREAD:
            latest = self._begin(0, self.count)
        else:
            latest = max(self._on_all_cores(self._begin))
        # Any slot's next episode is at most one round after the latest.
        self.pool.prepare(latest + self.count)

    def _on_all_cores(self, function: Callable[..., int], *arguments: Any) -> list[int]:
        def run(part: slice) -> int:
            return function(*arguments, part.start, part.stop)

        return map_slices(run, self.count, _SLOTS_PER_THREAD)

    def locate(self, slot: int) -> tuple["Episodes", int]:
        """Return the core that runs one of these slots, and the slot's number there."""
        return self, slot


class SeparateEpisodes:
    """Stands in for one `Episodes` when each env has a seed, and so a core, of its own."""

    def __init__(self, cores: list[Episodes]) -> None:
        self.cores = cores
        self._gather()

    def configure(self, settings: Settings) -> None:
        """Take the prices and the cap from these settings, from now on."""
        for core in self.cores:
            core.configure(settings)

    def step(self, actions: Any) -> None:
        """Take one action in each env. If any is refused, none is taken."""
        reader = self.cores[0].actions
        reader.check_numbers(reader.read_batch(actions, len(self.cores)).numbers)
        for core, action in zip(self.cores, actions, strict=True):
            core.move(reader.read_one(action))
        self._gather()

    def begin_next(self) -> None:
        """Begin the next episode, now, in each env whose episode is over."""
        self.abandon(np.concatenate([core.slots["over"] for core in self.cores]))

    def abandon(self, which: Bools | None = None) -> None:
        """Leave the present episode and begin the next, in all envs or where `which` is true."""
        for slot, core in enumerate(self.cores):
            if which is None or which[slot]:
                core.abandon()
        self._gather()

    def locate(self, slot: int) -> tuple[Episodes, int]:
        """Return the core that runs one of these envs, and the env's slot there."""
        return self.cores[slot], 0

    def _gather(self) -> None:
        self.observations = np.concatenate([core.observations for core in self.cores])
        self.last_step = np.concatenate([core.last_step for core in self.cores])
