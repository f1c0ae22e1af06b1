"""Where noisy physics lands each ball, as a smooth function of its parameters."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ballgym.arrays import Floats, Records
from ballgym.parameters import Parameter
from ballgym.physics import prior
from ballgym.physics.compiling import compiled
from ballgym.physics.model import InternalModel
from ballgym.physics.samples import VoteChances, moments
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.box.simulation import rollouts
from ballgym.tasks.box.trial_set import TrialSet

# What a fit may move without rolling out again.
PRIOR_SD = Parameter("prior_sd", 40, 3000, -1)
SD_SCALE = Parameter("sd_scale", 0.2, 3)
EDGE_TOLERANCE = Parameter("edge_tolerance", -40, 120)

_BINS, _CELLS_KEPT = 200, 1 << 23


class Landings:
    """Rolls out each trajectory once for all its holes, with common random numbers."""

    def __init__(self, stimuli: TrialSet, stream: Stream, count: int) -> None:
        self._stimuli, self._count = stimuli, count
        _, first, self._trajectory = np.unique(
            stimuli.trajectory, return_index=True, return_inverse=True
        )
        self._distinct = stimuli.take(first)
        self._keys = self._distinct.sample_keys(stream.root(Use.SAMPLES))
        kept = max(32, _CELLS_KEPT // (len(first) * _BINS))
        self._cached: Callable[[InternalModel, bool], Floats] = lru_cache(kept)(self._roll_out)

    def normal(self, model: InternalModel) -> tuple[Floats, Floats]:
        """The mean and SD of each stimulus's samples, before a prior's are truncated to the box."""
        mean, sd = self._summary(model, False)[self._trajectory, :2].T
        if model.prior_sd is not None:
            mean, sd = prior.combine_with_prior(mean, sd, self._stimuli.height / 2, model.prior_sd)
        return mean, sd * model.sd_scale

    def sample_moments(self, model: InternalModel) -> tuple[Floats, Floats]:
        """The mean and SD of the samples that an env draws."""
        if model.prior_sd is None:
            return self.normal(model)
        return prior.truncated_moments(*self.normal(model), self._stimuli.height)

    def vote_chances(self, model: InternalModel) -> VoteChances:
        height, summary = self._stimuli.height, self._summary(model, model.prior_sd is None)
        edges = np.clip(self._stimuli.hole_edges(model.edge_tolerance), 0, height)
        if model.prior_sd is None:
            bins = np.minimum(edges / height * _BINS, _BINS - 1e-9)
            whole = bins.astype(int)
            before, after = (summary[self._trajectory, 4 + whole + step] for step in (0, 1))
            low, high = before + (bins - whole) * (after - before)
            goes_in = (high - low).clip(0, 1)
        else:
            goes_in = prior.truncated_mass(*self.normal(model), edges, height)
        return VoteChances(goes_in, 1 - goes_in, *summary[self._trajectory, 2:4].T)

    def _summary(self, model: InternalModel, with_distribution: bool) -> Floats:
        noise_alone = replace(model, prior_sd=None, sd_scale=1, edge_tolerance=0)
        return self._cached(noise_alone, with_distribution)

    def _roll_out(self, model: InternalModel, with_distribution: bool) -> Floats:
        """A row a trajectory: its `moments`, then the share that arrives above each bin's edge."""

        def summarise(samples: Records, part: slice) -> Floats:
            if not with_distribution:
                return moments(samples)
            above = np.zeros((len(samples), _BINS + 1))
            _count_arrivals(samples, self._distinct.height[part] / _BINS, model.horizon_s, above)
            return np.column_stack([moments(samples), above.cumsum(axis=1) / self._count])

        return rollouts(model, self._distinct).reduce(self._keys, self._count, summarise)


@compiled
def _count_arrivals(samples: Records, bin_px: Floats, horizon_s: float, counts: Floats) -> None:
    """Count each row's arrivals by their bin, from the second column on."""
    for row in range(len(samples)):
        for column in range(samples.shape[1]):
            sample = samples[row, column]
            place = min(max(int(sample.end_y / bin_px[row]), 0), _BINS - 1)
            counts[row, 1 + place] += sample.duration_s < horizon_s * (1 - 1e-6)
