"""The catch task's simple rules on "samples": `margin`, and `shrink`, which aims."""

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.envs.actions import AimedPaddle
from ballgym.envs.evidence import LANDING_PX_PER_UNIT, PlaceLandings
from ballgym.envs.settings import Settings
from ballgym_agents.built_in import Precision
from ballgym_agents.rules import PlaceRule
from ballgym_agents.view_rules import ViewRule


class PaddleMargin(ViewRule):
    """The precision rule, with a standard error that is relative to the size of the target.

    It asks for a smaller error where the paddle leaves a smaller margin for it.

    Attributes:
        precision: The rule that it follows for a target of `typical_size_px`.
    """

    observation = "samples"

    def __init__(self, settings: Settings, precision: Precision, typical_size_px: float) -> None:
        super().__init__(settings)
        self.precision = precision
        self.typical_size_px = typical_size_px
        self._size_entry = self.view.names.index("target_size")

    def __repr__(self) -> str:
        return "margin"

    def choose(self, by_scene: Floats) -> Ints:
        observations = by_scene[:, 0]
        spread = PlaceLandings.read(observations)
        sizes = observations[:, self._size_entry] * LANDING_PX_PER_UNIT
        errors = spread.standard_error * self.typical_size_px / sizes
        return self.precision.stop(spread.simulations, errors).astype(np.int64)


class Shrink(ViewRule):
    """Stops as a simple rule does, and aims between the samples' mean and the centre.

    Attributes:
        stopping: The rule that decides when it answers.
        pull: The weight of the centre, in samples. After n samples, the paddle is moved the share
            pull / (n + pull) of the way from their mean to the centre.
    """

    observation = "samples"
    aim = True

    def __init__(self, settings: Settings, stopping: PlaceRule, pull: float) -> None:
        super().__init__(settings)
        self.stopping = stopping
        self.pull = pull

    def __repr__(self) -> str:
        return "shrink"

    def choose(self, by_scene: Floats) -> Floats:
        observations = by_scene[:, 0]
        spread = PlaceLandings.read(observations)
        stops = self.stopping.stop(spread.simulations, spread.standard_error)
        places = shrunk(PlaceLandings.read_place(observations), spread.simulations, self.pull)
        return AimedPaddle.encode(stops, places)


def shrunk(means: Floats, counts: Ints, pull: float) -> Floats:
    """Return the means of so many samples, with `pull` more samples at the centre, which is 0."""
    counts = np.maximum(counts, 1)
    return means * (counts / (counts + pull)).astype(np.float32)
