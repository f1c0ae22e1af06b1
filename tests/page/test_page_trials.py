"""Each task's trials on the web page, and what they record."""

import json
import shutil

import pytest

import ballgym
from ballgym.render.canvas import BALL
from ballgym.tasks.box.task import OCCLUDER
from ballgym.tasks.red_green.task import RED_COLOUR
from ballgym.tasks.registry import get_task
from small_studies import QUICK_SHOTS, write_study
from support import GOALS_ON_THE_SIDES, SLIDE

NOTE_EACH_BALL = """() => {
  const context = CanvasRenderingContext2D.prototype;
  const arc = context.arc;
  window.balls = [];
  context.arc = function (x, y, ...rest) {
    balls.push([this.globalAlpha, x, y]);
    arc.call(this, x, y, ...rest);
  };
}"""
# Blocks the page for 400 ms and takes its focus. Returns the flight's start, its age, and the ball.
STALL = """async (ball) => {
  await new Promise(requestAnimationFrame);
  for (const end = performance.now() + 400; performance.now() < end; );
  dispatchEvent(new Event("blur"));
  await new Promise(requestAnimationFrame);
  const now = performance.timeOrigin + await new Promise(requestAnimationFrame);
  return [seen.at, (now - seen.at) / 1000, pixelsOf(ball).x];
}"""


def test_score_reads_the_answers_and_times_of_a_hole_sitting(visit, tmp_path, cli):
    ada = visit(QUICK_SHOTS, "?PROLIFIC_PID=<b>0042&list=2", practice=1)
    assert "Press P if you think that it will go through" in ada.goes_on("trial is practice")
    ada.answers("p")
    ada.goes_on("for the next")
    ada.goes_on("That was the practice")
    ada.answers("p", 0.25)
    ada.goes_on("for the next")
    ada.answers("й", 0.6, "KeyQ")  # On a Russian keyboard.
    ada.goes_on("for the next")
    ada.answers("з", 0.4, "KeyP")
    file = ada.downloads(tmp_path / "data")
    shutil.copy(file, file.with_name("again (1).json"))

    rows = ballgym.load_people(file.parent).responses.sort_values("trial")
    assert list(rows["response"]) == [1, 0, 1]
    assert list(rows["rt_ms"]) == pytest.approx([250, 600, 400], abs=20)
    assert set(rows["participant"]) == {"<b>0042"}
    assert set(rows["stimulus"]) == set(QUICK_SHOTS["stimulus"])
    assert list(rows["correct"]) == list(rows["response"] == (rows["stimulus"] == "a"))
    score = cli.json("score", "sprt:2", "--data", file.parent)
    assert score["left_out"] == {"saved twice": 4, "practice or control": 1}


def test_a_key_counts_only_once_the_ball_is_hidden(visit, tmp_path):
    ada = visit(QUICK_SHOTS[:1].assign(speed=200, visible_s=1), "?list=2")
    ada.goes_on("to go on")
    ada.goes_on("to start")
    ada.page.keyboard.press("q")
    ada.sees("Will it go in the hole?   Q: no   P: yes")
    assert ada.pixels_of(BALL)["count"] == 0 < ada.pixels_of(OCCLUDER)["count"]
    ada.page.keyboard.press("p")
    (row,) = ada.downloads_rows(tmp_path)
    assert row["key"] == "P"


def test_a_shortcut_is_no_answer_and_is_left_to_the_browser(visit, tmp_path):
    ada = visit(QUICK_SHOTS[:1])
    ada.goes_on("to go on")
    ada.begins("Will it go")
    ada.page.evaluate("taken = {}; onkeydown = (e) => { taken[e.code] = e.defaultPrevented }; 0")
    for key in ("Control+p", "Meta+p", "q"):
        ada.page.keyboard.press(key)
    taken = ada.page.evaluate("taken")
    assert taken["KeyQ"]
    assert not taken["KeyP"]
    assert ada.downloads_rows(tmp_path)[0]["key"] == "Q"


