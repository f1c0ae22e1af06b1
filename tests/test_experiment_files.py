"""What `experiment` writes and refuses. The page itself is run by the tests in page/."""

import json

import pandas as pd
import pytest

import ballgym
from small_studies import QUICK_SHOTS, data_of_page
from support import GOALS_ON_THE_SIDES, ROOT


def test_sixteen_lists_show_every_stimulus_under_both_keys(tmp_path):
    data = data_of_page(ballgym.experiment(tmp_path))
    shown = [
        (row, tuple(trial_list["keys"]))
        for trial_list in data["lists"][:16]
        for row in trial_list["order"]
        if data["trials"][str(row)]["phase"] == "test"
    ]
    assert len(shown) == len(set(shown)) == 2 * 384


def test_the_colours_are_swapped_in_half_of_the_scored_trials(tmp_path):
    stimuli = pd.concat([GOALS_ON_THE_SIDES[:1]] * 6)
    stimuli = stimuli.assign(stimulus=list("abcdef"), start_y=range(300, 306))
    data = data_of_page(ballgym.experiment(tmp_path, stimuli, practice=7))
    assert {trial_list["swaps"][7:].count("1") for trial_list in data["lists"]} == {3}


def test_a_sitting_is_read_with_its_own_stimuli_and_not_those_of_its_folder(tmp_path):
    ballgym.experiment(tmp_path / "one", QUICK_SHOTS)
    other = data_of_page(ballgym.experiment(tmp_path / "two", QUICK_SHOTS.assign(hole_size=90)))
    row = {"participant": "p1", "stimulus": "a", "response": 1, "sitting": "s", "task": "hole"}
    row["stimulus_columns"] = other["trials"]["0"]["columns"]
    (tmp_path / "one/sitting.json").write_text(json.dumps([row]))
    assert ballgym.load_people(tmp_path / "one").stimuli.hole_size == [90]


def test_a_users_task_gets_a_page_with_no_more_code(cli, tmp_path):
    task = f"{ROOT}/examples/own_task.py:Fence"
    assert cli.json("experiment", "--task", task, "--out", tmp_path)["scored_trials"] == 48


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
