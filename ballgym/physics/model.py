"""The agent's internal model: its parameters and their presets."""

from dataclasses import dataclass

from ballgym.errors import InputError, check_choice, check_number

ORIGINS = ("occlusion", "launch")


@dataclass(frozen=True)
class InternalModel:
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

    position_sd: float = 31.02
    heading_kappa: float = 255.60
    drift_kappa: float = 502850.41
    bounce_kappa: float = 50.42
    origin: str = "occlusion"
    prior_sd: float | None = None
    sd_scale: float = 1.0
    edge_tolerance: float = 0.0
    horizon_s: float = 10.0

    def __post_init__(self) -> None:
        limits: dict[str, tuple[float, ...]] = {
            "position_sd": (0, 1000),
            "heading_kappa": (0,),
            "drift_kappa": (0,),
            "bounce_kappa": (0,),
            "sd_scale": (0, 10),
            "edge_tolerance": (-1000, 1000),
            "horizon_s": (0.01, 300),
        }
        if self.prior_sd is not None:
            limits["prior_sd"] = (1, 1_000_000)
        for name, span in limits.items():
            object.__setattr__(self, name, check_number(name, getattr(self, name), *span))
        check_choice("origin", self.origin, ORIGINS)
        if self.prior_sd is None and self.sd_scale != 1:
            raise InputError(
                f"sd_scale is {self.sd_scale!r}, but it acts on the centre prior's normal; "
                "set prior_sd too, or leave sd_scale at 1."
            )


PRESETS = {
    "default": InternalModel(),
    "hamrick2015": InternalModel(origin="launch", prior_sd=167.06, sd_scale=0.9),
    # The paper's full model, as `ballgym replicate smith-vul2013` fits it to all the data.
    "smith-vul2013": InternalModel(
        position_sd=23.7, heading_kappa=137.7, drift_kappa=81536, bounce_kappa=15.9, prior_sd=162.9
    ),
}
