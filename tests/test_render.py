"""The pictures that an env renders."""

import gymnasium
import imageio_ffmpeg
import numpy as np
import pygame
import pytest

import ballgym
from ballgym.envs.observations import read_votes
from ballgym.envs.snapshots import take_snapshot
from ballgym.render.canvas import BALL
from ballgym.render.frame import frame_array
from ballgym.render.snapshot import FinalAnswer, Simulation, Snapshot
from ballgym.render.timeline import timeline_of
from ballgym.tasks.box.task import OCCLUDER
from ballgym.tasks.scene import BLUE, VERMILION, Choice, Scene
from support import ENV_IDS, python

SCENE = np.s_[54:548, 16:700]
PANEL = np.s_[54:548, 712:]
GREEN = (0, 150, 0)


def pixels_of(colour, frame):
    return (frame[SCENE] == colour).all(axis=2).sum()


def after_five_simulations(seed, model="default"):
    """Return a hole env, and its votes for "in" and for "miss"."""
    env = gymnasium.make("ballgym/Hole-v0", render_mode="rgb_array", model=model).unwrapped
    env.reset(seed=seed)
    for _ in range(5):
        observation, *_ = env.step(0)
    return env, *read_votes(observation)


def back_and_forth(*simulations, **rest):
    """Return a snapshot of a task whose ball goes to and fro for two minutes, with no occluder."""
    path = np.array([[20, 50], [180, 50]] * 40, float)
    scene = Scene(width=200, height=100, path=path, speed=100, visible_px=30)
    choices = (Choice("left", (200, 0, 200)), Choice("right", GREEN))
    return Snapshot(
        scene=scene, question="Which?", choices=choices, simulations=simulations, **rest
    )


def test_arrays_need_no_display_and_print_nothing():
    code = f"""
import gymnasium, ballgym
for env_id in {ENV_IDS}:
    env = gymnasium.make(env_id, render_mode="rgb_array")
    env.reset()
    env.step(0)
    assert env.render().shape == (650, 900, 3)
    env.close()
import pygame
assert not pygame.display.get_init()
"""
    result = python("-c", code)
    assert result.stdout == result.stderr == ""


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_rendering_never_changes_an_episode(env_id):
    drawn = gymnasium.make(env_id, render_mode="rgb_array")
    plain = gymnasium.make(env_id)
    for seed in (0, None, None):
        drawn.reset(seed=seed)
        plain.reset(seed=seed)
        for action in (0, 0, 1):
            drawn.render()
            np.testing.assert_equal(drawn.step(action), plain.step(action))
        drawn.render()


@pytest.mark.parametrize("model", ["default", "hamrick2015"])
def test_the_picture_shows_the_votes_that_the_agent_saw(model):
    for seed in range(8):
        env, votes_in, votes_miss = after_five_simulations(seed, model)
        simulations = take_snapshot(*env._core.locate(0)).simulations
        assert sum(simulation.vote == 1 for simulation in simulations) == votes_in
        frame = env.render()
        assert (pixels_of(BLUE, frame) > 0) == (votes_in > 0)
        assert (pixels_of(VERMILION, frame) > 0) == (votes_miss > 0)


def test_each_drawn_path_ends_where_its_simulation_did():
    env, *_ = after_five_simulations(seed=0)
    simulations = take_snapshot(*env._core.locate(0)).simulations
    ends = [simulation.path[-1, 1] for simulation in simulations]
    assert len(ends) == 5
    assert ends == [simulation.end_y for simulation in simulations]


def test_the_true_ball_is_shown_only_after_the_answer():
    env, *_ = after_five_simulations(seed=0)
    hidden = env.render()
    env.step(1)
    revealed = env.render()
    assert pixels_of(BALL, hidden) == 0 < pixels_of(BALL, revealed)
    assert pixels_of(OCCLUDER, hidden) > 50_000 > pixels_of(OCCLUDER, revealed)


