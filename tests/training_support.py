"""Helpers that the tests of training share."""

import gymnasium
import numpy as np
import pytest

import ballgym
from ballgym_agents import checkpoints

QUICK = {"n_envs": 16, "n_steps": 8, "batch_size": 128, "n_epochs": 1}
"""Changes to PPO's recipe, with which an update takes 128 steps."""


def some_observations(env_id="ballgym/Hole-v0", simulate=0, **keywords):
    """Return the observations of 500 episodes, after three simulations."""
    env = gymnasium.make_vec(env_id, 500, **keywords)
    env.reset(seed=0)
    for _ in range(3):
        observations, *_ = env.step(np.array([simulate] * 500))
    return observations


def lead_over(run, rival, episodes=20_000, **keywords):
    """Return how much more a run earns than a rival, on the same episodes."""
    ours = ballgym.evaluate(run, episodes=episodes, **keywords)
    theirs = ballgym.evaluate(rival, episodes=episodes, **keywords)
    return ours.minus(theirs).mean


def train_and_interrupt(folder, **options):
    """Train until the first checkpoint, which follows the first update."""
    save = checkpoints.Checkpoints.save

    def save_and_stop(self):
        save(self)
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(checkpoints, "_SAVE_EVERY_S", 0)
        patch.setattr(checkpoints.Checkpoints, "save", save_and_stop)
        with pytest.raises(KeyboardInterrupt):
            ballgym.train(folder, **options)


def files_in(folder):
    """Return the contents of each file in a folder, by name."""
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
