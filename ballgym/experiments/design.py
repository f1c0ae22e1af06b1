"""Choosing the stimuli whose single timed choices best tell two agents apart."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Ints
from ballgym.envs.settings import EnvKeywords, Settings
from ballgym.errors import InputError, check_count, checks_keywords
from ballgym.experiments.stimulus_set import (
    FILES,
    Contrast,
    StimulusSet,
    check_size,
    draw_pairs,
    draw_stimuli,
    labelled,
    load_design,
)
from ballgym.output import claim
from ballgym.physics.model import Model, ModelFile
from ballgym.physics.streams import Stream
from ballgym.progress import progress_bar
from ballgym.response.model import Response, ResponseLike
from ballgym.scoring.behaviour import ChoiceBehaviour, observe
from ballgym.scoring.respondent import Respondent, stated_response
from ballgym.tasks.base import ChoiceTask
from ballgym.tasks.stimuli import MAX_STIMULI, Design, Stimuli
from ballgym_agents.lineup import line_up
from ballgym_agents.loading import AgentLike, open_agent

_MOST_CHOSEN, _RANDOM_PAIRS, _AT_ONCE = 1000, 200, 500
_REPEATS_TO_CHOOSE, _REPEATS_TO_MEASURE = 200, 1000

Hypothesis = AgentLike | Model | type[Model]

_RULE_FOR_A_MODEL = "sprt:2"
_LONGEST_NAME = 40
_STRAY_SHARE = 0.02
_STEP = 0.03
_TIMES_MS = np.exp(np.arange(np.log(50), np.log(20_000), _STEP))
_SHIFTS = np.arange(-40, 41)  # A person's speed, in steps of log time, to 3 SDs.
_SWEEPS = 4


@dataclass(frozen=True)
class Contender:
    """One of the two agents that are to be told apart, under settings of its own."""

    respondent: Respondent
    settings: Settings
    seed: int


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
            pair = load_hypotheses((agent, rival), seed, env, response, stochastic)
            own, source = load_design(trials, pair[0].settings.task)
            if not isinstance(own, ChoiceTask):
                raise InputError(
                    f"Agents are told apart by timed choices, which the {own} task has not; leave "
                    "them out for a plain set."
                )
            check_size(own, n, _MOST_CHOSEN)
            check_count("candidates", candidates, n, MAX_STIMULI)
            stimuli = _choose(pair, own, source, n, candidates, progress)
            names = [hypothesis_name(each) for each in (agent, rival)]
            chosen = StimulusSet(own, stimuli, _measure(pair, names, own, source, stimuli))
        if out is not None:
            chosen.write(out, overwrite=overwrite)
    return chosen


def _choose(
    pair: list[Contender], task: ChoiceTask[Any], source: Design, n: int, count: int, progress: bool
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
    pair: list[Contender], names: list[str], task: ChoiceTask[Any], source: Design, stimuli: Stimuli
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


def _behaviours(pair: list[Contender], stimuli: Stimuli, seed: int, repeats: int) -> list[Any]:
    return [observe([one.respondent], one.settings, stimuli, seed, repeats)[0] for one in pair]


def load_hypotheses(
    pair: tuple[Hypothesis, Hypothesis],
    seed: int,
    given: Mapping[str, Any],
    response: ResponseLike | None,
    stochastic: bool,
) -> list[Contender]:
    """What one leaves open, it takes from the other, so that they differ only as they say."""
    parts = [_split(each) for each in pair]
    named = [open_agent(agent) for agent, _ in parts]
    owns = [
        {**each.remembered, **keywords} for each, (_, keywords) in zip(named, parts, strict=True)
    ]
    if "model" in given and any("model" in keywords for _, keywords in parts):
        raise InputError("A model is being compared, so --model would replace it; leave it out.")
    responses = [stated_response(each.name, each.agent, each.model_file) for each in named]
    stated = [each if each.to_table() else None for each in responses]
    # Only its own policies can be shared out among an agent's people.
    lent = [each and replace(each.pooled, shares=()) for each in stated]
    bases = [stated[0] or lent[1] or Response(), stated[1] or lent[0] or Response()]
    contenders = []
    for one, other in ((0, 1), (1, 0)):
        keywords = owns[other] | owns[one] | dict(given)
        lineup = line_up([named[one]], keywords, seed, stochastic=stochastic)
        respondent = Respondent.of(lineup.players[0], bases[one].changed(response or {}))
        contenders.append(Contender(respondent, lineup.settings, seed))
    return contenders


def _split(given: Any) -> tuple[AgentLike, dict[str, Any]]:
    """An agent and env keywords. A model with no stopping rule of its own gets SPRT's."""
    is_path = isinstance(given, str | PathLike) and Path(given).suffix.lower() == ".toml"
    file = ModelFile.read(Path(given)) if is_path and Path(given).is_file() else given
    if isinstance(file, ModelFile) and not file.policy:
        return _RULE_FOR_A_MODEL, {"model": file} | ({"task": file.task} if file.task else {})
    if isinstance(given, Model) or (isinstance(given, type) and issubclass(given, Model)):
        return _RULE_FOR_A_MODEL, {"model": given}
    return given, {}


