"""Encoding frames as a GIF or an MP4."""

import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import imageio_ffmpeg
import numpy as np
from numpy.typing import NDArray

from ballgym.errors import InputError

FPS = 25
# A GIF's palette is chosen from the whole film, and each frame stores only what has changed.
_GIF_FILTER = "split[a][b];[a]palettegen=64[p];[b][p]paletteuse=dither=none:diff_mode=rectangle"
_ENCODINGS = {
    ".gif": f"-vf {_GIF_FILTER}",
    ".mp4": "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -vcodec libx264 -pix_fmt yuv420p -crf 20",
}


def check_film_name(path: Path) -> None:
    if path.suffix.lower() not in _ENCODINGS:
        raise InputError(f"--out is {str(path)!r}; give a name that ends in .gif or .mp4.")


def write_film(frames: Iterable[NDArray[np.uint8]], size: tuple[int, int], path: Path) -> None:
    """ffmpeg is run here because `imageio_ffmpeg.write_frames` does not say when it has failed."""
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
