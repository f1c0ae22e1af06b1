"""Experiment 1 of Smith, de Avila Belbute-Peres, Vul & Tenenbaum (2017): 101 people's trials."""

import json
import math
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.data.folders import RESPONSES_FILE, STIMULI_FILE
from ballgym.papers.download import Source, Tables, timed_people
from ballgym.tasks.base import get_task

TRIALS, SCENE = "ContainmentData/exp1_data.csv", "psiturk-rg-cont/templates/trials/{}.json"

_CONTAINED = product(["complex", "porous", "size", "stopper"], "123456", "abc")
_SCENES = [*map("_".join, _CONTAINED), *(f"regular_{number}" for number in range(96))]
_MOTIONS = {"Fwd": "forward", "Rev": "reverse", "None": "still"}
_ANSWERS = {"R": "red", "G": "green", "NA": "timeout"}
_GOALS = {"red": 201, "green": 202}


def _tables(folder: Path) -> Tables:
    rows = pd.read_csv(folder / TRIALS, dtype=str, keep_default_na=False)
    rows["participant"] = [f"e1p{number + 1:03}" for number in pd.factorize(rows["WID"])[0]]
    rows["trial"] = rows.groupby("participant").cumcount() + 1
    rows["stimulus"] = rows["Trial"] + "_" + [_MOTIONS[each] for each in rows["MotionDirection"]]
    rows["response"] = [_ANSWERS[each] for each in rows["Response"]]
    rt_ms = (1000 * rows["RT"].astype(float)).round().astype("Int64")
    rows["rt_ms"] = rt_ms.mask(rows["response"] == "timeout")
    shown = rows.drop_duplicates("stimulus").sort_values("stimulus")
    columns = ["participant", "trial", "stimulus", "response", "rt_ms"]
    return {
        STIMULI_FILE: pd.DataFrame(_stimulus(row, folder) for row in shown.itertuples()),
        RESPONSES_FILE: rows.loc[rows["WasBad"].str.lower() != "true", columns],
    }


def _stimulus(row: Any, folder: Path) -> dict[str, Any]:
    """The stimulus of one of the authors' rows."""
    scene = json.loads((folder / SCENE.format(row.Trial)).read_bytes())
    (x, y), (vx, vy), radius, *_ = scene["Ball"]
    motion, goals = _MOTIONS[row.MotionDirection], {goal[2]: goal for goal in scene["Goals"]}
    heading = math.degrees(math.atan2(vy, vx)) + 180 * (motion == "reverse")
    return {
        "stimulus": row.stimulus,
        "group": row.TrialBase,
        "start_x": x,
        "start_y": y,
        "heading_deg": round(heading % 360, 6),
        "speed": round(math.hypot(vx, vy), 6),
        "visible_s": 0.0 if motion == "still" else 0.5,
        "radius": radius,
        **dict(zip(("width", "height"), scene["Dims"], strict=True)),
        **{colour: _edges([goals[code]]) for colour, code in _GOALS.items()},
        "walls": _edges(scene["Walls"]),
        "scene": row.Trial,
        "motion": motion,
        "kind": "open" if row.Class == "regular" else row.ContainmentType,
        "outcome": _ANSWERS[row.Goal],
    }


def _edges(rectangles: list[Any]) -> str:
    return " ".join(f"{edge:g}" for each in rectangles for edge in (*each[0], *each[1]))


SOURCE = Source(
    name="smith2017",
    task="red-green",
    read_people=timed_people,
    fitted_models=(get_task("red-green").default_model,),
    place="kasmith/cbmm-project-christmas/2543eaf9ab57f31d68fef8a9f5d629ce0116ca1a",
    files=(TRIALS, *map(SCENE.format, _SCENES)),
    make_tables=_tables,
    digest="d3de501a8433334a6f81ee130ee62aa35d1fa24bb8d0a50bfd611940828f0e48",
)
