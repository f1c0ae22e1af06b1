"""The files of one sitting. Each trial reaches the disk as it ends."""

import os
from typing import Any

import pandas as pd

from ballgym.data.datasets import RESPONSES_FILE, STIMULI_FILE
from ballgym.data.stimulus_file import write_stimuli
from ballgym.data.tables.writing import csv_text
from ballgym.output import Output
from ballgym.tasks.stimuli import Stimuli

FILES = (RESPONSES_FILE, STIMULI_FILE)


class Recording:
    """Writes nothing until the first trial ends. Each row has `who` first and `facts` last."""

    def __init__(
        self, output: Output, stimuli: Stimuli, who: dict[str, Any], facts: dict[str, Any]
    ) -> None:
        self._output, self._stimuli, self._who, self._facts = output, stimuli, who, facts
        self.rows: list[dict[str, Any]] = []

    def append(self, trial: dict[str, Any], result: dict[str, Any]) -> None:
        row, output = self._who | trial | result | self._facts, self._output
        line = csv_text(pd.DataFrame([row]), header=not self.rows).encode()
        if self.rows:
            with (output.folder / RESPONSES_FILE).open("ab") as file:
                file.write(line)
                file.flush()
                os.fsync(file.fileno())
        else:
            write_stimuli(self._stimuli, output.draft / STIMULI_FILE)
            (output.draft / RESPONSES_FILE).write_bytes(line)
            output.checkpoint()
        self.rows.append(row)
