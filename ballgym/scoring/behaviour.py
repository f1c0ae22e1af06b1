"""What an agent does with the stimuli that people saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Ints, Records
from ballgym.envs.pool import trial_features
from ballgym.envs.settings import Settings
from ballgym.errors import InputError, check_choice, check_count
from ballgym.evaluation.player import Player
from ballgym.evaluation.policies import ActionProbabilities
from ballgym.evaluation.returns import Evaluation
from ballgym.evaluation.running import MAX_EPISODES, evaluate_all
from ballgym.evaluation.walk import Walk, walk
from ballgym.physics.samples import VoteChances
from ballgym.physics.streams import Stream
from ballgym.response.density import PRACTICE, Stopping
from ballgym.response.effects import practice, trials_of
from ballgym.response.hierarchy import Group
from ballgym.response.model import RT_NOISE, Response
from ballgym.response.process import Trials
from ballgym.scoring.respondent import Respondent
from ballgym.tasks.base import ChoiceTask
from ballgym.tasks.simulation import vote_chances
from ballgym.tasks.stimuli import Stimuli, shuffled_rounds

_EPISODES_IN_ALL = 400_000
_REPEATS = (100, 2000)
_SIMULATIONS_A_REPEAT = 5


@dataclass(frozen=True)
class ChoiceBehaviour:
    """How an agent's episodes of a two-choice task end, and its response model.

    Attributes:
        chances: For each of its policies, [stimulus, simulations, answer], with no before yes.
        votes: What one simulation of each stimulus does.
        exact: Whether `chances` were worked out from `votes`, and not counted in episodes.
    """

    task: ChoiceTask[Any]
    stimuli: Stimuli
    chances: Sequence[Floats]
    votes: VoteChances
    response: Response
    exact: bool = True

    def __post_init__(self) -> None:
        betas, wanted = self.response.beta_ms, coefficients(self.task)
        if betas is not None and len(betas) != wanted:
            raise InputError(f"beta_ms is {betas}; the {self.task} task takes {wanted} numbers.")

    @cached_property
    def whole(self) -> Response:
        """Its response model. What that leaves open is the task's usual timing."""
        usual: dict[str, Any] = {"beta_ms": self.task.beta_ms, "rt_noise": RT_NOISE}
        return replace(self.response, **usual | self.response.to_table())

    def places(self) -> tuple[Ints, Floats]:
        """Each strategy's policies, as [strategy, condition], and the share who follow it.

        Whoever simulates more than others in one condition does so in the other conditions too.
        """
        response = self.response
        by_condition = [*map(response.in_condition, response.conditions)] or [response]
        counts = [each.sum(axis=(0, 2)) @ np.arange(each.shape[1]) for each in self.chances]
        order = np.argsort(counts, kind="stable")
        ends = np.array([each.shares or [1] for each in by_condition], float)[:, order].cumsum(1)
        ends = (ends / ends[:, -1:]).round(9)
        cuts = np.unique(ends[ends > 0])
        places = np.transpose([order[np.searchsorted(each, cuts)] for each in ends])
        return places, np.diff(cuts, prepend=0)

    def strategies(self) -> tuple[Stopping, Floats]:
        """What its people do, and the share who follow each strategy."""
        (places, shares), work = self.places(), work_of(self.task, self.stimuli, self.votes)
        return Stopping.of([[self.chances[each] for each in row] for row in places], work), shares

    def trials(self, table: pd.DataFrame | None = None) -> Trials:
        """A table's trials or, with none, one person's of every stimulus in every condition."""
        if table is None:
            cells = [0], range(len(self.response.conditions) or 1), range(len(self.stimuli))
            table = pd.DataFrame(
                product(*cells), columns=["person", "condition_index", "stimulus_index"]
            )
        return trials_in(table, self.stimuli, self.response)

    def group(self, trials: Trials) -> Group:
        """The people that it describes, of whom person 0 has the group's own values."""
        stopping, shares = self.strategies()
        start = self.whole.start(stopping, trials, shares).for_people(1)
        between = self.whole.between(start.process.terms, guessed=False)
        return Group(stopping, replace(start, between=between))

    def predictions(self, table: pd.DataFrame | None = None) -> pd.DataFrame:
        """A row a stimulus, over trials like the table's."""
        trials = self.trials(table)
        return predictions_of(self.group(trials), trials, self.task, self.stimuli, self.votes)


