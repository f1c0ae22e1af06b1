"""The hole task and the catch task."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints, Keys
from ballgym.physics.box import ball_after, turning_points
from ballgym.physics.model import InternalModel, Model
from ballgym.physics.streams import Stream, Use, noise_table
from ballgym.tasks.base import Answer, Bounds, ChoiceTask, Features, Physics, PlaceTask, Task
from ballgym.tasks.box.designs import HAMRICK2015, SMITH_VUL2013, hole_place
from ballgym.tasks.box.simulation import Landings, row_filler, simulator
from ballgym.tasks.box.stimuli import (
    HOLE_COLUMNS,
    REQUIRED_COLUMNS,
    TrialSet,
    catch_edges,
    feature_bounds,
    feature_entries,
    hole_edges,
    read_difficulty,
)
from ballgym.tasks.scene import Procedure, Published, Rectangle, Scene

OCCLUDER = (219, 219, 219)
_WALL_PX = 12
_FOLLOW_THROUGH_PX = 110  # Past the wall, as in the paper's 1.5 s of feedback.
_MOST_BOUNCES_TOLD_APART = 3
_OPENING = (
    "Press space, and a ball moves in a box, bouncing off its sides.",
    "After a moment the ball is hidden, but it keeps on moving.",
)
_CONTROLS, _EASY_HOLES, _FAR_MISS_HOLE, _FAR_MISS_PX = 8, (300, 350), 100, 250


class _BoxTask(Task[TrialSet]):
    """What the two tasks do alike. `_size` names the column that has the size of the target."""

    _size: ClassVar[str]
    table, default_model = TrialSet, InternalModel()
    physics = Physics(InternalModel, simulator, Landings, row_filler, tuning_trials=1 << 17)

    @property
    def observations(self) -> Mapping[str, Bounds]:
        whole = feature_bounds(self._size)
        seen = {name: span for name, span in whole.items() if name != "hole_y"}
        return {
            "trajectory": seen,
            "evidence": {},
            "scene": whole if self.answer.by_votes else seen,
        }

    def observe(self, stimuli: TrialSet) -> Features:
        return self._entries(stimuli, "trajectory", None, None)

    def perceive(self, stimuli: TrialSet, model: Model, keys: Keys) -> Features:
        noise = noise_table(model if isinstance(model, InternalModel) else InternalModel())
        return self._entries(stimuli, "scene", noise, keys)

    def _entries(self, stimuli: TrialSet, observation: str, noise: Any, keys: Any) -> Features:
        size, noisy = getattr(stimuli, self._size), observation == "scene"
        entries = feature_entries(stimuli, stimuli.flight, size, noisy, noise, keys)
        return dict(zip(self.observations[observation], entries, strict=False))

    def describe(self, stimuli: TrialSet) -> dict[str, Any]:
        truth = {"true_y": stimuli.true_y, "true_bounces": stimuli.true_bounces}
        own = super().describe(stimuli) or {"p_in": np.nan}  # Both tasks' tables have it.
        return truth | own

    def scene(self, stimulus: TrialSet) -> Scene:
        ball = ball_after(stimulus.flight, turning_points(stimulus.flight))
        box = {
            name: getattr(stimulus, name).item() for name in ("width", "height", "radius", "speed")
        }
        return Scene(
            **box,
            path=np.column_stack([ball.x, ball.y]),
            visible_px=stimulus.visible_px.item(),
            occluder=Rectangle(stimulus.wall_x.item(), 0, box["width"], box["height"], OCCLUDER),
            plane_x=stimulus.flight.plane.item(),
        )

    def trajectories(self, stimuli: TrialSet, *within: NDArray[Any]) -> list[Ints]:
        """Each one's rows are sorted by `within`. Those with as many bounces stand together."""
        rows = np.lexsort([*within, stimuli.trajectory, stimuli.true_bounces])
        return np.split(rows, np.flatnonzero(np.diff(stimuli.trajectory[rows])) + 1)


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

    name, env_id = "hole", "ballgym/Hole-v0"
    question = "Will the ball go in the hole?"
    yes, no = "in", "miss"
    columns, _size = (*REQUIRED_COLUMNS, *HOLE_COLUMNS), "hole_size"
    designs = {HAMRICK2015.name: HAMRICK2015}  # noqa: RUF012
    difficulty_names = ("hole size, share of the box's height", "hidden bounces")
    tie = 1.0  # The model leans towards "miss".

    @property
    def answer(self) -> Answer:
        """A rollout that is still travelling at the horizon votes "miss"."""
        return replace(super().answer, shows_undecided=False)

    def truth(self, stimuli: TrialSet) -> Bools:
        return stimuli.goes_in

    def landing_zone(self, stimuli: TrialSet) -> tuple[Floats, Floats]:
        """Return the top and the bottom edge of each hole."""
        return hole_edges(stimuli, 0)

    def difficulty(self, seen: Floats) -> tuple[NDArray[Any], ...]:
        size, bounces = read_difficulty(seen)
        return size, np.minimum(bounces, _MOST_BOUNCES_TOLD_APART)

    def scene(self, stimulus: TrialSet) -> Scene:
        """The path runs on through the hole, or off the wall, until it meets a side."""
        scene, face, ball = super().scene(stimulus), stimulus.wall_x.item(), stimulus.arrival
        top, bottom = (edge.item() for edge in hole_edges(stimulus, 0))
        onwards = np.append(ball.dx if stimulus.goes_in.item() else -ball.dx, ball.dy)
        far_sides = np.append(stimulus.flight.right, stimulus.flight.bottom)
        sides = np.where(onwards > 0, far_sides, stimulus.radius)
        room = abs(sides - scene.path[-1]) / np.maximum(abs(onwards), 1e-9)
        last = scene.path[-1] + min(_FOLLOW_THROUGH_PX, *room[abs(onwards) > 1e-9]) * onwards
        wall = (
            Rectangle(face - _WALL_PX, 0, face, max(top, 0)),
            Rectangle(face - _WALL_PX, min(bottom, scene.height), face, scene.height),
        )
        path = np.vstack([scene.path, last])
        return replace(scene, path=path, arrival_px=scene.length_px, rectangles=wall)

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
        """Each gets a hole of its size that makes the other answer right."""
        close, below = rng.integers(2, size=(2, len(stimuli)))
        types = 2 * stimuli.goes_in + close
        return stimuli.assign(hole_y=hole_place(stimuli, stimuli.true_y, types, below == 0))

    def trajectories(self, stimuli: TrialSet, *_: NDArray[Any]) -> list[Ints]:
        types = stimuli.trial_types()
        nearness = abs(stimuli.true_y - stimuli.hole_y) if types is None else types
        return super().trajectories(stimuli, stimuli.hole_y, nearness, stimuli.hole_size)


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

    name, env_id = "catch", "ballgym/Catch-v0"
    question = "Where should the paddle be?"
    columns, _size = REQUIRED_COLUMNS, "paddle_size"
    designs = {design.name: design for design in (HAMRICK2015, SMITH_VUL2013)}  # noqa: RUF012

    def target(self, stimuli: TrialSet) -> tuple[Floats, Floats]:
        return catch_edges(stimuli, stimuli.true_y)

    def extent(self, stimuli: TrialSet) -> Floats:
        return stimuli.height

    def landing_zone(self, stimuli: TrialSet) -> tuple[Floats, Floats]:
        """Return the range of the paddle's places that catch each ball."""
        return self.target(stimuli)

    def scene(self, stimulus: TrialSet) -> Scene:
        face, half = stimulus.wall_x.item(), stimulus.paddle_size.item() / 2
        return replace(
            super().scene(stimulus), paddle=Rectangle(face - _WALL_PX, -half, face, half)
        )

    @property
    def procedure(self) -> Procedure:
        usual = super().procedure
        return replace(
            usual,
            instructions=("Catch the ball", *_OPENING, *usual.instructions[2:]),
            controls=_controls(),
            unseen=HOLE_COLUMNS,
            # Hamrick et al. give no catch rate, and neither paper timed the paddle.
            published=Published("Smith & Vul's people, on their trials", 0.438, np.nan),
        )


def _controls() -> TrialSet:
    """Straight shots at a wide hole, or far from a small one, after Hamrick et al. (2015)."""
    # The first 100 of this stream may be practice.
    drawn: TrialSet = HAMRICK2015.draw(Stream(0, "train").keys(Use.TRIALS, 100, 400))
    middle = drawn.height / 2
    central = abs(drawn.true_y - middle) < middle - max(_EASY_HOLES) / 2
    easy = drawn.take(np.flatnonzero(central & (drawn.true_bounces == 0))[:_CONTROLS])
    sizes = np.resize([*_EASY_HOLES, _FAR_MISS_HOLE, _FAR_MISS_HOLE], _CONTROLS)
    away = np.sign(easy.height / 2 - easy.true_y) * _FAR_MISS_PX * (sizes == _FAR_MISS_HOLE)
    return easy.assign(hole_size=sizes, hole_y=easy.true_y + away)