def hypothesis_name(given: Hypothesis) -> str:
    if isinstance(given, str | PathLike) or len(repr(given)) <= _LONGEST_NAME:
        return given.__name__ if isinstance(given, type) else str(given)
    return (given if isinstance(given, type) else type(given)).__name__


def press_chances(behaviour: ChoiceBehaviour) -> Floats:
    """The chance of each press, as [stimulus, answer, time], with times evenly spaced in logs.

    Some presses are spread evenly over all of these. Otherwise the stimuli would be chosen for
    presses that one agent all but rules out, and that a real person makes by mistake.
    """
    grid = np.meshgrid(range(len(behaviour.stimuli)), range(2), _TIMES_MS / 1000, indexing="ij")
    names, pooled = ("stimulus_index", "response", "seconds"), behaviour.response.pooled
    presses = pd.DataFrame({name: each.ravel() for name, each in zip(names, grid, strict=True)})
    behaviour = replace(behaviour, response=pooled)
    trials = behaviour.trials(presses.assign(person=0))
    density = np.exp(behaviour.group(trials).estimate.predict(trials)).reshape(grid[0].shape)
    chances: Floats = density * _TIMES_MS + 1e-300
    chances /= chances.sum(axis=(1, 2), keepdims=True)
    return (1 - _STRAY_SHARE) * chances + _STRAY_SHARE / int(chances[0].size)


def divergences(one: Floats, other: Floats) -> Floats:
    """The expected log-likelihood ratio for the true agent, whichever it is, in nats.

    It is indexed [stimulus, shift], for each shift of the other agent's log times.
    """
    one_log, other_log = np.log(one), np.log(other)
    nats = [
        np.einsum("sat,sat->s", one - np.roll(other, s, 2), one_log - np.roll(other_log, s, 2)) / 2
        for s in _SHIFTS
    ]
    return np.transpose(nats)


def information(by_shift: Floats) -> Floats:
    """Each stimulus's divergence, at the speed that makes the agents most alike over the set.

    People differ in speed, so a fit cannot use one agent's being slower on every stimulus.
    """
    return by_shift[:, int(by_shift.sum(axis=0).argmin())]


def most_informative(pools: Floats, count: int) -> Ints:
    """The `count` rows from each pool, as [row, pool], that have the most information together.

    `pools` holds divergences as [row, pool, shift]. Each choice in turn is remade, given the rest.
    """
    columns = np.arange(pools.shape[1])
    chosen = np.argsort(-pools[..., len(_SHIFTS) // 2], axis=0, kind="stable")[:count]
    total = pools[chosen, columns].sum(axis=(0, 1))
    for _, place, pool in np.ndindex(_SWEEPS, *chosen.shape):
        total -= pools[chosen[place, pool], pool]
        merit = (total + pools[:, pool]).min(axis=1)
        merit[np.delete(chosen[:, pool], place)] = -np.inf
        chosen[place, pool] = merit.argmax()
        total += pools[chosen[place, pool], pool]
    return np.sort(chosen, axis=0)
