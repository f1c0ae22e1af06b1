"""Reading a study file: its blocks, their lengths and instructions, and its mistakes."""

import numpy as np
import pytest

from ballgym import InputError
from ballgym.experiments.plan import StudyPlan
from ballgym.experiments.study import load_study
from small_studies import shots, write_study
from support import GOALS_ON_THE_SIDES


def test_blocks_may_share_a_condition(tmp_path):
    blocks = [{"condition": name} for name in ("none", "1.1", "none")]
    study = load_study(write_study(tmp_path, shots(3, 1), *blocks))
    assert [block.condition for block in study.blocks] == ["none", "1.1", "none"]
    assert study.conditions == ["none", "1.1"]


def test_blocks_with_no_length_share_the_paths_that_are_left(tmp_path):
    first = {"trials": 4, "deadline_s": 2}
    study = load_study(write_study(tmp_path, shots(10, 2), first, {}, {}, order="fixed"))
    trials = study.scored_trials(5)
    assert list(trials.block) == [1] * 4 + [2] * 3 + [3] * 3
    assert list(trials.deadline_s) == [2] * 4 + [np.inf] * 6


def test_with_repeated_paths_each_block_has_every_stimulus(tmp_path):
    study = load_study(write_study(tmp_path, shots(3, 2), {}, {}, repeat_paths=True))
    rows = study.scored_trials(0).stimulus
    assert sorted(rows[:6]) == sorted(rows[6:]) == list(range(6))


@pytest.mark.parametrize(
    ("keys", "length", "trials"),
    [({}, 3, 3), ({}, 7, 6), ({"repeat_paths": True}, 7, 6), ({"order": "between"}, 2, 2)],
)
def test_nobody_gets_more_trials_than_the_length(keys, length, trials, tmp_path):
    study = load_study(write_study(tmp_path, shots(10, 2), {}, {}, {}, **keys), length=length)
    assert len(study.scored_trials(0).stimulus) == trials


def test_a_length_that_leaves_a_block_no_trial_is_refused(tmp_path):
    with pytest.raises(InputError, match="length is 2, and each of the 3 blocks needs a trial"):
        load_study(write_study(tmp_path, shots(10, 2), {}, {}, {}), length=2)


def test_a_blocks_instructions_may_name_its_deadline_and_when_its_points_end(tmp_path):
    block = {"instructions": "You have {deadline_s} s, and points for {slow_s}.", "deadline_s": 5}
    plan = StudyPlan(load_study(write_study(tmp_path, GOALS_ON_THE_SIDES, block), practice=0))
    (part,) = plan.schedule(0).parts
    assert "You have 5 s, and points for 4." in part.rules


@pytest.mark.parametrize(("sep", "decimal", "pair"), [(",", ".", "1,2"), (";", ",", "1;2")])
def test_a_stimulus_files_own_columns_keep_their_values(sep, decimal, pair, tmp_path):
    extras = {"load": [-0.5, 2], "pair": [pair] * 2, "code": ["12345678901234567891", "1"]}
    shots(2, 1).assign(**extras).to_csv(tmp_path / "s.csv", index=False, sep=sep, decimal=decimal)
    assert load_study(stimuli=tmp_path / "s.csv").extras.to_dict("list") == extras


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"format_version": 2, "later": 1}, "format_version is 2"),
        ({"ordre": "fixed"}, "cannot be 'ordre'"),
        ({"order": "random"}, "order cannot be 'random'"),
        ({"stimuli": "none.csv"}, "no file .*none.csv"),
        ({"consent": "none.txt"}, "consent is"),
        ({"block": {"trials": 3}}, r"start with \[\[block\]\]"),
        ({"block": [{}, {"trails": 3}]}, "block 2: a key cannot be 'trails'"),
        *(
            ({"block": [{"condition": a}, {"condition": b}]}, f"block 2: .*'{b}'.* with '{a}'")
            for a, b in [("1.1", "1.10"), ("1", "01"), ("Fast", "fast")]
        ),
        *(({"block": [{"condition": x}]}, "block 1: .* as blank") for x in ("NA", "None", " ")),
        ({"block": [{"trials": "3"}]}, "block 1: trials is '3'"),
        ({"block": [{"feedback": "no"}]}, "block 1: feedback is 'no'; give true or false"),
        ({"block": [{"deadline_s": 1500}]}, "block 1: deadline_s is 1500"),
        ({"block": [{"trials": 3}, {"trials": 2}]}, "block 2: its trials need 2 of .* 1 are"),
        ({"block": [{"instructions": "Within {deadline_s} s."}]}, "block 1: .* it has none"),
        ({"block": [{"instructions": "Within {slow_s} s."}]}, "block 1: .* has no points"),
    ],
)
def test_a_mistake_in_the_file_is_named(keys, message, tmp_path):
    with pytest.raises(InputError, match=f"study.toml: .*{message}"):
        load_study(write_study(tmp_path, shots(4, 2), **keys))


@pytest.mark.parametrize(
    ("option", "value"), [("length", 2), ("trials", "hamrick2015"), ("practice", 2)]
)
def test_an_option_may_not_set_what_the_file_sets(option, value, tmp_path):
    study = write_study(tmp_path, shots(4, 2), {"trials": 3}, practice=1)
    with pytest.raises(InputError, match=f"--{option} sets what the file sets too"):
        load_study(study, **{option: value})
