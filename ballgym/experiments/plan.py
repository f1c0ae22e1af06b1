"""What people are shown, and in what order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ballgym.arrays import Bools, Ints
from ballgym.data.answers import written
from ballgym.data.response_file import FORMAT_VERSION
from ballgym.envs.settings import TrialsLike, load_trials
from ballgym.errors import check_count
from ballgym.papers.datasets import datasets, load_people
from ballgym.physics.streams import Stream
from ballgym.tasks.base import ChoiceTask, Task
from ballgym.tasks.procedure import KEYS
from ballgym.tasks.registry import TaskLike
from ballgym.tasks.scene import Choice, Scene
from ballgym.tasks.stimuli import Stimuli

PRACTICE_TRIALS = 7
_FRESH_TRIALS, _MOST_PRACTICE, _LONGEST = 48, 100, 10_000
_SCORED_BETWEEN_CONTROLS = 6


class Trial(NamedTuple):
    """`right` holds the lowest and the highest right response, where 1 is yes and 0 is no."""

    stimulus: str
    phase: str
    scene: Scene
    right: tuple[float, float]
    codes: list[Any] | None
    prompt: str
    swapped: bool = False

    def with_colours_swapped(self, no: Choice, yes: Choice) -> "Trial":
        other = {no.colour: yes.colour, yes.colour: no.colour}
        shapes = (r._replace(colour=other.get(r.colour, r.colour)) for r in self.scene.rectangles)
        return self._replace(scene=replace(self.scene, rectangles=tuple(shapes)), swapped=True)


class Plan:
    """Every trial that anyone may get, in rows: the scored `stimuli`, practice, and controls."""

    def __init__(
        self, task: Task[Any], stimuli: Stimuli, length: int | None, practice: int
    ) -> None:
        self.task, self.procedure = task, task.procedure
        self.choices = task.answer.choices if isinstance(task, ChoiceTask) else None
        self.codes = written(task, np.arange(2)).tolist() if isinstance(task, ChoiceTask) else None
        """What the response file holds for no and for yes, or None if the answer is a place."""
        self._practice = check_count("practice", practice, 0, _MOST_PRACTICE)
        design = next(iter(task.designs.values()))
        unscored = {
            "practice": design.episodes(Stream(0, "train"), 0, practice) if practice else None,
            "control": self.procedure.controls,
        }
        self.stimuli = stimuli.without(task.procedure.unseen)
        self._rows = [
            (phase, part, row)
            for phase, part in ({"test": self.stimuli} | unscored).items()
            if part is not None
            for row in range(len(part))
        ]
        self._trajectories = task.trajectories(self.stimuli)
        length = self.procedure.length if length is None else length
        most = _LONGEST if length is None else check_count("length", length, 1, _LONGEST)
        self.scored = min(most, len(self._trajectories))

    def trial(self, row: int, swapped: bool = False) -> Trial:
        phase, part, own = self._rows[row]
        one = part.take([own])
        name = str(one.stimulus[0]) if phase == "test" else f"{phase}-{own + 1}"
        low, high = self.task.answer.target(one)
        right = float(low[0]), float(high[0])
        trial = Trial(name, phase, self.task.scene(one), right, self.codes, self.prompt(KEYS))
        return trial.with_colours_swapped(*self.choices) if swapped and self.choices else trial

    def schedule(self, group: int, generator: np.random.Generator) -> tuple[Ints, Bools]:
        """One person's rows, and whether the colours are swapped in each.

        Practice comes first. Then comes one stimulus of each trajectory, in a random order and with
        controls among them. The groups take each trajectory's stimuli in turn, as a Latin square.
        Half of the scored trials are swapped, and half of the others.
        """
        square = [own[(turn + group) % len(own)] for turn, own in enumerate(self._trajectories)]
        scored = generator.permutation(square)[: self.scored]
        practice, controls = np.split(
            np.arange(len(self.stimuli), len(self._rows)), [self._practice]
        )
        gap = max(_SCORED_BETWEEN_CONTROLS, len(scored) // max(len(controls), 1))
        places = np.arange(gap, len(scored) + 1, gap)[: len(controls)]
        mixed = np.insert(scored, places, generator.permutation(controls)[: len(places)])
        order = np.concatenate([practice, mixed])
        swaps = np.zeros(len(order), bool)
        for part in (order < len(self.stimuli), order >= len(self.stimuli)):
            swaps[part] = generator.permutation((np.arange(part.sum()) + group) % 2)
        return order, swaps & self.procedure.swaps_colours

    def prompt(self, keys: Sequence[str]) -> str:
        """What is shown while an answer is awaited, with the keys in their order on a keyboard."""
        labels = self.procedure.labels or [choice.name for choice in self.choices or ()]
        meanings = [f"{key}: {label}" for key, label in zip(keys, labels, strict=False)]
        return "   ".join([self.procedure.prompt, *sorted(meanings, reverse=True)]).strip()

    def pages(self, trials: int) -> dict[int, list[str]]:
        """The pages of text in a sitting, each under the number of trials that come before it."""
        instructions, practice = list(self.procedure.instructions), self._practice
        if not practice:
            return {0: instructions}
        first = f"first {practice} trials are" if practice > 1 else "first trial is"
        rest = trials - practice
        counted = f"next {rest} trials count" if rest > 1 else "next trial counts"
        return {
            0: [*instructions, f"The {first} practice."],
            practice: ["That was the practice", f"The {counted}."],
        }

    @property
    def facts(self) -> dict[str, Any]:
        """What every row of the data says of the procedure."""
        deadline_s = self.procedure.deadline_s
        deadline = {"deadline_ms": 1000 * deadline_s} if self.codes and deadline_s else {}
        return deadline | {"task": self.task.name, "format_version": FORMAT_VERSION}


def stimuli_to_show(
    task: TaskLike | None, trials: TrialsLike | None, length: int | None, seed: int
) -> tuple[Task[Any], Stimuli]:
    """The given stimuli, fresh ones from a given design, or else those of the task's own data."""
    own, source = load_trials(trials, task)
    stream = Stream(check_count("seed", seed, 0), "evaluate")
    if trials is None and datasets(own):
        return own, load_people(task=own).stimuli
    if isinstance(source, Stimuli):
        return own, source
    count = _FRESH_TRIALS if length is None else check_count("length", length, 1, _LONGEST)
    fresh = source.episodes(stream, 0, count)
    return own, fresh.named(np.array([f"seed{seed}-{name}" for name in fresh.stimulus]))
