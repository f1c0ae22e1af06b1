"""What `design` returns, and its files."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import pandas as pd

from ballgym.data.folders import STIMULI_FILE
from ballgym.data.stimulus_file import write_stimuli
from ballgym.data.tables.writing import write_csv
from ballgym.output import claim
from ballgym.render.contact_sheet import write_contact_sheet
from ballgym.results import Block, Result, TableBlock, jsonable
from ballgym.tasks.base import ChoiceTask, Task
from ballgym.tasks.stimuli import Stimuli

FILES = _, SHEET, PREDICTIONS = STIMULI_FILE, "contact_sheet.png", "predictions.csv"
_MOST_ON_THE_SHEET = 120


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
