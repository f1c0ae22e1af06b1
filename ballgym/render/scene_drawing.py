"""The parts of a scene: its floor and walls, the paddle, the true ball and its path."""

from dataclasses import replace

from ballgym.render.canvas import BALL, BLACK, FAINT, WHITE, Canvas, blend
from ballgym.tasks.scene import VERMILION, Colour, Point, Rectangle, Scene

_TRACE_PIECES = 12
_TRACE_START = (190, 190, 190)
_TRACE_END = (95, 95, 95)
_THIN_PX = 5  # Round ends on a thinner line would show as knobs.
_PENS_ACROSS = 900


def draw_pointer(canvas: Canvas, tip: Point, size: float) -> None:
    """Draw the arrow that marks the samples' mean. It points to the right."""
    x, y = tip
    barb = size / 2
    canvas.line(VERMILION, [(x - barb, y - barb), tip, (x - barb, y + barb)], size / 5)
    canvas.line(VERMILION, [(x - 1.4 * size, y), tip], size / 5)


class SceneDrawing:
    """A scene, centred in a space of any size at the origin of a canvas.

    Args:
        thinnest_pen: The least width of the pen, in the units of `space`.

    Attributes:
        canvas: Draws in the scene's own pixels.
        pen: A width of line, in the scene's pixels, that looks the same in a scene of any size.
    """

    def __init__(self, canvas: Canvas, space: Point, scene: Scene, thinnest_pen: float = 0) -> None:
        width, height = space
        scale = min(width / scene.width, height / scene.height)
        left = (width - scale * scene.width) / 2
        top = (height - scale * scene.height) / 2
        self.scene = scene
        self.canvas = canvas.within((left, top), scale)
        self.pen = max(width / _PENS_ACROSS, thinnest_pen) / scale

    def draw_floor(self, *, hidden: bool) -> None:
        """Draw all that stands still, with the occluder if the ball is `hidden`."""
        scene = self.scene
        far_corner = (scene.width, scene.height)
        self.canvas.box(WHITE, (0, 0), far_corner)
        occluders = [scene.occluder] if hidden and scene.occluder else []
        for rectangle in [*occluders, *scene.rectangles]:
            self._draw_rectangle(rectangle)
        self._draw_segments()
        self.canvas.box(BLACK, (0, 0), far_corner, outline=2)

    def _draw_rectangle(self, rectangle: Rectangle) -> None:
        """Fill a rectangle with at least a pixel, so that a thin wall shows in a small picture."""
        left, top, right, bottom, colour = rectangle
        if right > left and bottom > top:
            one_pixel = 1 / self.canvas.scale
            right = max(right, left + one_pixel)
            bottom = max(bottom, top + one_pixel)
        self.canvas.box(colour, (left, top), (right, bottom))

    def _draw_segments(self) -> None:
        """Draw the scene's lines, cut off at its edges."""
        canvas = self.canvas
        with canvas.clipped((self.scene.width, self.scene.height)):
            for x1, y1, x2, y2, thickness, colour in self.scene.segments:
                canvas.line(colour, [(x1, y1), (x2, y2)], thickness)
                if thickness * canvas.scale > _THIN_PX:
                    canvas.disc(colour, (x1, y1), thickness / 2)
                    canvas.disc(colour, (x2, y2), thickness / 2)

    def draw_paddle(self, y: float | None) -> None:
        """Draw the paddle's track, if the scene has one, and the paddle, if it has a place."""
        if self.scene.paddle is None:
            return
        left, top, right, bottom, colour = self.scene.paddle
        height = self.scene.height
        self.canvas.line(FAINT, [(right, 1), (right, height - 2)])
        if y is not None:
            self.canvas.box(colour, (left, max(y + top, 0)), (right, min(y + bottom, height)))

    def draw_mean_pointer(self, y: float) -> None:
        """Point at a place on the paddle's track, from behind it."""
        assert self.scene.paddle is not None
        tip = (self.scene.paddle.left - 2 * self.pen, y)
        draw_pointer(self.canvas, tip, 20 * self.pen)

    def draw_trace(self, seconds: float) -> None:
        """Draw the visible part of the path so far, fading towards its start."""
        seen_s = min(seconds, self.scene.hidden_s)
        for piece in range(_TRACE_PIECES):
            start_s = seen_s * piece / _TRACE_PIECES
            end_s = seen_s * (piece + 1) / _TRACE_PIECES
            colour = blend(_TRACE_START, _TRACE_END, piece / (_TRACE_PIECES - 1))
            self.canvas.line(colour, self.scene.between(start_s, end_s), 4.5 * self.pen)

    def draw_hidden_path(self, seconds: float, colour: Colour) -> None:
        """Draw the true path from where the ball was hidden to where it is after `seconds`."""
        self.canvas.line(colour, self.scene.between(self.scene.hidden_s, seconds), 4 * self.pen)

    def draw_ball(self, seconds: float, *, hollow: bool = False) -> None:
        """Draw the true ball as it is after `seconds`, or only its outline."""
        scene = self.scene
        centre = scene.between(seconds, seconds)[0]
        if hollow:
            self.canvas.disc(FAINT, centre, scene.radius, outline=1)
        elif not scene.fades or seconds > scene.hidden_s:
            self.canvas.disc(BALL, centre, scene.radius)
        elif seconds < scene.hidden_s:
            opacity = 1 - seconds / scene.hidden_s
            layer = replace(self.canvas, surface=self.canvas.surface.copy())
            layer.disc(BALL, centre, scene.radius)
            layer.surface.set_alpha(round(255 * opacity))
            self.canvas.surface.blit(layer.surface)
