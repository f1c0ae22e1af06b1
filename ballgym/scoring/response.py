"""From an agent's simulations and answer to what a person shows: a key, a paddle, a time."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
from scipy.optimize import nnls

from ballgym.arrays import Bools, Floats, Ints
from ballgym.errors import InputError, check_choice, check_number

Betas = tuple[float, float, float]


@dataclass(frozen=True)
class Response:
    """A model file's [response] table.

    Attributes:
        beta_ms: The coefficients of RT = b0 + b1 x simulations + b2 x simulated bounces.
        lapse: The share of answers that are a coin's toss.
        lapse_per_bounce: The chance, at each hidden bounce, of losing the ball and so of a toss.
        motor_sd: The SD of the hand's error in placing the paddle, px.
    """

    beta_ms: Betas | None = None
    lapse: float = 0.0
    lapse_per_bounce: float = 0.0
    motor_sd: float = 0.0

    def __post_init__(self) -> None:
        check_number("lapse", self.lapse, 0, 1)
        check_number("lapse_per_bounce", self.lapse_per_bounce, 0, 1)
        check_number("motor_sd", self.motor_sd, 0, 10_000)
        if self.beta_ms is not None:
            if np.shape(self.beta_ms) != (3,):
                raise InputError(f"beta_ms is {self.beta_ms!r}; give three numbers, in ms.")
            betas = tuple(check_number("beta_ms", beta, -(10**9), 10**9) for beta in self.beta_ms)
            object.__setattr__(self, "beta_ms", betas)

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> "Response":
        for name in table:
            check_choice("a [response] field", name, [field.name for field in fields(cls)])
        return cls(**table)

    def to_table(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    def chance_of_in(self, intended: Floats, true_bounces: Ints) -> Floats:
        kept: Floats = (1 - self.lapse) * (1 - self.lapse_per_bounce) ** true_bounces
        return 0.5 + kept * (intended - 0.5)

    def paddle_sd(self, intended_sd: Floats) -> Floats:
        return np.hypot(intended_sd, self.motor_sd)


def response_times(betas: Betas, simulations: Any, bounces: Any) -> Floats:
    """The RT equation of Hamrick et al., in ms."""
    times: Floats = betas[0] + betas[1] * simulations + betas[2] * bounces
    return times


def varies(terms: Any) -> Bools:
    """Whether each row of simulations or bounces differs between stimuli enough to have a slope."""
    enough: Bools = np.ptp(terms, axis=1) > 0.01
    return enough


def fit_betas(simulations: Floats, bounces: Floats, rt_ms: Floats) -> Betas:
    """Least squares with b1, b2 >= 0. A term that never varies gets 0, and b0 takes its time."""
    timed = np.isfinite(rt_ms + simulations)
    if not timed.any():
        return np.nan, np.nan, np.nan
    terms, times = np.column_stack([simulations, bounces])[timed], rt_ms[timed]
    centred = np.where(varies(terms.T), terms - terms.mean(axis=0), 0)
    slopes = nnls(centred, times - times.mean())[0]
    return float(times.mean() - terms.mean(axis=0) @ slopes), float(slopes[0]), float(slopes[1])
