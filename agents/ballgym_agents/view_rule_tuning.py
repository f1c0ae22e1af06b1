"""Finding the best rule of each kind for several scenes, for "samples" and for aiming."""

import numpy as np

from ballgym_agents.built_in import FixedSamples
from ballgym_agents.margin import Margin, SceneMargin
from ballgym_agents.paddle_rules import PaddleMargin, Shrink, shrunk
from ballgym_agents.place_optimum import PlaceEpisodes
from ballgym_agents.rules import PlaceRule
from ballgym_agents.scene_optimum import SceneOptimum, depth_to_solve
from ballgym_agents.scene_rules import MSPRT, ActiveMSPRT, FixedPerScene
from ballgym_agents.threshold_tuning import best_threshold, play_unstopped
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
    """Return the best `shrink`, by tuning its stopping rule, its pull, and that rule again."""
    episodes = tuning.place_episodes
    stopping, _ = _best_stopping(episodes)
    pull = _best_pull(episodes, stopping)
    counts = np.arange(len(episodes.means))[:, np.newaxis]
    stopping, value = _best_stopping(episodes.aimed_at(shrunk(episodes.means, counts, pull)))
    return Tuned(Shrink(tuning.settings, stopping, pull), value)


def _best_stopping(episodes: PlaceEpisodes) -> tuple[PlaceRule, float]:
    """Return the better of the precision rule and fixed-N, which alone can stop at one sample."""
    precision, value = best_precision_in(episodes)
    by_count = episodes.returns_by_count()
    if by_count.max() > value:
        return FixedSamples(int(by_count.argmax())), float(by_count.max())
    return precision, value


def _best_pull(episodes: PlaceEpisodes, stopping: PlaceRule) -> float:
    """Return the pull that catches the most balls under a stopping rule, by hill climbing."""
    counts = episodes.stopping_counts(stopping)
    means = episodes.means[counts, np.arange(len(counts))]

    def share_caught(point: tuple[int, ...]) -> float:
        (steps,) = point
        return float(episodes.is_caught(shrunk(means, counts, steps * _PULL_STEP)).mean())

    (steps,) = hill_climb(share_caught, (_FIRST_PULL_STEP,), [_PULL_STEPS])
    return round(steps * _PULL_STEP, 2)
