"""Over people in turn, a study balances its stimuli, its orders of blocks and its keys."""

from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ballgym
from ballgym.experiments.counterbalancing import LISTS, list_of_participant
from ballgym.experiments.study import load_study
from ballgym.papers import hamrick2015
from small_studies import shots, write_study


@settings(max_examples=25)
@given(
    sizes=st.lists(st.integers(1, 4), min_size=1, max_size=3),
    spare=st.integers(0, 3),
    versions=st.sampled_from([1, 2, 4]),
    order=st.sampled_from(["counterbalanced", "fixed", "between"]),
)
def test_paths_answers_and_conditions_are_balanced(sizes, spare, versions, order, tmp_path_factory):
    paths = sum(sizes) + 2 * spare + sum(sizes) % 2
    stimuli = shots(paths, versions)
    goes_in = stimuli["hole_y"].to_numpy() == 110
    size_of = {f"c{number}": size for number, size in enumerate(sizes)}
    blocks = [{"condition": name, "trials": size} for name, size in size_of.items()]
    study = load_study(write_study(tmp_path_factory.mktemp("study"), stimuli, *blocks, order=order))

    shown = Counter()
    for person in range(len(study.orders) * versions * paths):
        trials = study.scored_trials(person)
        assert len(set(trials.stimulus // versions)) == len(trials.stimulus)
        for condition in set(trials.condition):
            rows = trials.stimulus[trials.condition == condition]
            assert len(rows) == size_of[condition]
            assert abs(goes_in[rows].sum() - len(rows) / 2) <= 0.5
        shown.update(zip(trials.condition, trials.stimulus, strict=True))
    for condition in size_of:
        assert len({shown[condition, row] for row in range(len(stimuli))}) == 1


@pytest.mark.parametrize("size", [2, 3, 4, 5])
def test_each_block_stands_at_each_place_and_after_each_other_equally_often(size, tmp_path):
    study = load_study(write_study(tmp_path, shots(size, 1), *[{}] * size))
    orders = [study.scored_trials(person).condition for person in range(1, 1 + 2 * size)]
    places = Counter(pair for order in orders for pair in enumerate(order))
    neighbours = Counter(pair for order in orders for pair in pairwise(order))
    assert list(places.values()) == [2] * size**2
    assert list(neighbours.values()) == [2] * (size**2 - size)


@pytest.mark.parametrize("order", ["between", "counterbalanced"])
@pytest.mark.parametrize("size", [1, 2, 3, 4, 8])
def test_from_p1_on_every_two_rounds_cross_the_keys_with_the_orders(size, order, tmp_path):
    study = load_study(write_study(tmp_path, shots(8, 2), *[{}] * size, order=order))
    round_size = max(len(study.orders), 2)
    for first in range(1, LISTS, 2 * round_size):
        lists = [list_of_participant(number) for number in range(first, first + 2 * round_size)]
        pairings = {(number % round_size, study.swaps_keys(number)) for number in lists}
        assert len(pairings) == 2 * round_size


def test_eight_people_get_the_latin_square_of_the_2015_paper():
    table = hamrick2015.conditions().sample(frac=1, random_state=0)
    study = load_study(stimuli=ballgym.load_people("hamrick2015").stimuli.take(table.index))
    seen = []
    for person in range(8):
        rows = table.iloc[study.scored_trials(person).stimulus]
        assert rows["stimulus"].is_unique
        assert set(rows.groupby(["trial_type", "hole_size", "bounces"]).size()) == {2}
        seen += list(rows.index)
    assert sorted(seen) == list(range(384))


def test_half_of_the_control_trials_go_through_a_wide_hole():
    controls = load_study().task.procedure.controls
    assert list(controls.goes_in) == list(controls.hole_size >= 300) == [1, 1, 0, 0] * 2
