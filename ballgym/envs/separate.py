"""Envs that each have a seed of their own, and so a core of their own."""

from typing import Any

import numpy as np

from ballgym.arrays import Bools
from ballgym.envs.core import Episodes, as_actions, check_actions
from ballgym.envs.settings import Settings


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
