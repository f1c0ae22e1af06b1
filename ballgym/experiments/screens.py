"""What a person sees in the window of `play`, and the keys and mouse with which they answer."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from textwrap import wrap
from time import perf_counter
from typing import NamedTuple

import pygame

from ballgym.experiments.schedule import AnswerKeys
from ballgym.render.canvas import FAINT, INK, PAGE
from ballgym.render.scene_drawing import SceneDrawing
from ballgym.render.window import Window, asks_to_leave, pressed, which_key
from ballgym.tasks.scene import BLUE, VERMILION, Colour, Procedure, Scene

_WIDTH = 900
WINDOW_SIZE = (_WIDTH, 720)
_SCENE_SIZE = (_WIDTH, 650)
_FOOTER_Y = 685
_MARGIN = 16

_LETTERS_A_LINE = 76
_LINES_A_PAGE = 9
_LINE_HEIGHT = 42

# How long to wait for an event between two pictures, while something moves and while nothing does.
_FRAME_MS = 8
_IDLE_MS = 100
_SHORTCUT_MODIFIERS = pygame.KMOD_CTRL | pygame.KMOD_ALT | pygame.KMOD_GUI

TextTable = Sequence[Sequence[str]]


class ParticipantQuitError(Exception):
    """The participant closed the window, or pressed Escape."""


class KeyPress(NamedTuple):
    """Which of the answer keys was pressed, and after how many seconds."""

    key: int
    seconds: float


class Paddle(NamedTuple):
    """The paddle's place, and whether the mouse has moved in this trial."""

    y: float
    moved: bool = False


