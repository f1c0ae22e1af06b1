"""A sweep's folder: the recipes that it began with, and its runs with their figures."""

import json
import math
from collections import defaultdict
from pathlib import Path
from typing import Any

from ballgym.atomic import write_atomically
from ballgym.commands.evaluate import evaluate
from ballgym.envs.settings import Settings
from ballgym.errors import InputError
from ballgym.sweeps import records
from ballgym.sweeps.jobs import Job, run_identity
from ballgym_agents.hyperparameters import Recipe
from ballgym_agents.recipes import default_recipe, default_steps, run_traits
from ballgym_agents.runs import RECORD_FILE, RUN_FILES, Run, version_1_defaults

_RUNS_FOLDER = "runs"
_FINGERPRINT_FILE = "fingerprint.txt"
_FIRST_FORMAT_TO_COUNT_TUNING = 3

Files = dict[str, bytes]
"""The contents of a run's files, by name."""


def holds_a_sweep(folder: Path) -> bool:
    """Return whether a sweep of any release has been run in `folder`."""
    if (folder / records.SWEEP_FILE).exists():
        return True
    return any(folder.glob(f"{_RUNS_FOLDER}/*/{records.RESULT_FILE}"))


class Store:
    """The runs in a sweep's folder. Each is known by its `run.json`, and not by its name."""

    def __init__(self, folder: Path) -> None:
        self._sweep_file = folder / records.SWEEP_FILE
        self._runs_folder = folder / _RUNS_FOLDER
        self._defaults = records.read_defaults(self._sweep_file)
        self._folders_by_identity: dict[str, list[Path]] = defaultdict(list)
        self._has_version_1_runs = False
        for run_folder in sorted(self._runs_folder.glob("[!.]*")):
            try:
                run = Run.read(run_folder)
            except InputError:
                continue  # `folder_of` complains if a job needs this folder.
            if run.finished:
                self._folders_by_identity[run_identity(run)].append(run_folder)
                self._has_version_1_runs |= run.stamp is None

    def defaults(self, algo: str, settings: Settings, steps: int | None) -> tuple[int, Recipe]:
        """Return the default steps and recipe that the sweep began with, for this kind of run.

        They hold even after an upgrade, so that the sweep's runs can be compared.
        """
        usual_steps = default_steps(algo, settings)
        steps = steps or usual_steps
        kind = " ".join([algo, settings.task.name, *run_traits(steps, settings)])
        if kind not in self._defaults:
            if self._has_version_1_runs:
                self._defaults[kind] = version_1_defaults(algo)
            else:
                recipe = default_recipe(algo, steps, settings)
                self._defaults[kind] = {"steps": usual_steps, "recipe": recipe}
        return self._defaults[kind]["steps"], self._defaults[kind]["recipe"]

    def save_defaults(self) -> None:
        """Write every default that has been asked for to `sweep.json`."""
        records.write_record(self._sweep_file, defaults=self._defaults)

    def find_trained(self, job: Job) -> Path | None:
        """Return the folder of the job's run, if it was trained on the user's code as it is now."""
        for run_folder in self._folders_by_identity[job.identity]:
            if _has_same_code(run_folder, job):
                return run_folder
        return None

    def folder_of(self, job: Job) -> Path:
        """Return the folder that holds the job's run, or that will hold it."""
        trained = self.find_trained(job)
        if trained:
            return trained
        run_folder = self._runs_folder / job.name
        if run_folder.exists():
            raise InputError(
                f"{run_folder} is damaged, or is no longer the run that the sweep trained; move "
                "that folder away to train it again."
            )
        return run_folder

    def files(self, job: Job) -> Files:
        """Return the files of the job's run. There are none if it is yet to be trained."""
        run_folder = self.folder_of(job)
        paths = [run_folder / name for name in RUN_FILES]
        return {path.name: path.read_bytes() for path in paths if path.exists()}

    def figures(self, job: Job) -> dict[str, Any] | None:
        """Return the job's stored figures, or None if it must be evaluated."""
        result = records.read_result(self.folder_of(job))
        if result.get("format_version") != records.FORMAT_VERSION:
            return None
        if result.get("evaluation") != job.evaluation.record:
            return None
        return dict(result["figures"])

    def steps_taken(self, job: Job) -> int | None:
        """Return all the env steps of the job's stored run, or None if some went uncounted."""
        record = json.loads((self.folder_of(job) / RECORD_FILE).read_bytes())
        counts_tuning = record["format_version"] >= _FIRST_FORMAT_TO_COUNT_TUNING
        if job.run.recipe.get("tune_stopping") and not counts_tuning:
            return None
        return int(record["steps_done"])

    def add_run(self, job: Job, files: Files) -> None:
        """Store a newly trained run. Its folder appears whole or not at all."""
        run_folder = self.folder_of(job)
        with write_atomically(run_folder) as draft:
            draft.mkdir()
            for name in files.keys() & RUN_FILES:
                (draft / name).write_bytes(files[name])
            if job.fingerprint:
                (draft / _FINGERPRINT_FILE).write_bytes(job.fingerprint.encode())
        self._folders_by_identity[job.identity].append(run_folder)

    def add_figures(self, job: Job, figures: dict[str, Any]) -> None:
        """Store the figures of a run that has been stored."""
        path = self.folder_of(job) / records.RESULT_FILE
        records.write_record(path, evaluation=job.evaluation.record, figures=figures)


def _has_same_code(run_folder: Path, job: Job) -> bool:
    """Return whether a stored run was trained on user's code that acts as the job's does."""
    if not job.fingerprint:
        return True
    path = run_folder / _FINGERPRINT_FILE
    if path.exists():
        return path.read_bytes().strip() == job.fingerprint.encode()
    # A run of 0.2.0 has no fingerprint. It is given one if its stored returns can be repeated.
    if not _returns_repeat(run_folder, job.run.settings):
        return False
    with write_atomically(path) as draft:
        draft.write_bytes(job.fingerprint.encode())
    return True


def _returns_repeat(run_folder: Path, settings: Settings) -> bool:
    """Return whether a run and its baseline still earn what is stored, under these settings."""
    result = records.read_result(run_folder)
    try:
        figures = result["figures"]
        stored_returns = {
            run_folder: figures["return"],
            figures["baseline"]: figures["return"] - figures["minus_baseline"],
        }
        episodes = result["evaluation"]["episodes"]
        seed = result["evaluation"]["seed"]
    except (LookupError, TypeError):
        return False
    for agent, stored in stored_returns.items():
        evaluation = evaluate(
            agent, episodes=episodes, seed=seed, task=settings.task, **settings.keywords()
        )
        if not math.isclose(evaluation.mean_return.mean, stored, abs_tol=1e-6):
            return False
    return True
