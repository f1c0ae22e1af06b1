"""What one simulation returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

YES, NO, UNDECIDED = 1, -1, 0

SAMPLE = np.dtype(
    [(name, np.float32) for name in ["end_y", "bounces", "duration_s"]] + [("vote", np.int32)]
)
"""One simulation, as kernels write it and the episode core reads it."""


@dataclass(frozen=True, kw_only=True)
class Samples:
    """A model's simulations. Each array has a row for each stimulus and a column for each sample.

    Attributes:
        vote: 1 for yes ("in", "red"), -1 for no, and 0 for undecided. Booleans are yes and no.
        end_y: Where the ball ends, px. The hole task turns it into a vote, if there is none.
        bounces: How often the simulated ball bounced.
        duration_s: How long the simulated ball travelled.
    """

    vote: "ArrayLike | None" = None
    end_y: "ArrayLike | None" = None
    bounces: "ArrayLike" = 0.0
    duration_s: "ArrayLike" = 0.0
