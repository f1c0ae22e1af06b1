"""An agent's episodes as a table, with a row for each."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ballgym.arrays import Records
from ballgym.envs.actions import Actions, AimedPaddle, PaddleAtMean, PickAScene, YesOrNo
from ballgym.envs.observations import View
from ballgym.tasks.stimuli import Stimuli

Columns = dict[str, Any]


class Played(NamedTuple):
    """Some episodes, as in `Evaluation`. `trials` has a row for each scene of each."""

    view: View
    trials: Stimuli
    episodes: Records
    scenes: Records


def episode_table(played: Played) -> pd.DataFrame:
    """Return what was shown, what the simulations found, and what the agent answered and earned."""
    episodes = played.episodes
    cost = episodes["cost"].astype(float)
    results = _ANSWERS[type(played.view.actions)](played) | {
        "correct": episodes["correct"],
        "simulations": episodes["simulations"].astype(int),
        "bounces": episodes["bounces"].astype(float),
        "cost": cost,
        "return": episodes["correct"] - cost,
    }
    shown = _of_each_scene(_describe_trials(played), played.view.scenes)
    # A column of the user's file keeps its values, even if one of ours has its name.
    shown = {f"stimulus_{name}" if name in results else name: shown[name] for name in shown}
    return pd.DataFrame(shown | results).rename_axis("episode")


def _describe_trials(played: Played) -> Columns:
    """Return the trials' columns, and the truth about each."""
    trials = played.trials
    truth = played.view.task.describe(trials)
    known = {name: values for name, values in truth.items() if np.ndim(values) > 0}
    return {**trials.columns(), **trials.extras, **known}


def _of_each_scene(columns: Columns, scenes: int) -> Columns:
    """Split columns with a row for each scene into one for each scene, which ends in its number."""
    if scenes == 1:
        return columns
    return {
        f"{name}_{scene}": values[scene::scenes]
        for scene in range(scenes)
        for name, values in columns.items()
    }


def _votes(played: Played) -> Columns:
    no, yes = played.view.task.answer.names
    tallies = played.scenes.ravel()
    return {f"votes_{yes}": tallies["yes"].astype(int), f"votes_{no}": tallies["no"].astype(int)}


def _landings(played: Played) -> Columns:
    """Return where the simulations landed, if that was kept. With no simulation it is NaN."""
    if not played.view.evidence.tracks_landings:
        return {}
    has_landed = played.episodes["simulations"] > 0
    return {
        name: np.where(has_landed, played.episodes[name].astype(float), np.nan)
        for name in ("mean_y", "standard_error")
    }


def _yes_or_no(played: Played) -> Columns:
    words = np.array(played.view.task.answer.names)
    answers = words[played.episodes["response"].astype(int)]
    return _votes(played) | _landings(played) | {"answer": answers}


def _picked_scene(played: Played) -> Columns:
    scenes = played.view.scenes
    is_yes = played.view.task.answer.is_yes(played.trials).reshape(-1, scenes)
    tallies = _votes(played) | {"simulations": played.scenes["simulations"].ravel().astype(int)}
    return _of_each_scene(tallies, scenes) | {
        "true_scene": is_yes.argmax(axis=1),
        "answer": played.episodes["response"].astype(int),
    }


def _place(played: Played) -> Columns:
    return _landings(played) | {"answer": played.episodes["response"].astype(float)}


_ANSWERS: dict[type[Actions], Callable[[Played], Columns]] = {
    YesOrNo: _yes_or_no,
    PickAScene: _picked_scene,
    PaddleAtMean: _place,
    AimedPaddle: _place,
}
"""For each kind of action, what gives the columns of the evidence and of the answer."""
