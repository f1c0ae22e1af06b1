"""A round ball among rectangles: its exact path, and noisy rollouts, from contact to contact.

Pixels, y down. A rectangle is left, top, right, bottom. A scene's rectangles start with its red
goal and its green goal, and the rest are walls. The box's four sides are walls too.

The papers jitter the heading every millisecond. The kernel gathers the jitters of a stretch of
time into one kick at its middle. A stretch runs on through bounces, so walls do not bias the drift.

Rollouts run side by side in lanes. The loops over lanes have no branches, so they compile to SIMD,
and a lane whose rollout has ended takes up the next. A rollout depends on its key alone, and its
nth bounce has the same draw under any noise, which keeps a fit's loss smooth.
"""

from typing import Any

import numpy as np

from ballgym.arrays import Floats, Ints, Keys, Records
from ballgym.physics.compiling import compiled, inlined, larger, select, smaller
from ballgym.physics.model import InternalModel
from ballgym.physics.samples import NO, UNDECIDED, YES, use_kernel
from ballgym.physics.streams import (
    BOUNCE,
    DRIFT,
    HEADING,
    NORMAL,
    POSITION,
    child,
    quantile,
    rotate,
)

RED, GREEN, FIRST_WALL = 0, 1, 2
"""Rows of a scene's rectangles."""

LONGEST_PATH_S = 300.0
MAX_BOUNCES = 20_000
"""Where a true path is given up, as that of a ball jammed between two walls has to be."""

FAR = np.float32(1e30)
_ZERO, _HALF, _ONE, _TWO, _THREE, _TINY = np.array([0, 0.5, 1, 2, 3, 1e-12], dtype=np.float32)


@inlined
def to_side(x: Any, y: Any, dx: Any, dy: Any, radius: Any, width: Any, height: Any) -> Any:
    """How far the ball goes until it touches a side of the box, and that side's normal."""
    gap_x = x - radius if dx < _ZERO else width - radius - x
    gap_y = y - radius if dy < _ZERO else height - radius - y
    along_x = FAR if dx == _ZERO else larger(gap_x, _ZERO) / abs(dx)
    along_y = FAR if dy == _ZERO else larger(gap_y, _ZERO) / abs(dy)
    upright = along_x < along_y
    return smaller(along_x, along_y), -dx if upright else _ZERO, _ZERO if upright else -dy


@inlined
def to_rectangle(x: Any, y: Any, dx: Any, dy: Any, radius: Any, rectangle: Any) -> Any:
    """How far the ball goes until it touches a rectangle (FAR if never), and the normal there.

    Only an approaching ball touches, and one that rounding has put just inside touches at once.
    So a ball neither sticks to the wall that it is leaving nor slips into one.
    """
    left, top, right, bottom = rectangle
    left, top, right, bottom = left - x, top - y, right - x, bottom - y
    per_x, per_y = _ONE / (_TINY if dx == _ZERO else dx), _ONE / (_TINY if dy == _ZERO else dy)
    # Enter the rectangle grown by the radius on each side. That is a touch, except at a corner.
    x0, x1 = (left - radius) * per_x, (right + radius) * per_x
    y0, y1 = (top - radius) * per_y, (bottom + radius) * per_y
    enters = larger(larger(smaller(x0, x1), smaller(y0, y1)), _ZERO)
    leaves = smaller(larger(x0, x1), larger(y0, y1))
    at_x, at_y = enters * dx, enters * dy
    off_x = at_x - smaller(larger(at_x, left), right)
    off_y = at_y - smaller(larger(at_y, top), bottom)

    # At a corner, go on to the circle about it.
    closing = -(off_x * dx + off_y * dy)
    excess = larger(off_x * off_x + off_y * off_y - radius * radius, _ZERO)
    excess = _ZERO if off_x * off_y == _ZERO else excess
    square = closing * closing - excess
    further = closing - np.sqrt(abs(square))
    touches = (enters <= leaves) & (closing > _ZERO) & (square >= _ZERO)
    return enters + further if touches else FAR, off_x + further * dx, off_y + further * dy


