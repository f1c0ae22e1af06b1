"""What comes before the trials: loading, consent, instructions, and the size of the window."""

import base64
import hashlib
import re

import ballgym
from ballgym.experiments.page_files import JSPSYCH_ADDRESS, JSPSYCH_SCRIPT
from browser import Participant
from small_studies import MARKUP, QUICK_SHOTS, write_study

ONE_SHOT = QUICK_SHOTS[:1]
TOO_SMALL = {"width": 400, "height": 300}
JUST_LARGE_ENOUGH = {"width": 600, "height": 420}


def test_the_consent_text_is_shown_as_it_was_typed(visit, consent):
    text = f"Größe €5\n\n{MARKUP}"
    consent.write_text(text, encoding="utf-16")
    assert text in visit(ONE_SHOT, consent=consent).sees("I agree")


def test_without_consent_nothing_is_kept_or_counted_and_the_run_ends(ada, build, jatos, consent):
    build(ONE_SHOT, consent=consent)
    ada.page.goto(jatos.new_run())
    with ada.page.expect_response("**/abort?page=false"):
        ada.page.click("text=I do not agree")
    assert "return the study" in ada.sees("No answers were recorded")
    assert ada.page.evaluate("localStorage.length") == 0
    assert jatos.batch["version"] == 0
    assert len(jatos.received) == 1


def test_a_consent_form_that_is_covered_takes_no_keys(visit, consent):
    ada = visit(ONE_SHOT, consent=consent)
    ada.page.focus("text=I agree")
    ada.page.set_viewport_size(TOO_SMALL)
    ada.sees("make this window larger")
    for key in ("Enter", "Tab", "Enter", "Space"):
        ada.page.keyboard.press(key)
    ada.page.set_viewport_size(JUST_LARGE_ENOUGH)
    ada.page.wait_for_selector("#too-small", state="hidden")
    assert "May we?" in ada.sees("")
    ada.page.click("text=I agree")
    ada.sees("to go on")


def test_no_trial_starts_in_a_window_that_is_too_small(visit):
    ada = visit(ONE_SHOT)
    ada.goes_on("to go on")
    ada.sees("to start")
    ada.page.set_viewport_size(TOO_SMALL)
    ada.goes_on("make this window larger")
    ada.page.set_viewport_size(JUST_LARGE_ENOUGH)
    ada.page.wait_for_selector("#too-small", state="hidden")
    ada.page.wait_for_timeout(100)
    assert "to start" in ada.sees("")


def test_long_instructions_say_that_more_follows_until_their_end_is_in_view(visit, tmp_path):
    ada = visit(None, study=write_study(tmp_path, ONE_SHOT, {"instructions": "Read on.\n" * 20}))
    assert "More follows" not in ada.goes_on("to go on")
    assert "Read on" in ada.goes_on("More follows")
    ada.page.wait_for_selector("#more-follows", state="hidden")
    assert ada.page.evaluate("scrollY") > 0
    ada.goes_on("Read on")
    assert "More follows" not in ada.sees("to start")


def test_a_phone_is_told_of_the_keyboard_before_consent(chromium, build, server, consent):
    build(ONE_SHOT, consent=consent)
    phone = {"viewport": {"width": 390, "height": 700}, "is_mobile": True, "has_touch": True}
    with chromium.new_context(**phone) as context:
        ada = Participant(context.new_page())
        ada.page.goto(server.address)
        assert "I agree" not in ada.goes_on("needs a keyboard")
        ada.sees("I agree")


def test_a_script_that_fails_to_load_leaves_a_message(ada, build, jatos):
    build(ONE_SHOT)
    for name in ("jspsych.js", "experiment.js", "jatos.js", "initData"):
        jatos.broken = [name]
        ada.page.goto(jatos.new_run())
        ada.sees("Loading" if name == "experiment.js" else "The experiment could not be loaded")
        assert "reload the page" in ada.sees("could not be loaded")


def test_by_default_the_page_loads_the_pinned_release_and_checks_its_hash(jspsych, tmp_path):
    page = ballgym.experiment(tmp_path, ONE_SHOT).page.read_text(encoding="utf-8")
    digest = hashlib.sha384((jspsych / JSPSYCH_SCRIPT).read_bytes()).digest()
    assert f'src="{JSPSYCH_ADDRESS}" integrity="sha384-{base64.b64encode(digest).decode()}"' in page
    assert re.findall(r"https?://[^\"]*", page) == [JSPSYCH_ADDRESS]
