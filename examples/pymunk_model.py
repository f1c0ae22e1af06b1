"""A model of the drop task that runs in pymunk, in which the direction of gravity is uncertain.

It needs `pip install pymunk`. To see its paths:

    ballgym watch sprt:2 --task drop --model examples/pymunk_model.py:UnsureGravity
"""

import math
from dataclasses import dataclass

import numpy as np
import pymunk

import ballgym

STEP_S = 1 / 60
HORIZON_S = 12
YES = 1
NO = -1
UNDECIDED = 0


def world_of(scene):
    """Return a space with the lines of one row of the stimuli, and the body of its ball."""
    space = pymunk.Space()
    space.damping = scene.damping
    space.iterations = 20
    space.collision_slop = 0.8
    body = pymunk.Body(mass=1, moment=scene.inertia)
    ball = pymunk.Circle(body, scene.radius)
    ball.elasticity = scene.elasticity
    ball.friction = scene.friction
    space.add(body, ball)
    for x1, y1, x2, y2 in np.array(scene.lines.split(), float).reshape(-1, 4):
        line = pymunk.Segment(space.static_body, (x1, y1), (x2, y2), scene.line_radius)
        line.elasticity = line.friction = 1
        space.add(line)
    return space, body


def gap(x, y, left, top, right, bottom):
    """Return the distance from a point to a rectangle."""
    return math.hypot(max(left - x, 0, x - right), max(top - y, 0, y - bottom))


def fall(scene, world, gravity):
    """Return one rollout's vote, and where the ball is at first and after each step."""
    space, body = world
    space.gravity = gravity
    body.position = (scene.start_x, scene.start_y)
    body.velocity = (0, 0)
    body.angular_velocity = 0
    left, top, right, bottom = map(float, scene.goal.split())
    radius = scene.radius
    path = [body.position]
    for _ in range(round(HORIZON_S / STEP_S)):
        space.step(STEP_S)
        position = body.position
        path.append(position)
        x, y = position
        if y + radius > top and gap(x, y, left, top, right, bottom) < radius:
            return YES, path
        if y + radius > scene.floor_y:
            return NO, path
    return UNDECIDED, path


@dataclass(frozen=True)
class UnsureGravity(ballgym.Model):
    """Each simulation has gravity of its own, which leans a little to one side."""

    lean_sd: float = ballgym.parameter(0.03, low=0, high=0.3)

    def sample(self, stimuli, n, rng):
        votes = []
        paths = []
        for scene in stimuli.itertuples():
            world = world_of(scene)
            leans = rng.normal(0, self.lean_sd, n)
            runs = [fall(scene, world, (lean * scene.gravity, scene.gravity)) for lean in leans]
            votes.append([vote for vote, _ in runs])
            paths.append([path for _, path in runs])
        seconds = [[(len(path) - 1) * STEP_S for path in row] for row in paths]
        return ballgym.Samples(vote=votes, duration_s=seconds, paths=paths)


if __name__ == "__main__":
    scenes = ballgym.draw_stimuli(6, task="drop")
    print(ballgym.simulate(scenes, 50, model=UnsureGravity())[["true_outcome", "p_yes"]])
