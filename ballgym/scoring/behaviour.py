"""What an agent does with the stimuli that people saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Ints, Records
from ballgym.envs.pool import trial_features
from ballgym.envs.settings import Settings
from ballgym.errors import check_count
from ballgym.physics.samples import VoteChances
from ballgym.physics.streams import Stream
from ballgym.scoring.evaluation import MAX_EPISODES, Evaluation, evaluate_all
from ballgym.scoring.players import Player
from ballgym.scoring.response import Response
from ballgym.scoring.walk import Walk, means_of, walk
from ballgym.tasks.choice import ChoiceTask
from ballgym.tasks.sources import shuffled_rounds
from ballgym.tasks.stimuli import Stimuli

_EPISODES_IN_ALL = 400_000
_REPEATS = (100, 2000)
_SIMULATIONS_A_REPEAT = 5


@dataclass(frozen=True)
class ChoiceBehaviour:
    """How an agent's episodes of a two-choice task end, before any lapse.

    Attributes:
        chances: Of each ending, indexed [stimulus, simulations, answer], with no before yes.
        votes: What one simulation of each stimulus does.
        exact: Whether `chances` were worked out from `votes`, and not counted in episodes.
        by_policy: If people follow several policies, the chances of each. `chances` is their mean.
    """

    task: ChoiceTask[Any]
    stimuli: Stimuli
    chances: Floats
    votes: VoteChances
    response: Response
    exact: bool
    by_policy: Sequence[Floats] = ()

    def predictions(self) -> pd.DataFrame:
        means = means_of(self.chances)
        return choice_predictions(self.task, self.stimuli, *means, self.votes, self.response)


@dataclass(frozen=True)
class PlaceBehaviour:
    """An agent's episodes of a task whose answer is a place, and the stimulus of each."""

    stimuli: Stimuli
    episodes: Records
    stimulus: Ints
    response: Response

    def predictions(self) -> pd.DataFrame:
        """A row a stimulus: mean `simulations` and `bounces`, and `mean_y` and `sd_y`."""
        columns = {name: self._mean(self.episodes[name]) for name in ("simulations", "bounces")}
        answers = self.episodes["response"].astype(float)
        mean = self._mean(answers)
        sd = self.response.paddle_sd(np.sqrt(self._mean((answers - mean[self.stimulus]) ** 2)))
        return pd.DataFrame(
            {"stimulus": self.stimuli.stimulus, **columns, "mean_y": mean, "sd_y": sd}
        )

    def _mean(self, values: Floats) -> Floats:
        return np.bincount(self.stimulus, values) / np.bincount(self.stimulus)


Behaviour = ChoiceBehaviour | PlaceBehaviour


def choice_predictions(
    task: ChoiceTask[Any],
    stimuli: Stimuli,
    says_yes: Floats,
    simulations: Floats,
    votes: VoteChances,
    response: Response,
) -> pd.DataFrame:
    """A row a stimulus: the mean totals of an episode, and the share of key presses for yes."""
    return pd.DataFrame(
        {
            "stimulus": stimuli.stimulus,
            "simulations": simulations,
            "bounces": simulations * votes.bounces,  # Wald's identity.
            "duration_s": simulations * votes.duration_s,
            task.share_column: response.chance_of_yes(says_yes, stimuli.true_bounces),
        }
    )


