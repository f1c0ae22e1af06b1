"""Letting simulated people answer a study's trials, for each kind of answer."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
import pandas as pd

from ballgym.data.answers import written
from ballgym.scoring.behaviour import observe_places
from ballgym.simulated_people.participants import Participants
from ballgym.simulated_people.population import Population, Sample
from ballgym.simulated_people.variation import Vary
from ballgym.tasks.answers import Answer, ChoiceAnswer, PlaceAnswer


class Answering(ABC):
    """How simulated people give one kind of answer.

    Attributes:
        is_timed: Whether their answers have times, and so a response model that can vary.
    """

    is_timed: ClassVar[bool]

    @abstractmethod
    def answer(
        self, participants: Participants, plan: pd.DataFrame, vary: Vary, seed: int
    ) -> Sample:
        """Return the plan with its answers as a response file spells them, and people's values."""


class Choosing(Answering):
    """People press one of two keys, at a time that the response model gives."""

    is_timed = True

    def answer(
        self, participants: Participants, plan: pd.DataFrame, vary: Vary, seed: int
    ) -> Sample:
        population = Population.of(participants, vary, seed)
        trials, truth = population.answer(plan, np.random.default_rng(seed))
        is_late = trials["response"].isna()
        responses = written(participants.study.task, trials["response"].fillna(0).to_numpy(int))
        if is_late.any():
            responses = np.where(is_late, "timeout", responses.astype(object))
        trials["response"] = responses

        condition_index = truth.pop("condition_index")
        if participants.conditions:
            truth.insert(1, participants.column, np.array(participants.conditions)[condition_index])
        return Sample(trials, truth)


class Placing(Answering):
    """People play an episode of their condition's agent, and place the paddle with motor noise."""

    is_timed = False

    def answer(
        self, participants: Participants, plan: pd.DataFrame, vary: Vary, seed: int
    ) -> Sample:
        stimuli = participants.study.stimuli
        stimulus = plan["stimulus_index"].to_numpy()
        showing = plan.groupby("stimulus_index").cumcount().to_numpy()
        repeats = max(int(showing.max()) + 1, 2)
        aimed = np.zeros(len(plan))
        motor_sd = np.zeros(len(plan))
        simulations = np.zeros(len(plan), int)
        for index, (condition, respondent) in enumerate(participants.respondents.items()):
            settings = participants.settings[condition]
            (behaviour,) = observe_places([respondent], settings, stimuli, seed, repeats)
            # The nth showing of a stimulus gets the agent's nth episode of it.
            by_stimulus = np.argsort(behaviour.stimulus, kind="stable").reshape(len(stimuli), -1)
            rows = plan["condition_index"].to_numpy() == index
            episodes = behaviour.episodes[by_stimulus[stimulus[rows], showing[rows]]]
            aimed[rows] = episodes["response"]
            simulations[rows] = episodes["simulations"]
            motor_sd[rows] = respondent.response.motor_sd

        paddle_y = np.random.default_rng(seed).normal(aimed, motor_sd)
        extent = participants.study.task.answer.extent(stimuli)[stimulus]
        paddle_y = paddle_y.clip(0, extent).round(1)
        trials = plan.assign(deadline_ms=np.inf, paddle_y=paddle_y, simulations=simulations)
        return Sample(trials, pd.DataFrame({"person": plan["person"].unique()}))


_KINDS: dict[type[Answer], Answering] = {ChoiceAnswer: Choosing(), PlaceAnswer: Placing()}


def answering(answer: Answer) -> Answering:
    """Return how simulated people give this kind of answer."""
    return _KINDS[type(answer)]
