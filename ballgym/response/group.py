"""A group of people who follow stopping rules: drawing their trials, and summarising them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Ints, Records
from ballgym.response.density import Stopping, kept_share
from ballgym.response.estimate import PeopleEstimate
from ballgym.response.presses import draw_presses, mean_log_times
from ballgym.response.trials import Trials


class StimulusMeans(NamedTuple):
    """Each stimulus's share of yes, mean simulations, and geometric mean time."""

    says_yes: Floats
    simulations: Floats
    rt_ms: Floats


@dataclass(frozen=True)
class Group:
    """People, with what their strategies do (`stopping`) and their parameters (`estimate`)."""

    stopping: Stopping
    estimate: PeopleEstimate

    def newcomers(self, count: int, generator: np.random.Generator) -> "Group":
        """Return new people from this group, each with their own parameters and one strategy."""
        blank = self.estimate.for_people(count)
        offsets = generator.multivariate_normal(np.zeros_like(blank.group), blank.between, count)
        follows = generator.multinomial(1, blank.shares, count).T
        evidence = np.where(follows, 0, -np.inf)
        estimate = replace(blank, offsets=blank.offsets + offsets, evidence=evidence)
        return Group(self.stopping, estimate)

    def draw(self, trials: Trials, generator: np.random.Generator) -> pd.DataFrame:
        """Return a random `response`, `rt_ms` and number of `simulations` for each trial.

        Where a person's strategy is uncertain, it is drawn anew for each trial, so that the draws
        follow `PeopleEstimate.predict`. `newcomers` have one strategy for certain.
        """
        estimate = self.estimate
        cumulative = estimate.weights.cumsum(axis=0)[:-1, trials.rows["person"]]
        strategies = (cumulative <= generator.random(len(trials))).sum(axis=0)
        responses = np.empty(len(trials), int)
        rt_ms = np.empty(len(trials))
        simulations = np.empty(len(trials), int)
        for strategy, chances in enumerate(self.stopping.chances):
            chosen = strategies == strategy
            some = trials.take(chosen)
            counts, answers = _draw_endings(chances, some.rows, generator)
            inputs = estimate.process.inputs_of(some, estimate.values(strategy))
            work = self.stopping.work_records[some.rows["stimulus"]]
            responses[chosen], rt_ms[chosen] = draw_presses(
                inputs, work, counts, answers, generator
            )
            simulations[chosen] = counts
        return pd.DataFrame({"response": responses, "rt_ms": rt_ms, "simulations": simulations})

    def by_stimulus(self, trials: Trials) -> StimulusMeans:
        """Return the means of each strategy's typical follower, mixed, in trials like these.

        Every stimulus must be among the trials.
        """
        cells, counts = _mean_trial_of_each_cell(trials, len(self.stopping.work))
        says_yes = np.zeros(len(cells))
        simulations = np.zeros(len(cells))
        log_times = np.zeros(len(cells))
        for strategy in range(len(self.stopping.chances)):
            share = self._followers(strategy).mean()
            means = self._of_typical_follower(strategy, cells)
            says_yes += share * means.says_yes
            simulations += share * means.simulations
            log_times += share * np.log(means.rt_ms)

        def over_conditions(values: Floats) -> Floats:
            stimulus = cells.rows["stimulus"]
            return np.bincount(stimulus, counts * values) / np.bincount(stimulus, counts)

        rt_ms = np.exp(over_conditions(log_times))
        return StimulusMeans(over_conditions(says_yes), over_conditions(simulations), rt_ms)

    def by_person(self, trials: Trials) -> pd.DataFrame:
        """Return a row for each `person` in each of their conditions, with their own values."""
        estimate = self.estimate
        rows = trials.rows
        by_strategy = self.stopping.simulations()[:, rows["condition"], rows["stimulus"]]
        simulations = (estimate.weights[:, rows["person"]] * by_strategy).sum(axis=0)
        table = pd.DataFrame({"person": rows["person"], "condition_index": rows["condition"]})
        table["mean_simulations"] = simulations
        table = table.groupby(["person", "condition_index"], as_index=False).mean()

        values = (estimate.group + estimate.mean_offsets)[table["person"]]
        parameters = estimate.process.natural(values, table["condition_index"].to_numpy())
        with_flat_covariate = {term.name for term in trials.effects if not term.free}
        for name, variance in zip(estimate.process.names, estimate.between.diagonal(), strict=True):
            if variance > 0 and name in parameters and name not in with_flat_covariate:
                table[name] = parameters[name]
        return table

    def _followers(self, strategy: int) -> Floats:
        """Return each person's weight in a strategy's means. The weights never sum to 0."""
        weights: Floats = self.estimate.weights[strategy] + 1e-12
        return weights

    def _of_typical_follower(self, strategy: int, cells: Trials) -> StimulusMeans:
        """Return the means, in each of `cells`, of someone with the followers' mean values."""
        process = self.estimate.process
        weights = self._followers(strategy)
        values = self.estimate.values(strategy)
        condition = cells.rows["condition"]
        work = self.stopping.work_records[cells.rows["stimulus"]]
        endings = self.stopping.chances[strategy][condition, cells.rows["stimulus"]]

        # Lapses are skewed between people, so their mean is taken of the shares, not the log odds.
        by_person = process.natural(values[:, None], np.arange(process.conditions))

        def mean_in_each_cell(shares: Floats) -> Floats:
            """Average [person, condition], or [person, 1] if the conditions share a value."""
            by_condition = np.broadcast_to(np.average(shares, 0, weights), process.conditions)
            return np.asarray(by_condition[condition])

        # A stray press is a coin's toss, just as a lapse is.
        tossed = 1 - mean_in_each_cell((1 - by_person["lapse"]) * (1 - by_person["stray"]))
        lapse_per_bounce = mean_in_each_cell(by_person["lapse_per_bounce"])
        kept = kept_share(tossed, lapse_per_bounce, work["true_bounces"])
        rule_says_yes = endings[..., 1].sum(axis=1)

        by_count = endings.sum(axis=2)
        inputs = process.inputs_of(cells, np.average(values, 0, weights)[None])
        return StimulusMeans(
            says_yes=0.5 + kept * (rule_says_yes - 0.5),
            simulations=by_count @ np.arange(by_count.shape[1]),
            rt_ms=np.exp(mean_log_times(inputs, work, by_count)),
        )


