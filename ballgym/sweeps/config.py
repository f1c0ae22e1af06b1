"""Reading a sweep's TOML file, and expanding its grid into one cell for each run."""

import glob
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from ballgym.commands.inputs import ReadingKeywords
from ballgym.envs.settings import ENV_KEYWORDS
from ballgym.errors import InputError, as_whole, check_choice, check_count, naming
from ballgym.evaluation.running import EPISODES, MAX_EPISODES
from ballgym.files import check_format_version, read_toml
from ballgym.papers.datasets import datasets
from ballgym.tasks.models import PRESETS
from ballgym.tasks.registry import all_tasks
from ballgym_agents.hyperparameters import HYPERPARAMETERS

FORMAT_VERSION = 1
MAX_RUNS = 10_000

HYPERPARAMETER_KEYS = sorted({name for names in HYPERPARAMETERS.values() for name in names})
_RUN_KEYS = [*ENV_KEYWORDS, "algo", "steps", "seed", *HYPERPARAMETER_KEYS]
_EVALUATION_KEYS = ["episodes", "data", "stimuli", *ReadingKeywords.__annotations__]
_PATH_KEYS = ("model", "trials", "data", "stimuli")
_LAYER_KEYS = ("net_arch", "critic_arch")

Cell = dict[str, Any]
"""One combination of the grid's values, by key."""


@dataclass(frozen=True)
class SweepConfig:
    """What a config asks for.

    Attributes:
        folder: The folder of the file, to which its paths are relative.
        cells: A cell for each run, with the values as the file gives them.
        has_named_settings: Whether the file has a `[settings]` table.
        episodes: The number of episodes on which each run is evaluated.
        people: The arguments of `load_people` that the file gives.
    """

    folder: Path
    cells: list[Cell]
    has_named_settings: bool
    episodes: int
    people: dict[str, Any]

    def resolve_paths(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Return a copy of `values` whose paths and patterns start from the config's folder."""
        resolved = dict(values)
        for key in values.keys() & _PATH_KEYS:
            resolved[key] = _resolve_path(self.folder, values[key])
        return resolved


def read_config(path: Path, changes: Mapping[str, Any], learners: Collection[str]) -> SweepConfig:
    """Read a config, and check its keys.

    Args:
        changes: Values that replace those of the grid.
        learners: The names of the user's learners, which join the grid's algorithms.
    """
    document = read_toml(path)
    with naming(path):
        check_format_version(document.pop("format_version", 1), FORMAT_VERSION)
        for name, table in document.items():
            if name not in ("grid", "settings", "evaluation") or not isinstance(table, dict):
                raise InputError(f"{name!r} must go under [grid], [settings] or [evaluation].")
        if "grid" not in document:
            raise InputError("there is no [grid] table; add one, such as cost = [0.01, 0.02].")

        evaluation = document.get("evaluation", {})
        for key in evaluation:
            check_choice("a key of [evaluation]", key, _EVALUATION_KEYS)
        episodes = as_whole(evaluation.pop("episodes", EPISODES))

        named_settings = document.get("settings", {})
        axes = _axes(document["grid"] | dict(changes), named_settings)
        axes["algo"] = [*axes.get("algo", ["ppo"]), *learners]
        return SweepConfig(
            folder=path.parent,
            cells=_cells(axes, named_settings),
            has_named_settings=bool(named_settings),
            episodes=check_count("episodes", episodes, 2, MAX_EPISODES),
            people=evaluation,
        )


def _axes(grid: Mapping[str, Any], named_settings: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Return the list of values for each key. The names of the settings are one more axis."""
    axes: dict[str, list[Any]] = {}
    allowed_keys = _RUN_KEYS
    if named_settings:
        axes["setting"] = list(named_settings)
        allowed_keys = [*_RUN_KEYS, "setting"]
    for key, value in grid.items():
        check_choice("a key of [grid]", key, allowed_keys)
        axes[key] = value if _is_axis(key, value) else [value]
    return axes


def _is_axis(key: str, value: object) -> bool:
    """Return whether a grid's value lists alternatives, and is not one network's layer sizes."""
    if not isinstance(value, list):
        return False
    return key not in _LAYER_KEYS or any(isinstance(item, list) for item in value)


def _cells(axes: Mapping[str, list[Any]], named_settings: Mapping[str, Any]) -> list[Cell]:
    """Return every combination of the axes. A named setting's values replace the grid's."""
    for name in axes.get("setting", ()):
        setting = named_settings[check_choice("setting", name, named_settings)]
        if not isinstance(setting, dict):
            raise InputError(f"the setting {name!r} must be a table, such as {{cost = 0.02}}.")
        for key in setting:
            check_choice(f"a key of the setting {name!r}", key, _RUN_KEYS)
    run_count = math.prod(len(values) for values in axes.values())
    check_count("the number of runs", run_count, 1, MAX_RUNS)

    cells = []
    for combination in product(*axes.values()):
        cell = dict(zip(axes, combination, strict=True))
        if "setting" in cell:
            cell |= named_settings[cell["setting"]]
        cells.append(cell)
    return cells


def _resolve_path(folder: Path, value: Any) -> Any:
    """Return the path or pattern within `folder` that `value` names, or else `value` itself."""
    if isinstance(value, list):
        return [_resolve_path(folder, item) for item in value]
    if not isinstance(value, str) or _is_built_in_name(value):
        return value
    if (folder / value).exists():
        return str(folder / value)
    pattern = str(Path(glob.escape(str(folder)), value))
    return pattern if glob.glob(pattern, recursive=True) else value  # noqa: PTH207


def _is_built_in_name(name: str) -> bool:
    """Return whether `name` is that of a preset model, a design or a data set."""
    return name in PRESETS or any(
        name in task.designs or name in datasets(task) for task in all_tasks()
    )
