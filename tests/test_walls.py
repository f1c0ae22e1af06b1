"""The ball among rectangles: its exact path, and the kernel's noisy ones."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from ballgym.physics.samples import SAMPLE
from ballgym.physics.streams import Stream, child
from ballgym.physics.walls_kernel import roll_out, trace
from ballgym.tasks.models import InternalModel
from ballgym.tasks.red_green.simulation import simulator
from ballgym.tasks.red_green.stimuli import RedGreenStimuli
from ballgym.tasks.registry import get_task
from literal_walls import step_literally

AUTHORS = InternalModel(25, 20, 50_000, 25, horizon_s=50)
NO_NOISE = InternalModel(0, math.inf, math.inf, math.inf, horizon_s=50)
FAR_GOALS = [[-900, 0, -800, 10], [-700, 0, -600, 10]]


def keys(count):
    return child(np.array([7], np.uint64), np.arange(count))


def samples(model, stimuli, count):
    out = np.zeros((len(stimuli), count), SAMPLE)
    rows = np.arange(len(stimuli)).repeat(count)
    roll_out(
        simulator(model, stimuli).scenes, rows, keys(out.size), model.noise_table(), out.ravel()
    )
    return out


def scene(rectangles, x, y, heading, **numbers):
    numbers = {"start_x": x, "start_y": y, "heading_deg": heading, "visible_s": 1e-6} | numbers
    red, green, *walls = rectangles
    return RedGreenStimuli(numbers | {"red": [red], "green": [green], "walls": [walls]})


def fresh():
    return get_task("red-green").designs["smith2017"].episodes(Stream(0, "train"), 0, 400)


def clearance(points, stimuli):
    """How far a ball at each point is from each of one scene's rectangles, and from the box."""
    rectangles = stimuli.rectangles[0, : 2 + stimuli.wall_counts[0]]
    nearest = np.clip(points[:, None], rectangles[:, :2], rectangles[:, 2:])
    inside = np.minimum(points, np.array([stimuli.width[0], stimuli.height[0]]) - points).min(
        axis=1
    )
    distances = np.column_stack([np.linalg.norm(points[:, None] - nearest, axis=2), inside])
    return distances - stimuli.radius[0]


def along(corners):
    shares = np.linspace(0, 1, 60)[:, None, None]
    return (corners[:-1] + shares * np.diff(corners, axis=0)).reshape(-1, 2)


def test_a_ball_leaves_a_corner_as_its_mirror_image_about_the_line_to_its_centre():
    level_with_45_degrees = 300 - 20 / math.sqrt(2)
    corners = scene([*FAR_GOALS, [500, 300, 600, 400]], 100, level_with_45_degrees, 0).corners(0, 3)
    x = 500 - 20 / math.sqrt(2)
    np.testing.assert_allclose(corners[1:3], [[x, level_with_45_degrees], [x, 20]], atol=1e-6)


def test_every_true_path_of_the_experiment_is_a_billiard_path_to_a_goal(smith2017_stimuli):
    stimuli = smith2017_stimuli
    for row in np.flatnonzero(stimuli.visible_s):
        one = stimuli.take([row])
        corners = one.corners(0)
        assert clearance(along(corners), one).min() > -1e-6
        np.testing.assert_allclose(clearance(corners[1:-1], one)[:, 2:].min(axis=1), 0, atol=1e-6)
        assert abs(clearance(corners[-1:], one)[0, int(one.arrival.vote[0] < 0)]) < 1e-6
    chaotic = stimuli.scene[(stimuli.arrival.vote > 0) != stimuli.ends_in_red]
    assert len(set(chaotic)) <= 4


def test_with_no_noise_a_rollout_is_the_true_path():
    stimuli = fresh()
    stimuli = stimuli.take((stimuli.visible_s > 0) & (stimuli.true_bounces <= 8))
    rollouts = samples(NO_NOISE, stimuli, 1)[:, 0]
    np.testing.assert_array_equal(rollouts["vote"], stimuli.arrival.vote)
    np.testing.assert_array_equal(rollouts["bounces"], stimuli.true_bounces)
    np.testing.assert_allclose(rollouts["duration_s"], stimuli.true_duration_s, atol=0.005)


