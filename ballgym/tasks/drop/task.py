"""The drop task."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Keys
from ballgym.physics.drop import STEPS_A_SECOND, bell
from ballgym.physics.model import DropModel, Model
from ballgym.physics.samples import YES
from ballgym.physics.streams import child
from ballgym.tasks.base import Bounds, ChoiceTask, Features, Physics
from ballgym.tasks.drop.stimuli import EXACT, DropStimuli, simulator, twin_scenes
from ballgym.tasks.scene import Procedure, Rectangle, Scene, Segment
from ballgym.tasks.stimuli import Design

_GOAL_COLOUR = 0, 158, 115
_SEEN_LINES, _LINES_PER_UNIT = 8, 4
_TRAJECTORY: Bounds = dict.fromkeys(["lines", "goal_aside", "goal_below"], (-4, 8))
_PLACES = [
    *("ball_x", "ball_y", "goal_left", "goal_top", "goal_right", "goal_bottom"),
    *(f"line_{n + 1}_{end}" for n in range(_SEEN_LINES) for end in Segment._fields[:4]),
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

    name, env_id = "drop", "ballgym/Drop-v0"
    question = "Will the ball touch the goal?"
    yes, no = "yes", "no"
    columns = ("start_x", "start_y", "floor_y", "goal", "lines")
    table, default_model = DropStimuli, DropModel()
    physics = Physics(DropModel, simulator, search_rollouts=12_000)
    designs = {"sosa2025": Design("sosa2025", twin_scenes)}  # noqa: RUF012
    observations = {"trajectory": _TRAJECTORY, "evidence": {}, "scene": _SCENE}  # noqa: RUF012
    difficulty_names = ("lines", "goal's distance to the side, share of the box's width")
    timed_by = ("log_bounces", "path_px")
    beta_ms = (700.0, 20.0, 170.0, 0.3)  # About those of one simulation on sosa2025.

    def truth(self, stimuli: DropStimuli) -> Bools:
        return stimuli.reaches_goal

    def observe(self, stimuli: DropStimuli) -> Features:
        return _bearings(stimuli, stimuli.start_x, stimuli.start_y)

    def perceive(self, stimuli: DropStimuli, model: Model, keys: Keys) -> Features:
        sd = (model if isinstance(model, DropModel) else self.default_model).start_sd
        x, y = [stimuli.start_x, stimuli.start_y] + sd * bell(child(keys, np.c_[:2]))
        lengths = np.hypot(*(stimuli.lines[..., 2:] - stimuli.lines[..., :2]).T).T
        longest = np.argsort(-lengths, axis=1, kind="stable")[:, :_SEEN_LINES, None]
        lines = np.take_along_axis(stimuli.lines, longest, axis=1).reshape(len(x), -1)
        places = np.full((len(_PLACES), len(x)), np.nan)
        places[: 6 + lines.shape[1]] = [x, y, *stimuli.goal[:, 0].T, *lines.T]
        places /= [stimuli.width, stimuli.height] * (len(_PLACES) // 2)
        seen = np.nan_to_num(2 * places - 1).clip(-1, 1)
        return {**_bearings(stimuli, x, y), **dict(zip(_PLACES, seen, strict=True))}

    def difficulty(self, seen: Floats) -> tuple[NDArray[Any], ...]:
        """The number of lines, and how far the goal is to the side."""
        return seen[:, 0] * _LINES_PER_UNIT, seen[:, 1] / 4

    def describe(self, stimuli: DropStimuli) -> dict[str, Any]:
        truth = {"true_bounces": stimuli.true_bounces, "true_duration_s": stimuli.true_duration_s}
        return truth | super().describe(stimuli)

    def scene(self, stimulus: DropStimuli) -> Scene:
        """A path that does not lead to its `outcome` is drawn only while the ball is seen."""
        (path,) = simulator(EXACT, stimulus).paths(0, np.uint64(0), 1)
        if stimulus.reaches_goal[0] != (stimulus.ends["vote"][0] == YES):
            path = path[: 2 + int(stimulus.visible_s[0] * STEPS_A_SECOND)]
        lines, thickness = stimulus.lines[0, : stimulus.line_counts[0]], 2 * stimulus.line_radius[0]
        return Scene(
            **{n: getattr(stimulus, n).item() for n in ("width", "height", "radius", "visible_s")},
            path=path.astype(float),
            times=np.arange(len(path)) / STEPS_A_SECOND,
            fades=True,
            rectangles=(Rectangle(*stimulus.goal[0, 0].tolist())._replace(colour=_GOAL_COLOUR),),
            segments=tuple(Segment(x1, y1, x2, y2, thickness) for x1, y1, x2, y2 in lines.tolist()),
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


def _bearings(stimuli: DropStimuli, x: Floats, y: Floats) -> Features:
    left, top, right, _ = stimuli.goal[:, 0].T
    aside, below = 4 * abs((left + right) / 2 - x) / stimuli.width, (top - y) / stimuli.height
    entries = np.clip([stimuli.line_counts / _LINES_PER_UNIT, aside, below], -4, 8)
    return dict(zip(_TRAJECTORY, entries, strict=True))
