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
from ballgym.catalogue import all_tasks
from ballgym.envs.base import METADATA, EnvBase, final_info
from ballgym.envs.settings import EnvKeywords, Settings
from ballgym.envs.steps import BOUNCES, CORRECT, ENDED, REWARD
from ballgym.errors import InputError, check_choice, check_count, checks_keywords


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
    """`n_envs` envs of this id as SB3's kind of vector env. It takes `BallEnv`'s keywords."""
    tasks = {task.env_id: task for task in all_tasks()}
    task = tasks[check_choice("id", str(id).removeprefix("ballgym:"), tasks)]
    if keywords.pop("task", task) != task:
        raise InputError(f"The id {id} is another task's; choose the task by the id.")
    env = BallVecEnv(n_envs, Settings.of(**keywords | {"task": task}), purpose, render_mode)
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
        super().__init__(n_envs, *self._configure(n_envs, settings, purpose, render_mode))
        self.metadata = dict(METADATA)
        self.np_random = np.random.default_rng()
        self._next_seed: int | None = None
        self._returns = np.zeros(n_envs)
        self._started = time.time()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next reset. One seed serves all the envs, so s and s + 1 share no episodes."""
        self._next_seed = None if seed is None else check_count("seed", seed, 0)
        return [seed] * self.num_envs

    def reset(self) -> Floats:
        self._reset_core(self._next_seed)
        self._next_seed = None
        self._returns[:] = 0
        return self._core.observations.copy()

    def step_async(self, actions: NDArray[Any]) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        core = self._core
        core.step(self._actions)
        if self.render_mode == "human":
            self._frames()
        rewards, dones = core.outcomes[REWARD], core.outcomes[ENDED] > 0
        infos = self._infos(dones.nonzero()[0])
        core.begin_next()
        return core.observations.copy(), rewards.astype(np.float32), dones, infos

    def _infos(self, ended: Ints) -> list[dict[str, Any]]:
        core = self._core
        self._returns += core.outcomes[REWARD]
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        seconds = round(time.time() - self._started, 6)
        for index, observation, total, results in zip(
            ended.tolist(),
            core.observations[ended],
            self._returns[ended].tolist(),
            core.outcomes[CORRECT : BOUNCES + 1, ended].T.tolist(),
            strict=True,
        ):
            info = infos[index] = final_info(*results)
            info["episode"] = {"r": total, "l": info["simulations"] + 1, "t": seconds}
            info["terminal_observation"] = observation
            info["TimeLimit.truncated"] = False
        self._returns[ended] = 0
        return infos

    def get_images(self) -> Sequence[NDArray[np.uint8]]:
        return self._frames()

    def render(self, mode: str | None = None) -> NDArray[Any] | None:
        if self.render_mode != "human":
            return super().render(mode)
        self._frames()
        return None

    close = EnvBase.close_extras

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if len(list(self._get_indices(indices))) < self.num_envs:
            raise InputError(f"The envs share one core; set {attr_name} for all of them.")
        self._set_keyword(attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        raise AttributeError(f"There are no separate envs to call {method_name!r} on.")

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]


class QuietVecEnv(BallVecEnv):
    """Gives no infos. A dict for each env takes longer to make and to read than its step does."""

    def _infos(self, ended: Ints) -> list[dict[str, Any]]:
        return [{}] * self.num_envs
