"""The panel in which the evidence walks towards the agent's thresholds."""

import math

import numpy as np

from ballgym.render.canvas import FAINT, INK, RULE, WHITE, Canvas
from ballgym.render.snapshot import Moment, Snapshot
from ballgym.tasks.scene import BLUE, Colour, Point

_FEWEST_COLUMNS, _FEWEST_VOTES, _FEWEST_PX = 8, 4, 80
_LEFT, _RIGHT, _TOP, _BOTTOM = 34, 12, 46, 46


def draw_evidence(canvas: Canvas, size: Point, moment: Moment) -> None:
    snapshot, done = moment.snapshot, moment.finished_simulations
    choices, columns = snapshot.choices, max(_FEWEST_COLUMNS, len(done))
    walk = _finite([0 if choices else math.nan, *(each.evidence for each in done)])
    thresholds = {
        name: _finite(np.take(levels, np.arange(columns + 1), mode="clip").tolist())
        for name, levels in snapshot.thresholds.items()
    }
    heights = [abs(level) for line in [*thresholds.values(), walk] for _, level in line]
    step, least = (1, _FEWEST_VOTES) if choices else (20, _FEWEST_PX)
    high = step * math.ceil(max([least, *heights]) / step + 0.5)
    low = -high if choices else 0
    right, bottom = size[0] - _RIGHT, size[1] - _BOTTOM

    def at(count: float, level: float) -> Point:
        across, up = count / columns, (level - low) / (high - low)
        return _LEFT + (right - _LEFT) * across, bottom + (_TOP - bottom) * up

    canvas.box(WHITE, (0, 0), size)
    canvas.box(RULE, (0, 0), size, outline=1)
    heading = f'lead of "{choices[1].name}" votes' if choices else "standard error, px"
    canvas.text(heading, (size[0] / 2, 20), min(15, 290 / len(heading)), anchor="center")
    stride = step * math.ceil(high / step / 6)
    for level in range(-(-low // stride) * stride, high + 1, stride):
        _, y = at(0, level)
        canvas.box(FAINT if level == 0 else (234, 234, 234), (_LEFT, y), (right, y + 1.4))
        canvas.text(str(level), (_LEFT - 7, y), 13, FAINT, "midright")
    for count in (0, columns):
        canvas.text(str(count), (at(count, low)[0], bottom + 13), 13, FAINT, "center")
    canvas.text("simulations", ((_LEFT + right) / 2, bottom + 29), 14, FAINT, "center")

    for name, line in thresholds.items():
        colour = dict(choices or ()).get(name, BLUE)
        canvas.line(colour, [at(*point) for point in line], 2)
        for last in line[-1:]:
            x, y = at(*last)
            below = choices is not None and name == choices[0].name
            canvas.text(name, (x, y + (13 if below else -13)), 14, colour, "midright", bold=True)
    canvas.line(INK, [at(*point) for point in walk], 2)
    for count, evidence in walk:
        if count:
            draw_mark(canvas, snapshot, done[count - 1].vote, at(count, evidence), 4.5)


def draw_mark(
    canvas: Canvas, snapshot: Snapshot, vote: int | None, place: Point, size: float
) -> None:
    """A cross for no, a ring for undecided, and otherwise a dot, so that colour is not needed."""
    colour = vote_colour(snapshot, vote)
    if vote == -1:
        canvas.cross(colour, place, size)
    else:
        canvas.disc(colour, place, size, outline=2 * (vote == 0))


def vote_colour(snapshot: Snapshot, vote: int | None) -> Colour:
    if vote is None or snapshot.choices is None:
        return BLUE
    return snapshot.choices[vote > 0].colour if vote else FAINT


def _finite(levels: list[float]) -> list[tuple[int, float]]:
    return [(count, level) for count, level in enumerate(levels) if math.isfinite(level)]
