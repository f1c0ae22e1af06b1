"""The models of people that a fit chooses among."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count
from typing import Any

from ballgym.data.people import People
from ballgym.errors import InputError, check_choice
from ballgym.fitting.families import Family, RuleLike, family_of
from ballgym.fitting.search import Values, spread_evenly, values_at
from ballgym.parameters import Parameter, field_values, parameters_of
from ballgym.physics.model import InternalModel, Model
from ballgym.response.density import PARAMETERS
from ballgym.response.effects import PRACTICE
from ballgym.response.model import Response
from ballgym.tasks.base import Task

NOISE = parameters_of(InternalModel)
LAPSE = Parameter("lapse", 0, 0.8)
LAPSE_PER_BOUNCE = Parameter("lapse_per_bounce", 0, 0.6)
MOTOR_SD = Parameter("motor_sd", 0, 150)

_RESPONSE_FIELDS = ("beta_ms", "lapse", "lapse_per_bounce", "motor_sd")
_TIMED_FAMILIES = ("sprt", "capped", "fixed", "optimal")
_RESPONSE_STARTS = {"lapse": 0.1, "lapse_per_bounce": 0.05, "motor_sd": 30.0}
_NOISE_FACTORS = (0.5, 0.75, 1, 1.5, 3)
_STARTS_A_PARAMETER = 8


@dataclass(frozen=True)
class Candidate:
    """A model, a family of rules and a response model, with some of their parameters free.

    Attributes:
        model: Where the search starts, and the values of what is not free.
        free: Fields of the model, or of the response model. The family knows its own.
        shifts: Values that are each tried at every starting point.
        eligible: Whether it can be chosen, or is there only as a rival.
        fixed: The values that the user holds, by name.
        terms: The response model's further parameters, where it is fitted to timed choices.
    """

    name: str
    model: Model
    free: tuple[Parameter, ...]
    family: Family
    shifts: tuple[Values, ...] = ({},)
    eligible: bool = True
    fixed: Values = field(default_factory=dict)
    terms: tuple[str, ...] = ()

    def model_at(self, values: Values) -> Model:
        own = {name: values[name] for name in field_values(self.model) if name in values}
        return replace(self.model, **own) if own else self.model  # type: ignore[type-var]

    def response_at(self, values: Values) -> Response:
        return Response(**{name: values[name] for name in _RESPONSE_FIELDS if name in values})

    def starts(self) -> list[Values]:
        """The points from which a search begins. Each also holds what is fixed."""
        usual = _RESPONSE_STARTS | field_values(self.model)
        start = self.fixed | {each.name: usual[each.name] for each in self.free}
        own = [each for each in self.free if each in parameters_of(self.model)]
        if isinstance(self.model, InternalModel):  # Its noises' SDs go up and down together.
            scaled = (
                {p.name: start[p.name] * f ** (1 / p.power) for p in own} for f in _NOISE_FACTORS
            )
            points = list(scaled) if own else [{}]
        else:
            units = spread_evenly(_STARTS_A_PARAMETER * len(own), len(own))
            points = [{}, *(values_at(own, row) for row in units)]
        free = {each.name for each in self.free}
        shifts = [each for each in self.shifts if each.keys() <= free] or [{}]
        return [start | point | shift for point in points for shift in shifts]

    def with_model(self, model: Model) -> "Candidate":
        """The same, starting from another model. Noisy physics keeps its further parameters."""
        if type(model) is type(self.model):
            values = field_values(model)
            names = _RESPONSE_STARTS.keys() | {k for k, v in values.items() if v is not None}
            names -= {"sd_scale"} if values.get("prior_sd", 0) is None else set()
            return replace(self, model=model, free=tuple(p for p in self.free if p.name in names))
        of_response = [each for each in self.free if each.name in _RESPONSE_FIELDS]
        return replace(self, model=model, free=(*parameters_of(model), *of_response))

    @property
    def names(self) -> list[str]:
        """Of all that could be fixed."""
        return [*field_values(self.model), *self.family.parameters, *_RESPONSE_FIELDS, *self.terms]


def choose_candidates(
    candidates: list[Candidate],
    people: People,
    rules: Sequence[RuleLike],
    model: Model | None,
    fixed: Mapping[str, Any],
) -> list[Candidate]:
    """The default `candidates`, or those that the user names, with the usual ones as rivals."""
    if people.has_timed_choices:
        candidates = _timed_candidates(candidates[0], people)
    if rules or model is not None:
        candidates = _named_candidates(candidates[0], people, rules, model)
    # A rival's rule is not the user's to hold, or it would pass for the rule that they named.
    lists = (each.names if each.eligible else field_values(each.model) for each in candidates)
    known = dict.fromkeys(name for names in lists for name in names)
    for name in fixed:
        check_choice("a fixed parameter", name, known)
    for each in candidates:
        if twice := [name for name in each.names if each.names.count(name) > 1]:
            raise InputError(f"{each.name} has two parameters named {twice[0]}; rename one.")
    return [
        replace(
            each,
            free=tuple(own for own in each.free if own.name not in fixed),
            fixed={name: value for name, value in fixed.items() if name in each.names},
        )
        for each in candidates
    ]


def usual_candidates(task: Task[Any], model: Model, *more: Parameter) -> list[Candidate]:
    """The built-in families, with the model's declared parameters and any `more` free."""
    by_votes = task.answer.by_votes
    free = *parameters_of(model), *more, LAPSE if by_votes else MOTOR_SD
    families = [
        family_of(each, task)
        for each in (["sprt", "fixed", "optimal"] if by_votes else ["fixed:1"])
    ]
    return [Candidate(each.name, model, free, each) for each in families]


def _timed_candidates(usual: Candidate, people: People) -> list[Candidate]:
    """The usual model with each family. The likelihood has a response model of its own."""
    task = people.task
    free = tuple(each for each in usual.free if each.name not in _RESPONSE_FIELDS)
    names = [*PARAMETERS, PRACTICE, *people.stimuli.time_covariates()]
    terms = tuple(name for name in names if name not in _RESPONSE_FIELDS)
    families = (family_of(name, task) for name in _TIMED_FAMILIES)
    return [replace(usual, name=f.name, family=f, free=free, terms=terms) for f in families]


def _named_candidates(
    usual: Candidate, people: People, rules: Sequence[RuleLike], model: Model | None
) -> list[Candidate]:
    named: dict[str, Family] = {}
    for rule in [each for index, each in enumerate(rules) if each not in rules[:index]]:
        family = family_of(rule, people.task)
        names = chain([family.name], (f"{family.name} ({number})" for number in count(2)))
        named[next(name for name in names if name not in named)] = family
    # The usual family goes first, since an optimum is solved under the noise that it finds.
    families = {usual.family.name: usual.family} | named
    bases = [usual if model is None else usual.with_model(model)]
    if type(bases[0].model) is not type(usual.model):
        bases.append(usual)
    return [
        replace(
            base,
            name=f"{name} with {_model_name(base.model)}" if len(bases) > 1 else name,
            family=family,
            eligible=base is bases[0] and (name in named or not named),
        )
        for base in bases
        for name, family in families.items()
    ]


def _model_name(model: Model) -> str:
    return "noisy physics" if type(model) is InternalModel else type(model).__name__
