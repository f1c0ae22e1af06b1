"""What a rule or a model declares to be fitted, and how it is built from stored or typed values."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import Field, dataclass, field, fields, is_dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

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
    if power != 1 and (power == 0 or low < 0 or (low == 0 and power < 0)):
        raise InputError(f"A parameter has power={power} and low={low}; give a low above 0.")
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


def check_part(owner: object, base: type[Any]) -> None:
    """Refuse the slips that are easy to make in declaring a subclass of `base`."""
    name = type(owner).__name__
    if any(isinstance(each, Field) for kind in type(owner).__mro__ for each in vars(kind).values()):
        raise InputError(f"{name} has parameters; put @dataclass(frozen=True) above the class.")
    if taken := [each for each in field_values(owner) if hasattr(base, each)]:
        raise InputError(f"{name} has a field {taken[0]}, a name that ballgym uses; rename it.")
    for each in parameters_of(owner):
        if each.whole and (value := getattr(owner, each.name)) is not None and value % 1:
            raise InputError(f"{name}'s {each.name} is {value}; give a whole number.")


def stored_values(owner: object) -> dict[str, Any] | None:
    """Its fields as values that TOML and JSON hold, or None if those would not build it again."""
    if not is_dataclass(owner):
        kept = [getattr(type(owner), name, None) for name in vars(owner)]
        return {} if all(isinstance(each, cached_property) for each in kept) else None
    defaults, stored = {each.name: each.default for each in fields(owner)}, {}
    for name, value in field_values(owner).items():
        is_list = isinstance(value, list | tuple)
        items = [
            x.item() if isinstance(x, np.generic) else x for x in (value if is_list else [value])
        ]
        if all(isinstance(each, int | float | str) for each in items):
            stored[name] = items if is_list else items[0]
        elif value is not None or defaults[name] is not None:  # TOML has no null.
            return None
    return stored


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
    tuples = {n: tuple(v) for n, v in values.items() if isinstance(arguments[n].default, tuple)}
    try:
        return kind(**{**values, **tuples})
    except TypeError as error:
        raise InputError(f"{kind.__name__} cannot be built: {error}.") from None


def subclasses(base: type[Any]) -> dict[str, type[Any]]:
    """The subclasses that are defined by now, by name. A later one takes an earlier's place."""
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


def read_value(text: str) -> Any:
    """A number, true, false or a word, or a list of them, whose brackets may be left out."""
    text = text.strip()
    if "," in text or text.startswith("["):
        items = text.removeprefix("[").removesuffix("]").strip()
        return [read_value(each) for each in items.split(",")] if items else []
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def read_named(
    source: str, texts: Iterable[str] | None, names: Iterable[str] = ()
) -> dict[str, Any]:
    """The values by name. Those that come without one take the next of `names`."""
    unused, values = iter(names), {}
    for text in texts or ():
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            name, value = next(unused, ""), name
        if not name or not value:
            raise InputError(f"{source} has {text!r}; give it as NAME=VALUE.")
        if name in values:
            raise InputError(f"{source} has {name} twice; give it once.")
        values[name] = read_value(value)
    return values
