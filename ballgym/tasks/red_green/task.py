"""The red/green task."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Keys
from ballgym.physics.model import Model
from ballgym.physics.noise import HEADING, POSITION, draw, rotate
from ballgym.physics.samples import NO, YES
from ballgym.physics.walls import FIRST_WALL, Ball, Edges, all_edges, gap
from ballgym.tasks.base import Answer, Bounds, ChoiceTask, Features, Physics
from ballgym.tasks.models import PRESETS, InternalModel
from ballgym.tasks.red_green.design import open_scenes
from ballgym.tasks.red_green.simulation import simulator
from ballgym.tasks.red_green.stimuli import RedGreenStimuli
from ballgym.tasks.scene import BLUISH_GREEN, Choice, Points, Procedure, Published, Rectangle, Scene
from ballgym.tasks.stimuli import Design

# A dark red and a bluish green, which stay apart under colour blindness.
RED_COLOUR = (200, 30, 20)
GREEN_COLOUR = BLUISH_GREEN
_POINTS = Points(most=100, fast_s=0.3, slow_s=2.0, wrong=-10)

# The entries of an observation are scaled to be near 1.
_WALLS_PER_UNIT = 4
_UNITS_PER_DIAGONAL = 4
_TRAJECTORY: Bounds = {
    "moving": (0, 1),
    "near_distance": (0, 4),
    "far_distance": (0, 4),
    "near_aim": (-1, 1),
    "far_aim": (-1, 1),
    "near_size": (0, 4),
    "far_size": (0, 4),
    "walls": (0, 4),
}
_SEEN_WALLS = 8
_SEEN_RECTANGLES = ["red", "green", *(f"wall_{n + 1}" for n in range(_SEEN_WALLS))]
_SEEN_EDGES = [f"{name}_{edge}" for name in _SEEN_RECTANGLES for edge in Edges._fields]
_SCENE: Bounds = _TRAJECTORY | dict.fromkeys(
    ["ball_x", "ball_y", "heading_x", "heading_y", *_SEEN_EDGES], (-1, 1)
)


class RedGreenTask(ChoiceTask[RedGreenStimuli]):
    """Will the ball touch the red goal or the green one first? The task of Smith et al. (2017).

    ## Actions
    0 runs one more simulation, which votes "red" or "green", or is undecided if it has reached no
    goal by the model's `horizon_s`. 1 answers "green", and 2 answers "red".

    ## Observations
    A flat float32 Box, with its entries named in `observation_names`. It opens with the counts of
    votes and of undecided simulations. "trajectory" adds whether the ball moved, and the distance,
    bearing and size of the nearer and of the farther goal, but not their colours. "scene" has
    these of a noisy percept of the ball, then that percept, both goals and the 8 nearest walls.

    ## Rewards
    Each simulation, decided or not, costs `cost`, `bounce_cost` for each of its bounces, and
    `time_cost` for each simulated second. A right answer earns 1.

    ## Start
    A new trial, with no votes. `reset(seed=s)` goes back to the first episode of seed s.

    ## End
    An answer terminates the episode. Simulating past `max_simulations` costs nothing and gives the
    majority's answer, by a coin's toss for a tie. The last `info` has `correct`, `simulations` and
    `simulated_bounces`. Nothing truncates.

    ## Arguments
    Those of `BallEnv`. The design is "smith2017": fresh scenes, never those that people saw.
    `trials` also takes a physicsTable JSON scene, or a folder of them.
    """

    name = "red-green"
    env_id = "ballgym/RedGreen-v0"
    question = "Will the ball touch red or green first?"
    yes = "red"
    no = "green"
    columns = ("start_x", "start_y", "heading_deg", "red", "green", "walls")
    table = RedGreenStimuli
    # These three values differ from the authors'. We chose them on half of the 2017 stimuli.
    default_model = replace(PRESETS["smith2017"], heading_kappa=10, bounce_kappa=10, horizon_s=20)
    physics = Physics(InternalModel, simulator)
    designs = {"smith2017": Design("smith2017", open_scenes)}  # noqa: RUF012
    observations = {"trajectory": _TRAJECTORY, "evidence": {}, "scene": _SCENE}  # noqa: RUF012
    difficulty_names = ("ball moved", "goals' distances, difference over sum")
    timed_by = ("bounces", "duration_s")
    # The ms for a trial, a simulation, a bounce and a simulated second. They are fitted to the 2017
    # data, for an agent that stops once one answer leads by two votes.
    beta_ms = (260.6, 28.5, 0.64, 0.0)

    @property
    def answer(self) -> Answer:
        choices = (Choice(self.no, GREEN_COLOUR), Choice(self.yes, RED_COLOUR))
        return replace(super().answer, choices=choices)

    def truth(self, stimuli: RedGreenStimuli) -> Bools:
        return stimuli.ends_in_red

    def mirror(self, stimuli: RedGreenStimuli) -> RedGreenStimuli:
        """Return the stimuli with the goals' colours swapped."""
        swapped = {"red": stimuli.green, "green": stimuli.red}
        outcome = getattr(stimuli, "outcome", None)
        if outcome is not None:
            was = [outcome == "red", outcome == "green"]
            swapped["outcome"] = np.select(was, ["green", "red"], "")
        return stimuli.assign(**swapped)

    def observe(self, stimuli: RedGreenStimuli) -> Features:
        """Return how the ball stands to the nearer goal and the farther, whatever their colours."""
        return _clipped(_trajectory_features(stimuli, stimuli.as_seen(stimuli.frozen_ball)))

    def perceive(self, stimuli: RedGreenStimuli, model: Model, keys: Keys) -> Features:
        """Return the features of a noisy percept of the ball, and the places of the shapes."""
        noise = (model if isinstance(model, InternalModel) else self.default_model).noise_table()
        ball = stimuli.frozen_ball
        x = ball.x + draw(noise, POSITION, keys, 0)
        y = ball.y + draw(noise, POSITION, keys, 1)
        dx, dy = rotate(ball.dx, ball.dy, draw(noise, HEADING, keys, 2))
        percept = stimuli.as_seen(Ball(x, y, dx, dy, ball.radius))

        features = _trajectory_features(stimuli, percept)
        features["ball_x"] = 2 * percept.x / stimuli.width - 1
        features["ball_y"] = 2 * percept.y / stimuli.height - 1
        features["heading_x"] = percept.dx
        features["heading_y"] = percept.dy
        features.update(zip(_SEEN_EDGES, _seen_edges(stimuli, percept).T, strict=True))
        return _clipped(features)

    def difficulty(self, seen: Floats) -> tuple[NDArray[Any], ...]:
        """Return whether the ball moved, and how much nearer it is to one goal than the other."""
        moving, near, far = seen.T[:3]
        return moving, (far - near) / np.maximum(far + near, 1e-6)

    def describe(self, stimuli: RedGreenStimuli) -> dict[str, Any]:
        truth = {"true_bounces": stimuli.true_bounces, "true_duration_s": stimuli.true_duration_s}
        return truth | super().describe(stimuli)

    def scene(self, stimulus: RedGreenStimuli) -> Scene:
        """Return the scene. A path that does not lead to its `outcome` ends at the freeze."""
        right_vote = YES if stimulus.ends_in_red.item() else NO
        if stimulus.arrival.vote.item() == right_vote:
            path = stimulus.corners(0)
        else:
            path = stimulus.corners(0, stimulus.visible_s.item())
        red, green, *walls = [Rectangle(*edges) for edges in stimulus.rectangles[0].tolist()]
        goals = (red._replace(colour=RED_COLOUR), green._replace(colour=GREEN_COLOUR))
        return Scene(
            width=stimulus.width.item(),
            height=stimulus.height.item(),
            radius=stimulus.radius.item(),
            speed=stimulus.speed.item(),
            path=path,
            visible_px=stimulus.freeze.length.item(),
            rectangles=(*goals, *walls),
        )

    @property
    def procedure(self) -> Procedure:
        return Procedure(
            instructions=(
                "Red or green?",
                "Press space, and a ball moves among black walls, bouncing off them.",
                "After a moment it freezes. Some balls do not move at all.",
                "Which colour will the ball touch first? If you cannot tell, guess.",
                "Press {yes} for red, or {no} for green, as soon as it has frozen.",
                f"A right answer earns up to {_POINTS.most} points: the sooner, the more.",
                f"After {{slow_s}} seconds it earns none. A wrong one loses {-_POINTS.wrong}.",
                "You have {deadline_s} seconds.",
            ),
            deadline_s=2.5,
            points=_POINTS,
            previews=False,
            traces=False,
            swaps_colours=True,
            length=120,
            published=Published("the 2017 participants", 0.639, 391),
        )


