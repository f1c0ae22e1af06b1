"""The contract that both ids keep, on all three faces."""

import random
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from stable_baselines3.common.env_checker import check_env as check_sb3_env

import ballgym
from ballgym import InputError, InternalModel, TrialSet
from ballgym.envs.observations import read_samples, read_votes
from ballgym.envs.settings import OBSERVATIONS
from ballgym.physics import compiling
from support import ENV_IDS, STRAIGHT_SHOT, python

pytestmark = pytest.mark.parametrize("env_id", ENV_IDS)


def episodes(env, seed, count, simulations=3):
    """Each episode's observation before its answer, its rewards and its last info."""
    results = []
    for number in range(count):
        env.reset(seed=None if number else seed)
        steps = [env.step(action) for action in [0] * simulations + [1]]
        results.append((steps[-1][0].tolist(), [step[1] for step in steps], steps[-1][4]))
    return results


@pytest.mark.parametrize("observation", OBSERVATIONS)
def test_both_checkers_pass_without_a_warning(env_id, observation, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(env_id, observation=observation).unwrapped)
        check_sb3_env(gymnasium.make(env_id, observation=observation).unwrapped)


def test_a_fresh_process_steps_without_the_heavy_libraries(env_id):
    code = (
        f"import sys, gymnasium; env = gymnasium.make('ballgym:{env_id}'); env.reset();"
        "env.step(0); print(sorted({'torch', 'pygame', 'matplotlib', 'pandas'} & set(sys.modules)))"
    )
    assert python("-c", code).stdout == "[]\n"


def test_a_seed_decides_the_episodes_whatever_the_global_state(env_id):
    env = gymnasium.make(env_id, observation="scene")
    first = episodes(env, 5, 40)
    random.seed(1)
    np.random.seed(1)  # noqa: NPY002
    assert episodes(env, 5, 40) == first
    others = episodes(env, 6, 40)
    others += episodes(gymnasium.make(env_id, observation="scene", purpose="evaluate"), 5, 40)
    assert not [episode for episode in others if episode in first]


def test_rewards_are_the_costs_and_the_answer(env_id):
    for _, rewards, info in episodes(gymnasium.make(env_id, cost=0.1, bounce_cost=0.01), 0, 30):
        assert info["simulations"] == 3
        assert rewards[-1] == info["correct"]
        assert sum(rewards[:-1]) == pytest.approx(-0.3 - 0.01 * info["simulated_bounces"])


def test_past_the_cap_an_answer_is_forced_for_free(env_id):
    env = gymnasium.make(env_id, max_simulations=2)
    for seed in range(30):
        env.reset(seed=seed)
        for _ in range(2):
            observation, *rest = env.step(0)
            assert rest == [-0.01, False, False, {}]
        forced = env.step(0)
        votes_in, votes_miss = read_votes(observation)
        majority = 2 if "Hole" in env_id and votes_in >= votes_miss else 1
        env.reset(seed=seed)
        assert forced[1:] == [env.step(action) for action in (0, 0, majority)][-1][1:]
    with pytest.raises(ResetNeeded, match="call reset"):
        env.step(0)


@pytest.mark.parametrize("observation", OBSERVATIONS)
def test_observations_stay_in_bounds_that_no_cap_moves(env_id, observation):
    wild = InternalModel(position_sd=1000, heading_kappa=0)
    env = gymnasium.make_vec(env_id, 16, observation=observation, max_simulations=1000, model=wild)
    usual = gymnasium.make(env_id, observation=observation)
    assert env.single_observation_space == usual.observation_space
    assert usual.observation_space.shape == (len(usual.unwrapped.observation_names),)
    env.reset(seed=0)
    for count in range(1, 1001):
        seen = env.step(np.zeros(16, int))[0]
        assert seen in env.observation_space
        assert (
            (sum(read_votes(seen)) if "Hole" in env_id else read_samples(seen)[0]) == count
        ).all()


