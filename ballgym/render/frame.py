"""A whole picture of a moment: the scene, the simulations on top of it, and what they came to."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np
import pygame
from numpy.typing import NDArray

from ballgym.render.canvas import BLACK, FAINT, IN, INK, MISS, OCCLUDER, PAGE, Canvas, blend
from ballgym.render.evidence import draw_evidence, draw_mark
from ballgym.render.scene_drawing import Scene, lengths_along, part_of
from ballgym.render.timeline import Moment

WIDTH, HEIGHT = 900, 650
_MARGIN, _TOP = 16, 54
_SCENE, _PANEL = (684, 494), (172, 494)
_LONGEST_TITLE = 44
_QUESTIONS = {"hole": "Will the ball go in the hole?", "catch": "Where should the paddle be?"}


def frame_size(count: int, scale: float) -> tuple[int, int]:
    """The size of `count` pictures side by side. It is even, as video codecs need."""
    return 2 * round(count * WIDTH * scale / 2), 2 * round(HEIGHT * scale / 2)


def frame_array(moments: Sequence[Moment], scale: float = 1) -> NDArray[np.uint8]:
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
    _draw_scene(
        Scene(canvas.within((_MARGIN, _TOP)), _SCENE, snapshot.trial, snapshot.task), moment
    )
    draw_evidence(canvas.within((WIDTH - _MARGIN - _PANEL[0], _TOP)), _PANEL, moment)

    title = snapshot.title or _QUESTIONS[snapshot.task]
    title = title if len(title) <= _LONGEST_TITLE else "…" + title[-_LONGEST_TITLE:]
    canvas.text(title, (_MARGIN, 28), 21, bold=True)
    cost = sum(simulation.cost for simulation in done)
    spent = f"{len(done)} simulation{'s' * (len(done) != 1)}, cost {cost:.3g}"
    canvas.text(spent, (WIDTH - _MARGIN, 28), 19, anchor="midright")
    canvas.text(_status(moment, cost), (_MARGIN, 580), 23, bold=moment.answered)
    _draw_legend(canvas.within((_MARGIN, 622)), snapshot.task)


def _draw_scene(scene: Scene, moment: Moment) -> None:
    snapshot, done, canvas = moment.snapshot, moment.finished_simulations, scene.canvas
    revealed = moment.answered and not moment.occluded
    scene.draw_floor(occluded=moment.occluded)
    started = snapshot.simulations[: math.ceil(moment.thought)]
    for index, simulation in enumerate(started):
        if simulation.path is None:
            continue
        if index < len(done):
            colour = MISS if simulation.says_in is False else IN
            faded = revealed or index < len(done) - 1
            canvas.line(blend(colour, OCCLUDER, 0.4 * faded), simulation.path.tolist(), 2.8)
        else:  # Its vote is not known until it lands.
            path = part_of(
                simulation.path, 0, (moment.thought - index) * lengths_along(simulation.path)[-1]
            )
            canvas.line(INK, path, 2.8)
            canvas.disc(INK, path[-1], snapshot.trial.radius.item(), outline=2)
    scene.draw_trace(moment.travelled)
    scene.draw_target(fmean(simulation.end_y for simulation in done) if done else None)
    for simulation in done:
        stranded = simulation.path is not None and not simulation.arrived
        x = simulation.path[-1, 0] if stranded else snapshot.trial.plane_x.item()  # type: ignore[index]
        draw_mark(canvas, simulation, (float(x), simulation.end_y), 7)
    if revealed:
        scene.draw_hidden_path(moment.travelled, BLACK)
    scene.draw_ball(moment.travelled, hollow=moment.occluded)


def _status(moment: Moment, cost: float) -> str:
    answer, task = moment.snapshot.answer, moment.snapshot.task
    if answer is None or not moment.answered:
        return "Simulating…" if moment.occluded else "Watching…"
    if task == "hole":
        said, verdicts = f'Answers "{"in" if answer.response else "miss"}".', ("Wrong", "Right")
    else:
        placed = not math.isnan(answer.response)
        said, verdicts = (
            "Places the paddle." if placed else "Answers with no sample.",
            ("Missed", "Caught"),
        )
    if not moment.arrived:
        return said
    return f"{said} {verdicts[answer.correct]}: return {answer.correct - cost:.3g}"


def _draw_legend(canvas: Canvas, task: str) -> None:
    canvas.line(BLACK, [(0, 0), (26, 0)], 3)
    canvas.text("true path", (36, 0), 16, FAINT)
    canvas.disc(IN, (156, 0), 6)
    canvas.text(
        'simulation votes "in"' if task == "hole" else "simulation ends here", (172, 0), 16, FAINT
    )
    if task == "hole":
        canvas.cross(MISS, (380, 0), 6)
        canvas.text('simulation votes "miss"', (396, 0), 16, FAINT)
