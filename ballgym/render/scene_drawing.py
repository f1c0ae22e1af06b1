"""A scene's parts: floor, rectangles, paddle, ball and trace."""

from ballgym.render.canvas import BALL, BLACK, FAINT, WHITE, Canvas, blend
from ballgym.tasks.scene import Colour, Point, Scene, part_of

_TRACE_PIECES = 12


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
        self.canvas.box(BLACK, (0, 0), corner, outline=2)

    def draw_paddle(self, y: float | None) -> None:
        """The paddle's track, if the scene has one, and the paddle, if it has a place."""
        if self.scene.paddle is None:
            return
        (left, top, right, bottom, colour), height = self.scene.paddle, self.scene.height
        self.canvas.line(FAINT, [(right, 1), (right, height - 2)])
        if y is not None:
            self.canvas.box(colour, (left, max(y + top, 0)), (right, min(y + bottom, height)))

    def draw_trace(self, travelled: float) -> None:
        """The visible part of the path so far, fading towards its start."""
        seen = min(travelled, self.scene.visible_px)
        for piece in range(_TRACE_PIECES):
            start, end = seen * piece / _TRACE_PIECES, seen * (piece + 1) / _TRACE_PIECES
            colour = blend((190, 190, 190), (95, 95, 95), piece / (_TRACE_PIECES - 1))
            self.canvas.line(colour, part_of(self.scene.path, start, end), 4.5 * self.pen)

    def draw_hidden_path(self, travelled: float, colour: Colour) -> None:
        corners = part_of(self.scene.path, self.scene.visible_px, travelled)
        self.canvas.line(colour, corners, 4 * self.pen)

    def draw_ball(self, travelled: float, *, hollow: bool = False) -> None:
        centre = part_of(self.scene.path, travelled, travelled)[0]
        self.canvas.disc(FAINT if hollow else BALL, centre, self.scene.radius, outline=int(hollow))
