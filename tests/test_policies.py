"""A policy is scored as it was trained, or refused."""

import base64
import io
import json
import pickle
import shutil
import zipfile
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

import ballgym
from ballgym import InputError
from ballgym_agents import load_agent
from ballgym_agents.hyperparameters import ACTIVATIONS
from support import RELEASED

HOLE = "ballgym/Hole-v0"
AS_AN_OBJECT = "object whose `predict`"


def trained(algorithm, env, **options):
    if algorithm is DQN:
        options |= {"learning_starts": 4, "buffer_size": 100}
    return algorithm("MlpPolicy", env, seed=0, **options).learn(20)


def saved(model, folder):
    model.save(folder / "mine.zip")
    return folder / "mine.zip"


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        (PPO, {"net_arch": {"pi": [8, 9, 10], "vf": [4]}}),
        (A2C, {"net_arch": []}),
        (DQN, {}),
        *[(PPO, {"activation_fn": getattr(torch.nn, name)}) for name in ACTIVATIONS],
    ],
)
def test_a_users_own_zip_acts_as_it_does_in_sb3(algorithm, options, tmp_path):
    env = gymnasium.make(HOLE, observation="scene")
    model = algorithm("MlpPolicy", env, policy_kwargs=options, seed=0)
    network = load_agent(saved(model, tmp_path))
    seen = np.random.default_rng(0).normal(0, 3, (200, 15)).astype(np.float32)
    greedy = model.predict(seen, deterministic=True)[0]
    assert len(set(greedy)) > 1
    assert (network.predict(seen)[0] == greedy).all()
    assert (network.action_chances(seen, stochastic=False) == np.eye(3)[greedy]).all()
    if algorithm is not DQN:
        chances = model.policy.get_distribution(torch.from_numpy(seen)).distribution.probs
        found = network.action_chances(seen, stochastic=True)
        np.testing.assert_allclose(found, chances.detach(), atol=1e-6)


def test_a_loaded_model_samples_its_actions_as_its_zip_does(tmp_path):
    model = PPO("MlpPolicy", gymnasium.make(HOLE), seed=0)
    model.ballgym_shift = 2.0  # As if tuning had raised the logit of simulating by this much.
    path = saved(model, tmp_path)
    by_path = ballgym.evaluate(path, episodes=500, stochastic=True)
    as_object = ballgym.evaluate(PPO.load(path), episodes=500, stochastic=True)
    assert (as_object.episodes == by_path.episodes).all()
    assert as_object.simulations < 0.2  # With the shift left in, it would be about 0.5.


def test_a_loaded_dqn_is_greedy_as_its_zip_is(tmp_path):
    model = DQN("MlpPolicy", gymnasium.make(HOLE), seed=0, buffer_size=100)
    model.exploration_rate = 1.0
    by_path = ballgym.evaluate(saved(model, tmp_path), episodes=200, stochastic=True)
    as_object = ballgym.evaluate(model, episodes=200, stochastic=True)
    assert (as_object.episodes == by_path.episodes).all()


def with_time(env):
    return wrappers.TimeAwareObservation(wrappers.TimeLimit(env, 60), normalize_time=True)


