"""What an agent earned in a list of episodes, and its paired difference from another agent."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballgym.arrays import Floats, Records
from ballgym.envs.pool import episode_stimuli
from ballgym.envs.settings import Settings
from ballgym.errors import InputError
from ballgym.evaluation.episode_table import Played, episode_table
from ballgym.evaluation.player import Player
from ballgym.physics.streams import Stream
from ballgym.results import Block, Result, TableBlock
from ballgym.tasks.stimuli import same_trials

_PAIRED_SETTINGS = ("task", "cost", "bounce_cost", "time_cost", "model", "scenes")


class Estimate(NamedTuple):
    """A mean and its standard error."""

    mean: float
    se: float

    @classmethod
    def of(cls, values: Floats) -> "Estimate":
        """Return the estimate from independent values."""
        standard_error = values.std(ddof=1) / np.sqrt(len(values))
        return cls(float(values.mean()), float(standard_error))


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Result):
    """One agent's episodes, in order.

    `episodes` is a record array with the fields `correct`, `simulations`, `bounces`, `response` and
    `cost`. It also has the evidence at the answer: the votes `yes` and `no` and, if the agent sees
    where simulations land, their `mean_y` and its `standard_error` in px. With several scenes, that
    is the evidence of the scene that was picked.

    `scenes` is a record array with the shape (episodes, scenes). It has each scene's number of
    `simulations`, and its votes `yes` and `no`.
    """

    player: Player
    settings: Settings
    stream: Stream
    episodes: Records
    scenes: Records

    @property
    def returns(self) -> Floats:
        """Each episode's return: 1 for a right answer, minus the cost of its simulations."""
        returns: Floats = self.episodes["correct"] - self.episodes["cost"].astype(float)
        return returns

    @property
    def mean_return(self) -> Estimate:
        """The mean return, with its standard error."""
        return Estimate.of(self.returns)

    @property
    def accuracy(self) -> float:
        """The share of answers that were right."""
        return float(self.episodes["correct"].mean())

    @property
    def simulations(self) -> float:
        """The mean number of simulations in an episode."""
        return float(self.episodes["simulations"].mean())

    @property
    def in_sample(self) -> bool:
        """Whether the agent was trained on these stimuli, and may know their answers by heart."""
        return self.player.knows(self.settings.trials)

    def _figures(self) -> dict[str, float]:
        mean_return = self.mean_return
        return {
            "return": mean_return.mean,
            "return_se": mean_return.se,
            "accuracy": self.accuracy,
            "simulations": self.simulations,
        }

    def to_json(self) -> dict[str, object]:
        """Return the agent's name, the settings and the main figures, as plain values."""
        return {
            "agent": self.player.name,
            "env": self.settings.to_json(),
            "episodes": len(self.episodes),
            "seed": self.stream.seed,
            "in_sample": self.in_sample,
            **self._figures(),
        }

    @property
    def blocks(self) -> list[Block]:
        title = (
            f"{self.player.title}: {len(self.episodes):,} episodes of the {self.settings.task} task"
        )
        if self.settings.scenes > 1:
            title += f" with {self.settings.scenes} scenes"
        note = "In-sample: it was trained on these stimuli." if self.in_sample else ""
        table = pd.DataFrame([self._figures()])
        return [TableBlock("evaluation", title, table, note=note, digits=4)]

    def to_frame(self) -> pd.DataFrame:
        """Return a DataFrame with a row for each episode.

        It has the stimulus's columns, the truth, the evidence, and then `answer`, `correct`,
        `simulations`, `bounces`, `cost` and `return`. With several scenes, a column about one scene
        ends in its number, and `true_scene` and `answer` are such numbers.
        """
        trials = episode_stimuli(self.settings, self.stream, 0, len(self.episodes))
        return episode_table(Played(self.player.view, trials, self.episodes, self.scenes))

    def minus(self, other: "Evaluation") -> Estimate:
        """Return the paired difference in return from another agent on the same episodes."""
        differing = self._differences_from(other)
        if differing:
            raise InputError(
                f"These evaluations differ in {' and '.join(differing)}, so their episodes are not "
                "paired; evaluate both with the same, or use ballgym.compare."
            )
        return Estimate.of(self.returns - other.returns)

    def _differences_from(self, other: "Evaluation") -> list[str]:
        """Return the keywords that keep the episodes of two evaluations from being paired."""
        differing = [
            name
            for name in _PAIRED_SETTINGS
            if getattr(self.settings, name) != getattr(other.settings, name)
        ]
        if not same_trials(self.settings.trials, other.settings.trials):
            differing.append("trials")
        if self.stream != other.stream:
            differing.append("seed")
        if len(self.episodes) != len(other.episodes):
            differing.append("episodes")
        return differing
