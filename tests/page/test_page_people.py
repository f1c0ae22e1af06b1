"""Who is sitting: names, lists, reloads and shared computers."""

import json
from datetime import UTC, datetime

import pandas as pd

from browser import Participant
from small_studies import QUICK_SHOTS
from support import GOALS_ON_THE_SIDES, wait_for

ONE_SHOT = QUICK_SHOTS[:1]
TWO_SHOTS = QUICK_SHOTS[:2]


def test_four_people_who_are_numbered_from_one_get_each_layout_of_the_keys_twice(visit, server):
    ada = visit(ONE_SHOT)
    says_yes_with_q = []
    for name in ("p1", "p2", "p3", "p4"):
        ada.page.goto(f"{server.address}/?participant={name}")
        says_yes_with_q.append("Press Q if you think that it will go" in ada.sees("to go on"))
    assert sum(says_yes_with_q) == 2


def test_a_placeholder_is_no_name(visit):
    ada = visit(ONE_SHOT)
    ada.sees("to go on")

    def name_in(text):
        visit_link = "text => { history.pushState(0, '', '?participant=' + text) }"
        ada.page.evaluate(visit_link, text)
        return ada.page.evaluate("givenName()")

    placeholders = "%caseNumber% %SURVEY_CODE% [ID] <id> undefined null {{%PROLIFIC_PID%}} $id"
    for placeholder in [*placeholders.split(), "anonymous-0123"]:
        assert name_in(placeholder) is None, placeholder
    for name in ("p07", "Nan", "nullah", "Zoë", "5f1e"):
        assert name_in(name) == name


def test_people_who_share_a_link_with_a_placeholder_are_different_people(visit, server):
    ada = visit(ONE_SHOT, "?participant=%caseNumber%", upload="./save")
    address = ada.page.url
    for _ in range(2):
        ada.sits()
        ada.sees("have been saved")
        assert ada.page.url == address  # So it can be passed on.
        ada.page.goto("about:blank")
        ada.page.goto(address)
    first, second = server.uploaded("sitting")
    assert first != second
    assert server.uploaded("participant") == [f"anonymous-{first}", f"anonymous-{second}"]


def test_a_sitting_belongs_to_one_site_study_and_session(ada, build, server):
    for site in ("one", "two"):
        build(ONE_SHOT, site, upload="./save")
    visits = [("one", "A", 1), ("two", "A", 1), ("one", "B", 1), ("one", "A", 2)]
    for site, study, session in visits:
        query = f"PROLIFIC_PID=5f1e&STUDY_ID={study}&SESSION_ID={session}"
        ada.page.goto(f"{server.address}/{site}/?{query}")
        ada.sits()
        ada.sees("have been saved")
    assert [path for path, _ in server.received] == [f"/{site}/save" for site, *_ in visits]
    assert len(set(server.uploaded("sitting"))) == 4
    first, other_site, other_study, other_session = server.uploaded("study")
    assert first == other_session
    assert len({first, other_site, other_study}) == 3


def test_a_site_that_is_rebuilt_starts_a_new_sitting(visit):
    ada = visit(ONE_SHOT, "?participant=p01", upload="./save")
    ada.sits()
    ada.sees("have been saved")
    visit(ONE_SHOT, "?participant=p01", upload="./elsewhere")
    assert "belongs to" not in ada.sees("to go on")


def test_a_named_link_says_whose_sitting_it_resumes(visit):
    ada = visit(TWO_SHOTS, "?participant=p07", upload="./save")
    assert "p07" not in ada.goes_on("to go on")
    ada.answers("q")
    ada.page.reload()
    assert "This sitting belongs to p07" in ada.sees("You have done 1 of 2")
    ada.sits()
    ada.sees("have been saved")
    ada.page.reload()
    assert "This sitting belongs to p07" in ada.sees("have been saved")


