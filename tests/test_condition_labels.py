"""Conditions are found as users spell them, and keep the study's own order."""

import pytest

from ballgym import InputError, load_people
from lab_data import CLEAN, STIMULI

# The first row has "speed", and the first trial after sorting has "accuracy".
TOLD = CLEAN[::-1].assign(CONDITION=["speed", "accuracy"] * 10)


def test_words_are_in_the_order_in_which_they_first_appear():
    assert load_people(TOLD, STIMULI).labels("CONDITION") == ["speed", "accuracy"]


def test_numbers_rise():
    assert load_people(CLEAN.assign(load=[10, 2] * 10), STIMULI).labels("load") == ["2", "10"]


@pytest.mark.parametrize("names", [("easy", "hard"), (1, 2)])
def test_the_order_of_the_study_file_comes_before_any_other(names):
    trials = CLEAN.assign(condition=names * 10, condition_number=[2, 1] * 10)
    assert load_people(trials, STIMULI).labels("condition") == [str(names[1]), str(names[0])]


def test_choosing_some_trials_keeps_the_order():
    chosen = load_people(load_people(TOLD, STIMULI), where={"participant": "ann"})
    assert chosen.labels("CONDITION") == ["speed", "accuracy"]


def test_labels_that_differ_only_in_case_are_one_condition_in_its_commonest_spelling():
    trials = CLEAN.assign(told=["fast"] + ["Fast"] * 9 + ["slow"] * 10)
    assert load_people(trials, STIMULI).labels("told") == ["Fast", "slow"]


def test_a_column_is_found_in_any_letter_case():
    people = load_people(TOLD, STIMULI)
    assert people.find_column("condition") == "CONDITION"
    numbered = people.numbered("condition", ["speed", "accuracy"])
    assert (numbered["condition_index"] == (numbered["CONDITION"] == "accuracy")).all()


def test_an_unknown_column_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"cannot be 'told'.*CONDITION"):
        load_people(TOLD, STIMULI).labels("told")


def test_a_label_is_found_in_any_letter_case():
    assert load_people(TOLD, STIMULI).find_label("condition", "SPEED") == "speed"


def test_an_unknown_label_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"cannot be 'fast'.*speed, accuracy"):
        load_people(TOLD, STIMULI).find_label("condition", "fast")
