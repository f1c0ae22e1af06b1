"""What each algorithm learns with default settings, and in how many CPU seconds."""

import tempfile
import time
from functools import cache

import ballgym
from ballgym_agents.runs import version_1_defaults
from benchmarks.common import describe_machine, table

EPISODES = 1_000_000
COSTS = (0.002, 0.005, 0.01, 0.02, 0.05)
HEADERS = ["task", "algorithm", "sees", "seed", "cost", "CPU s", "return", "simulations", "regret"]


@cache
def optimum(name, task, cost, seed):
    return ballgym.evaluate(name, task=task, cost=cost, episodes=EPISODES, seed=seed)


def rows(name=None, costs=(0.01,), episodes_seed=0, **options):
    """Train one run, and give a row for each cost. The regret is the optimum's paired lead."""
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        run = ballgym.train(folder, **options)
        seconds = time.process_time() - started
        task, sees = run.settings.task, run.settings.observation
        informed = sees != "evidence" and getattr(task, "has_difficulty", False)
        for cost in costs:
            own = ballgym.evaluate(run, cost=cost, episodes=EPISODES, seed=episodes_seed)
            best = optimum("optimal:informed" if informed else "optimal", task, cost, episodes_seed)
            regret = best.minus(own)
            yield (
                *(task, name or run.description, sees, run.seed, cost, f"{seconds:.0f}"),
                *(f"{own.mean_return.mean:.4f}", f"{own.simulations:.2f}"),
                f"{regret.mean:+.4f} ± {regret.se:.4f}",
            )


def show(*runs):
    table(HEADERS, [row for options in runs for row in rows(**options)])


def main():
    describe_machine()
    for task in ("hole", "red-green"):  # So that no run's time includes compiling.
        with tempfile.TemporaryDirectory() as folder:
            ballgym.train(folder, task=task, steps=1)
    first = {"name": "PPO, 0.1.0's recipe", **version_1_defaults("ppo")}
    show(*({"seed": seed} for seed in range(5)), first)
    # Seed 0's episodes had a part in choosing this recipe.
    show({"cost": (COSTS[0], COSTS[-1]), "costs": COSTS, "seed": 7, "episodes_seed": 7})
    show(*({"task": task, "observation": "evidence"} for task in ("hole", "catch", "red-green")))
    show({"algo": "a2c"}, {"algo": "dqn"})
    show({"task": "catch"})


if __name__ == "__main__":
    main()
