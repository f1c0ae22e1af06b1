"""A two-choice task of your own: will a thrown ball clear a fence?

On the command line it is --task examples/own_task.py:Fence.
"""

from dataclasses import dataclass

import gymnasium
import numpy as np

import ballgym

WIDTH = 900
GROUND = 600
START_X = 40
GRAVITY = 500
SEEN_S = 0.3


def height_at(x, speed, angle_deg):
    """Return how far above the ground the ball is at `x`, and when it gets there."""
    angle = np.radians(angle_deg)
    seconds = (x - START_X) / (speed * np.cos(angle))
    height = speed * np.sin(angle) * seconds - GRAVITY * seconds**2 / 2
    return height, seconds


@dataclass(frozen=True)
class NoisyThrow(ballgym.Model):
    """Each simulation misjudges the throw's speed and angle."""

    speed_sd: float = ballgym.parameter(0.05, low=0.01, high=0.3)
    angle_sd_deg: float = ballgym.parameter(3.0, low=0.5, high=10)

    def sample(self, stimuli, n, rng):
        # Each array has a row for each stimulus, and so broadcasts over the n samples.
        throw = {name: column.to_numpy()[:, None] for name, column in stimuli.items()}
        speed = throw["speed"] * rng.lognormal(0, self.speed_sd, (len(stimuli), n))
        angle = throw["angle_deg"] + rng.normal(0, self.angle_sd_deg, (len(stimuli), n))
        height, seconds = height_at(throw["fence_x"], speed, angle.clip(0, 85))
        return ballgym.Samples(vote=height > throw["fence_height"], duration_s=seconds)


@ballgym.register_task
class Fence(ballgym.ChoiceTask):
    name = "fence"
    env_id = "mylab/Fence-v0"
    question = "Will the ball clear the fence?"
    yes = "over"
    no = "short"
    columns = ("speed", "angle_deg", "fence_x", "fence_height")
    default_model = NoisyThrow()

    def draw_stimuli(self, n, rng):
        speed = rng.uniform(640, 720, n)
        angle = rng.uniform(42, 52, n)
        fence_x = rng.uniform(350, 600, n)
        # The fence is placed last, around the true path, so the throw says nothing of the answer.
        ball_height, _ = height_at(fence_x, speed, angle)
        height = ball_height + rng.choice([-60, -20, 20, 60], n)
        return {"speed": speed, "angle_deg": angle, "fence_x": fence_x, "fence_height": height}

    def truth(self, stimuli):
        height, _ = height_at(stimuli.fence_x, stimuli.speed, stimuli.angle_deg)
        return height > stimuli.fence_height

    def observe(self, stimuli):
        """A far fence is harder, and an agent may know that. It never sees the fence's height."""
        return {"distance": (stimuli.fence_x - 475) / 125}

    def scene(self, stimulus):
        speed = stimulus.speed.item()
        fence_x = stimulus.fence_x.item()
        fence_top = GROUND - stimulus.fence_height.item()
        # A ball that clears the fence flies on a little.
        last_x = fence_x + 80 if self.truth(stimulus).item() else fence_x
        x = np.linspace(START_X, last_x, 60)
        height, _ = height_at(x, speed, stimulus.angle_deg.item())
        return ballgym.Scene(
            width=WIDTH,
            height=GROUND,
            path=np.column_stack([x, GROUND - height]),
            speed=speed,
            visible_px=speed * SEEN_S,
            rectangles=(ballgym.Rectangle(fence_x, fence_top, fence_x + 8, GROUND),),
        )


if __name__ == "__main__":
    ballgym.check_task(Fence)

    env = gymnasium.make("mylab/Fence-v0")
    env.reset(seed=0)
    observation, *_ = env.step(0)
    print(dict(zip(env.unwrapped.observation_names, observation.tolist(), strict=True)))

    envs = gymnasium.make_vec("mylab/Fence-v0", 64)
    observations, _ = envs.reset(seed=0)
    print(observations.shape)

    print(ballgym.compare(task="fence", episodes=20_000))
    ballgym.watch("sprt:3", task="fence", out="fence.gif", episodes=1, overwrite=True)
