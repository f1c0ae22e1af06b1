"""What a task tells the rest of ballgym. Code outside a task's folder asks only for this."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar, cast

import numpy as np

from ballgym.arrays import Bools, Floats, Ints, Keys, Records
from ballgym.errors import InputError
from ballgym.physics.model import InternalModel, Model
from ballgym.physics.simulator import KernelSimulator, Simulator
from ballgym.physics.streams import Stream
from ballgym.tasks.model_simulator import ModelSimulator
from ballgym.tasks.procedure import Procedure
from ballgym.tasks.scene import Scene
from ballgym.tasks.stimuli import Design, DrawnDesign, Stimuli, StimulusTable

if TYPE_CHECKING:
    from ballgym.data.people import People
    from ballgym.data.tables.table import Table
    from ballgym.fitting.candidates import Candidate
    from ballgym.results import Block

S = TypeVar("S", bound=Stimuli)
Bounds = dict[str, tuple[float, float]]
RowFiller = Callable[[Stream, int, Records], None]
"""Fills rows of an env's pool with the trials of a stream's episodes, from a given one on."""

FEATURE_LIMIT = 10


class Paper(NamedTuple):
    """`redo` takes the data's folder, a seed and `progress`. `files` are those of its report."""

    title: str
    redo: Callable[[Any, int, bool], list["Block"]]
    files: tuple[str, ...]


def lazily(place: str) -> Callable[..., Any]:
    """The function at "module:name", imported when called, so that an env starts without it."""
    return lambda *arguments: resolve_name(place)(*arguments)


class Task(ABC, Generic[S]):
    """What is shown and asked. Subclass `ChoiceTask` or `PlaceTask`, and call `register_task`.

    A task equals its name, so either can stand wherever a task is named.

    Attributes:
        name: What `--task` takes.
        env_id: The Gymnasium id.
        question: What the participant is asked.
        columns: The columns, besides `stimulus`, that a stimulus file must have.
        default_model: What the env simulates with, unless it is given a model.
    """

    name: str
    env_id: str
    question: str
    columns: tuple[str, ...]
    default_model: Model

    optional_columns: tuple[str, ...] = ()
    observations: tuple[str, ...] = ("trajectory", "evidence")
    response_column: ClassVar[str]

    def __eq__(self, other: object) -> bool:
        return self.name == getattr(other, "name", other)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return self.name

    @property
    @abstractmethod
    def actions(self) -> tuple[str, ...]:
        """What each action does, in words."""

    # Stimuli

    def draw_stimuli(self, n: int, rng: np.random.Generator) -> Any:
        """`n` fresh stimuli, as a DataFrame or a dict of arrays."""
        raise InputError(f"The {self} task cannot make stimuli; give it a draw_stimuli method.")

    @property
    def designs(self) -> Mapping[str, Design]:
        """The generators of stimuli, by name. The first is the default."""
        return {self.name: DrawnDesign(self.name, self.draw_stimuli)}

    def read_stimuli(self, table: "Table") -> S:
        """The stimuli of a user's table, which has `columns` and a name in every row."""
        present = [name for name in (*self.columns, *self.optional_columns) if name in table]
        words = {"stimulus", "group", *self._text_columns}
        columns = {
            n: table.complete_numbers(n, (-np.inf, np.inf)) for n in present if n not in words
        }
        labels = {name: table.labels(name) for name in table.cells if name in words}
        return cast(S, StimulusTable(columns | labels))

    def read_scene_files(self, path: Path) -> S | None:
        """The stimuli at a path that is in a format of this task's own, and not a table."""
        return None

    def check_stimuli(self, stimuli: S) -> S:
        """The stimuli as this task uses them, or an error that names the first unusable one."""
        return stimuli.checked

    # Observations

    def observe(self, stimuli: S) -> Mapping[str, Floats]:
        """What an agent sees of each stimulus, by name: never the answer, and within -10 to 10."""
        return {}

    def feature_bounds(self, observation: str) -> Bounds:
        """The range of each entry that follows the evidence in this observation."""
        return dict.fromkeys(self._feature_names, (-FEATURE_LIMIT, FEATURE_LIMIT))

    def features(self, stimuli: S, observation: str, model: Model, keys: Keys) -> Floats:
        """Those entries, a row a stimulus. `keys` are for the noise of a percept."""
        return np.array(list(self.observe(stimuli).values())).reshape(-1, len(stimuli)).T

    @cached_property
    def _feature_names(self) -> list[str]:
        return list(self.observe(self._examples))

    @property
    def _text_columns(self) -> list[str]:
        return [name for name, each in self._examples.columns().items() if each.dtype.kind in "OUT"]

    @cached_property
    def _examples(self) -> S:
        return cast(S, next(iter(self.designs.values())).episodes(Stream(0, "train"), 0, 2))

    # Simulations

    def simulator(self, model: Model, stimuli: S, stream: Stream, *, few: bool) -> Simulator:
        """The model at work on some stimuli. `few` says that each may take long to prepare."""
        if isinstance(model, InternalModel) and model.is_compiled:
            return self.physics(model, stimuli, stream, few=few)
        return ModelSimulator(model, self, stimuli)

    def physics(
        self, model: InternalModel, stimuli: S, stream: Stream, *, few: bool
    ) -> KernelSimulator:
        """Noisy physics on some stimuli, for a task that has a compiled kernel."""
        raise InputError(f"The {self} task has no noisy physics; give it a Model of its own.")

    def row_filler(self, design: Design, model: Model, observation: str) -> RowFiller | None:
        """A compiled short cut to the rows that an env would make from the methods above."""
        return None

    @abstractmethod
    def is_right(self, stimuli: S, rows: Ints, responses: Floats) -> Bools:
        """Whether each response is right for the stimulus at its row."""

    def describe(self, stimuli: S) -> dict[str, Any]:
        """The truth about each stimulus, as the columns that `simulate` shows."""
        return {}

    @abstractmethod
    def scene(self, stimulus: S) -> Scene:
        """What one stimulus looks like."""

    # Experiments

    @property
    @abstractmethod
    def procedure(self) -> Procedure:
        """How people sit the task, in `play` and in a web experiment."""

    @abstractmethod
    def target(self, stimuli: S) -> tuple[Floats, Floats]:
        """The lowest and the highest response that is right for each stimulus."""

    def as_shown(self, stimuli: S) -> S:
        """The stimuli without whatever people are not shown."""
        return stimuli

    def trajectories(self, stimuli: S) -> list[Ints]:
        """The rows of the stimuli that show each motion of the ball. A person gets one of each."""
        return list(np.arange(len(stimuli))[:, None])

    # People

    @property
    def datasets(self) -> Mapping[str, Callable[[], "People"]]:
        """The human data that come with the task, by name. The first is the default."""
        return {}

    def read_people_folder(self, folder: Path) -> "People | None":
        """The data in a folder that is in a format of this task's own."""
        return None

    def candidates(self, people: "People") -> "list[Candidate] | None":
        """The models that `fit` chooses among by default, if they are not the usual ones.

        A rule or a model that the user names takes its place in the first of them.
        """
        return None

    @property
    def papers(self) -> Mapping[str, Callable[[], Paper]]:
        """What `replicate` can redo, by name."""
        return {}
