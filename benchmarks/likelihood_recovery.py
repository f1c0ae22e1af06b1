"""Does the likelihood find the rules that made the data? Simulated studies of the hole task."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

import ballgym
from ballgym.parameters import field_values
from ballgym_agents import VoteRule
from benchmarks.common import describe_machine, table

STUDIES = 5
PEOPLE = 12
RESPONSE = {"beta_ms": [400, 80, 30], "rt_noise": 0.3, "lapse": 0.05}
SPEEDS = {"base_ms": 0.3, "simulation_ms": 0.3}
STIMULI = ballgym.load_people().stimuli
HALF = STIMULI.take(np.flatnonzero(STIMULI.group_index % 2 == 0))


@dataclass(frozen=True)
class Collapsing(VoteRule):
    start: int = ballgym.parameter(4, low=2, high=5)
    end: int = ballgym.parameter(8, low=4, high=12)

    def stop(self, yes, no, n):
        return abs(yes - no) >= self.start * (1 - n / self.end)


def diffusing(seed):
    """Return the trials of random walks, whose drift follows the log odds of a vote."""
    generator = np.random.default_rng(seed)
    votes = ballgym.simulate(HALF, 2000)
    log_odds = np.log((votes["p_in"] + 0.01) / (1.01 - votes["p_in"])).to_numpy()
    gain, bound, delay = generator.lognormal(np.log([0.8, 0.8, 500]), 0.2, (PEOPLE, 3)).T[..., None]
    place, steps = np.zeros((2, PEOPLE, len(HALF)))
    while (abs(place) < bound).any():
        going = abs(place) < bound
        place += going * (gain * log_odds / 1000 + generator.normal(0, 1000**-0.5, place.shape))
        steps += going
    columns = {
        "participant": np.repeat([f"simulated-{number}" for number in range(PEOPLE)], len(HALF)),
        "stimulus": np.tile(HALF.stimulus, PEOPLE),
        "response": (place > 0).astype(int).ravel(),
        "rt_ms": (steps + delay + generator.uniform(-100, 100, place.shape)).ravel(),
    }
    return pd.DataFrame(columns)


def confusion():
    """Print which process best predicts each process's data, with the noise known."""
    makers = {"sprt": "sprt:2", "fixed": "fixed:3", "Collapsing": Collapsing(), "diffusion": None}
    noise = field_values(ballgym.InternalModel())
    rows = []
    for truth, agent in makers.items():
        wins = Counter()
        for seed in range(STUDIES):
            options = {"participants": PEOPLE, "response": RESPONSE, "vary": SPEEDS, "seed": seed}
            trials = ballgym.export(agent, HALF, **options).responses if agent else diffusing(seed)
            fit = ballgym.fit(trials, HALF, rules=["sprt", "fixed", Collapsing], fixed=noise)
            wins[max(makers, key=lambda name: fit.rivals[name]["log_likelihood"].value)] += 1
        rows.append([truth, *(wins[name] for name in makers)])
    table(["made by", *makers], rows)


if __name__ == "__main__":
    describe_machine()
    confusion()
