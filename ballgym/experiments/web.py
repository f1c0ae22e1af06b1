"""The files of a web experiment. Python decides what is shown, and the page plays it back."""

import hashlib
import json
import re
from dataclasses import fields
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import jinja2
import numpy as np

from ballgym.data.sittings import SITTING_VERSION
from ballgym.errors import InputError
from ballgym.experiments.plan import Plan
from ballgym.results import jsonable
from ballgym.tasks.procedure import KEYS

JSPSYCH_VERSION = "8.3.0"
JSPSYCH_SCRIPT = "dist/index.browser.min.js"
JSPSYCH_ADDRESS = f"https://unpkg.com/jspsych@{JSPSYCH_VERSION}/{JSPSYCH_SCRIPT}"
# The browser runs the downloaded script only if it has this hash.
_JSPSYCH_INTEGRITY = "sha384-PPMNzYQfqrWFhrOxhpwxXmKK+LDH//fBCLsvA/JIRHOfiuOcZ2j8wJhqo87V4R4B"
DATAPIPE_API = "https://pipe.jspsych.org/api/"
PAGE, SCRIPT, JSPSYCH = "index.html", "experiment.js", "jspsych.js"

LISTS = 240
"""So many orders of trials are drawn. Most Latin squares go into it evenly."""

_MOST_STIMULI, _MOST_TRIALS = 10_000, 1000


def page_data(plan: Plan, links: dict[str, Any]) -> dict[str, Any]:
    """The procedure, the trials and their orders, with the site's `links`."""
    study = plan.study
    if len(study.stimuli) > _MOST_STIMULI or study.most_trials > _MOST_TRIALS:
        raise InputError(
            f"There are {len(study.stimuli):,} stimuli, and {study.most_trials:,} trials a person; "
            f"a page takes {_MOST_STIMULI:,} and {_MOST_TRIALS:,}. Give fewer, or --length."
        )
    lists, parts, rows = [], [], set()
    for number in range(LISTS):
        order, swaps, own = plan.schedule(number)
        # The keys change with every second list, and cross with a Latin square of 2, 4 or 8.
        keys = KEYS[::-1] if (number // 2 + number // 8) % 2 else KEYS
        swapped = "".join(map(str, swaps.astype(int)))
        lists.append({"order": order, "swaps": swapped, "keys": keys, "prompt": plan.prompt(keys)})
        parts.append([part._asdict() for part in own])
        rows.update(order.tolist())
    columns = jsonable(study.stimuli.to_frame())
    told = (f.name for f in fields(plan.procedure) if f.name not in ("controls", "published"))
    data = links | {
        "consent": study.consent,
        "procedure": {name: getattr(plan.procedure, name) for name in told} | {"codes": plan.codes},
        "colours": [choice.colour for choice in plan.choices],
        "parts": parts[: len(study.orders)],
        "trials": {row: _trial(plan, row, columns) for row in sorted(rows)},
        "lists": lists,
        "format_version": SITTING_VERSION,
        "datapipe_api": links["datapipe"] and DATAPIPE_API,
    }
    text = json.dumps(data, default=lambda array: array.tolist(), allow_nan=False)
    # A browser resumes a sitting only of the very same experiment.
    return {"id": hashlib.sha256(text.encode()).hexdigest()[:16], **json.loads(text)}


def _trial(plan: Plan, row: int, columns: list[dict[str, Any]]) -> dict[str, Any]:
    trial = plan.trial(row)
    scene = {field.name: getattr(trial.scene, field.name) for field in fields(trial.scene)}
    scene |= {"hidden_s": trial.scene.hidden_s, "end_s": trial.scene.end_s, "times": None}
    return {name: getattr(trial, name) for name in ("stimulus", "phase", "right", "extras")} | {
        "scene": scene | {"path": np.round(scene["path"], 2), "clock": trial.scene.clock.round(5)},
        "columns": json.dumps(columns[row]) if trial.phase == "test" else None,
    }


def page_files(data: dict[str, Any], jspsych: str | PathLike[str] | None) -> dict[str, bytes]:
    """Each file's contents, by name."""
    folder = files(__package__) / "page"
    # As one file, the scripts arrive whole or not at all.
    scripts = sorted((each for each in folder.iterdir() if each.name.endswith(".js")), key=str)
    contents = {SCRIPT: b"\n".join(each.read_bytes() for each in scripts)}
    source = {"jspsych": JSPSYCH_ADDRESS, "integrity": _JSPSYCH_INTEGRITY}
    if jspsych is not None:
        contents[JSPSYCH], source = _local_jspsych(Path(jspsych)), {"jspsych": JSPSYCH}
    template = jinja2.Template((folder / PAGE).read_text("utf-8"), autoescape=True)
    return contents | {PAGE: template.render(source, plan=data).encode()}


def _local_jspsych(path: Path) -> bytes:
    places = (path, path / JSPSYCH_SCRIPT, path / "jspsych.js", path / "dist/jspsych.js")
    script = next((each.read_bytes() for each in places if each.is_file()), b"")
    if b"jsPsychModule" not in script or not re.search(rb'"8\.\d+\.\d+"', script):
        raise InputError(
            f"jspsych is {str(path)!r}, which is not jsPsych 8 for browsers; run `npm install "
            f"jspsych@{JSPSYCH_VERSION}`, and give the folder node_modules/jspsych."
        )
    return script


def check_address(name: str, address: str | None) -> str | None:
    """A web address, or a path on the page's own server. Any other kind could run as a script."""
    if address is None:
        return None
    try:
        parts = urlsplit(address)
        whole = parts.scheme in ("http", "https") and bool(parts.hostname)
    except ValueError:
        whole = False
    if not (whole or re.match(r"\.{0,2}/(?![/\\])", address)) or re.search(r"\s", address):
        raise InputError(
            f"{name} is {address!r}; give an address that starts with https://, or with ./ for "
            "one beside the page."
        )
    return address
