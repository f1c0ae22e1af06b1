"""The keywords that every env takes, checked once."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, Union

from ballgym.envs.lineups import check_enough_stimuli
from ballgym.envs.state import SIMULATION_LIMIT
from ballgym.envs.variants import check_variant
from ballgym.errors import InputError, check_count, check_number, checks_keywords
from ballgym.physics.model import Model
from ballgym.tasks.base import Task
from ballgym.tasks.model_file import ModelLike, load_model, model_to_table
from ballgym.tasks.registry import DEFAULT_TASK, TaskLike, all_tasks, get_task, task_and_table
from ballgym.tasks.stimuli import Design, Stimuli, TrialSource

if TYPE_CHECKING:
    import pandas as pd

TrialsLike: TypeAlias = Union[TrialSource, str, PathLike[str], Mapping[str, Any], "pd.DataFrame"]

DEFAULT_COST = 0.01
COST_LIMIT = 1000
LOWEST_COST_IN_A_RANGE = 1e-6

Cost = float | tuple[float, float]
"""One cost, or the range from which each episode draws its own, evenly in the logarithm."""


class EnvKeywords(TypedDict, total=False):
    """The task and the env keywords, as every command takes them. None is as if left out."""

    task: TaskLike | None
    cost: Cost
    bounce_cost: float
    time_cost: float
    max_simulations: int
    observation: str
    model: ModelLike
    trials: TrialsLike | None
    scenes: int
    aim: bool


ENV_KEYWORDS = tuple(EnvKeywords.__annotations__)


@dataclass(frozen=True)
class Settings:
    """A task with its env keywords. Build one with `Settings.of`."""

    task: Task[Any]
    cost: Cost
    bounce_cost: float
    time_cost: float
    max_simulations: int
    observation: str
    model: Model
    trials: TrialSource
    scenes: int = 1
    aim: bool = False

    @classmethod
    @checks_keywords
    def of(
        cls,
        task: TaskLike | None = None,
        *,
        cost: Cost = DEFAULT_COST,
        bounce_cost: float = 0.0,
        time_cost: float = 0.0,
        max_simulations: int = 50,
        observation: str | None = None,
        model: ModelLike = "default",
        trials: TrialsLike | None = None,
        scenes: int = 1,
        aim: bool = False,
    ) -> "Settings":
        """Check the keywords. With no task it is that of the trials, or else the hole task."""
        task, source = load_trials(trials, task)
        variant = check_variant(task, observation, scenes, aim)
        if variant.scenes > 1 and isinstance(source, Stimuli):
            check_enough_stimuli(task, source, variant.scenes)
        return cls(
            task=task,
            cost=_check_cost(cost),
            bounce_cost=check_number("bounce_cost", bounce_cost, 0, COST_LIMIT),
            time_cost=check_number("time_cost", time_cost, 0, COST_LIMIT),
            max_simulations=check_count("max_simulations", max_simulations, 1, SIMULATION_LIMIT),
            observation=variant.observation,
            model=load_model(model, task.default_model),
            trials=source,
            scenes=variant.scenes,
            aim=variant.aim,
        )

    @property
    def cost_range(self) -> tuple[float, float]:
        """The lowest and the highest cost, which are the same unless the cost is a range."""
        return self.cost if isinstance(self.cost, tuple) else (self.cost, self.cost)

    @property
    def single_cost(self) -> float:
        """The cost, for work that cannot be done over a range."""
        if isinstance(self.cost, tuple):
            raise InputError(f"cost is the range {self.cost}; give one cost within it.")
        return self.cost

    def keywords(self) -> dict[str, Any]:
        """Return the keywords that make an env of the task with these settings."""
        names = [field.name for field in fields(self) if field.name != "task"]
        return {name: getattr(self, name) for name in names}

    def replace(self, **changes: Any) -> "Settings":
        """Return these settings with some keywords changed."""
        return Settings.of(**{"task": self.task, **self.keywords(), **changes})

    def seeing(self, observation: str, *, aim: bool = False) -> "Settings":
        """Return the settings of the same episodes, for an agent that sees and acts in this way."""
        return self.replace(observation=observation, aim=aim)

    def to_json(self) -> dict[str, Any]:
        """Return the settings as plain values. Stimuli are only counted.

        `scenes` and `aim` appear only where they are in use. Stored runs and sweeps are recognised
        by a digest of these values, which must therefore stay the same for the plain envs.
        """
        plain = self.keywords()
        plain["task"] = self.task.name
        plain["cost"] = list(self.cost) if isinstance(self.cost, tuple) else self.cost
        plain["model"] = _model_to_json(self.model)
        if isinstance(self.trials, Design):
            plain["trials"] = self.trials.name
        else:
            plain["trials"] = f"{len(self.trials)} stimuli"
        if self.scenes == 1:
            del plain["scenes"]
        if not self.aim:
            del plain["aim"]
        return plain


def _model_to_json(model: Model) -> dict[str, Any]:
    table = model_to_table(model)
    plain = {name: "inf" if value == math.inf else value for name, value in table.items()}
    if model.fitted_to:
        plain["fitted_to"] = model.fitted_to
    return plain


def env_keywords(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of a function's arguments that are the task or env keywords, and were given."""
    return {name: arguments[name] for name in ENV_KEYWORDS if arguments.get(name) is not None}


def load_trials(
    trials: TrialsLike | None, task: TaskLike | None = None
) -> tuple[Task[Any], TrialSource]:
    """Return the task, and its design or checked stimuli. With no task, the trials decide it."""
    given_task = None if task is None else get_task(task)
    if isinstance(trials, Stimuli):
        return task_and_table(trials, given_task)

    likely_task = given_task or get_task(DEFAULT_TASK)
    if trials is None:
        return likely_task, next(iter(likely_task.designs.values()))

    name = trials.name if isinstance(trials, Design) else trials
    if isinstance(name, str) and (owner := _task_with_design(name, likely_task)):
        if given_task not in (None, owner):
            raise InputError(f"The design {name!r} is the {owner} task's; pass --task {owner}.")
        return owner, owner.designs[name]

    is_file = isinstance(trials, str | PathLike) and str(trials) != "" and Path(trials).exists()
    is_table = hasattr(trials, "keys")
    if isinstance(trials, Design) or not (is_file or is_table):
        raise InputError(
            f"trials is {trials!r}; give a design ({', '.join(likely_task.designs)}), the path of "
            "a stimulus file, or a DataFrame."
        )
    from ballgym.stimulus_file import read_task_and_stimuli  # It loads pandas.

    return read_task_and_stimuli(trials, given_task)


def _task_with_design(name: str, likely_task: Task[Any]) -> Task[Any] | None:
    if name in likely_task.designs:  # Asking the other tasks would import them all.
        return likely_task
    return next((task for task in all_tasks() if name in task.designs), None)


def _check_cost(cost: object) -> Cost:
    if not isinstance(cost, tuple | list) or len(cost) != 2:
        return check_number("cost", cost, 0, COST_LIMIT)
    low = check_number("the lowest cost", cost[0], LOWEST_COST_IN_A_RANGE, COST_LIMIT)
    high = check_number("the highest cost", cost[1], low, COST_LIMIT)
    return low, high
