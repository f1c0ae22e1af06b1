import base64
import hashlib
import json
import re
import shutil
import subprocess

import filelock
import pandas as pd
import pytest

import ballgym
from ballgym import InputError
from ballgym.experiments.web import JSPSYCH_ADDRESS, JSPSYCH_SCRIPT, JSPSYCH_VERSION
from ballgym.render.canvas import BALL
from ballgym.tasks.box.pictures import OCCLUDER
from ballgym.tasks.red_green.pictures import RED_COLOUR
from browser import Participant, Server
from support import GOALS_ON_THE_SIDES

HOSTILE = "</script><img src=x onerror=alert(1)>{{7*7}}"
# Quick shots: "a" goes in, and the others miss.
SHOTS = pd.DataFrame(
    {"stimulus": ["a", "007", HOSTILE], "start_y": [300, 100, 500], "start_x": 850}
).assign(heading_deg=180, wall_x=400, speed=2000, visible_s=0.1, hole_y=300, hole_size=100)
MOCK_JATOS = """
window.jatos = {
  onLoad: (start) => setTimeout(() => {
    Object.assign(jatos, {urlQueryParameters: {PROLIFIC_PID: "5f1e"}, studyResultId: "2"});
    start();
  }, 20),
  submitResultData: (body) =>
    fetch("resultData", {method: "POST", body}).then((reply) => reply.ok || Promise.reject()),
  endStudyAndRedirect: (address) => (location = address),
};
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
def visit(tab, server, jspsych, tmp_path):
    """Write an experiment and open it. It may raise no error, and ask nothing of another server."""

    def begin(stimuli, query="", **options):
        options = {"practice": 0, "jspsych": jspsych} | options
        ballgym.experiment(tmp_path / "site", stimuli, **options)
        participant = Participant(tab)
        tab.goto(f"{server.address}/index.html{query}")
        return participant

    yield begin
    assert tab.errors == []
    assert all(each.removeprefix("blob:").startswith(server.address) for each in tab.requests)


def answer(participant, letter, delay_s=0.1, code=None):
    participant.presses(letter, participant.begins("Will it go") + delay_s, code)
    return participant.sees("for the next")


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
    ada.goes_on("Press Q for red")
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
    people = ballgym.load_people(ada.downloads(tmp_path / "data").parent)
    assert (people.task, people.responses["response"][0]) == ("catch", pytest.approx(320, abs=2))


def test_a_reload_and_a_failed_upload_lose_nothing(visit, server, tmp_path):
    ada = visit(SHOTS[:2], upload=f"{server.address}/save")
    ada.goes_on("to go on")
    answer(ada, "q")
    ada.page.reload()
    ada.goes_on("to go on")
    assert "2 of 2" in answer(ada, "p")
    server.status = 500
    file = ada.downloads(tmp_path / "data")
    assert "could not be sent" in ada.sees("Thank you")
    server.status = 200
    ada.page.click("text=Try sending again")
    ada.sees("have been saved")
    ada.page.reload()
    ada.sees("have been saved")
    assert server.received == [("/save", file.read_text())]
    rows = json.loads(file.read_text())
    assert [(row["key"], row["reloads"]) for row in rows] == [("Q", 0), ("P", 1)]

    ada.page.goto(f"{server.address}/index.html")  # The next person at this computer.
    ada.sees("to go on")


def test_jatos_gets_each_trial_and_its_export_is_read(visit, server, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/jatos.js").write_text(MOCK_JATOS)
    ada = visit(SHOTS[:2], upload="./unused", completion="./done")
    ada.goes_on("to go on")
    for letter in "pq":
        answer(ada, letter)
        ada.goes_on("for the next")
    ada.page.click("text=Complete the study")
    ada.page.wait_for_url("**/done")
    paths, bodies = zip(*server.received, strict=True)
    assert (set(paths), len(json.loads(bodies[0]))) == ({"/resultData"}, 1)
    (tmp_path / "jatos_results.txt").write_text("".join(bodies))
    rows = ballgym.load_people(tmp_path / "jatos_results.txt").responses.sort_values("trial")
    assert rows[["participant", "list", "response"]].to_numpy().tolist() == [
        ["5f1e", 2, 1],
        ["5f1e", 2, 0],
    ]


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


def test_without_consent_nothing_is_kept_or_sent(visit, server, tmp_path):
    (tmp_path / "consent.txt").write_text("May we?")
    ada = visit(SHOTS, consent=tmp_path / "consent.txt", upload="./save")
    ada.page.click("text=I do not agree")
    ada.sees("No answers were recorded")
    assert (ada.page.evaluate("localStorage.length"), server.received) == (0, [])


def test_by_default_the_page_loads_the_pinned_release_and_checks_its_hash(jspsych, tmp_path):
    page = ballgym.experiment(tmp_path, SHOTS).page.read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha384((jspsych / JSPSYCH_SCRIPT).read_bytes()).digest())
    assert f'src="{JSPSYCH_ADDRESS}" integrity="sha384-{digest.decode()}"' in page
    assert re.findall(r"https?://[^\"]*", page) == [JSPSYCH_ADDRESS]


def test_sixteen_lists_show_every_stimulus_under_both_keys(tmp_path):
    plan = plan_of(ballgym.experiment(tmp_path))
    lists = plan["lists"][:16]
    shown = [(row, each["keys"][1]) for each in lists for row in each["order"]]
    scored = [pair for pair in shown if plan["trials"][pair[0]]["phase"] == "test"]
    assert len(scored) == len(set(scored)) == 2 * 384


def test_files_of_two_experiments_are_not_mixed(tmp_path):
    for name, stimuli in {"one": SHOTS, "two": SHOTS.assign(hole_size=90)}.items():
        plan = plan_of(ballgym.experiment(tmp_path / name, stimuli, practice=0))
        row = {"participant": name, "stimulus": "a", "response": 1, **plan["facts"]}
        row["stimulus_columns"] = plan["trials"][0]["columns"]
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
        ("--consent", "nowhere.txt", "give a plain text file"),
        ("--jspsych", __file__, "npm install jspsych@"),
        ("--length", 0, "length is 0"),
        ("--practice", -1, "practice is -1"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(option, value, message, cli, tmp_path):
    assert message in cli.error("experiment", "--out", tmp_path / "site", option, value)
    assert not list(tmp_path.iterdir())
