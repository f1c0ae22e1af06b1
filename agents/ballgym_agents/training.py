"""Training a stopping policy into a run's folder."""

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
from ballgym_agents import runs
from ballgym_agents.learning import learn
from ballgym_agents.networks import network_of
from ballgym_agents.runs import Run

_WAITING = ".unfinished"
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
        steps: Env steps in all, rounded up to a whole update. The default is the recipe's.
        seed: 0 by default.
        recipe: All the hyper-parameters, such as another run's `recipe`, in place of ours.
        hyperparameters: Changes to the recipe, such as `{"net_arch": [128, 128]}`.
        resume: Whether to continue the run in `out`, with its own settings.
        overwrite: Whether to replace the run in `out`, which stays until the new one is finished.
            With `resume`, an interrupted replacement goes on.
        tensorboard: Whether to write SB3's logs under `out`/tensorboard.
        progress: Whether to show a progress bar on standard error.
        env: The task and the env's keywords, with the env's defaults.
    """
    given = {"algo": algo, "steps": steps, "seed": seed, "recipe": recipe}
    asked: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if tensorboard and not find_spec("tensorboard"):
        raise InputError("--tensorboard needs its package; run `pip install tensorboard`.")

    folder = Path(out)
    waiting = folder / _WAITING
    with claim(folder, runs.RUN_FILES, overwrite=overwrite or resume) as output:
        if resume:
            earlier = _checkpoint(folder, overwrite)
            run = _continued(earlier, env, hyperparameters or {}, **asked)
            replaces = earlier.finished or earlier.folder == waiting
        else:
            earlier, run = None, Run.plan(Settings.of(**env), hyperparameters or {}, **asked)
            replaces = any((folder / name).exists() for name in runs.RUN_FILES)
        if run.folder != waiting:
            shutil.rmtree(waiting, ignore_errors=True)
        run = replace(run, folder=waiting if replaces else folder)
        logs = folder / "tensorboard" / f"{run.algo}-{run.stamp or 'run'}" if tensorboard else None
        if not run.finished:
            left = run.steps - run.steps_done
            with progress_bar(f"Training {run.algo.upper()}", left, show=progress) as advance:
                run = learn(run, earlier, output.draft, logs, advance)
        if replaces:
            for name in runs.RUN_FILES:
                if (waiting / name).exists():
                    shutil.copy(waiting / name, output.draft)
    shutil.rmtree(waiting, ignore_errors=True)
    return replace(run, folder=folder)


def _checkpoint(folder: Path, overwrite: bool) -> Run:
    """The run to go on from: the one that waits to take the folder's place, or else its own."""
    places = [each for each in (folder / _WAITING, folder) if (each / runs.RECORD_FILE).exists()]
    if not places:
        raise InputError(f"{folder} holds no run to resume; check --out, or leave out --resume.")
    run = Run.read(places[0])
    if len(places) > 1 and not overwrite and not _extends(run, Run.read(folder)):
        raise InputError(
            f"{folder} holds a run, and an interrupted one that was to replace it; pass --resume "
            f"--overwrite to finish the new one, or delete {run.folder} to keep the old one."
        )
    network_of(run)  # It refuses a zip that is not fit to go on from.
    return run


def _extends(later: Run, run: Run) -> bool:
    history = (*run.resumed_at, run.steps_done)
    return later.stamp == run.stamp and later.resumed_at[: len(history)] == history


def _continued(earlier: Run, env: EnvKeywords, changes: Mapping[str, Any], **asked: Any) -> Run:
    """The run that goes on from `earlier`. Only its steps may be given other values."""
    own = {name: getattr(earlier, name) for name in ("algo", "steps", "seed", "recipe")}
    again = Run.plan(earlier.settings.replace(**env), changes, **own | asked)
    before, after = earlier.choices(), again.choices()
    for name in before | after:
        if before.get(name) != after.get(name):
            raise InputError(
                f"The run was begun with another {name}, and --resume keeps its settings; leave "
                "that option out, or train a new run."
            )
    stopped_before_moving = earlier.finished and earlier.folder.name == _WAITING
    if again.steps <= earlier.steps_done and not stopped_before_moving:
        raise InputError(
            f"The run has {earlier.steps_done:,} steps already; to extend it, give more as --steps."
        )
    return replace(earlier, steps=again.steps, resumed_at=(*earlier.resumed_at, earlier.steps_done))
