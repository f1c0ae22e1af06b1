"""`where` chooses the rows to read, and practice is never scored by accident."""

import pandas as pd
import pytest

import ballgym
from ballgym import InputError, load_people
from lab_data import CLEAN, STIMULI, assert_same_as_clean

TRIALS = CLEAN.assign(Screen=["ball", "Ball 2"] * 10, attempt=1.0)
OTHER_SCREENS = CLEAN.assign(stimulus="+", rt_ms="1,5", Screen=["fixation", "ball"] * 10, attempt=2)
ALL_SCREENS = pd.concat([TRIALS, OTHER_SCREENS])


def after_practice(column, practice, main):
    return pd.concat([CLEAN[:4].assign(**{column: practice}), CLEAN.assign(**{column: main})])


def test_rows_are_chosen_before_any_cell_is_judged():
    people = load_people(ALL_SCREENS, STIMULI, where={"screen": ["ball", "ball 2"], "attempt": 1})
    assert_same_as_clean(people)
    assert people.describe_left_out() == "20 rows not chosen by --where"


def test_the_command_line_takes_several_files_and_several_conditions(tmp_path, cli):
    for name, rows in ALL_SCREENS.groupby("participant"):
        rows.to_csv(tmp_path / f"{name}.csv")
    ballgym.write_stimuli(STIMULI, tmp_path / "s.csv")
    score = cli.json(
        *("score", "fixed:1", "--data", tmp_path / "ann.csv", "--data", tmp_path / "bo.csv"),
        *("--stimuli", tmp_path / "s.csv"),
        *("--where", "Screen=ball,Ball 2", "--where", "attempt=1", "--keep-far-out"),
    )
    assert score["n_responses"] == 20


def test_a_word_that_no_row_has_is_refused():
    with pytest.raises(InputError, match=r"no row has 'bob'.*'ann', 'bo'"):
        load_people(CLEAN, STIMULI, where={"participant": "ann,bob"})


@pytest.mark.parametrize("where", [{"dropped": "0,1"}, {"dropped!=": 1}])
def test_a_count_that_no_row_has_gets_only_a_note(where):
    people = load_people(CLEAN.assign(dropped=0), STIMULI, where=where)
    assert_same_as_clean(people)
    assert "no row has it" in people.notes[0]


def test_counts_that_choose_nothing_are_refused():
    with pytest.raises(InputError, match="no row has '1'"):
        load_people(CLEAN.assign(dropped=0), STIMULI, where={"dropped": "1,2"})


def test_an_unknown_column_is_refused():
    with pytest.raises(InputError, match="no column 'colour'"):
        load_people(CLEAN, STIMULI, where={"colour": "red"})


@pytest.mark.parametrize(
    ("column", "practice", "main"),
    [("phase", 1, 2), ("Running", "PracList", "TestList"), ("practice", "yes", "no")],
)
def test_a_labs_own_practice_is_refused_with_the_option_that_leaves_it_out(column, practice, main):
    trials = after_practice(column, practice, main)
    with pytest.raises(InputError, match=f"'{practice}', '{main}'.*--where \"{column}={main}\""):
        load_people(trials, STIMULI)
    assert_same_as_clean(load_people(trials, STIMULI, where={column: main}))


def test_blocks_that_are_not_like_practice_are_all_read():
    assert_same_as_clean(load_people(CLEAN.assign(block=["one", "two"] * 10), STIMULI))


def test_rows_marked_as_practice_are_left_out():
    assert_same_as_clean(load_people(after_practice("phase", "practice", "test"), STIMULI))


def test_where_can_ask_for_the_practice():
    trials = after_practice("phase", "practice", "test")
    assert len(load_people(trials, STIMULI, where={"phase": "practice"}).responses) == 4
