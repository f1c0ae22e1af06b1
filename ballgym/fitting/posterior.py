"""What timed choices say of each parameter and person, allowing for doubt about the policies.

Each likely hypothesis has a normal posterior of its own, by Laplace's approximation. They are mixed
by their evidence, and intervals are read from draws of that mixture.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from ballgym.arrays import Floats, Records
from ballgym.envs.settings import Settings
from ballgym.fitting.candidates import Candidate, Policy, Values
from ballgym.fitting.driver import Precision
from ballgym.fitting.result import NOTHING, RULE, SIMULATIONS, Fit
from ballgym.fitting.search import TrialsFit
from ballgym.physics.model import ModelFile
from ballgym.response.density import Stopping
from ballgym.response.hierarchy import (
    PEOPLE_BEHIND_SDS,
    PEOPLE_BEHIND_SHARES,
    Estimate,
    Group,
    fit_people,
)
from ballgym.response.model import Response
from ballgym.response.process import Trials, effect
from ballgym.results import Z_95
from ballgym.scoring.behaviour import coefficients
from ballgym.scoring.likeness import TimedChoices
from ballgym.scoring.score import Score

PRIOR_OF_A_DIFFERENCE = {"simulation_ms": 0.25, "base_ms": 0.25, "lapse": 0.05, "rt_noise": 0.05}

_DRAWS, _TAIL, _LEAST_LISTED = 4000, 0.025, 0.01
_PRIOR_SD_IN_A_RANGE, _LEAST_RELIABILITY = 0.5, 1 / 3
_WIDEST = {"log": math.log(20), "logit": 0.3, "linear": 1.0}

Nearby = Mapping[str, tuple[Stopping, Stopping, float]]
"""For each of the model's free parameters, two models and the gap between them."""


