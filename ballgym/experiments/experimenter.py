"""Taking one person through their schedule in a window, and recording each answer."""

import os
from typing import Any

import pandas as pd

from ballgym.data.folders import RESPONSES_FILE, STIMULI_FILE
from ballgym.experiments.plan import StudyPlan
from ballgym.experiments.schedule import SittingPart, Trial
from ballgym.experiments.screens import Screens
from ballgym.output import Output
from ballgym.stimulus_file import write_stimuli
from ballgym.tables.writing import csv_text


class Experimenter:
    """Runs the sitting of the participant who has the list `group`.

    Attributes:
        records: The row of data of each trial so far.
    """

    def __init__(
        self, plan: StudyPlan, participant: str, group: int, screens: Screens, output: Output
    ) -> None:
        self._plan = plan
        self._who = {"participant": participant, "group": group}
        self._screens = screens
        self._output = output
        self._points = 0
        # The running total must not give away how a block without feedback went.
        self._points_shown = 0
        self.schedule = plan.schedule(group)
        self.records: list[dict[str, Any]] = []

    @property
    def finished(self) -> bool:
        return len(self.records) == len(self.schedule.rows)

    def run_trials(self) -> None:
        """Run every trial. `ParticipantQuitError` is raised if the person leaves."""
        schedule = self.schedule
        for index, row in enumerate(schedule.rows):
            part = schedule.part_at(index)
            if index == part.first:
                self._show_page(part.opening)
                self._show_page(part.rules)
            trial = self._plan.trial(row, bool(schedule.swapped[index]))
            self._screens.start_trial(trial.scene, self._progress(trial, part))
            answer = self._plan.method.collect(self._screens, trial, part, schedule)
            self._record(trial, part, answer)
            self._add_points(trial, part, answer.get("points", 0))
            verdict = self._verdict(part, answer)
            self._screens.feed_back(verdict, bool(answer["correct"]), reveals=part.feedback)

    def thank(self, summary: pd.DataFrame) -> None:
        """Show the last page, with a table whose cells are text."""
        lines = ["Thank you"]
        if self._plan.procedure.points:
            lines.append(f"You earned {self._points} points.")
        self._screens.page(lines, [list(summary.columns), *summary.to_numpy().tolist()])

    def _show_page(self, lines: list[str]) -> None:
        keys = self.schedule.keys
        filled = [line.replace("{no}", keys.no).replace("{yes}", keys.yes) for line in lines]
        if filled:
            self._screens.page(filled)

    def _progress(self, trial: Trial, part: SittingPart) -> str:
        place = f"{len(self.records) + 1} of {len(self.schedule.rows)}"
        if trial.phase == "practice":
            return f"practice, {place}"
        if part.points and part.feedback:
            return f"{self._points_shown} points, {place}"
        return place

    def _add_points(self, trial: Trial, part: SittingPart, points: int) -> None:
        if trial.phase == "practice":
            return
        self._points += points
        if part.feedback:
            self._points_shown += points

    def _verdict(self, part: SittingPart, answer: dict[str, Any]) -> str:
        """Return the words of the feedback. Without feedback, people hear only of being late."""
        wrong, right, too_slow = self._plan.procedure.verdicts
        is_late = answer.get("response") == "timeout"
        if not part.feedback:
            return too_slow if is_late else ""
        words = right if answer["correct"] else wrong
        if is_late:
            words = too_slow
        return f"{words} {answer['points']} points." if part.points else words

    def _record(self, trial: Trial, part: SittingPart, answer: dict[str, Any]) -> None:
        """Put a trial's row on the disk at once, so that a crash or a kill loses nothing."""
        record: dict[str, Any] = {
            **self._who,
            "trial": len(self.records) + 1,
            "phase": trial.phase,
            "stimulus": trial.stimulus,
        }
        if self._plan.procedure.swaps_colours:
            record["colours_swapped"] = int(trial.swapped)
        record |= answer | part.facts | trial.extras

        is_first = not self.records
        text = csv_text(pd.DataFrame([record]), header=is_first).encode()
        if is_first:
            write_stimuli(self._plan.study.stimuli, self._output.draft / STIMULI_FILE)
            (self._output.draft / RESPONSES_FILE).write_bytes(text)
            self._output.checkpoint()
        else:
            with (self._output.folder / RESPONSES_FILE).open("ab") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
        self.records.append(record)
