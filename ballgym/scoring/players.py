"""The player: any agent, with all that is known of it, in the one form that commands use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from ballgym.arrays import Bools, Floats, Ints
from ballgym.envs.core import Episodes
from ballgym.envs.observations import View
from ballgym.physics.streams import Use, child, uniform
from ballgym.response.model import Response
from ballgym.tasks.stimuli import Stimuli

_PAST_ANY_COUNT = 1 << 20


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


Chances = Callable[[Floats, Ints], Floats]
"""Each action's chance, from a batch of observations and the counts of simulations so far."""


@dataclass(frozen=True, eq=False)
class Player:
    """An agent, what it sees, and how its answers come out as a person's responses.

    Attributes:
        remembered: The env keywords that it was made with.
        run: Its training run, if it has one.
        fitted_to: The fingerprint of the human data that it was fitted to.
        view: What it sees. This and what follows are known once it has settings to play under.
        policies: If it has no memory, its policy, or each one that a model file's people follow.
            Its behaviour can then be worked out exactly.
        stochastic: Whether `predict` is asked to sample its actions.
    """

    name: str
    agent: Any
    remembered: Mapping[str, Any] = field(default_factory=dict)
    run: Any = None
    response: Response = field(default_factory=Response)
    fitted_to: str = ""
    view: View = field(default=None)  # type: ignore[assignment]
    policies: tuple[Chances, ...] = ()
    stochastic: bool = False

    @property
    def caveat(self) -> str:
        """What must be said wherever its figures appear: that its run is unfinished."""
        return str(self.run.description) if self.run and not self.run.finished else ""

    @property
    def title(self) -> str:
        return f"{self.name} ({self.caveat})" if self.caveat else self.name

    @property
    def cost_range(self) -> tuple[float, float] | None:
        cost = self.run and self.run.settings.cost
        return cost if isinstance(cost, tuple) else None

    @property
    def is_exact(self) -> bool:
        """It has no memory, and sees nothing of a stimulus that changes between episodes."""
        return bool(self.policies) and self.view.observation != "scene"

    def knows(self, trials: object) -> bool:
        """Whether it was trained on some of these stimuli, and may know their answers by heart."""
        seen = self.run and self.run.settings.trials
        both = isinstance(seen, Stimuli) and isinstance(trials, Stimuli)
        return both and bool(seen.shares_any_with(trials))

    def act(self, core: Episodes, state: Any, starts: Bools) -> tuple[Any, Any]:
        """The action for each slot, and the agent's state for the next step."""
        if not self.policies:
            acted = self.agent.predict(core.observations.copy(), state, starts, not self.stochastic)
            return acted[0], acted[1]
        counts = core.slots["samples"].astype(np.int64)

        def tosses(numbers: Any) -> Floats:
            episodes = child(core.pool.stream.root(Use.ACTIONS), core.slots["episode"])
            return uniform(child(episodes, numbers))  # type: ignore[no-any-return]

        chances, *others = (policy(core.observations, counts) for policy in self.policies)
        if others:  # Each episode is played by one of the people.
            shares = np.divide(self.response.shares, sum(self.response.shares))
            follows = choose(
                np.tile(shares, (len(counts), 1)), tosses(0 * counts + _PAST_ANY_COUNT)
            )
            chances = np.array([chances, *others])[follows, np.arange(len(counts))]
        is_sure = (chances == chances.round()).all()  # Most rules never leave anything to chance.
        return choose(chances, 0.0 * counts if is_sure else tosses(counts)), None


def choose(chances: Floats, tosses: Floats) -> Ints:
    """An action for each row of chances, from a number in [0, 1) for each."""
    actions, below = np.zeros(len(chances), np.int64), np.zeros(len(chances))
    for column in chances.T[:-1]:
        below += column
        actions += below <= tosses
    return actions
