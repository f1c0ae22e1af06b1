"""torch's activation functions, in NumPy."""

from collections.abc import Callable

import numpy as np
from scipy import special

from ballgym.arrays import Floats


def _elu(x: Floats, scale: float = 1.0) -> Floats:
    return np.where(x > 0, x, scale * np.expm1(np.minimum(x, 0)))


ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "Tanh": np.tanh,
    "ReLU": lambda x: np.maximum(x, 0),
    "ELU": _elu,
    "LeakyReLU": lambda x: np.maximum(x, 0.01 * x),
    "GELU": lambda x: x * special.ndtr(x),
    "SiLU": lambda x: x * special.expit(x),
    "Mish": lambda x: x * np.tanh(np.logaddexp(x, 0)),
    "SELU": lambda x: 1.0507009873554805 * _elu(x, 1.6732632423543772),
    "Sigmoid": special.expit,
    "Softplus": lambda x: np.logaddexp(x, 0),
}
"""By the names of their classes in torch, and with their default arguments."""
