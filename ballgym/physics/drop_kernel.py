"""The kernel for a spinning ball that falls among lines. `ballgym.physics` explains kernels.

It moves the true ball too, as a rollout with no noise. A step is that of pymunk: move, find the
contacts, add gravity, and then apply impulses. The unit of time is the step, and the ball's mass
is 1. Contacts are soft: the ball first sinks into a line, and is then pushed out.

Two rules keep the ball from passing through anything. `_move` shortens a step that could sink the
ball by over 0.65 of its radius, and `_block_squeezing` stops a ball that is pressed in any deeper.
"""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Floats, Keys, Records
from ballgym.physics.compiling import HALF, ONE, TINY, ZERO, Number, Record, compiled, inlined
from ballgym.physics.noise import nearly_normal, rotate
from ballgym.physics.samples import NO, UNDECIDED, YES, use_kernel
from ballgym.physics.streams import child

Rows: TypeAlias = NDArray[np.uint64]

STEPS_A_SECOND = 60
MAX_LINES = 256

_SCENE_FIELDS = [
    *("x", "y", "radius", "line_radius"),
    *("goal_left", "goal_top", "goal_right", "goal_bottom", "floor_y"),
    *("horizon", "gravity", "damping"),  # In steps, px a step squared, and the share kept a step.
    *("elasticity", "friction", "inertia", "start_sd", "tilt_sd"),
]
# Each size of record is compiled anew, so there are few.
_SCENE_BY_LINE_CAPACITY = {
    capacity: np.dtype(
        [(name, np.float32) for name in _SCENE_FIELDS]
        + [("line_count", np.int32), ("lines", np.float32, (capacity, 4))]
    )
    for capacity in (8, 32, MAX_LINES)
}

_LANE_COUNT = 64
_STATE_FIELDS = [
    *("vx", "vy"),
    "spin",  # The speed of the ball's rim about its centre.
    *("escape_vx", "escape_vy"),  # A velocity, for one step, that takes the ball out of an overlap.
    *("last_x", "last_y"),  # Where the ball was before this pass.
    *("depth", "last_depth"),  # How far it overlaps its nearest line, now and before this pass.
    "clearance",  # How far it can go before it touches a line, the goal or the floor.
    "dt",  # The length of the last step. This is 1, unless the step was shortened.
    "tilt",  # The standard normal draw that tilts the next bounce.
    "top_speed",  # That of a free fall from well above the start to the floor.
    "rim_mass",  # The effective mass that a push along the rim meets.
    *("rest_x", "rest_y", "rest_steps"),  # Where the ball has stayed put, and for how long.
    *("steps", "part_step"),  # The clock. One float32 could not add a tiny step to a long time.
    *("bounces", "path_px", "vote", "ended"),
]
_CONTACT_FIELDS = [
    *("normal_x", "normal_y"),  # From the line to the ball. Until `_set_up_contacts`, not unit.
    "rebound",  # The speed at which the ball should leave the line.
    "max_impulse",  # Vast if the ball touches the line, and otherwise 0.
    *("normal_impulse", "friction_impulse"),  # What has been applied in this step.
]
_CONTACT = np.dtype([(name, np.float32, _LANE_COUNT) for name in _CONTACT_FIELDS])
_LANES = np.dtype(
    [(name, np.float32, _LANE_COUNT) for name in _SCENE_FIELDS + _STATE_FIELDS]
    # The contacts are with the nearest line, the second nearest, and the nearest as noise tilts it.
    + [(name, _CONTACT) for name in ["nearest", "second", "tilted"]]
    + [("key", np.uint64, _LANE_COUNT), ("job", np.int64, _LANE_COUNT)]
    + [("line_count", np.int32, _LANE_COUNT)]
)
_LINE_FIELDS = ["x", "y", "dx", "dy", "inverse_square_length"]  # From (x, y) to (x + dx, y + dy).
_LANE_LINE = np.dtype([(name, np.float32, _LANE_COUNT) for name in _LINE_FIELDS])