def test_the_authors_noise_gives_the_authors_predictions(smith2017_folder, smith2017_stimuli):
    if not (file := smith2017_folder / "authors_model.csv").is_file():
        pytest.skip("needs the authors' predictions, in smith2017/authors_model.csv")
    stimuli, theirs = smith2017_stimuli, pd.read_csv(file, index_col=0)
    theirs, ours = theirs.loc[stimuli.stimulus], samples(AUTHORS, stimuli, 1000)
    for values, column in [(ours["vote"] < 0, "p_green"), (ours["duration_s"], "mean_duration_s")]:
        assert np.corrcoef(values.mean(axis=1), theirs[column])[0, 1] > 0.99
        assert values.mean() == pytest.approx(theirs[column].mean(), rel=0.05)


GOALS = [[100, 250, 200, 350], [700, 20, 900, 120]]
OPEN = scene([*GOALS, [450, 380, 700, 500]], 420, 200, 60)
NARROW = [[60, 180, 760, 200], [60, 400, 760, 420], [740, 200, 760, 290], [740, 345, 760, 400]]


@pytest.mark.parametrize(
    ("stimulus", "model"),
    [
        (OPEN, AUTHORS),
        (OPEN.assign(visible_s=np.zeros(1)), replace(AUTHORS, heading_kappa=10, bounce_kappa=10)),
        (scene([*GOALS, *NARROW], 600, 300, 25), AUTHORS),
        (scene([*GOALS, *NARROW], 600, 300, 140), replace(NO_NOISE, drift_kappa=50_000)),
        (scene([*GOALS, *NARROW], 600, 300, 25), InternalModel(60, math.inf, 500, 1)),
    ],
)
def test_rollouts_are_distributed_as_the_literal_steppers(stimulus, model):
    model = replace(model, horizon_s=3)
    votes, bounces, seconds = step_literally(model, stimulus, 0, 3000)
    ours = samples(model, stimulus, 50_000)[0]
    for field, theirs in [("vote", votes), ("bounces", bounces), ("duration_s", seconds)]:
        assert ks_2samp(ours[field], theirs, method="asymp").statistic < 0.04


def test_a_rollout_depends_on_its_key_alone_and_trace_draws_it():
    stimuli, model = fresh(), replace(AUTHORS, horizon_s=5)
    scenes, noise, together = (
        simulator(model, stimuli).scenes,
        model.noise_table(),
        samples(model, stimuli, 1),
    )
    for row in range(0, len(stimuli), 7):
        alone, key = np.zeros(1, SAMPLE), keys(row + 1)[-1:]
        roll_out(scenes, np.array([row]), key, noise, alone)
        assert alone == together[row]
        path = trace(scenes[row : row + 1], key[0], noise)
        length = np.linalg.norm(np.diff(path, axis=0), axis=1).sum()
        assert length / 300 == pytest.approx(alone["duration_s"][0], abs=0.01)


def test_swapping_the_colours_swaps_the_votes_and_nothing_else():
    stimuli = fresh()
    swapped = get_task("red-green").mirror(stimuli)
    ours, mirrored = samples(AUTHORS, stimuli, 20), samples(AUTHORS, swapped, 20)
    mirrored["vote"] *= -1
    np.testing.assert_array_equal(ours, mirrored)
    np.testing.assert_array_equal(swapped.ends_in_red, ~stimuli.ends_in_red)


def test_the_horizon_only_cuts_rollouts_short():
    long, short = (samples(replace(AUTHORS, horizon_s=s), fresh(), 20) for s in (50, 2))
    in_time = long["duration_s"] < 1.99
    np.testing.assert_array_equal(short["vote"][in_time], long["vote"][in_time])
    late = short[long["duration_s"] > 2.01]
    assert set(late["vote"]) == {0}
    assert set(late["duration_s"]) == {2}


def test_a_ball_that_is_shut_in_is_never_seen_or_sent_outside():
    gap_too_narrow = [[500, 0, 501, 300], [500, 339, 501, 620]]
    shut_in = scene([[600, 0, 1000, 620], [0, 0, 20, 50], *gap_too_narrow], 479, 320, 0)
    votes = samples(InternalModel(200, 1, 1000, 1, horizon_s=20), shut_in, 20_000)["vote"]
    assert set(votes.ravel()) == {-1, 0}


@pytest.mark.parametrize("spare_px", [0.5, 2, 10])
@pytest.mark.parametrize("model", [AUTHORS, NO_NOISE])
def test_a_ball_gets_through_a_tight_gap(spare_px, model):
    goals = [[0, 0, 10, 620], [300, 0, 310, 620]]
    corridor = scene([*goals, [0, 0, 400, 280], [0, 320 + spare_px, 400, 620]], 150, 300.2, 30)
    assert samples(model, corridor, 200)["vote"].all()


