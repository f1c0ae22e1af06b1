"""Making an SB3 model from a recipe, and reaching into its actor."""

from typing import Any

import torch
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.utils import LinearSchedule

from ballgym.envs.sb3 import BallVecEnv
from ballgym_agents.hyperparameters import Recipe
from ballgym_agents.scene_policy import ScenePolicy

SB3Model = PPO | A2C | DQN

_CLASSES: dict[str, type[SB3Model]] = {"ppo": PPO, "a2c": A2C, "dqn": DQN}
_SB3_DEFAULT_LAYERS = [64, 64]
_USED_ELSEWHERE = ("n_envs", "ent_coef_fraction", "tune_stopping")
"""The names in a recipe that concern the env or the training loop, and not the model."""


def build_model(algo: str, recipe: Recipe, env: BallVecEnv, seed: int) -> SB3Model:
    """Return an untrained model. With several scenes, PPO and A2C get the shared network."""
    options = {name: value for name, value in recipe.items() if name not in _USED_ELSEWHERE}

    final_share = options.pop("learning_rate_final_share", 1.0)
    if options.get("learning_rate"):
        first_rate = options["learning_rate"]
        options["learning_rate"] = LinearSchedule(first_rate, first_rate * final_share, 1)

    policy_options: dict[str, Any] = {"net_arch": options.pop("net_arch", _SB3_DEFAULT_LAYERS)}
    if "critic_arch" in options:
        actor_arch = policy_options["net_arch"]
        policy_options["net_arch"] = {"pi": actor_arch, "vf": options.pop("critic_arch")}
    if "activation_fn" in options:
        policy_options["activation_fn"] = getattr(torch.nn, options.pop("activation_fn"))
    if "log_std_init" in options:
        policy_options["log_std_init"] = options.pop("log_std_init")

    policy: Any = ScenePolicy if env.settings.scenes > 1 and algo != "dqn" else "MlpPolicy"
    return _CLASSES[algo](
        policy, env, policy_kwargs=policy_options, seed=seed, device="cpu", **options
    )


def actor_of(model: SB3Model) -> torch.nn.Sequential:
    """Return the model's own layers that lead from an observation to the outputs for acting."""
    if isinstance(model, DQN):
        return model.q_net.q_net
    return torch.nn.Sequential(*model.policy.mlp_extractor.policy_net, model.policy.action_net)
