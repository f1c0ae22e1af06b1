"""Noisy physics on the trials of the hole and catch tasks.

Without a prior, each sample is a live rollout. With a prior, many rollouts first give a belief
about each trial, which is a normal distribution, and each sample is a draw from that.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import scipy  # It loads each of its parts on first use.

from ballgym.arrays import Floats, Ints, Keys, Records
from ballgym.physics.box import Flight, ball_after
from ballgym.physics.box_kernel import LAUNCH, longest_leg_ms, trace
from ballgym.physics.compiling import Record, compiled, inlined, where
from ballgym.physics.noise import NORMAL, draw
from ballgym.physics.samples import KernelSimulator, Moments, moments, use_kernel, vote_between
from ballgym.physics.streams import Stream, Use, child
from ballgym.tasks.box.stimuli import TrialSet, hole_edges
from ballgym.tasks.models import InternalModel

BELIEF_ROLLOUTS = 10_000
"""The rollouts from which a model with a prior estimates each trial, as in Hamrick et al."""
# Smith & Vul's 500, where there are too many trials for 10,000.
_QUICK_BELIEF_ROLLOUTS = 500
_MAX_REDRAWS = 1000

_BELIEF_FIELDS = ["mean_y", "sd_y", "bounces", "duration_s", "height", "low", "high"]
BELIEF = np.dtype([(name, np.float32) for name in _BELIEF_FIELDS])
"""A trial's normal, its mean bounces and seconds, and between which heights a draw votes yes."""


class LaunchSettings(NamedTuple):
    """What a model says about its rollouts' start and end, as compiled code can read it."""

    from_occlusion: bool
    longest_leg_ms: float
    horizon_s: float
    edge_tolerance: float


def launch_settings(model: InternalModel) -> LaunchSettings:
    """Return the settings of a model's rollouts."""
    return LaunchSettings(
        from_occlusion=model.origin == "occlusion",
        longest_leg_ms=longest_leg_ms(model.drift_kappa),
        horizon_s=model.horizon_s,
        edge_tolerance=model.edge_tolerance,
    )


def simulator(model: InternalModel, trials: TrialSet, stream: Stream, few: bool) -> KernelSimulator:
    """Return a simulator of live rollouts or, for a model with a prior, of draws from beliefs.

    A belief comes from 10,000 rollouts if the trials are `few`, and otherwise from 500.
    """
    live = rollouts(model, trials)
    if model.prior_sd is None:
        return live

    # Trials with one trajectory have one key, and are rolled out once.
    keys = trials.sample_keys(stream.root(Use.BELIEFS))
    distinct_keys, first_rows, trajectory = np.unique(keys, return_index=True, return_inverse=True)
    distinct = KernelSimulator(live.scenes[first_rows], live.noise)
    count = BELIEF_ROLLOUTS if few else _QUICK_BELIEF_ROLLOUTS
    summaries = distinct.reduce(distinct_keys, count, lambda samples, _: moments(samples))
    simulated = Moments(*summaries[trajectory].T)

    mean, sd = combine_with_prior(
        simulated.mean_y, simulated.sd_y, trials.height / 2, model.prior_sd
    )
    beliefs = np.empty(len(trials), BELIEF)
    beliefs["mean_y"] = mean
    beliefs["sd_y"] = sd * model.sd_scale
    beliefs["bounces"] = simulated.bounces
    beliefs["duration_s"] = simulated.duration_s
    beliefs["height"] = trials.height
    beliefs["low"], beliefs["high"] = hole_edges(trials, model.edge_tolerance)
    return KernelSimulator(beliefs, live.noise)


def rollouts(model: InternalModel, trials: TrialSet) -> KernelSimulator:
    """Return a simulator of the model's live rollouts, before any prior."""
    launches = np.empty(len(trials), LAUNCH)
    set_launch(launches.view(np.recarray), trials, trials.flight, launch_settings(model))
    return KernelSimulator(launches, model.noise_table(), trace)


@inlined
def set_launch(launch: Record, trial: Record, flight: Flight, settings: LaunchSettings) -> None:
    """Write a trial's `LAUNCH` record or, from Python, those of a whole table."""
    visible_px = trial.speed * trial.visible_s
    ball = ball_after(flight, visible_px if settings.from_occlusion else 0.0)
    launch.x = ball.x
    launch.y = ball.y
    launch.dx = ball.dx
    launch.dy = ball.dy
    # A percept may lie behind the plane only if the true ball does.
    launch.left = where(ball.x >= flight.plane, flight.plane, trial.radius)
    launch.plane = flight.plane
    launch.right = flight.right
    launch.top = flight.top
    launch.bottom = flight.bottom
    px_per_ms = trial.speed / 1000
    launch.px_per_ms = px_per_ms
    launch.longest_leg = settings.longest_leg_ms * px_per_ms
    launch.horizon_ms = 1000 * settings.horizon_s
    launch.low, launch.high = hole_edges(trial, settings.edge_tolerance)


def combine_with_prior(
    mean: Floats, sd: Floats, centre: Floats, prior_sd: float
) -> tuple[Floats, Floats]:
    """Return the mean and SD of the product of the simulations' normal and the centre prior.

    This is Smith & Vul's cue combination: each is weighted by its precision.
    """
    weight = prior_sd**2 / (prior_sd**2 + sd**2)
    return centre + weight * (mean - centre), sd * np.sqrt(weight)


@compiled
def draw_beliefs(beliefs: Records, rows: Ints, keys: Keys, noise: Floats, out: Records) -> None:
    """For each job j, draw from the normal of `beliefs[rows[j]]`, truncated to the box."""
    for job in range(len(keys)):
        belief = beliefs[rows[job]]
        sample = out[job]
        sample.end_y = belief.mean_y
        for attempt in range(_MAX_REDRAWS):
            y = belief.mean_y + belief.sd_y * draw(noise, NORMAL, child(keys[job], attempt), 0)
            if 0 <= y <= belief.height:
                sample.end_y = y
                break
        sample.bounces = belief.bounces
        sample.duration_s = belief.duration_s
        sample.vote = vote_between(sample.end_y, belief.low, belief.high)


use_kernel(draw_beliefs, "sd_y")


def truncated_mass(mean: Floats, sd: Floats, edges: Iterable[Floats], height: Floats) -> Floats:
    """Return the mass between two edges of a normal that is truncated to 0 to `height`."""

    def mass_before(y: Floats | float) -> Floats:
        return np.asarray(scipy.special.ndtr((y - mean) / (sd + 1e-9)))

    low, high = edges
    between_edges = mass_before(high) - mass_before(low)
    in_the_box = mass_before(height) - mass_before(0)
    return np.asarray(between_edges / in_the_box).clip(0, 1)


def truncated_moments(mean: Floats, sd: Floats, height: Floats) -> tuple[Floats, Floats]:
    """Return the mean and the SD of a normal that is truncated to 0 to `height`."""
    top_z = (0 - mean) / (sd + 1e-9)
    bottom_z = (height - mean) / (sd + 1e-9)
    in_the_box = scipy.special.ndtr(bottom_z) - scipy.special.ndtr(top_z)
    top_density = np.exp(-(top_z**2) / 2) / np.sqrt(2 * np.pi) / in_the_box
    bottom_density = np.exp(-(bottom_z**2) / 2) / np.sqrt(2 * np.pi) / in_the_box
    shift = top_density - bottom_density
    variance_ratio = 1 + (top_z * top_density - bottom_z * bottom_density) - shift**2
    return mean + sd * shift, sd * np.sqrt(variance_ratio)
