import base64
import hashlib
import json
import re
import shutil
import subprocess
from datetime import UTC, datetime

import filelock
import pandas as pd
import pytest

import ballgym
from ballgym import InputError
from ballgym.experiments import web
from ballgym.experiments.study import load_study
from ballgym.experiments.web import JSPSYCH_ADDRESS, JSPSYCH_SCRIPT, JSPSYCH_VERSION
from ballgym.render.canvas import BALL
from ballgym.tasks.base import get_task
from ballgym.tasks.box.task import OCCLUDER
from ballgym.tasks.red_green.task import RED_COLOUR
from browser import Participant, Server
from stand_ins import DataPipe, Jatos
from support import GOALS_ON_THE_SIDES, SLIDE, wait_for
from test_play import HIDDEN_THEN_SLOW
from test_study import TWO_BLOCKS

HOSTILE = "</script><img src=x onerror=alert(1)>{{7*7}}"
# Quick shots: "a" goes in, and the others miss.
SHOTS = pd.DataFrame(
    {"stimulus": ["a", "007", HOSTILE], "start_y": [300, 100, 500], "start_x": 850}
).assign(heading_deg=180, wall_x=400, speed=2000, visible_s=0.1, hole_y=300, hole_size=100)
# The page's timers run a thousand times as fast.
HURRY = """
const wait = setTimeout, limit = AbortSignal.timeout;
setTimeout = (call, ms) => wait(call, ms / 1000);
AbortSignal.timeout = (ms) => limit(ms / 1000);
"""


@pytest.fixture(scope="session")
def jspsych(pytestconfig):
    """The pinned release, installed once into pytest's cache."""
    if not (npm := shutil.which("npm")):
        pytest.skip("needs npm")
    folder = pytestconfig.cache.mkdir(f"jspsych-{JSPSYCH_VERSION}")
    package = folder / "node_modules/jspsych"
    with filelock.FileLock(folder / "lock"):
        if not (package / JSPSYCH_SCRIPT).exists():
            options = "--no-save", "--no-audit", "--ignore-scripts", "--prefix", folder
            subprocess.run([npm, "install", *options, f"jspsych@{JSPSYCH_VERSION}"], check=True)
    return package


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path / "site") as running:
        yield running


@pytest.fixture
def jatos(tmp_path):
    with Jatos(tmp_path / "site") as running:
        yield running


@pytest.fixture
def datapipe(tmp_path, monkeypatch):
    with DataPipe(tmp_path) as running:
        monkeypatch.setattr(web, "DATAPIPE_API", f"{running.address}/api/")
        yield running


@pytest.fixture
def consent(tmp_path):
    (tmp_path / "consent.txt").write_text("May we?")
    return tmp_path / "consent.txt"


@pytest.fixture
def build(jspsych, tmp_path):
    def write(stimuli, folder="", **options):
        options = {"practice": 0, "jspsych": jspsych, "overwrite": True} | options
        return ballgym.experiment(tmp_path / "site" / folder, stimuli, **options)

    return write


@pytest.fixture
def ada(tab):
    """The participant. Her page may raise no error, and ask nothing of another machine."""
    yield Participant(tab)
    assert tab.errors == []
    assert all(re.match(r"(blob:)?http://127\.0\.0\.1:", each) for each in tab.requests)


@pytest.fixture
def visit(ada, server, build):
    """Write an experiment and open it."""

    def begin(stimuli, query="", **options):
        build(stimuli, **options)
        ada.page.goto(f"{server.address}/index.html{query}")
        return ada

    return begin


def answer(participant, letter, delay_s=0.1, code=None):
    participant.presses(letter, participant.begins("Will it go") + delay_s, code)
    return participant.sees("for the next")


def sits(participant, letters="q"):
    """From the instructions to the end of the last feedback."""
    participant.goes_on("to go on")
    for letter in letters:
        answer(participant, letter, 0.02)
        participant.goes_on("for the next")


def posted(server, field):
    """A field of the first row of each sitting that was uploaded."""
    return [json.loads(body)[0][field] for _, body in server.received]


def plan_of(experiment):
    page = experiment.page.read_text(encoding="utf-8")
    return json.loads(re.search(r'id="plan".*?>(.*?)</script>', page)[1])


