"""Making an agent ready to play under an env's settings."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax

from ballgym.arrays import Floats, Ints
from ballgym.envs.settings import Settings
from ballgym.evaluation.player import Agent, Player
from ballgym.evaluation.policies import ActionProbabilities
from ballgym_agents.built_in import FixedN
from ballgym_agents.fitted_agent import FittedAgent
from ballgym_agents.networks import Network, SampledAims
from ballgym_agents.rules import Rule
from ballgym_agents.runs import SHIFT
from ballgym_agents.sb3_checks import is_from_sb3
from ballgym_agents.scene_rules import FixedPerScene
from ballgym_agents.spaces import view_for
from ballgym_agents.view_rules import ViewRule


def make_player(name: str, agent: Agent, settings: Settings, *, stochastic: bool = False) -> Player:
    """Return the agent as a player, or refuse it if it was not made for these settings."""
    if isinstance(agent, FixedN) and settings.scenes > 1:
        agent = FixedPerScene(settings, agent.count)
    view = view_for(name, agent, settings)
    if isinstance(agent, ViewRule):
        return Player(name, agent.up_to(settings.max_simulations), view)
    if isinstance(agent, Rule):
        rule = agent.for_settings(settings)
        return Player(name, rule, view, _policies_of([rule]))
    if isinstance(agent, FittedAgent):
        mixture = agent.for_settings(settings)
        rules = mixture.rules
        playing = rules[0] if len(rules) == 1 else mixture
        return Player(name, playing, view, _policies_of(rules), mixture.shares)
    if isinstance(agent, Network) and agent.aim:
        aiming = SampledAims(agent) if stochastic else agent  # It has no action probabilities.
        return Player(name, aiming, view, stochastic=stochastic)
    if isinstance(agent, Network):
        policy = partial(_network_probabilities, agent, stochastic)
        return Player(name, agent, view, (policy,), stochastic=stochastic)
    if stochastic and is_from_sb3(agent):
        # A loaded model must play as its zip does: DQN is greedy, and the others undo the shift.
        if hasattr(agent, "q_net"):
            return Player(name, agent, view)
        if getattr(agent, SHIFT, 0):
            policy = partial(_probabilities_as_trained, agent, view.scenes)
            return Player(name, agent, view, (policy,), stochastic=True)
    return Player(name, agent, view, stochastic=stochastic)


def _policies_of(rules: Sequence[Rule]) -> tuple[ActionProbabilities, ...]:
    """Return each rule's policy, or none if a rule draws random numbers and can only be run."""
    if any(rule.tosses_coins() for rule in rules):
        return ()
    return tuple(rule.chances for rule in rules)


def _network_probabilities(
    network: Network, stochastic: bool, observations: Floats, simulations: Ints
) -> Floats:
    return network.action_chances(observations, stochastic)


def _probabilities_as_trained(
    model: Any, scenes: int, observations: Floats, simulations: Ints
) -> Floats:
    """Return an SB3 model's action probabilities, without the shift that tuned its greedy play."""
    inputs, _ = model.policy.obs_to_tensor(observations)
    distribution = model.policy.get_distribution(inputs).distribution
    logits = np.array(distribution.logits.detach().cpu().numpy(), float)
    logits[:, :scenes] -= getattr(model, SHIFT)  # These are the actions that simulate.
    return softmax(logits, axis=1)
