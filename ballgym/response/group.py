"""A group of people who stop by some strategies, and answer through the response model."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Ints
from ballgym.response.density import Stopping, draw_presses, kept_share, mean_log_times
from ballgym.response.hierarchy import Estimate
from ballgym.response.process import Trials


@dataclass(frozen=True)
class Group:
    """It draws trials from the density that its `estimate` gives them, and sums that density up."""

    stopping: Stopping
    estimate: Estimate

    def newcomers(self, count: int, generator: np.random.Generator) -> "Group":
        """People drawn from the group, each with their own parameters and strategy."""
        return Group(self.stopping, self.estimate.newcomers(count, generator))

    def draw(self, trials: Trials, generator: np.random.Generator) -> pd.DataFrame:
        """A `response`, an `rt_ms` and the `simulations`, for each of these trials."""
        estimate, drawn = self.estimate, np.empty((3, len(trials)))
        below = estimate.weights.cumsum(axis=0)[:-1, trials.rows["person"]]
        strategies = (below <= generator.random(len(trials))).sum(axis=0)
        for strategy, chances in enumerate(self.stopping.chances):
            own = trials.take(strategies == strategy)
            simulations, answers = np.divmod(_endings(chances, self._cells(own), generator), 2)
            inputs = estimate.process.inputs_of(own, estimate.values(strategy))
            work = self.stopping.work[own.rows["stimulus"]]
            presses = draw_presses(inputs, work, simulations, answers, generator)
            drawn[:, strategies == strategy] = *presses, simulations
        table = pd.DataFrame(drawn.T, columns=["response", "rt_ms", "simulations"])
        return table.astype({"response": int, "simulations": int})

    def by_stimulus(self, trials: Trials) -> tuple[Floats, Floats, Floats]:
        """Each stimulus's share of yes, mean simulations, and geometric mean time in ms.

        They are those of the typical follower of each strategy, in trials like these.
        """
        estimate, (typical, counts) = self.estimate, self._typical(trials)
        cell = condition, stimulus = typical.rows["condition"], typical.rows["stimulus"]
        work, means = self.stopping.work[stimulus], np.zeros((3, len(typical)))
        for strategy, chances in enumerate(self.stopping.chances):
            weights, values = estimate.weights[strategy] + 1e-12, estimate.values(strategy)
            own = estimate.process.natural(values[:, None], np.arange(len(chances)))
            # Lapses are skewed between people, so the typical person has too few.
            unlapsed = np.average((1 - own["lapse"]) * (1 - own["stray"]), 0, weights)
            per_bounce = np.average(own["lapse_per_bounce"], 0, weights)
            lapse, per_bounce = (np.resize(x, len(chances)) for x in (1 - unlapsed, per_bounce))
            kept = kept_share(lapse[condition], per_bounce[condition], work[:, 2])
            inputs = estimate.process.inputs_of(typical, np.average(values, 0, weights)[None])
            by_count = chances[cell].sum(axis=2)
            means += weights.mean() * np.array(
                [
                    0.5 + kept * (chances[cell][..., 1].sum(axis=1) - 0.5),
                    by_count @ np.arange(by_count.shape[1]),
                    mean_log_times(inputs, work, by_count),
                ]
            )
        says_yes, simulations, log_times = (
            np.bincount(stimulus, counts * each) / np.bincount(stimulus, counts) for each in means
        )
        return says_yes, simulations, np.exp(log_times)

    def by_person(self, trials: Trials) -> pd.DataFrame:
        """A row for each `person` in each of their conditions: mean simulations, and own values."""
        estimate, rows = self.estimate, trials.rows
        table = pd.DataFrame({"person": rows["person"], "condition_index": rows["condition"]})
        table["mean_simulations"] = sum(
            weights[rows["person"]] * means[rows["condition"], rows["stimulus"]]
            for weights, means in zip(estimate.weights, self.stopping.simulations(), strict=True)
        )
        table = table.groupby(["person", "condition_index"], as_index=False).mean()
        values = (estimate.group + estimate.mean_offsets)[table["person"]]
        own = estimate.process.natural(values, table["condition_index"].to_numpy())
        differ = np.array(estimate.process.names)[estimate.between.diagonal() > 0]
        idle = {term.name for term in trials.effects if not term.free}  # Their covariate is flat.
        return table.assign(**{name: own[name] for name in differ if name in own.keys() - idle})

    def _cells(self, trials: Trials) -> Ints:
        cells: Ints = trials.rows["condition"] * len(self.stopping.work) + trials.rows["stimulus"]
        return cells

    def _typical(self, trials: Trials) -> tuple[Trials, Floats]:
        """One trial for each stimulus in each condition, with mean covariates, and the counts."""
        cells = self._cells(trials)
        used = np.flatnonzero(counts := np.bincount(cells))
        condition, stimulus = np.divmod(used, len(self.stopping.work))
        means = [np.bincount(cells, each)[used] / counts[used] for each in trials.covariates.T]
        typical = Trials.of(0, stimulus, condition=condition)
        covariates = np.stack(means, axis=1, dtype=np.float32)
        return replace(typical, covariates=covariates, names=trials.names), 1.0 * counts[used]


def _endings(chances: Floats, cells: Ints, generator: np.random.Generator) -> Ints:
    """A place in the flattened [simulations, answer] of each of these cells."""
    below = chances.reshape(-1, chances.shape[2] * 2).cumsum(axis=1)
    ladder = below / below[:, -1:] + np.arange(len(below))[:, None]
    places = np.searchsorted(ladder.ravel(), cells + generator.random(len(cells)), "right")
    endings: Ints = places - cells.astype(np.int64) * below.shape[1]
    return endings
