"""Tells a task's author what is wrong with it."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ballgym.errors import InputError
from ballgym.physics.model import Model
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.base import ChoiceTask, PlaceTask, Task, features
from ballgym.tasks.scene import Scene
from ballgym.tasks.simulation import simulator
from ballgym.tasks.stimuli import Stimuli

_STIMULI, _SAMPLES, _SCENES = 400, 20, 100
_STREAM = Stream(0, "train")
_GIVEAWAY = 0.95


def check_task(task: Task[Any] | type[Task[Any]]) -> None:
    """Try each part of a task, and raise an `InputError` that lists all that is wrong."""
    kind = task if isinstance(task, type) else type(task)
    if not issubclass(kind, ChoiceTask | PlaceTask):
        faults = ["it must subclass ballgym.ChoiceTask or ballgym.PlaceTask"]
    elif inspect.isabstract(kind):
        faults = [f"it lacks the method {name}" for name in sorted(kind.__abstractmethods__)]
    else:
        own = task() if isinstance(task, type) else task
        faults = list(_attribute_faults(own)) or _Trial(own).faults()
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


class _Trial:
    """Runs each of a task's methods on some of its own stimuli."""

    def __init__(self, task: Task[Any]) -> None:
        self._task = task
        self._faults: list[str] = []

    def faults(self) -> list[str]:
        task = self._task
        with self._trying("draw_stimuli"):
            design = next(iter(task.designs.values()))
            stimuli, again = (design.episodes(_STREAM, 0, _STIMULI) for _ in range(2))
            stimuli.check()
            lacking = [name for name in task.columns if name not in stimuli.columns()]
            self._expect(not lacking, f"draw_stimuli gives no column {', '.join(lacking)}")
            self._expect(
                stimuli.to_frame().equals(again.to_frame()), "draw_stimuli must use rng alone"
            )
            listed = {"stimulus", "group", *task.columns, *task.table.schema}
            unlisted = stimuli.columns().keys() - listed
            self._expect(not unlisted, f"columns lacks {', '.join(sorted(unlisted))}")
        if not self._faults:
            self._check_answers_and_features(stimuli)
            self._check_model(stimuli)
            self._check_scene(stimuli)
        return self._faults

    def _check_answers_and_features(self, stimuli: Stimuli) -> None:
        task, truth = self._task, None
        if isinstance(task, ChoiceTask):
            with self._trying("truth"):
                given = task.answer.is_yes(stimuli)
                if self._expect(0 < given.mean() < 1, "truth is the same for every stimulus"):
                    truth = given
        keys = _STREAM.keys(Use.PERCEPTS, 0, _STIMULI)
        with self._trying("observe"):
            for observation, bounds in task.observations.items():
                seen = features(task, stimuli, observation, task.default_model, keys)
                for (name, (low, high)), values in zip(bounds.items(), seen.T, strict=True):
                    inside = ((low <= values) & (values <= high)).all()
                    self._expect(inside, f"observe: {name} must be a number from {low} to {high}")
                    leaks = truth is not None and observation != "scene" and _tells(values, truth)
                    self._expect(not leaks, f"observe: {name} gives the answer away")

    def _check_model(self, stimuli: Stimuli) -> None:
        with self._trying("default_model"):
            at_work = simulator(self._task, self._task.default_model, stimuli, _STREAM, few=False)
            keys = _STREAM.keys(Use.SAMPLES, 0, _STIMULI)
            one, other = (at_work.samples(keys, _SAMPLES).tobytes() for _ in range(2))
            self._expect(
                one == other, "default_model.sample must take its randomness from rng alone"
            )

    def _check_scene(self, stimuli: Stimuli) -> None:
        with self._trying("scene"):
            for row in range(_SCENES):
                if fault := next(_scene_faults(self._task.scene(stimuli.take([row]))), None):
                    self._faults.append(fault)
                    break

    def _expect(self, holds: Any, fault: str) -> bool:
        self._faults += [fault] * (not holds)
        return bool(holds)

    @contextmanager
    def _trying(self, part: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Whatever a part raises, the others are still tried.
            self._faults.append(f"{part} raised {type(error).__name__}: {error}")


def _scene_faults(scene: object) -> Iterator[str]:
    """A later check may rely on the earlier ones."""
    if not isinstance(scene, Scene):
        yield "scene must return a ballgym.Scene"
        return
    path = np.asarray(scene.path, float)
    if path.shape[1:] != (2,) or not np.isfinite(path).all():
        yield "scene: path must have a row of x and y for each point"
    if scene.clock.shape != (len(path),) or scene.clock[0] or not all(np.diff(scene.clock) >= 0):
        yield "scene: times must rise from 0, with one for each point of the path"
    if np.ndim([each[:4] for each in (*scene.rectangles, *scene.segments)]) > 2:
        yield "scene: a rectangle's sides and a segment's ends must be single numbers"
    box, path = np.array([scene.width, scene.height]), np.array(scene.between(0, scene.arrival_s))
    for x, y in path[(abs(path - box / 2) > box / 2 + scene.radius).any(axis=1)]:
        yield f"scene: the ball leaves the {box[0]:g} by {box[1]:g} box, at ({x:.0f}, {y:.0f})"


def _tells(values: Any, truth: Any) -> bool:
    """Whether one threshold on a feature all but sorts the answers."""
    order = np.argsort(values, kind="stable")
    gaps = np.cumsum(truth[order]) / truth.sum() - np.cumsum(~truth[order]) / (~truth).sum()
    between = np.append(np.diff(values[order]) > 0, True)
    return bool((1 + abs(gaps[between]).max()) / 2 > _GIVEAWAY)
