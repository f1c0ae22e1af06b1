"""The red/green task."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Keys
from ballgym.errors import InputError
from ballgym.physics.model import PRESETS, InternalModel, Model
from ballgym.physics.samples import NO, YES, KernelSimulator
from ballgym.physics.streams import HEADING, POSITION, noise_table, quantile, rotate
from ballgym.physics.walls import FIRST_WALL, gap, scene_records, trace
from ballgym.tasks.base import Answer, Bounds, ChoiceTask, Features, Physics
from ballgym.tasks.red_green.stimuli import RedGreenStimuli, open_scenes
from ballgym.tasks.scene import Choice, Points, Procedure, Published, Rectangle, Scene
from ballgym.tasks.stimuli import Design

# A dark red and Okabe and Ito's bluish green, which stay apart under colour blindness.
RED_COLOUR, GREEN_COLOUR = (200, 30, 20), (0, 158, 115)
_POINTS = Points(most=100, fast_s=0.3, slow_s=2.0, wrong=-10)
_SEEN_WALLS, _WALLS_PER_UNIT = 8, 4
_SEEN = ["red", "green", *(f"wall_{n + 1}" for n in range(_SEEN_WALLS))]
_TRAJECTORY: Bounds = {
    "moving": (0, 1),
    **dict.fromkeys(["near_distance", "far_distance"], (0, 4)),
    **dict.fromkeys(["near_aim", "far_aim"], (-1, 1)),
    **dict.fromkeys(["near_size", "far_size", "walls"], (0, 4)),
}
_SCENE: Bounds = {
    **_TRAJECTORY,
    **dict.fromkeys(["ball_x", "ball_y", "heading_x", "heading_y"], (-1, 1)),
    **{f"{name}_{edge}": (-1, 1) for name in _SEEN for edge in Rectangle._fields[:4]},
}


def simulator(model: InternalModel, stimuli: RedGreenStimuli, *_: Any) -> KernelSimulator:
    if model.prior_sd is not None or model.edge_tolerance:
        raise InputError(
            "The model has a prior_sd or an edge_tolerance, which the red-green task has no use "
            "for; leave them out, or give the model 'default' or 'smith2017'."
        )
    balls = stimuli.as_seen(stimuli.freeze.balls if model.origin == "occlusion" else stimuli.launch)
    scenes = scene_records(model, balls, stimuli.boxes, stimuli.speed, stimuli.rectangles)
    return KernelSimulator(scenes, noise_table(model), trace)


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

    name, env_id = "red-green", "ballgym/RedGreen-v0"
    question = "Will the ball touch red or green first?"
    yes, no = "red", "green"
    columns = ("start_x", "start_y", "heading_deg", "red", "green", "walls")
    table, physics = RedGreenStimuli, Physics(InternalModel, simulator)
    default_model = replace(PRESETS["smith2017"], heading_kappa=10, bounce_kappa=10, horizon_s=20)
    designs = {"smith2017": Design("smith2017", open_scenes)}  # noqa: RUF012
    observations = {"trajectory": _TRAJECTORY, "evidence": {}, "scene": _SCENE}  # noqa: RUF012
    difficulty_names = ("ball moved", "goals' distances, difference over sum")
    timed_by = ("bounces", "duration_s")
    beta_ms = (260.6, 28.5, 0.64, 0.0)  # Those of sprt:2 on smith2017.

    @property
    def answer(self) -> Answer:
        choices = Choice(self.no, GREEN_COLOUR), Choice(self.yes, RED_COLOUR)
        return replace(super().answer, choices=choices)

    def truth(self, stimuli: RedGreenStimuli) -> Bools:
        return stimuli.ends_in_red

    def mirror(self, stimuli: RedGreenStimuli) -> RedGreenStimuli:
        swapped = {"red": stimuli.green, "green": stimuli.red}
        if (was := getattr(stimuli, "outcome", None)) is not None:
            swapped["outcome"] = np.select([was == "red", was == "green"], ["green", "red"], "")
        return stimuli.assign(**swapped)

    def observe(self, stimuli: RedGreenStimuli) -> Features:
        """How the ball stands to the nearer goal and to the farther, whatever their colours."""
        return _named(_bearings(stimuli, stimuli.freeze.balls), _TRAJECTORY)

    def perceive(self, stimuli: RedGreenStimuli, model: Model, keys: Keys) -> Features:
        """The same of a noisy percept of the ball, then that percept, the goals and near walls."""
        noise = noise_table(model if isinstance(model, InternalModel) else self.default_model)
        x, y, dx, dy = stimuli.freeze.balls.T
        x, y = x + noise[POSITION, quantile(keys, 0)], y + noise[POSITION, quantile(keys, 1)]
        balls = np.column_stack([x, y, *rotate(dx, dy, noise[HEADING, quantile(keys, 2)])])
        order = np.argsort(gap(x[:, None], y[:, None], stimuli.walls.transpose(2, 0, 1)), axis=1)
        nearest = np.take_along_axis(stimuli.walls, order[:, :_SEEN_WALLS, None], axis=1)
        shapes = np.concatenate([stimuli.red, stimuli.green, nearest], axis=1)
        size, seen = stimuli.boxes[:, 1:], np.zeros((len(stimuli), len(_SEEN), 4))
        seen[:, : shapes.shape[1]] = np.nan_to_num(2 * shapes / np.tile(size, 2)[:, None] - 1)
        ball = [2 * balls[:, :2] / size - 1, stimuli.as_seen(balls)[:, 2:]]
        entries = [_bearings(stimuli, balls), *ball, seen.reshape(len(stimuli), -1)]
        return _named(np.hstack(entries), _SCENE)

    def difficulty(self, seen: Floats) -> tuple[NDArray[Any], ...]:
        """Whether the ball moved, and how much nearer it is to one goal than to the other."""
        moving, near, far = seen.T[:3]
        return moving, (far - near) / np.maximum(far + near, 1e-6)

    def describe(self, stimuli: RedGreenStimuli) -> dict[str, Any]:
        truth = {"true_bounces": stimuli.true_bounces, "true_duration_s": stimuli.true_duration_s}
        return truth | super().describe(stimuli)

    def scene(self, stimulus: RedGreenStimuli) -> Scene:
        """A path that does not lead to its `outcome` is drawn only up to the freeze."""
        red, green, *walls = (Rectangle(*each) for each in stimulus.rectangles[0].tolist())
        leads_there = stimulus.arrival.vote[0] == (YES if stimulus.ends_in_red[0] else NO)
        return Scene(
            **{n: getattr(stimulus, n).item() for n in ("width", "height", "radius", "speed")},
            path=stimulus.corners(0) if leads_there else stimulus.corners(0, stimulus.visible_s[0]),
            visible_px=stimulus.freeze.length.item(),
            rectangles=(
                red._replace(colour=RED_COLOUR),
                green._replace(colour=GREEN_COLOUR),
                *walls,
            ),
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


def _bearings(stimuli: RedGreenStimuli, balls: Floats) -> Floats:
    x, y, dx, dy = stimuli.as_seen(balls).T[:, :, None]
    left, top, right, bottom = goals = stimuli.rectangles[:, :FIRST_WALL].transpose(2, 0, 1)
    unit = np.hypot(stimuli.width, stimuli.height)[:, None] / 4
    distance = gap(x, y, goals) / unit
    to_x, to_y = (left + right) / 2 - x, (top + bottom) / 2 - y
    aim = (to_x * dx + to_y * dy) / np.maximum(np.hypot(to_x, to_y), 1)
    size = np.hypot(right - left, bottom - top) / unit
    order = np.lexsort([size, aim, distance])  # Not even a tie may be settled by colour.
    pairs = [np.take_along_axis(each, order, axis=1) for each in (distance, aim, size)]
    return np.column_stack([stimuli.moves, *pairs, stimuli.wall_counts / _WALLS_PER_UNIT])


def _named(entries: Floats, bounds: Bounds) -> Features:
    low, high = np.array(list(bounds.values())).T
    return dict(zip(bounds, np.clip(entries, low, high).T, strict=True))
