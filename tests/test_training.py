import shutil
import signal

import gymnasium
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3 import A2C, DQN, PPO

import ballgym
from ballgym import InputError, InternalModel
from ballgym.envs.sb3 import BallVecEnv
from ballgym.text_values import read_named
from ballgym_agents import Run, learning, load_agent
from ballgym_agents.recipes import ACTIVATIONS
from ballgym_agents.runs import SHIFT
from support import RELEASED, drawn, start, train_briefly, wait_for


def observations(observation="trajectory"):
    env = gymnasium.make_vec("ballgym/Hole-v0", 500, observation=observation)
    env.reset(seed=0)
    return [env.step(np.zeros(500, int))[0] for _ in range(3)][-1]


def lead(run, rival, **env):
    ours, theirs = (ballgym.evaluate(each, episodes=20_000, **env) for each in (run, rival))
    return ours.minus(theirs).mean


@pytest.mark.parametrize("algo", ["ppo", "a2c", "dqn"])
@pytest.mark.filterwarnings("ignore:`n_steps=4` is ignored")  # SB3 says so wrongly, on loading.
def test_each_algorithm_learns_to_beat_sprt(algo, tmp_path):
    run = ballgym.train(tmp_path, algo=algo, steps=500_000)
    assert lead(run, "sprt:2") > 0.02
    theirs = {"ppo": PPO, "a2c": A2C, "dqn": DQN}[algo].load(tmp_path / "model.zip")
    seen = observations()
    assert (theirs.predict(seen, deterministic=True)[0] == load_agent(run).predict(seen)[0]).all()


def test_ppo_learns_to_catch_with_more_samples_for_more_bounces(tmp_path):
    run = train_briefly(tmp_path, "ppo", 700_000, task="catch")
    assert lead(run, "fixed:8", task="catch") > 0.01
    score = ballgym.score(run)
    effort = score.predictions["simulations"].groupby(score.people.stimuli.true_bounces).mean()
    assert effort[0] < effort[1] < effort[2]


def test_a_policy_that_stops_too_late_when_greedy_is_tuned_to_stop_sooner(tmp_path):
    low = {"cost": 0.0005, "max_simulations": 300, "observation": "evidence"}
    run = ballgym.train(tmp_path, steps=600_000, seed=1, hyperparameters={"ent_coef": 0.03}, **low)
    untuned = PPO.load(tmp_path / "model.zip")
    seen = observations("evidence")
    assert (untuned.predict(seen, deterministic=True)[0] == load_agent(run).predict(seen)[0]).all()
    untuned.policy.action_net.bias.data[0] -= getattr(untuned, SHIFT)
    tuned, plain = (ballgym.evaluate(each, episodes=2048, **low) for each in (run, untuned))
    assert tuned.minus(plain).mean > 0
    assert tuned.simulations < plain.simulations / 2
    as_learnt = untuned.policy.get_distribution(torch.tensor(seen)).distribution.probs.detach()
    assert load_agent(run).action_chances(seen, True) == pytest.approx(as_learnt.numpy(), abs=1e-4)


def test_a_run_is_extended_from_the_policy_that_it_learnt_before_tuning(tmp_path):
    frozen = QUICK | {"learning_rate": 0}
    before = load_agent(ballgym.train(tmp_path, steps=128, hyperparameters=frozen))
    after, seen = load_agent(ballgym.train(tmp_path, resume=True, steps=256)), observations()
    assert abs(before.saved[SHIFT]) > 0.1
    assert after.action_chances(seen, True) == pytest.approx(
        before.action_chances(seen, True), 1e-4
    )


@pytest.mark.parametrize(("observation", "target"), [("evidence", "optimal"), ("scene", None)])
def test_train_ends_with_its_return_and_any_regret(observation, target, tmp_path, cli):
    env = "--observation", observation, "--max-simulations", 6
    record = cli.json("train", "--out", tmp_path, "--steps", 1, *env)
    reported = ballgym.evaluate(tmp_path, episodes=50_000).mean_return.mean
    assert 0 < abs(record["return"] - reported) < 0.015
    assert (record.get("target"), "regret" in record) == (target, bool(target))
    if target:
        best = ballgym.evaluate(target, max_simulations=6).mean_return.mean
        assert record["return"] + record["regret"] == pytest.approx(best, abs=0.01)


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


