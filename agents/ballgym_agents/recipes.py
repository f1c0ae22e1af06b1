"""The default recipes: the hyper-parameters under which each algorithm learns each kind of env.

The sizes are round numbers, so that a round number of steps is a whole number of updates.
"""

from dataclasses import dataclass, field, replace

from ballgym.envs.observations import View
from ballgym.envs.settings import Settings
from ballgym.tasks.base import PlaceTask
from ballgym_agents.hyperparameters import Recipe, check_algo, check_recipe

CHEAP_COST = 0.005
"""Under this cost, simulations count as cheap."""
SHORT_RUN_STEPS = 2_000_000
TINY_RUN_STEPS = 500_000
_FEW_SCENES = 4
_STEPS_PER_SCENE = 500_000


@dataclass(frozen=True)
class _Defaults:
    """How one algorithm is trained in one kind of env.

    A shorter run makes more updates from each step, which takes longer for each step.

    Attributes:
        steps: The env steps of a full run.
        recipe: The recipe of a full run.
        short: The changes to it for a run of fewer than `SHORT_RUN_STEPS`.
        tiny: The further changes for a run of fewer than `TINY_RUN_STEPS`.
    """

    steps: int
    recipe: Recipe
    short: Recipe
    tiny: Recipe = field(default_factory=dict)


_SHARED: Recipe = {
    "net_arch": [32, 32],
    "activation_fn": "Tanh",
    "learning_rate_final_share": 0.01,
    "gamma": 1.0,  # A discount would be a second, hidden cost of simulating.
    "tune_stopping": False,
}

# In PPO and A2C the entropy bonus starts high. Otherwise a policy settles on one simulation before
# it has learnt what more of them would buy.
_PPO = _Defaults(
    steps=6_000_000,
    recipe={
        **_SHARED,
        "n_envs": 2000,
        "n_steps": 8,
        "batch_size": 4000,
        "n_epochs": 1,
        "critic_arch": [64],
        "learning_rate": 0.015,
        "ent_coef": 0.14,
        "ent_coef_fraction": 0.65,
    },
    short={
        "n_envs": 1000,
        "batch_size": 2000,
        "n_epochs": 3,
        "activation_fn": "SiLU",
        "share_layers": True,
        "critic_arch": [32],
        "vf_coef": 3.0,
        "gae_lambda": 0.9,
        "learning_rate": 0.025,
        "ent_coef_fraction": 0.7,
    },
    tiny={
        "n_envs": 125,
        "n_steps": 4,
        "batch_size": 250,
        "n_epochs": 4,
        "activation_fn": "Tanh",
        "net_arch": [16],
        "share_layers": False,
        "critic_arch": [64],
        "vf_coef": 0.5,
        "gae_lambda": 0.8,
        "learning_rate": 0.01,
        "ent_coef": 0.25,
        "ent_coef_fraction": 0.8,
        "clip_range": 0.4,
        "max_grad_norm": 0.1,
    },
)
# In few steps, only the critic learns which of a trial's features matter, so its loss is weighted
# up. On the evidence alone there is nothing of the kind to learn, and a small network is steadier.
_PPO_FEATURES = replace(
    _PPO,
    tiny={
        "n_envs": 100,
        "n_steps": 4,
        "batch_size": 200,
        "net_arch": [64, 64],
        "vf_coef": 25.0,
        "learning_rate": 0.01,
        "ent_coef": 0.12,
        "ent_coef_fraction": 0.8,
        "max_grad_norm": 0.1,
    },
)
_PPO_SAMPLES = replace(_PPO, steps=2_000_000, recipe=_PPO.recipe | _PPO.short)
# One more sample of a place changes little, so the policy stays unsure when to stop, and needs
# that tuned.
_PPO_PLACE = _Defaults(
    steps=7_500_000,
    recipe=_PPO.recipe | {"tune_stopping": True},
    short={"n_envs": 500, "batch_size": 1000},
    tiny={"n_envs": 250, "batch_size": 500, "n_epochs": 2},
)
# A critic's errors outweigh the cost of a cheap simulation, so the advantages rely on it less.
_PPO_CHEAP = _Defaults(
    steps=15_000_000,
    recipe={
        **_PPO.recipe,
        "n_envs": 1000,
        "n_steps": 16,
        "gae_lambda": 1.0,
        "critic_arch": [32],
        "ent_coef": 0.12,
        "ent_coef_fraction": 0.8,
        "tune_stopping": True,
    },
    short={"n_envs": 250, "batch_size": 1000, "n_epochs": 2},
    tiny={"n_envs": 125, "batch_size": 250, "n_epochs": 3, "gae_lambda": 0.9},
)
# With several scenes, most of the actions simulate, so a small entropy bonus keeps a policy
# simulating. The critic shares the actor's layers, and its loss is weighted up since it teaches
# them the most.
_SCENE_RECIPE: Recipe = {
    **_PPO.recipe,
    "n_steps": 16,
    "activation_fn": "SiLU",
    "critic_arch": [32, 32],
    "vf_coef": 3.0,
    "ent_coef": 0.03,
}
_TINY_SCENE_RUN: Recipe = {
    "n_envs": 125,
    "n_steps": 8,
    "batch_size": 250,
    "n_epochs": 3,
    "vf_coef": 1.0,
    "gae_lambda": 0.95,
    "learning_rate": 0.003,
    "ent_coef": 0.05,
    "tune_stopping": False,  # It has too few episodes for that.
}
# The last thousandths of the optimum are learnt after the bonus has ended.
_PPO_FEW_SCENES = _Defaults(
    steps=20_000_000,
    recipe={
        **_SCENE_RECIPE,
        "n_envs": 1000,
        "net_arch": [16, 16, 16],
        "gae_lambda": 0.85,
        "learning_rate": 0.01,
        "learning_rate_final_share": 0.05,
        "ent_coef_fraction": 0.5,
    },
    short={
        "n_envs": 250,
        "batch_size": 1000,
        "n_epochs": 2,
        "gae_lambda": 0.93,
        "learning_rate": 0.005,
        "learning_rate_final_share": 0.01,
        "ent_coef": 0.05,
        "ent_coef_fraction": 0.7,
    },
    tiny=_TINY_SCENE_RUN,
)
# In long episodes picks are rare, and a policy that loses them always runs to the cap. So a sixth
# of the bonus stays to the end, and frequent updates keep the critic abreast of the policy.
# Stopping a step later changes little there, so when to stop needs tuning.
_PPO_SCENES = _Defaults(
    steps=8_000_000,
    recipe={
        **_SCENE_RECIPE,
        "n_envs": 500,
        "batch_size": 1000,
        "gae_lambda": 0.8,
        "learning_rate": 0.003,
        "ent_coef_fraction": 1.2,
        "tune_stopping": True,
    },
    short={"n_envs": 125, "batch_size": 500, "n_epochs": 2, "gae_lambda": 0.95, "vf_coef": 1.0},
    tiny=_TINY_SCENE_RUN,
)
# Until the policy can aim, more samples are of no use to it, so it first learns to take very few.
# The entropy bonus keeps the choice of when to stop open until after that.
_PPO_AIM = _Defaults(
    steps=5_000_000,
    recipe={
        **_PPO.recipe,
        "n_envs": 500,
        "batch_size": 2000,
        "n_epochs": 2,
        "gae_lambda": 0.9,
        "learning_rate": 0.005,
        "ent_coef": 0.04,
        "log_std_init": -0.5,
    },
    short={"batch_size": 1000, "gae_lambda": 0.8, "ent_coef": 0.0},
    tiny={"n_envs": 125, "batch_size": 250, "n_epochs": 4},
)