def observe(
    players: Sequence[Player],
    settings: Settings,
    stimuli: Stimuli,
    seed: int,
    repeats: int | None = None,
) -> list[Behaviour]:
    """Each player's behaviour on every stimulus, under the same samples.

    An agent that must be run gets `repeats` episodes of each: by default about 400,000 in all.
    """
    if repeats is None:
        repeats = int(np.clip(_EPISODES_IN_ALL // len(stimuli), *_REPEATS))
    check_count("repeats", repeats, 2, MAX_EPISODES // len(stimuli))
    settings, stream = settings.replace(trials=stimuli), Stream(seed, "evaluate")
    task = settings.task
    if not isinstance(task, ChoiceTask):
        order, runs = _run(players, settings, stimuli, stream, repeats)
        return [PlaceBehaviour(stimuli, run.episodes, order, run.player.response) for run in runs]

    votes = task.vote_chances(stimuli, stream, _SIMULATIONS_A_REPEAT * repeats)(settings.model)
    behaviours: list[Behaviour] = []
    for player in players:
        each = [replace(player, chances=policy) for policy in player.policies]
        by_policy = [walk_of(own, settings, stimuli, votes).chances(votes) for own in each]
        exact, response = can_be_walked(player), player.response
        if by_policy:
            longest = max(own.shape[1] for own in by_policy)
            padded = [
                np.pad(own, [(0, 0), (0, longest - own.shape[1]), (0, 0)]) for own in by_policy
            ]
            chances = np.average(padded, axis=0, weights=response.shares)
        elif exact:
            chances = walk_of(player, settings, stimuli, votes).chances(votes)
        else:
            chances = _count_endings(player, settings, stimuli, stream, repeats)
        behaviours.append(
            ChoiceBehaviour(task, stimuli, chances, votes, response, exact, by_policy)
        )
    return behaviours


def can_be_walked(player: Player) -> bool:
    """It has no memory, and sees nothing of a stimulus that changes from episode to episode."""
    return player.chances is not None and player.view.observation != "scene"


def walk_of(
    player: Player,
    settings: Settings,
    stimuli: Stimuli,
    votes: VoteChances | None = None,
    *,
    undecided: bool = True,
) -> Walk:
    """Where a player stops on these stimuli: under these `votes`, or else under any."""
    task, view, chances = settings.task, player.view, player.chances
    assert isinstance(task, ChoiceTask)
    assert chances is not None
    own = settings.replace(observation=view.observation)
    undecided = undecided if votes is None else bool(votes.undecided.any())
    alike = view.observation == "evidence"

    def on(shown: Stimuli, likely: VoteChances | None) -> Walk:
        features = trial_features(own, shown, Stream(0, "evaluate"))

        def policy(owner: Ints, yes: Ints, no: Ints, n: int) -> Floats:
            seen = view.of_votes(yes, no, n, features[owner], settings.single_cost)
            return chances(seen, np.full(len(seen), n))

        cap = settings.max_simulations
        if alike:
            return replace(walk(policy, cap, task.tie, undecided=undecided), owner=None)
        return walk(policy, cap, task.tie, undecided=undecided, owners=len(shown), likely=likely)

    direct, mirrored = on(stimuli, votes), task.mirror(stimuli)
    if mirrored is None:
        return direct
    return direct.blind(direct if alike else on(mirrored, votes and votes.swapped()))


def _run(
    players: Sequence[Player], settings: Settings, stimuli: Stimuli, stream: Stream, repeats: int
) -> tuple[Ints, list[Evaluation]]:
    """Each episode's stimulus, and each player's episodes."""
    order = shuffled_rounds(len(stimuli), stream, 0, repeats * len(stimuli))
    return order, evaluate_all(players, settings.replace(trials=stimuli), len(order), stream)


def _count_endings(
    player: Player, settings: Settings, stimuli: Stimuli, stream: Stream, repeats: int
) -> Floats:
    assert isinstance(settings.task, ChoiceTask)
    mirrored = settings.task.mirror(stimuli)
    versions = [stimuli] if mirrored is None else [stimuli, mirrored]
    counts = np.zeros((len(stimuli), settings.max_simulations + 1, 2))
    for swapped, shown in enumerate(versions):
        order, (run,) = _run([player], settings, shown, stream, max(repeats // len(versions), 2))
        answers = run.episodes["response"].astype(int) ^ swapped
        np.add.at(counts, (order, run.episodes["simulations"], answers), 1)
    reached = np.flatnonzero(counts.any(axis=(0, 2)))[-1] + 1
    chances: Floats = counts[:, :reached] / counts.sum(axis=(1, 2), keepdims=True)
    return chances
