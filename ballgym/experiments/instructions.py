"""The pages of text before the practice and each block. A page is a heading and then its lines."""

from collections.abc import Sequence
from dataclasses import replace

from ballgym.experiments.blocks import TrialBlock
from ballgym.tasks.scene import Procedure


def practice_opening(procedure: Procedure, practice_trials: int) -> list[str]:
    """Return the task's instructions, and how many trials are practice."""
    if practice_trials == 1:
        return [*procedure.instructions, "The first trial is practice."]
    return [*procedure.instructions, f"The first {practice_trials} trials are practice."]


def after_practice(trials_left: int) -> list[str]:
    """Return the page between the practice and the first block."""
    if trials_left == 1:
        return ["That was the practice", "The next trial counts."]
    return ["That was the practice", f"The next {trials_left} trials count."]


def between_blocks(finished: int, total: int) -> list[str]:
    """Return the page of the pause between two blocks."""
    return ["Take a break", f"You have finished block {finished} of {total}."]


def block_rules(procedure: Procedure, blocks: Sequence[TrialBlock], number: int) -> list[str]:
    """Return the rules of a person's block with this number, from 1, or no page if it has none."""
    block = blocks[number - 1]
    # The block's text may name its deadline and points, just as the task's instructions may.
    in_block = replace(procedure, instructions=(block.instructions,)).within(block.deadline_s)
    lines = [text.strip() for text in in_block.instructions if text]

    # Once any block has a deadline of its own, each block states the one that holds in it.
    if any(other.deadline_s != procedure.deadline_s for other in blocks):
        if block.deadline_s is None:
            lines.append("There is no time limit.")
        else:
            lines.append(f"You now have {block.deadline_s:g} s for each answer.")
        if in_block.points is not None:
            lines.append(f"Points run out after {in_block.points.slow_s:g} s.")
    if not block.feedback:
        lines.append("You will not be told whether you were right.")

    if not lines:
        return []
    heading = f"Block {number} of {len(blocks)}" if len(blocks) > 1 else "Instructions"
    return [heading, *lines]
