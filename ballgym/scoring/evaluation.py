"""Running any agent on a fixed list of episodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from ballgym.arrays import Floats, Records
from ballgym.envs import steps as rules
from ballgym.envs.core import Episodes
from ballgym.envs.observations import observation_of_size
from ballgym.envs.pool import Pool, pool_size
from ballgym.envs.settings import ACTION_NAMES, Settings
from ballgym.errors import InputError, check_count
from ballgym.physics.streams import Stream

MAX_EPISODES = 10_000_000
_SLOTS = 2048
_OUTCOME_ROWS = {
    ("correct", np.bool_): rules.CORRECT,
    ("simulations", np.int16): rules.SIMULATIONS,
    ("bounces", np.float32): rules.BOUNCES,
    ("response", np.float32): rules.RESPONSE,
}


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


class Estimate(NamedTuple):
    """A mean and its standard error."""

    mean: float
    se: float

    @classmethod
    def of(cls, values: Floats) -> "Estimate":
        return cls(float(values.mean()), float(values.std(ddof=1) / np.sqrt(len(values))))


@dataclass(frozen=True)
class Evaluation:
    """One agent's episodes, in order: `correct`, `simulations`, `bounces` and `response`."""

    settings: Settings
    episodes: Records

    @property
    def returns(self) -> Floats:
        bounces = self.episodes["bounces"].astype(float)
        costs = rules.simulation_cost(self.settings, bounces, self.episodes["simulations"])
        returns: Floats = self.episodes["correct"] - costs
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

    def minus(self, other: "Evaluation") -> Estimate:
        """The paired difference in return from another agent on the same episodes."""
        return Estimate.of(self.returns - other.returns)


def observation_for(agent: Agent, settings: Settings) -> str:
    """The observation that an agent was made for, or the settings' if it does not say."""
    task = settings.task
    actions = getattr(getattr(agent, "action_space", None), "n", None)
    if getattr(agent, "task", task) != task or actions not in (None, len(ACTION_NAMES[task])):
        raise InputError(f"The agent {agent} was not made for the {task} task; change --task.")
    if getattr(getattr(agent, "_vec_normalize_env", None), "norm_obs", False):
        raise InputError(
            "The agent was trained under VecNormalize; wrap it in a class whose predict calls "
            "normalize_obs first."
        )
    if isinstance(named := getattr(agent, "observation", None), str):
        return named
    shape = getattr(getattr(agent, "observation_space", None), "shape", None)
    if shape is None:
        return settings.observation
    name = observation_of_size(task, shape[0]) if len(shape) == 1 else None
    if name is None:
        raise InputError(
            f"The agent {agent} was trained on observations of shape {shape}, which the {task} "
            "task does not give; train it on a ballgym env, with no wrapper that changes them."
        )
    return name


def evaluate_all(
    agents: Sequence[Agent], settings: Settings, episodes: int, stream: Stream
) -> list[Evaluation]:
    """Run each agent on the stream's first episodes, so that all meet the same samples."""
    check_count("episodes", episodes, 2, MAX_EPISODES)
    views = [observation_for(agent, settings) for agent in agents]
    results = [np.empty(episodes, list(_OUTCOME_ROWS)) for _ in agents]
    size = pool_size(settings)
    # A new pool for each block of episodes, so that no generated trial is counted twice.
    for first in range(0, episodes, size):
        for view in set(views):
            pool = Pool(settings.replace(observation=view), stream, first)
            for agent, own_view, result in zip(agents, views, results, strict=True):
                if own_view == view:
                    play_episodes(agent, pool, result[first : first + size])
    return [
        Evaluation(settings.replace(observation=view), result)
        for view, result in zip(views, results, strict=True)
    ]


def evaluate_on(agent: Agent, pool: Pool, episodes: int) -> Evaluation:
    """Run one agent on the first episodes of a pool that several agents may share."""
    result = np.empty(episodes, list(_OUTCOME_ROWS))
    play_episodes(agent, pool, result)
    return Evaluation(pool.settings, result)


def play_episodes(agent: Agent, pool: Pool, out: Records) -> None:
    """Fill `out` with the pool's first episodes. Each slot has its quota, however slow it is."""
    core = Episodes(pool, min(_SLOTS, len(out)))
    state, starts = None, np.ones(core.count, bool)
    remaining = len(out)
    while remaining:
        actions, state = agent.predict(core.observations.copy(), state, starts, True)
        core.step(actions)
        starts = core.outcomes[rules.ENDED] > 0
        numbers = core.slots["episode"] - pool.first_episode
        slots = np.flatnonzero(starts & (numbers < len(out)))
        numbers = numbers[slots]
        for (name, _), row in _OUTCOME_ROWS.items():
            out[name][numbers] = core.outcomes[row, slots]
        remaining -= len(slots)
        core.begin_next()
