"""A training run's folder: `model.zip`, `run.json`, `learning_curve.csv`, and any stimuli."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from ballgym.envs.settings import Settings
from ballgym.errors import InputError, check_count, check_number
from ballgym.files import check_format_version
from ballgym.results import Block, Result, TableBlock
from ballgym.tables.cells import csv_text
from ballgym.tasks.base import get_task
from ballgym.tasks.stimuli import Design
from ballgym_agents.recipes import Recipe, check_recipe, default_recipe, default_steps

FORMAT_VERSION = 2
MODEL_FILE, RECORD_FILE, CURVE_FILE = "model.zip", "run.json", "learning_curve.csv"
STIMULI_FILE = "training_stimuli.csv"
RUN_FILES = (RECORD_FILE, MODEL_FILE, CURVE_FILE, STIMULI_FILE)
CURVE_COLUMNS = ["steps", "return", "accuracy", "simulations"]
STAMP, SHIFT = "ballgym_run", "ballgym_shift"
"""Attributes of a run's zip: its `stamp`, and what tuning added to the output for "simulate"."""

_LIBRARIES = ("ballgym", "gymnasium", "stable-baselines3", "torch", "numba", "numpy")


@dataclass(frozen=True, repr=False)
class Run(Result):
    """What `run.json` records. `steps_done` falls short of `steps` if the run was interrupted."""

    folder: Path
    settings: Settings
    algo: str
    seed: int
    steps: int
    recipe: Recipe
    steps_done: int = 0
    seconds: float = 0.0
    resumed_at: tuple[int, ...] = ()
    stamp: str | None = None
    """A digest of how the run began, which tells its zip from any other run's."""

    @classmethod
    def plan(
        cls,
        settings: Settings,
        changes: Mapping[str, Any],
        algo: str = "ppo",
        steps: int | None = None,
        seed: int = 0,
        recipe: Mapping[str, Any] | None = None,
    ) -> "Run":
        """A run that is yet to be trained and given a folder. `changes` are to its recipe."""
        steps = check_count(
            "steps", default_steps(algo, settings.cost) if steps is None else steps, 1
        )
        recipe = default_recipe(algo, steps, settings.cost) if recipe is None else recipe
        seed = check_count("seed", seed, 0, 2**32 - 1)
        run = cls(Path(), settings, algo, seed, steps, check_recipe(algo, {**recipe, **changes}))
        return replace(run, stamp=digest(json.dumps(run.choices())))

    @classmethod
    def read(cls, folder: str | Path) -> "Run":
        folder = Path(folder)
        path = folder / RECORD_FILE
        try:
            record = json.loads(path.read_text(encoding="utf-8-sig"))
            check_format_version(record["format_version"], FORMAT_VERSION)
            env = record["env"]
            drawn = env["trials"] in get_task(env["task"]).designs
            trials = env["trials"] if drawn else folder / STIMULI_FILE
            settings = Settings.of(**env | {"model": dict(env["model"]), "trials": trials})
            algo = record["algo"]
            trained = version_1_defaults(algo) if record["format_version"] == 1 else record
            return cls(
                folder,
                settings,
                algo,
                check_count("seed", record["seed"], 0),
                check_count("steps", record["steps"], 1),
                check_recipe(algo, trained["recipe"]),
                check_count("steps_done", record["steps_done"], 0),
                check_number("seconds", record["seconds"], 0),
                tuple(record.get("resumed_at", ())),
                record.get("stamp"),
            )
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{folder} is not a training run, since its {RECORD_FILE} is missing or damaged "
                f"({type(error).__name__}); give a folder that `train` wrote, or an SB3 zip."
            ) from None

    @property
    def finished(self) -> bool:
        return self.steps_done >= self.steps

    @property
    def description(self) -> str:
        """Such as "PPO", or "PPO, unfinished: 40% trained"."""
        share = f", unfinished: {100 * self.steps_done // self.steps}% trained"
        return self.algo.upper() + ("" if self.finished else share)

    @property
    def blocks(self) -> list[Block]:
        facts = {"seed": self.seed, "steps": self.steps_done, **self.settings.to_json()}
        del facts["model"]
        table = pd.DataFrame([{name: str(value) for name, value in facts.items()}])
        return [TableBlock("run", f"{self.folder}: {self.description}", table)]

    def learning_curve(self) -> pd.DataFrame:
        """`return`, `accuracy` and `simulations` of the exploring policy, against `steps`."""
        path = self.folder / CURVE_FILE
        if not path.exists():
            return pd.DataFrame(columns=CURVE_COLUMNS, dtype=float)
        try:
            return pd.read_csv(path, dtype=float)[CURVE_COLUMNS].astype({"steps": int})
        except (ValueError, KeyError):
            raise InputError(
                f"{path} is empty or damaged; put it back, or delete it to go on without a curve."
            ) from None

    def choices(self) -> dict[str, Any]:
        """All that the policy depends on but the steps, by name, in values that can be compared."""
        env = self.settings.to_json()
        if not isinstance(trials := self.settings.trials, Design):
            env["trials"] = csv_text(trials.to_frame())
        return {"algo": self.algo, "seed": self.seed, **env, **self.recipe}

    def to_json(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "algo": self.algo,
            "seed": self.seed,
            "steps": self.steps,
            "steps_done": self.steps_done,
            "finished": self.finished,
            "seconds": round(self.seconds, 1),
            "resumed_at": list(self.resumed_at),
            "stamp": self.stamp,
            "recipe": self.recipe,
            "env": self.settings.to_json(),
            "versions": versions(),
        }


def version_1_defaults(algo: str) -> Any:
    """The `steps` and the `recipe` that runs and sweeps of that format had, and do not record."""
    return json.loads(Path(__file__).with_name("version_1_defaults.json").read_bytes())[algo]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def versions() -> dict[str, str]:
    return {library: version(library) for library in _LIBRARIES}
