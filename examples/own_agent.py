"""Put a stopping rule of your own beside the baselines, and write a report."""

import numpy as np

import ballgym
from ballgym.envs.observations import read_votes


class TwoOfAKind:
    """Answers as soon as either side has two votes."""

    observation = "evidence"

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        votes_in, votes_miss = read_votes(observation)
        return np.select([votes_in >= 2, votes_miss >= 2], [2, 1], 0), None


comparison = ballgym.compare({"two of a kind": TwoOfAKind()}, episodes=20_000)
row, difference = comparison["two of a kind"], comparison.difference("two of a kind")
print(f"return minus {comparison.references[0]}'s: {difference.mean:+.3f} ± {difference.se:.3f}")
print(f"against people: choice r {row.human['choice_r']:.2f}, RT r {row.human['rt_r']:.2f}")
print(ballgym.write_report(comparison, "own_agent_report"))
