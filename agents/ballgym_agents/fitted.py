"""A model file as an agent: its [policy] stops, and its [response] shapes the answer."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.errors import InputError
from ballgym.parameters import CLASS, build, find_class, stored_values, subclasses
from ballgym.physics.model_file import ModelFile, load_model
from ballgym.response.model import Response
from ballgym.tasks.registry import DEFAULT_TASK, get_task
from ballgym_agents.batch_agent import BatchAgent
from ballgym_agents.fixed import FixedSamples
from ballgym_agents.rules import Rule, VoteRule, walk_rules
from ballgym_agents.sprt import SPRT
from ballgym_agents.thresholds import ListedStops, MovingThresholds

STAND_IN = "same_as"
"""The key of a rule of ours that acts as a user's class does, and so serves without it."""

CHECKSUM = "checksum"
"""The key of a number that changes with what a user's class does."""

_COMPARED_UP_TO = 50
_KNOWN_BY_KEYS = (SPRT, MovingThresholds, FixedSamples, ListedStops)


class FittedAgent(BatchAgent):
    """If its people follow several policies, each episode is played by one of them."""

    def __init__(self, file: ModelFile, name: str = "the fitted model") -> None:
        self.name, self.file, self.model = name, file, load_model(file)
        self._generator, self._follows = np.random.default_rng(0), np.zeros(0, int)
        try:
            self.response = Response.from_table(file.response)
            for each in (self.response, *map(self.response.in_condition, self.response.conditions)):
                if len(file.policies) != len(each.shares):
                    raise InputError("[response] needs one of shares for each of the [[policies]].")
            tie = getattr(get_task(file.task or DEFAULT_TASK), "tie", 0.5)
            self.rules = [rule_from_table(each, tie) for each in file.policies or [file.policy]]
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    def __repr__(self) -> str:
        return self.name

    def act(self, observations: Floats) -> Ints:
        shares, count = np.array(self.response.shares or [1]), len(observations)
        drawn = self._generator.choice(len(shares), count, p=shares / shares.sum())
        under_way = observations[:, :2].any(axis=1) & (len(self._follows) == count)
        self._follows = np.where(under_way, np.resize(self._follows, count), drawn)
        actions = np.array([each.act(observations) for each in self.rules])
        return actions[self._follows, np.arange(count)]


def rule_to_table(rule: Rule, stand_in: Rule | None = None) -> dict[str, Any]:
    """Of a rule whose values cannot be stored, only the stand-in is kept."""
    other = rule_to_table(stand_in) if stand_in else {}
    if (values := stored_values(rule)) is None:
        return other
    if type(rule) in _KNOWN_BY_KEYS:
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