_NO_JOB = -1
_VAST = np.float32(1e9)
# Each step undoes a share of the overlap beyond the slop, as pymunk does.
_SLOP_PX = np.float32(0.8)
_OVERLAP_UNDONE = np.float32(0.1)
_SLOWEST_BOUNCE = np.float32(20 / STEPS_A_SECOND)
_REST_PX = np.float32(1)
_REST_STEPS = np.float32(STEPS_A_SECOND)
_SPARE_FALL_PX = np.float32(1000)
_SOLVER_ITERATIONS = 3
# Steps in open air skip the search for contacts, which makes the kernel several times faster.
_MOST_STEPS_PER_PASS = 10
# In radii: how far one step may sink the ball into anything, and how deep it may ever be. The
# centre then stays 0.34 from a line, so to cross it would take a step of 0.68. These are about the
# largest such values, so that as few steps as possible differ from pymunk's.
_DEEPEST_STEP = np.float32(0.65)
_DEEPEST_OVERLAP = np.float32(0.66)


def blank_scenes(count: int, most_lines: int) -> Records:
    """Return `count` zeroed records of the kind that `roll_out` takes, with room for the lines."""
    capacity = min(size for size in _SCENE_BY_LINE_CAPACITY if size >= most_lines)
    return np.zeros(count, _SCENE_BY_LINE_CAPACITY[capacity])


@compiled
def roll_out(scenes: Records, rows: Rows, keys: Keys, noise: Floats, out: Records) -> Floats:
    """For each job j, run the rollout `keys[j]` of `scenes[rows[j]]` into `out[j]`.

    Return the x at which each ends. This kernel does not use the noise table.
    """
    storage = np.empty(1, _LANES)
    lanes = storage[0]
    lines = np.empty(len(scenes[0].lines), _LANE_LINE)
    ended_lanes = np.empty(_LANE_COUNT + 1, np.int64)
    end_x = np.empty(len(keys))
    used = min(len(keys), _LANE_COUNT)
    for job in range(used):
        _launch(lanes, lines, job, job, scenes[rows[job]], keys[job])
    busy = used
    next_job = used

    while busy:
        _advance(storage, lines, used, _MOST_STEPS_PER_PASS)
        # List the lanes that have ended. An `if` here would often be mispredicted.
        ended_count = 0
        for lane in range(used):
            ended_lanes[ended_count] = lane
            ended_count += (lanes.ended[lane] > 0) & (lanes.job[lane] != _NO_JOB)
        for position in range(ended_count):
            lane = ended_lanes[position]
            _write_sample(lanes, lane, out[lanes.job[lane]])
            end_x[lanes.job[lane]] = lanes.x[lane]
            if next_job < len(keys):
                _launch(lanes, lines, lane, next_job, scenes[rows[next_job]], keys[next_job])
                next_job += 1
            else:
                lanes.job[lane] = _NO_JOB
                lanes.line_count[lane] = 0
                busy -= 1
    return end_x


@compiled
def _draw(scenes: Records, rows: Rows, keys: Keys, noise: Floats, out: Records) -> None:
    """Call `roll_out`, and drop its result.

    `use_kernel` compiles the function that it is given anew. The design of fresh scenes needs
    `roll_out` itself, so giving that would have an env wait for it to compile twice.
    """
    roll_out(scenes, rows, keys, noise, out)


use_kernel(_draw, "lines")


@compiled
def timed_trace(scenes: Records, key: np.uint64) -> Floats:
    """Return one rollout of `scenes[0]`, as rows of x, y and the time in steps."""
    storage = np.empty(1, _LANES)
    lanes = storage[0]
    lines = np.empty(len(scenes[0].lines), _LANE_LINE)
    _launch(lanes, lines, 0, 0, scenes[0], key)
    points = [(lanes.x[0], lanes.y[0], 0.0)]
    while not storage[0].ended[0]:
        _advance(storage, lines, 1, 1)
        points.append((lanes.x[0], lanes.y[0], np.float64(lanes.steps[0]) + lanes.part_step[0]))
    trace = np.empty((len(points), 3))
    for row in range(len(points)):
        trace[row, 0], trace[row, 1], trace[row, 2] = points[row]
    return trace


