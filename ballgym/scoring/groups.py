"""From an agent and its response model to a group of people, and from a fitted group back."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ballgym.arrays import Floats
from ballgym.errors import InputError, check_choice
from ballgym.likelihood.estimate import Estimate
from ballgym.likelihood.group import Group
from ballgym.likelihood.process import PRACTICE
from ballgym.likelihood.timing import Stopping, simulation_terms
from ballgym.likelihood.trials import Trials, trial_rows
from ballgym.physics.samples import VoteChances
from ballgym.scoring.behaviour import ChoiceBehaviour
from ballgym.scoring.response import Response
from ballgym.tasks.choice import ChoiceTask
from ballgym.tasks.stimuli import Stimuli

RT_NOISE = 0.3
_SHORTEST_MS = 1e-6


def work_of(task: ChoiceTask[Any], votes: VoteChances) -> Floats:
    """The mean bounces and, if the task's times follow them, seconds of one simulation."""
    return np.column_stack([votes.bounces, votes.duration_s * task.timed_by_duration])


def stopping_for(
    task: ChoiceTask[Any],
    stimuli: Stimuli,
    chances: Sequence[Floats],
    votes: VoteChances,
    response: Response,
) -> Stopping:
    """Some policies' chances, after the lapses that grow with the bounces."""
    if response.lapse_per_bounce:
        kept = (1 - response.lapse_per_bounce) ** stimuli.true_bounces[:, None, None]
        chances = [kept * each + (1 - kept) * each.mean(axis=2, keepdims=True) for each in chances]
    return Stopping(chances, work_of(task, votes))


def stopping_of(behaviour: ChoiceBehaviour) -> Stopping:
    chances, votes = behaviour.by_policy or [behaviour.chances], behaviour.votes
    return stopping_for(behaviour.task, behaviour.stimuli, chances, votes, behaviour.response)


def group_of(behaviour: ChoiceBehaviour) -> Group:
    """The people that a behaviour describes. Person 0 has the group's own values.

    What its response model leaves open is the task's usual RT equation, with no other noise.
    """
    task, stopping, given = behaviour.task, stopping_of(behaviour), behaviour.response
    betas = given.betas_in(task) or task.beta_ms
    if min(betas) < 0:
        raise InputError(f"beta_ms is {betas}; single times need coefficients of 0 or more.")
    rt_noise = RT_NOISE if given.rt_noise is None else given.rt_noise
    response = replace(given, beta_ms=betas, rt_noise=rt_noise)
    covariates = task.time_covariates(behaviour.stimuli)
    anyone = Trials(trial_rows([0], 0, 0, 1), np.zeros(1, np.int64), covariates)
    estimate = starting_from([response], stopping, anyone)
    return Group(stopping, replace(estimate, between=_between(response, estimate, guessed=False)))


def starting_from(responses: Sequence[Response], stopping: Stopping, trials: Trials) -> Estimate:
    """A start that holds whatever each condition's response model gives as the group's value."""
    given, terms = [values_of(each) for each in responses], simulation_terms(trials, stopping)
    for name in [*given[0], *responses[0].sd]:
        check_choice("a parameter of the response model", name, [term.name for term in terms])
    if responses[0].rt_noise is not None:
        given = [{term.name: 0.0 for term in terms} | each for each in given]
    terms = [
        replace(term, value=given[0][term.name], free=False) if term.name in given[0] else term
        for term in terms
    ]
    first = Estimate.first(stopping.process(terms), trials.condition)
    group = [[term.unbounded(each.get(term.name, term.value)) for term in terms] for each in given]
    shares = [each.shares if len(stopping.chances) > 1 else [1] for each in responses]
    return replace(
        first,
        group=np.array(group),
        between=_between(responses[0], first, guessed=True),
        shares=shares / np.sum(shares, axis=1, keepdims=True),
    )


def values_of(response: Response) -> dict[str, float]:
    """The terms that a response model gives. One with a `rt_noise` gives them all."""
    values = dict(response.effects) | ({"lapse": response.lapse} if response.lapse else {})
    if response.beta_ms is not None and min(response.beta_ms) >= 0:
        base, each, bounce, second = (*response.beta_ms, 0)[:4]
        each = max(each, _SHORTEST_MS)
        values |= {"base_ms": base, "simulation_ms": each}
        values |= {"per_bounce": bounce / each, "per_second": second / each}
    if response.rt_noise is not None:
        values |= {n: getattr(response, n) for n in ("rt_noise", "shift_ms", "stray", "stray_ms")}
    return values


def response_of(task: ChoiceTask[Any], values: Mapping[str, Any]) -> Response:
    """The response model that has these terms."""
    rest = {name: float(value) * (abs(value) > 1e-10) for name, value in values.items()}
    base, each, *weights = map(rest.pop, ["base_ms", "simulation_ms", "per_bounce", "per_second"])
    betas = base, each, *(each * weight for weight in weights[: 1 + task.timed_by_duration])
    own = {name: rest.pop(name) for name in ("lapse", "rt_noise", "shift_ms", "stray", "stray_ms")}
    return Response(betas, **own, effects={n: v for n, v in rest.items() if v})


def _between(response: Response, estimate: Estimate, *, guessed: bool) -> Floats:
    """The response model's covariance between people. SDs that it lacks are 0, or else guessed."""
    terms = estimate.process.terms
    lacking = [guessed and (not response.sd or term.name == PRACTICE) for term in terms]
    between = np.diag(np.where(lacking, [term.sd**2 for term in terms], 0.0))
    places = [[term.name for term in terms].index(name) for name in response.sd]
    sds = np.array([*response.sd.values()])
    between[np.ix_(places, places)] = np.outer(sds, sds) * (
        response.correlations or np.eye(len(sds))
    )
    return between
