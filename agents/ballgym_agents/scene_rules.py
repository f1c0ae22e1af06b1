"""The simple rules on the votes of several scenes: fixed-N and the two forms of MSPRT."""

import numpy as np

from ballgym.arrays import Floats, Ints
from ballgym.envs.evidence import VoteEvidence, Votes
from ballgym.envs.settings import Settings
from ballgym_agents.scene_model import SceneModel
from ballgym_agents.view_rules import Assessment, ConfidenceRule, ViewRule


def read_scene_votes(rule: ViewRule, by_scene: Floats) -> Votes:
    """Return the votes on each scene, as arrays that are indexed [env, scene]."""
    return VoteEvidence(rule.task.answer).read(by_scene)


class FixedPerScene(ConfidenceRule):
    """Simulates the scenes in turn, `count` times each, and picks the largest lead of yes."""

    def __init__(self, settings: Settings, count: int) -> None:
        super().__init__(settings)
        self.count = count
        self.threshold = count * settings.scenes

    def __repr__(self) -> str:
        return f"fixed:{self.count}"

    def assess(self, by_scene: Floats) -> Assessment:
        votes = read_scene_votes(self, by_scene)
        simulations = votes.simulations.sum(axis=1)
        return Assessment(
            simulations=simulations,
            confidence=simulations.astype(float),
            answer=self.action_that_picks((votes.yes - votes.no).argmax(axis=1)),
            next_simulation=simulations % self.scenes,
        )


class MSPRT(ConfidenceRule):
    """The multi-hypothesis SPRT. It simulates the scenes in turn, and picks the most probable.

    Its confidence is that scene's posterior probability.
    """

    def __init__(self, settings: Settings, model: SceneModel) -> None:
        super().__init__(settings)
        self.model = model

    def __repr__(self) -> str:
        return "msprt"

    def assess(self, by_scene: Floats) -> Assessment:
        votes = read_scene_votes(self, by_scene)
        simulations = votes.simulations.sum(axis=1)
        states = self.model.locate(votes)
        posterior = self.model.posterior(states)
        best = posterior.argmax(axis=1)
        return Assessment(
            simulations=simulations,
            confidence=posterior[np.arange(len(best)), best],
            answer=self.action_that_picks(best),
            next_simulation=self.next_scene(simulations, states, posterior),
        )

    def next_scene(self, simulations: Ints, states: Ints, posterior: Floats) -> Ints:
        """Return the scene to simulate next, in each env."""
        return simulations % self.scenes


class ActiveMSPRT(MSPRT):
    """MSPRT that simulates the scene whose vote has the most mutual information with the answer."""

    def __repr__(self) -> str:
        return "msprt:active"

    def next_scene(self, simulations: Ints, states: Ints, posterior: Floats) -> Ints:
        scene: Ints = self.model.information(states, posterior).argmax(axis=1)
        return scene
