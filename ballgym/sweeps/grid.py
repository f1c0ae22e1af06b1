"""Turning a config's cells into jobs, each of which is checked before any is trained."""

import sys
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from ballgym.data.people import People
from ballgym.envs.settings import Settings, env_keywords
from ballgym.errors import InputError, as_whole, check_choice, check_count, naming
from ballgym.papers.datasets import datasets, load_people
from ballgym.papers.download import DownloadError
from ballgym.sweeps.config import HYPERPARAMETER_KEYS, Cell, SweepConfig, read_config
from ballgym.sweeps.jobs import EvaluationPlan, Job
from ballgym.sweeps.own_code import fingerprint
from ballgym.tasks.base import Task
from ballgym_agents.hyperparameters import HYPERPARAMETERS, Recipe
from ballgym_agents.runs import Run

Defaults = Callable[[str, Settings, int | None], tuple[int, Recipe]]
"""Gives the default steps and recipe for an algorithm, an env, and any steps that are asked for."""

_FINGERPRINT_KEYS = ("task", "model", "trials", "observation")


def read_jobs(
    path: Path,
    seed: int,
    defaults: Defaults,
    changes: Mapping[str, Any] | None = None,
    learners: Collection[str] = (),
) -> list[Job]:
    """Return a job for each distinct run that a config asks for.

    Args:
        seed: The seed of the episodes on which the runs are evaluated.
        changes: Values that replace those of the grid.
        learners: The names of the user's learners, which join the grid's algorithms.
    """
    config = read_config(path, changes or {}, learners)
    plans: dict[Task[Any], EvaluationPlan] = {}
    returns_only = EvaluationPlan(config.episodes, seed, people=None)
    fingerprints: dict[str, str] = {}
    jobs: dict[str, Job] = {}
    with naming(path):
        for cell in config.cells:
            run = _plan_run(config.resolve_paths(cell), defaults, learners)
            task = run.settings.task
            if run.settings.scenes > 1:  # There are no people's data with several scenes.
                plan = returns_only
            elif task in plans:
                plan = plans[task]
            else:
                plan = EvaluationPlan(config.episodes, seed, _load_people(config, task))
                plans[task] = plan
            env_key = str([cell.get(key) for key in _FINGERPRINT_KEYS])
            if env_key not in fingerprints:
                fingerprints[env_key] = fingerprint(run.settings)
            job = Job(run, plan, _labels(run, cell), fingerprints[env_key])
            jobs[job.identity] = job
    return list(jobs.values())


def _plan_run(cell: Cell, defaults: Defaults, learners: Collection[str]) -> Run:
    """Return the run that a cell asks for. That of a user's learner has no steps and no recipe."""
    settings = Settings.of(**env_keywords(cell))
    if isinstance(settings.cost, tuple) and "setting" not in cell:
        # A plot against cost has no place for a range.
        raise InputError(
            f"cost is the range {settings.cost}; give one cost, or put the range in [settings]."
        )
    algo = check_choice("algo", cell["algo"], [*HYPERPARAMETERS, *learners])
    seed = check_count("seed", cell.get("seed", 0), 0)
    if algo in learners:
        return Run(Path(), settings, algo, seed, steps=0, recipe={})

    steps = check_count("steps", as_whole(cell["steps"]), 1) if "steps" in cell else None
    default_steps, recipe = defaults(algo, settings, steps)
    changes = {key: value for key, value in cell.items() if key in HYPERPARAMETER_KEYS}
    return Run.plan(settings, changes, algo, steps or default_steps, seed, recipe)


def _load_people(config: SweepConfig, task: Task[Any]) -> People | None:
    """Return the people that the config names or, if it names none, any that the task has."""
    if config.people:
        return load_people(task=task, **config.resolve_paths(config.people))
    if config.has_named_settings or not datasets(task):
        return None
    try:
        return load_people(task=task)
    except DownloadError as error:
        print(f"There will be no likeness to people. {error}", file=sys.stderr)
        return None


def _labels(run: Run, cell: Cell) -> dict[str, Any]:
    """Return a run's settings as cells of a table, with names and paths as the config has them."""
    settings = run.settings
    labels = settings.to_json()
    labels |= {"model": "default", "scenes": settings.scenes, "aim": settings.aim}
    for key in ("model", "trials", "setting"):
        if key in cell:
            labels[key] = str(cell[key])
    labels |= {"algo": run.algo, "steps": run.steps or None, "seed": run.seed}
    labels |= {key: run.recipe.get(key) for key in cell if key in HYPERPARAMETER_KEYS}
    return {key: str(value) if isinstance(value, list) else value for key, value in labels.items()}
