"""Fingerprints of data, by which a model file recognises the trials that it was fitted to.

A fingerprint is a digest of the stimuli and their means. If the data have single trials, a colon
and a sketch follow. The sketch is the smallest of the trials' hashes (a bottom-k MinHash), from
which the overlap of two sets of trials can be estimated. Model files store fingerprints, so the
way in which they are computed must not change.
"""

import base64
import hashlib
import zlib

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.errors import InputError
from ballgym.physics.streams import child
from ballgym.tables.cells import folded
from ballgym.tasks.stimuli import Stimuli

Hashes = NDArray[np.uint32]

_HASH_TYPE = "<u4"
_HASHES_A_PERSON = 16
_FEWEST_HASHES = 256
_MOST_HASHES = 16_384

# The share of trials that must recur. By chance, few of another study's times or places are the
# same as ours, but many of its untimed choices are.
_RECURRING_IF_CONTINUOUS = 0.05
_RECURRING_IF_DISCRETE = 0.95


def digest_of_means(stimuli: Stimuli, means: pd.DataFrame) -> str:
    """Return a digest of some stimuli and of `means`, which has a row for each of them."""
    table = stimuli.to_frame().join(means)
    text = table.to_csv(float_format="%.9g", lineterminator="\n")
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def hash_responses(responses: pd.DataFrame) -> Hashes:
    """Return the distinct hashes of the responses, in rising order."""
    hashes = np.zeros(len(responses), np.uint64)
    for column in ("participant", "stimulus"):
        codes, names = pd.factorize(responses[column])
        checksums = np.array([zlib.crc32(folded(name).encode()) for name in names])
        hashes = child(hashes, checksums[codes])
    for column in ("response", "rt_ms"):
        whole_numbers = responses[column].fillna(0).round().to_numpy(np.int64)
        hashes = child(hashes, whole_numbers)
    return np.unique(hashes.astype(_HASH_TYPE))


def make_sketch(hashes: Hashes, people: int) -> str:
    """Return, as text, enough of the smallest hashes to include some of every person's."""
    size = np.clip(_HASHES_A_PERSON * people, _FEWEST_HASHES, _MOST_HASHES)
    return base64.b64encode(hashes[:size].tobytes()).decode()


def overlaps_sketch(hashes: Hashes, sketch: str, is_continuous: bool) -> bool:
    """Return whether the trials with these hashes overlap those that a sketch was made from.

    Args:
        is_continuous: Whether the trials have times or places, and not only choices.
    """
    try:
        sketched = np.frombuffer(base64.b64decode(sketch), _HASH_TYPE)
        comparable = hashes[hashes <= sketched.max()]
    except ValueError:
        raise InputError("The model file's fitted_to is damaged; delete that line.") from None
    share = _RECURRING_IF_CONTINUOUS if is_continuous else _RECURRING_IF_DISCRETE
    needed = max(share * min(len(comparable), len(sketched)), 2)
    return bool(np.isin(comparable, sketched).sum() >= needed)
