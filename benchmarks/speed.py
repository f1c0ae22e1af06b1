"""The speed of our envs, rollouts and training, each beside a reference.

Everything runs on one thread and is timed in CPU seconds. Ours and the reference take turns, so
that a drift in the machine's speed affects both alike. A *job* here is a function that does some
work, and returns how many steps, rollouts or frames that was.
"""

import json
import re
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import count
from statistics import median
from typing import NamedTuple

import gymnasium
import numba
import numpy as np
import torch
from stable_baselines3.common.logger import Logger

import ballgym
from ballgym.envs.sb3 import BallVecEnv, QuietVecEnv
from ballgym.physics.streams import Stream, Use
from ballgym.tasks import simulation
from ballgym.tasks.box.designs import HAMRICK2015
from ballgym.tasks.models import PRESETS
from ballgym.tasks.registry import get_task
from ballgym_agents.algorithms import build_model
from ballgym_agents.recipes import default_recipe
from benchmarks import envs
from benchmarks.common import HERE, describe_machine, environment_of, read_options, table
from tests import literal_stepper, literal_walls

RECIPE = default_recipe("ppo", steps=10**7)
HOLE = "ballgym/Hole-v0"
STREAM = Stream(0, "train")


def median_rates(jobs, rounds):
    """Return each job's median rate, after a first run that compiles it."""
    for job in jobs:
        job()
    rates = [[] for _ in jobs]
    for _ in range(rounds):
        for job, job_rates in zip(jobs, rates, strict=True):
            started = time.process_time()
            done = job()
            job_rates.append(done / (time.process_time() - started))
    return [median(job_rates) for job_rates in rates]


def hole_rollouts():
    """Return jobs that simulate the hole task: with our kernel, and with the literal stepper."""
    model = ballgym.InternalModel()
    trials = HAMRICK2015.episodes(STREAM, 0, 256)
    keys = STREAM.keys(Use.SAMPLES, 0, len(trials))
    simulator = simulation.simulator(get_task("hole"), model, trials, STREAM, few=True)

    def ours():
        return simulator.samples(keys, 4096).size

    def literal():
        for row in range(len(trials)):
            literal_stepper.step_literally(model, trials, row, count=8)
        return 8 * len(trials)

    return ours, literal


def red_green_rollouts():
    """Return the same two jobs for the red/green task, on the stimuli that people saw."""
    model = PRESETS["smith2017"]
    stimuli = ballgym.load_people("smith2017").stimuli
    keys = STREAM.keys(Use.SAMPLES, 0, len(stimuli))
    simulator = simulation.simulator(get_task("red-green"), model, stimuli, STREAM, few=True)
    seeds = count()

    def ours():
        return simulator.samples(keys, 500).size

    def literal():
        for row in range(len(stimuli)):
            literal_walls.step_literally(model, stimuli, row, count=1, seed=next(seeds))
        return len(stimuli)

    return ours, literal


class IdleVecEnv(BallVecEnv):
    """Has our spaces, and does nothing: every step returns the same, and no episode ends."""

    def reset(self):
        observations = super().reset()
        rewards = np.zeros(self.num_envs, np.float32)
        dones = np.zeros(self.num_envs, bool)
        infos = [{} for _ in range(self.num_envs)]
        self._same_step = (observations, rewards, dones, infos)
        return observations

    def step_wait(self):
        return self._same_step


def ppo_job(env):
    """Return a job that trains PPO for eight updates."""
    model = build_model("ppo", RECIPE, env, 0)
    model.set_logger(Logger(None, []))
    # With a learning rate of 0 the policy keeps simulating on three steps in four, and its updates
    # cost as much as real ones.
    model.learning_rate = 0.0
    model.lr_schedule = lambda progress: 0.0
    model.policy.action_net.bias.data = torch.tensor([0.75, 0.125, 0.125]).log()
    steps = 8 * RECIPE["n_envs"] * model.n_steps

    def job():
        model.learn(steps, reset_num_timesteps=False)
        return steps

    return job


def ppo_beside_idle(task, env_class):
    """Return jobs that train PPO on one of our envs, and on an idle one."""
    settings = ballgym.Settings.of(task)
    ours = env_class(RECIPE["n_envs"], settings)
    idle = IdleVecEnv(RECIPE["n_envs"], settings)
    return ppo_job(ours), ppo_job(idle)


def drawing_job():
    """Return a job that draws a frame after each of 150 steps."""
    env = gymnasium.make(HOLE, render_mode="rgb_array")
    env.reset(seed=0)
    actions = np.random.default_rng(0).choice(3, 150, p=[0.75, 0.125, 0.125])

    def job():
        for action in actions:
            _, _, terminated, _, _ = env.step(action)
            env.render()
            if terminated:
                env.reset()
        return len(actions)

    return job


class Pair(NamedTuple):
    ours: str
    reference: str
    make_jobs: Callable


IDLE = "PPO on an idle VecEnv"
# `train` uses QuietVecEnv, which builds no infos. `make_sb3_vec_env` gives BallVecEnv, which does.
PAIRS = [
    Pair("rollouts", "the literal 1 ms stepper", hole_rollouts),
    Pair("red/green rollouts", "its literal 1 ms stepper", red_green_rollouts),
    Pair("PPO on Hole-v0", IDLE, partial(ppo_beside_idle, "hole", QuietVecEnv)),
    Pair("PPO on RedGreen-v0", IDLE, partial(ppo_beside_idle, "red-green", QuietVecEnv)),
    Pair("PPO on RedGreen-v0, with infos", IDLE, partial(ppo_beside_idle, "red-green", BallVecEnv)),
]


def pair_row(pair, rounds):
    ours, reference = median_rates(pair.make_jobs(), rounds)
    ratio = ours / reference
    return [pair.ours, f"{ours:,.0f}", pair.reference, f"{reference:,.0f}", f"{ratio:,.2f}"]


def env_rows(checkout, rounds):
    """Yield a row for each env, measured by `envs.py` in a process with the checkout's code."""
    variables = environment_of(checkout) | {"NUMBA_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    printed = subprocess.check_output([sys.executable, envs.__file__, str(rounds)], env=variables)
    for name, cases in json.loads(printed).items():
        cells = [f"{ours / cartpole:.2f} ({ours:,.0f})" for ours, cartpole in cases]
        yield [name, *cells]


def main():
    options = read_options(__doc__, rounds=15)
    numba.config.NUMBA_NUM_THREADS = 1
    torch.set_num_threads(1)
    describe_machine()
    if re.search(options.only, "envs"):
        for checkout in options.checkouts:
            whose = "This checkout's" if checkout == HERE else "The other checkout's"
            print(f"{whose} ratios to CartPole-v1, and steps a second:\n")
            table(["env", *envs.CASES], env_rows(checkout, options.rounds))
    pairs = [pair for pair in PAIRS if re.search(options.only, pair.ours)]
    rows = (pair_row(pair, options.rounds) for pair in pairs)
    table(["ours", "a second", "beside", "a second", "ratio"], rows)
    if re.search(options.only, "rgb_array"):
        (frames,) = median_rates([drawing_job()], options.rounds)
        print(f"`rgb_array` at 900 x 650: {frames:.0f} frames a second\n")


if __name__ == "__main__":
    main()
