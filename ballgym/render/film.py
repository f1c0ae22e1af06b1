"""Saving episodes as a GIF or an MP4."""

import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import imageio_ffmpeg
import numpy as np

from ballgym.render.frame import frame_array, frame_size
from ballgym.render.timeline import EpisodesSideBySide, Timeline

_FPS = 25
# A GIF's palette is chosen from the whole film, and each frame stores only what has changed.
_GIF_FILTER = "split[a][b];[a]palettegen=64[p];[b][p]paletteuse=dither=none:diff_mode=rectangle"
_OUTPUT_OPTIONS = {
    ".gif": f"-vf {_GIF_FILTER}",
    ".mp4": "-vcodec libx264 -pix_fmt yuv420p -crf 20",
}


def write_film(episodes: EpisodesSideBySide, agents: int, scale: float, path: Path) -> None:
    """Write the episodes of so many agents to a file, in the format that its suffix names."""
    width, height = frame_size(agents, scale)
    input_options = f"-v error -f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {_FPS} -i -"
    output_options = _OUTPUT_OPTIONS[path.suffix.lower()]
    arguments = [*input_options.split(), *output_options.split(), str(path.resolve())]
    failure = _run_ffmpeg(arguments, _frames(episodes, scale))
    if failure is not None:
        raise OSError(f"ffmpeg could not write {path.name}: {failure}")


def _frames(episodes: EpisodesSideBySide, scale: float) -> Iterator[bytes]:
    for snapshots in episodes:
        timelines = [Timeline(snapshot) for snapshot in snapshots]
        duration = max(timeline.duration for timeline in timelines)
        for seconds in np.arange(0, duration, 1 / _FPS):
            moments = [timeline.at(float(seconds)) for timeline in timelines]
            yield frame_array(moments, scale).tobytes()


def _run_ffmpeg(arguments: list[str], frames: Iterable[bytes]) -> str | None:
    """Feed the frames to ffmpeg, and return why it failed, or None.

    `imageio_ffmpeg.write_frames` is not used, because it does not say when ffmpeg has failed.
    """
    command = [imageio_ffmpeg.get_ffmpeg_exe(), *arguments]
    with tempfile.TemporaryFile() as log:
        ffmpeg = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log)
        assert ffmpeg.stdin is not None
        with suppress(BrokenPipeError), ffmpeg:
            ffmpeg.stdin.writelines(frames)
        status = ffmpeg.wait()
        log.seek(0)
        errors = log.read().decode(errors="replace").strip()
    # Some versions log a failure to finish the file, and still exit with 0.
    if errors:
        return errors.splitlines()[-1]
    if status != 0:
        return f"it ended with status {status}"
    return None
