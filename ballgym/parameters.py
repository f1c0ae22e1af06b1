"""How a rule or a model declares what can be fitted, and is built again from stored values."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any, TypeVar

from ballgym.errors import InputError, check_choice, check_number

Part = TypeVar("Part")

_RESULTS_KEPT = 64
CLASS = "class"
"""The key under which a stored table names a user's class."""


@dataclass(frozen=True)
class Parameter:
    """A search moves evenly, from `low` to `high`, in the value raised to `power`.

    A concentration has power -0.5, which makes its scale that of an angle's SD.
    """

    name: str
    low: float
    high: float
    power: float = 1
    whole: bool = False

    def value(self, unit: float) -> float:
        """The value at a place in the range, from 0 to 1."""
        if self.whole:
            return min(math.floor(self.low + unit * (self.high - self.low + 1)), int(self.high))
        low, high = self.low**self.power, self.high**self.power
        return float((low + unit * (high - low)) ** (1 / self.power))

    def unit(self, value: float) -> float:
        """A value's place in the range, from 0 to 1."""
        low, high = self.low**self.power, self.high**self.power
        inside = min(max(value, self.low), self.high)
        return float((inside**self.power - low) / (high - low))


def parameter(default: float, *, low: float, high: float, power: float = 1) -> Any:
    """Declare a dataclass field that `fit` may move from `low` to `high`.

    A field annotated `int` takes whole numbers. The search is even in the value raised to `power`.
    """
    check_number("a parameter's low", low, -1e300, 1e300)
    check_number("a parameter's high", high, -1e300, 1e300)
    if low >= high:
        raise InputError(f"A parameter has low={low} and high={high}; give a low under the high.")
    check_number("a parameter's default", default, low, high)
    return field(default=default, metadata={"range": (low, high, power)})


def parameters_of(owner: object) -> tuple[Parameter, ...]:
    """The parameters that a class, or an instance's class, declares."""
    return tuple(
        Parameter(each.name, *each.metadata["range"], whole=each.type in (int, "int"))  # type: ignore[misc]
        for each in (fields(owner) if is_dataclass(owner) else ())
        if "range" in each.metadata
    )


def field_values(owner: object) -> dict[str, Any]:
    """The arguments that would build this rule or model again."""
    own = fields(owner) if is_dataclass(owner) else ()
    return {each.name: getattr(owner, each.name) for each in own if each.init and each.compare}


def remembering(
    function: Callable[[Any], Part], kept: int = _RESULTS_KEPT
) -> Callable[[Any], Part]:
    """Keep a function's latest results by its argument's fields, which need not be hashable."""
    results: dict[str, Part] = {}

    def remembered(owner: object) -> Part:
        if (result := results.get(key := f"{type(owner)}{field_values(owner)}")) is None:
            result = results[key] = function(owner)
            for oldest in list(results)[:-kept]:
                results.pop(oldest, None)  # Another thread may have been first.
        return result

    return remembered


def build(kind: type[Part], values: Mapping[str, Any]) -> Part:
    """An instance with these arguments, or an error that names the one that is wrong."""
    arguments = inspect.signature(kind).parameters
    for name in values:
        check_choice(f"a field of {kind.__name__}", name, arguments)
    try:
        return kind(**values)
    except TypeError as error:
        raise InputError(f"{kind.__name__} cannot be built: {error}.") from None


def subclasses(base: type[Any]) -> dict[str, type[Any]]:
    """The subclasses that are defined by now, by name. The latest of a name wins."""
    found: dict[str, type[Any]] = {}
    for each in base.__subclasses__():
        found |= {each.__name__: each} | subclasses(each)
    return found


def find_class(base: type[Any], name: str) -> type[Any]:
    """The subclass of this name. Nothing is imported, so a stored name can run no code."""
    if not isinstance(name, str) or name not in (known := subclasses(base)):
        raise InputError(
            f"The class {name} is not defined, and a stored file never imports one; name its file "
            "with --import FILE.py or, in Python, import it first."
        )
    return known[name]
