"""The candidates that a fit chooses among. Each is a model of simulation and a family of rules."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ballgym.data.people import People
from ballgym.errors import InputError, check_choice
from ballgym.fitting.families import Family, RuleLike, family_of, spread_evenly, values_at
from ballgym.fitting.policies import Values, rule_kind
from ballgym.parameters import Parameter, field_values, parameters_of
from ballgym.physics.model import Model
from ballgym.response.density import PARAMETERS, PRACTICE
from ballgym.response.model import Response
from ballgym.tasks.base import Task
from ballgym.tasks.models import InternalModel

PHYSICS_NOISES = parameters_of(InternalModel)
"""The four noises of the built-in physics."""

_RESPONSE_FIELDS = ("beta_ms", "lapse", "lapse_per_bounce", "motor_sd")
_RESPONSE_STARTS = {"lapse": 0.1, "lapse_per_bounce": 0.05, "motor_sd": 30.0}
_TIMED_FAMILIES = ("sprt", "capped", "fixed", "optimal")
_NOISE_FACTORS = (0.5, 0.75, 1, 1.5, 3)
_STARTS_A_PARAMETER = 8


@dataclass(frozen=True)
class Candidate:
    """A model, a family of rules and a response model, with some of their parameters free.

    Attributes:
        model: Where the search starts, and the values of what is not free.
        free: Fields of the model, or of the response model. The family knows its own.
        variations: Values that are each tried at every starting point.
        eligible: Whether it can be chosen, or is there only as a rival.
        fixed: The values that the user holds, by name.
        terms: The response model's further parameters, where it is fitted to timed choices.
    """

    name: str
    model: Model
    free: tuple[Parameter, ...]
    family: Family
    variations: tuple[Values, ...] = ({},)
    eligible: bool = True
    fixed: Values = field(default_factory=dict)
    terms: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        """The names of all the parameters that could be fixed."""
        return [*field_values(self.model), *self.family.parameters, *_RESPONSE_FIELDS, *self.terms]

    def of_the_model(self, values: Values) -> Values:
        """Return those of some values that are fields of the model."""
        names = field_values(self.model)
        return {name: value for name, value in values.items() if name in names}

    def model_at(self, values: Values) -> Model:
        """Return the model, with those of the values that are its own."""
        changes = self.of_the_model(values)
        return replace(self.model, **changes) if changes else self.model  # type: ignore[type-var]

    def response_at(self, values: Values) -> Response:
        """Return the response model that has those of the values that are its own."""
        return Response(**{name: values[name] for name in _RESPONSE_FIELDS if name in values})

    def starts(self) -> list[Values]:
        """Return the points from which a search begins. Each also holds what is fixed."""
        usual = _RESPONSE_STARTS | field_values(self.model)
        free_values = {parameter.name: usual[parameter.name] for parameter in self.free}
        variations = [values for values in self.variations if values.keys() <= free_values.keys()]
        return [
            self.fixed | free_values | point | variation
            for point in self._model_starts()
            for variation in variations or [{}]
        ]

    def _model_starts(self) -> list[Values]:
        """Return some values of the model's free parameters, spread over what is plausible."""
        free = [parameter for parameter in self.free if parameter in parameters_of(self.model)]
        if not free:
            return [{}]
        if isinstance(self.model, InternalModel):
            return [scaled_noise(self.model, free, factor) for factor in _NOISE_FACTORS]
        units = spread_evenly(_STARTS_A_PARAMETER * len(free), len(free))
        return [{}, *(values_at(free, row) for row in units)]

    def with_model(self, model: Model) -> "Candidate":
        """Return this candidate with a search that starts from another model."""
        of_response = [parameter for parameter in self.free if parameter.name in _RESPONSE_FIELDS]
        if type(model) is not type(self.model):
            return replace(self, model=model, free=(*parameters_of(model), *of_response))
        # A model of the same class keeps its free parameters, but for those that it turns off.
        off = {name for name, value in field_values(model).items() if value is None}
        if "prior_sd" in off:  # `sd_scale` only weighs the samples against the prior.
            off.add("sd_scale")
        free = tuple(parameter for parameter in self.free if parameter.name not in off)
        return replace(self, model=model, free=free)

    def holding(self, fixed: Mapping[str, Any]) -> "Candidate":
        """Return this candidate with those of the `fixed` parameters that it has held."""
        free = tuple(parameter for parameter in self.free if parameter.name not in fixed)
        held = {name: value for name, value in fixed.items() if name in self.names}
        return replace(self, free=free, fixed=held)


