"""A policy: one rule with all its parameters set, and how it behaves on any stimulus."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ballgym.arrays import Floats
from ballgym.envs.settings import Settings
from ballgym.errors import InputError
from ballgym.evaluation.walk import Walk
from ballgym.parameters import Parameter
from ballgym.tasks.answers import ChoiceAnswer, PlaceAnswer
from ballgym.tasks.base import Task, has_own
from ballgym.tasks.models import InternalModel
from ballgym_agents.built_in import SPRT, CappedSPRT, FixedN, FixedSamples, SymmetricSPRT
from ballgym_agents.fitted import ListedStops, MovingThresholds, rule_to_table
from ballgym_agents.rules import PlaceRule, Rule, VoteRule, walk_rules

Values = dict[str, Any]
"""The values of some parameters, by name."""

LAPSE = Parameter("lapse", 0, 0.8)
MOTOR_SD = Parameter("motor_sd", 0, 150)

_SAMPLE_SDS = np.geomspace(2, 600, 24)
_SEQUENCES = 200


@dataclass(frozen=True, eq=False)
class Averaging:
    """How much a rule for a place narrows its answer by averaging samples.

    The mean of normal samples is independent of their spread. So whenever a rule stops, its answer
    has the samples' own mean, and their variance divided by the number n of samples.

    Attributes:
        mean_inverse_count: The mean of 1 / n, for samples with each of `_SAMPLE_SDS`.
    """

    mean_inverse_count: Floats

    @classmethod
    def of(cls, rule: PlaceRule, cap: int) -> "Averaging":
        """Return that of a rule, by Monte Carlo over some fixed sequences of samples."""
        errors = np.multiply.outer(_SAMPLE_SDS, _standard_errors(cap))  # [SD, sequence, count]
        counts = np.broadcast_to(np.arange(cap + 1), errors.shape)
        stops = rule.on_samples(counts.ravel(), errors.ravel()).reshape(errors.shape)
        if stops[..., 0].any():
            raise InputError(f"{rule} can stop with no sample, and so with no place to fit.")
        stops[..., -1] = 1
        still_going = np.cumprod(1 - stops, axis=2)
        ends = -np.diff(still_going, axis=2)
        return cls((ends / counts[..., 1:]).sum(axis=2).mean(axis=1))

    @property
    def signature(self) -> bytes:
        """A key that is the same for rules that behave the same."""
        return self.mean_inverse_count.round(6).tobytes()

    def answer_sd(self, sample_sd: Floats) -> Floats:
        """Return the SD of the rule's answer, given that of one sample."""
        return sample_sd * np.sqrt(np.interp(sample_sd, _SAMPLE_SDS, self.mean_inverse_count))


@cache
def _standard_errors(cap: int) -> Floats:
    """Return the standard error after 0 to `cap` standard normal samples, as [sequence, count]."""
    samples = np.random.default_rng(0).standard_normal((_SEQUENCES, cap))
    counts = np.arange(1, cap + 1)
    squares = np.cumsum(samples**2, axis=1) - np.cumsum(samples, axis=1) ** 2 / counts
    variances = squares.clip(0) / (counts - 1).clip(1)
    return np.pad(np.sqrt(variances / counts), [(0, 0), (1, 0)])


