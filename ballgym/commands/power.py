"""How many people a study needs, from simulating it and fitting it many times."""

import pickle
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from ballgym.commands.export import ByCondition, Participants, Population, Vary
from ballgym.data.people import People
from ballgym.envs.settings import EnvKeywords
from ballgym.errors import InputError, check_count, checks_keywords
from ballgym.fitting.candidates import Candidate, Policy, RuleLike, choose_candidates, family_of
from ballgym.fitting.posterior import Posterior
from ballgym.fitting.result import NOTHING, SIMULATIONS, SURE
from ballgym.fitting.trials import TrialsObjective
from ballgym.packing import pack
from ballgym.papers.candidates import default_candidates
from ballgym.parameters import parameters_of
from ballgym.physics.compiling import thread_count
from ballgym.progress import progress_bar
from ballgym.response.density import BY_CONDITION
from ballgym.response.model import Response, ResponseLike
from ballgym.results import Block, FigureBlock, Result, TableBlock, jsonable, span
from ballgym.scoring.likeness import TimedChoices
from ballgym.scoring.respondent import Respondent
from ballgym.threads import one_blas_thread
from ballgym_agents.built_in import SHORT_NAMES
from ballgym_agents.loading import AgentLike
from ballgym_agents.optimum import Optimum
from ballgym_agents.wald import Wald

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MEASURES = SIMULATIONS, *BY_CONDITION
_MOST_PEOPLE, _MOST_REPEATS, _REPEATS_AT_ONCE = 1000, 10_000, 5


@dataclass(frozen=True, repr=False)
class Power(Result):
    """`power` has, for each number of `people`, the `share` of studies and its 95% `interval`.

    A study counts if `criterion` holds. Its fit was told the true values of what is `held`. Any
    further column has the share that find a lesser difference.
    """

    power: pd.DataFrame
    repeats: int
    criterion: str
    rules: list[str]
    held: dict[str, Any]

    @property
    def blocks(self) -> list[Block]:
        text = self.power.assign(interval=[span(each, 2) for each in self.power["interval"]])
        held = ", ".join(f"{name} = {value}" for name, value in self.held.items()) or "nothing"
        note = (
            f"A study counts if {self.criterion}. The rules fitted were "
            f"{', '.join(self.rules)}. Held at the true values: {held}."
        )
        title = f"The share of studies that count ({self.repeats:,} a size), with 95% intervals"
        return [TableBlock("power", title, self.power, text, note, 2)]

    def to_json(self) -> dict[str, Any]:
        return {name: jsonable(each) for name, each in vars(self).items()}

    def plot(self) -> "Figure":
        """The shares against the number of people, as a matplotlib figure."""
        from ballgym.scoring.figures import house_style, panels

        with house_style():
            figure, (axes,) = panels(1, size=(4.2, 3))
            people, share, ends = (self.power[name].tolist() for name in self.power.columns[:3])
            axes.errorbar(people, share, abs(np.transpose(ends) - share), fmt="o-", capsize=3)
            axes.set(xlabel="people", ylabel="share of studies", xticks=people, ylim=(0, 1.02))
        return figure

    def write_report(self, folder: str | PathLike[str], command: str = "ballgym.power") -> Path:
        """Write `report.html`, with the table as CSV and the plot as SVG, and return its path."""
        from ballgym.reports.html import write_page

        plot = FigureBlock("power", "Power against the number of people", self.plot())
        return write_page(Path(folder), "The power of a study", [*self.blocks, plot], command, {})