def test_a_scripted_participant_does_the_hole_task_and_score_reads_it(visit, tmp_path, cli):
    (tmp_path / "consent.txt").write_text(f"Größe €5\n\n{HOSTILE}", encoding="utf-16")
    ada = visit(
        SHOTS,
        "?PROLIFIC_PID=<b>0042&list=2",
        consent=tmp_path / "consent.txt",
        completion="https://example.org/done?cc=A&b=1",
        practice=1,
    )
    assert f"Größe €5\n\n{HOSTILE}" in ada.sees("I agree")
    assert ada.page.evaluate("localStorage.length") == 0
    ada.page.click("text=I agree")
    assert "Press P if you think that it will go through" in ada.goes_on("to go on")

    ada.goes_on("to start")
    ada.page.keyboard.press("q")  # The ball is in view, so this is no answer.
    ada.sees("Will it go in the hole?   Q: no   P: yes")
    assert ada.pixels_of(BALL)["count"] == 0 < ada.pixels_of(OCCLUDER)["count"]
    ada.page.keyboard.press("p")
    ada.goes_on("for the next")
    ada.goes_on("That was the practice")
    answer(ada, "p", 0.25)
    ada.goes_on("for the next")
    answer(ada, "й", 0.6, "KeyQ")
    ada.goes_on("for the next")
    answer(ada, "з", 0.4, "KeyP")
    file = ada.downloads(tmp_path / "data")
    assert ada.page.get_attribute("a", "href") == "https://example.org/done?cc=A&b=1"
    assert json.loads(file.read_text())[0]["key"] == "P"

    shutil.copy(file, file.with_name("again (1).json"))
    rows = ballgym.load_people(file.parent).responses.sort_values("trial")
    assert list(rows["response"]) == [1, 0, 1]
    assert list(rows["rt_ms"]) == pytest.approx([250, 600, 400], abs=20)
    assert (set(rows["participant"]), set(rows["stimulus"])) == ({"<b>0042"}, {*SHOTS["stimulus"]})
    assert list(rows["correct"]) == list(rows["response"] == (rows["stimulus"] == "a"))
    score = cli.json("score", "sprt:2", "--data", file.parent)
    assert score["left_out"] == {"saved twice": 4, "practice or control": 1}


def test_red_green_has_a_deadline_and_points_and_its_colour_swap_is_undone(visit, tmp_path):
    ada = visit(GOALS_ON_THE_SIDES, "?participant=p01")
    assert "Some balls do not move at all" in ada.goes_on("Press Q for red")
    swaps = []
    for delay_s in (0.2, 1.15, None):
        ada.sees("to start")
        assert ada.pixels_of(RED_COLOUR)["count"] == 0
        frozen_at = ada.begins("Q: red")
        assert ada.pixels_of(BALL)["count"] > 0
        swaps.append(int(ada.pixels_of(RED_COLOUR)["x"] > 0.5))
        if delay_s:  # She always picks the goal on the left, which the file calls red.
            ada.presses("qp"[swaps[-1]], frozen_at + delay_s)
            assert "Correct!" in ada.goes_on("for the next")
    ada.sees("Too slow")
    people = ballgym.load_people(ada.downloads(tmp_path / "data").parent)
    rows = people.responses.sort_values("trial")
    assert list(rows["points"]) == pytest.approx([100, 50], abs=1)
    assert f"You earned {rows['points'].sum()} points" in ada.sees("Thank you")
    assert (list(rows["response"]), list(rows["colours_swapped"])) == ([1, 1], swaps[:2])
    assert list(rows["rt_ms"]) == pytest.approx([200, 1150], abs=20)
    assert (set(swaps[:2]), people.left_out) == ({0, 1}, {"time-out": 1})


