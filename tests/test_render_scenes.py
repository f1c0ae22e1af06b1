"""Pictures and films of an episode with several scenes."""

from dataclasses import replace
from itertools import groupby, islice

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ballgym
from ballgym.commands.watch import finished_episodes
from ballgym.envs.observations import View, read_votes
from ballgym.envs.settings import Settings
from ballgym.envs.snapshots import take_snapshot
from ballgym.evaluation.player import Player
from ballgym.render.frame import frame_array
from ballgym.render.scene_grid import PICKED, RIGHT, SIMULATED
from ballgym.render.snapshot import ScenesSnapshot, Simulation, Snapshot
from ballgym.render.timeline import timeline_of
from ballgym.tasks.scene import Choice, Rectangle, Scene
from env_support import HOLE, for_every_choice_env
from support import example

GRID = np.s_[48:562]
GREEN = (0, 150, 0)
CHOICES = (Choice("no", (200, 0, 200)), Choice("yes", GREEN))


class Scripted:
    """An agent that takes the same actions in every episode."""

    def __init__(self, *actions):
        self.actions = actions

    def predict(self, observation, state, episode_start, deterministic):
        step = 0 if episode_start[0] else state + 1
        return np.array([self.actions[step]]), step


def watched(*actions, **keywords):
    """Return the episodes that `watch` would show of a scripted agent among three scenes."""
    env_settings = Settings.of(scenes=3, **keywords)
    player = Player("scripted", Scripted(*actions), View.of(env_settings))
    return finished_episodes(player, env_settings, 0)


def after(env_id, scenes, *actions, **keywords):
    """Return an env that has taken these actions, and its last step."""
    env = gymnasium.make(env_id, scenes=scenes, render_mode="rgb_array", **keywords).unwrapped
    env.reset(seed=0)
    steps = [env.step(action) for action in actions]
    return env, steps[-1]


def where(colour, frame):
    """Return the rows and the columns of the grid's pixels that have a colour."""
    return np.nonzero((frame[GRID] == colour).all(axis=2))


