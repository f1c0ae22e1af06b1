"""Both experiments of Sosa, Gershman & Ullman (2025): 95 people's trials.

Where the authors' scene files and their videos differ, the stimuli follow the videos, which are
what people saw.
"""

import json
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ballgym.data.folders import RESPONSES_FILE, STIMULI_FILE
from ballgym.papers.download import Source, Tables
from ballgym.papers.timed_choices import read_timed_choices

_DEADLINE_MS = 5000
_SIDE_WALLS = [10, 210, 10, 990, 790, 210, 790, 990]
_GOAL_HALF_WIDTH = 40
_GOAL_HALF_HEIGHT = 20


class _Experiment(NamedTuple):
    """One experiment's scenes, and how its videos drew them.

    Attributes:
        goal_rise: How far the goal is above the place that the scene file gives, in px.
        container_margin: How much further each end of a container reaches, in px.
        has_trays: Whether a container is an open tray, and not a single line.
    """

    number: int
    scenes: list[str]
    floor_y: int
    goal_rise: int
    container_margin: int
    has_trays: bool

    @property
    def response_file(self) -> str:
        return f"data/empirical/data_exp{self.number}.json"

    def scene_file(self, scene: str) -> str:
        return f"data/json/experiment{self.number}/{scene}.json"


_FACTORS = [["high", "low", "med"], ["nocol", "yescol"], ["nosp", "yessp"], "1234"]
_EXPERIMENTS = [
    _Experiment(
        number=1,
        scenes=["_".join(levels) for levels in product(*_FACTORS)],
        floor_y=988,
        goal_rise=34,
        container_margin=3,
        has_trays=True,
    ),
    _Experiment(
        number=2,
        scenes=sorted(f"scene_{layout}_{place}" for layout in (1, 2) for place in range(29)),
        floor_y=978,
        goal_rise=0,
        container_margin=0,
        has_trays=False,
    ),
]


def _make_tables(folder: Path) -> Tables:
    stimuli = pd.DataFrame(
        _stimulus(folder, experiment, scene)
        for experiment in _EXPERIMENTS
        for scene in experiment.scenes
    )
    responses = pd.concat(_responses(folder, experiment) for experiment in _EXPERIMENTS)
    return {STIMULI_FILE: stimuli, RESPONSES_FILE: responses}


def _responses(folder: Path, experiment: _Experiment) -> pd.DataFrame:
    rows = pd.read_json(folder / experiment.response_file)
    rows["trial"] = rows.groupby("subject_id").cumcount() + 1
    rows = rows[rows["trial"] <= rows.groupby("subject_id")["rt"].transform(_count_trials)]

    person, _ = pd.factorize(rows["subject_id"])
    timed_out = rows["rt"] >= _DEADLINE_MS
    # The file says whether the answer was right, and a scene's name says whether the ball hits.
    says_yes = rows["correct"] != rows["scene"].str.contains("nocol")
    return pd.DataFrame(
        {
            "participant": [f"e{experiment.number}p{number + 1:02}" for number in person],
            "trial": rows["trial"],
            "stimulus": rows["scene"],
            "response": np.select([timed_out, says_yes], ["timeout", "yes"], "no"),
            "rt_ms": rows["rt"].astype("Int64").mask(timed_out),
            "experiment": experiment.number,
        }
    )


def _count_trials(rt_ms: "pd.Series[int]") -> int:
    """Return how many trials a person did. Some people stand twice in the file, row for row."""
    times = rt_ms.tolist()
    half = len(times) // 2
    return half if times[:half] == times[half:] else len(times)


def _stimulus(folder: Path, experiment: _Experiment, name: str) -> dict[str, Any]:
    scene = json.loads((folder / experiment.scene_file(name)).read_bytes())
    start_x, start_y = scene["ball_args"][0]["position"]
    goal_x, goal_y = scene["goal_args"][0]["position"]
    goal_y -= experiment.goal_rise
    goal = [
        goal_x - _GOAL_HALF_WIDTH,
        goal_y - _GOAL_HALF_HEIGHT,
        goal_x + _GOAL_HALF_WIDTH,
        goal_y + _GOAL_HALF_HEIGHT,
    ]

    lines: list[float] = [*_SIDE_WALLS]
    for container in scene.get("container_args", []):
        lines += _container_lines(container, experiment)
    for line in scene.get("line_args", []):
        lines += [*line["point_a"], *line["point_b"]]
    return {
        "stimulus": name,
        "start_x": round(start_x, 2),
        "start_y": round(start_y, 2),
        "radius": 20,
        "width": 800,
        "height": 1000,
        "floor_y": experiment.floor_y,
        "goal": _as_text(goal),
        "lines": _as_text(lines),
        "outcome": "no" if "nocol" in name else "yes",
        "experiment": experiment.number,
    }


def _container_lines(container: dict[str, Any], experiment: _Experiment) -> list[float]:
    """Return x and y of both ends of each of a container's lines."""
    # Points are complex numbers, x + iy, so that a product rotates them.
    right = container["width"] + experiment.container_margin
    left = -right
    depth = 1j * container["length"]
    if experiment.has_trays:
        bottom = [left + depth, right + depth]
        left_side = [left + depth, left]
        right_side = [right + depth, right]
        ends = np.array([*bottom, *left_side, *right_side])
    else:
        ends = np.array([right, left])
    rotation = np.exp(1j * np.radians(container["angle"]))
    ends = complex(*container["position"]) + rotation * ends
    return [float(part) for end in ends for part in (end.real, end.imag)]


def _as_text(numbers: list[float]) -> str:
    return " ".join(f"{round(number, 2):g}" for number in numbers)


SOURCE = Source(
    name="sosa2025",
    task="drop",
    read_people=read_timed_choices,
    repository="flxsosa/physics_abstraction",
    commit="21152f20d746ad2157cd25d414d65aa93db83c14",
    response_files=tuple(experiment.response_file for experiment in _EXPERIMENTS),
    scene_files=tuple(
        experiment.scene_file(scene) for experiment in _EXPERIMENTS for scene in experiment.scenes
    ),
    make_tables=_make_tables,
    digest="5c9136ebc644808e4a45546dec2061dd8c36b5f93491cd5ae30c144a37e71586",
)