@dataclass(frozen=True, eq=False)
class Policy:
    """One way of stopping.

    Attributes:
        values: The parameters that give it.
        agent: The rule or the trained agent itself.
        stops: Where it stops, or for a task whose answer is a place, how much it averages.
        same_within: For each parameter, the lowest and highest values found to give it too.
    """

    values: Values
    agent: Any
    stops: Walk | Averaging
    same_within: dict[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def walk(self) -> Walk:
        """The counts of votes at which a two-choice policy stops."""
        assert isinstance(self.stops, Walk)
        return self.stops

    @property
    def name(self) -> str:
        """The agent's name, with long decimals rounded, and any cost."""
        name = re.sub(r"\d+\.\d{4,}", lambda number: f"{float(number[0]):.3g}", str(self.agent))
        if "cost" in self.values:
            name += f" at cost {self.values['cost']:g}"
        return name

    def table(self, settings: Settings) -> dict[str, Any]:
        """Return its [policy] in a model file. A trained network has none."""
        rule = self.agent
        if isinstance(rule, SymmetricSPRT):
            rule = SPRT(rule.threshold)
        if isinstance(rule, SPRT | CappedSPRT | FixedN | PlaceRule):
            return rule_to_table(rule)
        if not isinstance(rule, VoteRule):
            return {}
        stand_in = _stand_in(rule, settings)
        if rule.is_built_in and stand_in:
            return rule_to_table(stand_in)
        return rule_to_table(rule, stand_in)


def _stand_in(rule: VoteRule, settings: Settings) -> VoteRule | None:
    """Return a built-in rule that stops just where this one does, so that a file needs no code."""
    # A user's class may later run under another model, whose simulations can be undecided.
    undecided = can_be_undecided(settings) or not rule.is_built_in
    (walk,) = walks_of([rule], settings, undecided)
    options: list[VoteRule] = [MovingThresholds.like(walk), ListedStops.like(walk)]
    for option, its_walk in zip(options, walks_of(options, settings, undecided), strict=True):
        if its_walk.signature == walk.signature:
            return option
    return None


def can_be_undecided(settings: Settings) -> bool:
    """Return whether the model, at any of its values, could leave a simulation with no vote."""
    return settings.task.answer.shows_undecided or type(settings.model) is not InternalModel


def walks_of(rules: Sequence[Any], settings: Settings, undecided: bool | None = None) -> list[Walk]:
    """Return where each rule for votes stops."""
    task = settings.task
    if undecided is None:
        undecided = can_be_undecided(settings)
    walks = walk_rules(rules, settings.max_simulations, task.answer.tie, undecided=undecided)
    if has_own(task, "mirror"):  # People saw the two answers swapped at random.
        # A rule for votes sees nothing else, so on the mirrored stimuli its walk is the same one.
        return [walk.blind(mirrored=walk) for walk in walks]
    return walks


def _averagings_of(rules: Sequence[Any], settings: Settings) -> list[Averaging]:
    return [Averaging.of(rule, settings.max_simulations) for rule in rules]


class RuleKind(NamedTuple):
    """What fitting a rule means for one kind of answer.

    Attributes:
        stops_of: Gives the `Policy.stops` of each of some rules.
        fixed_rule: The class that takes a fixed number of simulations.
        usual_rules: What a fit to means chooses among by default.
        response_noise: The parameter of the response model that such a fit moves.
    """

    stops_of: Callable[[Sequence[Any], Settings], Sequence[Walk | Averaging]]
    fixed_rule: type[Rule]
    usual_rules: tuple[str, ...]
    response_noise: Parameter


_KINDS = {
    ChoiceAnswer: RuleKind(walks_of, FixedN, ("sprt", "fixed", "optimal"), LAPSE),
    PlaceAnswer: RuleKind(_averagings_of, FixedSamples, ("fixed:1",), MOTOR_SD),
}


def rule_kind(task: Task[Any]) -> RuleKind:
    """Return what fitting a rule means in a task."""
    return _KINDS[type(task.answer)]


def stops_of(rules: Sequence[Any], settings: Settings) -> Sequence[Walk | Averaging]:
    """Return the `Policy.stops` of each of some rules of one class."""
    a_few = rules[:: len(rules) // 4 + 1]
    if any(rule.tosses_coins(times=20) for rule in a_few):
        raise InputError(
            f"{type(rules[0]).__name__} draws random numbers, so it cannot be fitted; return the "
            "chance of stopping instead, and ballgym draws for it."
        )
    return rule_kind(settings.task).stops_of(rules, settings)
