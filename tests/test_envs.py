"""The contract that every task in the registry keeps, in all three APIs."""

import copy
import pickle
import random
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import PPO
from stable_baselines3.common.env_checker import check_env as check_sb3_env

import ballgym
from ballgym import InputError, InternalModel
from ballgym.catalogue import all_tasks
from ballgym.envs import core
from ballgym.envs.base import METADATA
from ballgym.envs.observations import read_simulations, read_votes
from ballgym.physics import compiling
from ballgym.physics.streams import Stream
from ballgym.tasks.base import ChoiceTask
from support import example, python

example("own_task.py")
TASKS = {task.env_id: task for task in all_tasks()}

pytestmark = pytest.mark.parametrize("env_id", TASKS)


def fullest(env_id):
    return "scene" if "scene" in TASKS[env_id].observations else "trajectory"


def episodes(env, seed, count, simulations=3):
    """Each episode's observation before its answer, its rewards and its last info."""
    results = []
    for number in range(count):
        env.reset(seed=None if number else seed)
        steps = [env.step(action) for action in [0] * simulations + [1]]
        results.append((steps[-1][0].tolist(), [step[1] for step in steps], steps[-1][4]))
    return results


def test_the_task_and_its_env_pass_all_three_checkers(env_id, monkeypatch):
    ballgym.check_task(TASKS[env_id])
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setitem(METADATA, "render_fps", 1000)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for observation, cost in zip(
            TASKS[env_id].observations, [0.01, (0.01, 0.1), 0], strict=False
        ):
            check_env(gymnasium.make(env_id, observation=observation, cost=cost).unwrapped)
            check_sb3_env(gymnasium.make(env_id, observation=observation, cost=cost).unwrapped)


def test_a_fresh_process_steps_without_the_heavy_libraries(env_id):
    if not env_id.startswith("ballgym/"):
        pytest.skip("a model in Python gets its stimuli from pandas")
    code = (
        f"import sys, gymnasium; env = gymnasium.make('ballgym:{env_id}'); env.reset();"
        "env.step(0); print(sorted({'torch', 'pygame', 'matplotlib', 'pandas'} & set(sys.modules)))"
    )
    assert python("-c", code).stdout == "[]\n"


def test_a_seed_decides_the_episodes_whatever_the_global_state(env_id):
    env = gymnasium.make(env_id, observation=fullest(env_id))
    first = episodes(env, 5, 40)
    random.seed(1)
    np.random.seed(1)  # noqa: NPY002
    assert episodes(env, 5, 40) == first
    others = episodes(env, 6, 40)
    others += episodes(
        gymnasium.make(env_id, observation=fullest(env_id), purpose="evaluate"), 5, 40
    )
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
        actions, (yes, no), task = {1}, read_votes(observation), TASKS[env_id]
        if isinstance(task, ChoiceTask):
            actions = {1 + (yes > no)} if yes != no else {1 + (task.tie > 0), 1 + (task.tie == 1)}
        by_hand = []
        for last in actions:
            env.reset(seed=seed)
            by_hand.append([env.step(action) for action in (0, 0, last)][-1][1:])
        assert forced[1:] in by_hand
    with pytest.raises(ResetNeeded, match="call reset"):
        env.step(0)


def test_observations_stay_in_bounds_that_no_cap_moves(env_id):
    task = TASKS[env_id]
    wild = InternalModel(position_sd=1000, heading_kappa=0)
    model = wild if isinstance(task.default_model, InternalModel) else "default"
    for observation in task.observations:
        env = gymnasium.make_vec(
            env_id, 8, observation=observation, max_simulations=1000, model=model
        )
        usual = gymnasium.make(env_id, observation=observation)
        assert env.single_observation_space == usual.observation_space
        assert usual.observation_space.shape == (len(usual.unwrapped.observation_names),)
        env.reset(seed=0)
        for count in range(1, 1001):
            seen = env.step(np.zeros(8, int))[0]
            assert seen in env.observation_space
            assert (read_simulations(seen, task) == count).all()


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
        monkeypatch.setattr(core, "_SLOTS_PER_THREAD", 4000 if threads == 1 else 300)
        env = gymnasium.make_vec(env_id, 4000)
        env.reset(seed=0)
        actions = np.random.default_rng(0).random((6, 4000)) > 0.75
        return [env.step(each.astype(int))[0] for each in actions][-1]

    assert (run(1) == run(3)).all()


