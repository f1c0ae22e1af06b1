"""What an agent does with the stimuli that people saw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import Any, NamedTuple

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
from ballgym.evaluation.walk import VotePolicy, Walk, walk
from ballgym.physics.samples import VoteChances
from ballgym.physics.streams import Stream
from ballgym.response.density import PRACTICE, Stopping
from ballgym.response.effects import practice, trials_of
from ballgym.response.group import Group
from ballgym.response.model import RT_NOISE, Response
from ballgym.response.trials import Trials
from ballgym.scoring.respondent import Respondent
from ballgym.tasks.answers import Answer, ChoiceAnswer, PlaceAnswer
from ballgym.tasks.base import ChoiceTask
from ballgym.tasks.simulation import vote_chances
from ballgym.tasks.stimuli import Stimuli, shuffled_rounds

_EPISODES_IN_ALL = 400_000
_FEWEST_REPEATS = 100
_MOST_REPEATS = 2000
_SIMULATIONS_A_REPEAT = 5


class Strategies(NamedTuple):
    """The strategies that people follow. A strategy is one policy for each condition.

    Attributes:
        policies: The number of each policy, as [strategy, condition].
        shares: The share of people who follow each strategy.
    """

    policies: Ints
    shares: Floats


@dataclass(frozen=True)
class ChoiceBehaviour:
    """How an agent's episodes of a two-choice task end, with its response model.

    Attributes:
        chances: For each of its policies, the probability of each ending, as
            [stimulus, simulations, answer] with no before yes.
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
        beta_ms = self.response.beta_ms
        wanted = coefficients(self.task)
        if beta_ms is not None and len(beta_ms) != wanted:
            raise InputError(f"beta_ms is {beta_ms}; the {self.task} task takes {wanted} numbers.")

    @cached_property
    def whole(self) -> Response:
        """Its response model, with the task's usual timing where that leaves the timing open."""
        usual: dict[str, Any] = {"beta_ms": self.task.beta_ms, "rt_noise": RT_NOISE}
        return replace(self.response, **usual | self.response.to_table())

    def matched_policies(self) -> Strategies:
        """Return the strategies that give each condition its shares of the policies.

        The conditions are matched by quantile, so whoever simulates more than others in one
        condition does so in every condition.
        """
        response = self.response
        conditions = [response.in_condition(name) for name in response.conditions] or [response]
        shares = np.array([condition.shares or [1] for condition in conditions], float)
        efforts = [ends.sum(axis=(0, 2)) @ np.arange(ends.shape[1]) for ends in self.chances]
        by_effort = np.argsort(efforts, kind="stable")
        cumulative = shares[:, by_effort].cumsum(axis=1)
        cumulative = (cumulative / cumulative[:, -1:]).round(9)
        # A new strategy begins wherever the policy changes in any condition.
        quantiles = np.unique(cumulative[cumulative > 0])
        policies = [by_effort[np.searchsorted(row, quantiles)] for row in cumulative]
        return Strategies(np.transpose(policies), np.diff(quantiles, prepend=0))

    def strategies(self) -> tuple[Stopping, Floats]:
        """Return what each strategy does, and the share of people who follow it."""
        matched = self.matched_policies()
        endings = [[self.chances[policy] for policy in strategy] for strategy in matched.policies]
        work = work_of(self.task, self.stimuli, self.votes)
        return Stopping.of(endings, work), matched.shares

    def trials(self, table: pd.DataFrame | None = None) -> Trials:
        """Return a table's trials, or else one person's of every stimulus in every condition."""
        if table is None:
            condition_count = max(len(self.response.conditions), 1)
            cells = product(range(condition_count), range(len(self.stimuli)))
            table = pd.DataFrame(cells, columns=["condition_index", "stimulus_index"])
            table["person"] = 0
        return trials_in(table, self.stimuli, self.response)

    def group(self, trials: Trials) -> Group:
        """Return the people that it describes, of whom person 0 has the group's own values."""
        stopping, shares = self.strategies()
        start = self.whole.start(stopping, trials, shares).for_people(1)
        between = self.whole.between(start.process.terms, guessed=False)
        return Group(stopping, replace(start, between=between))

    def predictions(self, table: pd.DataFrame | None = None) -> pd.DataFrame:
        """Return a row for each stimulus, averaged over trials like the table's."""
        trials = self.trials(table)
        return predictions_of(self.group(trials), trials, self.task, self.stimuli, self.votes)


