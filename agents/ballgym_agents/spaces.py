"""Which env a policy was made for, and whether it saw that env's observations unchanged."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ballgym.arrays import Floats
from ballgym.envs.observations import View, all_views
from ballgym.envs.settings import Settings
from ballgym.envs.steps import VOTES_PER_UNIT
from ballgym.errors import InputError, check_choice
from ballgym.evaluation.player import Player
from ballgym.tasks.base import Task

AS_AN_OBJECT = (
    "give ballgym.compare an object whose `predict` prepares the observations as they were in "
    "training (with VecNormalize, by `normalize_obs`) and then calls the model's, and whose "
    '`observation` names the one that it starts from, such as "trajectory"'
)


def identify(low: Floats, high: Floats, actions: int) -> list[View]:
    """The envs that have these bounds on their observations, and this many actions."""

    def matches(view: View) -> bool:
        space = view.space
        # A zip holds its bounds as NumPy printed them, which may be to few digits.
        return space.shape == low.shape == high.shape and np.allclose(
            [low, high], [space.low, space.high], rtol=0.01, atol=0.01
        )

    return [
        view for view in all_views() if len(view.task.answer.actions) == actions and matches(view)
    ]


def check_unchanged(name: object, view: View, last_seen: Floats | None) -> None:
    """Refuse a policy whose last observations in training are none that the env gives.

    VecNormalize and some other wrappers change the observations and keep their declared bounds.
    """
    if last_seen is not None:
        space, counts = view.space, last_seen[:, 0] * VOTES_PER_UNIT
        inside = (space.low <= last_seen) & (last_seen <= space.high)
        if inside.all() and np.allclose(counts, counts.round(), rtol=1e-6, atol=1e-6):
            return
    raise InputError(
        f"{name} shows signs of training under VecNormalize or a wrapper like it; "
        f"train it without, since ballgym's are scaled already, or {AS_AN_OBJECT}."
    )


def check_finite(name: object, tensors: Iterable[Any]) -> None:
    if not all(each.isfinite().all() for each in tensors):
        raise InputError(
            f"{name} has weights that are NaN or infinite, so its training diverged; train it "
            "again with a lower learning rate."
        )


def is_from_sb3(agent: object) -> bool:
    """Return whether the agent is one of SB3's algorithms or policies, without importing SB3."""
    return any(kind.__module__.startswith("stable_baselines3.") for kind in type(agent).__mro__)


def check_task(name: str, made_for: Sequence[Task[Any]], task: Task[Any]) -> None:
    """Refuse an agent that was made for other tasks than this."""
    if task not in made_for:
        raise InputError(
            f"{name} is an agent of the {made_for[0]} task, and the task is {task}; change the "
            "agent or --task."
        )


def check_wanted_observation(player: Player, wanted: str) -> None:
    """Refuse an observation that the user asks for, if the player cannot read it."""
    if player.view.observation != wanted and not getattr(
        player.agent, "reads_any_observation", False
    ):
        raise InputError(
            f"{player.name} was made for the {player.view.observation!r} observation, not "
            f"{wanted!r}; leave out --observation, and each agent gets its own."
        )


def view_for(agent: Any, settings: Settings, label: str) -> View:
    """The observation that an agent was made for, or the settings' if it does not say."""
    task, name = settings.task, f"The agent {type(agent).__name__}"
    if hasattr(agent, "views"):
        check_task(label, [view.task for view in agent.views], task)
    actions = len(task.answer.actions)
    own_actions = getattr(getattr(agent, "action_space", None), "n", actions)
    if (getattr(agent, "task", None) or task) != task or own_actions != actions:
        raise InputError(f"The agent {agent} was not made for the {task} task; change --task.")
    if isinstance(named := getattr(agent, "observation", None), str):
        observation = check_choice(f"{name}'s observation", named, task.observations)
        view = View(task, observation, getattr(agent, "shows_cost", False))
    elif (space := getattr(agent, "observation_space", None)) is None:
        view = View(task, settings.observation)
    else:
        low, high = (np.asarray(getattr(space, side, ())) for side in ("low", "high"))
        views = [view for view in identify(low, high, actions) if view.task == task]
        if not views:
            raise InputError(
                f"{name} was trained on observations of shape {space.shape} with bounds that the "
                f"{task} task does not give; train it with no wrapper that changes them, or "
                f"{AS_AN_OBJECT}."
            )
        view = views[0]
    if is_from_sb3(agent):
        _check_sb3_object(name, agent, view)
    if view.shows_cost and not settings.cost_range[0]:
        raise InputError(f"{label} sees the cost's logarithm; give a cost above 0.")
    return view


def _check_sb3_object(name: str, model: Any, view: View) -> None:
    """`model` is an algorithm, or its policy alone."""
    policy = getattr(model, "policy", model)
    check_finite(name, policy.parameters())
    if (normalizer := getattr(model, "_vec_normalize_env", None)) is not None:
        if normalizer.norm_obs:
            check_unchanged(name, view, None)
    elif (last_seen := getattr(model, "_last_obs", None)) is not None:
        check_unchanged(name, view, last_seen)
    # On-policy algorithms keep the original observations only under VecNormalize.
    elif hasattr(model, "rollout_buffer") and model._last_original_obs is not None:
        check_unchanged(name, view, None)
