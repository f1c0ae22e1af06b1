"""The two agents that a design is to tell apart, each under its own model."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from ballgym.errors import InputError
from ballgym.physics.model import Model
from ballgym.physics.model_file import ModelFile
from ballgym.scoring.response import Response, ResponseLike
from ballgym_agents.loading import AgentSet
from ballgym_agents.named_agent import AgentLike, NamedAgent

Hypothesis = AgentLike | Model | type[Model]

_RULE_FOR_A_MODEL = "sprt:2"
_LONGEST_NAME = 40


def load_hypotheses(
    pair: tuple[Hypothesis, Hypothesis],
    seed: int,
    given: Mapping[str, Any],
    response: ResponseLike | None,
    stochastic: bool,
) -> list[AgentSet]:
    """What one leaves open, it takes from the other, so that they differ only as they say."""
    parts = [_split(each) for each in pair]
    named = [NamedAgent(agent) for agent, _ in parts]
    owns = [each.remembered | keywords for each, (_, keywords) in zip(named, parts, strict=True)]
    if "model" in given and any("model" in keywords for _, keywords in parts):
        raise InputError("A model is being compared, so --model would replace it; leave it out.")
    stated = [getattr(each.agent, "response", None) for each in named]
    stated = [each if isinstance(each, Response) and each.to_table() else None for each in stated]
    return [
        AgentSet(
            [parts[one][0]],
            seed,
            owns[other] | owns[one] | dict(given),
            response or stated[one] or stated[other],
            stochastic,
        )
        for one, other in ((0, 1), (1, 0))
    ]


def _split(given: Any) -> tuple[AgentLike, dict[str, Any]]:
    """An agent and env keywords. A model with no stopping rule of its own gets SPRT's."""
    is_path = isinstance(given, str | PathLike) and Path(given).suffix.lower() == ".toml"
    file = ModelFile.read(Path(given)) if is_path and Path(given).is_file() else given
    if isinstance(file, ModelFile) and not file.policy:
        return _RULE_FOR_A_MODEL, {"model": file} | ({"task": file.task} if file.task else {})
    if isinstance(given, Model) or (isinstance(given, type) and issubclass(given, Model)):
        return _RULE_FOR_A_MODEL, {"model": given}
    return given, {}


def hypothesis_name(given: Hypothesis) -> str:
    if isinstance(given, str | PathLike) or len(repr(given)) <= _LONGEST_NAME:
        return given.__name__ if isinstance(given, type) else str(given)
    return (given if isinstance(given, type) else type(given)).__name__
