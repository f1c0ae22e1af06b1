"""Checks that a policy from SB3 is sound, and that it saw the env's observations unchanged."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ballgym.arrays import Floats
from ballgym.envs.evidence import VOTES_PER_UNIT
from ballgym.envs.observations import View
from ballgym.errors import InputError

AS_AN_OBJECT = (
    "give ballgym.compare an object whose `predict` prepares the observations as they were in "
    "training (with VecNormalize, by `normalize_obs`) and then calls the model's, and whose "
    '`observation` names the one that it starts from, such as "trajectory"'
)


def is_from_sb3(agent: object) -> bool:
    """Return whether the agent is one of SB3's algorithms or policies, without importing SB3."""
    return any(base.__module__.startswith("stable_baselines3.") for base in type(agent).__mro__)


def check_sb3_object(name: str, model: Any, view: View) -> None:
    """Refuse an algorithm, or its policy alone, that diverged or saw changed observations."""
    policy = getattr(model, "policy", model)
    check_finite(name, policy.parameters())
    normalizer = getattr(model, "_vec_normalize_env", None)
    last_seen = getattr(model, "_last_obs", None)
    if normalizer is not None:
        if normalizer.norm_obs:
            raise _saw_changed_observations(name)
    elif last_seen is not None:
        check_unchanged(name, view, last_seen)
    elif hasattr(model, "rollout_buffer") and model._last_original_obs is not None:
        # On-policy algorithms keep the original observations only under VecNormalize.
        raise _saw_changed_observations(name)


def check_unchanged(name: object, view: View, last_seen: Floats | None) -> None:
    """Refuse a policy whose last observations in training are unknown, or none that the env gives.

    VecNormalize and some other wrappers change the observations and keep their declared bounds.
    """
    if last_seen is None:
        raise _saw_changed_observations(name)
    space = view.space
    within_bounds = (space.low <= last_seen) & (last_seen <= space.high)
    counts = last_seen[:, 0] * VOTES_PER_UNIT  # Every kind of evidence opens with a count.
    are_whole = np.allclose(counts, counts.round(), rtol=1e-6, atol=1e-6)
    if not (within_bounds.all() and are_whole):
        raise _saw_changed_observations(name)


def check_finite(name: object, tensors: Iterable[Any]) -> None:
    """Refuse a policy with a weight that is NaN or infinite."""
    if not all(tensor.isfinite().all() for tensor in tensors):
        raise InputError(
            f"{name} has weights that are NaN or infinite, so its training diverged; train it "
            "again with a lower learning rate."
        )


def _saw_changed_observations(name: object) -> InputError:
    return InputError(
        f"{name} shows signs of training under VecNormalize or a wrapper like it; "
        f"train it without, since ballgym's are scaled already, or {AS_AN_OBJECT}."
    )