def test_someone_with_no_name_carries_on_after_a_reload(visit):
    ada = visit(TWO_SHOTS)
    ada.goes_on("to go on")
    ada.answers("q")
    ada.page.reload()
    ada.page.click("text=That was me")
    assert ada.sees("You have done 1 of 2").startswith("Will the ball go")


def test_starting_afresh_first_downloads_the_last_persons_unsent_answers(visit, server):
    ada = visit(TWO_SHOTS, upload="./save")
    ada.goes_on("to go on")
    ada.answers("q")
    ada.page.reload()
    ada.page.click("text=start afresh")
    ada.sees("The earlier answers have not been saved")
    ada.page.click("text=Go back")
    ada.page.click("text=start afresh")
    with ada.page.expect_download() as offered:
        ada.page.click("text=Download them")
    assert [row["key"] for row in json.loads(offered.value.path().read_text())] == ["Q"]

    ada.sits("pp")
    ada.sees("have been saved")
    ((_, upload),) = server.received
    assert [row["key"] for row in json.loads(upload)] == ["P", "P"]


def test_starting_afresh_sends_a_finished_sitting_that_had_failed_to_arrive(visit, server):
    server.status = 500
    ada = visit(ONE_SHOT, upload="./save")
    ada.sits("q")
    ada.sees("have not been saved")
    server.status = 200
    ada.page.reload()
    ada.page.click("text=start afresh")
    ada.sees("to go on")
    assert server.uploaded("key") == ["Q"]


def test_starting_afresh_gives_no_warning_of_a_sitting_that_was_downloaded(visit, tmp_path):
    ada = visit(ONE_SHOT)
    ada.goes_on("to go on")
    ada.answers("q")
    ada.downloads(tmp_path)
    ada.page.reload()
    ada.page.click("text=start afresh")
    assert ada.sees("to go on").startswith("Will the ball go")


def test_a_tab_that_another_has_replaced_runs_nothing(visit, server):
    ada = visit(GOALS_ON_THE_SIDES[:1], "?participant=p01", upload="./save")
    ada.goes_on("to go on")
    ada.sees("to start")
    ada.page.evaluate("window.prompted = document.querySelector('.prompt')")
    second_tab = Participant(ada.page.context.new_page())
    second_tab.page.goto(ada.page.url)
    ada.goes_on("open in another tab")
    second_tab.goes_on("to go on")
    second_tab.presses("q", second_tab.begins("Q: red") + 0.1)
    wait_for(lambda: server.received)
    assert ada.page.evaluate("prompted.textContent") == "Press space to start."
    assert server.uploaded("shown_again") == [False]


def test_the_rows_record_a_reload_and_the_trial_that_it_interrupted(visit, tmp_path):
    ada = visit(ONE_SHOT, "?participant=p01", practice=1)
    ada.sits("q")
    ada.goes_on("That was the practice")
    ada.begins("Will it go")
    ada.page.reload()
    reminder = ada.goes_on("You have done 1 of 2")
    assert "Press Q" in reminder
    assert "practice" not in reminder
    ada.goes_on("That was the practice")
    ada.answers("p")
    rows = pd.DataFrame(ada.downloads_rows(tmp_path))
    assert list(rows["reloads"]) == [0, 1]
    assert list(rows["shown_again"]) == [False, True]
    assert list(rows["finished"]) == [False, True]
    assert list(rows["format_version"]) == [2, 2]


def test_the_rows_record_when_the_person_agreed_and_began(visit, consent, tmp_path):
    before = datetime.now(UTC).replace(microsecond=0)
    ada = visit(ONE_SHOT, consent=consent)
    ada.page.click("text=I agree")
    ada.goes_on("to go on")
    ada.answers("q")
    (row,) = ada.downloads_rows(tmp_path)
    agreed = datetime.fromisoformat(row["consent_at"])
    started = datetime.fromisoformat(row["started_at"])
    assert before <= agreed <= started <= datetime.now(UTC)