def test_slot_s_of_n_runs_every_nth_episode_on_every_face(env_id):
    expected = episodes(gymnasium.make(env_id), 3, 12)
    next_step = gymnasium.make_vec(env_id, 4)
    same_step = gymnasium.make_vec(env_id, 4, autoreset_mode="SameStep")
    sb3 = ballgym.make_sb3_vec_env(env_id, 4, seed=3)
    next_step.reset(seed=3), same_step.reset(seed=3), sb3.reset()
    for first in (0, 4, 8):
        for action in (0, 0, 0, 1):
            results = [env.step(np.full(4, action)) for env in (next_step, same_step, sb3)]
        (seen, _, _, _, infos), (fresh, _, _, _, finals), (sb3_fresh, _, dones, sb3_infos) = results
        restarted, rewards, ended, *_ = next_step.step(np.ones(4, int))
        assert (restarted == fresh).all()
        assert (restarted == sb3_fresh).all()
        assert (rewards.any(), ended.any(), dones.all()) == (False, False, True)
        for slot, (observation, rewards, info) in enumerate(expected[first : first + 4]):
            assert seen[slot].tolist() == finals["final_obs"][slot].tolist() == observation
            assert sb3_infos[slot]["terminal_observation"].tolist() == observation
            assert sb3_infos[slot]["episode"]["r"] == pytest.approx(sum(rewards))
            for name, value in info.items():
                assert infos[name][slot] == finals["final_info"][name][slot] == value
                assert infos[f"_{name}"][slot]
                assert sb3_infos[slot][name] == value


def test_a_masked_reset_leaves_the_other_envs_alone(env_id):
    env = gymnasium.make_vec(env_id, 3)
    env.reset(seed=0)
    env.step([1, 0, 0])
    seen, _ = env.reset(options={"reset_mask": np.array([False, True, False])})
    assert seen[1, :2].sum() == 0 < seen[2, :2].sum()
    assert env.step([1, 1, 1])[2].tolist() == [False, True, True]


def test_gymnasiums_vector_wrappers_work(env_id):
    wrappers = gymnasium.wrappers.vector
    env = wrappers.RecordEpisodeStatistics(
        wrappers.NormalizeObservation(gymnasium.make_vec(env_id, 8))
    )
    env.reset(seed=0)
    env.step(np.zeros(8, int))
    assert (env.step(np.ones(8, int))[4]["episode"]["l"] == 2).all()


def test_a_large_batch_gives_the_same_on_one_core_as_on_all(env_id, monkeypatch):
    def run(threads):
        monkeypatch.setattr(compiling, "thread_count", lambda: threads)
        env = gymnasium.make_vec(env_id, 40_000)
        env.reset(seed=0)
        actions = np.random.default_rng(0).random((6, 40_000)) > 0.75
        return [env.step(each.astype(int))[0] for each in actions][-1]

    assert (run(1) == run(3)).all()


@pytest.mark.parametrize(
    ("keyword", "message"),
    [
        ({"cost": -1}, "cost is -1; give a number from 0"),
        ({"cost": float("nan")}, "cost is nan"),
        ({"bounce_cost": "high"}, "bounce_cost is 'high'"),
        ({"max_simulations": 2.5}, "max_simulations is 2.5; give a whole number"),
        ({"observation": "pixels"}, "'pixels'; choose from trajectory, evidence, scene"),
        ({"model": "best"}, "'best'; give a preset"),
        ({"trials": "nowhere.csv"}, "'nowhere.csv'; give a design"),
        ({"costs": 1}, "'costs'; choose from cost,"),
    ],
)
def test_a_bad_keyword_names_its_value_and_the_fix(env_id, keyword, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make(env_id, **keyword)


@pytest.mark.parametrize("action", [3, -1, 0.5, "in", None])
def test_a_bad_action_is_named_and_changes_nothing(env_id, action):
    single, vector = gymnasium.make(env_id).unwrapped, gymnasium.make_vec(env_id, 2)
    single.reset(seed=0), vector.reset(seed=0)
    for attempt in (lambda: single.step(action), lambda: vector.step([action, action])):
        with pytest.raises(InputError, match=f"action is {action!r}; give one of"):
            attempt()
    assert (single.step(0)[0] == vector.step([0, 0])[0][0]).all()


def test_the_truth_decides_and_the_default_observation_hides_it(env_id):
    """Two trials differ only in what is right, and so look the same at first."""
    exact = InternalModel(0, np.inf, np.inf, np.inf)
    results = []
    for hole_y in (300, 500):
        trials = TrialSet.from_columns(**STRAIGHT_SHOT, hole_y=hole_y, hole_size=100)
        env = gymnasium.make(env_id, trials=trials, model=exact)
        first, info = env.reset(seed=0)
        unaided = env.step(1)[1]
        env.reset()
        env.step(0)
        results.append((first.tolist(), info, unaided, env.step(1)[1]))
    assert results[0][:2] == results[1][:2]
    rewards = [each[2:] for each in results]
    assert rewards == ([(0, 0), (1, 1)] if "Hole" in env_id else [(0, 1), (0, 1)])
