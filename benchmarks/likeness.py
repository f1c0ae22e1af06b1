"""At which cost do PPO and the optima look like people, and do they fit better than SPRT?"""

import numpy as np

import ballgym
from ballgym.results import number, with_span
from ballgym.scoring.resampling import Statistic
from benchmarks.common import describe_machine, table, trained
from benchmarks.learning import SEEDS

COSTS = [0.004, 0.01, 0.02, 0.03, 0.05]
MEASURES = ("choice_r", "rt_r")


def row(name, cost, scores, reference):
    """Scores of several seeds are averaged within each resampling of the trajectories."""
    cells = [name, cost, number(np.mean([s.predictions["simulations"].mean() for s in scores]), 1)]
    for measure in MEASURES:
        each = [score.statistics[measure] for score in scores]
        mean = Statistic(
            np.mean([s.value for s in each]), np.mean([s.resampled for s in each], axis=0)
        )
        lead = mean - reference.statistics[measure]
        cells += [with_span(mean.value, mean.interval), with_span(lead.value, lead.interval, "+")]
    return cells


def main():
    describe_machine()
    runs = trained(observation=["evidence", "trajectory"], cost=COSTS, seed=SEEDS)
    reference = ballgym.score("sprt:2")
    rows = [
        row(f"`{name}`", "", [ballgym.score(name)], reference)
        for name in ("sprt:1", "sprt:2", "sprt:3")
    ]
    for name in ("optimal", "optimal:informed"):
        rows += [
            row(f"`{name}`", cost, [ballgym.score(name, cost=cost)], reference) for cost in COSTS
        ]
    for (observation, cost), own in runs.groupby(["observation", "cost"]):
        rows.append(
            row(f"PPO, {observation}", cost, list(map(ballgym.score, own["folder"])), reference)
        )
    table(
        ["agent", "cost", "simulations", "choice r", "minus `sprt:2`", "RT r", "minus `sprt:2`"],
        rows,
    )


if __name__ == "__main__":
    main()
