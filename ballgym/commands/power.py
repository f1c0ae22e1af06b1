"""How many people a study needs, from simulating it and fitting it many times."""

import math
import pickle
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from ballgym.arrays import Ints
from ballgym.commands.enrolling import ByCondition, enrol
from ballgym.envs.settings import EnvKeywords
from ballgym.errors import InputError, check_count, checks_keywords
from ballgym.fitting.families import RuleLike
from ballgym.packing import pack
from ballgym.physics.compiling import thread_count
from ballgym.progress import progress_bar
from ballgym.response.model import ResponseLike
from ballgym.results import Block, FigureBlock, Result, TableBlock, jsonable, span
from ballgym.simulated_people.differences import NEGLIGIBLE, Difference
from ballgym.simulated_people.study import SimulatedStudy, simulated_study
from ballgym.simulated_people.variation import Vary
from ballgym.threads import one_blas_thread
from ballgym_agents.loading import AgentLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_PEOPLE = 1000
_MOST_REPEATS = 10_000
_REPEATS_A_JOB = 5


@dataclass(frozen=True, repr=False)
class Power(Result):
    """The power of a study.

    Attributes:
        power: For each number of `people`, the `share` of studies that count and its 95%
            `interval`. Any further column has the share that find a further difference.
        repeats: The number of simulated studies of each size.
        criterion: What makes a study count.
        rules: The rules among which each fit chose.
        held: The parameters whose true values each fit was told.
        looked_for: The true differences between the conditions, with the main one first. Each has
            its `measure`, two `conditions`, and any true `values`. It is None against a rival.
    """

    power: pd.DataFrame
    repeats: int
    criterion: str
    rules: list[str]
    held: dict[str, Any]
    looked_for: list[Difference] | None

    @property
    def blocks(self) -> list[Block]:
        text = self.power.assign(interval=[span(bounds, 2) for bounds in self.power["interval"]])
        held = ", ".join(f"{name} = {value}" for name, value in self.held.items()) or "nothing"
        lines = [
            *self._describe_truth(),
            f"A study counts if {self.criterion}.",
            f"The rules fitted were {', '.join(self.rules)}. Held at the true values: {held}.",
        ]
        title = f"The share of studies that count ({self.repeats:,} a size), with 95% intervals"
        return [TableBlock("power", title, self.power, text, "\n".join(lines), digits=2)]

    def to_json(self) -> dict[str, Any]:
        """Return what `ballgym power --json` prints."""
        return {name: jsonable(value) for name, value in asdict(self).items()}

    def plot(self) -> "Figure":
        """Return a matplotlib figure of the shares against the number of people."""
        from ballgym.scoring.figures import house_style, panels  # matplotlib is slow to load.

        people = self.power["people"].tolist()
        shares = self.power["share"].to_numpy()
        bounds = np.transpose(self.power["interval"].tolist())
        with house_style():
            figure, (axes,) = panels(1, size=(4.2, 3))
            axes.errorbar(people, shares, yerr=abs(bounds - shares), fmt="o-", capsize=3)
            axes.set(xlabel="people", ylabel="share of studies", xticks=people, ylim=(0, 1.02))
        return figure

    def write_report(self, folder: str | PathLike[str], command: str = "ballgym.power") -> Path:
        """Write `report.html`, with the table as CSV and the plot as SVG, and return its path."""
        from ballgym.reports.html import write_page  # It loads matplotlib.

        plot = FigureBlock("power", "Power against the number of people", self.plot())
        return write_page(Path(folder), "The power of a study", [*self.blocks, plot], command, {})

    def _describe_truth(self) -> list[str]:
        if self.looked_for is None:
            return []
        if not self.looked_for:
            return [
                f"The conditions differ in nothing by {NEGLIGIBLE:.0%}, so these are false alarms."
            ]
        main, *further = self.looked_for
        sentences = [f"It looked for the difference in {main}."]
        sentences += [f'"also {other.measure}" is the difference in {other}.' for other in further]
        return sentences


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
    """Return the share of simulated studies whose fit finds the truth, by number of people.

    The arguments that say who the people are, and the env keywords, are those of `export`.

    Args:
        agent: An agent for each condition, as in {"speed": "sprt:2", "accuracy": "sprt:3"}. With
            one for all, the share is that of false alarms.
        rival: Another agent, or a family of rules, to be told from `agent` in place of conditions.
        repeats: How many studies of each size are simulated.
        rules: What each fit chooses among, as for `fit`. By default it is the agents' family.
        fit_noise: Whether the model's parameters are fitted too, which takes far longer. They
            always are if the conditions' models differ.
    """
    given_sizes = np.ravel(np.array(people, object))
    sizes = sorted({check_count("people", size, 2, _MOST_PEOPLE) for size in given_sizes})
    if not sizes:
        raise InputError("people is empty; give the numbers of people to try.")
    check_count("repeats", repeats, 1, _MOST_REPEATS)
    participants = enrol(
        agent,
        study,
        response=response,
        stochastic=stochastic,
        rt_noise=rt_noise,
        seed=seed,
        env=env,
    )
    simulated = simulated_study(participants, vary, rules, rival, fit_noise=fit_noise)
    counts = _count_findings(simulated, sizes, repeats, progress)

    table = pd.DataFrame({"people": sizes, "share": counts[:, 0] / repeats})
    table["interval"] = [_binomial_interval(count, repeats) for count in counts[:, 0]]
    for column, difference in enumerate(simulated.differences[1:], start=1):
        table[f"also {difference.measure}"] = counts[:, column] / repeats
    return Power(
        table,
        repeats,
        criterion=str(simulated.criteria[0]),
        rules=[candidate.name for candidate in simulated.candidates],
        held=simulated.candidates[0].fixed,
        looked_for=simulated.differences if simulated.by_condition else None,
    )


