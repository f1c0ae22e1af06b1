"""Pictures of scenes: their parts, a sheet of many, and a whole frame with its evidence."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pygame
from numpy.typing import NDArray

from ballgym.render.canvas import (
    BALL,
    BLACK,
    FAINT,
    INK,
    PAGE,
    RULE,
    WHITE,
    Canvas,
    blend,
    check_pygame,
)
from ballgym.render.snapshot import Moment, Simulation, Snapshot
from ballgym.tasks.scene import BLUE, Colour, Point, Scene, lengths_along, part_of

_TRACE_PIECES = 12
_THIN_PX = 5  # Round ends on a thinner line would show as knobs.
_COLUMNS, _THUMBNAIL, _GAP, _LINE = 6, (300, 217), 14, 18

WIDTH, HEIGHT = 900, 650
_MARGIN, _TOP = 16, 54
_SCENE, _PANEL = (684, 494), (172, 494)
_LONGEST_TITLE = 44
_TANGLED_BOXES = 2.5
# Of the panel's plot.
_FEWEST_COLUMNS, _FEWEST_VOTES, _FEWEST_PX = 8, 4, 80
_LEFT, _RIGHT, _ABOVE, _BELOW = 34, 12, 46, 46


class SceneDrawing:
    """A scene, fitted into a space on a canvas. `canvas` is in the scene's own pixels."""

    def __init__(self, canvas: Canvas, space: Point, scene: Scene) -> None:
        self.scene = scene
        scale = min(space[0] / scene.width, space[1] / scene.height)
        corner = (space[0] - scale * scene.width) / 2, (space[1] - scale * scene.height) / 2
        self.canvas = canvas.within(corner, scale)
        self.pen = space[0] / 900 / scale
        """A width of line that looks the same in a scene of any size."""

    def draw_floor(self, *, hidden: bool) -> None:
        scene, corner = self.scene, (self.scene.width, self.scene.height)
        self.canvas.box(WHITE, (0, 0), corner)
        occluders = [scene.occluder] if hidden and scene.occluder else []
        for left, top, right, bottom, colour in (*occluders, *scene.rectangles):
            self.canvas.box(colour, (left, top), (right, bottom))
        origin, scale = self.canvas.origin, self.canvas.scale
        self.canvas.surface.set_clip((*origin, scale * scene.width, scale * scene.height))
        for x1, y1, x2, y2, thickness, colour in scene.segments:
            self.canvas.line(colour, [(x1, y1), (x2, y2)], thickness)
            if thickness * scale > _THIN_PX:
                self.canvas.disc(colour, (x1, y1), thickness / 2)
                self.canvas.disc(colour, (x2, y2), thickness / 2)
        self.canvas.surface.set_clip(None)
        self.canvas.box(BLACK, (0, 0), corner, outline=2)

    def draw_paddle(self, y: float | None) -> None:
        """The paddle's track, if the scene has one, and the paddle, if it has a place."""
        if self.scene.paddle is None:
            return
        (left, top, right, bottom, colour), height = self.scene.paddle, self.scene.height
        self.canvas.line(FAINT, [(right, 1), (right, height - 2)])
        if y is not None:
            self.canvas.box(colour, (left, max(y + top, 0)), (right, min(y + bottom, height)))

    def draw_trace(self, seconds: float) -> None:
        """The visible part of the path so far, fading towards its start."""
        seen = min(seconds, self.scene.hidden_s)
        for piece in range(_TRACE_PIECES):
            start, end = seen * piece / _TRACE_PIECES, seen * (piece + 1) / _TRACE_PIECES
            colour = blend((190, 190, 190), (95, 95, 95), piece / (_TRACE_PIECES - 1))
            self.canvas.line(colour, self.scene.between(start, end), 4.5 * self.pen)

    def draw_hidden_path(self, seconds: float, colour: Colour) -> None:
        self.canvas.line(colour, self.scene.between(self.scene.hidden_s, seconds), 4 * self.pen)

    def draw_ball(self, seconds: float, *, hollow: bool = False) -> None:
        scene, centre = self.scene, self.scene.between(seconds, seconds)[0]
        if hollow:
            self.canvas.disc(FAINT, centre, scene.radius, outline=1)
        elif not scene.fades or seconds > scene.hidden_s:
            self.canvas.disc(BALL, centre, scene.radius)
        elif seconds < scene.hidden_s:
            layer = replace(self.canvas, surface=self.canvas.surface.copy())
            layer.disc(BALL, centre, scene.radius)
            layer.surface.set_alpha(round(255 * (1 - seconds / scene.hidden_s)))
            self.canvas.surface.blit(layer.surface)


