"""When each part of a finished episode is shown in an animation."""

from collections.abc import Iterable, Sequence

import numpy as np

from ballgym.render.snapshot import Moment, Snapshot

_PAUSE_S = 0.3  # Before the ball sets off, and again before the first simulation.
_SIMULATION_S = 0.4
_LONGEST_THINKING_S = 6.0
_ANSWER_S = 0.5
_LONGEST_REVEAL_S = 4.0
_OUTCOME_S = 1.2

EpisodesSideBySide = Iterable[Sequence[Snapshot]]
"""For each episode, a snapshot of each agent at its end."""


class Timeline:
    """The ball moves and is hidden, the agent simulates and answers, and the ball goes on.

    The true ball has its real speed, unless its hidden path would take too long.

    Attributes:
        stops: The times at which a viewer who steps through the episode stops.
        duration: The length of the animation, in seconds.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        scene = snapshot.scene
        count = len(snapshot.simulations)

        hidden_at = _PAUSE_S + scene.hidden_s
        simulation_s = min(_SIMULATION_S, _LONGEST_THINKING_S / max(count, 1))
        self._counts = np.arange(count + 1)
        self._count_times = hidden_at + _PAUSE_S + simulation_s * self._counts
        self._answered_at = float(self._count_times[-1])
        revealed_at = self._answered_at + _ANSWER_S
        arrived_at = revealed_at + min(scene.end_s - scene.hidden_s, _LONGEST_REVEAL_S)

        # The ball's own clock stands still while it is hidden.
        self._key_times = [_PAUSE_S, hidden_at, revealed_at, arrived_at]
        self._ball_times = [0, scene.hidden_s, scene.hidden_s, scene.end_s]
        self.stops: list[float] = [*self._count_times.tolist(), arrived_at]
        self.duration = arrived_at + _OUTCOME_S

    def at(self, seconds: float) -> Moment:
        """Return the moment that is shown so many seconds into the animation."""
        return Moment(
            self.snapshot,
            ball_s=float(np.interp(seconds, self._key_times, self._ball_times)),
            simulations_run=float(np.interp(seconds, self._count_times, self._counts)),
            answered=seconds > self._answered_at,
        )
