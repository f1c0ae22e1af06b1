"""Who takes part in a simulated study, and which trials they get."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ballgym.envs.settings import Settings
from ballgym.experiments.study import Study
from ballgym.scoring.respondent import Respondent

NO_CONDITION = ""
"""Stands for the one condition of a study that names none."""


@dataclass(frozen=True)
class Participants:
    """A study, and the agent that stands for its people in each condition.

    Attributes:
        respondents: Each condition's agent, in the study's order.
        settings: Each condition's settings. They differ at most in their model.
        column: The column of the data that holds the condition.
    """

    study: Study
    respondents: Mapping[str, Respondent]
    settings: Mapping[str, Settings]
    column: str = "condition"

    @property
    def conditions(self) -> list[str]:
        """The names of the conditions, of which there may be none."""
        return [name for name in self.respondents if name != NO_CONDITION]

    @property
    def first_settings(self) -> Settings:
        """The settings of the first condition."""
        return next(iter(self.settings.values()))

    def plan(self, people: int) -> pd.DataFrame:
        """Return a row for each scored trial of so many people, with its stimulus's own columns."""
        sittings = [self.study.scored_trials(person) for person in range(people)]
        lengths = [len(trials.stimulus) for trials in sittings]
        plan = pd.DataFrame(
            {
                "person": np.repeat(np.arange(people), lengths),
                "stimulus_index": np.concatenate([trials.stimulus for trials in sittings]),
                "condition_index": 0,
                "trial": np.concatenate([np.arange(1, length + 1) for length in lengths]),
                "deadline_ms": 1000 * np.concatenate([trials.deadline_s for trials in sittings]),
            }
        )
        if self.conditions:
            plan["block"] = np.concatenate([trials.block for trials in sittings])
            conditions = np.concatenate([trials.condition for trials in sittings])
            plan[self.column] = conditions
            plan["condition_index"] = pd.Index(self.conditions).get_indexer(pd.Index(conditions))
            if self.column == "condition":  # This keeps the study's order of the conditions.
                plan["condition_number"] = plan["condition_index"] + 1
        extras = self.study.extras
        free_columns = extras.columns.difference([*plan, "simulations"], sort=False)
        return plan.join(extras[free_columns], on="stimulus_index")
