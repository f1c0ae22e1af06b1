"""The compiled kernel for a spinning ball that falls among lines, with noise or without.

A step is pymunk's: move, find the contacts, add gravity, and then apply impulses. The ball's mass
is 1, and the unit of time is the step. Rollouts run side by side in lanes, as in `walls`.
"""

from typing import Any

import numpy as np

from ballgym.arrays import Floats, Ints, Keys, Records
from ballgym.physics.compiling import compiled, inlined, select
from ballgym.physics.samples import NO, UNDECIDED, YES, use_kernel
from ballgym.physics.streams import child, rotate
from ballgym.physics.walls import edges

STEPS_A_SECOND, MAX_LINES = 60, 256

GIVEN = [
    *("x", "y", "radius", "line_radius", "left", "top", "right", "bottom", "floor_y", "horizon"),
    *("gravity", "damping", "elasticity", "friction", "inertia", "start_sd", "tilt_sd"),
]
"""The numbers of a scene, in order. The rectangle is the goal."""
# Each size of record is compiled anew, so there are few.
SCENES = {
    size: np.dtype([("given", "f4", len(GIVEN)), ("count", "i4"), ("lines", "f4", (size, 4))])
    for size in (8, 32, MAX_LINES)
}

# These start at zero. `spin` is the speed of the ball's rim, `out` takes the ball out of an
# overlap, and `room` is how far it can go before it touches anything.
_STATE = [
    *("vx", "vy", "spin", "out_x", "out_y", "room", "tilt", "rim_mass", "rest_x", "rest_y"),
    *("resting", "steps", "bounces", "length", "vote", "ended"),
]
_LANE_COUNT, _GIVEN_COUNT, _NUMBER_COUNT = 64, len(GIVEN), len(GIVEN + _STATE)
_CONTACT = np.dtype(
    [
        (name, np.float32, _LANE_COUNT)
        for name in ["nx", "ny", "rebound", "limit", "across", "along"]
    ]
)
# The ball has three contacts: the nearest line, the second, and the nearest as noise tilts it.
_LANES = np.dtype(
    [(name, np.float32, _LANE_COUNT) for name in GIVEN + _STATE]
    + [(name, _CONTACT) for name in ["near", "second", "tilted"]]
    + [("key", np.uint64, _LANE_COUNT), ("job", np.int64, _LANE_COUNT)]
    + [("count", np.int32, _LANE_COUNT)]
)
_LINES = np.dtype([(name, np.float32, _LANE_COUNT) for name in ["x", "y", "dx", "dy", "scale"]])

_ZERO, _HALF, _ONE, _TINY, _FAR = np.array([0, 0.5, 1, 1e-12, 1e9], dtype=np.float32)
# Each step undoes this share of an overlap beyond the slop, as pymunk does.
_SLOP_PX, _UNDONE = np.float32(0.8), np.float32(0.1)
_SLOWEST_BOUNCE = np.float32(20 / STEPS_A_SECOND)
_REST_PX, _REST_STEPS = np.float32(1), np.float32(STEPS_A_SECOND)
_FREE_STEPS, _ITERATIONS = 10, 3


@compiled
def roll_out(scenes: Records, rows: Ints, keys: Keys, noise: Floats, out: Records) -> Floats:
    """For each job j, run the rollout `keys[j]` of `scenes[rows[j]]` into `out[j]`.

    Returns the x at which each ends.
    """
    storage, lines = np.empty(1, _LANES), np.empty(len(scenes[0].lines), _LINES)
    lanes, numbers = storage[0], storage.view(np.float32)
    ended, end_x = np.empty(_LANE_COUNT + 1, np.int64), np.empty(len(keys))
    used = busy = started = min(len(keys), _LANE_COUNT)
    for lane in range(busy):
        _launch(lanes, numbers, lines, lane, lane, scenes[rows[lane]], keys[lane])

    while busy:
        _advance(storage, lines, used)
        count = 0
        for lane in range(used):
            ended[count] = lane
            count += (lanes.ended[lane] > 0) & (lanes.job[lane] >= 0)
        for position in range(count):
            lane = ended[position]
            sample, end_x[lanes.job[lane]] = out[lanes.job[lane]], lanes.x[lane]
            sample.vote, sample.bounces = lanes.vote[lane], lanes.bounces[lane]
            sample.duration_s = lanes.steps[lane] / STEPS_A_SECOND
            sample.end_y, sample.path_px = lanes.y[lane], lanes.length[lane]
            if started < len(keys):
                scene = scenes[rows[started]]
                _launch(lanes, numbers, lines, lane, started, scene, keys[started])
                started += 1
            else:
                lanes.job[lane], lanes.count[lane] = -1, 0
                busy -= 1
    return end_x


