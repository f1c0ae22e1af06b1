"""Scoring predictions against the mean and the SD of the places that people gave."""

import numpy as np
import pandas as pd

from ballgym.arrays import Floats
from ballgym.data.people import People
from ballgym.scoring.ceilings import place_ceilings
from ballgym.scoring.resampling import Bootstrap
from ballgym.scoring.score import Score

_RESPONSES_FOR_AN_ORACLE = 3


class PaddleLikelihood:
    """The log-likelihood of each stimulus's responses under a Gaussian, from their moments."""

    def __init__(self, people: People) -> None:
        self.count = people.means["count"].to_numpy(float)
        self.mean = people.means["mean_y"].to_numpy(float)
        sample_sd = people.means["sd_y"].to_numpy(float)
        self.variance = sample_sd**2 * (self.count - 1) / self.count
        if people.responses is not None:
            self.variance[self.count == 1] = 0  # One response has no sample SD.

    @np.errstate(divide="ignore", invalid="ignore")
    def __call__(self, mean: Floats | float, sd: Floats | float) -> Floats:
        """Return each stimulus's log-likelihood under a Gaussian with this mean and SD."""
        mean_square = (self.variance + (self.mean - mean) ** 2) / sd**2
        log_likelihood: Floats = -self.count * (np.log(2 * np.pi * sd**2) + mean_square) / 2
        return log_likelihood

    def gain(self, mean: Floats, sd: Floats) -> Floats:
        """Return each stimulus's gain in log-likelihood over one Gaussian for all responses."""
        overall_mean = float(np.average(self.mean, weights=self.count))
        mean_squares = self.variance + (self.mean - overall_mean) ** 2
        overall_sd = float(np.sqrt(np.average(mean_squares, weights=self.count)))
        return self(mean, sd) - self(overall_mean, overall_sd)

    def oracle_gain(self) -> Floats:
        """Return the gain of an oracle that knows the mean and SD of each stimulus's responses."""
        is_usable = (self.count >= _RESPONSES_FOR_AN_ORACLE) & (self.variance > 0)
        sd = np.sqrt(np.where(is_usable, self.variance, np.nan))
        return self.gain(self.mean, sd)


def score_places(people: People, predictions: pd.DataFrame, seed: int) -> Score:
    """Score the predicted `mean_y` and `sd_y`, taken as a Gaussian for each stimulus."""
    mean = predictions["mean_y"].to_numpy(float)
    sd = predictions["sd_y"].to_numpy(float)
    likelihood = PaddleLikelihood(people)
    # To leave out the stimuli that a model cannot predict or explain would flatter it.
    unknown = np.full(len(mean), np.nan)
    if np.isnan(mean).any():
        mean = sd = unknown
    gain = likelihood.gain(mean, sd)
    if not np.isfinite(gain).all():
        gain = unknown

    bootstrap = Bootstrap(people.stimuli, seed, likelihood.count)
    true_end = np.mean(people.task.answer.target(people.stimuli), axis=0)
    statistics = {
        "mean_r": bootstrap.correlation(mean, likelihood.mean),
        "sd_r": bootstrap.correlation(sd, people.means["sd_y"].to_numpy(float)),
        "log_likelihood_share": bootstrap.ratio(gain, likelihood.oracle_gain()),
        "mean_r_true_path": bootstrap.correlation(true_end, likelihood.mean),
    }
    return Score(people, predictions, statistics, place_ceilings(people, seed))
