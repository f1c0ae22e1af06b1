"""SB3 callbacks that lower the entropy bonus and trace the learning curve."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from stable_baselines3.common.callbacks import BaseCallback

from ballgym_agents.hyperparameters import Recipe
from ballgym_agents.runs import CURVE_COLUMNS, Run

_CURVE_POINTS = 100


class EntropyDecay(BaseCallback):
    """Lowers the entropy bonus of PPO or A2C linearly to 0, over a fraction of the steps."""

    def __init__(self, recipe: Recipe, learning_steps: int) -> None:
        super().__init__()
        self._first_bonus = recipe.get("ent_coef", 0.0)
        self._decay_steps = recipe["ent_coef_fraction"] * learning_steps

    def _on_rollout_start(self) -> None:
        model: Any = self.model
        model.ent_coef = self._first_bonus * max(0.0, 1 - model.num_timesteps / self._decay_steps)

    def _on_step(self) -> bool:
        return True


@dataclass
class _Totals:
    """Sums over the steps since the curve's last point."""

    steps: int = 0
    episodes: int = 0
    right_answers: int = 0
    reward: float = 0.0


class LearningCurve(BaseCallback):
    """Traces the return, accuracy and simulations in training, and reports progress.

    Attributes:
        episode_length: The mean number of steps in an episode, at the curve's last point.
    """

    def __init__(self, run: Run, checkpoint: Run | None, advance: Callable[[float], None]) -> None:
        super().__init__()
        self.episode_length = 1.0
        self._steps_per_point = run.steps / _CURVE_POINTS
        self._advance = advance
        self._totals = _Totals()
        self._points: list[dict[Any, Any]] = []
        if checkpoint:
            earlier = checkpoint.learning_curve()
            # The curve is saved before the record, so it can be a checkpoint ahead.
            self._points = earlier[earlier["steps"] <= run.steps_done].to_dict("records")

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each point so far."""
        return pd.DataFrame(self._points, columns=CURVE_COLUMNS)

    def _on_step(self) -> bool:
        rewards = self.locals["rewards"]
        totals = self._totals
        totals.steps += len(rewards)
        totals.episodes += int(np.count_nonzero(self.locals["dones"]))
        totals.right_answers += int(np.count_nonzero(rewards > 0))
        totals.reward += float(rewards.sum())
        if totals.steps >= self._steps_per_point and totals.episodes:
            self._add_point(totals)
            self._advance(totals.steps)
            self._totals = _Totals()
        return True

    def _add_point(self, totals: _Totals) -> None:
        mean_return = totals.reward / totals.episodes
        self.episode_length = totals.steps / totals.episodes
        self._points.append(
            {
                "steps": self.num_timesteps,
                "return": mean_return,
                "accuracy": totals.right_answers / totals.episodes,
                "simulations": self.episode_length - 1,  # The last step is the answer.
            }
        )
        self.logger.record("rollout/ep_rew_mean", mean_return)
        self.logger.record("rollout/ep_len_mean", self.episode_length)
        self.model.dump_logs()
