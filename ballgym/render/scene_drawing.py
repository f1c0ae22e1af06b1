"""Drawing a scene's parts, and many scenes on one sheet."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pygame

from ballgym.render.canvas import BALL, BLACK, FAINT, PAGE, WHITE, Canvas, blend, check_pygame
from ballgym.tasks.scene import BLUE, Colour, Point, Scene

_TRACE_PIECES = 12
_THIN_PX = 5  # Round ends on a thinner line would show as knobs.

_COLUMNS, _SCENE, _GAP, _LINE = 6, (300, 217), 14, 18


class SceneDrawing:
    """A scene, fitted into a space on a canvas. `canvas` is in the scene's own pixels."""

    def __init__(self, canvas: Canvas, space: Point, scene: Scene) -> None:
        self.scene = scene
        scale = min(space[0] / scene.width, space[1] / scene.height)
        corner = (space[0] - scale * scene.width) / 2, (space[1] - scale * scene.height) / 2
        self.canvas = canvas.within(corner, scale)
        self.pen = space[0] / 900 / scale
        """A width of line that looks the same in a scene of any size."""

    def draw_floor(self, *, hidden: bool) -> None:
        scene, corner = self.scene, (self.scene.width, self.scene.height)
        self.canvas.box(WHITE, (0, 0), corner)
        occluders = [scene.occluder] if hidden and scene.occluder else []
        for left, top, right, bottom, colour in (*occluders, *scene.rectangles):
            self.canvas.box(colour, (left, top), (right, bottom))
        origin, scale = self.canvas.origin, self.canvas.scale
        self.canvas.surface.set_clip((*origin, scale * scene.width, scale * scene.height))
        for x1, y1, x2, y2, thickness, colour in scene.segments:
            self.canvas.line(colour, [(x1, y1), (x2, y2)], thickness)
            if thickness * scale > _THIN_PX:
                self.canvas.disc(colour, (x1, y1), thickness / 2)
                self.canvas.disc(colour, (x2, y2), thickness / 2)
        self.canvas.surface.set_clip(None)
        self.canvas.box(BLACK, (0, 0), corner, outline=2)

    def draw_paddle(self, y: float | None) -> None:
        """The paddle's track, if the scene has one, and the paddle, if it has a place."""
        if self.scene.paddle is None:
            return
        (left, top, right, bottom, colour), height = self.scene.paddle, self.scene.height
        self.canvas.line(FAINT, [(right, 1), (right, height - 2)])
        if y is not None:
            self.canvas.box(colour, (left, max(y + top, 0)), (right, min(y + bottom, height)))

    def draw_trace(self, seconds: float) -> None:
        """The visible part of the path so far, fading towards its start."""
        seen = min(seconds, self.scene.hidden_s)
        for piece in range(_TRACE_PIECES):
            start, end = seen * piece / _TRACE_PIECES, seen * (piece + 1) / _TRACE_PIECES
            colour = blend((190, 190, 190), (95, 95, 95), piece / (_TRACE_PIECES - 1))
            self.canvas.line(colour, self.scene.between(start, end), 4.5 * self.pen)

    def draw_hidden_path(self, seconds: float, colour: Colour) -> None:
        self.canvas.line(colour, self.scene.between(self.scene.hidden_s, seconds), 4 * self.pen)

    def draw_ball(self, seconds: float, *, hollow: bool = False) -> None:
        scene, centre = self.scene, self.scene.between(seconds, seconds)[0]
        if hollow:
            self.canvas.disc(FAINT, centre, scene.radius, outline=1)
        elif not scene.fades or seconds > scene.hidden_s:
            self.canvas.disc(BALL, centre, scene.radius)
        elif seconds < scene.hidden_s:
            layer = replace(self.canvas, surface=self.canvas.surface.copy())
            layer.disc(BALL, centre, scene.radius)
            layer.surface.set_alpha(round(255 * (1 - seconds / scene.hidden_s)))
            self.canvas.surface.blit(layer.surface)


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
