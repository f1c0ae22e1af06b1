"""A small network that tells two answers apart. It has learnt before torch would have loaded."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from ballgym.arrays import Bools, Floats

UPDATES = 3000
_BATCH, _WIDTH, _LEARNING_RATE, _WARMING = 512, 64, 1e-2, 0.3
_MOMENTUM, _SQUARES_DECAY = 0.9, 0.999


class Classifier:
    """Two hidden layers of rectified units. The last row of each layer is its biases."""

    def __init__(self, inputs: int, rng: np.random.Generator) -> None:
        sizes = pairwise([inputs, _WIDTH, _WIDTH, 1])
        self._layers = [
            rng.uniform(-1, 1, (n + 1, m)).astype(np.float32) / n**0.5 for n, m in sizes
        ]
        self._rng = rng

    def says_yes(self, inputs: Floats) -> Bools:
        return self._activities(inputs)[-1][:, 0] > 0

    def learn(self, inputs: Floats, answers: Floats, advance: Callable[[float], None]) -> None:
        """Minimise the cross-entropy by Adam, at a rate that rises and then falls to nothing."""
        moments = [np.zeros((2, *layer.shape), np.float32) for layer in self._layers]
        rates = np.interp(np.arange(UPDATES) / UPDATES, [0, _WARMING, 1], [0, _LEARNING_RATE, 0])
        for rate in rates.tolist():
            batch = self._rng.integers(len(inputs), size=_BATCH)
            slopes = self._slopes(inputs.take(batch, axis=0), answers[batch])
            for layer, slope, (mean, square) in zip(self._layers, slopes, moments, strict=True):
                slope += 1e-12  # Or a dead unit's moments decay into the slow, subnormal floats.
                mean += (1 - _MOMENTUM) * (slope - mean)
                square += (1 - _SQUARES_DECAY) * (slope**2 - square)
                layer -= rate * mean / (np.sqrt(square) + 1e-8)
            advance(1)

    def _activities(self, inputs: Floats) -> list[Floats]:
        """The inputs, each hidden layer, and the log odds of yes."""
        activities = [inputs]
        for layer in self._layers:
            total = activities[-1] @ layer[:-1]
            total += layer[-1]
            activities.append(
                total if layer is self._layers[-1] else np.maximum(total, 0, out=total)
            )
        return activities

    def _slopes(self, inputs: Floats, answers: Floats) -> list[Floats]:
        """The gradient of the mean cross-entropy in each layer, by backpropagation."""
        *below, log_odds = self._activities(inputs)
        errors = (0.5 + np.tanh(log_odds / 2) / 2 - answers[:, None]) / len(inputs)
        slopes: list[Floats] = []
        ones = np.ones(len(inputs), np.float32)
        for layer, activity in zip(self._layers[::-1], below[::-1], strict=True):
            slopes.append(np.vstack([activity.T @ errors, ones @ errors]))
            if activity is not inputs:
                errors = np.dot(errors, layer[:-1].T) * (activity > 0)
        return slopes[::-1]
