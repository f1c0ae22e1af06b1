"""The episode core: any number of envs, stepped by one compiled call."""

from typing import Any

import numpy as np

from ballgym.arrays import Bools, Ints
from ballgym.envs import steps as rules
from ballgym.envs.observations import feature_count, observation_names
from ballgym.envs.pool import Pool
from ballgym.envs.settings import ACTION_NAMES
from ballgym.errors import InputError
from ballgym.physics.box_kernel import LAUNCH
from ballgym.physics.compiling import map_slices
from ballgym.physics.noise import noise_table
from ballgym.physics.streams import Use

_SLOTS_PER_THREAD = 1 << 14


class Episodes:
    """Runs a pool's episodes in `count` slots. Slot s runs episodes s, s + count, s + 2 count, ...

    `observations` has a row for each slot, and `outcomes` a column. Each step overwrites both.
    """

    def __init__(self, pool: Pool, count: int) -> None:
        self.pool, self.count = pool, count
        settings = self.settings = pool.settings
        size = len(observation_names(settings.task, settings.observation))
        self.observations = np.zeros((count, size), np.float32)
        self.outcomes = np.zeros((rules.RESPONSE + 1, count))
        self.slots = np.zeros(count, rules.SLOT)
        self.slots["episode"] = pool.first_episode + np.arange(-count, 0)
        self._noise = noise_table(settings.model)
        self._launches, self._targets = np.zeros(count, LAUNCH), np.zeros(count, rules.TARGET)
        self._rules = np.zeros(1, rules.RULES)
        for name, value in {
            "sample_root": pool.stream.root(Use.SAMPLES),
            "cap": settings.max_simulations,
            "actions": len(ACTION_NAMES[settings.task]),
            "features": feature_count(settings),
            "stride": count,
            "first_episode": pool.first_episode,
            "pool_size": pool.size,
            "cost": settings.cost,
            "bounce_cost": settings.bounce_cost,
            "is_hole": settings.task == "hole",
            "has_prior": settings.model.prior_sd is not None,
            "shows_paddle": settings.observation == "scene",
        }.items():
            self._rules[name] = value
        pool.prepare(pool.first_episode + count)
        self.abandon()

    def step(self, actions: Any) -> None:
        """Take one action in each slot. A slot whose episode is over begins its next instead."""
        array = np.asarray(actions)
        if array.shape != (self.count,):
            raise InputError(
                f"The actions have shape {array.shape}; give one for each of {self.count} envs."
            )
        if array.dtype.kind not in "iu":
            raise self.bad_action(array[:1].tolist()[0])
        self.step_integers(np.ascontiguousarray(array, np.int64))

    def step_integers(self, actions: Ints) -> None:
        """As `step`, for an array that is known to hold one int64 for each slot."""
        if self.count <= _SLOTS_PER_THREAD:
            latest = self._step_slots(actions, 0, self.count)
        elif self._invalid(actions).size:  # No thread may start if another would refuse.
            latest = rules.BAD_ACTION
        else:
            latest = max(
                map_slices(
                    lambda part: self._step_slots(actions, part.start, part.stop),
                    self.count,
                    _SLOTS_PER_THREAD,
                )
            )
        if latest == rules.BAD_ACTION:
            raise self.bad_action(int(self._invalid(actions)[0]))
        if latest + self.count >= self.pool.ready_before:
            self.pool.prepare(latest + self.count)

    def begin_next(self) -> None:
        """Begin the next episode, now, in each slot whose episode is over."""
        pool = self.pool
        latest = rules.begin_next(
            self.slots, self.observations, self._rules, self._launches, self._targets, pool.trials
        )
        pool.prepare(latest + self.count)

    def abandon(self, which: Bools | None = None) -> None:
        """Leave the present episode, in all slots or in some, and begin the next."""
        over = self.slots["over"]
        if which is None:
            over[:] = True
            self.begin_next()
        else:
            others_over = over & ~which
            over[:] = which
            self.begin_next()
            over[:] = others_over

    def bad_action(self, action: object) -> InputError:
        names = ACTION_NAMES[self.settings.task]
        choices = ", ".join(f"{number} ({name})" for number, name in enumerate(names))
        return InputError(f"The action is {action!r}; give one of the integers {choices}.")

    def _invalid(self, actions: Ints) -> Ints:
        return actions[(actions < 0) | (actions >= len(ACTION_NAMES[self.settings.task]))]

    def _step_slots(self, actions: Ints, start: int, stop: int) -> int:
        return rules.step(
            actions,
            self.slots,
            self.observations,
            self.outcomes,
            self._rules,
            self._launches,
            self._targets,
            self.pool.trials,
            self._noise,
            start,
            stop,
        )
