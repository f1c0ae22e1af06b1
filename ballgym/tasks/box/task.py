"""The hole task and the catch task."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints, Keys
from ballgym.physics.box import ball_after, turning_points
from ballgym.physics.model import Model
from ballgym.physics.streams import Stream, Use
from ballgym.tasks.base import Answer, Bounds, ChoiceTask, Features, Physics, PlaceTask, Task
from ballgym.tasks.box.designs import (
    CLOSE_IN,
    CLOSE_MISS,
    FAR_IN,
    FAR_MISS,
    HAMRICK2015,
    SMITH_VUL2013,
    hole_place,
)
from ballgym.tasks.box.features import feature_bounds, feature_entries, read_difficulty
from ballgym.tasks.box.filler import row_filler
from ballgym.tasks.box.landings import Landings
from ballgym.tasks.box.simulation import simulator
from ballgym.tasks.box.stimuli import (
    HOLE_COLUMNS,
    REQUIRED_COLUMNS,
    TrialSet,
    catch_edges,
    hole_edges,
)
from ballgym.tasks.models import InternalModel
from ballgym.tasks.scene import Procedure, Published, Rectangle, Scene

OCCLUDER = (219, 219, 219)
_WALL_PX = 12
_FOLLOW_THROUGH_PX = 110  # Past the wall, as in the paper's 1.5 s of feedback.
_MOST_BOUNCES_TOLD_APART = 3
_OPENING = (
    "Press space, and a ball moves in a box, bouncing off its sides.",
    "After a moment the ball is hidden, but it keeps on moving.",
)
_PHYSICS = Physics(InternalModel, simulator, estimator=Landings, tuning_trials=1 << 17)

# The control trials: the size of each one's hole, and how far that is from the ball.
_CONTROL_HOLES_PX = np.array([300, 350, 100, 100] * 2)
_CONTROL_OFFSETS_PX = np.array([0, 0, 250, 250] * 2)


class _BoxTask(Task[TrialSet]):
    """What the two tasks do alike."""

    _size_column: ClassVar[str]
    """The column that has the size of the hole or the paddle."""
    table = TrialSet
    default_model = InternalModel()

    def observe(self, stimuli: TrialSet) -> Features:
        return self._features(stimuli, "trajectory", None, None)

    def perceive(self, stimuli: TrialSet, model: Model, keys: Keys) -> Features:
        noisy_physics = model if isinstance(model, InternalModel) else InternalModel()
        return self._features(stimuli, "scene", noisy_physics.noise_table(), keys)

    def _features(
        self, stimuli: TrialSet, observation: str, noise: Floats | None, keys: Keys | None
    ) -> Features:
        size = getattr(stimuli, self._size_column)
        is_noisy = observation == "scene"
        entries = feature_entries(stimuli, stimuli.flight, size, is_noisy, noise, keys)
        # The last entry is the hole's place, which only one observation has a name for.
        return dict(zip(self.observations[observation], entries, strict=False))

    def scene(self, stimulus: TrialSet) -> Scene:
        corners = ball_after(stimulus.flight, turning_points(stimulus.flight))
        width = stimulus.width.item()
        height = stimulus.height.item()
        return Scene(
            width=width,
            height=height,
            radius=stimulus.radius.item(),
            speed=stimulus.speed.item(),
            path=np.column_stack([corners.x, corners.y]),
            visible_px=stimulus.visible_px.item(),
            occluder=Rectangle(stimulus.wall_x.item(), 0, width, height, OCCLUDER),
            plane_x=stimulus.flight.plane.item(),
        )


class HoleTask(_BoxTask, ChoiceTask[TrialSet]):
    """Will the hidden ball go through the hole? The task of Hamrick et al. (2015).

    ## Actions
    0 runs one more simulation, which votes "in" or "miss". 1 answers "miss", and 2 answers "in".

    ## Observations
    A flat float32 Box, with its entries named in `observation_names`. It opens with the counts of
    votes. "trajectory" adds the visible path, the wall and the hole's size, but not its place.
    "scene" has a noisy percept of the path instead, and the hole's place too.

    ## Rewards
    Each simulation costs `cost`, `bounce_cost` for each of its bounces, and `time_cost` for each
    simulated second. A right answer earns 1.

    ## Start
    A new trial, with no votes. `reset(seed=s)` goes back to the first episode of seed s.

    ## End
    An answer terminates the episode. Simulating past `max_simulations` costs nothing and gives the
    majority's answer, "in" for a tie. The last `info` has `correct`, `simulations` and
    `simulated_bounces`. Nothing truncates.

    ## Arguments
    Those of `BallEnv`. The design is "hamrick2015".
    """

    name = "hole"
    env_id = "ballgym/Hole-v0"
    question = "Will the ball go in the hole?"
    yes = "in"
    no = "miss"
    # The model votes "miss" too often, so with level votes the ball more likely goes in.
    tie = 1.0
    columns = (*REQUIRED_COLUMNS, *HOLE_COLUMNS)
    designs = {HAMRICK2015.name: HAMRICK2015}  # noqa: RUF012
    physics = _PHYSICS._replace(filler=partial(row_filler, has_hole=True))
    difficulty_names = ("hole size, share of the box's height", "hidden bounces")
    _size_column = "hole_size"

    @property
    def observations(self) -> Mapping[str, Bounds]:
        trajectory = feature_bounds(self._size_column)
        scene = feature_bounds(self._size_column, with_hole=True)
        return {"trajectory": trajectory, "evidence": {}, "scene": scene}

    @property
    def answer(self) -> Answer:
        """No simulation is undecided: one still travelling at the horizon votes "miss"."""
        return replace(super().answer, shows_undecided=False)

    def truth(self, stimuli: TrialSet) -> Bools:
        return stimuli.goes_in

    def landing_zone(self, stimuli: TrialSet) -> tuple[Floats, Floats]:
        """Return the top and the bottom edge of each hole."""
        return hole_edges(stimuli, 0)

    def difficulty(self, seen: Floats) -> tuple[NDArray[Any], ...]:
        size, bounces = read_difficulty(seen)
        return size, np.minimum(bounces, _MOST_BOUNCES_TOLD_APART)

    def describe(self, stimuli: TrialSet) -> dict[str, Any]:
        truth = {"true_y": stimuli.true_y, "true_bounces": stimuli.true_bounces}
        return truth | super().describe(stimuli)

    def scene(self, stimulus: TrialSet) -> Scene:
        """Return the box with a wall above and below the hole, and a path that runs on a little."""
        scene = super().scene(stimulus)
        face = stimulus.wall_x.item()
        hole_top, hole_bottom = hole_edges(stimulus, 0)
        above = Rectangle(face - _WALL_PX, 0, face, max(hole_top.item(), 0))
        below = Rectangle(
            face - _WALL_PX, min(hole_bottom.item(), scene.height), face, scene.height
        )
        path = np.vstack([scene.path, _follow_through(stimulus, scene.path[-1])])
        return replace(scene, path=path, arrival_px=scene.length_px, rectangles=(above, below))

    @property
    def procedure(self) -> Procedure:
        return Procedure(
            instructions=(
                self.question,
                *_OPENING,
                "Press {yes} if you think that it will go through the hole in the wall.",
                "Press {no} if you think that it will miss.",
            ),
            prompt="Will it go in the hole?",
            labels=("no", "yes"),
            controls=_controls(),
            published=Published("the 2015 participants", 0.724, 1009.88),
        )

    def opposites(self, stimuli: TrialSet, rng: np.random.Generator) -> TrialSet:
        """Return each trial with a hole of the same size that makes the other answer right."""
        variant, side = rng.integers(2, size=(2, len(stimuli)))
        miss_types = np.where(variant == 0, CLOSE_MISS, FAR_MISS)
        in_types = np.where(variant == 0, FAR_IN, CLOSE_IN)
        types = np.where(stimuli.goes_in, miss_types, in_types)
        return stimuli.assign(hole_y=hole_place(stimuli, stimuli.true_y, types, side == 0))

    def trajectories(self, stimuli: TrialSet) -> list[Ints]:
        """Return each trajectory's rows, by the hole's size and then its distance from the ball."""
        types = stimuli.trial_types()
        distances = abs(stimuli.true_y - stimuli.hole_y) if types is None else types
        return _rows_by_trajectory(stimuli, [stimuli.hole_y, distances, stimuli.hole_size])


class CatchTask(_BoxTask, PlaceTask[TrialSet]):
    """Where should the paddle be? The task of Smith & Vul (2013).

    ## Actions
    0 runs one more simulation. 1 answers: the paddle goes to the mean of the samples.

    ## Observations
    A flat float32 Box, with its entries named in `observation_names`. It opens with the count of
    samples, their spread and their mean's standard error. "trajectory" adds the visible path, the
    paddle's plane and its size. "scene" has a noisy percept of the path instead, and the place
    to which the paddle would go.

    ## Rewards
    Each simulation costs `cost`, `bounce_cost` for each of its bounces, and `time_cost` for each
    simulated second. A catch earns 1. An answer with no sample is a miss.

    ## Start
    A new trial, with no samples. `reset(seed=s)` goes back to the first episode of seed s.

    ## End
    An answer terminates the episode, and so does simulating past `max_simulations`, at no cost.
    The last `info` has `correct`, `simulations` and `simulated_bounces`. Nothing truncates.

    ## Arguments
    Those of `BallEnv`. The designs are "hamrick2015" (default) and "smith-vul2013".
    """

    name = "catch"
    env_id = "ballgym/Catch-v0"
    question = "Where should the paddle be?"
    columns = REQUIRED_COLUMNS
    designs = {HAMRICK2015.name: HAMRICK2015, SMITH_VUL2013.name: SMITH_VUL2013}  # noqa: RUF012
    physics = _PHYSICS._replace(filler=partial(row_filler, has_hole=False))
    _size_column = "paddle_size"

    @property
    def observations(self) -> Mapping[str, Bounds]:
        bounds = feature_bounds(self._size_column)
        return {"trajectory": bounds, "evidence": {}, "scene": bounds}

    def target(self, stimuli: TrialSet) -> tuple[Floats, Floats]:
        return catch_edges(stimuli, stimuli.true_y)

    def extent(self, stimuli: TrialSet) -> Floats:
        return stimuli.height

    def landing_zone(self, stimuli: TrialSet) -> tuple[Floats, Floats]:
        """Return the range of the paddle's places that catch each ball."""
        return self.target(stimuli)

    def describe(self, stimuli: TrialSet) -> dict[str, Any]:
        # The blank p_in lets this task's table stand under the hole task's.
        return {"true_y": stimuli.true_y, "true_bounces": stimuli.true_bounces, "p_in": np.nan}

    def scene(self, stimulus: TrialSet) -> Scene:
        face = stimulus.wall_x.item()
        half = stimulus.paddle_size.item() / 2
        paddle = Rectangle(face - _WALL_PX, -half, face, half)
        return replace(super().scene(stimulus), paddle=paddle)

    def trajectories(self, stimuli: TrialSet) -> list[Ints]:
        return _rows_by_trajectory(stimuli, [])

    @property
    def procedure(self) -> Procedure:
        usual = super().procedure
        _question, _opening, *about_the_paddle = usual.instructions
        return replace(
            usual,
            instructions=("Catch the ball", *_OPENING, *about_the_paddle),
            controls=_controls(),
            unseen=HOLE_COLUMNS,
            # Hamrick et al. give no catch rate, and neither paper timed the paddle.
            published=Published("Smith & Vul's people, on their trials", 0.438, np.nan),
        )