@inlined
def reflect(dx: Any, dy: Any, normal_x: Any, normal_y: Any) -> tuple[Any, Any]:
    """A direction's mirror image in a surface. The normal may have any length."""
    push = _TWO * (dx * normal_x + dy * normal_y) / (normal_x * normal_x + normal_y * normal_y)
    return dx - push * normal_x, dy - push * normal_y


@inlined
def vote_of(row: Any) -> int:
    """The vote of a ball that has touched this row of the rectangles."""
    return YES if row == RED else NO if row == GREEN else UNDECIDED


@inlined
def gap(x: Any, y: Any, rectangle: Any) -> Any:
    """The distance from a point to a rectangle. It takes arrays too."""
    left, top, right, bottom = rectangle
    off_x = np.maximum(np.maximum(left - x, x - right), 0)
    off_y = np.maximum(np.maximum(top - y, y - bottom), 0)
    return np.sqrt(off_x * off_x + off_y * off_y)


@inlined
def edges(rectangles: Any, row: Any) -> tuple[Any, Any, Any, Any]:
    return rectangles[row, 0], rectangles[row, 1], rectangles[row, 2], rectangles[row, 3]


@compiled
def follow(ball: Any, box: Any, rectangles: Floats, limit: float, corners: Floats) -> Any:
    """Take a ball (x, y, dx, dy) in a box (radius, width, height) along its exact path.

    The path ends at a goal, or after `limit` px. Its corners fill as many rows as `corners` has.
    Returns the ball at the end, its vote, the length of the path and its bounces.
    """
    x, y, dx, dy = ball
    radius, width, height = box
    length, bounces = 0.0, 0
    while True:
        run, normal_x, normal_y = to_side(x, y, dx, dy, radius, width, height)
        touched = FIRST_WALL
        for row in range(len(rectangles)):
            contact = to_rectangle(x, y, dx, dy, radius, edges(rectangles, row))
            if contact[0] < run:
                (run, normal_x, normal_y), touched = contact, row
        stops = run >= limit - length or bounces == MAX_BOUNCES
        run = min(run, limit - length)
        x, y, length = x + run * dx, y + run * dy, length + run
        if bounces < len(corners):
            corners[bounces, 0], corners[bounces, 1] = x, y
        if stops or touched < FIRST_WALL:
            return (x, y, dx, dy), UNDECIDED if stops else vote_of(touched), length, bounces
        dx, dy = reflect(dx, dy, normal_x, normal_y)
        bounces += 1


# Noisy rollouts.

MAX_WALLS = 256

_BOX = ["radius", "width", "height"]
_PACE = ["px_per_ms", "stretch_ms"]
# Each size of record is compiled anew, so there are few.
_SCENES = {
    size: np.dtype(
        [(name, np.float32) for name in ["x", "y", "dx", "dy", *_BOX, *_PACE, "horizon_ms", "room"]]
        + [("count", np.int32), ("walls", np.float32, (FIRST_WALL + size, 4))]
    )
    for size in (4, 32, MAX_WALLS)
}

_KICK_KAPPA, _STRETCHES_A_BOX, _KICKS_A_BOUNCE, _LOWEST_KAPPA = 100, 8, 4, 10

_LANE_COUNT = 32
_MOTION = ["x", "y", "dx", "dy", "normal_x", "normal_y", "ms_left", "ms_to_kick", "gain"]
_LEG = ["angle", "run", "touched"]
_COUNTS = ["count", "bounces", "kicks", "tries", "draw", "ended"]
_LANES = np.dtype(
    [("key", np.uint64, _LANE_COUNT), ("job", np.int64, _LANE_COUNT)]
    + [(name, np.float32, _LANE_COUNT) for name in _MOTION + _LEG + _BOX + _PACE]
    + [(name, np.int32, _LANE_COUNT) for name in _COUNTS]
)
_WALLS = np.dtype([(name, np.float32, _LANE_COUNT) for name in ["left", "top", "right", "bottom"]])

# Every pass takes this long at least, so even a jammed ball reaches the horizon.
_SHORTEST_PASS_MS = np.float32(0.1)
_MAX_REDRAWS = 1000
_NO_CONTACT, _A_SIDE = np.float32(FIRST_WALL + MAX_WALLS), np.float32(FIRST_WALL)


