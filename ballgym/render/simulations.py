"""A scene at one moment, with the agent's simulations drawn over it."""

import math

from ballgym.arrays import Floats
from ballgym.render.canvas import BLACK, INK, WHITE, Canvas, blend
from ballgym.render.scene_drawing import SceneDrawing
from ballgym.render.snapshot import Moment, Simulation
from ballgym.render.styles import AnswerStyle
from ballgym.tasks.scene import Point, Scene, lengths_along, part_of

# A path that crosses the scene more often than this is drawn thin and pale, to let others be seen.
_TANGLED_CROSSINGS = 2.5
_THINNEST_PEN = 0.45  # In a small scene, a dot must still be told from a cross.


def draw_simulated_scene(canvas: Canvas, space: Point, moment: Moment, style: AnswerStyle) -> None:
    """Draw the scene and its simulations, to fit a space of any size at the canvas's origin."""
    scene = moment.snapshot.scene
    drawing = SceneDrawing(canvas, space, scene, _THINNEST_PEN)
    drawing.draw_floor(hidden=moment.hidden)
    _draw_finished_paths(drawing, moment, style)
    _draw_running_path(drawing, moment)
    drawing.draw_trace(moment.ball_s)
    drawing.draw_paddle(moment.paddle_y)
    if moment.mean_beside_aim is not None:
        drawing.draw_mean_pointer(moment.mean_beside_aim)
    for simulation in moment.finished_simulations:
        end = _end_of(simulation, scene)
        if end is not None:
            style.draw_mark(drawing.canvas, simulation.vote, end, 7 * drawing.pen)
    if moment.revealed:
        drawing.draw_hidden_path(moment.ball_s, BLACK)
    # A ball that is hidden by a freeze stays in view.
    out_of_sight = moment.hidden and (scene.occluder is not None or scene.fades)
    drawing.draw_ball(moment.ball_s, hollow=out_of_sight)


def _draw_finished_paths(drawing: SceneDrawing, moment: Moment, style: AnswerStyle) -> None:
    """Draw each path in the colour of its vote. The newest stands out until the ball goes on."""
    finished = moment.finished_simulations
    for number, simulation in enumerate(finished, 1):
        path = simulation.path
        if path is None:
            continue
        colour = style.colour(simulation.vote)
        if moment.revealed or number < len(finished):
            paleness = 0.6 if _is_tangled(path, drawing.scene) else 0.35
            colour = blend(colour, WHITE, paleness)
        drawing.canvas.line(colour, path.tolist(), _line_width(path, drawing))


def _draw_running_path(drawing: SceneDrawing, moment: Moment) -> None:
    """Draw a simulation that is under way. It has no colour, since its vote is not yet known."""
    index, share = divmod(moment.simulations_run, 1)
    if share == 0:
        return
    path = moment.snapshot.simulations[int(index)].path
    if path is None:
        return
    distances = lengths_along(path)
    corners = part_of(path, distances, 0, share * distances[-1])
    drawing.canvas.line(INK, corners, _line_width(path, drawing))
    drawing.canvas.disc(INK, corners[-1], drawing.scene.radius, outline=2)


def _is_tangled(path: Floats, scene: Scene) -> bool:
    length = float(lengths_along(path)[-1])
    return length > _TANGLED_CROSSINGS * max(scene.width, scene.height)


def _line_width(path: Floats, drawing: SceneDrawing) -> float:
    return drawing.pen * (1.4 if _is_tangled(path, drawing.scene) else 2.8)


def _end_of(simulation: Simulation, scene: Scene) -> Point | None:
    """Return where a simulation ended, or None if its model does not say."""
    if simulation.path is not None:
        x, y = simulation.path[-1]
        return float(x), float(y)
    if scene.plane_x is not None and math.isfinite(simulation.end_y):
        return scene.plane_x, simulation.end_y
    return None