def test_a_block_has_its_own_points_and_long_instructions_are_paged(visit, tmp_path):
    GOALS_ON_THE_SIDES.to_csv(tmp_path / "s.csv", index=False)
    long = 'false, instructions = "' + "Read on.\\n" * 30 + '"'
    (tmp_path / "study.toml").write_text(HIDDEN_THEN_SLOW.replace("false", long))
    ada = visit(None, "?participant=p01", study=tmp_path / "study.toml")

    def is_right_after(seconds):
        frozen_at = ada.begins("Q: red")
        ada.presses("qp"[int(ada.pixels_of(RED_COLOUR)["x"] > 0.5)], frozen_at + seconds)

    assert "You have 5 seconds" in ada.goes_on("After 4 seconds it earns none")
    ada.goes_on("Read on")
    assert ada.page.evaluate("scrollY") > 0
    ada.page.evaluate("scrollBy(0, 9999)")
    ada.goes_on("Read on")
    is_right_after(0.1)
    ada.sees("for the next")
    ada.page.reload()
    for words in ("You have 10 seconds", "Take a break", "Points run out after 8 s"):
        ada.goes_on(words)
    assert re.search(r"\b0 points, 2 of 2", ada.sees("to start"))
    is_right_after(0.6)
    assert "100 points, 2 of 2" in ada.goes_on("for the next")
    ada.sees("You earned 200 points")


def test_the_paddle_follows_the_mouse_in_a_window_of_any_size(visit, tmp_path):
    ada = visit(SHOTS[:1], task="catch")
    ada.goes_on("to go on")
    ada.begins("Move the paddle")
    ada.page.set_viewport_size({"width": 466, "height": 700})
    ada.page.wait_for_function("document.querySelector('canvas').clientWidth == 450")
    box = ada.page.locator("canvas").bounding_box()
    ada.page.mouse.move(200, box["y"] + 160)
    ada.sees("Caught!")
    ada.page.mouse.move(200, box["y"] + 20)
    ada.page.set_viewport_size({"width": 800, "height": 600})
    people = ballgym.load_people(ada.downloads(tmp_path / "data").parent)
    assert (people.task, people.responses["response"][0]) == ("catch", pytest.approx(320, abs=2))
    assert people.responses["mouse_moved"][0]


def test_a_catch_trial_records_that_the_mouse_never_moved(visit, tmp_path):
    SHOTS[:1].to_csv(tmp_path / "s.csv")
    (tmp_path / "study.toml").write_text('stimuli = "s.csv"\nblock = [{deadline_s = 0.1}]')
    ada = visit(None, task="catch", study=tmp_path / "study.toml")
    for words in ("to go on", "You now have 0.1 s", "to start"):
        ada.goes_on(words)
    assert json.loads(ada.downloads(tmp_path).read_text())[0]["mouse_moved"] is False


def test_a_falling_ball_keeps_its_times_and_may_be_answered_while_it_fades(visit, tmp_path):
    ada = visit(stimuli := SLIDE.assign(visible_s=4))
    ada.page.evaluate(
        """() => {
          const pen = CanvasRenderingContext2D.prototype, arc = pen.arc;
          window.balls = [];
          pen.arc = function (x, y, ...rest) {
            balls.push([this.globalAlpha, x, y]);
            arc.call(this, x, y, ...rest);
          };
        }"""
    )
    ada.goes_on("to go on")
    ada.presses("q", ada.begins(": yes") + 0.8)
    (row,) = json.loads(ada.downloads(tmp_path).read_text())
    assert row["rt_ms"] == pytest.approx(800, abs=30)
    scene = get_task("drop").scene(ballgym.read_stimuli(stimuli))
    fading = [ball for ball in ada.page.evaluate("balls") if 0 < ball[0] < 1]
    assert min(fading)[0] < 0.9
    for strength, x, y in fading:
        assert (x, y) == pytest.approx(scene.between(*[4 * (1 - strength)] * 2)[0], abs=0.1)


def test_the_clock_moves_the_ball_and_trouble_is_recorded(visit, tmp_path):
    ada = visit(SHOTS[:1].assign(speed=200, visible_s=1.2))
    ada.goes_on("to go on")
    ada.goes_on("to start")
    ada.page.wait_for_function("seen.text === ''")
    began, seconds, x = ada.page.evaluate(
        """async (ball) => {
          await new Promise(requestAnimationFrame);
          for (const end = performance.now() + 400; performance.now() < end; );
          dispatchEvent(new Event("blur"));
          await new Promise(requestAnimationFrame);
          const now = performance.timeOrigin + await new Promise(requestAnimationFrame);
          return [seen.at, (now - seen.at) / 1000, pixelsOf(ball).x];
        }""",
        list(BALL),
    )
    assert 900 * x == pytest.approx(850 - 200 * seconds, abs=25)
    ada.sees("Will it go")
    assert ada.page.evaluate("seen.at") - began == pytest.approx(1200, abs=200)
    ada.page.keyboard.press("q")
    (row,) = json.loads(ada.downloads(tmp_path).read_text())
    assert (row["lost_focus"], row["dropped_frames"] * row["frame_ms"] > 300) == (1, True)