def _rows_by_trajectory(stimuli: TrialSet, sort_keys: list[NDArray[Any]]) -> list[Ints]:
    """Return each trajectory's rows, sorted by these keys, of which the last matters most.

    Trajectories with the same number of bounces stand together.
    """
    rows = np.lexsort([*sort_keys, stimuli.trajectory, stimuli.true_bounces])
    changes = np.flatnonzero(np.diff(stimuli.trajectory[rows])) + 1
    return np.split(rows, changes)


def _follow_through(stimulus: TrialSet, arrival: Floats) -> Floats:
    """Return where the ball stops, after going on through the hole or bouncing off the wall.

    It stops early if it meets a side of the box.
    """
    ball = stimulus.arrival
    direction = np.append(ball.dx if stimulus.goes_in.item() else -ball.dx, ball.dy)
    far_sides = np.append(stimulus.flight.right, stimulus.flight.bottom)
    sides_ahead = np.where(direction > 0, far_sides, stimulus.radius)
    distance = float(_FOLLOW_THROUGH_PX)
    for gap, rate in zip(abs(sides_ahead - arrival), abs(direction), strict=True):
        if rate > 1e-9:
            distance = min(distance, gap / rate)
    return np.asarray(arrival + distance * direction)


def _controls() -> TrialSet:
    """Return straight shots at a wide hole, or far from a small one, after Hamrick et al."""
    # The first 100 trials of this stream may be used for practice.
    candidates: TrialSet = HAMRICK2015.draw(Stream(0, "train").keys(Use.TRIALS, 100, 400))
    middle = candidates.height / 2
    has_room = abs(candidates.true_y - middle) < middle - _CONTROL_HOLES_PX.max() / 2
    rows = np.flatnonzero(has_room & (candidates.true_bounces == 0))
    easy = candidates.take(rows[: len(_CONTROL_HOLES_PX)])
    towards_middle = np.sign(easy.height / 2 - easy.true_y)
    hole_y = easy.true_y + towards_middle * _CONTROL_OFFSETS_PX
    return easy.assign(hole_size=_CONTROL_HOLES_PX, hole_y=hole_y)
