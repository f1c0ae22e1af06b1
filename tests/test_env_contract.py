"""What Gymnasium and stable-baselines3 expect of any env."""

import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.env_checker import check_env as check_sb3_env

import ballgym
from ballgym import InternalModel
from ballgym.envs.base import METADATA
from ballgym.envs.observations import View
from ballgym.envs.variants import variants_of
from ballgym.physics.streams import Stream
from env_support import HOLE, TASKS, for_every_env, play_episodes, started, step_all
from support import python

VARIANTS = [
    pytest.param(env_id, variant._asdict(), id=f"{task}-{'-'.join(map(str, variant))}")
    for env_id, task in TASKS.items()
    for variant in variants_of(task, most_scenes=2)
]
CLONES = [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]


@for_every_env
def test_the_task_passes_our_checker(env_id):
    ballgym.check_task(TASKS[env_id])


@pytest.mark.parametrize(("env_id", "keywords"), VARIANTS)
def test_every_variant_passes_both_libraries_checkers(env_id, keywords):
    env = gymnasium.make(env_id, cost=(0.01, 0.1), **keywords).unwrapped
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(env, skip_render_check=True)
        check_sb3_env(env)


@for_every_env
def test_every_render_mode_passes_gymnasiums_checker(env_id, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setitem(METADATA, "render_fps", 1000)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gymnasium.make(env_id, cost=0).unwrapped)


@pytest.mark.parametrize("env_id", [name for name in TASKS if name.startswith("ballgym/")])
def test_a_fresh_process_steps_without_the_heavy_libraries(env_id):
    code = (
        f"import sys, gymnasium; env = gymnasium.make('ballgym:{env_id}'); env.reset();"
        "env.step(0); print(sorted({'torch', 'pygame', 'matplotlib', 'pandas'} & set(sys.modules)))"
    )
    assert python("-c", code).stdout == "[]\n"


@for_every_env
def test_observations_stay_in_bounds_and_count_up_to_the_largest_cap(env_id):
    task = TASKS[env_id]
    wild = InternalModel(position_sd=1000, heading_kappa=0)
    model = wild if isinstance(task.default_model, InternalModel) else "default"
    for observation in {variant.observation for variant in variants_of(task, 1)} - {"latest"}:
        env, _ = started(env_id, 8, observation=observation, max_simulations=1000, model=model)
        view = View.of(env.settings)
        for count in range(1, 1001):
            seen = step_all(env, 0)[0]
            assert seen in env.observation_space
            assert (view.count_simulations(seen) == count).all()


@for_every_env
def test_the_cap_does_not_move_the_bounds(env_id):
    longest = gymnasium.make(env_id, max_simulations=1000)
    assert longest.observation_space == gymnasium.make(env_id).observation_space


@pytest.mark.parametrize(("env_id", "keywords"), VARIANTS)
def test_every_entry_has_a_name_of_its_own(env_id, keywords):
    env = gymnasium.make(env_id, **keywords)
    assert env.observation_space.shape == (len(set(env.unwrapped.observation_names)),)


@pytest.mark.parametrize(("env_id", "keywords"), VARIANTS)
def test_a_simulation_changes_what_every_env_shows(env_id, keywords):
    env, before = started(env_id, 20, **keywords)
    after = env.step(np.zeros_like(env.action_space.sample()))[0]
    assert (after != before).any(axis=1).all()


def test_a_feature_cannot_take_the_name_of_an_entry_of_the_evidence():
    class Clashing(type(TASKS["mylab/Fence-v0"])):
        def observe(self, stimuli):
            return {"undecided": np.zeros(len(stimuli))}

    with pytest.raises(ballgym.InputError, match="entry called 'undecided'"):
        View(Clashing(), "trajectory").scene_bounds  # noqa: B018


@for_every_env
@pytest.mark.parametrize("clone", CLONES)
def test_a_copy_of_an_env_goes_on_as_its_original_does(env_id, clone):
    env = gymnasium.make(env_id, render_mode="rgb_array")
    env.reset(seed=1)
    env.step(0)
    picture = env.render()
    twin = clone(env)
    np.testing.assert_array_equal(twin.render(), picture)
    np.testing.assert_equal(twin.step(0), env.step(0))
    assert play_episodes(twin, None, 100) == play_episodes(env, None, 100)


@for_every_env
@pytest.mark.parametrize("clone", CLONES)
def test_a_copy_of_a_vector_env_goes_on_as_its_original_does(env_id, clone):
    env, _ = started(env_id, 8)
    before, after = np.random.default_rng(0).integers(2, size=(2, 100, 8))
    for actions in before:
        env.step(actions)
    twin = clone(env)
    for actions in after:
        np.testing.assert_equal(twin.step(actions), env.step(actions))


@for_every_env
def test_a_spec_with_objects_in_it_makes_the_same_env_from_json(env_id):
    task = TASKS[env_id]
    stimuli = next(iter(task.designs.values())).episodes(Stream(0, "train"), 0, 5)
    env = gymnasium.make(env_id, trials=stimuli, model=task.default_model, cost=np.float32(0.25))
    again = gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
    assert play_episodes(again, 0, 10) == play_episodes(env, 0, 10)


def test_a_vector_envs_spec_keeps_an_autoreset_mode_that_was_given_as_the_enum():
    env = gymnasium.make_vec(HOLE, 3, autoreset_mode=AutoresetMode.SAME_STEP)
    again = gymnasium.make_vec(EnvSpec.from_json(env.spec.to_json()))
    assert again.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
    assert again.num_envs == 3
