"""A sweep's config, and the runs that it asks for."""

import glob
import hashlib
import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import ballgym
from ballgym.data.datasets import READING_KEYWORDS, load_people
from ballgym.data.people import People
from ballgym.envs.settings import ENV_KEYWORDS, Settings
from ballgym.errors import InputError, as_whole, check_choice, check_count
from ballgym.files import check_format_version, read_toml
from ballgym.physics.model import PRESETS
from ballgym.scoring.evaluation import EPISODES, MAX_EPISODES
from ballgym.tasks.base import Task
from ballgym.tasks.registry import all_tasks
from ballgym_agents.recipes import HYPERPARAMETERS, Recipe, check_recipe
from ballgym_agents.runs import Run

FORMAT_VERSION = 1
MAX_RUNS = 10_000
_TRAINING = ("algo", "steps", "seed")
_HYPERPARAMETERS = sorted({name for names in HYPERPARAMETERS.values() for name in names})
_PATHS = ("model", "trials", "data", "stimuli")
_LAYERS = ("net_arch", "critic_arch")

Defaults = Callable[[str, Settings, int | None], tuple[int, Recipe]]
"""Gives the steps and the recipe of an algorithm, where the config leaves them open."""


@dataclass(frozen=True)
class Exam:
    """How every run of a task is evaluated. `people` is None if the task has no data."""

    episodes: int
    seed: int
    people: People | None

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Stored figures are used again only if these are the same."""
        people = self.people and self.people.fingerprint
        if self.people and self.people.trials is not None:
            people = _digest(f"{people}{self.people.trials.to_csv()}")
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
    choices: dict[str, Any] = run.choices() | {"steps": run.steps}
    choices["model"].pop("fitted_to", None)  # It changes no policy, and 0.1.0 did not record it.
    return _digest(json.dumps(choices, sort_keys=True, default=repr))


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
            check_choice("a key of [evaluation]", name, ["episodes", *READING_KEYWORDS])
        episodes = check_count(
            "episodes", as_whole(evaluation.pop("episodes", EPISODES)), 2, MAX_EPISODES
        )

        exams: dict[Task[Any], Exam] = {}
        jobs = []
        for cell in _cells(document["grid"]):
            run = _plan(_beside(path.parent, cell), defaults)
            if (task := run.settings.task) not in exams:
                reading = _beside(path.parent, evaluation)
                people = load_people(task=task, **reading) if reading or task.datasets else None
                exams[task] = Exam(episodes, evaluation_seed, people)
            jobs.append(Job(run, exams[task], _labels(run, cell)))
        return list({job.identity: job for job in jobs}.values())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _cells(grid: dict[str, Any]) -> list[dict[str, Any]]:
    axes = {}
    for name, values in grid.items():
        check_choice("a key of [grid]", name, [*ENV_KEYWORDS, *_TRAINING, *_HYPERPARAMETERS])
        is_axis = isinstance(values, list) and not (
            name in _LAYERS and list not in map(type, values)
        )
        axes[name] = values if is_axis else [values]
    check_count("the number of runs", math.prod(map(len, axes.values())), 1, MAX_RUNS)
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _plan(cell: dict[str, Any], defaults: Defaults) -> Run:
    settings = Settings.of(**{name: cell[name] for name in cell if name in ENV_KEYWORDS})
    _ = settings.single_cost  # A run is evaluated at its own cost, so a range is refused.
    algo = check_choice("algo", cell.get("algo", "ppo"), HYPERPARAMETERS)
    steps = check_count("steps", as_whole(cell["steps"]), 1) if "steps" in cell else None
    usual_steps, recipe = defaults(algo, settings, steps)
    changes = {name: cell[name] for name in cell if name in _HYPERPARAMETERS}
    return Run(
        Path(),
        settings,
        algo,
        seed=check_count("seed", cell.get("seed", 0), 0, 2**32 - 1),
        steps=steps or usual_steps,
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

    names = {*PRESETS, *(name for task in all_tasks() for name in (*task.designs, *task.datasets))}

    def place(value: Any) -> Any:
        if isinstance(value, list):
            return [place(each) for each in value]
        if not isinstance(value, str) or value in names:
            return value
        pattern = str(Path(glob.escape(str(folder)), value))
        if (folder / value).exists():
            return str(folder / value)
        return pattern if glob.glob(pattern, recursive=True) else value  # noqa: PTH207

    return values | {name: place(values[name]) for name in _PATHS if name in values}


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
