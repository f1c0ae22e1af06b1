"""What only trial-level data can give: each participant's score."""

import numpy as np
import pandas as pd

from ballgym.scoring.resampling import correlation
from ballgym.scoring.score import Score
from ballgym.tasks.choice import ChoiceTask


def participant_scores(score: Score) -> pd.DataFrame:
    """How each person did, and how well the predictions follow their single trials."""
    people, task = score.people, score.people.task
    assert people.responses is not None
    stimulus = people.responses["stimulus_index"].to_numpy()
    answer, rt_ms = people.responses[["response", "rt_ms"]].to_numpy(float).T
    correct = task.is_right(people.stimuli, stimulus, answer)
    compared = {"mean_r": ("mean_y", answer)}
    if isinstance(task, ChoiceTask):
        compared = {"choice_r": (task.share_column, answer), "rt_r": ("rt_ms", np.log(rt_ms))}
    pairs = {
        measure: (score.predictions[column].to_numpy()[stimulus], observed)
        for measure, (column, observed) in compared.items()
    }
    return pd.DataFrame(
        {
            "participant": name,
            "trials": len(rows),
            "accuracy": correct[rows].mean(),
            "rt_ms": np.exp(np.log(rt_ms[rows]).mean()),
            **{measure: correlation(x[rows], y[rows]) for measure, (x, y) in pairs.items()},
        }
        for name, rows in people.responses.groupby("participant").indices.items()
    )