def trace(scenes: Records, key: np.uint64, noise: Floats) -> Floats:
    """Return the points, as (points, 2), of the path of one rollout of `scenes[0]`."""
    return timed_trace(scenes, key)[:, :2].astype(np.float32)


@inlined
def _launch(lanes: Record, lines: Records, lane: int, job: int, scene: Record, key: Number) -> None:
    """Put a scene in a lane, with its ball at rest at a noisy percept of its place."""
    lanes.job[lane] = job
    lanes.key[lane] = key
    lanes.x[lane] = scene.x + scene.start_sd * nearly_normal(child(key, 0))
    lanes.y[lane] = scene.y + scene.start_sd * nearly_normal(child(key, 1))
    lanes.radius[lane] = scene.radius
    lanes.line_radius[lane] = scene.line_radius
    lanes.goal_left[lane] = scene.goal_left
    lanes.goal_top[lane] = scene.goal_top
    lanes.goal_right[lane] = scene.goal_right
    lanes.goal_bottom[lane] = scene.goal_bottom
    lanes.floor_y[lane] = scene.floor_y
    lanes.horizon[lane] = scene.horizon
    lanes.gravity[lane] = scene.gravity
    lanes.damping[lane] = scene.damping
    lanes.elasticity[lane] = scene.elasticity
    lanes.friction[lane] = scene.friction
    lanes.start_sd[lane] = scene.start_sd
    lanes.tilt_sd[lane] = scene.tilt_sd
    longest_fall = abs(scene.floor_y - lanes.y[lane]) + _SPARE_FALL_PX
    lanes.top_speed[lane] = np.sqrt(2 * scene.gravity * longest_fall)
    lanes.rim_mass[lane] = scene.inertia / (scene.inertia + scene.radius * scene.radius)

    lanes.vx[lane] = lanes.vy[lane] = lanes.spin[lane] = ZERO
    lanes.escape_vx[lane] = lanes.escape_vy[lane] = lanes.clearance[lane] = ZERO
    lanes.rest_x[lane] = lanes.rest_y[lane] = lanes.rest_steps[lane] = ZERO
    lanes.steps[lane] = lanes.part_step[lane] = ZERO
    lanes.bounces[lane] = lanes.path_px[lane] = lanes.ended[lane] = ZERO
    lanes.depth[lane] = _VAST  # The ball may start deep in a line.

    lanes.line_count[lane] = scene.line_count
    for row in range(scene.line_count):
        line = lines[row]
        dx = scene.lines[row, 2] - scene.lines[row, 0]
        dy = scene.lines[row, 3] - scene.lines[row, 1]
        line.x[lane] = scene.lines[row, 0]
        line.y[lane] = scene.lines[row, 1]
        line.dx[lane] = dx
        line.dy[lane] = dy
        line.inverse_square_length[lane] = ONE / (_square_length(dx, dy) + TINY)


@inlined
def _write_sample(lanes: Record, lane: int, sample: Record) -> None:
    """Record an ended rollout."""
    sample.vote = lanes.vote[lane]
    sample.bounces = lanes.bounces[lane]
    steps = lanes.steps[lane] + lanes.part_step[lane]
    sample.duration_s = min(steps, lanes.horizon[lane]) / STEPS_A_SECOND
    sample.end_y = lanes.y[lane]
    sample.path_px = lanes.path_px[lane]


@compiled
def _advance(storage: Records, lines: Records, used: int, most_steps: int) -> None:
    """Take each lane through one pass: any steps in open air, and then one that may touch."""
    lanes = storage[0]
    for lane in range(used):
        # The key's first two children placed the ball. Each bounce has one of the rest.
        tilt_key = child(lanes.key[lane], np.int32(lanes.bounces[lane]) + 2)
        lanes.tilt[lane] = nearly_normal(tilt_key)
    _move(lanes, used, np.float32(most_steps))
    for row in range(lanes.line_count[:used].max()):
        _rank_line(lanes, used, lines[row], np.int32(row))
    _set_up_contacts(lanes, used)
    _apply_impulses(lanes, used, lanes.tilted)
    for _ in range(_SOLVER_ITERATIONS):
        _apply_impulses(lanes, used, lanes.nearest)
        _apply_impulses(lanes, used, lanes.second)
    _block_squeezing(lanes, lines, used)
    _check_for_end(lanes, used)


