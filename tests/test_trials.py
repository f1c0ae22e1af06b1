from itertools import islice
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ballgym import InputError, Stimuli, TrialSet, read_stimuli, write_stimuli
from ballgym.catalogue import BUILT_IN
from ballgym.envs.settings import load_trials
from ballgym.papers import hamrick2015
from ballgym.physics.streams import Stream
from ballgym.tasks.box.designs import SMITH_VUL2013
from ballgym.tasks.registry import all_tasks, get_task
from ballgym.tasks.stimuli import Column, shuffled_rounds
from support import STRAIGHT_SHOT, drawn


def shares(values):
    return pd.Series(values).value_counts(normalize=True).to_dict()


def test_the_2015_design_is_the_papers():
    trials = drawn(48_000).check()
    np.testing.assert_allclose(trials.path_px, 800)
    assert (trials.arrival.bounces == trials.true_bounces).all()
    assert (trials.start_x > trials.wall_x + 20).all()
    assert (abs(trials.true_y - 325) <= 225).all()
    offsets = np.round(abs(trials.true_y - trials.hole_y))
    cells = shares(list(zip(trials.true_bounces, trials.hole_size, offsets, strict=True)))
    holes = {100: (0, 25, 75, 225), 200: (0, 75, 125, 225)}
    expected = {(b, size, d): 1 / 24 for b in range(3) for size in holes for d in holes[size]}
    assert cells == pytest.approx(expected, abs=0.004)
    assert (trials.goes_in == (offsets < trials.hole_size / 2)).all()


def test_the_2013_design_is_the_papers():
    trials = drawn(18_000, SMITH_VUL2013).check()
    hidden = np.round(trials.path_px - trials.visible_px)
    cells = shares(list(zip(hidden, trials.true_bounces, strict=True)))
    assert cells == pytest.approx(
        {(d, b): 1 / 9 for d in (600, 800, 1000) for b in range(3)}, abs=0.01
    )
    assert (abs(trials.true_y - 450) <= 270).all()


def test_a_design_is_found_in_rounded_or_reconstructed_stimuli_and_not_in_random_ones():
    rounded = read_stimuli(
        pd.DataFrame(drawn(400).columns()).round({"start_y": 0, "heading_deg": 1})
    )
    assert len(set(rounded.trial_types())) == 5
    table, stimuli = hamrick2015.conditions(), hamrick2015.SOURCES[0].people().stimuli
    found = table.assign(found=stimuli.trial_types()).groupby(["trial_type", "hole_size"])["found"]
    assert (found.nunique() == 1).all()
    assert rounded.assign(hole_y=np.linspace(100, 550, 400)).trial_types() is None


def test_a_generated_trial_does_not_depend_on_the_batch():
    np.testing.assert_allclose(drawn(3).trajectory_columns, drawn(9000).trajectory_columns[:3])


def test_the_bundled_geometry_gives_the_published_answers_and_bounces():
    table, stimuli = hamrick2015.conditions(), hamrick2015.SOURCES[0].people().stimuli
    assert (stimuli.goes_in == table["goes_in"]).all()
    assert (stimuli.true_bounces == table["bounces"]).all()


@given(st.integers(1, 30), st.integers(0, 100), st.integers(1, 100))
def test_stimuli_come_in_whole_rounds_wherever_a_batch_starts(stimuli, first, count):
    stream = Stream(0, "train")
    order = shuffled_rounds(stimuli, stream, 0, 200 * stimuli)
    assert (np.sort(order.reshape(-1, stimuli)) == np.arange(stimuli)).all()
    assert (shuffled_rounds(stimuli, stream, first, count) == order[first : first + count]).all()


def test_a_stimulus_file_keeps_every_bit(tmp_path):
    trials = drawn(50)
    write_stimuli(trials, tmp_path / "stimuli.csv")
    again = read_stimuli(tmp_path / "stimuli.csv")
    assert (again.trajectory_columns == trials.trajectory_columns).all()
    assert (again.hole_y == trials.hole_y).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"start_x": 950},
            "start_x is 950, which puts the ball outside the box; give .* 10 to 890",
        ),
        ({"start_y": -4}, "start_y is -4, which puts the ball outside"),
        ({"hole_y": 630}, "hole_y is 630, which puts the hole off the wall; give .* 50 to 600"),
        ({"heading_deg": 90}, "heading_deg is 90, so the ball never arrives"),
        ({"start_x": 30}, "start_x is 30, which is behind the wall"),
        ({"start_x": 100}, "arrives while still in view"),
        ({"speed": 0}, "speed is 0"),
        ({"wall_x": np.nan}, "wall_x.*(nan|NaN)"),
        ({"hole_size": np.inf}, "hole_size.*inf"),
    ],
)
@pytest.mark.parametrize("as_table", [False, True])
def test_a_bad_stimulus_names_its_value_and_the_fix(change, message, as_table):
    columns = STRAIGHT_SHOT | {"stimulus": "s1", "hole_y": 300, "hole_size": 100} | change
    trials = pd.DataFrame([columns]) if as_table else TrialSet.from_columns(**columns)
    with pytest.raises(InputError, match=message):
        load_trials(trials, "hole")


def test_stimuli_need_their_own_names_and_whole_holes():
    row = STRAIGHT_SHOT | {"stimulus": "a"}
    with pytest.raises(InputError, match="'a' is listed 2 times"):
        read_stimuli(pd.DataFrame([row, row]))
    with pytest.raises(InputError, match="no column hole_size"):
        read_stimuli(pd.DataFrame([row | {"hole_y": 300}]))


@given(st.lists(st.integers(0, 5), min_size=1, max_size=6), st.integers(0, 6))
def test_shapes_survive_being_split_joined_and_written_as_text(counts, split):
    class Scenes(Stimuli):
        schema: ClassVar = {"lines": Column(shape="line", most=5), "speed": Column(default=3)}

    cells = [np.arange(4 * count) / 3 + row for row, count in enumerate(counts)]
    parts = [Scenes({"lines": part}) for part in (cells[:split], cells[split:]) if part]
    joined = parts[0].followed_by(parts[1:])
    for table in (joined, Scenes(joined.to_frame())):
        assert [row[np.isfinite(row)].tolist() for row in table.lines] == [*map(list, cells)]
        assert table.speed.tolist() == [3] * len(counts)


@pytest.mark.parametrize("task", list(islice(all_tasks(), len(BUILT_IN))), ids=str)
def test_a_built_in_task_draws_and_observes_as_a_users_does(task):
    one, again = (
        read_stimuli(task.draw_stimuli(5, np.random.default_rng(1)), task=task) for _ in range(2)
    )
    assert type(one) is task.table
    assert one.to_frame().equals(again.to_frame())
    assert list(task.observe(one)) == list(task.observations["trajectory"])


def test_a_files_extra_columns_follow_their_stimuli_and_are_no_columns_of_the_task():
    stimuli = drawn(3).with_extras({"note": ["a", "b", "c"]})
    changed = stimuli.take([2, 0]).assign(speed=300).followed_by([drawn(1)])
    assert changed.extras["note"].tolist() == ["c", "a", ""]
    assert "note" not in changed.to_frame()


def test_the_landing_zone_is_the_hole_or_the_range_that_catches():
    trial = TrialSet.from_columns(**STRAIGHT_SHOT, hole_y=200, hole_size=100)
    assert np.ravel(get_task("hole").landing_zone(trial)).tolist() == [150, 250]
    catching = np.ravel(get_task("catch").landing_zone(trial))
    assert catching == pytest.approx(trial.true_y + np.array([-60, 60]))
