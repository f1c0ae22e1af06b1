"""The native Gymnasium vector env, which `gymnasium.make_vec` gives."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from ballgym.arrays import Bools, Floats
from ballgym.envs.base import METADATA, EnvBase, check_reset_options
from ballgym.envs.core import SeparateEpisodes
from ballgym.envs.settings import EnvKeywords, Settings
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
        view = self._configure(num_envs, Settings.of(**keywords), purpose, render_mode)
        self.num_envs = num_envs
        self.single_observation_space = view.space
        self.single_action_space = view.actions.space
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
        """Begin new episodes in all the envs, or in those that the option `reset_mask` marks.

        One seed serves all the envs. With a list each has its own, and they step one by one.
        """
        options = options or {}
        check_reset_options(options, known=["reset_mask"])
        mask = self._check_mask(options["reset_mask"]) if "reset_mask" in options else None
        if isinstance(seed, Sequence | np.ndarray) and not isinstance(seed, str):
            self._reset_with_separate_seeds(list(seed), mask)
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
        """Take one action in each env."""
        core = self._core
        core.step(actions)
        if self.render_mode == "human":
            self.render()
        outcomes = core.last_step
        rewards = outcomes["reward"].copy()
        terminated = outcomes["ended"].copy()
        truncated = np.zeros(self.num_envs, bool)
        infos: dict[str, Any] = {}
        if np.count_nonzero(terminated):
            infos = _with_masks(
                terminated,
                correct=outcomes["correct"].copy(),
                simulations=outcomes["simulations"].astype(np.int64),
                simulated_bounces=outcomes["bounces"].copy(),
            )
            if self.autoreset_mode is AutoresetMode.SAME_STEP:
                final_observations = np.full(self.num_envs, None)
                final_observations[terminated] = np.fromiter(core.observations[terminated], object)
                infos = _with_masks(terminated, final_obs=final_observations, final_info=infos)
                core.begin_next()
        return core.observations.copy(), rewards, terminated, truncated, infos

    def render(self) -> Any:
        """Return a picture of each env's episode so far, or show the first in the window."""
        return tuple(self._render_all()) or None

    def close_extras(self, **_: Any) -> None:
        """Close the window, if there is one."""
        self._close_viewer()

    def _check_mask(self, mask: object) -> Bools:
        has_shape = isinstance(mask, np.ndarray | list) and np.shape(mask) == (self.num_envs,)
        if not has_shape or np.asarray(mask).dtype != bool:
            raise InputError(f"reset_mask is {mask!r}; give {self.num_envs} booleans, one an env.")
        return np.asarray(mask)

    def _reset_with_separate_seeds(self, seeds: list[int | None], mask: Bools | None) -> None:
        if len(seeds) != self.num_envs:
            raise InputError(f"There are {len(seeds)} seeds; give one, or {self.num_envs}.")
        if not isinstance(self._episodes, SeparateEpisodes):
            if mask is not None:
                raise InputError("These envs share one seed; give reset_mask without seeds.")
            self._episodes = SeparateEpisodes([self._new_core(seed, 1) for seed in seeds])
            return

        cores = list(self._episodes.cores)
        for slot, seed in enumerate(seeds):
            if mask is not None and not mask[slot]:
                continue
            if seed is None:
                cores[slot].abandon()
            else:
                cores[slot] = self._new_core(seed, 1)
        self._episodes = SeparateEpisodes(cores)


def _with_masks(mask: Bools, **infos: Any) -> dict[str, Any]:
    """Return the infos, each with the `_name` entry by which Gymnasium marks the envs it is for."""
    return infos | {f"_{name}": mask.copy() for name in infos}