@inlined
def _move(lanes: Record, used: int, most_steps: Number) -> None:
    """Move each ball by one step, and then by as many more as begin in open air.

    This is conservative advancement: a ball never goes further than its clearance plus the deepest
    step. If its first step would, then that step's `dt` is shortened. The later steps are in a loop
    of fixed length, for SIMD, and one that is not taken changes nothing.
    """
    for lane in range(used):
        # Elastic contacts can add energy. With no limit, the steps would shorten without end.
        top_speed = lanes.top_speed[lane]
        vx = _clip(lanes.vx[lane], -top_speed, top_speed)
        vy = _clip(lanes.vy[lane], -top_speed, top_speed)
        spin = _clip(lanes.spin[lane], -top_speed - top_speed, top_speed + top_speed)
        escape_vx = lanes.escape_vx[lane]
        escape_vy = lanes.escape_vy[lane]
        gravity = lanes.gravity[lane]
        damping = lanes.damping[lane]
        clearance = lanes.clearance[lane]
        speed = np.sqrt(_square_length(vx, vy)) + TINY
        deepest_step = _DEEPEST_STEP * lanes.radius[lane]

        # An upper bound on a step. Gravity counts too, so that no step adds a great speed.
        whole_step_px = speed + abs(escape_vx) + abs(escape_vy) + gravity
        dt = min((clearance + deepest_step) / whole_step_px, ONE)
        x = lanes.x[lane] + dt * vx + dt * escape_vx
        y = lanes.y[lane] + dt * vy + dt * escape_vy

        # A step is taken if it begins in open air, so the last one may sink the ball by its whole
        # length. If that could be too deep, it is left to be the first step of the next pass, which
        # can be shortened.
        open_steps = _steps_to_cover(clearance, speed, gravity)
        longest_later_step = speed + np.float32(_MOST_STEPS_PER_PASS) * gravity
        open_steps -= ONE if longest_later_step > deepest_step else ZERO
        open_steps = min(open_steps, most_steps, lanes.horizon[lane] - lanes.steps[lane])
        elapsed = lanes.part_step[lane] + dt
        for step in range(1, _MOST_STEPS_PER_PASS):
            is_taken = np.float32(step) < open_steps
            kept = damping if is_taken else ONE
            taken = ONE if is_taken else ZERO
            vx = kept * vx
            vy = kept * vy + taken * gravity
            spin = kept * spin
            x += taken * vx
            y += taken * vy
            elapsed += taken

        lanes.last_x[lane] = lanes.x[lane]
        lanes.last_y[lane] = lanes.y[lane]
        lanes.last_depth[lane] = lanes.depth[lane]
        lanes.path_px[lane] += np.sqrt(_square_length(x - lanes.x[lane], y - lanes.y[lane]))
        lanes.x[lane] = x
        lanes.y[lane] = y
        lanes.vx[lane] = vx
        lanes.vy[lane] = vy
        lanes.spin[lane] = spin
        lanes.dt[lane] = dt
        lanes.steps[lane] += np.floor(elapsed)
        lanes.part_step[lane] = elapsed - np.floor(elapsed)
        # No line has been found yet at the new place.
        lanes.nearest.normal_x[lane] = lanes.nearest.normal_y[lane] = _VAST
        lanes.second.normal_x[lane] = lanes.second.normal_y[lane] = _VAST


@inlined
def _steps_to_cover(distance: Number, speed: Number, gravity: Number) -> Number:
    """Return the fewest steps in which a ball could cover a distance.

    That is the root t of speed t + gravity t² / 2 = distance. The quadratic formula is in its form
    with the square root below the line, which stays accurate when gravity is small.
    """
    twice_distance = distance + distance
    return twice_distance / (speed + np.sqrt(speed * speed + gravity * twice_distance))


