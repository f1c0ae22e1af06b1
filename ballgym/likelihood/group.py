"""A group of people who stop by some policies, and answer through the response model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ballgym.arrays import Floats, Records
from ballgym.likelihood.estimate import Estimate
from ballgym.likelihood.timing import Stopping, draw_presses, median_times
from ballgym.likelihood.trials import trial_rows


@dataclass(frozen=True)
class Group:
    """It gives the density of any trial, and draws trials from that same density."""

    stopping: Stopping
    estimate: Estimate

    def log_density(
        self, stimulus: ArrayLike, answer: ArrayLike, rt_ms: ArrayLike, person: ArrayLike = 0
    ) -> Floats:
        """The log of the joint density, per second, of answers (1 yes, 0 no) and their times.

        The arguments broadcast. `stimulus` and `person` are positions. An answer of `TIMED_OUT`
        gives the log chance of no press by that time.
        """
        rows = trial_rows(person, stimulus, answer, np.divide(rt_ms, 1000))
        return self.estimate.predict(rows.ravel()).reshape(rows.shape)

    def newcomers(self, count: int, generator: np.random.Generator) -> "Group":
        """People drawn from the group, each with their own parameters and policy."""
        return Group(self.stopping, self.estimate.newcomers(count, generator))

    def draw(self, rows: Records, generator: np.random.Generator) -> pd.DataFrame:
        """A `response`, an `rt_ms` and the `simulations`, for each row's person and stimulus."""
        estimate, drawn = self.estimate, np.empty((3, len(rows)))
        below = estimate.weights.cumsum(axis=0)[:-1, rows["person"]]
        policies = (below <= generator.random(len(rows))).sum(axis=0)
        for policy, chances in enumerate(self.stopping.chances):
            own = rows[policies == policy]
            simulations, answers = np.divmod(_endings(chances, own["stimulus"], generator), 2)
            inputs = estimate.process.inputs_of(own, estimate.values(policy))
            work = self.stopping.work[own["stimulus"]]
            presses = draw_presses(inputs, work, simulations, answers, generator)
            drawn[:, policies == policy] = *presses, simulations
        table = pd.DataFrame(drawn.T, columns=["response", "rt_ms", "simulations"])
        return table.astype({"response": int, "simulations": int})

    def by_stimulus(self) -> tuple[Floats, Floats, Floats]:
        """Each stimulus's share of yes, mean simulations, and typical time in ms."""
        estimate, count = self.estimate, len(self.stopping.work)
        process, means = estimate.process, np.zeros((3, count))
        for policy, chances in enumerate(self.stopping.chances):
            weights, values = estimate.weights[policy] + 1e-12, estimate.values(policy)
            own = process.natural(values)
            kept = np.average((1 - own["lapse"]) * (1 - own["stray"]), weights=weights)
            typical = np.average(values, axis=0, weights=weights)[None]
            inputs = process.inputs_of(trial_rows(0, np.arange(count)), typical)
            times = median_times(inputs, self.stopping.work, np.arange(chances.shape[1])[:, None])
            means += weights.mean() * np.array(
                [
                    0.5 + kept * (chances[..., 1].sum(axis=1) - 0.5),
                    self.stopping.mean_simulations(policy),
                    (chances.sum(axis=2) * np.log(times.T)).sum(axis=1),
                ]
            )
        return means[0], means[1], np.exp(means[2])

    def by_person(self, rows: Records) -> pd.DataFrame:
        """Each person's mean simulations in these trials, and the parameters that are their own."""
        estimate, count = self.estimate, len(self.estimate.condition)
        simulations = sum(
            weights[rows["person"]] * self.stopping.mean_simulations(policy)[rows["stimulus"]]
            for policy, weights in enumerate(estimate.weights)
        )
        trials = np.bincount(rows["person"], minlength=count)
        values = estimate.process.natural(
            estimate.group[estimate.condition] + estimate.mean_offsets
        )
        own = pd.DataFrame(values).loc[:, estimate.between.diagonal() > 0]
        own.insert(0, "mean_simulations", np.bincount(rows["person"], simulations, count) / trials)
        return own


def _endings(chances: Floats, stimuli: Records, generator: np.random.Generator) -> Records:
    """A place in the flattened [simulations, answer] of each of these stimuli."""
    below = chances.reshape(len(chances), -1).cumsum(axis=1)
    ladder = below / below[:, -1:] + np.arange(len(below))[:, None]
    places = np.searchsorted(ladder.ravel(), stimuli + generator.random(len(stimuli)), "right")
    endings: Records = places - stimuli * below.shape[1]
    return endings
