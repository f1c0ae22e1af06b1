"""Stimulus files: one row a stimulus, or one file a scene in Kevin Smith's physicsTable format."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ballgym.catalogue import all_tasks, task_with
from ballgym.errors import InputError, check_choice, check_number, checks_keywords, naming
from ballgym.files import read_toml
from ballgym.physics.streams import Stream
from ballgym.tables.cells import header_key, write_csv
from ballgym.tables.reading import TableSource, read_table
from ballgym.tables.table import Table
from ballgym.tasks.base import Task, TaskLike, get_task, own_stimuli
from ballgym.tasks.stimuli import TEXT, Column, Stimuli, numbers_in

StimuliLike = Stimuli | TableSource

_SLOWEST_LIKELY_SPEED = 20  # So a speed of 1,200 is over a thousand.
# A lab's own words for the columns that have a default.
_BOX = "box|screen|window|win|display|canvas|table|arena|scene|field|court|world|room|frame"
_BOX_SIZE = rf"resolution|^dim(ension)?s$|({_BOX})_?(size|dim|res|len)"
_PATTERNS = {
    "hole_y": r"^(hole|gap|aperture|opening)(_?(y|pos|cent|top|bottom|loc|mid).*)?$",
    "hole_size": r"^(hole|gap|aperture|opening)_?(size|width|height|len|diam|[hw]$)",
    "paddle_size": r"(paddle|^bat|^pad|catcher|racket)_?($|size|len|height|width|half|[hlw]$)",
    "catch_radius": r"(catch|hit|capture)_?(rad|tol|margin|dist|range|zone|r$)|^tolerance$",
    "speed": r"speed|velo|(^|_)(vel|spd)(_|$)|(px|pixels?)_per|geschwindigkeit|vitesse"
    r"|^(ball_?|start_|init(ial)?_)?(v_?[xy0]?|d[xy]|pps)$",
    "radius": r"radius|rayon|diam|durchmesser|^(ball_?)?(r|rad|size)$|ball_?(size|width|height|d$)",
    "width": rf"width|breite|largeur|^(({_BOX})_?)?w$|^({_BOX})_?x$|^x_?max$|^max_x$|{_BOX_SIZE}",
    "height": rf"height|höhe|hauteur|^(({_BOX})_?)?h$|^({_BOX})_?y$|^y_?max$|^max_y$|{_BOX_SIZE}",
    "elasticity": r"restitut|elastic|bounciness|^cor$",
    "visible_s": r"visib|occlu|exposure|disappear|vanish|preview"
    r"|(^|_)(vis|occ|hid(e|den)|shown)(_|$)"
    r"|^(t_?)?(view|show|display|present|observ|watch|motion|stim|ball|cut.?off|freeze)[a-z]*?"
    r"(_?(time|dur|duration|frames)|ing|ation)$|^dur(ation)?$",
}
_UNITS = re.compile(r"(_(in|px|pix|pixels?|s|secs?|seconds|ms|msec|deg|cm|mm))+$")
_OTHER_THINGS = re.compile(
    r"(?<![^_])(feedback|fixation|cue|mask|iti|isi|font|text|line|border|button|cursor|mouse|image"
    r"|video|thumbnail|rating|rated|rank|mean|human|response|typing|reading|weight|seed|colou?r|id"
    r"|index|label|group|bounces?|n|is|has|wall|hole|paddle|catch)(?![^_])"
)

SHARED_FILE = "scenes.toml"
"""Beside the scenes, it says how long the ball is seen in those that do not say so themselves."""

_RED_AND_GREEN, _LONGEST_SEEN_S = [201, 202], 60
_SIDES = {1: "left", 2: "bottom", 3: "right", 4: "top"}
_NOT_SIMULATED = {"AbnormWalls": "a polygon wall", "Occluders": "an occluder", "Paddle": "a paddle"}
_LAYOUT = (
    "Dims is [width, height], Ball is [[x, y], [vx, vy], radius], and each of Walls and Goals "
    "starts with [left, top], [right, bottom]"
)


@checks_keywords
def read_stimuli(
    source: TableSource, columns: Mapping[str, str] | None = None, *, task: TaskLike | None = None
) -> Stimuli:
    """Read and check a stimulus file or DataFrame.

    Args:
        columns: Our column names, mapped to the headers in your file.
        task: By default, the task whose columns the file has.
    """
    return read_task_and_stimuli(source, None if task is None else get_task(task), columns)[1]


def write_stimuli(trials: Stimuli, path: str | PathLike[str]) -> None:
    write_csv(trials.to_frame(), Path(path))


def stimulus_columns(task: Task[Any] | None = None) -> list[str]:
    """The columns that a task's stimulus file can have, or any task's."""
    own = [
        n for each in ([task] if task else all_tasks()) for n in (*each.columns, *each.table.schema)
    ]
    return list(dict.fromkeys(["stimulus", "group", *own]))


def read_task_and_stimuli(
    source: StimuliLike | Mapping[str, Any],
    task: Task[Any] | None,
    columns: Mapping[str, str] | None = None,
) -> tuple[Task[Any], Stimuli]:
    if isinstance(source, Stimuli):
        return own_stimuli(source, task)
    has_walls = task is None or "walls" in task.table.schema
    if isinstance(source, str | PathLike) and has_walls and holds_scenes(Path(source)):
        return own_stimuli(read_scenes(Path(source)), task)
    source = pd.DataFrame(source) if isinstance(source, Mapping) else source
    table = read_table(source, stimulus_columns(task), columns)
    table.require(["stimulus"])
    ours = [name for name in table.known if name in table]
    own = task_with(ours, task, f"{table.source} (with {', '.join(table.headers.values())})")
    table, schema = replace(table, known=stimulus_columns(own)), _schema(own)
    table.refuse(table.labels("stimulus") == "", "stimulus", "is no name; name every stimulus")
    if "group" in table:
        table.refuse(table.labels("group") == "", "group", "is no group; name one in every row")
    together = [name for name, column in schema.items() if column.default is math.nan]
    if any(name in table for name in together):
        table.require(together, f"give both {' and '.join(together)}")
    _refuse_near_headers(table, [n for n, column in schema.items() if column.default is not None])
    cells = {name: _read(table, name, column) for name, column in schema.items() if name in table}
    if "outcome" in cells and own.table.schema:
        cells["outcome"] = _outcomes(table, *own.answer.names[::-1])
    with naming(table.source):
        return own, own.table({"stimulus": table.labels("stimulus"), **cells}).check()


def _schema(task: Task[Any]) -> Mapping[str, Column]:
    """A task that declares none has text wherever the stimuli that it draws do."""
    if task.table.schema:
        return task.table.schema
    drawn = next(iter(task.designs.values())).episodes(Stream(0, "train"), 0, 1).columns()
    words = ["group", *(name for name, each in drawn.items() if each.dtype.kind in "OUT")]
    return {name: Column() for name in task.columns if name not in words} | dict.fromkeys(
        words, TEXT
    )


def _read(table: Table, name: str, column: Column) -> Any:
    if column.is_text:
        return table.labels(name)
    if not column.shape:
        low = _SLOWEST_LIKELY_SPEED if name == "speed" and column.low > 0 else column.low
        return table.complete_numbers(name, (low, column.high))
    cells = [numbers_in(text) for text in table.labels(name)]
    sizes = np.array([len(cell) if np.isfinite(cell).all() else -1 for cell in cells])
    bad, wanted = (
        (sizes != 4, "one") if column.most == 1 else (sizes % 4 > 0, "four numbers for each")
    )
    fix = f"give {column.parts}, with spaces between them and decimal points"
    table.refuse(bad, name, f"is not {wanted} {column.shape}; {fix}")
    return cells


def _outcomes(table: Table, *answers: str) -> Any:
    """What people were shown to happen: an answer or its first letter, or a blank."""
    outcome = np.select([table.is_among("outcome", [x, x[0]]) for x in answers], answers, "")
    unknown = (outcome == "") & (table.labels("outcome") != "")
    table.refuse(unknown, "outcome", f"is no outcome; give {', '.join(answers)} or a blank")
    return outcome


def _refuse_near_headers(table: Table, columns: list[str]) -> None:
    """Refuse numbers under other words for a column that the file lacks."""
    absent = [column for column in columns if column not in table]
    for header, column in product(table.unread(), absent):
        if _resembles(header, column) and any(
            re.match(r"\W*\d", cell) for cell in table.labels(header)
        ):
            raise InputError(
                f"{table.source}: column {header!r} looks like {column}, which would otherwise "
                f"take its default. If it is, in px and seconds, rename it or pass --column "
                f'"{column}={header}"; if not, add a column {column}.'
            )


def _resembles(header: str, column: str) -> bool:
    """Whether a header is `column` in other words, with a unit, or misspelt."""
    key = _UNITS.sub("", header_key(header))
    if any(match[1] not in column.split("_") for match in _OTHER_THINGS.finditer(key)):
        return False
    name = column.removesuffix("_s")
    misspelt = len(key) >= len(name) - 1 and get_close_matches(key, [name], cutoff=0.8)
    return bool(misspelt or re.search(_PATTERNS.get(column, "$^."), key))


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
