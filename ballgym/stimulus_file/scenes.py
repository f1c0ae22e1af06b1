"""Reading red/green scenes in Kevin Smith's physicsTable format, with one JSON file a scene."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from ballgym.errors import InputError, check_choice, check_number, naming
from ballgym.files import read_toml
from ballgym.tables.reading import encoding_of
from ballgym.tasks.registry import get_task
from ballgym.tasks.stimuli import Stimuli

SHARED_FILE = "scenes.toml"
"""Beside the scenes, it says how long the ball is seen in those that do not say so themselves."""

Document = dict[str, Any]

_RED = 201
_GREEN = 202
_LONGEST_VISIBLE_S = 60
_SIDES = {1: "left", 2: "bottom", 3: "right", 4: "top"}
_NOT_SIMULATED = {"AbnormWalls": "a polygon wall", "Occluders": "an occluder", "Paddle": "a paddle"}
_LAYOUT = (
    "Dims is [width, height], Ball is [[x, y], [vx, vy], radius], and each of Walls and Goals "
    "starts with [left, top], [right, bottom]"
)


def holds_scenes(path: Path) -> bool:
    """Return whether a path is a folder of JSON files, or one that is a scene and not a table."""
    if not _files(path, ".json"):
        pickles = _files(path, ".ptr")
        if pickles:
            raise InputError(
                f"{pickles[0]} is a pickle, which could run code; save each scene as JSON, with "
                "physicsTable's jsonify()."
            )
        return False
    if path.is_dir():
        return True
    data = path.read_bytes()
    return '"Dims"' in data.decode(encoding_of(data) or "utf-8", errors="replace")


def read_scenes(path: Path) -> Stimuli:
    """Read and check a scene, or a folder of them. A list, such as an index, is passed over.

    A scene is named by its `Name`, or by its file's if the `Name`s do not tell all scenes apart.
    """
    contents = {file: _read_json(file) for file in _files(path, ".json")}
    documents = {file: value for file, value in contents.items() if isinstance(value, dict)}
    if not documents:
        raise InputError(f"{path} holds no physicsTable scene; give one JSON object in each file.")
    names = [str(document.get("Name", "")).strip() for document in documents.values()]
    if "" in names or len(set(names)) < len(names):
        names = [file.stem for file in documents]

    stimuli_class = get_task("red-green").table
    folder = path if path.is_dir() else path.parent
    visible_s = _shared_visible_s(folder / SHARED_FILE, stimuli_class.schema["visible_s"].default)
    keys_in_use = {key for document in documents.values() for key in document}

    scenes = []
    for name, (file, document) in zip(names, documents.items(), strict=True):
        with naming(file):
            row = {"stimulus": name} | _geometry(document)
            seen_s = document.get("visible_s", visible_s)
            row["visible_s"] = check_number("visible_s", seen_s, 0, _LONGEST_VISIBLE_S)
            if "group" in keys_in_use:
                row["group"] = str(document.get("group", name))
            if "outcome" in keys_in_use:
                row["outcome"] = _outcome(document)
            scenes.append(stimuli_class({column: [cell] for column, cell in row.items()}))
    with naming(path):
        stimuli: Stimuli = scenes[0].followed_by(scenes[1:]).check()
    return stimuli


def _files(path: Path, suffix: str) -> list[Path]:
    """Return a folder's visible files, or the path itself, if they have this suffix."""
    files = sorted(path.glob("[!.]*")) if path.is_dir() else [path]
    return [file for file in files if file.suffix.lower() == suffix and file.is_file()]


def _read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not JSON: {error}.") from None


def _shared_visible_s(file: Path, default: object) -> float:
    values = read_toml(file) if file.is_file() else {}
    for name in values:
        check_choice(f"a name in {file}", name, ["visible_s"])
    visible_s = values.get("visible_s", default)
    return check_number(f"{file}'s visible_s", visible_s, 0, _LONGEST_VISIBLE_S)


def _outcome(document: Document) -> str:
    outcome = document.get("outcome")
    return check_choice("outcome", outcome, ["red", "green"]) if outcome else ""


def _geometry(document: Document) -> dict[str, Any]:
    """Return a scene's columns, or raise an error that says what is wrong with the scene."""
    try:
        unsupported = _unsupported_features(document)
        columns = _columns(document)
    except KeyError as error:
        raise InputError(f"it has no {error.args[0]}; {_LAYOUT}.") from None
    except (TypeError, ValueError, IndexError, OverflowError):
        raise InputError(f"it is no physicsTable scene; {_LAYOUT}.") from None
    if unsupported:
        raise InputError(f"it has {unsupported[0]}, which ballgym does not simulate; change that.")
    return columns


def _unsupported_features(document: Document) -> list[str]:
    """Return, in words, what a scene has that the red/green task lacks."""
    features = [f"{words} ({key})" for key, words in _NOT_SIMULATED.items() if document.get(key)]

    closed_sides = document.get("ClosedEnds", _SIDES)
    for code, side in _SIDES.items():
        if code not in closed_sides:
            features.append(f"an open {side} side (ClosedEnds)")

    # The ball's fifth entry and a wall's fourth are their elasticities, if they are there.
    elasticities = list(document["Ball"][4:5])
    for wall in document["Walls"]:
        elasticities += wall[3:4]
    features += [f"an elasticity of {value!r}, not 1" for value in elasticities if value != 1]

    codes = [goal[2] for goal in document["Goals"]]
    if sorted(codes, key=str) != [_RED, _GREEN]:
        features.append(f"Goals with the codes {codes}, not one red (201) and one green (202)")
    if not any(document["Ball"][1]):
        features.append("a ball with no velocity")
    return features


def _columns(document: Document) -> dict[str, Any]:
    (x, y), (vx, vy), radius, *_ = document["Ball"]
    width, height = document["Dims"]
    goals = document["Goals"]
    return {
        "start_x": float(x),
        "start_y": float(y),
        "heading_deg": math.degrees(math.atan2(vy, vx)),
        "speed": math.hypot(vx, vy),
        "radius": float(radius),
        "width": float(width),
        "height": float(height),
        "red": _rectangles([goal for goal in goals if goal[2] == _RED]),
        "green": _rectangles([goal for goal in goals if goal[2] == _GREEN]),
        "walls": _rectangles(document["Walls"]),
    }


def _rectangles(shapes: list[Any]) -> Any:
    """Return the left, top, right and bottom of each shape, with shape (rectangles, 4)."""
    corners = np.asarray_chkfinite([shape[:2] for shape in shapes], float)
    return corners.reshape(len(shapes), 4)