def test_blocks_have_their_own_rules_and_a_reload_resumes_the_second(visit, tmp_path):
    stimuli = pd.concat([SHOTS, SHOTS[:1].assign(stimulus="d", start_y=310)])
    stimuli.assign(load=[1.5, None, 3, 4], scale="big").to_csv(tmp_path / "s.csv", index=False)
    (tmp_path / "study.toml").write_text(TWO_BLOCKS)
    ada = visit(None, "?participant=p01", study=tmp_path / "study.toml")
    ada.goes_on("to go on")
    assert "Take your time" in ada.goes_on("Block 1 of 2")
    for _ in range(2):
        assert "orrect" in answer(ada, "q", 0.02)
        ada.goes_on("for the next")
    ada.goes_on("Take a break")
    ada.goes_on("Block 2 of 2")
    assert "orrect" not in answer(ada, "q", 0.02)
    assert ada.pixels_of(BALL)["count"] == 0
    ada.page.reload()
    ada.goes_on("You have done 3 of 4")
    assert "Hurry <b>, Q!" in ada.goes_on("Block 2 of 2")
    ada.begins("Will it go")
    ada.sees("Too slow")
    file = ada.downloads(tmp_path / "data")

    people = ballgym.load_people(file)
    rows = pd.concat([people.responses, people.unscored]).sort_values("trial")
    columns = rows[["block", "condition", "deadline_ms"]].to_numpy().tolist()
    assert columns == [[1, "accuracy", float("inf")]] * 2 + [[2, "speed", 800]] * 2
    planned = load_study(tmp_path / "study.toml")
    assert list(rows["stimulus"]) == list(
        planned.stimuli.stimulus[planned.scored_trials(1).stimulus]
    )
    loads = dict(zip(rows["stimulus"], rows["load"].fillna(0), strict=True))
    assert (loads["a"], loads["007"], set(rows["stimulus_scale"])) == (1.5, 0, {"big"})
    # No column of a stimulus file can take the place of one that the page records.
    recorded = json.loads(file.read_text())[0].keys() - {
        "stimulus",
        "load",
        "stimulus_scale",
        "stimulus_columns",
    }
    stimuli.assign(**dict.fromkeys(recorded, 1)).to_csv(tmp_path / "s.csv", index=False)
    assert recorded.isdisjoint(load_study(tmp_path / "study.toml").extras)


# Who is sitting


def test_a_sitting_belongs_to_one_site_study_and_session(ada, build, server):
    for name in ("one", "two"):
        build(SHOTS[:1], name, upload="./save")
    visits = [("one", "A", 1), ("two", "A", 1), ("one", "B", 1), ("one", "A", 2)]
    for site, study, session in visits:
        query = f"PROLIFIC_PID=5f1e&STUDY_ID={study}&SESSION_ID={session}"
        ada.page.goto(f"{server.address}/{site}/?{query}")
        sits(ada)
        ada.sees("have been saved")
    assert [path for path, _ in server.received] == [f"/{site}/save" for site, *_ in visits]
    assert len(set(posted(server, "sitting"))) == 4
    first, *others, last = posted(server, "study")
    assert (first, len({first, *others})) == (last, 3)

    ada.page.goto(f"{server.address}/one/index.html?{query}")
    ada.sees("have been saved")
    build(SHOTS[:1], "one", upload="./elsewhere")  # Another site takes this one's place.
    ada.page.reload()
    ada.sees("to go on")


def test_people_who_share_a_link_with_no_name_are_different_people(visit, server):
    for query in ("", "?PROLIFIC_PID={{%PROLIFIC_PID%}}", "?participant=anonymous-0123"):
        ada = visit(SHOTS[:1], query, upload="./save")
        address = ada.page.url
        sits(ada)
        ada.sees("have been saved")
        assert ada.page.url == address == f"{server.address}/index.html{query}"
        ada.page.goto("about:blank")
    assert posted(server, "participant") == [f"anonymous-{n}" for n in posted(server, "sitting")]
    assert len(set(posted(server, "participant"))) == 3


