"""The raw data of Smith & Vul (2013): where 52 people put the paddle."""

from pathlib import Path

import numpy as np
import pandas as pd

from ballgym.data.people import People
from ballgym.data.response_file import read_responses, read_rows
from ballgym.papers.download import Source, Tables
from ballgym.physics.model import PRESETS
from ballgym.tables.reading import read_table
from ballgym.tasks.base import get_task
from ballgym.tasks.box.designs import SMITH_VUL_BOX
from ballgym.tasks.box.stimuli import TrialSet
from ballgym.tasks.stimuli import MAX_BOX_PX

NAME = "smith-vul2013"
RESPONSES, TRAJECTORIES = "IntPhysData.csv", "IntuitivePhysTrials.csv"
_GEOMETRY = ["TrialNo", "Start_x", "Start_y", "V_theta", "End_x"]
_COLUMNS = {"participant": "SubjID", "stimulus": "TrialNo", "paddle_y": "PaddleYPos"}


def _tables(folder: Path) -> Tables:
    """The authors' two tables, with people numbered in their order of appearance."""
    tables = {
        name: pd.read_csv(folder / name, dtype=str, keep_default_na=False) for name in SOURCE.files
    }
    tables[RESPONSES]["SubjID"] = pd.factorize(tables[RESPONSES]["SubjID"])[0] + 1
    return tables


def _people(source: Source, folder: Path | None) -> People:
    source.require_files(folder := folder or source.folder())
    table = read_table(folder / TRAJECTORIES, _GEOMETRY)
    table.require(_GEOMETRY, "use the authors' file as they published it")
    stimuli = TrialSet.from_columns(
        table.labels("TrialNo"),
        start_x=table.complete_numbers("Start_x", (0, MAX_BOX_PX)),
        start_y=table.complete_numbers("Start_y", (0, MAX_BOX_PX)),
        heading_deg=np.degrees(table.complete_numbers("V_theta", (-7, 7))),
        wall_x=table.complete_numbers("End_x", (10, MAX_BOX_PX)) - SMITH_VUL_BOX["radius"],
        **SMITH_VUL_BOX,
    ).check()
    rows = read_rows(folder / RESPONSES, _COLUMNS)
    return read_responses(rows, get_task(source.task), stimuli)


SOURCE = Source(
    name=NAME,
    task="catch",
    read_people=_people,
    fitted_models=(PRESETS[NAME],),
    place="evullab/PongPhysics/51a977d4c6dbaa410dc5102fc7d9500447e0b598/data",
    files=(RESPONSES, TRAJECTORIES),
    make_tables=_tables,
    digest="0b97e71644d23de59d3f71713e1766c6a963bd9386e29a4c976afd285562bd28",
)
