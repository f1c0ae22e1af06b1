"""The internal model's predictions for some stimuli."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Records
from ballgym.data.datasets import StimuliLike, load_stimuli
from ballgym.envs.pool import make_simulator, target_edges
from ballgym.envs.settings import Settings
from ballgym.errors import check_count
from ballgym.physics.model_file import ModelLike
from ballgym.physics.simulator import lands_between, moments, trajectory_keys
from ballgym.physics.streams import Stream, Use

SAMPLES = 10_000
_MOST_SAMPLES, _MOST_IN_ALL = 10_000_000, 2_000_000_000


def simulate(
    stimuli: StimuliLike,
    n: int = SAMPLES,
    *,
    task: str | None = None,
    model: ModelLike = "default",
    columns: Mapping[str, str] | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Draw `n` samples for each stimulus, and give a row that sets them beside the truth.

    `p_in` is the share that vote "in". For the catch task it is NaN, and `p_catch` is the share
    that would catch the ball. `stimuli` is a stimulus file, a DataFrame, a `TrialSet` or
    "hamrick2015", and the task is the hole task if they have holes.
    """
    trials = load_stimuli(stimuli, task, columns)
    settings = Settings.of(task or trials.task, model=model, trials=trials)
    check_count("n", n, 1, min(_MOST_SAMPLES, _MOST_IN_ALL // len(trials)))
    is_hole = settings.task == "hole"
    low, high = target_edges(settings, trials)

    def summarise(samples: Records, part: slice) -> Floats:
        arrived = samples["arrived"] if is_hole else True
        hits = lands_between(samples["end_y"], arrived, low[part, None], high[part, None])
        return np.column_stack([moments(samples, part), hits.mean(axis=1)])

    stream = Stream(seed, "evaluate")
    keys = trajectory_keys(trials, stream.root(Use.SAMPLES))
    mean, sd, bounces, share = make_simulator(settings, trials, stream).reduce(keys, n, summarise).T
    return pd.DataFrame(
        {
            "stimulus": trials.stimulus,
            "true_y": trials.true_y,
            "true_bounces": trials.true_bounces,
            "mean_y": mean,
            "sd_y": sd,
            "mean_bounces": bounces,
            **({"p_in": share} if is_hole else {"p_in": np.nan, "p_catch": share}),
        }
    )