def test_at_a_shared_computer_one_person_carries_on_and_the_next_starts_afresh(
    visit, server, consent
):
    ada = visit(SHOTS[:2], upload="./save", consent=consent)
    ada.page.click("text=I agree")
    ada.goes_on("to go on")
    answer(ada, "q")
    ada.page.reload()
    ada.page.click("text=That was me")
    assert ada.sees("You have done 1 of 2").startswith("Will the ball go")
    ada.page.reload()
    ada.page.click("text=start afresh")
    ada.page.click("text=I agree")
    sits(ada, "pp")
    ada.sees("have been saved")
    assert [row["key"] for row in json.loads(server.received[0][1])] == ["P", "P"]


def test_a_tab_that_another_has_replaced_runs_nothing(visit, server):
    ada = visit(GOALS_ON_THE_SIDES[:1], "?participant=p01", upload="./save")
    ada.goes_on("to go on")
    ada.sees("to start")
    ada.page.evaluate("window.prompted = document.querySelector('.prompt')")
    again = Participant(ada.page.context.new_page())
    again.page.goto(ada.page.url)
    ada.goes_on("open in another tab")
    again.goes_on("to go on")
    again.presses("q", again.begins("Q: red") + 0.1)
    wait_for(lambda: server.received)
    assert ada.page.evaluate("prompted.textContent") == "Press space to start."
    assert (posted(server, "key"), posted(server, "shown_again")) == (["Q"], [False])


def test_jatos_hands_out_lists_in_turn_to_people_who_start_together(ada, build, jatos, consent):
    build(SHOTS[:1], consent=consent)
    people = [ada, Participant(ada.page.context.new_page())]
    for person in people:  # Both have now read the same count.
        person.page.goto(jatos.new_run(PROLIFIC_PID="5f1e"))
        person.sees("I agree")
    for person in people:
        person.page.bring_to_front()  # A tab behind another gets a frame a second.
        person.page.click("text=I agree")
        sits(person)
        person.sees("have been saved")
    first, second = map(json.loads, jatos.bodies("resultData"))
    assert (first["list"], second["list"], second["list_from"]) == (0, 1, "server")
    assert (first["study"], first["sitting"] == second["sitting"]) == (second["study"], False)


def test_the_colours_are_swapped_in_half_of_the_scored_trials(tmp_path):
    stimuli = pd.concat([GOALS_ON_THE_SIDES[:1]] * 6).assign(
        stimulus=list("abcdef"), start_y=range(300, 306)
    )
    plan = plan_of(ballgym.experiment(tmp_path, stimuli))
    assert {each["swaps"][7:].count("1") for each in plan["lists"]} == {3}


# Saving


def test_jatos_gets_each_trial_once_however_slow_it_is(ada, build, jatos, tmp_path):
    build(SHOTS, upload="./unused", completion="/done")
    ada.page.add_init_script(HURRY)
    ada.page.goto(jatos.new_run(PROLIFIC_PID="5f1e"))
    ada.goes_on("to go on")
    answer(ada, "p")
    wait_for(lambda: jatos.received)
    jatos.answering.clear()
    for letter in "qp":
        ada.goes_on("for the next")
        answer(ada, letter)
    ada.goes_on("for the next")
    ada.sees("longer than usual")
    ada.page.wait_for_timeout(300)
    assert "Saving" in ada.sees("")
    assert ada.is_warned_on_leaving()
    jatos.answering.set()
    ada.page.click("text=Complete the study")
    ada.page.wait_for_url("**/done")
    assert jatos.bodies("end") == [""]
    (tmp_path / "jatos_results.txt").write_text("".join(jatos.bodies("resultData")))
    people = ballgym.load_people(tmp_path / "jatos_results.txt")
    rows = people.responses.sort_values("trial")
    assert (list(rows["response"]), set(rows["participant"])) == ([0, 1, 0], {"5f1e"})
    assert people.left_out == {}


