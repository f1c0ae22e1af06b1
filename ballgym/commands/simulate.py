"""A model's predictions for some stimuli."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Records
from ballgym.envs.pool import make_simulator
from ballgym.envs.settings import Settings
from ballgym.errors import check_count, checks_keywords
from ballgym.papers.datasets import load_stimuli
from ballgym.physics.model import ModelLike
from ballgym.physics.samples import VoteChances, horizon_note, lands_between, moments, undecided
from ballgym.physics.streams import Stream, Use
from ballgym.stimulus_file import StimuliLike
from ballgym.tasks.base import TaskLike, get_task

SAMPLES = 10_000
_MOST_SAMPLES, _MOST_IN_ALL = 10_000_000, 2_000_000_000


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
    own, trials = load_stimuli(stimuli, None if task is None else get_task(task), columns)
    settings = Settings.of(own, model=model, trials=trials)
    check_count("n", n, 1, min(_MOST_SAMPLES, _MOST_IN_ALL // len(trials)))
    table = pd.DataFrame({"stimulus": trials.stimulus, **own.describe(trials)})
    target = np.array(own.answer.target(trials))[..., None] if not own.answer.by_votes else None

    def summarise(samples: Records, part: slice) -> Floats:
        if target is None:
            shares = VoteChances.shares_of(samples)
        else:
            shares = [lands_between(samples["end_y"], *target[:, part]).mean(axis=1)]
        return np.column_stack([moments(samples), *shares])

    stream = Stream(seed, "evaluate")
    keys = trials.sample_keys(stream.root(Use.SAMPLES))
    names = ["mean_y", "sd_y", "mean_bounces", "mean_duration_s"]
    names += [f"p_{each.name}" for each in own.answer.choices[::-1]] or ["p_catch"]
    table[names] = make_simulator(settings, trials, stream).reduce(keys, n, summarise)
    if own.answer.shows_undecided:
        table["p_undecided"] = undecided(*table[names[4:]].to_numpy().T)
        table.attrs["note"] = horizon_note(table["p_undecided"].mean())
    return table if "true_y" in table else table.drop(columns=names[:2])
