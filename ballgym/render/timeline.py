"""When each part of a finished episode is shown in an animation."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np

from ballgym.render.snapshot import (
    AnyMoment,
    AnySnapshot,
    Moment,
    ScenesMoment,
    ScenesSnapshot,
    Snapshot,
)
from ballgym.tasks.scene import Scene

_PAUSE_S = 0.3  # Before the ball sets off, and again before the first simulation.
_ANSWER_S = 0.5
_LONGEST_REVEAL_S = 4.0

EpisodesSideBySide = Iterable[Sequence[AnySnapshot]]
"""For each episode, a snapshot of each agent at its end."""


class Timeline(ABC):
    """The ball moves and is hidden, the agent simulates and answers, and the ball goes on.

    A true ball has its real speed, unless its hidden path would take too long.

    Attributes:
        stops: The times at which a viewer who steps through the episode stops.
        duration: The length of the animation, in seconds.
    """

    _SIMULATION_S: float
    _LONGEST_THINKING_S: float
    _OUTCOME_S: float

    def __init__(self, scenes: Sequence[Scene], simulations: int) -> None:
        hidden_at = _PAUSE_S + max(scene.hidden_s for scene in scenes)
        simulation_s = min(self._SIMULATION_S, self._LONGEST_THINKING_S / max(simulations, 1))
        self._counts = np.arange(simulations + 1)
        self._count_times = hidden_at + _PAUSE_S + simulation_s * self._counts
        self._answered_at = float(self._count_times[-1])
        self._revealed_at = self._answered_at + _ANSWER_S
        arrived_at = max(self._arrived_at(scene) for scene in scenes)
        self.stops: list[float] = [*self._count_times.tolist(), arrived_at]
        self.duration = arrived_at + self._OUTCOME_S

    @abstractmethod
    def at(self, seconds: float) -> AnyMoment:
        """Return the moment that is shown so many seconds into the animation."""

    def _arrived_at(self, scene: Scene) -> float:
        return self._revealed_at + min(scene.end_s - scene.hidden_s, _LONGEST_REVEAL_S)

    def _simulations_run(self, seconds: float) -> float:
        return float(np.interp(seconds, self._count_times, self._counts))

    def _moment_of(self, snapshot: Snapshot, seconds: float, simulations_run: float) -> Moment:
        scene = snapshot.scene
        # The ball's own clock stands still while it is hidden.
        key_times = [
            _PAUSE_S,
            _PAUSE_S + scene.hidden_s,
            self._revealed_at,
            self._arrived_at(scene),
        ]
        ball_times = [0, scene.hidden_s, scene.hidden_s, scene.end_s]
        ball_s = float(np.interp(seconds, key_times, ball_times))
        return Moment(snapshot, ball_s, simulations_run, answered=seconds > self._answered_at)


class _OneSceneTimeline(Timeline):
    _SIMULATION_S = 0.4
    _LONGEST_THINKING_S = 6.0
    _OUTCOME_S = 1.2

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__([snapshot.scene], len(snapshot.simulations))
        self._snapshot = snapshot

    def at(self, seconds: float) -> Moment:
        return self._moment_of(self._snapshot, seconds, self._simulations_run(seconds))


class _ScenesTimeline(Timeline):
    """The balls set off together, and the simulations run one at a time, in the agent's order."""

    # Up to 100 simulations keep one pace, so that of two agents the thriftier is seen to end first.
    _SIMULATION_S = 0.24
    _LONGEST_THINKING_S = 24.0
    _OUTCOME_S = 2.0

    def __init__(self, snapshot: ScenesSnapshot) -> None:
        super().__init__([shown.scene for shown in snapshot.scenes], len(snapshot.order))
        self._snapshot = snapshot

    def at(self, seconds: float) -> ScenesMoment:
        snapshot = self._snapshot
        total_run = self._simulations_run(seconds)
        # Each simulation is not begun (0), partway along its path, or finished (1).
        progress = np.clip(total_run - np.arange(len(snapshot.order)), 0, 1)
        run_by_scene = np.bincount(snapshot.order, progress, minlength=len(snapshot.scenes))
        moments = tuple(
            self._moment_of(scene, seconds, float(simulations_run))
            for scene, simulations_run in zip(snapshot.scenes, run_by_scene, strict=True)
        )
        simulated_scene = None
        if total_run > 0 and seconds <= self._answered_at:
            simulated_scene = snapshot.order[math.ceil(total_run) - 1]
        return ScenesMoment(snapshot, moments, simulated_scene)


def timeline_of(snapshot: AnySnapshot) -> Timeline:
    """Return the timeline of a finished episode."""
    if isinstance(snapshot, ScenesSnapshot):
        return _ScenesTimeline(snapshot)
    return _OneSceneTimeline(snapshot)