def test_what_jatos_missed_is_sent_after_a_reload_and_a_survey_can_follow(ada, build, jatos):
    build(SHOTS[:2])
    jatos.status = 500
    ada.page.goto(jatos.new_run(components=2))
    ada.goes_on("to go on")
    with ada.page.expect_response("**/resultData"):
        answer(ada, "p")
    jatos.status = 200
    ada.page.reload()
    sits(ada)
    with ada.page.expect_response("**/next"):
        ada.page.click("text=Go on")
    rows = [json.loads(body) for body in jatos.bodies("resultData")]
    assert [(row["participant"], row["key"]) for row in rows] == [("jatos700", k) for k in "PQ"]


def test_a_failed_upload_is_not_thanked_for_and_loses_nothing(visit, server, tmp_path):
    server.status = 500
    ada = visit(SHOTS[:1], "?participant=p01", upload="./save", completion="./done")
    ada.goes_on("to go on")
    answer(ada, "q")
    file = ada.downloads(tmp_path / "data")
    assert "Thank you" not in ada.sees("have not been saved")
    assert (ada.page.locator("a").count(), ada.is_warned_on_leaving()) == (0, True)
    ada.page.click("button:text('It keeps failing')")
    assert file.name in ada.sees("does not have your answers")
    assert ada.page.get_attribute("a", "href") == "./done"
    server.status = 200
    ada.page.click("text=Try sending again")
    ada.sees("have been saved")
    assert not ada.is_warned_on_leaving()
    ada.page.reload()
    ada.sees("have been saved")
    assert server.received == [("/save", file.read_text())]


def test_datapipe_counts_people_and_stores_each_sitting_once(visit, datapipe, tmp_path):
    datapipe.condition, datapipe.status = 5, 504  # The file is stored, but the answer is lost.
    ada = visit(SHOTS[:1], "?participant=p01", datapipe="AbC123")
    sits(ada)
    ada.sees("have been saved")

    datapipe.condition, datapipe.status, datapipe.active = None, 201, False
    sits(visit(SHOTS[:1], "?participant=p02", datapipe="AbC123"))
    ada.sees("have not been saved")
    datapipe.active = True
    ada.page.click("text=Try sending again")
    ada.sees("have been saved")
    (tmp_path / "osf").mkdir()
    for name, text in datapipe.files.items():
        (tmp_path / "osf" / name).write_text(text)
    rows = ballgym.load_people(tmp_path / "osf").responses
    lists = rows[["participant", "list", "list_from"]].to_numpy().tolist()
    assert lists == [["p01", 5, "server"], ["p02", 2, "name"]]


def test_the_rows_record_consent_the_end_and_a_trial_that_was_shown_again(visit, consent, tmp_path):
    before = datetime.now(UTC).replace(microsecond=0)
    ada = visit(SHOTS[:2], "?participant=p01", consent=consent, practice=1)
    ada.page.click("text=I agree")
    assert "trial is practice" in ada.goes_on("to go on")
    answer(ada, "q")
    ada.goes_on("for the next")
    ada.goes_on("That was the practice")
    answer(ada, "q")
    ada.goes_on("for the next")
    ada.begins("Will it go")
    ada.page.reload()
    reminder = ada.goes_on("You have done 2 of 3")
    assert ("Press Q" in reminder, "practice" in reminder) == (True, False)
    answer(ada, "p")
    rows = pd.DataFrame(json.loads(ada.downloads(tmp_path).read_text()))
    assert list(rows["shown_again"]) == list(rows["finished"]) == [False, False, True]
    assert (list(rows["reloads"]), set(rows["format_version"])) == ([0, 0, 1], {2})
    ((agreed, started),) = set(zip(rows["consent_at"], rows["started_at"], strict=True))
    times = [before, *map(datetime.fromisoformat, (agreed, started)), datetime.now(UTC)]
    assert times == sorted(times)


def test_without_consent_nothing_is_kept_or_counted_and_the_run_ends(ada, build, jatos, consent):
    build(SHOTS, consent=consent)
    ada.page.goto(jatos.new_run())
    with ada.page.expect_response("**/abort?page=false"):
        ada.page.click("text=I do not agree")
    assert "return the study" in ada.sees("No answers were recorded")
    assert ada.page.evaluate("localStorage.length") == jatos.batch["version"] == 0
    assert len(jatos.received) == 1


# The participant's view


