"""Each of our rates beside a reference: on one thread, in alternation, as medians."""

import time
from itertools import count
from statistics import median

import gymnasium
import numba
import numpy as np
import torch
from stable_baselines3.common.logger import Logger

import ballgym
from ballgym.envs.sb3 import BallVecEnv
from ballgym.physics.model import PRESETS
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.box.designs import HAMRICK2015
from ballgym.tasks.red_green.smith2017 import load_stimuli
from ballgym.tasks.registry import get_task
from ballgym_agents.algorithms import build
from ballgym_agents.recipes import default_recipe
from benchmarks.common import describe_machine, table
from tests import literal_walls
from tests.literal_stepper import step_literally

RECIPE = default_recipe("ppo", ballgym.Settings.of())
HOLE, CARTPOLE = "ballgym/Hole-v0", "CartPole-v1"
ROUNDS = 15
GENERATOR = np.random.default_rng(0)


def actions(env_id, shape):
    """Ours simulate on three steps in four."""
    chances = [0.75, 0.125, 0.125] if env_id == HOLE else [0.5, 0.5]
    return GENERATOR.choice(len(chances), shape, p=chances)


def rates(*jobs):
    """Each job's median rate. A job returns how much it did, and its first run is not counted."""
    measured = [[] for _ in jobs]
    for _ in range(ROUNDS + 1):
        for job, own in zip(jobs, measured, strict=True):
            started = time.perf_counter()
            done = job()
            own.append(done / (time.perf_counter() - started))
    return [median(own[1:]) for own in measured]


def rollouts():
    stream, model = Stream(0, "train"), ballgym.InternalModel()
    trials, keys = HAMRICK2015.episodes(stream, 0, 256), stream.keys(Use.SAMPLES, 0, 256)
    simulator = get_task("hole").simulator(model, trials, stream, few=True)

    def literal():
        return sum(len(step_literally(model, trials, row, 8)[0]) for row in range(len(trials)))

    return rates(lambda: simulator.samples(keys, 4096).size, literal)


def red_green_rollouts():
    """On the 408 stimuli that people saw, with the authors' noise and their horizon of 50 s."""
    stream, model, stimuli = Stream(0, "train"), PRESETS["smith2017"], load_stimuli()
    simulator = get_task("red-green").simulator(model, stimuli, stream, few=True)
    keys, seeds = stream.keys(Use.SAMPLES, 0, len(stimuli)), count()

    def literal():
        for row in range(len(stimuli)):
            literal_walls.step_literally(model, stimuli, row, 1, next(seeds))
        return len(stimuli)

    return rates(lambda: simulator.samples(keys, 500).size, literal)


def vector_steps(env_id):
    env, script = gymnasium.make_vec(env_id, 1024), actions(env_id, (1500, 1024))
    env.reset(seed=0)

    def job():
        restarts = 0  # The step after an episode's end only resets, and so does not count.
        for each in script:
            _, _, terminated, truncated, _ = env.step(each)
            restarts += np.count_nonzero(terminated | truncated)
        return script.size - restarts

    return job


def single_steps(env_id):
    env, script = gymnasium.make(env_id), actions(env_id, 30_000).tolist()
    env.reset(seed=0)

    def job():
        for each in script:
            _, _, terminated, truncated, _ = env.step(each)
            if terminated or truncated:
                env.reset()
        return len(script)

    return job


class Idle(BallVecEnv):
    """Has our spaces, and does nothing: its episodes never end."""

    def __init__(self, task):
        super().__init__(RECIPE["n_envs"], {"task": task, "render_mode": None, "purpose": "train"})

    def step_wait(self):
        return self._nothing

    def reset(self):
        zeros = np.zeros(self.num_envs, np.float32)
        self._nothing = super().reset(), zeros, zeros > 0, [{} for _ in zeros]
        return self._nothing[0]


def ppo_steps(env):
    model = build("ppo", RECIPE, env, 0)
    model.set_logger(Logger(None, []))
    # Frozen, so that it keeps simulating on three steps in four. Its updates cost the same.
    model.lr_schedule = model.learning_rate = lambda _: 0.0
    model.policy.action_net.bias.data = torch.tensor([0.75, 0.125, 0.125]).log()
    steps = 8 * RECIPE["n_envs"] * model.n_steps

    def job():
        model.learn(steps, reset_num_timesteps=False)
        return steps

    return job


def frames():
    env, script = gymnasium.make(HOLE, render_mode="rgb_array"), actions(HOLE, 150)
    env.reset(seed=0)

    def job():
        for each in script:
            ended = env.step(each)[2]
            env.render()
            if ended:
                env.reset()
        return len(script)

    return job


def main():
    numba.config.NUMBA_NUM_THREADS = 1
    torch.set_num_threads(1)
    describe_machine()
    pairs = {
        ("rollouts", "the literal 1 ms stepper", 3000): rollouts(),
        ("vector env, 1,024 envs", "CartPole's", 1): rates(
            vector_steps(HOLE), vector_steps(CARTPOLE)
        ),
        ("`gym.make`, with resets", "CartPole-v1", 1): rates(
            single_steps(HOLE), single_steps(CARTPOLE)
        ),
        ("PPO, 256 envs", "PPO on an idle VecEnv", 0.9): rates(
            ppo_steps(ballgym.make_sb3_vec_env(HOLE, RECIPE["n_envs"])),
            ppo_steps(Idle("hole")),
        ),
        ("red/green rollouts", "its literal 1 ms stepper", 500): red_green_rollouts(),
        ("PPO on red/green", "PPO on an idle VecEnv", 0.9): rates(
            ppo_steps(ballgym.make_sb3_vec_env("ballgym/RedGreen-v0", RECIPE["n_envs"])),
            ppo_steps(Idle("red-green")),
        ),
    }
    table(
        ["ours", "a second", "beside", "a second", "ratio", "target"],
        [
            (ours, f"{fast:,.0f}", theirs, f"{slow:,.0f}", f"{fast / slow:,.2f}", f"{target:,}")
            for (ours, theirs, target), (fast, slow) in pairs.items()
        ],
    )
    print(f"`rgb_array` at 900 x 650: {rates(frames())[0]:.0f} frames a second\n")


if __name__ == "__main__":
    main()
