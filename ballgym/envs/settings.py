"""The keywords that every env takes, checked once."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, Union

from ballgym.catalogue import all_tasks
from ballgym.errors import InputError, check_choice, check_count, check_number, checks_keywords
from ballgym.physics.model import Model, ModelLike, load_model, model_to_table
from ballgym.tasks.base import DEFAULT_TASK, Task, TaskLike, get_task, own_stimuli
from ballgym.tasks.stimuli import Design, Stimuli, TrialSource

if TYPE_CHECKING:
    import pandas as pd

TrialsLike: TypeAlias = Union[TrialSource, str, PathLike[str], Mapping[str, Any], "pd.DataFrame"]

SIMULATION_LIMIT = 1000
"""The largest `max_simulations`. The observations' bounds follow from it, and not from the cap."""

DEFAULT_COST, COST_LIMIT, LOWEST_COST_IN_A_RANGE = 0.01, 1000, 1e-6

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
        observation: str = "trajectory",
        model: ModelLike = "default",
        trials: TrialsLike | None = None,
    ) -> "Settings":
        """Check the keywords. With no task it is that of the trials, or else the hole task."""
        own_task, source = load_trials(trials, task)
        return cls(
            task=own_task,
            cost=_check_cost(cost),
            bounce_cost=check_number("bounce_cost", bounce_cost, 0, COST_LIMIT),
            time_cost=check_number("time_cost", time_cost, 0, COST_LIMIT),
            max_simulations=check_count("max_simulations", max_simulations, 1, SIMULATION_LIMIT),
            observation=check_choice("observation", observation, own_task.observations),
            model=load_model(model, own_task.default_model),
            trials=source,
        )

    @property
    def cost_range(self) -> tuple[float, float]:
        return self.cost if isinstance(self.cost, tuple) else (self.cost, self.cost)

    @property
    def single_cost(self) -> float:
        """The cost, for work that cannot be done over a range."""
        if isinstance(self.cost, tuple):
            raise InputError(f"cost is the range {self.cost}; give one cost within it.")
        return self.cost

    def keywords(self) -> dict[str, Any]:
        """The keywords that make an env of the task with these settings."""
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    def replace(self, **changes: Any) -> "Settings":
        """These settings with some keywords changed."""
        return Settings.of(**{"task": self.task, **self.keywords(), **changes})

    def to_json(self) -> dict[str, Any]:
        """Plain values. Stimuli are only counted."""
        model = {k: "inf" if v == math.inf else v for k, v in model_to_table(self.model).items()}
        trials = self.trials
        return self.keywords() | {
            "task": self.task.name,
            "cost": list(self.cost) if isinstance(self.cost, tuple) else self.cost,
            "model": model | ({"fitted_to": self.model.fitted_to} if self.model.fitted_to else {}),
            "trials": trials.name if isinstance(trials, Design) else f"{len(trials)} stimuli",
        }


ENV_KEYWORDS = tuple(EnvKeywords.__annotations__)


def env_keywords(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a function's arguments that are the task or env keywords, and were given."""
    return {name: arguments[name] for name in ENV_KEYWORDS if arguments.get(name) is not None}


def load_trials(
    trials: TrialsLike | None, task: TaskLike | None = None
) -> tuple[Task[Any], TrialSource]:
    """The task, which the trials decide if none is given, and the design or the checked stimuli."""
    given = None if task is None else get_task(task)
    if isinstance(trials, Stimuli):
        return own_stimuli(trials, given)
    usual = given or get_task(DEFAULT_TASK)
    if trials is None:
        return usual, next(iter(usual.designs.values()))
    name = trials.name if isinstance(trials, Design) else trials
    for owner in chain([usual], all_tasks()) if isinstance(name, str) else ():
        if name in owner.designs:
            if given not in (None, owner):
                raise InputError(f"The design {name!r} is the {owner} task's; pass --task {owner}.")
            return owner, owner.designs[str(name)]
    is_path = isinstance(trials, str | PathLike) and str(trials) and Path(trials).exists()
    if isinstance(trials, Design) or not (is_path or hasattr(trials, "keys")):
        raise InputError(
            f"trials is {trials!r}; give a design ({', '.join(usual.designs)}), the path of a "
            "stimulus file, or a DataFrame."
        )
    from ballgym.stimulus_file import read_task_and_stimuli  # Loads pandas.

    return read_task_and_stimuli(trials, given)


def _check_cost(cost: object) -> Cost:
    if not isinstance(cost, tuple | list) or len(cost) != 2:
        return check_number("cost", cost, 0, COST_LIMIT)
    low = check_number("the lowest cost", cost[0], LOWEST_COST_IN_A_RANGE, COST_LIMIT)
    return low, check_number("the highest cost", cost[1], low, COST_LIMIT)
