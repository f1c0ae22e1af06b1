"""Varying the order of blocks, the stimuli and the keys evenly over people.

Everything here follows from a person's number, which counts from 0 and is also called their list.
"""

import math
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Bools, Ints

LISTS = 240
"""How many lists a web page holds. Most Latin squares go into this evenly."""

_ROUNDS_OF_KEYS = 16  # After so many rounds of people, the layouts of the keys repeat.


def williams_square(size: int) -> list[list[int]]:
    """Return orders in which each block has each place, and follows each other, equally often.

    This is Williams's Latin square. An odd number of blocks needs each row backwards as well.
    """
    # The first row is 0, 1, -1, 2, -2 and so on, around a circle.
    first_row = [(place + 1) // 2 if place % 2 else -place // 2 for place in range(size)]
    square = [[(block + shift) % size for block in first_row] for shift in range(size)]
    if size % 2 == 1 and size > 1:
        square += [row[::-1] for row in square]
    return square


def swaps_keys(person: int, orders: int, *, between_people: bool) -> bool:
    """Return whether the two keys change places for a person, in a study with so many orders.

    A round is one person for each order. The layout changes from round to round by the Thue-Morse
    sequence (0, 1, 1, 0, 1, 0, 0, 1 ...). So each order has both layouts within two rounds, and
    the keys do not fall into step with a path's 2, 4 or 8 stimuli, as they would by alternating.
    """
    round_number, order = divmod(person, max(orders, 2))
    of_round = (round_number % _ROUNDS_OF_KEYS).bit_count()
    # The layout also changes within a round, so that a single round is near to even.
    of_order = order if between_people else order // 2
    return (of_round + of_order) % 2 == 1


class PathRing:
    """The ball's paths in a circle, from which each person gets a stretch.

    Several stimuli may share a path, and are called its versions. The right answers alternate
    among a path's versions and from one path to the next, so that any stretch is balanced.

    Args:
        paths: For each path, the rows of its stimuli.
        is_yes: For each stimulus, whether yes is the right answer.
    """

    def __init__(self, paths: Sequence[Ints], is_yes: Bools, seed: int) -> None:
        versions = [
            np.roll(rows[_interleaved(is_yes[rows])], -number) for number, rows in enumerate(paths)
        ]
        self._rows = np.concatenate(versions)
        counts = np.array([len(rows) for rows in versions])
        starts = np.cumsum(counts) - counts

        # Paths are of four kinds, by the right answers of their first two versions.
        first_is_yes = is_yes[self._rows[starts]]
        second_is_yes = is_yes[self._rows[starts + 1 % counts]]
        kinds = 2 * first_is_yes + second_is_yes
        shuffled = np.random.default_rng(seed).permutation(len(paths))
        ring = shuffled[_interleaved(kinds[shuffled])]
        self._starts = starts[ring]
        self._counts = counts[ring]

    def stretches(self, person: int, sizes: Sequence[int], orders: int) -> list[Ints]:
        """Return the rows of a person's stimuli, in neighbouring stretches of the given sizes.

        From one person to the next, the stretches move along the ring and each path shows its
        next version. Both are crossed with the `orders` of blocks that people get in turn.
        """
        length = len(self._counts)
        version_cycle = int(np.lcm.reduce(self._counts))
        version = _crossed_level(person, version_cycle, orders)

        # A stretch may start at any multiple of `spacing`. The stride visits all of those, and is
        # no shorter than the shortest stretch, so that the next person sees other paths in it.
        spacing = math.gcd(length, *sizes)
        stride = next(step for step in count(min(sizes)) if math.gcd(step, length) == spacing)
        start = stride * _crossed_level(person, length // spacing, orders * version_cycle)

        places = (start + np.arange(sum(sizes))) % length
        rows = self._rows[self._starts[places] + version % self._counts[places]]
        return np.split(rows, np.cumsum(sizes)[:-1])


def _interleaved(kinds: NDArray[Any]) -> Ints:
    """Return an order of the items in which each kind is spread evenly among the others."""
    places = np.empty(len(kinds))
    for kind in np.unique(kinds):
        members = kinds == kind
        size = members.sum()
        places[members] = (np.arange(size) + 0.5) / size
    return np.lexsort([kinds, places])


def _crossed_level(person: int, levels: int, other_levels: int) -> int:
    """Return a person's level of a factor, which meets every level of another equally often.

    Both factors advance with each person, so their pairs would repeat after the least common
    multiple of their levels. This one then skips a level, until every pair has come.
    """
    place_in_cycle = person % (levels * other_levels)
    skips = place_in_cycle // math.lcm(levels, other_levels)
    return (person + skips) % levels


def list_of_participant(number: int) -> int:
    """Return the list of the participant with this number. People count from 1, so p1 gets 0."""
    return (number - 1) % LISTS
