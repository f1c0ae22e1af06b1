"""Writing an experiment that runs in a browser."""

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.data.folders import STIMULI_FILE
from ballgym.data.stimulus_file import StimuliLike, write_stimuli
from ballgym.errors import InputError, checks_keywords
from ballgym.experiments import web
from ballgym.experiments.plan import Plan
from ballgym.experiments.study_file import load_study
from ballgym.output import claim
from ballgym.results import Block, Result, TableBlock
from ballgym.tasks.registry import TaskLike

FILES = (web.PAGE, web.SCRIPT, web.JSPSYCH, STIMULI_FILE)


@dataclass(frozen=True, repr=False)
class Experiment(Result):
    """Where the page is, and the `facts` of what it does."""

    page: Path
    facts: dict[str, Any]

    @property
    def blocks(self) -> list[Block]:
        words = dict(self.facts)
        if words.pop("datapipe"):
            words["upload"] = f"DataPipe, where you must set {web.LISTS} conditions"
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
    links = {
        "upload": web.check_address("upload", upload),
        "datapipe": datapipe,
        "completion": web.check_address("completion", completion),
    }
    own = load_study(
        study, stimuli, task=task, consent=consent, length=length, practice=practice, seed=seed
    )
    with claim(out, FILES, overwrite=overwrite) as output:
        data = web.page_data(Plan(own), links)
        for name, contents in web.page_files(data, jspsych).items():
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
        "jspsych": web.JSPSYCH if jspsych else web.JSPSYCH_ADDRESS,
    }
    return Experiment(Path(out, web.PAGE), facts)
