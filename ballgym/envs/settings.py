"""The keywords that every env takes, checked once."""

from dataclasses import dataclass, fields
from typing import Any

from ballgym.errors import InputError, check_choice, check_count, check_number
from ballgym.physics.model import InternalModel
from ballgym.physics.model_file import ModelLike, load_model
from ballgym.tasks.sources import TrialsLike, TrialSource, load_trials

ENV_IDS = {"hole": "ballgym/Hole-v0", "catch": "ballgym/Catch-v0"}
ACTION_NAMES = {
    "hole": ("simulate", 'answer "miss"', 'answer "in"'),
    "catch": ("simulate", "answer"),
}
OBSERVATIONS = ("trajectory", "evidence", "scene")
SIMULATION_LIMIT = 1000
"""The largest `max_simulations`. The observations' bounds follow from it, and not from the cap."""

_COST_LIMIT = 1000


@dataclass(frozen=True)
class Settings:
    """A task with its env keywords. Build one with `Settings.of`."""

    task: str
    cost: float
    bounce_cost: float
    max_simulations: int
    observation: str
    model: InternalModel
    trials: TrialSource

    @classmethod
    def of(
        cls,
        task: str = "hole",
        *,
        cost: float = 0.01,
        bounce_cost: float = 0.0,
        max_simulations: int = 50,
        observation: str = "trajectory",
        model: ModelLike = "default",
        trials: TrialsLike = "hamrick2015",
        **unknown: Any,
    ) -> "Settings":
        for name in unknown:
            check_choice("a keyword", name, [field.name for field in fields(cls)[1:]])
        settings = cls(
            task=check_choice("task", task, ENV_IDS),
            cost=check_number("cost", cost, 0, _COST_LIMIT),
            bounce_cost=check_number("bounce_cost", bounce_cost, 0, _COST_LIMIT),
            max_simulations=check_count("max_simulations", max_simulations, 1, SIMULATION_LIMIT),
            observation=check_choice("observation", observation, OBSERVATIONS),
            model=load_model(model),
            trials=load_trials(trials),
        )
        if task == "hole" and not settings.trials.has_holes:
            named = f" {str(trials)!r}" if not hasattr(trials, "columns") else ""
            raise InputError(
                f"The trials{named} have no holes; use the catch task, or give stimuli with the "
                "columns hole_y and hole_size."
            )
        return settings

    def keywords(self) -> dict[str, Any]:
        """The keywords that make an env with these settings."""
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    def replace(self, **changes: Any) -> "Settings":
        """These settings with some keywords changed."""
        return Settings.of(**{"task": self.task, **self.keywords(), **changes})
