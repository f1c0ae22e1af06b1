"""A study says who sees what, in which blocks. It comes from a TOML file, or from options."""

import math
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.arrays import Floats, Ints
from ballgym.envs.settings import TrialsLike
from ballgym.errors import InputError, check_choice, check_count, naming
from ballgym.experiments.blocks import MOST_TRIALS, TrialBlock, read_blocks
from ballgym.experiments.counterbalancing import PathRing, swaps_keys, williams_square
from ballgym.experiments.study_file import combined_settings, read_consent
from ballgym.experiments.study_stimuli import extra_columns, load_study_stimuli
from ballgym.files import read_toml
from ballgym.stimulus_file import StimuliLike
from ballgym.tasks.base import Task
from ballgym.tasks.registry import TaskLike
from ballgym.tasks.stimuli import Stimuli

_ORDERS = ("counterbalanced", "fixed", "between")
_PRACTICE_TRIALS = 7
_MOST_PRACTICE_TRIALS = 100


class ScoredTrials(NamedTuple):
    """One person's scored trials, in order. Each array has shape (trials,).

    Attributes:
        stimulus: The row of the trial's stimulus.
        block: The place of its block in this person's sitting, from 1.
        deadline_s: Its deadline, which is infinite if it has none.
    """

    stimulus: Ints
    block: Ints
    condition: NDArray[Any]
    deadline_s: Floats


@dataclass(frozen=True)
class Study:
    """The stimuli and blocks of an experiment. Its methods take a person's number, from 0.

    Attributes:
        extras: The stimulus file's further columns, with a row for each stimulus.
        paths: For each path of the ball, the rows of its stimuli. A person gets one of them.
        order: "counterbalanced", "fixed", or "between" if each person gets a single block.
        practice: The number of practice trials.
        consent: The paragraphs of the consent text. With none, no consent is asked.
    """

    task: Task[Any]
    stimuli: Stimuli
    extras: pd.DataFrame
    paths: list[Ints]
    blocks: list[TrialBlock]
    order: str
    practice: int
    consent: list[str]
    seed: int

    @cached_property
    def orders(self) -> list[list[int]]:
        """The sequences of blocks that people get in turn, as indices into `blocks`."""
        indices = list(range(len(self.blocks)))
        if self.order == "between":
            return [[index] for index in indices]
        if self.order == "fixed":
            return [indices]
        return williams_square(len(indices))

    @property
    def conditions(self) -> list[str]:
        """The names of the conditions, each once, in the order of the study file."""
        names = [block.condition for block in self.blocks if block.condition is not None]
        return list(dict.fromkeys(names))

    @property
    def most_trials(self) -> int:
        """The most scored trials that one person gets."""
        return max(sum(self.blocks[index].trials for index in order) for order in self.orders)

    def blocks_of(self, person: int) -> list[TrialBlock]:
        """Return a person's blocks, in the order in which they come."""
        return [self.blocks[index] for index in self._order_of(person)]

    def swaps_keys(self, person: int) -> bool:
        """Return whether the keys for yes and for no change places for this person."""
        return swaps_keys(person, len(self.orders), between_people=self.order == "between")

    def scored_trials(self, person: int) -> ScoredTrials:
        """Return a person's scored trials, which are shuffled within each block."""
        rows_of_block = self._stimuli_by_block(person)
        generator = np.random.default_rng([self.seed, person])
        rows = [generator.permutation(rows_of_block[index]) for index in self._order_of(person)]

        blocks = self.blocks_of(person)
        sizes = [block.trials for block in blocks]
        conditions = np.array([block.condition for block in blocks], object)
        deadlines = [block.deadline_s or math.inf for block in blocks]
        return ScoredTrials(
            stimulus=np.concatenate(rows),
            block=np.repeat(np.arange(1, len(blocks) + 1), sizes),
            condition=np.repeat(conditions, sizes),
            deadline_s=np.repeat(deadlines, sizes),
        )

    def _order_of(self, person: int) -> list[int]:
        return self.orders[person % len(self.orders)]

    def _stimuli_by_block(self, person: int) -> dict[int, Ints]:
        """Return the rows of a person's stimuli, under the index of each of their blocks."""
        indices = sorted(self._order_of(person))
        sizes = [self.blocks[index].trials for index in indices]
        if self.order == "between":
            # The nth person of each condition gets the same stimuli.
            stretches = self._ring.stretches(person // len(self.orders), sizes, orders=1)
        else:
            stretches = self._ring.stretches(person, sizes, len(self.orders))
        return dict(zip(indices, stretches, strict=True))

    @cached_property
    def _ring(self) -> PathRing:
        lowest_right, _ = self.task.answer.target(self.stimuli)
        return PathRing(self.paths, is_yes=lowest_right == 1, seed=self.seed)


def load_study(
    study: str | PathLike[str] | None = None,
    stimuli: StimuliLike | None = None,
    *,
    trials: TrialsLike | None = None,
    task: TaskLike | None = None,
    consent: str | PathLike[str] | None = None,
    length: int | None = None,
    practice: int | None = None,
    seed: int = 0,
) -> Study:
    """Return the study of a file, of the options of `experiment` and `play`, or of both."""
    check_count("seed", seed, 0)
    if length is not None:
        length = check_count("length", length, 1, MOST_TRIALS)
    options = {
        "stimuli": stimuli,
        "trials": trials,
        "consent": consent,
        "length": length,
        "practice": practice,
    }
    given = {name: value for name, value in options.items() if value is not None}
    if study is None:
        return _build_study(given, task, seed)
    if not isinstance(study, str | PathLike) or not Path(study).is_file():
        raise InputError(f"study is {str(study)[:80]!r}; give the path of a TOML file.")
    document = read_toml(Path(study))
    with naming(study):
        settings = combined_settings(document, Path(study).parent, given)
        return _build_study(settings, task, seed)


def _build_study(settings: dict[str, Any], named_task: TaskLike | None, seed: int) -> Study:
    task, stimuli = load_study_stimuli(settings, named_task, seed)
    order = check_choice("order", settings.get("order", "counterbalanced"), _ORDERS)
    practice = settings.get("practice", _PRACTICE_TRIALS)
    if settings.get("repeat_paths"):  # Each stimulus then counts as a path of its own.
        paths = [np.array([row]) for row in range(len(stimuli))]
    else:
        paths = task.trajectories(stimuli)
    return Study(
        task=task,
        stimuli=stimuli,
        extras=extra_columns(settings, task, stimuli),
        paths=paths,
        blocks=read_blocks(settings, task.procedure, len(paths)),
        order=order,
        practice=check_count("practice", practice, 0, _MOST_PRACTICE_TRIALS),
        consent=read_consent(Path(settings["consent"])) if "consent" in settings else [],
        seed=seed,
    )