def write_contact_sheet(
    heading: str, scenes: Sequence[Scene], captions: Sequence[Sequence[str]], path: Path
) -> None:
    """The ball stands where it is last seen, and its hidden path is blue."""
    check_pygame()
    across, down = _THUMBNAIL[0] + _GAP, _THUMBNAIL[1] + _GAP + _LINE * len(captions[0]) + 6
    top, rows = 3 * _GAP, -(-len(scenes) // _COLUMNS)
    sheet = Canvas(pygame.Surface((_GAP + _COLUMNS * across, top + rows * down), depth=32))
    sheet.surface.fill(PAGE)
    sheet.text(heading, (_GAP, top / 2), 17, bold=True)
    for index, (scene, (name, *lines)) in enumerate(zip(scenes, captions, strict=True)):
        cell = sheet.within((_GAP + index % _COLUMNS * across, top + index // _COLUMNS * down))
        drawing = SceneDrawing(cell, _THUMBNAIL, scene)
        drawing.draw_floor(hidden=False)
        drawing.draw_paddle(None)
        drawing.draw_trace(scene.hidden_s)
        drawing.draw_hidden_path(scene.end_s, BLUE)
        drawing.draw_ball(scene.hidden_s, hollow=scene.fades)
        cell.text(name, (0, _THUMBNAIL[1] + 12), 14, bold=True)
        for number, line in enumerate(lines, 1):
            cell.text(line, (0, _THUMBNAIL[1] + 12 + number * _LINE), 13, FAINT)
    pygame.image.save(sheet.surface, path)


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
    _draw_evidence(canvas.within((WIDTH - _MARGIN - _PANEL[0], _TOP)), _PANEL, moment)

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
            colour = blend(_vote_colour(snapshot, simulation.vote), WHITE, paleness)
            canvas.line(colour, path.tolist(), width)
        else:  # Its vote is not known until it lands.
            corners = part_of(path, along, 0, (moment.thought - index) * along[-1])
            canvas.line(INK, corners, width)
            canvas.disc(INK, corners[-1], scene.radius, outline=2)
    drawing.draw_trace(moment.ball_s)
    drawing.draw_paddle(done[-1].paddle_y if done else None)
    for simulation in done:
        if end := _end(simulation, scene):
            _draw_mark(canvas, snapshot, simulation.vote, end, 7 * pen)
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
        _draw_mark(canvas, snapshot, vote, (x + 30, 0), 6)
        x += 44 + canvas.text(words, (x + 44, 0), 16, FAINT)


def _draw_evidence(canvas: Canvas, size: Point, moment: Moment) -> None:
    """The panel in which the evidence walks towards the agent's thresholds."""
    snapshot, done = moment.snapshot, moment.finished_simulations
    choices, columns = snapshot.choices, max(_FEWEST_COLUMNS, len(done))
    walk = _finite([0 if choices else math.nan, *(each.evidence for each in done)])
    thresholds = {
        name: _finite(np.take(levels, np.arange(columns + 1), mode="clip").tolist())
        for name, levels in snapshot.thresholds.items()
    }
    heights = [abs(level) for line in [*thresholds.values(), walk] for _, level in line]
    step, least = (1, _FEWEST_VOTES) if choices else (20, _FEWEST_PX)
    high = step * math.ceil(max([least, *heights]) / step + 0.5)
    low = -high if choices else 0
    right, bottom = size[0] - _RIGHT, size[1] - _BELOW

    def at(count: float, level: float) -> Point:
        across, up = count / columns, (level - low) / (high - low)
        return _LEFT + (right - _LEFT) * across, bottom + (_ABOVE - bottom) * up

    canvas.box(WHITE, (0, 0), size)
    canvas.box(RULE, (0, 0), size, outline=1)
    heading = f'lead of "{choices[1].name}" votes' if choices else "standard error, px"
    canvas.text(heading, (size[0] / 2, 20), min(15, 290 / len(heading)), anchor="center")
    stride = step * math.ceil(high / step / 6)
    for level in range(-(-low // stride) * stride, high + 1, stride):
        _, y = at(0, level)
        canvas.box(FAINT if level == 0 else (234, 234, 234), (_LEFT, y), (right, y + 1.4))
        canvas.text(str(level), (_LEFT - 7, y), 13, FAINT, "midright")
    for count in (0, columns):
        canvas.text(str(count), (at(count, low)[0], bottom + 13), 13, FAINT, "center")
    canvas.text("simulations", ((_LEFT + right) / 2, bottom + 29), 14, FAINT, "center")

    for name, line in thresholds.items():
        colour = dict(choices or ()).get(name, BLUE)
        canvas.line(colour, [at(*point) for point in line], 2)
        for last in line[-1:]:
            x, y = at(*last)
            below = choices is not None and name == choices[0].name
            canvas.text(name, (x, y + (13 if below else -13)), 14, colour, "midright", bold=True)
    canvas.line(INK, [at(*point) for point in walk], 2)
    for count, evidence in walk:
        if count:
            _draw_mark(canvas, snapshot, done[count - 1].vote, at(count, evidence), 4.5)


def _draw_mark(
    canvas: Canvas, snapshot: Snapshot, vote: int | None, place: Point, size: float
) -> None:
    """A cross for no, a ring for undecided, and otherwise a dot, so that colour is not needed."""
    colour, (x, y) = _vote_colour(snapshot, vote), place
    if vote == -1:
        for lean in (size, -size):
            canvas.line(colour, [(x - size, y - lean), (x + size, y + lean)], size / 2)
    else:
        canvas.disc(colour, place, size, outline=2 * (vote == 0))


def _vote_colour(snapshot: Snapshot, vote: int | None) -> Colour:
    if vote is None or snapshot.choices is None:
        return BLUE
    return snapshot.choices[vote > 0].colour if vote else FAINT


def _finite(levels: list[float]) -> list[tuple[int, float]]:
    return [(count, level) for count, level in enumerate(levels) if math.isfinite(level)]
