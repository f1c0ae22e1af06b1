"""An agent that is ready to play, and the loop in which it plays."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ballgym.arrays import Bools, Floats, Ints
from ballgym.envs.core import Episodes
from ballgym.envs.evidence import VoteEvidence
from ballgym.envs.observations import View
from ballgym.evaluation.policies import ActionProbabilities, mix, sample_categorical
from ballgym.physics.streams import Use, child, uniform
from ballgym.tasks.model_file import ModelFile
from ballgym.tasks.stimuli import Stimuli, TrialSource

# Draw n of an episode chooses its action after n simulations. This one chooses its policy.
_POLICY_DRAW = 1 << 20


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
    """An agent that has been matched to an env's settings.

    Attributes:
        view: What the agent sees.
        policies: The agent's policy if it has no memory, or each policy of a mixture. It is empty
            for an agent that can only be asked to `predict`.
        shares: The share of episodes that follow each of the policies.
        stochastic: Whether `predict` is asked to sample its actions.
        caveat: What must be said wherever its figures appear, such as that its run is unfinished.
        trained_on: The trials of its training run, if it has one.
        model_file: The model file that it was read from, if any.
    """

    name: str
    agent: Agent
    view: View
    policies: tuple[ActionProbabilities, ...] = ()
    shares: tuple[float, ...] = (1.0,)
    stochastic: bool = False
    caveat: str = ""
    trained_on: TrialSource | None = None
    model_file: ModelFile | None = None

    @property
    def title(self) -> str:
        """The name, with any caveat."""
        return f"{self.name} ({self.caveat})" if self.caveat else self.name

    @property
    def is_exact(self) -> bool:
        """Whether its behaviour can be worked out without running episodes.

        That needs a policy with no memory, whose evidence is the counts of votes, and whose
        observation has no fresh noise in each episode.
        """
        sees_only_counts = type(self.view.evidence) is VoteEvidence and self.view.scenes == 1
        return bool(self.policies) and sees_only_counts and self.view.observation != "scene"

    def knows(self, trials: TrialSource) -> bool:
        """Return whether it was trained on some of these stimuli, and may know them by heart."""
        if isinstance(self.trained_on, Stimuli) and isinstance(trials, Stimuli):
            return self.trained_on.shares_any_with(trials)
        return False

    def act(
        self, core: Episodes, state: Any, starts: Bools, is_idle: Bools | None = None
    ) -> tuple[Any, Any]:
        """Return the action for each slot, and the agent's state for the next step.

        A policy is not asked about the slots that `is_idle` marks, which answer at once. With many
        scenes most slots wait for the longest episodes, so this halves a network's time.
        """
        if not self.policies:
            deterministic = not self.stochastic
            result = self.agent.predict(core.observations.copy(), state, starts, deterministic)
            return result[0], result[1]

        busy = slice(None) if is_idle is None or not is_idle.any() else np.flatnonzero(~is_idle)
        episodes = core.slots["episode"][busy]
        simulations = core.slots["samples"][busy].astype(np.int64)
        by_policy = [policy(core.observations[busy], simulations) for policy in self.policies]
        probabilities = by_policy[0]
        if len(by_policy) > 1:
            episode_draws = _draws(core, episodes, np.full(len(episodes), _POLICY_DRAW))
            probabilities = mix(by_policy, self.shares, episode_draws)
        # Most policies leave nothing to chance, and drawing numbers is a tenth of their time.
        is_certain = ((probabilities == 0) | (probabilities == 1)).all()
        draws = np.zeros(len(episodes)) if is_certain else _draws(core, episodes, simulations)
        last_answer = probabilities.shape[1] - 1
        actions = np.full(core.count, last_answer)
        actions[busy] = sample_categorical(probabilities, draws)
        return actions, None


def _draws(core: Episodes, episodes: Ints, numbers: Ints) -> Floats:
    """Return a uniform number for each episode, which depends only on it and on `numbers`."""
    episode_keys = child(core.pool.stream.root(Use.ACTIONS), episodes)
    draws: Floats = uniform(child(episode_keys, numbers))
    return draws


def play(
    player: Player,
    core: Episodes,
    overhear: Callable[[Floats, Any], None] | None = None,
    is_idle: Bools | None = None,
) -> Iterator[Ints]:
    """Play without end, and yield the slots whose episodes have ended before their next begin.

    `overhear` is called with each batch of observations and the actions that were chosen. The
    caller may mark slots in `is_idle` as it goes, once it has no use for their episodes.
    """
    if player.stochastic and hasattr(player.agent, "set_random_seed"):  # As SB3's models have.
        player.agent.set_random_seed(core.pool.stream.seed % 2**32)
    state = None
    starts = np.ones(core.count, bool)
    while True:
        actions, state = player.act(core, state, starts, is_idle)
        if overhear:
            overhear(core.observations, actions)
        core.step(actions)
        starts = core.last_step["ended"].copy()
        if starts.any():
            yield np.flatnonzero(starts)
            core.begin_next()
