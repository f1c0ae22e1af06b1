"""Answers are read under the labels that labs use, and doubtful ones are refused or named."""

import shlex

import numpy as np
import pandas as pd
import pytest

import ballgym
from ballgym import InputError, load_people
from lab_data import (
    ANN,
    BO,
    CLEAN,
    STIMULI,
    as_csv,
    assert_same_as_clean,
    load_saved,
    with_answers,
    with_extra_rows,
)

REVERSED = with_answers(yes=0, no=1)


@pytest.mark.parametrize(
    ("yes", "no"),
    [("YES", "No"), ("TRUE", "FALSE"), ("in", "miss"), (1, -1), (1.0, 0.0), ("y", "n")],
)
def test_the_usual_labels_need_no_option(yes, no, tmp_path):
    assert_same_as_clean(load_saved(tmp_path, as_csv(with_answers(yes, no))))


def test_a_labs_own_headers_and_codes_are_named_on_the_command_line(tmp_path, cli):
    theirs = with_extra_rows(("q", 9999), frame=with_answers("q", "p"))
    theirs.columns = ["Subj", "item", "key", "RT"]
    theirs.to_csv(tmp_path / "lab.tsv", sep="\t")
    ballgym.write_stimuli(STIMULI, tmp_path / "stimuli.csv")
    score = cli.json(
        *("score", "sprt:2", "--data", tmp_path / "lab.tsv", "--stimuli", tmp_path / "stimuli.csv"),
        *("--column", "participant=subj", "--column", "stimulus=item"),
        *("--column", "response=key", "--column", "rt_ms=RT"),
        *("--answers", "q,p", "--missing", "9999"),
    )
    assert score["left_out"] == {"declared missing": 1}
    assert score["n_responses"] == 20


def test_a_declared_answer_is_never_a_blank():
    assert_same_as_clean(load_people(with_answers("+", "-"), STIMULI, answers=("+", "-")))


@pytest.mark.parametrize(("no", "code"), [(0, 0), (-1, -1), (-1, 0), (0, -1)])
def test_a_missing_code_never_takes_an_answer_with_it(no, code):
    trials = with_extra_rows((code, code), frame=with_answers(1, no))
    people = load_people(trials, STIMULI, missing=[code])
    assert people.left_out == {"declared missing": 1}
    assert_same_as_clean(people)


@pytest.mark.parametrize("response", ["maybe", "-1", "2", "[1, 0]"])
def test_an_unknown_response_is_refused_with_its_row(response, tmp_path):
    with pytest.raises(InputError, match=r"row 22, column 'response': .* is an unknown response"):
        load_saved(tmp_path, as_csv(with_extra_rows((response, 700))))


def test_an_unknown_stimulus_is_refused_with_its_row(tmp_path):
    with pytest.raises(InputError, match="row 22, column 'stimulus': 'ghost' is not in the stim"):
        load_saved(tmp_path, as_csv() + "bo,ghost,1,700\n")


def test_a_file_with_no_answer_at_all_is_refused():
    with pytest.raises(InputError, match="no trial to score"):
        load_people(CLEAN.assign(response=""), STIMULI)


def test_people_far_below_chance_are_refused():
    with pytest.raises(InputError, match=r"far below chance.*--answers 0,1 or --answers 1,0"):
        load_people(REVERSED, STIMULI)


def test_named_labels_are_taken_at_their_word():
    assert_same_as_clean(load_people(REVERSED, STIMULI, answers=(0, 1)))
    assert len(load_people(REVERSED, STIMULI, answers=(1, 0)).responses) == 20


@pytest.mark.parametrize("p_in", [0.05, 0.5])
@pytest.mark.parametrize("seed", range(3))
def test_guessing_and_a_bias_are_not_below_chance(p_in, seed):
    mostly_hits = pd.concat([CLEAN] * 20).assign(stimulus=["hit"] * 360 + ["wide"] * 40)
    guesses = mostly_hits.assign(response=np.random.default_rng(seed).random(400) < p_in)
    assert len(load_people(guesses, STIMULI).responses) == 400


def test_someone_who_always_gives_one_answer_is_named_with_an_option_that_works(tmp_path, cli):
    always_in = pd.concat([BO, BO]).assign(response=1)
    for name, trials in {"ann": ANN, "bo": BO, "cy d": always_in}.items():
        (tmp_path / f"{name}.csv").write_text(as_csv(trials))
    ballgym.write_stimuli(STIMULI, tmp_path / "stimuli.csv")

    (note,) = load_people(tmp_path).notes
    assert note.startswith("'cy d' gave the same answer")
    options = shlex.split(note.partition(" pass ")[2].removesuffix("."))
    assert cli.json("score", "fixed:1", "--data", tmp_path, *options)["n_responses"] == 20


def test_one_answer_on_a_few_trials_is_no_cause_for_a_note():
    assert load_people(CLEAN[:4].assign(response=1), STIMULI).notes == ()


@pytest.mark.parametrize("stimulus", ["hit", "wide"])
def test_one_answer_to_one_kind_of_stimulus_is_no_cause_for_a_note(stimulus):
    trials = pd.concat([CLEAN] * 2).assign(stimulus=stimulus, response=1)
    assert load_people(trials, STIMULI).notes == ()
