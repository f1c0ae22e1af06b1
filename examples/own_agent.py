"""Put an agent of your own beside the baselines, and write a report."""

import numpy as np

import ballgym
from ballgym.envs.actions import ANSWER_NO, ANSWER_YES, SIMULATE
from ballgym.envs.observations import read_votes


class TwoOfAKind:
    """Answers as soon as either side has two votes."""

    observation = "evidence"

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        votes_in, votes_miss = read_votes(observation)
        actions = np.full(len(observation), SIMULATE)
        actions[votes_miss >= 2] = ANSWER_NO
        actions[votes_in >= 2] = ANSWER_YES
        return actions, None


comparison = ballgym.compare({"two of a kind": TwoOfAKind()}, episodes=20_000)
for rival in ("wald", "sprt:2"):
    lead = comparison.difference("two of a kind", rival)
    print(f"return minus {rival}'s: {lead.mean:+.3f} ± {lead.se:.3f}")

score = comparison["two of a kind"].human
print(f"against people: choice r {score['choice_r']:.2f}, RT r {score['rt_r']:.2f}")
print(ballgym.write_report(comparison, "own_agent_report"))