def scene_records(
    model: InternalModel, balls: Floats, boxes: Floats, speed: Floats, rectangles: Floats
) -> Records:
    """What `roll_out` needs of each scene.

    Args:
        model: Its drift sets the length of a stretch, and its horizon ends a rollout.
        balls: A row of x, y, dx and dy for each scene. A direction of (0, 0) was never seen.
        boxes: A row of radius, width and height for each.
        speed: Pixels a second.
        rectangles: Each scene's goals and walls, and then rows of NaN.
    """
    rows = rectangles.shape[1]
    scenes = np.zeros(len(balls), next(_SCENES[n] for n in _SCENES if rows <= FIRST_WALL + n))
    for name, values in zip(["x", "y", "dx", "dy", *_BOX], [*balls.T, *boxes.T], strict=True):
        scenes[name] = values
    scenes["px_per_ms"], scenes["horizon_ms"] = speed / 1000, 1000 * model.horizon_s
    crossing_ms = 1000 * np.maximum(boxes[:, 1], boxes[:, 2]) / speed
    scenes["stretch_ms"] = _stretch_ms(model, crossing_ms)
    x, y, (radius, width, height) = balls[:, 0], balls[:, 1], boxes.T
    gaps = [x, y, width - x, height - y, *gap(x, y, rectangles.T)]
    scenes["room"] = np.fmin.reduce(gaps) - radius  # How far the ball can go in any direction.
    scenes["count"] = np.isfinite(rectangles[:, :, 0]).sum(axis=1)
    scenes["walls"][:, :rows] = rectangles
    return scenes


def _stretch_ms(model: InternalModel, crossing_ms: Floats) -> Floats:
    """A kick has an SD of 0.1 radians at most, and a stretch spans an eighth of the box at most.

    Other noise hides a coarser drift, so a kick may also reach a quarter of the variance of the
    heading's noise or the bounce's, whichever is less.
    """
    fine = np.minimum(crossing_ms / _STRETCHES_A_BOX, model.drift_kappa / _KICK_KAPPA)
    kappa = _KICKS_A_BOUNCE * max(model.heading_kappa, model.bounce_kappa, _LOWEST_KAPPA)
    hidden = min(model.drift_kappa, 1e12) / kappa
    return np.maximum(fine, max(hidden, 1))


@compiled
def roll_out(scenes: Records, rows: Ints, keys: Keys, noise: Floats, out: Records) -> None:
    """For each job j, run the rollout `keys[j]` of `scenes[rows[j]]` into `out[j]`."""
    if not len(keys):
        return
    storage, walls = np.empty(1, _LANES), np.empty(len(scenes[0].walls), _WALLS)
    lanes = storage[0]
    ended = np.empty(_LANE_COUNT + 1, np.int64)
    used = busy = started = min(len(keys), _LANE_COUNT)
    for lane in range(busy):
        _launch(lanes, walls, lane, lane, scenes[rows[lane]], keys[lane], noise)

    while busy:
        _advance(storage, walls, used, noise)
        count = 0
        for lane in range(used):
            ended[count] = lane
            count += lanes.ended[lane] & (lanes.count[lane] > 0)
        for position in range(count):
            lane = ended[position]
            job = lanes.job[lane]
            sample, ms_left = out[job], larger(lanes.ms_left[lane], _ZERO)
            sample.vote, sample.bounces = vote_of(lanes.touched[lane]), lanes.bounces[lane]
            sample.end_y = lanes.y[lane]
            sample.duration_s = (scenes[rows[job]].horizon_ms - ms_left) / 1000
            if started < len(keys):
                _launch(lanes, walls, lane, started, scenes[rows[started]], keys[started], noise)
                started += 1
            else:
                lanes.count[lane] = 0
                busy -= 1
    storage[0].job[0] = 0  # A record does not keep its array alive, so use the array to the end.


use_kernel(roll_out, "walls")


