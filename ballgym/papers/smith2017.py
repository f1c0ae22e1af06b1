"""Experiment 1 of Smith, de Avila Belbute-Peres, Vul & Tenenbaum (2017): 101 people's trials."""

import json
import math
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.data.folders import RESPONSES_FILE, STIMULI_FILE
from ballgym.papers.download import Source, Tables
from ballgym.papers.timed_choices import read_timed_choices
from ballgym.tasks.registry import get_task

TRIALS = "ContainmentData/exp1_data.csv"
SCENE = "psiturk-rg-cont/templates/trials/{}.json"

_CONTAINMENTS = ["complex", "porous", "size", "stopper"]
_CONTAINED_SCENES = ["_".join(parts) for parts in product(_CONTAINMENTS, "123456", "abc")]
_OPEN_SCENES = [f"regular_{number}" for number in range(96)]

# The authors' codes.
_MOTIONS = {"Fwd": "forward", "Rev": "reverse", "None": "still"}
_ANSWERS = {"R": "red", "G": "green", "NA": "timeout"}
_RED = 201
_GREEN = 202

_VISIBLE_S = 0.5


def _make_tables(folder: Path) -> Tables:
    rows = pd.read_csv(folder / TRIALS, dtype=str, keep_default_na=False)
    person, _ = pd.factorize(rows["WID"])
    rows["participant"] = [f"e1p{number + 1:03}" for number in person]
    rows["trial"] = rows.groupby("participant").cumcount() + 1
    rows["stimulus"] = rows["Trial"] + "_" + [_MOTIONS[code] for code in rows["MotionDirection"]]
    rows["response"] = [_ANSWERS[code] for code in rows["Response"]]
    rt_ms = (1000 * rows["RT"].astype(float)).round().astype("Int64")
    rows["rt_ms"] = rt_ms.mask(rows["response"] == "timeout")

    first_showings = rows.drop_duplicates("stimulus").sort_values("stimulus")
    stimuli = pd.DataFrame(_stimulus(row, folder) for row in first_showings.itertuples())
    is_flagged = rows["WasBad"].str.lower() == "true"
    responses = rows.loc[~is_flagged, ["participant", "trial", "stimulus", "response", "rt_ms"]]
    return {STIMULI_FILE: stimuli, RESPONSES_FILE: responses}


def _stimulus(row: Any, folder: Path) -> dict[str, Any]:
    """Return the stimulus that one of the authors' rows showed."""
    scene = json.loads((folder / SCENE.format(row.Trial)).read_bytes())
    (x, y), (vx, vy), radius, *_ = scene["Ball"]
    width, height = scene["Dims"]
    goal_of_code = {goal[2]: goal for goal in scene["Goals"]}
    motion = _MOTIONS[row.MotionDirection]
    heading_deg = math.degrees(math.atan2(vy, vx))
    if motion == "reverse":
        heading_deg += 180
    return {
        "stimulus": row.stimulus,
        "group": row.TrialBase,
        "start_x": x,
        "start_y": y,
        "heading_deg": round(heading_deg % 360, 6),
        "speed": round(math.hypot(vx, vy), 6),
        "visible_s": 0.0 if motion == "still" else _VISIBLE_S,
        "radius": radius,
        "width": width,
        "height": height,
        "red": _edges_as_text([goal_of_code[_RED]]),
        "green": _edges_as_text([goal_of_code[_GREEN]]),
        "walls": _edges_as_text(scene["Walls"]),
        "scene": row.Trial,
        "motion": motion,
        "kind": "open" if row.Class == "regular" else row.ContainmentType,
        "outcome": _ANSWERS[row.Goal],
    }


def _edges_as_text(rectangles: list[Any]) -> str:
    edges = []
    for top_left, bottom_right, *_ in rectangles:
        edges += [*top_left, *bottom_right]
    return " ".join(f"{edge:g}" for edge in edges)


SOURCE = Source(
    name="smith2017",
    task="red-green",
    read_people=read_timed_choices,
    fitted_models=(get_task("red-green").default_model,),
    repository="kasmith/cbmm-project-christmas",
    commit="2543eaf9ab57f31d68fef8a9f5d629ce0116ca1a",
    response_files=(TRIALS,),
    scene_files=tuple(SCENE.format(name) for name in _CONTAINED_SCENES + _OPEN_SCENES),
    make_tables=_make_tables,
    digest="d3de501a8433334a6f81ee130ee62aa35d1fa24bb8d0a50bfd611940828f0e48",
)
