"""Times are read in their unit, and those that cannot be real are left out and counted."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ballgym
from ballgym import InputError, load_people
from ballgym.data.far_out import far_out_times
from lab_data import (
    CLEAN,
    IN_SECONDS,
    STIMULI,
    as_csv,
    assert_same_as_clean,
    load_saved,
    with_extra_rows,
)

DOUBTFUL_TIMES = {
    "no unit": (CLEAN.rename(columns={"rt_ms": "RT"}), "looks like response times.*rt_ms=RT"),
    "ms as seconds": (CLEAN.rename(columns={"rt_ms": "rt_s"}), "row 2, .*implausible in seconds"),
    "seconds as ms": (IN_SECONDS.set_axis(CLEAN.columns, axis=1), "implausible in milliseconds"),
    "one person in seconds": (CLEAN.assign(rt_ms=[0.8] * 10 + [800] * 10), "implausible in milli"),
    "some rows in seconds": (CLEAN.assign(rt_ms=[0.8, 800] * 10), "row 2, .*implausible"),
    "a word": (with_extra_rows((1, "slow")), "row 22, column 'rt_ms': 'slow' is not a time"),
    "other signs": (CLEAN.assign(rt_ms=CLEAN["rt_ms"] * ([1, 1, -1, -1] * 5)), "signed RT"),
}


@pytest.mark.parametrize("case", DOUBTFUL_TIMES)
def test_times_that_could_be_misread_are_refused(case, tmp_path):
    trials, message = DOUBTFUL_TIMES[case]
    with pytest.raises(InputError, match=message):
        load_saved(tmp_path, as_csv(trials))


def test_a_sign_that_repeats_the_answer_is_dropped():
    signs = np.where(CLEAN["response"], 1, -1)
    assert_same_as_clean(load_people(CLEAN.assign(rt_ms=CLEAN["rt_ms"] * signs), STIMULI))


@pytest.mark.parametrize(
    ("response", "rt_ms", "reason"),
    [
        ("timeout", 5000, "time-out"),
        ("", 700, "blank"),
        (1, "", "blank"),
        (1, "NA", "blank"),
        (1, 0, "zero or negative time"),
        (0, -999, "zero or negative time"),
        (1, 3, "far-out time"),
        (1, 90_000, "far-out time"),
    ],
)
def test_an_unusable_trial_is_left_out_and_counted(response, rt_ms, reason):
    people = load_people(with_extra_rows((response, rt_ms)), STIMULI)
    assert people.left_out == {reason: 1}
    assert_same_as_clean(people)


def test_the_counts_are_worded_as_counts_of_trials():
    people = load_people(with_extra_rows(("timeout", ""), ("timeout", ""), (1, 3)), STIMULI)
    assert people.describe_left_out() == "2 trials that timed out, 1 trial with a far-out time"


def test_a_declared_time_is_found_however_it_is_spelt(tmp_path):
    text = as_csv(IN_SECONDS, sep=";", decimal=",") + "bo;hit;1;2,500"
    assert_same_as_clean(load_saved(tmp_path, text, missing=[2.5]))


def test_data_with_no_times_still_score():
    stimuli = ballgym.draw_stimuli(6)
    untimed = ballgym.export("sprt:2", stimuli, participants=3).responses.drop(columns="rt_ms")
    score = ballgym.score("sprt:2", untimed[2:], stimuli, repeats=100)
    assert score["choice_r"] is not None
    assert score.why_null()["rt_r"] == "the data have no rt_ms or rt_s"


def test_far_out_times_stay_among_the_trials():
    people = load_people(with_extra_rows((1, 4), (1, 60_000)), STIMULI)
    assert people.unscored["rt_ms"].tolist() == [4, 60_000]
    assert len(people.trials) == 22


def test_far_out_times_are_scored_if_asked():
    people = load_people(with_extra_rows((1, 4), (1, 60_000)), STIMULI, far_out=False)
    assert len(people.responses) == 22


def test_a_slow_person_is_kept():
    slow = CLEAN[:10].assign(participant="cy", rt_ms=CLEAN["rt_ms"][:10] * 9)
    assert load_people(pd.concat([CLEAN, CLEAN, slow]), STIMULI).left_out == {}


def test_early_answers_are_kept_if_the_times_run_on_down_to_zero():
    early = CLEAN.assign(participant="di", rt_ms=[1, 4, 9, 12, 15, *range(30, 330, 20)])
    assert load_people(pd.concat([CLEAN, early]), STIMULI).left_out == {}


@given(st.integers(0, 1000), st.floats(1, 4))
def test_a_long_tail_is_kept_and_a_lapse_is_not(seed, slowness):
    generator = np.random.default_rng(seed)
    simulations = np.where(generator.random(400) < 0.7, 1, generator.geometric(0.15, 400))
    times = slowness * (300 + 250 * simulations) * generator.lognormal(0, 0.1, 400)
    far_out = far_out_times(np.append(times, 4 * times.max()), np.zeros(401, int))
    assert np.flatnonzero(far_out).tolist() == [400]


def test_a_few_wild_times_barely_move_a_score():
    clean = ballgym.export("sprt:2", participants=10, rt_noise=0.5).responses
    wild = clean.copy()
    wild.loc[::200, "rt_ms"] = 15
    wild.loc[100::200, "rt_ms"] = 60_000
    clean_score = ballgym.score("sprt:2", clean, "hamrick2015", repeats=200)
    wild_score = ballgym.score("sprt:2", wild, "hamrick2015", repeats=200)
    assert wild_score["rt_r"] == pytest.approx(clean_score["rt_r"], abs=0.01)
