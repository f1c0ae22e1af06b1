"""A parameter of a model of timed choices: its scale, its prior, and what it acts on."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from ballgym.errors import check_number

WEAK_PRIOR_SD = 2.0
EFFECT_SD = {"log": 0.5, "logit": 1.5, "linear": 0.5}
"""The prior SD of an effect on a parameter, by that parameter's scale."""

_LIMITS = {"log": (0, 1e15), "logit": (0, 1), "linear": (-10, 10)}
_NEAR_ZERO = 1e-12


@dataclass(frozen=True, eq=False)
class Term:
    """A parameter, as one term of the sum that makes an input of a density.

    On each trial it adds the person's value, times `feature`, times `covariate`, to the input
    `acts_on`. That value is on an unbounded scale, on which it is also normal between people.

    Attributes:
        value: In natural units. A fit starts here, and the group's prior is centred here.
        sd: A first guess at the SD between people. With 0, everyone shares the value.
        scale: The unbounded scale: the log of a time, the log odds of a share, or an effect itself.
        free: Whether the group's value is fitted.
        acts_on: The input that it adds to. By default that is the input of the same name.
        feature: A number, an array [stimulus], or an array [stimulus, answer] whose answers are
            no, yes and a time-out.
        covariate: The name of a covariate of the trials, or "" for none.
        prior_sd: The SD of the prior on the group's value.
        contrast_of: If this term is a difference between conditions, the term that differs.
        condition: The condition whose difference from the first condition it is.
    """

    name: str
    value: float
    sd: float = 0.0
    scale: Literal["log", "logit", "linear"] = "log"
    free: bool = True
    acts_on: str = ""
    feature: ArrayLike = 1.0
    covariate: str = ""
    prior_sd: float = WEAK_PRIOR_SD
    contrast_of: str = ""
    condition: int = 0

    def held_at(self, value: float) -> "Term":
        """Return this term with one value for everyone, which no fit moves."""
        value = check_number(self.name, value, *_LIMITS[self.scale])
        return replace(self, value=value, sd=0, free=False)

    def unbounded(self, value: float) -> float:
        """Return a value in natural units on this term's unbounded scale."""
        if self.scale == "logit":
            return float(logit(min(max(value, _NEAR_ZERO), 1 - _NEAR_ZERO)))
        if self.scale == "log":
            return float(np.log(max(value, _NEAR_ZERO)))
        return value

    def natural(self, unbounded: Any) -> Any:
        """Return a number or an array on the unbounded scale in natural units."""
        if self.scale == "logit":
            return expit(unbounded)
        if self.scale == "log":
            return np.exp(unbounded)
        return unbounded


def slope_term(name: str, acts_on: str, feature: ArrayLike, sd: float = 0.0) -> Term:
    """Return a regression coefficient, with a prior centred on 0, of a feature on an input."""
    return Term(name, 0.0, sd, "linear", acts_on=acts_on, feature=feature)
