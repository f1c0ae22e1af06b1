"""A ball in an empty box: its exact path, and noisy rollouts of it, a straight leg at a time.

Pixels, y down. The ball bounces off the top, bottom and right, and its path ends when, moving left,
it touches the target plane. Headings are degrees from +x towards +y. The exact path's functions
serve NumPy, with an array for each quantity, and compiled code, with a number.

The papers jitter the heading every millisecond. Over a leg, those jitters sum to two correlated
angles, that of the chord and that of the final heading, so the kernel draws just these two.

Rollouts run side by side in lanes. `_fly` has no branches, so it compiles to SIMD, and a lane whose
rollout has ended takes up the next. A rollout depends on its key alone, never on its lane.
"""

from typing import Any, NamedTuple

import numpy as np

from ballgym.arrays import Floats, Ints, Keys, Records
from ballgym.physics.compiling import compiled, inlined, larger, select, smaller, where
from ballgym.physics.samples import use_kernel, vote_between
from ballgym.physics.streams import BOUNCE, DRIFT, HEADING, POSITION, child, quantile, rotate

TIME_LIMIT_S = 10.0


class BallState(NamedTuple):
    """A position, a unit direction, and the bounces made since the launch."""

    x: Floats
    y: Floats
    dx: Floats
    dy: Floats
    bounces: Ints


class Flight(NamedTuple):
    """A ball's start and unit direction, and where its centre meets the plane and each side."""

    x: Floats
    y: Floats
    dx: Floats
    dy: Floats
    plane: Floats
    top: Floats
    bottom: Floats
    right: Floats


@inlined
def flight_of(scene: Any) -> Flight:
    """The flight in anything that has the columns of a box stimulus."""
    heading = np.radians(scene.heading_deg)
    return flight_along(scene, np.cos(heading), np.sin(heading))


@inlined
def flight_along(scene: Any, dx: Any, dy: Any) -> Flight:
    ball, radius = (scene.start_x, scene.start_y, dx, dy), scene.radius
    return Flight(*ball, scene.wall_x + radius, radius, scene.height - radius, scene.width - radius)


@inlined
def path_length(flight: Flight) -> Any:
    """The length of the whole path. It is negative for a ball that leaves behind the plane."""
    detour = where(flight.dx > 0, 2 * (flight.right - flight.x), 0.0)
    return (flight.x - flight.plane + detour) / abs(flight.dx)


@inlined
def ball_after(flight: Flight, distance: Any) -> BallState:
    """The ball once it has gone `distance` px: a straight line, folded back into the box."""
    unfolded_x = flight.x + flight.dx * distance
    turned = unfolded_x > flight.right

    span, steepness = flight.bottom - flight.top, abs(flight.dy)
    unfolded_y = _head_start(flight) + steepness * distance
    crossings: Any = np.int64(np.maximum(np.ceil(unfolded_y / span) - 1, 0))
    along = unfolded_y - crossings * span
    downwards = (flight.dy >= 0) ^ (crossings & 1 == 1)

    return BallState(
        x=where(turned, 2 * flight.right - unfolded_x, unfolded_x),
        y=where(downwards, flight.top + along, flight.bottom - along),
        dx=where(turned, -flight.dx, flight.dx),
        dy=where(downwards, steepness, -steepness),
        bounces=crossings + turned,
    )


@inlined
def _head_start(flight: Flight) -> Any:
    """How far the ball starts from the top or bottom that it is moving away from."""
    return where(flight.dy >= 0, flight.y - flight.top, flight.bottom - flight.y)


def turning_points(flight: Flight) -> Floats:
    """The distances along one flight's path of its start, each bounce, and its end."""
    length = path_length(flight)
    ends = np.arange(1, ball_after(flight, length).bounces.item() + 1) * (
        flight.bottom - flight.top
    )
    with np.errstate(divide="ignore", over="ignore"):
        turns = np.append(
            (ends - _head_start(flight)) / abs(flight.dy), (flight.right - flight.x) / flight.dx
        )
    return np.concatenate([[0], np.sort(turns[(turns > 0) & (turns < length)]), length])


