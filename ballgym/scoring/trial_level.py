"""What only trial-level data can give: each participant's score, and the distribution of RTs."""

import numpy as np
import pandas as pd

from ballgym.arrays import Floats
from ballgym.physics.simulator import lands_between
from ballgym.scoring.behaviour import Behaviour
from ballgym.scoring.resampling import correlation
from ballgym.scoring.response import Betas, response_times
from ballgym.scoring.score import Score

QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)


def participant_scores(score: Score, responses: pd.DataFrame) -> pd.DataFrame:
    """How each person did, and how well the predictions follow their single trials."""
    stimuli, stimulus = score.people.stimuli, responses["stimulus_index"].to_numpy()
    answer, rt_ms = responses[["response", "rt_ms"]].to_numpy().T
    predicted = {name: column.to_numpy()[stimulus] for name, column in score.predictions.items()}
    if score.people.task == "hole":
        correct = answer == stimuli.goes_in[stimulus]
        pairs = {
            "choice_r": (predicted["p_in"], answer),
            "rt_r": (predicted["rt_ms"], np.log(rt_ms)),
        }
    else:
        correct = lands_between(answer, True, *(edge[stimulus] for edge in stimuli.catch_edges()))
        pairs = {"mean_r": (predicted["mean_y"], answer)}
    return pd.DataFrame(
        {
            "participant": name,
            "trials": len(rows),
            "accuracy": correct[rows].mean(),
            "rt_ms": np.exp(np.log(rt_ms[rows]).mean()),
            **{measure: correlation(x[rows], y[rows]) for measure, (x, y) in pairs.items()},
        }
        for name, rows in responses.groupby("participant").indices.items()
    )


def episode_times(behaviour: Behaviour, betas: Betas) -> Floats:
    """Each episode's RT, scaled so that a stimulus's geometric mean is the RT equation's value."""
    episodes = behaviour.episodes
    times = np.maximum(response_times(betas, episodes["simulations"], episodes["bounces"]), 1.0)
    scale = behaviour.mean(times) / np.exp(behaviour.mean(np.log(times)))
    return times * scale[behaviour.stimulus]


def rt_quantiles(behaviour: Behaviour, betas: Betas, responses: pd.DataFrame) -> pd.DataFrame:
    """RT quantiles by answer. The agent's episodes are weighted as people met the stimuli."""
    times = episode_times(behaviour, betas)
    met = np.bincount(responses["stimulus_index"])[behaviour.stimulus]
    chance_of_in = behaviour.chance_of_in()
    tables = []
    for answer, code, chance in (("in", 1, chance_of_in), ("miss", 0, 1 - chance_of_in)):
        table = pd.DataFrame({"answer": answer, "quantile": QUANTILES})
        theirs = responses.loc[responses["response"] == code, "rt_ms"]
        table["people_ms"] = theirs.quantile(QUANTILES).to_numpy()
        table["agent_ms"] = (
            np.quantile(times, QUANTILES, weights=met * chance, method="inverted_cdf")
            if chance.any()
            else np.nan
        )
        tables.append(table)
    return pd.concat(tables, ignore_index=True)
