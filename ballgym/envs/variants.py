"""Which observations, counts of scenes and ways of answering go together in a task."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from ballgym.envs.evidence import evidence_for, evidence_only_observations
from ballgym.errors import InputError, check_choice, check_count
from ballgym.tasks.base import ChoiceTask, PlaceTask, Task, has_own

MAX_SCENES = 16


class Variant(NamedTuple):
    """The three env keywords that decide the observation space and the action space."""

    observation: str
    scenes: int
    aim: bool


def check_variant(task: Task[Any], observation: object, scenes: object, aim: object) -> Variant:
    """Return these keywords as a variant of the task, or raise an error that says why they are not.

    An observation of None stands for the default: "samples" for aiming, and else "trajectory".
    """
    if not isinstance(aim, bool):
        raise InputError(f"aim is {aim!r}; give True or False.")
    if observation is None:
        observation = "samples" if aim else "trajectory"
    variant = Variant(
        observation=check_choice(
            f"the {task} task's observation", observation, _observation_names(task)
        ),
        scenes=check_count("scenes", scenes, 1, MAX_SCENES),
        aim=aim,
    )
    fault = _find_fault(task, variant)
    if fault:
        raise InputError(fault)
    return variant


def variants_of(task: Task[Any], most_scenes: int = MAX_SCENES) -> Iterator[Variant]:
    """Yield every variant that the task has, with up to `most_scenes` scenes."""
    scene_counts = range(1, most_scenes + 1)
    for scenes, aim, observation in product(scene_counts, (False, True), _observation_names(task)):
        variant = Variant(observation, scenes, aim)
        if not _find_fault(task, variant):
            yield variant


def _observation_names(task: Task[Any]) -> list[str]:
    return list(dict.fromkeys([*task.observations, *evidence_only_observations(task.answer)]))


def _find_fault(task: Task[Any], variant: Variant) -> str | None:
    """Return why the task has no such variant, or None if it has."""
    has_landing_zone = has_own(task, "landing_zone")
    if variant.scenes > 1 and not isinstance(task, ChoiceTask):
        return (
            f"scenes is {variant.scenes}, and the {task} task has no yes or no to look for; use a "
            "task with two answers, or leave out scenes."
        )
    if variant.aim and not isinstance(task, PlaceTask):
        return f"aim is True, and the {task} task has no paddle to aim; use the catch task."
    if variant.aim and variant.observation != "samples":
        return (
            f"observation is {variant.observation!r}, and an agent that aims sees 'samples', since "
            "it needs to know where they landed and must not see the path; leave out observation."
        )
    if evidence_for(task.answer, variant.observation).needs_zone and not has_landing_zone:
        return (
            f"observation is {variant.observation!r}, and the {task} task has no line on which "
            "simulations land; use the hole or the catch task, or another observation."
        )
    if variant.observation == "latest" and variant.scenes > 1:
        return f"observation is 'latest', which is for one scene, and scenes is {variant.scenes}."
    return None
