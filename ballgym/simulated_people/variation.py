"""How simulated people differ from each other: in their rule, or in their response model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from ballgym.envs.settings import Settings
from ballgym.errors import InputError, check_choice
from ballgym.parameters import build, field_values
from ballgym.response.model import Response
from ballgym.scoring.respondent import Respondent
from ballgym.simulated_people.participants import Participants
from ballgym_agents.built_in import SPRT

Vary = Mapping[str, float | Sequence[float]]
"""For a parameter of the response model its SD, and for a field of the rule a list of values."""


@dataclass(frozen=True)
class Variation:
    """The `vary` argument of `export` and `power`, sorted by what it applies to.

    Attributes:
        sds: The SD between people of some parameters of the response model.
        rule_values: For each condition, the values that people have in some fields of its rule.
    """

    sds: dict[str, Any]
    rule_values: dict[str, dict[str, Any]]

    @classmethod
    def of(cls, vary: Vary, participants: Participants) -> "Variation":
        """Read `vary`, in which a name like "speed.threshold" is for one condition alone."""
        if not isinstance(vary, Mapping):
            raise InputError(f"vary is {vary!r}; map the names of parameters to SDs or lists.")
        respondents = participants.respondents
        rule_fields = {name for one in respondents.values() for name in _fields(one.rules[0])}
        sds = {}
        rule_values: dict[str, dict[str, Any]] = {condition: {} for condition in respondents}
        for name, value in vary.items():
            if not isinstance(value, list | tuple) and name not in rule_fields:
                sds[name] = value
                continue
            condition, _, field = name.rpartition(".")
            if condition:
                check_choice(
                    "the condition before a dot in vary", condition, participants.conditions
                )
            for affected in [condition] if condition else respondents:
                rule_values[affected][field] = value
        return cls(sds, rule_values)

    def mix_rules(
        self, respondent: Respondent, condition: str, settings: Settings
    ) -> tuple[Respondent, list[dict[str, Any]]]:
        """Return a respondent with a policy for each combination of values, and those values."""
        values = self.rule_values[condition]
        if not values:
            return respondent, [{} for _ in respondent.player.shares]
        rule = respondent.rules[0]
        fields = _fields(rule)
        for name, options in values.items():
            if name not in fields or not isinstance(options, list | tuple) or not options:
                raise InputError(
                    f"vary has {name}={options!r}; give a list of values for a field of the rule "
                    f"({', '.join(fields) or 'it has none'}), or an SD for a parameter of the "
                    "response."
                )

        combinations = [dict(zip(values, row, strict=True)) for row in product(*values.values())]
        policies = []
        for combination in combinations:
            arguments = field_values(rule)
            for name, value in combination.items():
                arguments |= dict.fromkeys(fields[name], value)
            policies.append(build(type(rule), arguments).for_settings(settings).chances)
        shares = [1 / len(policies)] * len(policies)
        player = replace(respondent.player, policies=tuple(policies), shares=tuple(shares))
        return Respondent(player, respondent.response.changed({"shares": shares})), combinations

    def add_sds(self, response: Response) -> Response:
        """Return the response model with these SDs. A new one is independent of the others."""
        changes: dict[str, Any] = {"sd": {**response.sd, **self.sds}}
        if response.correlations:
            new_count = len(self.sds.keys() - response.sd.keys())
            correlations = block_diag(np.array(response.correlations), np.eye(new_count))
            changes["correlations"] = correlations.tolist()
        return response.changed(changes)


def _fields(rule: object) -> dict[str, list[str]]:
    """Return the names that can be varied in a rule, each with the fields that it sets."""
    fields = {name: [name] for name in field_values(rule)}
    if isinstance(rule, SPRT):
        fields["threshold"] = ["threshold_in", "threshold_miss"]
    return fields