# Noisy rollouts.

_BOX = ["plane", "top", "bottom", "right", "px_per_ms", "longest_leg"]
_ENDS = ["horizon_ms", "low", "high"]

LAUNCH = np.dtype([(name, np.float32) for name in ["x", "y", "dx", "dy", "left", *_BOX, *_ENDS]])
"""Where a trial's simulations start, their bounds, and between which heights they vote yes."""

_LANE_COUNT = 128
_MOTION = ["x", "y", "dx", "dy", "wall_dx", "wall_dy", "bounces", "ms_left", "arrived"]
_DRAWS = ["bounce_noise", "chord_noise", "heading_noise"]
_LANES = np.dtype(
    [(name, np.uint64, _LANE_COUNT) for name in ["job", "bits"]]
    + [(name, np.float32, _LANE_COUNT) for name in _MOTION + _BOX + _DRAWS]
)

_ZERO, _ONE, _TWO, _SIX = np.array([0, 1, 2, 6], dtype=np.float32)
_FAR, _S_PER_MS = np.float32(1e30), np.float32(0.001)
# A noisy chord may need to run further than the noiseless one to meet its wall.
_OVERRUN = np.float32(1.25)
# The longest leg wanders by a tenth of its length, so at three gaps long it is 3 SDs off a wall.
_GAPS_A_LEG, _SHORTEST_SHARE = np.float32(3), np.float32(0.001)
_MAX_REDRAWS = 1000


@compiled
def roll_out(launches: Records, rows: Ints, keys: Keys, noise: Floats, out: Records) -> None:
    """For each job j, run the rollout `keys[j]` from `launches[rows[j]]` into `out[j]`."""
    storage = np.empty(1, _LANES)
    lanes = storage[0]
    ended = np.empty(_LANE_COUNT + 1, np.uint64)
    busy = started = min(len(keys), _LANE_COUNT)
    for lane in range(busy):
        _launch(lanes, np.uint64(lane), lane, launches[rows[lane]], keys[lane], noise)

    while busy:
        _draw_leg_noise(lanes, busy, noise)
        _fly(lanes, busy)
        count = 0
        for lane in range(busy):
            ended[count] = lane
            count += lanes.ms_left[lane] <= _ZERO
        for position in range(count - 1, -1, -1):
            free = ended[position]
            _land(lanes, free, launches[rows[lanes.job[free]]], out[lanes.job[free]])
            if started < len(keys):
                _launch(lanes, free, started, launches[rows[started]], keys[started], noise)
                started += 1
            else:
                busy -= 1
                _move(lanes, busy, free)
    storage[0].job[0] = 0  # A record does not keep its array alive, so use the array to the end.


use_kernel(roll_out, "plane")


@compiled
def trace(launches: Records, key: np.uint64, noise: Floats) -> Floats:
    """The corners of the path that `roll_out` takes from `launches[0]` with this key."""
    storage = np.empty(1, _LANES)
    lanes = storage[0]
    _launch(lanes, 0, 0, launches[0], key, noise)
    points = [(lanes.x[0], lanes.y[0])]
    while storage[0].ms_left[0] > _ZERO:
        _draw_leg_noise(lanes, 1, noise)
        _fly(lanes, 1)
        points.append((lanes.x[0], lanes.y[0]))
    return np.array(points)


