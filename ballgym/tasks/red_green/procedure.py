"""The procedure of Smith et al. (2017)."""

from ballgym.tasks.procedure import Points, Procedure, Published

DEADLINE_S = 2.5
_POINTS = Points(most=100, fast_s=0.3, slow_s=2.0, wrong=-10)


def procedure() -> Procedure:
    instructions = (
        "Red or green?",
        "Press space, and a ball moves among black walls, bouncing off them.",
        "After a moment it freezes. Some balls do not move at all.",
        "Which colour will the ball touch first? If you cannot tell, guess.",
        "Press {yes} for red, or {no} for green, as soon as it has frozen.",
        f"A right answer earns up to {_POINTS.most} points: the sooner, the more.",
        f"A wrong one loses {-_POINTS.wrong}. You have {DEADLINE_S} seconds.",
    )
    return Procedure(
        instructions=instructions,
        deadline_s=DEADLINE_S,
        points=_POINTS,
        previews=False,
        traces=False,
        swaps_colours=True,
        length=120,
        published=Published("the 2017 participants", 0.639, 391),
    )
