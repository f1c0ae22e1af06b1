"""Recipes: the hyper-parameters under which each SB3 algorithm learns when to stop, as JSON."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ballgym.envs.settings import DEFAULT_COST, Cost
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
    "tune_stopping": _flag,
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

_USUAL: Recipe = {
    "net_arch": [32, 32],
    "activation_fn": "Tanh",  # ReLU is quicker, but PPO can then get stuck simulating to the cap.
    "learning_rate_final_share": 0.01,
    "gamma": 1.0,  # A discount would be a second, hidden cost of simulating.
    "tune_stopping": True,
}
# Entropy starts high, or the policy settles on one sample before it learns what more would buy.
_RECIPES: dict[str, Recipe] = {
    "ppo": {"n_envs": 2048, "n_steps": 8, "batch_size": 4096, "n_epochs": 1, "critic_arch": [64]}
    | {"learning_rate": 0.015, "ent_coef": 0.14, "ent_coef_fraction": 0.65},
    "a2c": {"n_envs": 256, "n_steps": 16, "critic_arch": [32], "gae_lambda": 0.95}
    | {"learning_rate": 0.006, "ent_coef": 0.04, "ent_coef_fraction": 0.8},
    "dqn": {"n_envs": 1024, "n_steps": 4, "batch_size": 1024, "target_update_interval": 40_000}
    | {"learning_rate": 0.005, "activation_fn": "ReLU", "buffer_size": 1_500_000, "train_freq": 1}
    | {"learning_starts": 10_000, "exploration_fraction": 0.1, "exploration_final_eps": 0.005}
    | {"net_arch": [64, 64]},
    # Where simulations are cheap, a critic's errors outweigh their cost, so it is relied on less.
    "ppo cheap": {"n_envs": 1024, "n_steps": 16, "gae_lambda": 1.0, "critic_arch": [32]}
    | {"ent_coef": 0.12, "ent_coef_fraction": 0.8},
    "a2c cheap": {"gae_lambda": 1.0},
}
_STEPS = {"ppo": 6_000_000, "a2c": 8_000_000, "dqn": 6_000_000}
SHORT_RUN_STEPS, CHEAP = 2_000_000, 0.005


def default_steps(algo: str, cost: Cost) -> int:
    """A range of costs has more to learn, and at a low cost a step is less of an episode."""
    slow = isinstance(cost, tuple) or is_cheap(cost)
    return _STEPS[check_choice("algo", algo, _STEPS)] * (2 if slow else 1)


def default_recipe(algo: str, steps: int, cost: Cost = DEFAULT_COST) -> Recipe:
    recipe = _USUAL | _RECIPES[check_choice("algo", algo, _STEPS)]
    recipe |= _RECIPES.get(f"{algo} cheap", {}) if is_cheap(cost) else {}
    if steps < SHORT_RUN_STEPS:  # More updates make more of each step, though they take longer.
        for name in recipe.keys() & {"n_envs", "batch_size", "target_update_interval"}:
            recipe[name] //= 4
    return check_recipe(algo, recipe)


def is_cheap(cost: Cost) -> bool:
    return (cost[1] if isinstance(cost, tuple) else cost) < CHEAP


def check_recipe(algo: str, recipe: Mapping[str, Any]) -> Recipe:
    """A copy of the recipe in plain JSON values, if `algo` takes each name and value."""
    checks = HYPERPARAMETERS[check_choice("algo", algo, HYPERPARAMETERS)]
    for name in recipe:
        check_choice(f"a hyper-parameter of {algo}", name, sorted(checks))
    return {name: checks[name](name, value) for name, value in recipe.items()}
