"""The fields of a rule or a model: declaring those that are fitted, and storing their values.

A rule or a model is called a *part* here, since a user can supply either.
"""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields, is_dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ballgym.errors import InputError, check_choice, check_number

Part = TypeVar("Part")

CLASS = "class"
"""The key under which a stored table names a user's class."""
_LARGEST_BOUND = 1e300
_RESULTS_KEPT = 64


@dataclass(frozen=True)
class Parameter:
    """A value that a fit may move from `low` to `high`.

    A search works on the unit interval, which maps linearly to the value raised to `power`.
    A concentration, for example, has power -0.5, which makes its scale that of an angle's SD.
    """

    name: str
    low: float
    high: float
    power: float = 1
    whole: bool = False
    """Whether the parameter takes only whole numbers."""

    def value(self, unit: float) -> float:
        """Return the value at a point of the unit interval."""
        if self.whole:
            count = self.high - self.low + 1
            return min(math.floor(self.low + unit * count), int(self.high))
        low = self.low**self.power
        high = self.high**self.power
        return float((low + unit * (high - low)) ** (1 / self.power))

    def unit(self, value: float) -> float:
        """Return the point of the unit interval for a value, which is clipped to the range."""
        low = self.low**self.power
        high = self.high**self.power
        clipped = min(max(value, self.low), self.high)
        return float((clipped**self.power - low) / (high - low))


def parameter(default: float, *, low: float, high: float, power: float = 1) -> Any:
    """Declare a dataclass field that `fit` may move from `low` to `high`.

    A field annotated `int` takes whole numbers. The search is even in the value raised to `power`.
    """
    check_number("a parameter's low", low, -_LARGEST_BOUND, _LARGEST_BOUND)
    check_number("a parameter's high", high, -_LARGEST_BOUND, _LARGEST_BOUND)
    if low >= high:
        raise InputError(f"A parameter has low={low} and high={high}; give a low under the high.")
    power_is_defined = power == 1 or (power > 0 and low >= 0) or (power < 0 and low > 0)
    if not power_is_defined:
        raise InputError(f"A parameter has power={power} and low={low}; give a low above 0.")
    check_number("a parameter's default", default, low, high)
    return field(default=default, metadata={"range": (low, high, power)})


def _fields(part: object) -> tuple[Field[Any], ...]:
    return fields(part) if is_dataclass(part) else ()


def parameters_of(part: object) -> tuple[Parameter, ...]:
    """Return the parameters that a class, or an instance's class, declares."""
    parameters = []
    for declared in _fields(part):
        if "range" in declared.metadata:
            low, high, power = declared.metadata["range"]
            whole = declared.type in (int, "int")
            parameters.append(Parameter(declared.name, low, high, power, whole))
    return tuple(parameters)


def field_values(part: object) -> dict[str, Any]:
    """Return the arguments that would build this part again."""
    names = [declared.name for declared in _fields(part) if declared.init and declared.compare]
    return {name: getattr(part, name) for name in names}


def check_part(part: object, base: type[Any]) -> None:
    """Refuse the slips that are easy to make in declaring a subclass of `base`."""
    class_name = type(part).__name__
    for ancestor in type(part).__mro__:
        # `dataclass` replaces each Field by its default, so one that is left was never decorated.
        if any(isinstance(attribute, Field) for attribute in vars(ancestor).values()):
            raise InputError(
                f"{class_name} has parameters; put @dataclass(frozen=True) above the class."
            )
    for name in field_values(part):
        if hasattr(base, name):
            raise InputError(
                f"{class_name} has a field {name}, a name that ballgym uses; rename it."
            )
    for declared in parameters_of(part):
        value = getattr(part, declared.name)
        if declared.whole and value is not None and value % 1 != 0:
            raise InputError(f"{class_name}'s {declared.name} is {value}; give a whole number.")


def stored_values(part: object) -> dict[str, Any] | None:
    """Return a part's fields as values that TOML and JSON hold.

    The result is None if such values could not build the same part again.
    """
    if not is_dataclass(part):
        return None if _has_state(part) else {}
    defaults = {declared.name: declared.default for declared in fields(part)}
    stored = {}
    for name, value in field_values(part).items():
        if value is None and defaults[name] is None:
            continue  # TOML has no null, and the default will stand in.
        stored[name] = _storable(value)
        if stored[name] is None:
            return None
    return stored


def _has_state(part: object) -> bool:
    """Return whether an instance has attributes other than its cached properties."""
    return not all(
        isinstance(getattr(type(part), name, None), cached_property) for name in vars(part)
    )


def _storable(value: object) -> object:
    """Return a number, a string or a flat list of them in Python's own types, or else None."""
    if isinstance(value, list | tuple):
        items = [_storable_scalar(item) for item in value]
        return None if None in items else items
    return _storable_scalar(value)


def _storable_scalar(value: object) -> int | float | str | None:
    if isinstance(value, np.generic):
        value = value.item()
    return value if isinstance(value, int | float | str) else None


def remembering(
    function: Callable[[Any], Part], kept: int = _RESULTS_KEPT
) -> Callable[[Any], Part]:
    """Return `function` with a cache of its `kept` latest results.

    `functools.lru_cache` would not do, because a user's part need not be hashable.
    """
    results: dict[str, Part] = {}

    def remembered(part: object) -> Part:
        key = f"{type(part)}{field_values(part)}"
        result = results.get(key)
        if result is None:
            result = function(part)
            results[key] = result
            for oldest in list(results)[:-kept]:
                results.pop(oldest, None)  # Another thread may have been first.
        return result

    return remembered


def build(kind: type[Part], values: Mapping[str, Any]) -> Part:
    """Return an instance with these arguments, or raise an error that names the wrong one."""
    accepted = inspect.signature(kind).parameters
    arguments = {}
    for name, value in values.items():
        check_choice(f"a field of {kind.__name__}", name, accepted)
        # A tuple is stored as a list.
        is_tuple = isinstance(accepted[name].default, tuple)
        arguments[name] = tuple(value) if is_tuple else value
    try:
        return kind(**arguments)
    except TypeError as error:
        raise InputError(f"{kind.__name__} cannot be built: {error}.") from None


def subclasses(base: type[Any]) -> dict[str, type[Any]]:
    """Return the subclasses that are defined by now, by name. Of two namesakes, the later wins."""
    found: dict[str, type[Any]] = {}
    for subclass in base.__subclasses__():
        found[subclass.__name__] = subclass
        found.update(subclasses(subclass))
    return found


def find_class(base: type[Any], name: str) -> type[Any]:
    """Return the subclass of this name. Nothing is imported, so a stored name can run no code."""
    known = subclasses(base)
    if not isinstance(name, str) or name not in known:
        raise InputError(
            f"The class {name} is not defined, and a stored file never imports one; name its file "
            "with --import FILE.py or, in Python, import it first."
        )
    return known[name]
