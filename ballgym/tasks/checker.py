"""Tells a task's author what is wrong with it."""

import inspect
from collections.abc import Iterator
from itertools import islice, product
from typing import Any

import numpy as np

from ballgym.errors import InputError
from ballgym.physics.model import Model
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.base import ChoiceTask, PlaceTask, Task, features
from ballgym.tasks.scene import Rectangle, Scene, Segment
from ballgym.tasks.simulation import simulator
from ballgym.tasks.stimuli import Stimuli

_STIMULI, _SAMPLES, _SCENES = 400, 20, 100
_STREAM = Stream(0, "train")
_GIVEAWAY, _LONGEST_S = 0.95, 120


def check_task(task: Task[Any] | type[Task[Any]]) -> None:
    """Try each part of a task, and raise an `InputError` that lists all that is wrong."""
    kind = task if isinstance(task, type) else type(task)
    if not issubclass(kind, ChoiceTask | PlaceTask):
        faults = ["it must subclass ballgym.ChoiceTask or ballgym.PlaceTask"]
    elif inspect.isabstract(kind):
        faults = [f"it lacks the method {name}" for name in sorted(kind.__abstractmethods__)]
    else:
        own = task() if isinstance(task, type) else task
        faults = list(_attribute_faults(own)) or _method_faults(own)
    if faults:
        raise InputError(
            f"The task {kind.__name__} is faulty:\n" + "\n".join(f"- {f}" for f in faults)
        )


def _attribute_faults(task: Task[Any]) -> Iterator[str]:
    words = ["name", "env_id", "question", *["yes", "no"] * isinstance(task, ChoiceTask)]
    yield from (f"{n} must be a string" for n in words if not isinstance(getattr(task, n, 0), str))
    if not isinstance(getattr(task, "columns", 0), tuple | list):
        yield "columns must be a tuple of the names of its stimuli's columns"
    if not isinstance(getattr(task, "default_model", 0), Model):
        yield "default_model must be an instance of a ballgym.Model"
    if getattr(task, "yes", 0) == getattr(task, "no", 1):
        yield "yes and no must differ"


def _method_faults(task: Task[Any]) -> list[str]:
    """Runs each of a task's methods on some of its own stimuli."""
    if faults := _tried("draw_stimuli", _stimulus_faults(task)):
        return faults
    stimuli, has_truth = _drawn(task), isinstance(task, ChoiceTask)
    faults = _tried("truth", _truth_faults(task, stimuli)) if has_truth else []
    scenes = (task.scene(stimuli.take([row])) for row in range(_SCENES))
    return [
        *faults,
        *_tried("observe", _feature_faults(task, stimuli, has_truth and not faults)),
        *_tried("default_model", _model_faults(task, stimuli)),
        *_tried("scene", islice((fault for each in scenes for fault in _scene_faults(each)), 1)),
    ]


def _tried(part: str, faults: Iterator[str]) -> list[str]:
    try:
        return list(faults)
    except Exception as error:  # Whatever a part raises, the others are still tried.
        return [f"{part} raised {type(error).__name__}: {error}"]


def _drawn(task: Task[Any]) -> Stimuli:
    return next(iter(task.designs.values())).episodes(_STREAM, 0, _STIMULI)


def _stimulus_faults(task: Task[Any]) -> Iterator[str]:
    stimuli = _drawn(task).check()
    if lacking := [name for name in task.columns if name not in stimuli.columns()]:
        yield f"draw_stimuli gives no column {', '.join(lacking)}"
    if not stimuli.to_frame().equals(_drawn(task).to_frame()):
        yield "draw_stimuli must use rng alone"
    listed = {"stimulus", "group", *task.columns, *task.table.schema}
    if unlisted := stimuli.columns().keys() - listed:
        yield f"columns lacks {', '.join(sorted(unlisted))}"


def _truth_faults(task: Task[Any], stimuli: Stimuli) -> Iterator[str]:
    if not 0 < task.answer.is_yes(stimuli).mean() < 1:
        yield "truth is the same for every stimulus"


def _feature_faults(task: Task[Any], stimuli: Stimuli, has_truth: bool) -> Iterator[str]:
    keys = _STREAM.keys(Use.PERCEPTS, 0, _STIMULI)
    for observation, bounds in task.observations.items():
        seen = features(task, stimuli, observation, task.default_model, keys)
        for (name, (low, high)), values in zip(bounds.items(), seen.T, strict=True):
            if not ((low <= values) & (values <= high)).all():
                yield f"observe: {name} must be a number from {low} to {high}"
            if has_truth and observation != "scene" and _tells(values, task.answer.is_yes(stimuli)):
                yield f"observe: {name} gives the answer away"


def _model_faults(task: Task[Any], stimuli: Stimuli) -> Iterator[str]:
    at_work = simulator(task, task.default_model, stimuli, _STREAM, few=False)
    keys = _STREAM.keys(Use.SAMPLES, 0, _STIMULI)
    if at_work.samples(keys, _SAMPLES).tobytes() != at_work.samples(keys, _SAMPLES).tobytes():
        yield "default_model.sample must take its randomness from rng alone"


def _scene_faults(scene: Scene) -> Iterator[str]:
    """Only the first is asked for, so a later check may rely on the earlier ones."""
    if not isinstance(scene, Scene):
        yield "scene must return a ballgym.Scene"
    path = np.asarray(scene.path, float)
    if path.shape[1:] != (2,) or not np.isfinite(path).all():
        yield "scene: path must have a row of x and y for each point"
    clock = scene.clock
    rises = all(np.diff(clock) >= 0) and (clock.any() or not scene.length_px)
    if clock.shape != (len(path),) or clock[0] or not rises:
        yield "scene: times must rise from 0, with one for each point of the path"
    if not scene.hidden_s >= 0:
        yield "scene: visible_s must be 0 or more"
    if scene.end_s > _LONGEST_S:
        yield f"scene: it lasts {scene.end_s:,.0f} s; give times in seconds, up to {_LONGEST_S}"
    boxes = filter(None, (*scene.rectangles, scene.occluder, scene.paddle))
    for each, kind in [*product(boxes, [Rectangle]), *product(scene.segments, [Segment])]:
        sizes = [np.shape(part) for part in each] if np.iterable(each) else []
        if sizes != [()] * (4 + (kind is Segment)) + [(3,)] or not np.isfinite(each[:-1]).all():
            yield f"scene: {each} must be a {kind.__name__} of single numbers and an RGB colour"
    box, path = np.array([scene.width, scene.height]), np.array(scene.between(0, scene.arrival_s))
    for x, y in path[(abs(path - box / 2) > box / 2 + scene.radius).any(axis=1)]:
        yield f"scene: the ball leaves the {box[0]:g} by {box[1]:g} box, at ({x:.0f}, {y:.0f})"


def _tells(values: Any, truth: Any) -> bool:
    """Whether one threshold on a feature all but sorts the answers."""
    order = np.argsort(values, kind="stable")
    gaps = np.cumsum(truth[order]) / truth.sum() - np.cumsum(~truth[order]) / (~truth).sum()
    between = np.append(np.diff(values[order]) > 0, True)
    return bool((1 + abs(gaps[between]).max()) / 2 > _GIVEAWAY)
