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
from ballgym.sweeps import suite
from ballgym.sweeps.config import HYPERPARAMETER_KEYS, Cell, SweepConfig, read_config
from ballgym.sweeps.jobs import EvaluationPlan, Job
from ballgym.sweeps.own_code import fingerprint
from ballgym.tasks.base import Task
from ballgym_agents.hyperparameters import HYPERPARAMETERS, Recipe
from ballgym_agents.recipes import why_cannot_play
from ballgym_agents.runs import Run

Defaults = Callable[[str, Settings, int | None], tuple[int, Recipe]]
"""Gives the default steps and recipe for an algorithm, an env, and any steps that are asked for."""

_RECIPE_BUDGET = "recipe"
"""The value of `steps` that stands for the default steps of each algorithm in each env."""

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
    is_suite = suite.is_suite(path, changes or {})
    plans: dict[Task[Any], EvaluationPlan] = {}
    returns_only = EvaluationPlan(config.episodes, seed, people=None)
    fingerprints: dict[str, str] = {}
    jobs: dict[tuple[str, object], Job] = {}
    with naming(path):
        for cell in config.cells:
            algo = check_choice("algo", cell["algo"], [*HYPERPARAMETERS, *learners])
            settings = _read_settings(config.resolve_paths(cell))
            obstacle = None if algo in learners else _find_obstacle(algo, settings, is_suite)
            run = _plan_run(cell, settings, defaults, obstacle)

            task = settings.task
            if settings.scenes > 1:  # There are no people's data with several scenes.
                plan = returns_only
            elif task in plans:
                plan = plans[task]
            else:
                plan = EvaluationPlan(config.episodes, seed, _load_people(config, task))
                plans[task] = plan
            env_key = str([cell.get(key) for key in _FINGERPRINT_KEYS])
            if env_key not in fingerprints:
                fingerprints[env_key] = fingerprint(settings)

            labels = _labels(run, cell)
            if is_suite:
                labels["budget"] = _read_steps(cell) or _RECIPE_BUDGET
                labels["suite_version"] = suite.VERSION
            job = Job(run, plan, labels, fingerprints[env_key], obstacle)
            # One run serves two budgets of the suite if a recipe's own steps are one of them.
            jobs[job.identity, labels.get("budget")] = job

        obstacles = [job.obstacle for job in jobs.values()]
        if all(obstacles) and not is_suite:
            raise InputError(obstacles[0])
    return list(jobs.values())


def _read_settings(cell: Cell) -> Settings:
    settings = Settings.of(**env_keywords(cell))
    if isinstance(settings.cost, tuple) and "setting" not in cell:
        # A plot against cost has no place for a range.
        raise InputError(
            f"cost is the range {settings.cost}; give one cost, or put the range in [settings]."
        )
    return settings


def _read_steps(cell: Cell) -> int | None:
    """Return the steps that a cell asks for, or None if it leaves them to the recipe."""
    steps = cell.get("steps", _RECIPE_BUDGET)
    return None if steps == _RECIPE_BUDGET else check_count("steps", as_whole(steps), 1)


def _find_obstacle(algo: str, settings: Settings, is_suite: bool) -> str | None:
    """Return why a built-in algorithm does not play in an env, or None if it does."""
    obstacle = why_cannot_play(algo, settings)
    if obstacle is None and is_suite:
        return suite.why_left_open(settings)
    return obstacle


def _plan_run(cell: Cell, settings: Settings, defaults: Defaults, obstacle: str | None) -> Run:
    """Return the run that a cell asks for. That of a user's learner has a budget and no recipe."""
    algo = cell["algo"]
    seed = check_count("seed", cell.get("seed", 0), 0)
    steps = _read_steps(cell)
    if algo not in HYPERPARAMETERS:
        ppo_steps, _ = defaults("ppo", settings, None)
        return Run(Path(), settings, algo, seed, steps or ppo_steps, recipe={})

    changes = {key: value for key, value in cell.items() if key in HYPERPARAMETER_KEYS}
    if obstacle:
        return Run(Path(), settings, algo, seed, steps or 0, recipe=changes)
    default_steps, recipe = defaults(algo, settings, steps)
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
