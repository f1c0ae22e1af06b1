"""What a red/green stimulus looks like."""

from ballgym.physics.samples import NO, YES
from ballgym.physics.walls import FIRST_WALL
from ballgym.tasks.red_green.stimuli import RedGreenStimuli
from ballgym.tasks.scene import Rectangle, Scene

# A dark red and Okabe and Ito's bluish green, which stay apart under colour blindness.
RED_COLOUR, GREEN_COLOUR = (200, 30, 20), (0, 158, 115)


def red_green_scene(stimulus: RedGreenStimuli) -> Scene:
    """One stimulus. A path that does not lead to its `outcome` is drawn only up to the freeze."""
    red, green, *walls = stimulus.rectangles[0, : FIRST_WALL + stimulus.wall_counts[0]].tolist()
    leads_there = stimulus.arrival.vote[0] == (YES if stimulus.ends_in_red[0] else NO)
    return Scene(
        width=float(stimulus.width[0]),
        height=float(stimulus.height[0]),
        radius=float(stimulus.radius[0]),
        speed=float(stimulus.speed[0]),
        path=stimulus.corners(0) if leads_there else stimulus.corners(0, stimulus.visible_s[0]),
        visible_px=float(stimulus.freeze.length[0]),
        rectangles=(
            Rectangle(*red)._replace(colour=RED_COLOUR),
            Rectangle(*green)._replace(colour=GREEN_COLOUR),
            *(Rectangle(*wall) for wall in walls),
        ),
    )
