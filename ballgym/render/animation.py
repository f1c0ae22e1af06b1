"""Playing finished episodes, side by side: in a window, or into a GIF or an MP4."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pygame

from ballgym.errors import InputError
from ballgym.files import atomic_write
from ballgym.render.canvas import FAINT
from ballgym.render.frame import HEIGHT, WIDTH, draw_frames, frame_array, frame_size
from ballgym.render.snapshot import Snapshot
from ballgym.render.timeline import Timeline
from ballgym.render.window import Window, asks_to_leave, pressed

_WINDOW_FPS, _FILE_FPS = 60, 25
# A GIF's palette is chosen from the whole film, and each frame stores only what has changed.
_GIF_FILTER = "split[a][b];[a]palettegen=64[p];[b][p]paletteuse=dither=none:diff_mode=rectangle"
_ENCODINGS = {
    ".gif": {"codec": "gif", "pix_fmt_out": "pal8", "output_params": ["-vf", _GIF_FILTER]},
    ".mp4": {"codec": "libx264", "output_params": ["-crf", "20"]},
}

Episodes = Iterable[Sequence[Snapshot]]
"""For each episode, a snapshot of each agent at its end."""


def check_film_name(path: Path) -> None:
    if path.suffix.lower() not in _ENCODINGS:
        raise InputError(f"--out is {str(path)!r}; give a name that ends in .gif or .mp4.")


def write_film(episodes: Episodes, agents: int, path: Path, scale: float) -> None:
    with atomic_write(path) as partial:
        partial.touch()  # So that a folder that cannot be written to is named as the cause.
        writer = imageio_ffmpeg.write_frames(
            str(partial.resolve()),
            frame_size(agents, scale),
            fps=_FILE_FPS,
            quality=None,
            macro_block_size=2,
            ffmpeg_log_level="error",
            **_ENCODINGS[path.suffix.lower()],
        )
        with closing(writer):
            writer.send(None)
            for timelines in _timelines(episodes):
                for seconds in np.arange(0, max(t.duration for t in timelines), 1 / _FILE_FPS):
                    writer.send(frame_array([t.at(seconds) for t in timelines], scale))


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
                if asks_to_leave(event) or pressed(event, pygame.K_q):
                    return begun
                if pressed(event, pygame.K_SPACE):
                    paused = not paused
                if pressed(event, pygame.K_RIGHT):
                    beats = (beat for timeline in timelines for beat in timeline.beats)
                    seconds, paused = min((b for b in beats if b > seconds), default=end), True
    return begun


def _timelines(episodes: Episodes) -> Iterator[list[Timeline]]:
    return ([Timeline(snapshot) for snapshot in snapshots] for snapshots in episodes)
