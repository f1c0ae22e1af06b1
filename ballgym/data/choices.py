"""Responses that choose between two answers: how labs write them, and what can be wrong."""

import shlex
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats
from ballgym.data.screening import CHOOSE_ROWS, Screening
from ballgym.errors import InputError
from ballgym.tables.cells import listed
from ballgym.tasks.base import Task

_WORDS_FOR_YES = {"1", "1.000", "yes", "y", "true", "t", "ja", "wahr", "oui", "vrai"}
_WORDS_FOR_NO = {"0", "0.000", "out", "no", "n", "false", "f", "nein", "falsch", "non", "faux"}

_FAR_BELOW_CHANCE = 0.4
_P_VALUE = 0.001


class Spellings(NamedTuple):
    """The ways in which a response file writes each answer, folded."""

    yes: set[str]
    no: set[str]


def known_spellings(task: Task[Any]) -> Spellings:
    """Return the spellings that need no `--answers`."""
    no, yes = (name.casefold() for name in task.answer.names)
    if (yes, no) in (("in", "miss"), ("yes", "no")):
        return Spellings({yes, *_WORDS_FOR_YES}, {no, *_WORDS_FOR_NO})
    if yes in task.table.schema and no in task.table.schema:
        # Of two things in the scene, such as two goals, neither is evidently the 1.
        return Spellings({yes, yes[0]}, {no, no[0]})
    return Spellings({yes, "1"}, {no, "0"})


def spellings_in_use(rows: Screening, task: Task[Any]) -> Spellings:
    """Return those of the known spellings that are answers in this file."""

    def first_in_use(*options: set[str]) -> set[str]:
        for spellings in options:
            if rows.table.is_among("response", spellings).any():
                return spellings
        return set()

    yes, no = known_spellings(task)
    codes = rows.missing_codes
    minus_one = {"-1"} if "0" in no else set()
    # Beside a 0 or a "no", -1 is more likely a code for no answer. And a missing code that is an
    # answer's only spelling, such as 0, was meant for the times.
    return Spellings(
        yes=first_in_use(yes - codes, yes),
        no=first_in_use(no - codes, minus_one - codes, no, minus_one),
    )


def refuse_unknown_choices(rows: Screening, task: Task[Any], choices: Floats) -> None:
    """Refuse a response that is neither answer, which is NaN in `choices`."""
    no, yes = task.answer.names
    rows.refuse(
        np.isnan(choices),
        "response",
        f"is an unknown response; use {yes}/{no}, name your labels with "
        f"--answers YES,NO, declare a code with --missing, or {CHOOSE_ROWS}",
    )


def refuse_reversed_labels(rows: Screening, task: Task[Any], choices: Floats, truth: Bools) -> None:
    """Refuse labels that seem to mean the opposite of what we take them for."""
    says_yes = choices[rows.kept] == 1
    truth = truth[rows.kept]
    if not _is_far_below_chance(says_yes, truth):
        return
    labels = rows.table.labels("response")[rows.kept]
    yes_label = labels[says_yes][0]
    no_label = labels[~says_yes][0]
    _, yes = task.answer.names
    accuracy = (says_yes == truth).mean()
    raise InputError(
        f'{rows.table.source}: if {yes_label} means "{yes}", these people are far below '
        f"chance ({accuracy:.0%} right of {len(truth):,}). Name its label "
        f"first: --answers {no_label},{yes_label} or --answers {yes_label},{no_label}."
    )


def _is_far_below_chance(says_yes: Bools, truth: Bools) -> bool:
    """Judge by balanced accuracy and Fisher's exact test, which a mere bias does not fail."""
    if truth.all() or not truth.any():
        return False
    hit_rate = says_yes[truth].mean()
    false_alarm_rate = says_yes[~truth].mean()
    balanced_accuracy = (hit_rate + 1 - false_alarm_rate) / 2
    if balanced_accuracy >= _FAR_BELOW_CHANCE:
        return False
    from scipy.stats import fisher_exact  # Slow to load, and seldom needed.

    counts = np.bincount(2 * truth + says_yes, minlength=4).reshape(2, 2)
    return bool(fisher_exact(counts, alternative="less").pvalue < _P_VALUE)


def one_answer_notes(responses: pd.DataFrame, truth: Bools, header: str) -> list[str]:
    """Return a note on the people who always gave one answer, if that is very unlikely.

    Args:
        truth: Whether yes is right, for each of the responses.
        header: The user's header for the participants.
    """
    person, names = pd.factorize(responses["participant"])
    says_yes = responses["response"].to_numpy(int)
    # The counts of trials, by person, right answer and given answer.
    cell = 4 * person + 2 * truth + says_yes
    counts = np.bincount(cell, minlength=4 * len(names)).reshape(-1, 2, 2)
    gave_both_answers = counts.sum(axis=1).all(axis=1)
    saw_both_kinds = counts.sum(axis=2).all(axis=1)

    # The others' error rates, by Laplace's rule. With no others, they are those of guessing.
    pooled = counts[gave_both_answers].sum(axis=0) + 1
    rates = pooled / pooled.sum(axis=1, keepdims=True)
    p_false_alarms = rates[0, 1] ** counts[:, 0, 1]
    p_misses = rates[1, 0] ** counts[:, 1, 0]
    is_unlikely = p_false_alarms * p_misses < _P_VALUE

    suspects = names[~gave_both_answers & saw_both_kinds & is_unlikely]
    if len(suspects) == 0:
        return []
    options = " ".join("--where " + shlex.quote(f"{header}!={name}") for name in suspects)
    return [
        f"{listed(suspects)} gave the same answer on every trial, which is very unlikely of "
        f"someone doing the task. To leave them out, pass {options}."
    ]