use_kernel(roll_out, "lines")


@compiled
def trace(scenes: Records, key: np.uint64, noise: Floats) -> Floats:
    """Where `roll_out` has the ball of `scenes[0]` with this key: at first, and after each step."""
    storage, lines = np.empty(1, _LANES), np.empty(len(scenes[0].lines), _LINES)
    lanes = storage[0]
    _launch(lanes, storage.view(np.float32), lines, 0, 0, scenes[0], key)
    points = [(lanes.x[0], lanes.y[0])]
    while not storage[0].ended[0]:
        lanes.room[0] = _ZERO
        _advance(storage, lines, 1)
        points.append((lanes.x[0], lanes.y[0]))
    return np.array(points)


@inlined
def _launch(
    lanes: Any, numbers: Any, lines: Any, lane: int, job: int, scene: Any, key: Any
) -> None:
    """Put a noisy percept of the ball in a lane. `numbers` is the memory of `lanes`."""
    for index in range(_NUMBER_COUNT):
        numbers[index * _LANE_COUNT + lane] = scene.given[index] if index < _GIVEN_COUNT else _ZERO
    lanes.x[lane] += lanes.start_sd[lane] * bell(child(key, 0))
    lanes.y[lane] += lanes.start_sd[lane] * bell(child(key, 1))
    inertia, radius = lanes.inertia[lane], lanes.radius[lane]
    lanes.rim_mass[lane] = inertia / (inertia + radius * radius)  # What a push along the rim meets.
    lanes.job[lane], lanes.key[lane], lanes.count[lane] = job, key, scene.count
    for row in range(scene.count):
        line, (x1, y1, x2, y2) = lines[row], edges(scene.lines, row)
        line.x[lane], line.y[lane], line.dx[lane], line.dy[lane] = x1, y1, x2 - x1, y2 - y1
        line.scale[lane] = _ONE / (_square(x2 - x1, y2 - y1) + _TINY)


@compiled
def _advance(storage: Records, lines: Records, used: int) -> None:
    """Take each lane through some steps that can have no contact, and then one that may."""
    lanes = storage[0]
    for lane in range(used):
        lanes.tilt[lane] = bell(child(lanes.key[lane], np.int32(lanes.bounces[lane]) + 2))
    _fly(lanes, used)
    for row in range(lanes.count[:used].max()):
        _find_nearest(lanes, used, lines[row], np.int32(row))
    _touch(lanes, used)
    _push(lanes, used, lanes.tilted)
    for _ in range(_ITERATIONS):
        _push(lanes, used, lanes.near)
        _push(lanes, used, lanes.second)
    _judge(lanes, used)


