"""Simulated people, and their trials as a response file or as the frames of PyDDM and HSSM."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product, zip_longest
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from ballgym.commands.inputs import stimuli_for
from ballgym.data.answers import written
from ballgym.data.folders import RESPONSES_FILE, STIMULI_FILE
from ballgym.data.people import People
from ballgym.data.response_file import FORMAT_VERSION
from ballgym.envs.settings import EnvKeywords, Settings, load_trials
from ballgym.errors import InputError, check_choice, check_count, check_number, checks_keywords
from ballgym.experiments.study import Block, Study, load_study
from ballgym.output import claim
from ballgym.papers.datasets import datasets, load_people
from ballgym.parameters import build, field_values
from ballgym.physics.streams import Stream
from ballgym.response.model import Response, ResponseLike
from ballgym.results import Result, TableBlock
from ballgym.scoring.behaviour import ChoiceBehaviour, observe
from ballgym.scoring.respondent import Respondent
from ballgym.stimulus_file import StimuliLike, write_stimuli
from ballgym.tables.cells import folded, write_csv
from ballgym.tables.reading import MAX_ROWS
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import Stimuli
from ballgym.threads import one_blas_thread
from ballgym_agents.built_in import SPRT
from ballgym_agents.lineup import line_up
from ballgym_agents.loading import AgentLike, OpenedAgent, open_agents
from ballgym_agents.shared_settings import implied_task, refuse_unused_trials, with_stimuli

PARTICIPANTS = 40
FILES = (RESPONSES_FILE, STIMULI_FILE, "pyddm.csv", "hssm.csv", "participants.csv")
_SHOWN_TRIALS = 10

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
    players: dict[str, Respondent]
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
        agents, column = open_agents([*named.values()]), "condition"
        if study_file is None:
            if stimuli is None:
                shown, given = _usual_stimuli(agents, env, seed)
            else:
                shown, given = stimuli_for(agents, env, stimuli)
        else:
            study = load_study(study_file, stimuli, task=implied_task(agents, env), seed=seed)
            refuse_unused_trials(agents, env, study.task, study.stimuli)
            given = with_stimuli(agents, env, study.task, study.stimuli)
        lineup = line_up(agents, given, seed, stochastic=stochastic)
        respondents = [Respondent.of(player, response) for player in lineup.players]
        if study_file is None:
            own = respondents[0].response
            study = _every_stimulus(lineup.settings.task, shown, [*own.conditions], seed)
            column = own.condition
        conditions = dict.fromkeys(each.condition or "" for each in study.blocks)
        if named.keys() not in ({""}, conditions.keys()):
            raise InputError(
                f"There are agents for {', '.join(named)}, and the --study has the conditions "
                f"{', '.join(conditions) or 'none'}; give one agent for each, or one for all."
            )
        noise = {} if rt_noise is None else {"rt_noise": check_number("rt_noise", rt_noise, 0, 3)}
        ready = [replace(each, response=each.response.changed(noise)) for each in respondents]
        players = dict.fromkeys(conditions, ready[0])
        if "" not in named:
            players |= zip(named, ready, strict=True)
        return cls(study, lineup.settings, players, column)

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
        fields = {name for each in players.values() for name in _fields(each.rules[0])}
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
        followed = self.behaviour.matched_policies().policies[strategy, truth["condition_index"]]
        truth = truth.join(pd.DataFrame(self.labels).take(followed).reset_index(drop=True))
        late = drawn["rt_ms"] > plan["deadline_ms"]
        return plan.join(drawn.assign(**drawn[["response", "rt_ms"]].mask(late))), truth


@dataclass(frozen=True, repr=False)
class SimulatedTrials(Result):
    """`responses` has a response file's columns, and each trial's `simulations`.

    `participants` has each simulated person's true parameters.
    """

    task: Task[Any]
    stimuli: Stimuli
    responses: pd.DataFrame
    participants: pd.DataFrame

    @property
    def blocks(self) -> list[TableBlock]:
        title = f"The first of {len(self.responses):,} simulated trials"
        return [TableBlock("responses", title, self.responses.head(_SHOWN_TRIALS), digits=1)]

    def to_pyddm(self) -> pd.DataFrame:
        """For `pyddm.Sample.from_pandas_dataframe`: `rt` in seconds, and `choice` 1 for yes."""
        return self._in_order(People.to_pyddm)

    def to_hssm(self) -> pd.DataFrame:
        """For `hssm.HSSM`: `rt` in seconds, and `response` 1 for yes and -1 for no."""
        return self._in_order(People.to_hssm)

    def write(self, folder: str | PathLike[str], *, overwrite: bool = False) -> list[Path]:
        """Write the response file, its stimulus file and, for two choices, the two frames."""
        tables = {RESPONSES_FILE: self.responses}
        if self.task.answer.by_votes:
            tables |= {"pyddm.csv": self.to_pyddm(), "hssm.csv": self.to_hssm()}
        if self.participants.shape[1] > 2:
            tables["participants.csv"] = self.participants
        with claim(folder, FILES, overwrite=overwrite) as output:
            write_stimuli(self.stimuli, output.draft / STIMULI_FILE)
            for name, table in tables.items():
                write_csv(table, output.draft / name)
        return [Path(folder, name) for name in [STIMULI_FILE, *tables]]

    def _in_order(self, frame_of: Callable[[People], pd.DataFrame]) -> pd.DataFrame:
        return frame_of(self._people).sort_values("row", ignore_index=True).drop(columns="row")

    @cached_property
    def _people(self) -> People:
        table = self.responses.drop(columns="simulations").assign(row=range(len(self.responses)))
        return load_people(table, self.stimuli, task=self.task, far_out=False)


@checks_keywords
@one_blas_thread()
def export(
    agent: AgentLike | ByCondition,
    stimuli: StimuliLike | None = None,
    *,
    study: str | PathLike[str] | None = None,
    participants: int = PARTICIPANTS,
    rt_noise: float | None = None,
    vary: Vary | None = None,
    deadline: float | None = None,
    response: ResponseLike | None = None,
    stochastic: bool = False,
    seed: int = 0,
    **env: Unpack[EnvKeywords],
) -> SimulatedTrials:
    """Let `participants` copies of an agent, each named as simulated, take part in a study.

    The env keywords are as for `evaluate`.

    Args:
        agent: One for all, or one for each of the study's conditions, by the condition's name.
        stimuli: By default `trials`, or else the stimuli of the task's own data.
        study: A study file. Without one, everyone answers every stimulus once.
        rt_noise: The SD of a log RT: by default that of the response model, or else 0.3.
        vary: What differs between people: the SD of a parameter of the response model (of its log,
            or log odds), or a list of values for a field of the rule, such as "threshold". A
            list for one condition alone is named like "speed.threshold".
        deadline: The seconds after which a trial is a time-out.
        response: What to change in the response model: a model file's, or else the task's own.
    """
    who = Participants.of(agent, study, stimuli, seed, env, response, stochastic, rt_noise)
    task, shown, blocks = who.study.task, who.study.stimuli, who.study.blocks
    check_count("participants", participants, 1, MAX_ROWS // sum(each.trials for each in blocks))
    plan = who.plan(participants)
    if study is None:
        plan = plan.sort_values(["person", "stimulus_index"], ignore_index=True)
    if deadline is not None:
        if study and {each.deadline_s for each in blocks} != {task.procedure.deadline_s}:
            raise InputError("--deadline sets what the study file sets too; leave the option out.")
        plan["deadline_ms"] = 1000 * check_number("deadline", deadline, 0.001)

    # Exports that differ in anything share no names and no noise, so they can be joined.
    facts = [(name, each.player.name, each.response) for name, each in who.players.items()]
    more = stochastic, seed, vary or {}, deadline, participants, blocks, who.study.order
    text = f"{facts}{more}{who.settings.to_json()}{shown.to_frame().to_csv()}"
    digest = hashlib.sha256(text.encode()).hexdigest()
    own_seed = int(digest[:15], 16)
    if task.answer.by_votes:
        table, truth = _choices(who, plan, vary or {}, own_seed)
    elif vary or rt_noise is not None or deadline is not None:
        raise InputError(f"vary, rt_noise and deadline need timed choices, which {task} has not.")
    else:
        table, truth = _places(who, plan, own_seed), pd.DataFrame({"person": range(participants)})

    names = np.array([f"simulated-{digest[:6]}-{n + 1:03}" for n in range(participants)], object)
    table.insert(1, "stimulus", shown.stimulus[table.pop("stimulus_index")])
    for each in table, truth:
        each.insert(0, "participant", names[each.pop("person")])
    table = table.drop(columns="condition_index").replace({"deadline_ms": np.inf}, np.nan)
    if table["deadline_ms"].isna().all():
        del table["deadline_ms"]
    return SimulatedTrials(task, shown, table.assign(format_version=FORMAT_VERSION), truth)


def _choices(
    who: Participants, plan: pd.DataFrame, vary: Vary, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The plan with its answers as a file spells them, and each person's true values."""
    table, truth = Population.of(who, vary, seed).answer(plan, np.random.default_rng(seed))
    keys = written(who.study.task, table["response"].fillna(0).to_numpy(int))
    late, conditions = table["response"].isna(), truth.pop("condition_index")
    table["response"] = np.where(late, "timeout", keys.astype(object)) if late.any() else keys
    if "" not in who.players:
        truth.insert(1, who.column, np.array([*who.players])[conditions])
    return table, truth