def test_runs_that_disagree_need_to_be_told_the_setting(short_run, tmp_path, cli):
    ballgym.train(tmp_path, steps=1, max_simulations=20)
    assert "pass --cost" in cli.error("compare", short_run.folder, tmp_path)


def test_train_never_overwrites_silently(short_run, cli):
    before = (short_run.folder / "model.zip").read_bytes()
    assert "--overwrite" in cli.error("train", "--out", short_run.folder)
    assert (short_run.folder / "model.zip").read_bytes() == before


def test_a_killed_run_keeps_its_last_checkpoint_and_its_folder_to_itself(tmp_path, cli):
    process = start("ballgym", "train", "--out", tmp_path, "--steps", 10**9)
    try:
        wait_for((tmp_path / "run.json").exists)
        assert "Another command" in cli.error("train", "--out", tmp_path, "--overwrite")
    finally:
        process.send_signal(signal.SIGKILL)
        process.wait()
    killed = Run.read(tmp_path)
    assert "unfinished" in killed.description
    assert len(ballgym.evaluate(tmp_path, episodes=100).returns) == 100
    assert ballgym.train(tmp_path, resume=True, steps=killed.steps_done + 1).description == "PPO"


QUICK = {"n_envs": 16, "n_steps": 8, "batch_size": 128, "n_epochs": 1}


def interrupt(monkeypatch, folder, **options):
    """Train until the first checkpoint, which follows the first update."""
    save = learning._Recorder._save

    def save_and_stop(self):
        save(self)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(learning, "_CHECKPOINT_EVERY_S", 0)
        patch.setattr(learning._Recorder, "_save", save_and_stop)
        with pytest.raises(KeyboardInterrupt):
            ballgym.train(folder, **options)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_an_interrupted_run_goes_on_with_its_optimiser_on_fresh_episodes(tmp_path, monkeypatch):
    options = {"steps": 256, "cost": 0.03, "hyperparameters": QUICK}
    seeds, seed = [], BallVecEnv.seed
    monkeypatch.setattr(BallVecEnv, "seed", lambda env, s=None: seeds.append(s) or seed(env, s))
    interrupt(monkeypatch, tmp_path, **options)
    first, begun = seeds[-1], Run.read(tmp_path)
    assert begun.description == "PPO, unfinished: 50% trained"
    run = ballgym.train(tmp_path, resume=True, **options)
    assert (run.steps_done, run.resumed_at, run.settings.cost) == (256, (128,), 0.03)
    assert seeds[-1] != first
    curve = run.learning_curve()
    assert curve["steps"].is_monotonic_increasing
    assert curve["steps"].iloc[0] < 128 < curve["steps"].iloc[-1]
    state = PPO.load(tmp_path / "model.zip").policy.optimizer.state_dict()["state"]
    assert state[0]["step"] == 2


@pytest.mark.parametrize("name", ["hole-run", "catch-run"])
def test_a_released_run_is_extended_with_the_recipe_that_it_began_with(name, tmp_path, cli):
    folder = shutil.copytree(RELEASED / name, tmp_path / "run")
    assert "give more as --steps" in cli.error("train", "--out", folder, "--resume")
    assert "another cost" in cli.error("train", "--out", folder, "--resume", "--cost", 0.5)
    record = cli.json("train", "--out", folder, "--resume", "--steps", 210_000)
    assert (record["steps_done"], record["recipe"]["n_epochs"]) == (212_992, 4)
    assert files(folder).keys() == {path.name for path in (RELEASED / name).iterdir()}
    before, after = (ballgym.evaluate(each, episodes=2000) for each in (RELEASED / name, folder))
    assert abs(after.minus(before).mean) < 0.01


