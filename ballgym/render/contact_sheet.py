"""A sheet of small pictures, one for each stimulus of a set."""

import math
from collections.abc import Sequence
from pathlib import Path

import pygame

from ballgym.render.canvas import FAINT, PAGE, Canvas, check_pygame
from ballgym.render.scene_drawing import SceneDrawing
from ballgym.tasks.scene import BLUE, Scene

_COLUMNS = 6
_PICTURE_WIDTH = 300
_PICTURE_HEIGHT = 217
_GAP = 14
_HEADING_HEIGHT = 42
_LINE_HEIGHT = 18


def write_contact_sheet(
    heading: str, scenes: Sequence[Scene], captions: Sequence[Sequence[str]], path: Path
) -> None:
    """Save a picture of the scenes in a grid, each above the lines of its caption."""
    check_pygame()
    caption_height = _LINE_HEIGHT * len(captions[0]) + 6
    cell_width = _PICTURE_WIDTH + _GAP
    cell_height = _PICTURE_HEIGHT + caption_height + _GAP
    rows = math.ceil(len(scenes) / _COLUMNS)
    size = (_GAP + _COLUMNS * cell_width, _HEADING_HEIGHT + rows * cell_height)

    sheet = Canvas(pygame.Surface(size, depth=32))
    sheet.surface.fill(PAGE)
    sheet.text(heading, (_GAP, _HEADING_HEIGHT / 2), 17, bold=True)
    for index, (scene, caption) in enumerate(zip(scenes, captions, strict=True)):
        row, column = divmod(index, _COLUMNS)
        corner = (_GAP + column * cell_width, _HEADING_HEIGHT + row * cell_height)
        _draw_cell(sheet.within(corner), scene, caption)
    pygame.image.save(sheet.surface, path)


def _draw_cell(canvas: Canvas, scene: Scene, caption: Sequence[str]) -> None:
    """Draw the ball where it is last seen, with its hidden path in blue."""
    drawing = SceneDrawing(canvas, (_PICTURE_WIDTH, _PICTURE_HEIGHT), scene)
    drawing.draw_floor(hidden=False)
    drawing.draw_paddle(None)
    drawing.draw_trace(scene.hidden_s)
    drawing.draw_hidden_path(scene.end_s, BLUE)
    drawing.draw_ball(scene.hidden_s, hollow=scene.fades)

    name, *details = caption
    y = _PICTURE_HEIGHT + 12
    canvas.text(name, (0, y), 14, bold=True)
    for line in details:
        y += _LINE_HEIGHT
        canvas.text(line, (0, y), 13, FAINT)