@inlined
def _fly(lanes: Any, used: int) -> None:
    for lane in range(used):
        vx, vy, spin = lanes.vx[lane], lanes.vy[lane], lanes.spin[lane]
        x, y = lanes.x[lane] + vx + lanes.out_x[lane], lanes.y[lane] + vy + lanes.out_y[lane]
        damping, gravity, room = lanes.damping[lane], lanes.gravity[lane], lanes.room[lane]
        # In t steps the ball goes speed t + gravity t² / 2 at most.
        speed = np.sqrt(_square(vx, vy)) + _TINY
        clear = (room + room) / (speed + np.sqrt(speed * speed + gravity * (room + room)))
        steps, clear = _ONE, _clip(clear, _ZERO, lanes.horizon[lane] - lanes.steps[lane])
        for step in range(1, _FREE_STEPS):
            kept, moves = (damping, _ONE) if np.float32(step) < clear else (_ONE, _ZERO)
            vx, vy, spin = kept * vx, kept * vy + moves * gravity, kept * spin
            x, y, steps = x + moves * vx, y + moves * vy, steps + moves
        lanes.length[lane] += np.sqrt(_square(x - lanes.x[lane], y - lanes.y[lane]))
        lanes.x[lane], lanes.y[lane], lanes.steps[lane] = x, y, lanes.steps[lane] + steps
        lanes.vx[lane], lanes.vy[lane], lanes.spin[lane] = vx, vy, spin
        lanes.near.nx[lane] = lanes.near.ny[lane] = lanes.second.nx[lane] = _FAR
        lanes.second.ny[lane] = _FAR


@inlined
def _find_nearest(lanes: Any, used: int, line: Any, row: Any) -> None:
    """Let this row of each scene's lines take its place among the nearest two.

    Until `_touch`, a contact's normal is the whole way from its line to the ball.
    """
    for lane in range(used):
        x, y = lanes.x[lane] - line.x[lane], lanes.y[lane] - line.y[lane]
        dx, dy = line.dx[lane], line.dy[lane]
        along = _clip((x * dx + y * dy) * line.scale[lane], _ZERO, _ONE)
        x, y = x - along * dx if row < lanes.count[lane] else _FAR, y - along * dy
        x, y = _keep_nearer(lanes.near, lane, x, y)
        _keep_nearer(lanes.second, lane, x, y)


@inlined
def _keep_nearer(contact: Any, lane: int, x: Any, y: Any) -> tuple[Any, Any]:
    """Give a contact the shorter of its way and this one, and return the longer."""
    old_x, old_y = contact.nx[lane], contact.ny[lane]
    nearer = _square(x, y) < _square(old_x, old_y)
    contact.nx[lane], contact.ny[lane] = select(nearer, x, old_x), select(nearer, y, old_y)
    return old_x if nearer else x, old_y if nearer else y


@inlined
def _touch(lanes: Any, used: int) -> None:
    """Set up the contacts, and then add gravity."""
    for lane in range(used):
        ax, ay, a_depth = _overlap(lanes, lane, lanes.near)
        bx, by, b_depth = _overlap(lanes, lane, lanes.second)
        bounces = (a_depth > _ZERO) & (lanes.vx[lane] * ax + lanes.vy[lane] * ay < -_SLOWEST_BOUNCE)
        tilted = bounces & (lanes.tilt_sd[lane] > _ZERO)
        tx, ty = rotate(ax, ay, _HALF * lanes.tilt_sd[lane] * lanes.tilt[lane])
        _set_contact(lanes, lane, lanes.near, ax, ay, a_depth > _ZERO)
        _set_contact(lanes, lane, lanes.second, bx, by, b_depth > _ZERO)
        _set_contact(lanes, lane, lanes.tilted, tx, ty, tilted)
        lanes.near.rebound[lane] *= np.float32(not tilted)  # Then it only keeps the ball out.

        a_out = _UNDONE * _clip(a_depth - _SLOP_PX, _ZERO, _FAR)
        b_out = _UNDONE * _clip(b_depth - _SLOP_PX, _ZERO, _FAR) - a_out * (ax * bx + ay * by)
        b_out = _clip(b_out, _ZERO, lanes.second.limit[lane])
        lanes.out_x[lane], lanes.out_y[lane] = a_out * ax + b_out * bx, a_out * ay + b_out * by
        lanes.room[lane], lanes.bounces[lane] = -a_depth, lanes.bounces[lane] + np.float32(bounces)
        lanes.vx[lane] *= lanes.damping[lane]
        lanes.vy[lane] = lanes.damping[lane] * lanes.vy[lane] + lanes.gravity[lane]
        lanes.spin[lane] *= lanes.damping[lane]


