"""The kernel for noisy rollouts among rectangles. `ballgym.physics` explains kernels and lanes.

Smith et al. (2017) jitter the heading every millisecond. The kernel gathers the jitters of a
stretch of time into one turn, called a kick, at the stretch's middle. A stretch runs on through
bounces, so walls do not bias the drift. A leg is the straight run from one bounce or kick to the
next.

Bounces and kicks have separate series of random numbers. So a model with more kicks still gives its
bounces the same numbers, which keeps a fit's loss smooth. Only a bounce that has to be drawn again
shifts the series for the later ones.
"""

import numpy as np

from ballgym.arrays import Floats, Ints, Keys, Records
from ballgym.physics.compiling import HALF, ONE, ZERO, Number, Record, compiled, inlined
from ballgym.physics.noise import BOUNCE, DRIFT, HEADING, NORMAL, POSITION, draw, rotate
from ballgym.physics.samples import use_kernel
from ballgym.physics.streams import child
from ballgym.physics.walls import (
    FIRST_WALL,
    MAX_WALLS,
    Ball,
    Edges,
    edges,
    hit_box,
    hit_rectangle,
    reflect,
    vote_of,
)

_CONSTANTS = ["radius", "width", "height", "px_per_ms", "stretch_ms"]
_SCENE_FIELDS = [
    *("x", "y", "dx", "dy"),  # A direction of (0, 0) means that the ball was never seen to move.
    *_CONSTANTS,
    "horizon_ms",
    "clearance",  # How far the true ball can go in any direction without touching anything.
]
# Each size of record is compiled anew, so there are few.
_SCENE_BY_WALL_CAPACITY = {
    capacity: np.dtype(
        [(name, np.float32) for name in _SCENE_FIELDS]
        + [("rectangle_count", np.int32), ("rectangles", np.float32, (FIRST_WALL + capacity, 4))]
    )
    for capacity in (4, 32, MAX_WALLS)
}

_LANE_COUNT = 32
_LANE_FLOATS = [
    *("x", "y", "dx", "dy"),
    *("normal_x", "normal_y"),  # Of the surface at the leg's end. Zero once it proves to be none.
    "ms_left",  # Until the horizon.
    "ms_to_kick",
    *("turn", "turn_scale"),  # The noise that is due before the next leg is their product.
    "leg_px",  # The length of the next leg, or `_WAITS` if a bounce must be drawn again.
    "touched",  # The row of the rectangle at the leg's end. As a float, it suits SIMD.
    *_CONSTANTS,
]
_LANE_COUNTS = [
    "rectangle_count",  # This is 0 in a lane that has no job.
    "bounces",
    *("kicks", "bounce_draws"),  # How many of each have been drawn.
    "next_child",  # The child of the key that gives the next turn.
    "ended",
]
_LANES = np.dtype(
    [("key", np.uint64, _LANE_COUNT), ("job", np.int64, _LANE_COUNT)]
    + [(name, np.float32, _LANE_COUNT) for name in _LANE_FLOATS]
    + [(name, np.int32, _LANE_COUNT) for name in _LANE_COUNTS]
)
_LANE_RECTANGLE = np.dtype([(name, np.float32, _LANE_COUNT) for name in Edges._fields])

# Values of `touched`. The goals' rows come before the walls', and the box's sides count as a wall.
_FIRST_WALL = np.float32(FIRST_WALL)
_NOTHING = np.float32(FIRST_WALL + MAX_WALLS)
_WAITS = np.float32(-1)  # No rectangle is nearer than this, so none can shorten such a leg.
_THREE = np.float32(3)
# Every pass takes this long at least, so even a jammed ball reaches the horizon.
_SHORTEST_PASS_MS = np.float32(0.1)
_MAX_REDRAWS = 1000


