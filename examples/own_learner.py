"""Put your own learner in the benchmark suite's table. This one is tabular Q-learning, in NumPy."""

import gymnasium
import numpy as np

import ballgym
from ballgym.envs.observations import read_votes

ENVS = 2048
STEPS_PER_ENV = 500
ACTIONS = 3
EXPLORATION = 0.5  # The share of actions that are chosen at random.
FORGETTING = 0.99  # Old targets count for less, since they came from worse values.


class QTable:
    """The value of each action, for each count of votes for yes and for no."""

    def __init__(self, max_simulations):
        shape = (max_simulations + 1, max_simulations + 1, ACTIONS)
        self.values = np.zeros(shape)
        self.visits = np.zeros(shape)

    def predict(self, observations, state=None, episode_start=None, deterministic=True):
        """Return the best action for each observation. This method makes it an agent."""
        yes, no = read_votes(observations)
        return self.values[yes, no].argmax(axis=1), None

    def best_values(self, observations):
        """Return the value of the best action for each observation."""
        yes, no = read_votes(observations)
        return self.values[yes, no].max(axis=1)

    def update(self, observations, actions, targets):
        """Move each action's value to the running mean of its targets."""
        yes, no = read_votes(observations)
        cells = (yes, no, actions)
        self.visits *= FORGETTING
        np.add.at(self.visits, cells, 1)
        np.add.at(self.values, cells, (targets - self.values[cells]) / self.visits[cells])


def q_learning(settings, seed):
    """Return a table that is trained for one of the suite's settings, with one seed."""
    table = QTable(settings.max_simulations)
    rng = np.random.default_rng(seed)
    env = gymnasium.make_vec(settings.task.env_id, ENVS, **settings.keywords())
    observations, _ = env.reset(seed=seed)
    playing = np.ones(ENVS, bool)
    for _ in range(STEPS_PER_ENV):
        greedy, _ = table.predict(observations)
        explores = rng.random(ENVS) < EXPLORATION
        actions = np.where(explores, rng.integers(ACTIONS, size=ENVS), greedy)
        next_observations, rewards, ended, _, _ = env.step(actions)
        targets = rewards + np.where(ended, 0, table.best_values(next_observations))
        table.update(observations[playing], actions[playing], targets[playing])
        observations = next_observations
        playing = ~ended  # The step after an episode's last only begins the next episode.
    return table


if __name__ == "__main__":
    # With "algo": ["ppo"], PPO is trained too, and has the row above.
    grid = {"setting": ["hole"], "algo": []}
    print(ballgym.sweep("suite", "runs/suite", grid=grid, agents={"q-table": q_learning}))