@inlined
def _overlap(lanes: Any, lane: int, contact: Any) -> tuple[Any, Any, Any]:
    """A contact's normal and depth."""
    x, y = contact.nx[lane], contact.ny[lane]
    distance = np.sqrt(_square(x, y)) + _TINY
    return x / distance, y / distance, lanes.radius[lane] + lanes.line_radius[lane] - distance


@inlined
def _set_contact(lanes: Any, lane: int, contact: Any, nx: Any, ny: Any, touches: Any) -> None:
    contact.nx[lane], contact.ny[lane], contact.limit[lane] = nx, ny, _FAR if touches else _ZERO
    contact.rebound[lane] = -lanes.elasticity[lane] * (lanes.vx[lane] * nx + lanes.vy[lane] * ny)
    contact.across[lane] = contact.along[lane] = _ZERO


@inlined
def _push(lanes: Any, used: int, contact: Any) -> None:
    """Correct a contact's impulses, so that the ball leaves at `rebound` and does not slip."""
    for lane in range(used):
        vx, vy = lanes.vx[lane], lanes.vy[lane]
        nx, ny, rim_mass = contact.nx[lane], contact.ny[lane], lanes.rim_mass[lane]
        across = contact.across[lane] + contact.rebound[lane] - (vx * nx + vy * ny)
        across = _clip(across, _ZERO, contact.limit[lane])
        slip, grip = vy * nx - vx * ny - lanes.spin[lane], lanes.friction[lane] * across
        along = _clip(contact.along[lane] - slip * rim_mass, -grip, grip)
        up, on = across - contact.across[lane], along - contact.along[lane]
        lanes.vx[lane], lanes.vy[lane] = vx + up * nx - on * ny, vy + up * ny + on * nx
        lanes.spin[lane] -= on * (_ONE / rim_mass - _ONE)
        contact.across[lane], contact.along[lane] = across, along


@inlined
def _judge(lanes: Any, used: int) -> None:
    """End the rollouts that have reached the goal, the floor, a rest or the horizon."""
    for lane in range(used):
        x, y, radius = lanes.x[lane], lanes.y[lane], lanes.radius[lane]
        off_x = x - _clip(x, lanes.left[lane], lanes.right[lane])
        off_y = y - _clip(y, lanes.top[lane], lanes.bottom[lane])
        to_goal, to_floor = (
            np.sqrt(_square(off_x, off_y)) - radius,
            lanes.floor_y[lane] - y - radius,
        )
        touches = np.float32(lanes.room[lane] < _ZERO)
        stays = _square(x - lanes.rest_x[lane], y - lanes.rest_y[lane]) < _REST_PX
        lanes.rest_x[lane] = select(stays, lanes.rest_x[lane], x)
        lanes.rest_y[lane] = select(stays, lanes.rest_y[lane], y)
        lanes.resting[lane] = resting = select(stays, lanes.resting[lane] + touches, _ZERO)
        misses = (to_floor < _ZERO) | (resting >= _REST_STEPS)
        lanes.vote[lane] = vote = np.float32(
            YES if to_goal < _ZERO else NO if misses else UNDECIDED
        )
        lanes.ended[lane] = (vote != _ZERO) | (lanes.steps[lane] >= lanes.horizon[lane])
        lanes.room[lane] = _clip(lanes.room[lane], _ZERO, _clip(to_goal, _ZERO, to_floor))


@inlined
def bell(bits: Any) -> Any:
    """Nearly a standard normal: the sum of four uniforms, which SIMD finds with no look-up."""
    total = np.float32(-2 * 0xFFFF)
    for shift in range(0, 64, 16):
        total = total + np.float32(np.int32((bits >> np.uint64(shift)) & np.uint64(0xFFFF)))
    return total * np.float32(3**0.5 / 0x10000)


@inlined
def _square(x: Any, y: Any) -> Any:
    return x * x + y * y


@inlined
def _clip(value: Any, low: Any, high: Any) -> Any:
    """As `min` and `max`, but quicker, since it takes no care over NaN."""
    value = value if value > low else low
    return value if value < high else high
