"""What a task tells the rest of ballgym: what is shown, what is asked, and what is right."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Generic, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints, Keys, Records
from ballgym.errors import InputError
from ballgym.physics.model import CompiledModel, Model
from ballgym.physics.samples import NO, UNDECIDED, YES, KernelSimulator, VoteChances
from ballgym.physics.streams import Stream
from ballgym.tasks.answers import Answer as Answer
from ballgym.tasks.answers import ChoiceAnswer, PlaceAnswer
from ballgym.tasks.scene import BLUE, VERMILION, Choice, Procedure, Scene
from ballgym.tasks.stimuli import BlockDesign, Design, Stimuli

S = TypeVar("S", bound=Stimuli)
Bounds: TypeAlias = dict[str, tuple[float, float]]
"""The lowest and the highest value of each entry of an observation, by name."""
Features: TypeAlias = Mapping[str, Floats]
"""What an agent sees: for each entry's name, an array with a value for each stimulus."""
RowFiller: TypeAlias = Callable[[Stream, int, Records], None]
"""Takes a stream, a first episode and some records, and writes those episodes' trials in them.

The records are part of an env's pool, which is its store of trials for the episodes to come.
"""

FEATURE_LIMIT = 10
_OPENING = "Press space, and a ball moves. After a moment its motion is hidden."


class QuickEstimator(Protocol):
    """Says what a model does on fixed stimuli, more quickly than by sampling each of them."""

    def vote_chances(self, model: Any) -> VoteChances:
        """Return the probability of each vote, and the mean work, for each stimulus."""

    def sample_moments(self, model: Any) -> tuple[Floats, Floats]:
        """Return the mean and the SD of each stimulus's end points."""


class Physics(NamedTuple):
    """A task's compiled code. Only the first two parts are needed, and the rest are for speed.

    Attributes:
        model: The class of the models that the kernel runs.
        simulator: Takes such a model, the task's stimuli, a stream, and `few`. Returns the kernel,
            ready to run on them. `few` is true for a fixed set of stimuli, unless it is
            vast, and false for a design. A model that first estimates something for each stimulus
            may then do so more precisely, as `InternalModel` does with a prior.
        estimator: Takes stimuli, a stream and a count of rollouts, and returns an estimator.
        filler: Takes a model, a design and the name of an observation. Returns a function that
            writes an env's trials in one compiled pass, or None if it cannot for these.
        tuning_trials: On how many trials the built-in stopping rules are tuned, and the best
            possible policy is solved.
        search_rollouts: How many rollouts a fit to single trials runs at each point of its search.
    """

    model: type[CompiledModel] | None = None
    simulator: Callable[[Any, Any, Stream, bool], KernelSimulator] | None = None
    estimator: Callable[[Any, Stream, int], QuickEstimator] | None = None
    filler: Callable[[Model, Design, str], RowFiller | None] | None = None
    tuning_trials: int = 1 << 15
    search_rollouts: int = 40_000


