"""The response model: from an agent's simulations and answer to a key, a paddle and a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from ballgym.arrays import Floats
from ballgym.errors import InputError, check_choice, check_number
from ballgym.response.density import BY_CONDITION, PRACTICE, Stopping
from ballgym.response.hierarchy import Estimate
from ballgym.response.process import Term, Trials

RT_NOISE = 0.3
"""Of simulated people whose response model gives none."""

_HIGHEST = {"lapse": 1, "lapse_per_bounce": 1, "stray": 1, "rt_noise": 10}
_HIGHEST |= {"shift_ms": 10**9, "stray_ms": 10**9}
_COLLECTIONS: dict[str, Any] = dict.fromkeys(["effects", "centres", "sd", "conditions"], Mapping)
_COLLECTIONS |= dict.fromkeys(["correlations", "shares"], list | tuple)
_IN_BETAS = "base_ms", "simulation_ms", "per_bounce", "per_second"
_SHORTEST_MS, _STRAY_MS = 1e-6, 1000.0


@dataclass(frozen=True)
class Response:
    """A response model. Any agent can be given one, and a model file has it as [response].

    What is None is fitted where a likelihood is scored, and is otherwise taken as nothing.

    Attributes:
        beta_ms: The coefficients of a trial's median time: b0 + b1 x simulations + b2 x simulated
            bounces, and in a task whose times follow duration + b3 x simulated seconds.
        lapse: The share of answers that are a coin's toss.
        lapse_per_bounce: The chance, at each hidden bounce, of losing the ball and so of a toss.
        motor_sd: The SD of the hand's error in placing the paddle, px.
        rt_noise: The SD of the log of a time plus `shift_ms`. With it and `beta_ms` the model is
            whole, and a score fits nothing but each person's own values.
        shift_ms: What is added to a time to make it lognormal.
        stray: The share of presses that have nothing to do with the trial.
        stray_ms: The median time of those.
        effects: What a covariate adds to the log of the time, such as `practice`, or to the log
            or the log odds of one parameter, such as `base_ms ~ age`.
        centres: The value of each covariate at which it has no effect, if that is not 0.
        sd: The SD between people of some parameters: of the log, or for a share of the log odds.
        correlations: Between those parameters, as a matrix in the order of `sd`.
        shares: The share of people who follow each of a model file's [[policies]].
        condition: The column of the data by which the parameters differ.
        conditions: What differs in the response model, for each value of that column.
    """

    beta_ms: tuple[float, ...] | None = None
    lapse: float | None = None
    lapse_per_bounce: float | None = None
    motor_sd: float = 0.0
    rt_noise: float | None = None
    shift_ms: float | None = None
    stray: float | None = None
    stray_ms: float | None = None
    effects: Mapping[str, float] = field(default_factory=dict)
    sd: Mapping[str, float] = field(default_factory=dict)
    correlations: Sequence[Sequence[float]] = ()
    shares: Sequence[float] = ()
    condition: str = ""
    conditions: Mapping[str, "Response"] = field(default_factory=dict)
    centres: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, highest in (_HIGHEST | {"motor_sd": 10_000}).items():
            if getattr(self, name) is not None or name == "motor_sd":
                check_number(name, getattr(self, name), 0, highest)
        for name, kind in _COLLECTIONS.items():
            if not isinstance(value := getattr(self, name), kind):
                wanted = "a table by name" if kind is Mapping else "a list"
                raise InputError(f"{name} is {value!r}; give {wanted}.")
        for name, value in (*self.effects.items(), *self.centres.items()):
            check_number(f"the effect or centre of {name}", value, -(10**15), 10**15)
        for name, value in self.sd.items():
            check_number(f"the SD of {name}", value, 0, 10)
        if self.shares and not sum(check_number("a share", each, 0, 1) for each in self.shares):
            raise InputError("shares are all 0; give some policy a share of the people.")
        if self.correlations and not _are_correlations(self.correlations, len(self.sd)):
            raise InputError("correlations must be a correlation matrix, a row for each of sd.")
        conditions = {name: Response().changed(each) for name, each in self.conditions.items()}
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

    @classmethod
    def from_values(cls, values: Mapping[str, Any], coefficients: int) -> "Response":
        """The model whose parameters and effects have these values."""
        rest = {name: float(value) * (abs(value) > 1e-10) for name, value in values.items()}
        base, each, *weights = map(rest.pop, _IN_BETAS)
        betas = (base, each, *(each * weight for weight in weights))[:coefficients]
        own: dict[str, Any] = {name: rest.pop(name) for name in _HIGHEST}
        return cls(betas, **own, effects={name: value for name, value in rest.items() if value})

    def to_table(self) -> dict[str, Any]:
        conditions = {name: each.to_table() for name, each in self.conditions.items()}
        table, defaults = vars(self) | {"conditions": conditions}, vars(Response())
        return {name: each for name, each in table.items() if each != defaults[name]}

    def changed(self, other: "ResponseLike") -> "Response":
        """With a dict's fields changed in every condition. A `Response` replaces all but shares."""
        if not isinstance(other, Response | Mapping):
            raise InputError(
                f"response is {other!r}; give a ballgym.Response, or a dict of its fields."
            )
        if isinstance(other, Response):
            return replace(other, shares=other.shares or self.shares)
        conditions = {name: each.changed(other) for name, each in self.conditions.items()}
        return Response.from_table(self.to_table() | {"conditions": conditions} | dict(other))

    def in_condition(self, name: str) -> "Response":
        """A condition's own values, with what all conditions share."""
        return self.pooled.changed(self.conditions[name].to_table())

    @property
    def pooled(self) -> "Response":
        """The values for trials whose condition is not known."""
        return replace(self, condition="", conditions={})

    @property
    def is_whole(self) -> bool:
        return self.beta_ms is not None and self.rt_noise is not None

    @property
    def values(self) -> dict[str, float]:
        """The parameters and effects that it gives, by their names in the density."""
        values = {n: each for n in _HIGHEST if (each := getattr(self, n)) is not None}
        if self.beta_ms is not None:
            if min(self.beta_ms) < 0:
                raise InputError(f"beta_ms is {self.beta_ms}; give coefficients of 0 or more.")
            base, each, *weights = (*self.beta_ms, 0)[:4]
            each = max(each, _SHORTEST_MS)
            values |= zip(_IN_BETAS, (base, each, *(w / each for w in weights)), strict=True)
        return values | dict(self.effects)

    def start(self, stopping: Stopping, trials: Trials, shares: Any = (1.0,)) -> Estimate:
        """Where a fit to these trials starts. The group's values that are given are held."""
        by_condition = [self.in_condition(n) for n in trials.conditions if n in self.conditions]
        terms, given = stopping.terms(trials), [each.values for each in by_condition or [self]]
        if self.is_whole:
            nothing = {term.name: 0.0 for term in terms} | {"stray_ms": _STRAY_MS}
            given = [nothing | each for each in given]
        differing, changes = [], []
        for place, term in enumerate(terms):
            values = [term.unbounded(each[term.name]) for each in given if term.name in each]
            if len(values) == len(given):
                terms[place] = replace(term, value=term.natural(np.mean(values)), free=False)
                if np.ptp(values) or any(n.startswith(f"{term.name} in ") for n in self.sd):
                    changes += _held_contrasts(trials.contrasts([term]), values)
            elif term.name in BY_CONDITION:
                differing.append(term)
        process = stopping.process([*terms, *changes, *trials.contrasts(differing)])
        first = Estimate.first(process, trials.people, shares)
        return replace(first, between=self.between(process.terms, guessed=True))

    def between(self, terms: Sequence[Term], *, guessed: bool) -> Floats:
        """The covariance between people. SDs that it does not give are 0, or else `guessed`."""
        names = [term.name for term in terms]
        lacking = [guessed and (not self.sd or name == PRACTICE) for name in names]
        between = np.diag(np.where(lacking, [term.sd**2 for term in terms], 0.0))
        # Trials that have no conditions have no use for the SD of a difference between two.
        used = np.array([name in names or " in " not in name for name in self.sd], bool)
        own = [name for name, kept in zip(self.sd, used, strict=True) if kept]
        places = [names.index(check_choice("a parameter with an SD", name, names)) for name in own]
        sds = np.array([*self.sd.values()])
        covariance = np.outer(sds, sds) * (self.correlations or np.eye(len(sds)))
        between[np.ix_(places, places)] = covariance[np.ix_(used, used)]
        return between


ResponseLike = Response | Mapping[str, Any]


def _held_contrasts(contrasts: list[Term], values: list[float]) -> list[Term]:
    changes = np.resize(np.subtract(values, values[0]), 1 + len(contrasts))[1:]
    return [replace(t, value=x, free=False) for t, x in zip(contrasts, changes, strict=True)]


def _are_correlations(rows: Any, size: int) -> bool:
    try:
        matrix = np.array(rows, float).reshape(size, size)
        np.linalg.cholesky(matrix)
    except (ValueError, TypeError):
        return False
    return np.allclose(matrix, matrix.T) and np.allclose(matrix.diagonal(), 1)
