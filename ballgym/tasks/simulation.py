"""Any model at work on a task's stimuli: in the task's kernel, or else by its own `sample`."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from ballgym.arrays import Floats, Keys, Records
from ballgym.errors import InputError
from ballgym.physics.model import CompiledModel, Model
from ballgym.physics.samples import (
    NO,
    SAMPLE,
    UNDECIDED,
    WORK,
    YES,
    PhysicsSamples,
    Samples,
    Simulator,
    VoteChances,
    moments,
)
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import Stimuli

_SAMPLES_A_CALL = 1 << 18
_ENOUGH_TO_SEE_A_NO = 256


def simulator(
    task: Task[Any], model: Model, stimuli: Stimuli, stream: Stream, few: bool
) -> Simulator:
    """The model at work on some stimuli. `few` says that each may take long to prepare."""
    if isinstance(model, CompiledModel) and model.is_compiled:
        return model.kernel_in(task)(model, stimuli, stream, few)
    return ModelSimulator(model, task, stimuli)


def vote_chances(
    task: Task[Any], stimuli: Stimuli, stream: Stream, rollouts: int
) -> Callable[[Model], VoteChances]:
    """What one simulation of each stimulus does under any model, with common random numbers."""
    estimate = _estimator(task, stimuli, stream, rollouts, "vote_chances", VoteChances.columns_of)
    return lambda model: VoteChances(*estimate(model))


def sample_moments(
    task: Task[Any], stimuli: Stimuli, stream: Stream, rollouts: int
) -> Callable[[Model], tuple[Floats, Floats]]:
    """Each stimulus's samples' mean and SD under any model, with common random numbers."""
    estimate = _estimator(task, stimuli, stream, rollouts, "sample_moments", moments)
    return lambda model: estimate(model)[:2]


def _estimator(
    task: Task[Any], stimuli: Stimuli, stream: Stream, rollouts: int, method: str, summarise: Any
) -> Callable[[Model], Any]:
    keys, physics = stimuli.sample_keys(stream.root(Use.SAMPLES)), task.physics
    quick = physics.estimator and physics.estimator(stimuli, stream, rollouts)

    def estimate(model: Any) -> Any:
        if quick and isinstance(model, physics.model or ()) and model.is_compiled:
            return getattr(quick, method)(model)
        at_work = simulator(task, model, stimuli, stream, few=True)
        return tuple(at_work.reduce(keys, rollouts, lambda samples, _: summarise(samples)).T)

    return estimate


class ModelSimulator(Simulator):
    """Calls the model's `sample`, and checks what comes back."""

    def __init__(self, model: Model, task: Task[Any], stimuli: Stimuli) -> None:
        self._model, self._task, self._stimuli = model, task, stimuli

    @cached_property
    def _frame(self) -> Any:
        # The column that says what people were shown is the truth, which no model may read.
        return self._stimuli.to_frame().drop(columns="outcome", errors="ignore")

    def reduce(
        self, keys: Keys, count: int, summarise: Callable[[Records, slice], Records]
    ) -> Records:
        size = max(1, _SAMPLES_A_CALL // count)
        parts = [slice(first, min(first + size, len(keys))) for first in range(0, len(keys), size)]
        return np.concatenate([summarise(self.draw(keys[p.start], count, p), p) for p in parts])

    def draw(self, key: np.uint64, count: int, part: slice = slice(None)) -> Records:
        """`count` samples of each stimulus in `part`, from a generator that `key` seeds."""
        samples = self._sampled(key, count, part)
        if self._task.answer.choices and samples["vote"].min() == UNDECIDED:
            # These stimuli may just deserve no vote of no, so try a wide range of others.
            votes = np.union1d(samples["vote"], self._votes_on_fresh_stimuli)
            if votes.tolist() == [UNDECIDED, YES]:
                raise self._fault(
                    "votes of 1 and 0 alone, but 0 is undecided, so it never votes no; give True "
                    "and False, or -1 for no"
                )
        return samples

    def drawn_paths(self, key: np.uint64, count: int) -> list[list[Floats]]:
        """The paths behind `draw`, by stimulus and sample, or none if the model gives none."""
        given = self._model.sample(self._frame.copy(), count, np.random.default_rng(int(key))).paths
        if given is None:
            return []
        with suppress(TypeError, ValueError):
            paths = [[np.array(path, float) for path in row] for row in given]
            sound = (p.shape[1:] == (2,) and np.isfinite(p).all() for row in paths for p in row)
            if list(map(len, paths)) == [count] * len(self._frame) and all(sound):
                return paths
        raise self._fault("bad paths; give each sample of each stimulus some rows of x and y")

    @cached_property
    def _votes_on_fresh_stimuli(self) -> Any:
        design = next(iter(self._task.designs.values()))
        fresh = design.episodes(Stream(0, "tune"), 0, _ENOUGH_TO_SEE_A_NO)
        other = ModelSimulator(self._model, self._task, fresh)
        return other._sampled(np.uint64(0), 8, slice(None))["vote"]

    def _sampled(self, key: np.uint64, count: int, part: slice) -> Records:
        frame = self._frame.iloc[part].reset_index(drop=True)
        given = self._model.sample(frame, count, np.random.default_rng(int(key)))
        if not isinstance(given, Samples):
            raise self._fault(f"a {type(given).__name__}; return ballgym.Samples")
        samples = np.zeros((len(frame), count), SAMPLE)
        samples["end_y"] = np.nan
        for name in ("end_y", *WORK):
            if (values := getattr(given, name)) is not None:
                samples[name] = self._checked(name, values, samples.shape)
        if any(samples[name].min() < 0 for name in WORK):
            raise self._fault("bounces, a duration_s or a path_px under 0; give 0 or more")
        if self._task.answer.by_votes:
            samples["vote"] = self._votes(given, samples, part)
        elif given.end_y is None:
            raise self._fault(f"no end_y, from which the {self._task} task makes its answer")
        return samples

    def _votes(self, given: Samples, samples: Records, part: slice) -> Any:
        votes = None if given.vote is None else self._signed(given.vote, samples.shape)
        physics = given.as_simulated if isinstance(given, PhysicsSamples) else None
        if given.end_y is not None and (votes is None or physics is not None):
            says_yes = self._stimuli.take(part).votes_from(samples["end_y"])
            by_end = None if says_yes is None else np.where(says_yes, YES, NO)
            if votes is None:
                votes = by_end
            elif by_end is not None and physics is not None:
                moved = (samples["end_y"] != physics["end_y"]) & (votes == physics["vote"])
                votes = np.where(moved, by_end, votes)
        if votes is None:
            raise self._fault(f"no vote, which the {self._task} task needs; return vote=")
        return votes

    def _signed(self, given: Any, shape: tuple[int, ...]) -> Any:
        votes = self._checked("vote", given, shape)
        if votes.dtype == bool:
            return np.where(votes, YES, NO)
        if not ((votes == YES) | (votes == NO) | (votes == UNDECIDED)).all():
            raise self._fault("a vote other than 1 (yes), -1 (no) and 0 (undecided)")
        return votes

    def _checked(self, name: str, values: Any, shape: tuple[int, ...]) -> Any:
        array = np.asarray(values)
        one_for_all = array.shape in ((), (shape[0], 1)) and name in WORK
        if array.shape != shape and not one_for_all:
            raise self._fault(
                f"{name} with shape {array.shape}; give {shape}: a row for each stimulus, and a "
                "column for each of the n samples"
            )
        if array.dtype.kind not in "biuf" or not (abs(array * 1.0) < 1e30).all():
            raise self._fault(f"NaN, infinity or something that is no number in {name}")
        return array

    def _fault(self, what: str) -> InputError:
        return InputError(f"The model {type(self._model).__name__} returned {what}.")
