"""A training run: its plan, its progress, and the files in its folder."""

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
from ballgym.tables.writing import csv_text
from ballgym.tasks.registry import get_task
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents.hyperparameters import Recipe, check_algo, check_recipe
from ballgym_agents.recipes import default_recipe, default_steps, why_cannot_play

FORMAT_VERSION = 3

RECORD_FILE = "run.json"
MODEL_FILE = "model.zip"
CURVE_FILE = "learning_curve.csv"
STIMULI_FILE = "training_stimuli.csv"
RUN_FILES = (RECORD_FILE, MODEL_FILE, CURVE_FILE, STIMULI_FILE)
CURVE_COLUMNS = ["steps", "return", "accuracy", "simulations"]

STAMP = "ballgym_run"
"""The attribute of a run's SB3 model that holds the run's stamp."""
SHIFT = "ballgym_shift"
"""The attribute that holds what tuning added to each of the actor's outputs for "simulate"."""

_LIBRARIES = ("ballgym", "gymnasium", "stable-baselines3", "torch", "numba", "numpy")


@dataclass(frozen=True, repr=False)
class Run(Result):
    """A training run, as its `run.json` records it.

    Attributes:
        folder: The folder that holds its files.
        settings: The settings of the env in which it is trained.
        algo: "ppo", "a2c" or "dqn".
        seed: The seed of its network and its episodes.
        steps: The number of env steps that it is to take.
        recipe: Its hyper-parameters.
        steps_done: The env steps that it has taken, which are fewer if it was interrupted.
        seconds: The time that those took.
        resumed_at: The steps that were done at each time that it was resumed.
        stamp: A digest of how the run began, which tells its zip from any other run's.
    """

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
        """Return a run that is yet to be given a folder and trained.

        `steps` and `recipe` default to those for this algorithm and env. `changes` replace values
        of the recipe.
        """
        obstacle = why_cannot_play(check_algo(algo), settings)
        if obstacle:
            raise InputError(obstacle)
        if steps is None:
            steps = default_steps(algo, settings)
        steps = check_count("steps", steps, 1)
        if recipe is None:
            recipe = default_recipe(algo, steps, settings)
        run = cls(
            folder=Path(),
            settings=settings,
            algo=algo,
            seed=check_count("seed", seed, 0, 2**32 - 1),
            steps=steps,
            recipe=check_recipe(algo, {**recipe, **changes}),
        )
        if settings.aim and run.recipe.get("tune_stopping"):
            raise InputError(
                "tune_stopping shifts a choice among a few actions, and with aim=True the action "
                "is continuous; leave it out."
            )
        if settings.scenes > 1 and run.recipe.get("share_layers") is False:
            raise InputError(
                "share_layers is false, and with several scenes the layers are always shared; "
                "leave it out."
            )
        return replace(run, stamp=digest(json.dumps(run.choices())))

    @classmethod
    def read(cls, folder: str | Path) -> "Run":
        """Return the run in a folder that `train` wrote."""
        folder = Path(folder)
        path = folder / RECORD_FILE
        try:
            return cls._from_record(folder, json.loads(path.read_text(encoding="utf-8-sig")))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{folder} is not a training run, since its {RECORD_FILE} is missing or damaged "
                f"({type(error).__name__}); give a folder that `train` wrote, or an SB3 zip."
            ) from None

    @classmethod
    def _from_record(cls, folder: Path, record: dict[str, Any]) -> "Run":
        check_format_version(record["format_version"], FORMAT_VERSION)
        env = dict(record["env"])
        env["model"] = dict(env["model"])  # A damaged record must not name a file to be read.
        if env["trials"] not in get_task(env["task"]).designs:
            env["trials"] = folder / STIMULI_FILE
        algo = record["algo"]
        if record["format_version"] == 1:
            recipe = version_1_defaults(algo)["recipe"]
        else:
            recipe = record["recipe"]
        return cls(
            folder=folder,
            settings=Settings.of(**env),
            algo=algo,
            seed=check_count("seed", record["seed"], 0),
            steps=check_count("steps", record["steps"], 1),
            recipe=check_recipe(algo, recipe),
            steps_done=check_count("steps_done", record["steps_done"], 0),
            seconds=check_number("seconds", record["seconds"], 0),
            resumed_at=tuple(record.get("resumed_at", ())),
            stamp=record.get("stamp"),
        )

    @property
    def finished(self) -> bool:
        """Whether it has taken all its steps."""
        return self.steps_done >= self.steps

    @property
    def description(self) -> str:
        """Its algorithm and any lack of progress, such as "PPO, unfinished: 40% trained"."""
        if self.finished:
            return self.algo.upper()
        return f"{self.algo.upper()}, unfinished: {100 * self.steps_done // self.steps}% trained"

    @property
    def blocks(self) -> list[Block]:
        """The table that it is printed as."""
        facts = {"seed": self.seed, "steps": self.steps_done, **self.settings.to_json()}
        del facts["model"]
        table = pd.DataFrame([{name: str(value) for name, value in facts.items()}])
        return [TableBlock("run", f"{self.folder}: {self.description}", table)]

    def learning_curve(self) -> pd.DataFrame:
        """Return the exploring policy's `return`, `accuracy` and `simulations`, by `steps`."""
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
        """Return all that the policy depends on but the steps, in values that can be compared."""
        env = self.settings.to_json()
        if isinstance(self.settings.trials, Stimuli):
            env["trials"] = csv_text(self.settings.trials.to_frame())
        return {"algo": self.algo, "seed": self.seed, **env, **self.recipe}

    def to_json(self) -> dict[str, Any]:
        """Return the contents of `run.json`."""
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
    """Return the `steps` and `recipe` that runs and sweeps of format 1 had, and do not record."""
    path = Path(__file__).with_name("version_1_defaults.json")
    return json.loads(path.read_bytes())[algo]


def digest(text: str) -> str:
    """Return a short hash of a text."""
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def versions() -> dict[str, str]:
    """Return the installed version of each library on which a result depends."""
    return {library: version(library) for library in _LIBRARIES}
