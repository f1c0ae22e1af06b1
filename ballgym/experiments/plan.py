"""A study as one person sits it: with practice, controls and pages of text."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ballgym.arrays import Bools, Ints
from ballgym.data.answers import written
from ballgym.data.response_file import FORMAT_VERSION
from ballgym.experiments.study import Block, Study
from ballgym.physics.streams import Stream
from ballgym.tasks.scene import KEYS, Points, Scene

_SCORED_BETWEEN_CONTROLS = 6


class Trial(NamedTuple):
    """`right` holds the lowest and the highest right response, where 1 is yes and 0 is no."""

    stimulus: str
    phase: str
    scene: Scene
    right: tuple[float, float]
    extras: dict[Any, Any]
    codes: list[Any] | None
    prompt: str
    swapped: bool


class Part(NamedTuple):
    """The practice or a block, from trial `first` on. Each of its rows of data gets the `facts`.

    `opening` and `rules` are the pages before it. After a reload, they are `reminder` and `rules`.
    """

    first: int
    opening: list[str]
    reminder: Sequence[str]
    rules: list[str]
    deadline_s: float | None
    points: Points | None
    feedback: bool
    facts: dict[str, Any]


class Plan:
    """Every trial that anyone may get, in rows: the study's stimuli, practice, and controls."""

    def __init__(self, study: Study) -> None:
        task = study.task
        self.study, self.procedure = study, task.procedure
        self.choices = task.answer.choices
        self.codes = written(task, np.arange(2)).tolist() if task.answer.by_votes else None
        """What the response file holds for no and for yes, or None if the answer is a place."""
        design, count = next(iter(task.designs.values())), study.practice
        practice = design.episodes(Stream(0, "train"), 0, count) if count else None
        phases = {"test": study.stimuli, "practice": practice, "control": self.procedure.controls}
        self._rows = [(n, own, row) for n, own in phases.items() if own for row in range(len(own))]
        self._extras = study.extras.reindex(range(len(self._rows))).to_dict("index")

    def trial(self, row: int, swapped: bool = False) -> Trial:
        (phase, stimuli, own), task = self._rows[row], self.study.task
        one = stimuli.take([own])
        name = str(one.stimulus[0]) if phase == "test" else f"{phase}-{own + 1}"
        scene, ((low,), (high,)) = task.scene(one), task.answer.target(one)
        if swapped:
            no, yes = (choice.colour for choice in self.choices)
            other = {no: yes, yes: no}
            shapes: list[Any] = [
                tuple(each._replace(colour=other.get(each.colour, each.colour)) for each in kind)
                for kind in (scene.rectangles, scene.segments)
            ]
            scene = replace(scene, rectangles=shapes[0], segments=shapes[1])
        right, prompt = (float(low), float(high)), self.prompt(KEYS)
        return Trial(name, phase, scene, right, self._extras[row], self.codes, prompt, swapped)

    def schedule(self, person: int) -> tuple[Ints, Bools, list[Part]]:
        """One person's rows, whether the colours are swapped in each, and the sitting's parts.

        Half of each block's scored trials are swapped, and half of the other trials.
        """
        study, generator = self.study, np.random.default_rng([self.study.seed, person, 1])
        scored, block, *_ = study.scored_trials(person)
        unscored = np.arange(len(study.stimuli), len(self._rows))
        practice, controls = np.split(unscored, [study.practice])
        gap = max(_SCORED_BETWEEN_CONTROLS, len(scored) // max(len(controls), 1))
        places = np.arange(gap, len(scored) + 1, gap)[: len(controls)]
        controls = generator.permutation(controls)[: len(places)]
        rows = np.r_[practice, np.insert(scored, places, controls)]
        block = np.r_[0 * practice, np.insert(block, places, block[places - 1])]
        swaps, kinds = np.zeros(len(rows), bool), block * (rows < len(study.stimuli))
        for kind in np.unique(kinds) if self.procedure.swaps_colours else ():
            own = np.flatnonzero(kinds == kind)
            swaps[generator.permutation(own)[(person + kind) % 2 :: 2]] = True
        return rows, swaps, [self._part(person, block, int(each)) for each in np.unique(block)]

    def _part(self, person: int, numbers: Ints, number: int) -> Part:
        """`numbers` has each trial's block. 0 is the practice, under the task's own procedure."""
        procedure, blocks = self.procedure, self.study.blocks_of(person)
        first, practice = int(np.argmax(numbers == number)), self.study.practice
        block = blocks[number - 1] if number else Block(None, "", 0, procedure.deadline_s, True)
        own, deadline_s = procedure.within(block.deadline_s), block.deadline_s
        opening, rules = list(own.instructions), []
        if number == 0:
            opening.append(f"The first {_trials(practice, 'is', 'are')} practice.")
        elif number > 1:
            opening = ["Take a break", f"You have finished block {number - 1} of {len(blocks)}."]
        elif practice:
            counted = _trials(len(numbers) - practice, "counts", "count")
            opening = ["That was the practice", f"The next {counted}."]
        if block.instructions:
            rules.append(block.instructions.strip())
        if number and any(each.deadline_s != procedure.deadline_s for each in blocks):
            limit = deadline_s and f"You now have {deadline_s:g} s for each answer."
            rules.append(limit or "There is no time limit.")
            rules += [f"Points run out after {own.points.slow_s:g} s."] if own.points else []
        if not block.feedback:
            rules.append("You will not be told whether you were right.")
        if rules:
            rules.insert(0, f"Block {number} of {len(blocks)}" if blocks[1:] else "Instructions")

        facts: dict[str, Any] = {"task": self.study.task.name, "format_version": FORMAT_VERSION}
        if self.codes and (procedure.deadline_s or any(b.deadline_s for b in self.study.blocks)):
            facts["deadline_ms"] = deadline_s and round(1000 * deadline_s, 3)
        if blocks[0].condition is not None:
            facts = {"block": number or None, "condition": block.condition} | facts
        return Part(
            first, opening, own.instructions, rules, deadline_s, own.points, block.feedback, facts
        )

    def prompt(self, keys: Sequence[str]) -> str:
        """What is shown while an answer is awaited, with the keys in their order on a keyboard."""
        labels = self.procedure.labels or [choice.name for choice in self.choices]
        meanings = [f"{key}: {label}" for key, label in zip(keys, labels, strict=False)]
        return "   ".join([self.procedure.prompt, *sorted(meanings, reverse=True)]).strip()


def _trials(count: int, singular: str, plural: str) -> str:
    return f"{count} trials {plural}" if count > 1 else f"trial {singular}"
