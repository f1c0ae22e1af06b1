"""Tells a task's author what is wrong with it."""

import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np

from ballgym.arrays import Bools, Floats
from ballgym.errors import InputError
from ballgym.physics.model import Model
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.base import ChoiceTask, PlaceTask, Task, default_design, features
from ballgym.tasks.scene import Rectangle, Scene, Segment
from ballgym.tasks.simulation import is_path, simulator
from ballgym.tasks.stimuli import Stimuli

_STREAM = Stream(0, "train")
_STIMULI = 400
_SAMPLES = 20
_SCENES = 100
_GIVEAWAY_ACCURACY = 0.95
_LONGEST_SCENE_S = 120


def check_task(task: Task[Any] | type[Task[Any]]) -> None:
    """Try each part of a task, and raise an `InputError` that lists all that is wrong."""
    task_class = task if isinstance(task, type) else type(task)
    if not issubclass(task_class, ChoiceTask | PlaceTask):
        faults = ["it must subclass ballgym.ChoiceTask or ballgym.PlaceTask"]
    elif inspect.isabstract(task_class):
        faults = [f"it lacks the method {name}" for name in sorted(task_class.__abstractmethods__)]
    else:
        instance = task() if isinstance(task, type) else task
        faults = list(_attribute_faults(instance)) or _method_faults(instance)
    if faults:
        listed = "\n".join(f"- {fault}" for fault in faults)
        raise InputError(f"The task {task_class.__name__} is faulty:\n{listed}")


def _attribute_faults(task: Task[Any]) -> Iterator[str]:
    """Yield what is wrong with a task's class attributes."""
    strings = ["name", "env_id", "question"]
    if isinstance(task, ChoiceTask):
        strings += ["yes", "no"]
    for name in strings:
        if not isinstance(getattr(task, name, None), str):
            yield f"{name} must be a string"
    if not isinstance(getattr(task, "columns", None), tuple | list):
        yield "columns must be a tuple of the names of its stimuli's columns"
    if not isinstance(getattr(task, "default_model", None), Model):
        yield "default_model must be an instance of a ballgym.Model"
    if hasattr(task, "yes") and task.yes == getattr(task, "no", None):
        yield "yes and no must differ"


def _method_faults(task: Task[Any]) -> list[str]:
    """Run each of a task's methods on some of its own stimuli, and return what is wrong."""
    faults = _collect("draw_stimuli", _stimulus_faults(task))
    if faults:
        return faults
    stimuli = _draw(task)
    has_usable_truth = False
    if isinstance(task, ChoiceTask):
        faults += _collect("truth", _truth_faults(task, stimuli))
        has_usable_truth = not faults
    faults += _collect("observe", _feature_faults(task, stimuli, has_usable_truth))
    faults += _collect("default_model", _model_faults(task, stimuli))
    faults += _collect("scene", _first_scene_fault(task, stimuli))
    return faults


def _collect(part: str, faults: Iterator[str]) -> list[str]:
    """Return the faults of one part. Whatever it raises is a fault, so the others are tried too."""
    try:
        return list(faults)
    except Exception as error:
        return [f"{part} raised {type(error).__name__}: {error}"]


def _draw(task: Task[Any]) -> Stimuli:
    return default_design(task).episodes(_STREAM, 0, _STIMULI)


def _stimulus_faults(task: Task[Any]) -> Iterator[str]:
    stimuli = _draw(task).check()
    drawn_columns = stimuli.columns().keys()
    lacking = [name for name in task.columns if name not in drawn_columns]
    if lacking:
        yield f"draw_stimuli gives no column {', '.join(lacking)}"
    if not stimuli.to_frame().equals(_draw(task).to_frame()):
        yield "draw_stimuli must use rng alone"
    unlisted = drawn_columns - {"stimulus", "group", *task.columns, *task.table.schema}
    if unlisted:
        yield f"columns lacks {', '.join(sorted(unlisted))}"


def _truth_faults(task: Task[Any], stimuli: Stimuli) -> Iterator[str]:
    if not 0 < task.answer.is_yes(stimuli).mean() < 1:
        yield "truth is the same for every stimulus"


