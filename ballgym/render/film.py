"""Saving episodes as a GIF or an MP4."""

import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import imageio_ffmpeg
import numpy as np

from ballgym.render.frame import frame_array, frame_size
from ballgym.render.timeline import EpisodesSideBySide, timeline_of

_FPS = 25


def write_film(episodes: EpisodesSideBySide, agents: int, scale: float, path: Path) -> None:
    """Write the episodes of so many agents to a file, in the format that its suffix names."""
    width, height = frame_size(agents, scale)
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {_FPS} -i -".split()
    write = _WRITERS[path.suffix.lower()]
    failure = write(source, _frames(episodes, scale), str(path.resolve()))
    if failure is not None:
        raise OSError(f"ffmpeg could not write {path.name}: {failure}")


def _write_mp4(source: list[str], frames: Iterable[bytes], target: str) -> str | None:
    encoding = ["-vcodec", "libx264", "-pix_fmt", "yuv420p", "-crf", "20"]
    return _run_ffmpeg([*source, *encoding, target], frames)


def _write_gif(source: list[str], frames: Iterable[bytes], target: str) -> str | None:
    """Write a GIF with one palette for the whole film, in which a frame stores what has changed.

    The frames wait in a lossless file while the palette is chosen. In one pass they would wait in
    memory, at 60 MB for each second of film.
    """
    with tempfile.TemporaryDirectory() as folder:
        lossless = str(Path(folder, "frames.mov"))
        palette = str(Path(folder, "palette.png"))
        keep_frames = ["-vcodec", "qtrle", lossless]
        choose_palette = ["-vf", "palettegen=64", "-update", "1", palette]
        failure = _run_ffmpeg([*source, *keep_frames, *choose_palette], frames)
        if failure is not None:
            return failure
        apply_palette = ["-lavfi", "paletteuse=dither=none:diff_mode=rectangle"]
        return _run_ffmpeg(["-i", lossless, "-i", palette, *apply_palette, target], [])


_WRITERS = {".gif": _write_gif, ".mp4": _write_mp4}
SUFFIXES = tuple(_WRITERS)


def _frames(episodes: EpisodesSideBySide, scale: float) -> Iterator[bytes]:
    for snapshots in episodes:
        timelines = [timeline_of(snapshot) for snapshot in snapshots]
        duration = max(timeline.duration for timeline in timelines)
        for seconds in np.arange(0, duration, 1 / _FPS):
            moments = [timeline.at(float(seconds)) for timeline in timelines]
            yield frame_array(moments, scale).tobytes()


def _run_ffmpeg(arguments: list[str], frames: Iterable[bytes]) -> str | None:
    """Feed the frames to ffmpeg, and return why it failed, or None.

    `imageio_ffmpeg.write_frames` is not used, because it does not say when ffmpeg has failed.
    """
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", *arguments]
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
