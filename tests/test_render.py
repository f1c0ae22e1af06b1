from types import SimpleNamespace

import gymnasium
import imageio_ffmpeg
import numpy as np
import pygame
import pytest
from PIL import Image

import ballgym
from ballgym.commands.watch import finished_episodes
from ballgym.envs.observations import read_votes
from ballgym.envs.snapshots import take_snapshot
from ballgym.render import animation
from ballgym.render.canvas import BALL, Canvas
from ballgym.render.frame import frame_array
from ballgym.render.snapshot import FinalAnswer, Moment, Simulation, Snapshot
from ballgym.render.timeline import Timeline
from ballgym.tasks.box.task import OCCLUDER
from ballgym.tasks.scene import BLUE, VERMILION, Choice, Scene
from ballgym_agents.lineup import line_up
from ballgym_agents.loading import open_agent
from support import ENV_IDS, python


def episodes_of(agent):
    agents = line_up([open_agent(agent)], {}, 0)
    return finished_episodes(agents.players[0], agents.settings, 0)


def pixels_of(colour, frame):
    return (frame[54:548, 16:700] == colour).all(axis=2).sum()


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_arrays_need_no_display_and_print_nothing(env_id):
    code = (
        f"import gymnasium; env = gymnasium.make('ballgym:{env_id}', render_mode='rgb_array');"
        "env.reset(); env.step(0); assert env.render().shape == (650, 900, 3); env.close();"
        "import pygame; assert not pygame.display.get_init()"
    )
    result = python("-c", code)
    assert (result.stdout, result.stderr) == ("", "")


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_rendering_never_changes_an_episode(env_id):
    drawn, plain = gymnasium.make(env_id, render_mode="rgb_array"), gymnasium.make(env_id)
    for seed in (0, None, None):
        drawn.reset(seed=seed), plain.reset(seed=seed)
        for action in (0, 0, 1):
            drawn.render()
            np.testing.assert_equal(drawn.step(action), plain.step(action))
        drawn.render()


@pytest.mark.parametrize("model", ["default", "hamrick2015"])
def test_the_picture_shows_the_samples_that_voted_and_no_truth_before_the_answer(model):
    env = gymnasium.make("ballgym/Hole-v0", render_mode="rgb_array", model=model).unwrapped
    for seed in range(8):
        env.reset(seed=seed)
        votes_in, votes_miss = read_votes([env.step(0)[0] for _ in range(5)][-1])
        simulations = take_snapshot(*env._core.locate(0)).simulations
        assert sum(each.vote == 1 for each in simulations) == votes_in
        for each in simulations:
            assert each.path[-1, 1] == each.end_y if model == "default" else each.path is None
        hidden = env.render()
        assert (pixels_of(BLUE, hidden) > 0, pixels_of(VERMILION, hidden) > 0) == (
            votes_in > 0,
            votes_miss > 0,
        )
        env.step(1)
        revealed = env.render()
        assert pixels_of(BALL, hidden) == 0 < pixels_of(BALL, revealed)
        assert pixels_of(OCCLUDER, hidden) > 50_000 > pixels_of(OCCLUDER, revealed)


def test_vector_envs_render_each_env():
    vector = gymnasium.make_vec("ballgym/Hole-v0", 2, render_mode="rgb_array")
    sb3 = ballgym.make_sb3_vec_env("ballgym/Hole-v0", 2, seed=0, render_mode="rgb_array")
    vector.reset(seed=0), sb3.reset()
    np.testing.assert_array_equal(vector.render(), sb3.get_images())
    assert (vector.render()[0] != vector.render()[1]).any()


def test_gymnasium_records_a_video(tmp_path):
    env = gymnasium.make("ballgym/Catch-v0", render_mode="rgb_array")
    with gymnasium.wrappers.RecordVideo(
        env, str(tmp_path / "videos"), disable_logger=True
    ) as recorder:
        recorder.reset(seed=0)
        for action in (0, 0, 1):
            recorder.step(action)
    (video,) = (tmp_path / "videos").glob("*.mp4")
    assert imageio_ffmpeg.count_frames_and_secs(str(video))[0] == 4


