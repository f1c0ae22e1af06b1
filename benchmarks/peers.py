"""Our vector env beside gymnax, EnvPool and Gymnasium's vector CartPole, in one run.

gymnax needs an older Gymnasium than we do, so the peers run in a virtual environment of their own,
which `make bench` creates. All rates are by the wall clock, so the machine must be otherwise idle.
"""

import argparse
import json
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

import gymnasium

from benchmarks import envs
from benchmarks.common import describe_machine, table

OURS = [
    "Hole-v0",
    'Hole-v0, `"samples"`',
    'Hole-v0, `"latest"`',
    "Hole-v0, 3 scenes",
    "Hole-v0, 16 scenes",
    "Catch-v0",
    "Catch-v0, aiming",
    "RedGreen-v0",
    "Drop-v0",
]
_STEPS = 6_000_000


def measure_peers(python):
    script = Path(__file__).with_name("peer_rates.py")
    rates = json.loads(subprocess.check_output([python, "-I", script]))
    cartpole = envs.vector_rate(envs.CARTPOLE, {}, _STEPS, time.perf_counter)
    return rates | {f"Gymnasium {gymnasium.__version__}, CartPole": cartpole}


def measure_ours(steps):
    return {name: envs.vector_rate(*envs.ENVS[name], steps, time.perf_counter) for name in OURS}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="the Python of the environment that has the peers")
    parser.add_argument("--rounds", type=int, default=5, help="of which to take the median")
    options = parser.parse_args()

    describe_machine()
    measure_ours(10_000)  # It compiles.
    rounds = defaultdict(list)
    for _ in range(options.rounds):
        for name, rate in (measure_peers(options.python) | measure_ours(_STEPS)).items():
            rounds[name].append(rate)
    rates = {name: median(measured) for name, measured in rounds.items()}

    peers = [name for name in rates if name not in OURS]
    rows = []
    for name in [*OURS, *peers]:
        ratios = [f"{rates[name] / rates[peer]:.2f}" for peer in peers]
        rows.append([name, f"{rates[name] / 1e6:.1f}", *ratios])
    table(["env", "million steps a second", *(f"ratio to {peer}" for peer in peers)], rows)


if __name__ == "__main__":
    main()
