"""How long an answer takes: the median time of equation 4 in docs/likelihood.md.

The functions take numbers in compiled code, and arrays in Python.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ballgym.errors import InputError
from ballgym.physics.compiling import inlined

_SHORTEST_SIMULATION_MS = 1e-6


class Timing(NamedTuple):
    """The parameters of the median time.

    A model file spells them as `beta_ms`, the regression coefficients of Hamrick et al. (2015).

    Attributes:
        base_ms: The time with no simulation.
        simulation_ms: The time of one simulation, before its bounces and seconds.
        per_bounce: What each simulated bounce adds, as a share of `simulation_ms`.
        per_second: What each simulated second adds, likewise.
    """

    base_ms: float
    simulation_ms: float
    per_bounce: float
    per_second: float = 0.0

    @classmethod
    def from_betas(cls, beta_ms: Sequence[float]) -> "Timing":
        """Return the timing that three or four coefficients spell."""
        if min(beta_ms) < 0:
            raise InputError(f"beta_ms is {beta_ms}; give coefficients of 0 or more.")
        base_ms, simulation_ms, *work_ms = beta_ms
        simulation_ms = max(simulation_ms, _SHORTEST_SIMULATION_MS)
        return cls(base_ms, simulation_ms, *(ms / simulation_ms for ms in work_ms))

    def betas(self, count: int) -> tuple[float, ...]:
        """Return the first `count` coefficients: three, or four if times follow duration."""
        bounce_ms = self.simulation_ms * self.per_bounce
        second_ms = self.simulation_ms * self.per_second
        return (self.base_ms, self.simulation_ms, bounce_ms, second_ms)[:count]


@inlined
def one_simulation_ms(parameters: Any, work: Any) -> Any:
    """Return the time of one simulation, from records of a `Timing`'s fields and of the work."""
    for_bounces = parameters["per_bounce"] * work["bounces"]
    for_seconds = parameters["per_second"] * work["seconds"]
    return parameters["simulation_ms"] * (1 + for_bounces + for_seconds)


@inlined
def median_ms(base_ms: Any, simulations: Any, simulation_ms: Any) -> Any:
    """Return the median time of an answer after some simulations of `simulation_ms` apiece."""
    return base_ms + simulations * simulation_ms