def _places(who: Participants, plan: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The plan, with an episode of its condition's player for each trial."""
    shown, players = who.study.stimuli, [*who.players.values()]
    stimulus, condition = plan[["stimulus_index", "condition_index"]].to_numpy().T
    turn = plan.groupby("stimulus_index").cumcount().to_numpy()
    runs: Any = observe(players, who.settings, shown, seed, max(int(turn.max()) + 1, 2))
    places = np.argsort(runs[0].stimulus, kind="stable").reshape(len(shown), -1)[stimulus, turn]
    episodes = np.array([each.episodes for each in runs])[condition, places]
    motor_sd = np.array([each.response.motor_sd for each in runs])[condition]
    paddle = np.random.default_rng(seed).normal(episodes["response"], motor_sd)
    paddle = paddle.clip(0, who.study.task.answer.extent(shown)[stimulus]).round(1)
    return plan.assign(deadline_ms=np.inf, paddle_y=paddle, simulations=episodes["simulations"])


def _usual_stimuli(
    agents: Sequence[OpenedAgent], given: Mapping[str, Any], seed: int
) -> tuple[Stimuli, dict[str, Any]]:
    """The trials if they are stimuli, those of the task's own data, or else some of a design."""
    task, source = load_trials(given.get("trials"), implied_task(agents, given))
    design = None if isinstance(source, Stimuli) else source.name
    if isinstance(source, Stimuli):
        shown = source
    elif design == next(iter(datasets(task)), None):
        shown = load_people(task=task).stimuli
    else:
        shown = source.episodes(Stream(seed, "evaluate"), 0, _DRAWN_STIMULI)
    return shown, with_stimuli(agents, given, task, shown, design)


def _every_stimulus(task: Task[Any], stimuli: Stimuli, conditions: list[str], seed: int) -> Study:
    """Any conditions share the stimuli equally."""
    rows = np.arange(len(stimuli))
    parts = zip_longest(conditions, np.array_split(rows, len(conditions) or 1))
    blocks = [Block(name, "", len(part), None, feedback=True) for name, part in parts]
    extras = pd.DataFrame(index=rows)
    return Study(task, stimuli, extras, list(rows[:, None]), blocks, "counterbalanced", 0, [], seed)


def _fields(rule: object) -> dict[str, list[str]]:
    """The names that can be varied, each with the rule's fields that it sets."""
    own = [*field_values(rule)]
    return {name: [name] for name in own} | ({"threshold": own} if isinstance(rule, SPRT) else {})


def _with_values(
    respondent: Respondent, condition: str, lists: Mapping[str, Any], settings: Settings
) -> tuple[Respondent, list[dict[str, Any]]]:
    """The player with a policy for each mix of the listed values, and those mixes."""
    parts = ((*name.rpartition("."), each) for name, each in lists.items())
    if not (own := {name: each for where, _, name, each in parts if where in ("", condition)}):
        return respondent, [{}] * len(respondent.player.policies or [None])
    rule = respondent.rules[0]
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
    policies = tuple(each.for_settings(settings).chances for each in rules)
    shares = [1 / len(rules)] * len(rules)
    player = replace(respondent.player, policies=policies, shares=tuple(shares))
    return Respondent(player, respondent.response.changed({"shares": shares})), mixes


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