@pytest.mark.parametrize(
    ("keyword", "message"),
    [
        ({"cost": -1}, "cost is -1; give a number from 0"),
        ({"cost": float("nan")}, "cost is nan"),
        ({"bounce_cost": "high"}, "bounce_cost is 'high'"),
        ({"max_simulations": 2.5}, "max_simulations is 2.5; give a whole number"),
        ({"observation": "pixels"}, "'pixels'; choose from trajectory, evidence"),
        ({"model": "best"}, "'best'; give a preset"),
        ({"trials": "nowhere.csv"}, "'nowhere.csv'; give a design"),
        ({"costs": 1}, "'costs'; choose from .*cost,"),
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


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_exactly_as_its_original_does(env_id, clone):
    single = gymnasium.make(env_id, render_mode="rgb_array")
    single.reset(seed=1), single.step(0), single.render()
    twin = clone(single)
    np.testing.assert_array_equal(twin.render(), single.render())
    np.testing.assert_equal(twin.step(0), single.step(0))
    assert episodes(twin, None, 100) == episodes(single, None, 100)

    vector = gymnasium.make_vec(env_id, 8)
    vector.reset(seed=1)
    script = np.random.default_rng(0).integers(2, size=(2, 100, 8))
    for actions in script[0]:
        vector.step(actions)
    twin = clone(vector)
    for actions in script[1]:
        np.testing.assert_equal(twin.step(actions), vector.step(actions))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_list_of_seeds_is_as_in_gymnasiums_own_vector_env(env_id, mode):
    ours = gymnasium.make_vec(env_id, 3, autoreset_mode=mode)
    theirs = gymnasium.vector.SyncVectorEnv(
        [lambda: gymnasium.make(env_id)] * 3, autoreset_mode=mode
    )
    np.testing.assert_equal(ours.reset(seed=[7, 2, 7])[0], theirs.reset(seed=[7, 2, 7])[0])
    for actions in np.random.default_rng(0).integers(2, size=(30, 3)):
        np.testing.assert_equal(ours.step(actions)[:4], theirs.step(actions)[:4])
    mask = np.array([True, False, True])
    both = [env.reset(seed=[4, 5, None], options={"reset_mask": mask})[0] for env in (ours, theirs)]
    np.testing.assert_equal(*both)
    with pytest.raises(InputError, match="2 seeds; give one, or 3"):
        ours.reset(seed=[1, 2])
    for bad in (np.array([0, 1, 2]), np.array([True]), None):
        with pytest.raises(InputError, match="give 3 booleans"):
            ours.reset(options={"reset_mask": bad})


def test_a_spec_with_objects_in_it_makes_the_same_env_from_json(env_id):
    task = TASKS[env_id]
    stimuli = next(iter(task.designs.values())).episodes(Stream(0, "train"), 0, 5)
    env = gymnasium.make(env_id, trials=stimuli, model=task.default_model)
    again = gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
    assert episodes(again, 0, 10) == episodes(env, 0, 10)


def test_a_price_can_be_set_and_other_keywords_say_that_they_cannot(env_id):
    env, sb3 = gymnasium.make(env_id), ballgym.make_sb3_vec_env(env_id, 2)
    env.reset(seed=0), sb3.reset()
    env.unwrapped.cost = 0.25
    sb3.set_attr("cost", 0.25)
    assert (env.step(0)[1], sb3.step(np.zeros(2, int))[1].tolist()) == (-0.25, [-0.25] * 2)
    assert episodes(env, 1, 1)[0][1][0] == -0.25
    with pytest.raises(InputError, match="max_simulations cannot be set"):
        env.unwrapped.max_simulations = 3


def test_each_episode_draws_its_cost_from_a_range_and_shows_it(env_id):
    env = gymnasium.make_vec(env_id, 4000, cost=(0.002, 0.05))
    seen = env.reset(seed=0)[0]
    costs = -env.step(np.zeros(4000, int))[1]
    np.testing.assert_allclose(10 ** (seen[:, -1] - 2), costs, rtol=1e-5)
    np.testing.assert_allclose(np.quantile(costs, [0, 0.5, 1]), [0.002, 0.01, 0.05], rtol=0.1)
    np.testing.assert_equal(seen[:, :-1], gymnasium.make_vec(env_id, 4000).reset(seed=0)[0])


def test_sb3_given_a_gymnasium_vector_env_names_the_fix(env_id):
    with pytest.raises((ValueError, AssertionError), match="make_sb3_vec_env"):
        PPO("MlpPolicy", gymnasium.make_vec(env_id, 2))
