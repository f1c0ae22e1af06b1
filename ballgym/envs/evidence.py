"""The kinds of evidence: what an agent sees of its own simulations.

The evidence opens every observation. Each kind is a class, which names its entries, bounds them and
reads them back, and a function beside it, with which the compiled step writes them. To add a kind:

1. Write those two. The function writes the entries in the order of the class's `bounds`.
2. Give it a number below, and name it in `show_evidence` and `_KINDS` at the end of this file.
3. If it needs a new statistic of the samples, add that to `TALLY` in `state.py`, and to
   `_add_to_tally` and `_reset_tally` in `steps.py`.

The envs then offer it, and `tests/test_env_contract.py` checks it in every task that has it.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.envs.state import SIMULATION_LIMIT
from ballgym.physics.compiling import inlined
from ballgym.physics.samples import NO, UNDECIDED, YES
from ballgym.tasks.answers import Answer, ChoiceAnswer, PlaceAnswer
from ballgym.tasks.base import Bounds
from ballgym.tasks.stimuli import MAX_BOX_PX

# Networks learn best from entries of about unit size, so counts and distances are scaled down.
VOTES_PER_UNIT = 5
_LEAD_PER_UNIT = 3
PX_PER_UNIT = 50
LANDING_PX_PER_UNIT = 100

_COUNT_BOUNDS = (0, SIMULATION_LIMIT / VOTES_PER_UNIT)
_LEAD_BOUNDS = (-SIMULATION_LIMIT / 2, SIMULATION_LIMIT / 2)  # A round bound, with room to spare.
_SPREAD_BOUNDS = (0, MAX_BOX_PX / PX_PER_UNIT)
_MOST_LANDING_UNITS = MAX_BOX_PX / LANDING_PX_PER_UNIT
_MOST_PLACE = 2.0  # The box runs from -1 to 1, and a user's model may land outside it.

# How the compiled step tells the kinds apart.
_VOTES, _VOTES_AND_LANDINGS, _LATEST_VOTE, _SPREAD, _SPREAD_AND_PLACE, _PLACE_LANDINGS = range(6)


@dataclass(frozen=True)
class Evidence(ABC):
    """The entries with which an observation of one scene opens.

    The methods that read observations take any leading axes, and ignore the entries that follow
    the evidence.

    Attributes:
        kind: The number by which the compiled step knows this class.
        tracks_landings: Whether it needs to know where each simulation ended.
        needs_zone: Whether it needs the task's `landing_zone`, such as the hole.
    """

    answer: Answer
    kind: ClassVar[int]
    tracks_landings: ClassVar[bool] = False
    needs_zone: ClassVar[bool] = False

    @property
    @abstractmethod
    def bounds(self) -> Bounds:
        """The name of each entry, in order, with its lowest and its highest value."""

    @property
    def size(self) -> int:
        """The number of entries."""
        return len(self.bounds)

    @abstractmethod
    def count_simulations(self, observations: Floats) -> Ints:
        """Return how many simulations each observation shows."""


def _read_count(entries: Floats) -> Ints:
    counts: Ints = np.rint(entries * VOTES_PER_UNIT).astype(np.int64)
    return counts


@inlined
def _clip(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)


@inlined
def _spread_px(tally: Any) -> float:
    """Return the standard deviation of the landings, or 0 until there are two."""
    if tally.samples < 2:
        return 0.0
    return min(math.sqrt(tally.squared_deviations / (tally.samples - 1)), MAX_BOX_PX)


# Votes: the evidence of a two-choice task.

_YES_ENTRY, _NO_ENTRY, _LEAD_ENTRY, _SHARE_ENTRY, _UNDECIDED_ENTRY = range(5)


class Votes(NamedTuple):
    """The votes for yes and for no, and the count of simulations, which includes the undecided."""

    yes: Ints
    no: Ints
    simulations: Ints


class VoteEvidence(Evidence):
    """The counts of votes, with their lead and their share to spare a network some arithmetic."""

    kind = _VOTES

    @property
    def bounds(self) -> Bounds:
        no, yes = self.answer.names
        bounds: Bounds = {
            f"votes_{yes}": _COUNT_BOUNDS,
            f"votes_{no}": _COUNT_BOUNDS,
            "net_votes": _LEAD_BOUNDS,
            f"share_{yes}": (-2, 2),
        }
        if self.answer.shows_undecided:
            bounds["undecided"] = _COUNT_BOUNDS
        return bounds

    @staticmethod
    def read_votes(observations: Floats) -> tuple[Ints, Ints]:
        """Return the counts of votes for yes ("in", "red") and for no.

        The observations may be any of a two-choice task's but "latest". With several scenes, give
        each scene a row first, as in `observation.reshape(scenes, -1)`.
        """
        return _read_count(observations[..., _YES_ENTRY]), _read_count(observations[..., _NO_ENTRY])

    def read(self, observations: Floats) -> Votes:
        """Return the votes that each observation shows."""
        yes, no = self.read_votes(observations)
        simulations = yes + no
        if self.answer.shows_undecided:
            simulations = simulations + _read_count(observations[..., _UNDECIDED_ENTRY])
        return Votes(yes, no, simulations)

    def count_simulations(self, observations: Floats) -> Ints:
        return self.read(observations).simulations

    def encode(self, votes: Votes) -> Floats:
        """Return the entries in which an env shows these votes, with a row for each."""
        size = _UNDECIDED_ENTRY + 1 if self.answer.shows_undecided else _UNDECIDED_ENTRY
        entries = np.empty((size, len(votes.yes)), np.float32)
        _show_votes(entries, size, votes.yes, votes.no, votes.simulations)
        return entries.T


@inlined
def _show_votes(entries: Floats, size: int, yes: Any, no: Any, simulations: Any) -> None:
    entries[_YES_ENTRY] = yes * (1 / VOTES_PER_UNIT)
    entries[_NO_ENTRY] = no * (1 / VOTES_PER_UNIT)
    entries[_LEAD_ENTRY] = (yes - no) * (1 / _LEAD_PER_UNIT)
    share_of_yes = (yes + 1) / (yes + no + 2)  # Laplace's rule, which needs no votes to be defined.
    entries[_SHARE_ENTRY] = 4 * share_of_yes - 2
    if size > _UNDECIDED_ENTRY:
        entries[_UNDECIDED_ENTRY] = (simulations - yes - no) * (1 / VOTES_PER_UNIT)


# Votes, and where the simulations landed: "samples" in the hole task.

_OFFSET_ENTRY, _LANDING_SPREAD_ENTRY, _MARGIN_ENTRY, _ZONE_SIZE_ENTRY = range(4)
_LANDING_ENTRIES = 4


class ZoneLandings(NamedTuple):
    """Where the simulations landed, in px. All but the size are 0 until there is one.

    Attributes:
        offset: How far their mean lies below the centre of the hole.
        spread: Their standard deviation.
        margin: How far their mean lies inside the hole's nearer edge. Outside, it is negative.
        target_size: The size of the hole.
    """

    offset: Floats
    spread: Floats
    margin: Floats
    target_size: Floats


class VotesAndLandings(VoteEvidence):
    """The votes, and then where the simulations landed, relative to the hole."""

    kind = _VOTES_AND_LANDINGS
    tracks_landings = True
    needs_zone = True

    @property
    def bounds(self) -> Bounds:
        return super().bounds | {
            "mean_offset": (-_MOST_LANDING_UNITS, _MOST_LANDING_UNITS),
            "spread": (0, _MOST_LANDING_UNITS),
            "margin": (-_MOST_LANDING_UNITS, _MOST_LANDING_UNITS),
            "target_size": (0, _MOST_LANDING_UNITS),
        }

    def read_landings(self, observations: Floats) -> ZoneLandings:
        """Return the landings that each observation shows."""
        px = observations[..., self.size - _LANDING_ENTRIES : self.size] * LANDING_PX_PER_UNIT
        return ZoneLandings(
            offset=px[..., _OFFSET_ENTRY],
            spread=px[..., _LANDING_SPREAD_ENTRY],
            margin=px[..., _MARGIN_ENTRY],
            target_size=px[..., _ZONE_SIZE_ENTRY],
        )


@inlined
def _landing_units(px: float) -> float:
    return _clip(px * (1 / LANDING_PX_PER_UNIT), _MOST_LANDING_UNITS)


@inlined
def _show_votes_and_landings(entries: Floats, size: int, tally: Any, target: Any) -> None:
    first = size - _LANDING_ENTRIES
    _show_votes(entries, first, tally.yes, tally.no, tally.samples)
    offset = 0.0
    margin = 0.0
    if tally.samples:
        offset = tally.mean_y - target.zone_centre
        margin = target.zone_size / 2 - abs(offset)
    entries[first + _OFFSET_ENTRY] = _landing_units(offset)
    entries[first + _LANDING_SPREAD_ENTRY] = _landing_units(_spread_px(tally))
    entries[first + _MARGIN_ENTRY] = _landing_units(margin)
    entries[first + _ZONE_SIZE_ENTRY] = _landing_units(target.zone_size)


# The last vote alone: "latest".

_LATEST_YES_ENTRY, _LATEST_NO_ENTRY, _LATEST_UNDECIDED_ENTRY = range(3)


class LatestVote(Evidence):
    """The last simulation's vote as a one-hot code, which is all zeros before the first."""

    kind = _LATEST_VOTE

    @property
    def bounds(self) -> Bounds:
        no, yes = self.answer.names
        bounds: Bounds = {f"latest_{yes}": (0, 1), f"latest_{no}": (0, 1)}
        if self.answer.shows_undecided:
            bounds["latest_undecided"] = (0, 1)
        return bounds

    def read(self, observations: Floats) -> Votes:
        """Return the one vote that each observation shows, or none before the first simulation."""
        return Votes(
            yes=observations[..., _LATEST_YES_ENTRY].astype(np.int64),
            no=observations[..., _LATEST_NO_ENTRY].astype(np.int64),
            simulations=self.count_simulations(observations),
        )

    def count_simulations(self, observations: Floats) -> Ints:
        """Return 1 where there has been a simulation, since only the last one is shown."""
        counts: Ints = observations[..., : self.size].sum(axis=-1).astype(np.int64)
        return counts