@inlined
def _rank_line(lanes: Record, used: int, line: Record, row: Number) -> None:
    """Let this row of each scene's lines take its place among the two nearest to the ball."""
    for lane in range(used):
        # Project the ball's centre onto the line, to find the offset from its nearest point.
        from_start_x = lanes.x[lane] - line.x[lane]
        from_start_y = lanes.y[lane] - line.y[lane]
        dx = line.dx[lane]
        dy = line.dy[lane]
        along = (from_start_x * dx + from_start_y * dy) * line.inverse_square_length[lane]
        along = _clip(along, ZERO, ONE)
        offset_x = from_start_x - along * dx if row < lanes.line_count[lane] else _VAST
        offset_y = from_start_y - along * dy
        offset_x, offset_y = _keep_shorter(lanes.nearest, lane, offset_x, offset_y)
        _keep_shorter(lanes.second, lane, offset_x, offset_y)


@inlined
def _keep_shorter(contact: Record, lane: int, x: Number, y: Number) -> tuple[Number, Number]:
    """Give a contact the shorter of its offset and this one, and return the longer."""
    old_x = contact.normal_x[lane]
    old_y = contact.normal_y[lane]
    is_shorter = _square_length(x, y) < _square_length(old_x, old_y)
    contact.normal_x[lane] = x if is_shorter else old_x
    contact.normal_y[lane] = y if is_shorter else old_y
    return (old_x if is_shorter else x), (old_y if is_shorter else y)


@inlined
def _set_up_contacts(lanes: Record, used: int) -> None:
    """Turn the two nearest lines into contacts, and then add damping and gravity."""
    for lane in range(used):
        near_x, near_y, near_depth = _normal_and_depth(lanes, lane, lanes.nearest)
        second_x, second_y, second_depth = _normal_and_depth(lanes, lane, lanes.second)
        _set_contact(lanes, lane, lanes.nearest, near_x, near_y, near_depth > ZERO)
        touches_second = second_depth > ZERO
        _set_contact(lanes, lane, lanes.second, second_x, second_y, touches_second)
        lanes.depth[lane] = near_depth

        # A noisy bounce is off a tilted copy of the line. The line itself only keeps the ball out.
        leaving_speed = lanes.vx[lane] * near_x + lanes.vy[lane] * near_y
        is_bounce = (near_depth > ZERO) & (leaving_speed < -_SLOWEST_BOUNCE)
        is_tilted = is_bounce & (lanes.tilt_sd[lane] > ZERO)
        # Half of the draw serves as the tangent of half of the tilt. That shrinks a large tilt, as
        # `DropModel` describes.
        half_tangent = HALF * lanes.tilt_sd[lane] * lanes.tilt[lane]
        tilted_x, tilted_y = rotate(near_x, near_y, half_tangent)
        _set_contact(lanes, lane, lanes.tilted, tilted_x, tilted_y, is_tilted)
        rebound = lanes.nearest.rebound[lane]
        lanes.nearest.rebound[lane] = ZERO if is_tilted else rebound
        lanes.bounces[lane] += ONE if is_bounce else ZERO

        # Escape from the nearest line, and from the second by as much as is then still needed.
        from_near = _OVERLAP_UNDONE * max(near_depth - _SLOP_PX, ZERO)
        from_second = _OVERLAP_UNDONE * max(second_depth - _SLOP_PX, ZERO)
        from_second -= from_near * (near_x * second_x + near_y * second_y)
        from_second = max(from_second, ZERO) if touches_second else ZERO
        lanes.escape_vx[lane] = from_near * near_x + from_second * second_x
        lanes.escape_vy[lane] = from_near * near_y + from_second * second_y

        dt = lanes.dt[lane]
        kept = ONE - dt * (ONE - lanes.damping[lane])
        lanes.vx[lane] *= kept
        lanes.vy[lane] = kept * lanes.vy[lane] + dt * lanes.gravity[lane]
        lanes.spin[lane] *= kept


