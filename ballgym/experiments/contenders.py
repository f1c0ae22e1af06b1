"""The two agents that a set of stimuli is to tell apart."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from ballgym.envs.settings import Settings
from ballgym.errors import InputError
from ballgym.physics.model import Model
from ballgym.response.model import Response, ResponseLike
from ballgym.scoring.behaviour import ChoiceBehaviour, observe_choices
from ballgym.scoring.respondent import Respondent, stated_response
from ballgym.tasks.model_file import ModelFile
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents.loading import AgentLike, OpenedAgent, open_agent
from ballgym_agents.roster import make_roster
from ballgym_agents.shared_settings import refuse_several_scenes

AgentOrModel = AgentLike | Model | type[Model]

_RULE_FOR_A_MODEL = "sprt:2"
_LONGEST_NAME = 40


@dataclass(frozen=True)
class Contender:
    """One of the two agents, with its response model and the env settings under which it acts."""

    name: str
    respondent: Respondent
    settings: Settings

    def behaviour(self, stimuli: Stimuli, seed: int, repeats: int) -> ChoiceBehaviour:
        """Return what it does when it meets each stimulus so many times."""
        (behaviour,) = observe_choices([self.respondent], self.settings, stimuli, seed, repeats)
        return behaviour


class _Statement(NamedTuple):
    """What one of the two says of itself. `response` is None if it states no response model."""

    name: str
    agent: OpenedAgent
    keywords: dict[str, Any]
    response: Response | None
    is_only_a_model: bool


def load_contenders(
    agent: AgentOrModel,
    rival: AgentOrModel,
    env: Mapping[str, Any],
    response: ResponseLike | None,
    seed: int,
    *,
    stochastic: bool = False,
) -> list[Contender]:
    """Return the two contenders, with the env keywords and the `response` that hold for both.

    What one leaves open it takes from the other, so that they differ only in what they state.
    """
    first = _statement_of(agent)
    second = _statement_of(rival)
    if "model" in env and (first.is_only_a_model or second.is_only_a_model):
        raise InputError("A model is being compared, so --model would replace it; leave it out.")

    contenders = []
    for stated, other in [(first, second), (second, first)]:
        keywords = other.keywords | stated.keywords | dict(env)
        roster = make_roster([stated.agent], keywords, seed, stochastic=stochastic)
        base = stated.response or _borrowed(other.response)
        respondent = Respondent.of(roster.players[0], base.changed(response or {}))
        contenders.append(Contender(stated.name, respondent, roster.settings))
    return contenders


def _borrowed(response: Response | None) -> Response:
    """Return another agent's response model, less the shares of people among its own policies."""
    return Response() if response is None else replace(response.pooled, shares=())


def _statement_of(given: AgentOrModel) -> _Statement:
    agent, model_keywords = _agent_and_model(given)
    opened = open_agent(agent)
    refuse_several_scenes([opened], {})
    response = stated_response(opened.name, opened.agent, opened.model_file)
    return _Statement(
        name=contender_name(given),
        agent=opened,
        keywords={**opened.remembered, **model_keywords},
        response=response if response.to_table() else None,
        is_only_a_model=bool(model_keywords),
    )


def _agent_and_model(given: Any) -> tuple[AgentLike, dict[str, Any]]:
    """Return an agent and env keywords. A model with no stopping rule of its own gets SPRT's."""
    if isinstance(given, Model) or (isinstance(given, type) and issubclass(given, Model)):
        return _RULE_FOR_A_MODEL, {"model": given}
    file = ModelFile.read(Path(given)) if _is_toml_file(given) else given
    if isinstance(file, ModelFile) and not file.policy:
        keywords: dict[str, Any] = {"model": file}
        if file.task:
            keywords["task"] = file.task
        return _RULE_FOR_A_MODEL, keywords
    return given, {}


def _is_toml_file(given: object) -> bool:
    if not isinstance(given, str | PathLike):
        return False
    return Path(given).suffix.lower() == ".toml" and Path(given).is_file()


def contender_name(given: AgentOrModel) -> str:
    """Return a name for tables. An object that is too long to spell out goes by its class."""
    if isinstance(given, type):
        return given.__name__
    if isinstance(given, str | PathLike) or len(repr(given)) <= _LONGEST_NAME:
        return str(given)
    return type(given).__name__
