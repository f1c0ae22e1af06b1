"""Steps a second of our envs and of CartPole-v1, with nothing left out but compilation.

It prints JSON for `speed`, and uses only what Gymnasium offers, so that it runs on any release.
"""

import json
import sys
import time
from functools import partial
from statistics import median

import gymnasium
import numpy as np

import ballgym  # noqa: F401

ENVS = {
    "Hole-v0": ("ballgym/Hole-v0", {}),
    "Catch-v0": ("ballgym/Catch-v0", {}),
    'Hole-v0, `model="hamrick2015"`': ("ballgym/Hole-v0", {"model": "hamrick2015"}),
    "RedGreen-v0": ("ballgym/RedGreen-v0", {}),
    "Drop-v0": ("ballgym/Drop-v0", {}),
}
ENVS = {name: each for name, each in ENVS.items() if each[0] in gymnasium.registry}
CARTPOLE, NUM_ENVS = "CartPole-v1", 1024
_SECONDS_A_CASE = 2
GENERATOR = np.random.default_rng(0)


def actions(env_id, shape):
    """Ours simulate on three steps in four."""
    answers = 1 + (env_id not in (CARTPOLE, "ballgym/Catch-v0"))
    first = 0.5 if env_id == CARTPOLE else 0.75
    return GENERATOR.choice(1 + answers, shape, p=[first, *[(1 - first) / answers] * answers])


def vector_rate(env_id, keywords, steps):
    script, done, calls = actions(env_id, (251, NUM_ENVS)), 0, 0
    started = time.process_time()
    env = gymnasium.make_vec(env_id, NUM_ENVS, **keywords)
    env.reset(seed=int(GENERATOR.integers(1 << 30)))
    while done < steps:
        _, _, terminated, truncated, _ = env.step(script[calls % len(script)])
        # The step after an episode's end only resets, and so does not count.
        done, calls = done + NUM_ENVS - np.count_nonzero(terminated | truncated), calls + 1
    return done / (time.process_time() - started)


def single_rate(env_id, keywords, steps, reseeds=False):
    script, seed = actions(env_id, steps).tolist(), int(GENERATOR.integers(1 << 30))
    started = time.process_time()
    env = gymnasium.make(env_id, **keywords)
    env.reset(seed=seed)
    for action in script:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset(seed=(seed := seed + 1) if reseeds else None)
    return steps / (time.process_time() - started)


CASES = {
    "1,024 envs, 1 million steps": partial(vector_rate, steps=1_000_000),
    "1,024 envs, 6 million steps": partial(vector_rate, steps=6_000_000),
    "one env": partial(single_rate, steps=30_000),
    "one env, a seed an episode": partial(single_rate, steps=5000, reseeds=True),
}


def rates(case, env_id, keywords, rounds):
    """The medians of our rate and CartPole's, in alternation. A slow case gets fewer rounds."""
    pairs, started = [], time.process_time()
    while len(pairs) < rounds and time.process_time() - started < _SECONDS_A_CASE * rounds / 5:
        pairs.append((case(env_id, keywords), case(CARTPOLE, {})))
    return [median(each) for each in zip(*pairs, strict=True)]


def main(rounds):
    found = {}
    for name, (env_id, keywords) in ENVS.items():
        if env_id in gymnasium.registry:
            single_rate(env_id, keywords, 300)  # It compiles.
            found[name] = [rates(case, env_id, keywords, rounds) for case in CASES.values()]
    print(json.dumps(found))


if __name__ == "__main__":
    main(int(sys.argv[1]))
