"""The raw data of Smith & Vul (2013): where 52 people put the paddle."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ballgym.data.people import People
from ballgym.data.response_file import NO_SUCH_STIMULUS, match_stimuli
from ballgym.data.tables.reading import read_table
from ballgym.data.tables.table import Table
from ballgym.papers.download import Source, Tables
from ballgym.physics.model import PRESETS
from ballgym.tasks.box.designs import SMITH_VUL_BOX
from ballgym.tasks.box.stimuli import TrialSet
from ballgym.tasks.registry import get_task
from ballgym.tasks.stimuli import MAX_BOX_PX

NAME = "smith-vul2013"
RESPONSES, TRAJECTORIES = "IntPhysData.csv", "IntuitivePhysTrials.csv"


def _tables(folder: Path) -> Tables:
    """The authors' two tables, with people numbered in their order of appearance."""
    tables = {
        name: pd.read_csv(folder / name, dtype=str, keep_default_na=False) for name in SOURCE.files
    }
    tables[RESPONSES]["SubjID"] = pd.factorize(tables[RESPONSES]["SubjID"])[0] + 1
    return tables


def _people(source: Source, folder: Path | None) -> People:
    source.require_files(folder := folder or source.folder())
    table = _read(folder / TRAJECTORIES, ["TrialNo", "Start_x", "Start_y", "V_theta", "End_x"])
    stimuli = TrialSet.from_columns(
        table.labels("TrialNo"),
        start_x=table.complete_numbers("Start_x", (0, MAX_BOX_PX)),
        start_y=table.complete_numbers("Start_y", (0, MAX_BOX_PX)),
        heading_deg=np.degrees(table.complete_numbers("V_theta", (-7, 7))),
        wall_x=table.complete_numbers("End_x", (10, MAX_BOX_PX)) - SMITH_VUL_BOX["radius"],
        **SMITH_VUL_BOX,
    ).check()
    table = _read(folder / RESPONSES, ["SubjID", "TrialNo", "PaddleYPos"])
    stimulus = match_stimuli(table, "TrialNo", stimuli)
    table.refuse(stimulus < 0, "TrialNo", NO_SUCH_STIMULUS)
    responses = {
        "participant": table.labels("SubjID"),
        "stimulus_index": stimulus,
        "response": table.complete_numbers("PaddleYPos", (0, MAX_BOX_PX)),
        "rt_ms": np.nan,
    }
    read = People.from_responses(NAME, get_task(source.task), stimuli, pd.DataFrame(responses))
    return replace(read, fitted_models=(PRESETS[NAME],))


def _read(path: Path, columns: list[str]) -> Table:
    table = read_table(path, columns)
    table.require(columns, "use the authors' file as they published it")
    return table


SOURCE = Source(
    name=NAME,
    task="catch",
    read_people=_people,
    place="evullab/PongPhysics/51a977d4c6dbaa410dc5102fc7d9500447e0b598/data",
    files=(RESPONSES, TRAJECTORIES),
    make_tables=_tables,
    digest="0b97e71644d23de59d3f71713e1766c6a963bd9386e29a4c976afd285562bd28",
)
