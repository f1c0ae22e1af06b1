"""A model of the drop task that runs in pymunk, in which the direction of gravity is uncertain.

It needs `pip install pymunk`. To see its paths:

    ballgym watch sprt:2 --task drop --model examples/pymunk_model.py:UnsureGravity
"""

import math
from dataclasses import dataclass

import numpy as np
import pymunk

import ballgym

STEP_S, HORIZON_S = 1 / 60, 12


def world_of(scene):
    """A space that holds the lines of one row of the stimuli, and the body of its ball."""
    space, body = pymunk.Space(), pymunk.Body(mass=1, moment=scene.inertia)
    space.damping, space.iterations, space.collision_slop = scene.damping, 20, 0.8
    ball = pymunk.Circle(body, scene.radius)
    ball.elasticity, ball.friction = scene.elasticity, scene.friction
    space.add(body, ball)
    for x1, y1, x2, y2 in np.array(scene.lines.split(), float).reshape(-1, 4):
        line = pymunk.Segment(space.static_body, (x1, y1), (x2, y2), scene.line_radius)
        line.elasticity = line.friction = 1
        space.add(line)
    return space, body


def gap(x, y, left, top, right, bottom):
    return math.hypot(max(left - x, 0, x - right), max(top - y, 0, y - bottom))


def fall(scene, world, gravity):
    """One rollout: its vote, and where the ball is after each step."""
    space, body = world
    space.gravity, body.position = gravity, (scene.start_x, scene.start_y)
    body.velocity, body.angular_velocity = (0, 0), 0
    left, top, right, bottom = map(float, scene.goal.split())
    path, radius = [body.position], scene.radius
    for _ in range(round(HORIZON_S / STEP_S)):
        space.step(STEP_S)
        x, y = place = body.position
        path.append(place)
        if y + radius > top and gap(x, y, left, top, right, bottom) < radius:
            return 1, path
        if y + radius > scene.floor_y:
            return -1, path
    return 0, path


@dataclass(frozen=True)
class UnsureGravity(ballgym.Model):
    """Each simulation has gravity of its own, which leans a little to one side."""

    lean_sd: float = ballgym.parameter(0.03, low=0, high=0.3)

    def sample(self, stimuli, n, rng):
        votes, paths = [], []
        for scene in stimuli.itertuples():
            leans, world = rng.normal(0, self.lean_sd, n), world_of(scene)
            runs = [fall(scene, world, (lean * scene.gravity, scene.gravity)) for lean in leans]
            votes.append([vote for vote, _ in runs])
            paths.append([path for _, path in runs])
        seconds = [[(len(path) - 1) * STEP_S for path in row] for row in paths]
        return ballgym.Samples(vote=votes, duration_s=seconds, paths=paths)


if __name__ == "__main__":
    scenes = ballgym.draw_stimuli(6, task="drop")
    print(ballgym.simulate(scenes, 50, model=UnsureGravity())[["true_outcome", "p_yes"]])
