"""What agents and people do, against how hard a trial is.

Each kind of answer has one `Difficulty`. To add a kind, write its class and list it in
`_DIFFICULTIES`. The table and its figure need no other change.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Ints
from ballgym.data.people import People
from ballgym.envs.pool import episode_stimuli
from ballgym.envs.settings import Settings
from ballgym.physics.streams import Stream
from ballgym.reports.row import Row
from ballgym.reports.trial_kinds import ALL, all_trials, split_by_kind
from ballgym.scoring.behaviour import observe
from ballgym.scoring.respondent import Respondent
from ballgym.tasks.answers import Answer, PlaceAnswer
from ballgym.tasks.simulation import vote_chances
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents.built_in import FixedN
from ballgym_agents.optimum import TrialKinds
from ballgym_agents.players import make_player

PEOPLE = "people"
"""The `agent` of the rows that are people's."""

_BINS = 10
_BINS_WITHIN_A_KIND = 5
_DRAWN_TRIALS = 2000
_SIMULATIONS_A_TRIAL = 500


class Difficulty(ABC):
    """A measure of how hard a trial is, and what is tabulated against it."""

    @abstractmethod
    def applies(self, settings: Settings) -> bool:
        """Return whether it is the measure for these settings."""

    @abstractmethod
    def label(self, answer: Answer) -> str:
        """Return the name of its axis."""

    @abstractmethod
    def outcomes(self, answer: Answer) -> dict[str, str]:
        """Return the columns of `predict` to tabulate, each with the name of its axis."""

    @abstractmethod
    def measure(self, settings: Settings, trials: Stimuli, seed: int) -> Floats:
        """Return its value in each trial."""

    @abstractmethod
    def bins(self, values: Floats, count: int) -> Ints:
        """Return the bin of each of some trials' values."""


class ProbabilityOfYes(Difficulty):
    """The probability that one simulation votes yes. Near a half, a trial is hardest."""

    def applies(self, settings: Settings) -> bool:
        return bool(settings.task.answer.choices) and settings.scenes == 1

    def label(self, answer: Answer) -> str:
        _, yes = answer.names
        return f'probability of a vote for "{yes}"'

    def outcomes(self, answer: Answer) -> dict[str, str]:
        return {
            answer.mean_column: answer.mean_label,
            "simulations": "simulations",
            "rt_ms": "RT in ms",
        }

    def measure(self, settings: Settings, trials: Stimuli, seed: int) -> Floats:
        task = settings.task
        stream = Stream(seed, "evaluate")
        votes = vote_chances(task, trials, stream, _SIMULATIONS_A_TRIAL)(settings.model)
        return votes.yes + task.answer.tie * votes.undecided

    def bins(self, values: Floats, count: int) -> Ints:
        bins: Ints = np.minimum((values * count).astype(int), count - 1)
        return bins


class SpreadOfLandings(Difficulty):
    """The SD of the place where one simulation lands."""

    def applies(self, settings: Settings) -> bool:
        return isinstance(settings.task.answer, PlaceAnswer)

    def label(self, answer: Answer) -> str:
        return "SD of one simulation's landing, px"

    def outcomes(self, answer: Answer) -> dict[str, str]:
        return {"sd_y": "SD of the paddle, px", "simulations": "simulations"}

    def measure(self, settings: Settings, trials: Stimuli, seed: int) -> Floats:
        settings = settings.seeing("evidence")
        one_sample = Respondent.of(make_player("fixed:1", FixedN(1), settings))
        (behaviour,) = observe([one_sample], settings, trials, seed)
        return behaviour.predictions()["sd_y"].to_numpy()

    def bins(self, values: Floats, count: int) -> Ints:
        edges = np.quantile(values, np.arange(1, count) / count)
        return np.digitize(values, edges)


_DIFFICULTIES = (ProbabilityOfYes(), SpreadOfLandings())


