"""Running any agent on a fixed list of episodes. A `Player` is the form that it takes for that."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats, Ints, Records
from ballgym.envs import steps
from ballgym.envs.core import Episodes
from ballgym.envs.observations import View
from ballgym.envs.pool import Pool
from ballgym.envs.settings import Settings
from ballgym.errors import InputError, check_count
from ballgym.physics.streams import Stream, Use, child, uniform
from ballgym.response.model import Response
from ballgym.results import Block, Result, TableBlock
from ballgym.tasks.stimuli import Stimuli, same_trials

_PAST_ANY_COUNT = 1 << 20

EPISODES, MAX_EPISODES = 100_000, 10_000_000
_SLOTS = 2048
_OUTCOME_ROWS = {
    ("correct", np.bool_): steps.CORRECT,
    ("simulations", np.int16): steps.SIMULATIONS,
    ("bounces", np.float32): steps.BOUNCES,
    ("response", np.float32): steps.RESPONSE,
}
_EPISODE = np.dtype([*_OUTCOME_ROWS, ("cost", np.float32)])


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
    def rules(self) -> list[Any]:
        """Those that a model file's people follow, or else the agent alone."""
        return getattr(self.agent, "rules", [self.agent])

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


class Estimate(NamedTuple):
    """A mean and its standard error."""

    mean: float
    se: float

    @classmethod
    def of(cls, values: Floats) -> "Estimate":
        return cls(float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values))))


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """One agent's episodes, in order: `correct`, `simulations`, `bounces`, `response`, `cost`."""

    player: Player
    settings: Settings
    stream: Stream
    episodes: Records

    @property
    def returns(self) -> Floats:
        returns: Floats = self.episodes["correct"] - self.episodes["cost"].astype(float)
        return returns

    @property
    def mean_return(self) -> Estimate:
        return Estimate.of(self.returns)

    @property
    def accuracy(self) -> float:
        return float(self.episodes["correct"].mean())

    @property
    def simulations(self) -> float:
        return float(self.episodes["simulations"].mean())

    @property
    def in_sample(self) -> bool:
        """Whether the agent was trained on these stimuli, and may know their answers by heart."""
        return self.player.knows(self.settings.trials)

    @property
    def blocks(self) -> list[Block]:
        row = dict(zip(("return", "return_se"), self.mean_return, strict=True))
        row |= {"accuracy": self.accuracy, "simulations": self.simulations}
        title = (
            f"{self.player.title}: {len(self.episodes):,} episodes of the {self.settings.task} task"
        )
        note = "In-sample: it was trained on these stimuli." * self.in_sample
        return [TableBlock("evaluation", title, pd.DataFrame([row]), note=note, digits=4)]

    def minus(self, other: "Evaluation") -> Estimate:
        """The paired difference in return from another agent on the same episodes."""
        ours, theirs = self.settings, other.settings
        shared = ("task", "cost", "bounce_cost", "time_cost", "model")
        agree = {name: getattr(ours, name) == getattr(theirs, name) for name in shared} | {
            "trials": same_trials(ours.trials, theirs.trials),
            "seed": self.stream == other.stream,
            "episodes": len(self.episodes) == len(other.episodes),
        }
        if differing := [name for name, same in agree.items() if not same]:
            raise InputError(
                f"These evaluations differ in {' and '.join(differing)}, so their episodes are not "
                "paired; evaluate both with the same, or use ballgym.compare."
            )
        return Estimate.of(self.returns - other.returns)


def evaluate_all(
    players: Sequence[Player], settings: Settings, episodes: int, stream: Stream
) -> list[Evaluation]:
    """Run each player on the stream's first episodes, so that all meet the same samples."""
    check_count("episodes", episodes, 2, MAX_EPISODES)
    results = [np.empty(episodes, _EPISODE) for _ in players]
    views = {player.view.observation for player in players}
    # The evidence can be shown from any pool, so it needs its own only if it is alone.
    pooled = sorted(views - {"evidence"}) or ["evidence"]
    for observation in pooled:
        served = {observation, "evidence"} if observation == pooled[0] else {observation}
        first = 0
        while first < episodes:  # A new pool for each block, so that no trial is counted twice.
            pool = Pool(settings.replace(observation=observation), stream, first)
            for player, result in zip(players, results, strict=True):
                if player.view.observation in served:
                    _record(player, pool, result[first : first + pool.size])
            first += pool.size
    return [
        Evaluation(player, settings.replace(observation=player.view.observation), stream, result)
        for player, result in zip(players, results, strict=True)
    ]


def evaluate_on(player: Player, pool: Pool, episodes: int) -> Evaluation:
    """Run one player on the first episodes of a pool that several may share."""
    result = np.empty(episodes, _EPISODE)
    _record(player, pool, result)
    return Evaluation(player, pool.settings, pool.stream, result)


def play(
    player: Player, core: Episodes, overhear: Callable[[Floats, Any], None] | None = None
) -> Iterator[Ints]:
    """The episode loop. It yields the slots whose episodes have ended, before their next begin.

    `overhear` is given each batch of observations, with the actions that were chosen.
    """
    state, starts = None, np.ones(core.count, bool)
    if player.stochastic and hasattr(player.agent, "set_random_seed"):  # As SB3's models have.
        player.agent.set_random_seed(core.pool.stream.seed % 2**32)
    while True:
        actions, state = player.act(core, state, starts)
        if overhear:
            overhear(core.observations, actions)
        core.step(actions)
        starts = core.outcomes[steps.ENDED] > 0
        if starts.any():
            yield np.flatnonzero(starts)
            core.begin_next()


def _record(player: Player, pool: Pool, out: Records) -> None:
    """Fill `out` with the pool's first episodes. Each slot has its quota, however slow it is."""
    core, remaining = Episodes(pool, min(_SLOTS, len(out)), player.view), len(out)
    for ended in play(player, core):
        numbers = core.slots["episode"][ended] - pool.first_episode
        slots, numbers = ended[numbers < len(out)], numbers[numbers < len(out)]
        for (name, _), row in _OUTCOME_ROWS.items():
            out[name][numbers] = core.outcomes[row, slots]
        out["cost"][numbers] = core.slots["spent"][slots]
        if not (remaining := remaining - len(slots)):
            return
