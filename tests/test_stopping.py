"""Training can end by tuning when to stop, and every step of that counts."""

import shutil

import gymnasium
import pytest
import torch
from stable_baselines3 import DQN, PPO

import ballgym
from ballgym.envs.core import Episodes
from ballgym.envs.sb3 import QuietVecEnv
from ballgym_agents import Run, load_agent
from ballgym_agents.algorithms import build_model
from ballgym_agents.runs import SHIFT
from ballgym_agents.stopping import set_shift, tune
from training_support import QUICK, some_observations

CHEAP = {"cost": 0.0005, "max_simulations": 300, "observation": "evidence"}


@pytest.fixture(scope="module")
def tuned_run(tmp_path_factory):
    """A policy that is so unsure when to stop that, played greedily, it stops far too late."""
    changes = {"ent_coef": 0.03, "gae_lambda": 1.0, "n_steps": 16, "n_epochs": 1}
    folder = tmp_path_factory.mktemp("tuned")
    return ballgym.train(folder, steps=700_000, seed=1, hyperparameters=changes, **CHEAP)


@pytest.fixture
def untuned_model(tuned_run):
    model = PPO.load(tuned_run.folder / "model.zip")
    model.policy.action_net.bias.data[0] -= getattr(model, SHIFT)
    return model


def test_a_policy_that_stops_too_late_is_tuned_to_stop_sooner(tuned_run, untuned_model):
    tuned = ballgym.evaluate(tuned_run, episodes=2048, **CHEAP)
    untuned = ballgym.evaluate(untuned_model, episodes=2048, **CHEAP)
    assert tuned.minus(untuned).mean > 0
    assert tuned.simulations < untuned.simulations / 2


def tuned_shift(run, pick_weights, pick_bias, episode_length):
    """Tune a scene policy with no hidden layers, whose logits are linear in a scene's votes."""
    env = QuietVecEnv(run.recipe["n_envs"], run.settings)
    model = build_model("ppo", run.recipe | {"net_arch": []}, env, seed=0)
    layer = model.policy.actor.last_layer
    layer.weight.data = torch.tensor([[-0.01, -0.01, 0, 0], [*pick_weights, 0, 0]])
    layer.bias.data = torch.tensor([0.0, pick_bias])
    tune(model, run, episode_length)
    return getattr(model, SHIFT)


def test_a_scene_policy_that_picks_too_soon_is_tuned_to_pick_later():
    settings = ballgym.Settings.of(scenes=5, observation="evidence", cost=0.001, max_simulations=20)
    run = Run.plan(settings, {}, "ppo", steps=40_000)
    assert tuned_shift(run, pick_weights=(0.1, -0.1), pick_bias=1.0, episode_length=20) > 1


def test_tuning_counts_the_episodes_that_run_to_the_cap():
    # With a shift over 1, it picks on an early run of yes votes, and otherwise pays 2 in vain.
    settings = ballgym.Settings.of(scenes=5, observation="evidence", cost=0.04)
    run = Run.plan(settings, {}, "ppo", steps=40_000)
    assert tuned_shift(run, pick_weights=(1.5, -50), pick_bias=1.0, episode_length=1.5) < 1


def test_stochastic_play_follows_the_policy_as_it_was_learnt(tuned_run, untuned_model):
    observations = some_observations(**CHEAP)
    learnt = untuned_model.policy.get_distribution(torch.tensor(observations)).distribution.probs
    found = load_agent(tuned_run).action_chances(observations, stochastic=True)
    assert found == pytest.approx(learnt.detach().numpy(), abs=1e-4)


def test_a_shift_favours_no_scene_in_dqn():
    model = DQN("MlpPolicy", gymnasium.make("ballgym/Hole-v0", scenes=3), buffer_size=1)
    observations = torch.tensor(some_observations(scenes=3)[:1])
    before = model.q_net(observations)
    set_shift(model, 0.5)
    change = model.q_net(observations) - before
    assert change[0].tolist() == pytest.approx([0.5, 0.5, 0.5, 0, 0, 0], abs=1e-6)


@pytest.mark.parametrize("algo", ["ppo", "a2c", "dqn"])
@pytest.mark.parametrize("tune_stopping", [False, True])
def test_a_run_takes_exactly_its_steps(algo, tune_stopping, tmp_path, monkeypatch):
    taken = []
    step = Episodes.step

    def counting_step(core, actions):
        taken.append(len(actions))
        step(core, actions)

    monkeypatch.setattr(Episodes, "step", counting_step)
    changes = {"tune_stopping": tune_stopping}
    run = ballgym.train(tmp_path, algo=algo, steps=60_000, hyperparameters=changes)
    assert sum(taken) == run.steps_done == 60_000
    assert (SHIFT in load_agent(run).attributes) == tune_stopping


@pytest.mark.parametrize("more_steps", [128, 50_000])
def test_a_run_is_extended_from_the_policy_that_it_learnt_before_tuning(more_steps, tmp_path):
    frozen = QUICK | {"n_envs": 250, "batch_size": 2000, "learning_rate": 0, "tune_stopping": True}
    before = load_agent(ballgym.train(tmp_path, steps=50_000, hyperparameters=frozen))
    after = load_agent(ballgym.train(tmp_path, resume=True, steps=50_000 + more_steps))
    observations = some_observations()
    assert abs(before.attributes[SHIFT]) > 0.1
    assert after.action_chances(observations, stochastic=True) == pytest.approx(
        before.action_chances(observations, stochastic=True), 1e-4
    )


@pytest.mark.parametrize("more_steps", [1, 40_000])
def test_an_extension_that_is_too_short_to_tune_keeps_the_earlier_shift(
    more_steps, tuned_run, tmp_path
):
    folder = shutil.copytree(tuned_run.folder, tmp_path / "run")
    extended = ballgym.train(folder, resume=True, steps=tuned_run.steps_done + more_steps)
    assert load_agent(extended).attributes[SHIFT] == load_agent(tuned_run).attributes[SHIFT] != 0
