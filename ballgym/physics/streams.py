"""Random numbers addressed by key, so that no result depends on the order of calls.

A stream is the key of a seed and a purpose. Every key has numbered children: a stream has one for
each episode, and an episode one for each sample. The mixing function is SplitMix64's. Tables of
quantiles turn a key's bits into a model's noise with one look-up.
"""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from statistics import NormalDist
from typing import Any, cast

import numpy as np

from ballgym.arrays import Floats, Keys
from ballgym.errors import check_choice, check_count
from ballgym.physics.compiling import compiled, inlined

PURPOSES = ("train", "tune", "evaluate")

_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


class Use(IntEnum):
    """What a stream's numbers are for. Each use is independent of the others."""

    SAMPLES = 0
    TRIALS = 1
    PERCEPTS = 2
    BELIEFS = 3
    COSTS = 4
    TIES = 5
    ACTIONS = 6
    LINEUPS = 7


@dataclass(unsafe_hash=True)
class Stream:
    """All the randomness of one seed and one purpose."""

    seed: int
    purpose: str

    def __post_init__(self) -> None:
        self.seed = check_count("seed", self.seed, 0)
        place = PURPOSES.index(check_choice("purpose", self.purpose, PURPOSES))
        sequence = np.random.SeedSequence(self.seed, spawn_key=(place,))
        self.roots = cast(Keys, sequence.generate_state(len(Use), np.uint64))

    def root(self, use: Use) -> Keys:
        """The key of one use, as an array of one."""
        return self.roots[use : use + 1].astype(np.uint64)

    def keys(self, use: Use, first: int, count: int) -> Keys:
        """The keys of `count` episodes, from episode `first` on."""
        return _children(self.roots, int(use), first, count)


@compiled
def _children(roots: Keys, use: int, first: int, count: int) -> Keys:
    keys = np.empty(count, np.uint64)
    for index in range(count):
        keys[index] = child(roots[use], first + index)
    return keys


@inlined
def child(key: Any, index: Any) -> Any:
    """The `index`th child of `key`, which also serves as 64 random bits."""
    bits = key + np.uint64(index + 1) * _GOLDEN_GAMMA
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
    return bits ^ (bits >> np.uint64(31))


@inlined
def uniform(bits: Any) -> Any:
    """A number in [0, 1) from 64 random bits."""
    return (bits >> np.uint64(11)) * 2.0**-53


def uniforms(keys: Keys, count: int) -> Floats:
    """`count` numbers in [0, 1) for each key, along a new first axis."""
    return np.asarray(uniform(child(keys, np.arange(count).reshape(-1, *[1] * keys.ndim))))


# The rows of a model's table. An angle is held as the tangent of its half, from which a rotation
# takes no sine or cosine.
NORMAL, POSITION, HEADING, DRIFT, BOUNCE = range(5)

_BITS = 12
_QUANTILES = 1 << _BITS
_LEVELS = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
_NORMAL_QUANTILES = np.array([NormalDist().inv_cdf(level) for level in _LEVELS.tolist()])


@lru_cache(maxsize=16)
def noise_table(model: Any) -> Floats:
    """The quantiles of an `InternalModel`'s noise, in those rows."""
    kappas = (model.heading_kappa, model.drift_kappa, model.bounce_kappa)
    rows = [_NORMAL_QUANTILES, model.position_sd * _NORMAL_QUANTILES, *map(_half_tangents, kappas)]
    return np.array(rows, dtype=np.float32)


@lru_cache(maxsize=128)
def _half_tangents(kappa: float) -> Floats:
    """Of the quantiles of a von Mises distribution."""
    if kappa == math.inf:
        return np.zeros(_QUANTILES)
    reach = min(math.pi, 6 / math.sqrt(kappa)) if kappa else math.pi
    edges = np.linspace(-reach, reach, 2049)
    centres = (edges[1:] + edges[:-1]) / 2
    mass = np.cumsum(np.exp(-kappa * (2 * np.sin(centres / 2) ** 2)))
    return np.tan(np.interp(_LEVELS, np.append(0, mass / mass[-1]), edges) / 2)


@inlined
def quantile(bits: Any, part: int) -> Any:
    """A column of the table, from one of the five independent parts of 64 random bits."""
    return (bits >> np.uint64(part * _BITS)) & np.uint64(_QUANTILES - 1)


@inlined
def rotate(dx: Any, dy: Any, half_tangent: Any) -> tuple[Any, Any]:
    """Turn a vector by the angle whose half has this tangent."""
    one = np.float32(1)
    scale = np.float32(2) / (one + half_tangent * half_tangent)
    cos, sin = scale - one, scale * half_tangent
    return dx * cos - dy * sin, dx * sin + dy * cos
