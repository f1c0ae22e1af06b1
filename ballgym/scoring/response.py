"""From an agent's simulations and answer to what a person shows: a key, a paddle, a time."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np
from scipy.optimize import nnls

from ballgym.arrays import Bools, Floats, Ints
from ballgym.errors import InputError, check_choice, check_number
from ballgym.tasks.choice import ChoiceTask

Betas = tuple[float, ...]


@dataclass(frozen=True)
class Response:
    """A response model. Any agent can be given one, and a model file has it as [response].

    Attributes:
        beta_ms: The coefficients of RT = b0 + b1 x simulations + b2 x simulated bounces, and
            in the red/green task + b3 x simulated seconds.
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
            if np.shape(self.beta_ms) not in ((3,), (4,)):
                raise InputError(f"beta_ms is {self.beta_ms!r}; give three or four numbers, in ms.")
            betas = tuple(check_number("beta_ms", beta, -(10**9), 10**9) for beta in self.beta_ms)
            object.__setattr__(self, "beta_ms", betas)

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> "Response":
        for name in table:
            check_choice("a [response] field", name, [field.name for field in fields(cls)])
        return cls(**table)

    def to_table(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    def betas_in(self, task: ChoiceTask[Any]) -> Betas | None:
        """`beta_ms`, if there are as many as the task's RT equation has."""
        wanted = 3 + task.timed_by_duration
        if self.beta_ms is not None and len(self.beta_ms) != wanted:
            raise InputError(f"beta_ms is {self.beta_ms}; the {task} task takes {wanted} numbers.")
        return self.beta_ms

    def chance_of_yes(self, intended: Floats, true_bounces: Ints) -> Floats:
        kept: Floats = (1 - self.lapse) * (1 - self.lapse_per_bounce) ** true_bounces
        return 0.5 + kept * (intended - 0.5)

    def paddle_sd(self, intended_sd: Floats) -> Floats:
        return np.hypot(intended_sd, self.motor_sd)


ResponseLike = Response | Mapping[str, Any]


def load_response(response: ResponseLike) -> Response:
    if not isinstance(response, Response | Mapping):
        raise InputError(
            f"response is {response!r}; give a ballgym.Response, or a dict of its fields."
        )
    return response if isinstance(response, Response) else Response.from_table(response)


def effort_of(task: ChoiceTask[Any], simulations: Any, bounces: Any, duration_s: Any) -> Floats:
    """The terms of the task's RT equation, a row each, from the totals of an episode."""
    return np.array([simulations, bounces, duration_s][: 2 + task.timed_by_duration], float)


def response_times(betas: Betas, effort: Floats) -> Floats:
    """The RT equation of Hamrick et al., in ms."""
    times: Floats = betas[0] + np.tensordot(betas[1:], effort, 1)
    return times


def varies(effort: Floats) -> Bools:
    """Whether each term differs between stimuli enough to have a slope."""
    enough: Bools = np.ptp(effort, axis=1) > 0.01
    return enough


def fit_betas(effort: Floats, rt_ms: Floats, counts: Floats | None = None) -> Betas:
    """Least squares, weighted by `counts`, with no slope under 0. A NaN time is left out.

    A term that never varies gets 0, and b0 takes its time.
    """
    timed = np.isfinite(rt_ms + effort[0])
    if not timed.any():
        return (np.nan,) * (len(effort) + 1)
    terms, times = effort.compress(timed, axis=1), rt_ms[timed]
    weights = np.ones(len(times)) if counts is None else counts[timed]
    weights = weights / weights.sum()
    centre, mean, root = terms @ weights, times @ weights, np.sqrt(weights)
    centred = (terms - centre[:, None]) * varies(terms)[:, None]
    slopes = nnls((centred * root).T, (times - mean) * root)[0]
    return float(mean - centre @ slopes), *slopes.tolist()