@inlined
def _launch(lanes: Any, lane: Any, job: int, launch: Any, key: Any, noise: Floats) -> None:
    """Put a noisy percept of the ball in a lane, redrawing a position that is out of bounds."""
    bits = key
    x, y = launch.x, launch.y
    for _ in range(_MAX_REDRAWS):
        seen_x = launch.x + noise[POSITION, quantile(bits, 0)]
        seen_y = launch.y + noise[POSITION, quantile(bits, 1)]
        if (launch.left <= seen_x <= launch.right) & (launch.top <= seen_y <= launch.bottom):
            x, y = seen_x, seen_y
            break
        bits = child(bits, 0)
    lanes.x[lane], lanes.y[lane] = x, y
    lanes.dx[lane], lanes.dy[lane] = rotate(launch.dx, launch.dy, noise[HEADING, quantile(bits, 2)])
    lanes.wall_dx[lane] = lanes.wall_dy[lane] = lanes.bounces[lane] = _ZERO
    lanes.ms_left[lane] = launch.horizon_ms
    lanes.plane[lane], lanes.right[lane] = launch.plane, launch.right
    lanes.top[lane], lanes.bottom[lane] = launch.top, launch.bottom
    lanes.px_per_ms[lane], lanes.longest_leg[lane] = launch.px_per_ms, launch.longest_leg
    lanes.job[lane], lanes.bits[lane] = job, bits


@inlined
def _land(lanes: Any, lane: Any, launch: Any, sample: Any) -> None:
    """A ball that is still travelling at the horizon misses."""
    arrived = lanes.arrived[lane] > _ZERO
    sample.end_y, sample.bounces = lanes.y[lane], lanes.bounces[lane]
    sample.duration_s = (launch.horizon_ms + arrived * lanes.ms_left[lane]) * _S_PER_MS
    sample.vote = vote_between(lanes.y[lane] if arrived else -_FAR, launch.low, launch.high)


@inlined
def _move(lanes: Any, source: Any, lane: Any) -> None:
    """Close the gap that an ended rollout leaves once there is none left to start."""
    lanes.x[lane], lanes.y[lane] = lanes.x[source], lanes.y[source]
    lanes.dx[lane], lanes.dy[lane] = lanes.dx[source], lanes.dy[source]
    lanes.wall_dx[lane], lanes.wall_dy[lane] = lanes.wall_dx[source], lanes.wall_dy[source]
    lanes.bounces[lane], lanes.ms_left[lane] = lanes.bounces[source], lanes.ms_left[source]
    lanes.plane[lane], lanes.right[lane] = lanes.plane[source], lanes.right[source]
    lanes.top[lane], lanes.bottom[lane] = lanes.top[source], lanes.bottom[source]
    lanes.px_per_ms[lane] = lanes.px_per_ms[source]
    lanes.longest_leg[lane] = lanes.longest_leg[source]
    lanes.job[lane], lanes.bits[lane] = lanes.job[source], lanes.bits[source]


@inlined
def _draw_leg_noise(lanes: Any, busy: int, noise: Floats) -> None:
    for lane in range(busy):
        lanes.bits[lane] = child(lanes.bits[lane], 0)
    for lane in range(busy):
        bits = lanes.bits[lane]
        lanes.bounce_noise[lane] = noise[BOUNCE, quantile(bits, 0)]
        lanes.chord_noise[lane] = noise[DRIFT, quantile(bits, 1)]
        lanes.heading_noise[lane] = noise[DRIFT, quantile(bits, 2)]


