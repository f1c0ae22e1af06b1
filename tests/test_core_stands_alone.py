"""Using the envs and agents loads nothing of the lab: people's data, its models and its fits."""

import tomllib

from support import ROOT, python

USE_THE_CORE = """
import sys

import gymnasium

import ballgym
from ballgym.cli.main import app

env = gymnasium.make("ballgym/Hole-v0")
env.reset(seed=0)
env.step(0)
for command in (
    "--help",
    "train --out run --steps 1",
    "watch run sprt:2 --episodes 1 --scale 0.25 --out film.gif",
):
    assert not app(command.split(), standalone_mode=False)
ballgym.evaluate("run", episodes=10)
ballgym.evaluate(sys.argv[1], trials=sys.argv[2], episodes=10)
print(*sys.modules)
"""


def lab_packages():
    """Return the packages that the import contracts forbid to the core."""
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
    (contract,) = (entry for entry in contracts["contracts"] if entry.get("id") == "core")
    return set(contract["forbidden_modules"])


def test_making_an_env_training_evaluating_and_watching_load_no_module_of_the_lab(tmp_path):
    fitted_model = ROOT / "tests/released/0.3.0/mix.toml"
    stimulus_file = ROOT / "tests/released/0.3.0/stimuli.csv"
    printed = python("-c", USE_THE_CORE, fitted_model, stimulus_file, cwd=tmp_path).stdout
    loaded = set(printed.splitlines()[-1].split())
    assert {"ballgym.envs", "ballgym.render", "ballgym_agents"} <= loaded
    assert loaded & lab_packages() == set()
