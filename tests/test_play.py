import os
import shutil
import subprocess

import numpy as np
import pandas as pd
import pygame
import pytest

import ballgym
from ballgym import InputError
from ballgym.experiments.play import WINDOW_SIZE, Screens
from ballgym.render.canvas import Canvas
from ballgym.render.window import which_key
from ballgym.tasks.base import get_task
from ballgym.tasks.box.task import OCCLUDER
from ballgym.tasks.red_green.task import RED_COLOUR
from support import GOALS_ON_THE_SIDES, ROOT, environment, example, start, wait_for
from test_study import TWO_BLOCKS, shots


class ScriptedPlayer:
    """A window with a player who sees only its pixels, and a clock that moves as it waits."""

    def __init__(self, leaves_after=None):
        self.canvas = Canvas(pygame.Surface(WINDOW_SIZE))
        self.now, self.hidden_at, self.trials, self.leaves_after = 0.0, None, 0, leaves_after

    def flip(self):
        if all(self.canvas.surface.get_at((893, y))[:3] != OCCLUDER for y in (100, 325, 550)):
            self.hidden_at = None
        elif self.hidden_at is None:
            self.hidden_at, self.trials = self.now, self.trials + 1

    def events(self, wait_ms=0):
        self.now += 0.25 * bool(wait_ms)
        if self.hidden_at is None:  # P, while the ball is in view, must not count as an answer.
            return [pygame.Event(pygame.KEYDOWN, key=key) for key in (pygame.K_p, pygame.K_SPACE)]
        if self.trials - 1 == self.leaves_after:
            return [pygame.Event(pygame.QUIT)]
        if self.now - self.hidden_at < 0.5 + 0.25 * (self.trials % 3):  # Nor must Ctrl+P.
            return [pygame.Event(pygame.KEYDOWN, key=pygame.K_p, mod=pygame.KMOD_LCTRL)]
        key = pygame.K_q if self.trials % 2 else pygame.K_p
        return [
            pygame.Event(pygame.KEYDOWN, key=key),
            pygame.Event(pygame.KEYDOWN, key=pygame.K_SPACE),
            pygame.Event(pygame.MOUSEMOTION, pos=(9, 200 + self.trials)),
        ]


def sit(folder, task="hole", leaves_after=None, **options):
    player = ScriptedPlayer(leaves_after)
    procedure = Screens(player, get_task(task).procedure, lambda: player.now)
    return ballgym.play(folder, task=task, procedure=procedure, **options)


@pytest.mark.parametrize("task", ["hole", "catch"])
def test_a_scripted_player_finishes_and_score_reads_the_files(task, tmp_path, cli):
    sitting = sit(tmp_path, task, participant="=Ada")
    rows = pd.read_csv(tmp_path / "responses.csv")
    assert rows["phase"].value_counts().to_dict() == {"test": 48, "control": 8, "practice": 7}
    assert set(rows["participant"]) == {"'=Ada"}
    if task == "hole":
        assert (rows["response"] == rows["trial"] % 2).all()
        assert (rows["rt_ms"] == 500 + 250 * (rows["trial"] % 3)).all()
    else:
        assert (rows["paddle_y"] == 200 + rows["trial"]).all()
    files = "--data", tmp_path / "responses.csv", "--stimuli", tmp_path / "stimuli.csv"
    score = cli.json("score", "fixed:2", *files)
    assert (score["task"], score["n_stimuli"], score["left_out"]) == (
        task,
        48,
        {"practice or control": 15},
    )
    (person,) = score["participants"]
    assert (person["participant"], person["accuracy"]) == ("=Ada", sitting.summary["accuracy"][0])
    assert (sitting.finished, len(sitting.summary)) == (True, 3)


class LeftHandedPlayer(ScriptedPlayer):
    """Every 1.15 s, presses space and the key for the colour that is on the left."""

    def events(self, wait_ms=0):
        self.now += 1.15 * bool(wait_ms)
        red = self.canvas.surface.get_at((40, 300))[:3] == RED_COLOUR
        keys = pygame.K_SPACE, pygame.K_q if red else pygame.K_p
        return [pygame.Event(pygame.KEYDOWN, key=key) for key in keys]


