"""Put your own learner in the benchmark suite's table. This one is tabular Q-learning, in NumPy."""

import gymnasium
import numpy as np

import ballgym
from ballgym.envs.observations import read_votes


class QTable:
    """Trains itself for one of the suite's settings, with one seed."""

    def __init__(self, settings, seed):
        size = settings.max_simulations + 1
        self.values, visits = np.zeros((2, size, size, 3))
        env = gymnasium.make_vec(settings.task.env_id, 2048, **settings.keywords())
        rng, live = np.random.default_rng(seed), np.ones(env.num_envs, bool)
        seen, _ = env.reset(seed=seed)
        for _ in range(500):
            explores = rng.random(env.num_envs) < 0.5
            actions = np.where(explores, rng.integers(3, size=env.num_envs), self.predict(seen)[0])
            after, rewards, ended, *_ = env.step(actions)
            targets = rewards + ~ended * self.values[read_votes(after)].max(axis=1)
            cells = *read_votes(seen[live]), actions[live]
            visits *= 0.99  # Old targets fade.
            np.add.at(visits, cells, 1)
            np.add.at(self.values, cells, (targets[live] - self.values[cells]) / visits[cells])
            seen, live = after, ~ended  # The step after an episode's last only begins the next.

    def predict(self, observations, state=None, episode_start=None, deterministic=True):
        return self.values[read_votes(observations)].argmax(axis=1), None


if __name__ == "__main__":
    # With "algo": ["ppo"], PPO is trained too, and has the row above.
    grid = {"setting": ["hole"], "algo": []}
    print(ballgym.sweep("suite", "runs/suite", grid=grid, agents={"q-table": QTable}))
