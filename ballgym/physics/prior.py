"""The papers' centre prior: a sample is then a draw from a normal, truncated to the box."""

from collections.abc import Iterable

import numpy as np

from ballgym.arrays import Floats, Ints, Keys, Records
from ballgym.physics.compiling import compiled
from ballgym.physics.noise import NORMAL, quantile
from ballgym.physics.samples import vote_between
from ballgym.physics.simulator import use_kernel
from ballgym.physics.streams import child

_FIELDS = ["mean_y", "sd_y", "bounces", "duration_s", "height", "low", "high"]
BELIEF = np.dtype([(name, np.float32) for name in _FIELDS])
"""A trial's normal, its mean bounces and seconds, and between which heights a draw votes yes."""

_MAX_REDRAWS = 1000


def combine_with_prior(
    mean: Floats, sd: Floats, centre: Floats, prior_sd: float
) -> tuple[Floats, Floats]:
    """Smith & Vul's cue combination of the simulations' normal with the centre prior."""
    weight = prior_sd**2 / (prior_sd**2 + sd**2)
    return centre + weight * (mean - centre), sd * np.sqrt(weight)


@compiled
def draw_beliefs(beliefs: Records, rows: Ints, keys: Keys, noise: Floats, out: Records) -> None:
    for job in range(len(keys)):
        belief, sample = beliefs[rows[job]], out[job]
        sample.end_y, sample.bounces = belief.mean_y, belief.bounces
        sample.duration_s = belief.duration_s
        for attempt in range(_MAX_REDRAWS):
            y = belief.mean_y + belief.sd_y * noise[NORMAL, quantile(child(keys[job], attempt), 0)]
            if 0 <= y <= belief.height:
                sample.end_y = y
                break
        sample.vote = vote_between(sample.end_y, belief.low, belief.high)


use_kernel(draw_beliefs, "sd_y")


def truncated_mass(mean: Floats, sd: Floats, edges: Iterable[Floats], height: Floats) -> Floats:
    """The share of those draws that lands between two edges."""
    from scipy.special import ndtr

    top, low, high, bottom = ndtr((np.array([0 * height, *edges, height]) - mean) / (sd + 1e-9))
    mass: Floats = ((high - low) / (bottom - top)).clip(0, 1)
    return mass


def truncated_moments(mean: Floats, sd: Floats, height: Floats) -> tuple[Floats, Floats]:
    """The mean and the SD of those draws."""
    from scipy.special import ndtr

    ends = (np.array([0 * height, height]) - mean) / (sd + 1e-9)
    density = np.exp(-(ends**2) / 2) / np.sqrt(2 * np.pi) / np.diff(ndtr(ends), axis=0)
    shift, squeeze = -np.diff([density, ends * density], axis=1)[:, 0]
    return mean + sd * shift, sd * np.sqrt(1 + squeeze - shift**2)
