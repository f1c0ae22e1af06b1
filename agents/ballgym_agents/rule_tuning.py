"""Finding the best rule of each kind for several scenes, for "samples" and for aiming."""

import numpy as np

from ballgym_agents.built_in import Precision
from ballgym_agents.margin import Margin, SceneMargin
from ballgym_agents.paddle_rules import PaddleMargin, Shrink, shrunk
from ballgym_agents.scene_optimum import SceneOptimum, depth_to_solve
from ballgym_agents.scene_rules import MSPRT, ActiveMSPRT, FixedPerScene
from ballgym_agents.thresholds import best_threshold, play_unstopped
from ballgym_agents.tuning import Tuned, Tuning, best_precision_in, hill_climb

_PULL_STEP = 0.05
_PULL_STEPS = range(100)
_FIRST_PULL_STEP = 6


def best_fixed_per_scene(tuning: Tuning) -> Tuned:
    """Return the best fixed number of simulations of each scene."""
    settings = tuning.settings
    episodes = play_unstopped(FixedPerScene(settings, 0), tuning)
    returns = episodes.returns[:: settings.scenes].mean(axis=1, dtype=float)
    count = int(returns.argmax())
    return Tuned(FixedPerScene(settings, count), float(returns[count]))


def tune_msprt(tuning: Tuning) -> Tuned:
    """Return the best MSPRT that takes the scenes in turn."""
    return best_threshold(MSPRT(tuning.settings, tuning.scene_model), tuning)


def tune_active_msprt(tuning: Tuning) -> Tuned:
    """Return the best MSPRT that chooses which scene to simulate."""
    return best_threshold(ActiveMSPRT(tuning.settings, tuning.scene_model), tuning)


def solve_scenes(tuning: Tuning) -> Tuned:
    """Return the optimum for several scenes. Past its limits, nothing is simulated."""
    depth_to_solve(tuning.settings)
    optimum = SceneOptimum(tuning.settings, tuning.scene_model)
    return Tuned(optimum, optimum.value)


def tune_margin(tuning: Tuning) -> Tuned:
    """Return the best `margin` in a two-choice task."""
    kind = SceneMargin if tuning.settings.scenes > 1 else Margin
    return best_threshold(kind(tuning.settings), tuning)


def tune_paddle_margin(tuning: Tuning) -> Tuned:
    """Return the best `margin` in a task whose answer is a place."""
    episodes = tuning.place_episodes
    typical_size = float(np.median(episodes.target_sizes))
    relative = episodes.with_errors(episodes.errors * (typical_size / episodes.target_sizes))
    precision, value = best_precision_in(relative)
    return Tuned(PaddleMargin(tuning.settings, precision, typical_size), value)


def tune_shrink(tuning: Tuning) -> Tuned:
    """Return the best `shrink`, by tuning its pull and its precision rule in turn."""
    episodes = tuning.place_episodes
    counts = np.arange(len(episodes.means))[:, np.newaxis]

    def best_pull(precision: Precision) -> float:
        stops = episodes.stopping_counts(precision)
        means = episodes.means[stops, np.arange(len(stops))]

        def share_caught(point: tuple[int, ...]) -> float:
            (steps,) = point
            return float(episodes.is_caught(shrunk(means, stops, steps * _PULL_STEP)).mean())

        (steps,) = hill_climb(share_caught, (_FIRST_PULL_STEP,), [_PULL_STEPS])
        return round(steps * _PULL_STEP, 2)

    precision, _ = best_precision_in(episodes)
    pull = best_pull(precision)
    precision, value = best_precision_in(episodes.aimed_at(shrunk(episodes.means, counts, pull)))
    return Tuned(Shrink(tuning.settings, precision, pull), value)
