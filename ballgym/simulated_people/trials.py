"""Simulated people's trials, as a response file and as the frames of PyDDM and HSSM."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.data.folders import RESPONSES_FILE, STIMULI_FILE
from ballgym.data.people import People
from ballgym.output import claim
from ballgym.papers.datasets import load_people
from ballgym.results import Result, TableBlock
from ballgym.stimulus_file import write_stimuli
from ballgym.tables.writing import write_csv
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import Stimuli

FILES = (RESPONSES_FILE, STIMULI_FILE, "pyddm.csv", "hssm.csv", "participants.csv")
_SHOWN_TRIALS = 10


@dataclass(frozen=True, repr=False)
class SimulatedTrials(Result):
    """The trials of simulated people.

    Attributes:
        responses: A response file's columns, and each trial's `simulations`.
        participants: Each simulated person's true parameters.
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
        """Return a frame for PyDDM's `Sample`, with `rt` in seconds and `choice` 1 for yes."""
        return _in_row_order(self._people.to_pyddm())

    def to_hssm(self) -> pd.DataFrame:
        """Return a frame for `hssm.HSSM`, with `rt` in seconds and `response` 1 or -1 for no."""
        return _in_row_order(self._people.to_hssm())

    def write(self, folder: str | PathLike[str], *, overwrite: bool = False) -> list[Path]:
        """Write the response file, its stimulus file and, for timed choices, the two frames."""
        tables = {RESPONSES_FILE: self.responses}
        if "rt_ms" in self.responses:
            tables["pyddm.csv"] = self.to_pyddm()
            tables["hssm.csv"] = self.to_hssm()
        # Even where all people are alike, they have a name and a mean number of simulations.
        if self.participants.shape[1] > 2:
            tables["participants.csv"] = self.participants
        with claim(folder, FILES, overwrite=overwrite) as output:
            write_stimuli(self.stimuli, output.draft / STIMULI_FILE)
            for name, table in tables.items():
                write_csv(table, output.draft / name)
        return [Path(folder, name) for name in [STIMULI_FILE, *tables]]

    @cached_property
    def _people(self) -> People:
        """The trials as people's data, which are sorted anew and so carry their `row`."""
        table = self.responses.drop(columns="simulations").assign(row=range(len(self.responses)))
        return load_people(table, self.stimuli, task=self.task, far_out=False)


def _in_row_order(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.sort_values("row", ignore_index=True).drop(columns="row")
