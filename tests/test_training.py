import base64
import io
import json
import pickle
import shutil
import signal
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecNormalize

import ballgym
from ballgym import InputError, InternalModel
from ballgym_agents import Run, load_agent
from support import drawn, start, wait_for


def observations(observation="trajectory"):
    env = gymnasium.make_vec("ballgym/Hole-v0", 500, observation=observation)
    env.reset(seed=0)
    return [env.step(np.zeros(500, int))[0] for _ in range(3)][-1]


@pytest.mark.parametrize(
    ("algo", "steps"), [("ppo", 700_000), ("a2c", 700_000), ("dqn", 1_500_000)]
)
def test_each_algorithm_learns_to_beat_sprt(algo, steps, tmp_path):
    run = ballgym.train(tmp_path, algo=algo, steps=steps)
    assert ballgym.evaluate(run).minus(ballgym.evaluate("sprt:2")).mean > 0.02
    theirs = {"ppo": PPO, "a2c": A2C, "dqn": DQN}[algo].load(tmp_path / "model.zip")
    seen = observations()
    assert (theirs.predict(seen, deterministic=True)[0] == load_agent(run).predict(seen)[0]).all()


def test_ppo_learns_to_catch_with_more_samples_for_more_bounces(tmp_path):
    run = ballgym.train(tmp_path, task="catch", steps=1_000_000)
    difference = ballgym.evaluate(run).minus(ballgym.evaluate("fixed:8", task="catch"))
    assert difference.mean > 3 * difference.se
    score = ballgym.score(run)
    effort = score.predictions["simulations"].groupby(score.people.stimuli.true_bounces).mean()
    assert effort[0] < effort[1] < effort[2]


def test_a_run_remembers_its_settings_without_the_files_that_they_came_from(tmp_path):
    model = InternalModel(bounce_kappa=np.inf, edge_tolerance=9)
    ballgym.write_stimuli(drawn(10), tmp_path / "stimuli.csv")
    ballgym.train(
        tmp_path / "run",
        steps=1,
        cost=0.03,
        observation="scene",
        model=model,
        trials=tmp_path / "stimuli.csv",
    )
    (tmp_path / "stimuli.csv").unlink()
    settings = ballgym.evaluate((tmp_path / "run").rename(tmp_path / "moved"), episodes=10).settings
    assert (settings.cost, settings.observation, settings.model) == (0.03, "scene", model)
    assert (settings.trials.start_x == drawn(10).start_x).all()


def test_the_same_seed_trains_the_same_policy(short_run, tmp_path):
    again = ballgym.train(tmp_path, steps=30_000, cost=0.02, max_simulations=20)
    assert again.learning_curve().equals(short_run.learning_curve())


def test_other_observations_or_another_task_are_refused(short_run, cli):
    with pytest.raises(InputError, match="trained on the 'trajectory' observation"):
        load_agent(short_run).predict(observations("evidence"))
    assert "made for the 'trajectory'" in cli.error(
        "score", short_run.folder, "--observation", "scene"
    )
    assert "of the hole task" in cli.error("compare", short_run.folder, "--task", "catch")


def test_runs_that_disagree_need_to_be_told_the_setting(short_run, tmp_path, cli):
    ballgym.train(tmp_path, steps=1, max_simulations=20)
    assert "pass --cost" in cli.error("compare", short_run.folder, tmp_path)


def test_train_never_overwrites_silently(short_run, cli):
    before = (short_run.folder / "model.zip").read_bytes()
    assert "--overwrite" in cli.error("train", "--out", short_run.folder)
    assert (short_run.folder / "model.zip").read_bytes() == before


def test_a_killed_run_keeps_its_last_checkpoint(tmp_path):
    process = start("ballgym", "train", "--out", tmp_path, "--steps", 10**9)
    try:
        wait_for(lambda: (tmp_path / "run.json").exists() and Run.read(tmp_path).steps_done)
    finally:
        process.send_signal(signal.SIGKILL)
        process.wait()
    assert not Run.read(tmp_path).finished
    assert len(ballgym.evaluate(tmp_path, episodes=100).returns) == 100


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        (PPO, {"net_arch": {"pi": [8, 9, 10], "vf": [4]}, "activation_fn": torch.nn.ELU}),
        (A2C, {"net_arch": []}),
        (DQN, {}),
    ],
)
def test_a_users_own_zip_acts_as_it_does_in_sb3(algorithm, options, tmp_path):
    env = gymnasium.make("ballgym/Hole-v0", observation="scene")
    model = algorithm("MlpPolicy", env, policy_kwargs=options, seed=0)
    model.save(tmp_path / "mine.zip")
    seen = observations("scene") * np.random.default_rng(0).normal(size=(500, 15))
    ours = load_agent(tmp_path / "mine.zip").predict(seen)[0]
    assert (ours == model.predict(seen, deterministic=True)[0]).all()
    assert len(set(ours)) > 1


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def with_member(source, target, name, contents):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for member in old.namelist():
            new.writestr(member, contents if member == name else old.read(member))
    return target


def test_no_pickle_in_a_zip_is_run(short_run, tmp_path):
    source, trap = short_run.folder / "model.zip", Trap(tmp_path / "sprung")
    with zipfile.ZipFile(source) as archive:
        data = json.loads(archive.read("data"))
    data["policy_class"][":serialized:"] = base64.b64encode(pickle.dumps(trap)).decode()
    assert (
        load_agent(with_member(source, tmp_path / "a.zip", "data", json.dumps(data))).task == "hole"
    )
    weights = io.BytesIO()
    torch.save(trap, weights)
    with pytest.raises(InputError, match="plain weights"):
        load_agent(with_member(source, tmp_path / "b.zip", "policy.pth", weights.getvalue()))
    assert not trap.path.exists()


def test_what_is_no_run_or_model_is_named(short_run, tmp_path, cli):
    PPO("MlpPolicy", "CartPole-v1").save(tmp_path / "pole.zip")
    (tmp_path / "notes.zip").write_text("not a zip")
    normalised = VecNormalize(ballgym.make_sb3_vec_env("ballgym/Hole-v0", 2))
    A2C("MlpPolicy", normalised).learn(10).save(tmp_path / "scaled.zip")
    assert "under VecNormalize" in cli.error("score", tmp_path / "scaled.zip")
    later = shutil.copytree(short_run.folder, tmp_path / "later")
    (later / "run.json").write_text('{"format_version": 3}')
    assert "not a stable-baselines3 model" in cli.error("score", tmp_path / "notes.zip")
    assert "4 entries and 2 actions" in cli.error("score", tmp_path / "pole.zip")
    assert "not a training run" in cli.error("score", tmp_path)
    assert "upgrade ballgym" in cli.error("score", later)
