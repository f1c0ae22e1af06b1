"""Recipes: the hyper-parameters under which each SB3 algorithm learns when to stop, as JSON."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ballgym.envs.settings import Settings
from ballgym.errors import InputError, as_whole, check_choice, check_count, check_number

Recipe = dict[str, Any]
"""Hyper-parameters by name. One that is left out has SB3's default."""

ACTIVATIONS = (
    *("Tanh", "ReLU", "ELU", "LeakyReLU", "GELU"),
    *("SiLU", "Mish", "SELU", "Sigmoid", "Softplus"),
)
"""The classes in `torch.nn` that a policy may use, with their default arguments."""

_MOST_LAYERS, _MOST_UNITS, _MOST_ENVS = 16, 4096, 65_536


def _flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} is {value!r}; give true or false.")
    return value


def _whole(name: str, value: object, low: int = 1, high: int = 10**8) -> int:
    return check_count(name, as_whole(value), low, high)


def _layers(name: str, value: object) -> list[int]:
    sizes = value if isinstance(value, list | tuple) else [value]
    check_count(f"the number of layers in {name}", len(sizes), 0, _MOST_LAYERS)
    return [_whole(f"a layer of {name}", size, high=_MOST_UNITS) for size in sizes]


_share = partial(check_number, low=0, high=1)
_amount = partial(check_number, low=0, high=10**6)
_positive = partial(check_number, low=1e-12, high=10**6)

_Checks = dict[str, Callable[[str, Any], Any]]
_SHARED: _Checks = {
    "n_envs": partial(_whole, high=_MOST_ENVS),
    "net_arch": _layers,
    "activation_fn": partial(check_choice, choices=ACTIVATIONS),
    "learning_rate": _share,
    "learning_rate_final_share": _share,
    "gamma": _share,
    "n_steps": _whole,
    "max_grad_norm": _positive,
}
_ON_POLICY: _Checks = _SHARED | {
    "critic_arch": _layers,
    "ent_coef": _amount,
    "ent_coef_fraction": _positive,
    "gae_lambda": _share,
    "vf_coef": _amount,
    "normalize_advantage": _flag,
}
HYPERPARAMETERS: dict[str, _Checks] = {
    "ppo": {
        **_ON_POLICY,
        "batch_size": partial(_whole, low=2),
        "n_epochs": _whole,
        **dict.fromkeys(("clip_range", "clip_range_vf", "target_kl"), _positive),
    },
    "a2c": {**_ON_POLICY, "use_rms_prop": _flag, "rms_prop_eps": _positive},
    "dqn": {
        **_SHARED,
        **dict.fromkeys(("buffer_size", "batch_size", "train_freq", "gradient_steps"), _whole),
        **dict.fromkeys(("tau", "exploration_initial_eps", "exploration_final_eps"), _share),
        "target_update_interval": _whole,
        "learning_starts": partial(_whole, low=0),
        "exploration_fraction": _positive,
    },
}
"""What each algorithm lets a recipe set, with the check of each value."""

_USUAL = {
    "n_envs": 256,
    "activation_fn": "Tanh",  # ReLU is quicker, but PPO can then get stuck simulating to the cap.
    "learning_rate": 0.003,
    "learning_rate_final_share": 0.01,
    "gamma": 1.0,  # A discount would be a second, hidden cost of simulating.
}
# High at first, or the policy settles on one sample before it learns what more would buy.
_ENTROPY = {"ent_coef": 0.08, "ent_coef_fraction": 0.8}
_REPLAY = {
    "buffer_size": 500_000,
    "learning_starts": 10_000,
    "train_freq": 1,
    "exploration_fraction": 0.3,
    "exploration_final_eps": 0.01,
}
_RECIPES: dict[tuple[str, str], Recipe] = {
    ("ppo", "short"): _ENTROPY | {"n_steps": 32, "batch_size": 2048, "n_epochs": 4},
    ("a2c", "short"): _ENTROPY | {"n_steps": 8, "gae_lambda": 0.95},
    ("dqn", "short"): _REPLAY | {"n_steps": 2, "batch_size": 512, "target_update_interval": 10_000},
    ("ppo", "long"): {"critic_arch": [64], "n_envs": 2048, "n_steps": 8, "batch_size": 4096}
    | {"n_epochs": 1, "learning_rate": 0.015, "ent_coef": 0.14, "ent_coef_fraction": 0.65},
    ("a2c", "long"): {"critic_arch": [32], "n_steps": 16, "gae_lambda": 0.95}
    | {"learning_rate": 0.006, "ent_coef": 0.04, "ent_coef_fraction": 0.8},
    ("dqn", "long"): _REPLAY
    | {"n_envs": 1024, "n_steps": 3, "batch_size": 1024, "target_update_interval": 30_000}
    | {"learning_rate": 0.005, "activation_fn": "ReLU"},
}
_STEPS = {"ppo": 6_000_000, "a2c": 8_000_000, "dqn": 4_000_000}
SHORT_RUN_STEPS = 2_000_000


def default_steps(algo: str, settings: Settings) -> int:
    """A policy for a range of costs has more to learn."""
    steps = _STEPS[check_choice("algo", algo, _STEPS)]
    return 2 * steps if isinstance(settings.cost, tuple) else steps


def default_recipe(algo: str, steps: int, *, over_costs: bool = False) -> Recipe:
    """A short run has a larger network and a slower recipe, which make more of each step."""
    length, layers = ("short", [64, 64]) if steps < SHORT_RUN_STEPS else ("long", [32, 32])
    recipe = _USUAL | {"net_arch": layers} | _RECIPES[check_choice("algo", algo, _STEPS), length]
    # Tanh falls short at both ends of a range, and a full run has time to get unstuck.
    if algo == "ppo" and over_costs and steps >= _STEPS[algo]:
        recipe["activation_fn"] = "ReLU"
    return check_recipe(algo, recipe)


def check_recipe(algo: str, recipe: Mapping[str, Any]) -> Recipe:
    """A copy of the recipe in plain JSON values, if `algo` takes each name and value."""
    checks = HYPERPARAMETERS[check_choice("algo", algo, HYPERPARAMETERS)]
    for name in recipe:
        check_choice(f"a hyper-parameter of {algo}", name, sorted(checks))
    return {name: checks[name](name, value) for name, value in recipe.items()}
