"""The rule `margin`, which weighs a simulation by how far inside or outside the hole it lands."""

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.envs.actions import ANSWER_NO, ANSWER_YES, SIMULATE
from ballgym.envs.evidence import VotesAndLandings
from ballgym_agents.view_rules import Assessment, ConfidenceRule


class Margin(ConfidenceRule):
    """Answers yes if the mean landing is inside the hole, once its score is far enough from zero.

    The score is the number of simulations times the margin of their mean, which is how far that
    lies inside the hole's nearer edge, in px. Outside the hole the margin is negative.
    """

    observation = "samples"

    def __repr__(self) -> str:
        return "margin"

    def assess(self, by_scene: Floats) -> Assessment:
        counts, scores = self._scores(by_scene[:, 0])
        return Assessment(
            simulations=counts,
            confidence=abs(scores),
            answer=np.where(scores > 0, ANSWER_YES, ANSWER_NO),
            next_simulation=np.full(len(scores), SIMULATE),
        )

    def _scores(self, by_scene: Floats) -> tuple[Ints, Floats]:
        """Return each scene's number of simulations, and its score."""
        evidence = VotesAndLandings(self.task.answer)
        counts = evidence.count_simulations(by_scene)
        return counts, counts * evidence.read_landings(by_scene).margin


class SceneMargin(Margin):
    """Simulates the scene with the highest score, and picks it once it leads the next by enough.

    A scene that has not been simulated scores zero, so a miss sends the rule on to a fresh one.
    """

    def assess(self, by_scene: Floats) -> Assessment:
        counts, scores = self._scores(by_scene)
        leader = scores.argmax(axis=1)
        runner_up_score, best_score = np.sort(scores, axis=1)[:, -2:].T
        return Assessment(
            simulations=counts.sum(axis=1),
            confidence=best_score - runner_up_score,
            answer=self.action_that_picks(leader),
            next_simulation=leader,
        )
