"""The files of one sitting. Each trial reaches the disk as it ends."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.data.datasets import RESPONSES_FILE, STIMULI_FILE
from ballgym.data.response_file import FORMAT_VERSION
from ballgym.data.stimulus_file import write_stimuli
from ballgym.data.tables.writing import csv_text
from ballgym.errors import InputError
from ballgym.files import check_folder
from ballgym.tasks.box.trial_set import TrialSet


class Recording:
    """Writes nothing until the first trial ends, and never over a file that exists."""

    def __init__(self, folder: Path, stimuli: TrialSet) -> None:
        self.folder, self._stimuli = folder, stimuli
        self.rows: list[dict[str, Any]] = []
        self._refuse_existing()

    def append(self, row: dict[str, Any]) -> None:
        first = not self.rows
        if first:
            self._refuse_existing()
            write_stimuli(self._stimuli, self.folder / STIMULI_FILE)
        line = csv_text(pd.DataFrame([row | {"format_version": FORMAT_VERSION}]), header=first)
        with (self.folder / RESPONSES_FILE).open("xb" if first else "ab") as file:
            file.write(line.encode())
            file.flush()
            os.fsync(file.fileno())
        self.rows.append(row)

    def _refuse_existing(self) -> None:
        check_folder(self.folder)
        for name in (RESPONSES_FILE, STIMULI_FILE):
            if (self.folder / name).exists():
                raise InputError(f"{self.folder / name} already exists; choose another --out.")
