"""The episode core: any number of envs, stepped by one compiled call."""

from typing import Any

import numpy as np

from ballgym.arrays import Bools, Ints
from ballgym.envs import steps
from ballgym.envs.observations import View
from ballgym.envs.pool import Pool
from ballgym.envs.settings import Settings
from ballgym.errors import InputError
from ballgym.physics.compiling import bound, map_slices
from ballgym.physics.streams import Stream
from ballgym.tasks.base import Task

_SLOTS_PER_THREAD = 1 << 14
_NO_ACTIONS = np.zeros(0, np.int64)


class Episodes:
    """Runs a pool's episodes in `count` slots. Slot s runs episodes s, s + count, s + 2 count, ...

    `observations` has a row for each slot, and `outcomes` a column. Each step overwrites both.

    Args:
        view: What is shown, if it is not the pool's own: the evidence alone, or the cost too.
        first: The episode that the first slot begins with, if it is not the pool's first.
    """

    def __init__(
        self, pool: Pool, count: int, view: View | None = None, first: int | None = None
    ) -> None:
        self.pool, self.count, self.view = pool, count, view or View.of(pool.settings)
        self.observations = np.zeros((count, len(self.view.bounds)), np.float32)
        self.outcomes = np.zeros((steps.RESPONSE + 1, count))
        self.slots = np.zeros(count, steps.SLOT)
        self._scenes = np.zeros(count, pool.trials.dtype["scene"])
        self._targets = np.zeros(count, steps.TARGET)
        self._settings = np.zeros(1, steps.SETTINGS)
        self._bind()
        self.configure(pool.settings)
        self._start(pool.first_episode if first is None else first)

    def _bind(self) -> None:
        arrays = self.slots, self.observations, self.outcomes, self._settings, self._scenes
        hidden = self._targets, self.pool.trials, self.pool.noise
        self._step_slots = bound(steps.step, *arrays, *hidden, rest=(_NO_ACTIONS, 0, 0, 0))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_step_slots": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._bind()
        self.pool.prepare(int(self.slots["episode"].max()) + self.count)

    def restart(self, stream: Stream) -> None:
        """Go to the first episodes of another stream, which the pool takes too."""
        self.pool.restart(stream)
        self._settings["roots"] = stream.roots
        self._start(self.pool.first_episode)

    def _start(self, first: int) -> None:
        self.slots["episode"] = np.arange(first - self.count, first)
        self.pool.prepare(first + self.count)
        self.begin_next(steps.BEGIN_EVERYWHERE)

    def configure(self, settings: Settings) -> None:
        """Take the prices and the cap from these settings, from now on."""
        self.settings, task, stream = settings, settings.task, self.pool.stream
        self.slots["cost"] = settings.cost_range[0]
        sizes = map(len, (task.answer.actions, self.view.evidence, self.view.features))
        prices = *settings.cost_range, settings.bounce_cost, settings.time_cost
        place = self.count, self.pool.first_episode, self.pool.size
        votes = task.answer.tie, task.answer.by_votes
        record = stream.roots, settings.max_simulations, *sizes, *place, *prices, *votes
        self._settings[0] = (*record, self.view.shows_cost)

    def step(self, actions: Any) -> None:
        """Take one action in each slot. A slot whose episode is over begins its next instead."""
        self.step_integers(as_actions(actions, self.count, self.settings.task))

    def step_integers(self, actions: Ints) -> None:
        """As `step`, for an array that is known to hold one int64 for each slot, contiguously."""
        if self.pool.feed is not None:
            self._scenes[:] = self.pool.feed.samples(self.slots["episode"], self.slots["samples"])
        if self.count <= _SLOTS_PER_THREAD:
            latest = self._step_slots(actions, 0, self.count, steps.ACT)
        else:
            check_actions(actions, self.settings.task)  # No thread may start if one would refuse.
            latest = max(
                map_slices(
                    lambda part: self._step_slots(actions, part.start, part.stop, steps.ACT),
                    self.count,
                    _SLOTS_PER_THREAD,
                )
            )
        if latest == steps.BAD_ACTION:
            check_actions(actions, self.settings.task)
        if latest + self.count >= self.pool.ready_before:
            self.pool.prepare(latest + self.count)

    def begin_next(self, mode: int = steps.BEGIN_WHERE_OVER) -> None:
        """Begin the next episode, now, in each slot whose episode is over."""
        self.pool.prepare(self._step_slots(_NO_ACTIONS, 0, self.count, mode) + self.count)

    def abandon(self, which: Bools | None = None) -> None:
        """Leave the present episode, in all slots or in some, and begin the next."""
        if which is None:
            self.begin_next(steps.BEGIN_EVERYWHERE)
            return
        over = self.slots["over"]
        others_over = over & ~which
        over[:] = which
        self.begin_next()
        over[:] = others_over

    def locate(self, slot: int) -> tuple["Episodes", int]:
        """The core that runs one of these slots, and the slot's number there."""
        return self, slot


class SeparateEpisodes:
    """Passes for one `Episodes`, in which slot k runs what a single env with seed k's would."""

    def __init__(self, cores: list[Episodes]) -> None:
        self.cores = cores
        self._gather()

    def configure(self, settings: Settings) -> None:
        for core in self.cores:
            core.configure(settings)

    def step(self, actions: Any) -> None:
        task = self.cores[0].settings.task
        checked = as_actions(actions, len(self.cores), task)
        check_actions(checked, task)
        for core, action in zip(self.cores, checked[:, None], strict=True):
            core.step_integers(action)
        self._gather()

    def begin_next(self) -> None:
        self.abandon(np.array([core.slots["over"][0] for core in self.cores]))

    def abandon(self, which: Bools | None = None) -> None:
        for slot in range(len(self.cores)) if which is None else np.flatnonzero(which):
            self.cores[slot].abandon()
        self._gather()

    def locate(self, slot: int) -> tuple[Episodes, int]:
        return self.cores[slot], 0

    def _gather(self) -> None:
        self.observations = np.concatenate([core.observations for core in self.cores])
        self.outcomes = np.concatenate([core.outcomes for core in self.cores], axis=1)


def as_actions(actions: Any, count: int, task: Task[Any]) -> Ints:
    array = np.asarray(actions)
    if array.shape != (count,):
        raise InputError(
            f"The actions have shape {array.shape}; give one for each of {count} envs."
        )
    if array.dtype.kind not in "iu":
        raise bad_action(array[:1].tolist()[0], task)
    return np.ascontiguousarray(array, np.int64)


def check_actions(actions: Ints, task: Task[Any]) -> None:
    if (invalid := actions[(actions < 0) | (actions >= len(task.answer.actions))]).size:
        raise bad_action(int(invalid[0]), task)


def bad_action(action: object, task: Task[Any]) -> InputError:
    choices = ", ".join(f"{number} ({name})" for number, name in enumerate(task.answer.actions))
    return InputError(f"The action is {action!r}; give one of the integers {choices}.")