@pytest.mark.parametrize(("slowness", "result"), [(1, ("red", 50)), (3, ("timeout", 0))])
def test_red_green_is_played_with_points_a_deadline_and_the_swap_undone(slowness, result, tmp_path):
    player = LeftHandedPlayer()
    screens = Screens(player, get_task("red-green").procedure, lambda: slowness * player.now)
    assert ballgym.play(tmp_path, trials=GOALS_ON_THE_SIDES, practice=0, procedure=screens).finished
    rows = pd.read_csv(tmp_path / "responses.csv")
    assert set(zip(rows["response"], rows["points"], strict=True)) == {result}
    assert set(rows["colours_swapped"]) == {0, 1}


HIDDEN_THEN_SLOW = """
stimuli = "s.csv"
order = "fixed"
block = [{trials = 1, deadline_s = 5, feedback = false}, {trials = 1, deadline_s = 10}]
"""


def test_points_and_instructions_follow_a_blocks_deadline_and_feedback(tmp_path, monkeypatch):
    GOALS_ON_THE_SIDES.to_csv(tmp_path / "s.csv", index=False)
    (tmp_path / "study.toml").write_text(HIDDEN_THEN_SLOW)
    shown, player = [], LeftHandedPlayer()
    monkeypatch.setattr(Canvas, "text", lambda self, words, *more, **keys: shown.append(words))
    screens = Screens(player, get_task("red-green").procedure, lambda: 2 * player.now)
    ballgym.play(tmp_path / "data", study=tmp_path / "study.toml", practice=0, procedure=screens)
    assert list(pd.read_csv(tmp_path / "data/responses.csv")["points"]) == [50, 84]
    assert {"You have 5 seconds.", "Points run out after 8 s.", "0 points, 2 of 2"} < {*shown}
    assert "You earned 134 points." in shown


