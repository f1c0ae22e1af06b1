"""The panel in which the evidence walks towards the agent's thresholds."""

import math

import numpy as np

from ballgym.render.canvas import FAINT, IN, INK, MISS, RULE, WHITE, Canvas, Point
from ballgym.render.snapshot import Simulation
from ballgym.render.timeline import Moment

_FEWEST_COLUMNS, _FEWEST_VOTES, _FEWEST_PX = 8, 4, 80
_LEFT, _RIGHT, _TOP, _BOTTOM = 34, 12, 46, 46


def draw_evidence(canvas: Canvas, size: Point, moment: Moment) -> None:
    snapshot, done = moment.snapshot, moment.finished_simulations
    is_hole = snapshot.task == "hole"
    walk = _net_votes(done) if is_hole else _standard_errors(done)
    columns = max(_FEWEST_COLUMNS, len(done))
    thresholds = {
        name: np.take(levels, np.arange(columns + 1), mode="clip").tolist()
        for name, levels in snapshot.thresholds.items()
    }
    heights = [
        abs(level) for levels in [*thresholds.values(), [y for _, y in walk]] for level in levels
    ]
    step = 1 if is_hole else 20
    high = step * math.ceil(max(_FEWEST_VOTES if is_hole else _FEWEST_PX, *heights, 0) / step + 0.5)
    low = -high if is_hole else 0
    right, bottom = size[0] - _RIGHT, size[1] - _BOTTOM

    def at(count: float, level: float) -> Point:
        return _LEFT + (right - _LEFT) * count / columns, bottom + (_TOP - bottom) * (
            level - low
        ) / (high - low)

    canvas.box(WHITE, (0, 0), size)
    canvas.box(RULE, (0, 0), size, outline=1)
    heading = 'lead of "in" votes' if is_hole else "standard error, px"
    canvas.text(heading, (size[0] / 2, 20), 15, anchor="center")
    stride = step * math.ceil(high / step / 6)
    for level in range(-(-low // stride) * stride, high + 1, stride):
        _, y = at(0, level)
        canvas.box(FAINT if level == 0 else (234, 234, 234), (_LEFT, y), (right, y + 1.4))
        canvas.text(str(level), (_LEFT - 7, y), 13, FAINT, "midright")
    for count in (0, columns):
        canvas.text(str(count), (at(count, low)[0], bottom + 13), 13, FAINT, "center")
    canvas.text("simulations", ((_LEFT + right) / 2, bottom + 29), 14, FAINT, "center")

    for name, levels in thresholds.items():
        colour = MISS if name == "miss" else IN
        canvas.line(colour, [at(*point) for point in enumerate(levels)], 2)
        x, y = at(columns, levels[-1])
        canvas.text(
            name, (x, y + (13 if name == "miss" else -13)), 14, colour, "midright", bold=True
        )
    canvas.line(INK, [at(*point) for point in walk], 2)
    for count, evidence in walk:
        if count:
            draw_mark(canvas, done[count - 1], at(count, evidence), 4.5)


def draw_mark(canvas: Canvas, simulation: Simulation, place: Point, size: float) -> None:
    """A cross for a vote of "miss", and a dot for any other sample."""
    if simulation.says_in is False:
        canvas.cross(MISS, place, size)
    else:
        canvas.disc(IN, place, size)


def _net_votes(simulations: tuple[Simulation, ...]) -> list[tuple[int, float]]:
    return list(enumerate(np.cumsum([0, *(1 if s.says_in else -1 for s in simulations)]).tolist()))


def _standard_errors(simulations: tuple[Simulation, ...]) -> list[tuple[int, float]]:
    ends = np.array([simulation.end_y for simulation in simulations])
    return [(n, float(ends[:n].std(ddof=1)) / math.sqrt(n)) for n in range(2, len(ends) + 1)]
