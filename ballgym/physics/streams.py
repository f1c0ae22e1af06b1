"""Random numbers addressed by key, so that no result depends on the order of calls.

A stream is the key of a seed and a purpose. Every key has numbered children: a stream has one for
each episode, and an episode one for each sample. The mixing function is SplitMix64's.
"""

from dataclasses import dataclass
from enum import IntEnum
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
    indices = np.arange(count).reshape(-1, *[1] * keys.ndim)
    draws: Floats = uniform(child(keys, indices))
    return draws
