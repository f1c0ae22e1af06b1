"""The table of stimuli that every task uses, and the designs that generate them."""

import math
import re
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ballgym.arrays import Bools, Floats, Ints, Keys
from ballgym.errors import InputError, check_choice
from ballgym.physics.streams import Stream, Use, child

if TYPE_CHECKING:
    import pandas as pd

MAX_STIMULI = 100_000
MAX_BOX_PX = 10_000
MAX_SPEED = 20_000

Columns: TypeAlias = dict[str, NDArray[Any]]
Fault: TypeAlias = tuple[Bools, str]
"""Which stimuli break a rule, and the message about the first of them."""
Faults: TypeAlias = Iterator[Fault]

_EPISODES_PER_BLOCK = 1024
_NUMBERS_PER_SHAPE = 4
_SEPARATORS = re.compile(r"[\s,;|()\[\]]+")
# The comma of 12,5 may be a decimal mark, or may stand between two numbers.
_AMBIGUOUS_COMMA = re.compile(r"(?<![\d,.])\d+,\d+(?![\d,.])")


class Column(NamedTuple):
    """What a column of stimuli holds: a number from `low` to `high`, text, or shapes.

    Attributes:
        default: The value where the column is left out. NaN marks one that need not be there.
        shape: What a shape is called, if each cell holds shapes of four numbers each. The
            column's array has a row for each shape, padded with NaN, and a file has them as text.
        most: How many shapes a cell may hold. With 1, it must hold one.
        parts: What the four numbers are.
    """

    low: float = -math.inf
    high: float = math.inf
    default: float | None = None
    is_text: bool = False
    shape: str = ""
    most: int = 1
    parts: str = "left, top, right and bottom"

    @property
    def is_optional(self) -> bool:
        """Whether the stimuli may do without the column."""
        return self.default is not None and math.isnan(self.default)


TEXT = Column(is_text=True)
PLACE = Column(-MAX_BOX_PX, MAX_BOX_PX)