def blank_scenes(count: int, most_walls: int) -> Records:
    """Return `count` zeroed records of the kind that `roll_out` takes, with room for the walls."""
    capacity = min(size for size in _SCENE_BY_WALL_CAPACITY if size >= most_walls)
    return np.zeros(count, _SCENE_BY_WALL_CAPACITY[capacity])


@compiled
def roll_out(scenes: Records, rows: Ints, keys: Keys, noise: Floats, out: Records) -> None:
    """For each job j, run the rollout `keys[j]` of `scenes[rows[j]]` into `out[j]`."""
    if not len(keys):
        return
    storage = np.empty(1, _LANES)
    lanes = storage[0]
    rectangles = np.empty(len(scenes[0].rectangles), _LANE_RECTANGLE)
    ended_lanes = np.empty(_LANE_COUNT + 1, np.int64)
    used = min(len(keys), _LANE_COUNT)
    for job in range(used):
        _launch(lanes, rectangles, job, job, scenes[rows[job]], keys[job], noise)
    busy = used
    next_job = used

    while busy:
        _advance(storage, rectangles, used, noise)
        # List the lanes that have ended. An `if` here would often be mispredicted.
        ended_count = 0
        for lane in range(used):
            ended_lanes[ended_count] = lane
            ended_count += lanes.ended[lane] & (lanes.rectangle_count[lane] > 0)
        for position in range(ended_count):
            lane = ended_lanes[position]
            job = lanes.job[lane]
            _write_sample(lanes, lane, scenes[rows[job]], out[job])
            if next_job < len(keys):
                scene = scenes[rows[next_job]]
                _launch(lanes, rectangles, lane, next_job, scene, keys[next_job], noise)
                next_job += 1
            else:
                lanes.rectangle_count[lane] = 0
                busy -= 1


use_kernel(roll_out, "rectangles")


@compiled
def trace(scenes: Records, key: np.uint64, noise: Floats) -> Floats:
    """Return the corners, as (points, 2), of the path of one rollout of `scenes[0]`."""
    storage = np.empty(1, _LANES)
    lanes = storage[0]
    rectangles = np.empty(len(scenes[0].rectangles), _LANE_RECTANGLE)
    _launch(lanes, rectangles, 0, 0, scenes[0], key, noise)
    points = [(lanes.x[0], lanes.y[0])]
    while not storage[0].ended[0]:
        _advance(storage, rectangles, 1, noise)
        points.append((lanes.x[0], lanes.y[0]))
    return np.array(points)


@inlined
def _launch(
    lanes: Record,
    rectangles: Records,
    lane: int,
    job: int,
    scene: Record,
    key: Number,
    noise: Floats,
) -> None:
    """Put a scene in a lane, with a noisy percept of its ball."""
    lanes.x[lane], lanes.y[lane] = _perceived_position(scene, child(key, 0), noise)
    lanes.dx[lane], lanes.dy[lane] = _perceived_direction(scene, key, noise)
    lanes.normal_x[lane] = ZERO
    lanes.normal_y[lane] = ZERO
    lanes.turn_scale[lane] = ZERO
    lanes.bounces[lane] = 0
    lanes.kicks[lane] = 0
    lanes.bounce_draws[lane] = 0
    lanes.next_child[lane] = 0
    lanes.ended[lane] = 0
    lanes.ms_left[lane] = scene.horizon_ms
    lanes.ms_to_kick[lane] = HALF * scene.stretch_ms
    lanes.px_per_ms[lane] = scene.px_per_ms
    lanes.stretch_ms[lane] = scene.stretch_ms
    lanes.width[lane] = scene.width
    lanes.height[lane] = scene.height
    lanes.radius[lane] = scene.radius
    lanes.rectangle_count[lane] = scene.rectangle_count
    lanes.job[lane] = job
    lanes.key[lane] = key
    for row in range(scene.rectangle_count):
        given = edges(scene.rectangles, row)
        rectangle = rectangles[row]
        rectangle.left[lane] = given.left
        rectangle.top[lane] = given.top
        rectangle.right[lane] = given.right
        rectangle.bottom[lane] = given.bottom


