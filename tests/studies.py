"""A small study with two conditions, and agents to take part in it."""

import pandas as pd

import ballgym
from ballgym import InternalModel, ModelFile
from support import DEFAULT_NOISE

NOISE = DEFAULT_NOISE | {"edge_tolerance": 0}
BLOCKS = """stimuli = "stimuli.csv"
[[block]]
condition = "speed"
trials = 30
deadline_s = 2
[[block]]
condition = "accuracy"
trials = 30
"""


def write_study(folder):
    """Write 120 stimuli, with a column `load` of their own, and return their study file."""
    ballgym.design(n=120, out=folder)
    stimuli = pd.read_csv(folder / "stimuli.csv")
    stimuli["load"] = ["low", "low", "high", "high"] * 30
    stimuli.to_csv(folder / "stimuli.csv", index=False)
    (folder / "study.toml").write_text(BLOCKS)
    return folder / "study.toml"


def timed_sprt(*beta_ms, threshold=2):
    """Return a model file of SPRT with these RT coefficients."""
    policy = {"threshold_in": threshold, "threshold_miss": threshold}
    return ModelFile(InternalModel(), policy, {"beta_ms": beta_ms, "rt_noise": 0.3})
