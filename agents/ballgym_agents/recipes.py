"""Settings under which each SB3 algorithm learns when to stop."""

from dataclasses import dataclass
from typing import Any

import torch
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv

N_ENVS = 256
_FIRST_ENTROPY_BONUS, _ENTROPY_ENDS_AT = 0.08, 0.8


@dataclass(frozen=True)
class Recipe:
    algorithm: type[BaseAlgorithm]
    steps: int
    options: dict[str, Any]

    def build(self, env: VecEnv, seed: int) -> BaseAlgorithm:
        options = {
            "gamma": 1.0,  # A discount would be a second, hidden cost of simulating.
            "learning_rate": LinearSchedule(3e-3, 3e-5, 1),
            "policy_kwargs": {"net_arch": [64, 64], "activation_fn": torch.nn.Tanh},
        }
        return self.algorithm("MlpPolicy", env, seed=seed, device="cpu", **options | self.options)  # type: ignore[arg-type]


def entropy_bonus(progress: float) -> float:
    """High at first, or the policy settles on one sample before it learns what more would buy."""
    return _FIRST_ENTROPY_BONUS * max(0.0, 1 - progress / _ENTROPY_ENDS_AT)


RECIPES = {
    "ppo": Recipe(PPO, 4_000_000, {"n_steps": 32, "batch_size": 2048, "n_epochs": 4}),
    "a2c": Recipe(A2C, 8_000_000, {"n_steps": 8, "gae_lambda": 0.95}),
    "dqn": Recipe(
        DQN,
        3_000_000,
        {
            "n_steps": 2,
            "buffer_size": 500_000,
            "learning_starts": 10_000,
            "batch_size": 512,
            "train_freq": 1,
            "target_update_interval": 10_000,
            "exploration_fraction": 0.3,
            "exploration_final_eps": 0.01,
        },
    ),
}
