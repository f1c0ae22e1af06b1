"""A whole picture of a moment: the scene, the simulations on top of it, and what they came to."""

import math
from collections.abc import Sequence

import numpy as np
import pygame
from numpy.typing import NDArray

from ballgym.render.canvas import BLACK, FAINT, INK, PAGE, WHITE, Canvas, blend, check_pygame
from ballgym.render.evidence import draw_evidence, draw_mark, vote_colour
from ballgym.render.scene_drawing import SceneDrawing
from ballgym.render.snapshot import Moment, Simulation
from ballgym.tasks.scene import Point, Scene, lengths_along, part_of

WIDTH, HEIGHT = 900, 650
_MARGIN, _TOP = 16, 54
_SCENE, _PANEL = (684, 494), (172, 494)
_LONGEST_TITLE = 44
_TANGLED_BOXES = 2.5


def frame_size(count: int, scale: float) -> tuple[int, int]:
    """The size of `count` pictures side by side. It is even, as video codecs need."""
    return 2 * round(count * WIDTH * scale / 2), 2 * round(HEIGHT * scale / 2)


def frame_array(moments: Sequence[Moment], scale: float = 1) -> NDArray[np.uint8]:
    check_pygame()
    surface = pygame.Surface(frame_size(len(moments), scale), depth=32)
    draw_frames(Canvas(surface, scale), moments)
    pixels = np.frombuffer(bytearray(pygame.image.tobytes(surface, "RGB")), np.uint8)
    return pixels.reshape(surface.height, surface.width, 3)


def draw_frames(canvas: Canvas, moments: Sequence[Moment]) -> None:
    canvas.surface.fill(PAGE)
    for position, moment in enumerate(moments):
        _draw_frame(canvas.within((position * WIDTH, 0)), moment)


def _draw_frame(canvas: Canvas, moment: Moment) -> None:
    snapshot, done = moment.snapshot, moment.finished_simulations
    _draw_scene(SceneDrawing(canvas.within((_MARGIN, _TOP)), _SCENE, snapshot.scene), moment)
    draw_evidence(canvas.within((WIDTH - _MARGIN - _PANEL[0], _TOP)), _PANEL, moment)

    title = snapshot.title or snapshot.question
    title = title if len(title) <= _LONGEST_TITLE else "…" + title[-_LONGEST_TITLE:]
    canvas.text(title, (_MARGIN, 28), 21, bold=True)
    cost = sum(simulation.cost for simulation in done)
    spent = f"{len(done)} simulation{'s' * (len(done) != 1)}, cost {cost:.3g}"
    canvas.text(spent, (WIDTH - _MARGIN, 28), 19, anchor="midright")
    canvas.text(_status(moment, cost), (_MARGIN, 580), 23, bold=moment.answered)
    _draw_legend(canvas.within((_MARGIN, 622)), moment)


def _draw_scene(drawing: SceneDrawing, moment: Moment) -> None:
    snapshot, done = moment.snapshot, moment.finished_simulations
    scene, canvas, pen = snapshot.scene, drawing.canvas, drawing.pen
    revealed = moment.answered and not moment.hidden
    drawing.draw_floor(hidden=moment.hidden)
    for index, simulation in enumerate(snapshot.simulations[: math.ceil(moment.thought)]):
        if (path := simulation.path) is None:
            continue
        along = lengths_along(path)
        # A thin, pale line lets the others be seen.
        tangled = along[-1] > _TANGLED_BOXES * max(scene.width, scene.height)
        width = pen * (1.4 if tangled else 2.8)
        if index < len(done):
            faded = revealed or index < len(done) - 1
            paleness = faded * (0.6 if tangled else 0.35)
            colour = blend(vote_colour(snapshot, simulation.vote), WHITE, paleness)
            canvas.line(colour, path.tolist(), width)
        else:  # Its vote is not known until it lands.
            corners = part_of(path, along, 0, (moment.thought - index) * along[-1])
            canvas.line(INK, corners, width)
            canvas.disc(INK, corners[-1], scene.radius, outline=2)
    drawing.draw_trace(moment.ball_s)
    drawing.draw_paddle(done[-1].paddle_y if done else None)
    for simulation in done:
        if end := _end(simulation, scene):
            draw_mark(canvas, snapshot, simulation.vote, end, 7 * pen)
    if revealed:
        drawing.draw_hidden_path(moment.ball_s, BLACK)
    drawing.draw_ball(moment.ball_s, hollow=moment.hidden and bool(scene.occluder or scene.fades))


def _end(simulation: Simulation, scene: Scene) -> Point | None:
    if simulation.path is not None:
        return float(simulation.path[-1, 0]), float(simulation.path[-1, 1])
    if scene.plane_x is not None and math.isfinite(simulation.end_y):
        return scene.plane_x, simulation.end_y
    return None


def _status(moment: Moment, cost: float) -> str:
    answer, choices = moment.snapshot.answer, moment.snapshot.choices
    if answer is None or not moment.answered:
        return "Simulating…" if moment.hidden else "Watching…"
    if choices:
        said, verdicts = f'Answers "{choices[answer.response > 0].name}".', ("Wrong", "Right")
    else:
        said = "Answers with no sample." if math.isnan(answer.response) else "Places the paddle."
        verdicts = ("Missed", "Caught")
    if not moment.arrived:
        return said
    return f"{said} {verdicts[answer.correct]}: return {answer.correct - cost:.3g}"


def _draw_legend(canvas: Canvas, moment: Moment) -> None:
    snapshot = moment.snapshot
    entries: dict[int | None, str] = {None: "simulation ends here"}
    if snapshot.choices:
        no, yes = snapshot.choices
        entries = {1: f'simulation votes "{yes.name}"', -1: f'votes "{no.name}"'}
    if any(simulation.vote == 0 for simulation in moment.finished_simulations):
        entries[0] = "undecided"
    canvas.line(BLACK, [(0, 0), (26, 0)], 3)
    x = 36 + canvas.text("true path", (36, 0), 16, FAINT)
    for vote, words in entries.items():
        draw_mark(canvas, snapshot, vote, (x + 30, 0), 6)
        x += 44 + canvas.text(words, (x + 44, 0), 16, FAINT)