@inlined
def _show_latest_vote(entries: Floats, size: int, tally: Any) -> None:
    entries[_LATEST_YES_ENTRY] = tally.latest_vote == YES
    entries[_LATEST_NO_ENTRY] = tally.latest_vote == NO
    if size > _LATEST_UNDECIDED_ENTRY:
        entries[_LATEST_UNDECIDED_ENTRY] = (tally.latest_vote == UNDECIDED) & (tally.samples > 0)


# The spread of the samples: the evidence of a task whose answer is a place.

_COUNT_ENTRY, _SPREAD_ENTRY, _ERROR_ENTRY, _PLACE_ENTRY, _PADDLE_SIZE_ENTRY = range(5)


class Spread(NamedTuple):
    """The count of samples, their standard deviation and their mean's standard error, in px."""

    simulations: Ints
    spread: Floats
    standard_error: Floats


class SpreadEvidence(Evidence):
    """How many samples there are and how well they agree, but not where they landed."""

    kind = _SPREAD
    tracks_landings = True

    @property
    def bounds(self) -> Bounds:
        return {
            "samples": _COUNT_BOUNDS,
            "spread": _SPREAD_BOUNDS,
            "standard_error": _SPREAD_BOUNDS,
        }

    @staticmethod
    def read(observations: Floats) -> Spread:
        """Return the spread that each observation shows."""
        return Spread(
            simulations=_read_count(observations[..., _COUNT_ENTRY]),
            spread=observations[..., _SPREAD_ENTRY] * PX_PER_UNIT,
            standard_error=observations[..., _ERROR_ENTRY] * PX_PER_UNIT,
        )

    def count_simulations(self, observations: Floats) -> Ints:
        return self.read(observations).simulations


