"""The envs' two render modes."""

import numpy as np
import pygame
from numpy.typing import NDArray

from ballgym.render.frame import HEIGHT, WIDTH, draw_frames, frame_array
from ballgym.render.snapshot import Snapshot
from ballgym.render.timeline import Moment
from ballgym.render.window import Window


class Viewer:
    """Starts no display until something is to be shown in a window."""

    def __init__(self, fps: int) -> None:
        self._fps = fps
        self._clock = pygame.time.Clock()
        self._window: Window | None = None

    def array(self, snapshot: Snapshot) -> NDArray[np.uint8]:
        return frame_array([Moment.latest(snapshot)])

    def show(self, snapshot: Snapshot) -> None:
        if self._window is None:
            instead = 'use render_mode="rgb_array"'
            self._window = Window("ballgym", (WIDTH, HEIGHT), instead, allow_dummy=True)
        pygame.event.pump()
        draw_frames(self._window.canvas, [Moment.latest(snapshot)])
        self._clock.tick(self._fps)
        self._window.flip()

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