def test_agents_side_by_side_meet_the_same_trials_and_samples():
    hasty, patient = (episodes_of(f"sprt:{t}") for t in (1, 3))
    for _, one, other in zip(range(10), hasty, patient, strict=False):
        assert (one.scene.path == other.scene.path).all()
        assert (one.simulations[0].path == other.simulations[0].path).all()
    # At the cap the majority answers, and a tie is "in".
    assert other.thresholds == {"in": [3] * 50 + [0], "miss": [-3] * 50 + [-1]}


def test_the_arrow_steps_a_simulation_at_a_time_and_space_goes_on(monkeypatch):
    right, space, leave = (
        [pygame.Event(pygame.KEYDOWN, key=k)] for k in (pygame.K_RIGHT, pygame.K_SPACE, pygame.K_q)
    )
    script, thoughts = iter([right, right, [], right, space, [], leave]), []
    monkeypatch.setattr(
        animation, "draw_frames", lambda _, each: thoughts.append(each[0].simulations_run)
    )
    window = SimpleNamespace(
        canvas=Canvas(pygame.Surface((9, 9))), flip=list, events=script.__next__
    )
    assert animation.play_in(window, zip(episodes_of("sprt:3"))) == 1
    assert thoughts[:-1] == [0, 0, 1, 1, 2, 2]
    assert thoughts[-1] > 2


def test_watch_writes_a_gif_and_an_mp4(tmp_path, cli):
    options = "--episodes", 1, "--scale", 0.4
    cli("watch", "sprt:1", "sprt:2", "--out", tmp_path / "pair.gif", *options)
    with Image.open(tmp_path / "pair.gif") as gif:
        assert (gif.size, gif.n_frames > 50) == ((720, 260), True)
    cli("watch", "precision:35", "--out", tmp_path / "catch.mp4", *options)
    assert imageio_ffmpeg.count_frames_and_secs(str(tmp_path / "catch.mp4"))[1] > 3
    assert ".gif or .mp4" in cli.error("watch", "sprt:1", "--out", tmp_path / "film.avi")


@pytest.mark.parametrize("variables", [{}, {"SDL_VIDEODRIVER": "dummy"}], ids=str)
def test_with_no_display_watch_and_play_say_so(variables, tmp_path):
    watching = python("-m", "ballgym", "watch", "sprt:2", status=2, **variables)
    playing = python("-m", "ballgym", "play", status=2, cwd=tmp_path, **variables)
    assert "no display" in watching.stderr
    assert "--out" in watching.stderr
    assert "no display" in playing.stderr
    assert not list(tmp_path.iterdir())


def own_task(*simulations, **rest):
    path = np.array([[20, 50], [180, 50]] * 40, float)
    scene = Scene(width=200, height=100, path=path, speed=100, visible_px=30)
    choices = Choice("left", (200, 0, 200)), Choice("right", (0, 150, 0))
    return Snapshot(
        scene=scene, question="Which?", choices=choices, simulations=simulations, **rest
    )


def test_the_panel_draws_the_evidence_that_it_is_given():
    def height_of_the_mark(evidence):
        snapshot = own_task(Simulation(vote=1, evidence=evidence), thresholds={"left": [-np.inf]})
        frame = frame_array([Moment.latest(snapshot)])
        assert pixels_of((0, 150, 0), frame) == 0 < pixels_of(BALL, frame)  # Frozen in view.
        return np.nonzero((frame[54:548, 712:] == (0, 150, 0)).all(axis=2))[0].mean()

    assert height_of_the_mark(3) < height_of_the_mark(1) < height_of_the_mark(-2)


def test_a_true_path_of_minutes_is_shown_in_seconds():
    timeline = Timeline(own_task(Simulation(vote=0, evidence=0), answer=FinalAnswer(1, True)))
    assert timeline.duration < 8
    assert timeline.at(timeline.duration).arrived


def test_plain_pygame_gets_a_message_with_the_fix(monkeypatch):
    monkeypatch.delattr(pygame, "IS_CE")
    with pytest.raises(ballgym.InputError, match="pip install pygame-ce"):
        frame_array([Moment.latest(own_task())])
