"""Smooth shapes and text in any units, on a plain surface that needs no display."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import pygame

from ballgym.errors import InputError
from ballgym.tasks.scene import Colour, Point

WHITE, BLACK, INK, FAINT = (255, 255, 255), (0, 0, 0), (30, 30, 30), (110, 110, 110)
PAGE, RULE, BALL = (246, 246, 244), (200, 200, 200), (20, 70, 235)


def check_pygame() -> None:
    """Both packages install as `pygame`, so another library's choice can replace ours."""
    if not getattr(pygame, "IS_CE", False):
        raise InputError(
            "Drawing needs pygame-ce, and plain pygame is installed in its place; run "
            "`pip uninstall -y pygame pygame-ce` and then `pip install pygame-ce`."
        )


@dataclass(frozen=True)
class Canvas:
    """A surface, with the place of its origin and its pixels to a unit."""

    surface: pygame.Surface
    scale: float = 1
    origin: Point = (0, 0)

    def within(self, corner: Point, scale: float = 1) -> "Canvas":
        return Canvas(self.surface, self.scale * scale, self.pixel(corner))

    def pixel(self, point: Point) -> Point:
        return self.origin[0] + self.scale * point[0], self.origin[1] + self.scale * point[1]

    def box(self, colour: Colour, corner: Point, opposite: Point, outline: int = 0) -> None:
        left, top, right, bottom = map(round, (*self.pixel(corner), *self.pixel(opposite)))
        pygame.draw.rect(self.surface, colour, (left, top, right - left, bottom - top), outline)

    def line(self, colour: Colour, points: Iterable[Point], width: float = 1) -> None:
        thickness = max(1, round(width * self.scale))
        for start, end in pairwise(map(self.pixel, points)):
            if start != end:
                pygame.draw.aaline(self.surface, colour, start, end, thickness)

    def disc(self, colour: Colour, centre: Point, radius: float, outline: int = 0) -> None:
        size = max(2, round(radius * self.scale))
        pygame.draw.aacircle(self.surface, colour, self.pixel(centre), size, outline)

    def cross(self, colour: Colour, centre: Point, reach: float) -> None:
        x, y = centre
        for lean in (reach, -reach):
            self.line(colour, [(x - reach, y - lean), (x + reach, y + lean)], reach / 2)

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
        """Write the words, and return their width."""
        image = _rendered(words, max(8, round(size * self.scale)), colour, bold)
        self.surface.blit(image, image.get_rect(**{anchor: self.pixel(place)}))
        return image.width / self.scale


def blend(colour: Colour, towards: Colour, share: float) -> Colour:
    red, green, blue = (round(a + share * (b - a)) for a, b in zip(colour, towards, strict=True))
    return red, green, blue


@lru_cache(maxsize=512)
def _rendered(words: str, size: int, colour: Colour, bold: bool) -> pygame.Surface:
    # The font is opened afresh, because one kept past another library's pygame.quit() crashes.
    pygame.font.init()
    return pygame.font.Font(_font_file(bold), size).render(words, True, colour)


@lru_cache
def _font_file(bold: bool) -> Path:
    """Matplotlib's DejaVu Sans, found without importing matplotlib."""
    spec = find_spec("matplotlib")
    assert spec is not None
    return Path(str(spec.origin)).parent / f"mpl-data/fonts/ttf/DejaVuSans{'-Bold' * bold}.ttf"
