"""`trial` is each trial's place in its person's whole sequence, however the file counts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballgym import InputError, load_people
from lab_data import ANN, CLEAN, STIMULI, as_csv

# The clean times rise from row to row, so they tell the true order.
WHOLE_SEQUENCE = list(range(1, 11)) * 2
WITHIN_BLOCKS = [1, 2, 3, 4, 1, 2, 3, 4, 5, 6] * 2
BLOCKS = ([1] * 4 + [2] * 6) * 2
COUNTERBALANCED = [1] * 4 + [2] * 6 + [2] * 4 + [1] * 6
NAMED_BLOCKS = (["speed"] * 4 + ["accuracy"] * 6) * 2


def places(people):
    return people.responses.sort_values("rt_ms")["trial"].tolist()


@pytest.mark.parametrize("header", ["trial", "Trial", "trial_index", "Trial Number", "trialNr"])
def test_the_trial_numbers_are_found_under_their_usual_headers(header):
    people = load_people(CLEAN.assign(**{header: WHOLE_SEQUENCE})[::-1], STIMULI)
    assert places(people) == WHOLE_SEQUENCE
    assert people.notes == ()


def test_jspsychs_column_is_also_kept_under_its_own_name():
    people = load_people(CLEAN.assign(trial_index=WHOLE_SEQUENCE), STIMULI)
    assert people.responses["trial_index"].tolist() == people.responses["trial"].tolist()


@given(st.integers(0, 1000))
def test_numbers_that_start_again_count_on_through_numbered_blocks_in_shuffled_rows(seed):
    trials = CLEAN.assign(trial=WITHIN_BLOCKS, block=BLOCKS).sample(frac=1, random_state=seed)
    assert places(load_people(trials, STIMULI)) == WHOLE_SEQUENCE


def test_the_files_own_numbers_are_kept_and_a_note_says_how_they_were_joined():
    people = load_people(CLEAN.assign(trial=WITHIN_BLOCKS, block=BLOCKS), STIMULI)
    assert people.responses.sort_values("rt_ms")["file_trial"].tolist() == WITHIN_BLOCKS
    assert "in the order of 'block'" in people.notes[0]


def test_sessions_come_before_the_blocks_within_them():
    trials = CLEAN.assign(
        trial=[1, 2] * 10, block=[1, 1, 2, 2, 3, 3, 1, 1, 2, 2] * 2, session=([1] * 6 + [2] * 4) * 2
    )
    assert places(load_people(trials[::-1], STIMULI)) == WHOLE_SEQUENCE


def test_the_order_is_unknown_if_the_rows_and_the_blocks_numbers_disagree():
    people = load_people(CLEAN.assign(trial=WITHIN_BLOCKS, block=COUNTERBALANCED), STIMULI)
    assert "trial" not in people.responses
    assert "another order than that of 'block'" in people.notes[0]


@pytest.mark.parametrize("sorted_by", ["rt_ms", "block"])
@pytest.mark.parametrize(
    "clock",
    [
        {"time_elapsed": np.arange(20) * 1500},
        {"Timestamp": pd.date_range("2026-03-01 23:59:50", periods=20, freq="s").astype(str)},
    ],
)
def test_a_clock_gives_the_order_of_counterbalanced_blocks(clock, sorted_by):
    trials = CLEAN.assign(trial=WITHIN_BLOCKS, block=COUNTERBALANCED, **clock)
    people = load_people(trials.sort_values(sorted_by), STIMULI)
    assert places(people) == WHOLE_SEQUENCE
    assert f"in the order of {next(iter(clock))!r}" in people.notes[0]


@pytest.mark.parametrize(
    "onset",
    [np.subtract(WITHIN_BLOCKS, np.divide(BLOCKS, 10)), np.divide(1, BLOCKS), "late"],
    ids=["starts again", "constant in a block", "text"],
)
def test_a_column_that_does_not_run_through_the_blocks_is_no_clock(onset):
    people = load_people(CLEAN.assign(trial=WITHIN_BLOCKS, block=BLOCKS, onset=onset), STIMULI)
    assert places(people) == WHOLE_SEQUENCE
    assert "in the order of 'block'" in people.notes[0]


def test_the_names_of_a_persons_files_do_not_contradict_their_blocks(tmp_path):
    trials = ANN.assign(participant="ann", trial=WITHIN_BLOCKS[:10], block=BLOCKS[:10])
    (tmp_path / "speed.csv").write_text(as_csv(trials[:4]))
    (tmp_path / "accuracy.csv").write_text(as_csv(trials[4:]))
    assert places(load_people(tmp_path, STIMULI)) == WHOLE_SEQUENCE[:10]


def test_blocks_with_no_number_follow_the_order_of_the_rows():
    people = load_people(CLEAN.assign(trial=WITHIN_BLOCKS, block=NAMED_BLOCKS), STIMULI)
    assert places(people) == WHOLE_SEQUENCE
    assert "in the order of the rows" in people.notes[0]


def test_a_persons_files_follow_each_other(tmp_path):
    trials = ANN.assign(participant="ann", trial=WITHIN_BLOCKS[:10])
    (tmp_path / "day9.csv").write_text(as_csv(trials[:4]))
    (tmp_path / "day10.csv").write_text(as_csv(trials[4:]))
    assert places(load_people(tmp_path, STIMULI)) == WHOLE_SEQUENCE[:10]


def test_a_column_that_counts_through_is_preferred_to_one_that_starts_again():
    trials = CLEAN.assign(trial=WITHIN_BLOCKS, trial_index=WHOLE_SEQUENCE)[::-1]
    assert places(load_people(trials, STIMULI)) == WHOLE_SEQUENCE


@pytest.mark.parametrize("sorted_by", ["trial", "backwards"])
def test_no_order_is_made_up_for_rows_that_were_sorted(sorted_by):
    trials = CLEAN.assign(trial=[1, 2, 3, 4, 5] * 4, backwards=-np.arange(20))
    people = load_people(trials.sort_values(sorted_by), STIMULI)
    assert "trial" not in people.responses
    assert "the order of the trials is unknown" in people.notes[0]


def test_a_trial_that_was_repeated_at_once_is_no_new_block():
    numbers = [1, 2, 2, 3, 4, 5, 6, 7, 8, 9] * 2
    people = load_people(CLEAN.assign(trial=numbers), STIMULI)
    assert places(people) == numbers
    assert people.notes == ()


def test_time_outs_have_their_places_too():
    trials = CLEAN.assign(trial=WITHIN_BLOCKS, block=BLOCKS).astype({"response": object})
    trials.loc[5, "response"] = "timeout"
    assert load_people(trials, STIMULI).unscored["trial"].tolist() == [6]


def test_a_mapped_column_of_text_is_refused():
    with pytest.raises(InputError, match="not a trial's number"):
        load_people(CLEAN.assign(n="x"), STIMULI, columns={"trial": "n"})
