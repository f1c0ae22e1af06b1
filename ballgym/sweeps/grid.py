"""A sweep's config, and the runs that it asks for."""

import hashlib
import inspect
import json
import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import ballgym
from ballgym.data.datasets import load_people
from ballgym.data.people import People
from ballgym.envs.settings import Settings
from ballgym.errors import InputError, check_choice, check_count
from ballgym.files import check_format_version, read_toml
from ballgym.physics.model import PRESETS
from ballgym.scoring.evaluation import EPISODES, MAX_EPISODES
from ballgym.tasks.registry import all_tasks
from ballgym_agents.recipes import HYPERPARAMETERS, Recipe, check_recipe
from ballgym_agents.runs import Run

FORMAT_VERSION = 1
MAX_RUNS = 10_000
_ENV = tuple(field.name for field in fields(Settings))
_TRAINING = ("algo", "steps", "seed")
_HYPERPARAMETERS = sorted({name for names in HYPERPARAMETERS.values() for name in names})
_LAYERS = ("net_arch", "critic_arch")
_EVALUATION = ("episodes", *(n for n in inspect.signature(load_people).parameters if n != "task"))
# The keys that take a path, each with the names that it takes too.
_NAMES: dict[str, Collection[str]] = {
    "model": PRESETS,
    "trials": [name for task in all_tasks() for name in task.designs],
    "data": [name for task in all_tasks() for name in task.datasets],
    "stimuli": [name for task in all_tasks() for name in task.datasets],
}

Defaults = Callable[[str, Settings], tuple[int, Recipe]]
"""Gives the steps and the recipe of an algorithm, where the config leaves them open."""


@dataclass(frozen=True)
class Exam:
    """How every run of a task is evaluated."""

    episodes: int
    seed: int
    people: People

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Stored figures are used again only if these are the same."""
        trials = "" if self.people.responses is None else self.people.responses.to_csv()
        people = _digest(self.people.fingerprint + trials)
        version = ballgym.__version__
        return {"episodes": self.episodes, "seed": self.seed, "people": people, "ballgym": version}


@dataclass(frozen=True)
class Job:
    """A planned run, its exam and its `labels` in the table. It reaches a worker with no paths."""

    run: Run
    exam: Exam
    labels: dict[str, Any]

    @cached_property
    def identity(self) -> str:
        return identity(self.run)

    @property
    def name(self) -> str:
        """Of the folder, if the run has none yet."""
        run, env = self.run, self.run.settings
        return f"{run.algo}-{env.observation}-cost{env.cost:g}-seed{run.seed}-{self.identity}"


def identity(run: Run) -> str:
    """A digest of all that a policy depends on, the same for a planned run and a stored one."""
    return _digest(json.dumps(run.choices() | {"steps": run.steps}, sort_keys=True))


def read_jobs(path: Path, evaluation_seed: int, defaults: Defaults) -> list[Job]:
    """Every combination of the grid's values, each checked before any is trained."""
    document = read_toml(path)
    try:
        check_format_version(document.pop("format_version", 1), FORMAT_VERSION)
        for name, table in document.items():
            if name not in ("grid", "evaluation") or not isinstance(table, dict):
                raise InputError(f"{name!r} must go under [grid] or [evaluation].")
        if "grid" not in document:
            raise InputError("there is no [grid] table; add one, such as cost = [0.01, 0.02].")
        evaluation = document.get("evaluation", {})
        for name in evaluation:
            check_choice("a key of [evaluation]", name, _EVALUATION)
        episodes = check_count(
            "episodes", _whole(evaluation.pop("episodes", EPISODES)), 2, MAX_EPISODES
        )

        exams: dict[str, Exam] = {}
        jobs = []
        for cell in _cells(document["grid"]):
            run = _plan(_beside(path.parent, cell), defaults)
            if (task := run.settings.task.name) not in exams:
                people = load_people(task=task, **_beside(path.parent, evaluation))
                exams[task] = Exam(episodes, evaluation_seed, people)
            jobs.append(Job(run, exams[task], _labels(run, cell)))
        return list({job.identity: job for job in jobs}.values())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _cells(grid: dict[str, Any]) -> list[dict[str, Any]]:
    axes = {}
    for name, values in grid.items():
        check_choice("a key of [grid]", name, [*_ENV, *_TRAINING, *_HYPERPARAMETERS])
        is_axis = isinstance(values, list) and not (
            name in _LAYERS and list not in map(type, values)
        )
        axes[name] = values if is_axis else [values]
    check_count("the number of runs", math.prod(map(len, axes.values())), 1, MAX_RUNS)
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _plan(cell: dict[str, Any], defaults: Defaults) -> Run:
    settings = Settings.of(**{name: cell[name] for name in cell if name in _ENV})
    algo = check_choice("algo", cell.get("algo", "ppo"), HYPERPARAMETERS)
    steps, recipe = defaults(algo, settings)
    changes = {name: cell[name] for name in cell if name in _HYPERPARAMETERS}
    return Run(
        Path(),
        settings,
        algo,
        seed=check_count("seed", cell.get("seed", 0), 0, 2**32 - 1),
        steps=check_count("steps", _whole(cell.get("steps", steps)), 1),
        recipe=check_recipe(algo, recipe | changes),
    )


def _labels(run: Run, cell: dict[str, Any]) -> dict[str, Any]:
    """A run's settings, with its model and trials as the config names them."""
    labels = run.settings.to_json() | {"model": "default"}
    labels |= {name: str(cell[name]) for name in ("model", "trials") if name in cell}
    labels |= {name: getattr(run, name) for name in _TRAINING}
    changed = {name: run.recipe[name] for name in cell if name in _HYPERPARAMETERS}
    return labels | {name: str(v) if name in _LAYERS else v for name, v in changed.items()}


def _beside(folder: Path, values: dict[str, Any]) -> dict[str, Any]:
    """The same values, with paths and patterns taken from the config's folder."""

    def place(name: str, value: Any) -> Any:
        if name in _NAMES and isinstance(value, list):
            return [place(name, each) for each in value]
        is_path = isinstance(value, str) and value not in _NAMES.get(name, [value])
        return str(folder / value) if is_path else value

    return {name: place(name, value) for name, value in values.items()}


def _whole(value: object) -> object:
    """TOML reads 1e6 as a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
