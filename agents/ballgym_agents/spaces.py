"""The one place in which an agent is matched to an env: by its observation, actions and scenes."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete, Space

from ballgym.arrays import Floats
from ballgym.envs.evidence import VoteEvidence
from ballgym.envs.observations import View, all_views
from ballgym.envs.settings import Settings
from ballgym.envs.variants import MAX_SCENES, check_variant
from ballgym.errors import InputError, naming
from ballgym.evaluation.player import Player
from ballgym.tasks.answers import ChoiceAnswer, PlaceAnswer
from ballgym.tasks.base import Task
from ballgym.tasks.registry import all_tasks, get_task
from ballgym_agents.sb3_checks import AS_AN_OBJECT, check_sb3_object, is_from_sb3

_AGENTS_FOR = {
    ChoiceAnswer: "sprt:2, fixed:5, wald or optimal",
    PlaceAnswer: "fixed:5, precision:35,7 or optimal",
}
_AGENTS_FOR_SCENES = "fixed:5, msprt or msprt:active"
_NAMES_FOR_PIXELS = ("pixels", "image", "rgb", "rgb_array")


def view_for(name: str, agent: Any, settings: Settings) -> View:
    """Return the view in which an agent plays under these settings, or refuse the agent.

    An agent says what it was made for with a list of `views`, with the name of its `observation`,
    or with its `observation_space`. One that says nothing gets what the settings say.
    """
    task = settings.task
    if _wants_pixels(agent):
        raise wants_pixels(name)
    if getattr(agent, "task", None):
        check_task(name, [get_task(agent.task)], task)

    views = _stated_views(name, agent, settings)
    check_task(name, [view.task for view in views], task)
    views = [view for view in views if view.task == task]
    view = next((view for view in views if view.scenes == settings.scenes), None)
    if view is None:
        raise InputError(
            f"{name} was made for scenes={views[0].scenes}, and scenes is {settings.scenes}; "
            f"change --scenes, or {suggest_agents(task, settings.scenes)}."
        )

    action_space = getattr(agent, "action_space", None)
    if not _takes_actions(view, action_space):
        raise InputError(
            f"{name} has the actions {action_space}, and the {task} task has "
            f"{view.actions.space}; change the agent or --task."
        )
    lowest_cost, _ = settings.cost_range
    if view.shows_cost and lowest_cost == 0:
        raise InputError(f"{name} sees the cost's logarithm; give a cost above 0.")
    if is_from_sb3(agent):
        check_sb3_object(name, agent, view)
    return view


def views_that_fit(
    low: Floats, high: Floats, action_space: Space[Any] | None, scenes: int | None = None
) -> list[View]:
    """Return the views that have these bounds on their observations, and these actions.

    Tasks with the same evidence share that observation, so there may be several.
    """
    return [
        view
        for view in all_views(most_scenes=scenes or MAX_SCENES)
        if scenes in (None, view.scenes)
        and _has_bounds(view, low, high)
        and _takes_actions(view, action_space)
    ]


def views_of_spaces(agent: Any) -> list[View]:
    """Return the views that fit an agent's `observation_space` and `action_space`, if any do."""
    space = getattr(agent, "observation_space", None)
    if space is None:
        return []
    low = np.asarray(getattr(space, "low", ()))
    high = np.asarray(getattr(space, "high", ()))
    return views_that_fit(low, high, getattr(agent, "action_space", None))


def tasks_that_show(observations: Floats, can_read: Callable[[View], bool]) -> list[Task[Any]]:
    """Return every task that could have given these observations of one scene.

    This serves a rule that is called on a raw env, and so has not been told its task. The rule
    acts only if it would act alike in all of these.
    """
    width = observations.shape[-1]
    views = [view for view in _views_of_width(width, tuple(all_tasks())) if can_read(view)]
    if len(views) > 1:
        views = [view for view in views if _could_show(view, observations)] or views
        # If the last entry is a valid count of votes, it is no cost, which is a continuous draw.
        views = [view for view in views if not view.shows_cost] or views
    return list(dict.fromkeys(view.task for view in views))


def check_task(name: str, made_for: Sequence[Task[Any]], task: Task[Any]) -> None:
    """Refuse an agent that was made for other tasks than this."""
    if task not in made_for:
        # Some tasks have the same spaces, which are all that a zip records.
        tasks = " or ".join(map(str, dict.fromkeys(made_for)))
        raise InputError(
            f"{name} is an agent of the {tasks} task, and the task is {task}; change "
            f"--task, or {suggest_agents(task)}."
        )


