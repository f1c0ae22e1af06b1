"""A study as people sit it: with practice, control trials, keys and pages of text."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ballgym.arrays import Bools, Ints
from ballgym.data.response_file import FORMAT_VERSION
from ballgym.experiments import instructions
from ballgym.experiments.answering import answer_method
from ballgym.experiments.blocks import TrialBlock, plain_block
from ballgym.experiments.schedule import AnswerKeys, Schedule, SittingPart, Trial
from ballgym.experiments.study import Study
from ballgym.physics.streams import Stream
from ballgym.tasks.scene import KEYS, Choice, Procedure, Scene
from ballgym.tasks.stimuli import Stimuli

_SCORED_BETWEEN_CONTROLS = 6


class _TrialSource(NamedTuple):
    phase: str
    stimuli: Stimuli
    row: int


class StudyPlan:
    """Every trial that anyone may get, and each person's schedule of them.

    The trials are numbered in rows: first the study's stimuli, then the practice, and then the
    control trials.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self.procedure = study.task.procedure
        self.method = answer_method(study.task)

        phases = {"test": study.stimuli}
        if study.practice:
            design = next(iter(study.task.designs.values()))
            phases["practice"] = design.episodes(Stream(0, "train"), 0, study.practice)
        if self.procedure.controls is not None:
            phases["control"] = self.procedure.controls
        self._sources = [
            _TrialSource(phase, stimuli, row)
            for phase, stimuli in phases.items()
            for row in range(len(stimuli))
        ]
        self._extras = study.extras.reindex(range(len(self._sources))).to_dict("index")

    def trial(self, row: int, swapped: bool = False) -> Trial:
        """Return the trial of a row, with the colours of the answers `swapped` if need be."""
        task = self.study.task
        source = self._sources[row]
        stimulus = source.stimuli.take([source.row])
        if source.phase == "test":
            name = str(stimulus.stimulus[0])
        else:
            name = f"{source.phase}-{source.row + 1}"
        scene = task.scene(stimulus)
        lowest_right, highest_right = task.answer.target(stimulus)
        return Trial(
            stimulus=name,
            phase=source.phase,
            scene=_with_colours_swapped(scene, *task.answer.choices) if swapped else scene,
            lowest_right=float(lowest_right[0]),
            highest_right=float(highest_right[0]),
            extras=self._extras[row],
            swapped=swapped,
        )

    def schedule(self, person: int) -> Schedule:
        """Return the sitting of the person with this number, from 0."""
        generator = np.random.default_rng([self.study.seed, person, 1])
        rows, block_numbers = self._sequence(person, generator)
        keys = AnswerKeys(*KEYS)
        if self.study.swaps_keys(person):
            keys = AnswerKeys(no=keys.yes, yes=keys.no)
        return Schedule(
            rows=rows,
            swapped=self._colour_swaps(person, rows, block_numbers, generator),
            parts=self._parts(person, block_numbers),
            keys=keys,
            prompt=self.method.prompt(keys),
        )

    def _sequence(self, person: int, generator: np.random.Generator) -> tuple[Ints, Ints]:
        """Return the row of each of a person's trials, and its block, which is 0 in practice."""
        scored = self.study.scored_trials(person)
        first_practice = len(self.study.stimuli)
        first_control = first_practice + self.study.practice
        practice = np.arange(first_practice, first_control)
        controls = np.arange(first_control, len(self._sources))

        # The controls are spread over the scored trials. Each belongs to the block before it.
        count = len(scored.stimulus)
        gap = max(_SCORED_BETWEEN_CONTROLS, count // max(len(controls), 1))
        places = np.arange(gap, count + 1, gap)[: len(controls)]
        controls = generator.permutation(controls)[: len(places)]
        rows = np.insert(scored.stimulus, places, controls)
        block_numbers = np.insert(scored.block, places, scored.block[places - 1])
        return np.append(practice, rows), np.append(np.zeros_like(practice), block_numbers)

    def _colour_swaps(
        self, person: int, rows: Ints, block_numbers: Ints, generator: np.random.Generator
    ) -> Bools:
        """Choose half of each block's scored trials, and half of all the other trials."""
        swapped = np.zeros(len(rows), bool)
        if not self.procedure.swaps_colours:
            return swapped
        is_scored = rows < len(self.study.stimuli)
        groups = np.where(is_scored, block_numbers, 0)
        for group in np.unique(groups):
            members = generator.permutation(np.flatnonzero(groups == group))
            # In a group of odd size, the trial left over is swapped for every second person.
            start = (person + group) % 2
            swapped[members[start::2]] = True
        return swapped

    def _parts(self, person: int, block_numbers: Ints) -> list[SittingPart]:
        practice = self.study.practice
        parts = []
        if practice:
            block = plain_block(self.procedure)
            opening = instructions.practice_opening(self._procedure_in(block), practice)
            parts.append(self._part(block, None, first=0, opening=opening, rules=[]))

        blocks = self.study.blocks_of(person)
        for number, block in enumerate(blocks, 1):
            if number > 1:
                opening = instructions.between_blocks(number - 1, len(blocks))
            elif practice:
                opening = instructions.after_practice(len(block_numbers) - practice)
            else:
                opening = list(self._procedure_in(block).instructions)
            rules = instructions.block_rules(self.procedure, blocks, number)
            first = int(np.argmax(block_numbers == number))
            parts.append(self._part(block, number, first, opening, rules))
        return parts

    def _procedure_in(self, block: TrialBlock) -> Procedure:
        return self.procedure.within(block.deadline_s)

    def _part(
        self,
        block: TrialBlock,
        number: int | None,
        first: int,
        opening: list[str],
        rules: list[str],
    ) -> SittingPart:
        procedure = self._procedure_in(block)
        return SittingPart(
            first=first,
            opening=opening,
            reminder=list(procedure.instructions),
            rules=rules,
            deadline_s=block.deadline_s,
            points=procedure.points,
            feedback=block.feedback,
            facts=self._facts(block, number),
        )

    def _facts(self, block: TrialBlock, number: int | None) -> dict[str, Any]:
        """Return what each row of a block records. Every row of a study has the same columns."""
        study = self.study
        facts: dict[str, Any] = {}
        if study.conditions:
            facts["block"] = number
            facts["condition"] = block.condition
            facts["condition_number"] = (
                None if block.condition is None else study.conditions.index(block.condition) + 1
            )
        facts["task"] = study.task.name
        facts["format_version"] = FORMAT_VERSION
        deadlines = [self.procedure.deadline_s, *(other.deadline_s for other in study.blocks)]
        if self.method.is_timed and any(deadlines):
            deadline_s = block.deadline_s
            facts["deadline_ms"] = None if deadline_s is None else round(1000 * deadline_s, 3)
        return facts


def _with_colours_swapped(scene: Scene, no: Choice, yes: Choice) -> Scene:
    opposite = {no.colour: yes.colour, yes.colour: no.colour}
    rectangles = tuple(
        shape._replace(colour=opposite.get(shape.colour, shape.colour))
        for shape in scene.rectangles
    )
    segments = tuple(
        shape._replace(colour=opposite.get(shape.colour, shape.colour)) for shape in scene.segments
    )
    return replace(scene, rectangles=rectangles, segments=segments)
