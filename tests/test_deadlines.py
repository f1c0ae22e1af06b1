"""Deadlines are read like other times, and time-outs are found however they were logged."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ballgym import InputError, load_people
from lab_data import CLEAN, STIMULI, as_csv, assert_same_as_clean, load_saved, with_extra_rows

TIME_OUTS = [("timeout", 3000), (1, "too slow"), ("", ""), ("", 0), ("None", 99_000)]


def with_times(rt_ms):
    return pd.concat([CLEAN] * (len(rt_ms) // len(CLEAN))).assign(rt_ms=rt_ms)


@pytest.mark.parametrize("cells", TIME_OUTS, ids=str)
def test_a_time_out_is_a_trial_with_no_response_and_no_time(cells):
    people = load_people(with_extra_rows(cells).assign(cue="x"), STIMULI)
    assert_same_as_clean(people)
    assert people.left_out == {"time-out": 1}
    assert people.unscored[["response", "rt_ms"]].isna().all(axis=None)
    assert people.trials["cue"].tolist() == ["x"] * 21


@pytest.mark.parametrize("cells", TIME_OUTS, ids=str)
def test_a_time_out_on_an_unknown_stimulus_is_named_and_not_counted_as_one(cells):
    trials = with_extra_rows(cells)
    trials.loc[20, "stimulus"] = "hti"
    people = load_people(trials, STIMULI)
    assert len(people.trials) == 20
    assert "time-out" not in people.left_out
    assert "the stimulus file lacks their stimuli: 'hti'" in people.notes[0]


def test_a_row_with_nothing_but_a_name_needs_no_note(tmp_path):
    people = load_saved(tmp_path, as_csv() + "bo,,,\n")
    assert people.left_out == {"blank": 1}
    assert people.notes == ()


@pytest.mark.parametrize(
    ("header", "cell", "mapped"),
    [
        ("deadline_ms", "1500,0", {}),
        ("Deadline (s)", "1,5", {}),
        ("max", "1,500", {"deadline_s": "max"}),
    ],
)
def test_a_deadline_is_read_in_its_unit_and_a_blank_is_none(header, cell, mapped, tmp_path):
    text = as_csv(CLEAN.assign(**{header: [cell] * 10 + [""] * 10}), sep=";")
    people = load_saved(tmp_path, text, columns=mapped)
    assert people.trials["deadline_ms"].tolist() == [1500] * 10 + [np.inf] * 10


def test_only_some_of_the_joined_files_need_a_deadline(tmp_path):
    people = load_saved(tmp_path, as_csv(CLEAN[:10].assign(deadline_s=2)) + as_csv(CLEAN[10:]))
    assert people.trials["deadline_ms"].tolist() == [2000] * 10 + [np.inf] * 10


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ({"deadline_ms": 1.5}, "implausible in milli.*deadline_s=deadline_ms"),
        ({"deadline_s": 1500}, "implausible in seconds"),
        ({"deadline_ms": 700}, "row 7, .*the answer came long after"),
        ({"deadline_ms": "short"}, "is not a deadline"),
        ({"deadline": 2}, "no unit.*deadline_s=deadline"),
    ],
)
def test_a_doubtful_deadline_is_refused(column, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_saved(tmp_path, as_csv(with_extra_rows(("timeout", "")).assign(**column)))


@pytest.mark.parametrize("clock_step", [0.1, 1000 / 60, 100])
def test_a_pile_of_answers_at_the_longest_time_is_read_as_time_outs(clock_step):
    times = (np.random.default_rng(0).lognormal(6.8, 0.5, 400) / clock_step).round() * clock_step
    late = (times >= 1500).sum()
    people = load_people(with_times(times.clip(max=1500)), STIMULI, far_out=False)
    assert people.left_out == {"time-out": late}
    assert people.trials["response"].isna().sum() == late
    assert set(people.trials["deadline_ms"]) == {1500}
    assert f"{late} answers took exactly the longest time, 1500 ms" in people.notes[0]


@settings(max_examples=30)
@given(
    st.integers(0, 1000), st.sampled_from([1, 16, 100, 250, 1000]), st.sampled_from([1500, 9000])
)
def test_coarse_rounding_is_no_pile(seed, clock_step, deadline):
    times = np.random.default_rng(seed).lognormal(6.8, 0.5, 400)
    times = np.ceil(times[times < deadline][:200] / clock_step) * clock_step
    assert "time-out" not in load_people(with_times(times), STIMULI).left_out
