"""Running any model on a task's stimuli: in the task's kernel, or else by its own `sample`."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ballgym.arrays import Floats, Ints, Keys, Records
from ballgym.errors import InputError
from ballgym.physics.compiling import slices
from ballgym.physics.model import CompiledModel, Model
from ballgym.physics.samples import (
    NO,
    SAMPLE,
    UNDECIDED,
    WORK,
    YES,
    KernelSimulator,
    Moments,
    PhysicsSamples,
    Samples,
    Simulator,
    Summariser,
    VoteChances,
    moments,
)
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.base import ChoiceTask, RowFiller, Task, default_design
from ballgym.tasks.stimuli import Design, Stimuli, TrialSource

if TYPE_CHECKING:
    import pandas as pd

_SAMPLES_PER_CALL = 1 << 18
# A model that never votes no on so many stimuli and samples is taken to be unable to.
_PROBE_STIMULI = 256
_PROBE_SAMPLES = 8


def simulator(
    task: Task[Any], model: Model, stimuli: Stimuli, stream: Stream, few: bool
) -> Simulator:
    """Return a simulator of the model on some stimuli.

    `few` lets a model with a prior estimate each stimulus more precisely: see `Physics`.
    """
    if isinstance(model, CompiledModel) and model.is_compiled:
        return kernel_simulator(task, model, stimuli, stream, few)
    return ModelSimulator(model, task, stimuli)


def kernel_simulator(
    task: Task[Any], model: CompiledModel, stimuli: Stimuli, stream: Stream, few: bool
) -> KernelSimulator:
    """Return the task's kernel, ready to run on some stimuli, if it takes this kind of model."""
    physics = task.physics
    if physics.model is None or physics.simulator is None or not isinstance(model, physics.model):
        raise InputError(
            f"The {task} task has no noisy physics that {type(model).__name__} could run; give "
            "it a Model of its own."
        )
    return physics.simulator(model, stimuli, stream, few)


def row_filler(
    task: Task[Any], model: Model, trials: TrialSource, observation: str
) -> RowFiller | None:
    """Return the task's compiled way to prepare an env's trials, if it has one for these."""
    # A subclass that only inherits the filler may have its own truth or features, which it misses.
    is_inherited = "physics" not in vars(type(task))
    if task.physics.filler is None or is_inherited or not isinstance(trials, Design):
        return None
    return task.physics.filler(model, trials, observation)


def vote_chances(
    task: Task[Any], stimuli: Stimuli, stream: Stream, rollouts: int
) -> Callable[[Model], VoteChances]:
    """Return a function that estimates each stimulus's `VoteChances` under any model."""
    return _Estimates(task, stimuli, stream, rollouts).vote_chances


def sample_moments(
    task: Task[Any], stimuli: Stimuli, stream: Stream, rollouts: int
) -> Callable[[Model], tuple[Floats, Floats]]:
    """Return a function that estimates the mean and SD of each stimulus's end points."""
    return _Estimates(task, stimuli, stream, rollouts).sample_moments


class _Estimates:
    """Monte Carlo estimates of what models do on fixed stimuli.

    Every model gets the same keys (common random numbers), so that a fit's loss is smooth.
    """

    def __init__(self, task: Task[Any], stimuli: Stimuli, stream: Stream, rollouts: int) -> None:
        self._task = task
        self._stimuli = stimuli
        self._stream = stream
        self._rollouts = rollouts
        self._keys = stimuli.sample_keys(stream.root(Use.SAMPLES))
        make_quick = task.physics.estimator
        self._quick = None if make_quick is None else make_quick(stimuli, stream, rollouts)

    def vote_chances(self, model: Model) -> VoteChances:
        if self._quick is not None and self._runs_in_kernel(model):
            return self._quick.vote_chances(model)
        return VoteChances(*self._summaries(model, VoteChances.columns_of).T)

    def sample_moments(self, model: Model) -> tuple[Floats, Floats]:
        if self._quick is not None and self._runs_in_kernel(model):
            return self._quick.sample_moments(model)
        estimate = Moments(*self._summaries(model, moments).T)
        return estimate.mean_y, estimate.sd_y

    def _runs_in_kernel(self, model: Model) -> bool:
        kernel_class = self._task.physics.model
        return kernel_class is not None and isinstance(model, kernel_class) and model.is_compiled

    def _summaries(self, model: Model, summarise: Callable[[Records], Floats]) -> Floats:
        """Return a row for each stimulus, which summarises its samples."""
        sampler = simulator(self._task, model, self._stimuli, self._stream, few=True)
        return sampler.reduce(self._keys, self._rollouts, lambda samples, _: summarise(samples))


