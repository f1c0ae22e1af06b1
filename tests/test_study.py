from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from ballgym import InputError
from ballgym.experiments.study import load_study
from ballgym.papers import hamrick2015

TWO_BLOCKS = """
stimuli = "s.csv"
[[block]]
condition = "speed"
instructions = "Hurry <b>, {yes}!"
deadline_s = 0.8
feedback = false
[[block]]
condition = "accuracy"
instructions = "Take your time."
"""


def shots(paths, versions):
    """Straight shots, of which every second goes in. A path's stimuli differ in their holes."""
    path, version = np.divmod(np.arange(paths * versions), versions)
    goes_in = (path + version) % 2 == 0
    return (
        pd.DataFrame({"stimulus": np.arange(len(path)), "start_y": 100 + path})
        .assign(start_x=850, heading_deg=180, wall_x=400, hole_size=100 + version)
        .assign(hole_y=np.where(goes_in, 110, 500))
    )


def study_of(folder, frame, *blocks, options=None, **keys):
    frame.to_csv(folder / "stimuli.csv", index=False)
    document = {"stimuli": "stimuli.csv", "block": list(blocks)} | keys
    (folder / "study.toml").write_text(tomli_w.dumps(document))
    return load_study(folder / "study.toml", **options or {})


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    sizes=st.lists(st.integers(1, 4), min_size=1, max_size=3),
    spare=st.integers(0, 3),
    versions=st.sampled_from([1, 2, 4]),
    order=st.sampled_from(["counterbalanced", "fixed", "between"]),
)
def test_paths_answers_and_conditions_are_balanced(sizes, spare, versions, order, tmp_path_factory):
    paths = sum(sizes) + 2 * spare + sum(sizes) % 2
    frame = shots(paths, versions)
    blocks = [{"condition": f"c{number}", "trials": size} for number, size in enumerate(sizes)]
    study = study_of(tmp_path_factory.mktemp("study"), frame, *blocks, order=order)
    shown, goes_in = Counter(), frame["hole_y"].to_numpy() == 110
    for person in range(len(study.orders) * versions * paths):
        trials = study.scored_trials(person)
        assert len(set(trials.stimulus // versions)) == len(trials.stimulus)
        for number in set(trials.block):
            own = trials.block == number
            (condition,) = set(trials.condition[own])
            assert own.sum() == sizes[int(condition[1])]
            assert abs(2 * goes_in[trials.stimulus[own]].sum() - own.sum()) <= 1
        shown.update(zip(trials.condition, trials.stimulus, strict=True))
    for block in blocks:
        assert len({shown[block["condition"], row] for row in range(len(frame))}) == 1


@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_each_block_stands_at_each_place_and_after_each_other_equally_often(size, tmp_path):
    study = study_of(tmp_path, shots(size, 1), *[{}] * size)
    orders = [study.scored_trials(person).condition for person in range(1, 1 + 2 * size)]
    places = Counter(pair for order in orders for pair in enumerate(order))
    follows = Counter(pair for order in orders for pair in pairwise(order))
    assert (list(places.values()), list(follows.values())) == (
        [2] * size**2,
        [2] * (size**2 - size),
    )


@pytest.mark.parametrize("order", ["between", "counterbalanced"])
@pytest.mark.parametrize("size", [2, 3, 4, 8])
def test_the_keys_cross_with_the_conditions_in_two_rounds_of_people(size, order, tmp_path):
    study = study_of(tmp_path, shots(8, 2), *[{}] * size, order=order)
    orders = len(study.orders)
    for first in range(0, 240, 2 * orders):
        people = range(first, first + 2 * orders)
        assert len({(n % orders, study.swaps_keys(n)) for n in people}) == 2 * orders


def test_blocks_may_share_a_condition(tmp_path):
    names = ["none", "1.1", "none"]
    study = study_of(tmp_path, shots(3, 1), *({"condition": name} for name in names))
    assert [block.condition for block in study.blocks] == names


def test_the_latin_square_is_the_papers():
    table = hamrick2015.conditions().sample(frac=1, random_state=0)
    study, seen = load_study(stimuli=hamrick2015.SOURCES[0].people().stimuli.take(table.index)), []
    for person in range(8):
        rows = table.iloc[study.scored_trials(person).stimulus]
        assert rows["stimulus"].is_unique
        assert set(rows.groupby(["trial_type", "hole_size", "bounces"]).size()) == {2}
        seen += list(rows.index)
    assert sorted(seen) == list(range(384))
    controls = study.task.procedure.controls
    assert list(controls.goes_in) == list(controls.hole_size >= 300) == [1, 1, 0, 0] * 2


def test_blocks_share_the_paths_that_are_left_or_repeat_them_if_asked(tmp_path):
    study = study_of(tmp_path, shots(10, 2), {"trials": 4, "deadline_s": 2}, {}, {}, order="fixed")
    trials = study.scored_trials(5)
    assert list(trials.block) == [1] * 4 + [2] * 3 + [3] * 3
    assert list(trials.deadline_s) == [2] * 4 + [np.inf] * 6
    trials = study_of(tmp_path, shots(3, 2), {}, {}, repeat_paths=True).scored_trials(0)
    assert sorted(trials.stimulus[:6]) == sorted(trials.stimulus[6:]) == list(range(6))


@pytest.mark.parametrize(("sep", "decimal", "pair"), [(",", ".", "1,2"), (";", ",", "1;2")])
def test_a_stimulus_files_own_columns_keep_their_values(sep, decimal, pair, tmp_path):
    own = {"load": [-0.5, 2], "pair": [pair] * 2, "code": ["12345678901234567891", "1"]}
    shots(2, 1).assign(**own).to_csv(tmp_path / "s.csv", index=False, sep=sep, decimal=decimal)
    assert load_study(stimuli=tmp_path / "s.csv").extras.to_dict("list") == own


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
        ({"block": [{"trials": 3}], "options": {"length": 2}}, "--length sets"),
        ({"options": {"trials": "hamrick2015"}}, "--trials sets"),
        ({"practice": 1, "options": {"practice": 2}}, "--practice sets"),
    ],
)
def test_a_mistake_in_the_file_is_named(keys, message, tmp_path):
    with pytest.raises(InputError, match=f"study.toml: .*{message}"):
        study_of(tmp_path, shots(4, 2), **keys)
