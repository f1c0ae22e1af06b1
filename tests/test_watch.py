"""`watch`: the episodes that it shows, its keys, and its films."""

from itertools import islice
from types import SimpleNamespace

import imageio_ffmpeg
import numpy as np
import pygame
from PIL import Image

from ballgym.commands.watch import finished_episodes
from ballgym.envs.observations import View, read_samples
from ballgym.envs.settings import Settings
from ballgym.evaluation.player import Player
from ballgym.render import animation
from ballgym.render.canvas import Canvas
from ballgym.render.scene_grid import RIGHT
from ballgym.render.timeline import timeline_of
from ballgym_agents.loading import open_agent
from ballgym_agents.roster import make_roster

SMALL_FILM = ["--episodes", 1, "--scale", 0.4]


def episodes_of(agent, **keywords):
    roster = make_roster([open_agent(agent)], keywords, 0)
    return finished_episodes(roster.players[0], roster.settings, 0)


def test_agents_side_by_side_meet_the_same_trials_and_samples():
    pairs = zip(episodes_of("sprt:1"), episodes_of("sprt:3"), strict=True)
    for hasty, patient in islice(pairs, 10):
        np.testing.assert_array_equal(hasty.scene.path, patient.scene.path)
        np.testing.assert_array_equal(hasty.simulations[0].path, patient.simulations[0].path)


class AimsLowerAndLower:
    """An agent that simulates twice, and aims a quarter of the box lower with each sample."""

    def predict(self, observation, state, episode_start, deterministic):
        samples, _ = read_samples(observation)
        return np.column_stack([samples - 1.5, samples / 2 - 1]), None


def aimed_episodes():
    settings = Settings.of("catch", aim=True)
    return finished_episodes(Player("aims", AimsLowerAndLower(), View.of(settings)), settings, 0)


def test_after_each_sample_the_paddle_is_where_the_agent_then_aimed():
    for snapshot in islice(aimed_episodes(), 2):
        timeline = timeline_of(snapshot)
        height = snapshot.scene.height
        places = [timeline.at(stop).paddle_y for stop in timeline.stops]
        assert places == [None, height / 4, height / 2, snapshot.answer.response]


def test_an_agent_that_aims_meets_the_samples_of_a_rule_that_uses_the_mean():
    aimed = next(aimed_episodes()).last_moment()
    at_mean = next(episodes_of("fixed:2", task="catch")).last_moment()
    assert aimed.mean_beside_aim == at_mean.paddle_y != aimed.paddle_y
    assert at_mean.mean_beside_aim is None


def test_a_rules_thresholds_close_at_the_cap_where_a_tie_is_in():
    thresholds = next(episodes_of("sprt:3")).thresholds
    assert thresholds == {"in": [3] * 50 + [0], "miss": [-3] * 50 + [-1]}


def test_the_arrow_steps_a_simulation_at_a_time_and_space_goes_on(monkeypatch):
    right = [pygame.Event(pygame.KEYDOWN, key=pygame.K_RIGHT)]
    space = [pygame.Event(pygame.KEYDOWN, key=pygame.K_SPACE)]
    leave = [pygame.Event(pygame.KEYDOWN, key=pygame.K_q)]
    script = iter([right, right, [], right, space, [], leave])
    canvas = Canvas(pygame.Surface((9, 9)))
    window = SimpleNamespace(canvas=canvas, flip=lambda: None, events=lambda: next(script))
    drawn = []
    monkeypatch.setattr(animation, "draw_frames", lambda _, moments: drawn.extend(moments))

    assert animation.play_in(window, zip(episodes_of("sprt:3"))) == 1
    *stepped, last = [moment.simulations_run for moment in drawn]
    assert stepped == [0, 0, 1, 1, 2, 2]
    assert last > 2


def test_a_gif_shows_two_agents_side_by_side(tmp_path, cli):
    cli("watch", "sprt:1", "sprt:2", "--out", tmp_path / "pair.gif", *SMALL_FILM)
    with Image.open(tmp_path / "pair.gif") as gif:
        assert gif.size == (720, 260)
        assert gif.n_frames > 50


def test_an_mp4_lasts_for_the_whole_episode(tmp_path, cli):
    cli("watch", "precision:35", "--out", tmp_path / "catch.mp4", *SMALL_FILM)
    _, seconds = imageio_ffmpeg.count_frames_and_secs(str(tmp_path / "catch.mp4"))
    assert seconds > 3


def test_another_kind_of_film_is_refused(tmp_path, cli):
    assert ".gif or .mp4" in cli.error("watch", "sprt:1", "--out", tmp_path / "film.avi")


def test_a_film_shows_two_agents_among_several_scenes(tmp_path, cli):
    film = tmp_path / "scenes.gif"
    cli("watch", "fixed:0", "fixed:1", "--scenes", 3, "--out", film, *SMALL_FILM)
    with Image.open(film) as gif:
        gif.seek(gif.n_frames - 1)
        last_frame = np.array(gif.convert("RGB"), int)
    is_right_scene = (abs(last_frame - RIGHT) < 16).all(axis=2)
    left_picture, right_picture = np.hsplit(is_right_scene, 2)
    assert left_picture.sum() > 200
    assert right_picture.sum() > 200
