"""The internal model at work on a batch of scenes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ballgym.arrays import Floats, Keys, Records
from ballgym.physics.box import Scenes
from ballgym.physics.box_kernel import LAUNCH, SAMPLE, draw_beliefs, roll_out, trace
from ballgym.physics.compiling import compiled, inlined, map_slices
from ballgym.physics.model import InternalModel
from ballgym.physics.noise import noise_table
from ballgym.physics.streams import Stream, Use, child

BELIEF_ROLLOUTS = 10_000
"""The rollouts from which a model with a prior estimates each trial, as in Hamrick et al."""

_CHUNK_ROLLOUTS = 1 << 15
# A leg of more than drift_kappa / 30 ms would curve too much to pass for its chord.
_KAPPA_PER_LEG_MS = 30


@dataclass(frozen=True)
class Simulator:
    """Draws a model's samples for some scenes.

    A sample is a record of `end_y`, `bounces` and `arrived`. It is a live rollout or, for a model
    with a prior, a draw from a belief that is estimated once for each scene.
    """

    launches: Records
    noise: Floats
    has_prior: bool

    @classmethod
    def of(
        cls,
        model: InternalModel,
        scenes: Scenes,
        stream: Stream,
        belief_rollouts: int = BELIEF_ROLLOUTS,
    ) -> "Simulator":
        launches = _launches(model, scenes)
        live = cls(launches, noise_table(model), has_prior=False)
        if model.prior_sd is None:
            return live
        keys = trajectory_keys(scenes, stream.root(Use.BELIEFS))
        mean, sd, launches["mean_bounces"] = live.reduce(keys, belief_rollouts, moments).T
        mean, sd = combine_with_prior(mean, sd, scenes.height / 2, model.prior_sd)
        launches["mean_y"], launches["sd_y"] = mean, sd * model.sd_scale
        return replace(live, has_prior=True)

    def reduce(
        self, keys: Keys, count: int, summarise: Callable[[Records, slice], Records]
    ) -> Records:
        """Summarise the first `count` samples under each scene's key, in bounded memory.

        `summarise` gets the samples of some scenes, a row each, and the slice that they stand at.
        """

        def work(part: slice) -> Records:
            samples = np.empty((part.stop - part.start, count), SAMPLE)
            _fill(self.launches[part], keys[part], self.noise, self.has_prior, samples)
            return summarise(samples, part)

        return np.concatenate(map_slices(work, len(keys), max(1, _CHUNK_ROLLOUTS // count)))

    def samples(self, keys: Keys, count: int) -> Records:
        """The first `count` samples under each scene's key, a row a scene."""
        return self.reduce(keys, count, lambda samples, _: samples)

    def paths(self, scene: int, key: np.uint64, count: int) -> list[Floats]:
        """The corners of the rollouts behind one scene's samples. A prior's samples have none."""
        if self.has_prior:
            return []
        keys = child(np.array([key]), np.arange(count))
        return [trace(self.launches[scene : scene + 1], each, self.noise) for each in keys]


def moments(samples: Records, _: slice) -> Floats:
    """Each scene's mean end point, its SD, and the mean bounces: a summary for `reduce`."""
    end_y = np.ascontiguousarray(samples["end_y"], dtype=np.float64)
    bounces = samples["bounces"].mean(axis=1, dtype=np.float64)
    return np.column_stack([end_y.mean(axis=1), end_y.std(axis=1), bounces])


def combine_with_prior(
    mean: Floats, sd: Floats, centre: Floats, prior_sd: float
) -> tuple[Floats, Floats]:
    """Smith & Vul's cue combination of the simulations' normal with the centre prior."""
    weight = prior_sd**2 / (prior_sd**2 + sd**2)
    return centre + weight * (mean - centre), sd * np.sqrt(weight)


def trajectory_keys(scenes: Scenes, root: Keys) -> Keys:
    """A key for each scene that follows from its trajectory, whatever its place in the batch."""
    keys = root
    for column in scenes.trajectory_columns.T:
        keys = child(keys, np.round(column * 1000).astype(np.int64))
    return keys


@inlined
def lands_between(end_y: Any, arrived: Any, low: Any, high: Any) -> Any:
    """Whether a ball goes in. One that is still travelling at the time limit does not."""
    return arrived & (low <= end_y) & (end_y <= high)


@compiled
def draw_samples(
    launches: Records, rows: Any, keys: Keys, noise: Floats, has_prior: bool, out: Records
) -> None:
    """For each job j, draw the sample `keys[j]` of `launches[rows[j]]` into `out[j]`."""
    if has_prior:
        draw_beliefs(launches, rows, keys, noise, out)
    else:
        roll_out(launches, rows, keys, noise, out)


@compiled
def _fill(launches: Records, keys: Keys, noise: Floats, has_prior: bool, out: Records) -> None:
    rows, sample_keys = np.empty(out.shape, np.int64), np.empty(out.shape, np.uint64)
    for row in range(out.shape[0]):
        for sample in range(out.shape[1]):
            rows[row, sample], sample_keys[row, sample] = row, child(keys[row], sample)
    draw_samples(launches, rows.ravel(), sample_keys.ravel(), noise, has_prior, out.reshape(-1))


def _launches(model: InternalModel, scenes: Scenes) -> Records:
    ball = scenes.occlusion if model.origin == "occlusion" else scenes.after(0)
    px_per_ms = scenes.speed / 1000
    longest_leg_ms = np.clip(model.drift_kappa / _KAPPA_PER_LEG_MS, 1, 1e12)
    columns = {
        "x": ball.x,
        "y": ball.y,
        "dx": ball.dx,
        "dy": ball.dy,
        # A percept may lie behind the plane only if the true ball does.
        "left": np.where(ball.x >= scenes.plane_x, scenes.plane_x, scenes.radius),
        "plane": scenes.plane_x,
        "top": scenes.radius,
        "bottom": scenes.bottom_y,
        "right": scenes.right_x,
        "px_per_ms": px_per_ms,
        "longest_leg": longest_leg_ms * px_per_ms,
    }
    launches = np.zeros(len(scenes), LAUNCH)
    for name, values in columns.items():
        launches[name] = values
    return launches
