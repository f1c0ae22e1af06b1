"""An episode in time: the ball flies and is hidden, simulations run, and the truth comes out."""

from dataclasses import dataclass

import numpy as np

from ballgym.render.snapshot import Simulation, Snapshot

FOLLOW_THROUGH_PX = 110
"""How far past the plane the ball is shown, as in the paper's 1.5 s of feedback."""

_STILL_S, _SIMULATION_S, _LONGEST_THOUGHT_S, _ANSWER_S, _HOLD_S = 0.3, 0.4, 6.0, 0.5, 1.2


@dataclass(frozen=True)
class Moment:
    """How far the true ball has gone, in px, and how many simulations have run so far."""

    snapshot: Snapshot
    travelled: float
    thought: float
    answered: bool

    @classmethod
    def latest(cls, snapshot: Snapshot) -> "Moment":
        trial, over = snapshot.trial, snapshot.answer is not None
        travelled = (trial.path_px if over else trial.visible_px).item()
        return cls(snapshot, travelled, len(snapshot.simulations), over)

    @property
    def finished_simulations(self) -> tuple[Simulation, ...]:
        return self.snapshot.simulations[: int(self.thought)]

    @property
    def occluded(self) -> bool:
        return self.travelled == self.snapshot.trial.visible_px.item()

    @property
    def arrived(self) -> bool:
        return self.travelled >= self.snapshot.trial.path_px.item()


class Timeline:
    """The moments of a finished episode. The true ball moves at its real speed."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        trial, count = snapshot.trial, len(snapshot.simulations)
        visible, whole, speed = trial.visible_px.item(), trial.path_px.item(), trial.speed.item()
        whole += FOLLOW_THROUGH_PX
        hidden_at = _STILL_S + visible / speed
        self._thinking = hidden_at + _STILL_S + _thinking_pace(count) * np.arange(count + 1)
        revealed_at = self._thinking[-1] + _ANSWER_S
        arrived_at = revealed_at + (whole - visible) / speed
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


def _thinking_pace(count: int) -> float:
    return min(_SIMULATION_S, _LONGEST_THOUGHT_S / max(count, 1))
