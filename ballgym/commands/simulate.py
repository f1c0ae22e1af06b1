"""A model's predictions for some stimuli."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Records
from ballgym.envs.pool import make_simulator
from ballgym.envs.settings import Settings
from ballgym.errors import check_count, checks_keywords
from ballgym.papers.datasets import load_stimuli
from ballgym.physics.samples import VoteChances, horizon_note, lands_between, moments, undecided
from ballgym.physics.streams import Stream, Use
from ballgym.stimulus_file import StimuliLike
from ballgym.tasks.answers import Answer, ChoiceAnswer, PlaceAnswer
from ballgym.tasks.model_file import ModelLike
from ballgym.tasks.registry import TaskLike, get_task
from ballgym.tasks.stimuli import Stimuli

SAMPLES = 10_000
_MOST_SAMPLES_PER_STIMULUS = 10_000_000
_MOST_SAMPLES_IN_ALL = 2_000_000_000
_MOMENT_COLUMNS = ["mean_y", "sd_y", "mean_bounces", "mean_duration_s"]


class _VoteShares:
    """The columns of a two-choice task: the share of the simulations that vote for each answer."""

    def __init__(self, answer: Answer, stimuli: Stimuli) -> None:
        no, yes = answer.names
        self.columns = [f"p_{yes}", f"p_{no}"]

    def of(self, samples: Records, part: slice) -> list[Floats]:
        return VoteChances.shares_of(samples)


class _CatchShare:
    """The column of a place task: the share of the simulations that end at a right place."""

    def __init__(self, answer: Answer, stimuli: Stimuli) -> None:
        self.columns = ["p_catch"]
        self._low, self._high = answer.target(stimuli)

    def of(self, samples: Records, part: slice) -> list[Floats]:
        catches = lands_between(samples["end_y"], self._low[part, None], self._high[part, None])
        return [catches.mean(axis=1)]


_SHARES: dict[type[Answer], type[_VoteShares | _CatchShare]] = {
    ChoiceAnswer: _VoteShares,
    PlaceAnswer: _CatchShare,
}


@checks_keywords
def simulate(
    stimuli: StimuliLike,
    n: int = SAMPLES,
    *,
    task: TaskLike | None = None,
    model: ModelLike = "default",
    columns: Mapping[str, str] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Draw `n` samples for each stimulus, and give a row that sets them beside the truth.

    A two-choice task has the share of each vote, such as `p_red` and `p_green`, and if its
    simulations can reach the horizon, `p_undecided`. Where many do, the table's `attrs["note"]`
    says so. The catch task has `p_catch`, the share that would catch the ball.

    Args:
        stimuli: A stimulus file, a DataFrame, or the name of a data set.
        task: By default, the task whose columns the stimuli have.
        columns: Our column names, mapped to the headers in your file.
    """
    task, trials = load_stimuli(stimuli, None if task is None else get_task(task), columns)
    settings = Settings.of(task, model=model, trials=trials)
    check_count("n", n, 1, min(_MOST_SAMPLES_PER_STIMULUS, _MOST_SAMPLES_IN_ALL // len(trials)))
    shares = _SHARES[type(task.answer)](task.answer, trials)

    def summarise(samples: Records, part: slice) -> Floats:
        return np.column_stack([moments(samples), *shares.of(samples, part)])

    stream = Stream(seed, "evaluate")
    keys = trials.sample_keys(stream.root(Use.SAMPLES))
    summaries = make_simulator(settings, trials, stream).reduce(keys, n, summarise)

    table = pd.DataFrame({"stimulus": trials.stimulus, **task.describe(trials)})
    table[_MOMENT_COLUMNS + shares.columns] = summaries
    if task.answer.shows_undecided:
        p_yes, p_no = table[shares.columns].to_numpy().T
        table["p_undecided"] = undecided(p_yes, p_no)
        table.attrs["note"] = horizon_note(table["p_undecided"].mean())
    if "true_y" not in table:  # An end point's height means nothing in this task.
        table = table.drop(columns=["mean_y", "sd_y"])
    return table
