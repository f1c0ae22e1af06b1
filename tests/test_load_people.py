"""`load_people` pairs responses with their stimuli, chooses rows and takes means."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import ballgym
from ballgym import InputError
from support import drawn

NAMES = np.array(list("abcd"))
SHOWN = drawn(8).take(np.arange(4)).named(NAMES)
NOT_SHOWN = drawn(8).take(np.arange(4, 8)).named(NAMES)


@pytest.fixture
def folder(tmp_path):
    """A folder with responses and the stimuli that were shown."""
    folder = tmp_path / "data"
    folder.mkdir()
    ballgym.export("sprt:2", SHOWN, participants=2).responses.to_csv(folder / "responses.csv")
    ballgym.write_stimuli(SHOWN, folder / "stimuli.csv")
    return folder


@pytest.mark.parametrize("name", ["", "responses.csv"], ids=["folder", "file"])
def test_responses_are_not_paired_with_other_stimuli_than_their_folders(name, folder, tmp_path):
    ballgym.write_stimuli(NOT_SHOWN, tmp_path / "other.csv")
    with pytest.raises(InputError, match=r"other\.csv and another in .*stimuli\.csv"):
        ballgym.load_people(folder / name, tmp_path / "other.csv")


def test_a_folders_stimuli_may_be_given_again_rounded_reordered_and_grouped(folder):
    grouped = SHOWN.to_frame().round(3).assign(group=list("xxyy"))[::-1]
    assert len(set(ballgym.load_people(folder, grouped).stimuli.group_index)) == 2


def test_where_chooses_among_a_data_sets_trials_by_their_columns_and_their_stimuli():
    stimuli = drawn(8).to_frame().assign(group=list("xxxxyyyy"))
    rows = ballgym.export("sprt:2", stimuli, participants=4, deadline=1.2).responses
    rows = rows.assign(experiment=np.repeat([1, 2], 16))
    data_set = replace(ballgym.load_people(rows, stimuli), name="made up", deadline_s=1.2)
    in_group_y = np.arange(32) % 8 >= 4
    expected = ballgym.load_people(rows[(rows["experiment"] == 2) & in_group_y], stimuli)

    chosen = ballgym.load_people(data_set, where={"experiment": 2, "group!=": "x"})
    pd.testing.assert_frame_equal(chosen.trials, expected.trials)
    pd.testing.assert_frame_equal(chosen.means, expected.means)
    assert (chosen.name, chosen.deadline_s) == ("made up", 1.2)
    assert chosen.left_out == {"not chosen by --where": 24, **expected.left_out}


def test_where_is_refused_on_a_data_set_of_means():
    with pytest.raises(InputError, match="--where needs single trials"):
        ballgym.load_people("hamrick2015", where={"hole_size": 100})


def test_responses_to_a_data_sets_stimuli_have_its_design():
    rows = pd.DataFrame({"participant": "ann", "stimulus": ["12-close_in-100"], "response": 1})
    assert ballgym.load_people(rows, "hamrick2015").design == "hamrick2015"


def test_stimuli_with_no_trials_are_listed_as_unseen():
    rows = pd.DataFrame({"participant": "ann", "stimulus": list("abc"), "response": 1})
    people = ballgym.load_people(rows, SHOWN)
    assert people.unseen == ("d",)
    assert ballgym.load_people(people, where={"stimulus!=": "a"}).unseen == ("d", "a")


def test_a_slow_person_does_not_make_the_stimuli_that_they_saw_look_slow():
    stimuli = drawn(6).named(np.array(list("abcdef")))
    fast = pd.DataFrame({"participant": "fast", "stimulus": list("abcd"), "rt_ms": 500})
    slow = pd.DataFrame({"participant": "slow", "stimulus": list("cdef"), "rt_ms": 2000})
    rows = pd.concat([fast, slow], ignore_index=True).assign(response=1)
    np.testing.assert_allclose(ballgym.load_people(rows, stimuli).means["rt_ms"], 1000)
