"""Choosing the stimuli that best tell two agents apart."""

from contextlib import nullcontext
from os import PathLike
from typing import Any, Unpack, cast

import numpy as np
import pandas as pd

from ballgym.arrays import Floats
from ballgym.envs.settings import EnvKeywords
from ballgym.errors import InputError, check_count, checks_keywords
from ballgym.experiments.balance import check_size, draw_pairs, draw_stimuli, labelled, load_design
from ballgym.experiments.hypotheses import Hypothesis, hypothesis_name, load_hypotheses
from ballgym.experiments.information import (
    divergences,
    information,
    most_informative,
    press_chances,
)
from ballgym.experiments.stimulus_set import FILES, Contrast, StimulusSet
from ballgym.output import claim
from ballgym.physics.streams import Stream
from ballgym.progress import progress_bar
from ballgym.response.model import ResponseLike
from ballgym.scoring.behaviour import ChoiceBehaviour, observe
from ballgym.tasks.base import ChoiceTask
from ballgym.tasks.stimuli import MAX_STIMULI, Design, Stimuli
from ballgym_agents.loading import AgentSet

_MOST_CHOSEN, _RANDOM_PAIRS, _AT_ONCE = 1000, 200, 500
_REPEATS_TO_CHOOSE, _REPEATS_TO_MEASURE = 200, 1000


@checks_keywords
def design(
    agent: Hypothesis | None = None,
    rival: Hypothesis | None = None,
    *,
    n: int = 40,
    out: str | PathLike[str] | None = None,
    candidates: int = 4000,
    response: ResponseLike | None = None,
    stochastic: bool = False,
    seed: int = 0,
    overwrite: bool = False,
    progress: bool = False,
    **env: Unpack[EnvKeywords],
) -> StimulusSet:
    """Choose the `n` stimuli whose answers and times best tell two agents apart.

    Each answer is right for half of them. With no agents, they are drawn at random.

    Args:
        agent: Any agent, or a model or model file, which with no rule of its own stops by SPRT.
        rival: Another. What only one of the two states, such as its noise, holds for both.
        out: A folder for stimuli.csv, the contact sheet and the tables.
        candidates: How many stimuli are drawn to choose from.
        response: The RT coefficients and lapses of both, in place of any that they bring.
        trials: The design that generates the candidates. By default it is the task's first.
    """
    task, trials = env.get("task"), cast("str | None", env.get("trials"))
    if (agent is None) != (rival is None):
        raise InputError("One agent is named; give two to tell apart, or none for a plain set.")
    with nullcontext() if out is None else claim(out, FILES, overwrite=overwrite):
        if agent is None or rival is None:
            if unused := sorted(env.keys() - {"task", "trials"}) + ["response"] * bool(response):
                raise InputError(f"Only agents use {unused[0]}; name two, or leave it out.")
            own = load_design(trials, task)[0]
            chosen = StimulusSet(own, draw_stimuli(n, task=own, trials=trials, seed=seed))
        else:
            pair = load_hypotheses(
                (agent, rival),
                seed,
                env,
                response,
                stochastic,
            )
            own, source = load_design(trials, pair[0].task)
            if not isinstance(own, ChoiceTask):
                raise InputError(
                    f"Agents are told apart by timed choices, which the {own} task has not; leave "
                    "them out for a plain set."
                )
            check_size(own, n, _MOST_CHOSEN)
            check_count("candidates", candidates, n, MAX_STIMULI)
            for each in pair:
                each.given["task"] = own
            stimuli = _choose(pair, own, source, n, candidates, progress)
            names = [hypothesis_name(each) for each in (agent, rival)]
            chosen = StimulusSet(own, stimuli, _measure(pair, names, own, source, stimuli))
        if out is not None:
            chosen.write(out, overwrite=overwrite)
    return chosen


def _choose(
    pair: list[AgentSet], task: ChoiceTask[Any], source: Design, n: int, count: int, progress: bool
) -> Stimuli:
    seed = pair[0].seed
    drawn, paired = draw_pairs(task, source, Stream(seed, "evaluate"), count // 2)
    parts: list[Floats] = []
    with progress_bar("Weighing the candidates", len(drawn), show=progress) as advance:
        for first in range(0, len(drawn), _AT_ONCE):
            some = drawn.take(slice(first, first + _AT_ONCE))
            behaviours = _behaviours(pair, some, seed, _REPEATS_TO_CHOOSE)
            parts.append(divergences(*map(press_chances, behaviours)))
            advance(len(some))
    nats = np.concatenate(parts).reshape(len(drawn) // 2, 2, -1)
    best = most_informative(nats.sum(axis=1, keepdims=True) if paired else nats, n // 2)
    return labelled(task, drawn.take((2 * best + np.arange(2)).ravel()))


def _measure(
    pair: list[AgentSet], names: list[str], task: ChoiceTask[Any], source: Design, stimuli: Stimuli
) -> Contrast:
    """With fresh simulations, as those that chose the stimuli flatter them."""
    seed = pair[0].seed + 1
    count = max(_RANDOM_PAIRS, len(stimuli))
    random = labelled(task, draw_pairs(task, source, Stream(seed, "evaluate"), count)[0])
    sets = {"chosen": stimuli, "random": random}
    behaviours = {key: _behaviours(pair, sets[key], seed, _REPEATS_TO_MEASURE) for key in sets}
    chances = {key: [press_chances(each) for each in behaviours[key]] for key in sets}
    nats = {key: information(divergences(*chances[key])) for key in sets}

    table = pd.DataFrame({"stimulus": stimuli.stimulus, "information": nats["chosen"]})
    for letter, behaviour in zip("ab", behaviours["chosen"], strict=True):
        own = behaviour.predictions()[[task.answer.mean_column, "simulations", "rt_ms"]]
        table = table.join(own.add_suffix(f"_{letter}"))
    return Contrast(names, table, float(nats["random"].mean()))


def _behaviours(
    pair: list[AgentSet], stimuli: Stimuli, seed: int, repeats: int
) -> list[ChoiceBehaviour]:
    each = (observe(one.players, one.settings, stimuli, seed, repeats)[0] for one in pair)
    return [behaviour for behaviour in each if isinstance(behaviour, ChoiceBehaviour)]
