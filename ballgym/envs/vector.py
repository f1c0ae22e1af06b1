"""The native Gymnasium vector env, which `gymnasium.make_vec` gives."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ballgym.arrays import Bools, Floats
from ballgym.envs.base import METADATA, EnvBase
from ballgym.envs.core import SeparateEpisodes
from ballgym.envs.settings import EnvKeywords, Settings
from ballgym.envs.steps import BOUNCES, CORRECT, ENDED, REWARD, SIMULATIONS
from ballgym.errors import InputError, check_choice, check_count, checks_keywords

_AUTORESET_MODES = (AutoresetMode.NEXT_STEP.value, AutoresetMode.SAME_STEP.value)


class _NotForSB3(type):
    """SB3 refuses a Gymnasium vector env by printing its class, so the class says what to do."""

    def __repr__(cls) -> str:
        return f"<{cls.__name__}: for stable-baselines3, use ballgym.make_sb3_vec_env instead>"


class BallVectorEnv(EnvBase, VectorEnv[Floats, Any, Any], metaclass=_NotForSB3):
    """Many envs in one episode core. It takes `BallEnv`'s keywords and `autoreset_mode`."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    @checks_keywords
    def __init__(
        self,
        num_envs: int = 1,
        *,
        purpose: str = "train",
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **keywords: Unpack[EnvKeywords],
    ) -> None:
        spaces = self._configure(num_envs, Settings.of(**keywords), purpose, render_mode)
        self.num_envs = num_envs
        self.single_observation_space, self.single_action_space = spaces
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        self.autoreset_mode = AutoresetMode(check_choice("autoreset_mode", mode, _AUTORESET_MODES))
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Floats, dict[str, Any]]:
        """One seed serves all the envs. With a list each has its own, and they step one by one."""
        mask = self._checked(options["reset_mask"]) if options and "reset_mask" in options else None
        if isinstance(seed, Sequence | np.ndarray) and not isinstance(seed, str):
            self._seed_each(list(seed), mask)
        elif mask is None:
            seed = None if seed is None else check_count("seed", seed, 0)
            super().reset(seed=seed)
            self._reset_core(seed)
        elif seed is None:
            self._core.abandon(mask)
        else:
            raise InputError("One seed serves all the envs; give reset_mask without a seed.")
        if self.render_mode == "human":
            self.render()
        return self._core.observations.copy(), {}

    def step(self, actions: Any) -> tuple[Floats, Floats, Bools, Bools, dict[str, Any]]:
        core = self._core
        core.step(actions)
        if self.render_mode == "human":
            self.render()
        outcomes = core.outcomes
        ended, infos = outcomes[ENDED].astype(bool), {}
        if np.count_nonzero(ended):
            infos = _masked(
                ended,
                correct=outcomes[CORRECT].astype(bool),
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
        return tuple(self._frames()) or None

    def _checked(self, mask: object) -> Bools:
        is_mask = isinstance(mask, np.ndarray | list) and np.shape(mask) == (self.num_envs,)
        if not is_mask or np.asarray(mask).dtype != bool:
            raise InputError(f"reset_mask is {mask!r}; give {self.num_envs} booleans, one an env.")
        return np.asarray(mask)

    def _seed_each(self, seeds: list[int | None], mask: Bools | None) -> None:
        if len(seeds) != self.num_envs:
            raise InputError(f"There are {len(seeds)} seeds; give one, or {self.num_envs}.")
        before = self._episodes.cores if isinstance(self._episodes, SeparateEpisodes) else None
        if mask is not None and before is None:
            raise InputError("These envs share one seed; give reset_mask without seeds.")
        wanted = np.ones(self.num_envs, bool) if mask is None else mask
        kept = ~wanted | [seed is None and before is not None for seed in seeds]
        self._episodes = SeparateEpisodes(
            [
                before[slot] if before and kept[slot] else self._new_core(seed, 1)
                for slot, seed in enumerate(seeds)
            ]
        )
        self._episodes.abandon(wanted & kept)


def _masked(mask: Bools, **entries: Any) -> dict[str, Any]:
    return entries | {f"_{name}": mask.copy() for name in entries}
