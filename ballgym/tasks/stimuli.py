"""The table of stimuli that every task uses, and the designs that generate them."""

import math
import re
import zlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints, Keys
from ballgym.errors import InputError
from ballgym.physics.streams import Stream, Use, child

MAX_STIMULI, MAX_BOX_PX, MAX_SPEED = 100_000, 10_000, 20_000
Columns: TypeAlias = dict[str, NDArray[Any]]
Faults: TypeAlias = Iterator[tuple[Bools, str]]
"""For each rule, which stimuli break it, and what the first of them is told."""

_BLOCK = 1024
_SEPARATORS = re.compile(r"[\s,;|()\[\]]+")
# The comma of 12,5 may be a decimal mark, or may stand between two numbers.
_DOUBTFUL_COMMA = re.compile(r"(?<![\d,.])\d+,\d+(?![\d,.])")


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


TEXT, PLACE = Column(is_text=True), Column(-MAX_BOX_PX, MAX_BOX_PX)


class Stimuli:
    """Some stimuli, as columns. `stimuli.speed` is the NumPy array of that column.

    `stimulus` holds their names. A task may name a subclass as its `table`, to declare its columns
    in `schema`, refuse scenes in `faults`, and work out their true paths once.
    """

    schema: ClassVar[Mapping[str, Column]] = {}

    def __init__(self, columns: Mapping[str, Any]) -> None:
        given = {str(name): columns[name] for name in columns}
        count = max(
            len(x) if hasattr(x, "__len__") and type(x) is not str else 1 for x in given.values()
        )
        self._columns: Columns = {"stimulus": np.asarray(given.pop("stimulus", np.arange(count)))}
        for name in self.schema or given:
            column = self.schema.get(name, TEXT)
            if (values := given.get(name, column.default)) is None:
                continue
            if column.shape:
                self._columns[name] = self._padded(name, values)
            else:
                array = np.asarray(values, None if column.is_text else float)
                self._columns[name] = array if array.shape == (count,) else np.full(count, array)

    def _padded(self, name: str, cells: Any) -> Floats:
        if isinstance(cells, np.ndarray) and cells.ndim == 3:
            return cells
        shapes = [np.reshape(numbers_in(c) if isinstance(c, str) else c, (-1, 4)) for c in cells]
        counts, most = list(map(len, shapes)), self.schema[name].most
        if max(counts) > most:
            raise InputError(
                f"stimulus {str(self.stimulus[np.argmax(counts)])!r} has {max(counts):,} {name}, "
                f"and the limit is {most}; join some, or drop those that the ball cannot reach."
            )
        padded = np.full((len(shapes), max(counts), 4), np.nan)
        padded[np.arange(max(counts)) < np.c_[counts]] = np.concatenate(shapes)
        return padded

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name not in vars(self).get("_columns", ()):
            raise AttributeError(f"The stimuli have no column {name!r}.")
        return self._columns[name]

    def __len__(self) -> int:
        return len(self._columns["stimulus"])

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self)} stimuli)"

    def columns(self) -> Columns:
        """The columns of these stimuli's file, with `stimulus` first."""
        optional = {name for name, column in self.schema.items() if column.default is math.nan}
        return {
            name: _as_text(values) if values.ndim == 3 else values
            for name, values in self._columns.items()
            if name not in optional or not np.isnan(values).all()
        }

    def to_frame(self) -> Any:
        """The same as a DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.columns())

    def take(self, rows: Any) -> Self:
        """The stimuli at `rows`: a slice, a mask or a list of positions."""
        return self._of({name: values[rows] for name, values in self._columns.items()})

    def assign(self, **columns: Any) -> Self:
        """The same stimuli with some columns changed or added."""
        return type(self)(self._columns | columns)

    def without(self, names: Collection[str]) -> Self:
        return type(self)({n: values for n, values in self._columns.items() if n not in names})

    def named(self, names: NDArray[Any]) -> Self:
        """The same stimuli under other names."""
        return self._of(self._columns | {"stimulus": names})

    def followed_by(self, others: Sequence[Self]) -> Self:
        """These stimuli, and then the others. Text that only some have is blank in the rest."""
        tables, joined = (self, *others), dict[str, Any]()
        for name in dict.fromkeys(name for each in tables for name in each._columns):
            parts = [each._columns.get(name, np.full(len(each), "")) for each in tables]
            is_ragged = len({part.shape[1:] for part in parts}) > 1
            joined[name] = [row for p in parts for row in p] if is_ragged else np.concatenate(parts)
        return type(self)(joined)

    def _of(self, columns: Columns) -> Self:
        made = object.__new__(type(self))
        made._columns = columns
        vars(made).update({n: columns[n] for n in self.schema.keys() & columns})  # For speed.
        return made

    def check(self) -> Self:
        """Return these stimuli, or raise an error that names the first unusable one and its fix."""
        return self._checked

    @cached_property
    def _checked(self) -> Self:
        if not 0 < len(self) <= MAX_STIMULI:
            raise InputError(f"There are {len(self):,} stimuli; give from 1 to {MAX_STIMULI:,}.")
        names, counts = np.unique(self.stimulus.astype(str), return_counts=True)
        if counts.max() > 1:
            raise InputError(
                f"stimulus {str(names[counts.argmax()])!r} is listed {counts.max()} times; "
                "give each row a name of its own."
            )
        for bad, fault in self.faults():
            if bad.any():
                raise InputError(f"stimulus {str(self.stimulus[bad.argmax()])!r}: {fault}.")
        return self

    def faults(self) -> Faults:
        """The rules that a usable stimulus keeps. A later one may rely on the earlier ones."""
        for name, column in self.schema.items():
            is_absent = column.default is math.nan and name not in self.columns()
            if not (column.is_text or column.shape or is_absent):
                yield self._outside(name, column.low, column.high)

    def _outside(self, name: str, low: Any, high: Any, why: str = "") -> tuple[Bools, str]:
        values, low, high = np.broadcast_arrays(self._columns[name], low, high)
        row = (bad := ~((low <= values) & (values <= high))).argmax()
        return (
            bad,
            f"{name} is {values[row]:g}{why}; give a value from {low[row]:g} to {high[row]:g}",
        )

    def _blame(self, shapes: Floats, name: Any, bad: Bools, fault: str) -> tuple[Bools, str]:
        """The stimuli that have a bad shape, and the fault with the first one's `name(index)`."""
        for row, index in np.argwhere(bad)[:1]:
            numbers = " ".join(f"{x:g}" for x in shapes[row, index])
            fault = fault.format(f"{name(index)} ({numbers})")
        return bad.sum(axis=1) > 0, fault

    # What analyses read. A task's own table may say more.

    @property
    def true_bounces(self) -> Ints:
        """The bounces that the true ball makes while it is hidden."""
        return np.zeros(len(self), np.int64)

    @property
    def true_duration_s(self) -> Floats:
        """How long the true ball travels while it is hidden."""
        return np.zeros(len(self))

    @cached_property
    def group_index(self) -> Ints:
        """A number from 0 up, shared by the stimuli that are held out and resampled together."""
        labels = self._columns.get("group", self.stimulus).astype(str)
        return np.unique(labels, return_inverse=True)[1]

    def strata(self) -> tuple[NDArray[Any], ...]:
        """What the folds are balanced on, with the most important last."""
        return ()

    def design_cells(self) -> Ints | None:
        """Each stimulus's cell, if the stimuli repeat a design of trial types."""
        return None

    def covariates(self) -> Columns:
        """What a diffusion model's drift might be regressed on."""
        return {"bounces": self.true_bounces}

    def time_covariates(self) -> Columns:
        """Features, of about unit size, that scale a stimulus's times whatever the simulations."""
        return {}

    def votes_from(self, end_y: Floats) -> Bools | None:
        """Whether samples that end there, a row a stimulus, are for yes, if an end can tell."""
        return None

    def sample_keys(self, root: Keys) -> Keys:
        """A key for each stimulus's samples, whatever its place among the others."""
        names = np.array([zlib.crc32(str(name).encode()) for name in self.stimulus])
        return np.asarray(child(root, names))

    def canonical_order(self) -> Ints:
        """An order that does not depend on that of a file's rows."""
        return np.lexsort([self.stimulus.astype(str), self.group_index])

    def shares_any_with(self, other: "Stimuli") -> bool:
        """Whether some stimulus is in both, under whatever name."""
        ours, theirs = (
            each.to_frame().drop(columns=["stimulus", "group"], errors="ignore").round(3)
            for each in (self, other)
        )
        common = ours.columns.intersection(theirs.columns).tolist()
        return bool(common) and not ours.drop_duplicates().merge(theirs, on=common).empty


