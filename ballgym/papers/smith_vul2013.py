"""The raw data of Smith & Vul (2013): where 52 people put the paddle."""

from pathlib import Path

import numpy as np
import pandas as pd

from ballgym.data.people import People
from ballgym.data.response_file import read_responses, read_rows
from ballgym.papers.download import Source, Tables
from ballgym.tables.reading import read_table
from ballgym.tasks.box.designs import SMITH_VUL_BOX
from ballgym.tasks.box.stimuli import TrialSet
from ballgym.tasks.models import PRESETS
from ballgym.tasks.registry import get_task
from ballgym.tasks.stimuli import MAX_BOX_PX

NAME = "smith-vul2013"
RESPONSES = "IntPhysData.csv"
TRAJECTORIES = "IntuitivePhysTrials.csv"

_TRAJECTORY_HEADERS = ["TrialNo", "Start_x", "Start_y", "V_theta", "End_x"]
_RESPONSE_HEADERS = {"participant": "SubjID", "stimulus": "TrialNo", "paddle_y": "PaddleYPos"}


def _make_tables(folder: Path) -> Tables:
    """Return the authors' two tables, with people numbered in their order of appearance."""
    responses = pd.read_csv(folder / RESPONSES, dtype=str, keep_default_na=False)
    trajectories = pd.read_csv(folder / TRAJECTORIES, dtype=str, keep_default_na=False)
    person, _ = pd.factorize(responses["SubjID"])
    responses["SubjID"] = person + 1
    return {RESPONSES: responses, TRAJECTORIES: trajectories}


def _read_people(source: Source, folder: Path | None) -> People:
    folder = folder or source.folder()
    source.require_files(folder)
    rows = read_rows(folder / RESPONSES, _RESPONSE_HEADERS)
    return read_responses(rows, get_task(source.task), _read_stimuli(folder / TRAJECTORIES))


def _read_stimuli(path: Path) -> TrialSet:
    table = read_table(path, _TRAJECTORY_HEADERS)
    table.require(_TRAJECTORY_HEADERS, "use the authors' file as they published it")
    heading = table.complete_numbers("V_theta", plausible=(-7, 7))  # In radians.
    end_x = table.complete_numbers("End_x", plausible=(10, MAX_BOX_PX))
    stimuli = TrialSet.from_columns(
        table.labels("TrialNo"),
        start_x=table.complete_numbers("Start_x", plausible=(0, MAX_BOX_PX)),
        start_y=table.complete_numbers("Start_y", plausible=(0, MAX_BOX_PX)),
        heading_deg=np.degrees(heading),
        wall_x=end_x - SMITH_VUL_BOX["radius"],
        **SMITH_VUL_BOX,
    )
    return stimuli.check()


SOURCE = Source(
    name=NAME,
    task="catch",
    read_people=_read_people,
    fitted_models=(PRESETS[NAME],),
    repository="evullab/PongPhysics",
    commit="51a977d4c6dbaa410dc5102fc7d9500447e0b598",
    subfolder="data",
    response_files=(RESPONSES,),
    scene_files=(TRAJECTORIES,),
    make_tables=_make_tables,
    digest="0b97e71644d23de59d3f71713e1766c6a963bd9386e29a4c976afd285562bd28",
)
