"""The built-in models: noisy physics, run by the kernel of whichever task they are used in."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ballgym.arrays import Floats
from ballgym.errors import InputError, check_choice, check_number
from ballgym.parameters import parameter
from ballgym.physics.model import CompiledModel
from ballgym.physics.noise import noise_table
from ballgym.physics.samples import PhysicsSamples, Samples
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.base import ChoiceTask
from ballgym.tasks.registry import task_with
from ballgym.tasks.simulation import kernel_simulator

if TYPE_CHECKING:
    import pandas as pd

_HORIZON_RANGE_S = (0.01, 300)


class NoisyPhysics(CompiledModel):
    """A compiled model whose `sample` runs the kernel too, for users' models that build on it."""

    @property
    def is_compiled(self) -> bool:
        return type(self).sample is NoisyPhysics.sample

    def sample(self, stimuli: "pd.DataFrame", n: int, rng: np.random.Generator) -> Samples:
        """Run `n` simulations of each stimulus, in the task whose columns the stimuli have."""
        task = task_with(stimuli.columns)
        columns = {str(name): values for name, values in stimuli.items()}
        # A user's model may repeat a row, so the rows are named anew.
        table = task.table(columns).named(np.arange(len(stimuli)))
        table.check_scenes()  # A model is not told the outcomes, and needs no right answers.
        stream = Stream(int(rng.integers(2**63)), "train")
        kernel = kernel_simulator(task, self, table, stream, few=False)
        samples = kernel.samples(stream.keys(Use.SAMPLES, 0, len(table)), n)
        return PhysicsSamples(
            vote=samples["vote"] if isinstance(task, ChoiceTask) else None,
            end_y=samples["end_y"],
            bounces=samples["bounces"],
            duration_s=samples["duration_s"],
            path_px=samples["path_px"],
            as_simulated=samples.copy(),
        )

    def _check_field(self, name: str, low: float, high: float) -> None:
        """Refuse a field that is outside its range, and otherwise make it a float."""
        object.__setattr__(self, name, check_number(name, getattr(self, name), low, high))


@dataclass(frozen=True)
class InternalModel(NoisyPhysics):
    """Smith & Vul's noisy physics. The defaults are the values fitted by Hamrick et al. (2015).

    A kappa is a von Mises concentration: smaller is noisier, and `math.inf` is no noise.

    Attributes:
        position_sd: SD of the perceived position on each axis, px.
        heading_kappa: Concentration of the perceived heading.
        drift_kappa: Concentration of the heading's jitter in each millisecond.
        bounce_kappa: Concentration of the heading after a bounce.
        origin: Where a simulation starts: "occlusion" or "launch".
        prior_sd: SD of a prior that the ball ends at the centre, px. With None, each sample is a
            live rollout. With a prior, it is a draw from the papers' truncated normal.
        sd_scale: Factor on that normal's SD, the paper's sigma_adj. It needs a prior.
        edge_tolerance: Pixels by which the model widens each side of the hole.
        horizon_s: Simulated seconds after which a simulation that has not ended is given up.
    """

    # `low` and `high` bound a fit's search. The values that can be set by hand, in `__post_init__`,
    # range wider. A power of -0.5 makes the search even in the angle's SD, 1 / sqrt(kappa).
    position_sd: float = parameter(31.02, low=0, high=200)
    heading_kappa: float = parameter(255.60, low=4, high=1e6, power=-0.5)
    drift_kappa: float = parameter(502850.41, low=4000, high=1e9, power=-0.5)
    bounce_kappa: float = parameter(50.42, low=1.5, high=1e6, power=-0.5)
    origin: str = "occlusion"
    prior_sd: float | None = None
    sd_scale: float = 1.0
    edge_tolerance: float = 0.0
    horizon_s: float = 10.0
    fitted_to: str = field(default="", compare=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        self._check_field("position_sd", 0, 1000)
        for name in ("heading_kappa", "drift_kappa", "bounce_kappa"):
            self._check_field(name, 0, np.inf)
        if self.prior_sd is not None:
            self._check_field("prior_sd", 1, 1_000_000)
        self._check_field("sd_scale", 0, 10)
        self._check_field("edge_tolerance", -1000, 1000)
        self._check_field("horizon_s", *_HORIZON_RANGE_S)
        check_choice("origin", self.origin, ("occlusion", "launch"))
        if self.prior_sd is None and self.sd_scale != 1:
            raise InputError(
                f"sd_scale is {self.sd_scale!r}, but it acts on the centre prior's normal; "
                "set prior_sd too, or leave sd_scale at 1."
            )

    def noise_table(self) -> Floats:
        """Return the quantiles of this model's noise, from which a kernel draws."""
        return noise_table(
            self.position_sd, self.heading_kappa, self.drift_kappa, self.bounce_kappa
        )


@dataclass(frozen=True)
class DropModel(NoisyPhysics):
    """Noisy physics for a falling ball, which it simulates from the ball's first place.

    Attributes:
        start_sd: SD of that place on each axis, px.
        tilt_sd: SD of a line's tilt at each bounce, radians. A draw d tilts the line by
            2 arctan(d / 2), which is d while it is small and never reaches half a turn. So the
            tilt's own SD is 0.149 at the default, and 0.85 at 1.
        elasticity_ratio: The believed elasticity over the true one. A belief is 1 at most.
        horizon_s: Simulated seconds after which a simulation that has not ended is given up.
    """

    start_sd: float = parameter(10.0, low=0, high=40)
    tilt_sd: float = parameter(0.15, low=0, high=1)
    elasticity_ratio: float = parameter(1.0, low=0, high=1.25)
    horizon_s: float = parameter(10.0, low=2, high=12)
    fitted_to: str = field(default="", compare=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        self._check_field("start_sd", 0, 1000)
        self._check_field("tilt_sd", 0, 3)
        self._check_field("elasticity_ratio", 0, 100)
        self._check_field("horizon_s", *_HORIZON_RANGE_S)


PRESETS = {
    "default": InternalModel(),
    "hamrick2015": InternalModel(origin="launch", prior_sd=167.06, sd_scale=0.9),
    # The paper's full model, as `ballgym replicate smith-vul2013` fits it to all the data.
    "smith-vul2013": InternalModel(
        position_sd=23.7, heading_kappa=137.7, drift_kappa=81536, bounce_kappa=15.9, prior_sd=162.9
    ),
    "smith2017": InternalModel(
        position_sd=25, heading_kappa=20, drift_kappa=50_000, bounce_kappa=25, horizon_s=50
    ),
}