@compiled
def trace(scenes: Records, key: np.uint64, noise: Floats) -> Floats:
    """The corners of the path that `roll_out` takes in `scenes[0]` with this key."""
    storage, walls = np.empty(1, _LANES), np.empty(len(scenes[0].walls), _WALLS)
    lanes = storage[0]
    _launch(lanes, walls, 0, 0, scenes[0], key, noise)
    points = [(lanes.x[0], lanes.y[0])]
    while not storage[0].ended[0]:
        _advance(storage, walls, 1, noise)
        points.append((lanes.x[0], lanes.y[0]))
    return np.array(points)


@inlined
def _launch(
    lanes: Any, walls: Records, lane: int, job: int, scene: Any, key: Any, noise: Floats
) -> None:
    """Put a noisy percept of the ball in a lane."""
    lanes.x[lane], lanes.y[lane] = _perceived_position(scene, child(key, 0), noise)
    if scene.dx == _ZERO and scene.dy == _ZERO:
        dx, dy = noise[NORMAL, quantile(key, 0)], noise[NORMAL, quantile(key, 1)]
        length = np.sqrt(dx * dx + dy * dy)
        lanes.dx[lane], lanes.dy[lane] = dx / length, dy / length
    else:
        error = noise[HEADING, quantile(key, 0)]
        lanes.dx[lane], lanes.dy[lane] = rotate(scene.dx, scene.dy, error)
    lanes.normal_x[lane] = lanes.normal_y[lane] = lanes.gain[lane] = _ZERO
    lanes.bounces[lane] = lanes.kicks[lane] = lanes.tries[lane] = lanes.draw[lane] = 0
    lanes.ms_left[lane], lanes.ms_to_kick[lane] = scene.horizon_ms, _HALF * scene.stretch_ms
    lanes.px_per_ms[lane], lanes.stretch_ms[lane] = scene.px_per_ms, scene.stretch_ms
    lanes.width[lane], lanes.height[lane] = scene.width, scene.height
    lanes.radius[lane], lanes.count[lane], lanes.ended[lane] = scene.radius, scene.count, 0
    lanes.job[lane], lanes.key[lane] = job, key
    for row in range(scene.count):
        wall = walls[row]
        wall.left[lane], wall.top[lane], wall.right[lane], wall.bottom[lane] = edges(
            scene.walls, row
        )


@inlined
def _perceived_position(scene: Any, key: Any, noise: Floats) -> tuple[Any, Any]:
    """A noisy position, redrawn until the true ball could roll straight to it."""
    x, y, radius = scene.x, scene.y, scene.radius
    for attempt in range(_MAX_REDRAWS):
        bits = child(key, attempt)
        off_x, off_y = noise[POSITION, quantile(bits, 0)], noise[POSITION, quantile(bits, 1)]
        length = np.sqrt(off_x * off_x + off_y * off_y)
        if length <= larger(scene.room, _ZERO):
            return x + off_x, y + off_y
        dx, dy, reach = off_x / length, off_y / length, length + radius
        run = to_side(x, y, dx, dy, radius, scene.width, scene.height)[0]
        for row in range(scene.count):
            left, top, right, bottom = rectangle = edges(scene.walls, row)
            if (left - x < reach) & (x - right < reach) & (top - y < reach) & (y - bottom < reach):
                run = smaller(run, to_rectangle(x, y, dx, dy, radius, rectangle)[0])
        if length < run:
            return x + off_x, y + off_y
    return x, y


@compiled
def _advance(storage: Records, walls: Records, used: int, noise: Floats) -> None:
    """Take each lane one leg on: to its next contact or kick, or to the horizon."""
    lanes = storage[0]
    most = 0
    for lane in range(used):
        draw = lanes.draw[lane]
        bits = child(lanes.key[lane], draw)
        lanes.angle[lane] = noise[BOUNCE if draw & 1 else DRIFT, quantile(bits, 0)]
        most = max(most, lanes.count[lane])
    _turn(lanes, used)
    for row in range(most):
        _look_ahead(lanes, used, walls[row], np.int32(row))
    _move(lanes, used)


