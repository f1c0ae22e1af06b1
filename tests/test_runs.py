"""A run's folder keeps its settings and its files, and training can resume from it."""

import shutil
import signal

import numpy as np
import pytest
from stable_baselines3 import PPO

import ballgym
from ballgym import InputError, InternalModel
from ballgym.envs.sb3 import BallVecEnv
from ballgym_agents import Run
from support import RELEASED, drawn, start, wait_for
from training_support import QUICK, files_in, train_and_interrupt


def test_a_run_remembers_its_settings_without_the_files_that_they_came_from(tmp_path):
    model = InternalModel(bounce_kappa=np.inf, edge_tolerance=9)
    stimuli = tmp_path / "stimuli.csv"
    ballgym.write_stimuli(drawn(10), stimuli)
    run = ballgym.train(
        tmp_path / "run", steps=1, cost=0.03, observation="scene", model=model, trials=stimuli
    )
    stimuli.unlink()
    moved = run.folder.rename(tmp_path / "moved")

    settings = ballgym.evaluate(moved, episodes=10).settings
    assert (settings.cost, settings.observation, settings.model) == (0.03, "scene", model)
    assert (settings.trials.start_x == drawn(10).start_x).all()


def test_runs_that_disagree_need_to_be_told_the_setting(short_run, tmp_path, cli):
    ballgym.train(tmp_path, steps=1, max_simulations=20)
    assert "pass --cost" in cli.error("compare", short_run.folder, tmp_path)


def test_an_empty_learning_curve_is_named(short_run, tmp_path):
    run = Run.read(shutil.copytree(short_run.folder, tmp_path / "run"))
    (run.folder / "learning_curve.csv").write_text("")
    with pytest.raises(InputError, match=r"learning_curve\.csv is empty"):
        run.learning_curve()


def test_a_run_can_do_without_its_learning_curve(short_run, tmp_path):
    run = Run.read(shutil.copytree(short_run.folder, tmp_path / "run"))
    (run.folder / "learning_curve.csv").unlink()
    assert run.learning_curve().empty


def test_train_never_overwrites_silently(short_run, cli):
    before = files_in(short_run.folder)
    assert "--overwrite" in cli.error("train", "--out", short_run.folder)
    assert files_in(short_run.folder) == before


def test_there_must_be_a_run_to_resume(tmp_path, cli):
    assert "no run to resume" in cli.error("train", "--out", tmp_path, "--resume")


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
    assert ballgym.train(tmp_path, resume=True, steps=killed.steps_done + 1).finished


@pytest.fixture
def half_trained(tmp_path):
    """The folder of a run that was interrupted after the first of its two updates."""
    train_and_interrupt(tmp_path, steps=256, cost=0.03, hyperparameters=QUICK)
    return tmp_path


def test_an_interrupted_run_says_how_far_it_came(half_trained):
    assert Run.read(half_trained).description == "PPO, unfinished: 50% trained"


def test_a_resumed_run_keeps_its_settings_and_its_curve(half_trained):
    run = ballgym.train(half_trained, resume=True)
    assert (run.steps_done, run.resumed_at, run.settings.cost) == (256, (128,), 0.03)
    steps = run.learning_curve()["steps"]
    assert steps.is_monotonic_increasing
    assert steps.iloc[0] < 128 < steps.iloc[-1]


def test_a_resumed_run_keeps_its_optimiser(half_trained):
    ballgym.train(half_trained, resume=True)
    optimiser = PPO.load(half_trained / "model.zip").policy.optimizer
    assert optimiser.state_dict()["state"][0]["step"] == 2


def test_a_resumed_run_meets_fresh_episodes(half_trained, monkeypatch):
    seeds = []
    monkeypatch.setattr(BallVecEnv, "seed", lambda env, seed: seeds.append(seed))
    run = ballgym.train(half_trained, resume=True)
    assert seeds
    assert run.seed not in seeds


@pytest.mark.parametrize(
    ("options", "message"), [([], "give more as --steps"), (["--cost", 0.5], "another cost")]
)
def test_only_more_steps_can_extend_a_finished_run(options, message, short_run, cli):
    assert message in cli.error("train", "--out", short_run.folder, "--resume", *options)


@pytest.mark.parametrize("name", ["hole-run", "catch-run"])
def test_a_released_run_is_extended_with_the_recipe_that_it_began_with(name, tmp_path):
    folder = shutil.copytree(RELEASED / name, tmp_path / "run")
    run = ballgym.train(folder, resume=True, steps=210_000)
    assert (run.steps_done, run.recipe["n_epochs"]) == (212_992, 4)
    assert files_in(folder).keys() == files_in(RELEASED / name).keys()
    before = ballgym.evaluate(RELEASED / name, episodes=2000)
    after = ballgym.evaluate(folder, episodes=2000)
    assert abs(after.minus(before).mean) < 0.01


@pytest.mark.parametrize(
    "options", [{"overwrite": True, "seed": 1}, {"overwrite": True}, {"resume": True}]
)
def test_a_finished_run_stays_until_the_next_is_finished(options, tmp_path):
    ballgym.train(tmp_path, steps=128, hyperparameters=QUICK)
    before = files_in(tmp_path)
    train_and_interrupt(tmp_path, steps=512, hyperparameters=QUICK, **options)
    assert files_in(tmp_path) == before

    ballgym.train(tmp_path, resume=True, overwrite="overwrite" in options)
    run = Run.read(tmp_path)
    assert (run.steps_done, run.seed) == (512, options.get("seed", 0))
    assert {path.name for path in tmp_path.iterdir()} == set(before)


def test_resume_alone_does_not_choose_between_a_run_and_its_replacement(tmp_path):
    ballgym.train(tmp_path, steps=128, hyperparameters=QUICK)
    before = files_in(tmp_path)
    train_and_interrupt(tmp_path, steps=512, hyperparameters=QUICK, overwrite=True)
    with pytest.raises(InputError, match="was to replace it"):
        ballgym.train(tmp_path, resume=True, steps=1024)
    assert files_in(tmp_path) == before