_A2C = _Defaults(
    steps=8_000_000,
    recipe={
        **_SHARED,
        "n_envs": 250,
        "n_steps": 16,
        "critic_arch": [32],
        "gae_lambda": 0.95,
        "learning_rate": 0.006,
        "ent_coef": 0.04,
        "ent_coef_fraction": 0.8,
    },
    short={"n_envs": 125, "n_steps": 8},
    tiny={"n_envs": 50, "n_steps": 5},
)
# On the evidence alone, the first noisy updates of a tiny run can rule out an action for good. A
# smaller network and a larger entropy bonus prevent that.
_A2C_EVIDENCE = replace(
    _A2C,
    tiny={
        **_A2C.tiny,
        "net_arch": [16],
        "critic_arch": [64],
        "normalize_advantage": True,
        "learning_rate": 0.004,
        "ent_coef": 0.25,
    },
)
_A2C_CHEAP = replace(
    _A2C,
    steps=20_000_000,
    recipe=_A2C.recipe | {"gae_lambda": 1.0, "tune_stopping": True},
    short={"n_envs": 50, "n_steps": 20},
    tiny={"n_envs": 25},
)
_A2C_PLACE = replace(_A2C_EVIDENCE, steps=10_000_000, recipe=_A2C.recipe | {"tune_stopping": True})
_A2C_FEW_SCENES = replace(
    _A2C, steps=3_000_000, recipe=_A2C.recipe | {"net_arch": [16, 16], "ent_coef": 0.01}
)
_A2C_SCENES = replace(
    _A2C_FEW_SCENES,
    recipe=_A2C_FEW_SCENES.recipe | {"tune_stopping": True},
    tiny=_A2C.tiny | {"tune_stopping": False},
)
_A2C_AIM = replace(
    _A2C,
    steps=4_000_000,
    recipe=_A2C.recipe | {"learning_rate": 0.002, "ent_coef": 0.0, "log_std_init": -0.5},
)

