"""Each of our rates beside a reference: on one thread, in alternation, as medians."""

import json
import re
import subprocess
import sys
import time
from itertools import count
from statistics import median

import gymnasium
import numba
import numpy as np
import torch
from stable_baselines3.common.logger import Logger

import ballgym
from ballgym.envs.sb3 import BallVecEnv, QuietVecEnv
from ballgym.papers import smith2017
from ballgym.physics.model import PRESETS
from ballgym.physics.streams import Stream, Use
from ballgym.tasks import simulation
from ballgym.tasks.base import get_task
from ballgym.tasks.box.designs import HAMRICK2015
from ballgym_agents.learning import build
from ballgym_agents.recipes import default_recipe
from benchmarks import envs
from benchmarks.common import HERE, describe_machine, environment_of, options, table
from tests import literal_walls
from tests.literal_stepper import step_literally

RECIPE = default_recipe("ppo", steps=10**7)
HOLE = "ballgym/Hole-v0"


def rates(jobs, rounds):
    """Each job's median rate, but for a first run that compiles. A job returns how much it did."""
    measured = [[] for _ in jobs]
    for _ in range(rounds + 1):
        for job, own in zip(jobs, measured, strict=True):
            started = time.process_time()
            done = job()
            own.append(done / (time.process_time() - started))
    return [median(own[1:]) for own in measured]


def rollouts():
    stream, model = Stream(0, "train"), ballgym.InternalModel()
    trials, keys = HAMRICK2015.episodes(stream, 0, 256), stream.keys(Use.SAMPLES, 0, 256)
    simulator = simulation.simulator(get_task("hole"), model, trials, stream, few=True)

    def literal():
        return sum(len(step_literally(model, trials, row, 8)[0]) for row in range(len(trials)))

    return lambda: simulator.samples(keys, 4096).size, literal


def red_green_rollouts():
    """On the 408 stimuli that people saw, with the authors' noise and their horizon of 50 s."""
    stream, model, stimuli = (
        Stream(0, "train"),
        PRESETS["smith2017"],
        smith2017.SOURCE.people().stimuli,
    )
    simulator = simulation.simulator(get_task("red-green"), model, stimuli, stream, few=True)
    keys, seeds = stream.keys(Use.SAMPLES, 0, len(stimuli)), count()

    def literal():
        for row in range(len(stimuli)):
            literal_walls.step_literally(model, stimuli, row, 1, next(seeds))
        return len(stimuli)

    return lambda: simulator.samples(keys, 500).size, literal


class Idle(BallVecEnv):
    """Has our spaces, and does nothing: its episodes never end."""

    def __init__(self, task):
        super().__init__(RECIPE["n_envs"], ballgym.Settings.of(task))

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
    env, script = gymnasium.make(HOLE, render_mode="rgb_array"), envs.actions(HOLE, 150)
    env.reset(seed=0)

    def job():
        for each in script:
            ended = env.step(each)[2]
            env.render()
            if ended:
                env.reset()
        return len(script)

    return job


def ppo_beside_idle(task, kind=QuietVecEnv):
    """`train` asks for no infos. `make_sb3_vec_env` gives a dict for each env, as SB3's envs do."""
    ours = kind(RECIPE["n_envs"], ballgym.Settings.of(task))
    return ppo_steps(ours), ppo_steps(Idle(task))


PAIRS = {
    ("rollouts", "the literal 1 ms stepper"): rollouts,
    ("red/green rollouts", "its literal 1 ms stepper"): red_green_rollouts,
    ("PPO on Hole-v0", "PPO on an idle VecEnv"): lambda: ppo_beside_idle("hole"),
    ("PPO on RedGreen-v0", "PPO on an idle VecEnv"): lambda: ppo_beside_idle("red-green"),
    ("PPO on RedGreen-v0, with infos", "PPO on an idle VecEnv"): lambda: ppo_beside_idle(
        "red-green", BallVecEnv
    ),
}


def env_rows(checkout, rounds):
    variables = environment_of(checkout) | {"NUMBA_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    found = subprocess.check_output([sys.executable, envs.__file__, str(rounds)], env=variables)
    for name, pairs in json.loads(found).items():
        yield name, *(f"{ours / theirs:.2f} ({ours:,.0f})" for ours, theirs in pairs)


def pair_row(ours, theirs, rounds):
    fast, slow = rates(PAIRS[ours, theirs](), rounds)
    return ours, f"{fast:,.0f}", theirs, f"{slow:,.0f}", f"{fast / slow:,.2f}"


def main():
    chosen = options(__doc__, rounds=15)
    numba.config.NUMBA_NUM_THREADS = 1
    torch.set_num_threads(1)
    describe_machine()
    for checkout in chosen.checkouts if re.search(chosen.only, "envs") else []:
        print(f"Ratios to CartPole-v1, and steps a second{', beside' * (checkout != HERE)}:\n")
        table(["env", *envs.CASES], env_rows(checkout, chosen.rounds))
    rows = (pair_row(*pair, chosen.rounds) for pair in PAIRS if re.search(chosen.only, pair[0]))
    table(["ours", "a second", "beside", "a second", "ratio"], rows)
    if re.search(chosen.only, "rgb_array"):
        print(
            f"`rgb_array` at 900 x 650: {rates([frames()], chosen.rounds)[0]:.0f} frames a second\n"
        )


if __name__ == "__main__":
    main()
