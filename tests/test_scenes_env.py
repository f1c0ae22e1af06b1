"""Several scenes, in exactly one of which the answer is yes."""

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import ballgym
from ballgym import InputError
from ballgym.envs.lineups import lineups_from_design, lineups_from_file
from ballgym.envs.observations import read_votes
from ballgym.physics.streams import Stream
from ballgym.tasks.registry import get_task
from env_support import HOLE, TASKS, for_every_choice_env, started, step_all
from support import drawn

STIMULI = drawn(24)
IS_YES = get_task("hole").answer.is_yes(STIMULI)


def rewards_of_each_pick(env_id, scenes, count, **keywords):
    """Return an array of shape (episodes, scenes)."""
    env, _ = started(env_id, count, scenes=scenes, **keywords)
    rewards = []
    for scene in range(scenes):
        env.reset(seed=0)
        rewards.append(step_all(env, scenes + scene)[1])
    return np.transpose(rewards)


@for_every_choice_env
def test_exactly_one_pick_is_right_and_it_is_as_likely_in_each_place(env_id):
    rewards = rewards_of_each_pick(env_id, 3, 1200)
    assert (rewards.sum(axis=1) == 1).all()
    assert stats.chisquare(rewards.sum(axis=0)).pvalue > 0.01


def test_exactly_one_of_sixteen_stimuli_from_a_file_is_right():
    rewards = rewards_of_each_pick(HOLE, 16, 500, trials=drawn(60))
    assert (rewards.sum(axis=1) == 1).all()


@for_every_choice_env
def test_a_simulation_adds_a_vote_to_its_own_scene_and_costs_its_price(env_id):
    env, before = started(env_id, 200, scenes=3, cost=0.25)
    after, rewards, _, _, _ = step_all(env, 1)
    has_changed = (before != after).reshape(200, 3, -1).any(axis=2)
    assert (has_changed == [False, True, False]).all()
    assert (rewards == -0.25).all()


@for_every_choice_env
def test_a_scenes_simulations_are_the_same_in_any_order(env_id):
    in_turn, _ = started(env_id, 200, scenes=3)
    one_by_one, _ = started(env_id, 200, scenes=3)
    seen = step_all(in_turn, *[0, 1, 2] * 9)[0]
    np.testing.assert_equal(seen, step_all(one_by_one, *[2] * 9, *[0] * 9, *[1] * 9)[0])


@for_every_choice_env
def test_the_right_scene_gets_more_votes_for_yes(env_id):
    is_right = rewards_of_each_pick(env_id, 3, 500) > 0
    env, _ = started(env_id, 500, scenes=3)
    yes, _ = read_votes(step_all(env, *[0, 1, 2] * 5)[0].reshape(500, 3, -1))
    assert yes[is_right].mean() > yes[~is_right].mean() + 1


def test_at_the_cap_the_largest_lead_is_picked_for_free():
    capped, _ = started(HOLE, 500, scenes=3, max_simulations=5)
    observations, rewards, terminated, _, infos = step_all(capped, 0, 1, 2, 1, 2, 0)
    yes, no = read_votes(observations.reshape(500, 3, -1))
    leaders = (yes - no).argmax(axis=1)
    assert terminated.all()
    assert (infos["simulations"] == 5).all()
    np.testing.assert_equal(rewards, rewards_of_each_pick(HOLE, 3, 500)[np.arange(500), leaders])


def test_the_three_apis_run_the_same_episodes():
    keywords = {"scenes": 4, "observation": "scene", "bounce_cost": 0.01}
    single = gymnasium.make(HOLE, **keywords)
    vector, _ = started(HOLE, 1, autoreset_mode="SameStep", **keywords)
    sb3 = ballgym.make_sb3_vec_env(HOLE, 1, seed=0, **keywords)
    single.reset(seed=0)
    sb3.reset()
    for action in np.random.default_rng(0).integers(8, size=1500):  # More than one block.
        observation, reward, terminated, _, _ = single.step(action)
        if terminated:
            observation, _ = single.reset()
        for env in (vector, sb3):
            observations, rewards, *_ = step_all(env, action)
            assert (observations[0] == observation).all()
            assert rewards[0] == pytest.approx(reward)


def test_an_action_past_the_last_pick_is_refused():
    env, _ = started(HOLE, 2, scenes=3)
    with pytest.raises(InputError, match=r"action is 6; .* 3 to 5 \(pick one\)"):
        env.step([0, 6])


@given(scenes=st.integers(2, 8), first=st.integers(0, 10**6), seed=st.integers(0, 100))
def test_a_lineup_from_a_file_has_one_yes_and_no_stimulus_twice(scenes, first, seed):
    rows = lineups_from_file(TASKS[HOLE], STIMULI, scenes, Stream(seed, "train"), first, 20)
    lineups = rows.reshape(20, scenes)
    assert (IS_YES[lineups].sum(axis=1) == 1).all()
    assert all(len(set(lineup)) == scenes for lineup in lineups.tolist())


def test_the_stimuli_of_each_answer_are_drawn_evenly_from_a_file():
    rows = lineups_from_file(TASKS[HOLE], STIMULI, 5, Stream(0, "train"), 0, 20_000)
    counts = np.bincount(rows)
    assert stats.chisquare(counts[IS_YES]).pvalue > 0.01
    assert stats.chisquare(counts[~IS_YES]).pvalue > 0.01


@given(first=st.integers(0, 400), count=st.integers(1, 200))
def test_a_lineup_from_a_design_depends_on_its_episode_alone(first, count):
    def holes(first, count):
        task = TASKS[HOLE]
        design = task.designs["hamrick2015"]
        return lineups_from_design(task, design, 16, Stream(0, "tune"), first, count).hole_y

    np.testing.assert_equal(holes(first, count), holes(0, 600)[16 * first : 16 * (first + count)])


def test_no_trial_of_a_design_is_shown_twice():
    _, observations = started(HOLE, 1000, scenes=8)
    assert len(np.unique(observations.reshape(8000, -1), axis=0)) == 8000


@pytest.mark.parametrize(("rows", "counts"), [(IS_YES, r"\d+ and 0"), (~IS_YES, r"0 and \d+")])
def test_a_file_with_too_few_of_either_answer_is_refused(rows, counts):
    with pytest.raises(InputError, match=f'scenes is 3.*"in" and 2.*"miss".* have {counts}'):
        gymnasium.make(HOLE, scenes=3, trials=STIMULI.take(rows))
