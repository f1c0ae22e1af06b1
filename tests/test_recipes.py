"""Hyper-parameters are checked, and reach the algorithm."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from stable_baselines3 import A2C

from ballgym import Settings
from ballgym.text_values import read_named
from ballgym_agents import Run
from ballgym_agents.hyperparameters import ACTIVATIONS
from ballgym_agents.recipes import default_recipe, default_steps
from ballgym_agents.stopping import steps_to_reserve

ENVS = [
    {},
    {"cost": 0.001},
    {"cost": (0.002, 0.05)},
    {"scenes": 3},
    {"scenes": 16, "cost": 0.002},
    {"task": "catch", "aim": True},
]


@pytest.mark.parametrize("keywords", ENVS)
@pytest.mark.parametrize("algo", ["ppo", "a2c"])
def test_a_round_number_of_steps_is_a_whole_number_of_updates(algo, keywords):
    settings = Settings.of(**keywords)
    for steps in (100_000, 1_000_000, default_steps(algo, settings)):
        recipe = default_recipe(algo, steps, settings)
        learning_steps = steps - steps_to_reserve(Run.plan(settings, {}, algo, steps))
        assert learning_steps % (recipe["n_envs"] * recipe["n_steps"]) == 0


def test_set_reaches_the_algorithm_and_the_record(tmp_path, cli):
    changes = ["net_arch=8,4", "critic_arch=[5]", "activation_fn=ELU", "gae_lambda=0.5", "n_envs=8"]
    options = [f"--set={change}" for change in changes]
    cli("train", "--out", tmp_path, "--steps", 1, "--algo", "a2c", *options)
    model = A2C.load(tmp_path / "model.zip")
    assert model.policy.net_arch == {"pi": [8, 4], "vf": [5]}
    assert model.policy.activation_fn is torch.nn.ELU
    assert (model.gae_lambda, model.n_envs) == (0.5, 8)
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
    *start, option = command.split()
    twice = [option, "lapse=0.1", option, " lapse =0.2"]
    assert f"{option} has lapse twice" in cli.error(*start, *twice, "--out", tmp_path / "a.toml")


def test_a_rules_parameter_that_is_given_twice_is_refused(cli):
    assert "threshold_in twice" in cli.error("score", "sprt:2,threshold_in=3")


SCALARS = st.integers() | st.floats(allow_nan=False) | st.booleans() | st.sampled_from(ACTIVATIONS)


@given(st.dictionaries(st.sampled_from(["a", "b_c"]), SCALARS | st.lists(SCALARS)))
def test_values_are_read_as_they_were_typed(values):
    texts = [f"{name} = {value}".replace("'", "") for name, value in values.items()]
    assert repr(read_named("--set", texts)) == repr(values)
