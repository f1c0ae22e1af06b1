"""A stopping rule of your own: a bound that collapses as the simulations add up.

On the command line it is examples/own_rule.py:Collapsing, wherever an agent or --rule is named.
"""

from dataclasses import dataclass

import ballgym
from ballgym_agents import VoteRule


@dataclass(frozen=True)
class Collapsing(VoteRule):
    start: float = ballgym.parameter(3.0, low=1, high=6)
    slope: float = ballgym.parameter(0.3, low=0, high=1)

    def stop(self, yes, no, n):
        return abs(yes - no) >= self.start - self.slope * n


if __name__ == "__main__":
    rule = Collapsing(start=4, slope=0.5)
    print(ballgym.compare({"collapsing": rule}, episodes=20_000))
    print(ballgym.score(rule, response={"lapse": 0.1}))
    print(ballgym.export(rule, participants=2))
    ballgym.watch(rule, out="collapsing.gif", episodes=1, scale=0.5, overwrite=True)

    # SPRT is fitted beside it, on the same folds. Holding the noise makes the example quick.
    noise = {"position_sd": 10, "heading_kappa": 1000, "drift_kappa": 100_000, "bounce_kappa": 60}
    fit = ballgym.fit(rules=[Collapsing], fixed=noise)
    print(fit)
    fit.file.write("collapsing.toml")
