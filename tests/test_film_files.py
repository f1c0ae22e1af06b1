"""A film replaces a file only on request, and only when it is whole."""

import sys

import pytest

from support import contents


def watch(film):
    return ["watch", "fixed:0", "--episodes", 1, "--scale", 0.25, "--out", film]


def test_a_film_replaces_no_file_unasked(cli, tmp_path):
    (tmp_path / "film.gif").write_text("mine")
    assert "pass --overwrite" in cli.error(*watch(tmp_path / "film.gif"))
    assert contents(tmp_path) == {"film.gif": "mine"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a shell script")
@pytest.mark.parametrize("script", ["cat > /dev/null; exit 1", "echo No space left >&2"])
def test_the_old_film_stays_if_ffmpeg_fails(script, cli, tmp_path, monkeypatch):
    ffmpeg = tmp_path / "ffmpeg"
    ffmpeg.write_text(f"#!/bin/sh\n{script}\n")
    ffmpeg.chmod(0o755)
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", str(ffmpeg))
    (tmp_path / "film.gif").write_text("old")
    before = contents(tmp_path)
    error = cli.error(*watch(tmp_path / "film.gif"), "--overwrite")
    assert "ffmpeg could not write film.gif" in error
    assert contents(tmp_path) == before
