"""Noisy physics on the trials of the hole and catch tasks."""

from typing import Any

import numpy as np

from ballgym.arrays import Floats, Records
from ballgym.physics.box import Flight, ball_after
from ballgym.physics.box_kernel import LAUNCH, trace
from ballgym.physics.compiling import inlined, where
from ballgym.physics.model import InternalModel
from ballgym.physics.noise import noise_table
from ballgym.physics.prior import BELIEF, combine_with_prior
from ballgym.physics.samples import moments
from ballgym.physics.simulator import KernelSimulator
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.box.trial_set import TrialSet, hole_edges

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
    launches = np.recarray(len(trials), LAUNCH)
    set_launch(launches, trials, trials.flight, *launch_settings(model))
    return KernelSimulator(np.asarray(launches).view(LAUNCH), noise_table(model), trace)


def launch_settings(model: InternalModel) -> tuple[float, float, float, float]:
    """The last arguments of `set_launch`."""
    leg_ms = min(max(model.drift_kappa / _KAPPA_PER_LEG_MS, 1.0), 1e12)
    return float(model.origin == "occlusion"), leg_ms, model.horizon_s, model.edge_tolerance


@inlined
def set_launch(
    out: Any,
    trials: Any,
    flight: Flight,
    share_seen: float,
    leg_ms: float,
    horizon_s: float,
    tolerance: float,
) -> None:
    ball = ball_after(flight, share_seen * (trials.speed * trials.visible_s))
    out.x, out.y, out.dx, out.dy = ball.x, ball.y, ball.dx, ball.dy
    # A percept may lie behind the plane only if the true ball does.
    out.left = where(ball.x >= flight.plane, flight.plane, trials.radius)
    out.plane, out.right = flight.plane, flight.right
    out.top, out.bottom = flight.top, flight.bottom
    px_per_ms = trials.speed / 1000
    out.px_per_ms, out.longest_leg, out.horizon_ms = px_per_ms, leg_ms * px_per_ms, 1000 * horizon_s
    out.low, out.high = hole_edges(trials, tolerance)


def _records(fields: np.dtype[np.void], columns: tuple[Floats | float, ...]) -> Records:
    return np.stack(np.broadcast_arrays(*columns), axis=1, dtype=np.float32).view(fields)[:, 0]
