"""The drop task: its kernel against pymunk, its stimuli, its design, its pictures and its data."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ballgym
from ballgym import DropModel, InputError
from ballgym.experiments.screens import WINDOW_SIZE, Screens
from ballgym.papers.download import as_csv, digest_of
from ballgym.papers.sosa2025 import SOURCE
from ballgym.physics.noise import nearly_normal
from ballgym.physics.streams import Stream, Use
from ballgym.render.canvas import BALL, Canvas
from ballgym.tasks.drop.stimuli import DropStimuli, simulator
from ballgym.tasks.model_file import load_model
from ballgym.tasks.registry import get_task
from ballgym_agents import VoteRule
from support import SLIDE, drawn, example

TASK = get_task("drop")
DESIGN = TASK.designs["sosa2025"]
KEYS = Stream(0, "train").keys(Use.SAMPLES, 0, 4000)


@pytest.fixture(scope="module")
def folder(cache_of_the_tests):
    if not (folder := cache_of_the_tests / "sosa2025").is_dir():
        pytest.skip("set BALLGYM_CACHE to a folder that holds sosa2025")
    return folder


def in_pymunk(stimuli):
    model = example("pymunk_model.py")
    rows = stimuli.to_frame().itertuples()
    runs = [model.fall(row, model.world_of(row), (0, row.gravity)) for row in rows]
    return np.array([(vote, (len(path) - 1) / 60) for vote, path in runs]).T


def random_scenes(count):
    """Slides that may cross, under constants other than the default ones."""
    between = np.random.default_rng(0).uniform
    middles = between([200, 200], [600, 850], (count, 5, 2))
    reach = between([40, -90], [120, 90], (count, 5, 2))
    sides = np.tile([[10, 0, 10, 990], [790, 0, 790, 990]], (count, 1, 1))
    slides = np.dstack([middles - reach, middles + reach])
    return DropStimuli(
        {
            "start_x": between(250, 550, count),
            "radius": between(10, 30, count),
            "gravity": between(200, 900, count),
            "damping": between(0.4, 1, count),
            "elasticity": between(0, 0.9, count),
            "friction": between(0, 1.2, count),
            "inertia": between(1, 200, count),
            "start_y": 60,
            "floor_y": 988,
            "goal": ["250 940 550 980"] * count,
            "lines": np.concatenate([sides, slides], axis=1),
        }
    )


def test_the_kernel_is_pymunk_under_other_constants():
    stimuli = random_scenes(300)
    votes, seconds = in_pymunk(stimuli)
    assert 0.2 < (votes == 1).mean() < 0.8
    assert (stimuli.reaches_goal == (votes == 1)).mean() >= 0.97
    assert (abs(stimuli.true_duration_s - seconds) < 0.06)[votes != 0].mean() >= 0.9


def test_the_published_scenes_end_as_published_and_on_pymunks_step(folder):
    stimuli = ballgym.read_stimuli(folder / "stimuli.csv")
    assert (stimuli.without(["outcome"]).reaches_goal == (stimuli.outcome == "yes")).sum() == 106
    assert stimuli.true_duration_s == pytest.approx(in_pymunk(stimuli)[1], abs=0.001)


def test_the_authors_files_make_the_tables(folder):
    people = ballgym.load_people("sosa2025", where={"experiment": 2})
    assert (len(people.stimuli), len(people.responses) + len(people.unscored)) == (58, 7952)
    if (folder / "published").is_dir():
        assert digest_of(as_csv(SOURCE.read(folder / "published"))) == SOURCE.digest


def test_a_lean_towards_yes_gains_nothing_where_yes_is_always_right(folder):
    class AlwaysYes(VoteRule):
        def stop(self, yes, no, n):
            return n >= 0

        def answer(self, yes, no, n):
            return n >= 0

    people = ballgym.load_people("sosa2025", where={"experiment": 2})
    score = ballgym.score(AlwaysYes(), people)
    assert abs(score["log_likelihood_gain"]) < 0.03


@given(st.integers(0, 39), st.floats(0, 1), st.floats(0.1, 12))
def test_a_rollout_is_the_same_alone_among_others_and_step_by_step(row, tilt_sd, horizon_s):
    stimuli, model = random_scenes(40), DropModel(tilt_sd=tilt_sd, horizon_s=horizon_s)
    among = simulator(model, stimuli).samples(KEYS[:40], 3)[row, 0]
    alone = simulator(model, stimuli.take([row]))
    assert alone.samples(KEYS[row : row + 1], 1)[0, 0] == among
    (path,) = alone.paths(0, KEYS[row], 1)
    assert path[-1, 1] == among["end_y"]
    assert among["path_px"] == pytest.approx(np.hypot(*np.diff(path.T)).sum(), rel=0.05)
    assert among["duration_s"] < horizon_s + 1 / 59


def on_the_slide(**noise):
    model = replace(DropModel(start_sd=0, tilt_sd=0), **noise)
    return ballgym.simulate(SLIDE, 2000, model=model).iloc[0]


def test_with_no_noise_a_rollout_is_the_true_path():
    exact = on_the_slide()
    assert (exact.p_yes, exact.true_outcome) == (1, "yes")
    assert exact.mean_duration_s == pytest.approx(exact.true_duration_s)


@pytest.mark.parametrize("noise", [{"start_sd": 30}, {"tilt_sd": 0.3}])
def test_either_noise_splits_the_votes(noise):
    assert 0.1 < on_the_slide(**noise).p_yes < 0.9


def test_a_rollout_is_undecided_at_the_horizon():
    assert on_the_slide(horizon_s=0.5).p_undecided == 1


def test_the_believed_elasticity_is_the_true_one_times_the_ratio():
    dull = ballgym.simulate(SLIDE.assign(elasticity=0.2), 1).true_duration_s[0]
    assert on_the_slide(elasticity_ratio=0.25).mean_duration_s == pytest.approx(dull)
    assert dull != on_the_slide().true_duration_s


def test_the_noise_has_the_mean_and_sd_of_a_standard_normal():
    draws = nearly_normal(KEYS)
    assert (draws.mean(), draws.std()) == pytest.approx((0, 1), abs=0.04)


def test_a_model_file_keeps_the_model(tmp_path):
    ballgym.ModelFile(model := DropModel(tilt_sd=0.4)).write(tmp_path / "model.toml")
    assert load_model(tmp_path / "model.toml") == model == load_model({"tilt_sd": 0.4})


@pytest.mark.parametrize("lines", ["0 300 800 300", "100 200 400 400 400 400 700 200"])
def test_a_ball_that_comes_to_rest_votes_no(lines):
    table = ballgym.simulate(
        SLIDE.assign(lines=lines), 100, model=DropModel(tilt_sd=0, horizon_s=30)
    )
    assert (table.true_outcome[0], table.p_no[0]) == ("no", 1)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"lines": "1 2 3 4 5 6 5 6"}, r"line 2 \(5 6 5 6\) has no length"),
        ({"lines": "0 101 800 101"}, r"centre is inside line 1"),
        ({"lines": "1 2 3 4 " * 257}, "limit is 256"),
        ({"goal": "500 900 400 950"}, "no rectangle"),
        ({"goal": "300 90 500 120"}, "starts in the goal"),
        ({"goal": "360 601 440 640"}, "goal is below floor_y"),
        ({"floor_y": 50}, "below floor_y"),
        ({"lines": "0 300 800 300", "elasticity": 1, "damping": 1}, "still moving"),
    ],
)
def test_a_bad_scene_is_refused_by_name(change, words):
    with pytest.raises(InputError, match=f"'slide'.*{words}"):
        ballgym.read_stimuli(SLIDE.assign(**change))


def test_another_word_for_elasticity_is_not_passed_over():
    with pytest.raises(InputError, match="'restitution' looks like elasticity"):
        ballgym.read_stimuli(SLIDE.assign(restitution=0.1))


def test_the_design_is_balanced_and_nothing_seen_tells_the_answer():
    stimuli = drawn(4000, DESIGN).check()
    yes = stimuli.reaches_goal
    assert yes.mean() == pytest.approx(0.5, abs=0.025)
    for seen in TASK.observe(stimuli).values():
        assert abs(np.corrcoef(seen, yes)[0, 1]) < 0.05
    few = drawn(3, DESIGN).to_frame()
    assert few.equals(stimuli.take(slice(3)).to_frame())


def test_check_task_notices_a_ball_that_leaves_its_box_and_times_that_fall():
    def changed(change):
        scene = lambda self, stimulus: change(TASK.scene(stimulus))  # noqa: E731
        return type("Changed", (type(TASK),), {"scene": scene})

    ballgym.check_task(TASK)
    with pytest.raises(InputError, match="leaves the 800 by 500 box"):
        ballgym.check_task(changed(lambda scene: replace(scene, height=500)))
    with pytest.raises(InputError, match="times must rise"):
        ballgym.check_task(changed(lambda scene: replace(scene, times=-scene.times)))


class Straight(ballgym.Model):
    def sample(self, stimuli, n, rng):
        ends = rng.uniform(0, 800, (len(stimuli), n))
        paths = [[[(400, 100), (x, 900)] for x in row] for row in ends]
        return ballgym.Samples(vote=ends > 400, paths=paths)


def test_the_paths_of_a_users_model_reach_the_picture_with_their_own_votes():
    from ballgym.envs.single import BallEnv
    from ballgym.envs.snapshots import take_snapshot

    env = BallEnv(task="drop", model=Straight(), trials=SLIDE)
    env.reset(seed=0)
    env.reset()
    for _ in range(12):
        env.step(0)
    simulations = take_snapshot(env._core, 0).simulations
    ends = [simulation.path[1, 0] for simulation in simulations]
    assert [simulation.vote for simulation in simulations] == [np.sign(x - 400) for x in ends]
    assert len(set(ends)) == 12


class Player:
    """A window that notes where the ball is and how strong, and presses Q 0.75 s into its fall."""

    def __init__(self):
        self.canvas, self.now, self.balls = Canvas(pygame.Surface(WINDOW_SIZE)), 0.0, {}

    def flip(self):
        red, _, blue = np.array([self.canvas.surface.get_at((450, y))[:3] for y in range(300)]).T
        if (rows := np.flatnonzero(blue - red > 0.9 * max((blue - red).max(), 30))).size:
            self.balls[self.now] = rows.mean() / 0.65, (blue - red).max() / (BALL[2] - BALL[0])

    def events(self, wait_ms=0):
        self.now += 0.25 * bool(wait_ms)
        answers = self.balls and self.now == min(self.balls) + 0.75
        return [pygame.Event(pygame.KEYDOWN, key=pygame.K_q if answers else pygame.K_SPACE)]


def test_the_window_plays_the_fall_in_time_and_takes_a_key_during_it(tmp_path):
    player = Player()
    screens = Screens(player, TASK.procedure, lambda: player.now)
    ballgym.play(tmp_path, trials=SLIDE, practice=0, procedure=screens)
    row = pd.read_csv(tmp_path / "responses.csv").iloc[0]
    assert (row.response, row.rt_ms, row.correct) == (1, 750, 1)
    heights, strengths = np.transpose(list(player.balls.values())[:3])
    assert heights == pytest.approx([100, 108.5, 133.6], abs=2)
    assert strengths == pytest.approx(1 - np.array([0, 0.25, 0.5]) / 1.08, abs=0.02)
