"""A model file as an agent: its [policy] stops, and its [response] shapes the answer."""

from pathlib import Path
from typing import Any

from ballgym.arrays import Floats, Ints
from ballgym.errors import InputError
from ballgym.physics.model_file import ModelFile
from ballgym.scoring.response import Response
from ballgym_agents.baseline import Baseline
from ballgym_agents.fixed import FixedN
from ballgym_agents.sprt import SPRT
from ballgym_agents.thresholds import MovingThresholds

StoredRule = SPRT | MovingThresholds | FixedN


class FittedAgent(Baseline):
    def __init__(self, file: ModelFile, name: str = "the fitted model") -> None:
        self.name, self.model, self.fitted_to = name, file.model, file.fitted_to
        try:
            self.rule = rule_from_table(file.policy)
            self.response = Response.from_table(file.response)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        self.task = self.rule.task

    @classmethod
    def read(cls, path: Path) -> "FittedAgent":
        return cls(ModelFile.read(path), str(path))

    def __repr__(self) -> str:
        return self.name

    def act(self, observations: Floats) -> Ints:
        return self.rule.act(observations)


def rule_to_table(rule: StoredRule) -> dict[str, Any]:
    if isinstance(rule, FixedN):
        return {"samples": rule.count}
    return {"threshold_in": rule.threshold_in, "threshold_miss": rule.threshold_miss}


def rule_from_table(table: dict[str, Any]) -> StoredRule:
    if table.keys() == {"samples"}:
        return FixedN(table["samples"], "catch")
    if table.keys() != {"threshold_in", "threshold_miss"}:
        raise InputError(
            f"[policy] has {', '.join(table) or 'nothing'}; to be an agent it needs threshold_in "
            "and threshold_miss (hole task) or samples (catch task). For its physics alone, "
            "pass the file as --model."
        )
    moving = any(isinstance(each, list) for each in table.values())
    return MovingThresholds(**table) if moving else SPRT(**table)
