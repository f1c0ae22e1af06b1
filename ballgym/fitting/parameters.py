"""The free parameters, and the unit box in which the optimisers move them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from ballgym.arrays import Floats
from ballgym.physics.model import InternalModel
from ballgym.scoring.response import Response

Values = dict[str, Any]


@dataclass(frozen=True)
class Parameter:
    """A parameter that moves evenly, from `low` to `high`, in its value raised to `power`.

    A concentration has power -0.5, which makes its scale that of an angle's SD.
    """

    name: str
    low: float
    high: float
    power: float = 1

    def value(self, unit: float) -> float:
        low, high = self.low**self.power, self.high**self.power
        return float((low + unit * (high - low)) ** (1 / self.power))

    def unit(self, value: float) -> float:
        low, high = self.low**self.power, self.high**self.power
        return float(np.clip((value**self.power - low) / (high - low), 0, 1))


PERCEPTUAL = (Parameter("position_sd", 0, 200), Parameter("heading_kappa", 1e6, 4, -0.5))
DYNAMIC = (Parameter("drift_kappa", 1e9, 4000, -0.5), Parameter("bounce_kappa", 1e6, 1.5, -0.5))
NOISE = PERCEPTUAL + DYNAMIC
NO_NOISE = {"position_sd": 0.0} | {each.name: math.inf for each in NOISE[1:]}
PRIOR_SD = Parameter("prior_sd", 3000, 40, -1)
SD_SCALE = Parameter("sd_scale", 0.2, 3)
EDGE_TOLERANCE = Parameter("edge_tolerance", -40, 120)
LAPSE = Parameter("lapse", 0, 0.8)
LAPSE_PER_BOUNCE = Parameter("lapse_per_bounce", 0, 0.6)
MOTOR_SD = Parameter("motor_sd", 0, 150)
PARAMETERS = (*NOISE, PRIOR_SD, SD_SCALE, EDGE_TOLERANCE, LAPSE, LAPSE_PER_BOUNCE, MOTOR_SD)

STARTING_VALUES: Values = asdict(InternalModel()) | {
    "prior_sd": 167.06,
    "lapse": 0.1,
    "lapse_per_bounce": 0.05,
    "motor_sd": 30.0,
}


def to_values(parameters: Sequence[Parameter], units: Floats) -> Values:
    return {each.name: each.value(unit) for each, unit in zip(parameters, units, strict=True)}


def to_units(parameters: Sequence[Parameter], values: Values) -> Floats:
    return np.array([each.unit(values[each.name]) for each in parameters])


def model_of(values: Values) -> InternalModel:
    return InternalModel(**_own(InternalModel, values))


def response_of(values: Values) -> Response:
    return Response(**_own(Response, values))


def _own(kind: type[InternalModel | Response], values: Values) -> Values:
    return {field.name: values[field.name] for field in fields(kind) if field.name in values}


def minimise(
    residuals: Callable[[Values], Floats], free: Sequence[Parameter], start: Values
) -> tuple[Values, float]:
    """The values with the least sum of squared residuals near `start`, and that sum."""

    def at(point: Floats) -> Floats:
        return residuals(start | to_values(free, point - 1))

    # The box is 1..2 because SciPy's difference step is relative. The noise takes long steps,
    # because rollouts change in jumps, however common their random numbers.
    result = least_squares(
        at,
        1 + to_units(free, start).clip(0.01, 0.99),
        bounds=(1, 2),
        diff_step=[0.04 if each in NOISE else 0.005 for each in free],
        xtol=1e-3,
        ftol=1e-4,
        max_nfev=30,
    )
    return start | to_values(free, result.x - 1), 2 * float(result.cost)


def scaled_noise(values: Values, factor: float) -> Values:
    """`values`, with every noise's SD times `factor`."""
    return values | {each.name: values[each.name] * factor ** (1 / each.power) for each in NOISE}
