"""`play`, with scripted players in place of a person at a window."""

import numpy as np
import pandas as pd
import pygame
import pytest

import ballgym
from ballgym import InputError
from ballgym.experiments.screens import WINDOW_SIZE, Screens
from ballgym.render.canvas import Canvas
from ballgym.tasks.box.task import OCCLUDER
from ballgym.tasks.red_green.task import RED_COLOUR
from ballgym.tasks.registry import get_task
from small_studies import ACCURACY, SPEED, UNHURRIED, WITHOUT_FEEDBACK, shots, write_study
from support import GOALS_ON_THE_SIDES, example


def press(key, **more):
    return pygame.Event(pygame.KEYDOWN, key=key, **more)


class ScriptedPlayer:
    """A window with a player who sees only its pixels, and a clock that moves as it waits.

    On trial n the player waits 500 + 250 * (n % 3) ms, presses Q if n is odd and otherwise P, and
    moves the mouse to 200 + n.
    """

    def __init__(self, leaves_after=None):
        self.canvas = Canvas(pygame.Surface(WINDOW_SIZE))
        self.now = 0.0
        self.hidden_at = None
        self.trial = 0
        self.leaves_after = leaves_after

    def flip(self):
        pixels = [self.canvas.surface.get_at((893, y))[:3] for y in (100, 325, 550)]
        if OCCLUDER not in pixels:
            self.hidden_at = None
        elif self.hidden_at is None:
            self.hidden_at = self.now
            self.trial += 1

    def events(self, wait_ms=0):
        if wait_ms:
            self.now += 0.25
        if self.hidden_at is None:  # P, while the ball is in view, must not count as an answer.
            return [press(pygame.K_p), press(pygame.K_SPACE)]
        if self.trial - 1 == self.leaves_after:
            return [pygame.Event(pygame.QUIT)]
        if self.now - self.hidden_at < 0.5 + 0.25 * (self.trial % 3):  # Nor must Ctrl+P.
            return [press(pygame.K_p, mod=pygame.KMOD_LCTRL)]
        return [
            press(pygame.K_q if self.trial % 2 else pygame.K_p),
            press(pygame.K_SPACE),
            pygame.Event(pygame.MOUSEMOTION, pos=(9, 200 + self.trial)),
        ]


class PicksTheLeft(ScriptedPlayer):
    """Presses space and the key for the colour on the left, every so many seconds."""

    def __init__(self, every_s=1.15):
        super().__init__()
        self.every_s = every_s

    def events(self, wait_ms=0):
        if wait_ms:
            self.now += self.every_s
        is_red = self.canvas.surface.get_at((40, 300))[:3] == RED_COLOUR
        return [press(pygame.K_SPACE), press(pygame.K_q if is_red else pygame.K_p)]


class RestsOnTheSecondTrial(ScriptedPlayer):
    def events(self, wait_ms=0):
        events = super().events(wait_ms)
        return [event for event in events if event.type != pygame.MOUSEMOTION or self.trial != 2]


def sit(folder, task="hole", player=None, **options):
    player = player or ScriptedPlayer()
    screens = Screens(player, get_task(task).procedure, lambda: player.now)
    return ballgym.play(folder, task=task, procedure=screens, **options)


def responses_in(folder):
    return pd.read_csv(folder / "responses.csv")


@pytest.fixture
def shown(monkeypatch):
    """Every text that is written in the window."""
    texts = []
    monkeypatch.setattr(Canvas, "text", lambda self, words, *more, **keys: texts.append(words))
    return texts


def test_each_key_and_its_time_are_recorded(tmp_path):
    sit(tmp_path, length=6, practice=0)
    rows = responses_in(tmp_path)
    assert list(rows["response"]) == list(rows["trial"] % 2)
    assert list(rows["rt_ms"]) == list(500 + 250 * (rows["trial"] % 3))


def test_the_place_of_the_paddle_is_recorded(tmp_path):
    sit(tmp_path, "catch", length=3, practice=0)
    assert list(responses_in(tmp_path)["paddle_y"]) == [201, 202, 203]


@pytest.mark.parametrize("task", ["hole", "catch"])
def test_score_reads_a_whole_sitting_and_agrees_with_its_summary(task, tmp_path, cli):
    sitting = sit(tmp_path, task, participant="=Ada")
    rows = responses_in(tmp_path)
    assert rows["phase"].value_counts().to_dict() == {"test": 48, "control": 8, "practice": 7}
    assert set(rows["participant"]) == {"'=Ada"}  # A spreadsheet must not take it for a formula.
    assert sitting.finished
    assert len(sitting.summary) == 3

    score = cli.json("score", "fixed:2", "--data", tmp_path)
    assert (score["task"], score["n_stimuli"]) == (task, 48)
    assert score["left_out"] == {"practice or control": 15}
    (person,) = score["participants"]
    assert person["participant"] == "=Ada"
    assert person["accuracy"] == sitting.summary["accuracy"][0]


def test_q_means_yes_for_two_of_four_people_who_are_numbered_from_one(tmp_path):
    for name in ("p1", "p2", "p3", "p4"):
        sit(tmp_path / name, participant=name, trials=shots(2, 1), length=1, practice=0)
    rows = ballgym.load_people(tmp_path).responses.sort_values("participant")
    assert list(rows["key"]) == ["Q", "Q", "Q", "Q"]
    assert list(rows["yes_key"]) == ["Q", "Q", "P", "P"]
    assert list(rows["response"]) == [1, 1, 0, 0]


