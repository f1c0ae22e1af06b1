"""Choosing the stimuli whose single timed choices best tell two agents apart."""

from collections.abc import Mapping
from contextlib import nullcontext
from os import PathLike
from typing import Any, Unpack, cast

import numpy as np
import pandas as pd

from ballgym.arrays import Floats
from ballgym.envs.settings import EnvKeywords
from ballgym.errors import InputError, check_count, checks_keywords
from ballgym.experiments.contenders import AgentOrModel, Contender, load_contenders
from ballgym.experiments.information import (
    divergences,
    information,
    most_informative,
    press_probabilities,
)
from ballgym.experiments.random_stimuli import (
    check_size,
    draw_pairs,
    draw_stimuli,
    load_design,
    named_in_pairs,
)
from ballgym.experiments.stimulus_set import FILES, Contrast, StimulusSet
from ballgym.output import claim
from ballgym.physics.streams import Stream
from ballgym.progress import progress_bar
from ballgym.response.model import ResponseLike
from ballgym.scoring.behaviour import ChoiceBehaviour
from ballgym.tasks.base import ChoiceTask
from ballgym.tasks.stimuli import MAX_STIMULI, Design, Stimuli
from ballgym_agents.shared_settings import refuse_several_scenes

_MOST_CHOSEN = 1000
_RANDOM_PAIRS = 200
_CANDIDATES_AT_ONCE = 500  # This bounds the memory.
_REPEATS_TO_CHOOSE = 200
_REPEATS_TO_MEASURE = 1000


@checks_keywords
def design(
    agent: AgentOrModel | None = None,
    rival: AgentOrModel | None = None,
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
    refuse_several_scenes([], env)
    trials = cast("str | None", env.get("trials"))
    if (agent is None) != (rival is None):
        raise InputError("One agent is named; give two to tell apart, or none for a plain set.")

    with nullcontext() if out is None else claim(out, FILES, overwrite=overwrite):
        if agent is None or rival is None:
            _refuse_options_of_agents(env, response)
            task, _ = load_design(trials, env.get("task"))
            chosen = StimulusSet(task, draw_stimuli(n, task=task, trials=trials, seed=seed))
        else:
            pair = load_contenders(agent, rival, env, response, seed, stochastic=stochastic)
            chosen = _tell_apart(pair, trials, n, candidates, seed, progress)
        if out is not None:
            chosen.write(out, overwrite=overwrite)
    return chosen


def _refuse_options_of_agents(env: Mapping[str, Any], response: ResponseLike | None) -> None:
    unused = sorted(env.keys() - {"task", "trials"})
    if response:
        unused.append("response")
    if unused:
        raise InputError(f"Only agents use {unused[0]}; name two, or leave it out.")


def _tell_apart(
    pair: list[Contender], trials: str | None, n: int, candidates: int, seed: int, progress: bool
) -> StimulusSet:
    """Return the `n` most informative of so many candidates, and how informative they are."""
    task, source = load_design(trials, pair[0].settings.task)
    if not isinstance(task, ChoiceTask):
        raise InputError(
            f"Agents are told apart by timed choices, which the {task} task has not; leave "
            "them out for a plain set."
        )
    check_size(task, n, _MOST_CHOSEN)
    check_count("candidates", candidates, n, MAX_STIMULI)

    drawn = draw_pairs(task, source, Stream(seed, "evaluate"), candidates // 2)
    by_stimulus = _weigh_candidates(pair, drawn.stimuli, seed, progress)
    by_pair = by_stimulus.reshape(candidates // 2, 2, -1)
    if drawn.share_trajectories:  # Both stimuli of a trajectory are then chosen together.
        by_pair = by_pair.sum(axis=1, keepdims=True)
    best_pairs = most_informative(by_pair, n // 2)
    rows = 2 * best_pairs + np.arange(2)  # Pair p has its yes at row 2p, and its no at 2p + 1.
    stimuli = named_in_pairs(task, drawn.stimuli.take(rows.ravel()))

    # The simulations that chose the stimuli would flatter them, so fresh ones measure them.
    return StimulusSet(task, stimuli, _measure(pair, task, source, stimuli, seed + 1))


def _weigh_candidates(
    pair: list[Contender], candidates: Stimuli, seed: int, progress: bool
) -> Floats:
    """Return the divergence between the two agents, with shape (candidates, shifts)."""
    batches = []
    with progress_bar("Weighing the candidates", len(candidates), show=progress) as advance:
        for first in range(0, len(candidates), _CANDIDATES_AT_ONCE):
            batch = candidates.take(slice(first, first + _CANDIDATES_AT_ONCE))
            behaviours = [one.behaviour(batch, seed, _REPEATS_TO_CHOOSE) for one in pair]
            batches.append(_divergences_between(behaviours))
            advance(len(batch))
    return np.concatenate(batches)


def _measure(
    pair: list[Contender], task: ChoiceTask[Any], source: Design, stimuli: Stimuli, seed: int
) -> Contrast:
    """Return how the agents differ on the stimuli, beside how they differ on a random set."""
    behaviours = [one.behaviour(stimuli, seed, _REPEATS_TO_MEASURE) for one in pair]
    nats = information(_divergences_between(behaviours))
    table = pd.DataFrame({"stimulus": stimuli.stimulus, "information": nats})
    for suffix, behaviour in zip(("_a", "_b"), behaviours, strict=True):
        predictions = behaviour.predictions()[[task.answer.mean_column, "simulations", "rt_ms"]]
        table = table.join(predictions.add_suffix(suffix))

    drawn = draw_pairs(task, source, Stream(seed, "evaluate"), max(_RANDOM_PAIRS, len(stimuli)))
    random_set = named_in_pairs(task, drawn.stimuli)
    on_random_set = [one.behaviour(random_set, seed, _REPEATS_TO_MEASURE) for one in pair]
    random_nats = information(_divergences_between(on_random_set))
    return Contrast([one.name for one in pair], table, float(random_nats.mean()))


def _divergences_between(behaviours: list[ChoiceBehaviour]) -> Floats:
    first, second = behaviours
    return divergences(press_probabilities(first), press_probabilities(second))
