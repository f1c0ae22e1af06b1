"""The kernel for noisy rollouts in an empty box. `ballgym.physics` explains kernels and lanes.

Smith & Vul (2013) and Hamrick et al. (2015) jitter the ball's heading every millisecond, so its
path is a wandering curve. The kernel replaces a piece of that curve, called a leg, by its chord.
Over a leg the jitters sum to two correlated angles, that of the chord and that of the final
heading, so it draws just these two.

The box has two upright walls, the target plane and the right side, and two level ones, the top and
the bottom.
"""

from typing import NamedTuple

import numpy as np

from ballgym.arrays import Floats, Ints, Keys, Records
from ballgym.physics.compiling import ONE, TWO, ZERO, Number, Record, compiled, inlined
from ballgym.physics.noise import BOUNCE, DRIFT, HEADING, POSITION, draw, rotate
from ballgym.physics.samples import NO, use_kernel, vote_between
from ballgym.physics.streams import child

_LAUNCH_FIELDS = [
    *("x", "y", "dx", "dy"),  # The true ball, and its unit direction.
    "left",  # The least x at which the ball may be perceived.
    *("plane", "top", "bottom", "right"),  # Where the ball's centre meets each wall.
    "px_per_ms",
    "longest_leg",  # In px.
    "horizon_ms",
    *("low", "high"),  # A ball that arrives between these heights votes yes.
]
LAUNCH = np.dtype([(name, np.float32) for name in _LAUNCH_FIELDS])
"""What the rollouts of one trial start from."""

_LANE_COUNT = 128
_LANE_FIELDS = [
    *("x", "y", "dx", "dy"),
    *("normal_x", "normal_y"),  # Of the wall that the ball is at, or zero if it is at none.
    "bounces",
    "ms_left",  # Until the horizon.
    "arrived",  # 1 if the last leg ended at the plane, and otherwise 0.
    *("plane", "top", "bottom", "right", "px_per_ms", "longest_leg"),
    *("bounce_noise", "chord_noise", "heading_noise"),  # The draws for the next leg.
]
_LANES = np.dtype(
    [(name, np.uint64, _LANE_COUNT) for name in ["job", "bits"]]
    + [(name, np.float32, _LANE_COUNT) for name in _LANE_FIELDS]
)

_SIX = np.float32(6)
_NEVER = np.float32(1e30)
_S_PER_MS = np.float32(0.001)
# A noisy chord may need to run further than the noiseless one to meet its wall.
_OVERRUN = np.float32(1.25)
# Over the longest leg, the heading's drift has a variance of 1/30, or an SD of 0.18 radians.
_LEGS_PER_UNIT_OF_VARIANCE = 30
_GAPS_PER_LEG = np.float32(3)  # See `_safe_chord_length`.
_SHORTEST_SHARE_OF_A_LEG = np.float32(0.001)
_MAX_REDRAWS = 1000


class _Walls(NamedTuple):
    """Where the ball's centre meets each wall of the box."""

    plane: float
    right: float
    top: float
    bottom: float


def longest_leg_ms(drift_kappa: float) -> float:
    """Return the duration of the longest leg that is straight enough to pass for its chord.

    Each millisecond adds 1 / `drift_kappa` to the variance of the heading.
    """
    return min(max(drift_kappa / _LEGS_PER_UNIT_OF_VARIANCE, 1.0), 1e12)


@compiled
def roll_out(launches: Records, rows: Ints, keys: Keys, noise: Floats, out: Records) -> None:
    """For each job j, run the rollout `keys[j]` from `launches[rows[j]]` into `out[j]`."""
    storage = np.empty(1, _LANES)
    lanes = storage[0]
    ended_lanes = np.empty(_LANE_COUNT + 1, np.uint64)
    busy = min(len(keys), _LANE_COUNT)  # The running rollouts fill the first so many lanes.
    for job in range(busy):
        _launch(lanes, np.uint64(job), job, launches[rows[job]], keys[job], noise)
    next_job = busy

    while busy:
        _draw_leg_noise(lanes, busy, noise)
        _fly(lanes, busy)
        # List the lanes that have ended. An `if` here would be mispredicted half of the time.
        ended_count = 0
        for lane in range(busy):
            ended_lanes[ended_count] = lane
            ended_count += _has_ended(lanes, lane)
        # Going backwards, the last busy lane is never one that has ended and is still to be read.
        for position in range(ended_count - 1, -1, -1):
            free = ended_lanes[position]
            ended_job = lanes.job[free]
            _write_sample(lanes, free, launches[rows[ended_job]], out[ended_job])
            if next_job < len(keys):
                _launch(lanes, free, next_job, launches[rows[next_job]], keys[next_job], noise)
                next_job += 1
            else:
                busy -= 1
                _copy_lane(lanes, busy, free)
    # This write is a dummy. Numba frees `storage` after its last use, although `lanes` points into
    # it. The other kernels need no such line, because they use `storage` in every pass.
    storage[0].job[0] = 0


