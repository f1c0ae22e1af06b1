"""How often an interval for the suite's headline holds, when it is made from a few real runs.

Two learners are trained with many seeds, which then stand for all the seeds that there are. A study
draws a few of them with replacement, and its interval holds if it contains the mean of them all.
"""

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
    "seed": list(range(200, 220)),
}
STUDIES = 1000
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


def coverage(interval, regrets, seed_count):
    """Return the share of studies whose interval holds, for regrets indexed [setting, seed]."""
    rng = np.random.default_rng(0)
    holds = []
    for seeds in rng.integers(regrets.shape[1], size=(STUDIES, seed_count)):
        low, high = interval(regrets[:, seeds])
        holds.append(low <= regrets.mean() <= high)
    return np.mean(holds)


def print_coverage(runs):
    intervals = [t_over_seeds, pooled_t, stratified_bootstrap]
    rows = []
    for learner, learners_runs in runs.groupby("algo"):
        regrets = learners_runs.pivot_table("regret", "setting", "seed").to_numpy()
        for seed_count in (3, 5, 10):
            shares = [coverage(interval, regrets, seed_count) for interval in intervals]
            rows.append([learner, seed_count, *(f"{share:.0%}" for share in shares)])
    table(["learner", "seeds", *(interval.__name__ for interval in intervals)], rows)


if __name__ == "__main__":
    folder = RUNS / "suite-intervals"
    result = ballgym.sweep(
        "suite", folder, grid=GRID, agents={"q-table": q_learning}, progress=True
    )
    print_coverage(result.table)
