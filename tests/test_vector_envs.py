"""Gymnasium's kind of vector env."""

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import NormalizeObservation, RecordEpisodeStatistics

from ballgym import InputError
from ballgym.envs import core
from ballgym.physics import compiling
from env_support import HOLE, for_every_env, play_episodes, started, step_all

MODES = pytest.mark.parametrize("mode", ["NextStep", "SameStep"])


@for_every_env
def test_env_k_of_n_runs_every_nth_episode_of_the_single_env(env_id):
    expected = play_episodes(gymnasium.make(env_id), 3, 12)
    env, _ = started(env_id, 4, seed=3)
    for first in (0, 4, 8):
        seen, _, _, _, infos = step_all(env, 0, 0, 0, 1)
        for slot, (observation, _, info) in enumerate(expected[first : first + 4]):
            assert seen[slot].tolist() == observation
            assert {name: infos[name][slot] for name in info} == info
            assert all(infos[f"_{name}"][slot] for name in info)
        _, rewards, terminated, _, _ = step_all(env, 1)  # This step only resets.
        assert not rewards.any()
        assert not terminated.any()


@for_every_env
def test_same_step_autoreset_runs_the_same_episodes_as_next_step(env_id):
    next_step, _ = started(env_id, 4)
    same_step, _ = started(env_id, 4, autoreset_mode="SameStep")
    for _ in range(3):
        last, _, _, _, infos = step_all(next_step, 0, 0, 1)
        fresh, _, _, _, finals = step_all(same_step, 0, 0, 1)
        np.testing.assert_equal(np.stack(finals["final_obs"]), last)
        np.testing.assert_equal(finals["final_info"], infos)
        np.testing.assert_equal(fresh, step_all(next_step, 0)[0])


@MODES
def test_episode_statistics_count_every_step_of_every_episode(mode):
    env = RecordEpisodeStatistics(gymnasium.make_vec(HOLE, 4, autoreset_mode=mode, cost=0.25))
    env.reset(seed=0)
    for _ in range(3):
        _, rewards, _, _, infos = step_all(env, 0, 0, 1)
        assert infos["episode"]["l"].tolist() == [3] * 4
        np.testing.assert_equal(infos["episode"]["r"], rewards - 0.5)
        if mode == "NextStep":
            step_all(env, 0)


@pytest.mark.parametrize("vectorization", ["vector_entry_point", "sync"])
def test_one_envs_autoreset_mode_does_not_reach_another(vectorization):
    first = gymnasium.make_vec(HOLE, 2, vectorization)
    gymnasium.make_vec(HOLE, 2, autoreset_mode="SameStep")
    gymnasium.make_vec(HOLE, 2, "sync", {"autoreset_mode": "SameStep"})
    assert first.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    assert "autoreset_mode" not in gymnasium.make(HOLE).metadata


def test_observations_can_be_normalised():
    env = NormalizeObservation(gymnasium.make_vec(HOLE, 500))
    observations, _ = env.reset(seed=0)
    np.testing.assert_allclose(observations.mean(axis=0), 0, atol=0.01)


@for_every_env
def test_a_masked_reset_leaves_the_other_envs_alone(env_id):
    env, _ = started(env_id, 3)
    env.step([1, 0, 0])
    seen, _ = env.reset(options={"reset_mask": np.array([False, True, False])})
    assert seen[1, :2].sum() == 0 < seen[2, :2].sum()
    assert env.step([1, 1, 1])[2].tolist() == [False, True, True]


@pytest.mark.parametrize("mask", [np.array([0, 1, 2]), np.array([True]), None])
def test_a_mask_must_be_a_boolean_for_each_env(mask):
    env, _ = started(HOLE, 3)
    with pytest.raises(InputError, match="give 3 booleans"):
        env.reset(options={"reset_mask": mask})


@for_every_env
def test_a_large_batch_gives_the_same_on_one_core_as_on_all(env_id, monkeypatch):
    def run(threads, slots_per_thread):
        monkeypatch.setattr(compiling, "thread_count", lambda: threads)
        monkeypatch.setattr(core, "_SLOTS_PER_THREAD", slots_per_thread)
        env, _ = started(env_id, 4000)
        script = np.random.default_rng(0).choice(2, (6, 4000), p=[0.75, 0.25])
        return [env.step(actions) for actions in script]

    np.testing.assert_equal(run(1, 4000), run(3, 300))


@for_every_env
@MODES
def test_a_list_of_seeds_is_as_in_gymnasiums_own_vector_env(env_id, mode):
    ours = gymnasium.make_vec(env_id, 3, autoreset_mode=mode)
    theirs = gymnasium.make_vec(env_id, 3, "sync", {"autoreset_mode": mode})
    np.testing.assert_equal(ours.reset(seed=[7, 2, 7])[0], theirs.reset(seed=[7, 2, 7])[0])
    for actions in np.random.default_rng(0).integers(2, size=(30, 3)):
        np.testing.assert_equal(ours.step(actions)[:4], theirs.step(actions)[:4])

    def reset_some(env):
        return env.reset(seed=[4, 5, None], options={"reset_mask": np.array([True, False, True])})

    np.testing.assert_equal(reset_some(ours)[0], reset_some(theirs)[0])


def test_a_list_of_seeds_needs_one_for_each_env():
    with pytest.raises(InputError, match="2 seeds; give one, or 3"):
        gymnasium.make_vec(HOLE, 3).reset(seed=[1, 2])
