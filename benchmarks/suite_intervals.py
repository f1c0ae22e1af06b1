"""How often an interval for the suite's headline holds, when it is made from three real runs.

Two learners are trained with many seeds. Each set of three seeds then stands for one study, and the
mean over all the other seeds for the truth.
"""

from itertools import combinations

import numpy as np
from scipy import stats

import ballgym
from ballgym.sweeps.intervals import mean_over_seeds
from benchmarks.common import RUNS, table
from examples.own_learner import q_learning

GRID = {
    "algo": "a2c",
    "setting": ["red-green", "drop", "hole"],
    "steps": 100_000,
    "seed": list(range(100, 120)),
}
RESAMPLES = 1000


def t_over_seeds(regrets):
    """Return the report's interval. Its widening is left out, since the episodes never change."""
    mean = mean_over_seeds(regrets.mean(axis=0))
    return mean.low, mean.high


def pooled_t(regrets):
    """Return the t interval that takes the seeds to scatter alike in all settings."""
    settings, seeds = regrets.shape
    standard_error = np.sqrt(regrets.var(axis=1, ddof=1).mean() / regrets.size)
    half_width = standard_error * stats.t.ppf(0.975, settings * (seeds - 1))
    return regrets.mean() - half_width, regrets.mean() + half_width


def stratified_bootstrap(regrets):
    """Return the percentile interval from resampling the seeds within each setting."""
    rng = np.random.default_rng(0)
    means = [rng.choice(row, (RESAMPLES, len(row))).mean(axis=1) for row in regrets]
    return np.quantile(np.mean(means, axis=0), [0.025, 0.975])


def coverage(interval, regrets):
    """Return the share of studies whose interval holds, for regrets indexed [setting, seed]."""
    holds = []
    for seeds in combinations(range(regrets.shape[1]), 3):
        low, high = interval(regrets[:, seeds])
        truth = np.delete(regrets, seeds, axis=1).mean()
        holds.append(low <= truth <= high)
    return np.mean(holds)


def print_coverage(runs):
    intervals = [t_over_seeds, pooled_t, stratified_bootstrap]
    rows = []
    for learner, learners_runs in runs.groupby("algo"):
        regrets = learners_runs.pivot_table("regret", "setting", "seed").to_numpy()
        rows.append([learner, *(f"{coverage(interval, regrets):.0%}" for interval in intervals)])
    table(["learner", *(interval.__name__ for interval in intervals)], rows)


if __name__ == "__main__":
    folder = RUNS / "suite-intervals"
    result = ballgym.sweep(
        "suite", folder, grid=GRID, agents={"q-table": q_learning}, progress=True
    )
    print_coverage(result.table)