@pytest.mark.parametrize("walls", [[], [[0, 0, 1000, 100], [0, 0, 100, 620]]])
def test_a_ball_comes_straight_back_out_of_a_corner(walls):
    cornered = scene([[400, 400, 500, 500], FAR_GOALS[1], *walls], 300, 300, 225)
    rollout = samples(NO_NOISE, cornered, 1)[0, 0]
    assert (rollout["vote"], rollout["bounces"]) == (1, 2) == (1, cornered.true_bounces[0])


def test_a_jammed_ball_is_undecided():
    jammed = scene([*FAR_GOALS, [0, 0, 1000, 280], [0, 320, 1000, 620]], 150, 300, 80)
    assert jammed.arrival.vote[0] == 0
    assert not samples(replace(AUTHORS, horizon_s=1), jammed, 5)["vote"].any()


# A coarse grid makes flush walls, exact corner shots and gaps of just one ball's width common.
grid = st.integers(0, 30).map(lambda n: 20.0 * n)
lengths = st.one_of(st.integers(0, 10).map(lambda n: 20.0 * n), st.floats(0, 200))
rectangle = st.builds(lambda x, y, w, h: [x, y, x + w, y + h], grid, grid, lengths, lengths)


@settings(max_examples=150)
@example([*FAR_GOALS, [0, 0, 300, 200], [300, 0, 600, 200]], 300, 400, 270, 20, NO_NOISE)
@given(
    st.lists(rectangle, min_size=2, max_size=14),
    grid.filter(bool),
    grid.filter(bool),
    st.one_of(st.sampled_from(range(0, 360, 45)), st.floats(0, 360)),
    st.sampled_from([1, 10, 20]),
    st.sampled_from([AUTHORS, NO_NOISE, InternalModel(100, 0, 3000, 0)]),
)
def test_no_ball_enters_a_wall_or_hangs(rectangles, x, y, heading, radius, model):
    stimulus = scene(rectangles, x, y, heading, radius=radius)
    assume(clearance(np.array([[x, y]]), stimulus).min() > 0.5)
    assert clearance(along(stimulus.corners(0, 5)), stimulus).min() > -1e-6

    model = replace(model, horizon_s=3)
    for key, rollout in zip(keys(3), samples(model, stimulus, 3)[0], strict=True):
        path = trace(simulator(model, stimulus).scenes, key, model.noise_table()).astype(float)
        assert clearance(along(np.vstack([[x, y], path])), stimulus).min() > -0.02
        travelled = np.linalg.norm(np.diff(path, axis=0), axis=1).sum()
        assert travelled >= 0.9 * 300 * rollout["duration_s"] - 1
        if rollout["vote"]:
            assert abs(clearance(path[-1:], stimulus)[0, int(rollout["vote"] < 0)]) < 0.02
        else:
            assert rollout["duration_s"] == 3


@given(st.floats(1, 20_000), st.floats(1, 500), st.floats(0, 360), st.sampled_from([0, 0.01, 5]))
def test_no_speed_takes_a_ball_through_a_thin_wall(speed, radius, heading, thickness):
    red_behind_the_wall = [9000, 0, 10_000, 10_000]
    wall = [7000, 0, 7000 + thickness, 10_000]
    box = {"width": 10_000, "height": 10_000, "speed": speed, "radius": radius}
    stimulus = scene([red_behind_the_wall, FAR_GOALS[1], wall], 6000, 5000, heading, **box)
    assert stimulus.arrival.vote[0] == 0
    assert not samples(AUTHORS, stimulus, 20)["vote"].any()


@given(st.floats(1, 20_000), st.floats(1, 500))
def test_no_speed_takes_a_ball_through_a_thin_goal(speed, radius):
    thin_red = [7000, 0, 7000, 10_000]
    green_behind_it = [9000, 0, 10_000, 10_000]
    box = {"width": 10_000, "height": 10_000, "speed": speed, "radius": radius}
    stimulus = scene([thin_red, green_behind_it], 6990 - radius, 5000, 0, **box)
    assert stimulus.arrival.vote[0] == 1
    assert (samples(AUTHORS, stimulus, 20)["vote"] >= 0).all()
