"""The regret of the default recipes: PPO's in every task, and each algorithm's in the suite."""

import tomli_w

import ballgym
from ballgym.catalogue import BUILT_IN
from ballgym.results import with_span
from benchmarks.common import RUNS, describe_machine, table

FOLDER, EPISODES = RUNS / "learning", 250_000
COSTS = (0.002, 0.01, 0.05)


def spread(regrets):
    return f"{regrets.mean():.4f} ({regrets.max():.4f})"


def ppo_in_every_task():
    """Runs that the suite has too are trained once."""
    grid = {"task": list(BUILT_IN), "cost": COSTS, "seed": list(range(5))}
    named = {"evidence": {"observation": "evidence"}}
    config = {"grid": grid, "settings": named, "evaluation": {"episodes": EPISODES}}
    (FOLDER / "tasks.toml").write_text(tomli_w.dumps(config))
    runs = ballgym.sweep(FOLDER / "tasks.toml", FOLDER, progress=True).table
    cells = runs.pivot_table("regret", "task", "cost", spread, sort=False)
    table(["task", *(f"cost {cost}" for cost in cells)], cells.itertuples())


def five_seeds():
    grid = {"algo": "ppo", "setting": ["hole-trajectory", "hole-low-cost"], "seed": list(range(5))}
    runs = ballgym.sweep("suite", FOLDER, grid=grid, progress=True).table
    table(["setting", "regret"], runs.groupby("setting")["regret"].agg(spread).items())


def suite():
    summary = ballgym.sweep("suite", FOLDER, progress=True).blocks[0].data
    bounds = summary[["regret", "regret_low", "regret_high"]].to_numpy()
    summary["cell"] = [with_span(mean, span, digits=4) for mean, *span in bounds]
    cells = summary.pivot_table("cell", "setting", "algo", "first", sort=False)
    first = summary.groupby("setting").first()
    cells.insert(0, "optimum", (first["return"] + first["regret"]).round(3))
    cells.insert(1, "baseline", (first["minus_baseline"] + first["regret"]).round(4))
    table(["setting", *cells], cells.itertuples())


if __name__ == "__main__":
    describe_machine()
    FOLDER.mkdir(parents=True, exist_ok=True)
    ppo_in_every_task()
    five_seeds()
    suite()
