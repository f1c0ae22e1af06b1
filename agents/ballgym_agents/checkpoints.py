"""Saving a run's files during training, and loading its model again to resume."""

import json
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from ballgym.atomic import move_into_place
from ballgym.errors import InputError
from ballgym.stimulus_file import write_stimuli
from ballgym.tables.writing import write_csv
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents import runs
from ballgym_agents.algorithms import SB3Model
from ballgym_agents.callbacks import LearningCurve
from ballgym_agents.runs import Run
from ballgym_agents.zips import read_zip

_SAVE_EVERY_S = 3


class Checkpoints(BaseCallback):
    """Saves a run between updates, every few seconds. Files are written in `draft`, then moved."""

    def __init__(self, run: Run, curve: LearningCurve, draft: Path) -> None:
        super().__init__()
        self._run = run
        self._curve = curve
        self._draft = draft
        self._last_saved = time.monotonic()

    def _on_training_start(self) -> None:
        self._last_saved = time.monotonic()
        trials = self._run.settings.trials
        if isinstance(trials, Stimuli):
            write_stimuli(trials, self._draft / runs.STIMULI_FILE)

    def _on_rollout_start(self) -> None:
        has_learnt = self.model.num_timesteps > self._run.steps_done
        if has_learnt and time.monotonic() - self._last_saved > _SAVE_EVERY_S:
            self.save()

    def _on_step(self) -> bool:
        return True

    def save(self) -> Run:
        """Save the model, the curve and the record, and return the run as it now stands."""
        now = time.monotonic()
        seconds = self._run.seconds + now - self._last_saved
        self._last_saved = now
        self._run = replace(self._run, steps_done=self.model.num_timesteps, seconds=seconds)

        # A zip's bounds are read back from their printed form, which NumPy must not shorten.
        with np.printoptions(threshold=sys.maxsize):
            self.model.save(self._draft / runs.MODEL_FILE)
        write_csv(self._curve.to_frame().round(5), self._draft / runs.CURVE_FILE)
        record = json.dumps(self._run.to_json(), indent=2)
        (self._draft / runs.RECORD_FILE).write_text(record + "\n", encoding="utf-8")

        self._run.folder.mkdir(exist_ok=True)
        # The record moves last, so that it never claims more than the other files hold.
        for name in (runs.STIMULI_FILE, runs.CURVE_FILE, runs.MODEL_FILE, runs.RECORD_FILE):
            if (self._draft / name).exists():
                move_into_place(self._draft / name, self._run.folder / name)
        return self._run


def restore(model: SB3Model, checkpoint: Run) -> None:
    """Give a new model a checkpoint's weights, optimiser and shift, with no pickle loaded."""
    path = checkpoint.folder / runs.MODEL_FILE
    saved = read_zip(path, model.get_parameters())
    try:
        model.set_parameters(saved.parts)
    except (LookupError, RuntimeError, TypeError, ValueError):
        raise InputError(f"{path} does not hold the network of its run; train again.") from None
    if runs.SHIFT in saved.attributes:
        setattr(model, runs.SHIFT, saved.attributes[runs.SHIFT])
