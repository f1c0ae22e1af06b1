"""Answers: the ways that labs code yes and no, and the paddle's place."""

import shlex
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints
from ballgym.data.people import People
from ballgym.data.screening import CHOOSE_ROWS, Absences, Screening
from ballgym.errors import InputError
from ballgym.tables.cells import folded, listed
from ballgym.tasks.base import Task

# People are far below chance with such an accuracy, if guessing would give it this rarely.
_FAR_BELOW_CHANCE, _BY_GUESSING = 0.4, 0.001
_YES = "1 1.000 yes y true t ja wahr oui vrai"
_NO = "0 0.000 out no n false f nein falsch non faux"


def _spellings(task: Task[Any]) -> tuple[set[str], set[str]]:
    """How a response file may write yes and no, in lower case."""
    no, yes = map(str.casefold, task.answer.names)
    if (yes, no) in (("in", "miss"), ("yes", "no")):
        return {yes, *_YES.split()}, {no, *_NO.split()}
    if {yes, no} <= task.table.schema.keys():  # Of two things in the scene, neither is a 1.
        return {yes, yes[0]}, {no, no[0]}
    return {yes, "1"}, {no, "0"}


def written(task: Task[Any], says_yes: Ints) -> NDArray[Any]:
    """Answers as a response file holds them: 1 and 0, if that is among their spellings."""
    return says_yes if "1" in _spellings(task)[0] else np.take(task.answer.names, says_yes)


def read_choices(
    rows: Screening, task: Task[Any], labels: tuple[str, str] | None
) -> tuple[Floats, Absences]:
    """1 for yes, 0 for no and NaN for anything else, with the rows that have no answer."""
    says_yes, says_no = ({folded(each)} for each in labels) if labels else _usual_labels(rows, task)
    said = [rows.table.is_among("response", each) for each in (says_yes, says_no)]
    return np.select(said, [1.0, 0.0], np.nan), rows.absent("response", spared=says_yes | says_no)


def check_choices(
    rows: Screening, choices: Floats, task: Task[Any], truth: Bools, labels_known: bool
) -> None:
    """Refuse unknown answers, and labels that seem to mean the opposite of what we assume."""
    no, yes = task.answer.names
    rows.refuse(
        np.isnan(choices),
        "response",
        f"is an unknown response; use {yes}/{no}, name your labels with "
        f"--answers YES,NO, declare a code with --missing, or {CHOOSE_ROWS}",
    )
    said, truth = choices[rows.kept] == 1, truth[rows.kept]
    if not labels_known and _far_below_chance(said, truth):
        labels = rows.table.labels("response")[rows.kept]
        says_yes, says_no = labels[said][0], labels[~said][0]
        raise InputError(
            f'{rows.table.source}: if {says_yes} means "{yes}", these people are far below '
            f"chance ({(said == truth).mean():.0%} right of {len(said):,}). Name its label "
            f"first: --answers {says_no},{says_yes} or --answers {says_yes},{says_no}."
        )


def _far_below_chance(said: Bools, truth: Bools) -> bool:
    """Fisher's exact test, which a mere liking for one answer does not fail."""
    if truth.all() or not truth.any():
        return False
    if (said[truth].mean() + 1 - said[~truth].mean()) / 2 >= _FAR_BELOW_CHANCE:
        return False
    from scipy.stats import fisher_exact  # Slow to load, and seldom needed.

    counts = np.bincount(2 * truth + said, minlength=4).reshape(2, 2)
    return bool(fisher_exact(counts, alternative="less").pvalue < _BY_GUESSING)


def _usual_labels(rows: Screening, task: Task[Any]) -> tuple[set[str], set[str]]:
    def first_in_use(*options: set[str]) -> set[str]:
        in_use = (each for each in options if rows.table.is_among("response", each).any())
        return next(in_use, set())

    yes, no = _spellings(task)
    minus_one = {"-1"} if "0" in no else set()
    # Beside a 0 or a "no", -1 is more likely a code for no answer. And a missing code that is an
    # answer's only spelling, such as 0, was meant for the times.
    return (
        first_in_use(yes - rows.codes, yes),
        first_in_use(no - rows.codes, minus_one - rows.codes, no, minus_one),
    )


def check_paddle_places(rows: Screening, places: Floats, heights: Floats) -> None:
    if not (places[rows.kept] > 1).any():
        rows.refuse(places > 0, "paddle_y", "looks like a share of the box; give px")
    rows.refuse(
        ~((places >= 0) & (places <= heights)),
        "paddle_y",
        "is not a place in the box; give px from its top, or declare a code with --missing",
    )


def one_answer_notes(people: People, header: str = "participant") -> list[str]:
    """Name those who always gave one answer, where someone doing the task would not have."""
    if not people.task.answer.by_votes or people.responses is None:
        return []
    person, names = people.who
    truth = people.task.answer.is_yes(people.stimuli)[people.responses["stimulus_index"]]
    cell = 4 * person + 2 * truth + people.responses["response"].to_numpy(int)
    # By person, right answer and given answer.
    counts = np.bincount(cell, minlength=4 * len(names)).reshape(-1, 2, 2)
    varied = counts.sum(1).all(1)
    # The chance of a person's errors, at the others' rates. With no others, that is guessing.
    others = counts[varied].sum(0) + 1
    chance = ((others / others.sum(1, keepdims=True)) ** counts)[:, [0, 1], [1, 0]].prod(1)
    if not len(odd := names[~varied & counts.sum(2).all(1) & (chance < _BY_GUESSING)]):
        return []
    options = " ".join(f"--where {shlex.quote(f'{header}!={name}')}" for name in odd)
    return [
        f"{listed(odd)} gave the same answer on every trial, which is very unlikely of someone "
        f"doing the task. To leave them out, pass {options}."
    ]
