"""The default recipes: the hyper-parameters under which each algorithm learns each kind of env.

A recipe starts from its algorithm's base, and each trait of the run then changes a few values. The
sizes are round numbers, so that a round number of steps is a whole number of updates.
"""

from ballgym.envs.settings import Settings
from ballgym_agents.hyperparameters import Recipe, check_algo, check_recipe

CHEAP_COST = 0.005
"""Under this cost, simulations count as cheap."""
SHORT_RUN_STEPS = 2_000_000
TINY_RUN_STEPS = 300_000
_MANY_SCENES = 5

_SHARED: Recipe = {
    "net_arch": [32, 32],
    "activation_fn": "Tanh",  # ReLU is quicker, but PPO can then get stuck simulating to the cap.
    "learning_rate_final_share": 0.01,
    "gamma": 1.0,  # A discount would be a second, hidden cost of simulating.
    "tune_stopping": False,
}

# The entropy bonus starts high. Otherwise a policy settles on one simulation before it has learnt
# what more of them would buy.
_BASE: dict[str, Recipe] = {
    "ppo": {
        "n_envs": 2000,
        "n_steps": 8,
        "batch_size": 4000,
        "n_epochs": 1,
        "critic_arch": [64],
        "learning_rate": 0.015,
        "ent_coef": 0.14,
        "ent_coef_fraction": 0.65,
    },
    "a2c": {
        "n_envs": 250,
        "n_steps": 16,
        "critic_arch": [32],
        "gae_lambda": 0.95,
        "learning_rate": 0.006,
        "ent_coef": 0.04,
        "ent_coef_fraction": 0.8,
    },
    "dqn": {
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
    },
}

# What each trait changes, in the order in which the changes are made.
_CHANGES: dict[str, dict[str, Recipe]] = {
    "ppo": {
        # A critic's errors outweigh the cost of a cheap simulation, so it is relied on less.
        "cheap": {
            "n_envs": 1000,
            "n_steps": 16,
            "gae_lambda": 1.0,
            "critic_arch": [32],
            "ent_coef": 0.12,
            "ent_coef_fraction": 0.8,
            "tune_stopping": True,
        },
        # More updates make more of each step, though they take longer.
        "short": {
            "n_envs": 500,
            "n_steps": 8,
            "batch_size": 1000,
            "n_epochs": 2,
            "gae_lambda": 0.85,
        },
        "tiny": {
            "n_envs": 125,
            "n_steps": 4,
            "batch_size": 250,
            "n_epochs": 4,
            "net_arch": [16],
            "learning_rate": 0.01,
            "ent_coef": 0.25,
            "clip_range": 0.4,
        },
        "scenes": {"net_arch": [16, 16], "critic_arch": [32], "ent_coef": 0.05},
        "aim": {
            "log_std_init": -0.5,
            "ent_coef": 0.0,
            "learning_rate": 0.005,
            "tune_stopping": False,
        },
    },
    "a2c": {
        "cheap": {"gae_lambda": 1.0, "tune_stopping": True},
        "short": {"n_envs": 125, "n_steps": 8},
        "scenes": {"net_arch": [16, 16]},
        "aim": {"log_std_init": -0.5, "ent_coef": 0.0, "tune_stopping": False},
    },
    "dqn": {
        # DQN learns each value from the next one. With ReLU, the values at high counts of votes
        # then grow without bound, far past 1, and the policy always simulates to the cap.
        "cheap": {
            "activation_fn": "Tanh",
            "net_arch": [32, 32],
            "n_steps": 2,
            "learning_rate": 0.01,
            "target_update_interval": 5000,
            "exploration_fraction": 0.02,
            "tune_stopping": True,
        },
        "short": {"n_envs": 250, "batch_size": 250, "target_update_interval": 10_000},
    },
}


def run_traits(steps: int, settings: Settings) -> list[str]:
    """Return the traits of a run on which its default recipe or steps depend.

    A sweep stores its recipes under these words, in this order, so a new trait goes at the end.
    """
    _, highest_cost = settings.cost_range
    has_trait = {
        "short": steps < SHORT_RUN_STEPS,
        "cheap": highest_cost < CHEAP_COST,
        "range": isinstance(settings.cost, tuple),
        "tiny": steps < TINY_RUN_STEPS,
        "scenes": settings.scenes > 1,
        "many-scenes": settings.scenes >= _MANY_SCENES,
        "aim": settings.aim,
    }
    return [trait for trait, holds in has_trait.items() if holds]


def default_steps(algo: str, settings: Settings) -> int:
    """Return the number of env steps for which `algo` is trained, unless others are asked for."""
    return 6_000_000


def default_recipe(algo: str, steps: int, settings: Settings | None = None) -> Recipe:
    """Return the recipe for a run of so many steps, by default in the default env."""
    traits = run_traits(steps, settings or Settings.of())
    recipe = _SHARED | _BASE[check_algo(algo)]
    for trait, changes in _CHANGES[algo].items():
        if trait in traits:
            recipe |= changes
    return check_recipe(algo, recipe)


def why_cannot_play(algo: str, settings: Settings) -> str | None:
    """Return why an algorithm cannot be trained in an env, or None if it can."""
    if algo == "dqn" and settings.aim:
        return (
            "algo is 'dqn', which chooses among a few actions, and with aim=True the action is "
            "continuous; use ppo or a2c."
        )
    return None
