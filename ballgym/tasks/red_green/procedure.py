"""The procedure of Smith et al. (2017)."""

import numpy as np

from ballgym.tasks.procedure import Points, Procedure, Published
from ballgym.tasks.red_green import smith2017

_POINTS = Points(most=100, fast_s=0.3, slow_s=2.0, wrong=-10)


def procedure() -> Procedure:
    instructions = (
        "Red or green?",
        "Press space, and a ball moves among black walls, bouncing off them.",
        "After a moment it freezes. Which colour will it touch first?",
        "Press {yes} for red, or {no} for green, as soon as it has frozen.",
        f"A right answer earns up to {_POINTS.most} points: the sooner, the more.",
        f"A wrong one loses {-_POINTS.wrong}. You have {smith2017.DEADLINE_S} seconds.",
    )
    return Procedure(
        instructions=instructions,
        deadline_s=smith2017.DEADLINE_S,
        points=_POINTS,
        previews=False,
        traces=False,
        swaps_colours=True,
        length=120,
        published=_published(),
    )


def _published() -> Published:
    people = smith2017.people()
    trials = people.responses
    assert trials is not None
    rows, responses = trials["stimulus_index"].to_numpy(), trials["response"].to_numpy()
    accuracy = people.task.is_right(people.stimuli, rows, responses).mean()
    rt_ms = np.exp(np.log(trials["rt_ms"].to_numpy()).mean())
    return Published("the 2017 participants", float(accuracy), float(rt_ms))
