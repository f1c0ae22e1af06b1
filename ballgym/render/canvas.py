"""Smooth shapes and text in any units: on a surface that needs no display, or in a window."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from typing import Any

import pygame

from ballgym.errors import InputError
from ballgym.progress import end_progress
from ballgym.tasks.scene import Colour, Point

WHITE, BLACK, INK, FAINT = (255, 255, 255), (0, 0, 0), (30, 30, 30), (110, 110, 110)
PAGE, RULE, BALL = (246, 246, 244), (200, 200, 200), (20, 70, 235)
_UNSEEN_DRIVERS = ("dummy", "offscreen", "evdev")
_SHARE_OF_DESKTOP = 0.95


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
    """In Matplotlib's DejaVu Sans, which is found without importing matplotlib."""
    spec: Any = find_spec("matplotlib")
    file = Path(spec.origin).parent / f"mpl-data/fonts/ttf/DejaVuSans{'-Bold' if bold else ''}.ttf"
    # The font is opened afresh, because one kept past another library's pygame.quit() crashes.
    pygame.font.init()
    return pygame.font.Font(file, size).render(words, True, colour)


class Window:
    """Opens at `size`, or smaller if the desktop is. `canvas` draws in the units of `size`.

    Args:
        without_display: What to tell the user to do instead.
        allow_dummy: Whether SDL_VIDEODRIVER may name a driver that shows nothing, as in tests.
    """

    def __init__(
        self,
        title: str,
        size: tuple[int, int],
        without_display: str,
        *,
        scale: float | None = None,
        allow_dummy: bool = False,
    ) -> None:
        check_pygame()
        try:
            pygame.display.init()
            driver = pygame.display.get_driver()
        except pygame.error:
            driver = ""
        asked_for = allow_dummy and driver == os.environ.get("SDL_VIDEODRIVER")
        if not driver or (driver in _UNSEEN_DRIVERS and not asked_for):
            raise InputError(f"There is no display to open a window on; {without_display}.")
        end_progress()
        desktop = pygame.display.get_desktop_sizes()[0]
        scale = scale or min(
            1, *(_SHARE_OF_DESKTOP * d / s for d, s in zip(desktop, size, strict=True))
        )
        window = pygame.Window(title, (round(size[0] * scale), round(size[1] * scale)))
        self.canvas = Canvas(window.get_surface(), scale)
        self.flip, self.close = window.flip, window.destroy

    def events(self, wait_ms: int = 0) -> list[pygame.event.Event]:
        """The events so far. With none, wait up to `wait_ms` for the first."""
        first = [pygame.event.wait(wait_ms)] if wait_ms > 0 else []
        return first + pygame.event.get()


def which_key(event: pygame.event.Event, *names: str) -> int | None:
    """Which of the keys was pressed: by its letter, or else by its place on a US keyboard."""
    if event.type == pygame.KEYDOWN:
        by_letter = [
            event.key == getattr(pygame, f"K_{n.lower() if len(n) == 1 else n}") for n in names
        ]
        by_place = [getattr(event, "scancode", 0) == getattr(pygame, f"KSCAN_{n}") for n in names]
        for matches in (by_letter, by_place):
            if any(matches):
                return matches.index(True)
    return None


def pressed(event: pygame.event.Event, name: str) -> bool:
    return which_key(event, name) is not None


def asks_to_leave(event: pygame.event.Event) -> bool:
    return event.type in (pygame.QUIT, pygame.WINDOWCLOSE) or pressed(event, "ESCAPE")