@dataclass(frozen=True)
class SimulatedStudy:
    """A study that is run on simulated people, and fitted as `fit` would fit it."""

    who: Participants
    population: Population
    candidates: list[Candidate]
    by_condition: bool
    policies: dict[object, list[Policy]] = field(default_factory=dict)

    def run(self, size: int, repeat: int) -> tuple[People, pd.DataFrame]:
        """New people's trials, and those people's true values."""
        study = self.who.study
        generator = np.random.default_rng([study.seed, size, repeat])
        table, truth = self.population.answer(self.who.plan(size), generator)
        kept = ["person", "stimulus_index", "response", "rt_ms", "trial", "condition"]
        trials = table.filter([*kept, "deadline_ms"]).rename(columns={"person": "participant"})
        scored = table["response"].notna().to_numpy()
        return People.from_responses("simulated", study.task, study.stimuli, trials, scored), truth

    def fit(self, people: People) -> Posterior:
        behaviour, template = self.population.behaviour, Response()
        if self.by_condition:
            conditions = dict.fromkeys(behaviour.response.conditions, template)
            template = Response(condition="condition", conditions=conditions)
        objective = TrialsObjective(
            TimedChoices(people, behaviour.task, self.who.study.seed, template)
        )
        objective.known_policies = self.policies
        return objective.weigh(self.candidates)

    @cached_property
    def truth(self) -> pd.DataFrame:
        """A row for each condition, with the group's value of each measure."""
        behaviour = self.population.behaviour
        group, names = behaviour.group(behaviour.trials()), [*self.who.players]
        values = group.estimate.process.natural(group.estimate.group, np.arange(len(names)))
        values[SIMULATIONS] = group.estimate.shares @ group.stopping.simulations().mean(axis=2)
        return pd.DataFrame({n: np.resize(values[n], len(names)) for n in _MEASURES}, names)

    @cached_property
    def differing(self) -> list[str]:
        """The measures that truly differ: a change of rule first, and then the larger of time."""
        ratios = (self.truth.max() / self.truth.min()).where(self.truth.std() > 1e-6).dropna()
        order = ratios.sort_values(ascending=False, kind="stable").index
        return sorted(order, key=lambda name: (name != SIMULATIONS, not name.endswith("_ms")))

    @property
    def criterion(self) -> str:
        if not self.by_condition:
            return f"the fit gives the true agent a probability over {SURE}"
        if not self.differing:
            return f"the fit claims a difference, with a probability over {SURE}, where none is"
        return f"the 95% interval of the contrast in {self.differing[0]} is on the true side of 0"

    def findings(self, posterior: Posterior) -> list[bool]:
        """Whether a study counts, and then whether it finds each further difference."""
        if not self.by_condition:
            return [posterior.rules().get(self.candidates[0].name, 0) > SURE]
        if not self.differing:
            chances = posterior.explanations().set_index("differs")["probability"]
            return [chances[NOTHING] < 1 - SURE]
        found = {}
        for measure, (one, other), _, (low, high) in posterior.contrasts().to_numpy():
            found[measure, one, other], found[measure, other, one] = low > 0, high < 0
        ends = ((n, self.truth[n].idxmin(), self.truth[n].idxmax()) for n in self.differing)
        return [found[each] for each in ends]