class Stimuli:
    """Some stimuli, as columns. `stimuli.speed` is the NumPy array of that column.

    `stimulus` holds their names. A task may name a subclass as its `table`, to declare its columns
    in `schema`, refuse scenes in `faults`, and work out their true paths once.

    Attributes:
        extras: The columns of a user's file that the task does not read, by header. They are only
            carried along, so that writing the stimuli back loses nothing.
    """

    schema: ClassVar[Mapping[str, Column]] = {}

    def __init__(self, columns: Mapping[str, Any]) -> None:
        """Take a column for each name in the schema. One value stands for a whole column."""
        given = {str(name): columns[name] for name in columns}
        count = max(_cell_count(values) for values in given.values())
        names = given.pop("stimulus", np.arange(count))
        self._columns: Columns = {"stimulus": np.asarray(names)}
        self.extras: Columns = {}
        for name in self.schema or given:
            column = self.schema.get(name, TEXT)
            values = given.get(name, column.default)
            if values is None:
                continue
            if column.shape:
                self._columns[name] = self._padded_shapes(name, values)
            else:
                array = np.asarray(values, None if column.is_text else float)
                self._columns[name] = array if array.shape == (count,) else np.full(count, array)

    def _padded_shapes(self, name: str, cells: Any) -> Floats:
        """Return a column of shapes as an array of (stimuli, shapes, 4), padded with NaN."""
        if isinstance(cells, np.ndarray) and cells.ndim == 3:
            return cells
        shapes = [self._shapes_in(cell, name, row) for row, cell in enumerate(cells)]
        counts = np.array([len(cell) for cell in shapes])
        limit = self.schema[name].most
        if counts.max() > limit:
            raise InputError(
                f"stimulus {str(self.stimulus[counts.argmax()])!r} has {counts.max():,} {name}, "
                f"and the limit is {limit}; join some, or drop those that the ball cannot reach."
            )
        padded = np.full((len(shapes), counts.max(), _NUMBERS_PER_SHAPE), np.nan)
        is_present = np.arange(counts.max()) < counts[:, None]
        padded[is_present] = np.concatenate(shapes)
        return padded

    def _shapes_in(self, cell: Any, name: str, row: int) -> Floats:
        """Return one cell of text or numbers as an array of (shapes, 4)."""
        column = self.schema[name]
        numbers = numbers_in(cell) if isinstance(cell, str) else np.asarray(cell)
        is_missing = column.most == 1 and numbers.size == 0
        if is_missing or numbers.size % _NUMBERS_PER_SHAPE:
            raise InputError(
                f"stimulus {str(self.stimulus[row])!r}: {name} is {str(cell)[:60]!r}; give four "
                f"numbers for each {column.shape}: {column.parts}."
            )
        return numbers.reshape(-1, _NUMBERS_PER_SHAPE)

    def __getattr__(self, name: str) -> NDArray[Any]:
        # An object that is being unpickled has no `_columns` yet.
        if name not in vars(self).get("_columns", ()):
            raise AttributeError(f"The stimuli have no column {name!r}.")
        return self._columns[name]

    def __len__(self) -> int:
        return len(self._columns["stimulus"])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self)} stimuli)"

    def columns(self) -> Columns:
        """Return the columns of these stimuli's file, with `stimulus` first and shapes as text."""
        return {
            name: _shapes_as_text(values) if values.ndim == 3 else values
            for name, values in self._columns.items()
            if not self._is_left_out(name)
        }

    def _is_left_out(self, name: str) -> bool:
        """Return whether a column is optional, and has no value for any stimulus."""
        is_optional = self.schema.get(name, TEXT).is_optional
        return is_optional and bool(np.isnan(self._columns[name]).all())

    def to_frame(self) -> "pd.DataFrame":
        """Return the columns as a DataFrame."""
        import pandas as pd  # The envs run without it, and it is slow to import.

        return pd.DataFrame(self.columns())

    def take(self, rows: Any) -> Self:
        """Return the stimuli at `rows`: a slice, a mask or a list of positions."""
        columns = {name: values[rows] for name, values in self._columns.items()}
        extras = {name: values[rows] for name, values in self.extras.items()}
        return self._from_arrays(columns, extras)

    def assign(self, **columns: Any) -> Self:
        """Return the same stimuli with some columns changed or added.

        If there is a schema, it must have those columns. `with_extras` takes any others.
        """
        if self.schema:
            for name in columns:
                check_choice("a stimulus column", name, ["stimulus", *self.schema])
        return type(self)(self._columns | columns).with_extras(self.extras)

    def without(self, names: Collection[str]) -> Self:
        """Return the same stimuli with some columns left out, or back at their defaults."""
        kept = {name: values for name, values in self._columns.items() if name not in names}
        return type(self)(kept).with_extras(self.extras)

    def named(self, names: NDArray[Any]) -> Self:
        """Return the same stimuli under other names."""
        return self._from_arrays(self._columns | {"stimulus": names}, self.extras)

    def with_extras(self, extras: Mapping[str, ArrayLike]) -> Self:
        """Return the same stimuli with these `extras`, which have a cell for each stimulus."""
        arrays = {header: np.asarray(cells) for header, cells in extras.items()}
        return self._from_arrays(self._columns, arrays)

    def followed_by(self, others: Sequence[Self]) -> Self:
        """Return these stimuli and then the others. Text that some lack is blank in those."""
        tables = [self, *others]
        lengths = [len(table) for table in tables]
        columns = _joined([table._columns for table in tables], lengths)
        extras = _joined([table.extras for table in tables], lengths)
        return type(self)(columns).with_extras(extras)

    def _from_arrays(self, columns: Columns, extras: Columns) -> Self:
        """Return a table of this class from arrays that `__init__` has already converted."""
        table = object.__new__(type(self))
        table._columns = columns
        table.extras = extras
        # Plain attributes are found without `__getattr__`, which a seeded reset calls very often.
        vars(table).update({name: columns[name] for name in self.schema.keys() & columns})
        return table

    def check(self) -> Self:
        """Return these stimuli, or raise an error that names the first unusable one and its fix."""
        return self._checked

    @cached_property
    def _checked(self) -> Self:
        self.check_scenes()
        self._refuse(self._answer_faults())
        return self

    def check_scenes(self) -> None:
        """Raise an error unless each stimulus can be simulated. It need have no right answer."""
        if not 0 < len(self) <= MAX_STIMULI:
            raise InputError(f"There are {len(self):,} stimuli; give from 1 to {MAX_STIMULI:,}.")
        names, counts = np.unique(self.stimulus.astype(str), return_counts=True)
        if counts.max() > 1:
            raise InputError(
                f"stimulus {str(names[counts.argmax()])!r} is listed {counts.max()} times; "
                "give each row a name of its own."
            )
        self._refuse(self.faults())

    def _refuse(self, faults: Faults) -> None:
        for is_bad, message in faults:
            if is_bad.any():
                raise InputError(f"stimulus {str(self.stimulus[is_bad.argmax()])!r}: {message}.")

    def faults(self) -> Faults:
        """Yield a `Fault` for each rule that a usable stimulus keeps.

        The check stops at the first rule that is broken, so a rule may rely on the earlier ones.
        """
        for name, column in self.schema.items():
            if not (column.is_text or column.shape or self._is_left_out(name)):
                yield self._range_fault(name, column.low, column.high)

    def _answer_faults(self) -> Faults:
        """Yield a `Fault` for each way in which a usable scene may still lack a right answer."""
        yield from ()

    def _outcome_fault(self, yes: str, no: str) -> Fault:
        """Return the fault of the stimuli whose `outcome` is neither an answer nor blank."""
        outcomes = self._columns.get("outcome", np.array([""]))
        is_bad = ~np.isin(outcomes.astype(str), [yes, no, ""])
        return is_bad, f"outcome is {str(outcomes[is_bad.argmax()])!r}; give {yes}, {no} or a blank"

    def _range_fault(self, name: str, low: ArrayLike, high: ArrayLike, why: str = "") -> Fault:
        """Return the fault of the stimuli whose column `name` is not from `low` to `high`."""
        values, lows, highs = np.broadcast_arrays(self._columns[name], low, high)
        is_bad = ~((lows <= values) & (values <= highs))  # NaN is bad too.
        row = is_bad.argmax()
        advice = f"give a value from {lows[row]:g} to {highs[row]:g}"
        return is_bad, f"{name} is {values[row]:g}{why}; {advice}"

    # What analyses read. A task's own table may say more.

    @property
    def true_bounces(self) -> Ints:
        """The true ball's bounces over the part of its path that people have to predict.

        That is the hidden part, or the whole path if people may answer while they still see it.
        """
        return np.zeros(len(self), np.int64)

    @property
    def true_duration_s(self) -> Floats:
        """How long the true ball takes over that same part of its path."""
        return np.zeros(len(self))

    @cached_property
    def group_index(self) -> Ints:
        """A number from 0 up, shared by the stimuli that are held out and resampled together."""
        labels = self._columns.get("group", self.stimulus).astype(str)
        _, index = np.unique(labels, return_inverse=True)
        return index

    def strata(self) -> tuple[NDArray[Any], ...]:
        """Return the arrays on which the folds are balanced, with the most important last."""
        return ()

    def design_cells(self) -> Ints | None:
        """Return each stimulus's cell, if the stimuli repeat a design of trial types."""
        return None

    def covariates(self) -> Columns:
        """Return the columns on which a diffusion model's drift might be regressed."""
        return {"bounces": self.true_bounces}

    def time_covariates(self) -> Columns:
        """Return features, of about unit size, that scale times whatever the simulations do."""
        return {}

    def votes_from(self, end_y: Floats) -> Bools | None:
        """Return whether each end point is a vote for yes, or None if an end point cannot tell.

        Both arrays have a row for each stimulus.
        """
        return None

    def sample_keys(self, root: Keys) -> Keys:
        """Return a key for each stimulus's samples, which does not depend on the rows' order."""
        checksums = np.array([zlib.crc32(str(name).encode()) for name in self.stimulus])
        return np.asarray(child(root, checksums))

    def canonical_order(self) -> Ints:
        """Return an order of the rows that does not depend on their order in a file."""
        return np.lexsort([self.stimulus.astype(str), self.group_index])

    def shares_any_with(self, other: "Stimuli") -> bool:
        """Return whether some stimulus is in both tables, under whatever name."""
        labels = ["stimulus", "group"]
        ours = self.to_frame().drop(columns=labels, errors="ignore").round(3)
        theirs = other.to_frame().drop(columns=labels, errors="ignore").round(3)
        common = ours.columns.intersection(theirs.columns).tolist()
        return bool(common) and not ours.drop_duplicates().merge(theirs, on=common).empty


