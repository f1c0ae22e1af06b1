"""Scoring predictions against where people put the paddle."""

import numpy as np
import pandas as pd

from ballgym.arrays import Floats
from ballgym.data.people import People
from ballgym.scoring.resampling import NO_CEILING, Bootstrap, split_half_ceiling
from ballgym.scoring.score import Score

_RESPONSES_FOR_AN_ORACLE = 3


class PaddleLikelihood:
    """The log-likelihood of each trajectory's responses under a Gaussian, from their moments."""

    def __init__(self, people: People) -> None:
        self.count, self.mean, sd = people.means[["count", "mean_y", "sd_y"]].to_numpy(float).T
        self.variance = sd**2 * (self.count - 1) / self.count
        if people.responses is not None:
            self.variance[self.count == 1] = 0

    def __call__(self, mean: Floats | float, sd: Floats | float) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            squares = (self.variance + (self.mean - mean) ** 2) / sd**2
            log_likelihood: Floats = -self.count * (np.log(2 * np.pi * sd**2) + squares) / 2
        return log_likelihood

    def gain(self, mean: Floats, sd: Floats) -> Floats:
        """The gain over one Gaussian for all responses."""
        centre = np.average(self.mean, weights=self.count)
        variance = np.average(self.variance + (self.mean - centre) ** 2, weights=self.count)
        return self(mean, sd) - self(float(centre), float(np.sqrt(variance)))

    def oracle_gain(self) -> Floats:
        """The gain of each trajectory's own mean and SD."""
        usable = (self.count >= _RESPONSES_FOR_AN_ORACLE) & (self.variance > 0)
        return self.gain(self.mean, np.sqrt(np.where(usable, self.variance, np.nan)))


def score_places(people: People, predictions: pd.DataFrame, seed: int) -> Score:
    """Score `mean_y` and `sd_y`, taken as a Gaussian for each trajectory."""
    mean, sd = predictions[["mean_y", "sd_y"]].to_numpy(float).T
    if np.isnan(mean).any():  # The stimuli that are left would be a hidden selection.
        mean = sd = np.full(len(mean), np.nan)
    task = people.task
    human_mean, human_sd = people.means[["mean_y", "sd_y"]].to_numpy(float).T
    likelihood = PaddleLikelihood(people)
    gain = likelihood.gain(mean, sd)
    # Leaving out the trajectories that it cannot explain would flatter.
    if not np.isfinite(gain).all():
        gain = np.full(len(gain), np.nan)
    bootstrap = Bootstrap(people.stimuli, seed, likelihood.count)
    statistics = {
        "mean_r": bootstrap.correlation(mean, human_mean),
        "sd_r": bootstrap.correlation(sd, human_sd),
        "log_likelihood_share": bootstrap.ratio(gain, likelihood.oracle_gain()),
        "mean_r_true_path": bootstrap.correlation(
            np.mean(task.answer.target(people.stimuli), axis=0), human_mean
        ),
    }
    figures = {
        "mean_ceiling": split_half_ceiling(people, "mean_y", seed),
        "sd_ceiling": split_half_ceiling(people, "sd_y", seed),
    }
    few = "too few people saw each stimulus, or the agent's paddle has no place or no spread"
    reasons = {"sd_r": few, "log_likelihood_share": few} | dict.fromkeys(figures, NO_CEILING)
    if people.responses is None:
        reasons = dict.fromkeys(reasons, "the data are means, with no trials")
    reasons["mean_r"] = (
        "the agent sometimes answers without a sample, or there are under three stimuli"
    )
    return Score(people, predictions, statistics, figures, reasons)
