"""Sets of stimuli in which each answer is right equally often, and their files."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from ballgym.data.folders import STIMULI_FILE
from ballgym.envs.settings import TrialsLike, load_trials
from ballgym.errors import InputError, check_count, checks_keywords
from ballgym.output import claim
from ballgym.physics.streams import Stream
from ballgym.results import Block, Result, TableBlock, jsonable
from ballgym.stimulus_file import read_task_and_stimuli, write_stimuli
from ballgym.tables.cells import write_csv
from ballgym.tasks.base import ChoiceTask, Task, TaskLike
from ballgym.tasks.stimuli import MAX_STIMULI, Design, Stimuli

FILES = _, SHEET, PREDICTIONS = STIMULI_FILE, "contact_sheet.png", "predictions.csv"
_MOST_ON_THE_SHEET = 120

# Without opposites, so many are drawn for each one that is wanted of either answer.
_DRAWS_A_PAIR, _FEWEST_DRAWS = 10, 200


@dataclass(frozen=True)
class Contrast:
    """How two agents, a and b, differ on some stimuli.

    Attributes:
        predictions: A row a stimulus: its `information` in nats, and each agent's predictions.
        information_random: The mean information of a stimulus in a random set of the same form.
    """

    agents: list[str]
    predictions: pd.DataFrame
    information_random: float


@dataclass(frozen=True, repr=False)
class StimulusSet(Result):
    """`stimuli` for an experiment, with the `contrast` of the agents that they were chosen for."""

    task: Task[Any]
    stimuli: Stimuli
    contrast: Contrast | None = None

    @property
    def blocks(self) -> list[Block]:
        title, facts = f"{len(self.stimuli)} stimuli of the {self.task} task", self.to_json()
        if self.contrast is None:
            truth = {"stimulus": self.stimuli.stimulus, **self.task.describe(self.stimuli)}
            first = pd.DataFrame(truth).dropna(axis=1).head(6)
            return [TableBlock("stimuli", f"{title}, of which the first are", first, digits=1)]
        nats = [facts["information"], facts["information_random"]]
        table = pd.DataFrame({"set": ["chosen", "random"], "information": nats})
        note = (
            "Information is the expected log-likelihood ratio of one trial, in nats, with the "
            "agents matched in overall speed. `ballgym power` says how many people a study needs."
        )
        title += ", to tell " + " from ".join(self.contrast.agents)
        return [TableBlock("design", title, table, note=note)]

    def to_json(self) -> dict[str, Any]:
        facts = {"task": self.task.name, "n": len(self.stimuli)}
        if (contrast := self.contrast) is None:
            return facts | {"information": None, "information_random": None}
        return facts | {
            "agents": contrast.agents,
            "information": float(contrast.predictions["information"].mean()),
            "information_random": contrast.information_random,
            "predictions": jsonable(contrast.predictions),
        }

    def write(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the stimulus file, its contact sheet and any agents' predictions."""
        from ballgym.render.contact_sheet import write_contact_sheet  # Loads pygame.

        rows = range(min(len(self.stimuli), _MOST_ON_THE_SHEET))
        scenes = [self.task.scene(self.stimuli.take([row])) for row in rows]
        heading = f"{len(rows)} of {len(self.stimuli)} stimuli. The hidden path is blue."
        with claim(folder, FILES, overwrite=overwrite) as output:
            write_stimuli(self.stimuli, output.draft / STIMULI_FILE)
            if self.contrast is not None:
                heading += " A is {}, and B is {}.".format(*self.contrast.agents)
                write_csv(self.contrast.predictions, output.draft / PREDICTIONS)
            captions = [self._caption(row) for row in rows]
            write_contact_sheet(heading, scenes, captions, output.draft / SHEET)

    def _caption(self, row: int) -> list[str]:
        name, task = str(self.stimuli.stimulus[row]), self.task
        if self.contrast is None or not isinstance(task, ChoiceTask):
            return [name]
        own = self.contrast.predictions.iloc[row]
        return [f"{name}: {own['information']:.2f} nats"] + [
            f'{each.upper()}: {own[f"{task.answer.mean_column}_{each}"]:.0%} "{task.yes}", '
            f"{own[f'rt_ms_{each}']:,.0f} ms"
            for each in "ab"
        ]


@checks_keywords
def draw_stimuli(
    n: int = 40, *, task: TaskLike | None = None, trials: str | None = None, seed: int = 0
) -> Stimuli:
    """Draw `n` fresh stimuli. In a two-choice task, each answer is right for half of them.

    Where the task can do so, each trajectory comes twice, once with each right answer.

    Args:
        trials: The design that generates them. By default it is the task's first.
    """
    own, design = load_design(trials, task)
    check_size(own, n, MAX_STIMULI)
    stream = Stream(check_count("seed", seed, 0), "evaluate")
    if isinstance(own, ChoiceTask):
        return labelled(own, draw_pairs(own, design, stream, n // 2)[0])
    drawn: Stimuli = design.episodes(stream, 0, n).without(own.procedure.unseen)
    return drawn.named(np.array([f"t{number + 1:0{len(str(n))}}" for number in range(n)]))


def load_design(trials: TrialsLike | None, task: TaskLike | None) -> tuple[Task[Any], Design]:
    own, source = load_trials(trials, task)
    if not isinstance(source, Design):
        raise InputError(
            f"Here --trials names a generator of stimuli, and not a file; give "
            f"{' or '.join(own.designs)}, or leave it out."
        )
    return own, source


def check_size(task: Task[Any], n: int, most: int) -> None:
    in_pairs = isinstance(task, ChoiceTask)
    if check_count("n", n, 1 + in_pairs, most) % 2 and in_pairs:
        raise InputError(f"n is {n}; give an even number, so that both answers are as common.")


def draw_pairs(
    task: ChoiceTask[Any], design: Design, stream: Stream, count: int
) -> tuple[Stimuli, bool]:
    """Stimuli for yes and for no in turn, and whether each pair shares its trajectory."""
    drawn = design.episodes(stream, 0, count)
    opposites = task.opposites(drawn, np.random.default_rng(stream.seed))
    if opposites is not None:
        pool, rows = drawn.followed_by([opposites]), np.arange(count)
        is_yes = task.answer.is_yes(drawn)
        yes, no = rows + count * ~is_yes, rows + count * is_yes
    else:
        pool = design.episodes(stream, 0, max(_DRAWS_A_PAIR * count, _FEWEST_DRAWS))
        yes, no = (
            np.flatnonzero(task.answer.is_yes(pool) == each)[:count] for each in (True, False)
        )
        if min(len(yes), len(no)) < count:
            raise InputError(
                f"Of {len(pool):,} stimuli that the {task} task drew, fewer than {count:,} had the "
                "rarer answer; let its draw_stimuli make both answers common."
            )
    pairs = pool.take(np.column_stack([yes, no]).ravel())
    return pairs.named(np.arange(2 * count)), opposites is not None


def labelled(task: ChoiceTask[Any], pairs: Stimuli) -> Stimuli:
    """Named like t01-in and t01-miss. A pair is one group, so that it stays within a fold."""
    count = len(pairs) // 2
    groups = np.repeat([f"t{number + 1:0{len(str(count))}}" for number in range(count)], 2)
    answers = np.tile([task.yes, task.no], count)
    names = [f"{group}-{answer}" for group, answer in zip(groups, answers, strict=True)]
    return read_task_and_stimuli(pairs.to_frame().assign(stimulus=names, group=groups), task)[1]
