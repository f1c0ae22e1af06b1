"""A task's procedure, carried out in a window."""

import math
import textwrap
import time
from collections.abc import Callable, Sequence
from typing import Any

import pygame

from ballgym.experiments.plan import Trial
from ballgym.render.canvas import FAINT, INK, PAGE
from ballgym.render.scene_drawing import SceneDrawing
from ballgym.render.window import Window, asks_to_leave, pressed, which_key
from ballgym.tasks.procedure import KEYS, Procedure
from ballgym.tasks.scene import BLUE, VERMILION, Colour

SCENE_SIZE = 900, 650
WINDOW_SIZE = 900, 720
_FRAME_MS, _IDLE_MS = 8, 100
_LETTERS_A_LINE = 76
_SHORTCUTS = pygame.KMOD_CTRL | pygame.KMOD_ALT | pygame.KMOD_GUI


class ParticipantQuitError(Exception):
    """The participant closed the window, or pressed Escape."""


class Screens:
    def __init__(
        self, window: Window, procedure: Procedure, clock: Callable[[], float] = time.perf_counter
    ) -> None:
        self._window, self._procedure, self._clock = window, procedure, clock
        self._drawing: SceneDrawing | None = None
        self._paddle_y = 0.0
        self._progress = ""

    def page(self, lines: Sequence[str], table: Sequence[Sequence[str]] = ()) -> None:
        """Show a heading, some lines and a table, until space is pressed."""
        canvas, middle = self._window.canvas, WINDOW_SIZE[0] / 2
        body = [p for line in lines[1:] for p in textwrap.wrap(_with_keys(line), _LETTERS_A_LINE)]

        def draw() -> None:
            canvas.surface.fill(PAGE)
            canvas.text(lines[0], (middle, 170), 32, anchor="center", bold=True)
            for number, line in enumerate(body):
                canvas.text(line, (middle, 250 + 42 * number), 21, anchor="center")
            for number, row in enumerate(table):
                y = 272 + 42 * (len(body) + number)
                canvas.text(row[0], (130, y), 21)
                for column, cell in enumerate(row[1:]):
                    place = 640 + 140 * column, y
                    canvas.text(cell, place, 21, anchor="midright", bold=not number)
            footer = "Space goes on. Escape leaves at any time."
            canvas.text(footer, (middle, 640), 18, FAINT, "center")
            self._window.flip()

        self._until_space(draw)

    def trial(self, trial: Trial, progress: str, record: Callable[[dict[str, Any]], None]) -> None:
        """Run one trial, and `record` its response before the feedback."""
        procedure, scene = self._procedure, trial.scene
        self._drawing = SceneDrawing(self._window.canvas, SCENE_SIZE, scene)
        self._paddle_y, self._progress = scene.height / 2, progress
        visible, whole = scene.visible_px, scene.length_px
        start = 0 if procedure.previews else None
        self._until_space(lambda: self._draw(start, "Press space to start."))
        self._fly(0, visible, scene.speed, lambda travelled: self._draw(travelled, ""))

        result = self._ask(trial) if trial.codes else self._count_down(trial)
        record(result)
        verdict = procedure.verdicts[
            2 if result.get("response") == "timeout" else result["correct"]
        ]
        earned = f" {result['points']} points." if procedure.points else ""
        colour, paddle_y = (VERMILION, BLUE)[result["correct"]], self._paddle_y

        def feedback(travelled: float, prompt: str = "") -> None:
            self._paddle_y = paddle_y
            self._draw(travelled, verdict + earned + prompt, colour=colour)

        if procedure.replay_s:
            quick = (whole - visible) / procedure.replay_s
            self._fly(visible, whole, max(scene.speed, quick), feedback)
        self._until_space(lambda: feedback(whole, " Press space for the next."))

    def _ask(self, trial: Trial) -> dict[str, Any]:
        codes, points = trial.codes, self._procedure.points
        assert codes is not None
        self._events()  # A key pressed while the ball was in view is no answer.
        self._draw(trial.scene.visible_px, trial.prompt, hidden=True)
        key, rt_s = self._first_key(self._procedure.deadline_s or math.inf)
        if key is None:
            result = {"response": "timeout", "rt_ms": math.nan, "correct": 0}
            return result | ({"points": 0} if points else {})
        said = key ^ trial.swapped
        correct = said == trial.right[0]
        result = {"response": codes[said], "rt_ms": round(1000 * rt_s, 1), "correct": int(correct)}
        return result | ({"points": points.earned(correct, rt_s)} if points else {})

    def _first_key(self, deadline_s: float) -> tuple[int | None, float]:
        """Nothing is drawn here, so a key is timed as soon as it arrives."""
        began, waited = self._clock(), 0.0
        while waited < deadline_s:
            events = self._events(math.ceil(min(_IDLE_MS, 1000 * (deadline_s - waited))))
            waited = self._clock() - began
            for event in events:
                key, shortcut = which_key(event, *KEYS), getattr(event, "mod", 0) & _SHORTCUTS
                if key is not None and not shortcut and waited <= deadline_s:
                    return key, waited
                if event.type == pygame.WINDOWEXPOSED:
                    self._window.flip()
        return None, waited

    def _count_down(self, trial: Trial) -> dict[str, Any]:
        ends_at = self._clock() + (self._procedure.deadline_s or 0)
        while (left := ends_at - self._clock()) > 0:
            prompt = f"{trial.prompt} {left:.1f} s"
            self._draw(trial.scene.visible_px, prompt, hidden=True)
            self._events(_FRAME_MS)
        y, (low, high) = round(self._paddle_y, 1), trial.right
        return {"paddle_y": y, "correct": int(low <= y <= high)}

    def _fly(self, start: float, end: float, speed: float, draw: Callable[[float], None]) -> None:
        began = self._clock()
        while (travelled := start + speed * (self._clock() - began)) < end:
            draw(travelled)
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
        return events

    def _draw(
        self, travelled: float | None, prompt: str, *, hidden: bool = False, colour: Colour = INK
    ) -> None:
        """Show the ball `travelled` px along its path. With None, show no scene."""
        drawing, canvas = self._drawing, self._window.canvas
        assert drawing is not None
        canvas.surface.fill(PAGE)
        if travelled is not None:
            drawing.draw_floor(hidden=hidden)
            if self._procedure.traces:
                drawing.draw_trace(travelled)
            if travelled > drawing.scene.visible_px:
                drawing.draw_hidden_path(travelled, FAINT)
            drawing.draw_paddle(self._paddle_y)
            if not (hidden and drawing.scene.occluder):
                drawing.draw_ball(travelled)
        canvas.text(prompt, (16, 685), 22, colour, bold=True)
        canvas.text(self._progress, (WINDOW_SIZE[0] - 16, 685), 16, FAINT, "midright")
        self._window.flip()


def _with_keys(text: str) -> str:
    return text.replace("{no}", KEYS[0]).replace("{yes}", KEYS[1])