@pytest.mark.parametrize(
    "options", [{"overwrite": True, "seed": 1}, {"overwrite": True}, {"resume": True}]
)
def test_a_finished_run_stays_until_the_next_is_finished(options, tmp_path, monkeypatch):
    ballgym.train(tmp_path, steps=128, hyperparameters=QUICK)
    before = files(tmp_path)
    interrupt(monkeypatch, tmp_path, steps=512, hyperparameters=QUICK, **options)
    assert files(tmp_path) == before
    if "overwrite" in options:
        with pytest.raises(InputError, match="was to replace it"):
            ballgym.train(tmp_path, resume=True, steps=1024)
        assert files(tmp_path) == before
    ballgym.train(tmp_path, resume=True, overwrite="overwrite" in options)
    run = Run.read(tmp_path)
    assert (run.steps_done, run.seed) == (512, options.get("seed", 0))
    assert {path.name for path in tmp_path.iterdir()} == set(before)


def test_there_must_be_a_run_to_resume(tmp_path, cli):
    assert "no run to resume" in cli.error("train", "--out", tmp_path, "--resume")


def test_set_reaches_the_algorithm_and_the_record(tmp_path, cli):
    changes = ["net_arch=8,4", "critic_arch=[5]", "activation_fn=ELU", "gae_lambda=0.5", "n_envs=8"]
    cli("train", "--out", tmp_path, "--steps", 1, "--algo", "a2c", *(f"--set={c}" for c in changes))
    model = A2C.load(tmp_path / "model.zip")
    assert (model.policy.net_arch, model.gae_lambda) == ({"pi": [8, 4], "vf": [5]}, 0.5)
    assert (model.policy.activation_fn, model.n_envs) == (torch.nn.ELU, 8)
    assert Run.read(tmp_path).recipe["net_arch"] == [8, 4]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("learning_rat=0.1", "learning_rate"),
        ("buffer_size=10", "hyper-parameter of ppo"),
        ("gamma=high", "gamma is 'high'"),
        ("net_arch=8,0", "a layer of net_arch"),
        ("gamma", "NAME=VALUE"),
    ],
)
def test_a_typing_error_is_refused_before_any_work(change, message, tmp_path, cli):
    assert message in cli.error("train", "--out", tmp_path / "run", "--set", change)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("command", ["train --set", "fit --fix", "export sprt:2 --vary"])
def test_a_name_that_is_given_twice_is_refused(command, tmp_path, cli):
    option = command.split()[-1]
    arguments = *command.split(), "lapse=0.1", option, " lapse =0.2", "--out", tmp_path / "a.toml"
    assert f"{option} has lapse twice" in cli.error(*arguments)
    assert "threshold_in twice" in cli.error("score", "sprt:2,threshold_in=3")


SINGLE = st.integers() | st.floats(allow_nan=False) | st.booleans() | st.sampled_from(ACTIVATIONS)


@given(st.dictionaries(st.sampled_from(["a", "b_c"]), SINGLE | st.lists(SINGLE)))
def test_values_are_read_as_they_were_typed(values):
    texts = [f"{name} = {value}".replace("'", "") for name, value in values.items()]
    assert repr(read_named("--set", texts)) == repr(values)


def test_tensorboard_gets_the_usual_logs(tmp_path):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    ballgym.train(tmp_path, steps=512, hyperparameters=QUICK, tensorboard=True)
    (logs,) = (tmp_path / "tensorboard").iterdir()
    tags = EventAccumulator(str(logs)).Reload().Tags()["scalars"]
    assert {"rollout/ep_rew_mean", "rollout/ep_len_mean", "train/value_loss"} <= set(tags)


def test_an_empty_learning_curve_is_named(short_run, tmp_path):
    run = Run.read(shutil.copytree(short_run.folder, tmp_path / "run"))
    (run.folder / "learning_curve.csv").write_text("")
    with pytest.raises(InputError, match=r"learning_curve\.csv is empty"):
        run.learning_curve()
    (run.folder / "learning_curve.csv").unlink()
    assert run.learning_curve().empty