@inlined
def _normal_and_depth(lanes: Record, lane: int, contact: Record) -> tuple[Number, Number, Number]:
    """Return a contact's unit normal, and the overlap there, which is negative for a gap."""
    offset_x = contact.normal_x[lane]
    offset_y = contact.normal_y[lane]
    distance = np.sqrt(_square_length(offset_x, offset_y)) + TINY
    depth = lanes.radius[lane] + lanes.line_radius[lane] - distance
    return offset_x / distance, offset_y / distance, depth


@inlined
def _set_contact(
    lanes: Record, lane: int, contact: Record, normal_x: Number, normal_y: Number, touches: Number
) -> None:
    """Prepare a contact for `_apply_impulses`."""
    leaving_speed = lanes.vx[lane] * normal_x + lanes.vy[lane] * normal_y
    contact.normal_x[lane] = normal_x
    contact.normal_y[lane] = normal_y
    contact.max_impulse[lane] = _VAST if touches else ZERO
    contact.rebound[lane] = -lanes.elasticity[lane] * leaving_speed
    contact.normal_impulse[lane] = ZERO
    contact.friction_impulse[lane] = ZERO


@inlined
def _apply_impulses(lanes: Record, used: int, contact: Record) -> None:
    """Correct a contact's impulses, so that the ball leaves at its rebound speed and does not slip.

    This is one iteration of the sequential impulse method, with Coulomb friction. The totals are
    clamped, and not each correction, so a later iteration can take back part of an earlier one.
    """
    for lane in range(used):
        vx = lanes.vx[lane]
        vy = lanes.vy[lane]
        normal_x = contact.normal_x[lane]
        normal_y = contact.normal_y[lane]
        rim_mass = lanes.rim_mass[lane]

        leaving_speed = vx * normal_x + vy * normal_y
        normal_impulse = contact.normal_impulse[lane] + contact.rebound[lane] - leaving_speed
        normal_impulse = _clip(normal_impulse, ZERO, contact.max_impulse[lane])  # It never pulls.

        slip = vy * normal_x - vx * normal_y - lanes.spin[lane]
        grip = lanes.friction[lane] * normal_impulse
        friction_impulse = _clip(contact.friction_impulse[lane] - slip * rim_mass, -grip, grip)

        normal_change = normal_impulse - contact.normal_impulse[lane]
        friction_change = friction_impulse - contact.friction_impulse[lane]
        lanes.vx[lane] = vx + normal_change * normal_x - friction_change * normal_y
        lanes.vy[lane] = vy + normal_change * normal_y + friction_change * normal_x
        lanes.spin[lane] -= friction_change * (ONE / rim_mass - ONE)  # That is radius² / inertia.
        contact.normal_impulse[lane] = normal_impulse
        contact.friction_impulse[lane] = friction_impulse


@inlined
def _block_squeezing(lanes: Record, lines: Records, used: int) -> None:
    """Put back and stop each ball that this pass has pressed too deep into a line.

    The impulses cannot hold a ball in a narrow wedge, so it would be squeezed out through a side.
    A ball that keeps within the deepest overlap cannot cross a line, since no step is long enough.
    One that started deeper is free to work its way out, but not across a line. The exception is a
    ball that noise put there. Its side of the line is already chance, so it may leave either way.
    """
    is_any_deep = False  # Deep balls are rare, and this first look is a quick SIMD loop.
    for lane in range(used):
        depth = max(lanes.depth[lane], lanes.last_depth[lane])
        is_any_deep |= depth > _DEEPEST_OVERLAP * lanes.radius[lane]
    if not is_any_deep:
        return

    for lane in range(used):
        deepest = _DEEPEST_OVERLAP * lanes.radius[lane]
        if lanes.last_depth[lane] > deepest:
            is_blocked = lanes.start_sd[lane] == ZERO and _has_crossed_a_line(lanes, lines, lane)
        else:
            is_blocked = lanes.depth[lane] > deepest
        if is_blocked:
            move_x = lanes.x[lane] - lanes.last_x[lane]
            move_y = lanes.y[lane] - lanes.last_y[lane]
            lanes.path_px[lane] -= np.sqrt(_square_length(move_x, move_y))
            lanes.x[lane] = lanes.last_x[lane]
            lanes.y[lane] = lanes.last_y[lane]
            lanes.depth[lane] = lanes.last_depth[lane]
            lanes.vx[lane] = lanes.vy[lane] = lanes.spin[lane] = ZERO
            lanes.escape_vx[lane] = lanes.escape_vy[lane] = ZERO