def difficulty_for(settings: Settings) -> Difficulty | None:
    """Return the measure of difficulty for these settings, if there is one."""
    return next((measure for measure in _DIFFICULTIES if measure.applies(settings)), None)


def difficulty_table(
    rows: Sequence[Row], settings: Settings, seed: int, kinds: TrialKinds | None
) -> pd.DataFrame:
    """Return the mean outcomes in each bin of difficulty, in all trials and by kind.

    The trials are the stimuli that people saw if the rows have scores, and else the settings' own.
    """
    difficulty = difficulty_for(settings)
    if difficulty is None:
        return pd.DataFrame(columns=["agent", "kind", "difficulty", "stimuli"])
    outcomes = list(difficulty.outcomes(settings.task.answer))
    people = rows[0].human.people if rows[0].human else None
    if people is None:
        trials = _some_trials(settings, seed)
        by_agent = _predict(rows, settings, trials, seed)
        weights = np.ones(len(trials))
    else:
        trials = people.stimuli
        by_agent = [(row.name, row.human.predictions) for row in rows if row.human]
        by_agent.append((PEOPLE, people.means))
        weights = people.means["count"].to_numpy(float)
    outcomes = [name for name in outcomes if name != "rt_ms" or _has_times(people)]

    parts = [all_trials(len(trials))]
    if kinds is not None:
        parts += split_by_kind(kinds, settings, trials)
    values = difficulty.measure(settings, trials, seed)
    selections = []
    for kind, members in parts:
        chosen = np.flatnonzero(members & (weights > 0))
        bins = difficulty.bins(values[chosen], _BINS if kind == ALL else _BINS_WITHIN_A_KIND)
        selections.append(pd.DataFrame({"kind": kind, "bin": bins}, index=chosen))
    selected = pd.concat(selections)
    selected["difficulty"] = values[selected.index]
    selected["weight"] = weights[selected.index]

    tables = []
    for name, by_stimulus in by_agent:
        table = _summarise(selected, by_stimulus.reindex(columns=outcomes))
        table.insert(0, "agent", name)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def _summarise(selected: pd.DataFrame, by_stimulus: pd.DataFrame) -> pd.DataFrame:
    """Return each kind and bin's weighted means, with their standard errors over the stimuli.

    `selected` has a row for each stimulus of each kind, and is indexed by the stimulus.
    """
    outcomes = list(by_stimulus.columns)
    points = selected.join(by_stimulus).reset_index(drop=True)
    kind = pd.Categorical(points["kind"], categories=selected["kind"].unique())
    cells = [kind, points["bin"]]
    values = points[["difficulty", *outcomes]]
    weights = points["weight"]
    sums = values.mul(weights, axis="index").groupby(cells, observed=True).sum(min_count=1)
    table = sums.div(weights.groupby(cells, observed=True).sum(), axis="index")
    grouped = values[outcomes].groupby(cells, observed=True)
    table.insert(1, "stimuli", grouped.size())
    table = table.join(grouped.sem().add_suffix("_se"))
    table.insert(0, "kind", table.index.get_level_values(0).astype(str))
    return table.reset_index(drop=True)


def _some_trials(settings: Settings, seed: int) -> Stimuli:
    """Return the settings' stimuli, or else the trials of the first episodes."""
    if isinstance(settings.trials, Stimuli):
        return settings.trials
    trials = episode_stimuli(settings, Stream(seed, "evaluate"), 0, _DRAWN_TRIALS)
    return trials.named(np.arange(_DRAWN_TRIALS))


def _predict(
    rows: Sequence[Row], settings: Settings, trials: Stimuli, seed: int
) -> list[tuple[str, pd.DataFrame]]:
    respondents = [Respondent(row.player, row.response) for row in rows]
    behaviours = observe(respondents, settings, trials, seed)
    return [
        (row.name, behaviour.predictions()) for row, behaviour in zip(rows, behaviours, strict=True)
    ]


def _has_times(people: People | None) -> bool:
    return people is not None and bool(people.means["rt_ms"].notna().any())