@inlined
def _fly(lanes: Any, busy: int) -> None:
    """Take each lane one leg on: off the wall that it is at, and along a chord to the next."""
    for lane in range(busy):
        x, y, px_per_ms = lanes.x[lane], lanes.y[lane], lanes.px_per_ms[lane]
        old_dx, old_dy = lanes.dx[lane], lanes.dy[lane]
        wall_dx, wall_dy = lanes.wall_dx[lane], lanes.wall_dy[lane]
        box = lanes.plane[lane], lanes.right[lane], lanes.top[lane], lanes.bottom[lane]

        at_wall = abs(wall_dx) + abs(wall_dy)
        dx, dy = rotate(old_dx, old_dy, at_wall * lanes.bounce_noise[lane])
        # A bounce that points into the wall is drawn again on the next pass.
        moves = dx * wall_dx + dy * wall_dy >= _ZERO

        to_side, to_end = _distances(x, y, dx, dy, box)
        longest = smaller(lanes.longest_leg[lane], lanes.ms_left[lane] * px_per_ms)
        planned = larger(smaller(smaller(to_side, to_end), longest), px_per_ms)
        clear = _clear_run(x, y, dx, dy, box, planned, lanes.longest_leg[lane])
        longest = smaller(longest, larger(clear, px_per_ms))
        planned = smaller(planned, longest)
        chord, turn = _drift(
            larger(planned / px_per_ms, _ONE), lanes.chord_noise[lane], lanes.heading_noise[lane]
        )
        dx, dy = rotate(dx, dy, chord)

        to_side, to_end = _distances(x, y, dx, dy, box)
        length = smaller(smaller(to_side, to_end), smaller(longest, _OVERRUN * planned + px_per_ms))
        at_side = moves & (to_side <= length)
        arrived = at_side & (dx < _ZERO)
        at_right = at_side & (dx >= _ZERO)
        at_end = moves & (to_end <= length) & (to_side > length)
        length = length if moves else _ZERO
        lanes.x[lane], lanes.y[lane] = x + length * dx, y + length * dy

        inwards = -_ONE if dy > _ZERO else _ONE
        dx, dy = rotate(dx, dy, turn)
        dx = -abs(dx) if at_right else dx
        dy = inwards * abs(dy) if at_end else dy
        lanes.dx[lane], lanes.dy[lane] = select(moves, dx, old_dx), select(moves, dy, old_dy)
        lanes.wall_dx[lane] = select(moves, -_ONE if at_right else _ZERO, wall_dx)
        lanes.wall_dy[lane] = select(moves, inwards if at_end else _ZERO, wall_dy)
        lanes.bounces[lane] += _ONE if at_right | at_end else _ZERO
        lanes.arrived[lane] = _ONE if arrived else _ZERO
        # Every pass takes a millisecond at least, so every rollout ends.
        ms_left = lanes.ms_left[lane] - larger(length / px_per_ms, _ONE)
        # An arrival ends the rollout, and keeps the time that it had to spare as a negative.
        lanes.ms_left[lane] = -larger(ms_left, _ZERO) if arrived else ms_left


@inlined
def _distances(x: Any, y: Any, dx: Any, dy: Any, box: Any) -> tuple[Any, Any]:
    """How far it is to the plane or the right side, and to the top or bottom end."""
    plane, right, top, bottom = box
    gap_x = x - plane if dx < _ZERO else right - x
    gap_y = y - top if dy < _ZERO else bottom - y
    to_side, to_end = larger(gap_x, _ZERO) / abs(dx), larger(gap_y, _ZERO) / abs(dy)
    return _FAR if dx == _ZERO else to_side, _FAR if dy == _ZERO else to_end


@inlined
def _clear_run(x: Any, y: Any, dx: Any, dy: Any, box: Any, planned: Any, longest_leg: Any) -> Any:
    """How far a chord can stand for the curve, which may touch a wall that the chord only grazes.

    Either the wall is well beyond the curve's wandering, or the heading is well off the wall's.
    """
    plane, right, top, bottom = box
    px_per_gap = _GAPS_A_LEG * np.sqrt(longest_leg / planned)
    past_sides = larger(px_per_gap * smaller(abs(x - plane), right - x), longest_leg * dx * dx)
    past_ends = larger(px_per_gap * smaller(y - top, bottom - y), longest_leg * dy * dy)
    return larger(smaller(past_sides, past_ends), _SHORTEST_SHARE * longest_leg)


@inlined
def _drift(ms: Any, first: Any, second: Any) -> tuple[Any, Any]:
    """The chord's angle, and the final heading's from it, after `ms` jitters like the two given.

    These are the moments of the mean and the last of a random walk's positions. For long legs the
    variances tend to ms/3 and ms/4 jitters. A leg of one millisecond is one true von Mises draw.
    """
    odd = _TWO * ms + _ONE
    chord = first * np.sqrt((ms + _ONE) * odd / (_SIX * ms))
    lead = (ms - _ONE) / odd
    return chord, lead * chord + second * np.sqrt(lead * ms / _TWO)