use_kernel(roll_out, "plane")


@compiled
def trace(launches: Records, key: np.uint64, noise: Floats) -> Floats:
    """Return the corners, as (points, 2), of the path of one rollout from `launches[0]`."""
    storage = np.empty(1, _LANES)
    lanes = storage[0]
    _launch(lanes, 0, 0, launches[0], key, noise)
    points = [(lanes.x[0], lanes.y[0])]
    while not _has_ended(storage[0], 0):
        _draw_leg_noise(lanes, 1, noise)
        _fly(lanes, 1)
        points.append((lanes.x[0], lanes.y[0]))
    return np.array(points)


@inlined
def _launch(
    lanes: Record, lane: Number, job: int, launch: Record, key: Number, noise: Floats
) -> None:
    """Put a noisy percept of the ball in a lane, redrawing a position that is out of bounds."""
    bits = key
    x = launch.x
    y = launch.y
    for _ in range(_MAX_REDRAWS):
        seen_x = launch.x + draw(noise, POSITION, bits, 0)
        seen_y = launch.y + draw(noise, POSITION, bits, 1)
        if (launch.left <= seen_x <= launch.right) & (launch.top <= seen_y <= launch.bottom):
            x = seen_x
            y = seen_y
            break
        bits = child(bits, 0)
    lanes.x[lane] = x
    lanes.y[lane] = y
    lanes.dx[lane], lanes.dy[lane] = rotate(launch.dx, launch.dy, draw(noise, HEADING, bits, 2))
    lanes.normal_x[lane] = ZERO
    lanes.normal_y[lane] = ZERO
    lanes.bounces[lane] = ZERO
    lanes.ms_left[lane] = launch.horizon_ms
    lanes.arrived[lane] = ZERO
    lanes.plane[lane] = launch.plane
    lanes.right[lane] = launch.right
    lanes.top[lane] = launch.top
    lanes.bottom[lane] = launch.bottom
    lanes.px_per_ms[lane] = launch.px_per_ms
    lanes.longest_leg[lane] = launch.longest_leg
    lanes.job[lane] = job
    lanes.bits[lane] = bits


@inlined
def _has_ended(lanes: Record, lane: Number) -> Number:
    """Return whether a rollout has reached the plane or the horizon."""
    return (lanes.arrived[lane] > ZERO) | (lanes.ms_left[lane] <= ZERO)


@inlined
def _write_sample(lanes: Record, lane: Number, launch: Record, sample: Record) -> None:
    """Record an ended rollout. A ball that is still travelling at the horizon misses."""
    has_arrived = lanes.arrived[lane] > ZERO
    ms_to_spare = max(lanes.ms_left[lane], ZERO) if has_arrived else ZERO
    sample.end_y = lanes.y[lane]
    sample.bounces = lanes.bounces[lane]
    sample.duration_s = (launch.horizon_ms - ms_to_spare) * _S_PER_MS
    vote = vote_between(lanes.y[lane], launch.low, launch.high)
    sample.vote = vote if has_arrived else NO


