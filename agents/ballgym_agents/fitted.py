"""A model file as an agent, and the forms in which its [policy] holds a rule."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ballgym.arrays import Bools, Floats, Ints
from ballgym.envs.settings import SIMULATION_LIMIT, Settings
from ballgym.errors import InputError, check_count, check_number, naming
from ballgym.evaluation.policies import mix, sample_categorical
from ballgym.evaluation.walk import Walk
from ballgym.parameters import CLASS, build, find_class, stored_values, subclasses
from ballgym.physics.model import ModelFile, load_model
from ballgym.tasks.base import DEFAULT_TASK, get_task
from ballgym_agents.built_in import SPRT, FixedSamples
from ballgym_agents.rules import Rule, VoteRule, walk_rules

STAND_IN = "same_as"
"""The key of a rule of ours that acts as a user's class does, and so serves without it."""

CHECKSUM = "checksum"
"""The key of a number that changes with what a user's class does."""

_COMPARED_UP_TO = 50


@dataclass(frozen=True)
class MovingThresholds(VoteRule):
    """SPRT with a threshold for each count of simulations. The last of a list holds from then on.

    If both thresholds are met, the answer is yes ("in").
    """

    threshold_in: Sequence[int]
    threshold_miss: Sequence[int]

    def __post_init__(self) -> None:
        for levels in (self.threshold_in, self.threshold_miss):
            if not isinstance(levels, list | tuple) or not levels:
                raise InputError(f"A moving threshold is {levels!r}; give a list of whole numbers.")
            for each in levels:
                check_count("a threshold", each, -SIMULATION_LIMIT - 1, SIMULATION_LIMIT + 1)

    @classmethod
    def like(cls, stops: Walk) -> "MovingThresholds":
        """The lowest leads at which another rule gives each answer. The two may yet differ."""
        lowest = np.tile(np.arange(1, stops.n[-1] + 2), (2, 1))
        for answer, lead in enumerate([stops.no - stops.yes, stops.yes - stops.no]):
            given = stops.share[:, answer] > 0
            np.minimum.at(lowest[answer], stops.n[given], lead[given])
        return cls(lowest[1].tolist(), lowest[0].tolist())

    def stop(self, yes: Ints, no: Ints, n: Ints) -> Bools:
        met: Bools = np.logical_or(*self._met(yes, no, n))
        return met

    def answer(self, yes: Ints, no: Ints, n: Ints) -> Floats:
        return np.select(self._met(yes, no, n), [1, 0], np.asarray(super().answer(yes, no, n)))

    def _met(self, yes: Ints, no: Ints, n: Ints) -> list[Bools]:
        leads = (yes - no, self.threshold_in), (no - yes, self.threshold_miss)
        return [lead >= np.take(levels, n, mode="clip") for lead, levels in leads]


@dataclass(frozen=True, repr=False)
class ListedStops(VoteRule):
    """Stops in the states of a text. Each is four numbers: yes, no, n and the chance of yes."""

    stops: str

    @classmethod
    def like(cls, stops: Walk) -> "ListedStops":
        rows = zip(
            stops.yes, stops.no, stops.n, stops.share[:, 1] / stops.share.sum(1), strict=True
        )
        return cls("; ".join(f"{yes} {no} {n} {chance:g}" for yes, no, n, chance in rows))

    def __post_init__(self) -> None:
        try:
            len(self._table)
        except (ValueError, AttributeError):
            raise InputError(
                "stops must hold four numbers a state, with ; between states."
            ) from None

    def stop(self, yes: Ints, no: Ints, n: Ints) -> Bools:
        codes, _ = self._table
        past_the_list: Bools = _code(0 * n, 0 * n, n) > codes[-1]
        return np.isin(_code(yes, no, n), codes) | past_the_list

    def answer(self, yes: Ints, no: Ints, n: Ints) -> Floats:
        codes, chances = self._table
        places = np.searchsorted(codes, _code(yes, no, n)).clip(max=len(codes) - 1)
        listed = codes[places] == _code(yes, no, n)
        return np.where(listed, chances[places], np.asarray(super().answer(yes, no, n)))

    @cached_property
    def _table(self) -> tuple[Ints, Floats]:
        yes, no, n, chances = np.array([each.split() for each in self.stops.split(";")], float).T
        codes = _code(*np.array([yes, no, n], np.int64))
        return np.sort(codes), chances[np.argsort(codes)]


def _code(yes: Ints, no: Ints, n: Ints) -> Ints:
    return (n * (SIMULATION_LIMIT + 1) + yes) * (SIMULATION_LIMIT + 1) + no