def halves_with(colour, frame):
    """Return which of two scenes have some pixels of a colour. Text may have a few of any grey."""
    _, columns = where(colour, frame)
    return [half for half in (0, 1) if (columns // 450 == half).sum() > 500]


def plain_scenes(count, width=200, height=100, simulations=(), rectangles=()):
    """Return a snapshot of scenes that are all alike."""
    path = np.array([[1, 1], [2, 2]], float)
    scene = Scene(width=width, height=height, path=path, radius=1, rectangles=rectangles)
    shown = Snapshot(scene=scene, question="Which?", choices=CHOICES, simulations=simulations)
    return ScenesSnapshot(scenes=(shown,) * count, question="Which?", choices=CHOICES)


def votes_drawn(env):
    """Return the counts of votes for yes, and those for no, that each scene's picture has."""
    scenes = take_snapshot(env._core, 0).scenes
    votes = [[simulation.vote for simulation in scene.simulations] for scene in scenes]
    return [[cast.count(vote) for cast in votes] for vote in (1, -1)]


@for_every_choice_env
def test_each_scene_shows_the_votes_that_the_agent_saw(env_id):
    env, (observation, *_) = after(env_id, 3, *[2, 0, 2] * 5)
    np.testing.assert_equal(votes_drawn(env), read_votes(observation.reshape(3, -1)))


def test_each_scene_shows_the_votes_of_a_users_model():
    model = example("own_model.py").NoBounces(position_sd=200)
    env, (observation, *_) = after(HOLE, 3, *[2, 0, 1] * 10, model=model, observation="samples")
    np.testing.assert_equal(votes_drawn(env), read_votes(observation.reshape(3, -1)))


def test_a_scenes_counts_are_written_on_its_card():
    def frame_with(votes):  # These simulations have no paths, so only their counts can show.
        simulations = tuple(Simulation(vote=vote) for vote in votes)
        return frame_array([plain_scenes(2, simulations=simulations).last_moment()])[GRID]

    assert (frame_with([1, 1, -1]) != frame_with([1, -1, -1])).any()
    assert (frame_with([1, 1, -1]) == frame_with([-1, 1, 1])).all()


@pytest.mark.parametrize("scene", [0, 1])
def test_the_scene_that_was_simulated_last_is_marked(scene):
    env, _ = after(HOLE, 2, 1 - scene, scene)
    assert halves_with(SIMULATED, env.render()) == [scene]


def test_no_scene_is_marked_before_the_first_action():
    env, _ = after(HOLE, 2, 1, 2)
    env.reset()
    assert [halves_with(colour, env.render()) for colour in (SIMULATED, PICKED, RIGHT)] == [[]] * 3


@pytest.mark.parametrize("pick", [0, 1])
def test_the_pick_and_the_right_scene_are_marked_at_the_end(pick):
    env, (_, reward, *_) = after(HOLE, 2, 0, 2 + pick)
    frame = env.render()
    assert halves_with(PICKED, frame) == [pick]
    assert halves_with(RIGHT, frame) == [pick if reward else 1 - pick]
    assert halves_with(SIMULATED, frame) == []


@settings(max_examples=10, deadline=None)
@given(count=st.integers(2, 16), width=st.integers(100, 1000), height=st.integers(100, 1000))
def test_every_scene_has_a_place_of_its_own_within_the_grid(count, width, height):
    snapshot = plain_scenes(count, width, height)
    times_marked = np.zeros((650, 900), int)
    for scene in range(count):
        frame = frame_array([replace(snapshot, order=(scene,)).last_moment()])
        is_marked = (frame == SIMULATED).all(axis=2)
        assert is_marked.any()
        times_marked += is_marked
    assert times_marked.max() == 1
    assert times_marked[GRID].sum() == times_marked.sum()


def test_a_path_that_leaves_its_scene_does_not_enter_the_next():
    leftwards = Simulation(vote=1, path=np.array([[50.0, 50], [-500, 50]]))
    empty = plain_scenes(2, 100, 100)
    with_path = replace(empty.scenes[1], simulations=(leftwards,))
    mixed = replace(empty, scenes=(empty.scenes[0], with_path))
    differs = frame_array([mixed.last_moment()]) != frame_array([empty.last_moment()])
    assert differs[GRID][:, 450:].any()
    assert not differs[GRID][:, :450].any()


def test_a_thin_wall_shows_among_sixteen_scenes():
    red = (255, 0, 0)
    for left in range(400, 406):
        wall = Rectangle(left, 100, left + 1, 500, red)
        frame = frame_array([plain_scenes(16, 900, 650, rectangles=(wall,)).last_moment()])
        assert len(where(red, frame)[0]) > 16 * 50


def test_the_three_apis_render_the_same_scenes():
    keywords = {"scenes": 4, "render_mode": "rgb_array"}
    single, _ = after(HOLE, 4, 3)
    vector = gymnasium.make_vec(HOLE, 2, **keywords)
    sb3 = ballgym.make_sb3_vec_env(HOLE, 2, seed=0, **keywords)
    vector.reset(seed=0)
    sb3.reset()
    vector.step(np.array([3, 1]))
    sb3.step(np.array([3, 1]))
    np.testing.assert_array_equal(vector.render(), sb3.get_images())
    np.testing.assert_array_equal(vector.render()[0], single.render())


def test_an_animation_simulates_the_scenes_in_the_agents_order():
    for snapshot in islice(watched(2, 0, 2, 1, 3), 2):
        timeline = timeline_of(snapshot)
        moments = [timeline.at(seconds) for seconds in np.arange(0, timeline.duration, 0.05)]
        marked = [scene for scene, _ in groupby(moment.simulated_scene for moment in moments)]
        assert marked == [None, 2, 0, 2, 1, None]


def test_each_stop_of_an_animation_adds_one_simulation():
    timeline = timeline_of(next(watched(2, 0, 2, 3)))
    run = [[scene.simulations_run for scene in timeline.at(stop).scenes] for stop in timeline.stops]
    assert run == [[0, 0, 0], [0, 0, 1], [1, 0, 1], [1, 0, 2], [1, 0, 2]]


def test_an_animation_shows_the_pick_before_the_right_scene():
    snapshot = next(watched(0, 4))
    timeline = timeline_of(snapshot)
    moments = [timeline.at(seconds) for seconds in np.arange(0, timeline.duration, 0.05)]
    stages = groupby((moment.picked_scene, moment.right_scene) for moment in moments)
    assert [stage for stage, _ in stages] == [(None, None), (1, None), (1, snapshot.right_scene)]


def test_an_action_past_the_cap_is_not_shown_as_a_simulation():
    assert next(watched(2, 0, 1, max_simulations=2)).order == (2, 0)


def test_a_pick_with_no_simulation_can_be_animated():
    timeline = timeline_of(next(watched(5)))
    assert timeline.at(timeline.duration).picked_scene == 2
