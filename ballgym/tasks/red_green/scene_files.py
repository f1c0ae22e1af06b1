"""Scenes in the JSON format of Kevin Smith's physicsTable, one file each."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ballgym.arrays import Floats
from ballgym.errors import InputError, check_choice, check_number
from ballgym.files import read_toml
from ballgym.tasks.red_green.checks import RANGES, check_wall_count
from ballgym.tasks.red_green.stimuli import DEFAULTS, SPELLINGS, RedGreenStimuli, padded

SHARED_FILE = "scenes.toml"
"""Beside the scenes, it says how long the ball is seen in those that do not say so themselves."""

_RED_GOAL, _GREEN_GOAL = 201, 202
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


def read_scenes(path: Path) -> RedGreenStimuli:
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

    shared = _shared_values((path if path.is_dir() else path.parent) / SHARED_FILE)
    rows, scenes = [], []
    for name, (file, document) in zip(names, documents.items(), strict=True):
        try:
            if feature := next(_not_simulated(document), None):
                raise InputError(f"it has {feature}, which ballgym does not simulate; change that.")
            check_wall_count(name, len(document["Walls"]))
            rows.append(_numbers(document) | _additions({"group": name} | shared | document))
            scenes.append(_rectangles(document))
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        except KeyError as error:
            raise InputError(f"{file} has no {error.args[0]}; {_LAYOUT}.") from None
        except (TypeError, ValueError, IndexError, OverflowError):
            raise InputError(f"{file} is no physicsTable scene; {_LAYOUT}.") from None

    columns = {name: np.array([row[name] for row in rows], object) for name in rows[0]}
    given = {key for document in documents.values() for key in document}
    labels = {name: columns[name] for name in ("group", "outcome") if name in given}
    try:
        return RedGreenStimuli.of(np.array(names, object), columns, padded(scenes), labels).checked
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _files(path: Path, suffix: str = ".json") -> list[Path]:
    files = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    return [file for file in files if file.suffix.lower() == suffix and file.is_file()]


def _read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not JSON: {error}.") from None


def _shared_values(file: Path) -> dict[str, Any]:
    values = read_toml(file) if file.is_file() else {}
    for name, value in values.items():
        check_choice(f"a name in {file}", name, ["visible_s"])
        check_number(f"{name} in {file}", value, *RANGES[name])
    return values


def _additions(values: dict[str, Any]) -> dict[str, Any]:
    """What the format does not hold, and a user may add."""
    visible_s, outcome = values.get("visible_s", DEFAULTS["visible_s"]), values.get("outcome")
    return {
        "visible_s": check_number("visible_s", visible_s, *RANGES["visible_s"]),
        "group": str(values["group"]),
        "outcome": check_choice("outcome", outcome, SPELLINGS) if outcome else "",
    }


def _not_simulated(document: dict[str, Any]) -> Iterator[str]:
    yield from (f"{name} ({key})" for key, name in _NOT_SIMULATED.items() if document.get(key))
    closed = document.get("ClosedEnds", _SIDES)
    yield from (
        f"an open {name} side (ClosedEnds)" for n, name in _SIDES.items() if n not in closed
    )
    elasticities = [*document["Ball"][4:5], *(e for wall in document["Walls"] for e in wall[3:4])]
    yield from (f"an elasticity of {each!r}, not 1" for each in elasticities if each != 1)
    if not any(document["Ball"][1]):
        yield "a ball with no velocity"


def _numbers(document: dict[str, Any]) -> dict[str, float]:
    (x, y), (vx, vy), radius, *_ = document["Ball"]
    width, height = document["Dims"]
    numbers = {
        "start_x": x,
        "start_y": y,
        "heading_deg": math.degrees(math.atan2(vy, vx)),
        "speed": math.hypot(vx, vy),
        "radius": radius,
        "width": width,
        "height": height,
    }
    return {name: float(value) for name, value in numbers.items()}


def _rectangles(document: dict[str, Any]) -> Floats:
    goals = sorted(document["Goals"], key=lambda goal: str(goal[2]))
    if (codes := [goal[2] for goal in goals]) != [_RED_GOAL, _GREEN_GOAL]:
        raise InputError(
            f"its Goals have the codes {codes}; give one red goal ({_RED_GOAL}) and one green "
            f"({_GREEN_GOAL})."
        )
    corners = np.array([each[:2] for each in [*goals, *document["Walls"]]], float)
    if not np.isfinite(corners).all():
        raise ValueError
    return corners.reshape(len(corners), 4)