@inlined
def _has_crossed_a_line(lanes: Record, lines: Records, lane: int) -> bool:
    """Return whether the ball's centre has met the middle of a line in this pass.

    Two segments meet if the ends of each lie on opposite sides of the other. The sign of a cross
    product tells the side.
    """
    move_x = lanes.x[lane] - lanes.last_x[lane]
    move_y = lanes.y[lane] - lanes.last_y[lane]
    for row in range(lanes.line_count[lane]):
        line = lines[row]
        dx = line.dx[lane]
        dy = line.dy[lane]
        from_start_x = lanes.last_x[lane] - line.x[lane]
        from_start_y = lanes.last_y[lane] - line.y[lane]
        side_before = _cross(dx, dy, from_start_x, from_start_y)
        side_after = _cross(dx, dy, lanes.x[lane] - line.x[lane], lanes.y[lane] - line.y[lane])
        side_of_start = _cross(move_x, move_y, from_start_x, from_start_y)
        side_of_end = _cross(move_x, move_y, from_start_x - dx, from_start_y - dy)
        changes_side = (side_before != ZERO) & (side_before * side_after <= ZERO)
        if changes_side & (side_of_start * side_of_end <= ZERO):
            return True
    return False


@inlined
def _check_for_end(lanes: Record, used: int) -> None:
    """End each rollout that has reached the goal, the floor, a rest or the horizon.

    Also measure each ball's clearance, for the next pass.
    """
    for lane in range(used):
        x = lanes.x[lane]
        y = lanes.y[lane]
        radius = lanes.radius[lane]
        from_goal_x = x - _clip(x, lanes.goal_left[lane], lanes.goal_right[lane])
        from_goal_y = y - _clip(y, lanes.goal_top[lane], lanes.goal_bottom[lane])
        to_goal = np.sqrt(_square_length(from_goal_x, from_goal_y)) - radius
        to_floor = lanes.floor_y[lane] - y - radius
        to_line = -lanes.depth[lane]
        lanes.clearance[lane] = max(min(to_line, to_goal, to_floor), ZERO)

        # A ball is at rest once it has touched a line for long enough near one place.
        rest_x = lanes.rest_x[lane]
        rest_y = lanes.rest_y[lane]
        stays = _square_length(x - rest_x, y - rest_y) < _REST_PX * _REST_PX
        steps_touching = lanes.dt[lane] * np.float32(to_line < ZERO)
        rest_steps = lanes.rest_steps[lane] + steps_touching
        rest_steps = rest_steps if stays else ZERO
        lanes.rest_x[lane] = rest_x if stays else x
        lanes.rest_y[lane] = rest_y if stays else y
        lanes.rest_steps[lane] = rest_steps

        misses = (to_floor < ZERO) | (rest_steps >= _REST_STEPS)
        vote = np.float32(NO if misses else UNDECIDED)
        vote = np.float32(YES) if to_goal < ZERO else vote
        lanes.vote[lane] = vote
        lanes.ended[lane] = (vote != ZERO) | (lanes.steps[lane] >= lanes.horizon[lane])


@inlined
def _square_length(x: Number, y: Number) -> Number:
    return x * x + y * y


@inlined
def _cross(x1: Number, y1: Number, x2: Number, y2: Number) -> Number:
    return x1 * y2 - y1 * x2


@inlined
def _clip(value: Number, low: Number, high: Number) -> Number:
    return min(max(value, low), high)