class FittedAgent:
    """A model file as an agent. If it holds several policies, each episode follows one of them."""

    observation = "evidence"
    reads_any_observation = True

    def __init__(self, file: ModelFile, name: str = "the fitted model") -> None:
        self.name = name
        self.file = file
        self.model = load_model(file)
        with naming(name):
            self.task = get_task(file.task) if file.task else None
            self.shares = _read_shares(file)
            tie = get_task(file.task or DEFAULT_TASK).answer.tie
            self.rules = [rule_from_table(table, tie) for table in file.policies or [file.policy]]
        self._generator = np.random.default_rng(0)
        self._episode_draws = np.zeros(0)

    def __repr__(self) -> str:
        return self.name

    def for_settings(self, settings: Settings) -> "FittedAgent":
        """Return a copy whose rules know their task and their cap."""
        known = copy(self)
        known.rules = [rule.for_settings(settings) for rule in self.rules]
        return known

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Floats]:
        """Return the actions, and as the state the draws that chose each episode's policy.

        With no `episode_start`, an episode is taken to start where it shows no simulation.
        """
        batch = np.asarray(observation)
        observations = np.atleast_2d(batch)
        if episode_start is None:
            episode_start = self.rules[0].simulations_in(observations) == 0
        previous = self._episode_draws if state is None else state
        draws = self._generator.random(len(observations))
        if len(previous) == len(draws):
            draws = np.where(episode_start, draws, previous)
        self._episode_draws = draws

        by_policy = [rule.action_probabilities(observations) for rule in self.rules]
        probabilities = mix(by_policy, self.shares, draws)
        actions = sample_categorical(probabilities, self._generator.random(len(draws)))
        return actions.reshape(batch.shape[:-1]), draws


def _read_shares(file: ModelFile) -> tuple[float, ...]:
    """Return the share of people who follow each of the file's policies."""
    shares = file.response.get("shares", ())
    if not isinstance(shares, list | tuple) or len(shares) != len(file.policies):
        raise InputError("[response] needs one of shares for each of the [[policies]].")
    checked = tuple(check_number("a share", share, 0, 1) for share in shares)
    if checked and sum(checked) == 0:
        raise InputError("shares are all 0; give some policy a share of the people.")
    return checked or (1.0,)


def rules_of(agent: object) -> Sequence[Any]:
    """Return the rules that a model file's people follow, or else the agent alone."""
    return agent.rules if isinstance(agent, FittedAgent) else [agent]


def rule_to_table(rule: Rule, stand_in: Rule | None = None) -> dict[str, Any]:
    """Of a rule whose values cannot be stored, only the stand-in is kept."""
    other = rule_to_table(stand_in) if stand_in else {}
    if (values := stored_values(rule)) is None:
        return other
    if type(rule) in (SPRT, MovingThresholds, FixedSamples, ListedStops):  # Their keys name them.
        return values
    proof = {STAND_IN: other} if other else {} if rule.is_built_in else {CHECKSUM: rule.checksum}
    return {CLASS: type(rule).__name__} | values | proof


def rule_from_table(table: Mapping[str, Any], tie: float) -> Rule:
    values = dict(table)
    if CLASS in values:
        name, stand_in, checksum = (values.pop(key, None) for key in (CLASS, STAND_IN, CHECKSUM))
        stored = rule_from_table(stand_in, tie) if isinstance(stand_in, Mapping) else None
        if stored and str(name) not in subclasses(Rule):
            return stored
        rule: Rule = build(find_class(Rule, name), values)
        same = not isinstance(checksum, float) or np.isclose(checksum, rule.checksum, 1e-7)
        if not same or (stored and not _act_alike(rule, stored, tie)):
            fix = ", or leave the class out to use the policy as it was stored" * bool(stored)
            raise InputError(
                f"the class {name} no longer does what it did when this was fitted; fit it "
                f"again, or put its old code back{fix}."
            )
        return rule
    if values.keys() == {"threshold_in", "threshold_miss"}:
        moving = any(isinstance(each, list) for each in values.values())
        return MovingThresholds(**values) if moving else SPRT(**values)
    if values.keys() in ({"samples"}, {"stops"}):
        return FixedSamples(**values) if "samples" in values else ListedStops(**values)
    raise InputError(
        f"[policy] has {', '.join(values) or 'nothing'}; to be an agent it needs threshold_in "
        "and threshold_miss (two choices), samples (catch task) or a class. For its physics alone, "
        "pass the file as --model."
    )


def _act_alike(one: Any, other: Any, tie: float) -> bool:
    if not isinstance(one, VoteRule) or not isinstance(other, VoteRule):
        return False
    walks = walk_rules([one, other], _COMPARED_UP_TO, tie, undecided=True)
    return walks[0].signature == walks[1].signature
