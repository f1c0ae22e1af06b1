"""Simulated people: an agent for each condition, and what differs from one person to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product, zip_longest
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from ballgym.commands.inputs import stimuli_for
from ballgym.data.stimulus_file import StimuliLike
from ballgym.data.tables.cells import folded
from ballgym.envs.settings import Settings, load_trials
from ballgym.errors import InputError, check_choice, check_number
from ballgym.experiments.study import Block, Study, load_study
from ballgym.papers.datasets import datasets, load_people
from ballgym.parameters import build, field_values
from ballgym.physics.streams import Stream
from ballgym.response.model import Response, ResponseLike
from ballgym.scoring.behaviour import ChoiceBehaviour, observe
from ballgym.scoring.players import Player
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents.built_in import SPRT
from ballgym_agents.loading import AgentLike, AgentSet

ByCondition = Mapping[str, AgentLike]
Vary = Mapping[str, float | Sequence[float]]

_LEAST_SLOPE = 1e-5
_DRAWN_STIMULI = 96


@dataclass(frozen=True)
class Participants:
    """Who takes part in a study: the player of each condition, or one under "" if it has none.

    The data have the conditions in `column`.
    """

    study: Study
    settings: Settings
    players: dict[str, Player]
    column: str

    @classmethod
    def of(
        cls,
        agent: AgentLike | ByCondition,
        study_file: str | PathLike[str] | None,
        stimuli: StimuliLike | None,
        seed: int,
        env: Mapping[str, Any],
        response: ResponseLike | None = None,
        stochastic: bool = False,
        rt_noise: float | None = None,
    ) -> "Participants":
        """With no study file, everyone answers every stimulus once."""
        named = agent if isinstance(agent, Mapping) else {"": agent}
        agents, column = AgentSet([*named.values()], seed, env, response, stochastic), "condition"
        if study_file is None:
            shown = _usual_stimuli(agents) if stimuli is None else stimuli_for(agents, stimuli)
            own = agents.players[0].response
            study = _every_stimulus(agents.task, shown, [*own.conditions], seed)
            column = own.condition
        else:
            study = load_study(study_file, stimuli, task=agents.task, seed=seed)
            agents.use_stimuli(study.task, study.stimuli, only=True)
        conditions = dict.fromkeys(each.condition or "" for each in study.blocks)
        if named.keys() not in ({""}, conditions.keys()):
            raise InputError(
                f"There are agents for {', '.join(named)}, and the --study has the conditions "
                f"{', '.join(conditions) or 'none'}; give one agent for each, or one for all."
            )
        noise = {} if rt_noise is None else {"rt_noise": check_number("rt_noise", rt_noise, 0, 3)}
        ready = [replace(each, response=each.response.changed(noise)) for each in agents.players]
        players = dict.fromkeys(conditions, ready[0])
        if "" not in named:
            players |= zip(named, ready, strict=True)
        return cls(study, agents.settings, players, column)

    def plan(self, people: int) -> pd.DataFrame:
        """The scored trials of the first people, with the stimulus file's own columns."""
        own = [self.study.scored_trials(person) for person in range(people)]
        stimulus, block, condition, deadline_s = map(np.concatenate, zip(*own, strict=True))
        person = np.repeat(np.arange(people), [len(each.stimulus) for each in own])
        plan = pd.DataFrame({"person": person, "stimulus_index": stimulus, "condition_index": 0})
        plan["trial"] = plan.groupby("person").cumcount() + 1
        plan["deadline_ms"] = 1000 * deadline_s
        if "" not in self.players:
            plan["block"], plan[self.column] = block, condition
            plan["condition_index"] = pd.Index([*self.players]).get_indexer(pd.Index(condition))
        own_columns = self.study.extras.columns.difference([*plan, "simulations"], sort=False)
        return plan.join(self.study.extras[own_columns], on="stimulus_index")


