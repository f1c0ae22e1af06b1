"""`train`: beginning, resuming or replacing the run in a folder.

A run's files pass through up to three places. Each checkpoint is written in a scratch folder, the
draft, so that no half-written file is ever seen. From there it moves to the run's folder. But if
that folder holds a run that must not be lost (a finished one that is being extended, or any that is
being replaced), checkpoints go to a staging subfolder, and replace the old run only at the end.
"""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from ballgym.envs.settings import EnvKeywords, Settings
from ballgym.errors import InputError, checks_keywords
from ballgym.output import claim
from ballgym.progress import progress_bar
from ballgym_agents.learning import learn
from ballgym_agents.networks import network_of
from ballgym_agents.runs import RECORD_FILE, RUN_FILES, Run

_STAGING_FOLDER = ".unfinished"
"""The subfolder in which a run is trained until it can take another's place."""


@checks_keywords
def train(
    out: str | PathLike[str],
    *,
    algo: str | None = None,
    steps: int | None = None,
    seed: int | None = None,
    recipe: Mapping[str, Any] | None = None,
    hyperparameters: Mapping[str, Any] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    tensorboard: bool = False,
    progress: bool = False,
    **env: Unpack[EnvKeywords],
) -> Run:
    """Train a policy on "train" episodes, with a checkpoint in `out` every few seconds.

    Args:
        out: The run's folder.
        algo: "ppo" (the default), "a2c" or "dqn".
        steps: The env steps in all, with any that tune when to stop. They are rounded up to a
            whole update. The default depends on the algorithm and the env.
        seed: The seed of the network and the episodes, 0 by default.
        recipe: All the hyper-parameters, such as another run's `recipe`, in place of the default.
        hyperparameters: Changes to the recipe, such as `{"net_arch": [128, 128]}`.
        resume: Whether to continue the run in `out`, with its own settings.
        overwrite: Whether to replace the run in `out`, which stays until the new one is finished.
            With `resume`, an interrupted replacement goes on.
        tensorboard: Whether to write SB3's logs under `out`/tensorboard.
        progress: Whether to show a progress bar on standard error.
        env: The task and the env's keywords, with the env's defaults.
    """
    if tensorboard and not find_spec("tensorboard"):
        raise InputError("--tensorboard needs its package; run `pip install tensorboard`.")
    options = {"algo": algo, "steps": steps, "seed": seed, "recipe": recipe}
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    changes = hyperparameters or {}
    folder = Path(out)
    staging = folder / _STAGING_FOLDER

    with claim(folder, RUN_FILES, overwrite=overwrite or resume) as output:
        if resume:
            checkpoint = _find_checkpoint(folder, overwrite)
            run = _plan_continuation(checkpoint, env, changes, given)
            is_staged = checkpoint.finished or checkpoint.folder == staging
        else:
            checkpoint = None
            run = Run.plan(Settings.of(**env), changes, **given)
            is_staged = any((folder / name).exists() for name in RUN_FILES)
        if run.folder != staging:  # Whatever is staged there has been given up.
            shutil.rmtree(staging, ignore_errors=True)
        run = replace(run, folder=staging if is_staged else folder)

        if not run.finished:
            log_folder = _log_folder(folder, run) if tensorboard else None
            steps_left = run.steps - run.steps_done
            with progress_bar(f"Training {run.algo.upper()}", steps_left, show=progress) as advance:
                run = learn(run, checkpoint, output.draft, log_folder, advance)
        if is_staged:  # The draft takes the old run's place when the claim ends.
            for name in RUN_FILES:
                if (staging / name).exists():
                    shutil.copy(staging / name, output.draft)
    shutil.rmtree(staging, ignore_errors=True)
    return replace(run, folder=folder)


def _log_folder(folder: Path, run: Run) -> Path:
    """Return where TensorBoard's logs go. A run that replaces another gets logs of its own."""
    return folder / "tensorboard" / f"{run.algo}-{run.stamp or 'run'}"


def _find_checkpoint(folder: Path, overwrite: bool) -> Run:
    """Return the run to go on from: the staged one if there is one, and else the folder's own."""
    staging = folder / _STAGING_FOLDER
    has_staged_run = (staging / RECORD_FILE).exists()
    has_run = (folder / RECORD_FILE).exists()
    if not has_staged_run and not has_run:
        raise InputError(f"{folder} holds no run to resume; check --out, or leave out --resume.")

    checkpoint = Run.read(staging if has_staged_run else folder)
    if has_staged_run and has_run and not overwrite and not _extends(checkpoint, Run.read(folder)):
        raise InputError(
            f"{folder} holds a run, and an interrupted one that was to replace it; pass --resume "
            f"--overwrite to finish the new one, or delete {staging} to keep the old one."
        )
    network_of(checkpoint)  # It refuses a zip that is not fit to go on from.
    return checkpoint


def _extends(later: Run, earlier: Run) -> bool:
    """Return whether one run was resumed from the end of another."""
    history = (*earlier.resumed_at, earlier.steps_done)
    return later.stamp == earlier.stamp and later.resumed_at[: len(history)] == history


def _plan_continuation(
    checkpoint: Run, env: EnvKeywords, changes: Mapping[str, Any], given: Mapping[str, Any]
) -> Run:
    """Return the run that goes on from a checkpoint. Of all options, only `steps` may differ."""
    kept: dict[str, Any] = {
        "algo": checkpoint.algo,
        "steps": checkpoint.steps,
        "seed": checkpoint.seed,
        "recipe": checkpoint.recipe,
    }
    requested = Run.plan(checkpoint.settings.replace(**env), changes, **{**kept, **given})
    old_choices = checkpoint.choices()
    new_choices = requested.choices()
    for name in old_choices | new_choices:
        if old_choices.get(name) != new_choices.get(name):
            raise InputError(
                f"The run was begun with another {name}, and --resume keeps its settings; leave "
                "that option out, or train a new run."
            )

    # A staged run may have been interrupted after its last step, before it could be moved.
    only_needs_moving = checkpoint.finished and checkpoint.folder.name == _STAGING_FOLDER
    if requested.steps <= checkpoint.steps_done and not only_needs_moving:
        raise InputError(
            f"The run has {checkpoint.steps_done:,} steps already; to extend it, give more as "
            "--steps."
        )
    resumed_at = (*checkpoint.resumed_at, checkpoint.steps_done)
    return replace(checkpoint, steps=requested.steps, resumed_at=resumed_at)