def shape_fault(shapes: Floats, label: Callable[[int], str], is_bad: Bools, message: str) -> Fault:
    """Return the fault of the stimuli that have a bad shape.

    Args:
        shapes: An array of (stimuli, shapes, 4).
        label: Gives the words for a shape from its index, such as "wall 2".
        is_bad: An array of (stimuli, shapes).
        message: Its "{}" stands for the first bad shape.
    """
    if is_bad.any():
        row, index = np.argwhere(is_bad)[0]
        numbers = " ".join(f"{number:g}" for number in shapes[row, index])
        message = message.format(f"{label(index)} ({numbers})")
    return np.asarray(is_bad.any(axis=1)), message


def numbers_in(text: str) -> Floats:
    """Return the numbers in a cell of shapes, or one NaN if it holds anything else."""
    if _AMBIGUOUS_COMMA.search(text):
        return np.array([np.nan])
    try:
        return np.array(_SEPARATORS.sub(" ", text).split(), float)
    except ValueError:
        return np.array([np.nan])


def _cell_count(values: Any) -> int:
    """Return the length of a column. A single number or string counts as one cell."""
    is_single = isinstance(values, str) or not hasattr(values, "__len__")
    return 1 if is_single else len(values)


def _shapes_as_text(shapes: Floats) -> NDArray[Any]:
    """Return a cell of text for each stimulus, with the numbers of its shapes in full precision."""
    cells = []
    for row in shapes.reshape(len(shapes), shapes.shape[1] * _NUMBERS_PER_SHAPE).tolist():
        words = [repr(number).removesuffix(".0") for number in row if not math.isnan(number)]
        cells.append(" ".join(words))
    return np.array(cells, object)