class Task(ABC, Generic[S]):
    """What is shown and asked. Subclass `ChoiceTask` or `PlaceTask`, and call `register_task`.

    A task equals its name, so either can stand wherever a task is named.

    Attributes:
        name: What `--task` takes.
        env_id: The Gymnasium id.
        question: What the participant is asked.
        columns: The columns, besides `stimulus`, that a stimulus file must have.
        default_model: What the env simulates with, unless it is given a model.
        table: The class of its stimuli, if it needs more than `Stimuli`.
        physics: Its compiled code, if it has any.
    """

    name: str
    env_id: str
    question: str
    columns: tuple[str, ...]
    default_model: Model
    table: type[Stimuli] = Stimuli
    physics = Physics()

    def __eq__(self, other: object) -> bool:
        return self.name == getattr(other, "name", other)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name

    @property
    @abstractmethod
    def answer(self) -> Answer:
        """How the question is answered. `ChoiceTask` and `PlaceTask` make this."""

    def draw_stimuli(self, n: int, rng: np.random.Generator) -> Any:
        """Return `n` fresh stimuli, as a DataFrame or a dict of arrays.

        A task gives either this method or `designs`, and the other follows from it.
        """
        design = default_design(self)
        if isinstance(design, BlockDesign):
            raise InputError(f"The {self} task cannot make stimuli; give it a draw_stimuli method.")
        keys = rng.integers(2**64, size=n, dtype=np.uint64)
        return design.draw(keys).columns()

    @property
    def designs(self) -> Mapping[str, Design]:
        """The generators of stimuli, by name. The first is the default."""
        return {self.name: BlockDesign(self.name, self._draw_table)}

    def _draw_table(self, n: int, rng: np.random.Generator) -> Stimuli:
        return self.table(self.draw_stimuli(n, rng))

    def observe(self, stimuli: S) -> Features:
        """Return what an agent sees of each stimulus: never the answer, and within -10 to 10."""
        return {}

    def perceive(self, stimuli: S, model: Model, keys: Keys) -> Features:
        """Return the entries of the observation "scene", with noise from each stimulus's key."""
        return self.observe(stimuli)

    @cached_property
    def observations(self) -> Mapping[str, Bounds]:
        """For each observation, the name and the range of every entry that shows the stimulus.

        The env puts these after the evidence, which is its summary of the simulations so far.
        """
        examples: Any = default_design(self).episodes(Stream(0, "train"), 0, 2)
        bounds: Bounds = dict.fromkeys(self.observe(examples), (-FEATURE_LIMIT, FEATURE_LIMIT))
        return {"trajectory": bounds, "evidence": {}}

    def describe(self, stimuli: S) -> dict[str, Any]:
        """Return the truth about each stimulus, as the columns that `simulate` shows."""
        return {}

    def landing_zone(self, stimuli: S) -> tuple[Floats, Floats] | None:
        """Return the low and the high edge, in px, of the zone at which each ball is aimed.

        A simulation succeeds if its `end_y` lies in the zone. Both arrays have an entry for each
        stimulus. A task whose simulations do not end along one line returns None.
        """
        return None

    @abstractmethod
    def scene(self, stimulus: S) -> Scene:
        """Return what one stimulus looks like."""

    @property
    @abstractmethod
    def procedure(self) -> Procedure:
        """How people sit the task, in `play` and in a web experiment."""

    def trajectories(self, stimuli: S) -> list[Ints]:
        """Return, for each motion of the ball, the rows that show it. A person gets one of them."""
        return [np.array([row]) for row in range(len(stimuli))]


class ChoiceTask(Task[S]):
    """A task with two answers. Action 0 simulates, 1 answers `no`, and 2 answers `yes`.

    Attributes:
        yes: The answer that a vote of 1 is for.
        no: The answer that a vote of -1 is for.
        tie: The probability of `yes` when the majority must answer and the votes are level.
        difficulty_names: For each array of `difficulty`, its name and unit, as an axis's label.
        timed_by: The one or two measures of a simulation's work that lengthen it.
        beta_ms: The coefficients of simulated people's response times, unless their agent was
            fitted with its own. They are the ms for any trial, the ms for each simulation, and then
            the ms for each unit of each measure in `timed_by`.
    """

    yes: str
    no: str
    tie = 0.5
    difficulty_names: tuple[str, ...] = ()
    timed_by: tuple[str, ...] = ("bounces",)
    beta_ms: tuple[float, ...] = (684.02, 46.0, 63.59)  # Those of Hamrick et al. (2015).

    @property
    def answer(self) -> Answer:
        return ChoiceAnswer(
            column="response",
            actions=("simulate", f'answer "{self.no}"', f'answer "{self.yes}"'),
            target=self._target,
            extent=_ones,
            mean_column=f"p_{self.yes}",
            choices=(Choice(self.no, VERMILION), Choice(self.yes, BLUE)),
            tie=self.tie,
            shows_undecided=True,
        )

    @abstractmethod
    def truth(self, stimuli: S) -> Bools:
        """Return whether `yes` is the right answer to each stimulus."""

    def _target(self, stimuli: S) -> tuple[Floats, Floats]:
        """Return the range of right responses, which is 1 to 1 for yes, and 0 to 0 for no."""
        truth = np.asarray(self.truth(stimuli))
        is_readable = truth.dtype == bool or np.isin(truth, (YES, UNDECIDED, NO)).all()
        if truth.shape != (len(stimuli),) or not is_readable:
            raise InputError(f"The {self} task's truth must give True or False for each stimulus.")
        right_response = (truth > 0).astype(float)
        return right_response, right_response

    def mirror(self, stimuli: S) -> S | None:
        """Return the stimuli with their answers swapped, if people saw either version at random.

        Whatever is then tuned, solved or scored is made blind to which answer is which.
        """
        return None

    def opposites(self, stimuli: S, rng: np.random.Generator) -> S | None:
        """Return fresh stimuli's trajectories again with the other answer right, if possible."""
        return self.mirror(stimuli)

    def difficulty(self, seen: Floats) -> tuple[NDArray[Any], ...]:
        """Return the measures by which the informed optimum sorts trials into kinds.

        That agent is the best policy that knows a trial's kind as well as the votes.
        `seen` has a row for each trial, with the features of the "trajectory" observation.
        """
        return ()

    def trajectories(self, stimuli: S) -> list[Ints]:
        """Return the rows of each motion. A stimulus and its mirror show the same one."""
        mirrored = self.mirror(stimuli)
        if mirrored is None:
            return super().trajectories(stimuli)
        is_yes = self.answer.is_yes(stimuli)
        as_given = _rows_as_text(stimuli)
        as_mirrored = _rows_as_text(mirrored)
        # A motion is known by the version of it whose answer is yes, and that version comes first.
        rows_by_motion = defaultdict(list)
        for row in np.argsort(~is_yes, kind="stable"):
            motion = as_given[row] if is_yes[row] else as_mirrored[row]
            rows_by_motion[motion].append(row)
        return [np.array(rows) for rows in rows_by_motion.values()]

    def describe(self, stimuli: S) -> dict[str, Any]:
        return {"true_outcome": np.where(self.answer.is_yes(stimuli), self.yes, self.no)}

    @property
    def procedure(self) -> Procedure:
        keys = f'Press {{yes}} to answer "{self.yes}", or {{no}} to answer "{self.no}".'
        return Procedure(instructions=(self.question, _OPENING, keys))


