"""Seeded episodes of each released env, as `tests/released` holds them."""

import gymnasium
import numpy as np

_FIRST = {
    "hole": ("Hole-v0", {}),
    "hole-scene": ("Hole-v0", {"observation": "scene", "bounce_cost": 0.01, "max_simulations": 4}),
    "hole-prior": ("Hole-v0", {"observation": "evidence", "model": "hamrick2015"}),
    "hole-file": ("Hole-v0", {"trials": "stimuli.csv", "model": "hole.toml", "purpose": "tune"}),
    "catch": ("Catch-v0", {}),
    "catch-scene": ("Catch-v0", {"observation": "scene", "trials": "stimuli.csv"}),
    "catch-2013": ("Catch-v0", {"trials": "smith-vul2013", "model": "smith-vul2013"}),
}
_SECOND = {
    "hole": ("Hole-v0", {"cost": (0.002, 0.05), "time_cost": 0.01}),
    "hole-file": ("Hole-v0", {"trials": "stimuli.csv", "model": "means.toml"}),
    "catch": ("Catch-v0", {"observation": "evidence", "time_cost": 0.01, "purpose": "evaluate"}),
    "red-green": ("RedGreen-v0", {}),
    "red-green-evidence": ("RedGreen-v0", {"observation": "evidence", "time_cost": 0.01}),
    "red-green-scene": ("RedGreen-v0", {"observation": "scene", "bounce_cost": 0.01}),
}
CASES = {"0.1.0": _FIRST, "0.2.0": _SECOND}
EPISODES = {"0.1.0": 300, "0.2.0": 120}


def record(case, folder):
    """A row a step: the observation, the reward, the end, and the last step's info."""
    name, keywords = CASES[folder.name][case]
    keywords = {k: folder / v if (folder / str(v)).is_file() else v for k, v in keywords.items()}
    env, rows = gymnasium.make(f"ballgym:ballgym/{name}", **keywords), []
    for episode in range(EPISODES[folder.name]):
        env.reset(seed=None if episode % 100 else episode)
        for action in [0] * (episode % 7) + [1 + episode % (env.action_space.n - 1)]:
            observation, reward, ended, _, info = env.step(action)
            results = [info.get(key, 0) for key in ("correct", "simulations", "simulated_bounces")]
            rows.append([*observation, reward, ended, *results])
            if ended:
                break
    return np.array(rows, np.float32)