@checks_keywords
@one_blas_thread()
def power(
    agent: AgentLike | ByCondition,
    study: str | PathLike[str],
    *,
    rival: AgentLike | None = None,
    people: Sequence[int] | int = (12, 24, 48),
    repeats: int = 100,
    rules: Sequence[RuleLike] = (),
    fit_noise: bool = False,
    rt_noise: float | None = None,
    vary: Vary | None = None,
    response: ResponseLike | None = None,
    stochastic: bool = False,
    seed: int = 0,
    progress: bool = False,
    **env: Unpack[EnvKeywords],
) -> Power:
    """The share of simulated studies whose fit finds the true difference, by number of people.

    The arguments that say who the people are, and the env keywords, are those of `export`.

    Args:
        agent: An agent for each condition, as in {"speed": "sprt:2", "accuracy": "sprt:3"}. With
            one for all, the share is that of false alarms.
        rival: Another agent, or a family of rules, to be told from `agent` in place of conditions.
        repeats: How many studies of each size are simulated.
        rules: What each fit chooses among, as for `fit`. By default it is the agents' family.
        fit_noise: Whether the model's parameters are fitted too, which takes far longer.
    """
    from scipy.stats import binomtest  # Slow to load, and the workers do not need it.

    given = np.ravel(np.array(people, object))
    if not (sizes := sorted({check_count("people", each, 2, _MOST_PEOPLE) for each in given})):
        raise InputError("people is empty; give the numbers of people to try.")
    check_count("repeats", repeats, 1, _MOST_REPEATS)
    who = Participants.of(agent, study, None, seed, env, response, stochastic, rt_noise)
    simulated = simulated_study(who, vary, rules, rival, fit_noise=fit_noise)
    first = simulated.candidates[0]
    found: dict[int, list[list[bool]]] = {size: [] for size in sizes}
    simulated.fit(simulated.run(sizes[0], repeats)[0])  # Workers then have the policies, compiled.
    agents = (each.agent for policies in simulated.policies.values() for each in policies)
    packed = pack(simulated, [who.study.task, first.model, *agents])
    batches = np.array_split(range(repeats), -(-repeats // _REPEATS_AT_ONCE))
    jobs = [delayed(_findings)(packed, size, batch) for size in sizes[::-1] for batch in batches]
    workers = Parallel(min(thread_count(), len(jobs)), return_as="generator_unordered")
    with progress_bar("Simulating studies", len(jobs), show=progress) as advance:
        for size, findings in workers(jobs):
            found[size] += findings
            advance(1)
    shares = np.mean([*found.values()], axis=1)
    intervals = [[*binomtest(round(x * repeats), repeats).proportion_ci()] for x in shares[:, 0]]
    table = pd.DataFrame({"people": sizes, "share": shares[:, 0], "interval": intervals})
    table[[f"also {name}" for name in simulated.differing[1:]]] = shares[:, 1:]
    names = [each.name for each in simulated.candidates]
    return Power(table, repeats, simulated.criterion, names, first.fixed)


def simulated_study(
    who: Participants,
    vary: Vary | None = None,
    rules: Sequence[RuleLike] = (),
    rival: AgentLike | None = None,
    *,
    fit_noise: bool = False,
) -> SimulatedStudy:
    """From the arguments of `power`."""
    study, model, players = who.study, who.settings.model, [*who.players.values()]
    if not study.task.answer.by_votes:
        raise InputError(f"power needs timed choices, which the {study.task} task has not.")
    if rival is None and len(players) < 2:
        raise InputError("The study has under two conditions; add blocks, or name a --rival.")
    if rival is not None and (rules or len({each.player.name for each in players}) > 1):
        raise InputError("A rival is set against one agent; leave out the conditions and --rule.")
    simulated = SimulatedStudy(who, Population.of(who, vary or {}, study.seed), [], rival is None)
    few = simulated.run(2, 0)[0]
    usual = choose_candidates(default_candidates(few), few, (), None, {})[0].with_model(model)
    if not fit_noise:
        usual = replace(usual, free=(), fixed={p.name: getattr(model, p.name) for p in usual.free})
    if rival is not None:
        is_one_policy = len(players[0].player.policies) == 1 and not simulated.population.labels[0]
        rules = [players[0].player.agent if is_one_policy else _family(players), rival]
    families = [family_of(each, study.task) for each in rules or [_family(players)]]
    if len({each.name for each in families}) < len(families):
        raise InputError(f"{families[0].name} is named twice; give rules that differ.")
    return replace(simulated, candidates=[replace(usual, name=f.name, family=f) for f in families])


def _family(players: Iterable[Respondent]) -> RuleLike:
    """The one that holds all these agents' rules."""
    kinds = {type(rule) for each in players for rule in each.rules}
    names = {kind: name for name, kind in SHORT_NAMES.items()} | {Optimum: "optimal", Wald: "wald"}
    if len(kinds) > 1 or not ((kind := kinds.pop()) in names or parameters_of(kind)):
        raise InputError("No one family of rules holds these agents; name those to fit as --rule.")
    return names.get(kind, kind)


@one_blas_thread()
def _findings(packed: bytes, size: int, repeats: Iterable[int]) -> tuple[int, list[list[bool]]]:
    simulated: SimulatedStudy = pickle.loads(packed)
    fits = (simulated.fit(simulated.run(size, each)[0]) for each in repeats)
    return size, [*map(simulated.findings, fits)]
