"""Fitting models of the catch task to paddle positions, by maximum likelihood."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats
from ballgym.data.people import People
from ballgym.fitting.hole import PAPER
from ballgym.fitting.landings import Landings
from ballgym.fitting.parameters import (
    MOTOR_SD,
    NO_NOISE,
    NOISE,
    PRIOR_SD,
    SD_SCALE,
    STARTING_VALUES,
    Parameter,
    Values,
    minimise,
    model_of,
    response_of,
    scaled_noise,
)
from ballgym.physics.model_file import ModelFile
from ballgym.physics.streams import Stream
from ballgym.scoring.catch import PaddleLikelihood
from ballgym_agents.fitted import rule_to_table
from ballgym_agents.fixed import FixedN

FULL_MODEL = (*NOISE, PRIOR_SD)
_EXTENDED = "with an SD scale and motor noise"
_ROLLOUTS_TO_FIT, _ROLLOUTS_TO_PREDICT = 500, 10_000
_NOISE_FACTORS = (1, 2, 3.5)
_SMALLEST_SD = 1.0


@dataclass(frozen=True)
class CatchFit:
    """A model in which the paddle goes to one draw from the belief."""

    parameters: Values

    @property
    def file(self) -> ModelFile:
        policy = rule_to_table(FixedN(1, "catch"))
        return ModelFile(model_of(self.parameters), policy, response_of(self.parameters).to_table())


class CatchFitter:
    """Takes each trajectory's responses as a Gaussian. Data that are only means fit the means."""

    def __init__(self, people: People, seed: int) -> None:
        self._likelihood = PaddleLikelihood(people)
        self._has_spread = people.responses is not None
        self._fitting = Landings(people.stimuli, Stream(seed, "tune"), _ROLLOUTS_TO_FIT)
        self._predicting = Landings(people.stimuli, Stream(seed, "evaluate"), _ROLLOUTS_TO_PREDICT)
        self.candidates: dict[str, tuple[Parameter, ...]] = {PAPER: FULL_MODEL}
        if self._has_spread:
            self.candidates[_EXTENDED] = (*FULL_MODEL, SD_SCALE, MOTOR_SD)

    def fit_all(self, known: Bools, advance: Callable[[float], None]) -> dict[str, CatchFit]:
        """Fit every candidate to the `known` stimuli."""
        fits = {}
        for name, free in self.candidates.items():
            fits[name] = self.fit(free, known)
            advance(1)
        return fits

    @staticmethod
    def choose(fits: dict[str, CatchFit]) -> str:
        return _EXTENDED if _EXTENDED in fits else PAPER

    def fit(self, free: tuple[Parameter, ...], known: Bools) -> CatchFit:
        """The best of several starts. A source of noise that is not free is off."""
        start = NO_NOISE | {each.name: STARTING_VALUES[each.name] for each in free}
        fits = [
            minimise(
                lambda values: self._residuals(values, known), free, scaled_noise(start, factor)
            )
            for factor in _NOISE_FACTORS
        ]
        return CatchFit(min(fits, key=lambda each: each[1])[0])

    def predict(self, fit: CatchFit) -> pd.DataFrame:
        """A fit's predictions for every stimulus, from rollouts that the fitting never used."""
        mean, sd = _paddle(self._predicting, fit.parameters)
        return pd.DataFrame({"mean_y": mean, "sd_y": sd})

    def _residuals(self, values: Values, known: Bools) -> Floats:
        """Signed roots of the deviance, in a part for the means and one for the SDs.

        Their squares sum to -2 log-likelihood plus a constant, so least squares maximises it.
        """
        people = self._likelihood
        mean, sd = _paddle(self._fitting, values)
        errors: Floats = np.sqrt(people.count) * (mean - people.mean)
        if not self._has_spread:
            return errors[known]
        own_sd = np.maximum(np.sqrt(people.variance), _SMALLEST_SD)
        deviance = 2 * (people(people.mean, own_sd) - people(people.mean, sd))
        spread = np.sign(sd - own_sd) * np.sqrt(deviance.clip(0))
        return np.concatenate([(errors / sd)[known], spread[known]])


def _paddle(landings: Landings, values: Values) -> tuple[Floats, Floats]:
    mean, sd = landings.normal(model_of(values))
    return mean, np.maximum(response_of(values).paddle_sd(sd), _SMALLEST_SD)
