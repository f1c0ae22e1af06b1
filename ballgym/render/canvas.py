"""Smooth shapes and text, in any units, on a surface that needs no display."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import pygame

from ballgym.errors import InputError
from ballgym.tasks.scene import Colour, Point

WHITE = (255, 255, 255)
BLACK = (0, 0, 0)
INK = (30, 30, 30)
FAINT = (110, 110, 110)
PAGE = (246, 246, 244)
BALL = (20, 70, 235)

_SMALLEST_RADIUS_PX = 2
_SMALLEST_FONT_PX = 8


def check_pygame() -> None:
    """Refuse plain pygame, which installs under the same name and so can replace pygame-ce."""
    if not getattr(pygame, "IS_CE", False):
        raise InputError(
            "Drawing needs pygame-ce, and plain pygame is installed in its place; run "
            "`pip uninstall -y pygame pygame-ce` and then `pip install pygame-ce`."
        )


@dataclass(frozen=True)
class Canvas:
    """A surface with coordinates of its own.

    Attributes:
        scale: The number of pixels to a unit.
        origin: The pixel at which the point (0, 0) lies.
    """

    surface: pygame.Surface
    scale: float = 1
    origin: Point = (0, 0)

    def within(self, corner: Point, scale: float = 1) -> "Canvas":
        """Return a canvas on the same surface, with its origin at `corner` and scaled units."""
        return Canvas(self.surface, self.scale * scale, self.pixel(corner))

    def pixel(self, point: Point) -> Point:
        """Return where on the surface a point lies."""
        x, y = point
        left, top = self.origin
        return left + self.scale * x, top + self.scale * y

    @contextmanager
    def clipped(self, size: Point) -> Iterator[None]:
        """Cut off whatever is drawn outside a rectangle of this size at the origin."""
        width, height = size
        area = pygame.Rect(self.origin, (self.scale * width, self.scale * height))
        outer_area = self.surface.get_clip()
        self.surface.set_clip(area.clip(outer_area))
        try:
            yield
        finally:
            self.surface.set_clip(outer_area)

    def box(self, colour: Colour, corner: Point, opposite: Point, outline: int = 0) -> None:
        """Fill a rectangle, or draw only its `outline` of so many pixels."""
        left, top = map(round, self.pixel(corner))
        right, bottom = map(round, self.pixel(opposite))
        pygame.draw.rect(self.surface, colour, (left, top, right - left, bottom - top), outline)

    def line(self, colour: Colour, points: Iterable[Point], width: float = 1) -> None:
        """Join the points with straight lines."""
        thickness = max(1, round(width * self.scale))
        for start, end in pairwise(map(self.pixel, points)):
            if start != end:
                pygame.draw.aaline(self.surface, colour, start, end, thickness)

    def disc(self, colour: Colour, centre: Point, radius: float, outline: int = 0) -> None:
        """Fill a circle, or draw only its `outline` of so many pixels."""
        radius_px = max(_SMALLEST_RADIUS_PX, round(radius * self.scale))
        pygame.draw.aacircle(self.surface, colour, self.pixel(centre), radius_px, outline)

    def text(
        self,
        words: str,
        place: Point,
        size: float = 16,
        colour: Colour = INK,
        anchor: str = "midleft",
        *,
        bold: bool = False,
    ) -> float:
        """Write the words, and return their width.

        `anchor` says which point of them lies at `place`, by the names of `pygame.Rect`.
        """
        size_px = max(_SMALLEST_FONT_PX, round(size * self.scale))
        image = _text_image(words, size_px, colour, bold)
        self.surface.blit(image, image.get_rect(**{anchor: self.pixel(place)}))
        return image.width / self.scale


def blend(colour: Colour, towards: Colour, share: float) -> Colour:
    """Return the colour that lies a share of the way from one colour to another."""
    channels = zip(colour, towards, strict=True)
    red, green, blue = (round(start + share * (end - start)) for start, end in channels)
    return red, green, blue


# Most labels are the same in every frame, and drawing them anew would take most of its time.
@lru_cache(maxsize=512)
def _text_image(words: str, size_px: int, colour: Colour, bold: bool) -> pygame.Surface:
    # The font is opened afresh, because one kept past another library's pygame.quit() crashes.
    pygame.font.init()
    font = pygame.font.Font(_font_file(bold), size_px)
    return font.render(words, True, colour)


def _font_file(bold: bool) -> Path:
    """Return the file of Matplotlib's DejaVu Sans, without the wait of importing Matplotlib."""
    matplotlib = find_spec("matplotlib")
    assert matplotlib is not None
    assert matplotlib.origin is not None
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return Path(matplotlib.origin).parent / "mpl-data/fonts/ttf" / name