WRAPPERS = {
    "normalized": wrappers.NormalizeObservation,
    "rescaled": partial(wrappers.RescaleObservation, min_obs=np.float32(-1), max_obs=np.float32(1)),
    "with time, as long as the scene": with_time,
    "stacked": partial(wrappers.FrameStackObservation, stack_size=2),
    "shifted, with the same bounds": partial(
        wrappers.TransformObservation, func=lambda seen: seen + 0.03, observation_space=None
    ),
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_policy_trained_on_changed_observations_is_refused(wrapper, tmp_path):
    model = trained(A2C, WRAPPERS[wrapper](gymnasium.make(HOLE)))
    for agent in (model, saved(model, tmp_path)):
        with pytest.raises(InputError, match=AS_AN_OBJECT):
            load_agent(agent)


@pytest.mark.parametrize("algorithm", [A2C, DQN])
@pytest.mark.parametrize("envs", [1, 4])
def test_vec_normalize_is_refused_only_if_it_changed_the_observations(algorithm, envs, tmp_path):
    for norm_obs in (False, True):
        env = VecNormalize(ballgym.make_sb3_vec_env(HOLE, envs), norm_obs=norm_obs)
        model = trained(algorithm, env)
        path = saved(model, tmp_path)
        for agent in (model, path, algorithm.load(path)):
            if norm_obs:
                with pytest.raises(InputError, match=f"VecNormalize.*{AS_AN_OBJECT}"):
                    load_agent(agent)
            else:
                assert load_agent(agent).predict(np.zeros(14, np.float32))[0] in (0, 1, 2)


def test_a_normalized_policy_can_come_as_an_object_that_prepares_its_observations():
    env = VecNormalize(ballgym.make_sb3_vec_env(HOLE, 1))
    model = trained(A2C, env)

    class Normalizing:
        observation = "trajectory"

        def predict(self, observation, *rest):
            return model.predict(env.normalize_obs(observation), *rest)

    assert len(ballgym.evaluate(Normalizing(), episodes=10).returns) == 10


def test_an_activation_with_arguments_must_come_as_an_object(tmp_path):
    options = {"activation_fn": partial(torch.nn.LeakyReLU, 0.5)}
    model = trained(A2C, gymnasium.make(HOLE), policy_kwargs=options)
    with pytest.raises(InputError, match="load it with SB3"):
        load_agent(saved(model, tmp_path))
    assert load_agent(model) is model


def test_a_layer_that_was_added_afterwards_is_not_skipped(tmp_path):
    model = A2C("MlpPolicy", gymnasium.make(HOLE))
    model.policy.mlp_extractor.policy_net.append(torch.nn.BatchNorm1d(64))
    with pytest.raises(InputError, match="not a plain MlpPolicy"):
        load_agent(saved(model, tmp_path))


def test_nan_weights_are_refused(tmp_path):
    model = trained(DQN, gymnasium.make(HOLE))
    next(model.q_net.parameters()).data[0, 0] = np.nan
    for agent in (model, model.policy, saved(model, tmp_path)):
        with pytest.raises(InputError, match="NaN"):
            load_agent(agent)


def test_a_zip_may_be_named_without_its_suffix(tmp_path):
    saved(trained(A2C, gymnasium.make(HOLE, observation="evidence")), tmp_path)
    assert load_agent(str(tmp_path / "mine")).observation == "evidence"


def rewritten(source, target, name, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if member == name else old.read(member))
    return target


def test_a_checkpoint_from_step_0_is_refused(tmp_path):
    def at_start(data):
        return json.dumps(json.loads(data) | {"num_timesteps": 0})

    path = rewritten(RELEASED / "hole-run/model.zip", tmp_path / "a.zip", "data", at_start)
    with pytest.raises(InputError, match="step 0"):
        load_agent(path)


def test_another_runs_zip_is_refused(short_run, tmp_path):
    old = shutil.copytree(RELEASED / "hole-run", tmp_path / "old")
    shutil.copy(RELEASED / "catch-run/model.zip", old)
    dearer = ballgym.train(tmp_path / "dearer", steps=1, cost=0.03).folder
    shutil.copy(short_run.folder / "model.zip", dearer)
    for folder in (old, dearer):
        with pytest.raises(InputError, match=r"not the model that run\.json describes"):
            load_agent(folder)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_no_pickle_in_a_zip_is_run(tmp_path):
    source, trap = RELEASED / "hole-run/model.zip", Trap(tmp_path / "sprung")
    trapped = io.BytesIO()
    torch.save(trap, trapped)

    def in_json(data):
        data = json.loads(data)
        data["policy_class"][":serialized:"] = base64.b64encode(pickle.dumps(trap)).decode()
        return json.dumps(data)

    assert load_agent(rewritten(source, tmp_path / "a.zip", "data", in_json)).task == "hole"
    with pytest.raises(InputError, match="plain weights"):
        load_agent(
            rewritten(source, tmp_path / "b.zip", "policy.pth", lambda _: trapped.getvalue())
        )
    run = shutil.copytree(source.parent, tmp_path / "run")
    rewritten(source, run / "model.zip", "policy.optimizer.pth", lambda _: trapped.getvalue())
    with pytest.raises(InputError, match="plain weights"):
        ballgym.train(run, resume=True, steps=210_000)
    assert not trap.path.exists()


def test_a_policy_refuses_to_predict_from_another_observation(short_run):
    with pytest.raises(InputError, match="trained on the 'trajectory' observation"):
        load_agent(short_run).predict(np.zeros(4))


def test_a_run_cannot_be_given_another_observation(short_run, cli):
    message = cli.error("score", short_run.folder, "--observation", "scene")
    assert "made for the 'trajectory'" in message


def test_a_run_cannot_be_given_another_task(short_run, cli):
    assert "of the hole task" in cli.error("compare", short_run.folder, "--task", "catch")


def test_what_is_no_run_or_model_is_named(short_run, tmp_path, cli):
    PPO("MlpPolicy", "CartPole-v1").save(tmp_path / "pole.zip")
    (tmp_path / "notes.zip").write_text("not a zip")
    later = shutil.copytree(short_run.folder, tmp_path / "later")
    (later / "run.json").write_text('{"format_version": 99}')
    assert "not a stable-baselines3 model" in cli.error("score", tmp_path / "notes.zip")
    assert "4 entries and 2 actions" in cli.error("score", tmp_path / "pole.zip")
    assert "not a training run" in cli.error("score", tmp_path)
    assert "upgrade ballgym" in cli.error("score", later)
