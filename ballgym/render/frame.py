"""The layout of a whole picture: a title, the scenes, the evidence, a status line and a legend."""

from collections.abc import Sequence

import numpy as np
import pygame
from numpy.typing import NDArray

from ballgym.render.canvas import BLACK, FAINT, PAGE, Canvas, check_pygame
from ballgym.render.evidence_panel import draw_evidence_panel
from ballgym.render.scene_drawing import draw_pointer
from ballgym.render.scene_grid import draw_scene_grid
from ballgym.render.simulations import draw_simulated_scene
from ballgym.render.snapshot import AnyMoment, ScenesMoment
from ballgym.render.styles import UNDECIDED, AnswerStyle, style_of

WIDTH = 900
HEIGHT = 650
MARGIN = 16
LEGEND_Y = 622
_TITLE_Y = 28
_STATUS_Y = 580
_SCENE_CORNER = (MARGIN, 54)
_SCENE_SIZE = (684, 494)
_PANEL_CORNER = (712, 54)
_PANEL_SIZE = (172, 494)
_GRID_CORNER = (MARGIN, 48)
_GRID_SIZE = (868, 514)
_LONGEST_TITLE = 44


def frame_size(count: int, scale: float) -> tuple[int, int]:
    """Return the size of `count` pictures side by side. It is even, as video codecs need."""
    width = 2 * round(count * WIDTH * scale / 2)
    height = 2 * round(HEIGHT * scale / 2)
    return width, height


def frame_array(moments: Sequence[AnyMoment], scale: float = 1) -> NDArray[np.uint8]:
    """Return pictures of the moments side by side, as RGB with shape (height, width, 3)."""
    check_pygame()
    surface = pygame.Surface(frame_size(len(moments), scale), depth=32)
    draw_frames(Canvas(surface, scale), moments)
    writable_bytes = bytearray(pygame.image.tobytes(surface, "RGB"))
    return np.frombuffer(writable_bytes, np.uint8).reshape(surface.height, surface.width, 3)


def draw_frames(canvas: Canvas, moments: Sequence[AnyMoment]) -> None:
    """Clear the canvas, and draw pictures of the moments side by side."""
    canvas.surface.fill(PAGE)
    for position, moment in enumerate(moments):
        _draw_frame(canvas.within((position * WIDTH, 0)), moment)


def _draw_frame(canvas: Canvas, moment: AnyMoment) -> None:
    style = style_of(moment.snapshot)
    if isinstance(moment, ScenesMoment):
        draw_scene_grid(canvas.within(_GRID_CORNER), _GRID_SIZE, moment, style)
    else:
        draw_simulated_scene(canvas.within(_SCENE_CORNER), _SCENE_SIZE, moment, style)
        draw_evidence_panel(canvas.within(_PANEL_CORNER), _PANEL_SIZE, moment, style)
    canvas.text(_title(moment), (MARGIN, _TITLE_Y), 21, bold=True)
    canvas.text(_spending(moment), (WIDTH - MARGIN, _TITLE_Y), 19, anchor="midright")
    canvas.text(_status(moment, style), (MARGIN, _STATUS_Y), 23, bold=moment.answered)
    _draw_legend(canvas.within((MARGIN, LEGEND_Y)), moment, style)


def _title(moment: AnyMoment) -> str:
    """Return the title. A long one keeps its end, which is the telling part of a run's path."""
    title = moment.snapshot.title or moment.snapshot.question
    if len(title) > _LONGEST_TITLE:
        return "…" + title[-_LONGEST_TITLE:]
    return title


def _spending(moment: AnyMoment) -> str:
    count = len(moment.finished_simulations)
    noun = "simulation" if count == 1 else "simulations"
    return f"{count} {noun}, cost {_cost(moment):.3g}"


def _cost(moment: AnyMoment) -> float:
    return sum(simulation.cost for simulation in moment.finished_simulations)


def _status(moment: AnyMoment, style: AnswerStyle) -> str:
    """Return what the agent is doing, or what it answered and how that turned out."""
    answer = moment.snapshot.answer
    if answer is None or not moment.answered:
        return "Simulating…" if moment.hidden else "Watching…"
    if not moment.arrived:
        return style.announcement(answer)
    episode_return = float(answer.correct) - _cost(moment)
    return f"{style.announcement(answer)} {style.verdict(answer)}: return {episode_return:.3g}"


def _draw_legend(canvas: Canvas, moment: AnyMoment, style: AnswerStyle) -> None:
    entries = dict(style.legend)
    if any(simulation.vote == UNDECIDED for simulation in moment.finished_simulations):
        entries[UNDECIDED] = "undecided"
    canvas.line(BLACK, [(0, 0), (26, 0)], 3)
    x = 36.0
    x += canvas.text("true path", (x, 0), 16, FAINT)
    for vote, words in entries.items():
        style.draw_mark(canvas, vote, (x + 30, 0), 6)
        x += 44
        x += canvas.text(words, (x, 0), 16, FAINT)
    if any(simulation.aim_y is not None for simulation in moment.finished_simulations):
        draw_pointer(canvas, (x + 44, 0), 15)
        canvas.text("mean of the samples", (x + 52, 0), 16, FAINT)
