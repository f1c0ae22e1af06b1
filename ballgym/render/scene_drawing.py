"""A scene's parts: floor, shapes, paddle, ball and trace."""

from dataclasses import replace

from ballgym.render.canvas import BALL, BLACK, FAINT, WHITE, Canvas, blend
from ballgym.tasks.scene import Colour, Point, Scene

_TRACE_PIECES = 12
_THIN_PX = 5  # Round ends on a thinner line would show as knobs.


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
        for x1, y1, x2, y2, thickness, colour in scene.segments:
            self.canvas.line(colour, [(x1, y1), (x2, y2)], thickness)
            if thickness * self.canvas.scale > _THIN_PX:
                self.canvas.disc(colour, (x1, y1), thickness / 2)
                self.canvas.disc(colour, (x2, y2), thickness / 2)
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
