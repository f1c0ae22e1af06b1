"""Cells are read as the numbers or the text that they stand for, and are written safely."""

import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ballgym
from ballgym import InputError, load_people
from ballgym.tables.cells import label
from ballgym.tables.numbers import COMMA, POINT, readings
from ballgym.tables.writing import csv_text
from lab_data import CLEAN, IN_SECONDS, STIMULI, as_csv, assert_same_as_clean, load_saved


@given(st.floats(-1e7, 1e7), st.sampled_from(["", ","]))
def test_a_number_reads_the_same_with_either_decimal_mark(number, thousands_mark):
    with_point = f"{number:{thousands_mark}.2f}"
    with_comma = with_point.translate(str.maketrans(".,", ",."))
    assert readings(with_point)[POINT] == readings(with_comma)[COMMA] == round(number, 2)


def test_a_number_with_two_readings_is_not_guessed(tmp_path):
    text = "stimulus;start_x;start_y;heading_deg;wall_x;width\na;1,132;300;180;50;1200"
    (tmp_path / "stimuli.csv").write_text(text)
    with pytest.raises(InputError, match=r"row 2, column 'start_x': '1,132' could have a decimal"):
        ballgym.read_stimuli(tmp_path / "stimuli.csv")


@pytest.mark.parametrize(("delimiter", "trials"), [(";", CLEAN), (",", IN_SECONDS)])
def test_other_columns_are_numbers_by_the_files_own_decimal_mark(delimiter, trials, tmp_path):
    text = as_csv(trials.assign(dose=[0.5, 10.5] * 10), sep=delimiter, decimal=",")
    assert load_saved(tmp_path, text).responses["dose"].mean() == 5.5


def test_a_comma_is_text_in_a_table_that_has_no_decimal_commas():
    assert load_people(CLEAN.assign(pair="1,2"), STIMULI).labels("pair") == ["1,2"]


@pytest.mark.parametrize("odd_cell", ["1_2", "12345678901234567890", "True"])
def test_one_cell_that_is_no_plain_number_keeps_its_column_as_text(odd_cell, tmp_path):
    trials = pd.concat([CLEAN] * 60).assign(tag=["7", odd_cell] + ["7"] * 1198)
    assert set(load_saved(tmp_path, as_csv(trials)).responses["tag"]) == {"7", odd_cell}


def test_a_mapped_column_wins_and_its_namesake_is_kept_with_a_prefix(tmp_path):
    theirs = CLEAN.rename(columns={"rt_ms": "key.rt", "response": "Response"})
    theirs = theirs.assign(key_rt=1, response="x")
    mapped = {"rt_ms": "key.rt", "response": "Response"}
    people = load_saved(tmp_path, as_csv(theirs), columns=mapped)
    assert_same_as_clean(people)
    assert list(people.responses.columns[5:]) == ["key_rt", "file_response"]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "-x", "@SUM(A1)"])
def test_text_that_looks_like_a_formula_is_quoted_and_reads_back_the_same(text):
    written = pd.read_csv(io.StringIO(csv_text(pd.DataFrame({"name": [text]}))))
    assert written["name"].tolist() == [f"'{text}"]
    assert label(written["name"][0]) == text


def test_a_negative_number_among_text_stays_a_number():
    assert csv_text(pd.DataFrame({"offset": ["-1.5", "n/a"]})) == "offset\n-1.5\nn/a\n"
