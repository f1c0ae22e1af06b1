"""A sweep's config, and the runs that it asks for."""

import glob
import hashlib
import json
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import ballgym
from ballgym.catalogue import all_tasks
from ballgym.commands.inputs import ReadingKeywords
from ballgym.data.people import People
from ballgym.envs.settings import ENV_KEYWORDS, Settings
from ballgym.envs.vector import BallVectorEnv
from ballgym.errors import InputError, as_whole, check_choice, check_count
from ballgym.files import check_format_version, read_toml
from ballgym.papers.datasets import datasets, load_people
from ballgym.papers.download import DownloadError
from ballgym.parameters import CLASS
from ballgym.physics.model import PRESETS
from ballgym.scoring.evaluation import EPISODES, MAX_EPISODES
from ballgym.tasks.base import Task
from ballgym_agents.recipes import HYPERPARAMETERS, Recipe, check_recipe
from ballgym_agents.runs import Run

FORMAT_VERSION = 1
_FIGURES_VERSION = 2  # Of what a run's figures mean. Older ones are worked out again.
MAX_RUNS = 10_000
_TRAINING = ("algo", "steps", "seed")
_HYPERPARAMETERS = sorted({name for names in HYPERPARAMETERS.values() for name in names})
_PATHS = ("model", "trials", "data", "stimuli")
_LAYERS = ("net_arch", "critic_arch")
_PROBE_EPISODES, _PROBE_SIMULATIONS = 8192, 8

Defaults = Callable[[str, Settings, int | None], tuple[int, Recipe]]
"""Gives the steps and the recipe of an algorithm, where the config leaves them open."""


@dataclass(frozen=True)
class Evaluating:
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
        versions = {"ballgym": ballgym.__version__, "figures": _FIGURES_VERSION}
        return {"episodes": self.episodes, "seed": self.seed, "people": people, **versions}


@dataclass(frozen=True)
class Job:
    """A planned run, with its `labels` in the table. It reaches a worker with no paths.

    If the user's code is part of its env, `fingerprint` is a digest of what that code does.
    """

    run: Run
    evaluating: Evaluating
    labels: dict[str, Any]
    fingerprint: str

    @cached_property
    def identity(self) -> str:
        return identity(self.run)

    @property
    def name(self) -> str:
        """Of the folder, if the run has none yet."""
        run, env = self.run, self.run.settings
        digest = _digest(self.identity + self.fingerprint) if self.fingerprint else self.identity
        return f"{run.algo}-{env.observation}-cost{env.cost:g}-seed{run.seed}-{digest}"


def identity(run: Run) -> str:
    """A digest of all that a policy depends on, the same for a planned run and a stored one."""
    choices: dict[str, Any] = run.choices() | {"steps": run.steps}
    choices["model"].pop("fitted_to", None)  # It changes no policy, and 0.1.0 did not record it.
    if "unstored" in choices["model"]:  # As a class that is no dataclass is, once it has been read.
        choices["model"] = {CLASS: choices["model"]["unstored"]}
    return _digest(json.dumps(choices, sort_keys=True, default=repr))


def own_parts(settings: Settings) -> list[object]:
    """The task and the models, as far as they are the user's."""
    parts = settings.task, settings.task.default_model, settings.model
    return [each for each in parts if not type(each).__module__.startswith("ballgym.")]


def _fingerprint(settings: Settings) -> str:
    """Seeded episodes show an edit wherever it was made: in a class, a module or a data file."""
    costs = {"cost": 0, "bounce_cost": 0.01, "time_cost": 0.1}  # So that rewards show both.
    keywords: Any = settings.keywords() | costs | {"max_simulations": _PROBE_SIMULATIONS}
    env = BallVectorEnv(_PROBE_EPISODES, task=settings.task, **keywords)
    env.reset(seed=0)
    digest = hashlib.sha256()
    for action in [0] * _PROBE_SIMULATIONS + [1]:
        observations, rewards, *_ = env.step(np.full(_PROBE_EPISODES, action))
        digest.update(np.column_stack([observations, rewards]).astype(np.float16).tobytes())
    return digest.hexdigest()[:12]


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
            check_choice(
                "a key of [evaluation]",
                name,
                ["episodes", "data", "stimuli", *ReadingKeywords.__annotations__],
            )
        episodes = check_count(
            "episodes", as_whole(evaluation.pop("episodes", EPISODES)), 2, MAX_EPISODES
        )

        by_task: dict[Task[Any], Evaluating] = {}
        fingerprints: dict[str, str] = {}
        jobs = []
        for cell in _cells(document["grid"]):
            run = _plan(_beside(path.parent, cell), defaults)
            if (task := run.settings.task) not in by_task:
                people = _people(task, _beside(path.parent, evaluation))
                by_task[task] = Evaluating(episodes, evaluation_seed, people)
            env = str([cell.get(name) for name in ("task", "model", "trials", "observation")])
            if env not in fingerprints:
                fingerprints[env] = _fingerprint(run.settings) if own_parts(run.settings) else ""
            jobs.append(Job(run, by_task[task], _labels(run, cell), fingerprints[env]))
        return list({job.identity: job for job in jobs}.values())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _people(task: Task[Any], reading: dict[str, Any]) -> People | None:
    try:
        return load_people(task=task, **reading) if reading or datasets(task) else None
    except DownloadError as error:
        if reading:
            raise
        print(f"There will be no likeness to people. {error}", file=sys.stderr)
        return None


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

    names = {*PRESETS, *(name for task in all_tasks() for name in (*task.designs, *datasets(task)))}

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
