"""Showing episodes: as the envs render them, or played side by side in a window or a film."""

import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pygame

from ballgym.render.canvas import FAINT, Window, asks_to_leave, pressed
from ballgym.render.frame import HEIGHT, WIDTH, draw_frames, frame_array, frame_size
from ballgym.render.snapshot import Moment, Snapshot, Timeline

_WINDOW_FPS = 60

Episodes = Iterable[Sequence[Snapshot]]
"""For each episode, a snapshot of each agent at its end."""

FPS = 25
# A GIF's palette is chosen from the whole film, and each frame stores only what has changed.
_GIF_FILTER = "split[a][b];[a]palettegen=64[p];[b][p]paletteuse=dither=none:diff_mode=rectangle"
_ENCODINGS = {
    ".gif": f"-vf {_GIF_FILTER}",
    ".mp4": "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -vcodec libx264 -pix_fmt yuv420p -crf 20",
}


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


def write_film(episodes: Episodes, agents: int, scale: float, path: Path) -> None:
    """ffmpeg is run here because `imageio_ffmpeg.write_frames` does not say when it has failed."""
    size = frame_size(agents, scale)
    frames = (
        frame_array([t.at(seconds) for t in timelines], scale)
        for timelines in _timelines(episodes)
        for seconds in np.arange(0, max(t.duration for t in timelines), 1 / FPS)
    )
    source = f"-v error -f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {FPS} -i -"
    options = f"{source} {_ENCODINGS[path.suffix.lower()]}".split()
    command = [imageio_ffmpeg.get_ffmpeg_exe(), *options, str(path.resolve())]
    with tempfile.TemporaryFile() as log:
        ffmpeg = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log)
        assert ffmpeg.stdin
        with suppress(BrokenPipeError), ffmpeg:
            ffmpeg.stdin.writelines(frame.tobytes() for frame in frames)
        log.seek(0)
        # Some versions log a failure to finish the file, and still exit with 0.
        errors = log.read().decode(errors="replace").strip()
    if ffmpeg.wait() or errors:
        cause = errors.splitlines()[-1] if errors else f"it ended with status {ffmpeg.returncode}"
        raise OSError(f"ffmpeg could not write {path.name}: {cause}")
