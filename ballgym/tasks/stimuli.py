"""The stimuli of any task, and the designs that generate them."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Floats, Ints, Keys
from ballgym.errors import InputError
from ballgym.physics.streams import Stream, Use, child

if TYPE_CHECKING:
    import pandas as pd

MAX_STIMULI, MAX_BOX_PX = 100_000, 10_000
_BLOCK = 1024


class Stimuli(ABC):
    """Some stimuli, as columns. `stimulus` holds their names."""

    stimulus: NDArray[Any]

    def __len__(self) -> int:
        return len(self.stimulus)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self)} stimuli)"

    @abstractmethod
    def columns(self) -> dict[str, NDArray[Any]]:
        """The columns of these stimuli's file, with `stimulus` first."""

    @abstractmethod
    def take(self, rows: Any) -> Self:
        """The stimuli at `rows`: a slice, a mask or a list of positions."""

    @abstractmethod
    def named(self, names: NDArray[Any]) -> Self:
        """The same stimuli under other names."""

    @abstractmethod
    def followed_by(self, others: Sequence[Self]) -> Self:
        """These stimuli, and then the others."""

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.columns())

    @cached_property
    def group_index(self) -> Ints:
        """A number from 0 up, shared by the stimuli that are held out and resampled together."""
        labels = self.columns().get("group", self.stimulus).astype(str)
        return np.unique(labels, return_inverse=True)[1]

    @property
    def true_bounces(self) -> Ints:
        """The bounces that the true ball makes while it is hidden."""
        return np.zeros(len(self), np.int64)

    @property
    def true_duration_s(self) -> Floats:
        """How long the true ball travels while it is hidden."""
        return np.zeros(len(self))

    @property
    def strata(self) -> tuple[NDArray[Any], ...]:
        """What the folds are balanced on, with the most important last."""
        return ()

    def sample_keys(self, root: Keys) -> Keys:
        """A key for each stimulus's samples, whatever its place among the others."""
        numbers = [zlib.crc32(str(name).encode()) for name in self.stimulus]
        keys: Keys = child(root, np.array(numbers))
        return keys

    def shares_any_with(self, other: "Stimuli") -> bool:
        """Whether some stimulus is in both, under whatever name."""
        ours, theirs = (
            each.to_frame().drop(columns=["stimulus", "group"], errors="ignore").round(3)
            for each in (self, other)
        )
        common = ours.columns.intersection(theirs.columns).tolist()
        return bool(common) and not ours.drop_duplicates().merge(theirs, on=common).empty

    def canonical_order(self) -> Ints:
        """An order that does not depend on that of a file's rows."""
        return np.lexsort([self.stimulus.astype(str), self.group_index])

    @cached_property
    def checked(self) -> Self:
        return self.check()

    def check(self) -> Self:
        """Return these stimuli, or raise an error that names the first unusable one and its fix."""
        if not 0 < len(self) <= MAX_STIMULI:
            raise InputError(f"There are {len(self):,} stimuli; give from 1 to {MAX_STIMULI:,}.")
        names, counts = np.unique(self.stimulus.astype(str), return_counts=True)
        if counts.max() > 1:
            raise InputError(
                f"stimulus {str(names[counts.argmax()])!r} is listed {counts.max()} times; "
                "give each row a name of its own."
            )
        return self


class StimulusTable(Stimuli):
    """Stimuli that are just their columns. `stimuli.speed` is the NumPy array of that column."""

    def __init__(self, columns: Mapping[str, Any]) -> None:
        arrays = {str(name): np.asarray(columns[name]) for name in columns}
        names = np.arange(len(next(iter(arrays.values()), ())))
        self._columns = {"stimulus": names} | arrays
        self.stimulus = self._columns["stimulus"]

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name not in vars(self).get("_columns", ()):
            raise AttributeError(f"The stimuli have no column {name!r}.")
        return self._columns[name]

    def columns(self) -> dict[str, NDArray[Any]]:
        return dict(self._columns)

    def take(self, rows: Any) -> Self:
        return type(self)({name: values[rows] for name, values in self._columns.items()})

    def named(self, names: NDArray[Any]) -> Self:
        return type(self)(self._columns | {"stimulus": names})

    def followed_by(self, others: Sequence[Self]) -> Self:
        parts = [each._columns for each in (self, *others)]
        return type(self)({name: np.concatenate([p[name] for p in parts]) for name in parts[0]})


class Design(ABC):
    """An endless supply of fresh stimuli."""

    name: str

    def __eq__(self, other: object) -> bool:
        return type(self) is type(other) and self.name == getattr(other, "name", None)

    def __hash__(self) -> int:
        return hash(self.name)

    @abstractmethod
    def episodes(self, stream: Stream, first: int, count: int) -> Stimuli:
        """The stimuli of `count` episodes from `first` on. None depends on `first` or `count`."""


class DrawnDesign(Design):
    """A design from a function that takes a count and a NumPy generator."""

    def __init__(self, name: str, draw: Callable[[int, np.random.Generator], Any]) -> None:
        self.name, self._draw = name, draw

    def episodes(self, stream: Stream, first: int, count: int) -> Stimuli:
        # Whole blocks, each with its own generator, so that no stimulus depends on the batch.
        block, skipped = divmod(first, _BLOCK)
        keys = stream.keys(Use.TRIALS, block, -(-(skipped + count) // _BLOCK))
        head, *rest = (
            StimulusTable(self._draw(_BLOCK, np.random.default_rng(key))) for key in keys.tolist()
        )
        if len(head) != _BLOCK:
            raise InputError(f"Asked for {_BLOCK} stimuli, {self.name} drew {len(head)}.")
        drawn = head.followed_by(rest).take(slice(skipped, skipped + count))
        return drawn.named(np.arange(first, first + count))
