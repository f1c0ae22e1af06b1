"""Rules by name: a built-in one such as "sprt:1,3", or a user's "Collapsing:4,slope=0.2"."""

import math
from inspect import isabstract, signature
from typing import Any

from ballgym.errors import InputError
from ballgym.parameters import build, subclasses
from ballgym.text_values import read_named, read_value
from ballgym_agents.built_in import SPRT, CappedSPRT, FixedN, Precision
from ballgym_agents.rules import Rule

SHORT_NAMES: dict[str, type[Rule]] = {
    "sprt": SPRT,
    "capped": CappedSPRT,
    "fixed": FixedN,
    "precision": Precision,
}


def rule_class(name: str) -> type[Rule] | None:
    """Return the built-in rule with this short name, or any class of rules with this name."""
    found = SHORT_NAMES.get(name) or subclasses(Rule).get(name)
    if found is None or isabstract(found):
        return None
    return found


def named_rule(text: str) -> Rule | None:
    """Return the rule that a text such as "sprt:1,3" stands for, or None if it names no rule."""
    name, colon, arguments = text.partition(":")
    name = name.strip()
    found = rule_class(name)
    if found is None:
        return None
    if colon:
        return build(found, read_arguments(found, arguments.strip(), text))
    if name in SHORT_NAMES:  # Without its numbers, a short name stands for a family.
        return None
    return build(found, {})


def read_arguments(kind: type[Any], arguments: str, text: str) -> dict[str, Any]:
    """Return the numbers of a text such as "4,slope=0.2", by the names of a class's fields."""
    names = [name for name in signature(kind).parameters if name != "task"]
    parts = arguments.split(",")
    values = [read_value(part.split("=")[-1]) for part in parts]
    if len(parts) > len(names) or not all(_is_number(value) for value in values):
        raise InputError(
            f"{text!r} is unknown; after the colon give numbers for the first of "
            f"{', '.join(names)}, with commas between them."
        )
    return read_named(repr(text), parts, names)


def _is_number(value: Any) -> bool:
    if type(value) is int:
        return abs(value) < 1e9  # A larger one would overflow a count.
    return type(value) is float and math.isfinite(value)
