"""The episode core as a stable-baselines3 VecEnv."""

import time
from collections.abc import Sequence
from typing import Any, Unpack

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from ballgym.arrays import Floats, Ints
from ballgym.envs.base import METADATA, EnvBase, check_reset_options, final_info
from ballgym.envs.settings import EnvKeywords, Settings
from ballgym.errors import InputError, check_choice, check_count, checks_keywords
from ballgym.tasks.registry import all_tasks


@checks_keywords
def make_sb3_vec_env(
    id: str,
    n_envs: int = 1,
    seed: int | None = None,
    *,
    purpose: str = "train",
    render_mode: str | None = None,
    **keywords: Unpack[EnvKeywords],
) -> "BallVecEnv":
    """Make `n_envs` envs of this id as SB3's kind of vector env. It takes `BallEnv`'s keywords."""
    tasks = {task.env_id: task for task in all_tasks()}
    env_id = check_choice("id", str(id).removeprefix("ballgym:"), tasks)
    task = tasks[env_id]
    if keywords.setdefault("task", task) != task:
        raise InputError(f"The id {id} is another task's; choose the task by the id.")
    env = BallVecEnv(n_envs, Settings.of(**keywords), purpose, render_mode)
    env.seed(seed)
    return env


class BallVecEnv(EnvBase, VecEnv):
    """Resets in the same step, and reports `episode` statistics as SB3's Monitor does."""

    def __init__(
        self,
        n_envs: int,
        settings: Settings,
        purpose: str = "train",
        render_mode: str | None = None,
    ) -> None:
        view = self._configure(n_envs, settings, purpose, render_mode)
        super().__init__(n_envs, view.space, view.actions.space)
        self.metadata = dict(METADATA)
        self.np_random = np.random.default_rng()
        self._next_seed: int | None = None
        self._returns = np.zeros(n_envs)
        self._started = time.time()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next reset. One seed serves all the envs, so s and s + 1 share no episodes."""
        self._next_seed = None if seed is None else check_count("seed", seed, 0)
        return [seed] * self.num_envs

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        """Refuse any option for the next reset, since none has a meaning here."""
        for env_options in options if isinstance(options, list) else [options]:
            check_reset_options(env_options or {})

    def reset(self) -> Floats:
        """Begin new episodes in all the envs."""
        self._reset_core(self._next_seed)
        self._next_seed = None
        self._returns[:] = 0
        return self._core.observations.copy()

    def step_async(self, actions: NDArray[Any]) -> None:
        """Keep the actions for `step_wait`."""
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Take one action in each env, and begin the next episode wherever one ends."""
        core = self._core
        core.step(self._actions)
        if self.render_mode == "human":
            self._render_all()
        rewards = core.last_step["reward"].astype(np.float32)
        dones = core.last_step["ended"].copy()
        infos = self._infos(np.flatnonzero(dones))
        core.begin_next()
        return core.observations.copy(), rewards, dones, infos

    def _infos(self, ended: Ints) -> list[dict[str, Any]]:
        core = self._core
        self._returns += core.last_step["reward"]
        outcomes = core.last_step[ended]
        seconds = round(time.time() - self._started, 6)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for index, observation, episode_return, correct, simulations, bounces in zip(
            ended.tolist(),
            core.observations[ended],
            self._returns[ended].tolist(),
            outcomes["correct"].tolist(),
            outcomes["simulations"].tolist(),
            outcomes["bounces"].tolist(),
            strict=True,
        ):
            info = final_info(correct, simulations, bounces)
            info["episode"] = {"r": episode_return, "l": simulations + 1, "t": seconds}
            info["terminal_observation"] = observation
            info["TimeLimit.truncated"] = False
            infos[index] = info
        self._returns[ended] = 0
        return infos

    def get_images(self) -> Sequence[NDArray[np.uint8]]:
        """Return a picture of each env's episode so far."""
        return self._render_all()

    def render(self, mode: str | None = None) -> NDArray[Any] | None:
        """Return those pictures tiled into one, or show the first in the window."""
        if self.render_mode != "human":
            return super().render(mode)
        self._render_all()
        return None

    def close(self) -> None:
        """Close the window, if there is one."""
        self._close_viewer()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Return an attribute for each env. They share one core, so it is the same for all."""
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Set one of the three prices, in all the envs."""
        if len(set(self._get_indices(indices))) < self.num_envs:
            raise InputError(f"The envs share one core; set {attr_name} for all of them.")
        self._set_keyword(attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Call one of Gymnasium's methods for attributes, as on the envs of `make_vec_env`."""

        def get_wrapper_attr(name: str) -> list[Any]:
            return self.get_attr(name, indices)

        def has_wrapper_attr(name: str) -> list[Any]:
            return [hasattr(self, name) for _ in self._get_indices(indices)]

        def set_wrapper_attr(name: str, value: Any, *, force: bool = True) -> list[Any]:
            self.set_attr(name, value, indices)
            return [True] * self.num_envs

        methods: dict[str, Any] = {
            "get_wrapper_attr": get_wrapper_attr,
            "has_wrapper_attr": has_wrapper_attr,
            "set_wrapper_attr": set_wrapper_attr,
        }
        if method_name not in methods:
            raise AttributeError(
                f"There are no separate envs to call {method_name!r} on; env_method takes only "
                f"{', '.join(methods)}."
            )
        results: list[Any] = methods[method_name](*args, **kwargs)
        return results

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        """Pass for envs that are wrapped in a Monitor, whose statistics the infos have."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]


class QuietVecEnv(BallVecEnv):
    """The env of `train`, which neither reads nor writes infos, so that all share one empty dict.

    A dict for each env takes longer to make and to read than its step does.
    """

    def _infos(self, ended: Ints) -> list[dict[str, Any]]:
        return [{}] * self.num_envs
