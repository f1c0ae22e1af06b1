"""What only trial-level data can give: each participant's score, and the distribution of RTs."""

import numpy as np
import pandas as pd

from ballgym.arrays import Floats
from ballgym.data.people import People
from ballgym.scoring.behaviour import ChoiceBehaviour
from ballgym.scoring.resampling import correlation
from ballgym.scoring.response import Betas, effort_of, fit_betas, response_times
from ballgym.scoring.score import Score
from ballgym.tasks.choice import ChoiceTask

QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)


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


def ending_times(behaviour: ChoiceBehaviour, betas: Betas) -> Floats:
    """The RT for [stimulus, simulations], scaled so that a geometric mean obeys the RT equation."""
    votes, chances = behaviour.votes, behaviour.chances.sum(axis=2)
    one = effort_of(behaviour.task, np.ones(len(chances)), votes.bounces, votes.duration_s)
    times = np.maximum(response_times(betas, one[..., None] * np.arange(chances.shape[1])), 1.0)
    scale = (chances * times).sum(axis=1) / np.exp((chances * np.log(times)).sum(axis=1))
    scaled: Floats = times * scale[:, None]
    return scaled


def key_chances(behaviour: ChoiceBehaviour) -> Floats:
    """The behaviour's `chances`, for the key that is pressed after any lapse."""
    total, bounces = behaviour.chances.sum(axis=2), behaviour.stimuli.true_bounces[:, None]
    intended = behaviour.chances[..., 1] / np.maximum(total, 1e-300)
    says_yes = total * behaviour.response.chance_of_yes(intended, bounces)
    return np.stack([total - says_yes, says_yes], axis=2).clip(0)


def rt_quantiles(behaviour: ChoiceBehaviour, people: People) -> pd.DataFrame:
    """RT quantiles by answer. The agent's endings are weighted as people met the stimuli."""
    task, responses = behaviour.task, people.responses
    assert responses is not None
    counts, rt_ms = people.means[["count", "rt_ms"]].to_numpy(float).T
    totals = behaviour.predictions()[["simulations", "bounces", "duration_s"]].to_numpy().T
    betas = behaviour.response.betas_in(task) or fit_betas(effort_of(task, *totals), rt_ms, counts)
    times, weights = ending_times(behaviour, betas), counts[:, None, None] * key_chances(behaviour)
    tables = []
    for answer, code in ((task.yes, 1), (task.no, 0)):
        table = pd.DataFrame({"answer": answer, "quantile": QUANTILES})
        theirs = responses.loc[responses["response"] == code, "rt_ms"]
        table["people_ms"] = theirs.quantile(QUANTILES).to_numpy()
        table["agent_ms"] = (
            np.quantile(times, QUANTILES, weights=weights[..., code], method="inverted_cdf")
            if weights[..., code].any()
            else np.nan
        )
        tables.append(table)
    return pd.concat(tables, ignore_index=True)
