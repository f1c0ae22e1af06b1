"""What an observation must not give away."""

import gymnasium
import numpy as np
import pytest
import torch

import ballgym
from support import STRAIGHT_SHOT, drawn


def test_the_default_observation_does_not_give_the_answer_away(cli):
    assert cli.json("audit")["accuracy"] < 0.52
    assert ballgym.audit(observation="scene").accuracy > 0.75


def test_audit_finds_stimuli_that_can_be_learnt_by_heart():
    assert ballgym.audit(trials=drawn(20)).accuracy > 0.95


def test_the_truth_decides_and_the_default_observation_hides_it():
    """Two trials differ only in what is right, and so look the same at first."""
    firsts, rewards = [], []
    for hole_y in (300, 500):
        trials = ballgym.TrialSet.from_columns(**STRAIGHT_SHOT, hole_y=hole_y, hole_size=100)
        env = gymnasium.make("ballgym/Hole-v0", trials=trials)
        firsts.append(env.reset(seed=0)[0].tolist())
        rewards.append(env.step(2)[1])
    assert (firsts[0] == firsts[1], rewards) == (True, [1, 0])


def test_a_paddle_catches_only_where_the_ball_arrives_and_only_after_a_sample():
    trials, rewards = ballgym.TrialSet.from_columns(**STRAIGHT_SHOT | {"start_y": 100}), []
    exact = {"position_sd": 0, "heading_kappa": np.inf, "drift_kappa": np.inf}
    lost = {"position_sd": 100, "prior_sd": 1}  # It believes that every ball ends at the centre.
    for model, actions in [(exact, [0, 1]), (exact, [1]), (lost, [0, 1])]:
        env = gymnasium.make("ballgym/Catch-v0", trials=trials, model=model)
        env.reset(seed=0)
        rewards.append([env.step(action)[1] for action in actions][-1])
    assert rewards == [1, 0, 0]


def guessing_gain(observation):
    """How much better a network tells that one sample is right than it does before that sample."""
    env = gymnasium.make_vec("ballgym/Catch-v0", 60_000, observation=observation)
    before, _ = env.reset(seed=0)
    after = env.step(np.zeros(60_000, int))[0]
    caught = torch.tensor(env.step(np.ones(60_000, int))[1], dtype=torch.float32)

    def error(inputs):
        torch.manual_seed(0)
        layers = [torch.nn.Linear(inputs.shape[1], 64), torch.nn.ReLU(), torch.nn.Linear(64, 32)]
        network = torch.nn.Sequential(*layers, torch.nn.ReLU(), torch.nn.Linear(32, 1))
        optimiser = torch.optim.Adam(network.parameters(), 5e-3)
        for batch in torch.randint(50_000, (1200, 256)):
            optimiser.zero_grad()
            ((network(inputs[batch])[:, 0] - caught[batch]) ** 2).mean().backward()
            optimiser.step()
        return ((network(inputs[50_000:])[:, 0] - caught[50_000:]) ** 2).mean().item()

    return error(torch.tensor(before)) - error(torch.tensor(after))


def test_a_catch_agent_cannot_tell_that_its_estimate_happens_to_be_right():
    assert guessing_gain("trajectory") == pytest.approx(0, abs=0.005)
    assert guessing_gain("scene") > 0.02
