"""Step the Gymnasium env by hand: buy five simulations, then go with the majority."""

import gymnasium

from ballgym.envs.actions import ANSWER_NO, ANSWER_YES, SIMULATE
from ballgym.envs.observations import read_votes

env = gymnasium.make("ballgym:ballgym/Hole-v0", cost=0.01)
observation, info = env.reset(seed=0)

for _ in range(5):
    observation, reward, terminated, truncated, info = env.step(SIMULATE)
    votes_in, votes_miss = read_votes(observation)
    print(f"paid {-reward}, and the votes are {votes_in} for 'in' and {votes_miss} for 'miss'")

answer = ANSWER_YES if votes_in >= votes_miss else ANSWER_NO
observation, reward, terminated, truncated, info = env.step(answer)
print(f"the answer earned {reward}: {info}")
