"""How a rule for the catch task narrows the answer, by averaging samples."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ballgym.arrays import Floats
from ballgym.errors import InputError
from ballgym_agents.rules import PlaceRule

_SDS = np.geomspace(2, 600, 24)
_SEQUENCES = 200


@dataclass(frozen=True, eq=False)
class Averaging:
    """The mean of 1 / n at stopping, for samples with each of a range of SDs.

    The mean of normal samples is independent of their spread. So whenever a rule stops, the answer
    has the samples' mean, and their variance over n.
    """

    mean_inverse: Floats

    @classmethod
    def of(cls, rule: PlaceRule, cap: int) -> "Averaging":
        errors = np.multiply.outer(_SDS, _standard_errors(cap))
        n = np.broadcast_to(np.arange(cap + 1), errors.shape)
        stop = rule.on_samples(n.ravel(), errors.ravel()).reshape(errors.shape)
        if stop[..., 0].any():
            raise InputError(f"{rule} can stop with no sample, and so with no place to fit.")
        stop[..., -1] = 1
        ends = -np.diff(np.cumprod(1 - stop, axis=2), axis=2)
        return cls((ends / n[..., 1:]).sum(axis=2).mean(axis=1))

    @property
    def signature(self) -> bytes:
        return self.mean_inverse.round(6).tobytes()

    def answer_sd(self, sample_sd: Floats) -> Floats:
        return sample_sd * np.sqrt(np.interp(sample_sd, _SDS, self.mean_inverse))


@cache
def _standard_errors(cap: int) -> Floats:
    """After each count from 0 to `cap`, in some sequences of standard normal samples."""
    samples, n = np.random.default_rng(0).standard_normal((_SEQUENCES, cap)), np.arange(1, cap + 1)
    squares = np.cumsum(samples**2, axis=1) - np.cumsum(samples, axis=1) ** 2 / n
    return np.pad(np.sqrt(squares.clip(0) / (n - 1).clip(1) / n), [(0, 0), (1, 0)])