class PlaceTask(Task[S]):
    """A task in which action 0 simulates, and 1 puts a paddle at the mean of the samples."""

    @property
    def answer(self) -> Answer:
        return PlaceAnswer(
            column="paddle_y",
            actions=("simulate", "answer"),
            target=self.target,
            extent=self.extent,
            mean_column="mean_y",
        )

    @abstractmethod
    def target(self, stimuli: S) -> tuple[Floats, Floats]:
        """Return the lowest and the highest place that is right for each stimulus."""

    @abstractmethod
    def extent(self, stimuli: S) -> Floats:
        """Return the highest possible place for each stimulus. The lowest is 0."""

    @property
    def procedure(self) -> Procedure:
        return Procedure(
            instructions=(
                self.question,
                _OPENING,
                "Move the paddle with the mouse to where the ball will arrive.",
                "The paddle freezes {deadline_s} seconds after the ball is hidden.",
            ),
            prompt="Move the paddle:",
            verdicts=("Missed.", "Caught!", ""),
            deadline_s=2,
            replay_s=0,
        )


def _ones(stimuli: Stimuli) -> Floats:
    return np.ones(len(stimuli))


def _rows_as_text(stimuli: Stimuli) -> list[str]:
    """Return a string for each stimulus, which is equal for stimuli that differ only in name."""
    cells = stimuli.to_frame().drop(columns="stimulus").astype(str)
    return [str(row) for row in cells.to_numpy().tolist()]


def default_design(task: Task[Any]) -> Design:
    """Return the first of a task's designs."""
    return next(iter(task.designs.values()))


def has_own(task: Task[Any], hook: str) -> bool:
    """Return whether a task overrides one of `ChoiceTask`'s optional methods, such as "mirror"."""
    inherited = getattr(ChoiceTask, hook)
    return getattr(type(task), hook, inherited) is not inherited


def features(task: Task[S], stimuli: S, observation: str, model: Model, keys: Keys) -> Floats:
    """Return the entries of an observation that show the stimuli, as (stimuli, entries)."""
    names = task.observations[observation]
    if not names:
        return np.empty((len(stimuli), 0), np.float32)
    seen = task.perceive(stimuli, model, keys) if observation == "scene" else task.observe(stimuli)
    return np.array([seen[name] for name in names], np.float32).T
