"""From agents to their scores against people."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ballgym.data.people import People
from ballgym.envs.settings import Settings
from ballgym.physics.samples import horizon_note
from ballgym.response.model import Response
from ballgym.scoring.behaviour import ChoiceBehaviour, PlaceBehaviour, observe
from ballgym.scoring.means import ChoiceScorer
from ballgym.scoring.participants import with_participants
from ballgym.scoring.places import score_places
from ballgym.scoring.respondent import Respondent
from ballgym.scoring.score import Score
from ballgym.scoring.timed import TimedChoices, refuse_untimed
from ballgym.tables.cells import find_column
from ballgym.tasks.answers import Answer, ChoiceAnswer, PlaceAnswer


def score_players(
    respondents: Sequence[Respondent],
    settings: Settings,
    people: People,
    seed: int,
    repeats: int | None = None,
    deadline: float | None = None,
) -> list[Score]:
    """Run the respondents on the stimuli that `people` saw, and return the score of each."""
    refuse_untimed(people, deadline=deadline is not None)
    behaviours = observe(respondents, settings, people.stimuli, seed, repeats)
    scores = _SCORERS[type(people.task.answer)](behaviours, people, seed, deadline)
    return [
        replace(
            score,
            title=f"{respondent.player.title} against people",
            caveat=respondent.player.caveat,
            in_sample_because=_why_in_sample(respondent, settings, people),
        )
        for respondent, score in zip(respondents, scores, strict=True)
    ]


def _score_places(
    behaviours: Sequence[PlaceBehaviour], people: People, seed: int, deadline: float | None
) -> list[Score]:
    scores = [score_places(people, behaviour.predictions(), seed) for behaviour in behaviours]
    return [with_participants(score) for score in scores]


def _score_choices(
    behaviours: Sequence[ChoiceBehaviour], people: People, seed: int, deadline: float | None
) -> list[Score]:
    task = behaviours[0].task
    scorer = ChoiceScorer(people, task, seed)
    timed_by_design: dict[str, TimedChoices] = {}
    scores = []
    for behaviour in behaviours:
        response, notes = _adapt_to_data(behaviour.response, people)
        behaviour = replace(behaviour, response=response)
        if note := horizon_note(behaviour.votes.undecided.mean()):
            notes.append(note)

        trials = None
        if people.responses is not None and (response.conditions or response.centres):
            trials = people.numbered(response.condition, list(response.conditions))
        score = with_participants(scorer.of_behaviour(behaviour, trials))
        score = replace(score, notes=tuple(notes))

        if people.has_timed_choices:
            # Agents with the same conditions and effects share the baseline, which is slow to fit.
            design = repr(
                [response.condition, *response.conditions, *response.effects, response.centres]
            )
            if design not in timed_by_design:
                timed_by_design[design] = TimedChoices(people, task, seed, response, deadline)
            score = timed_by_design[design].with_agent(score, behaviour)
        scores.append(score)
    return scores


_SCORERS: dict[type[Answer], Callable[..., list[Score]]] = {
    ChoiceAnswer: _score_choices,
    PlaceAnswer: _score_places,
}


def _adapt_to_data(response: Response, people: People) -> tuple[Response, list[str]]:
    """Return the response model as it can be used on these data, and a note on each change."""
    columns = [] if people.responses is None else list(people.responses.columns)
    notes = []
    if response.conditions and not find_column(columns, response.condition):
        notes.append(
            f"The model differs by the column {response.condition!r}, which these data lack, so "
            "its values are those of all its conditions together."
        )
        response = response.pooled
    covariates = {name.partition("=")[0] for name in response.centres}
    lacking = sorted(covariates.difference(columns))
    if lacking:
        notes.append(f"These data lack {', '.join(lacking)}, so that has no effect here.")
    if response.beta_ms and min(response.beta_ms) < 0:
        notes.append("The model's RT coefficients allow times under 0, so they are fitted anew.")
        response = replace(response, beta_ms=None)
    return response, notes


def _why_in_sample(respondent: Respondent, settings: Settings, people: People) -> tuple[str, ...]:
    """Return each way in which these data, or their stimuli, went into an agent or its model."""
    reasons = []
    if people.went_into(respondent.fitted_to):
        reasons.append("the agent was fitted to these data")
    if people.went_into(settings.model.fitted_to) or settings.model in people.fitted_models:
        reasons.append("its model was fitted to these data")
    if respondent.player.knows(people.stimuli):
        reasons.append("it was trained on these stimuli")
    return tuple(reasons)