def test_a_ball_with_no_occluder_freezes_in_view():
    assert pixels_of(BALL, frame_array([back_and_forth().last_moment()])) > 0


def test_vector_envs_render_each_env():
    vector = gymnasium.make_vec("ballgym/Hole-v0", 2, render_mode="rgb_array")
    sb3 = ballgym.make_sb3_vec_env("ballgym/Hole-v0", 2, seed=0, render_mode="rgb_array")
    vector.reset(seed=0)
    sb3.reset()
    first, second = vector.render()
    np.testing.assert_array_equal([first, second], sb3.get_images())
    assert (first != second).any()


def test_gymnasium_records_a_video(tmp_path):
    env = gymnasium.make("ballgym/Catch-v0", render_mode="rgb_array")
    folder = tmp_path / "videos"
    with gymnasium.wrappers.RecordVideo(env, str(folder), disable_logger=True) as recorder:
        recorder.reset(seed=0)
        for action in (0, 0, 1):
            recorder.step(action)
    (video,) = folder.glob("*.mp4")
    frames, _ = imageio_ffmpeg.count_frames_and_secs(str(video))
    assert frames == 4


def test_more_evidence_is_drawn_higher_in_the_panel():
    def row_of_the_mark(evidence):
        simulation = Simulation(vote=1, evidence=evidence)
        snapshot = back_and_forth(simulation, thresholds={"left": [-np.inf]})
        panel = frame_array([snapshot.last_moment()])[PANEL]
        rows, _ = np.nonzero((panel == GREEN).all(axis=2))
        return rows.mean()

    assert row_of_the_mark(3) < row_of_the_mark(1) < row_of_the_mark(-2)


def test_a_true_path_of_minutes_is_shown_in_seconds():
    snapshot = back_and_forth(Simulation(vote=0, evidence=0), answer=FinalAnswer(1, True))
    timeline = timeline_of(snapshot)
    assert timeline.duration < 8
    assert timeline.at(timeline.duration).arrived


def test_plain_pygame_gets_a_message_with_the_fix(monkeypatch):
    monkeypatch.delattr(pygame, "IS_CE")
    with pytest.raises(ballgym.InputError, match="pip install pygame-ce"):
        frame_array([back_and_forth().last_moment()])


def aiming_env():
    env = gymnasium.make("ballgym/Catch-v0", aim=True, render_mode="rgb_array").unwrapped
    env.reset(seed=0)
    return env


def test_an_aimed_paddle_is_drawn_where_the_answer_put_it():
    env = aiming_env()
    env.step([-1, 0.9])
    env.step([1, -0.5])
    moment = take_snapshot(env._core, 0).last_moment()
    assert moment.paddle_y == moment.snapshot.answer.response == moment.snapshot.scene.height / 4


def test_an_arrow_marks_the_mean_wherever_the_agent_aims():
    env = aiming_env()
    env.step([-1, 0.9])
    observation, *_ = env.step([-1, -0.9])
    mean_place = observation[env.observation_names.index("paddle_y")]
    rows, _ = np.nonzero((env.render()[SCENE] == VERMILION).all(axis=2))
    assert rows.mean() == pytest.approx((mean_place + 1) / 2 * 494, abs=2)


@pytest.mark.parametrize(
    ("env_id", "observation"),
    [
        ("ballgym/Hole-v0", "samples"),
        ("ballgym/Hole-v0", "latest"),
        ("ballgym/Catch-v0", "samples"),
    ],
)
def test_the_picture_is_the_same_whatever_the_agent_observes(env_id, observation):
    frames = []
    for seen in (observation, "trajectory"):
        env = gymnasium.make(env_id, observation=seen, render_mode="rgb_array")
        env.reset(seed=0)
        for action in (0, 0, 0, 1):
            env.step(action)
        frames.append(env.render())
    np.testing.assert_array_equal(*frames)
