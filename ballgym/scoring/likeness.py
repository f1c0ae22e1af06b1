"""The one path from an agent to its score against people."""

from collections.abc import Sequence
from dataclasses import replace

from ballgym.data.people import People
from ballgym.envs.settings import Settings
from ballgym.scoring.behaviour import Behaviour, ChoiceBehaviour, observe
from ballgym.scoring.choices import score_choices
from ballgym.scoring.places import score_places
from ballgym.scoring.players import Player
from ballgym.scoring.score import Score
from ballgym.scoring.trial_level import participant_scores, rt_quantiles


def score_players(
    players: Sequence[Player],
    settings: Settings,
    people: People,
    seed: int,
    repeats: int | None = None,
) -> list[Score]:
    """Run the players on the stimuli that `people` saw, with the same samples, and score each."""
    behaviours = observe(players, settings, people.stimuli, seed, repeats)
    return [
        replace(
            _score(behaviour, people, seed),
            title=f"{player.title} against people",
            caveat=player.caveat,
            in_sample_because=_seen_before(player, settings, people),
        )
        for player, behaviour in zip(players, behaviours, strict=True)
    ]


def _score(behaviour: Behaviour, people: People, seed: int) -> Score:
    predictions, tables = behaviour.predictions(), {}
    if isinstance(behaviour, ChoiceBehaviour):
        betas = behaviour.response.betas_in(behaviour.task)
        score = score_choices(people, predictions, seed, betas, votes=behaviour.votes)
        if people.responses is not None and people.responses["rt_ms"].notna().any():
            tables["rt_quantiles"] = rt_quantiles(behaviour, people)
    else:
        score = score_places(people, predictions, seed)
    if people.responses is None:
        return score
    return replace(score, tables={"participants": participant_scores(score), **tables})


def _seen_before(player: Player, settings: Settings, people: People) -> tuple[str, ...]:
    model = settings.model
    reasons = {
        "the agent was fitted to these data": player.fitted_to == people.fingerprint,
        "its model was fitted to these data": model.fitted_to == people.fingerprint
        or model in people.fitted_models,
        "it was trained on these stimuli": player.knows(people.stimuli),
    }
    return tuple(reason for reason, holds in reasons.items() if holds)