def test_a_phone_is_told_of_the_keyboard_before_consent(chromium, build, server, consent):
    build(SHOTS, consent=consent)
    phone = {"viewport": {"width": 390, "height": 700}, "is_mobile": True, "has_touch": True}
    with chromium.new_context(**phone) as context:
        ada = Participant(context.new_page())
        ada.page.goto(server.address)
        assert "I agree" not in ada.goes_on("needs a keyboard")
        ada.sees("I agree")


def test_no_trial_starts_in_a_window_that_is_too_small(visit):
    ada = visit(SHOTS[:1])
    ada.goes_on("to go on")
    ada.sees("to start")
    ada.page.set_viewport_size({"width": 400, "height": 300})
    ada.goes_on("make this window larger")
    ada.page.set_viewport_size({"width": 600, "height": 420})
    ada.page.wait_for_timeout(100)
    text = ada.sees("")
    assert ("to start" in text, "larger" in text) == (True, False)


def test_a_script_that_fails_to_load_leaves_a_message(ada, build, jatos):
    build(SHOTS)
    for name in ("jspsych.js", "experiment.js", "jatos.js", "initData"):
        jatos.broken = [name]
        ada.page.goto(jatos.new_run())
        ada.sees("Loading" if name == "experiment.js" else "The experiment could not be loaded")
        assert "reload the page" in ada.sees("could not be loaded")


def test_a_shortcut_is_no_answer_and_an_answer_is_kept_from_the_browser(visit, tmp_path):
    ada = visit(SHOTS[:1])
    ada.goes_on("to go on")
    ada.begins("Will it go")
    ada.page.evaluate("taken = []; onkeydown = (e) => taken.push([e.code, e.defaultPrevented]); 0")
    for key in ("Control+p", "Meta+p", "q"):
        ada.page.keyboard.press(key)
    taken = dict(ada.page.evaluate("taken"))
    assert (taken["KeyP"], taken["KeyQ"]) == (False, True)
    assert json.loads(ada.downloads(tmp_path).read_text())[0]["key"] == "Q"


# The files


def test_by_default_the_page_loads_the_pinned_release_and_checks_its_hash(jspsych, tmp_path):
    page = ballgym.experiment(tmp_path, SHOTS).page.read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha384((jspsych / JSPSYCH_SCRIPT).read_bytes()).digest())
    assert f'src="{JSPSYCH_ADDRESS}" integrity="sha384-{digest.decode()}"' in page
    assert re.findall(r"https?://[^\"]*", page) == [JSPSYCH_ADDRESS]


def test_sixteen_lists_show_every_stimulus_under_both_keys(tmp_path):
    plan = plan_of(ballgym.experiment(tmp_path))
    lists = plan["lists"][:16]
    shown = [(row, each["keys"][1]) for each in lists for row in each["order"]]
    scored = [pair for pair in shown if plan["trials"][str(pair[0])]["phase"] == "test"]
    assert len(scored) == len(set(scored)) == 2 * 384


def test_files_of_two_experiments_are_not_mixed(tmp_path):
    for name, stimuli in {"one": SHOTS, "two": SHOTS.assign(hole_size=90)}.items():
        plan = plan_of(ballgym.experiment(tmp_path / name, stimuli, practice=0))
        row = {
            "participant": name,
            "stimulus": "a",
            "response": 1,
            "sitting": name,
            **plan["parts"][0][0]["facts"],
        }
        row["stimulus_columns"] = plan["trials"]["0"]["columns"]
        (tmp_path / f"{name}.json").write_text(json.dumps([row]))
    with pytest.raises(InputError, match="different stimuli under the name 'a'"):
        ballgym.load_people(tmp_path)
    shutil.move(tmp_path / "two.json", tmp_path / "one")
    assert ballgym.load_people(tmp_path / "one").stimuli.hole_size == [90]  # Not stimuli.csv's.


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--completion", "javascript:alert(1)", "starts with https://"),
        ("--upload", "example.org/save", "starts with https://"),
        ("--datapipe", "https://example.org/AbC123", "give the experiment's ID"),
        ("--consent", "nowhere.txt", "give a plain text file"),
        ("--jspsych", __file__, "npm install jspsych@"),
        ("--length", 0, "length is 0"),
        ("--practice", -1, "practice is -1"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(option, value, message, cli, tmp_path):
    assert message in cli.error("experiment", "--out", tmp_path / "site", option, value)
    assert not list(tmp_path.iterdir())