_DQN = _Defaults(
    steps=7_500_000,
    recipe={
        **_SHARED,
        "n_envs": 1000,
        "n_steps": 4,
        "net_arch": [64, 64],
        "activation_fn": "ReLU",
        "learning_rate": 0.005,
        "batch_size": 1000,
        "buffer_size": 1_500_000,
        "learning_starts": 10_000,
        "train_freq": 1,
        "target_update_interval": 40_000,
        "exploration_fraction": 0.1,
        "exploration_final_eps": 0.005,
        "tune_stopping": True,
    },
    short={"n_envs": 250, "batch_size": 250, "target_update_interval": 10_000},
    tiny={
        "n_envs": 100,
        "learning_starts": 2000,
        "target_update_interval": 2500,
        "activation_fn": "Tanh",
    },
)
# DQN learns each value from the next one. With ReLU, the values at high counts of votes then grow
# without bound, far past 1, and the policy always simulates to the cap. Tanh keeps them bounded,
# and frequent targets carry the value of a late answer back through a long episode.
_DQN_CHEAP = replace(
    _DQN,
    steps=10_000_000,
    recipe={
        **_DQN.recipe,
        "activation_fn": "Tanh",
        "net_arch": [32, 32],
        "n_steps": 2,
        "learning_rate": 0.01,
        "target_update_interval": 5000,
        "exploration_fraction": 0.02,
    },
    short={"n_envs": 250, "batch_size": 250, "target_update_interval": 2500},
)

_DEFAULTS: dict[str, dict[str, _Defaults]] = {
    "ppo": {
        "aim": _PPO_AIM,
        "few scenes": _PPO_FEW_SCENES,
        "scenes": _PPO_SCENES,
        "cheap": _PPO_CHEAP,
        "place": _PPO_PLACE,
        "samples": _PPO_SAMPLES,
        "features": _PPO_FEATURES,
        "any": _PPO,
    },
    "a2c": {
        "aim": _A2C_AIM,
        "few scenes": _A2C_FEW_SCENES,
        "scenes": _A2C_SCENES,
        "cheap": _A2C_CHEAP,
        "place": _A2C_PLACE,
        "samples": _A2C,
        "features": _A2C,
        "any": _A2C_EVIDENCE,
    },
    "dqn": {"cheap": _DQN_CHEAP, "any": _DQN},
}
"""For each algorithm, the defaults for each trait of an env. The first that it has is used."""


def default_steps(algo: str, settings: Settings) -> int:
    """Return the number of env steps for which `algo` is trained, unless others are asked for."""
    steps = max(_defaults_for(algo, settings).steps, _STEPS_PER_SCENE * settings.scenes)
    traits = _env_traits(settings)
    if traits["range"] and not traits["cheap"]:  # There is a policy to learn for each cost.
        return 2 * steps
    return steps


def default_recipe(algo: str, steps: int, settings: Settings | None = None) -> Recipe:
    """Return the recipe for a run of so many steps, by default in the default env."""
    defaults = _defaults_for(algo, settings or Settings.of())
    recipe = dict(defaults.recipe)
    if steps < SHORT_RUN_STEPS:
        recipe |= defaults.short
    if steps < TINY_RUN_STEPS:
        recipe |= defaults.tiny
    return check_recipe(algo, recipe)


def run_traits(steps: int, settings: Settings) -> list[str]:
    """Return words for what a run's defaults depend on, apart from its algorithm and task.

    A sweep stores its recipes under these words, in this order, so a new one goes at the end.
    """
    traits = _env_traits(settings)
    words = {
        "short": steps < SHORT_RUN_STEPS,
        "cheap": traits["cheap"],
        "range": traits["range"],
        "tiny": steps < TINY_RUN_STEPS,
        f"scenes={settings.scenes}": traits["scenes"],
        "samples": traits["samples"],
        "aim": traits["aim"],
        "features": traits["features"] and steps < TINY_RUN_STEPS,
    }
    return [word for word, holds in words.items() if holds]


def why_cannot_play(algo: str, settings: Settings) -> str | None:
    """Return why an algorithm cannot be trained in an env, or None if it can."""
    if algo == "dqn" and settings.aim:
        return (
            "algo is 'dqn', which chooses among a few actions, and with aim=True the action is "
            "continuous; use ppo or a2c."
        )
    return None


def _env_traits(settings: Settings) -> dict[str, bool]:
    _, highest_cost = settings.cost_range
    return {
        "aim": settings.aim,
        "scenes": settings.scenes > 1,
        "few scenes": 1 < settings.scenes <= _FEW_SCENES,
        "cheap": highest_cost < CHEAP_COST,
        "range": isinstance(settings.cost, tuple),
        "place": isinstance(settings.task, PlaceTask),
        "samples": settings.observation == "samples",
        "features": bool(View.of(settings).features),
        "any": True,
    }


def _defaults_for(algo: str, settings: Settings) -> _Defaults:
    traits = _env_traits(settings)
    by_trait = _DEFAULTS[check_algo(algo)]
    return next(defaults for trait, defaults in by_trait.items() if traits[trait])
