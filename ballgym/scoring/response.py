"""From an agent's simulations and answer to what a person shows: a key, a paddle, a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from scipy.optimize import nnls

from ballgym.arrays import Bools, Floats, Ints
from ballgym.errors import InputError, check_choice, check_number
from ballgym.tasks.choice import ChoiceTask

Betas = tuple[float, ...]

_HIGHEST = {"lapse": 1, "lapse_per_bounce": 1, "stray": 1, "motor_sd": 10_000, "rt_noise": 10}
_HIGHEST |= {"shift_ms": 10**9, "stray_ms": 10**9}
_COLLECTIONS: dict[str, Any] = dict.fromkeys(["effects", "sd", "conditions"], Mapping)
_COLLECTIONS |= dict.fromkeys(["correlations", "shares"], list | tuple)


@dataclass(frozen=True)
class Response:
    """A response model. Any agent can be given one, and a model file has it as [response].

    Attributes:
        beta_ms: The coefficients of RT = b0 + b1 x simulations + b2 x simulated bounces, and
            in the red/green task + b3 x simulated seconds.
        lapse: The share of answers that are a coin's toss.
        lapse_per_bounce: The chance, at each hidden bounce, of losing the ball and so of a toss.
        motor_sd: The SD of the hand's error in placing the paddle, px.
        rt_noise: The SD of the log of a time plus `shift_ms`. With it and `beta_ms`, the model
            gives whole distributions, and a score keeps its values. Otherwise it fits them.
        shift_ms: What is added to a time to make it lognormal.
        stray: The share of presses that have nothing to do with the trial.
        stray_ms: The median time of those.
        effects: What each of the task's covariates, and `practice`, adds to the log of a time.
        sd: The SD between people of some parameters: of the log, or for a share of the log odds.
        correlations: Between those parameters, as a matrix in the order of `sd`.
        shares: The share of people who follow each of a model file's [[policies]].
        condition: The column of the data by which the parameters differ.
        conditions: The response model for each value of that column.
    """

    beta_ms: Betas | None = None
    lapse: float = 0.0
    lapse_per_bounce: float = 0.0
    motor_sd: float = 0.0
    rt_noise: float | None = None
    shift_ms: float = 0.0
    stray: float = 0.0
    stray_ms: float = 1000.0
    effects: Mapping[str, float] = field(default_factory=dict)
    sd: Mapping[str, float] = field(default_factory=dict)
    correlations: Sequence[Sequence[float]] = ()
    shares: Sequence[float] = ()
    condition: str = ""
    conditions: Mapping[str, "Response"] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, highest in _HIGHEST.items():
            if name != "rt_noise" or self.rt_noise is not None:
                check_number(name, getattr(self, name), 0, highest)
        for name, kind in _COLLECTIONS.items():
            if not isinstance(value := getattr(self, name), kind):
                wanted = "a table by name" if kind is Mapping else "a list"
                raise InputError(f"{name} is {value!r}; give {wanted}.")
        for name, value in self.effects.items():
            check_number(f"the effect of {name}", value, -10, 10)
        for name, value in self.sd.items():
            check_number(f"the SD of {name}", value, 0, 10)
        for value in self.shares:
            check_number("a share", value, 1e-300, 1)
        if self.correlations and not _are_correlations(self.correlations, len(self.sd)):
            raise InputError("correlations must be a correlation matrix, a row for each of sd.")
        conditions = {name: load_response(each) for name, each in self.conditions.items()}
        object.__setattr__(self, "conditions", conditions)
        if self.beta_ms is not None:
            if np.shape(self.beta_ms) not in ((3,), (4,)):
                raise InputError(f"beta_ms is {self.beta_ms!r}; give three or four numbers, in ms.")
            betas = tuple(check_number("beta_ms", beta, -(10**9), 10**9) for beta in self.beta_ms)
            object.__setattr__(self, "beta_ms", betas)

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> "Response":
        for name in table:
            check_choice("a [response] field", name, [each.name for each in fields(cls)])
        return cls(**table)

    def to_table(self) -> dict[str, Any]:
        conditions = {name: each.to_table() for name, each in self.conditions.items()}
        table = vars(self) | {"conditions": conditions}
        defaults = vars(Response())
        return {name: each for name, each in table.items() if each != defaults[name]}

    def in_condition(self, name: str) -> "Response":
        """A condition's own values, with what all conditions share."""
        return Response.from_table(self.to_table() | self.conditions[name].to_table())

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


def _are_correlations(rows: Any, size: int) -> bool:
    try:
        matrix = np.array(rows, float).reshape(size, size)
        np.linalg.cholesky(matrix)
    except (ValueError, TypeError):
        return False
    return np.allclose(matrix, matrix.T) and np.allclose(matrix.diagonal(), 1)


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