@inlined
def _turn(lanes: Any, used: int) -> None:
    """Add the noise of the last bounce or kick, and plan a leg as if the box were empty."""
    for lane in range(used):
        old_dx, old_dy = lanes.dx[lane], lanes.dy[lane]
        dx, dy = rotate(old_dx, old_dy, lanes.gain[lane] * lanes.angle[lane])
        unit = _HALF * (_THREE - (dx * dx + dy * dy))  # Rounding must not add up to a new speed.
        # A bounce that points into the wall waits, and is drawn again on the next pass.
        moves = dx * lanes.normal_x[lane] + dy * lanes.normal_y[lane] >= _ZERO
        dx, dy = select(moves, unit * dx, old_dx), select(moves, unit * dy, old_dy)
        box = lanes.radius[lane], lanes.width[lane], lanes.height[lane]
        run, normal_x, normal_y = to_side(lanes.x[lane], lanes.y[lane], dx, dy, *box)
        free = smaller(lanes.ms_to_kick[lane], lanes.ms_left[lane]) * lanes.px_per_ms[lane]
        lanes.dx[lane], lanes.dy[lane] = dx, dy
        lanes.run[lane] = select(moves, smaller(run, free), -_ONE)
        lanes.touched[lane] = select(moves & (run < free), _A_SIDE, _NO_CONTACT)
        lanes.normal_x[lane] = select(moves, normal_x, lanes.normal_x[lane])
        lanes.normal_y[lane] = select(moves, normal_y, lanes.normal_y[lane])


@inlined
def _look_ahead(lanes: Any, used: int, wall: Any, row: Any) -> None:
    """Cut short each leg that meets this row of its scene's rectangles."""
    for lane in range(used):
        ball = lanes.x[lane], lanes.y[lane], lanes.dx[lane], lanes.dy[lane], lanes.radius[lane]
        rectangle = wall.left[lane], wall.top[lane], wall.right[lane], wall.bottom[lane]
        run, normal_x, normal_y = to_rectangle(*ball, rectangle)
        sooner = (run < lanes.run[lane]) & (row < lanes.count[lane])
        lanes.run[lane] = select(sooner, run, lanes.run[lane])
        lanes.touched[lane] = select(sooner, np.float32(row), lanes.touched[lane])
        lanes.normal_x[lane] = select(sooner, normal_x, lanes.normal_x[lane])
        lanes.normal_y[lane] = select(sooner, normal_y, lanes.normal_y[lane])


@inlined
def _move(lanes: Any, used: int) -> None:
    """Go to the end of each leg, and say which noise is due there."""
    for lane in range(used):
        dx, dy, touched = lanes.dx[lane], lanes.dy[lane], lanes.touched[lane]
        bounces = (touched >= _A_SIDE) & (touched != _NO_CONTACT)
        at_wall = bounces | (lanes.run[lane] < _ZERO)
        run = larger(lanes.run[lane], _ZERO)
        lanes.x[lane] += run * dx
        lanes.y[lane] += run * dy
        lanes.normal_x[lane] = select(at_wall, lanes.normal_x[lane], _ZERO)
        lanes.normal_y[lane] = select(at_wall, lanes.normal_y[lane], _ZERO)
        new_dx, new_dy = reflect(dx, dy, lanes.normal_x[lane], lanes.normal_y[lane])
        lanes.dx[lane], lanes.dy[lane] = select(bounces, new_dx, dx), select(bounces, new_dy, dy)
        lanes.bounces[lane] += bounces

        ms = larger(run / lanes.px_per_ms[lane], _SHORTEST_PASS_MS)
        lanes.ms_left[lane] -= ms
        lanes.ended[lane] = (touched < _A_SIDE) | (lanes.ms_left[lane] <= _ZERO)
        ms_to_kick, stretch_ms = larger(lanes.ms_to_kick[lane] - ms, _ZERO), lanes.stretch_ms[lane]
        lanes.ms_to_kick[lane] = select(at_wall, ms_to_kick, stretch_ms)
        lanes.gain[lane] = select(at_wall, _ONE, np.sqrt(stretch_ms))
        # Bounces take the odd children of the key, and kicks the even ones.
        lanes.tries[lane] += at_wall
        lanes.kicks[lane] += not at_wall
        lanes.draw[lane] = 2 * lanes.tries[lane] + 1 if at_wall else 2 * lanes.kicks[lane]
