"""SB3's learning loop over a run, with its curve and its checkpoints."""

import json
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.optimize import minimize_scalar
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv

from ballgym.envs.observations import View, read_simulations
from ballgym.envs.pool import Pool
from ballgym.envs.sb3 import QuietVecEnv
from ballgym.envs.steps import SIMULATE
from ballgym.errors import InputError
from ballgym.evaluation.player import Player
from ballgym.evaluation.running import evaluate_on
from ballgym.physics.streams import Stream
from ballgym.stimulus_file import write_stimuli
from ballgym.tables.cells import write_csv
from ballgym.tasks.stimuli import Stimuli
from ballgym.threads import one_torch_thread
from ballgym_agents import runs
from ballgym_agents.networks import read_zip
from ballgym_agents.runs import Run

_ALGORITHMS: dict[str, Any] = {"ppo": PPO, "a2c": A2C, "dqn": DQN}
_CURVE_POINTS = 100
_CHECKPOINT_EVERY_S = 3
_SHIFTS_TRIED, _STEPS_A_TRY = 8, 1 / 12  # The latter as a share of the run's.


def learn(
    run: Run, earlier: Run | None, draft: Path, logs: Path | None, advance: Callable[[float], None]
) -> Run:
    """Train from `run.steps_done` to `run.steps`, from the `earlier` checkpoint if there is one.

    Each checkpoint is written in `draft`, and then moved to the run's folder.
    """
    seed = run.seed
    if run.steps_done:  # The run's own seed would repeat the episodes that it has seen.
        seed = int(np.random.SeedSequence([seed, run.steps_done]).generate_state(1)[0])
    with one_torch_thread():
        env = QuietVecEnv(run.recipe.get("n_envs", 1), run.settings)
        model = build(run.algo, run.recipe, env, seed)
        model.seed, model.num_timesteps = run.seed, run.steps_done
        setattr(model, runs.STAMP, run.stamp)
        model._update_info_buffer = lambda *_: None  # It searches empty infos, a tenth of the time.
        model.set_logger(Logger(None, [TensorBoardOutputFormat(str(logs))] if logs else []))
        if isinstance(run.settings.trials, Stimuli):
            write_stimuli(run.settings.trials, draft / runs.STIMULI_FILE)
        curve = []
        if earlier:
            _restore(model, earlier.folder / runs.MODEL_FILE)
            points = earlier.learning_curve().itertuples(index=False, name=None)
            curve = [point for point in points if point[0] <= run.steps_done]
        recorder = _Recorder(run, curve, draft, advance)
        try:
            left = run.steps - run.steps_done
            model.learn(left, recorder, log_interval=None, reset_num_timesteps=False)
        finally:
            model.logger.close()
    return recorder.run


def build(algo: str, recipe: dict[str, Any], env: VecEnv, seed: int) -> Any:
    ours = "n_envs", "ent_coef_fraction", "tune_stopping"
    options = {name: value for name, value in recipe.items() if name not in ours}
    final_share = options.pop("learning_rate_final_share", 1.0)
    if rate := options.get("learning_rate"):
        options["learning_rate"] = LinearSchedule(rate, rate * final_share, 1)
    policy = {"net_arch": options.pop("net_arch", [64, 64])}
    if "critic_arch" in options:
        policy["net_arch"] = {"pi": policy["net_arch"], "vf": options.pop("critic_arch")}
    if "activation_fn" in options:
        policy["activation_fn"] = getattr(torch.nn, options.pop("activation_fn"))
    return _ALGORITHMS[algo](
        "MlpPolicy", env, policy_kwargs=policy, seed=seed, device="cpu", **options
    )


def _actor(model: Any) -> Any:
    """The layers that lead from an observation to an output for each action."""
    if isinstance(model, DQN):
        return model.q_net.q_net
    return torch.nn.Sequential(*model.policy.mlp_extractor.policy_net, model.policy.action_net)


