"""The plot in which the evidence moves towards the agent's thresholds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ballgym.render.canvas import FAINT, INK, WHITE, Canvas
from ballgym.render.snapshot import Moment
from ballgym.render.styles import AnswerStyle, EvidenceAxis
from ballgym.tasks.scene import Point

_BORDER = (200, 200, 200)
_GRID = (234, 234, 234)
_LEFT_MARGIN = 34
_RIGHT_MARGIN = 12
_VERTICAL_MARGIN = 46
_FEWEST_SIMULATIONS = 8
_MOST_TICKS_ABOVE_ZERO = 6

Levels = dict[int, float]
"""Levels of the evidence, by the count of simulations."""


@dataclass(frozen=True)
class _Plot:
    """The counts from 0 to `most_simulations`, against the levels from `low` to `high`."""

    size: Point
    most_simulations: int
    low: int
    high: int

    def point(self, count: float, level: float) -> Point:
        """Return where in the panel a level lies at a count of simulations."""
        width, height = self.size
        across = count / self.most_simulations
        up = (level - self.low) / (self.high - self.low)
        x = _LEFT_MARGIN + (width - _LEFT_MARGIN - _RIGHT_MARGIN) * across
        y = height - _VERTICAL_MARGIN - (height - 2 * _VERTICAL_MARGIN) * up
        return x, y

    def points(self, levels: Levels) -> list[Point]:
        return [self.point(count, level) for count, level in levels.items()]


def draw_evidence_panel(canvas: Canvas, size: Point, moment: Moment, style: AnswerStyle) -> None:
    """Plot the evidence after each finished simulation, and the thresholds of the agent."""
    finished = moment.finished_simulations
    most_simulations = max(_FEWEST_SIMULATIONS, len(finished))
    evidence = _finite([style.axis.start, *(simulation.evidence for simulation in finished)])
    thresholds = {
        name: _finite(_held_until(levels, most_simulations))
        for name, levels in moment.snapshot.thresholds.items()
    }
    high = _reach(style.axis, [evidence, *thresholds.values()])
    plot = _Plot(size, most_simulations, low=-high if style.axis.is_signed else 0, high=high)

    _draw_axes(canvas, plot, style.axis)
    for name, levels in thresholds.items():
        if levels:
            style.draw_threshold(canvas, name, plot.points(levels))
    canvas.line(INK, plot.points(evidence), 2)
    for count, simulation in enumerate(finished, 1):
        if count in evidence:
            style.draw_mark(canvas, simulation.vote, plot.point(count, evidence[count]), 4.5)


def _held_until(levels: Sequence[float], last_count: int) -> list[float]:
    """Return the level at each count from 0, where the last one given holds from then on."""
    return [levels[min(count, len(levels) - 1)] for count in range(last_count + 1)]


def _finite(levels: list[float]) -> Levels:
    return {count: level for count, level in enumerate(levels) if math.isfinite(level)}


def _reach(axis: EvidenceAxis, lines: list[Levels]) -> int:
    """Return the top of the axis, which clears every line by at least half a step."""
    distances = [abs(level) for line in lines for level in line.values()]
    farthest = max([axis.least_reach, *distances])
    return axis.step * math.ceil(farthest / axis.step + 0.5)


def _draw_axes(canvas: Canvas, plot: _Plot, axis: EvidenceAxis) -> None:
    width, _ = plot.size
    canvas.box(WHITE, (0, 0), plot.size)
    canvas.box(_BORDER, (0, 0), plot.size, outline=1)
    heading_size = min(15, 290 / len(axis.heading))  # A long heading shrinks to fit.
    canvas.text(axis.heading, (width / 2, 20), heading_size, anchor="center")

    left, bottom = plot.point(0, plot.low)
    right, _ = plot.point(plot.most_simulations, plot.low)
    spacing = axis.step * math.ceil(plot.high / axis.step / _MOST_TICKS_ABOVE_ZERO)
    lowest_tick = spacing * math.ceil(plot.low / spacing)
    for level in range(lowest_tick, plot.high + 1, spacing):
        _, y = plot.point(0, level)
        canvas.box(FAINT if level == 0 else _GRID, (left, y), (right, y + 1.4))
        canvas.text(str(level), (left - 7, y), 13, FAINT, "midright")

    canvas.text("0", (left, bottom + 13), 13, FAINT, "center")
    canvas.text(str(plot.most_simulations), (right, bottom + 13), 13, FAINT, "center")
    canvas.text("simulations", ((left + right) / 2, bottom + 29), 14, FAINT, "center")
