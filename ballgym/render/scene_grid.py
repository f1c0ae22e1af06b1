"""Several scenes side by side, each on a card with its number and its votes."""

import math
from collections import Counter
from typing import NamedTuple

from ballgym.render.canvas import FAINT, WHITE, Canvas, blend
from ballgym.render.simulations import draw_simulated_scene
from ballgym.render.snapshot import Moment, ScenesMoment
from ballgym.render.styles import NO, UNDECIDED, YES, AnswerStyle
from ballgym.tasks.scene import Colour, Point

SIMULATED = (255, 205, 60)
PICKED = (70, 70, 70)
RIGHT = (135, 60, 185)
_PLAIN = (234, 234, 231)

_BORDER = 4  # Of a card, around its scene.
_GAP = 4  # Between two cards.
# The label beside a scene has six lines: the number, up to three counts, and up to two tags.
_LABEL_WIDTH = 46
_LINE_HEIGHT = 17
_LABEL_HEIGHT = 6 * _LINE_HEIGHT
_LABEL_SHARE = 0.2  # Of the width of a large card.
_LARGEST_LABEL_SCALE = 1.3


class _Card(NamedTuple):
    """The size of the scene on each card, and how much the label beside it is enlarged."""

    scene_width: float
    scene_height: float
    label_scale: float

    @property
    def width(self) -> float:
        return self.scene_width + _LABEL_WIDTH * self.label_scale + 2 * _BORDER

    @property
    def height(self) -> float:
        return max(self.scene_height, _LABEL_HEIGHT * self.label_scale) + 2 * _BORDER


def draw_scene_grid(canvas: Canvas, space: Point, moment: ScenesMoment, style: AnswerStyle) -> None:
    """Draw the scenes in rows, as large as they fit in a space at the canvas's origin."""
    scenes = [shown.scene for shown in moment.snapshot.scenes]
    aspect = max(scene.width for scene in scenes) / max(scene.height for scene in scenes)
    columns = _choose_columns(space, len(scenes), aspect)
    rows = math.ceil(len(scenes) / columns)
    card = _largest_card(space, columns, rows, aspect)

    width, height = space
    left = (width - columns * (card.width + _GAP) + _GAP) / 2
    top = (height - rows * (card.height + _GAP) + _GAP) / 2
    for number in range(len(scenes)):
        row, column = divmod(number, columns)
        corner = (left + column * (card.width + _GAP), top + row * (card.height + _GAP))
        _draw_card(canvas.within(corner), card, number, moment, style)


def _choose_columns(space: Point, count: int, aspect: float) -> int:
    """Return the number of columns that makes the scenes largest, and the fewest that does."""

    def scene_width(columns: int) -> float:
        return _largest_card(space, columns, math.ceil(count / columns), aspect).scene_width

    return max(range(1, count + 1), key=scene_width)


def _largest_card(space: Point, columns: int, rows: int, aspect: float) -> _Card:
    """Return the card that fills a grid, for scenes that are `aspect` times as wide as high."""
    width, height = space
    inner_width = (width + _GAP) / columns - _GAP - 2 * _BORDER
    inner_height = (height + _GAP) / rows - _GAP - 2 * _BORDER
    label_scale = max(1, _LABEL_SHARE * inner_width / _LABEL_WIDTH)
    label_scale = min(label_scale, _LARGEST_LABEL_SCALE, inner_height / _LABEL_HEIGHT)
    scene_width = min(inner_width - _LABEL_WIDTH * label_scale, inner_height * aspect)
    return _Card(scene_width, scene_width / aspect, label_scale)


def _draw_card(
    canvas: Canvas, card: _Card, number: int, moment: ScenesMoment, style: AnswerStyle
) -> None:
    """Draw one scene and its label, on a colour that says what the agent has done with it."""
    tags = {}
    if number == moment.picked_scene:
        tags["picked"] = PICKED
    if number == moment.right_scene:
        tags["right"] = RIGHT

    size = (card.width, card.height)
    canvas.box(SIMULATED if number == moment.simulated_scene else _PLAIN, (0, 0), size)
    if tags:
        *_, colour = tags.values()
        inner_corner = (card.width - _BORDER, card.height - _BORDER)
        canvas.box(colour, (0, 0), size)
        canvas.box(blend(colour, WHITE, 0.85), (_BORDER, _BORDER), inner_corner)

    scene_canvas = canvas.within((_BORDER, _BORDER))
    scene_size = (card.scene_width, card.scene_height)
    # A path may leave its scene, and must not cross the label or another card.
    with canvas.clipped((card.scene_width + 2 * _BORDER, card.height)):
        draw_simulated_scene(scene_canvas, scene_size, moment.scenes[number], style)

    label_canvas = scene_canvas.within((card.scene_width, 0), card.label_scale)
    label_canvas.text(f"no. {number}", (5, _LINE_HEIGHT / 2), 12, FAINT)
    _draw_votes(label_canvas.within((0, _LINE_HEIGHT)), moment.scenes[number], style)
    label_bottom = (card.height - 2 * _BORDER) / card.label_scale
    _draw_tags(label_canvas.within((0, label_bottom - len(tags) * _LINE_HEIGHT)), tags)


def _draw_votes(canvas: Canvas, moment: Moment, style: AnswerStyle) -> None:
    """Write the count of each kind of vote beside its mark, a line for each."""
    counts = Counter(simulation.vote for simulation in moment.finished_simulations)
    votes = [YES, NO, UNDECIDED] if counts[UNDECIDED] else [YES, NO]
    for line, vote in enumerate(votes):
        y = (line + 0.5) * _LINE_HEIGHT
        style.draw_mark(canvas, vote, (10, y), 4)
        canvas.text(str(counts[vote]), (18, y), 14, bold=counts[vote] > 0)


def _draw_tags(canvas: Canvas, tags: dict[str, Colour]) -> None:
    """Write each word on a tag of its colour, a line for each."""
    for line, (word, colour) in enumerate(tags.items()):
        top = line * _LINE_HEIGHT
        canvas.box(colour, (0, top), (_LABEL_WIDTH, top + _LINE_HEIGHT))
        centre = (_LABEL_WIDTH / 2, top + _LINE_HEIGHT / 2)
        canvas.text(word, centre, 11, WHITE, "center", bold=True)
