"""A model file as an agent: its [policy] stops, and its [response] shapes the answer."""

from collections.abc import Mapping
from typing import Any

from ballgym.arrays import Floats, Ints
from ballgym.errors import InputError
from ballgym.parameters import CLASS, build, find_class, stored_values, subclasses
from ballgym.physics.model_file import ModelFile, load_model
from ballgym.scoring.response import Response
from ballgym_agents.batch_agent import BatchAgent
from ballgym_agents.fixed import FixedSamples
from ballgym_agents.rules import Rule
from ballgym_agents.sprt import SPRT
from ballgym_agents.thresholds import ListedStops, MovingThresholds

STAND_IN = "same_as"
"""The key of a rule of ours that acts as a user's class does, and so serves without it."""

_KNOWN_BY_KEYS = (SPRT, MovingThresholds, FixedSamples, ListedStops)


class FittedAgent(BatchAgent):
    def __init__(self, file: ModelFile, name: str = "the fitted model") -> None:
        self.name, self.file, self.model = name, file, load_model(file)
        try:
            self.rule = rule_from_table(file.policy)
            self.rules = [rule_from_table(each) for each in file.policies]
            self.response = Response.from_table(file.response)
            if len(self.rules) != len(self.response.shares):
                raise InputError("[response] needs one of shares for each of the [[policies]].")
        except InputError as error:
            raise InputError(f"{name}: {error}") from None

    def __repr__(self) -> str:
        return self.name

    def act(self, observations: Floats) -> Ints:
        return self.rule.act(observations)


def rule_to_table(rule: Rule, stand_in: Rule | None = None) -> dict[str, Any]:
    """Of a rule whose values cannot be stored, only the stand-in is kept."""
    other = rule_to_table(stand_in) if stand_in else {}
    if (values := stored_values(rule)) is None:
        return other
    named = {} if type(rule) in _KNOWN_BY_KEYS else {CLASS: type(rule).__name__}
    return named | values | ({STAND_IN: other} if other else {})


def rule_from_table(table: Mapping[str, Any]) -> Rule:
    values = dict(table)
    if CLASS in values:
        name, stand_in = values.pop(CLASS), values.pop(STAND_IN, None)
        if isinstance(stand_in, Mapping) and str(name) not in subclasses(Rule):
            return rule_from_table(stand_in)
        rule: Rule = build(find_class(Rule, name), values)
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