@inlined
def _show_spread(entries: Floats, tally: Any) -> None:
    spread = _spread_px(tally)
    entries[_COUNT_ENTRY] = tally.samples / VOTES_PER_UNIT
    entries[_SPREAD_ENTRY] = spread / PX_PER_UNIT
    entries[_ERROR_ENTRY] = spread / math.sqrt(max(tally.samples, 1)) / PX_PER_UNIT


class SpreadAndPlace(SpreadEvidence):
    """The spread, and then the samples' mean: "scene" in the catch task."""

    kind = _SPREAD_AND_PLACE

    @property
    def bounds(self) -> Bounds:
        return super().bounds | {"paddle_y": (-_MOST_PLACE, _MOST_PLACE)}

    @staticmethod
    def read_place(observations: Floats) -> Floats:
        """Return the samples' mean, from -1 at the top of the box to 1 at its bottom."""
        return observations[..., _PLACE_ENTRY]


@inlined
def _show_spread_and_place(entries: Floats, tally: Any, target: Any) -> None:
    _show_spread(entries, tally)
    place = 2 * tally.mean_y / target.extent - 1 if tally.samples else 0.0
    entries[_PLACE_ENTRY] = _clip(place, _MOST_PLACE)


class PlaceLandings(SpreadAndPlace):
    """The spread, the mean and then the size of the target: "samples" in the catch task."""

    kind = _PLACE_LANDINGS
    needs_zone = True

    @property
    def bounds(self) -> Bounds:
        return super().bounds | {"target_size": (0, _MOST_LANDING_UNITS)}


