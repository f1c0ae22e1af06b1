"""The one path from an agent to its score against people."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ballgym.data.people import People
from ballgym.envs.settings import Settings
from ballgym.likelihood.group import Group
from ballgym.likelihood.hierarchy import ROUGH, fit_people
from ballgym.scoring.behaviour import Behaviour, ChoiceBehaviour, observe
from ballgym.scoring.choices import score_choices
from ballgym.scoring.groups import starting_from, stopping_of
from ballgym.scoring.places import score_places
from ballgym.scoring.players import Player
from ballgym.scoring.score import Score
from ballgym.scoring.timed import TimedChoices
from ballgym.scoring.trial_level import participant_scores


def score_players(
    players: Sequence[Player],
    settings: Settings,
    people: People,
    seed: int,
    repeats: int | None = None,
    deadline: float | None = None,
) -> list[Score]:
    """Run the players on the stimuli that `people` saw, with the same samples, and score each."""
    timed = TimedChoices.of(people, seed, deadline)
    behaviours = observe(players, settings, people.stimuli, seed, repeats)
    return [
        replace(
            _with_likelihood(_score(behaviour, people, seed), behaviour, timed, deadline),
            title=f"{player.title} against people",
            caveat=player.caveat,
            in_sample_because=_seen_before(player, settings, people),
        )
        for player, behaviour in zip(players, behaviours, strict=True)
    ]


def _score(behaviour: Behaviour, people: People, seed: int) -> Score:
    predictions = behaviour.predictions()
    if isinstance(behaviour, ChoiceBehaviour):
        betas, effects = behaviour.response.betas_in(behaviour.task), behaviour.response.effects
        score = score_choices(
            people, predictions, seed, betas, votes=behaviour.votes, effects=effects
        )
    else:
        score = score_places(people, predictions, seed)
    if people.responses is None:
        return score
    return replace(score, tables={"participants": participant_scores(score)})


def _with_likelihood(
    score: Score, behaviour: Behaviour, timed: TimedChoices | None, deadline: float | None
) -> Score:
    if timed is None or not isinstance(behaviour, ChoiceBehaviour):
        return score
    response, stopping = behaviour.response, stopping_of(behaviour)
    responses = [response]
    if timed.has_conditions(response.condition, response.conditions):
        timed = TimedChoices.of(timed.people, timed.seed, deadline, response.condition) or timed
        responses = [response.in_condition(name) for name in timed.conditions]
    keep_group = response.rt_noise is not None and response.beta_ms is not None
    start = partial(starting_from, responses, stopping)
    by_fold = timed.by_fold(start, keep_group)
    # Where the trials are many, one fold's group is as good as any.
    keep_group |= bool(by_fold) and timed.trials.are_many
    known = by_fold[0] if by_fold else start(timed.trials)
    overall = fit_people(known, timed.trials, keep_group=keep_group, roughness=ROUGH)
    return timed.added_to(score, timed.held_out(by_fold), Group(stopping, overall), behaviour.exact)


def _seen_before(player: Player, settings: Settings, people: People) -> tuple[str, ...]:
    model = settings.model
    reasons = {
        "the agent was fitted to these data": player.fitted_to == people.fingerprint,
        "its model was fitted to these data": model.fitted_to == people.fingerprint
        or model in people.fitted_models,
        "it was trained on these stimuli": player.knows(people.stimuli),
    }
    return tuple(reason for reason, holds in reasons.items() if holds)
