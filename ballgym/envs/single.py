"""The Gymnasium env."""

import operator
from functools import cached_property
from typing import Any, Unpack

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils.seeding import np_random

from ballgym.arrays import Floats
from ballgym.envs.base import METADATA, EnvBase, final_info
from ballgym.envs.core import Episodes, bad_action
from ballgym.envs.settings import EnvKeywords, Settings
from ballgym.errors import checks_keywords


class BallEnv(EnvBase, gymnasium.Env[Floats, np.int64]):
    """One env of any task. The task's own docstring, `help(env.unwrapped.task)`, is its manual.

    Args:
        task: Set by the id.
        cost: Of one simulation, 0.01 by default. With a range, each episode draws its own and the
            agent sees it.
        bounce_cost: Of each bounce in a simulation, 0 by default.
        time_cost: Of each simulated second, 0 by default.
        max_simulations: The cap on an episode's simulations: 50 by default, and up to 1,000.
        observation: "trajectory" (the default), "evidence" or "scene".
        model: A preset's name, a model file or a `Model`. The default is the task's own.
        trials: A design's name, a stimulus file, a DataFrame or stimuli. By default they are drawn
            from the task's first design.
        purpose: "train", "tune" or "evaluate", which share no episodes under one seed.
        render_mode: None, "rgb_array" or "human".
    """

    metadata = METADATA
    close = EnvBase.close_extras

    @checks_keywords
    def __init__(
        self,
        *,
        purpose: str = "train",
        render_mode: str | None = None,
        **keywords: Unpack[EnvKeywords],
    ) -> None:
        spaces = self._configure(1, Settings.of(**keywords), purpose, render_mode)
        self.observation_space, self.action_space = spaces
        self._actions = list(np.arange(spaces[1].n, dtype=np.int64)[:, None])
        self._running = False

    @cached_property
    def _np_random(self) -> np.random.Generator | None:  # type: ignore[override]
        """Gymnasium's generator, made on demand: it would be a fifth of a seeded reset's time."""
        return None if self._np_random_seed is None else np_random(self._np_random_seed)[0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        if type(seed) is int:
            self._np_random_seed = seed
            vars(self).pop("_np_random", None)
        elif seed is not None:
            super().reset(seed=seed)
        self._reset_core(seed)
        self._running = True
        if self.render_mode == "human":
            self.render()
        return self._episodes.observations[0].copy(), {}  # type: ignore[union-attr]

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        core: Episodes = self._core  # type: ignore[assignment]
        if not self._running:
            raise ResetNeeded("The episode has ended; call reset() before the next step.")
        try:
            number = operator.index(action)
        except TypeError:
            raise bad_action(action, self.settings.task) from None
        if not 0 <= number < len(self._actions):
            raise bad_action(number, self.settings.task)

        core.step_integers(self._actions[number])
        reward, ended, correct, simulations, bounces, _ = core.outcomes.ravel().tolist()
        self._running = not ended
        if self.render_mode == "human":
            self.render()
        info = final_info(correct, simulations, bounces) if ended else {}
        return core.observations[0].copy(), reward, ended > 0, False, info

    def render(self) -> Any:
        return next(iter(self._frames()), None)