class Screens:
    """Shows pages of text and trials. A trial is `start_trial`, an `ask_...` and `feed_back`.

    Args:
        clock: Returns the time in seconds.
    """

    _drawing: SceneDrawing

    def __init__(
        self, window: Window, procedure: Procedure, clock: Callable[[], float] = perf_counter
    ) -> None:
        self._window = window
        self._procedure = procedure
        self._clock = clock
        self._paddle = Paddle(0)
        self._follows_mouse = False
        self._progress = ""

    def page(self, lines: Sequence[str], table: TextTable = ()) -> None:
        """Show a heading, its lines and a table, on as many screens as the lines need."""
        heading, *paragraphs = lines
        body = []
        for paragraph in "\n".join(paragraphs).splitlines():
            body += wrap(paragraph, _LETTERS_A_LINE) or [""]
        for first in range(0, max(len(body), 1), _LINES_A_PAGE):
            end = first + _LINES_A_PAGE
            more_follows = end < len(body)
            draw = partial(self._draw_page, heading, body[first:end], table, more_follows)
            self._until_space(draw)

    def _draw_page(
        self, heading: str, body: list[str], table: TextTable, more_follows: bool
    ) -> None:
        canvas = self._window.canvas
        middle = _WIDTH / 2
        canvas.surface.fill(PAGE)
        canvas.text(heading, (middle, 170), 32, anchor="center", bold=True)
        y = 250
        for line in body:
            canvas.text(line, (middle, y), 21, anchor="center")
            y += _LINE_HEIGHT
        y += 22
        for number, (label, *cells) in enumerate(table):
            canvas.text(label, (130, y), 21)
            for column, cell in enumerate(cells):
                canvas.text(cell, (640 + 140 * column, y), 21, anchor="midright", bold=number == 0)
            y += _LINE_HEIGHT
        if more_follows:
            footer = "More follows. Press space to read on."
            canvas.text(footer, (middle, 640), 18, INK, "center", bold=True)
        else:
            footer = "Space goes on. Escape leaves at any time."
            canvas.text(footer, (middle, 640), 18, FAINT, "center")
        self._window.flip()

    def start_trial(self, scene: Scene, progress: str) -> None:
        """Wait for the person to start a trial. `progress` stands in the corner throughout it."""
        self._drawing = SceneDrawing(self._window.canvas, _SCENE_SIZE, scene)
        self._paddle = Paddle(scene.height / 2)
        self._follows_mouse = True
        self._progress = progress
        ball_s = 0 if self._procedure.previews else None
        self._until_space(lambda: self._draw(ball_s, "Press space to start."))

    def ask_for_key(
        self, prompt: str, keys: AnswerKeys, deadline_s: float | None
    ) -> KeyPress | None:
        """Set the ball off, and return the first answer, or None if the deadline passes."""
        ball_s = 0.0
        hidden_s = self._drawing.scene.hidden_s
        if not self._procedure.timed_from_start:
            self._show_flight()
            ball_s = hidden_s
        self._events()  # A key that was pressed before the clock starts is no answer.
        self._draw(ball_s, prompt, hidden=ball_s == hidden_s)

        limit_s = deadline_s or math.inf
        began = self._clock()
        waited_s = 0.0
        while waited_s < limit_s:
            # Nothing is drawn once the ball is hidden, so a key is timed as soon as it arrives.
            if waited_s > 0 and ball_s < hidden_s:
                ball_s = min(waited_s, hidden_s)
                self._draw(ball_s, prompt, hidden=ball_s == hidden_s)
            pause_ms = _FRAME_MS if ball_s < hidden_s else _IDLE_MS
            left_ms = 1000 * (limit_s - waited_s)
            events = self._events(math.ceil(min(pause_ms, left_ms)))
            waited_s = self._clock() - began
            for event in events:
                key = _answer_key(event, keys)
                if key is not None and waited_s <= limit_s:
                    return KeyPress(key, waited_s)
                if event.type == pygame.WINDOWEXPOSED:
                    self._window.flip()
        return None

    def ask_for_paddle(self, prompt: str, deadline_s: float) -> Paddle:
        """Set the ball off, count down once it is hidden, and return the paddle as it freezes."""
        self._show_flight()
        ends_at = self._clock() + deadline_s
        while (left_s := ends_at - self._clock()) > 0:
            self._draw(self._drawing.scene.hidden_s, f"{prompt} {left_s:.1f} s", hidden=True)
            self._events(_FRAME_MS)
        self._follows_mouse = False
        return self._paddle

    def feed_back(self, verdict: str, correct: bool, *, reveals: bool) -> None:
        """Show the verdict, and the ball's hidden path if it `reveals` that. Wait for space."""
        scene = self._drawing.scene
        colour = BLUE if correct else VERMILION
        draw = partial(self._draw, hidden=not reveals, colour=colour)
        end_s = scene.end_s if reveals else scene.hidden_s
        if self._procedure.replay_s:
            speed_up = max(1, (end_s - scene.hidden_s) / self._procedure.replay_s)
            self._animate(scene.hidden_s, end_s, lambda ball_s: draw(ball_s, verdict), speed_up)
        prompt = f"{verdict} Press space for the next.".strip()
        self._until_space(lambda: draw(end_s, prompt))

    def _show_flight(self) -> None:
        """Move the ball from its start until it is hidden."""
        self._animate(0, self._drawing.scene.hidden_s, lambda ball_s: self._draw(ball_s, ""))

    def _animate(
        self, start_s: float, end_s: float, draw: Callable[[float], None], speed_up: float = 1
    ) -> None:
        """Call `draw` with the ball's time, by the clock, as that runs from start to end."""
        began = self._clock()
        while (ball_s := start_s + speed_up * (self._clock() - began)) < end_s:
            draw(ball_s)
            self._events(_FRAME_MS)

    def _until_space(self, draw: Callable[[], None]) -> None:
        draw()
        while not any(pressed(event, "SPACE") for event in self._events(_IDLE_MS)):
            draw()

    def _events(self, wait_ms: int = 0) -> list[pygame.event.Event]:
        """Return the window's events, having dealt with the mouse and any wish to leave."""
        events = self._window.events(wait_ms)
        for event in events:
            if asks_to_leave(event):
                raise ParticipantQuitError
            if event.type == pygame.MOUSEMOTION and self._follows_mouse:
                self._move_paddle(event)
        return events

    def _move_paddle(self, motion: pygame.event.Event) -> None:
        canvas = self._drawing.canvas
        _, mouse_y = motion.pos
        _, top = canvas.origin
        y = (mouse_y - top) / canvas.scale
        self._paddle = Paddle(min(max(y, 0), self._drawing.scene.height), moved=True)

    def _draw(
        self, ball_s: float | None, prompt: str, *, hidden: bool = False, colour: Colour = INK
    ) -> None:
        """Show the scene as it is `ball_s` seconds after the ball set off, or none if None."""
        canvas = self._window.canvas
        canvas.surface.fill(PAGE)
        if ball_s is not None:
            self._draw_scene(ball_s, hidden)
        canvas.text(prompt, (_MARGIN, _FOOTER_Y), 22, colour, bold=True)
        canvas.text(self._progress, (_WIDTH - _MARGIN, _FOOTER_Y), 16, FAINT, "midright")
        self._window.flip()

    def _draw_scene(self, ball_s: float, hidden: bool) -> None:
        drawing = self._drawing
        drawing.draw_floor(hidden=hidden)
        if self._procedure.traces:
            drawing.draw_trace(ball_s)
        if ball_s > drawing.scene.hidden_s:
            drawing.draw_hidden_path(ball_s, FAINT)
        drawing.draw_paddle(self._paddle.y)
        if not (hidden and drawing.scene.occluder):
            drawing.draw_ball(ball_s)


def _answer_key(event: pygame.event.Event, keys: AnswerKeys) -> int | None:
    """Return which answer key an event presses. A shortcut such as Ctrl+P is no answer."""
    if getattr(event, "mod", 0) & _SHORTCUT_MODIFIERS:
        return None
    return which_key(event, *keys)
