"""How each participant did, and how well some predictions follow their single trials."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ballgym.scoring.resampling import correlations_within
from ballgym.scoring.score import Score


def with_participants(score: Score) -> Score:
    """Return the score with its table of participants, if the data have single trials."""
    people = score.people
    if people.responses is None:
        return score
    answer = people.task.answer
    stimulus = people.responses["stimulus_index"].to_numpy()
    responses = people.responses["response"].to_numpy(float)
    log_rt = np.log(people.responses["rt_ms"].to_numpy(float))
    is_right = answer.is_right(people.stimuli, stimulus, responses)
    person, names = people.who
    trial_counts = np.bincount(person)
    table = pd.DataFrame(
        {
            "participant": names,
            "trials": trial_counts,
            "accuracy": np.bincount(person, is_right) / trial_counts,
            "rt_ms": np.exp(np.bincount(person, log_rt) / trial_counts),
        }
    )

    # Each of these correlations that the score has over stimuli, a person has over their trials.
    compared = [
        ("choice_r", answer.mean_column, responses),
        ("mean_r", answer.mean_column, responses),
        ("rt_r", "rt_ms", log_rt),
    ]
    for measure, column, observed in compared:
        if measure in score.statistics:
            predicted = score.predictions[column].to_numpy(float)[stimulus]
            table[measure] = correlations_within(person, predicted, observed)
    return replace(score, tables={"participants": table})
