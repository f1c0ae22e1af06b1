"""A model of your own, in plain NumPy: a simulation that ignores bounces.

On the command line it is --model examples/own_model.py:NoBounces.
"""

from dataclasses import dataclass

import numpy as np

import ballgym


@dataclass(frozen=True)
class NoBounces(ballgym.Model):
    """The ball flies on in a noisy straight line, and slides along any side that it meets."""

    position_sd: float = ballgym.parameter(40.0, low=5, high=300)
    heading_sd_deg: float = ballgym.parameter(5.0, low=0, high=40)

    def sample(self, stimuli, n, rng):
        # Each array has a row for each stimulus, and so broadcasts over the n samples.
        ball = {name: column.to_numpy()[:, None] for name, column in stimuli.items()}
        heading = np.radians(ball["heading_deg"])
        seen_px = ball["speed"] * ball["visible_s"]
        x = ball["start_x"] + seen_px * np.cos(heading)
        y = ball["start_y"] + seen_px * np.sin(heading)

        shape = (len(stimuli), n)
        heading = heading + np.radians(self.heading_sd_deg) * rng.standard_normal(shape)
        distance = abs(x - ball["wall_x"]) / np.maximum(abs(np.cos(heading)), 0.1)
        end_y = y + distance * np.sin(heading) + self.position_sd * rng.standard_normal(shape)
        return ballgym.Samples(
            end_y=end_y.clip(0, ball["height"]), duration_s=distance / ball["speed"]
        )


if __name__ == "__main__":
    model = NoBounces()
    run = ballgym.train("runs/no_bounces", model=model, steps=300_000, overwrite=True)
    print(ballgym.compare([run], episodes=20_000))  # The run remembers its model.
    print(ballgym.score("optimal", model=model))

    fit = ballgym.fit(model=NoBounces, rules=["sprt"])
    print(fit)

    # Noisy physics is fitted beside it, on the same folds.
    for rival, measures in fit.rivals.items():
        print(rival, {name: round(measure.value, 2) for name, measure in measures.items()})
