"""Stopping boundaries: the evidence on which agents answer, after each number of simulations.

Each kind of evidence is measured by one `Scale`. To add a kind, write its class and list it in
`_scales`. The table and its figure need no other change.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Ints
from ballgym.envs.evidence import SpreadEvidence, Votes, VotesAndLandings
from ballgym.envs.observations import View
from ballgym.envs.pool import episode_stimuli
from ballgym.evaluation.returns import Evaluation
from ballgym.reports.trial_kinds import TrialsOfAKind, all_trials, split_by_kind
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents.built_in import FEWEST_SAMPLES
from ballgym_agents.optimum import TrialKinds
from ballgym_agents.tuning import Tuning

COLUMNS = ["agent", "kind", "evidence", "answer", "simulations", "boundary", "share"]
_WEAKEST_SHARE = 0.1


class Side(NamedTuple):
    """An answer, and the direction (1 or -1) in which the evidence for it grows stronger."""

    answer: str
    direction: int


class Scale(ABC):
    """A way to put the evidence of an episode on one axis."""

    @abstractmethod
    def label(self, view: View) -> str:
        """Return the name of that axis."""

    @abstractmethod
    def applies(self, view: View) -> bool:
        """Return whether it measures what an agent with this view sees."""

    @abstractmethod
    def evidence(self, evaluation: Evaluation) -> Floats:
        """Return the evidence at the end of each episode."""

    @abstractmethod
    def sides(self, evaluation: Evaluation) -> tuple[list[Side], Ints]:
        """Return the sides on which episodes can end, and the number of each episode's."""


class LeadOfVotes(Scale):
    """The lead of yes over no, on which SPRT's boundaries are level lines."""

    def label(self, view: View) -> str:
        no, yes = view.task.answer.names
        return f'votes for "{yes}" minus votes for "{no}"'

    def applies(self, view: View) -> bool:
        return bool(view.task.answer.choices) and view.scenes == 1

    def evidence(self, evaluation: Evaluation) -> Floats:
        episodes = evaluation.episodes
        lead: Floats = episodes["yes"].astype(float) - episodes["no"]
        return lead

    def sides(self, evaluation: Evaluation) -> tuple[list[Side], Ints]:
        no, yes = evaluation.settings.task.answer.names
        return [Side(no, -1), Side(yes, 1)], evaluation.episodes["response"].astype(int)


class MarginOfLandings(LeadOfVotes):
    """How far inside the target the simulations landed on average. Outside, it is negative."""

    def label(self, view: View) -> str:
        return "margin of the mean landing, px"

    def applies(self, view: View) -> bool:
        return isinstance(view.evidence, VotesAndLandings) and view.scenes == 1

    def evidence(self, evaluation: Evaluation) -> Floats:
        zone = evaluation.settings.task.landing_zone(_trials_of(evaluation))
        assert zone is not None
        low, high = zone
        episodes = evaluation.episodes
        margin = np.minimum(episodes["mean_y"] - low, high - episodes["mean_y"])
        return np.where(episodes["simulations"] > 0, margin, 0)


class StandardError(Scale):
    """The uncertainty of the place where the ball will arrive. Less is stronger evidence."""

    def label(self, view: View) -> str:
        return "standard error of the mean, px"

    def applies(self, view: View) -> bool:
        return isinstance(view.evidence, SpreadEvidence)

    def evidence(self, evaluation: Evaluation) -> Floats:
        episodes = evaluation.episodes
        has_a_spread = episodes["simulations"] >= FEWEST_SAMPLES
        return np.where(has_a_spread, episodes["standard_error"].astype(float), np.nan)

    def sides(self, evaluation: Evaluation) -> tuple[list[Side], Ints]:
        return [Side("place", -1)], np.zeros(len(evaluation.episodes), int)


class PosteriorOfThePick(Scale):
    """The probability that the picked scene is the right one, given the votes on all of them."""

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning

    def label(self, view: View) -> str:
        return "probability that the pick is right"

    def applies(self, view: View) -> bool:
        # An agent that sees where simulations land knows more than the votes say.
        return view.scenes > 1 and not view.evidence.tracks_landings

    def evidence(self, evaluation: Evaluation) -> Floats:
        model = self._tuning.scene_model
        tallies = [evaluation.scenes[name].astype(np.int64) for name in Votes._fields]
        posterior = model.posterior(model.locate(Votes(*tallies)))
        picks = evaluation.episodes["response"].astype(np.int64)
        return posterior[np.arange(len(picks)), picks].astype(float)

    def sides(self, evaluation: Evaluation) -> tuple[list[Side], Ints]:
        return [Side("pick", 1)], np.zeros(len(evaluation.episodes), int)


def _scales(tuning: Tuning) -> list[Scale]:
    """Return the scales. An agent is measured on the first that applies, or else is left out."""
    return [MarginOfLandings(), LeadOfVotes(), StandardError(), PosteriorOfThePick(tuning)]


def boundary_table(evaluations: Sequence[Evaluation], kinds: TrialKinds | None) -> pd.DataFrame:
    """Return the boundaries of agents that played the same episodes, in all trials and by kind."""
    first = evaluations[0]
    parts = [all_trials(len(first.episodes))]
    if kinds is not None:
        parts += split_by_kind(kinds, first.settings, _trials_of(first))
    scales = _scales(Tuning(first.settings, first.stream.seed))
    tables = []
    for evaluation in evaluations:
        scale = next((scale for scale in scales if scale.applies(evaluation.player.view)), None)
        if scale is not None:
            tables.append(_boundaries_of(evaluation, scale, parts))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)


def _boundaries_of(
    evaluation: Evaluation, scale: Scale, parts: list[TrialsOfAKind]
) -> pd.DataFrame:
    """Return a row for each part, answer and number of simulations at which an agent stops.

    The boundary is the weakest evidence on which it stops there, ignoring the weakest tenth of
    those episodes. For a rule with a threshold on the votes, that is exactly its threshold.
    """
    sides, side = scale.sides(evaluation)
    directions = np.array([direction for _, direction in sides])
    endings = pd.DataFrame(
        {
            "side": side,
            "simulations": evaluation.episodes["simulations"].astype(int),
            "strength": directions[side] * scale.evidence(evaluation),
        }
    )
    tables = []
    for kind, members in parts:
        strengths = endings[members].groupby(["side", "simulations"])["strength"]
        table = strengths.quantile(_WEAKEST_SHARE, interpolation="lower").to_frame()
        table["share"] = strengths.size() / members.sum()
        tables.append(table.reset_index().assign(kind=kind))

    table = pd.concat(tables)
    table["agent"] = evaluation.player.name
    table["evidence"] = scale.label(evaluation.player.view)
    table["answer"] = [sides[number].answer for number in table["side"]]
    table["boundary"] = directions[table["side"]] * table["strength"]
    return table[COLUMNS]


def _trials_of(evaluation: Evaluation) -> Stimuli:
    return episode_stimuli(evaluation.settings, evaluation.stream, 0, len(evaluation.episodes))
