"""The forms in which a model file's [policy] holds a fitted rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ballgym.arrays import Bools, Floats, Ints
from ballgym.envs.state import SIMULATION_LIMIT
from ballgym.errors import InputError, check_count
from ballgym.evaluation.walk import Walk
from ballgym.parameters import CLASS, build, find_class, stored_values, subclasses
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
            for level in levels:
                check_count("a threshold", level, -SIMULATION_LIMIT - 1, SIMULATION_LIMIT + 1)

    @classmethod
    def like(cls, stops: Walk) -> "MovingThresholds":
        """Return the lowest leads at which another rule answers. The two rules may yet differ."""
        says_no, says_yes = stops.share.T > 0
        lead = stops.yes - stops.no
        return cls(_lowest_by_count(lead, says_yes, stops), _lowest_by_count(-lead, says_no, stops))

    def stop(self, yes: Ints, no: Ints, n: Ints) -> Bools:
        return _meets(yes - no, self.threshold_in, n) | _meets(no - yes, self.threshold_miss, n)

    def answer(self, yes: Ints, no: Ints, n: Ints) -> Floats:
        meets_yes = _meets(yes - no, self.threshold_in, n)
        meets_no = _meets(no - yes, self.threshold_miss, n)
        by_majority = np.asarray(super().answer(yes, no, n))
        return np.select([meets_yes, meets_no], [1, 0], by_majority)


def _meets(lead: Ints, levels: Sequence[int], n: Ints) -> Bools:
    met: Bools = lead >= np.take(levels, n, mode="clip")
    return met


def _lowest_by_count(lead: Ints, chosen: Bools, stops: Walk) -> list[int]:
    """Return the lowest lead of the chosen states at each count, or one that cannot be reached."""
    lowest = np.arange(stops.n[-1] + 1) + 1
    np.minimum.at(lowest, stops.n[chosen], lead[chosen])
    levels: list[int] = lowest.tolist()
    return levels


class _StopTable(NamedTuple):
    """The states in which a rule stops, as sorted codes, with the probability of yes in each."""

    codes: Ints
    says_yes: Floats
    last_count: int


@dataclass(frozen=True, repr=False)
class ListedStops(VoteRule):
    """Stops in the states that a text lists, each as four numbers: yes, no, n and P(yes)."""

    stops: str

    @classmethod
    def like(cls, stops: Walk) -> "ListedStops":
        """Return the rule that stops where another does."""
        says_yes = stops.share[:, 1] / stops.share.sum(axis=1)
        states = zip(stops.yes, stops.no, stops.n, says_yes, strict=True)
        return cls("; ".join(f"{yes} {no} {n} {p_yes:g}" for yes, no, n, p_yes in states))

    def __post_init__(self) -> None:
        try:
            _ = self._table
        except (ValueError, AttributeError):
            raise InputError(
                "stops must hold four numbers a state, with ; between states."
            ) from None

    def stop(self, yes: Ints, no: Ints, n: Ints) -> Bools:
        is_listed = np.isin(_state_code(yes, no, n), self._table.codes)
        return is_listed | (n > self._table.last_count)

    def answer(self, yes: Ints, no: Ints, n: Ints) -> Floats:
        table = self._table
        codes = _state_code(yes, no, n)
        places = np.searchsorted(table.codes, codes).clip(max=len(table.codes) - 1)
        by_majority = np.asarray(super().answer(yes, no, n))
        return np.where(table.codes[places] == codes, table.says_yes[places], by_majority)

    @cached_property
    def _table(self) -> _StopTable:
        rows = [state.split() for state in self.stops.split(";")]
        yes, no, n, says_yes = np.array(rows, float).T
        codes = _state_code(yes.astype(np.int64), no.astype(np.int64), n.astype(np.int64))
        order = np.argsort(codes)
        return _StopTable(codes[order], says_yes[order], int(n.max()))


def _state_code(yes: Ints, no: Ints, n: Ints) -> Ints:
    """Return one number for each state, with the three counts as its digits."""
    base = SIMULATION_LIMIT + 1
    return (n * base + yes) * base + no


_KNOWN_BY_THEIR_KEYS = (SPRT, MovingThresholds, FixedSamples, ListedStops)


def rule_to_table(rule: Rule, stand_in: Rule | None = None) -> dict[str, Any]:
    """Return a rule as a [policy] table. If its values cannot be stored, only the stand-in is."""
    values = stored_values(rule)
    if values is None:
        return rule_to_table(stand_in) if stand_in else {}
    if type(rule) in _KNOWN_BY_THEIR_KEYS:
        return values
    table: dict[str, Any] = {CLASS: type(rule).__name__, **values}
    if stand_in:
        table[STAND_IN] = rule_to_table(stand_in)
    elif not rule.is_built_in:
        table[CHECKSUM] = rule.checksum
    return table


def rule_from_table(table: Mapping[str, Any], tie: float) -> Rule:
    """Return the rule that a [policy] table holds. `tie` is that of the file's task."""
    if CLASS in table:
        return _rule_of_a_class(table, tie)
    if table.keys() == {"threshold_in", "threshold_miss"}:
        are_moving = any(isinstance(threshold, list) for threshold in table.values())
        return MovingThresholds(**table) if are_moving else SPRT(**table)
    if table.keys() == {"samples"}:
        return FixedSamples(**table)
    if table.keys() == {"stops"}:
        return ListedStops(**table)
    raise InputError(
        f"[policy] has {', '.join(table) or 'nothing'}; to be an agent it needs threshold_in "
        "and threshold_miss (two choices), samples (catch task) or a class. For its physics alone, "
        "pass the file as --model."
    )


def _rule_of_a_class(table: Mapping[str, Any], tie: float) -> Rule:
    """Return the rule of the class that a table names, or its stand-in if that is not defined."""
    values = dict(table)
    name = values.pop(CLASS)
    checksum = values.pop(CHECKSUM, None)
    stand_in_table = values.pop(STAND_IN, None)
    stand_in = None
    if isinstance(stand_in_table, Mapping):
        stand_in = rule_from_table(stand_in_table, tie)
        if str(name) not in subclasses(Rule):
            return stand_in

    rule: Rule = build(find_class(Rule, name), values)
    changed = f"the class {name} no longer does what it did when this was fitted; fit it again"
    if stand_in is not None and not _act_alike(rule, stand_in, tie):
        raise InputError(
            f"{changed}, or put its old code back, or leave the class out to use the policy as it "
            "was stored."
        )
    if isinstance(checksum, float) and not np.isclose(checksum, rule.checksum, rtol=1e-7):
        raise InputError(f"{changed}, or put its old code back.")
    return rule


def _act_alike(rule: Rule, other: Rule, tie: float) -> bool:
    if not isinstance(rule, VoteRule) or not isinstance(other, VoteRule):
        return False
    stops, other_stops = walk_rules([rule, other], _COMPARED_UP_TO, tie, undecided=True)
    return stops.signature == other_stops.signature
