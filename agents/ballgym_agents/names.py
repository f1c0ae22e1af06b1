"""Rules by name: "sprt:1,3", "fixed:5", or a user's "Collapsing:4,slope=0.2"."""

import math
from inspect import isabstract, signature
from typing import Any

from ballgym.errors import InputError
from ballgym.named_values import read_named, read_value
from ballgym.parameters import build, subclasses
from ballgym_agents.fixed import FixedN
from ballgym_agents.precision import Precision
from ballgym_agents.rules import Rule
from ballgym_agents.sprt import SPRT, CappedSPRT

SHORT_NAMES: dict[str, type[Rule]] = {
    "sprt": SPRT,
    "capped": CappedSPRT,
    "fixed": FixedN,
    "precision": Precision,
}


def rule_class(name: str) -> type[Rule] | None:
    """The built-in rule with this short name, or the class of this name that is defined by now."""
    kind = SHORT_NAMES.get(name) or subclasses(Rule).get(name)
    return None if kind is None or isabstract(kind) else kind


def named_rule(text: str) -> Rule | None:
    name, colon, arguments = (part.strip() for part in text.partition(":"))
    kind = rule_class(name)
    if kind is None or (name in SHORT_NAMES and not colon):
        return None
    return build(kind, read_arguments(kind, arguments, text) if colon else {})


def read_arguments(kind: type[Any], arguments: str, text: str) -> dict[str, Any]:
    """The numbers of "4,slope=0.2", by the names of a class's fields."""
    names = [each for each in signature(kind).parameters if each != "task"]
    parts = arguments.split(",")
    numbers = [read_value(each.rpartition("=")[2]) for each in parts]
    if len(parts) > len(names) or not all(map(_is_number, numbers)):
        raise InputError(
            f"{text!r} is unknown; after the colon give numbers for the first of "
            f"{', '.join(names)}, with commas between them."
        )
    return read_named(repr(text), parts, names)


def _is_number(value: Any) -> bool:
    """A larger whole number would overflow a count."""
    return type(value) in (int, float) and abs(value) < (1e9 if type(value) is int else math.inf)
