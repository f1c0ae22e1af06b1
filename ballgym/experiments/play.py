"""Being the participant: a task's procedure, carried out in a window."""

import math
import os
import re
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from textwrap import wrap
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
import pygame

from ballgym.data.folders import RESPONSES_FILE, STIMULI_FILE
from ballgym.envs.settings import TrialsLike
from ballgym.errors import InputError, check_count, checks_keywords
from ballgym.evaluation.running import evaluate_all
from ballgym.experiments.plan import Part, Plan, Trial
from ballgym.experiments.study import load_study
from ballgym.experiments.web import LISTS
from ballgym.output import Output, claim
from ballgym.physics.streams import Stream
from ballgym.render.canvas import FAINT, INK, PAGE
from ballgym.render.scene_drawing import SceneDrawing
from ballgym.render.window import Window, asks_to_leave, pressed, which_key
from ballgym.results import Block, Result, TableBlock, jsonable
from ballgym.scoring.behaviour import observe
from ballgym.scoring.respondent import Respondent
from ballgym.stimulus_file import write_stimuli
from ballgym.tables.cells import csv_text
from ballgym.tasks.base import Task, TaskLike
from ballgym.tasks.scene import BLUE, KEYS, VERMILION, Colour, Procedure, Scene
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents.lineup import line_up
from ballgym_agents.loading import open_agent

SCENE_SIZE = 900, 650
WINDOW_SIZE = 900, 720
_FRAME_MS, _IDLE_MS = 8, 100
_LETTERS_A_LINE, _LINES_A_PAGE = 76, 9
_SHORTCUTS = pygame.KMOD_CTRL | pygame.KMOD_ALT | pygame.KMOD_GUI

FILES = (RESPONSES_FILE, STIMULI_FILE)
_RIVAL_EPISODES = 20_000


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


@dataclass(frozen=True, repr=False)
class Sitting(Result):
    """`summary` has the `accuracy` and `rt_ms` of the player and others, if a trial was scored."""

    folder: Path
    trials: int
    finished: bool
    summary: pd.DataFrame

    @property
    def blocks(self) -> list[Block]:
        if self.summary.empty:
            return []
        return [TableBlock("summary", "How you did", self.summary, _worded(self.summary))]

    @property
    def closing(self) -> str:
        if not self.trials:
            return "No trial was finished, so nothing was written."
        return f"Trials recorded: {self.trials}. Next: ballgym score AGENT --data {self.folder}"

    def to_json(self) -> dict[str, Any]:
        return {
            "out": str(self.folder),
            "trials": self.trials,
            "finished": self.finished,
            "summary": jsonable(self.summary),
        }


