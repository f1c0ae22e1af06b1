"""A sweep's folder: the recipes that it began with, and its runs with their figures."""

import json
import math
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import ballgym
from ballgym.envs.settings import Settings
from ballgym.errors import InputError
from ballgym.files import check_format_version
from ballgym.output import claim, claim_file
from ballgym.results import jsonable
from ballgym.sweeps.grid import Job, identity
from ballgym_agents.recipes import SHORT_RUN_STEPS, Recipe, default_recipe, default_steps, is_cheap
from ballgym_agents.runs import RUN_FILES, Run, version_1_defaults

FORMAT_VERSION = 2
RECORD_FILE, RUNS_FOLDER, RESULT_FILE = "sweep.json", "runs", "result.json"
_FINGERPRINT_FILE = "fingerprint.txt"

Files = dict[str, bytes]


def holds_a_sweep(folder: Path) -> bool:
    return (folder / RECORD_FILE).exists() or any(folder.glob(f"{RUNS_FOLDER}/*/{RESULT_FILE}"))


class Store:
    """Knows a run by what its run.json says, and not by the name of its folder."""

    def __init__(self, folder: Path) -> None:
        self._record, self._runs = folder / RECORD_FILE, folder / RUNS_FOLDER
        self._defaults = self._read_defaults()
        self._folders: dict[str, list[Path]] = defaultdict(list)
        self._began_with_version_1 = False
        for path in sorted(self._runs.glob("[!.]*")):
            with suppress(InputError):  # `folder_of` complains, if a job needs this place.
                if (run := Run.read(path)).finished:
                    self._folders[identity(run)].append(path)
                    self._began_with_version_1 |= run.stamp is None

    def defaults(self, algo: str, settings: Settings, steps: int | None) -> tuple[int, Recipe]:
        """The steps and the recipe that the sweep began with, even if ours have changed since."""
        key = f"{algo} {settings.task}" + " short" * (steps is not None and steps < SHORT_RUN_STEPS)
        key += " cheap" * is_cheap(settings.cost) + " range" * isinstance(settings.cost, tuple)
        usual = default_steps(algo, settings.cost)
        ours = {"steps": usual, "recipe": default_recipe(algo, steps or usual, settings.cost)}
        first = version_1_defaults(algo) if self._began_with_version_1 else ours
        kept = self._defaults.setdefault(key, first)
        return kept["steps"], kept["recipe"]

    def keep_defaults(self) -> None:
        _write_json(self._record, defaults=self._defaults)

    def trained(self, job: Job) -> Path | None:
        """The folder of the job's run, if it has been trained on the user's code as that now is."""
        return next((each for each in self._folders[job.identity] if _same_code(each, job)), None)

    def folder_of(self, job: Job) -> Path:
        if trained := self.trained(job):
            return trained
        if (folder := self._runs / job.name).exists():
            raise InputError(
                f"{folder} is damaged, or is no longer the run that the sweep trained; move that "
                "folder away to train it again."
            )
        return folder

    def files(self, job: Job) -> Files:
        """Those of the job's run, and none if it is yet to be trained."""
        paths = (self.folder_of(job) / name for name in RUN_FILES)
        return {path.name: path.read_bytes() for path in paths if path.exists()}

    def figures(self, job: Job) -> dict[str, Any] | None:
        """The stored figures, if they are sound and come from the job's evaluation."""
        result = _read_result(self.folder_of(job))
        asked = {"format_version": FORMAT_VERSION, "evaluation": job.evaluating.facts}
        return result["figures"] if asked.items() <= result.items() else None

    def add(self, job: Job, files: Files, figures: dict[str, Any] | None) -> None:
        """Store a new run's files, and the figures of a new run or an old one."""
        folder = self.folder_of(job)
        if files:
            with claim(self._runs, [folder.name]) as output:
                (draft := output.draft / folder.name).mkdir()
                for name in files.keys() & RUN_FILES:
                    (draft / name).write_bytes(files[name])
                if job.fingerprint:
                    (draft / _FINGERPRINT_FILE).write_bytes(job.fingerprint.encode())
            self._folders[job.identity].append(folder)
        if figures:
            _write_json(folder / RESULT_FILE, evaluation=job.evaluating.facts, figures=figures)

    def _read_defaults(self) -> dict[str, Any]:
        if not self._record.exists():
            return {}
        try:
            record = json.loads(self._record.read_bytes())
            version, tables = record["format_version"], record["defaults"].items()
            defaults = {k: {"steps": v["steps"], "recipe": dict(v["recipe"])} for k, v in tables}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(
                f"{self._record} is damaged, or is no sweep's record; choose another --out."
            ) from None
        check_format_version(version, FORMAT_VERSION)
        # In the first format, one recipe served every cost.
        return defaults | {f"{key} cheap": each for key, each in defaults.items() if version == 1}


def _same_code(folder: Path, job: Job) -> bool:
    if not job.fingerprint:
        return True
    path = folder / _FINGERPRINT_FILE
    if not path.exists() and _figures_repeat(folder, job.run.settings):
        with claim_file(path) as draft:
            draft.write_bytes(job.fingerprint.encode())
    return path.exists() and path.read_bytes().strip() == job.fingerprint.encode()


def _figures_repeat(folder: Path, settings: Settings) -> bool:
    """A run of 0.2.0 has no fingerprint, but its return and its baseline's do as well."""
    try:
        result = _read_result(folder)
        figures, own = result["figures"], result["figures"]["return"]
        stored = {folder: own, figures["baseline"]: own - figures["minus_baseline"]}
        given = {name: result["evaluation"][name] for name in ("episodes", "seed")}
    except (LookupError, TypeError):
        return False
    given |= settings.keywords() | {"task": settings.task}
    found = {agent: ballgym.evaluate(agent, **given).mean_return.mean for agent in stored}
    return all(math.isclose(found[agent], stored[agent], abs_tol=1e-6) for agent in stored)


def _read_result(folder: Path) -> dict[str, Any]:
    """Empty if it is missing or damaged."""
    try:
        result = json.loads((folder / RESULT_FILE).read_bytes())
        version, figures = result["format_version"], dict(result["figures"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}
    check_format_version(version, FORMAT_VERSION)
    return {**result, "figures": figures}


def _write_json(path: Path, **record: Any) -> None:
    text = json.dumps(jsonable({"format_version": FORMAT_VERSION, **record}), indent=2)
    with claim_file(path, overwrite=True) as draft:
        draft.write_text(text + "\n", encoding="utf-8")