def scaled_noise(model: Model, noises: Sequence[Parameter], factor: float) -> Values:
    """Return the values of some noises when the SD of each is multiplied by a factor.

    A parameter raised to its `power` is on the scale of an SD, even if it is a concentration.
    """
    return {
        noise.name: getattr(model, noise.name) * factor ** (1 / noise.power) for noise in noises
    }


def choose_candidates(
    candidates: list[Candidate],
    people: People,
    rules: Sequence[RuleLike],
    model: Model | None,
    fixed: Mapping[str, Any],
) -> list[Candidate]:
    """Return the default `candidates`, or those that the user names with the usual as rivals."""
    if people.has_timed_choices:
        candidates = _timed_candidates(candidates[0], people)
    if rules or model is not None:
        candidates = _named_candidates(candidates[0], people, rules, model)
    _check_names(candidates, fixed)
    return [candidate.holding(fixed) for candidate in candidates]


def usual_candidates(task: Task[Any], model: Model, *more: Parameter) -> list[Candidate]:
    """Return the built-in families, with the model's declared parameters and any `more` free."""
    kind = rule_kind(task)
    free = (*parameters_of(model), *more, kind.response_noise)
    families = [family_of(name, task) for name in kind.usual_rules]
    return [Candidate(family.name, model, free, family) for family in families]


def _check_names(candidates: Sequence[Candidate], fixed: Mapping[str, Any]) -> None:
    """Refuse a fixed parameter that no candidate has, and two parameters that share a name."""
    known: list[str] = []
    for candidate in candidates:
        # A rival's rule is not the user's to hold, or it would pass for the rule that they named.
        known += candidate.names if candidate.eligible else field_values(candidate.model)
    for name in fixed:
        check_choice("a fixed parameter", name, dict.fromkeys(known))
    for candidate in candidates:
        for name in candidate.names:
            if candidate.names.count(name) > 1:
                raise InputError(f"{candidate.name} has two parameters named {name}; rename one.")


def _timed_candidates(usual: Candidate, people: People) -> list[Candidate]:
    """Return the usual model with each family. The likelihood fits the response model itself."""
    free = tuple(parameter for parameter in usual.free if parameter.name not in _RESPONSE_FIELDS)
    names = [*PARAMETERS, PRACTICE, *people.stimuli.time_covariates()]
    terms = tuple(name for name in names if name not in _RESPONSE_FIELDS)
    families = [family_of(name, people.task) for name in _TIMED_FAMILIES]
    return [
        replace(usual, name=family.name, family=family, free=free, terms=terms)
        for family in families
    ]


def _named_candidates(
    usual: Candidate, people: People, rules: Sequence[RuleLike], model: Model | None
) -> list[Candidate]:
    """Return the user's rules with the user's model, and as rivals the usual rule and model."""
    named = _named_families(rules, people.task)
    # The usual family goes first, since an optimum is solved under the noise that it finds.
    families = {usual.family.name: usual.family} | named
    wanted = usual if model is None else usual.with_model(model)
    bases = [wanted] if type(wanted.model) is type(usual.model) else [wanted, usual]

    candidates = []
    for base in bases:
        for name, family in families.items():
            eligible = base is wanted and (name in named or not named)
            title = f"{name} with {_model_name(base.model)}" if len(bases) > 1 else name
            candidates.append(replace(base, name=title, family=family, eligible=eligible))
    return candidates


def _named_families(rules: Sequence[RuleLike], task: Task[Any]) -> dict[str, Family]:
    """Return the family of each distinct rule. Those that share a name are numbered."""
    families: dict[str, Family] = {}
    for index, rule in enumerate(rules):
        if rule in rules[:index]:
            continue
        family = family_of(rule, task)
        name = family.name
        number = 1
        while name in families:
            number += 1
            name = f"{family.name} ({number})"
        families[name] = family
    return families


def _model_name(model: Model) -> str:
    return "noisy physics" if type(model) is InternalModel else type(model).__name__