def test_a_labs_own_stimuli_need_no_data_set(tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        pytest.fail("people's data were read")

    monkeypatch.setattr(ballgym.People, "__init__", refuse)
    task, player = get_task("red-green"), LeftHandedPlayer()
    screens = Screens(player, task.procedure, lambda: player.now)
    assert ballgym.play(tmp_path, trials=GOALS_ON_THE_SIDES, practice=1, procedure=screens).finished
    assert ballgym.experiment(tmp_path / "site", GOALS_ON_THE_SIDES).page.exists()


def test_the_red_green_figures_to_measure_up_against_are_those_of_its_people(smith2017_folder):
    people = ballgym.load_people("smith2017")
    trials, (_, accuracy, rt_ms) = people.responses, people.task.procedure.published
    rows, responses = trials["stimulus_index"].to_numpy(), trials["response"].to_numpy()
    assert round(people.task.answer.is_right(people.stimuli, rows, responses).mean(), 3) == accuracy
    assert round(np.exp(np.log(trials["rt_ms"]).mean())) == rt_ms


def test_a_users_task_is_played_with_no_more_code(tmp_path, cli):
    name = f"{ROOT}/examples/own_task.py:Fence"
    task, player = get_task(example("own_task.py").Fence), LeftHandedPlayer()
    screens = Screens(player, task.procedure, lambda: player.now)
    sitting = ballgym.play(tmp_path, task=task, length=6, practice=1, procedure=screens)
    people = ballgym.load_people(tmp_path)
    assert (people.task, list(people.responses["response"])) == ("fence", [0] * 6)
    assert sitting.summary["accuracy"][0] == (~task.truth(people.stimuli)).mean()
    assert cli.json("experiment", "--task", name, "--out", tmp_path / "site")["scored_trials"] == 48


def test_leaving_loses_nothing_and_the_files_are_never_overwritten(tmp_path):
    assert not sit(tmp_path, leaves_after=9).finished
    before = (tmp_path / "responses.csv").read_text()
    assert before.count("\n") == 1 + 9
    with pytest.raises(InputError, match="already exists"):
        sit(tmp_path)
    assert (tmp_path / "responses.csv").read_text() == before


def test_blocks_have_their_own_pages_deadline_and_feedback(tmp_path, monkeypatch):
    shots(8, 1).assign(contrast=np.arange(8) / 2, RT_ms="x").to_csv(tmp_path / "s.csv", index=False)
    (tmp_path / "study.toml").write_text(TWO_BLOCKS)
    shown = []
    monkeypatch.setattr(Canvas, "text", lambda self, words, *more, **keys: shown.append(words))
    sit(tmp_path / "data", study=tmp_path / "study.toml", participant="p01", practice=0)
    before, after = " ".join(shown).split("Take a break")
    assert ("Take your time" in before, "orrect" in before) == (True, True)
    assert ("Hurry <b>, Q!" in after, "Too slow" in after, "orrect" in after) == (True, True, False)

    people = ballgym.load_people(tmp_path / "data")
    rows = pd.concat([people.responses, people.unscored]).sort_values("trial")
    columns = rows[["block", "condition", "deadline_ms"]].to_numpy().tolist()
    assert columns == [[1, "accuracy", np.inf]] * 4 + [[2, "speed", 800]] * 4
    assert people.left_out["time-out"] == rows["response"][4:].isna().sum() > 0
    assert list(rows["contrast"]) == list(rows["stimulus"].astype(int) / 2)
    assert set(rows["stimulus_RT_ms"]) == {"x"}


def test_a_paddle_that_was_never_moved_is_no_answer(tmp_path):
    class Idle(ScriptedPlayer):
        def events(self, wait_ms=0):
            events = super().events(wait_ms)
            return [e for e in events if e.type != pygame.MOUSEMOTION or self.trials != 2]

    player = Idle()
    screens = Screens(player, get_task("catch").procedure, lambda: player.now)
    ballgym.play(tmp_path, task="catch", length=3, practice=0, procedure=screens)
    assert list(pd.read_csv(tmp_path / "responses.csv")["mouse_moved"]) == [True, False, True]
    assert ballgym.load_people(tmp_path).left_out == {"mouse never moved": 1}


@pytest.mark.parametrize(
    ("letter", "place", "key"),
    [("й", "Q", 1), ("з", "P", 0), ("q", "A", 1), ("q", "P", 1), ("x", "X", None)],
)
def test_keys_go_by_their_letter_or_else_by_their_place(letter, place, key):
    scancode = getattr(pygame, f"KSCAN_{place}")
    assert which_key(pygame.Event(pygame.KEYDOWN, key=ord(letter), scancode=scancode), *"PQ") == key


@pytest.fixture
def xdotool():
    """Sends real key and mouse events to a real X server."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    reading, writing = os.pipe()
    # A server that resets when its last client leaves refuses the next one for a moment.
    command = f"Xvfb -displayfd {writing} -screen 0 1280x900x24 -nolisten tcp -noreset".split()
    with subprocess.Popen(command, pass_fds=[writing]) as server, os.fdopen(reading) as pipe:
        os.close(writing)

        def send(*arguments):
            subprocess.run(
                ["xdotool", *arguments], env=environment(DISPLAY=send.display), check=True
            )

        send.display = f":{pipe.readline().strip()}"
        yield send
        server.terminate()


@pytest.mark.parametrize(("task", "column"), [("hole", "response"), ("catch", "paddle_y")])
def test_real_events_reach_play_and_a_kill_loses_nothing(task, column, xdotool, tmp_path):
    process = start("ballgym", "play", "--task", task, "--out", tmp_path, DISPLAY=xdotool.display)
    responses = tmp_path / "responses.csv"

    def play_on():
        events = "mousemove 640 289 mousemove 640 290 key space key q sleep 0.1"
        xdotool(*events.split())
        return responses.exists() and responses.read_text().endswith("\n")

    try:
        wait_for(play_on, 60)
    finally:
        process.kill()
        process.wait()
    assert pd.read_csv(responses)[column][0] in {"hole": [1], "catch": [199, 200]}[task]


def test_a_real_key_quits_watch(xdotool):
    process = start("ballgym", "watch", "sprt:2", DISPLAY=xdotool.display)
    try:
        wait_for(
            lambda: (
                xdotool("key", "space", "Right", "q", "sleep", "0.1") or process.poll() is not None
            )
        )
    finally:
        process.kill()
    assert process.wait() == 0
