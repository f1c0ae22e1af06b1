"""Where a model's samples land, as a smooth function of its parameters."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np
from scipy.special import ndtr

from ballgym.arrays import Floats, Records
from ballgym.physics.model import InternalModel
from ballgym.physics.simulator import Simulator, combine_with_prior, moments
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.box.trial_set import TrialSet

_BINS = 200


class Landings:
    """Rolls out each trajectory with the same random numbers, whatever the model."""

    def __init__(self, stimuli: TrialSet, stream: Stream, rollouts: int) -> None:
        self.stimuli, self._stream, self._rollouts = stimuli, stream, rollouts
        _, first, self._trajectory = np.unique(
            stimuli.trajectory, return_index=True, return_inverse=True
        )
        self._scenes = stimuli.take(first)
        self._keys = stream.keys(Use.SAMPLES, 0, len(first))
        self._summary: Callable[[InternalModel, bool], Floats] = lru_cache(maxsize=32)(
            self._roll_out
        )

    def normal(self, model: InternalModel) -> tuple[Floats, Floats]:
        """The mean and SD of each stimulus's samples, before a prior's are truncated to the box."""
        mean, sd = self._summary(_noise_of(model), False)[self._trajectory, :2].T
        if model.prior_sd is not None:
            mean, sd = combine_with_prior(mean, sd, self.stimuli.height / 2, model.prior_sd)
        return mean, sd * model.sd_scale

    def bounces(self, model: InternalModel) -> Floats:
        """The mean bounces of each stimulus's samples."""
        return self._summary(_noise_of(model), model.prior_sd is None)[:, 2].take(self._trajectory)

    def chance_of_in(self, model: InternalModel, widen: float = 0) -> Floats:
        """The chance that a sample votes "in", with the hole's sides a further `widen` px out."""
        height = self.stimuli.height
        edges = np.clip(self.stimuli.hole_edges(model.edge_tolerance + widen), 0, height)
        if model.prior_sd is not None:
            return truncated_normal_mass(*self.normal(model), edges, height)
        above = self._summary(_noise_of(model), True)[:, 3:]
        bins = np.minimum(edges / height * _BINS, _BINS - 1e-9)
        whole = bins.astype(int)
        before, after = above[self._trajectory, whole], above[self._trajectory, whole + 1]
        low, high = before + (bins - whole) * (after - before)
        chance: Floats = (high - low).clip(0, 1)
        return chance

    def _roll_out(self, model: InternalModel, with_distribution: bool) -> Floats:
        """A row a trajectory: its `moments`, then the share that arrives above each bin's edge."""

        def summarise(samples: Records, part: slice) -> Floats:
            if not with_distribution:
                return moments(samples, part)
            bins = (samples["end_y"] * (_BINS / self._scenes.height[part, None])).astype(int)
            cells = bins.clip(0, _BINS - 1) + 1 + (_BINS + 1) * np.arange(len(bins))[:, None]
            counts = np.bincount(cells[samples["arrived"]], minlength=len(bins) * (_BINS + 1))
            above = counts.reshape(len(bins), -1).cumsum(axis=1) / self._rollouts
            return np.column_stack([moments(samples, part), above])

        simulator = Simulator.of(model, self._scenes, self._stream)
        return simulator.reduce(self._keys, self._rollouts, summarise)


def truncated_normal_mass(
    mean: Floats, sd: Floats, edges: Iterable[Floats], height: Floats
) -> Floats:
    """The mass between two edges, of a normal that is cut off at the top and bottom of the box."""
    top, low, high, bottom = ndtr((np.array([0 * height, *edges, height]) - mean) / (sd + 1e-9))
    mass: Floats = ((high - low) / (bottom - top)).clip(0, 1)
    return mass


def _noise_of(model: InternalModel) -> InternalModel:
    """The part of a model that changes its rollouts."""
    return replace(model, prior_sd=None, sd_scale=1, edge_tolerance=0)