def test_red_green_records_the_files_colours_with_points_and_time_outs(visit, tmp_path):
    ada = visit(GOALS_ON_THE_SIDES, "?list=1")
    assert "Some balls do not move at all" in ada.goes_on("Press Q for red")
    swaps = []
    for delay_s in (0.2, 1.15):
        ada.sees("to start")
        assert ada.pixels_of(RED_COLOUR)["count"] == 0
        frozen_at = ada.begins("Q: red")
        assert ada.pixels_of(BALL)["count"] > 0
        # She always picks the goal on the left, which the file calls red.
        swapped = ada.pixels_of(RED_COLOUR)["x"] > 0.5
        ada.presses("p" if swapped else "q", frozen_at + delay_s)
        assert "Correct!" in ada.goes_on("for the next")
        swaps.append(swapped)
    ada.begins("Q: red")
    ada.sees("Too slow")

    people = ballgym.load_people(ada.downloads(tmp_path / "data").parent)
    rows = people.responses.sort_values("trial")
    assert set(swaps) == {False, True}
    assert list(rows["colours_swapped"]) == swaps
    assert list(rows["response"]) == [1, 1]
    assert list(rows["rt_ms"]) == pytest.approx([200, 1150], abs=20)
    assert list(rows["points"]) == pytest.approx([100, 50], abs=1)
    assert f"You earned {rows['points'].sum()} points" in ada.sees("Thank you")
    assert people.left_out == {"time-out": 1}


def test_the_paddle_follows_the_mouse_in_a_window_of_any_size(visit, tmp_path):
    ada = visit(QUICK_SHOTS[:1], task="catch")
    ada.goes_on("to go on")
    ada.begins("Move the paddle")
    ada.page.set_viewport_size({"width": 466, "height": 700})
    ada.page.wait_for_function("document.querySelector('canvas').clientWidth == 450")
    top = ada.page.locator("canvas").bounding_box()["y"]
    ada.page.mouse.move(200, top + 160)
    ada.sees("Caught!")
    ada.page.mouse.move(200, top + 20)  # The paddle has frozen.
    ada.page.set_viewport_size({"width": 800, "height": 600})
    people = ballgym.load_people(ada.downloads(tmp_path / "data").parent)
    assert people.task == "catch"
    assert list(people.responses["response"]) == pytest.approx([320], abs=2)


def test_a_catch_trial_records_that_the_mouse_never_moved(visit, tmp_path):
    study = write_study(tmp_path, QUICK_SHOTS[:1], {"deadline_s": 0.1})
    ada = visit(None, task="catch", study=study)
    for words in ("to go on", "You now have 0.1 s", "to start"):
        ada.goes_on(words)
    assert ada.downloads_rows(tmp_path)[0]["mouse_moved"] is False


def test_a_falling_ball_may_be_answered_while_it_fades_along_its_true_path(visit, tmp_path):
    stimuli = SLIDE.assign(visible_s=4)
    ada = visit(stimuli)
    ada.page.evaluate(NOTE_EACH_BALL)
    ada.goes_on("to go on")
    ada.presses("q", ada.begins(": yes") + 0.8)
    (row,) = json.loads(ada.downloads(tmp_path).read_text())
    assert row["rt_ms"] == pytest.approx(800, abs=30)

    scene = get_task("drop").scene(ballgym.read_stimuli(stimuli))
    fading = {opacity: (x, y) for opacity, x, y in ada.page.evaluate("balls") if 0 < opacity < 1}
    assert min(fading) < 0.9
    for opacity, place in fading.items():
        seconds = 4 * (1 - opacity)
        assert place == pytest.approx(scene.between(seconds, seconds)[0], abs=0.1)


def test_a_stalled_page_keeps_the_ball_on_time_and_records_the_trouble(visit, tmp_path):
    ada = visit(QUICK_SHOTS[:1].assign(speed=200, visible_s=1.2))
    ada.goes_on("to go on")
    ada.goes_on("to start")
    ada.page.wait_for_function("seen.text === ''")
    began_ms, seconds, x = ada.page.evaluate(STALL, list(BALL))
    assert 900 * x == pytest.approx(850 - 200 * seconds, abs=25)
    ada.sees("Will it go")
    assert ada.page.evaluate("seen.at") - began_ms == pytest.approx(1200, abs=200)
    ada.page.keyboard.press("q")
    (row,) = ada.downloads_rows(tmp_path)
    assert row["lost_focus"] == 1
    assert row["dropped_frames"] * row["frame_ms"] > 300