def _trajectory_features(stimuli: RedGreenStimuli, ball: Ball) -> dict[str, Floats]:
    """Return the distance, aim and size of the nearer goal and of the farther, and the walls.

    The aim is the cosine of the angle between the ball's direction and the way to a goal's centre.
    """
    # Each array below is of (goals, stimuli).
    goals = all_edges(stimuli.rectangles[:, :FIRST_WALL].swapaxes(0, 1))
    unit = np.hypot(stimuli.width, stimuli.height) / _UNITS_PER_DIAGONAL
    to_x = (goals.left + goals.right) / 2 - ball.x
    to_y = (goals.top + goals.bottom) / 2 - ball.y
    distance = gap(ball.x, ball.y, goals) / unit
    aim = (to_x * ball.dx + to_y * ball.dy) / np.maximum(np.hypot(to_x, to_y), 1)
    size = np.hypot(goals.right - goals.left, goals.bottom - goals.top) / unit

    order = np.lexsort([size, aim, distance], axis=0)  # Not even a tie may be settled by colour.
    features: dict[str, Floats] = {"moving": stimuli.moves.astype(float)}
    for name, values in [("distance", distance), ("aim", aim), ("size", size)]:
        features[f"near_{name}"], features[f"far_{name}"] = np.take_along_axis(values, order, 0)
    features["walls"] = stimuli.wall_counts / _WALLS_PER_UNIT
    return features


def _seen_edges(stimuli: RedGreenStimuli, ball: Ball) -> Floats:
    """Return the scaled edges of both goals and the 8 nearest walls, as (stimuli, 40).

    A wall that is missing is all 0.
    """
    gaps = gap(ball.x[:, None], ball.y[:, None], all_edges(stimuli.walls))
    nearest_first = np.argsort(gaps, axis=1)[:, :_SEEN_WALLS]
    walls = np.take_along_axis(stimuli.walls, nearest_first[..., None], axis=1)
    rectangles = np.concatenate([stimuli.red, stimuli.green, walls], axis=1)
    sizes = np.column_stack([stimuli.width, stimuli.height, stimuli.width, stimuli.height])
    seen = np.zeros((len(stimuli), len(_SEEN_RECTANGLES), 4))
    seen[:, : rectangles.shape[1]] = np.nan_to_num(2 * rectangles / sizes[:, None] - 1)
    return seen.reshape(len(stimuli), -1)


def _clipped(features: Features) -> Features:
    """Return the features within their bounds."""
    low, high = np.array([_SCENE[name] for name in features]).T
    entries = np.column_stack(list(features.values())).clip(low, high)
    return dict(zip(features, entries.T, strict=True))
