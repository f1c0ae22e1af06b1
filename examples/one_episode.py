"""Step the Gymnasium env by hand: buy five simulations, then go with the majority."""

import gymnasium

env = gymnasium.make("ballgym:ballgym/Hole-v0", cost=0.01)
observation, _ = env.reset(seed=0)

for _ in range(5):
    observation, reward, *_ = env.step(0)
    seen = dict(zip(env.unwrapped.observation_names, observation, strict=True))
    print(f"paid {-reward}, and the lead of 'in' is {round(3 * seen['net_votes']):+}")

_, reward, terminated, _, info = env.step(2 if seen["net_votes"] >= 0 else 1)
print(f"the answer earned {reward}: {info}")