@dataclass(frozen=True)
class PlaceBehaviour:
    """An agent's episodes of a task whose answer is a place, and the stimulus of each."""

    stimuli: Stimuli
    episodes: Records
    stimulus: Ints
    response: Response

    def predictions(self, table: pd.DataFrame | None = None) -> pd.DataFrame:
        """A row a stimulus: mean `simulations` and `bounces`, and `mean_y` and `sd_y`."""
        columns = {name: self._mean(self.episodes[name]) for name in ("simulations", "bounces")}
        answers = self.episodes["response"].astype(float)
        mean = self._mean(answers)
        sd = np.sqrt(self._mean((answers - mean[self.stimulus]) ** 2) + self.response.motor_sd**2)
        return pd.DataFrame(
            {"stimulus": self.stimuli.stimulus, **columns, "mean_y": mean, "sd_y": sd}
        )

    def _mean(self, values: Floats) -> Floats:
        return np.bincount(self.stimulus, values) / np.bincount(self.stimulus)


Behaviour = ChoiceBehaviour | PlaceBehaviour


def coefficients(task: ChoiceTask[Any]) -> int:
    """How many numbers the task's `beta_ms` has."""
    return 2 + len(task.timed_by)


def work_of(task: ChoiceTask[Any], stimuli: Stimuli, votes: VoteChances) -> Floats:
    """As `Stopping` has it. The second measure is 0 if the task's times follow only one."""
    measures = [*(getattr(votes, name) for name in task.timed_by), np.zeros(len(stimuli))]
    return np.column_stack([*measures[:2], stimuli.true_bounces])


def trials_in(table: pd.DataFrame, stimuli: Stimuli, response: Response) -> Trials:
    """The trials, with the effects of practice, of the task's covariates, and of the response's."""
    rows = table["stimulus_index"].to_numpy()
    usual = {name: each[rows] for name, each in stimuli.time_covariates().items()}
    usual[PRACTICE] = practice(table)
    for name in response.effects:
        if " ~ " not in name:
            check_choice("an effect", name, usual)
    named = (name for each in (response, *response.conditions.values()) for name in each.effects)
    effects, conditions = dict.fromkeys([*usual, *named]), tuple(response.conditions)
    return trials_of(table.assign(**usual), effects, response.centres, conditions)


def predictions_of(
    group: Group, trials: Trials, task: ChoiceTask[Any], stimuli: Stimuli, votes: VoteChances
) -> pd.DataFrame:
    """A row a stimulus: an episode's mean totals, the share of yes, and the geometric mean RT."""
    says_yes, simulations, rt_ms = group.by_stimulus(trials)
    return pd.DataFrame(
        {
            "stimulus": stimuli.stimulus,
            "simulations": simulations,
            "bounces": simulations * votes.bounces,  # Wald's identity.
            "duration_s": simulations * votes.duration_s,
            task.answer.mean_column: says_yes,
            "rt_ms": rt_ms,
        }
    )


def observe(
    respondents: Sequence[Respondent],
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
        players = [respondent.player for respondent in respondents]
        order, runs = _run(players, settings, stimuli, stream, repeats)
        return [
            PlaceBehaviour(stimuli, run.episodes, order, respondent.response)
            for run, respondent in zip(runs, respondents, strict=True)
        ]

    votes = vote_chances(task, stimuli, stream, _SIMULATIONS_A_REPEAT * repeats)(settings.model)
    behaviours: list[Behaviour] = []
    for respondent in respondents:
        player = respondent.player
        if player.is_exact:
            walks = (walk_of(player, each, settings, stimuli, votes) for each in player.policies)
            chances = [each.chances(votes) for each in walks]
        else:
            chances = [_count_endings(player, settings, stimuli, stream, repeats)]
        behaviours.append(
            ChoiceBehaviour(task, stimuli, chances, votes, respondent.response, player.is_exact)
        )
    return behaviours


def walk_of(
    player: Player,
    chances: ActionProbabilities,
    settings: Settings,
    stimuli: Stimuli,
    votes: VoteChances | None = None,
    *,
    undecided: bool = True,
) -> Walk:
    """Where one of a player's policies stops on these stimuli, under these `votes` or any."""
    task, view = settings.task, player.view
    assert isinstance(task, ChoiceTask)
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
    chances: Floats = counts[:, :reached] / counts[0].sum()
    return chances
