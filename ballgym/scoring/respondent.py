"""A player that stands in for people: an agent, paired with a response model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ballgym.errors import InputError, naming
from ballgym.evaluation.player import Player
from ballgym.response.model import Response, ResponseLike
from ballgym.tasks.model_file import ModelFile
from ballgym_agents.fitted_agent import rules_of


@dataclass(frozen=True, eq=False)
class Respondent:
    """A player, and how its simulations and answers come out as a person's responses."""

    player: Player
    response: Response

    @classmethod
    def of(cls, player: Player, changes: ResponseLike | None = None) -> "Respondent":
        """Pair a player with the response model that it brings, after the user's changes."""
        stated = stated_response(player.name, player.agent, player.model_file)
        response = stated.changed(changes or {})
        if len(response.shares or [1]) != len(player.shares):  # They are another agent's shares.
            response = replace(response.changed({"shares": ()}), shares=stated.shares)
        if response.shares:
            player = replace(player, shares=tuple(response.shares))
        return cls(player, response)

    @property
    def fitted_to(self) -> str:
        """The fingerprint of the human data that the agent was fitted to, or ""."""
        return self.player.model_file.fitted_to if self.player.model_file else ""

    @property
    def rules(self) -> Sequence[Any]:
        """The rules that a model file's people follow, or else the agent alone."""
        return rules_of(self.player.agent)


def stated_response(name: str, agent: object, model_file: ModelFile | None) -> Response:
    """Return the response model in an agent's file or its `response` attribute, or an empty one."""
    if model_file is None:
        response = getattr(agent, "response", None)
        return response if isinstance(response, Response) else Response()
    with naming(name):
        response = Response.from_table(model_file.response)
        for condition in response.conditions:
            if len(response.in_condition(condition).shares) != len(model_file.policies):
                raise InputError("[response] needs one of shares for each of the [[policies]].")
    return response