def check_wanted_observation(player: Player, wanted: str) -> None:
    """Refuse an observation that the user asks for, if the player cannot read it."""
    reads_any = getattr(player.agent, "reads_any_observation", False)
    if player.view.observation != wanted and not reads_any:
        raise InputError(
            f"{player.name} was made for the {player.view.observation!r} observation, not "
            f"{wanted!r}; give an agent for that observation, or ask for none, so that each gets "
            "its own."
        )


def suggest_agents(task: Task[Any], scenes: int = 1) -> str:
    """Return the part of an error message that names some agents of a task."""
    agents = _AGENTS_FOR_SCENES if scenes > 1 else _AGENTS_FOR[type(task.answer)]
    return f"give an agent that can play it, such as {agents}"


def wants_pixels(name: object) -> InputError:
    """Return the error for an agent that was made to see pictures."""
    return InputError(
        f"{name} wants pixels, and ballgym's commands give an agent only a vector of numbers; run "
        "it in a loop of your own on the env that it was trained on, or train it on "
        "observation='scene', which has the scene as numbers."
    )


def _wants_pixels(agent: Any) -> bool:
    observation = getattr(agent, "observation", None)
    if isinstance(observation, str):
        return observation.lower() in _NAMES_FOR_PIXELS
    return _holds_an_image(getattr(agent, "observation_space", None))


def _holds_an_image(space: Any) -> bool:
    parts = getattr(space, "spaces", None)
    if isinstance(parts, dict):
        return any(_holds_an_image(part) for part in parts.values())
    dimensions = len(getattr(space, "shape", None) or ())
    return dimensions >= 3 or (dimensions == 2 and space.dtype == np.uint8)


def _stated_views(name: str, agent: Any, settings: Settings) -> Sequence[View]:
    """Return the views that an agent says it was made for."""
    views: Sequence[View] = getattr(agent, "views", ())
    if views:
        return views
    if isinstance(getattr(agent, "observation", None), str):
        return [_named_view(name, agent, settings)]
    space = getattr(agent, "observation_space", None)
    if space is None:
        return [View(settings.task, settings.observation, False, settings.scenes, settings.aim)]

    views = views_of_spaces(agent)
    if not views:
        raise InputError(
            f"{name} was trained on observations of shape {space.shape}, with bounds or actions "
            "that no ballgym env has; train it with no wrapper that changes them, or "
            f"{AS_AN_OBJECT}."
        )
    return sorted(views, key=lambda view: view.aim != settings.aim)


def _named_view(name: str, agent: Any, settings: Settings) -> View:
    """Return the view of an agent that names its observation. The settings say what it does not."""
    scenes = getattr(agent, "scenes", settings.scenes)
    aim = getattr(agent, "aim", settings.aim and agent.observation == settings.observation)
    with naming(name):
        variant = check_variant(settings.task, agent.observation, scenes, aim)
    shows_cost = getattr(agent, "shows_cost", False)
    return View(settings.task, variant.observation, shows_cost, variant.scenes, variant.aim)


def _has_bounds(view: View, low: Floats, high: Floats) -> bool:
    shape = (len(view.scene_bounds) * view.scenes,)
    if low.shape != shape or high.shape != shape:
        return False
    # A zip holds its bounds as NumPy printed them, which may be to few digits.
    space = view.space
    return np.allclose([low, high], [space.low, space.high], rtol=0.01, atol=0.01)


def _takes_actions(view: View, action_space: Any) -> bool:
    """Return whether the view has this action space. None stands for any."""
    if action_space is None:
        return True
    ours = view.actions.space
    if isinstance(ours, Discrete):
        return bool(getattr(action_space, "n", None) == ours.n)
    return bool(action_space == ours)


@lru_cache(maxsize=32)
def _views_of_width(width: int, known_tasks: tuple[Task[Any], ...]) -> list[View]:
    """Return the views with this many entries. `known_tasks` only keys the cache.

    A bare rule asks at every step, and listing the views would take most of that step's time.
    """
    return [view for view in all_views() if len(view.names) == width]


def _could_show(view: View, observations: Floats) -> bool:
    """Return whether the votes that a view reads in the observations would be shown as they are."""
    evidence = view.evidence
    if not isinstance(evidence, VoteEvidence):
        return True
    votes = evidence.read(observations)
    if (votes.simulations < votes.yes + votes.no).any():
        return False
    shown = evidence.encode(votes)
    return bool((abs(shown - observations[:, : shown.shape[1]]) < 1e-3).all())
