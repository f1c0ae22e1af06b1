"""The native Gymnasium vector envs, which `gymnasium.make_vec` gives."""

from typing import Any, ClassVar

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ballgym.arrays import Bools, Floats
from ballgym.envs.base import METADATA, EnvBase
from ballgym.envs.steps import BOUNCES, CORRECT, ENDED, REWARD, SIMULATIONS
from ballgym.errors import InputError, check_choice, check_count

_AUTORESET_MODES = (AutoresetMode.NEXT_STEP.value, AutoresetMode.SAME_STEP.value)


class BallVectorEnv(EnvBase, VectorEnv[Floats, Any, Any]):
    """Many envs in one episode core. It takes the single env's keywords and `autoreset_mode`."""

    task: ClassVar[str]
    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        purpose: str = "train",
        **keywords: Any,
    ) -> None:
        spaces = self._configure(self.task, num_envs, render_mode, purpose, keywords)
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = spaces
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        self.autoreset_mode = AutoresetMode(check_choice("autoreset_mode", mode, _AUTORESET_MODES))
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        if options and "reset_mask" in options:
            if seed is not None:
                raise InputError("One seed serves all the envs; give reset_mask without a seed.")
            self._core.abandon(np.asarray(options["reset_mask"], bool))
        else:
            super().reset(seed=None if seed is None else check_count("seed", seed, 0))
            self._reset_core(seed, self.np_random)
        if self.render_mode == "human":
            self.render()
        return self._core.observations.copy(), {}

    def step(self, actions: Any) -> tuple[Floats, Floats, Bools, Bools, dict[str, Any]]:
        core = self._core
        core.step(actions)
        if self.render_mode == "human":
            self.render()
        outcomes = core.outcomes
        ended = outcomes[ENDED] > 0
        infos: dict[str, Any] = {}
        if np.count_nonzero(ended):
            infos = _masked(
                ended,
                correct=outcomes[CORRECT] > 0,
                simulations=outcomes[SIMULATIONS].astype(np.int64),
                simulated_bounces=outcomes[BOUNCES].copy(),
            )
            if self.autoreset_mode is AutoresetMode.SAME_STEP:
                finals = np.full(self.num_envs, None)
                finals[ended] = np.fromiter(core.observations[ended], object)
                infos = _masked(ended, final_obs=finals, final_info=infos)
                core.begin_next()
        truncated = np.zeros(self.num_envs, bool)
        return core.observations.copy(), outcomes[REWARD].copy(), ended, truncated, infos

    def render(self) -> Any:
        return tuple(self._render_slots()) or None

    def close_extras(self, **_: Any) -> None:
        self._close_viewer()


def _masked(mask: Bools, **entries: Any) -> dict[str, Any]:
    return entries | {f"_{name}": mask.copy() for name in entries}


class HoleVectorEnv(BallVectorEnv):
    task = "hole"


class CatchVectorEnv(BallVectorEnv):
    task = "catch"