@inlined
def _copy_lane(lanes: Record, source: Number, lane: Number) -> None:
    """Move a running rollout to a free lane, so that the busy lanes stay together."""
    lanes.x[lane] = lanes.x[source]
    lanes.y[lane] = lanes.y[source]
    lanes.dx[lane] = lanes.dx[source]
    lanes.dy[lane] = lanes.dy[source]
    lanes.normal_x[lane] = lanes.normal_x[source]
    lanes.normal_y[lane] = lanes.normal_y[source]
    lanes.bounces[lane] = lanes.bounces[source]
    lanes.ms_left[lane] = lanes.ms_left[source]
    lanes.plane[lane] = lanes.plane[source]
    lanes.right[lane] = lanes.right[source]
    lanes.top[lane] = lanes.top[source]
    lanes.bottom[lane] = lanes.bottom[source]
    lanes.px_per_ms[lane] = lanes.px_per_ms[source]
    lanes.longest_leg[lane] = lanes.longest_leg[source]
    lanes.job[lane] = lanes.job[source]
    lanes.bits[lane] = lanes.bits[source]


@inlined
def _draw_leg_noise(lanes: Record, busy: int, noise: Floats) -> None:
    """Make each lane's draws for its next leg."""
    for lane in range(busy):  # Apart from the look-ups, so that this loop compiles to SIMD.
        lanes.bits[lane] = child(lanes.bits[lane], 0)
    for lane in range(busy):
        bits = lanes.bits[lane]
        lanes.bounce_noise[lane] = draw(noise, BOUNCE, bits, 0)
        lanes.chord_noise[lane] = draw(noise, DRIFT, bits, 1)
        lanes.heading_noise[lane] = draw(noise, DRIFT, bits, 2)


@inlined
def _fly(lanes: Record, busy: int) -> None:
    """Take each lane one leg on: off the wall that it is at, and along a chord to the next."""
    for lane in range(busy):
        x = lanes.x[lane]
        y = lanes.y[lane]
        old_dx = lanes.dx[lane]
        old_dy = lanes.dy[lane]
        old_normal_x = lanes.normal_x[lane]
        old_normal_y = lanes.normal_y[lane]
        px_per_ms = lanes.px_per_ms[lane]
        walls = _Walls(lanes.plane[lane], lanes.right[lane], lanes.top[lane], lanes.bottom[lane])

        # Add the noise of the last bounce. If that points the ball into its wall, the ball waits
        # where it is, and the noise is drawn again on the next pass.
        is_at_wall = abs(old_normal_x) + abs(old_normal_y)  # This is 1 or 0.
        dx, dy = rotate(old_dx, old_dy, is_at_wall * lanes.bounce_noise[lane])
        moves = dx * old_normal_x + dy * old_normal_y >= ZERO

        planned_ms, furthest = _plan_leg(
            x, y, dx, dy, walls, px_per_ms, lanes.longest_leg[lane], lanes.ms_left[lane]
        )
        chord_turn, final_turn = _drift(
            planned_ms, lanes.chord_noise[lane], lanes.heading_noise[lane]
        )

        # Follow the chord, to a wall or to the end of the leg.
        dx, dy = rotate(dx, dy, chord_turn)
        to_upright, to_level = _distances(x, y, dx, dy, walls)
        length = min(min(to_upright, to_level), furthest)
        meets_upright = moves & (to_upright <= length)
        arrives = meets_upright & (dx < ZERO)
        meets_right = meets_upright & (dx >= ZERO)
        meets_level = moves & (to_level <= length) & (to_upright > length)
        length = length if moves else ZERO
        lanes.x[lane] = x + length * dx
        lanes.y[lane] = y + length * dy

        # Turn to the final heading, and reflect it off the wall that the ball has met.
        inwards = -ONE if dy > ZERO else ONE
        dx, dy = rotate(dx, dy, final_turn)
        dx = -abs(dx) if meets_right else dx
        dy = inwards * abs(dy) if meets_level else dy
        normal_x = -ONE if meets_right else ZERO
        normal_y = inwards if meets_level else ZERO
        lanes.dx[lane] = dx if moves else old_dx
        lanes.dy[lane] = dy if moves else old_dy
        lanes.normal_x[lane] = normal_x if moves else old_normal_x
        lanes.normal_y[lane] = normal_y if moves else old_normal_y
        lanes.bounces[lane] += ONE if meets_right | meets_level else ZERO
        lanes.arrived[lane] = ONE if arrives else ZERO

        # Every pass takes a millisecond at least, so every rollout ends.
        lanes.ms_left[lane] -= max(length / px_per_ms, ONE)


