"""A set of stimuli for an experiment: its summary, and its files."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.data.folders import STIMULI_FILE
from ballgym.output import claim
from ballgym.results import Block, Result, TableBlock, jsonable
from ballgym.stimulus_file import write_stimuli
from ballgym.tables.writing import write_csv
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import Stimuli

SHEET_FILE = "contact_sheet.png"
PREDICTIONS_FILE = "predictions.csv"
FILES = (STIMULI_FILE, SHEET_FILE, PREDICTIONS_FILE)
_MOST_ON_THE_SHEET = 120
_ROWS_SHOWN = 6


@dataclass(frozen=True)
class Contrast:
    """How two agents, a and b, differ on some stimuli.

    Attributes:
        agents: Their names.
        predictions: A row a stimulus: its `information` in nats, and each agent's predictions.
        information_random: The mean information of a stimulus in a random set of the same form.
    """

    agents: list[str]
    predictions: pd.DataFrame
    information_random: float

    @property
    def information(self) -> float:
        """The mean information of a stimulus, in nats."""
        return float(self.predictions["information"].mean())


@dataclass(frozen=True, repr=False)
class StimulusSet(Result):
    """`stimuli` for an experiment, with the `contrast` of the agents that they were chosen for."""

    task: Task[Any]
    stimuli: Stimuli
    contrast: Contrast | None = None

    @property
    def blocks(self) -> list[Block]:
        title = f"{len(self.stimuli)} stimuli of the {self.task} task"
        if self.contrast is None:
            columns = {"stimulus": self.stimuli.stimulus, **self.task.describe(self.stimuli)}
            first = pd.DataFrame(columns).dropna(axis=1).head(_ROWS_SHOWN)
            return [TableBlock("stimuli", f"{title}, of which the first are", first, digits=1)]
        nats = [self.contrast.information, self.contrast.information_random]
        table = pd.DataFrame({"set": ["chosen", "random"], "information": nats})
        note = (
            "Information is the expected log-likelihood ratio of one trial, in nats, with the "
            "agents matched in overall speed. `ballgym power` says how many people a study needs."
        )
        agent, rival = self.contrast.agents
        return [TableBlock("design", f"{title}, to tell {agent} from {rival}", table, note=note)]

    def to_json(self) -> dict[str, Any]:
        facts = {"task": self.task.name, "n": len(self.stimuli)}
        if self.contrast is None:
            return facts | {"information": None, "information_random": None}
        return facts | {
            "agents": self.contrast.agents,
            "information": self.contrast.information,
            "information_random": self.contrast.information_random,
            "predictions": jsonable(self.contrast.predictions),
        }

    def write(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the stimulus file, its contact sheet and any agents' predictions."""
        with claim(folder, FILES, overwrite=overwrite) as output:
            write_stimuli(self.stimuli, output.draft / STIMULI_FILE)
            self._write_sheet(output.draft / SHEET_FILE)
            if self.contrast is not None:
                write_csv(self.contrast.predictions, output.draft / PREDICTIONS_FILE)

    def _write_sheet(self, path: Path) -> None:
        from ballgym.render.contact_sheet import write_contact_sheet  # It loads pygame.

        rows = range(min(len(self.stimuli), _MOST_ON_THE_SHEET))
        heading = f"{len(rows)} of {len(self.stimuli)} stimuli. The hidden path is blue."
        if self.contrast is not None:
            agent, rival = self.contrast.agents
            heading += f" A is {agent}, and B is {rival}."
        scenes = [self.task.scene(self.stimuli.take([row])) for row in rows]
        captions = [self._caption(row) for row in rows]
        write_contact_sheet(heading, scenes, captions, path)

    def _caption(self, row: int) -> list[str]:
        """Return a stimulus's name, and a line for what each agent predicts of it."""
        name = str(self.stimuli.stimulus[row])
        if self.contrast is None:
            return [name]
        predicted = self.contrast.predictions.iloc[row]
        _, yes = self.task.answer.names
        lines = [f"{name}: {predicted['information']:.2f} nats"]
        for letter in ("a", "b"):
            share = predicted[f"{self.task.answer.mean_column}_{letter}"]
            rt_ms = predicted[f"rt_ms_{letter}"]
            lines.append(f'{letter.upper()}: {share:.0%} "{yes}", {rt_ms:,.0f} ms')
        return lines