def numbers_in(text: str) -> Floats:
    """The numbers in a cell of shapes, or one NaN if it holds anything else."""
    try:
        words = ["nan"] if _DOUBTFUL_COMMA.search(text) else _SEPARATORS.sub(" ", text).split()
        return np.array(words, float)
    except ValueError:
        return np.array([np.nan])


def _as_text(shapes: Floats) -> NDArray[Any]:
    rows = shapes.reshape(len(shapes), shapes.shape[1] * 4).tolist()
    return np.array(
        [" ".join(repr(x).removesuffix(".0") for x in r if x == x) for r in rows], object
    )


@dataclass(frozen=True)
class Design:
    """An endless supply of fresh stimuli. `draw` makes one from each key, and from that alone."""

    name: str
    draw: Callable[..., Any] = field(compare=False, repr=False)

    def episodes(self, stream: Stream, first: int, count: int) -> Stimuli:
        """The stimuli of `count` episodes from `first` on. None depends on `first` or `count`."""
        drawn: Stimuli = self.draw(stream.keys(Use.TRIALS, first, count))
        return drawn.named(np.arange(first, first + count))


class BlockDesign(Design):
    """Its `draw` takes a count and a NumPy generator, so each block of episodes has its own."""

    def episodes(self, stream: Stream, first: int, count: int) -> Stimuli:
        block, skipped = divmod(first, _BLOCK)
        keys = stream.keys(Use.TRIALS, block, -(-(skipped + count) // _BLOCK))
        head, *rest = (self.draw(_BLOCK, np.random.default_rng(key)) for key in keys.tolist())
        if len(head) != _BLOCK:
            raise InputError(f"Asked for {_BLOCK} stimuli, {self.name} drew {len(head)}.")
        drawn: Stimuli = head.followed_by(rest).take(slice(skipped, skipped + count))
        return drawn.named(np.arange(first, first + count))


TrialSource: TypeAlias = Design | Stimuli


def same_trials(one: TrialSource, other: TrialSource) -> bool:
    if not isinstance(one, Stimuli) or not isinstance(other, Stimuli) or one is other:
        return one == other
    ours, theirs = (each.named(each.stimulus.astype(str)).columns() for each in (one, other))
    return ours.keys() == theirs.keys() and all(np.array_equal(ours[n], theirs[n]) for n in ours)


def episode_trials(source: TrialSource, stream: Stream, first: int, count: int) -> Stimuli:
    """The trials of `count` episodes, from episode `first` on."""
    if isinstance(source, Design):
        return source.episodes(stream, first, count)
    return source.take(shuffled_rounds(len(source), stream, first, count))


def shuffled_rounds(stimuli: int, stream: Stream, first: int, count: int) -> Ints:
    """The stimulus of each episode, where each round shows every stimulus once, in a new order."""
    skipped = first % stimuli
    rounds = -(-(skipped + count) // stimuli)
    keys = stream.keys(Use.TRIALS, first - skipped, rounds * stimuli)
    return np.argsort(keys.reshape(rounds, stimuli)).ravel()[skipped : skipped + count]
