"""What a task tells the rest of ballgym (what is shown, asked and right), and how it is found."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import gymnasium
import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints, Keys, Records
from ballgym.catalogue import BUILT_IN, TASKS, add_task, task_with
from ballgym.errors import InputError
from ballgym.physics.model import CompiledModel, Model
from ballgym.physics.samples import KernelSimulator
from ballgym.physics.streams import Stream
from ballgym.tasks.answers import Answer as Answer
from ballgym.tasks.answers import ChoiceAnswer, PlaceAnswer
from ballgym.tasks.scene import BLUE, VERMILION, Choice, Procedure, Scene
from ballgym.tasks.stimuli import BlockDesign, Design, Stimuli

S = TypeVar("S", bound=Stimuli)
Bounds = dict[str, tuple[float, float]]
Features = Mapping[str, Floats]
RowFiller = Callable[[Stream, int, Records], None]

FEATURE_LIMIT = 10
_OPENING = "Press space, and a ball moves. After a moment its motion is hidden."
_GONE = """actions as_shown candidates check_stimuli choices covariates datasets design_cells
feature_bounds features is_right is_yes optional_columns papers physics read_people_folder
read_scene_files read_stimuli response_column row_filler sample_moments share_column shows_undecided
simulator spellings time_covariates timed_by_duration tuning_trials vote_chances votes_from written
""".split()  # noqa: SIM905


class Physics(NamedTuple):
    """A task's compiled code. Only the first two parts are needed, and the rest are for speed.

    Attributes:
        model: The class of the models that the kernel runs.
        simulator: From a model, stimuli, a stream and whether the stimuli are few, so that each
            may take long to prepare, to the kernel at work on them.
        estimator: From stimuli, a stream and a count of rollouts, to an object whose
            `vote_chances(model)` or `sample_moments(model)` is quicker than plain sampling.
        filler: From an env's settings to a function that writes the env's rows in one pass.
        tuning_trials: On how many trials the baselines are tuned and the optimum is solved.
        search_rollouts: How many rollouts a fit to single trials runs at each point of its search.
    """

    model: type[CompiledModel] | None = None
    simulator: Callable[[Any, Any, Stream, bool], KernelSimulator] | None = None
    estimator: Callable[[Any, Stream, int], Any] | None = None
    filler: Callable[[Any], RowFiller | None] | None = None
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

    def __init_subclass__(cls, **keywords: Any) -> None:
        """An override that nothing would read must not pass for one that works."""
        super().__init_subclass__(**keywords)
        own = {name for name, value in vars(cls).items() if not isinstance(value, Physics)}
        if gone := ", ".join(sorted(own & {*_GONE, *["target"] * hasattr(cls, "truth")})):
            raise InputError(
                f"The task {cls.__name__} defines {gone}, which ballgym has not read since 0.2.0; "
                "the changelog says what to write instead. Rename it if it is for your own use."
            )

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
        """`n` fresh stimuli, as a DataFrame or a dict of arrays."""
        if isinstance(design := next(iter(self.designs.values())), BlockDesign):
            raise InputError(f"The {self} task cannot make stimuli; give it a draw_stimuli method.")
        return design.draw(rng.integers(2**64, size=n, dtype=np.uint64)).columns()

    @property
    def designs(self) -> Mapping[str, Design]:
        """The generators of stimuli, by name. The first is the default."""
        return {self.name: BlockDesign(self.name, self._drawn)}

    def _drawn(self, n: int, rng: np.random.Generator) -> Stimuli:
        return self.table(self.draw_stimuli(n, rng))

    def observe(self, stimuli: S) -> Features:
        """What an agent sees of each stimulus, by name: never the answer, and within -10 to 10."""
        return {}

    def perceive(self, stimuli: S, model: Model, keys: Keys) -> Features:
        """The same for the observation "scene": a percept, whose noise comes from a key each."""
        return self.observe(stimuli)

    @cached_property
    def observations(self) -> Mapping[str, Bounds]:
        """For each observation, the name and the range of every entry that follows the evidence."""
        examples: Any = next(iter(self.designs.values())).episodes(Stream(0, "train"), 0, 2)
        seen: Bounds = dict.fromkeys(self.observe(examples), (-FEATURE_LIMIT, FEATURE_LIMIT))
        return {"trajectory": seen, "evidence": {}}

    def describe(self, stimuli: S) -> dict[str, Any]:
        """The truth about each stimulus, as the columns that `simulate` shows."""
        return {}

    def landing_zone(self, stimuli: S) -> tuple[Floats, Floats] | None:
        """Return the low and the high edge, in px, of the zone at which each ball is aimed.

        A simulation succeeds if its `end_y` lies in the zone. Both arrays have an entry for each
        stimulus. A task whose simulations do not end along one line returns None.
        """
        return None

    @abstractmethod
    def scene(self, stimulus: S) -> Scene:
        """What one stimulus looks like."""

    @property
    @abstractmethod
    def procedure(self) -> Procedure:
        """How people sit the task, in `play` and in a web experiment."""

    def trajectories(self, stimuli: S) -> list[Ints]:
        """The rows of the stimuli that show each motion of the ball. A person gets one of each."""
        return list(np.arange(len(stimuli))[:, None])


class ChoiceTask(Task[S]):
    """A task with two answers. Action 0 simulates, 1 answers `no`, and 2 answers `yes`.

    Attributes:
        yes: The answer that a vote of 1 is for.
        no: The answer that a vote of -1 is for.
        tie: The chance of `yes` when the majority must answer and the votes are level.
        timed_by: The one or two measures of a simulation's work that lengthen it.
        beta_ms: The RT coefficients of simulated people whose agent brings none.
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
        """Whether `yes` is the right answer to each stimulus."""

    def _target(self, stimuli: S) -> tuple[Floats, Floats]:
        given = np.asarray(self.truth(stimuli))
        is_truth = given.dtype == bool or np.isin(given, (1, 0, -1)).all()
        if given.shape != (len(stimuli),) or not is_truth:
            raise InputError(f"The {self} task's truth must give True or False for each stimulus.")
        says_yes = (given > 0).astype(float)
        return says_yes, says_yes

    def mirror(self, stimuli: S) -> S | None:
        """The stimuli with their answers swapped, if people saw either version at random.

        Whatever is then tuned, solved or scored is made blind to which answer is which.
        """
        return None

    def opposites(self, stimuli: S, rng: np.random.Generator) -> S | None:
        """Fresh stimuli's trajectories again, with the other answer right, if that can be done."""
        return self.mirror(stimuli)

    def difficulty(self, seen: Floats) -> tuple[NDArray[Any], ...]:
        """What the informed optimum reads from the features of the "trajectory" observation."""
        return ()

    def trajectories(self, stimuli: S) -> list[Ints]:
        """A stimulus and its mirror show the same motion."""
        if (mirrored := self.mirror(stimuli)) is None:
            return super().trajectories(stimuli)
        truth, rows = self.answer.is_yes(stimuli), defaultdict(list)
        versions = [each.to_frame().drop(columns="stimulus") for each in (mirrored, stimuli)]
        texts = [frame.astype(str).to_numpy().tolist() for frame in versions]
        for row in np.argsort(~truth, kind="stable"):
            rows[str(texts[int(truth[row])][row])].append(row)
        return [np.array(each) for each in rows.values()]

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
        """The lowest and the highest place that is right for each stimulus."""

    @abstractmethod
    def extent(self, stimuli: S) -> Floats:
        """Places run from 0 to this."""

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


