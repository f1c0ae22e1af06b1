"""A window that a person can really see."""

import os

import pygame

from ballgym.errors import InputError
from ballgym.progress import end_progress
from ballgym.render.canvas import Canvas, check_pygame

_UNSEEN_DRIVERS = ("dummy", "offscreen", "evdev")
_SHARE_OF_DESKTOP = 0.95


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
        self._window = pygame.Window(title, (round(size[0] * scale), round(size[1] * scale)))
        self.canvas = Canvas(self._window.get_surface(), scale)

    def flip(self) -> None:
        self._window.flip()

    def events(self, wait_ms: int = 0) -> list[pygame.event.Event]:
        """The events so far. With none, wait up to `wait_ms` for the first."""
        first = [pygame.event.wait(wait_ms)] if wait_ms > 0 else []
        return first + pygame.event.get()

    def close(self) -> None:
        self._window.destroy()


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