def _joined(tables: list[Columns], lengths: list[int]) -> dict[str, Any]:
    """Return the columns of several tables, one table after another."""
    joined: dict[str, Any] = {}
    for name in dict.fromkeys(name for table in tables for name in table):
        parts = [
            table.get(name, np.full(length, ""))
            for table, length in zip(tables, lengths, strict=True)
        ]
        if len({part.shape[1:] for part in parts}) == 1:
            joined[name] = np.concatenate(parts)
        else:  # These shapes are padded to different lengths, so `Stimuli` must pad them again.
            joined[name] = [cell for part in parts for cell in part]
    return joined


@dataclass(frozen=True)
class Design:
    """An endless supply of fresh stimuli. `draw` makes one from each key, and from that alone."""

    name: str
    draw: Callable[..., Any] = field(compare=False, repr=False)

    def episodes(self, stream: Stream, first: int, count: int) -> Stimuli:
        """Return the stimuli of `count` episodes, from episode `first` on.

        An episode's stimulus is the same in whatever batch it is asked for.
        """
        stimuli: Stimuli = self.draw(stream.keys(Use.TRIALS, first, count))
        return stimuli.named(np.arange(first, first + count))


class BlockDesign(Design):
    """A design whose `draw` takes a count and a NumPy generator, as a user's task does.

    What a generator gives depends on how much is asked of it. So episodes are always drawn in
    whole blocks, each with a generator of its own.
    """

    def episodes(self, stream: Stream, first: int, count: int) -> Stimuli:
        first_block, skipped = divmod(first, _EPISODES_PER_BLOCK)
        block_count = math.ceil((skipped + count) / _EPISODES_PER_BLOCK)
        seeds = stream.keys(Use.TRIALS, first_block, block_count).tolist()
        blocks = [self.draw(_EPISODES_PER_BLOCK, np.random.default_rng(seed)) for seed in seeds]
        if len(blocks[0]) != _EPISODES_PER_BLOCK:
            raise InputError(
                f"Asked for {_EPISODES_PER_BLOCK} stimuli, {self.name} drew {len(blocks[0])}."
            )
        joined: Stimuli = blocks[0].followed_by(blocks[1:])
        wanted = joined.take(slice(skipped, skipped + count))
        return wanted.named(np.arange(first, first + count))


TrialSource: TypeAlias = Design | Stimuli


def same_trials(one: TrialSource, other: TrialSource) -> bool:
    """Return whether two sources are the same design, or tables with the same columns."""
    if one is other or not isinstance(one, Stimuli) or not isinstance(other, Stimuli):
        return one == other
    ours = one.named(one.stimulus.astype(str)).columns()
    theirs = other.named(other.stimulus.astype(str)).columns()
    if ours.keys() != theirs.keys():
        return False
    return all(np.array_equal(ours[name], theirs[name]) for name in ours)


def episode_trials(source: TrialSource, stream: Stream, first: int, count: int) -> Stimuli:
    """Return the stimuli of `count` episodes, from episode `first` on."""
    if isinstance(source, Design):
        return source.episodes(stream, first, count)
    return source.take(shuffled_rounds(len(source), stream, first, count))


def shuffled_rounds(stimulus_count: int, stream: Stream, first: int, count: int) -> Ints:
    """Return the row of each episode's stimulus, for `count` episodes from episode `first` on.

    Episodes come in rounds. A round shows each stimulus once, in a new order.
    """
    skipped = first % stimulus_count
    rounds = math.ceil((skipped + count) / stimulus_count)
    keys = stream.keys(Use.TRIALS, first - skipped, rounds * stimulus_count)
    orders = np.argsort(keys.reshape(rounds, stimulus_count))  # Sorting random keys is a shuffle.
    return orders.ravel()[skipped : skipped + count]
