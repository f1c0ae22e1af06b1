"""Quick estimates of where a model's simulations land, for fitting the hole and catch tasks."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ballgym.arrays import Floats, Records
from ballgym.physics.compiling import compiled
from ballgym.physics.samples import Moments, VoteChances, moments
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.box.simulation import (
    combine_with_prior,
    rollouts,
    truncated_mass,
    truncated_moments,
)
from ballgym.tasks.box.stimuli import TrialSet, hole_edges
from ballgym.tasks.models import InternalModel

_BINS = 200
_MOMENT_COUNT = len(Moments._fields)
_MOST_NUMBERS_CACHED = 1 << 23
_FEWEST_MODELS_CACHED = 32


class Landings:
    """Estimates the distribution of each stimulus's end points, with common random numbers.

    It saves rollouts in two ways. A trajectory is rolled out once for all of its holes, which is
    an eighth of the work on the 2015 stimuli. And the results are cached by the model's noise, so
    a fit that moves only the prior or the edge tolerance runs none.
    """

    def __init__(self, stimuli: TrialSet, stream: Stream, count: int) -> None:
        self._stimuli = stimuli
        self._count = count
        _, first_rows = np.unique(stimuli.trajectory, return_index=True)
        self._trajectories = stimuli.take(first_rows)
        self._keys = self._trajectories.sample_keys(stream.root(Use.SAMPLES))
        models_cached = _MOST_NUMBERS_CACHED // (len(first_rows) * _BINS)
        self._cached_roll_out = lru_cache(max(models_cached, _FEWEST_MODELS_CACHED))(self._roll_out)

    def normal(self, model: InternalModel) -> tuple[Floats, Floats]:
        """Return the mean and SD of each stimulus's samples, before any truncation to the box."""
        simulated = self._moments(self._summaries(model, with_distribution=False))
        if model.prior_sd is None:
            return simulated.mean_y, simulated.sd_y
        centre = self._stimuli.height / 2
        mean, sd = combine_with_prior(simulated.mean_y, simulated.sd_y, centre, model.prior_sd)
        return mean, sd * model.sd_scale

    def sample_moments(self, model: InternalModel) -> tuple[Floats, Floats]:
        """Return the mean and SD of the samples that an env draws."""
        mean, sd = self.normal(model)
        if model.prior_sd is None:
            return mean, sd
        return truncated_moments(mean, sd, self._stimuli.height)

    def vote_chances(self, model: InternalModel) -> VoteChances:
        """Return the probability that a simulation of each stimulus goes in, and its mean work."""
        height = self._stimuli.height
        top, bottom = np.clip(hole_edges(self._stimuli, model.edge_tolerance), 0, height)
        summaries = self._summaries(model, with_distribution=model.prior_sd is None)
        if model.prior_sd is None:
            cdf = summaries[:, _MOMENT_COUNT:]
            goes_in = (self._share_above(bottom, cdf) - self._share_above(top, cdf)).clip(0, 1)
        else:
            mean, sd = self.normal(model)
            goes_in = truncated_mass(mean, sd, (top, bottom), height)
        work = self._moments(summaries)
        no_path = np.zeros(len(goes_in))
        return VoteChances(goes_in, 1 - goes_in, work.bounces, work.duration_s, no_path)

    def _share_above(self, y: Floats, cdf: Floats) -> Floats:
        """Return the share of each stimulus's rollouts that arrive above its `y`.

        It interpolates linearly in `cdf`, which has each trajectory's share at each bin's edge.
        """
        position = np.minimum(y / self._stimuli.height * _BINS, _BINS - 1e-9)
        edge = position.astype(int)
        before = cdf[self._stimuli.trajectory, edge]
        after = cdf[self._stimuli.trajectory, edge + 1]
        return np.asarray(before + (position - edge) * (after - before))

    def _moments(self, summaries: Floats) -> Moments:
        """Return each stimulus's moments, from the summary of its trajectory."""
        return Moments(*summaries[self._stimuli.trajectory, :_MOMENT_COUNT].T)

    def _summaries(self, model: InternalModel, with_distribution: bool) -> Floats:
        noise_alone = replace(model, prior_sd=None, sd_scale=1, edge_tolerance=0)
        return self._cached_roll_out(noise_alone, with_distribution)

    def _roll_out(self, model: InternalModel, with_distribution: bool) -> Floats:
        """Return a row for each trajectory: its `Moments`, and then perhaps its empirical CDF."""

        def summarise(samples: Records, part: slice) -> Floats:
            if not with_distribution:
                return moments(samples)
            bin_px = self._trajectories.height[part] / _BINS
            counts = np.zeros((len(samples), 1 + _BINS))
            _count_arrivals(samples, bin_px, model.horizon_s, counts)
            cdf = counts.cumsum(axis=1) / self._count
            return np.column_stack([moments(samples), cdf])

        return rollouts(model, self._trajectories).reduce(self._keys, self._count, summarise)


@compiled
def _count_arrivals(samples: Records, bin_px: Floats, horizon_s: float, counts: Floats) -> None:
    """Count each row's arrivals by their bin, into the columns of `counts` from the second on."""
    for row in range(len(samples)):
        for column in range(samples.shape[1]):
            sample = samples[row, column]
            has_arrived = sample.duration_s < horizon_s * (1 - 1e-6)
            index = min(max(int(sample.end_y / bin_px[row]), 0), _BINS - 1)
            counts[row, 1 + index] += has_arrived
