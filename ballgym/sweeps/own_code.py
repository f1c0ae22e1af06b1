"""The user's own task and model in a sweep, and how an edit to them is noticed."""

import hashlib

import numpy as np

from ballgym.envs.actions import SIMULATE
from ballgym.envs.settings import Settings
from ballgym.envs.vector import BallVectorEnv

# Sweeps store fingerprints, so a change to these numbers would train their runs again.
_EPISODES = 8192
_SIMULATIONS = 8
_PROBE_KEYWORDS = {
    "max_simulations": _SIMULATIONS,
    # With these prices the rewards show each simulation's bounces and duration.
    "cost": 0,
    "bounce_cost": 0.01,
    "time_cost": 0.1,
    # The user's code acts alike with any scenes or paddle, and these have the plainest actions.
    "scenes": 1,
    "aim": False,
}
_FIRST_ANSWER = 1


def user_defined_parts(settings: Settings) -> list[object]:
    """Return those of the task, its default model and the model that the user wrote."""
    parts = (settings.task, settings.task.default_model, settings.model)
    return [part for part in parts if not type(part).__module__.startswith("ballgym.")]


def fingerprint(settings: Settings) -> str:
    """Return a digest of what the user's code does in an env, or "" if the env has none.

    The digest covers the observations and rewards of seeded episodes. Those show an edit wherever
    it was made, be it in a class, in a module that the class imports, or in a data file.
    """
    if not user_defined_parts(settings):
        return ""
    probe = settings.replace(**_PROBE_KEYWORDS)
    env = BallVectorEnv(_EPISODES, task=probe.task, **probe.keywords())
    env.reset(seed=0)
    digest = hashlib.sha256()
    for action in [SIMULATE] * _SIMULATIONS + [_FIRST_ANSWER]:
        observations, rewards, *_ = env.step(np.full(_EPISODES, action))
        # Half precision hides the last digits, which may differ between machines.
        digest.update(np.column_stack([observations, rewards]).astype(np.float16).tobytes())
    return digest.hexdigest()[:12]
