"""The drop task."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Keys
from ballgym.physics.drop_kernel import STEPS_A_SECOND, timed_trace
from ballgym.physics.model import Model
from ballgym.physics.noise import nearly_normal
from ballgym.physics.samples import YES
from ballgym.physics.streams import child
from ballgym.tasks.base import Bounds, ChoiceTask, Features, Physics
from ballgym.tasks.drop.design import twin_scenes
from ballgym.tasks.drop.stimuli import EXACT, DropStimuli, simulator
from ballgym.tasks.models import DropModel
from ballgym.tasks.scene import BLUISH_GREEN, Procedure, Rectangle, Scene, Segment
from ballgym.tasks.stimuli import Design

# The entries of an observation are scaled to be near 1.
_LINES_PER_UNIT = 4
_UNITS_PER_WIDTH = 4
_TRAJECTORY: Bounds = dict.fromkeys(["lines", "goal_aside", "goal_below"], (-4, 8))
_SEEN_LINES = 8
_PLACES = [  # These are x and y by turns.
    *("ball_x", "ball_y", "goal_left", "goal_top", "goal_right", "goal_bottom"),
    *(f"line_{n + 1}_{end}" for n in range(_SEEN_LINES) for end in ("x1", "y1", "x2", "y2")),
]
_SCENE: Bounds = _TRAJECTORY | dict.fromkeys(_PLACES, (-1, 1))


class DropTask(ChoiceTask[DropStimuli]):
    """Will the falling ball touch the goal? The task of Sosa, Gershman & Ullman (2025).

    ## Actions
    0 runs one more simulation, which votes "yes" if its ball touches the goal, and "no" if that
    reaches the floor or comes to rest. It is undecided at the model's `horizon_s`. 1 answers "no",
    and 2 answers "yes".

    ## Observations
    A flat float32 Box, with its entries named in `observation_names`. It opens with the counts of
    votes and of undecided simulations. "trajectory" adds the number of lines, and how far the goal
    is to the ball's side and below it. "scene" has these of a noisy percept of the ball, then that
    percept, the goal and the 8 longest lines.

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
    Those of `BallEnv`. The design is "sosa2025": fresh scenes, never those that people saw,
    with each answer half of the time.
    """

    name = "drop"
    env_id = "ballgym/Drop-v0"
    question = "Will the ball touch the goal?"
    yes = "yes"
    no = "no"
    columns = ("start_x", "start_y", "floor_y", "goal", "lines")
    table = DropStimuli
    default_model = DropModel()
    physics = Physics(DropModel, simulator, search_rollouts=12_000)
    designs = {"sosa2025": Design("sosa2025", twin_scenes)}  # noqa: RUF012
    observations = {"trajectory": _TRAJECTORY, "evidence": {}, "scene": _SCENE}  # noqa: RUF012
    difficulty_names = ("lines", "goal's distance to the side, share of the box's width")
    timed_by = ("log_bounces", "path_px")
    # The ms for a trial, a simulation, a unit of log(1 + bounces) and a simulated px. They roughly
    # fit the 2025 data, for an agent that simulates once.
    beta_ms = (700.0, 20.0, 170.0, 0.3)

    def truth(self, stimuli: DropStimuli) -> Bools:
        return stimuli.reaches_goal

    def observe(self, stimuli: DropStimuli) -> Features:
        return _trajectory_features(stimuli, stimuli.start_x, stimuli.start_y)

    def perceive(self, stimuli: DropStimuli, model: Model, keys: Keys) -> Features:
        """Return the features of a noisy percept of the ball, and the places of the shapes."""
        start_sd = (model if isinstance(model, DropModel) else self.default_model).start_sd
        x = stimuli.start_x + start_sd * nearly_normal(child(keys, np.array([0])))
        y = stimuli.start_y + start_sd * nearly_normal(child(keys, np.array([1])))
        places = np.column_stack([x, y, stimuli.goal[:, 0], _longest_lines(stimuli)])
        sizes = np.tile(np.column_stack([stimuli.width, stimuli.height]), len(_PLACES) // 2)
        scaled = np.nan_to_num(2 * (places / sizes) - 1).clip(-1, 1)  # A missing line is all 0.
        return {**_trajectory_features(stimuli, x, y), **dict(zip(_PLACES, scaled.T, strict=True))}

    def difficulty(self, seen: Floats) -> tuple[NDArray[Any], ...]:
        """Return the number of lines, and how far the goal is to the side."""
        return seen[:, 0] * _LINES_PER_UNIT, seen[:, 1] / _UNITS_PER_WIDTH

    def describe(self, stimuli: DropStimuli) -> dict[str, Any]:
        truth = {"true_bounces": stimuli.true_bounces, "true_duration_s": stimuli.true_duration_s}
        return truth | super().describe(stimuli)

    def scene(self, stimulus: DropStimuli) -> Scene:
        """Return the scene. A path that does not lead to its `outcome` ends as the ball fades."""
        trace = timed_trace(simulator(EXACT, stimulus).scenes, np.uint64(0))
        path = trace[:, :2]
        steps = trace[:, 2]
        path_reaches_goal = stimulus.ends["vote"].item() == YES
        if stimulus.reaches_goal.item() != path_reaches_goal:
            is_seen = steps <= stimulus.visible_s.item() * STEPS_A_SECOND + 1
            path = path[is_seen]
            steps = steps[is_seen]
        left, top, right, bottom = stimulus.goal[0, 0].tolist()
        lines = stimulus.lines[0, : stimulus.line_counts.item()].tolist()
        thickness = 2 * stimulus.line_radius.item()
        return Scene(
            width=stimulus.width.item(),
            height=stimulus.height.item(),
            radius=stimulus.radius.item(),
            visible_s=stimulus.visible_s.item(),
            path=path,
            times=steps / STEPS_A_SECOND,
            fades=True,
            rectangles=(Rectangle(left, top, right, bottom, BLUISH_GREEN),),
            segments=tuple(Segment(x1, y1, x2, y2, thickness) for x1, y1, x2, y2 in lines),
        )

    @property
    def procedure(self) -> Procedure:
        return Procedure(
            instructions=(
                self.question,
                "Press space, and a ball falls among slides, bouncing off them. It soon fades.",
                "Will it touch the green goal? Press {yes} for yes, or {no} for no.",
                "You may answer as soon as it falls, and you have {deadline_s} seconds.",
            ),
            deadline_s=5,
            timed_from_start=True,
            previews=False,
            traces=False,
            length=120,
        )


def _trajectory_features(stimuli: DropStimuli, x: Floats, y: Floats) -> Features:
    """Return the number of lines, and how far the goal is aside from and below a ball at (x, y)."""
    goal = stimuli.goal_edges
    aside_px = abs((goal.left + goal.right) / 2 - x)
    features = {
        "lines": stimuli.line_counts / _LINES_PER_UNIT,
        "goal_aside": _UNITS_PER_WIDTH * aside_px / stimuli.width,
        "goal_below": (goal.top - y) / stimuli.height,
    }
    return {name: values.clip(*_TRAJECTORY[name]) for name, values in features.items()}


def _longest_lines(stimuli: DropStimuli) -> Floats:
    """Return the ends of each stimulus's 8 longest lines, as (stimuli, 32), padded with NaN."""
    x1, y1, x2, y2 = np.moveaxis(stimuli.lines, -1, 0)
    order = np.argsort(-np.hypot(x2 - x1, y2 - y1), axis=1, kind="stable")[:, :_SEEN_LINES]
    longest = np.full((len(stimuli), _SEEN_LINES, 4), np.nan)
    longest[:, : order.shape[1]] = np.take_along_axis(stimuli.lines, order[..., None], axis=1)
    return longest.reshape(len(stimuli), -1)
