"""How a rule or a model declares what can be fitted, and over which range."""

import math
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

from ballgym.errors import InputError, check_number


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