def _mean_trial_of_each_cell(trials: Trials, stimuli: int) -> tuple[Trials, Floats]:
    """Return a trial with mean covariates for each stimulus in each condition, and the counts."""
    cell = trials.rows["condition"] * stimuli + trials.rows["stimulus"]
    counts = np.bincount(cell)
    used = np.flatnonzero(counts)
    condition, stimulus = np.divmod(used, stimuli)
    means = []
    for column in trials.covariates.T:
        # People's mean times have each person's own speed removed, and with it any effect of what
        # differs only between people, such as age. The same is removed here.
        person_means = (
            pd.Series(column, dtype=float).groupby(trials.rows["person"]).transform("mean")
        )
        within_people = column - person_means.to_numpy() + column.mean(dtype=float)
        means.append(np.bincount(cell, within_people)[used] / counts[used])
    covariates = np.stack(means, axis=1, dtype=np.float32)
    cells = Trials.of(0, stimulus, condition=condition)
    return replace(cells, covariates=covariates, names=trials.names), counts[used].astype(float)


def _draw_endings(
    chances: Floats, rows: Records, generator: np.random.Generator
) -> tuple[Ints, Ints]:
    """Draw each trial's number of simulations and its answer, by inverse transform sampling.

    `chances` is [condition, stimulus, simulations, answer].
    """
    conditions, stimuli, counts, answers = chances.shape
    cell = np.ravel_multi_index((rows["condition"], rows["stimulus"]), (conditions, stimuli))
    cumulative = chances.reshape(-1, counts * answers).cumsum(axis=1)
    # Cell k's distribution function is moved to run from k to k + 1, so one search serves all.
    stacked = cumulative / cumulative[:, -1:] + np.arange(len(cumulative))[:, None]
    found = np.searchsorted(stacked.ravel(), cell + generator.random(len(cell)), "right")
    return np.divmod(found - cell * counts * answers, answers)
