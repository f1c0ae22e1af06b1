"""The Gymnasium env."""

from functools import cached_property
from typing import Any, Unpack

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils.seeding import np_random

from ballgym.arrays import Floats
from ballgym.envs.base import METADATA, EnvBase, check_reset_options, final_info
from ballgym.envs.core import Episodes
from ballgym.envs.settings import EnvKeywords, Settings
from ballgym.errors import checks_keywords


class BallEnv(EnvBase, gymnasium.Env[Floats, Any]):
    """One env of any task. The task's own docstring, `help(env.unwrapped.task)`, is its manual.

    Args:
        task: Set by the id.
        cost: Of one simulation, 0.01 by default. With a range, each episode draws its own and the
            agent sees it.
        bounce_cost: Of each bounce in a simulation, 0 by default.
        time_cost: Of each simulated second, 0 by default.
        max_simulations: The cap on an episode's simulations: 50 by default, and up to 1,000.
        observation: "trajectory" (the default), "evidence", "scene", "samples" or "latest".
        model: A preset's name, a model file or a `Model`. The default is the task's own.
        trials: A design's name, a stimulus file, a DataFrame or stimuli. By default they are drawn
            from the task's first design.
        scenes: With 2 to 16, so many trials are shown at once, and the agent must find the one
            whose answer is yes. It is for tasks with two answers.
        aim: Whether the agent places the paddle itself, in the catch task. It then sees "samples".
        purpose: "train", "tune" or "evaluate", which share no episodes under one seed.
        render_mode: None, "rgb_array" or "human".
    """

    metadata = METADATA
    _episodes: Episodes

    @checks_keywords
    def __init__(
        self,
        *,
        purpose: str = "train",
        render_mode: str | None = None,
        **keywords: Unpack[EnvKeywords],
    ) -> None:
        view = self._configure(1, Settings.of(**keywords), purpose, render_mode)
        self.observation_space = view.space
        self.action_space = view.actions.space
        self._running = False

    @cached_property
    def _np_random(self) -> np.random.Generator | None:  # type: ignore[override]
        """Gymnasium's generator, made on demand: it would be a fifth of a seeded reset's time."""
        if self._np_random_seed is None:
            return None
        generator, _ = np_random(self._np_random_seed)
        return generator

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Begin the first episode of a seed or, with no seed, the next episode."""
        if options:
            check_reset_options(options)
        if type(seed) is int:
            self._np_random_seed = seed
            vars(self).pop("_np_random", None)
        elif seed is not None:
            super().reset(seed=seed)  # Gymnasium refuses it in its own words.
        self._reset_core(seed)
        self._running = True
        if self.render_mode == "human":
            self.render()
        return self._episodes.observations[0].copy(), {}

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        """Pay for one more simulation, or answer and so end the episode."""
        if not self._running:
            raise ResetNeeded("No episode is under way; call reset() before the next step.")
        core = self._episodes
        core.move(core.actions.read_one(action))
        outcome: Any = core.last_step.item()  # The fields of OUTCOME, as Python's own types.
        reward, bounces, _response, simulations, ended, correct = outcome
        self._running = not ended
        if self.render_mode == "human":
            self.render()
        info = final_info(correct, simulations, bounces) if ended else {}
        return core.observations[0].copy(), reward, ended, False, info

    def render(self) -> Any:
        """Return a picture of the episode so far, or show it in the window."""
        frames = self._render_all()
        return frames[0] if frames else None

    def close(self) -> None:
        """Close the window, if there is one."""
        self._close_viewer()