def _feature_faults(task: Task[Any], stimuli: Stimuli, has_usable_truth: bool) -> Iterator[str]:
    keys = _STREAM.keys(Use.PERCEPTS, 0, _STIMULI)
    for observation, bounds in task.observations.items():
        seen = features(task, stimuli, observation, task.default_model, keys)
        must_hide_answer = has_usable_truth and observation != "scene"
        for name, values in zip(bounds, seen.T, strict=True):
            low, high = bounds[name]
            if not ((low <= values) & (values <= high)).all():
                yield f"observe: {name} must be a number from {low} to {high}"
            if must_hide_answer and _gives_away(values, task.answer.is_yes(stimuli)):
                yield f"observe: {name} gives the answer away"


def _gives_away(values: Floats, is_yes: Bools) -> bool:
    """Return whether one threshold on a feature all but sorts the answers.

    The best threshold's balanced accuracy is (1 + D) / 2, where D is the Kolmogorov-Smirnov
    distance between the feature's distributions under the two answers.
    """
    thresholds = np.unique(values)
    yes_below = np.searchsorted(np.sort(values[is_yes]), thresholds) / is_yes.sum()
    no_below = np.searchsorted(np.sort(values[~is_yes]), thresholds) / (~is_yes).sum()
    distance = abs(yes_below - no_below).max()
    return bool((1 + distance) / 2 > _GIVEAWAY_ACCURACY)


def _model_faults(task: Task[Any], stimuli: Stimuli) -> Iterator[str]:
    sampler = simulator(task, task.default_model, stimuli, _STREAM, few=False)
    keys = _STREAM.keys(Use.SAMPLES, 0, _STIMULI)
    if sampler.samples(keys, _SAMPLES).tobytes() != sampler.samples(keys, _SAMPLES).tobytes():
        yield "default_model.sample must take its randomness from rng alone"


def _first_scene_fault(task: Task[Any], stimuli: Stimuli) -> Iterator[str]:
    for row in range(_SCENES):
        fault = _scene_fault(task.scene(stimuli.take([row])))
        if fault is not None:
            yield fault
            return


def _scene_fault(scene: Scene) -> str | None:
    """Return the first thing that is wrong with a scene, if anything is."""
    if not isinstance(scene, Scene):
        return "scene must return a ballgym.Scene"
    if not is_path(np.asarray(scene.path, float)):
        return "scene: path must have a row of x and y for each point"
    if not _has_rising_times(scene):
        return "scene: times must rise from 0, with one for each point of the path"
    if not scene.hidden_s >= 0:
        return "scene: visible_s must be 0 or more"
    if scene.end_s > _LONGEST_SCENE_S:
        return (
            f"scene: it lasts {scene.end_s:,.0f} s; give times in seconds, up to {_LONGEST_SCENE_S}"
        )
    for rectangle in (*scene.rectangles, scene.occluder, scene.paddle):
        if rectangle is not None and not _is_well_formed(rectangle, Rectangle):
            return f"scene: {rectangle} must be a Rectangle of single numbers and an RGB colour"
    for segment in scene.segments:
        if not _is_well_formed(segment, Segment):
            return f"scene: {segment} must be a Segment of single numbers and an RGB colour"
    margin = scene.radius
    for x, y in scene.between(0, scene.arrival_s):
        if not (-margin <= x <= scene.width + margin and -margin <= y <= scene.height + margin):
            box = f"{scene.width:g} by {scene.height:g} box"
            return f"scene: the ball leaves the {box}, at ({x:.0f}, {y:.0f})"
    return None


def _has_rising_times(scene: Scene) -> bool:
    """Return whether each point has a time, from 0 up, and a ball that moves takes some time."""
    clock = scene.clock
    if clock.shape != (len(scene.path),) or clock[0] != 0:
        return False
    takes_time = clock[-1] > 0 or scene.length_px == 0
    return bool((np.diff(clock) >= 0).all() and takes_time)


def _is_well_formed(shape: Any, shape_class: type[Rectangle | Segment]) -> bool:
    """Return whether a shape has this class's fields: finite single numbers, and then a colour."""
    parts = list(shape) if np.iterable(shape) else []
    if len(parts) != len(shape_class._fields):
        return False
    *numbers, colour = parts
    are_single = all(np.shape(number) == () for number in numbers)
    return are_single and np.shape(colour) == (3,) and bool(np.isfinite(numbers).all())
