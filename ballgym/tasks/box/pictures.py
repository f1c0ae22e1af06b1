"""One trial as the papers showed it: the box, its occluder, and the wall or the paddle."""

from dataclasses import replace

import numpy as np

from ballgym.tasks.box.trial_set import TrialSet
from ballgym.tasks.scene import Rectangle, Scene

OCCLUDER = (219, 219, 219)
_WALL_PX = 12
_FOLLOW_THROUGH_PX = 110  # Past the wall, as in the paper's 1.5 s of feedback.


def hole_scene(trial: TrialSet) -> Scene:
    """The path runs on through the hole, or off the wall, until it meets a side."""
    scene, face, ball = _open_box(trial), trial.wall_x.item(), trial.arrival
    top, bottom = (edge.item() for edge in trial.hole_edges())
    onwards = np.append(ball.dx if trial.goes_in.item() else -ball.dx, ball.dy)
    sides = np.where(onwards > 0, np.append(trial.right_x, trial.bottom_y), trial.radius)
    room = abs(sides - scene.path[-1]) / np.maximum(abs(onwards), 1e-9)
    last = scene.path[-1] + min(_FOLLOW_THROUGH_PX, *room[abs(onwards) > 1e-9]) * onwards
    wall = (
        Rectangle(face - _WALL_PX, 0, face, max(top, 0)),
        Rectangle(face - _WALL_PX, min(bottom, scene.height), face, scene.height),
    )
    path = np.vstack([scene.path, last])
    return replace(scene, path=path, arrival_px=scene.length_px, rectangles=wall)


def catch_scene(trial: TrialSet) -> Scene:
    face, half = trial.wall_x.item(), trial.paddle_size.item() / 2
    return replace(_open_box(trial), paddle=Rectangle(face - _WALL_PX, -half, face, half))


def _open_box(trial: TrialSet) -> Scene:
    ball, width, height = trial.after(trial.turning_points(0)), trial.width, trial.height
    return Scene(
        width=width.item(),
        height=height.item(),
        path=np.column_stack([ball.x, ball.y]),
        radius=trial.radius.item(),
        speed=trial.speed.item(),
        visible_px=trial.visible_px.item(),
        occluder=Rectangle(trial.wall_x.item(), 0, width.item(), height.item(), OCCLUDER),
        plane_x=trial.plane_x.item(),
    )
