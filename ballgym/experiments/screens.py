"""A task's procedure, carried out in a window."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from textwrap import wrap
from time import perf_counter
from typing import Any

import pygame

from ballgym.experiments.plan import Part, Trial
from ballgym.render.canvas import FAINT, INK, PAGE, Window, asks_to_leave, pressed, which_key
from ballgym.render.scene_drawing import SceneDrawing
from ballgym.tasks.scene import BLUE, KEYS, VERMILION, Colour, Procedure, Scene

SCENE_SIZE = 900, 650
WINDOW_SIZE = 900, 720
_FRAME_MS, _IDLE_MS = 8, 100
_LETTERS_A_LINE, _LINES_A_PAGE = 76, 9
_SHORTCUTS = pygame.KMOD_CTRL | pygame.KMOD_ALT | pygame.KMOD_GUI


class ParticipantQuitError(Exception):
    """The participant closed the window, or pressed Escape."""


class Screens:
    def __init__(
        self, window: Window, procedure: Procedure, clock: Callable[[], float] = perf_counter
    ) -> None:
        self._window, self._procedure, self._clock = window, procedure, clock
        self._drawing: SceneDrawing | None = None
        self._paddle_y, self._mouse_moved, self._progress = 0.0, False, ""

    def page(self, lines: Sequence[str], table: Sequence[Sequence[str]] = ()) -> None:
        """Show a heading, some lines and a table, on as many screens as the lines need."""
        text = "\n".join(lines[1:]).replace("{no}", KEYS[0]).replace("{yes}", KEYS[1])
        body = [p for line in text.splitlines() for p in wrap(line, _LETTERS_A_LINE) or [""]]
        for first in range(0, len(body) or 1, _LINES_A_PAGE):
            own = body[first : first + _LINES_A_PAGE]
            self._until_space(partial(self._draw_page, lines[0], own, table))

    def _draw_page(self, heading: str, body: list[str], table: Sequence[Sequence[str]]) -> None:
        canvas, middle = self._window.canvas, WINDOW_SIZE[0] / 2
        canvas.surface.fill(PAGE)
        canvas.text(heading, (middle, 170), 32, anchor="center", bold=True)
        for number, line in enumerate(body):
            canvas.text(line, (middle, 250 + 42 * number), 21, anchor="center")
        for number, row in enumerate(table):
            y = 272 + 42 * (len(body) + number)
            canvas.text(row[0], (130, y), 21)
            for column, cell in enumerate(row[1:]):
                canvas.text(cell, (640 + 140 * column, y), 21, anchor="midright", bold=not number)
        canvas.text("Space goes on. Escape leaves at any time.", (middle, 640), 18, FAINT, "center")
        self._window.flip()

    def respond(self, trial: Trial, part: Part, progress: str) -> dict[str, Any]:
        """Run a trial up to its response, and return the columns that it adds to the data."""
        scene = trial.scene
        self._drawing = SceneDrawing(self._window.canvas, SCENE_SIZE, scene)
        self._paddle_y, self._mouse_moved, self._progress = scene.height / 2, False, progress
        start = 0 if self._procedure.previews else None
        self._until_space(lambda: self._draw(start, "Press space to start."))
        if not (trial.codes and self._procedure.timed_from_start):
            self._fly(0, scene.hidden_s, lambda seconds: self._draw(seconds, ""))
        if trial.codes:
            return self._ask(trial, trial.codes, part)
        return self._count_down(trial, part.deadline_s or 0)

    def feed_back(self, scene: Scene, part: Part, result: dict[str, Any]) -> None:
        """Without feedback, the ball stays hidden, and people hear only that they were too slow."""
        procedure, late = self._procedure, result.get("response") == "timeout"
        verdict, colour, paddle_y = "", INK, self._paddle_y
        if part.feedback or late:
            verdict = procedure.verdicts[2 if late else result["correct"]] + " "
            verdict += f"{result['points']} points. " if procedure.points and part.feedback else ""
            colour = (VERMILION, BLUE)[result["correct"]]

        def draw(seconds: float, prompt: str = "") -> None:
            self._paddle_y = paddle_y
            self._draw(seconds, verdict + prompt, hidden=not part.feedback, colour=colour)

        start, end = scene.hidden_s, scene.end_s if part.feedback else scene.hidden_s
        if procedure.replay_s:
            self._fly(start, end, draw, max(1, (end - start) / procedure.replay_s))
        self._until_space(lambda: draw(end, "Press space for the next."))

    def _ask(self, trial: Trial, codes: list[Any], part: Part) -> dict[str, Any]:
        self._events()  # A key pressed before the clock starts is no answer.
        (key, rt_s), points = self._first_key(trial, part.deadline_s or math.inf), part.points
        if key is None:
            result = {"response": "timeout", "rt_ms": math.nan, "correct": 0}
            return result | ({"points": 0} if points else {})
        said = key ^ trial.swapped
        correct = said == trial.right[0]
        result = {"response": codes[said], "rt_ms": round(1000 * rt_s, 1), "correct": int(correct)}
        return result | ({"points": points.earned(correct, rt_s)} if points else {})

    def _first_key(self, trial: Trial, deadline_s: float) -> tuple[int | None, float]:
        """Nothing is drawn once the ball is hidden, so a key is timed as soon as it arrives."""
        hidden_s = trial.scene.hidden_s
        shown = 0 if self._procedure.timed_from_start else hidden_s
        self._draw(shown, trial.prompt, hidden=shown == hidden_s)
        began, waited = self._clock(), 0.0
        while waited < deadline_s:
            if waited and shown < hidden_s:
                shown = min(waited, hidden_s)
                self._draw(shown, trial.prompt, hidden=shown == hidden_s)
            pause_ms = _FRAME_MS if shown < hidden_s else _IDLE_MS
            events = self._events(math.ceil(min(pause_ms, 1000 * (deadline_s - waited))))
            waited = self._clock() - began
            for event in events:
                key, shortcut = which_key(event, *KEYS), getattr(event, "mod", 0) & _SHORTCUTS
                if key is not None and not shortcut and waited <= deadline_s:
                    return key, waited
                if event.type == pygame.WINDOWEXPOSED:
                    self._window.flip()
        return None, waited

    def _count_down(self, trial: Trial, deadline_s: float) -> dict[str, Any]:
        ends_at = self._clock() + deadline_s
        while (left := ends_at - self._clock()) > 0:
            prompt = f"{trial.prompt} {left:.1f} s"
            self._draw(trial.scene.hidden_s, prompt, hidden=True)
            self._events(_FRAME_MS)
        y, (low, high) = round(self._paddle_y, 1), trial.right
        return {"paddle_y": y, "correct": int(low <= y <= high), "mouse_moved": self._mouse_moved}

    def _fly(
        self, start: float, end: float, draw: Callable[[float], None], rate: float = 1
    ) -> None:
        began = self._clock()
        while (seconds := start + rate * (self._clock() - began)) < end:
            draw(seconds)
            self._events(_FRAME_MS)

    def _until_space(self, draw: Callable[[], None]) -> None:
        draw()
        while not any(pressed(event, "SPACE") for event in self._events(_IDLE_MS)):
            draw()

    def _events(self, wait_ms: int = 0) -> list[pygame.event.Event]:
        events = self._window.events(wait_ms)
        for event in events:
            if asks_to_leave(event):
                raise ParticipantQuitError
            if event.type == pygame.MOUSEMOTION and self._drawing is not None:
                canvas = self._drawing.canvas
                y = (event.pos[1] - canvas.origin[1]) / canvas.scale
                self._paddle_y = min(max(y, 0), self._drawing.scene.height)
                self._mouse_moved = True
        return events

    def _draw(
        self, seconds: float | None, prompt: str, *, hidden: bool = False, colour: Colour = INK
    ) -> None:
        """Show the ball as it is after `seconds`. With None, show no scene."""
        drawing, canvas = self._drawing, self._window.canvas
        assert drawing is not None
        canvas.surface.fill(PAGE)
        if seconds is not None:
            drawing.draw_floor(hidden=hidden)
            if self._procedure.traces:
                drawing.draw_trace(seconds)
            if seconds > drawing.scene.hidden_s:
                drawing.draw_hidden_path(seconds, FAINT)
            drawing.draw_paddle(self._paddle_y)
            if not (hidden and drawing.scene.occluder):
                drawing.draw_ball(seconds)
        canvas.text(prompt, (16, 685), 22, colour, bold=True)
        canvas.text(self._progress, (WINDOW_SIZE[0] - 16, 685), 16, FAINT, "midright")
        self._window.flip()
