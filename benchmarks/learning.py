"""What the default recipes learn: the leads of the learned policies in docs/findings.

Each case is trained with three seeds, into folders that are used again if they exist.
"""

import argparse
import re
import time
from pathlib import Path

import numpy as np

import ballgym
from ballgym_agents import Run
from benchmarks.common import RUNS, describe_machine, table

SEEDS = (0, 1, 2)
EPISODES = 100_000

EVIDENCE = {"observation": "evidence"}
LOW_COST = {**EVIDENCE, "cost": 0.0005, "max_simulations": 300}
AIMING = {"task": "catch", "aim": True}

# Each case has the keywords of `train`, and the agents that its runs are set beside.
CASES = {
    "hole-evidence": (EVIDENCE, ["sprt:2", "wald", "optimal"]),
    "hole-trajectory": ({}, ["sprt:2", "wald", "optimal", "optimal:informed"]),
    "hole-100k": ({"steps": 100_000}, ["optimal:informed"]),
    "hole-1m": ({"steps": 1_000_000}, ["optimal:informed"]),
    "hole-samples": ({"observation": "samples"}, ["margin", "optimal"]),
    "catch-aim-0.01": (AIMING, ["shrink", "optimal"]),
    "catch-aim-0.05": ({**AIMING, "cost": 0.05}, ["shrink", "optimal"]),
    "scenes-3": ({**EVIDENCE, "scenes": 3}, ["msprt:active", "optimal"]),
    "drop-scenes-3": ({**EVIDENCE, "task": "drop", "scenes": 3}, ["msprt:active", "optimal"]),
    "scenes-8": (
        {**EVIDENCE, "scenes": 8, "cost": 0.004, "max_simulations": 100},
        ["msprt:active"],
    ),
    "scenes-16": (
        {**EVIDENCE, "scenes": 16, "cost": 0.002, "max_simulations": 100},
        ["msprt:active"],
    ),
    "hole-low-cost": (LOW_COST, ["wald", "optimal"]),
    "hole-low-cost-dqn": ({**LOW_COST, "algo": "dqn"}, ["wald", "optimal"]),
}


def train_once(folder, seed, keywords):
    """Return the run in `folder`, and the CPU seconds that it took if it had to be trained."""
    if (folder / "run.json").exists() and Run.read(folder).finished:
        return Run.read(folder), np.nan
    started = time.process_time()
    run = ballgym.train(folder, seed=seed, overwrite=True, **keywords)
    return run, time.process_time() - started


def evaluate_rival(name, settings):
    """Evaluate a baseline on a run's episodes, with the observation that the baseline needs."""
    keywords = {"task": settings.task, **settings.keywords()}
    del keywords["observation"]
    del keywords["aim"]
    return ballgym.evaluate(name, episodes=EPISODES, **keywords)


def measure(case, folder):
    """Yield a row for each rival of a case, with each seed's lead over it."""
    keywords, rivals = CASES[case]
    trained = [train_once(folder / f"{case}-seed{seed}", seed, keywords) for seed in SEEDS]
    runs, cpu_seconds = zip(*trained, strict=True)
    evaluations = [ballgym.evaluate(run, episodes=EPISODES) for run in runs]
    mean_return = np.mean([evaluation.mean_return.mean for evaluation in evaluations])
    simulations = np.mean([evaluation.simulations for evaluation in evaluations])
    for name in rivals:
        rival = evaluate_rival(name, runs[0].settings)
        leads = [evaluation.minus(rival) for evaluation in evaluations]
        yield [
            case,
            f"{runs[0].steps_done:,}",
            f"{np.mean(cpu_seconds):.0f}",
            f"{mean_return:.4f}",
            f"{simulations:.1f}",
            name,
            f"{rival.mean_return.mean:.4f}",
            ", ".join(f"{lead.mean:+.4f}" for lead in leads),
            f"{max(lead.se for lead in leads):.4f}",
        ]


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression that chooses cases")
    parser.add_argument("--out", type=Path, default=RUNS / "learning", help="where the runs go")
    options = parser.parse_args(arguments)
    describe_machine()
    cases = [case for case in CASES if re.search(options.only, case)]
    headers = ["case", "steps", "CPU s", "return", "simulations", "rival", "earns", "leads", "se"]
    table(headers, (row for case in cases for row in measure(case, options.out)))


if __name__ == "__main__":
    main()
