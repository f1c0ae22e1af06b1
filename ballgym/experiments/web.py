"""An experiment that runs in a browser. Python decides what is shown, and the page plays it."""

import hashlib
import json
import re
from dataclasses import dataclass, fields
from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from ballgym.data.folders import STIMULI_FILE
from ballgym.data.participants import SITTING_VERSION
from ballgym.errors import InputError, checks_keywords
from ballgym.experiments.plan import Plan
from ballgym.experiments.study import load_study
from ballgym.output import claim
from ballgym.results import Block, Result, TableBlock, jsonable
from ballgym.stimulus_file import StimuliLike, write_stimuli
from ballgym.tasks.base import TaskLike
from ballgym.tasks.scene import KEYS

JSPSYCH_VERSION = "8.3.0"
JSPSYCH_SCRIPT = "dist/index.browser.min.js"
JSPSYCH_ADDRESS = f"https://unpkg.com/jspsych@{JSPSYCH_VERSION}/{JSPSYCH_SCRIPT}"
# The browser runs the downloaded script only if it has this hash.
_JSPSYCH_INTEGRITY = "sha384-PPMNzYQfqrWFhrOxhpwxXmKK+LDH//fBCLsvA/JIRHOfiuOcZ2j8wJhqo87V4R4B"
DATAPIPE_API = "https://pipe.jspsych.org/api/"
PAGE, SCRIPT, JSPSYCH = "index.html", "experiment.js", "jspsych.js"

LISTS = 240
"""So many orders of trials are drawn. Most Latin squares go into it evenly."""

FILES = (PAGE, SCRIPT, JSPSYCH, STIMULI_FILE)
_MOST_STIMULI, _MOST_TRIALS = 10_000, 1000
# A web address, or a path on the page's own server. Any other kind could run as a script.
_ADDRESS = re.compile(r"(https?://(\w|\[[\da-f:]+\])|\.{0,2}/(?![/\\]))\S*", re.IGNORECASE)


@dataclass(frozen=True, repr=False)
class Experiment(Result):
    """Where the page is, and the `facts` of what it does."""

    page: Path
    facts: dict[str, Any]

    @property
    def blocks(self) -> list[Block]:
        words = dict(self.facts)
        if words.pop("datapipe"):
            words["upload"] = f"DataPipe, where you must set {LISTS} conditions"
        words |= {
            "conditions": ", ".join(self.facts["conditions"]) or "none",
            "consent": "asked" if self.facts["consent"] else "not asked: pass --consent FILE",
            "upload": f"JATOS if it is there, or else {words['upload'] or 'a download'}",
            "completion": self.facts["completion"] or "no link",
        }
        table = pd.DataFrame(
            {"": [n.replace("_", " ") for n in words], " ": map(str, words.values())}
        )
        return [TableBlock("experiment", f"The experiment is at {self.page}", table)]

    def to_json(self) -> dict[str, Any]:
        return {"page": str(self.page), **self.facts}


@checks_keywords
def experiment(
    out: str | PathLike[str],
    stimuli: StimuliLike | None = None,
    *,
    study: str | PathLike[str] | None = None,
    task: TaskLike | None = None,
    consent: str | PathLike[str] | None = None,
    upload: str | None = None,
    datapipe: str | None = None,
    completion: str | None = None,
    jspsych: str | PathLike[str] | None = None,
    length: int | None = None,
    practice: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Experiment:
    """Write a static web experiment into the folder `out`.

    Args:
        stimuli: A stimulus file or DataFrame. By default, the stimuli of the task's own data.
        study: A study file, which names the stimuli and the blocks.
        task: By default, the task whose columns the stimuli have.
        consent: A plain text file, which people must agree to before anything is recorded.
        upload: The address to which the data are posted, where there is no JATOS.
        datapipe: The ID of a DataPipe experiment, which takes the data in place of `upload`.
        completion: The address of the link that ends the study, such as Prolific's.
        jspsych: A local copy of jsPsych 8, to serve beside the page in place of its CDN's.
        length: The most trials to score a person on. By default there is one of each trajectory.
        practice: How many trials come first, and are not scored. By default there are 7.
        seed: Decides the orders of trials.
    """
    if datapipe is not None and (upload or not re.fullmatch(r"[\w-]+", str(datapipe))):
        raise InputError(f"datapipe is {datapipe!r}; give the experiment's ID, and no --upload.")
    links = {"upload": upload, "datapipe": datapipe, "completion": completion}
    for name in ("upload", "completion"):
        if (address := links[name]) is not None and not _ADDRESS.fullmatch(address):
            raise InputError(
                f"{name} is {address!r}; give an address that starts with https://, or with ./ for "
                "one beside the page."
            )
    own = load_study(
        study, stimuli, task=task, consent=consent, length=length, practice=practice, seed=seed
    )
    with claim(out, FILES, overwrite=overwrite) as output:
        data = page_data(Plan(own), links)
        for name, contents in page_files(data, jspsych).items():
            (output.draft / name).write_bytes(contents)
        write_stimuli(own.stimuli, output.draft / STIMULI_FILE)
    facts = {
        "task": own.task.name,
        "stimuli": len(own.stimuli),
        "conditions": [block.condition for block in own.blocks if block.condition],
        "trials_a_person": max(len(each["order"]) for each in data["lists"]),
        "scored_trials": own.most_trials,
        "consent": bool(own.consent),
        **links,
        "jspsych": JSPSYCH if jspsych else JSPSYCH_ADDRESS,
    }
    return Experiment(Path(out, PAGE), facts)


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
        keys = KEYS[::-1] if study.swaps_keys(number) else KEYS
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