@dataclass(frozen=True)
class PlaceBehaviour:
    """An agent's episodes of a task whose answer is a place, and the `stimulus` of each."""

    stimuli: Stimuli
    episodes: Records
    stimulus: Ints
    response: Response

    def predictions(self) -> pd.DataFrame:
        """Return each stimulus's mean `simulations` and `bounces`, and its `mean_y` and `sd_y`."""
        places = self.episodes["response"].astype(float)
        mean = self._mean_by_stimulus(places)
        variance = self._mean_by_stimulus((places - mean[self.stimulus]) ** 2)
        return pd.DataFrame(
            {
                "stimulus": self.stimuli.stimulus,
                "simulations": self._mean_by_stimulus(self.episodes["simulations"]),
                "bounces": self._mean_by_stimulus(self.episodes["bounces"]),
                "mean_y": mean,
                "sd_y": np.sqrt(variance + self.response.motor_sd**2),
            }
        )

    def _mean_by_stimulus(self, values: Floats) -> Floats:
        return np.bincount(self.stimulus, values) / np.bincount(self.stimulus)


Behaviour = ChoiceBehaviour | PlaceBehaviour


def coefficients(task: ChoiceTask[Any]) -> int:
    """Return how many numbers the task's `beta_ms` has."""
    return 2 + len(task.timed_by)


def timed_work(task: ChoiceTask[Any], votes: VoteChances) -> Floats:
    """Return what the time of one simulation follows in a task, as [stimulus, measure]."""
    return np.transpose([getattr(votes, measure) for measure in task.timed_by])


def work_of(task: ChoiceTask[Any], stimuli: Stimuli, votes: VoteChances) -> Floats:
    """Return `Stopping.work`. Its second column is 0 if the task's times follow one measure."""
    work = np.zeros((len(stimuli), 3))
    work[:, : len(task.timed_by)] = timed_work(task, votes)
    work[:, -1] = stimuli.true_bounces
    return work


def trials_in(table: pd.DataFrame, stimuli: Stimuli, response: Response) -> Trials:
    """Return a table's trials, with effects for practice, the task's covariates and the model's."""
    stimulus = table["stimulus_index"].to_numpy()
    covariates = {name: values[stimulus] for name, values in stimuli.time_covariates().items()}
    covariates[PRACTICE] = practice(table)
    for name in response.effects:
        if " ~ " not in name:
            check_choice("an effect", name, covariates)
    effects = dict.fromkeys(covariates)
    for model in (response, *response.conditions.values()):
        effects |= dict.fromkeys(model.effects)
    conditions = tuple(response.conditions)
    return trials_of(table.assign(**covariates), effects, response.centres, conditions)


def predictions_of(
    group: Group, trials: Trials, task: ChoiceTask[Any], stimuli: Stimuli, votes: VoteChances
) -> pd.DataFrame:
    """Return each stimulus's mean totals in an episode, share of yes and geometric mean RT."""
    says_yes, simulations, rt_ms = group.by_stimulus(trials)
    return pd.DataFrame(
        {
            "stimulus": stimuli.stimulus,
            "simulations": simulations,
            "bounces": simulations * votes.bounces,  # Wald's identity.
            "duration_s": simulations * votes.duration_s,
            task.answer.mean_column: np.clip(says_yes, 0, 1),  # A sum can round to over 1.
            "rt_ms": rt_ms,
        }
    )


def observe(
    respondents: Sequence[Respondent],
    settings: Settings,
    stimuli: Stimuli,
    seed: int,
    repeats: int | None = None,
) -> Sequence[Behaviour]:
    """Return each respondent's behaviour on every stimulus, under the same simulations.

    An agent that must be run gets `repeats` episodes of each: by default about 400,000 in all.
    """
    observer = _OBSERVERS[type(settings.task.answer)]
    return observer(respondents, settings, stimuli, seed, repeats)


def observe_choices(
    respondents: Sequence[Respondent],
    settings: Settings,
    stimuli: Stimuli,
    seed: int,
    repeats: int | None = None,
) -> list[ChoiceBehaviour]:
    """Do as `observe` does, in a two-choice task."""
    task = settings.task
    assert isinstance(task, ChoiceTask)
    assert settings.scenes == 1
    repeats = _checked_repeats(repeats, stimuli)
    settings = settings.replace(trials=stimuli)
    stream = Stream(seed, "evaluate")
    votes = vote_chances(task, stimuli, stream, _SIMULATIONS_A_REPEAT * repeats)(settings.model)
    behaviours = []
    for respondent in respondents:
        player = respondent.player
        if player.is_exact:
            endings = [
                walk_of(player, policy, settings, stimuli, votes).chances(votes)
                for policy in player.policies
            ]
        else:
            endings = [_count_endings(player, settings, stimuli, stream, repeats)]
        behaviours.append(
            ChoiceBehaviour(task, stimuli, endings, votes, respondent.response, player.is_exact)
        )
    return behaviours


