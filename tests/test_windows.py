"""The windows of `play` and `watch`: their keys, real events from an X server, and no display."""

import os
import shutil
import subprocess

import pandas as pd
import pygame
import pytest

from ballgym.render.window import which_key
from support import environment, python, start, wait_for


@pytest.mark.parametrize(
    ("letter", "place", "key"),
    [("й", "Q", 1), ("з", "P", 0), ("q", "A", 1), ("q", "P", 1), ("x", "X", None)],
)
def test_keys_go_by_their_letter_or_else_by_their_place(letter, place, key):
    scancode = getattr(pygame, f"KSCAN_{place}")
    event = pygame.Event(pygame.KEYDOWN, key=ord(letter), scancode=scancode)
    assert which_key(event, "P", "Q") == key


@pytest.fixture
def display():
    """The name of a real X display."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    reading, writing = os.pipe()
    # A server that resets when its last client leaves refuses the next one for a moment.
    command = f"Xvfb -displayfd {writing} -screen 0 1280x900x24 -nolisten tcp -noreset".split()
    with subprocess.Popen(command, pass_fds=[writing]) as server, os.fdopen(reading) as pipe:
        os.close(writing)
        yield f":{pipe.readline().strip()}"
        server.terminate()


def send(events, display):
    subprocess.run(["xdotool", *events.split()], env=environment(DISPLAY=display), check=True)


@pytest.mark.parametrize(
    ("task", "column", "expected"), [("hole", "response", [1]), ("catch", "paddle_y", [199, 200])]
)
def test_a_real_answer_is_on_the_disk_when_play_is_killed(
    task, column, expected, display, tmp_path
):
    process = start("ballgym", "play", "--task", task, "--out", tmp_path, DISPLAY=display)
    responses = tmp_path / "responses.csv"

    def play_on():
        send("mousemove 640 289 mousemove 640 290 key space key q sleep 0.1", display)
        return responses.exists() and responses.read_text().endswith("\n")

    try:
        wait_for(play_on, 60)
    finally:
        process.kill()
        process.wait()
    assert pd.read_csv(responses)[column][0] in expected


def test_a_real_key_quits_watch(display):
    process = start("ballgym", "watch", "sprt:2", DISPLAY=display)

    def has_quit():
        send("key space Right q sleep 0.1", display)
        return process.poll() is not None

    try:
        wait_for(has_quit)
    finally:
        process.kill()
    assert process.wait() == 0


def test_with_no_display_watch_points_to_out():
    error = python("-m", "ballgym", "watch", "sprt:2", status=2).stderr
    assert "no display" in error
    assert "--out" in error


def test_play_refuses_a_display_that_shows_nothing_and_leaves_no_folder(tmp_path):
    result = python("-m", "ballgym", "play", status=2, cwd=tmp_path, SDL_VIDEODRIVER="dummy")
    assert "no display" in result.stderr
    assert not list(tmp_path.iterdir())