@dataclass(frozen=True)
class Population:
    """`labels` has, for each of the behaviour's policies, the rule's values that were varied."""

    behaviour: ChoiceBehaviour
    labels: list[dict[str, Any]]
    varied: tuple[str, ...]

    @classmethod
    def of(cls, who: Participants, vary: Vary, seed: int) -> "Population":
        players, settings = who.players, who.settings
        if not isinstance(vary, Mapping):
            raise InputError(f"vary is {vary!r}; map the names of parameters to SDs or lists.")
        fields = {name for each in players.values() for name in _fields(_rule_of(each))}
        lists = {n: x for n, x in vary.items() if isinstance(x, list | tuple) or n in fields}
        sds: dict[str, Any] = {name: each for name, each in vary.items() if name not in lists}
        for condition in {name.rpartition(".")[0] for name in lists} - {""}:
            check_choice("the condition before a dot in vary", condition, players.keys() - {""})
        pairs = [_with_values(each, name, lists, settings) for name, each in players.items()]
        behaviours: Any = observe(
            [player for player, _ in pairs], settings, who.study.stimuli, seed
        )
        chances = [each for own in behaviours for each in own.chances]
        labels = [each for _, own in pairs for each in own]
        response = _joined(dict(zip(players, behaviours, strict=True)))
        behaviour = replace(behaviours[0], chances=chances, response=_with_sds(response, sds))
        return cls(behaviour, labels, tuple(sds))

    def answer(
        self, plan: pd.DataFrame, generator: np.random.Generator
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """New people's trials, and their true values in each of their conditions.

        A time-out has NaN for `response` and `rt_ms`.
        """
        trials = self.behaviour.trials(plan)
        group = self.behaviour.group(trials).newcomers(trials.people, generator)
        drawn, truth = group.draw(trials, generator), group.by_person(trials)
        drawn["rt_ms"] = drawn["rt_ms"].round(1).clip(lower=0.1)
        if self.varied:
            given = plan.assign(response=drawn["response"], seconds=drawn["rt_ms"] / 1000)
            slopes = group.estimate.process(self.behaviour.trials(given), group.estimate.values(0))
            for name, slope in zip(group.estimate.process.names, slopes.T[1:], strict=True):
                if name in self.varied and abs(slope).max() < _LEAST_SLOPE:
                    raise InputError(
                        f"vary has {name}, which is 0 or plays no part in these trials, so people "
                        "cannot differ in it; give it a value, as with --lapse, or leave it out."
                    )
        strategy = group.estimate.weights.argmax(axis=0)[truth["person"]]
        followed = self.behaviour.places()[0][strategy, truth["condition_index"]]
        truth = truth.join(pd.DataFrame(self.labels).take(followed).reset_index(drop=True))
        late = drawn["rt_ms"] > plan["deadline_ms"]
        return plan.join(drawn.assign(**drawn[["response", "rt_ms"]].mask(late))), truth


def _usual_stimuli(agents: AgentSet) -> Stimuli:
    """The trials if they are stimuli, those of the task's own data, or else some of a design."""
    task, source = load_trials(agents.given.get("trials"), agents.task)
    design = None if isinstance(source, Stimuli) else source.name
    if isinstance(source, Stimuli):
        shown = source
    elif design == next(iter(datasets(task)), None):
        shown = load_people(task=task).stimuli
    else:
        shown = source.episodes(Stream(agents.seed, "evaluate"), 0, _DRAWN_STIMULI)
    agents.use_stimuli(task, shown, design)
    return shown


def _every_stimulus(task: Task[Any], stimuli: Stimuli, conditions: list[str], seed: int) -> Study:
    """Any conditions share the stimuli equally."""
    rows = np.arange(len(stimuli))
    parts = zip_longest(conditions, np.array_split(rows, len(conditions) or 1))
    blocks = [Block(name, "", len(part), None, feedback=True) for name, part in parts]
    extras = pd.DataFrame(index=rows)
    return Study(task, stimuli, extras, list(rows[:, None]), blocks, "counterbalanced", 0, [], seed)


def _rule_of(player: Player) -> Any:
    return getattr(player.agent, "rules", [player.agent])[0]


def _fields(rule: object) -> dict[str, list[str]]:
    """The names that can be varied, each with the rule's fields that it sets."""
    own = [*field_values(rule)]
    return {name: [name] for name in own} | ({"threshold": own} if isinstance(rule, SPRT) else {})


def _with_values(
    player: Player, condition: str, lists: Mapping[str, Any], settings: Settings
) -> tuple[Player, list[dict[str, Any]]]:
    """The player with a policy for each mix of the listed values, and those mixes."""
    parts = ((*name.rpartition("."), each) for name, each in lists.items())
    if not (own := {name: each for where, _, name, each in parts if where in ("", condition)}):
        return player, [{}] * len(player.policies or [None])
    rule = _rule_of(player)
    held, fields = field_values(rule), _fields(rule)
    for name, values in own.items():
        if name not in fields or not (isinstance(values, list | tuple) and values):
            raise InputError(
                f"vary has {name}={values!r}; give a list of values for a field of the rule "
                f"({', '.join(fields) or 'it has none'}), or an SD for a parameter of the response."
            )
    mixes = [dict(zip(own, each, strict=True)) for each in product(*own.values())]
    rules: list[Any] = [
        build(type(rule), held | {f: mix[n] for n in mix for f in fields[n]}) for mix in mixes
    ]
    ready = (each.for_task(settings.task).up_to(settings.max_simulations) for each in rules)
    response = player.response.changed({"shares": [1 / len(rules)] * len(rules)})
    return replace(player, response=response, policies=tuple(r.chances for r in ready)), mixes


def _joined(behaviours: Mapping[str, ChoiceBehaviour]) -> Response:
    """One response model, over the policies of all. A model that has a condition uses its own."""
    if "" in behaviours:
        return behaviours[""].response.pooled
    own = {name: each.whole for name, each in behaviours.items()}
    for name, each in own.items():
        known = {folded(label): label for label in each.conditions}
        if known:
            own[name] = each.in_condition(
                known[check_choice("a model's condition", folded(name), known)]
            )
    shares = block_diag(*(np.array(each.shares or [1.0]) for each in own.values())).tolist()
    first = next(iter(own.values()))
    between: dict[str, Any] = {"sd": first.sd, "correlations": first.correlations}
    conditions = {
        name: replace(each, shares=row, **between)
        for (name, each), row in zip(own.items(), shares, strict=True)
    }
    # What one condition leaves open is nothing there, and not another condition's value.
    return Response(**between, centres=first.centres, condition="condition", conditions=conditions)


def _with_sds(response: Response, sds: Mapping[str, float]) -> Response:
    """A parameter that gets its first SD is independent of the others."""
    new = np.eye(len(sds.keys() - response.sd.keys()))
    padded = (
        block_diag(np.array(response.correlations), new).tolist() if response.correlations else ()
    )
    return response.changed({"sd": {**response.sd, **sds}, "correlations": padded})
