"""Agents, made ready to play one task."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from ballgym.arrays import Bools, Floats, Ints
from ballgym.envs.core import Episodes
from ballgym.envs.observations import View
from ballgym.physics.streams import Use, child, uniform
from ballgym.scoring.response import Response
from ballgym.tasks.stimuli import Stimuli


class Agent(Protocol):
    """Anything with SB3's `predict`, which gets a batch of observations and nothing else.

    An agent says what it sees with an `observation` attribute, or with SB3's `observation_space`.
    """

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Any]: ...


@dataclass(frozen=True, eq=False)
class Player:
    """An agent, what it sees, and how its answers come out as a person's responses.

    Attributes:
        chances: For an agent with no memory, each action's chance, from a batch of observations
            and the counts of simulations so far. Its behaviour can then be worked out exactly.
        policies: `chances` for each policy of a model file whose people follow several.
        stochastic: Whether `predict` is asked to sample its actions.
        fitted_to: The fingerprint of the human data that it was fitted to.
        trained_on: The stimuli that it was trained on, whose answers it may know by heart.
        caveat: What must be said wherever its figures appear, such as that its run is unfinished.
    """

    name: str
    agent: Agent
    view: View
    chances: Callable[[Floats, Ints], Floats] | None = None
    response: Response = field(default_factory=Response)
    stochastic: bool = False
    fitted_to: str = ""
    trained_on: Stimuli | None = None
    caveat: str = ""
    policies: tuple[Callable[[Floats, Ints], Floats], ...] = ()

    @property
    def title(self) -> str:
        return f"{self.name} ({self.caveat})" if self.caveat else self.name

    def knows(self, trials: object) -> bool:
        """Whether it was trained on some of these stimuli."""
        seen = self.trained_on
        return seen is not None and isinstance(trials, Stimuli) and seen.shares_any_with(trials)

    def act(self, core: Episodes, state: Any, starts: Bools) -> tuple[Any, Any]:
        """The action for each slot, and the agent's state for the next step."""
        if self.chances is None:
            return self.agent.predict(core.observations.copy(), state, starts, not self.stochastic)
        counts = core.slots["samples"].astype(np.int64)
        chances = self.chances(core.observations, counts)
        tosses = np.zeros(len(counts))
        if (chances != chances.round()).any():  # Most rules never leave anything to chance.
            episodes = child(core.pool.stream.root(Use.ACTIONS), core.slots["episode"])
            tosses = uniform(child(episodes, counts))
        return choose(chances, tosses), None


def choose(chances: Floats, tosses: Floats) -> Ints:
    """An action for each row of chances, from a number in [0, 1) for each."""
    actions, below = np.zeros(len(chances), np.int64), np.zeros(len(chances))
    for column in chances.T[:-1]:
        below += column
        actions += below <= tosses
    return actions