@inlined
def _perceived_position(scene: Record, key: Number, noise: Floats) -> tuple[Number, Number]:
    """Return a noisy position, redrawn until the true ball could roll straight to it."""
    for attempt in range(_MAX_REDRAWS):
        bits = child(key, attempt)
        error_x = draw(noise, POSITION, bits, 0)
        error_y = draw(noise, POSITION, bits, 1)
        error = np.sqrt(error_x * error_x + error_y * error_y)
        if error <= max(scene.clearance, ZERO):  # Most errors are small, and need no ray cast.
            return scene.x + error_x, scene.y + error_y
        ball = Ball(scene.x, scene.y, error_x / error, error_y / error, scene.radius)
        free_run = hit_box(ball, scene.width, scene.height).distance
        for row in range(scene.rectangle_count):
            free_run = min(free_run, hit_rectangle(ball, edges(scene.rectangles, row)).distance)
        if error < free_run:
            return scene.x + error_x, scene.y + error_y
    return scene.x, scene.y


@inlined
def _perceived_direction(scene: Record, key: Number, noise: Floats) -> tuple[Number, Number]:
    """Return a noisy unit direction. For a ball that never moved, all are equally likely."""
    if scene.dx == ZERO and scene.dy == ZERO:
        dx = draw(noise, NORMAL, key, 0)
        dy = draw(noise, NORMAL, key, 1)
        length = np.sqrt(dx * dx + dy * dy)
        return dx / length, dy / length
    return rotate(scene.dx, scene.dy, draw(noise, HEADING, key, 0))


@inlined
def _write_sample(lanes: Record, lane: int, scene: Record, sample: Record) -> None:
    """Record an ended rollout."""
    sample.vote = vote_of(lanes.touched[lane])
    sample.bounces = lanes.bounces[lane]
    sample.end_y = lanes.y[lane]
    sample.duration_s = (scene.horizon_ms - max(lanes.ms_left[lane], ZERO)) / 1000


@compiled
def _advance(storage: Records, rectangles: Records, used: int, noise: Floats) -> None:
    """Take each lane one leg on: to its next contact or kick, or to the horizon."""
    lanes = storage[0]
    most_rectangles = 0
    for lane in range(used):
        # Bounces take the odd children of the key, and kicks the even ones.
        index = lanes.next_child[lane]
        kind = BOUNCE if index & 1 else DRIFT
        lanes.turn[lane] = draw(noise, kind, child(lanes.key[lane], index), 0)
        most_rectangles = max(most_rectangles, lanes.rectangle_count[lane])
    _plan_legs(lanes, used)
    for row in range(most_rectangles):
        _shorten_legs(lanes, used, rectangles[row], np.int32(row))
    _finish_legs(lanes, used)


@inlined
def _plan_legs(lanes: Record, used: int) -> None:
    """Add the noise of the last bounce or kick, and plan a leg as if the box were empty."""
    for lane in range(used):
        old_dx = lanes.dx[lane]
        old_dy = lanes.dy[lane]
        old_normal_x = lanes.normal_x[lane]
        old_normal_y = lanes.normal_y[lane]
        dx, dy = rotate(old_dx, old_dy, lanes.turn_scale[lane] * lanes.turn[lane])
        # A bounce that points into its wall waits, and is drawn again on the next pass.
        moves = dx * old_normal_x + dy * old_normal_y >= ZERO
        # One Newton step for 1 / length, so that rounding does not add up to a new speed.
        inverse_length = HALF * (_THREE - (dx * dx + dy * dy))
        dx = inverse_length * dx if moves else old_dx
        dy = inverse_length * dy if moves else old_dy
        lanes.dx[lane] = dx
        lanes.dy[lane] = dy

        ball = Ball(lanes.x[lane], lanes.y[lane], dx, dy, lanes.radius[lane])
        side = hit_box(ball, lanes.width[lane], lanes.height[lane])
        longest = min(lanes.ms_to_kick[lane], lanes.ms_left[lane]) * lanes.px_per_ms[lane]
        lanes.leg_px[lane] = min(side.distance, longest) if moves else _WAITS
        lanes.touched[lane] = _FIRST_WALL if moves & (side.distance < longest) else _NOTHING
        lanes.normal_x[lane] = side.normal_x if moves else old_normal_x
        lanes.normal_y[lane] = side.normal_y if moves else old_normal_y