def test_a_player_whose_keys_are_swapped_is_told_so(tmp_path, shown):
    sit(tmp_path, participant="p3", length=1, practice=0)
    assert "Press Q if you think that it will miss." in shown
    assert "Will it go in the hole?   Q: no   P: yes" in shown


def test_a_swap_of_the_colours_is_undone_in_the_data(tmp_path):
    sit(tmp_path, "red-green", PicksTheLeft(), trials=GOALS_ON_THE_SIDES, practice=0)
    rows = responses_in(tmp_path)
    assert set(rows["colours_swapped"]) == {0, 1}
    assert set(rows["response"]) == {"red"}
    assert set(rows["points"]) == {50}


def test_an_answer_after_the_deadline_is_a_time_out_and_earns_nothing(tmp_path):
    sit(tmp_path, "red-green", PicksTheLeft(every_s=3), trials=GOALS_ON_THE_SIDES, practice=0)
    rows = responses_in(tmp_path)
    assert set(rows["response"]) == {"timeout"}
    assert set(rows["points"]) == {0}


def test_points_follow_a_blocks_deadline_and_feedback(tmp_path, shown):
    study = write_study(tmp_path, GOALS_ON_THE_SIDES, WITHOUT_FEEDBACK, UNHURRIED, order="fixed")
    sit(tmp_path / "data", "red-green", PicksTheLeft(every_s=2.3), study=study, practice=0)
    assert list(responses_in(tmp_path / "data")["points"]) == [50, 84]
    assert {"You have 5 seconds.", "Points run out after 8 s.", "0 points, 2 of 2"} < set(shown)
    assert "You earned 134 points." in shown


def test_each_block_has_its_own_pages_and_feedback(tmp_path, shown):
    study = write_study(tmp_path, shots(8, 1), ACCURACY, SPEED)
    sit(tmp_path / "data", study=study, participant="p01", practice=0)
    before, after = " ".join(shown).split("Take a break")
    assert "Take your time" in before
    assert "orrect" in before
    assert "Hurry <b>, Q!" in after
    assert "Too slow" in after
    assert "orrect" not in after


def test_the_data_hold_each_trials_block_and_the_stimulus_files_own_columns(tmp_path):
    stimuli = shots(8, 1).assign(contrast=np.arange(8) / 2, RT_ms="x")
    study = write_study(tmp_path, stimuli, ACCURACY, SPEED)
    sit(tmp_path / "data", study=study, participant="p01", practice=0)
    people = ballgym.load_people(tmp_path / "data")
    rows = pd.concat([people.responses, people.unscored]).sort_values("trial")
    columns = rows[["block", "condition", "deadline_ms"]].to_numpy().tolist()
    assert columns == [[1, "accuracy", np.inf]] * 4 + [[2, "speed", 800]] * 4
    assert list(rows["contrast"]) == list(rows["stimulus"].astype(int) / 2)
    assert set(rows["stimulus_RT_ms"]) == {"x"}


def test_long_instructions_say_that_more_follows(shown):
    Screens(ScriptedPlayer(), get_task("hole").procedure).page(["Heading", "Read on.\n" * 20])
    footers = [text.split(".")[0] for text in shown if "space" in text.lower()]
    assert footers == ["More follows", "More follows", "Space goes on"]


def test_a_paddle_that_was_never_moved_is_no_answer(tmp_path):
    sit(tmp_path, "catch", RestsOnTheSecondTrial(), length=3, practice=0)
    assert list(responses_in(tmp_path)["mouse_moved"]) == [True, False, True]
    assert ballgym.load_people(tmp_path).left_out == {"mouse never moved": 1}


def test_leaving_early_loses_no_trial(tmp_path):
    assert not sit(tmp_path, player=ScriptedPlayer(leaves_after=9)).finished
    assert len(responses_in(tmp_path)) == 9


def test_an_earlier_sitting_is_never_overwritten(tmp_path):
    sit(tmp_path, player=ScriptedPlayer(leaves_after=1))
    with pytest.raises(InputError, match="already exists"):
        sit(tmp_path)
    assert len(responses_in(tmp_path)) == 1


def test_a_labs_own_stimuli_need_no_data_set(tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        pytest.fail("people's data were read")

    monkeypatch.setattr(ballgym.People, "__init__", refuse)
    sitting = sit(tmp_path, "red-green", PicksTheLeft(), trials=GOALS_ON_THE_SIDES, practice=1)
    assert sitting.finished
    assert ballgym.experiment(tmp_path / "site", GOALS_ON_THE_SIDES).page.exists()


def test_a_users_task_is_played_with_no_more_code(tmp_path):
    task = get_task(example("own_task.py").Fence)
    sitting = sit(tmp_path, task, PicksTheLeft(), length=6, practice=1)
    people = ballgym.load_people(tmp_path)
    assert people.task == "fence"
    assert list(people.responses["response"]) == [0] * 6
    assert sitting.summary["accuracy"][0] == (~task.truth(people.stimuli)).mean()


def test_the_red_green_figures_to_measure_up_against_are_those_of_its_people(smith2017_folder):
    people = ballgym.load_people("smith2017")
    trials = people.responses
    rows = trials["stimulus_index"].to_numpy()
    is_right = people.task.answer.is_right(people.stimuli, rows, trials["response"].to_numpy())
    published = people.task.procedure.published
    assert round(is_right.mean(), 3) == published.accuracy
    assert round(np.exp(np.log(trials["rt_ms"]).mean())) == published.rt_ms