@dataclass(frozen=True)
class Component:
    """One part of the mixture: a hypothesis about the policies, fitted.

    Attributes:
        joint: The estimate with the model's free parameters as further terms, in shares of their
            ranges and counted from their fitted values.
        slopes: [parameter, strategy, condition, stimulus]: of the mean simulations, in those.
    """

    fit: TrialsFit
    group: Group
    joint: Estimate
    slopes: Floats

    @classmethod
    def of(cls, fit: TrialsFit, group: Group, nearby: Nearby, trials: Trials) -> "Component":
        estimate, process, more = group.estimate, group.estimate.process, (0, len(nearby))

        def density(rows: Records, inputs: Floats, strategy: int) -> Floats:
            own = rows, inputs[:, : len(process.inputs)], strategy
            ends = nearby.values()
            slopes = [(b.density(*own)[:, 0] - a.density(*own)[:, 0]) / gap for a, b, gap in ends]
            return np.column_stack([process.density(*own), *slopes])

        if names := tuple(f"model's {name}" for name in nearby):
            terms = (replace(effect(n, n, 1), prior_sd=_PRIOR_SD_IN_A_RANGE) for n in names)
            inputs = process.inputs + names
            wider = replace(process, terms=(*process.terms, *terms), inputs=inputs, density=density)
            start = replace(
                estimate,
                process=wider,
                group=np.pad(estimate.group, more),
                between=np.pad(estimate.between, more),
                offsets=np.pad(estimate.offsets, [(0, 0), (0, 0), more]),
            )
            estimate = fit_people(start, trials, math.inf)  # One step: the slopes hold only here.
        rises = [(b.simulations() - a.simulations()) / gap for a, b, gap in nearby.values()]
        slopes = np.reshape(rises, (-1, *group.stopping.simulations().shape))
        return cls(fit, group, estimate, slopes)

    @property
    def of_the_model(self) -> slice:
        """The places of the model's parameters among the terms of `joint`."""
        return slice(len(self.group.estimate.group), None)

    def explanations(self) -> dict[str, float]:
        """The log evidence and prior of each set of differences, by Savage and Dickey's ratio."""
        terms, joint, logs = self.joint.process.terms, self.joint, {}
        changed = [term.contrast and term.contrast[0] for term in terms]
        priors = {n: prior for n, prior in PRIOR_OF_A_DIFFERENCE.items() if n in changed}
        of_the_rule = [RULE] * (len(set(self.fit.hypothesis.centre)) > 1)
        for flags in product((False, True), repeat=len(priors)):
            differ = [name for name, flag in zip(priors, flags, strict=True) if flag]
            same = [i for i, name in enumerate(changed) if name and name not in differ]
            mean, spread = joint.group[same], joint.covariance[np.ix_(same, same)]
            narrowed = np.linalg.slogdet(spread / [terms[i].prior_sd ** 2 for i in same])[1]
            ratio = -(mean @ np.linalg.solve(spread, mean) + narrowed) / 2
            prior = math.prod(p if name in differ else 1 - p for name, p in priors.items())
            name = " and ".join(of_the_rule + differ) or NOTHING
            logs[name] = joint.log_evidence + self.fit.log_prior + ratio + math.log(prior)
        return logs

    def draws(self, count: int, trials: Trials, generator: np.random.Generator) -> pd.DataFrame:
        """Of the group's values: a row for each draw in each condition, and in -1 for all."""
        joint, stopping, rows = self.joint, self.group.stopping, trials.rows
        errors = generator.multivariate_normal(
            0 * joint.group, joint.covariance, count, method="eigh"
        )
        # Student's t, since the spread between people is itself estimated from these few.
        freedom = trials.people + PEOPLE_BEHIND_SDS - 1
        values = joint.group + errors * np.sqrt(freedom / generator.chisquare(freedom, (count, 1)))
        followers = joint.weights.sum(axis=1) + PEOPLE_BEHIND_SHARES * joint.expected_shares
        shares = generator.dirichlet(followers, count)
        # Every condition is judged on all the stimuli, so that only its rule sets it apart.
        shown = np.bincount(rows["stimulus"], minlength=len(stopping.work)) / len(rows)
        means = stopping.simulations() @ shown + np.tensordot(
            values[:, self.of_the_model], self.slopes @ shown, 1
        )
        # Simulations are random, so these people will have run a few more or fewer than expected.
        variances = (stopping.simulations(2) - stopping.simulations() ** 2).clip(0) @ shown
        sds = np.sqrt(joint.shares @ variances / np.bincount(rows["condition"]))
        ran = generator.normal((shares[..., None] * means).sum(axis=1), sds)
        overall = ran @ np.bincount(rows["condition"]) / len(rows)
        tables = {
            place: joint.process.natural(values, None if place < 0 else place) | {SIMULATIONS: own}
            for place, own in enumerate([overall, *ran.T], start=-1)
        }
        return pd.concat({place: pd.DataFrame(each) for place, each in tables.items()})

    def by_person(self, trials: Trials, cell: Any) -> tuple[Floats, Floats]:
        """[strategy, cell]: the mean simulations in each cell's trials, and the SD of the doubt."""
        stopping, rows, counts = self.group.stopping, trials.rows, np.bincount(cell)

        def mean(values: Floats) -> Floats:
            own = values[:, rows["condition"], rows["stimulus"]]
            return np.array([np.bincount(cell, each) / counts for each in own])

        means, squares = stopping.simulations(), stopping.simulations(2)
        slopes = np.reshape([mean(each) for each in self.slopes], (-1, len(means), len(counts)))
        of_model = self.joint.covariance[self.of_the_model, self.of_the_model]
        doubt = np.einsum("isc,ij,jsc->sc", slopes, of_model, slopes)
        moved = np.tensordot(self.joint.group[self.of_the_model], slopes, 1)
        return mean(means) + moved, np.sqrt(mean(squares - means**2).clip(0) / counts + doubt)


