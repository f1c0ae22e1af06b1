"""Fitting a model to people, and scoring the whole procedure on held-out stimuli."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ballgym.arrays import Ints
from ballgym.data.people import People
from ballgym.fitting.candidates import Candidate
from ballgym.fitting.means import Fitted, MeansFitter, best_of
from ballgym.fitting.result import Fit, Measures
from ballgym.scoring.choices import score_choices
from ballgym.scoring.places import score_places
from ballgym.scoring.resampling import FOLDS, group_folds
from ballgym.scoring.score import Score, ranking_measures
from ballgym.tasks.choice import ChoiceTask

_T_OF_SIX_FOLDS = 2.571
_WIDEST_IDENTIFIED, _END = 0.5, 0.002


def fit_means(
    people: People, candidates: Sequence[Candidate], seed: int, advance: Callable[[float], None]
) -> Fit:
    """Fit every candidate to each fold's other five, and to all. `advance` hears of each fit."""
    folds, fitter = group_folds(people.stimuli, seed), MeansFitter(people, seed)
    by_fold = [fitter.fit_all(candidates, folds != fold, advance) for fold in range(FOLDS)]
    chosen = best_of(fitter.fit_all(candidates, np.ones(len(folds), bool), advance))
    name, names = chosen.candidate.name, [best_of(fits).candidate.name for fits in by_fold]
    tables = [{name: fitter.predict(each) for name, each in fits.items()} for fits in by_fold]

    def held_out(names: list[str]) -> Score:
        own = [each[name] for each, name in zip(tables, names, strict=True)]
        return _score(people, own, folds, seed, chosen.values.get("beta_ms"))

    score = replace(held_out(names), title="The fit on held-out stimuli")
    rivals = {each.name: _measures(held_out([each.name] * FOLDS)) for each in candidates}
    for source, table in people.published.items():
        rivals[source] = _measures(_score(people, [table], 0 * folds, seed, None))
    cell_means = {m: score.statistics.get(f"{m}_cell_means") for m in ranking_measures(people.task)}
    if found := {m: each for m, each in cell_means.items() if each and np.isfinite(each.value)}:
        rivals["the table of cell means"] = found
    return Fit(
        name,
        chosen.parameters,
        *_precision(chosen, [fits[name] for fits in by_fold]),
        replace(chosen.file, fitted_to=people.fingerprint),
        score,
        names,
        rivals,
    )


def stitch(tables: list[pd.DataFrame], folds: Ints) -> pd.DataFrame:
    """Each stimulus's row from the table of its own fold."""
    parts: list[pd.DataFrame] = [table[folds == fold] for fold, table in enumerate(tables)]
    return pd.concat(parts).sort_index()


def _score(
    people: People,
    tables: list[pd.DataFrame],
    folds: Ints,
    seed: int,
    betas: tuple[float, ...] | None,
) -> Score:
    if not isinstance(people.task, ChoiceTask):
        return score_places(people, stitch(tables, folds), seed)
    times = np.array([table["rt_ms"] for table in tables])
    return score_choices(people, stitch(tables, folds), seed, betas, times_by_fold=times)


def _measures(score: Score) -> Measures:
    return {name: score.statistics[name] for name in ranking_measures(score.people.task)}


def _precision(
    fit: Fitted, by_fold: list[Fitted]
) -> tuple[dict[str, tuple[float, float]], list[str], list[str]]:
    """Jackknife intervals over the folds, what they leave unidentified, and what is at a limit."""
    ranges, at_limits = fit.rule_ranges.items(), []
    intervals = {name: (low, high) for name, (low, high, _) in ranges}
    not_identified = [name for name, (*_, share) in ranges if share > _WIDEST_IDENTIFIED]
    for each in fit.candidate.free:
        unit = each.unit(fit.values[each.name])
        units = [each.unit(other.values[each.name]) for other in by_fold]
        reach = _T_OF_SIX_FOLDS * np.sqrt((FOLDS - 1) * np.var(units))
        low, high = np.clip([unit - reach, unit + reach], 0, 1)
        intervals[each.name] = each.value(low), each.value(high)
        # Near no noise, a concentration runs over orders of magnitude.
        unbounded = each.power < 0 and high == 1 and reach > _END
        not_identified += [each.name] * bool(high - low > _WIDEST_IDENTIFIED or unbounded)
        at_limits += [each.name] * (not _END < unit < 1 - _END)
    return intervals, not_identified, at_limits
