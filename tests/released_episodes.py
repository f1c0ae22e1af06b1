"""Seeded episodes of each released env, as `tests/released` holds them.

Each case is an env's name and its keywords. A keyword may name a file in the release's folder.
"""

import gymnasium
import numpy as np

CASES = {
    "0.1.0": {
        "hole": ("Hole-v0", {}),
        "hole-scene": (
            "Hole-v0",
            {"observation": "scene", "bounce_cost": 0.01, "max_simulations": 4},
        ),
        "hole-prior": ("Hole-v0", {"observation": "evidence", "model": "hamrick2015"}),
        "hole-file": (
            "Hole-v0",
            {"trials": "stimuli.csv", "model": "hole.toml", "purpose": "tune"},
        ),
        "catch": ("Catch-v0", {}),
        "catch-scene": ("Catch-v0", {"observation": "scene", "trials": "stimuli.csv"}),
        "catch-2013": ("Catch-v0", {"trials": "smith-vul2013", "model": "smith-vul2013"}),
    },
    "0.2.0": {
        "hole": ("Hole-v0", {"cost": (0.002, 0.05), "time_cost": 0.01}),
        "hole-file": ("Hole-v0", {"trials": "stimuli.csv", "model": "means.toml"}),
        "catch": (
            "Catch-v0",
            {"observation": "evidence", "time_cost": 0.01, "purpose": "evaluate"},
        ),
        "red-green": ("RedGreen-v0", {}),
        "red-green-evidence": ("RedGreen-v0", {"observation": "evidence", "time_cost": 0.01}),
        "red-green-scene": ("RedGreen-v0", {"observation": "scene", "bounce_cost": 0.01}),
    },
    "0.3.0": {
        "hole": ("Hole-v0", {"trials": "stimuli.csv", "model": "mix.toml"}),
        "catch": ("Catch-v0", {"cost": (0.002, 0.05), "model": "catch.toml"}),
        "red-green": ("RedGreen-v0", {"cost": (0.002, 0.05), "purpose": "tune"}),
        "drop": ("Drop-v0", {}),
        "drop-evidence": ("Drop-v0", {"observation": "evidence", "time_cost": 0.01}),
        "drop-scene": ("Drop-v0", {"observation": "scene", "bounce_cost": 0.01}),
        "drop-file": ("Drop-v0", {"trials": "drop-responses/stimuli.csv"}),
    },
}
EPISODES = {"0.1.0": 300, "0.2.0": 120, "0.3.0": 120}
INFO_KEYS = ("correct", "simulations", "simulated_bounces")


def make_env(case, folder):
    name, keywords = CASES[folder.name][case]
    files = {key: folder / str(value) for key, value in keywords.items()}
    files = {key: path for key, path in files.items() if path.is_file()}
    return gymnasium.make(f"ballgym:ballgym/{name}", **keywords | files)


def record(case, folder):
    """Play a case, and return a row a step: observation, reward, terminated and the info."""
    env = make_env(case, folder)
    answers = env.action_space.n - 1
    rows = []
    for episode in range(EPISODES[folder.name]):
        env.reset(seed=episode if episode % 100 == 0 else None)
        simulations = [0] * (episode % 7)
        answer = 1 + episode % answers
        for action in [*simulations, answer]:
            observation, reward, terminated, _, info = env.step(action)
            rows.append(
                [*observation, reward, terminated, *(info.get(key, 0) for key in INFO_KEYS)]
            )
            if terminated:
                break
    return np.array(rows, np.float32)
