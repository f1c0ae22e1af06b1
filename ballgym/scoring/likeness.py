"""The one path from an agent to its score against people."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ballgym.data.people import People
from ballgym.envs.settings import Settings
from ballgym.scoring.behaviour import Behaviour, observe
from ballgym.scoring.catch import score_catch
from ballgym.scoring.evaluation import Agent
from ballgym.scoring.hole import score_hole
from ballgym.scoring.response import Betas, fit_betas
from ballgym.scoring.score import Score
from ballgym.scoring.trial_level import participant_scores, rt_quantiles


def score_agents(
    agents: Sequence[Agent],
    settings: Settings,
    people: People,
    seed: int,
    repeats: int | None = None,
) -> list[Score]:
    """Run the agents on the stimuli that `people` saw, with the same samples, and score each."""
    behaviours = observe(agents, settings, people.stimuli, seed, repeats)
    return [
        replace(
            _score_behaviour(behaviour, people, seed),
            in_sample=getattr(agent, "fitted_to", None) == people.fingerprint,
        )
        for agent, behaviour in zip(agents, behaviours, strict=True)
    ]


def score_predictions(
    people: People, predictions: pd.DataFrame, seed: int, betas: Betas | None = None
) -> Score:
    """Score a table with a row for each stimulus, like that of `Behaviour.predictions`."""
    if people.task == "hole":
        return score_hole(people, predictions, seed, betas)
    return score_catch(people, predictions, seed)


def betas_for(behaviour: Behaviour, people: People) -> Betas:
    """The agent's own RT coefficients, or else those that fit these people best."""
    simulations, bounces = behaviour.predictions()[["simulations", "bounces"]].to_numpy().T
    return behaviour.response.beta_ms or fit_betas(
        simulations, bounces, people.means["rt_ms"].to_numpy()
    )


def _score_behaviour(behaviour: Behaviour, people: People, seed: int) -> Score:
    score = score_predictions(people, behaviour.predictions(), seed, behaviour.response.beta_ms)
    responses = people.responses
    if responses is None:
        return score
    tables = {"participants": participant_scores(score, responses)}
    if people.task == "hole" and responses["rt_ms"].notna().any():
        tables["rt_quantiles"] = rt_quantiles(behaviour, betas_for(behaviour, people), responses)
    return replace(score, tables=tables)
