"""From a recipe to one of SB3's algorithms."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv

from ballgym_agents.recipes import Recipe

_ALGORITHMS: dict[str, Any] = {"ppo": PPO, "a2c": A2C, "dqn": DQN}


def build(algo: str, recipe: Recipe, env: VecEnv, seed: int) -> BaseAlgorithm:
    options = {k: v for k, v in recipe.items() if k not in ("n_envs", "ent_coef_fraction")}
    final_share = options.pop("learning_rate_final_share", 1.0)
    if rate := options.get("learning_rate"):
        options["learning_rate"] = LinearSchedule(rate, rate * final_share, 1)
    policy = {"net_arch": options.pop("net_arch", [64, 64])}
    if "critic_arch" in options:
        policy["net_arch"] = {"pi": policy["net_arch"], "vf": options.pop("critic_arch")}
    if "activation_fn" in options:
        policy["activation_fn"] = getattr(torch.nn, options.pop("activation_fn"))
    model: BaseAlgorithm = _ALGORITHMS[algo](
        "MlpPolicy", env, policy_kwargs=policy, seed=seed, device="cpu", **options
    )
    return model


def entropy_bonus(recipe: Recipe, progress: float) -> float:
    """`ent_coef`, which falls to 0 over the first `ent_coef_fraction` of training."""
    left = 1 - progress / recipe.get("ent_coef_fraction", float("inf"))
    return float(recipe.get("ent_coef", 0.0) * max(0.0, left))


@contextmanager
def one_thread() -> Iterator[None]:
    """Faster for networks this small, and the same result on any number of cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