@inlined
def _shorten_legs(lanes: Record, used: int, rectangle: Record, row: Number) -> None:
    """Cut short each leg that meets this row of its scene's rectangles."""
    for lane in range(used):
        ball = Ball(
            lanes.x[lane], lanes.y[lane], lanes.dx[lane], lanes.dy[lane], lanes.radius[lane]
        )
        obstacle = Edges(
            rectangle.left[lane], rectangle.top[lane], rectangle.right[lane], rectangle.bottom[lane]
        )
        hit = hit_rectangle(ball, obstacle)
        if (hit.distance < lanes.leg_px[lane]) & (row < lanes.rectangle_count[lane]):
            lanes.leg_px[lane] = hit.distance
            lanes.touched[lane] = np.float32(row)
            lanes.normal_x[lane] = hit.normal_x
            lanes.normal_y[lane] = hit.normal_y


@inlined
def _finish_legs(lanes: Record, used: int) -> None:
    """Go to the end of each leg, bounce if a wall is there, and say which noise is due next."""
    for lane in range(used):
        dx = lanes.dx[lane]
        dy = lanes.dy[lane]
        touched = lanes.touched[lane]
        reaches_goal = touched < _FIRST_WALL
        bounces = (touched >= _FIRST_WALL) & (touched != _NOTHING)
        waits = lanes.leg_px[lane] == _WAITS
        is_at_wall = bounces | waits
        leg_px = max(lanes.leg_px[lane], ZERO)
        lanes.x[lane] += leg_px * dx
        lanes.y[lane] += leg_px * dy

        normal_x = lanes.normal_x[lane]
        normal_y = lanes.normal_y[lane]
        reflected_dx, reflected_dy = reflect(dx, dy, normal_x, normal_y)
        lanes.dx[lane] = reflected_dx if bounces else dx
        lanes.dy[lane] = reflected_dy if bounces else dy
        lanes.normal_x[lane] = normal_x if is_at_wall else ZERO
        lanes.normal_y[lane] = normal_y if is_at_wall else ZERO
        lanes.bounces[lane] += bounces

        leg_ms = max(leg_px / lanes.px_per_ms[lane], _SHORTEST_PASS_MS)
        lanes.ms_left[lane] -= leg_ms
        lanes.ended[lane] = reaches_goal | (lanes.ms_left[lane] <= ZERO)

        # Away from a wall, the leg has ended at a kick: the sum of `stretch_ms` jitters, which
        # is one jitter times the square root of that. The scale is put on the tangent of half of
        # the angle, which is proportional to an angle so small.
        stretch_ms = lanes.stretch_ms[lane]
        ms_to_kick = max(lanes.ms_to_kick[lane] - leg_ms, ZERO)
        lanes.ms_to_kick[lane] = ms_to_kick if is_at_wall else stretch_ms
        lanes.turn_scale[lane] = ONE if is_at_wall else np.sqrt(stretch_ms)
        bounce_draws = lanes.bounce_draws[lane] + is_at_wall
        kicks = lanes.kicks[lane] + (not is_at_wall)
        lanes.bounce_draws[lane] = bounce_draws
        lanes.kicks[lane] = kicks
        lanes.next_child[lane] = 2 * bounce_draws + 1 if is_at_wall else 2 * kicks
