"""A window on the desktop, and the keys that are pressed in it."""

import os

import pygame

from ballgym.errors import InputError
from ballgym.progress import end_progress
from ballgym.render.canvas import Canvas, check_pygame

_INVISIBLE_DRIVERS = ("dummy", "offscreen", "evdev")
_SHARE_OF_DESKTOP = 0.95


class Window:
    """A window whose `canvas` draws in the units of `size`.

    Args:
        without_display: What to tell the user to do if there is no display.
        scale: Pixels to a unit. By default it is 1, or less if the desktop is too small.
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
        if not _start_display(allow_dummy):
            raise InputError(f"There is no display to open a window on; {without_display}.")
        end_progress()
        width, height = size
        if scale is None:
            desktop_width, desktop_height = pygame.display.get_desktop_sizes()[0]
            fitting = _SHARE_OF_DESKTOP * min(desktop_width / width, desktop_height / height)
            scale = min(1, fitting)
        self._window = pygame.Window(title, (round(width * scale), round(height * scale)))
        self.canvas = Canvas(self._window.get_surface(), scale)

    def flip(self) -> None:
        """Show what has been drawn on the canvas."""
        self._window.flip()

    def close(self) -> None:
        self._window.destroy()

    def events(self, wait_ms: int = 0) -> list[pygame.event.Event]:
        """Return the events so far. If there are none, wait up to `wait_ms` for the first."""
        first = [pygame.event.wait(wait_ms)] if wait_ms > 0 else []
        return first + pygame.event.get()


def _start_display(allow_dummy: bool) -> bool:
    """Start pygame's display, and return whether it can be used."""
    try:
        pygame.display.init()
    except pygame.error:
        return False
    driver = pygame.display.get_driver()
    if driver in _INVISIBLE_DRIVERS:
        return allow_dummy and driver == os.environ.get("SDL_VIDEODRIVER")
    return True


def which_key(event: pygame.event.Event, *names: str) -> int | None:
    """Return the index of the named key that an event presses, or None.

    A key counts by its letter, or else by its place on a US keyboard, so that any layout works.
    """
    if event.type != pygame.KEYDOWN:
        return None
    for index, name in enumerate(names):
        # pygame has K_q for a letter, but K_SPACE for other keys.
        suffix = name.lower() if len(name) == 1 else name
        if event.key == getattr(pygame, f"K_{suffix}"):
            return index
    for index, name in enumerate(names):
        if getattr(event, "scancode", None) == getattr(pygame, f"KSCAN_{name}"):
            return index
    return None


def pressed(event: pygame.event.Event, name: str) -> bool:
    """Return whether an event presses the named key."""
    return which_key(event, name) is not None


def asks_to_leave(event: pygame.event.Event) -> bool:
    """Return whether an event closes the window or presses Escape."""
    return event.type in (pygame.QUIT, pygame.WINDOWCLOSE) or pressed(event, "ESCAPE")