@checks_keywords
def play(
    out: str | PathLike[str] | None = None,
    *,
    study: str | PathLike[str] | None = None,
    task: TaskLike | None = None,
    participant: str = "player",
    group: int | None = None,
    trials: TrialsLike | None = None,
    length: int | None = None,
    practice: int | None = None,
    seed: int = 0,
    procedure: Screens | None = None,
) -> Sitting:
    """Run an experiment in a window, and record it in `out`, by default a new folder in play/.

    Args:
        study: A study file, which names the stimuli and the blocks.
        task: By default, the task of `trials`, or else the hole task.
        participant: The name in the response file.
        group: The person's list of trials. By default it is the number that ends the name.
        trials: A stimulus file, or a design to draw fresh trials from. By default, the stimuli of
            the task's own data.
        length: The most trials to score. By default there is one of each trajectory.
        practice: How many trials come first, and are not scored. By default there are 7.
        procedure: Stands in for the window's screens, as for a scripted player.
    """
    if not isinstance(participant, str) or not participant.strip() or not participant.isprintable():
        raise InputError(f"participant is {participant!r}; give a name on one line.")
    if group is None:
        numbered = re.search(r"\d{1,9}$", participant)
        group = int(numbered[0]) if numbered else zlib.crc32(participant.encode()) % LISTS
    who = {"participant": participant, "group": check_count("group", group, 0)}
    own = load_study(study, trials=trials, task=task, length=length, practice=practice, seed=seed)
    plan, summary = Plan(own), pd.DataFrame()
    points = {True: 0, False: 0}  # By feedback, as the running total must not give a block away.
    rows: list[dict[str, Any]] = []
    order, swaps, parts = plan.schedule(group)
    folder = Path("play", time.strftime("%Y%m%d-%H%M%S")) if out is None else Path(out)
    # No file may be replaced, so the refusal offers no --overwrite.
    with claim(folder, FILES, overwrite=lambda: ()) as output, ExitStack() as stack:
        if (screens := procedure) is None:
            window = Window("ballgym play", WINDOW_SIZE, "a person needs one to play")
            screens = Screens(stack.enter_context(closing(window)), plan.procedure)
        with suppress(ParticipantQuitError):
            for done, (row, swapped) in enumerate(zip(order, swaps, strict=True)):
                part = [each for each in parts if each.first <= done][-1]
                for page in filter(None, (part.opening, part.rules)) if done == part.first else ():
                    screens.page(page)
                trial, progress = plan.trial(row, swapped), f"{done + 1} of {len(order)}"
                if trial.phase == "practice":
                    progress = f"practice, {progress}"
                elif plan.procedure.points and part.feedback:
                    progress = f"{points[True]} points, {progress}"
                result = screens.respond(trial, part, progress)
                points[part.feedback] += result.get("points", 0) * (trial.phase != "practice")
                facts = {"trial": done + 1, "phase": trial.phase, "stimulus": trial.stimulus}
                facts |= {"colours_swapped": int(swapped)} if plan.procedure.swaps_colours else {}
                rows.append(who | facts | result | part.facts | trial.extras)
                _record(output, own.stimuli, rows)
                screens.feed_back(trial.scene, part, result)

        if (scored := order[: len(rows)] < len(own.stimuli)).any():
            seen = own.stimuli.take(order[: len(rows)][scored])
            summary = _summary(own.task, pd.DataFrame(rows)[scored], seen)
        if finished := len(rows) == len(order):
            words, earned = _worded(summary), f"You earned {sum(points.values())} points."
            lines = ["Thank you", earned] if plan.procedure.points else ["Thank you"]
            with suppress(ParticipantQuitError):
                screens.page(lines, [list(words.columns), *words.to_numpy().tolist()])
    return Sitting(folder, len(rows), finished, summary)


def _record(output: Output, stimuli: Stimuli, rows: list[dict[str, Any]]) -> None:
    """Put the last row on the disk, before its feedback."""
    line = csv_text(pd.DataFrame(rows[-1:]), header=len(rows) == 1).encode()
    if len(rows) == 1:
        write_stimuli(stimuli, output.draft / STIMULI_FILE)
        (output.draft / RESPONSES_FILE).write_bytes(line)
        output.checkpoint()
        return
    with (output.folder / RESPONSES_FILE).open("ab") as file:
        file.write(line)
        file.flush()
        os.fsync(file.fileno())


def _summary(task: Task[Any], responses: pd.DataFrame, seen: Stimuli) -> pd.DataFrame:
    timed = task.answer.by_votes
    name, rival = ("SPRT (T = 2)", "sprt:2") if timed else ("the precision rule", "precision:35,7")
    lineup = line_up([open_agent(rival)], {"task": task, "trials": seen}, 0)
    (theirs,) = evaluate_all(
        lineup.players, lineup.settings, _RIVAL_EPISODES, Stream(0, "evaluate")
    )
    own_ms = rival_ms = np.nan
    if timed:
        own_ms = np.exp(np.log(responses["rt_ms"].clip(lower=0.1)).mean())
        respondent = Respondent.of(lineup.players[0])
        predictions = observe([respondent], lineup.settings, seen, 0, 200)[0].predictions()
        rival_ms = np.exp(np.log(predictions["rt_ms"]).mean())
    rows = [
        ("you", responses["correct"].mean(), own_ms),
        task.procedure.published,
        (f"{name} on your trials", theirs.accuracy, rival_ms),
    ]
    return pd.DataFrame([tuple(row) for row in rows if row], columns=["who", "accuracy", "rt_ms"])


def _worded(summary: pd.DataFrame) -> pd.DataFrame:
    words = {"": summary["who"], "accuracy": summary["accuracy"].map("{:.0%}".format)}
    if summary["rt_ms"].notna().any():
        words["RT"] = summary["rt_ms"].map("{:,.0f} ms".format).where(summary["rt_ms"].notna(), "")
    return pd.DataFrame(words)
