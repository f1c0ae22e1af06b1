"""Showing episodes in a window: step by step as an env runs, or in real time once they are over."""

import pygame

from ballgym.render.canvas import FAINT
from ballgym.render.frame import HEIGHT, LEGEND_Y, MARGIN, WIDTH, draw_frames
from ballgym.render.snapshot import AnyMoment, AnySnapshot
from ballgym.render.timeline import EpisodesSideBySide, Timeline, timeline_of
from ballgym.render.window import Window, asks_to_leave, pressed

_FPS = 60


class Viewer(Window):
    """The window of an env's "human" mode."""

    def __init__(self) -> None:
        without_display = 'use render_mode="rgb_array"'
        super().__init__("ballgym", (WIDTH, HEIGHT), without_display, allow_dummy=True)
        self._clock = pygame.time.Clock()

    def show(self, snapshot: AnySnapshot, fps: int) -> None:
        """Show the episode as it stands, at no more than `fps` calls a second."""
        pygame.event.pump()
        draw_frames(self.canvas, [snapshot.last_moment()])
        self._clock.tick(fps)
        self.flip()


def open_window(agents: int, scale: float | None) -> Window:
    """Return a window with room for so many agents side by side."""
    without_display = "pass --out FILE.gif or --out FILE.mp4 to write the animation"
    return Window("ballgym watch", (agents * WIDTH, HEIGHT), without_display, scale=scale)


def play_in(window: Window, episodes: EpisodesSideBySide) -> int:
    """Play the episodes until they end or the user quits, and return how many were begun."""
    playback = _Playback(window)
    begun = 0
    for snapshots in episodes:
        begun += 1
        playback.play([timeline_of(snapshot) for snapshot in snapshots])
        if playback.has_quit:
            break
    return begun


class _Playback:
    """Plays episodes in real time, while the user may pause, step and quit."""

    def __init__(self, window: Window) -> None:
        self._window = window
        self._paused = False
        self.has_quit = False

    def play(self, timelines: list[Timeline]) -> None:
        """Play one episode of each agent, until the longest ends."""
        duration = max(timeline.duration for timeline in timelines)
        stops = [stop for timeline in timelines for stop in timeline.stops]
        clock = pygame.time.Clock()
        seconds = 0.0
        while seconds < duration and not self.has_quit:
            self._draw([timeline.at(seconds) for timeline in timelines])
            elapsed_ms = clock.tick(_FPS)
            if not self._paused:
                seconds += elapsed_ms / 1000
            for event in self._window.events():
                if asks_to_leave(event) or pressed(event, "Q"):
                    self.has_quit = True
                elif pressed(event, "SPACE"):
                    self._paused = not self._paused
                elif pressed(event, "RIGHT"):
                    self._paused = True
                    seconds = min((stop for stop in stops if stop > seconds), default=duration)

    def _draw(self, moments: list[AnyMoment]) -> None:
        canvas = self._window.canvas
        draw_frames(canvas, moments)
        space_does = "go on" if self._paused else "pause"
        keys = f"space: {space_does}   →: step   q: quit"
        canvas.text(keys, (len(moments) * WIDTH - MARGIN, LEGEND_Y), 14, FAINT, "midright")
        self._window.flip()
