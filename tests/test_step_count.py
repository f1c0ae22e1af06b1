"""Env steps are counted through every API, and in child processes."""

import multiprocessing

import gymnasium
import numpy as np
import pytest

import ballgym
from ballgym.envs.step_count import count_steps

HOLE = "ballgym:ballgym/Hole-v0"


def take_single_steps(count):
    env = gymnasium.make(HOLE)
    env.reset(seed=0)
    for _ in range(count):
        env.step(0)


def test_a_single_envs_steps_are_counted_and_its_resets_are_not():
    with count_steps() as count:
        take_single_steps(7)
    assert count.steps == 7


@pytest.mark.parametrize("seed", [0, [0, 1, 2, 3]])
def test_a_vector_envs_step_counts_once_for_each_env(seed):
    env = gymnasium.make_vec(HOLE, 4)
    env.reset(seed=seed)
    with count_steps() as count:
        for action in (0, 1, 0):
            env.step(np.full(4, action))
    assert count.steps == 12


def test_an_sb3_envs_step_counts_once_for_each_env():
    env = ballgym.make_sb3_vec_env(HOLE, 5)
    env.reset()
    with count_steps() as count:
        for action in (0, 1, 0):
            env.step(np.full(5, action))
    assert count.steps == 15


def test_steps_before_a_count_are_left_out():
    take_single_steps(3)
    with count_steps() as count:
        take_single_steps(2)
    assert count.steps == 2


@pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "forkserver"])
def test_a_child_processs_steps_are_counted_in_each_count(method):
    if method not in multiprocessing.get_all_start_methods():
        pytest.skip(f"This system has no {method}.")
    take_single_steps(3)
    for _ in range(2):
        with count_steps() as count:
            env = gymnasium.make_vec(HOLE, 1, "async", vector_kwargs={"context": method})
            env.reset(seed=0)
            for _ in range(4):
                env.step([0])
            env.close(terminate=True)
        assert count.steps == 4
