"""Writing an experiment that runs in a browser."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.data.folders import STIMULI_FILE
from ballgym.errors import InputError, checks_keywords
from ballgym.experiments.counterbalancing import LISTS
from ballgym.experiments.page_data import page_data
from ballgym.experiments.page_files import (
    JSPSYCH_ADDRESS,
    JSPSYCH_FILE,
    PAGE_FILE,
    SCRIPT_FILE,
    page_files,
)
from ballgym.experiments.plan import StudyPlan
from ballgym.experiments.study import load_study
from ballgym.output import claim
from ballgym.results import Block, Result, TableBlock
from ballgym.stimulus_file import StimuliLike, write_stimuli
from ballgym.tasks.registry import TaskLike

DATAPIPE_API = "https://pipe.jspsych.org/api/"
FILES = (PAGE_FILE, SCRIPT_FILE, JSPSYCH_FILE, STIMULI_FILE)

# Any other kind of address, such as javascript:..., could run as a script.
_ADDRESS = re.compile(
    r"""
    (
        https?://(\w|\[[\da-f:]+\])  # A web address, whose host is a name or an IP address,
        | \.{0,2}/(?![/\\])          # or a path on the page's own server.
    )\S*
    """,
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True, repr=False)
class Experiment(Result):
    """A web experiment that has been written.

    Attributes:
        page: The file to open or to serve.
        facts: What the page does, such as its number of trials and where its data go.
    """

    page: Path
    facts: dict[str, Any]

    @property
    def blocks(self) -> list[Block]:
        facts = self.facts
        if facts["datapipe"]:
            destination = f"DataPipe, where you must set {LISTS} conditions"
        else:
            destination = facts["upload"] or "a download"
        rows = [
            ("task", facts["task"]),
            ("stimuli", str(facts["stimuli"])),
            ("conditions", ", ".join(facts["conditions"]) or "none"),
            ("trials a person", str(facts["trials_a_person"])),
            ("scored trials", str(facts["scored_trials"])),
            ("consent", "asked" if facts["consent"] else "not asked: pass --consent FILE"),
            ("upload", f"JATOS if it is there, or else {destination}"),
            ("completion", facts["completion"] or "no link"),
            ("jspsych", facts["jspsych"]),
        ]
        table = pd.DataFrame(rows, columns=["", " "])  # The table has no headers.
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
    _check_address("upload", upload)
    _check_address("completion", completion)
    addresses = {"upload": upload, "datapipe": datapipe, "completion": completion}
    loaded = load_study(
        study, stimuli, task=task, consent=consent, length=length, practice=practice, seed=seed
    )

    with claim(out, FILES, overwrite=overwrite) as output:
        datapipe_api = None if datapipe is None else DATAPIPE_API
        data = page_data(StudyPlan(loaded), addresses | {"datapipe_api": datapipe_api})
        for name, contents in page_files(data, jspsych).items():
            (output.draft / name).write_bytes(contents)
        write_stimuli(loaded.stimuli, output.draft / STIMULI_FILE)

    facts = {
        "task": loaded.task.name,
        "stimuli": len(loaded.stimuli),
        "conditions": [block.condition for block in loaded.blocks if block.condition],
        "trials_a_person": max(len(trial_list["order"]) for trial_list in data["lists"]),
        "scored_trials": loaded.most_trials,
        "consent": bool(loaded.consent),
        **addresses,
        "jspsych": JSPSYCH_FILE if jspsych else JSPSYCH_ADDRESS,
    }
    return Experiment(Path(out, PAGE_FILE), facts)


def _check_address(name: str, address: str | None) -> None:
    if address is not None and not _ADDRESS.fullmatch(address):
        raise InputError(
            f"{name} is {address!r}; give an address that starts with https://, or with ./ for "
            "one beside the page."
        )
