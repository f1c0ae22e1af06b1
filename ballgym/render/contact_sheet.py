"""Many scenes on one picture, each with its whole path and a caption."""

from collections.abc import Sequence
from pathlib import Path

import pygame

from ballgym.render.canvas import FAINT, PAGE, Canvas, check_pygame
from ballgym.render.scene_drawing import SceneDrawing
from ballgym.tasks.scene import BLUE, Scene

_COLUMNS, _SCENE, _GAP, _LINE = 6, (300, 217), 14, 18


def write_contact_sheet(
    heading: str, scenes: Sequence[Scene], captions: Sequence[Sequence[str]], path: Path
) -> None:
    """The ball stands where it is last seen, and its hidden path is blue."""
    check_pygame()
    across, down = _SCENE[0] + _GAP, _SCENE[1] + _GAP + _LINE * len(captions[0]) + 6
    top, rows = 3 * _GAP, -(-len(scenes) // _COLUMNS)
    sheet = Canvas(pygame.Surface((_GAP + _COLUMNS * across, top + rows * down), depth=32))
    sheet.surface.fill(PAGE)
    sheet.text(heading, (_GAP, top / 2), 17, bold=True)
    for index, (scene, (name, *lines)) in enumerate(zip(scenes, captions, strict=True)):
        cell = sheet.within((_GAP + index % _COLUMNS * across, top + index // _COLUMNS * down))
        drawing = SceneDrawing(cell, _SCENE, scene)
        drawing.draw_floor(hidden=False)
        drawing.draw_paddle(None)
        drawing.draw_trace(scene.hidden_s)
        drawing.draw_hidden_path(scene.end_s, BLUE)
        drawing.draw_ball(scene.hidden_s, hollow=scene.fades)
        cell.text(name, (0, _SCENE[1] + 12), 14, bold=True)
        for number, line in enumerate(lines, 1):
            cell.text(line, (0, _SCENE[1] + 12 + number * _LINE), 13, FAINT)
    pygame.image.save(sheet.surface, path)
