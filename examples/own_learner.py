"""Put your own learner in the benchmark suite's table. This one is tabular Q-learning, in NumPy."""

import gymnasium
import numpy as np

import ballgym
from ballgym.envs.observations import read_votes

ENVS = 500
ACTIONS = 3
EXPLORATION = 0.5  # The share of actions that are chosen at random.
MEMORY = 0.2  # The share of the run over which old targets fade. They came from worse values.


class QTable:
    """The value of each action, for each count of votes for yes and for no."""

    def __init__(self, max_simulations, forgetting):
        self.forgetting = forgetting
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
        self.visits *= self.forgetting
        np.add.at(self.visits, cells, 1)
        np.add.at(self.values, cells, (targets - self.values[cells]) / self.visits[cells])


def q_learning(settings, seed, budget):
    """Return a table that is trained for `budget` env steps, or None to decline the setting."""
    sees_one_tally = settings.observation == "evidence" and settings.scenes == 1
    if not sees_one_tally or settings.task.name == "catch":
        return None

    rounds = budget // ENVS
    table = QTable(settings.max_simulations, forgetting=np.exp(-1 / (MEMORY * rounds)))
    rng = np.random.default_rng(seed)
    env = gymnasium.make_vec(settings.task.env_id, ENVS, **settings.keywords())
    observations, _ = env.reset(seed=seed)
    playing = np.ones(ENVS, bool)
    for _ in range(rounds):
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
    # With "algo": ["ppo"], PPO is trained too, and stands beside the table.
    grid = {"setting": ["hole", "catch"], "steps": [100_000, 1_000_000], "algo": []}
    print(ballgym.sweep("suite", "runs/suite", grid=grid, agents={"q-table": q_learning}))
