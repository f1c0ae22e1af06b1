"""No falling ball passes through a line or the goal, however fast or small it is."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ballgym
from ballgym import DropModel
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.drop.stimuli import DropStimuli, simulator
from ballgym.tasks.registry import get_task

KEY = Stream(0, "train").keys(Use.SAMPLES, 0, 1)
EXACT = DropModel(start_sd=0, tilt_sd=0, horizon_s=5)
# Each bounce is noisy. The start is too, but never by enough to put the ball across a line.
NOISY = DropModel(start_sd=0.1, tilt_sd=0.5, horizon_s=5)

constants = st.fixed_dictionaries(
    {
        "gravity": st.sampled_from([980, 20_000]) | st.floats(300, 20_000),
        "radius": st.sampled_from([1, 10]) | st.floats(1, 100),
        "line_radius": st.sampled_from([0, 2]) | st.floats(0, 100),
        "damping": st.sampled_from([1, 0.6]),
        "elasticity": st.floats(0, 1),
        "friction": st.floats(0, 100),
        "inertia": st.floats(0.001, 1e9),
    }
)


def tall_scene(lines, goal="0 9900 10000 9950", **numbers):
    ball = {"start_x": 5000, "start_y": 250, "floor_y": 10_000, "width": 10_000, "height": 10_000}
    return DropStimuli(ball | numbers | {"goal": [goal], "lines": [lines]})


def votes(model, stimulus):
    return simulator(model, stimulus).samples(KEY, 4)["vote"]


def crosses_a_line(path, lines):
    """Whether some step of a path meets some line, by the sides on which their ends lie."""

    def side(start, end, point):
        along = end - start
        offset = point - start
        return along[..., 0] * offset[..., 1] - along[..., 1] * offset[..., 0]

    before = path[:-1, None].astype(float)
    after = path[1:, None].astype(float)
    first, second = lines[:, :2], lines[:, 2:]
    straddles_line = side(first, second, before) * side(first, second, after) < 0
    straddles_step = side(before, after, first) * side(before, after, second) < 0
    return (straddles_line & straddles_step).any()


def test_a_shelf_at_any_height_keeps_a_fast_ball_from_the_goal():
    heights = range(300, 900, 10)
    shelves = pd.DataFrame({"stimulus": heights, "lines": [f"0 {y} 800 {y}" for y in heights]})
    shelves = shelves.assign(start_x=400, start_y=50, floor_y=988, goal="300 940 500 986")
    model = DropModel(tilt_sd=0)
    table = ballgym.simulate(shelves.assign(gravity=980, radius=10), 20, model=model)
    assert set(table["true_outcome"]) == {"no"}
    assert (table["p_yes"] == 0).all()


@given(constants, st.floats(1000, 9000), st.floats(1, 3000), st.sampled_from([EXACT, NOISY]))
def test_no_ball_is_squeezed_out_of_a_wedge(numbers, tip_y, half_width, model):
    left, right = 4700 - half_width, 5310 + half_width
    funnel = [left, 250, 5003, tip_y, 5003, tip_y, right, 250]
    sides = [left, 250, left, -20_000, right, 250, right, -20_000]
    lid = [left, -20_000, right, -20_000]
    assert (votes(model, tall_scene(funnel + sides + lid, **numbers)) != 1).all()


@given(constants, st.floats(500, 5000), st.sampled_from([EXACT, NOISY]))
def test_no_ball_skips_a_thin_goal(numbers, goal_y, model):
    stimulus = tall_scene([0, 0, 1, 1], f"4990 {goal_y} 5010 {goal_y + 0.01}", **numbers)
    long_enough = DropModel(model.start_sd, model.tilt_sd, horizon_s=60)
    assert (votes(long_enough, stimulus) == 1).all()


@given(constants, st.integers(0, 10**6), st.sampled_from([EXACT, NOISY]))
def test_no_path_crosses_a_line_of_a_random_scene(numbers, seed, model):
    lines = np.random.default_rng(seed).uniform([4000, 500], [6000, 3000], (16, 2)).reshape(8, 4)
    for path in simulator(model, tall_scene(lines, **numbers)).paths(0, KEY[0], 2):
        assert not crosses_a_line(path, lines)


def test_a_ball_of_the_default_size_takes_whole_steps_of_12_px_as_in_pymunk():
    # An elastic ball in the published scenes reaches this speed by bouncing off two lines at once.
    scene = get_task("drop").scene(tall_scene([0, 1135, 10_000, 1135], damping=1))
    assert np.diff(scene.path[:, 1]).max() > 11.9
    assert np.diff(scene.times) == pytest.approx(1 / 60)


def test_a_true_ball_that_starts_between_two_close_lines_stays_between_them():
    stimulus = tall_scene([0, 246, 10_000, 246, 0, 256, 10_000, 256])
    heights = get_task("drop").scene(stimulus).path[:, 1]
    assert 246 < heights.min() <= heights.max() < 256


def test_a_fast_ball_bounces_on_time_and_to_the_height_that_its_elasticity_gives():
    numbers = {"gravity": 5000, "radius": 2, "line_radius": 0, "damping": 1, "elasticity": 0.5}
    scene = get_task("drop").scene(tall_scene([0, 8252, 10_000, 8252], **numbers))
    heights = scene.path[:, 1]
    bounce = np.argmax(np.diff(heights) < 0)
    assert scene.times[bounce] == pytest.approx(np.sqrt(2 * 8000 / 5000), abs=0.02)
    assert 8250 - heights[bounce:].min() == pytest.approx(0.5**2 * 8000, rel=0.03)


def test_a_perfectly_elastic_ball_in_a_closed_wedge_does_not_speed_up_without_end():
    # Bounces at the joints add energy. With no limit, this ball averages over 50 times as fast.
    joints = [(4900, 200), (4934, 867), (4969, 1533), (5003, 2200)]
    joints += [(5039, 1533), (5074, 867), (5110, 200)]
    wedge = np.hstack([joints[:-1], joints[1:]])
    lid = [0, 190, 10_000, 190]
    numbers = {"gravity": 20_000, "line_radius": 10, "damping": 1, "elasticity": 1, "friction": 0}
    stimulus = tall_scene(np.vstack([wedge, lid]), **numbers)
    sample = simulator(DropModel(0, 0, horizon_s=20), stimulus).samples(KEY, 1)[0, 0]
    top_speed_on_each_axis = np.sqrt(2 * 20_000 * 11_000)
    assert sample["path_px"] / sample["duration_s"] < np.sqrt(2) * top_speed_on_each_axis
