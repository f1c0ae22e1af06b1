"""A sweep's config, and the runs that it asks for."""

import glob
import hashlib
import json
import math
import sys
from collections.abc import Callable, Collection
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
from ballgym.envs.settings import ENV_KEYWORDS, Settings, env_keywords
from ballgym.envs.vector import BallVectorEnv
from ballgym.errors import InputError, as_whole, check_choice, check_count, naming
from ballgym.evaluation.running import EPISODES, MAX_EPISODES
from ballgym.files import check_format_version, read_toml
from ballgym.papers.datasets import datasets, load_people
from ballgym.papers.download import DownloadError
from ballgym.parameters import CLASS
from ballgym.physics.model import PRESETS
from ballgym.tasks.base import Task
from ballgym_agents.recipes import HYPERPARAMETERS, Recipe
from ballgym_agents.runs import Run, digest

FORMAT_VERSION = 1
MAX_RUNS = 10_000
_HYPERPARAMETERS = sorted({name for names in HYPERPARAMETERS.values() for name in names})
_KEYS = [*ENV_KEYWORDS, "algo", "steps", "seed", *_HYPERPARAMETERS]
_EVALUATION = ["episodes", "data", "stimuli", *ReadingKeywords.__annotations__]
_PATHS = ("model", "trials", "data", "stimuli")
_LAYERS = ("net_arch", "critic_arch")
_PROBE_EPISODES, _PROBE_SIMULATIONS = 8192, 8

Cell = dict[str, Any]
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
            people = digest(f"{people}{self.people.trials.to_csv()}")
        version = ballgym.__version__
        return {"episodes": self.episodes, "seed": self.seed, "people": people, "ballgym": version}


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
        key = digest(self.identity + self.fingerprint) if self.fingerprint else self.identity
        return f"{run.algo}-{env.observation}-cost{env.cost_range[0]:g}-seed{run.seed}-{key}"


def identity(run: Run) -> str:
    """A digest of all that a policy depends on, the same for a planned run and a stored one."""
    choices: dict[str, Any] = run.choices() | {"steps": run.steps}
    choices["model"].pop("fitted_to", None)  # It changes no policy, and 0.1.0 did not record it.
    if "unstored" in choices["model"]:  # As a class that is no dataclass is, once it has been read.
        choices["model"] = {CLASS: choices["model"]["unstored"]}
    return digest(json.dumps(choices, sort_keys=True, default=repr))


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
    steps = (env.step(np.full(_PROBE_EPISODES, a))[:2] for a in [0] * _PROBE_SIMULATIONS + [1])
    seen = b"".join(np.column_stack(each).astype(np.float16).tobytes() for each in steps)
    return hashlib.sha256(seen).hexdigest()[:12]


def read_jobs(
    path: Path, seed: int, defaults: Defaults, changes: Any = (), own: Collection[str] = ()
) -> list[Job]:
    """Every combination of the grid's values, each checked before any is trained.

    `changes` are to the grid, and `own` names the user's agents, which join its algorithms.
    """
    document = read_toml(path)
    with naming(path):
        check_format_version(document.pop("format_version", 1), FORMAT_VERSION)
        for name, table in document.items():
            if name not in ("grid", "settings", "evaluation") or not isinstance(table, dict):
                raise InputError(f"{name!r} must go under [grid], [settings] or [evaluation].")
        if "grid" not in document:
            raise InputError("there is no [grid] table; add one, such as cost = [0.01, 0.02].")
        evaluation, named = document.get("evaluation", {}), document.get("settings", {})
        for name in evaluation:
            check_choice("a key of [evaluation]", name, _EVALUATION)
        asked = as_whole(evaluation.pop("episodes", EPISODES))
        episodes = check_count("episodes", asked, 2, MAX_EPISODES)

        by_task: dict[Task[Any], Evaluating] = {}
        fingerprints: dict[str, str] = {}
        jobs = []
        for cell in _cells(document["grid"] | dict(changes), named, own):
            run = _plan(_beside(path.parent, cell), defaults, own)
            if (task := run.settings.task) not in by_task:
                wanted = evaluation or (datasets(task) and not named)
                people = _people(task, _beside(path.parent, evaluation)) if wanted else None
                by_task[task] = Evaluating(episodes, seed, people)
            env = str([cell.get(name) for name in ("task", "model", "trials", "observation")])
            if env not in fingerprints:
                fingerprints[env] = _fingerprint(run.settings) if own_parts(run.settings) else ""
            jobs.append(Job(run, by_task[task], _labels(run, cell), fingerprints[env]))
        return list({job.identity: job for job in jobs}.values())


def _people(task: Task[Any], reading: dict[str, Any]) -> People | None:
    try:
        return load_people(task=task, **reading)
    except DownloadError as error:
        if reading:
            raise
        print(f"There will be no likeness to people. {error}", file=sys.stderr)
        return None


def _cells(grid: Cell, named: dict[str, Any], own: Collection[str]) -> list[Cell]:
    """The named settings are one more axis, and their values come before the grid's."""
    axes: dict[str, Any] = {"setting": list(named)} if named else {}
    for name, values in grid.items():
        check_choice("a key of [grid]", name, _KEYS + ["setting"] * bool(named))
        is_axis = isinstance(values, list) and (name not in _LAYERS or list in map(type, values))
        axes[name] = values if is_axis else [values]
    axes["algo"] = [*axes.get("algo", ["ppo"]), *own]
    for setting in axes.get("setting", ()):
        if not isinstance(values := named[check_choice("setting", setting, named)], dict):
            raise InputError(f"the setting {setting!r} must be a table, such as {{cost = 0.02}}.")
        for name in values:
            check_choice(f"a key of the setting {setting!r}", name, _KEYS)
    check_count("the number of runs", math.prod(map(len, axes.values())), 1, MAX_RUNS)
    cells = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
    return [cell | named.get(cell.get("setting", ""), {}) for cell in cells]


def _plan(cell: Cell, defaults: Defaults, own: Collection[str]) -> Run:
    settings = Settings.of(**env_keywords(cell))
    _ = "setting" in cell or settings.single_cost  # A plot against cost has no place for a range.
    algo, seed = check_choice("algo", cell["algo"], [*HYPERPARAMETERS, *own]), cell.get("seed", 0)
    if algo in own:
        return Run(Path(), settings, algo, check_count("seed", seed, 0), 0, {})
    steps = check_count("steps", as_whole(cell["steps"]), 1) if "steps" in cell else None
    usual_steps, recipe = defaults(algo, settings, steps)
    changes = {name: cell[name] for name in cell if name in _HYPERPARAMETERS}
    return Run.plan(settings, changes, algo, steps or usual_steps, seed, recipe)


def _labels(run: Run, cell: Cell) -> Cell:
    """A run's settings, with its model and trials as the config names them."""
    labels = run.settings.to_json() | {"model": "default"}
    labels |= {name: str(cell[name]) for name in ("model", "trials", "setting") if name in cell}
    labels |= {"algo": run.algo, "steps": run.steps or None, "seed": run.seed}
    labels |= {name: run.recipe.get(name) for name in cell if name in _HYPERPARAMETERS}
    return {name: str(each) if isinstance(each, list) else each for name, each in labels.items()}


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
