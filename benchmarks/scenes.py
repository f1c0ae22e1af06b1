"""What agents earn with several scenes, and how: the tables in docs/findings/scenes.md.

The cases are those of `benchmarks.learning`. Any run that the folder lacks is trained first.
"""

import argparse
import re
import time
from pathlib import Path

import numpy as np

import ballgym
from ballgym.envs.evidence import Votes
from ballgym_agents import load_agent
from benchmarks.common import RUNS, describe_machine, table
from benchmarks.learning import CASES, train_once

SCENE_CASES = ("scenes-3", "drop-scenes-3", "scenes-8", "scenes-16")
ACTIVE = "msprt:active"
SEEDS = {
    "scenes-3": (3, 4, 5),
    "drop-scenes-3": (3, 4, 5),
    "scenes-8": (30, 31, 32, 33, 34),
    "scenes-16": (30, 31, 32, 33, 34),
}
"""For each case, seeds that played no part in the choice of its recipe."""


def compare_case(case, folder):
    """Return the comparison of a case's runs with the baselines."""
    keywords, _ = CASES[case]
    runs = {}
    for seed in SEEDS[case]:
        run, cpu_seconds = train_once(folder / f"{case}-seed{seed}", seed, keywords)
        if np.isfinite(cpu_seconds):
            print(f"Seed {seed} took {run.steps_done:,} steps and {cpu_seconds:.0f} CPU s.\n")
        runs[f"PPO, seed {seed}"] = run
    return ballgym.compare(runs)


def print_returns(comparison):
    """Print each agent's return, and its paired leads over the active rule and the optimum."""
    references = [ACTIVE, *comparison.optima]
    rows = []
    for row in comparison.shown_rows:
        evaluation = row.evaluation
        earned = evaluation.mean_return
        leads = [comparison.difference(row.name, reference) for reference in references]
        rows.append(
            [
                row.name,
                f"{earned.mean:.4f} ± {earned.se:.4f}",
                *(f"{lead.mean:+.4f} ± {lead.se:.4f}" for lead in leads),
                f"{evaluation.accuracy:.3f}",
                f"{evaluation.simulations:.1f}",
            ]
        )
    lead_headers = [f"minus {reference}" for reference in references]
    table(["agent", "return", *lead_headers, "accuracy", "simulations"], rows)


def print_allocation(comparison):
    """Print the share of each agent's simulations that goes to each part of the line-up."""
    allocation = comparison.allocation.round(3)
    table(allocation.columns, allocation.itertuples(index=False))


def print_stopping(comparison):
    """Print when each agent stops, and what it knows then."""
    headers = [
        "agent",
        "simulations: 10%, 50%, 90%",
        "reaches the cap",
        "leaves a scene unsimulated",
        "picks an unsimulated scene",
        "picks the most probable scene",
        "pick's probability: quickest, middle, slowest third",
    ]
    scene_model = comparison[ACTIVE].player.agent.model
    table(headers, (describe_stopping(row, scene_model) for row in comparison.shown_rows))


def describe_stopping(row, scene_model):
    """Return an agent's row of `print_stopping`. The probabilities are MSPRT's posteriors."""
    evaluation = row.evaluation
    scenes = evaluation.scenes
    by_scene = scenes["simulations"].astype(int)
    in_all = by_scene.sum(axis=1)
    episodes = np.arange(len(in_all))
    pick = evaluation.episodes["response"].astype(int)

    votes = Votes(scenes["yes"].astype(int), scenes["no"].astype(int), by_scene)
    posterior = scene_model.posterior(scene_model.locate(votes))
    of_pick = posterior[episodes, pick]
    thirds = np.array_split(of_pick[np.argsort(in_all, kind="stable")], 3)
    return [
        row.name,
        ", ".join(f"{count:.0f}" for count in np.percentile(in_all, [10, 50, 90])),
        f"{np.mean(in_all == evaluation.settings.max_simulations):.1%}",
        f"{np.mean((by_scene == 0).any(axis=1)):.1%}",
        f"{np.mean(by_scene[episodes, pick] == 0):.1%}",
        f"{np.mean(of_pick == posterior.max(axis=1)):.1%}",
        ", ".join(f"{third.mean():.2f}" for third in thirds),
    ]


def time_optimum(task):
    """Return a row with the CPU seconds in which the optimum for three scenes is found."""
    ballgym.evaluate("fixed:1", task=task, scenes=3, episodes=2)  # This loads the compiled code.
    started = time.process_time()
    load_agent("optimal", seed=1, task=task, scenes=3)  # No other table has tuned on this seed.
    return [task, f"{time.process_time() - started:.1f}"]


def audit_scenes(task, scenes):
    """Return a row with the accuracy of a classifier that never simulates."""
    audit = ballgym.audit(task=task, scenes=scenes)
    accuracy = f"{audit.accuracy:.3f} ± {audit.accuracy_se:.3f}"
    return [task, scenes, accuracy, f"{audit.chance:.3f}"]


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression that chooses sections")
    parser.add_argument("--out", type=Path, default=RUNS / "learning", help="where the runs are")
    options = parser.parse_args(arguments)
    describe_machine()
    for case in SCENE_CASES:
        if re.search(options.only, case):
            print(f"## {case}\n")
            comparison = compare_case(case, options.out)
            print_returns(comparison)
            print_allocation(comparison)
            print_stopping(comparison)

    tasks = ("hole", "red-green", "drop")
    if re.search(options.only, "solving"):
        table(["task", "CPU s to solve"], (time_optimum(task) for task in tasks))
    if re.search(options.only, "audit"):
        rows = (audit_scenes(task, scenes) for task in tasks for scenes in (2, 8))
        table(["task", "scenes", "accuracy", "chance"], rows)


if __name__ == "__main__":
    main()
