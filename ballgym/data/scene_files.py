"""Scenes in the JSON format of Kevin Smith's physicsTable, one file each."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from ballgym.errors import InputError, check_choice, check_number, naming
from ballgym.files import read_toml
from ballgym.tasks.base import get_task
from ballgym.tasks.stimuli import Stimuli

SHARED_FILE = "scenes.toml"
"""Beside the scenes, it says how long the ball is seen in those that do not say so themselves."""

_RED_AND_GREEN, _LONGEST_SEEN_S = [201, 202], 60
_SIDES = {1: "left", 2: "bottom", 3: "right", 4: "top"}
_NOT_SIMULATED = {"AbnormWalls": "a polygon wall", "Occluders": "an occluder", "Paddle": "a paddle"}
_LAYOUT = (
    "Dims is [width, height], Ball is [[x, y], [vx, vy], radius], and each of Walls and Goals "
    "starts with [left, top], [right, bottom]"
)


def holds_scenes(path: Path) -> bool:
    """Whether a path is a folder of JSON files, or one that is a scene and not a table."""
    files = _files(path)
    if not files and (pickles := _files(path, ".ptr")):
        raise InputError(
            f"{pickles[0]} is a pickle, which could run code; save each scene as JSON, with "
            "physicsTable's jsonify()."
        )
    return bool(files) and (path.is_dir() or b'"Dims"' in path.read_bytes().replace(b"\0", b""))


def read_scenes(path: Path) -> Stimuli:
    """Read and check a scene, or a folder of them. A list, such as an index, is passed over.

    A scene is named by its `Name`, or by its file's if the `Name`s do not tell all scenes apart.
    """
    found = {file: _read_json(file) for file in _files(path)}
    documents = {file: each for file, each in found.items() if isinstance(each, dict)}
    if not documents:
        raise InputError(f"{path} holds no physicsTable scene; give one JSON object in each file.")
    names = [str(document.get("Name", "")).strip() for document in documents.values()]
    if "" in names or len(set(names)) < len(names):
        names = [file.stem for file in documents]

    table = get_task("red-green").table
    folder, default = path if path.is_dir() else path.parent, table.schema["visible_s"].default
    shared = {"visible_s": _shared_seen_s(folder / SHARED_FILE, default), "outcome": ""}
    labels = {"group", "outcome"} & {key for document in documents.values() for key in document}
    scenes = []
    for name, (file, document) in zip(names, documents.items(), strict=True):
        with naming(file):
            row = _row({"group": name} | shared | document, labels)
            scenes.append(table({key: [x] for key, x in ({"stimulus": name} | row).items()}))
    with naming(path):
        return scenes[0].followed_by(scenes[1:]).check()


def _files(path: Path, suffix: str = ".json") -> list[Path]:
    files = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    return [file for file in files if file.suffix.lower() == suffix and file.is_file()]


def _read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not JSON: {error}.") from None


def _shared_seen_s(file: Path, default: object) -> float:
    values = read_toml(file) if file.is_file() else {}
    for name in values:
        check_choice(f"a name in {file}", name, ["visible_s"])
    return check_number(f"{file}'s visible_s", values.get("visible_s", default), 0, _LONGEST_SEEN_S)


def _row(document: dict[str, Any], labels: set[str]) -> dict[str, Any]:
    """A scene's columns, with what a user may add to the format: `visible_s`, and the labels."""
    try:
        faults, row = _not_simulated(document), _scene_columns(document)
    except KeyError as error:
        raise InputError(f"it has no {error.args[0]}; {_LAYOUT}.") from None
    except (TypeError, ValueError, IndexError, OverflowError):
        raise InputError(f"it is no physicsTable scene; {_LAYOUT}.") from None
    if faults:
        raise InputError(f"it has {faults[0]}, which ballgym does not simulate; change that.")
    outcome = check_choice("outcome", x, ["red", "green"]) if (x := document["outcome"]) else ""
    added = {"group": str(document["group"]), "outcome": outcome}
    seen_s = check_number("visible_s", document["visible_s"], 0, _LONGEST_SEEN_S)
    return row | {"visible_s": seen_s} | {name: added[name] for name in labels}


def _not_simulated(document: dict[str, Any]) -> list[str]:
    closed, codes = document.get("ClosedEnds", _SIDES), [goal[2] for goal in document["Goals"]]
    elasticities = [*document["Ball"][4:5], *(e for wall in document["Walls"] for e in wall[3:4])]
    has = {
        **{f"{name} ({key})": document.get(key) for key, name in _NOT_SIMULATED.items()},
        **{f"an open {name} side (ClosedEnds)": n not in closed for n, name in _SIDES.items()},
        **{f"an elasticity of {each!r}, not 1": each != 1 for each in elasticities},
        f"Goals with the codes {codes}, not one red (201) and one green (202)": (
            sorted(codes, key=str) != _RED_AND_GREEN
        ),
        "a ball with no velocity": not any(document["Ball"][1]),
    }
    return [feature for feature in has if has[feature]]


def _scene_columns(document: dict[str, Any]) -> dict[str, Any]:
    """The ball, the box, and the rectangles, each of which is a row of four numbers."""
    (x, y), (vx, vy), radius, *_ = document["Ball"]
    goals = sorted(document["Goals"], key=lambda goal: str(goal[2]))
    corners = np.asarray_chkfinite([each[:2] for each in [*goals, *document["Walls"]]], float)
    names = "start_x", "start_y", "heading_deg", "speed", "radius", "width", "height"
    numbers = x, y, math.degrees(math.atan2(vy, vx)), math.hypot(vx, vy), radius, *document["Dims"]
    red, green, walls = np.split(corners.reshape(len(corners), 4), [1, 2])
    return dict(zip(names, map(float, numbers), strict=True), red=red, green=green, walls=walls)
