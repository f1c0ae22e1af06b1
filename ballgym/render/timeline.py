"""An episode in time: the ball flies and is hidden, simulations run, and the truth comes out."""

from dataclasses import dataclass

import numpy as np

from ballgym.render.snapshot import Simulation, Snapshot

_STILL_S, _SIMULATION_S, _LONGEST_THOUGHT_S, _ANSWER_S, _HOLD_S = 0.3, 0.4, 6.0, 0.5, 1.2
_LONGEST_REVEAL_S = 4.0


@dataclass(frozen=True)
class Moment:
    """How long the true ball has moved, and how many simulations have run so far."""

    snapshot: Snapshot
    ball_s: float
    thought: float
    answered: bool

    @classmethod
    def latest(cls, snapshot: Snapshot) -> "Moment":
        scene, over = snapshot.scene, snapshot.answer is not None
        return cls(
            snapshot, scene.arrival_s if over else scene.hidden_s, len(snapshot.simulations), over
        )

    @property
    def finished_simulations(self) -> tuple[Simulation, ...]:
        return self.snapshot.simulations[: int(self.thought)]

    @property
    def hidden(self) -> bool:
        """Whether the ball's motion is withheld, behind an occluder or by a freeze."""
        return self.ball_s == self.snapshot.scene.hidden_s

    @property
    def arrived(self) -> bool:
        return self.ball_s >= self.snapshot.scene.arrival_s


class Timeline:
    """The moments of a finished episode. The true ball has its real speed, unless that is slow."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        scene, count = snapshot.scene, len(snapshot.simulations)
        visible, whole = scene.hidden_s, scene.end_s
        hidden_at = _STILL_S + visible
        pace = min(_SIMULATION_S, _LONGEST_THOUGHT_S / max(count, 1))
        self._thinking = hidden_at + _STILL_S + pace * np.arange(count + 1)
        revealed_at = self._thinking[-1] + _ANSWER_S
        arrived_at = revealed_at + min(whole - visible, _LONGEST_REVEAL_S)
        self._flight = [_STILL_S, hidden_at, revealed_at, arrived_at], [0, visible, visible, whole]
        self.beats: list[float] = [*self._thinking.tolist(), arrived_at]
        """The times at which stepping stops."""
        self.duration: float = arrived_at + _HOLD_S

    def at(self, seconds: float) -> Moment:
        thought = np.interp(seconds, self._thinking, np.arange(len(self._thinking)))
        answered = seconds > self._thinking[-1]
        return Moment(
            self.snapshot, float(np.interp(seconds, *self._flight)), float(thought), answered
        )
