"""Noisy physics on the trials of the hole and catch tasks."""

import numpy as np

from ballgym.arrays import Floats, Records
from ballgym.physics.box_kernel import LAUNCH, trace
from ballgym.physics.model import InternalModel
from ballgym.physics.noise import noise_table
from ballgym.physics.prior import BELIEF, combine_with_prior
from ballgym.physics.samples import moments
from ballgym.physics.simulator import KernelSimulator
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.box.trial_set import TrialSet

BELIEF_ROLLOUTS = 10_000
"""The rollouts from which a model with a prior estimates each trial, as in Hamrick et al."""

# Smith & Vul's 500, where there are too many trials for 10,000.
_QUICK_BELIEF_ROLLOUTS = 500
# A leg of more than drift_kappa / 30 ms would curve too much to pass for its chord.
_KAPPA_PER_LEG_MS = 30


def simulator(model: InternalModel, trials: TrialSet, stream: Stream, few: bool) -> KernelSimulator:
    """Live rollouts or, for a model with a prior, draws from a belief about each trial."""
    live = rollouts(model, trials)
    if model.prior_sd is None:
        return live
    keys = trials.sample_keys(stream.root(Use.BELIEFS))
    count = BELIEF_ROLLOUTS if few else _QUICK_BELIEF_ROLLOUTS
    _, first, trajectory = np.unique(keys, return_index=True, return_inverse=True)
    distinct = KernelSimulator(live.scenes[first], live.noise)
    summary = distinct.reduce(keys[first], count, lambda samples, _: moments(samples))
    mean, sd, bounces, seconds = summary[trajectory].T
    mean, sd = combine_with_prior(mean, sd, trials.height / 2, model.prior_sd)
    edges = trials.hole_edges(model.edge_tolerance)
    columns = mean, sd * model.sd_scale, bounces, seconds, trials.height, *edges
    return KernelSimulator(_records(BELIEF, columns), live.noise)


def rollouts(model: InternalModel, trials: TrialSet) -> KernelSimulator:
    """The model's rollouts, before any prior."""
    ball = trials.occlusion if model.origin == "occlusion" else trials.after(0)
    # A percept may lie behind the plane only if the true ball does.
    left = np.where(ball.x >= trials.plane_x, trials.plane_x, trials.radius)
    box = trials.plane_x, trials.radius, trials.bottom_y, trials.right_x
    px_per_ms = trials.speed / 1000
    longest_leg = np.clip(model.drift_kappa / _KAPPA_PER_LEG_MS, 1, 1e12) * px_per_ms
    ends = 1000 * model.horizon_s, *trials.hole_edges(model.edge_tolerance)
    columns = ball.x, ball.y, ball.dx, ball.dy, left, *box, px_per_ms, longest_leg, *ends
    return KernelSimulator(_records(LAUNCH, columns), noise_table(model), trace)


def _records(fields: np.dtype[np.void], columns: tuple[Floats | float, ...]) -> Records:
    return np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.float32).view(fields)[:, 0]
