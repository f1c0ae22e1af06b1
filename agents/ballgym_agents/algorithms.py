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

    has_scene_policy = env.settings.scenes > 1 and algo != "dqn"
    # A `ScenePolicy` shares its layers by itself.
    shares_layers = options.pop("share_layers", False) and not has_scene_policy
    actor_arch = options.pop("net_arch", _SB3_DEFAULT_LAYERS)
    policy_options: dict[str, Any] = {"net_arch": actor_arch}
    if shares_layers:
        critic_arch = actor_arch + options.pop("critic_arch", [])
        policy_options["net_arch"] = {"pi": actor_arch, "vf": critic_arch}
    elif "critic_arch" in options:
        policy_options["net_arch"] = {"pi": actor_arch, "vf": options.pop("critic_arch")}
    if "activation_fn" in options:
        policy_options["activation_fn"] = getattr(torch.nn, options.pop("activation_fn"))
    if "log_std_init" in options:
        policy_options["log_std_init"] = options.pop("log_std_init")

    policy: Any = ScenePolicy if has_scene_policy else "MlpPolicy"
    model = _CLASSES[algo](
        policy, env, policy_kwargs=policy_options, seed=seed, device="cpu", **options
    )
    if isinstance(model.policy, ScenePolicy):
        model.policy.pick_at_cap(env.settings)
    if shares_layers:
        _share_layers(model.policy.mlp_extractor)
    return model


def _share_layers(networks: Any) -> None:
    """Make the actor's hidden layers the first layers of the critic.

    Every reward tells the critic how promising its trial was, so it finds the features that matter
    sooner than the actor would. The zip holds those weights under both names, and so loads as a
    plain `MlpPolicy`.
    """
    for index, layer in enumerate(networks.policy_net):
        networks.value_net[index] = layer


def actor_of(model: SB3Model) -> torch.nn.Module:
    """Return the model's own layers that lead from an observation to the outputs for acting."""
    if isinstance(model, DQN):
        return model.q_net.q_net
    if isinstance(model.policy, ScenePolicy):
        return model.policy.actor
    return torch.nn.Sequential(*model.policy.mlp_extractor.policy_net, model.policy.action_net)
