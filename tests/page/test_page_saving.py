"""Where the web page's data go: to JATOS, to DataPipe, or to a lab's own server."""

import json

import ballgym
from browser import Participant
from small_studies import QUICK_SHOTS

ONE_SHOT = QUICK_SHOTS[:1]
# The page's timers run a thousand times as fast.
HURRY = """
const wait = setTimeout;
setTimeout = (call, ms) => wait(call, ms / 1000);
"""


def test_jatos_gets_each_trial_once_however_slow_it_is(ada, build, jatos, tmp_path):
    build(QUICK_SHOTS, upload="./unused", completion="/done")
    ada.page.add_init_script(HURRY)
    ada.page.goto(jatos.new_run(PROLIFIC_PID="5f1e"))
    jatos.answering.clear()
    ada.sits("pqp")
    ada.sees("longer than usual")
    assert ada.is_warned_on_leaving()
    jatos.answering.set()
    ada.page.click("text=Complete the study")
    ada.page.wait_for_url("**/done")
    assert jatos.bodies("end") == [""]

    (tmp_path / "jatos_results.txt").write_text("".join(jatos.bodies("resultData")))
    people = ballgym.load_people(tmp_path / "jatos_results.txt")
    assert list(people.responses.sort_values("trial")["response"]) == [0, 1, 0]
    assert set(people.responses["participant"]) == {"5f1e"}
    assert people.left_out == {}


def test_a_jatos_server_that_hangs_is_waited_for_once_and_not_for_each_trial(ada, build, jatos):
    build(QUICK_SHOTS)
    ada.page.goto(jatos.new_run())
    jatos.answering.clear()
    ada.sits("pqp")
    ada.sees("Saving your answers")
    jatos.status = 504
    jatos.answering.set()
    ada.sees("have not been saved")
    assert jatos.attempts == 1


def test_an_upload_that_hangs_is_waited_for_once(visit, server):
    server.answering.clear()
    ada = visit(ONE_SHOT, upload="./save")
    ada.sits()
    ada.sees("Saving your answers")
    server.status = 504
    server.answering.set()
    ada.sees("have not been saved")
    assert server.attempts == 1


def test_what_jatos_missed_is_sent_after_a_reload(ada, build, jatos):
    build(QUICK_SHOTS[:2])
    jatos.status = 500
    ada.page.goto(jatos.new_run())
    ada.goes_on("to go on")
    with ada.page.expect_response("**/resultData"):
        ada.answers("p")
    jatos.status = 200
    ada.page.reload()
    ada.sits("q")
    ada.sees("have been saved")
    rows = [json.loads(line) for line in "".join(jatos.bodies("resultData")).splitlines()]
    assert [row["key"] for row in rows] == ["P", "Q"]
    assert {row["participant"] for row in rows} == {"jatos700"}


def test_a_later_jatos_component_follows_the_last_page(ada, build, jatos):
    build(ONE_SHOT)
    ada.page.goto(jatos.new_run(components=2))
    ada.sits()
    with ada.page.expect_response("**/next"):
        ada.page.click("button:text('Go on')")
    assert jatos.bodies("next") == [""]


def test_jatos_hands_out_lists_in_turn_to_people_who_start_together(ada, build, jatos, consent):
    build(ONE_SHOT, consent=consent)
    people = [ada, Participant(ada.page.context.new_page())]
    for person in people:  # Both have now read the same count.
        person.page.goto(jatos.new_run(PROLIFIC_PID="5f1e"))
        person.sees("I agree")
    for person in people:
        person.page.bring_to_front()  # A tab behind another gets a frame a second.
        person.page.click("text=I agree")
        person.sits()
        person.sees("have been saved")
    first, second = map(json.loads, jatos.bodies("resultData"))
    assert (first["list"], second["list"]) == (0, 1)
    assert second["list_from"] == "server"
    assert first["study"] == second["study"]
    assert first["sitting"] != second["sitting"]


def test_after_a_failed_upload_the_completion_link_comes_only_past_a_warning(
    visit, server, tmp_path
):
    server.status = 500
    completion = "https://example.org/done?cc=A&b=1"
    ada = visit(ONE_SHOT, upload="./save", completion=completion)
    ada.goes_on("to go on")
    ada.answers("q")
    file = ada.downloads(tmp_path)
    assert "Thank you" not in ada.sees("have not been saved")
    assert ada.page.locator("a").count() == 0
    ada.page.click("button:text('It keeps failing')")
    assert file.name in ada.sees("does not have your answers")
    assert ada.page.get_attribute("a", "href") == completion


def test_a_failed_upload_can_be_tried_again_and_arrives_once(visit, server, tmp_path):
    server.status = 500
    ada = visit(ONE_SHOT, "?participant=p01", upload="./save")
    ada.goes_on("to go on")
    ada.answers("q")
    file = ada.downloads(tmp_path)
    assert ada.is_warned_on_leaving()
    server.status = 200
    ada.page.click("text=Try sending again")
    ada.sees("have been saved")
    assert not ada.is_warned_on_leaving()
    ada.page.reload()
    ada.sees("have been saved")
    assert server.received == [("/save", file.read_text())]


def test_datapipe_gives_the_list_and_a_file_whose_reply_was_lost_counts_as_saved(
    visit, datapipe, tmp_path
):
    datapipe.condition = 5
    datapipe.status = 504
    ada = visit(ONE_SHOT, "?participant=p01", datapipe="AbC123")
    ada.goes_on("to go on")
    with ada.page.expect_response(lambda reply: reply.status == 504):
        ada.answers("q")
    ada.page.wait_for_timeout(200)  # She reads the feedback, and the page the reply.
    ada.goes_on("for the next")
    ada.sees("have been saved")

    ((name, text),) = datapipe.files.items()
    (tmp_path / name).write_text(text)
    row = ballgym.load_people(tmp_path / name).responses.iloc[0]
    assert (row["list"], row["list_from"]) == (5, "server")


def test_a_datapipe_experiment_that_is_switched_off_loses_nothing(visit, datapipe):
    datapipe.condition = None
    datapipe.active = False
    ada = visit(ONE_SHOT, "?participant=p02", datapipe="AbC123")
    ada.sits()
    ada.sees("have not been saved")
    datapipe.active = True
    ada.page.click("text=Try sending again")
    ada.sees("have been saved")
    (text,) = datapipe.files.values()
    (row,) = json.loads(text)
    assert (row["list"], row["list_from"]) == (1, "name")
