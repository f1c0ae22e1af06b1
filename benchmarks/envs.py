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

import ballgym

HOLE = "ballgym/Hole-v0"
CATCH = "ballgym/Catch-v0"
CARTPOLE = "CartPole-v1"
NUM_ENVS = 1024
ENVS = {
    "Hole-v0": (HOLE, {}),
    "Catch-v0": (CATCH, {}),
    'Hole-v0, `model="hamrick2015"`': (HOLE, {"model": "hamrick2015"}),
    "RedGreen-v0": ("ballgym/RedGreen-v0", {}),
    "Drop-v0": ("ballgym/Drop-v0", {}),
    'Hole-v0, `"samples"`': (HOLE, {"observation": "samples"}),
    'Hole-v0, `"latest"`': (HOLE, {"observation": "latest"}),
    "Catch-v0, aiming": (CATCH, {"aim": True}),
    "Hole-v0, 3 scenes": (HOLE, {"scenes": 3, "observation": "evidence"}),
    "Hole-v0, 16 scenes": (HOLE, {"scenes": 16, "observation": "evidence"}),
}
GENERATOR = np.random.default_rng(0)
_SHARE_THAT_SIMULATE = 0.75
_SCRIPT_STEPS = 251
_SECONDS_A_ROUND = 0.4


def actions(env_id, shape, keywords=None):
    """Return random actions. In our envs, three in four are simulations."""
    if env_id == CARTPOLE:
        return GENERATOR.integers(2, size=shape)
    keywords = keywords or {}
    simulates = GENERATOR.random(shape) < _SHARE_THAT_SIMULATE
    if keywords.get("aim"):
        places = GENERATOR.uniform(-1, 1, shape)
        return np.stack([np.where(simulates, -1, 1), places], axis=-1, dtype=np.float32)
    scenes = keywords.get("scenes", 1)
    action_count = gymnasium.make(env_id, **keywords).action_space.n
    simulations = GENERATOR.integers(scenes, size=shape)
    answers = GENERATOR.integers(scenes, action_count, size=shape)
    return np.where(simulates, simulations, answers)


def vector_rate(env_id, keywords, steps, clock=time.process_time):
    """Return the steps a second of a vector env, counting the time to make and reset it."""
    script = actions(env_id, (_SCRIPT_STEPS, NUM_ENVS), keywords)
    started = clock()
    env = gymnasium.make_vec(env_id, NUM_ENVS, **keywords)
    env.reset(seed=int(GENERATOR.integers(1 << 30)))
    steps_done = 0
    calls = 0
    while steps_done < steps:
        _, _, terminated, truncated, _ = env.step(script[calls % _SCRIPT_STEPS])
        # The step after an episode's end only resets, and so does not count.
        steps_done += NUM_ENVS - np.count_nonzero(terminated | truncated)
        calls += 1
    return steps_done / (clock() - started)


def single_rate(env_id, keywords, steps, reseeds=False):
    """Return the steps a second of one env, which may get a new seed for each episode."""
    script = actions(env_id, steps, keywords).tolist()
    seed = int(GENERATOR.integers(1 << 30))
    started = time.process_time()
    env = gymnasium.make(env_id, **keywords)
    env.reset(seed=seed)
    for action in script:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            seed += 1
            env.reset(seed=seed if reseeds else None)
    return steps / (time.process_time() - started)


CASES = {
    "1,024 envs, 1 million steps": partial(vector_rate, steps=1_000_000),
    "1,024 envs, 6 million steps": partial(vector_rate, steps=6_000_000),
    "one env": partial(single_rate, steps=30_000),
    "one env, a seed an episode": partial(single_rate, steps=5000, reseeds=True),
}


def rates(case, env_id, keywords, rounds):
    """Return the medians of our rate and CartPole's, in alternation.

    A slow case gets fewer rounds.
    """
    ours = []
    theirs = []
    deadline = time.process_time() + _SECONDS_A_ROUND * rounds
    while len(ours) < rounds and time.process_time() < deadline:
        ours.append(case(env_id, keywords))
        theirs.append(case(CARTPOLE, {}))
    return median(ours), median(theirs)


def main(rounds):
    found = {}
    for name, (env_id, keywords) in ENVS.items():
        try:
            single_rate(env_id, keywords, 300)  # It compiles.
        except (ballgym.InputError, gymnasium.error.NameNotFound):
            continue  # An earlier release has no such env.
        found[name] = [rates(case, env_id, keywords, rounds) for case in CASES.values()]
    print(json.dumps(found))


if __name__ == "__main__":
    main(int(sys.argv[1]))