@inlined
def _plan_leg(
    x: Number,
    y: Number,
    dx: Number,
    dy: Number,
    walls: _Walls,
    px_per_ms: Number,
    longest_leg: Number,
    ms_left: Number,
) -> tuple[Number, Number]:
    """Return how many milliseconds of drift the next leg has, and how far it may go, in px.

    A leg's drift depends on its length, and the drift decides where the leg meets a wall. To break
    that circle, the length is planned as if the ball went straight.
    """
    shortest_leg = px_per_ms  # The distance of one millisecond, in which there is one jitter.
    to_upright, to_level = _distances(x, y, dx, dy, walls)
    open_air_limit = min(longest_leg, ms_left * px_per_ms)
    straight_run = max(min(to_upright, to_level, open_air_limit), shortest_leg)

    # Near a wall, only a shorter chord can stand for the curve.
    safe_length = _safe_chord_length(x, y, dx, dy, walls, straight_run, longest_leg)
    limit = min(open_air_limit, max(safe_length, shortest_leg))

    planned_length = min(straight_run, limit)
    planned_ms = max(planned_length / px_per_ms, ONE)
    furthest = min(limit, _OVERRUN * planned_length + shortest_leg)
    return planned_ms, furthest


@inlined
def _distances(
    x: Number, y: Number, dx: Number, dy: Number, walls: _Walls
) -> tuple[Number, Number]:
    """Return how far the ball goes until it meets an upright wall, and a level one."""
    gap_x = x - walls.plane if dx < ZERO else walls.right - x
    gap_y = y - walls.top if dy < ZERO else walls.bottom - y
    to_upright = max(gap_x, ZERO) / abs(dx)
    to_level = max(gap_y, ZERO) / abs(dy)
    return (_NEVER if dx == ZERO else to_upright), (_NEVER if dy == ZERO else to_level)


@inlined
def _safe_chord_length(
    x: Number,
    y: Number,
    dx: Number,
    dy: Number,
    walls: _Walls,
    straight_run: Number,
    longest_leg: Number,
) -> Number:
    """Return the longest chord that can stand for the curve without missing a bounce.

    The curve may touch a wall that its chord only passes near. Over a leg of length L, the heading
    drifts with an SD of 0.18 sqrt(L / longest_leg) radians, by the definition of `longest_leg_ms`.
    The ball strays sideways with an SD of L / sqrt(3) times that. Either of two bounds on L then
    makes a chord safe from a wall.

    - The wall is about 3 SDs of straying away: L < 3 gap sqrt(longest_leg / L). On the right,
      `straight_run` stands in for L.
    - The ball heads too steeply to or from the wall for drift to turn it along the wall. The sine
      of that angle is dx for an upright wall, and it is over 5 SDs of drift if L < longest_leg dx².
    """
    length_per_gap = _GAPS_PER_LEG * np.sqrt(longest_leg / straight_run)
    gap_to_upright = min(abs(x - walls.plane), walls.right - x)
    gap_to_level = min(y - walls.top, walls.bottom - y)
    safe_from_upright = max(length_per_gap * gap_to_upright, longest_leg * dx * dx)
    safe_from_level = max(length_per_gap * gap_to_level, longest_leg * dy * dy)
    return max(min(safe_from_upright, safe_from_level), _SHORTEST_SHARE_OF_A_LEG * longest_leg)


@inlined
def _drift(ms: Number, first_jitter: Number, second_jitter: Number) -> tuple[Number, Number]:
    """Return the turn to a leg's chord, and from there to its final heading, after `ms` jitters.

    The heading is a random walk. The chord points along the mean of the walk's positions, and the
    final heading is the last of them. Two independent draws of one jitter are scaled to give those
    their exact variances and covariance. A leg of one millisecond is one true von Mises draw.

    The draws and the turns are tangents of half-angles, which `rotate` takes. They are scaled and
    summed as if they were the angles, to which they are proportional while they are small.
    """
    twice_plus_one = TWO * ms + ONE
    chord_turn = first_jitter * np.sqrt((ms + ONE) * twice_plus_one / (_SIX * ms))
    regression = (ms - ONE) / twice_plus_one  # Of the final turn on the chord's.
    residual = second_jitter * np.sqrt(regression * ms / TWO)
    return chord_turn, regression * chord_turn + residual
