"""Both experiments of Sosa, Gershman & Ullman (2025): 95 people's trials."""

import json
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ballgym.data.folders import RESPONSES_FILE, STIMULI_FILE
from ballgym.papers.download import Source, Tables, timed_people

TRIALS, SCENE = "data/empirical/data_exp{}.json", "data/json/experiment{}/{}.json"

_KINDS = product(["high", "low", "med"], ["nocol", "yescol"], ["nosp", "yessp"], "1234")
_SCENES = {
    1: list(map("_".join, _KINDS)),
    2: sorted(f"scene_{layout}_{place}" for layout in (1, 2) for place in range(29)),
}
_SIDE_WALLS, _TIMEOUT_MS = [10, 210, 10, 990, 790, 210, 790, 990], 5000


def _tables(folder: Path) -> Tables:
    stimuli = [_stimulus(folder, number, name) for number in _SCENES for name in _SCENES[number]]
    responses = pd.concat(_responses(folder, number) for number in _SCENES)
    return {STIMULI_FILE: pd.DataFrame(stimuli), RESPONSES_FILE: responses}


def _responses(folder: Path, experiment: int) -> pd.DataFrame:
    rows = pd.read_json(folder / TRIALS.format(experiment))
    # Some people stand twice in the file, row for row.
    order = rows.groupby("subject_id").cumcount()
    count = rows.groupby("subject_id")["rt"].transform(_one_copy)
    rows = rows[order < count]
    numbers, late = pd.factorize(rows["subject_id"])[0] + 1, rows["rt"] >= _TIMEOUT_MS
    says_yes = rows["correct"] != rows["scene"].str.contains("nocol")
    return pd.DataFrame(
        {
            "participant": [f"e{experiment}p{number:02}" for number in numbers],
            "trial": order[rows.index] + 1,
            "stimulus": rows["scene"],
            "response": np.select([late, says_yes], ["timeout", "yes"], "no"),
            "rt_ms": rows["rt"].astype("Int64").mask(late),
            "experiment": experiment,
        }
    )


def _one_copy(times: "pd.Series[int]") -> int:
    half = len(times) // 2
    return half if times.tolist() == 2 * times.tolist()[:half] else len(times)


def _stimulus(folder: Path, experiment: int, name: str) -> dict[str, Any]:
    """Where the files and the videos differ, this follows the videos, which people saw."""
    scene = json.loads((folder / SCENE.format(experiment, name)).read_bytes())
    (x, y), (goal_x, goal_y) = scene["ball_args"][0]["position"], scene["goal_args"][0]["position"]
    goal_y -= 34 * (experiment == 1)
    lines: list[float] = [*_SIDE_WALLS]
    for each in scene.get("container_args", []):
        w, depth = each["width"] + 3 * (experiment == 1), 1j * each["length"]
        tray = [-w + depth, w + depth, -w + depth, -w, w + depth, w]
        turn = np.exp(1j * np.radians(each["angle"]))
        ends = complex(*each["position"]) + turn * np.array(tray if experiment == 1 else [w, -w])
        lines += ends.view(float).tolist()
    for each in scene.get("line_args", []):
        lines += [*each["point_a"], *each["point_b"]]
    return {
        "stimulus": name,
        "start_x": round(x, 2),
        "start_y": round(y, 2),
        "radius": 20,
        "width": 800,
        "height": 1000,
        "floor_y": 988 if experiment == 1 else 978,
        "goal": _text([goal_x - 40, goal_y - 20, goal_x + 40, goal_y + 20]),
        "lines": _text(lines),
        "outcome": "no" if "nocol" in name else "yes",
        "experiment": experiment,
    }


def _text(numbers: list[float]) -> str:
    return " ".join(f"{round(each, 2):g}" for each in numbers)


SOURCE = Source(
    name="sosa2025",
    task="drop",
    read_people=timed_people,
    place="flxsosa/physics_abstraction/21152f20d746ad2157cd25d414d65aa93db83c14",
    files=tuple(
        file
        for n in _SCENES
        for file in (TRIALS.format(n), *(SCENE.format(n, s) for s in _SCENES[n]))
    ),
    make_tables=_tables,
    digest="5c9136ebc644808e4a45546dec2061dd8c36b5f93491cd5ae30c144a37e71586",
)
