"""Training a stopping policy into a run's folder."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm

from ballgym.data.tables.writing import write_csv
from ballgym.envs.sb3 import make_sb3_vec_env
from ballgym.envs.settings import ENV_IDS, Settings
from ballgym.errors import check_choice, check_count
from ballgym.files import atomic_write, refuse_existing
from ballgym.progress import progress_bar
from ballgym.tasks.box.stimulus_file import write_stimuli
from ballgym.tasks.box.trial_set import TrialSet
from ballgym_agents import runs
from ballgym_agents.algorithms import build, entropy_bonus, one_thread
from ballgym_agents.recipes import RECIPES, check_recipe, default_recipe
from ballgym_agents.runs import Run

_CURVE_POINTS = 100
_CHECKPOINT_EVERY_S = 3


def train(
    out: str | PathLike[str],
    *,
    algo: str = "ppo",
    steps: int | None = None,
    seed: int = 0,
    recipe: Mapping[str, Any] | None = None,
    hyperparameters: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    progress: bool = False,
    **keywords: Any,
) -> Run:
    """Train a policy on "train" episodes, with a checkpoint in `out` every few seconds.

    Args:
        out: The run's folder. One that holds a run is refused, unless `overwrite` is set.
        algo: "ppo", "a2c" or "dqn".
        steps: Env steps, rounded up to a whole update. The default depends on the algorithm.
        progress: Whether to show a progress bar on standard error.
        keywords: `task` and the env keywords.
    """
    settings = Settings.of(**keywords)
    algo, steps, seed = check_training(algo, steps, seed)
    recipe = default_recipe(algo, settings) if recipe is None else recipe
    recipe = check_recipe(algo, {**recipe, **(hyperparameters or {})})
    run = Run(Path(out), settings, algo, seed, steps, recipe)
    refuse_existing([run.folder / name for name in runs.RUN_FILES], overwrite=overwrite)
    run.folder.mkdir(parents=True, exist_ok=True)
    if isinstance(settings.trials, TrialSet):
        write_stimuli(settings.trials, run.folder / runs.STIMULI_FILE)

    with one_thread():
        env = make_sb3_vec_env(
            ENV_IDS[settings.task], recipe.get("n_envs", 1), **settings.keywords()
        )
        model = build(algo, recipe, env, seed)
        model.set_logger(Logger(None, []))
        with progress_bar(f"Training {algo.upper()}", steps, show=progress) as advance:
            recorder = _Recorder(run, advance)
            model.learn(steps, callback=recorder)
    return recorder.run


def check_training(algo: object, steps: object, seed: object) -> tuple[str, int, int]:
    """The same three, checked, with the algorithm's own steps for None."""
    name = check_choice("algo", algo, RECIPES)
    count = check_count("steps", RECIPES[name].steps if steps is None else steps, 1)
    return name, count, check_count("seed", seed, 0, 2**32 - 1)


class _Recorder(BaseCallback):
    """Lowers the entropy bonus, traces the learning curve, and saves checkpoints."""

    def __init__(self, run: Run, advance: Callable[[float], None]) -> None:
        super().__init__()
        self.run = run
        self._advance = advance
        self._curve: list[tuple[float, ...]] = []
        self._totals = np.zeros(4)
        self._started = self._saved = time.monotonic()

    def _on_training_start(self) -> None:
        self._save(steps_done=0)

    def _on_rollout_start(self) -> None:
        if isinstance(self.model, OnPolicyAlgorithm):
            self.model.ent_coef = entropy_bonus(
                self.run.recipe, self.num_timesteps / self.run.steps
            )
        if time.monotonic() - self._saved > _CHECKPOINT_EVERY_S:
            self._save(self.num_timesteps)

    def _on_step(self) -> bool:
        rewards, dones = self.locals["rewards"], self.locals["dones"]
        self._totals += len(dones), dones.sum(), rewards.sum(), (rewards > 0).sum()
        steps, episodes, reward, correct = self._totals
        if steps >= self.run.steps / _CURVE_POINTS and episodes:
            point = reward / episodes, correct / episodes, steps / episodes - 1
            self._curve.append((self.num_timesteps, *point))
            self._advance(steps)
            self._totals[:] = 0
        return True

    def _on_training_end(self) -> None:
        self._advance(self.run.steps)
        self._save(self.num_timesteps)

    def _save(self, steps_done: int) -> None:
        folder = self.run.folder
        with atomic_write(folder / runs.MODEL_FILE) as partial:
            self.model.save(partial)
        curve = pd.DataFrame(self._curve, columns=["steps", "return", "accuracy", "simulations"])
        write_csv(curve.round(5), folder / runs.CURVE_FILE)
        self._saved = time.monotonic()
        self.run = replace(self.run, steps_done=steps_done, seconds=self._saved - self._started)
        self.run.write()
