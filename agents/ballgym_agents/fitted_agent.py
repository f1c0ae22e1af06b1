"""A model file as an agent."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from ballgym.arrays import Floats
from ballgym.envs.settings import Settings
from ballgym.errors import InputError, check_number, naming
from ballgym.evaluation.policies import mix, sample_categorical
from ballgym.tasks.model_file import ModelFile, load_model
from ballgym.tasks.registry import DEFAULT_TASK, get_task
from ballgym_agents.fitted import rule_from_table


class FittedAgent:
    """A model file as an agent. If it holds several policies, each episode follows one of them."""

    observation = "evidence"
    reads_any_observation = True
    scenes = 1
    aim = False

    def __init__(self, file: ModelFile, name: str = "the fitted model") -> None:
        self.name = name
        self.file = file
        self.model = load_model(file)
        with naming(name):
            self.task = get_task(file.task) if file.task else None
            self.shares = _read_shares(file)
            tie = get_task(file.task or DEFAULT_TASK).answer.tie
            self.rules = [rule_from_table(table, tie) for table in file.policies or [file.policy]]
        self._generator = np.random.default_rng(0)
        self._episode_draws = np.zeros(0)

    def __repr__(self) -> str:
        return self.name

    def for_settings(self, settings: Settings) -> "FittedAgent":
        """Return a copy whose rules know their task and their cap."""
        known = copy(self)
        known.rules = [rule.for_settings(settings) for rule in self.rules]
        return known

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Floats]:
        """Return the actions, and as the state the draws that chose each episode's policy.

        With no `episode_start`, an episode is taken to start where it shows no simulation.
        """
        batch = np.asarray(observation)
        observations = np.atleast_2d(batch)
        if episode_start is None:
            episode_start = self.rules[0].simulations_in(observations) == 0
        previous = self._episode_draws if state is None else state
        draws = self._generator.random(len(observations))
        if len(previous) == len(draws):
            draws = np.where(episode_start, draws, previous)
        self._episode_draws = draws

        by_policy = [rule.action_probabilities(observations) for rule in self.rules]
        probabilities = mix(by_policy, self.shares, draws)
        actions = sample_categorical(probabilities, self._generator.random(len(draws)))
        return actions.reshape(batch.shape[:-1]), draws


def _read_shares(file: ModelFile) -> tuple[float, ...]:
    """Return the share of people who follow each of the file's policies."""
    shares = file.response.get("shares", ())
    if not isinstance(shares, list | tuple) or len(shares) != len(file.policies):
        raise InputError("[response] needs one of shares for each of the [[policies]].")
    checked = tuple(check_number("a share", share, 0, 1) for share in shares)
    if checked and sum(checked) == 0:
        raise InputError("shares are all 0; give some policy a share of the people.")
    return checked or (1.0,)


def rules_of(agent: object) -> Sequence[Any]:
    """Return the rules that a model file's people follow, or else the agent alone."""
    return agent.rules if isinstance(agent, FittedAgent) else [agent]
