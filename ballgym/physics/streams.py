"""Random numbers addressed by key, so that no result depends on the order of calls.

A key is 64 random bits, and has numbered children, which are keys too. A `Stream` has a root key
for each use. The root has a child for each episode, and an episode has one for each sample.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import cast

import numpy as np

from ballgym.arrays import Floats, Keys
from ballgym.errors import check_choice, check_count
from ballgym.physics.compiling import Number, compiled, inlined

PURPOSES = ("train", "tune", "evaluate")

# The constants of SplitMix64 (Steele, Lea & Flood, 2014).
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
        check_choice("purpose", self.purpose, PURPOSES)
        sequence = np.random.SeedSequence(self.seed, spawn_key=(PURPOSES.index(self.purpose),))
        self.roots = cast(Keys, sequence.generate_state(len(Use), np.uint64))

    def root(self, use: Use) -> Keys:
        """Return the key of one use, as an array of one."""
        return self.roots[use : use + 1].astype(np.uint64)

    def keys(self, use: Use, first: int, count: int) -> Keys:
        """Return the keys of `count` episodes, from episode `first` on."""
        return _children(self.roots, int(use), first, count)


@compiled
def _children(roots: Keys, use: int, first: int, count: int) -> Keys:
    keys = np.empty(count, np.uint64)
    for index in range(count):
        keys[index] = child(roots[use], first + index)
    return keys


@inlined
def child(key: Number, index: Number) -> Number:
    """Return a key's child: output number `index` of a SplitMix64 generator that the key seeds."""
    bits = key + np.uint64(index + 1) * _GOLDEN_GAMMA
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX_2
    return bits ^ (bits >> np.uint64(31))


@inlined
def uniform(bits: Number) -> Number:
    """Return a number in [0, 1), from the top 53 of 64 random bits."""
    return (bits >> np.uint64(11)) * 2.0**-53


def uniforms(keys: Keys, count: int) -> Floats:
    """Return `count` numbers in [0, 1) for each key, in an array of (count, *keys.shape)."""
    indices = np.arange(count).reshape((count,) + (1,) * keys.ndim)
    return np.asarray(uniform(child(keys, indices)))
