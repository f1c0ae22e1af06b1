"""Scenes in the JSON format of Kevin Smith's physicsTable, one file each."""

import json
import math
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ballgym.arrays import Floats
from ballgym.errors import InputError
from ballgym.tasks.red_green.checks import check_wall_count
from ballgym.tasks.red_green.stimuli import DEFAULTS, RedGreenStimuli, padded

_RED_GOAL, _GREEN_GOAL = 201, 202
_SIDES = {1: "left", 2: "bottom", 3: "right", 4: "top"}
_NOT_SIMULATED = {"AbnormWalls": "a polygon wall", "Occluders": "an occluder", "Paddle": "a paddle"}
_LAYOUT = (
    "Dims is [width, height], Ball is [[x, y], [vx, vy], radius], and each of Walls and Goals "
    "starts with [left, top], [right, bottom]"
)


def read_scenes(
    path: str | PathLike[str], *, visible_s: float = DEFAULTS["visible_s"]
) -> RedGreenStimuli:
    """Read and check a physicsTable scene, or a folder of them.

    A scene is named by its `Name`, or by its file's if the `Name`s do not tell all scenes apart.

    Args:
        path: A JSON file, or a folder of them.
        visible_s: How long the ball is seen to move, in scenes with no `visible_s` of their own.
    """
    path = Path(path)
    documents = dict(_documents(path))
    if not documents:
        raise InputError(
            f"{path} holds no physicsTable scene; give a JSON file or a folder of them."
        )
    names = [str(document.get("Name") or "").strip() for document in documents.values()]
    if "" in names or len(set(names)) < len(names):
        names = [file.stem for file in documents]

    rows, scenes = [], []
    for name, (file, document) in zip(names, documents.items(), strict=True):
        try:
            if feature := next(_not_simulated(document), None):
                raise InputError(f"it has {feature}, which ballgym does not simulate; change that.")
            check_wall_count(name, len(document["Walls"]))
            rows.append(_numbers(document, visible_s))
            scenes.append(_rectangles(document))
        except InputError as error:
            raise InputError(f"{file}: {error}") from None
        except KeyError as error:
            raise InputError(f"{file} has no {error.args[0]}; {_LAYOUT}.") from None
        except (TypeError, ValueError, IndexError, OverflowError):
            raise InputError(
                f"{file} is not laid out as a physicsTable scene; {_LAYOUT}."
            ) from None
    numbers = {column: [row[column] for row in rows] for column in rows[0]}
    try:
        return RedGreenStimuli.of(np.array(names, object), numbers, padded(scenes), {}).check()
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def holds_scenes(path: Path) -> bool:
    return any("Dims" in document or "Ball" in document for _, document in _documents(path))


def _documents(path: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    """The JSON objects at a path. A list, such as an index of the scenes, is passed over."""
    for file in sorted(path.glob("[!.]*")) if path.is_dir() else [path]:
        if file.suffix.lower() == ".json" and file.is_file():
            try:
                document = json.loads(file.read_bytes())
            except (ValueError, RecursionError) as error:
                raise InputError(f"{file} is not JSON: {error}.") from None
            if isinstance(document, dict):
                yield file, document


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


def _numbers(document: dict[str, Any], visible_s: float) -> dict[str, float]:
    (x, y), (vx, vy), radius, *_ = document["Ball"]
    width, height = document["Dims"]
    numbers = {
        "start_x": x,
        "start_y": y,
        "heading_deg": math.degrees(math.atan2(vy, vx)),
        "speed": math.hypot(vx, vy),
        "visible_s": document.get("visible_s", visible_s),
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
