"""The red/green model taken literally: a jitter, a step and a look for overlap every millisecond.

It shares no code with the kernel, for which it is the reference in tests and benchmarks.
"""

import math

import numba
import numpy as np


@numba.njit
def _jitter(kappa):
    return 0.0 if math.isinf(kappa) else np.random.vonmises(0.0, kappa)  # noqa: NPY002


@numba.njit
def _overlap(x, y, dx, dy, radius, solids):
    """The first solid that the ball overlaps and is not leaving, or -1, and the way out of it."""
    for index in range(len(solids)):
        out_x = x - min(max(x, solids[index, 0]), solids[index, 2])
        out_y = y - min(max(y, solids[index, 1]), solids[index, 3])
        if out_x**2 + out_y**2 < radius**2 and out_x * dx + out_y * dy <= 0:
            return index, out_x, out_y
    return -1, 0.0, 0.0


@numba.njit
def _perceive(x, y, sd, radius, solids):
    while True:
        off_x, off_y = np.random.normal(0, sd), np.random.normal(0, sd)  # noqa: NPY002
        steps = int(math.hypot(off_x, off_y)) + 1
        for step in range(1, steps + 1):
            at_x, at_y = x + off_x * step / steps, y + off_y * step / steps
            if _overlap(at_x, at_y, 0.0, 0.0, radius, solids)[0] >= 0:
                break
        else:
            return x + off_x, y + off_y


@numba.njit
def _step_all(ball, radius, solids, px_per_ms, noise, horizon_ms, count, seed):
    np.random.seed(seed)  # noqa: NPY002
    position_sd, heading_kappa, drift_kappa, bounce_kappa = noise
    votes, bounces, seconds = np.zeros(count), np.zeros(count), np.zeros(count)
    for rollout in range(count):
        x, y = _perceive(ball[0], ball[1], position_sd, radius, solids)
        heading = ball[2] + _jitter(heading_kappa)
        for ms in range(horizon_ms):
            seconds[rollout] = (ms + 1) / 1000
            heading += _jitter(drift_kappa)
            dx, dy = math.cos(heading), math.sin(heading)
            x, y = x + px_per_ms * dx, y + px_per_ms * dy
            index, out_x, out_y = _overlap(x, y, dx, dy, radius, solids)
            if index in (0, 1):
                votes[rollout] = 1 - 2 * index
                break
            if index > 1:
                bounces[rollout] += 1
                mirrored = 2 * math.atan2(out_y, out_x) + math.pi - heading
                while math.cos(heading) * out_x + math.sin(heading) * out_y < 0:
                    heading = mirrored + _jitter(bounce_kappa)
    return votes, bounces, seconds


def step_literally(model, stimuli, row, count, seed=0):
    """The votes, bounce counts and durations of `count` rollouts of one stimulus."""
    x, y, dx, dy, _ = np.transpose(stimuli.frozen_ball)[row]
    width, height, far = stimuli.width[row], stimuli.height[row], 1e6
    sides = [
        [-far, -far, 0, far],
        [-far, -far, far, 0],
        [width, -far, far, far],
        [-far, height, far, far],
    ]
    solids = np.vstack([stimuli.rectangles[row, : 2 + stimuli.wall_counts[row]], sides])
    heading_kappa = model.heading_kappa if stimuli.visible_s[row] else 0.0
    return _step_all(
        (x, y, math.atan2(dy, dx)),
        stimuli.radius[row],
        solids,
        stimuli.speed[row] / 1000,
        (model.position_sd, heading_kappa, model.drift_kappa, model.bounce_kappa),
        round(1000 * model.horizon_s),
        count,
        seed,
    )