class ModelSimulator(Simulator):
    """Calls a model's own `sample`, and checks what comes back."""

    def __init__(self, model: Model, task: Task[Any], stimuli: Stimuli) -> None:
        self._model = model
        self._task = task
        self._stimuli = stimuli
        self._needs_votes = isinstance(task, ChoiceTask)

    @cached_property
    def _frame(self) -> "pd.DataFrame":
        # The column that says what people were shown is the truth, which no model may read.
        return self._stimuli.to_frame().drop(columns="outcome", errors="ignore")

    def reduce(self, keys: Keys, count: int, summarise: Summariser) -> Records:
        summaries = []
        for part in slices(len(keys), max(1, _SAMPLES_PER_CALL // count)):
            # `sample` takes one generator for all its stimuli, so one key serves the batch.
            samples = self.draw(keys[part.start], count, part)
            summaries.append(summarise(samples, part))
        return np.concatenate(summaries)

    def draw(self, key: np.uint64, count: int, part: slice = slice(None)) -> Records:
        """Return `count` samples of each stimulus in `part`, from a generator that `key` seeds."""
        samples = self._call_model(key, count, part)
        if self._needs_votes and samples["vote"].min() == UNDECIDED:
            # Does the model mean no by 0? These stimuli may just deserve no vote of no, so look at
            # a wide range of others too.
            votes = np.union1d(samples["vote"], self._votes_on_fresh_stimuli)
            if votes.tolist() == [UNDECIDED, YES]:
                raise self._error(
                    "votes of 1 and 0 alone, but 0 is undecided, so it never votes no; give True "
                    "and False, or -1 for no"
                )
        return samples

    def drawn_paths(self, key: np.uint64, count: int) -> list[list[Floats]]:
        """Return the paths behind `draw`, by stimulus and sample, or [] if the model gives none."""
        rng = np.random.default_rng(int(key))
        given = self._model.sample(self._frame.copy(), count, rng).paths
        if given is None:
            return []
        error = self._error("bad paths; give each sample of each stimulus some rows of x and y")
        try:
            paths = [[np.array(path, float) for path in row] for row in given]
        except (TypeError, ValueError):
            raise error from None
        if len(paths) != len(self._frame):
            raise error
        for row in paths:
            if len(row) != count or not all(is_path(path) for path in row):
                raise error
        return paths

    @cached_property
    def _votes_on_fresh_stimuli(self) -> Ints:
        fresh = default_design(self._task).episodes(Stream(0, "tune"), 0, _PROBE_STIMULI)
        probe = ModelSimulator(self._model, self._task, fresh)
        return probe._call_model(np.uint64(0), _PROBE_SAMPLES, slice(None))["vote"]

    def _call_model(self, key: np.uint64, count: int, part: slice) -> Records:
        """Return the model's `Samples` as checked `SAMPLE` records, of (stimuli, count)."""
        frame = self._frame.iloc[part].reset_index(drop=True)
        given = self._model.sample(frame, count, np.random.default_rng(int(key)))
        if not isinstance(given, Samples):
            raise self._error(f"a {type(given).__name__}; return ballgym.Samples")
        samples = np.zeros((len(frame), count), SAMPLE)
        samples["end_y"] = np.nan
        for name in ("end_y", *WORK):
            values = getattr(given, name)
            if values is not None:
                samples[name] = self._checked_array(name, values, samples.shape)
        if any(samples[name].min() < 0 for name in WORK):
            raise self._error("bounces, a duration_s or a path_px under 0; give 0 or more")
        if self._needs_votes:
            samples["vote"] = self._votes(given, samples["end_y"], part)
        elif given.end_y is None:
            raise self._error(f"no end_y, from which the {self._task} task makes its answer")
        return samples

    def _votes(self, given: Samples, end_y: Floats, part: slice) -> NDArray[Any]:
        """Return the model's votes or, if it gives none, the votes of its end points."""
        if given.vote is None:
            by_end = None if given.end_y is None else self._votes_of_ends(end_y, part)
            if by_end is None:
                raise self._error(f"no vote, which the {self._task} task needs; return vote=")
            return by_end

        votes = self._signed_votes(given.vote, end_y.shape)
        if isinstance(given, PhysicsSamples) and given.end_y is not None:
            # Where a user has moved a built-in model's end point but left its vote, vote anew.
            by_end = self._votes_of_ends(end_y, part)
            if by_end is not None:
                original = given.as_simulated
                is_stale = (end_y != original["end_y"]) & (votes == original["vote"])
                return np.where(is_stale, by_end, votes)
        return votes

    def _votes_of_ends(self, end_y: Floats, part: slice) -> Ints | None:
        """Return each end point's vote, or None if an end point does not decide this task."""
        says_yes = self._stimuli.take(part).votes_from(end_y)
        return None if says_yes is None else np.where(says_yes, YES, NO)

    def _signed_votes(self, given: ArrayLike, shape: tuple[int, ...]) -> NDArray[Any]:
        """Return the given votes as 1, -1 and 0."""
        votes = self._checked_array("vote", given, shape)
        if votes.dtype == bool:
            return np.where(votes, YES, NO)
        if not ((votes == YES) | (votes == NO) | (votes == UNDECIDED)).all():
            raise self._error("a vote other than 1 (yes), -1 (no) and 0 (undecided)")
        return votes

    def _checked_array(self, name: str, values: ArrayLike, shape: tuple[int, ...]) -> NDArray[Any]:
        """Return a field of `Samples` as an array, if it has this shape and holds numbers."""
        array = np.asarray(values)
        # Work may also be one number for all the samples, or one for each stimulus.
        is_shared_work = name in WORK and array.shape in ((), (shape[0], 1))
        if array.shape != shape and not is_shared_work:
            raise self._error(
                f"{name} with shape {array.shape}; give {shape}: a row for each stimulus, and a "
                "column for each of the n samples"
            )
        is_numeric = array.dtype.kind in "biuf"
        if not is_numeric or not (abs(array.astype(float)) < 1e30).all():  # It must fit a float32.
            raise self._error(f"NaN, infinity or something that is no number in {name}")
        return array

    def _error(self, what: str) -> InputError:
        return InputError(f"The model {type(self._model).__name__} returned {what}.")


def is_path(points: Floats) -> bool:
    """Return whether an array has a row of finite x and y for each point."""
    return points.shape[1:] == (2,) and bool(np.isfinite(points).all())
