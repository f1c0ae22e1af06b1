"""The highest correlation that any model could expect with means as noisy as these."""

import math

import numpy as np
import pandas as pd

from ballgym.arrays import Floats
from ballgym.data.people import People
from ballgym.scoring.resampling import correlation

_SPLITS = 20
NO_CEILING = "too few people saw each stimulus, or their two halves do not agree"


def split_half_ceiling(people: People, measure: str, seed: int) -> float:
    """The root of a measure's Spearman-Brown reliability, over random halves of the people."""
    responses, size = people.responses, len(people.stimuli)
    if responses is None:
        return _estimated_ceiling(people, measure)
    everything, counts = np.ones(size, bool), people.means["count"].to_numpy(float)
    values = (
        people.log_times(everything) if measure == "rt_ms" else responses["response"].to_numpy()
    )
    person, names = pd.factorize(responses["participant"], sort=True)
    generator = np.random.default_rng(seed)
    agreements = []
    for _ in range(_SPLITS):
        half = (generator.permutation(len(names)) % 2)[person]
        cell = half * size + responses["stimulus_index"].to_numpy()
        count, total, squares = (np.bincount(cell, values**power, 2 * size) for power in range(3))
        with np.errstate(invalid="ignore", divide="ignore"):
            halves: Floats = total / count
            if measure == "sd_y":
                halves = np.sqrt((squares - total * halves) / (count - 1))
        halves = np.exp(halves) if measure == "rt_ms" else halves
        agreements.append(correlation(halves[:size], halves[size:], counts))
    agreement = float(np.mean(agreements))
    return math.sqrt(2 * agreement / (1 + agreement)) if agreement > 0 else math.nan


def _estimated_ceiling(people: People, measure: str) -> float:
    """For published means, from the noise that so many responses must have."""
    means, count = people.means[measure], people.means["count"]
    if measure.startswith("p_"):
        noise = means * (1 - means) / (count - 1)
    elif measure == "rt_ms" and people.log_rt_sd is not None:
        noise = (means * people.log_rt_sd) ** 2 / count
    else:
        return math.nan
    return math.sqrt(1 - noise.mean() / means.to_numpy().var(ddof=1))
