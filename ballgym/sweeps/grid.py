"""A sweep's config, and the runs that it asks for."""

import hashlib
import json
import math
from collections.abc import Collection
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.commands.evaluate import EPISODES
from ballgym.data.datasets import load_people
from ballgym.data.people import People
from ballgym.data.tables.writing import csv_text
from ballgym.envs.settings import ENV_IDS, Settings
from ballgym.errors import InputError, check_choice, check_count
from ballgym.files import check_format_version, read_toml
from ballgym.physics.model import PRESETS
from ballgym.scoring.evaluation import MAX_EPISODES
from ballgym.tasks.box.designs import DESIGNS
from ballgym.tasks.box.trial_set import TrialSet
from ballgym.tasks.hole import hamrick2015
from ballgym_agents.recipes import RECIPES
from ballgym_agents.runs import settings_to_json
from ballgym_agents.training import check_training

FORMAT_VERSION = 1
MAX_RUNS = 10_000
_TRAINING = {"algo": "ppo", "steps": None, "seed": 0}
_AXES = (*(field.name for field in fields(Settings)), *_TRAINING)
_EVALUATION = ("episodes", "data", "stimuli", "columns", "missing", "answers", "where", "far_out")
# The keys that take a path, each with the names that it takes too.
_NAMES: dict[str, Collection[str]] = {
    "model": PRESETS,
    "trials": DESIGNS,
    "data": DESIGNS,
    "stimuli": [hamrick2015.NAME],
}


@dataclass(frozen=True)
class Job:
    """Everything that one run's result depends on. It travels to a worker whole, with no paths."""

    labels: dict[str, Any]
    settings: Settings
    algo: str
    steps: int
    seed: int
    episodes: int
    evaluation_seed: int
    people: People

    @cached_property
    def name(self) -> str:
        """A name that any change to the job, or to the contents of its files, changes too."""
        plain_facts = [
            ENV_IDS[self.settings.task],
            settings_to_json(self.settings),
            RECIPES[self.algo].options,
            self.people.fingerprint,
            [self.algo, self.steps, self.seed, self.episodes, self.evaluation_seed],
        ]
        digest = hashlib.sha256(json.dumps(plain_facts, sort_keys=True).encode())
        if isinstance(trials := self.settings.trials, TrialSet):
            digest.update(csv_text(pd.DataFrame(trials.columns())).encode())
        words = (
            self.algo,
            self.settings.observation,
            f"cost{self.settings.cost:g}",
            f"seed{self.seed}",
        )
        return "-".join([*words, digest.hexdigest()[:12]])


def read_jobs(path: Path, evaluation_seed: int) -> list[Job]:
    """Every combination of the grid's values, each checked before any is trained."""
    document = read_toml(path)
    try:
        check_format_version(document.pop("format_version", 1), FORMAT_VERSION)
        for name, table in document.items():
            if name not in ("grid", "evaluation") or not isinstance(table, dict):
                raise InputError(f"{name!r} must go under [grid] or [evaluation].")
        if "grid" not in document:
            raise InputError("there is no [grid] table; add one, such as cost = [0.01, 0.02].")
        return _jobs(document["grid"], document.get("evaluation", {}), path.parent, evaluation_seed)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _jobs(grid: dict[str, Any], evaluation: dict[str, Any], folder: Path, seed: int) -> list[Job]:
    def beside_config(values: dict[str, Any]) -> dict[str, Any]:
        files = {
            k: folder / v
            for k, v in values.items()
            if isinstance(v, str) and v not in _NAMES.get(k, [v])
        }
        return values | {name: path for name, path in files.items() if path.exists()}

    for name in grid:
        check_choice("a key of [grid]", name, _AXES)
    for name in evaluation:
        check_choice("a key of [evaluation]", name, _EVALUATION)
    axes = {name: values if isinstance(values, list) else [values] for name, values in grid.items()}
    check_count("the number of runs", math.prod(map(len, axes.values())), 1, MAX_RUNS)
    episodes = check_count("episodes", evaluation.pop("episodes", EPISODES), 2, MAX_EPISODES)

    people: dict[str, People] = {}
    jobs = {}
    for values in product(*axes.values()):
        cell = _TRAINING | dict(zip(axes, values, strict=True))
        if isinstance(cell["steps"], float) and cell["steps"].is_integer():  # As in 1e6.
            cell["steps"] = int(cell["steps"])
        algo, steps, training_seed = check_training(*(cell.pop(name) for name in _TRAINING))
        settings = Settings.of(**beside_config(cell))
        if settings.task not in people:
            people[settings.task] = load_people(task=settings.task, **beside_config(evaluation))
        labels = settings_to_json(settings) | {"model": cell.get("model", "default")}
        labels |= {
            "trials": cell.get("trials", labels["trials"]),
            "algo": algo,
            "steps": steps,
            "seed": training_seed,
        }
        job = Job(
            labels, settings, algo, steps, training_seed, episodes, seed, people[settings.task]
        )
        jobs[job.name] = job
    return list(jobs.values())
