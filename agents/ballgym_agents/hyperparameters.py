"""The hyper-parameters that each algorithm takes, and the check of each one's value."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ballgym.errors import InputError, as_whole, check_choice, check_count, check_number

Recipe = dict[str, Any]
"""Hyper-parameters by name, in values that JSON can hold. One that is absent has SB3's default."""

ACTIVATIONS = (
    "Tanh",
    "ReLU",
    "ELU",
    "LeakyReLU",
    "GELU",
    "SiLU",
    "Mish",
    "SELU",
    "Sigmoid",
    "Softplus",
)
"""The classes in `torch.nn` that a policy may use, with their default arguments."""

_MOST_LAYERS = 16
_MOST_UNITS = 4096
_MOST_ENVS = 65_536


def _check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} is {value!r}; give true or false.")
    return value


def _check_whole(name: str, value: object, low: int = 1, high: int = 10**8) -> int:
    return check_count(name, as_whole(value), low, high)


def _check_layers(name: str, value: object) -> list[int]:
    """Return the sizes of a network's hidden layers. A single number stands for one layer."""
    sizes = value if isinstance(value, list | tuple) else [value]
    check_count(f"the number of layers in {name}", len(sizes), 0, _MOST_LAYERS)
    return [_check_whole(f"a layer of {name}", size, high=_MOST_UNITS) for size in sizes]


_check_fraction = partial(check_number, low=0, high=1)
_check_not_negative = partial(check_number, low=0, high=10**6)
_check_positive = partial(check_number, low=1e-12, high=10**6)

_Checks = dict[str, Callable[[str, Any], Any]]

_SHARED: _Checks = {
    "n_envs": partial(_check_whole, high=_MOST_ENVS),
    "n_steps": _check_whole,
    "net_arch": _check_layers,
    "activation_fn": partial(check_choice, choices=ACTIVATIONS),
    "learning_rate": _check_fraction,
    "learning_rate_final_share": _check_fraction,
    "gamma": _check_fraction,
    "max_grad_norm": _check_positive,
    "tune_stopping": _check_flag,
}
_ACTOR_CRITIC: _Checks = {
    **_SHARED,
    "critic_arch": _check_layers,
    "share_layers": _check_flag,
    "ent_coef": _check_not_negative,
    "ent_coef_fraction": _check_positive,
    "gae_lambda": _check_fraction,
    "vf_coef": _check_not_negative,
    "normalize_advantage": _check_flag,
    "log_std_init": partial(check_number, low=-10, high=10),
}
HYPERPARAMETERS: dict[str, _Checks] = {
    "ppo": {
        **_ACTOR_CRITIC,
        "batch_size": partial(_check_whole, low=2),
        "n_epochs": _check_whole,
        "clip_range": _check_positive,
        "clip_range_vf": _check_positive,
        "target_kl": _check_positive,
    },
    "a2c": {
        **_ACTOR_CRITIC,
        "use_rms_prop": _check_flag,
        "rms_prop_eps": _check_positive,
    },
    "dqn": {
        **_SHARED,
        "buffer_size": _check_whole,
        "batch_size": _check_whole,
        "train_freq": _check_whole,
        "gradient_steps": _check_whole,
        "learning_starts": partial(_check_whole, low=0),
        "target_update_interval": _check_whole,
        "tau": _check_fraction,
        "exploration_initial_eps": _check_fraction,
        "exploration_final_eps": _check_fraction,
        "exploration_fraction": _check_positive,
    },
}
"""For each algorithm, the names that a recipe may have, each with the check of its value."""


def check_algo(algo: object) -> str:
    """Return `algo`, if it is the name of one of the algorithms."""
    return check_choice("algo", algo, HYPERPARAMETERS)


def check_recipe(algo: str, recipe: Mapping[str, Any]) -> Recipe:
    """Return a copy of the recipe in plain values, if `algo` takes each name and each value."""
    checks = HYPERPARAMETERS[check_algo(algo)]
    for name in recipe:
        check_choice(f"a hyper-parameter of {algo}", name, sorted(checks))
    return {name: checks[name](name, value) for name, value in recipe.items()}
