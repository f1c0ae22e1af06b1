"""Helpers that several test files share."""

import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import ballgym
from ballgym.cli.own_code import import_file
from ballgym.fitting.candidates import choose_candidates
from ballgym.fitting.driver import best_of
from ballgym.fitting.means import means_objective
from ballgym.fitting.trials import TrialsObjective
from ballgym.papers.candidates import default_candidates
from ballgym.physics.streams import Stream, Use
from ballgym.scoring.timed import TimedChoices
from ballgym.tasks.box.designs import HAMRICK2015
from ballgym.tasks.registry import all_tasks, get_task
from ballgym_agents.recipes import default_recipe

ROOT = Path(__file__).parents[1]
RELEASED = ROOT / "tests/released/0.1.0"
ENV_IDS = [task.env_id for task in all_tasks()]
DESIGNS = get_task("catch").designs
DEFAULT_NOISE = {
    name: getattr(ballgym.InternalModel(), name)
    for name in ("position_sd", "heading_kappa", "drift_kappa", "bounce_kappa")
}
STRAIGHT_SHOT = {"start_x": 850, "start_y": 300, "heading_deg": 180, "wall_x": 50}
# Three quick shots at a red goal on the left.
GOALS_ON_THE_SIDES = (
    pd.DataFrame({"stimulus": [*"abc"], "start_y": [100, 200, 300]})
    .assign(start_x=400, heading_deg=180, speed=900, visible_s=0.1, walls="")
    .assign(red="0 0 100 620", green="900 0 1000 620")
)
# The ball bounces off one slide, and into the goal.
SLIDE = pd.DataFrame(
    {"stimulus": ["slide"], "start_x": 400, "start_y": 100, "floor_y": 600}
).assign(goal="560 560 640 600", lines="380 300 480 340")


def contents(folder):
    """Return the text of a folder's files by name, with False for a folder inside it."""
    return {path.name: path.is_file() and path.read_text() for path in folder.iterdir()}


def fill(folder, names, text):
    for name in names:
        (folder / name).write_text(text)


def drawn(count, design=HAMRICK2015, seed=0):
    """Return stimuli that are drawn from a design."""
    return design.draw(Stream(seed, "train").keys(Use.TRIALS, 0, count))


def fit_to_all(people, rules=(), model=None, **fixed):
    """What `fit` reports as its parameters, without its folds."""
    candidates = choose_candidates(default_candidates(people), people, rules, model, fixed)
    if people.has_timed_choices:
        objective = TrialsObjective(TimedChoices(people, people.task, 0, ballgym.Response()))
    else:
        objective = means_objective(people, 0)
    return best_of(objective.fit_parts(candidates, [np.ones(len(people.stimuli), bool)])[0])


def as_means(people):
    """The same people with only each stimulus's means, as a paper's figures give them."""
    return replace(people, responses=None, unscored=None)


def example(name):
    """Return one of the examples, imported as the command line imports it."""
    return import_file(ROOT / "examples" / name)


def train_briefly(folder, algo, steps, **env):
    """Train with the recipe of a full run, but for PPO with fewer envs, to get more updates."""
    recipe = default_recipe(algo, 10**7)
    if algo == "ppo":
        recipe = recipe | {"n_envs": 512, "batch_size": 1024}
    return ballgym.train(folder, algo=algo, steps=steps, recipe=recipe, **env)


def environment(**extra):
    """Return this process's environment, with no display and no SDL variables."""
    hidden = ("SDL_", "DISPLAY", "WAYLAND_", "PYGAME_")
    kept = {name: value for name, value in os.environ.items() if not name.startswith(hidden)}
    return kept | extra


def python(*arguments, cwd=None, status=0, **variables):
    """Run Python in a fresh process, check its exit status, and return the finished process."""
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(
        command, capture_output=True, text=True, cwd=cwd, env=environment(**variables), timeout=280
    )
    assert result.returncode == status, result.stderr
    return result


def start(*arguments, **variables):
    """Start a module in a fresh process, and return without waiting for it."""
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.Popen(command, env=environment(**variables), stderr=subprocess.DEVNULL)


def wait_for(condition, seconds=150):
    """Call `condition` until it returns something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value
