"""Fitting timed choices fold by fold, and what the fit to all of them says."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from ballgym.arrays import Floats
from ballgym.fitting.candidates import Candidate
from ballgym.fitting.cross_validation import stitch
from ballgym.fitting.families import Policy
from ballgym.fitting.result import Fit, Measures
from ballgym.fitting.search import Values
from ballgym.fitting.timed import RIVALS, Fitted, TimedFitter
from ballgym.fitting.uncertainty import Uncertainty
from ballgym.likelihood.trials import Trials
from ballgym.physics.compiling import map_slices
from ballgym.physics.model_file import ModelFile
from ballgym.scoring.behaviour import choice_predictions
from ballgym.scoring.choices import score_choices
from ballgym.scoring.groups import response_of
from ballgym.scoring.resampling import group_folds
from ballgym.scoring.response import Response
from ballgym.scoring.score import Score, ranking_measures
from ballgym.scoring.timed import TimedChoices
from ballgym.scoring.trial_level import participant_scores
from ballgym.tasks.choice import ChoiceTask

PEOPLE_ONLY = "people only"


def fit_timed(
    timed: TimedChoices, candidates: Sequence[Candidate], advance: Callable[[float], None]
) -> Fit:
    """Fit every candidate and rival outside each fold, and the candidates to all the trials."""
    fitter = TimedFitter(timed.people, timed.seed)
    parts = [*(timed.trials.take(~own) for own in timed.folds), timed.trials]
    fits = fit_parts(fitter, candidates, parts, advance)
    *by_fold, chosen = (best_of(each) for each in fits)

    def fit_rival(name: str, fold: slice) -> Fitted:
        fit = fitter.fit_rival(name, parts[fold.start], by_fold[fold.start])
        advance(1)
        return fit

    others = {each.name: [own[each.name] for own in fits[:-1]] for each in candidates}
    others |= {name: map_slices(partial(fit_rival, name), len(by_fold), 1) for name in RIVALS}
    rivals = {name: _measures(timed, fitter, each) for name, each in others.items()}
    rivals[PEOPLE_ONLY] = timed.measures(timed.baseline)

    group, file = fitter.group(chosen), _file(timed, fitter, chosen)
    betas = file.response["beta_ms"]
    score = _score(timed, fitter, by_fold, betas)
    score = replace(score, tables={"participants": participant_scores(score)})
    score = timed.added_to(score, timed.held_out([f.estimate for f in by_fold]), group, exact=True)
    known = Uncertainty(fitter, chosen, timed.trials)
    policies = pd.DataFrame([_values(fitter, each) for each in chosen.policies])
    follows = policies.take(known.estimate.weights.argmax(axis=0)).reset_index(drop=True)
    participants = timed.by_person(group)
    commonest = _values(fitter, chosen.policies[int(_shares(chosen).argmax())])
    return Fit(
        chosen.candidate.name,
        chosen.values | commonest | known.values | {"beta_ms": betas},
        known.intervals,
        known.not_identified,
        known.at_limits,
        file,
        replace(score, title="The fit on held-out stimuli"),
        [each.candidate.name for each in by_fold],
        rivals,
        between_people=known.between_people,
        participants=timed.persons.join(follows).join(participants.drop(columns=[*timed.persons])),
        policies=policies.assign(share=_shares(chosen)),
        conditions=_conditions(timed, known, policies, participants),
    )


def fit_parts(
    fitter: TimedFitter,
    candidates: Sequence[Candidate],
    parts: Sequence[Trials],
    advance: Callable[[float], None] = lambda _: None,
) -> list[dict[str, Fitted]]:
    """Each candidate's fit to each part. A model's first fit to a part is its pilot there."""
    fits: list[dict[str, Fitted]] = [{} for _ in parts]

    def fit(candidate: Candidate, part: slice) -> None:
        own, kind = fits[part.start], type(candidate.model)
        pilot = next((each for each in own.values() if type(each.candidate.model) is kind), None)
        own[candidate.name] = fitter.fit(candidate, parts[part.start], pilot)
        advance(1)

    for each in candidates:
        map_slices(partial(fit, each), len(parts), 1)
    return fits


def best_of(fits: dict[str, Fitted]) -> Fitted:
    return max((each for each in fits.values() if each.candidate.eligible), key=lambda f: f.merit)


def _measures(timed: TimedChoices, fitter: TimedFitter, by_fold: list[Fitted]) -> Measures:
    measures = timed.measures(timed.held_out([each.estimate for each in by_fold]))
    if by_fold[0].policies:
        statistics = _score(timed, fitter, by_fold).statistics
        measures |= {name: statistics[name] for name in ranking_measures(timed.people.task)}
    return measures


def _score(
    timed: TimedChoices,
    fitter: TimedFitter,
    by_fold: list[Fitted],
    betas: tuple[float, ...] | None = None,
) -> Score:
    """How the folds' predictions of each stimulus's means do."""
    people, task = timed.people, timed.people.task
    assert isinstance(task, ChoiceTask)
    folds = group_folds(people.stimuli, timed.seed)
    tables, times, counts = [], [], people.means["count"].to_numpy(float)
    for fold, fit in enumerate(by_fold):
        says_yes, simulations, typical = fitter.group(fit).by_stimulus()
        own = says_yes, simulations, fitter.votes(fit), Response()
        tables.append(choice_predictions(task, people.stimuli, *own))
        # The model gives medians, and the means are geometric.
        gaps = np.log(people.times_within(folds != fold) / typical)
        known = np.isfinite(gaps)
        times.append(typical * np.exp(np.average(gaps[known], weights=counts[known])))
    table = stitch(tables, folds)
    return score_choices(people, table, timed.seed, betas, times_by_fold=np.array(times))


def _shares(fit: Fitted) -> Floats:
    shares: Floats = fit.estimate.shares[fit.estimate.condition].mean(axis=0)
    return shares


def _values(fitter: TimedFitter, policy: Policy) -> Values:
    """A policy's parameters, and a built-in rule's thresholds if they do not move."""
    table = policy.table(fitter.settings).items()
    own = {n: each for n, each in table if n.startswith("threshold_") and isinstance(each, int)}
    return own | policy.values


def _file(timed: TimedChoices, fitter: TimedFitter, fit: Fitted) -> ModelFile:
    estimate, task, mixed = fit.estimate, timed.people.task, len(fit.policies) > 1
    assert isinstance(task, ChoiceTask)

    def response(values: Floats, shares: Floats) -> Response:
        own = response_of(task, estimate.process.natural(values))
        return replace(own, shares=shares.tolist() if mixed else ())

    own = np.flatnonzero(estimate.between.diagonal())
    between = estimate.between[np.ix_(own, own)]
    sds = np.sqrt(between.diagonal())
    pooled = replace(
        response(estimate.group.mean(axis=0), _shares(fit)),
        lapse_per_bounce=fit.candidate.fixed.get("lapse_per_bounce", 0.0),
        sd={estimate.process.terms[i].name: float(sd) for i, sd in zip(own, sds, strict=True)},
        correlations=(between / np.outer(sds, sds)).round(9).tolist() or (),
        condition=timed.column or "",
        conditions={
            name: response(estimate.group[index], estimate.shares[index])
            for index, name in enumerate(timed.conditions)
        },
    )
    model = fit.candidate.model_at(fit.values)
    tables = [each.table(fitter.settings.replace(model=model)) for each in fit.policies]
    policy, fingerprint = tables[int(_shares(fit).argmax())], timed.people.fingerprint
    return ModelFile(model, policy, pooled.to_table(), fingerprint, task.name, tables * mixed)


def _conditions(
    timed: TimedChoices, known: Uncertainty, policies: pd.DataFrame, participants: pd.DataFrame
) -> pd.DataFrame | None:
    """A row for each condition: its commonest policy, and each parameter that may differ."""
    if not timed.conditions:
        return None
    simulations = participants.groupby("condition")["mean_simulations"].mean()
    return pd.DataFrame(
        {
            "condition": name,
            **policies.to_dict("index")[int(known.estimate.shares[index].argmax())],
            "mean_simulations": simulations[name],
            **known.in_condition(index),
        }
        for index, name in enumerate(timed.conditions)
    )