def observe_places(
    respondents: Sequence[Respondent],
    settings: Settings,
    stimuli: Stimuli,
    seed: int,
    repeats: int | None = None,
) -> list[PlaceBehaviour]:
    """Do as `observe` does, in a task whose answer is a place."""
    repeats = _checked_repeats(repeats, stimuli)
    players = [respondent.player for respondent in respondents]
    stimulus, evaluations = _run(players, settings, stimuli, Stream(seed, "evaluate"), repeats)
    return [
        PlaceBehaviour(stimuli, evaluation.episodes, stimulus, respondent.response)
        for evaluation, respondent in zip(evaluations, respondents, strict=True)
    ]


_OBSERVERS: dict[type[Answer], Callable[..., Sequence[Behaviour]]] = {
    ChoiceAnswer: observe_choices,
    PlaceAnswer: observe_places,
}


def walk_of(
    player: Player,
    policy: ActionProbabilities,
    settings: Settings,
    stimuli: Stimuli,
    votes: VoteChances | None = None,
    *,
    undecided: bool = True,
) -> Walk:
    """Return the states in which one of a player's policies stops on these stimuli.

    Args:
        votes: The probabilities of each stimulus's votes. If they are known, states that they all
            but rule out are left out.
        undecided: Whether a simulation can end without a vote, if `votes` are not there to say.
    """
    task = settings.task
    assert isinstance(task, ChoiceTask)
    view = player.view
    seeing = settings.seeing(view.observation)
    if votes is not None:
        undecided = bool(votes.undecided.any())
    follow = partial(walk, cap=settings.max_simulations, tie=task.tie, undecided=undecided)

    def on_votes(shown: Stimuli) -> VotePolicy:
        features = trial_features(seeing, shown, Stream(0, "evaluate"))

        def action_probabilities(stimulus: Ints, yes: Ints, no: Ints, n: int) -> Floats:
            observations = view.of_votes(yes, no, n, features[stimulus], settings.single_cost)
            return policy(observations, np.full(len(observations), n))

        return action_probabilities

    # In a task with mirror images, people saw each stimulus or its image, with the answers swapped.
    mirrored = task.mirror(stimuli)
    if view.observation == "evidence":  # Every stimulus looks the same, so one walk serves all.
        stops = replace(follow(on_votes(stimuli)), owner=None)
        return stops if mirrored is None else stops.blind(stops)
    stops = follow(on_votes(stimuli), owners=len(stimuli), likely=votes)
    if mirrored is None:
        return stops
    swapped = None if votes is None else votes.swapped()
    return stops.blind(follow(on_votes(mirrored), owners=len(mirrored), likely=swapped))


def _checked_repeats(repeats: int | None, stimuli: Stimuli) -> int:
    if repeats is None:
        repeats = int(np.clip(_EPISODES_IN_ALL // len(stimuli), _FEWEST_REPEATS, _MOST_REPEATS))
    return check_count("repeats", repeats, 2, MAX_EPISODES // len(stimuli))


def _run(
    players: Sequence[Player], settings: Settings, stimuli: Stimuli, stream: Stream, repeats: int
) -> tuple[Ints, list[Evaluation]]:
    """Play every stimulus `repeats` times. Return each episode's stimulus, and the evaluations."""
    stimulus = shuffled_rounds(len(stimuli), stream, 0, repeats * len(stimuli))
    evaluations = evaluate_all(players, settings.replace(trials=stimuli), len(stimulus), stream)
    return stimulus, evaluations


def _count_endings(
    player: Player, settings: Settings, stimuli: Stimuli, stream: Stream, repeats: int
) -> Floats:
    """Return the share of episodes with each ending, as [stimulus, simulations, answer]."""
    assert isinstance(settings.task, ChoiceTask)
    mirrored = settings.task.mirror(stimuli)
    versions = [stimuli] if mirrored is None else [stimuli, mirrored]
    repeats = max(repeats // len(versions), 2)
    counts = np.zeros((len(stimuli), settings.max_simulations + 1, 2))
    for shown in versions:
        stimulus, (evaluation,) = _run([player], settings, shown, stream, repeats)
        answers = evaluation.episodes["response"].astype(int)
        if shown is mirrored:
            answers = 1 - answers
        np.add.at(counts, (stimulus, evaluation.episodes["simulations"], answers), 1)
    most_simulations = np.flatnonzero(counts.any(axis=(0, 2)))[-1]
    return counts[:, : most_simulations + 1] / (repeats * len(versions))
