"""The response model: from an agent's simulations and answer to a key, a paddle and a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ballgym.arrays import Floats
from ballgym.errors import InputError, check_choice, check_number
from ballgym.response.density import BY_CONDITION, PRACTICE, Stopping
from ballgym.response.estimate import PeopleEstimate
from ballgym.response.terms import Term
from ballgym.response.timing import Timing
from ballgym.response.trials import IN_CONDITION, Trials

RT_NOISE = 0.3
"""The `rt_noise` of simulated people whose response model gives none."""

# The fields that are parameters of the density as they stand, with the highest value of each.
_HIGHEST = {
    "lapse": 1,
    "lapse_per_bounce": 1,
    "stray": 1,
    "rt_noise": 10,
    "shift_ms": 10**9,
    "stray_ms": 10**9,
}
_DEFAULT_STRAY_MS = 1000.0
_ROUNDS_TO_ZERO = 1e-10


@dataclass(frozen=True)
class Response:
    """A response model. Any agent can be given one, and a model file has it as [response].

    A field that is None is fitted where a likelihood is scored, and is otherwise taken as 0.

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
        self._check_types()
        self._check_numbers()
        # A condition may be given as a dict, and the coefficients as a list.
        conditions = {name: Response().changed(given) for name, given in self.conditions.items()}
        object.__setattr__(self, "conditions", conditions)
        if self.beta_ms is not None:
            if np.shape(self.beta_ms) not in ((3,), (4,)):
                raise InputError(f"beta_ms is {self.beta_ms!r}; give three or four numbers, in ms.")
            # Stored files may have negative coefficients. Scoring fits those anew.
            betas = tuple(check_number("beta_ms", beta, -(10**9), 10**9) for beta in self.beta_ms)
            object.__setattr__(self, "beta_ms", betas)

    def _check_types(self) -> None:
        for name in ("effects", "centres", "sd", "conditions"):
            if not isinstance(getattr(self, name), Mapping):
                raise InputError(f"{name} is {getattr(self, name)!r}; give a table by name.")
        for name in ("correlations", "shares"):
            if not isinstance(getattr(self, name), list | tuple):
                raise InputError(f"{name} is {getattr(self, name)!r}; give a list.")

    def _check_numbers(self) -> None:
        for name, highest in _HIGHEST.items():
            if getattr(self, name) is not None:
                check_number(name, getattr(self, name), 0, highest)
        check_number("motor_sd", self.motor_sd, 0, 10_000)
        for name, value in (*self.effects.items(), *self.centres.items()):
            check_number(f"the effect or centre of {name}", value, -(10**15), 10**15)
        for name, value in self.sd.items():
            is_effect = " ~ " in name  # Its size depends on its column's unit.
            check_number(f"the SD of {name}", value, 0, 10**15 if is_effect else 10)
        for share in self.shares:
            check_number("a share", share, 0, 1)
        if self.shares and not any(self.shares):
            raise InputError("shares are all 0; give some policy a share of the people.")
        if self.correlations and not _are_correlations(self.correlations, len(self.sd)):
            raise InputError("correlations must be a correlation matrix, a row for each of sd.")

    @classmethod
    def from_table(cls, table: Mapping[str, Any]) -> "Response":
        """Return the response model that a model file's [response] describes."""
        for name in table:
            check_choice("a [response] field", name, [known.name for known in fields(cls)])
        return cls(**table)

    def to_table(self) -> dict[str, Any]:
        """Return the fields that differ from their defaults, as a model file stores them."""
        conditions = {name: response.to_table() for name, response in self.conditions.items()}
        table = vars(self) | {"conditions": conditions}
        defaults = vars(Response())
        return {name: value for name, value in table.items() if value != defaults[name]}

    @classmethod
    def from_values(cls, values: Mapping[str, Any], coefficients: int) -> "Response":
        """Return the response model that stores a fit's values. It is the inverse of `values`.

        Args:
            values: Every parameter and effect, by its name in the density.
            coefficients: How many numbers the task's `beta_ms` has.
        """
        # A fit holds a parameter at 0 by giving it a very low log.
        left = {
            name: float(value) if abs(value) > _ROUNDS_TO_ZERO else 0.0
            for name, value in values.items()
        }
        timing = Timing(**{name: left.pop(name) for name in Timing._fields})
        parameters: dict[str, Any] = {name: left.pop(name) for name in _HIGHEST}
        effects = {name: value for name, value in left.items() if value}
        return cls(timing.betas(coefficients), **parameters, effects=effects)

    @property
    def values(self) -> dict[str, float]:
        """The parameters and effects that it gives, by their names in the density."""
        values = {name: getattr(self, name) for name in _HIGHEST if getattr(self, name) is not None}
        if self.beta_ms is not None:
            values |= Timing.from_betas(self.beta_ms)._asdict()
        return values | dict(self.effects)

    def changed(self, other: "ResponseLike") -> "Response":
        """Return it with a dict's fields changed in every condition.

        A `Response` replaces it whole, but keeps its `shares` if it has none.
        """
        if isinstance(other, Response):
            return replace(other, shares=other.shares or self.shares)
        if not isinstance(other, Mapping):
            raise InputError(
                f"response is {other!r}; give a ballgym.Response, or a dict of its fields."
            )
        conditions = {name: response.changed(other) for name, response in self.conditions.items()}
        return Response.from_table(self.to_table() | {"conditions": conditions} | dict(other))

    def in_condition(self, name: str) -> "Response":
        """Return one condition's own values, together with what all conditions share."""
        return self.pooled.changed(self.conditions[name].to_table())

    @property
    def pooled(self) -> "Response":
        """The response model for trials whose condition is not known."""
        return replace(self, condition="", conditions={})

    @property
    def is_whole(self) -> bool:
        """Whether it gives a whole distribution of times, so that no group value is fitted."""
        return self.beta_ms is not None and self.rt_noise is not None

    def start(
        self, stopping: Stopping, trials: Trials, shares: ArrayLike = (1.0,)
    ) -> PeopleEstimate:
        """Return where a fit to these trials starts. The group's values that it gives are held."""
        terms = stopping.terms(trials)
        given = self._values_by_condition(trials, terms)
        held_contrasts = []
        free_by_condition = []
        for index, term in enumerate(terms):
            if all(term.name in values for values in given):
                unbounded = [term.unbounded(values[term.name]) for values in given]
                terms[index] = replace(term, value=term.natural(np.mean(unbounded)), free=False)
                held_contrasts += self._held_contrasts(term, unbounded, trials)
            elif term.name in BY_CONDITION:
                free_by_condition.append(term)
        process = stopping.process([*terms, *held_contrasts, *trials.contrasts(free_by_condition)])
        first = PeopleEstimate.first(process, trials.people, shares)
        return replace(first, between=self.between(process.terms, guessed=True))

    def _values_by_condition(self, trials: Trials, terms: Sequence[Term]) -> list[dict[str, float]]:
        """Return `values` in each of the trials' conditions, or once if they do not differ."""
        responses = [self]
        if self.conditions and trials.conditions:
            responses = [self.in_condition(name) for name in trials.conditions]
        defaults = {}
        if self.is_whole:
            defaults = {term.name: 0.0 for term in terms} | {"stray_ms": _DEFAULT_STRAY_MS}
        return [defaults | response.values for response in responses]

    def _held_contrasts(self, term: Term, by_condition: list[float], trials: Trials) -> list[Term]:
        """Return a held term's contrasts, if it differs by condition or people's contrasts do."""
        people_differ = any(name.startswith(term.name + IN_CONDITION) for name in self.sd)
        if len(set(by_condition)) == 1 and not people_differ:
            return []
        values = np.broadcast_to(by_condition, trials.condition_count)
        return [
            replace(contrast, value=values[contrast.condition] - values[0], free=False)
            for contrast in trials.contrasts([term])
        ]

    def between(self, terms: Sequence[Term], *, guessed: bool) -> Floats:
        """Return the covariance between people, as [term, term].

        It has the SDs of `sd`, and 0 for every other term. With `guessed`, there are two
        exceptions, which get `Term.sd`. One is every term, if `sd` is empty. The other is practice,
        which a model that was fitted to unordered trials could not have measured.
        """
        between = np.zeros((len(terms), len(terms)))
        for index, term in enumerate(terms):
            if guessed and (not self.sd or term.name == PRACTICE):
                between[index, index] = term.sd**2

        names = [term.name for term in terms]
        sources = []
        targets = []
        for index, name in enumerate(self.sd):
            # Trials that have no conditions have no use for the SD of a contrast.
            if name in names or IN_CONDITION not in name:
                sources.append(index)
                targets.append(names.index(check_choice("a parameter with an SD", name, names)))
        sds = np.array(list(self.sd.values()))
        covariance = np.outer(sds, sds) * (self.correlations or np.eye(len(sds)))
        between[np.ix_(targets, targets)] = covariance[np.ix_(sources, sources)]
        return between


ResponseLike = Response | Mapping[str, Any]


def _are_correlations(rows: Sequence[Sequence[float]], size: int) -> bool:
    """Return whether these are the rows of a positive definite correlation matrix of this size."""
    try:
        matrix = np.array(rows, float).reshape(size, size)
        np.linalg.cholesky(matrix)
    except (ValueError, TypeError):
        return False
    return np.allclose(matrix, matrix.T) and np.allclose(matrix.diagonal(), 1)
