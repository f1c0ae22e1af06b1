"""The two agents that a design is to tell apart, each under its own model."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from ballgym.errors import InputError
from ballgym.physics.model import Model
from ballgym.physics.model_file import ModelFile
from ballgym.response.model import Response, ResponseLike
from ballgym_agents.loading import AgentLike, AgentSet, open_agent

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
    named = [open_agent(agent) for agent, _ in parts]
    owns = [
        {**each.remembered, **keywords} for each, (_, keywords) in zip(named, parts, strict=True)
    ]
    if "model" in given and any("model" in keywords for _, keywords in parts):
        raise InputError("A model is being compared, so --model would replace it; leave it out.")
    stated = [each.response if each.response.to_table() else None for each in named]
    # Only its own policies can be shared out among an agent's people.
    lent = [each and replace(each.pooled, shares=()) for each in stated]
    bases = [stated[0] or lent[1] or Response(), stated[1] or lent[0] or Response()]
    return [
        AgentSet(
            [parts[one][0]],
            seed,
            owns[other] | owns[one] | dict(given),
            bases[one].changed(response or {}),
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