@inlined
def _show_place_landings(entries: Floats, tally: Any, target: Any) -> None:
    _show_spread_and_place(entries, tally, target)
    entries[_PADDLE_SIZE_ENTRY] = _landing_units(target.zone_size)


# Choosing among the kinds.


@inlined
def show_evidence(entries: Floats, tally: Any, target: Any, constants: Any) -> None:
    """Write one scene's evidence into the first entries of its observation."""
    kind = constants.evidence_kind
    if kind == _VOTES:
        _show_votes(entries, constants.evidence_size, tally.yes, tally.no, tally.samples)
    elif kind == _VOTES_AND_LANDINGS:
        _show_votes_and_landings(entries, constants.evidence_size, tally, target)
    elif kind == _LATEST_VOTE:
        _show_latest_vote(entries, constants.evidence_size, tally)
    elif kind == _SPREAD:
        _show_spread(entries, tally)
    elif kind == _SPREAD_AND_PLACE:
        _show_spread_and_place(entries, tally, target)
    elif kind == _PLACE_LANDINGS:
        _show_place_landings(entries, tally, target)


_KINDS: dict[type[Answer], dict[str, type[Evidence]]] = {
    ChoiceAnswer: {"evidence": VoteEvidence, "samples": VotesAndLandings, "latest": LatestVote},
    PlaceAnswer: {"evidence": SpreadEvidence, "samples": PlaceLandings, "scene": SpreadAndPlace},
}
"""For each kind of answer, the evidence in each observation.

A task's other observations, such as "trajectory", open with that of "evidence".
"""


def evidence_only_observations(answer: Answer) -> list[str]:
    """Return the names of the observations that show nothing of the trial, for this answer."""
    return [name for name in _KINDS[type(answer)] if name != "scene"]


def evidence_for(answer: Answer, observation: str) -> Evidence:
    """Return the evidence that an observation opens with, in a task with this answer."""
    kinds = _KINDS[type(answer)]
    return kinds.get(observation, kinds["evidence"])(answer)
