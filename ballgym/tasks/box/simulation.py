"""Noisy physics on the trials of the hole and catch tasks: live rollouts, or a centre prior."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import scipy  # It loads each of its parts on first use.

from ballgym.arrays import Floats, Ints, Keys, Records
from ballgym.physics.box import LAUNCH, Flight, ball_after, flight_of, path_length, trace
from ballgym.physics.compiling import compiled, inlined, where
from ballgym.physics.model import InternalModel
from ballgym.physics.samples import (
    KernelSimulator,
    VoteChances,
    lands_between,
    moments,
    use_kernel,
    vote_between,
)
from ballgym.physics.streams import NORMAL, Stream, Use, child, noise_table, quantile
from ballgym.tasks.base import RowFiller
from ballgym.tasks.box.designs import Plan
from ballgym.tasks.box.stimuli import TrialSet, catch_edges, feature_entries, hole_edges

BELIEF_ROLLOUTS = 10_000
"""The rollouts from which a model with a prior estimates each trial, as in Hamrick et al."""
# Smith & Vul's 500, where there are too many trials for 10,000.
_QUICK_BELIEF_ROLLOUTS = 500
# A leg of more than drift_kappa / 30 ms would curve too much to pass for its chord.
_KAPPA_PER_LEG_MS = 30
_BINS, _CELLS_KEPT, _MAX_REDRAWS = 200, 1 << 23, 1000

_FIELDS = ["mean_y", "sd_y", "bounces", "duration_s", "height", "low", "high"]
BELIEF = np.dtype([(name, np.float32) for name in _FIELDS])
"""A trial's normal, its mean bounces and seconds, and between which heights a draw votes yes."""


def simulator(model: InternalModel, trials: TrialSet, stream: Stream, few: bool) -> KernelSimulator:
    """Live rollouts or, for a model with a prior, draws from a belief about each trial."""
    live = rollouts(model, trials)
    if model.prior_sd is None:
        return live
    keys = trials.sample_keys(stream.root(Use.BELIEFS))
    count = BELIEF_ROLLOUTS if few else _QUICK_BELIEF_ROLLOUTS
    _, first, trajectory = np.unique(keys, return_index=True, return_inverse=True)
    distinct = KernelSimulator(live.scenes[first], live.noise)
    summary = distinct.reduce(keys[first], count, lambda samples, _: moments(samples))
    mean, sd, *effort = summary[trajectory].T
    mean, sd = combine_with_prior(mean, sd, trials.height / 2, model.prior_sd)
    edges = hole_edges(trials, model.edge_tolerance)
    columns = mean, sd * model.sd_scale, *effort, trials.height, *edges
    return KernelSimulator(np.stack(columns, 1, dtype=np.float32).view(BELIEF)[:, 0], live.noise)


def rollouts(model: InternalModel, trials: TrialSet) -> KernelSimulator:
    """The model's rollouts, before any prior."""
    launches = np.recarray(len(trials), LAUNCH)
    _set_launch(launches, trials, trials.flight, _launch_settings(model))
    return KernelSimulator(np.asarray(launches).view(LAUNCH), noise_table(model), trace)


def _launch_settings(model: InternalModel) -> tuple[float, float, float, float]:
    leg_ms = min(max(model.drift_kappa / _KAPPA_PER_LEG_MS, 1.0), 1e12)
    return float(model.origin == "occlusion"), leg_ms, model.horizon_s, model.edge_tolerance


@inlined
def _set_launch(out: Any, trials: Any, flight: Flight, settings: Any) -> None:
    share_seen, leg_ms, horizon_s, tolerance = settings
    ball = ball_after(flight, share_seen * (trials.speed * trials.visible_s))
    out.x, out.y, out.dx, out.dy = ball.x, ball.y, ball.dx, ball.dy
    # A percept may lie behind the plane only if the true ball does.
    out.left = where(ball.x >= flight.plane, flight.plane, trials.radius)
    out.plane, out.right = flight.plane, flight.right
    out.top, out.bottom = flight.top, flight.bottom
    px_per_ms = trials.speed / 1000
    out.px_per_ms, out.longest_leg, out.horizon_ms = px_per_ms, leg_ms * px_per_ms, 1000 * horizon_s
    out.low, out.high = hole_edges(trials, tolerance)


def row_filler(settings: Any) -> RowFiller | None:
    """A design's trials as the rows of an env's pool in one pass, as a seeded reset needs."""
    task, model, plan = settings.task, settings.model, getattr(settings.trials, "draw", None)
    # A user's subclass may have its own truth or features, which this would miss.
    if not type(task).__module__.startswith("ballgym.") or not isinstance(plan, Plan):
        return None
    if type(model) is not InternalModel or model.prior_sd is not None:
        return None
    kind = task.answer.by_votes, settings.observation == "scene"
    constants = *kind, noise_table(model), _launch_settings(model)

    def fill(stream: Stream, first: int, rows: Records) -> None:
        trials = plan.records(stream.keys(Use.TRIALS, first, len(rows)))
        _fill(rows, trials, stream.roots, first, *constants)

    return fill


@compiled
def _fill(
    rows: Records,
    trials: Records,
    roots: Keys,
    first: int,
    by_hole: bool,
    noisy: bool,
    noise: Floats,
    launch: tuple[float, ...],
) -> None:
    for index in range(len(rows)):
        row, trial, flight = rows[index], trials[index], flight_of(trials[index])
        _set_launch(row.scene, trial, flight, launch)
        target, true_y = row.target, ball_after(flight, path_length(flight)).y
        (target.low, target.high), target.extent = catch_edges(trial, true_y), trial.height
        if by_hole:
            target.low = target.high = lands_between(true_y, *hole_edges(trial, 0.0))
        size = trial.hole_size if by_hole else trial.paddle_size
        key = child(roots[Use.PERCEPTS.value], first + index)
        for column, entry in enumerate(feature_entries(trial, flight, size, noisy, noise, key)):
            row.features[column] = entry


