"""Showing episodes: as the envs render them, or played side by side in a window or a film."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pygame
from numpy.typing import NDArray

from ballgym.render.canvas import FAINT, Window, asks_to_leave, pressed
from ballgym.render.film import FPS
from ballgym.render.frame import HEIGHT, WIDTH, draw_frames, frame_array
from ballgym.render.snapshot import Moment, Snapshot, Timeline

_WINDOW_FPS = 60

Episodes = Iterable[Sequence[Snapshot]]
"""For each episode, a snapshot of each agent at its end."""


def film_frames(episodes: Episodes, scale: float) -> Iterator[NDArray[np.uint8]]:
    for timelines in _timelines(episodes):
        for seconds in np.arange(0, max(t.duration for t in timelines), 1 / FPS):
            yield frame_array([t.at(seconds) for t in timelines], scale)


def open_window(agents: int, scale: float | None) -> Window:
    instead = "pass --out FILE.gif or --out FILE.mp4 to write the animation"
    return Window("ballgym watch", (agents * WIDTH, HEIGHT), instead, scale=scale)


def play_in(window: Window, episodes: Episodes) -> int:
    """Play in real time until the episodes end or the user quits. Returns how many were begun."""
    clock, paused, begun = pygame.time.Clock(), False, 0
    for timelines in _timelines(episodes):
        begun += 1
        seconds, end = 0.0, max(timeline.duration for timeline in timelines)
        clock.tick()
        while seconds < end:
            draw_frames(window.canvas, [timeline.at(seconds) for timeline in timelines])
            keys = f"space: {'go on' if paused else 'pause'}   →: step   q: quit"
            window.canvas.text(keys, (len(timelines) * WIDTH - 16, 622), 14, FAINT, "midright")
            window.flip()
            seconds += clock.tick(_WINDOW_FPS) / 1000 * (not paused)
            for event in window.events():
                if asks_to_leave(event) or pressed(event, "Q"):
                    return begun
                if pressed(event, "SPACE"):
                    paused = not paused
                if pressed(event, "RIGHT"):
                    beats = (beat for timeline in timelines for beat in timeline.beats)
                    seconds, paused = min((b for b in beats if b > seconds), default=end), True
    return begun


def _timelines(episodes: Episodes) -> Iterator[list[Timeline]]:
    return ([Timeline(snapshot) for snapshot in snapshots] for snapshots in episodes)


class Viewer(Window):
    """The window of an env's "human" mode."""

    def __init__(self) -> None:
        super().__init__(
            "ballgym", (WIDTH, HEIGHT), 'use render_mode="rgb_array"', allow_dummy=True
        )
        self._clock = pygame.time.Clock()

    def show(self, snapshot: Snapshot, fps: int) -> None:
        pygame.event.pump()
        draw_frames(self.canvas, [Moment.latest(snapshot)])
        self._clock.tick(fps)
        self.flip()