class Posterior:
    """`best` is the likeliest component of the `chosen` candidate. Its values are reported."""

    def __init__(
        self, parts: Sequence[Component], timed: TimedChoices, chosen: Candidate | None = None
    ) -> None:
        self._parts, self._timed, self._trials = parts, timed, timed.trials
        self._settings = Settings.of(timed.task, trials=timed.people.stimuli)
        self._logs = [each.explanations() for each in parts]
        self._weights = softmax([logsumexp([*each.values()]) for each in self._logs])
        chosen = chosen or parts[int(self._weights.argmax())].fit.candidate
        own = [i for i in np.argsort(-self._weights) if parts[i].fit.candidate is chosen]
        self.best = parts[own[0]]
        within = np.cumsum(self._weights[own]) / self._weights[own].sum()
        likely = own[: 1 + np.searchsorted(within, 1 - 2 * _TAIL)]
        self._centres = [parts[i].fit.hypothesis.centre for i in likely]

    def rules(self) -> dict[str, float]:
        """The probability of each candidate that has any."""
        names = [each.fit.candidate.name for each in self._parts]
        return {n: float(self._weights[np.equal(names, n)].sum()) for n in dict.fromkeys(names)}

    def interval(self, name: str) -> tuple[float, float]:
        """Of one of the group's values, over all conditions."""
        return _interval(self._draws.loc[-1][name])

    def explanations(self) -> pd.DataFrame:
        """What differs between the conditions, with the likeliest first."""
        logs = pd.concat([pd.Series(each) for each in self._logs])
        chances = pd.Series(softmax(logs), logs.index).groupby(level=0).sum()
        usual = [NOTHING, RULE, "simulation_ms", "base_ms"]
        listed = chances.reindex(chances.index[chances >= _LEAST_LISTED].union(usual), fill_value=0)
        listed = listed.sort_values(ascending=False)
        listed["something else"] = max(1 - listed.sum(), 0)
        return listed.rename_axis("differs").reset_index(name="probability")

    def contrasts(self) -> pd.DataFrame:
        names, draws, rows = self._trials.conditions, self._draws, []
        for measure, (one, other) in product(self._differing, combinations(range(len(names)), 2)):
            gaps = draws.loc[other][measure].to_numpy() - draws.loc[one][measure].to_numpy()
            rows.append((measure, [names[one], names[other]], np.median(gaps), [*_interval(gaps)]))
        return pd.DataFrame(rows, columns=["measure", "conditions", "difference", "interval"])

    def participants(self) -> pd.DataFrame:
        """A row for each person in each of their conditions."""
        table, rows = self.best.group.by_person(self._trials), self._trials.rows
        person, condition = table["person"].to_numpy(), table["condition_index"].to_numpy()
        cell = np.unique(rows["person"] * (condition.max() + 1) + rows["condition"], False, True)[1]
        means, sds = map(
            np.vstack, zip(*(x.by_person(self._trials, cell) for x in self._parts), strict=True)
        )
        pairs = zip(self._weights, self._parts, strict=True)
        weights = np.vstack([weight * each.joint.weights[:, person] for weight, each in pairs])
        order, cells = np.argsort(means, axis=0), np.arange(len(table))
        below = np.take_along_axis(weights, order, 0).cumsum(axis=0)
        low, high = (order[(below < share).sum(axis=0), cells] for share in (_TAIL, 1 - _TAIL))
        ends = (means - Z_95 * sds)[low, cells].clip(0), (means + Z_95 * sds)[high, cells]

        strategies = [each for component in self._parts for each in component.fit.strategies]
        policies = list(dict.fromkeys(each for strategy in strategies for each in strategy))
        places = np.array([[policies.index(each) for each in own] for own in strategies])
        chances = np.zeros((len(policies), len(table)))
        np.add.at(chances, (places[:, condition], cells), weights)
        by_name = pd.DataFrame(chances, [each.name for each in policies]).groupby(level=0).sum()
        values = {each: self._values(policies[each]) for each in set(chances.argmax(axis=0))}
        likeliest = pd.DataFrame([values[each] for each in chances.argmax(axis=0)])
        table[SIMULATIONS] = (weights * means).sum(axis=0)
        table.insert(3, f"{SIMULATIONS}_interval", np.transpose(ends).tolist())
        table["policy_chances"] = [
            own[own >= 0.0005].round(3).sort_values(ascending=False).to_dict()
            for _, own in by_name.items()
        ]
        return self._timed.named(
            pd.concat([table.iloc[:, :2], likeliest, table.iloc[:, 2:]], axis=1)
        )

    @cached_property
    def file(self) -> ModelFile:
        estimate, (policies, shares) = self.best.group.estimate, self._followed
        template, process = self._timed.template, estimate.process

        def response(condition: int | None, own: Floats) -> Response:
            values = process.natural(estimate.group, condition)
            alike = Response.from_values(values, coefficients(self._timed.task))
            return replace(alike, shares=own.tolist() if len(policies) > 1 else ())

        own = np.flatnonzero(estimate.between.diagonal())
        between = estimate.between[np.ix_(own, own)]
        sds = np.sqrt(between.diagonal())
        whole = replace(
            response(None, shares.mean(axis=0)),
            sd={process.names[each]: float(sd) for each, sd in zip(own, sds, strict=True)},
            correlations=(between / np.outer(sds, sds)).round(9).tolist() or (),
            centres=template.centres,
            condition=template.condition,
            conditions={n: response(i, shares[i]) for i, n in enumerate(self._trials.conditions)},
        )
        model = self.best.fit.model
        tables = [each.table(self._settings.replace(model=model)) for each in policies]
        commonest = tables[shares.mean(axis=0).argmax()]
        return ModelFile(model, commonest, whole.to_table(), policies=tables * (len(tables) > 1))

    def result(self, held_out: Score, family: Sequence[Policy]) -> Fit:
        best, estimate, (policies, shares) = self.best, self.best.group.estimate, self._followed
        table = pd.DataFrame([{"policy": p.name} | self._values(p) for p in policies])
        ranked = [policies[each] for each in np.argsort(-shares.mean(axis=0), kind="stable")]
        common = [p for p, share in zip(policies, shares.max(axis=0), strict=True) if share > 0.05]
        reaches = Z_95 * np.sqrt(best.joint.covariance.diagonal()[best.of_the_model])
        followed = [ranked[0], *common, *(each for own in self._centres for each in own)]
        plausible = [each[0] for each in self._centres]
        precision = Precision.of(best.fit, reaches.tolist(), followed, plausible, family)
        parameters = best.fit.values | self._values(ranked[0])
        values = estimate.process.natural(estimate.group)
        for term in (each for each in estimate.process.terms if not each.contrast):
            if term.free or term.name in best.fit.candidate.fixed:
                parameters[term.name] = float(values[term.name]) if term.free else term.value
            if term.free:
                low, high = self.interval(term.name)
                width = np.log(high / low) if term.scale == "log" else high - low
                precision.add(term.name, low, high, width > _WIDEST[term.scale], False)
        parameters[SIMULATIONS] = float(self._draws.loc[-1][SIMULATIONS].median())
        precision.add(SIMULATIONS, *self.interval(SIMULATIONS), False, False)
        fit = Fit(
            best.fit.candidate.name,
            parameters | {"beta_ms": self.file.response["beta_ms"]},
            *precision,
            self.file,
            held_out,
            ranked[0].name,
            rules=self.rules(),
            between_people=_between_people(estimate),
            participants=self.participants(),
            policies=table.assign(share=shares.mean(axis=0)),
        )
        if not self._trials.conditions:
            return fit
        return replace(
            fit,
            conditions=self._conditions(table.take(shares.argmax(axis=1))),
            within_people=self._trials.are_within_people,
            explanations=self.explanations(),
            contrasts=self.contrasts(),
        )

    def _conditions(self, policies: pd.DataFrame) -> pd.DataFrame:
        """A row for each condition: its commonest policy, and each measure that may differ."""
        table = policies.reset_index(drop=True)
        table.insert(0, "condition", self._trials.conditions)
        for measure in self._differing:
            by_condition = self._draws[measure].drop(-1).groupby(level=0)
            for suffix, share in {"": 0.5, "_low": _TAIL, "_high": 1 - _TAIL}.items():
                table[measure + suffix] = by_condition.quantile(share)
        return table

    def _values(self, policy: Policy) -> Values:
        """A policy's parameters, and a built-in rule's thresholds if they do not move."""
        table = policy.table(self._settings).items()
        own = {n: x for n, x in table if n.startswith("threshold_") and isinstance(x, int)}
        return own | policy.values

    @property
    def _differing(self) -> list[str]:
        changed = {term.contrast[0] for term in self.best.joint.process.terms if term.contrast}
        return [SIMULATIONS, *(name for name in PRIOR_OF_A_DIFFERENCE if name in changed)]

    @cached_property
    def _followed(self) -> tuple[list[Policy], Floats]:
        """The best component's policies, and the share of each as [condition, policy]."""
        strategies = self.best.fit.strategies
        policies = list(dict.fromkeys(each for strategy in strategies for each in strategy))
        follows = [[[own is each for each in policies] for own in s] for s in strategies]
        return policies, np.tensordot(self.best.group.estimate.shares, follows, 1)

    @cached_property
    def _draws(self) -> pd.DataFrame:
        generator = np.random.default_rng(self._timed.seed)
        counts = (_DRAWS * self._weights).round().astype(int)
        pairs = zip(self._parts, counts, strict=True)
        tables = [each.draws(count, self._trials, generator) for each, count in pairs if count]
        return pd.concat(tables).droplevel(1)


def _interval(draws: Any) -> tuple[float, float]:
    return tuple(np.quantile(draws, [_TAIL, 1 - _TAIL]).tolist())


def _between_people(estimate: Estimate) -> dict[str, float]:
    """The SDs of those parameters in which people can be told apart. Others are a guess."""
    variances, seen = estimate.between.diagonal(), (estimate.mean_offsets**2).mean(axis=0)
    each = zip(estimate.process.names, variances, seen, strict=True)
    return {name: math.sqrt(whole) for name, whole, own in each if own > _LEAST_RELIABILITY * whole}