def _count_findings(
    simulated: SimulatedStudy, sizes: list[int], repeats: int, progress: bool
) -> Ints:
    """Return how many studies meet each criterion, as [size, criterion], using all cores."""
    # One spare fit works out the policies and compiles the code, so that no worker has to.
    spare, _ = simulated.run(sizes[0], repeat=repeats)
    simulated.findings(simulated.fit(spare))
    agents = [policy.agent for policies in simulated.policies.values() for policy in policies]
    task = simulated.participants.study.task
    packed = pack(simulated, [task, simulated.candidates[0].model, *agents])

    batches = np.array_split(range(repeats), math.ceil(repeats / _REPEATS_A_JOB))
    # The largest go first, so that the cores finish together.
    jobs = [delayed(_run_batch)(packed, size, batch) for size in sizes[::-1] for batch in batches]
    workers = Parallel(min(thread_count(), len(jobs)), return_as="generator_unordered")
    counts = np.zeros((len(sizes), len(simulated.criteria)), int)
    with progress_bar("Simulating studies", len(jobs), show=progress) as advance:
        for size, found in workers(jobs):
            counts[sizes.index(size)] += found
            advance(1)
    return counts


@one_blas_thread()
def _run_batch(packed: bytes, size: int, repeats: Iterable[int]) -> tuple[int, Ints]:
    """Run and fit some studies of one size. Return that, and how many met each criterion."""
    simulated: SimulatedStudy = pickle.loads(packed)
    findings = []
    for repeat in repeats:
        people, _ = simulated.run(size, repeat)
        findings.append(simulated.findings(simulated.fit(people)))
    return size, np.sum(findings, axis=0)


def _binomial_interval(successes: int, trials: int) -> list[float]:
    """Return Clopper and Pearson's exact 95% interval of a share."""
    from scipy.stats import binomtest  # It is slow to load, and the workers do not need it.

    interval = binomtest(successes, trials).proportion_ci()
    return [interval.low, interval.high]
