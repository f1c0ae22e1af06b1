"""Noise ceilings: the correlation with people's means that even the true model could expect."""

import math

import numpy as np
from scipy.sparse import csr_array

from ballgym.arrays import Floats
from ballgym.data.people import People
from ballgym.scoring.resampling import correlation

_SPLITS = 20


class SplitHalves:
    """Random splits of the participants into two halves, in data that have single trials.

    A measure's ceiling is the square root of its reliability, which the Spearman-Brown formula
    gives from how well the two halves agree.
    """

    def __init__(self, people: People, seed: int) -> None:
        assert people.responses is not None
        self._people = people
        self._stimulus = people.responses["stimulus_index"].to_numpy()
        self._person, names = people.who
        generator = np.random.default_rng(seed)
        halves = [generator.permutation(len(names)) % 2 for _ in range(_SPLITS)]
        self._is_in_half = np.hstack([np.eye(2)[half] for half in halves])
        self._counts = self._sums(np.ones(len(self._stimulus)))

    @np.errstate(invalid="ignore", divide="ignore")
    def means(self, values: Floats) -> Floats:
        """Return the mean of a value for each response, as [stimulus, split, half]."""
        return self._sums(values) / self._counts

    @np.errstate(invalid="ignore", divide="ignore")
    def sds(self, values: Floats) -> Floats:
        """Return the sample SD of a value for each response, as [stimulus, split, half]."""
        squares = self._sums(values**2) - self._counts * self.means(values) ** 2
        return np.sqrt(squares / (self._counts - 1))

    def ceiling(self, measure: Floats) -> float:
        """Return the ceiling of a measure that is given as [stimulus, split, half]."""
        weights = self._people.means["count"].to_numpy(float)
        agreements = [
            correlation(measure[:, split, 0], measure[:, split, 1], weights)
            for split in range(_SPLITS)
        ]
        agreement = float(np.mean(agreements))
        if not agreement > 0:
            return math.nan
        return math.sqrt(2 * agreement / (1 + agreement))

    def _sums(self, values: Floats) -> Floats:
        shape = len(self._people.stimuli), len(self._is_in_half)
        by_person = csr_array((values, (self._stimulus, self._person)), shape)
        return np.asarray(by_person @ self._is_in_half).reshape(-1, _SPLITS, 2)


def choice_ceilings(people: People, seed: int) -> dict[str, float]:
    """Return the ceilings of the share of yes and of the mean RT."""
    if people.responses is None:
        return _ceilings_of_published_means(people)
    halves = SplitHalves(people, seed)
    answers = people.responses["response"].to_numpy(float)
    log_times = people.log_times(np.ones(len(people.stimuli), bool))
    return {
        "choice_ceiling": halves.ceiling(halves.means(answers)),
        "rt_ceiling": halves.ceiling(np.exp(halves.means(log_times))),
    }


def place_ceilings(people: People, seed: int) -> dict[str, float]:
    """Return the ceilings of the mean and of the SD of the places that people gave."""
    if people.responses is None:
        return {"mean_ceiling": math.nan, "sd_ceiling": math.nan}
    halves = SplitHalves(people, seed)
    places = people.responses["response"].to_numpy(float)
    return {
        "mean_ceiling": halves.ceiling(halves.means(places)),
        "sd_ceiling": halves.ceiling(halves.sds(places)),
    }


def _ceilings_of_published_means(people: People) -> dict[str, float]:
    """Return ceilings from the sampling variance that means of so many responses must have."""
    counts = people.means["count"].to_numpy(float)
    shares = people.means[people.task.answer.mean_column].to_numpy(float)
    rt_ms = people.means["rt_ms"].to_numpy(float)
    log_rt_sd = math.nan if people.log_rt_sd is None else people.log_rt_sd
    return {
        "choice_ceiling": _ceiling_given_noise(shares, shares * (1 - shares) / (counts - 1)),
        "rt_ceiling": _ceiling_given_noise(rt_ms, (rt_ms * log_rt_sd) ** 2 / counts),
    }


def _ceiling_given_noise(means: Floats, sampling_variances: Floats) -> float:
    reliability = 1 - sampling_variances.mean() / means.var(ddof=1)
    return math.sqrt(reliability) if reliability > 0 else math.nan
