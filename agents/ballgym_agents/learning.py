"""Taking a run's steps: SB3's learning loop, and then any tuning of when to stop."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from ballgym.envs.sb3 import QuietVecEnv
from ballgym.threads import one_torch_thread
from ballgym_agents import stopping
from ballgym_agents.algorithms import SB3Model, build_model
from ballgym_agents.callbacks import EntropyDecay, LearningCurve
from ballgym_agents.checkpoints import Checkpoints, restore
from ballgym_agents.runs import STAMP, Run


def learn(
    run: Run,
    checkpoint: Run | None,
    draft: Path,
    log_folder: Path | None,
    advance: Callable[[float], None],
) -> Run:
    """Train from `run.steps_done` to `run.steps`, and return the finished run.

    Args:
        checkpoint: The stored run to go on from, if any.
        draft: A folder in which each checkpoint is written, before it moves to the run's.
        log_folder: Where TensorBoard's logs go, if they are wanted.
        advance: Is called now and then with the number of steps taken since its last call.
    """
    learning_ends_at = run.steps - stopping.steps_to_reserve(run)
    curve = LearningCurve(run, checkpoint, advance)
    checkpoints = Checkpoints(run, curve, draft)
    callbacks: list[BaseCallback] = [curve, checkpoints]
    if "ent_coef_fraction" in run.recipe:
        callbacks.append(EntropyDecay(run.recipe, learning_ends_at))

    with one_torch_thread():
        model = _new_model(run)
        if checkpoint:
            restore(model, checkpoint)
        earlier_shift = stopping.remove_shift(model)

        outputs = [TensorBoardOutputFormat(str(log_folder))] if log_folder else []
        model.set_logger(Logger(None, list(outputs)))
        try:
            model.learn(
                learning_ends_at - run.steps_done,
                callbacks,
                log_interval=None,  # type: ignore[arg-type]  # The learning curve writes the logs.
                reset_num_timesteps=False,
            )
        finally:
            model.logger.close()

        if model.num_timesteps < run.steps:
            stopping.tune(model, run, curve.episode_length)
        elif earlier_shift:  # This extension is too short to find a better one.
            stopping.set_shift(model, earlier_shift)
        advance(run.steps)
        return checkpoints.save()


def _new_model(run: Run) -> SB3Model:
    """Return an untrained model in the run's env, whose count of steps starts at the run's."""
    seed = run.seed
    if run.steps_done:  # The run's own seed would repeat the episodes that it has seen.
        seed = int(np.random.SeedSequence([run.seed, run.steps_done]).generate_state(1)[0])
    env = QuietVecEnv(run.recipe.get("n_envs", 1), run.settings)
    model = build_model(run.algo, run.recipe, env, seed)
    model.seed = run.seed
    model.num_timesteps = run.steps_done
    setattr(model, STAMP, run.stamp)
    return model
