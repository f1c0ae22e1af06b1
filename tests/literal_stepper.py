"""The papers' model taken literally: a von Mises jitter every millisecond.

It shares no code with the kernel, for which it is the reference in tests and benchmarks.
"""

import math

import numba
import numpy as np

from ballgym.physics.box import ball_after


@numba.njit
def _jitter(kappa):
    return 0.0 if math.isinf(kappa) else np.random.vonmises(0.0, kappa)  # noqa: NPY002


@numba.njit
def _bounce(heading, kappa, inward_x, inward_y):
    while True:
        noisy = heading + _jitter(kappa)
        if math.cos(noisy) * inward_x + math.sin(noisy) * inward_y >= 0:
            return noisy


@numba.njit
def _step_all(ball, box, px_per_ms, noise, count, seed, stock):
    np.random.seed(seed)  # noqa: NPY002
    drifts = np.array([_jitter(noise[2]) for _ in range(stock)])
    drifts = np.append(drifts, -drifts)
    true_x, true_y, true_heading = ball
    plane, right, top, bottom = box
    position_sd, heading_kappa, drift_kappa, bounce_kappa = noise
    left = plane if true_x >= plane else top
    end_y, bounces, arrived = np.empty(count), np.zeros(count), np.zeros(count, np.bool_)
    for rollout in range(count):
        x = y = -1.0
        while not (left <= x <= right and top <= y <= bottom):
            x = np.random.normal(true_x, position_sd)  # noqa: NPY002
            y = np.random.normal(true_y, position_sd)  # noqa: NPY002
        heading = true_heading + _jitter(heading_kappa)
        for _ in range(10_000):
            pick = int(np.random.random() * len(drifts)) if stock else 0  # noqa: NPY002
            heading += drifts[pick] if stock else _jitter(drift_kappa)
            dx, dy = math.cos(heading), math.sin(heading)
            x, y = x + px_per_ms * dx, y + px_per_ms * dy
            if x <= plane and dx < 0:
                arrived[rollout] = True
                break
            if x > right:
                x, heading = right, _bounce(math.pi - heading, bounce_kappa, -1.0, 0.0)
                bounces[rollout] += 1
            elif y < top or y > bottom:
                y, inward = (top, 1.0) if y < top else (bottom, -1.0)
                heading = _bounce(-heading, bounce_kappa, 0.0, inward)
                bounces[rollout] += 1
        end_y[rollout] = y
    return end_y, bounces, arrived


def step_literally(model, trials, row, count, seed=0, stock=0):
    """The end points, bounce counts and arrivals of `count` rollouts of one trial.

    With a `stock`, each millisecond picks among so many von Mises draws, which is quicker.
    """
    ball = ball_after(flight := trials.flight, trials.visible_px * (model.origin == "occlusion"))
    return _step_all(
        (ball.x[row], ball.y[row], math.atan2(ball.dy[row], ball.dx[row])),
        (flight.plane[row], flight.right[row], trials.radius[row], flight.bottom[row]),
        trials.speed[row] / 1000,
        (model.position_sd, model.heading_kappa, model.drift_kappa, model.bounce_kappa),
        count,
        seed,
        stock,
    )