def has_own(task: Task[Any], hook: str) -> bool:
    """Whether a task gives one of `ChoiceTask`'s optional methods, such as "mirror"."""
    usual = getattr(ChoiceTask, hook)
    return getattr(type(task), hook, usual) is not usual


def features(task: Task[S], stimuli: S, observation: str, model: Model, keys: Keys) -> Floats:
    """The entries of an observation that follow the evidence, a row a stimulus."""
    if not (names := task.observations[observation]):
        return np.empty((len(stimuli), 0), np.float32)
    seen = task.perceive(stimuli, model, keys) if observation == "scene" else task.observe(stimuli)
    return np.array([seen[name] for name in names], np.float32).T


TaskLike: TypeAlias = str | Task[Any] | type[Task[Any]]
Given = TypeVar("Given", bound=Task[Any] | type[Task[Any]])

DEFAULT_TASK = next(iter(BUILT_IN))


def register_task(task: Given) -> Given:
    """Make a task known by its name, and give it its Gymnasium id. It also decorates a class."""
    own: Task[Any] = task() if isinstance(task, type) else task
    for attribute in ("name", "env_id"):
        if not isinstance(getattr(own, attribute, None), str):
            raise InputError(f"The task {type(own).__name__} has no {attribute}; give it one.")
    # A notebook's cell may be run again, so a name may be registered again.
    holder = gymnasium.registry.get(own.env_id)
    if own.name in BUILT_IN or (holder and holder.kwargs.get("task") != own.name):
        raise InputError(
            f"The name {own.name!r} or the id {own.env_id!r} is taken; choose another."
        )
    gymnasium.registry.pop(own.env_id, None)
    add_task(own.name, own.env_id, lambda: own)
    return task


def get_task(task: TaskLike) -> Task[Any]:
    """The task that a name, a class or a task stands for. A class or a task is registered."""
    if isinstance(task, type) and not issubclass(task, Task):
        raise InputError(f"The class {task.__name__} is no task; subclass ballgym.ChoiceTask.")
    if isinstance(task, str) and task in TASKS:
        task = TASKS[task]()
    own = task() if isinstance(task, type) else task
    if not isinstance(own, Task):
        raise InputError(
            f"task is {task!r}; choose from {', '.join(TASKS)}, or name the file that defines it "
            "with --import FILE.py."
        )
    return own if getattr(own, "name", None) in TASKS else register_task(own)


def own_stimuli(stimuli: Stimuli, task: Task[Any] | None) -> tuple[Task[Any], Stimuli]:
    """The task, which the columns decide if none is given, and the checked stimuli in its table."""
    own = task_with(columns := stimuli.columns(), task)
    return own, (stimuli if isinstance(stimuli, own.table) else own.table(columns)).check()