@torch.no_grad()
def _tune_stopping(model: Any, run: Run) -> None:
    """Shift the output for "simulate" to where the greedy policy earns most on "tune" episodes.

    A policy that has learnt to stop with a chance of a tenth at each step would never stop if it
    took its likeliest action. The shift moves that threshold, and keeps the network a plain one.
    """
    pool, actor = Pool(run.settings, Stream(run.seed, "tune")), _actor(model)
    bias, learnt = actor[-1].bias, float(actor[-1].bias[SIMULATE])
    greedy = SimpleNamespace(
        predict=lambda x, *_: (actor(torch.from_numpy(x)).numpy().argmax(1), None)
    )
    player = Player("", greedy, View.of(run.settings))
    length = 1 + read_simulations(model._last_obs, run.settings.task).mean()
    episodes = int(np.clip(_STEPS_A_TRY * run.steps / length, 2, pool.size))

    def loss(shift: float) -> float:
        bias[SIMULATE] = learnt + shift
        return -evaluate_on(player, pool, episodes).mean_return.mean

    # DQN's outputs are returns. The others' are log odds, about 1 to `length` for stopping.
    bounds = (-0.03, 0.03) if isinstance(model, DQN) else (-3 - np.log(length), 1)
    shift = minimize_scalar(loss, bounds=bounds, options={"maxiter": _SHIFTS_TRIED}).x
    bias[SIMULATE] = learnt + shift
    setattr(model, runs.SHIFT, float(shift))


def _restore(model: Any, path: Path) -> None:
    """Load the weights and the optimiser's state. SB3's own loaders may unpickle."""
    parts = {name: read_zip(path, name)[1] for name in model.get_parameters()}
    try:
        model.set_parameters(parts)
    except (LookupError, RuntimeError, TypeError, ValueError):
        raise InputError(f"{path} does not hold the network of its run; train again.") from None
    _actor(model)[-1].bias.data[SIMULATE] -= read_zip(path)[0].get(runs.SHIFT, 0)


class _Recorder(BaseCallback):
    """Lowers the entropy bonus, traces the learning curve, and saves checkpoints."""

    def __init__(
        self, run: Run, curve: list[Any], draft: Path, advance: Callable[[float], None]
    ) -> None:
        super().__init__()
        self.run, self._curve, self._draft, self._advance = run, curve, draft, advance
        self._totals, self._saved = np.zeros(4), time.monotonic()

    def _on_rollout_start(self) -> None:
        run, steps = self.run, self.model.num_timesteps
        if isinstance(self.model, PPO | A2C):
            left = 1 - steps / run.steps / run.recipe.get("ent_coef_fraction", np.inf)
            self.model.ent_coef = run.recipe.get("ent_coef", 0.0) * max(0.0, left)
        if steps > run.steps_done and time.monotonic() - self._saved > _CHECKPOINT_EVERY_S:
            self._save()

    def _on_step(self) -> bool:
        rewards, dones = self.locals["rewards"], self.locals["dones"]
        self._totals += len(dones), dones.sum(), rewards.sum(), (rewards > 0).sum()
        steps, episodes, reward, correct = self._totals
        if steps >= self.run.steps / _CURVE_POINTS and episodes:
            point = reward / episodes, correct / episodes, steps / episodes - 1
            self._curve.append((self.num_timesteps, *point))
            self.logger.record("rollout/ep_rew_mean", reward / episodes)
            self.logger.record("rollout/ep_len_mean", steps / episodes)
            self.model.dump_logs()
            self._advance(steps)
            self._totals[:] = 0
        return True

    def _on_training_end(self) -> None:
        self._advance(self.run.steps)
        self._save()

    def _save(self) -> None:
        before, self._saved = self._saved, time.monotonic()
        seconds = self.run.seconds + self._saved - before
        self.run = replace(self.run, steps_done=self.model.num_timesteps, seconds=seconds)
        if self.run.finished and self.run.recipe.get("tune_stopping"):
            _tune_stopping(self.model, self.run)
        self.model.save(self._draft / runs.MODEL_FILE, exclude=["_update_info_buffer"])
        curve = pd.DataFrame(self._curve, columns=runs.CURVE_COLUMNS)
        write_csv(curve.round(5), self._draft / runs.CURVE_FILE)
        (self._draft / runs.RECORD_FILE).write_text(json.dumps(self.run.to_json(), indent=2) + "\n")
        self.run.folder.mkdir(exist_ok=True)
        # The record comes last, so that it never claims more than the other files hold.
        for name in reversed(runs.RUN_FILES):
            if (self._draft / name).exists():
                (self._draft / name).replace(self.run.folder / name)
