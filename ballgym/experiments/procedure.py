"""The screens of a sitting, after the procedure of Hamrick et al. (2015)."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pygame

from ballgym.physics.samples import lands_between
from ballgym.render.canvas import FAINT, INK, PAGE
from ballgym.render.scene_drawing import SceneDrawing
from ballgym.render.window import Window, asks_to_leave, pressed
from ballgym.tasks.box.pictures import catch_scene, hole_scene
from ballgym.tasks.box.trial_set import TrialSet
from ballgym.tasks.scene import BLUE, VERMILION, Colour

SCENE_SIZE = 900, 650
WINDOW_SIZE = 900, 720
COUNTDOWN_S = 2.0
_FRAME_MS = 8
_ANSWER_KEYS = {pygame.K_q: 1, pygame.K_p: 0}

INSTRUCTIONS = {
    "hole": [
        "Will the ball go in the hole?",
        "Press space, and a ball moves in a box, bouncing off its sides.",
        "After a moment the ball is hidden, but it keeps on moving.",
        "Press Q if you think that it will go through the hole in the wall.",
        "Press P if you think that it will miss.",
    ],
    "catch": [
        "Catch the ball",
        "Press space, and a ball moves in a box, bouncing off its sides.",
        "After a moment the ball is hidden, but it keeps on moving.",
        "Move the paddle with the mouse to where the ball will arrive.",
        f"The paddle freezes {COUNTDOWN_S:g} seconds after the ball is hidden.",
    ],
}


class ParticipantQuitError(Exception):
    """The participant closed the window, or pressed Escape."""


class Procedure:
    def __init__(
        self, window: Window, task: str, clock: Callable[[], float] = time.perf_counter
    ) -> None:
        self._window, self._task, self._clock = window, task, clock
        self._scene: SceneDrawing | None = None
        self._paddle_y = 0.0
        self._progress = ""

    def page(self, lines: Sequence[str], table: Sequence[Sequence[str]] = ()) -> None:
        """Show a heading, some lines and a table, until space is pressed."""
        canvas, middle = self._window.canvas, WINDOW_SIZE[0] / 2

        def draw() -> None:
            canvas.surface.fill(PAGE)
            canvas.text(lines[0], (middle, 170), 32, anchor="center", bold=True)
            for number, line in enumerate(lines[1:]):
                canvas.text(line, (middle, 250 + 42 * number), 21, anchor="center")
            for number, row in enumerate(table):
                y = 230 + 42 * (len(lines) + number)
                canvas.text(row[0], (130, y), 21)
                for column, cell in enumerate(row[1:]):
                    canvas.text(
                        cell, (610 + 160 * column, y), 21, anchor="midright", bold=not number
                    )
            canvas.text(
                "Space goes on. Escape leaves at any time.", (middle, 640), 18, FAINT, "center"
            )
            self._window.flip()

        self._until_space(draw)

    def trial(
        self, trial: TrialSet, progress: str, record: Callable[[dict[str, Any]], None]
    ) -> None:
        """Run one trial, and `record` its response before the feedback."""
        scene = hole_scene(trial) if self._task == "hole" else catch_scene(trial)
        self._scene = SceneDrawing(self._window.canvas, SCENE_SIZE, scene)
        self._paddle_y, self._progress = trial.height.item() / 2, progress
        visible, whole = trial.visible_px.item(), scene.length_px
        self._until_space(lambda: self._draw(0, "Press space to start."))
        self._fly(0, visible, lambda travelled: self._draw(travelled, ""))

        result = self._ask(trial) if self._task == "hole" else self._count_down(trial)
        record(result)
        words = ("Incorrect.", "Correct!") if self._task == "hole" else ("Missed.", "Caught!")
        verdict, colour, paddle_y = (
            words[result["correct"]],
            (VERMILION, BLUE)[result["correct"]],
            self._paddle_y,
        )

        def feedback(travelled: float, prompt: str = "") -> None:
            self._paddle_y = paddle_y
            self._draw(travelled, verdict + prompt, colour=colour)

        if self._task == "hole":
            self._fly(visible, whole, feedback)
        self._until_space(lambda: feedback(whole, " Press space for the next."))

    def _ask(self, trial: TrialSet) -> dict[str, Any]:
        self._events()  # A key pressed while the ball was in view is no answer.
        self._draw(
            trial.visible_px.item(), "Will it go in the hole?   Q: yes   P: no", occluded=True
        )
        hidden_at = self._clock()
        while True:
            # Nothing is drawn here, so a key is timed as soon as it arrives.
            for event in self._events(wait_ms=100):
                if pressed(event, *_ANSWER_KEYS):
                    rt_ms, response = 1000 * (self._clock() - hidden_at), _ANSWER_KEYS[event.key]
                    correct = int(response == trial.goes_in.item())
                    return {"response": response, "rt_ms": round(rt_ms, 1), "correct": correct}
                if event.type == pygame.WINDOWEXPOSED:
                    self._window.flip()

    def _count_down(self, trial: TrialSet) -> dict[str, Any]:
        ends_at = self._clock() + COUNTDOWN_S
        while (left := ends_at - self._clock()) > 0:
            self._draw(trial.visible_px.item(), f"Move the paddle: {left:.1f} s", occluded=True)
            self._events(_FRAME_MS)
        caught = lands_between(self._paddle_y, *trial.catch_edges())
        return {"paddle_y": round(self._paddle_y, 1), "correct": int(caught.item())}

    def _fly(self, start: float, end: float, draw: Callable[[float], None]) -> None:
        assert self._scene is not None
        began, speed = self._clock(), self._scene.scene.speed
        while (travelled := start + speed * (self._clock() - began)) < end:
            draw(travelled)
            self._events(_FRAME_MS)

    def _until_space(self, draw: Callable[[], None]) -> None:
        draw()
        while not any(pressed(event, pygame.K_SPACE) for event in self._events(wait_ms=100)):
            draw()

    def _events(self, wait_ms: int = 0) -> list[pygame.event.Event]:
        events = self._window.events(wait_ms)
        for event in events:
            if asks_to_leave(event):
                raise ParticipantQuitError
            if event.type == pygame.MOUSEMOTION and self._scene is not None:
                canvas = self._scene.canvas
                y = (event.pos[1] - canvas.origin[1]) / canvas.scale
                self._paddle_y = float(np.clip(y, 0, self._scene.scene.height))
        return events

    def _draw(
        self, travelled: float, prompt: str, *, occluded: bool = False, colour: Colour = INK
    ) -> None:
        scene, canvas = self._scene, self._window.canvas
        assert scene is not None
        canvas.surface.fill(PAGE)
        scene.draw_floor(hidden=occluded)
        scene.draw_trace(travelled)
        if travelled > scene.scene.visible_px:
            scene.draw_hidden_path(travelled, FAINT)
        scene.draw_paddle(self._paddle_y)
        if not occluded:
            scene.draw_ball(travelled)
        canvas.text(prompt, (16, 685), 22, colour, bold=True)
        canvas.text(self._progress, (WINDOW_SIZE[0] - 16, 685), 16, FAINT, "midright")
        self._window.flip()
