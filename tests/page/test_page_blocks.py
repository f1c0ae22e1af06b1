"""Studies with blocks on the web page."""

import re

import numpy as np
import pandas as pd

import ballgym
from ballgym.experiments.study import load_study
from ballgym.render.canvas import BALL
from ballgym.tasks.red_green.task import RED_COLOUR
from small_studies import ACCURACY, QUICK_SHOTS, SPEED, UNHURRIED, WITHOUT_FEEDBACK, write_study
from support import GOALS_ON_THE_SIDES


def test_each_block_has_its_own_rules_also_after_a_reload(visit, tmp_path):
    stimuli = pd.concat([QUICK_SHOTS, QUICK_SHOTS[:1].assign(stimulus="d", start_y=310)])
    study = write_study(tmp_path, stimuli, SPEED, ACCURACY)
    ada = visit(None, "?list=1", study=study)
    ada.goes_on("to go on")
    assert "Take your time" in ada.goes_on("Block 1 of 2")
    for _ in range(2):
        assert "orrect" in ada.answers("q")
        ada.goes_on("for the next")
    ada.goes_on("Take a break")
    ada.goes_on("Block 2 of 2")
    assert "orrect" not in ada.answers("q")
    assert ada.pixels_of(BALL)["count"] == 0
    ada.page.reload()
    ada.page.click("text=That was me")
    ada.goes_on("You have done 3 of 4")
    assert "Hurry <b>, Q!" in ada.goes_on("Block 2 of 2")
    ada.begins("Will it go")
    ada.sees("Too slow")

    people = ballgym.load_people(ada.downloads(tmp_path / "data"))
    rows = pd.concat([people.responses, people.unscored]).sort_values("trial")
    assert list(rows["block"]) == [1, 1, 2, 2]
    assert list(rows["condition"]) == ["accuracy", "accuracy", "speed", "speed"]
    assert list(rows["deadline_ms"]) == [np.inf, np.inf, 800, 800]
    assert list(people.labels("condition")) == ["speed", "accuracy"]  # As in the study file.
    planned = load_study(study)
    planned_rows = planned.scored_trials(1).stimulus
    assert list(rows["stimulus"]) == list(planned.stimuli.stimulus[planned_rows])


def test_points_from_a_block_without_feedback_are_shown_only_at_the_end(visit, tmp_path):
    study = write_study(tmp_path, GOALS_ON_THE_SIDES, WITHOUT_FEEDBACK, UNHURRIED, order="fixed")
    ada = visit(None, "?participant=p01", study=study)

    def is_right_after(seconds):
        frozen_at = ada.begins("Q: red")
        swapped = ada.pixels_of(RED_COLOUR)["x"] > 0.5
        ada.presses("p" if swapped else "q", frozen_at + seconds)

    assert "You have 5 seconds" in ada.goes_on("After 4 seconds it earns none")
    ada.goes_on("Block 1 of 2")
    is_right_after(0.1)
    for words in ("for the next", "Take a break", "Points run out after 8 s"):
        ada.goes_on(words)
    assert re.search(r"\b0 points, 2 of 2", ada.sees("to start"))
    is_right_after(0.6)
    assert "100 points, 2 of 2" in ada.goes_on("for the next")
    ada.sees("You earned 200 points")


def test_a_stimulus_files_columns_are_recorded_and_replace_none_of_the_pages(visit, tmp_path):
    stimuli = QUICK_SHOTS[:1].assign(load=1.5, scale="big")
    ada = visit(None, study=write_study(tmp_path, stimuli, {}))
    ada.goes_on("to go on")
    ada.answers("q")
    (row,) = ada.downloads_rows(tmp_path)
    assert row["load"] == 1.5
    assert row["stimulus_scale"] == "big"

    of_the_page = row.keys() - {"stimulus", "load", "stimulus_scale", "stimulus_columns"}
    clashing = write_study(tmp_path, stimuli.assign(**dict.fromkeys(of_the_page, 1)), {})
    assert of_the_page.isdisjoint(load_study(clashing).extras)