class Landings:
    """Rolls out each trajectory once for all its holes, with common random numbers."""

    def __init__(self, stimuli: TrialSet, stream: Stream, count: int) -> None:
        self._stimuli, self._count = stimuli, count
        _, first, self._trajectory = np.unique(
            stimuli.trajectory, return_index=True, return_inverse=True
        )
        self._distinct = stimuli.take(first)
        self._keys = self._distinct.sample_keys(stream.root(Use.SAMPLES))
        kept = max(32, _CELLS_KEPT // (len(first) * _BINS))
        self._cached: Callable[[InternalModel, bool], Floats] = lru_cache(kept)(self._roll_out)

    def normal(self, model: InternalModel) -> tuple[Floats, Floats]:
        """The mean and SD of each stimulus's samples, before a prior's are truncated to the box."""
        mean, sd = self._summary(model, False)[self._trajectory, :2].T
        if model.prior_sd is not None:
            mean, sd = combine_with_prior(mean, sd, self._stimuli.height / 2, model.prior_sd)
        return mean, sd * model.sd_scale

    def sample_moments(self, model: InternalModel) -> tuple[Floats, Floats]:
        """The mean and SD of the samples that an env draws."""
        if model.prior_sd is None:
            return self.normal(model)
        return truncated_moments(*self.normal(model), self._stimuli.height)

    def vote_chances(self, model: InternalModel) -> VoteChances:
        height, summary = self._stimuli.height, self._summary(model, model.prior_sd is None)
        edges = np.clip(hole_edges(self._stimuli, model.edge_tolerance), 0, height)
        if model.prior_sd is None:
            bins = np.minimum(edges / height * _BINS, _BINS - 1e-9)
            whole = bins.astype(int)
            before, after = (summary[self._trajectory, 4 + whole + step] for step in (0, 1))
            low, high = before + (bins - whole) * (after - before)
            goes_in = (high - low).clip(0, 1)
        else:
            goes_in = truncated_mass(*self.normal(model), edges, height)
        bounces, seconds = summary[self._trajectory, 2:4].T
        return VoteChances(goes_in, 1 - goes_in, bounces, seconds, np.zeros(len(seconds)))

    def _summary(self, model: InternalModel, with_distribution: bool) -> Floats:
        noise_alone = replace(model, prior_sd=None, sd_scale=1, edge_tolerance=0)
        return self._cached(noise_alone, with_distribution)

    def _roll_out(self, model: InternalModel, with_distribution: bool) -> Floats:
        """A row a trajectory: its `moments`, then the share that arrives above each bin's edge."""

        def summarise(samples: Records, part: slice) -> Floats:
            if not with_distribution:
                return moments(samples)
            above = np.zeros((len(samples), _BINS + 1))
            _count_arrivals(samples, self._distinct.height[part] / _BINS, model.horizon_s, above)
            return np.column_stack([moments(samples), above.cumsum(axis=1) / self._count])

        return rollouts(model, self._distinct).reduce(self._keys, self._count, summarise)


@compiled
def _count_arrivals(samples: Records, bin_px: Floats, horizon_s: float, counts: Floats) -> None:
    """Count each row's arrivals by their bin, from the second column on."""
    for row in range(len(samples)):
        for column in range(samples.shape[1]):
            sample = samples[row, column]
            place = min(max(int(sample.end_y / bin_px[row]), 0), _BINS - 1)
            counts[row, 1 + place] += sample.duration_s < horizon_s * (1 - 1e-6)


def combine_with_prior(
    mean: Floats, sd: Floats, centre: Floats, prior_sd: float
) -> tuple[Floats, Floats]:
    """Smith & Vul's cue combination of the simulations' normal with the centre prior."""
    weight = prior_sd**2 / (prior_sd**2 + sd**2)
    return centre + weight * (mean - centre), sd * np.sqrt(weight)


@compiled
def draw_beliefs(beliefs: Records, rows: Ints, keys: Keys, noise: Floats, out: Records) -> None:
    """Under a prior, a sample is a draw from its trial's normal, truncated to the box."""
    for job in range(len(keys)):
        belief, sample = beliefs[rows[job]], out[job]
        sample.end_y, sample.bounces = belief.mean_y, belief.bounces
        sample.duration_s = belief.duration_s
        for attempt in range(_MAX_REDRAWS):
            y = belief.mean_y + belief.sd_y * noise[NORMAL, quantile(child(keys[job], attempt), 0)]
            if 0 <= y <= belief.height:
                sample.end_y = y
                break
        sample.vote = vote_between(sample.end_y, belief.low, belief.high)


use_kernel(draw_beliefs, "sd_y")


def truncated_mass(mean: Floats, sd: Floats, edges: Iterable[Floats], height: Floats) -> Floats:
    """The share of those draws that lands between two edges."""
    places = (np.array([0 * height, *edges, height]) - mean) / (sd + 1e-9)
    top, low, high, bottom = scipy.special.ndtr(places)
    return np.asarray((high - low) / (bottom - top)).clip(0, 1)


def truncated_moments(mean: Floats, sd: Floats, height: Floats) -> tuple[Floats, Floats]:
    """The mean and the SD of those draws."""
    ends = (np.array([0 * height, height]) - mean) / (sd + 1e-9)
    density = (
        np.exp(-(ends**2) / 2) / np.sqrt(2 * np.pi) / np.diff(scipy.special.ndtr(ends), axis=0)
    )
    shift, squeeze = -np.diff([density, ends * density], axis=1)[:, 0]
    return mean + sd * shift, sd * np.sqrt(1 + squeeze - shift**2)
