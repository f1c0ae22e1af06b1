"""The one path from an agent to its score against people."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ballgym.data.people import People
from ballgym.envs.settings import Settings
from ballgym.physics.samples import horizon_note
from ballgym.response.model import Response
from ballgym.scoring.behaviour import ChoiceBehaviour, observe
from ballgym.scoring.choices import ChoiceScorer
from ballgym.scoring.likelihood import TimedChoices, refuse_untimed
from ballgym.scoring.places import score_places
from ballgym.scoring.players import Player
from ballgym.scoring.resampling import correlations_within
from ballgym.scoring.score import Score


def score_players(
    players: Sequence[Player],
    settings: Settings,
    people: People,
    seed: int,
    repeats: int | None = None,
    deadline: float | None = None,
) -> list[Score]:
    """Run the players on the stimuli that `people` saw, with the same samples, and score each."""
    refuse_untimed(people, deadline=deadline is not None)
    behaviours = observe(players, settings, people.stimuli, seed, repeats)
    if choices := [each for each in behaviours if isinstance(each, ChoiceBehaviour)]:
        scores = _score_choices(choices, people, seed, deadline)
    else:
        scores = [
            with_participants(score_places(people, b.predictions(), seed)) for b in behaviours
        ]
    return [
        replace(
            score,
            title=f"{player.title} against people",
            caveat=player.caveat,
            in_sample_because=_seen_before(player, settings, people),
        )
        for player, score in zip(players, scores, strict=True)
    ]


def with_participants(score: Score) -> Score:
    """With how each person did, and how well the predictions follow their single trials."""
    people, task = score.people, score.people.task
    if people.responses is None:
        return score
    stimulus = people.responses["stimulus_index"].to_numpy()
    answer, rt_ms = people.responses[["response", "rt_ms"]].to_numpy(float).T
    correct = task.answer.is_right(people.stimuli, stimulus, answer)
    compared = {"mean_r": ("mean_y", answer)}
    if task.answer.by_votes:
        compared = {"choice_r": (task.answer.mean_column, answer), "rt_r": ("rt_ms", np.log(rt_ms))}
    person, names = people.who
    trials = np.bincount(person)
    table = pd.DataFrame(
        {
            "participant": names,
            "trials": trials,
            "accuracy": np.bincount(person, correct) / trials,
            "rt_ms": np.exp(np.bincount(person, np.log(rt_ms)) / trials),
            **{
                name: correlations_within(person, score.predictions[x].to_numpy()[stimulus], y)
                for name, (x, y) in compared.items()
            },
        }
    )
    return replace(score, tables={"participants": table})


def _score_choices(
    behaviours: list[ChoiceBehaviour], people: People, seed: int, deadline: float | None
) -> list[Score]:
    task, scores = behaviours[0].task, []
    scorer, timed = ChoiceScorer(people, task, seed), dict[str, TimedChoices]()
    for behaviour in behaviours:
        response, notes = _suited(behaviour.response, people)
        behaviour, table = replace(behaviour, response=response), None
        # Agents with the same conditions and effects share their trials, and so their baseline.
        layout = repr(
            [response.condition, *response.conditions, *response.effects, response.centres]
        )
        if people.has_timed_choices and layout not in timed:
            timed[layout] = TimedChoices(people, task, seed, response, deadline)
        if people.responses is not None and (response.conditions or response.centres):
            table = people.numbered(response.condition, list(response.conditions))
        notes += filter(None, [horizon_note(behaviour.votes.undecided.mean())])
        score = with_participants(
            replace(scorer.of_behaviour(behaviour, table), notes=tuple(notes))
        )
        scores.append(timed[layout].with_agent(score, behaviour) if timed else score)
    return scores


def _suited(response: Response, people: People) -> tuple[Response, list[str]]:
    """The response model as it can be used on these data, and what that changed."""
    columns, notes = () if people.responses is None else people.responses.columns, []
    if response.conditions and response.condition not in columns:
        notes.append(
            f"The model differs by the column {response.condition!r}, which these data lack, so "
            "its values are those of all its conditions together."
        )
        response = response.pooled
    if lacking := {name.partition("=")[0] for name in response.centres}.difference(columns):
        notes.append(f"These data lack {', '.join(sorted(lacking))}, so that has no effect here.")
    if response.beta_ms and min(response.beta_ms) < 0:
        notes.append("The model's RT coefficients allow times under 0, so they are fitted anew.")
        response = replace(response, beta_ms=None)
    return response, notes


def _seen_before(player: Player, settings: Settings, people: People) -> tuple[str, ...]:
    model = settings.model
    reasons = {
        "the agent was fitted to these data": people.went_into(player.fitted_to),
        "its model was fitted to these data": people.went_into(model.fitted_to)
        or model in people.fitted_models,
        "it was trained on these stimuli": player.knows(people.stimuli),
    }
    return tuple(reason for reason, holds in reasons.items() if holds)
