"""The population from which the people of a simulated two-choice study are drawn."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from ballgym.errors import InputError, check_choice
from ballgym.response.group import Group
from ballgym.response.model import Response
from ballgym.scoring.behaviour import ChoiceBehaviour, observe_choices
from ballgym.simulated_people.participants import NO_CONDITION, Participants
from ballgym.simulated_people.variation import Variation, Vary
from ballgym.tables.cells import folded

_LEAST_GRADIENT = 1e-5
_SHORTEST_MS = 0.1


class Sample(NamedTuple):
    """Some simulated people.

    Attributes:
        trials: The plan of their trials, with the answers.
        truth: Each person's true values, with a row for each of their conditions.
    """

    trials: pd.DataFrame
    truth: pd.DataFrame


@dataclass(frozen=True)
class Population:
    """What people do in all the conditions of a study, as one behaviour.

    Attributes:
        rule_values: For each of the behaviour's policies, the values of its rule that were varied.
        varied: The parameters of the response model that the user gave an SD.
    """

    behaviour: ChoiceBehaviour
    rule_values: list[dict[str, Any]]
    varied: tuple[str, ...]

    @classmethod
    def of(cls, participants: Participants, vary: Vary, seed: int) -> "Population":
        """Work out what each condition's agent does, and how its people differ."""
        variation = Variation.of(vary, participants)
        stimuli = participants.study.stimuli
        behaviours = {}
        rule_values = []
        for condition, respondent in participants.respondents.items():
            settings = participants.settings[condition]
            mixture, combinations = variation.mix_rules(respondent, condition, settings)
            (behaviours[condition],) = observe_choices([mixture], settings, stimuli, seed)
            rule_values += combinations
        joined = replace(
            next(iter(behaviours.values())),
            chances=[policy for behaviour in behaviours.values() for policy in behaviour.chances],
            response=variation.add_sds(_joined_response(behaviours)),
        )
        return cls(joined, rule_values, tuple(variation.sds))

    def answer(self, plan: pd.DataFrame, generator: np.random.Generator) -> Sample:
        """Draw new people, who answer a plan's trials. A time-out's response and RT are NaN."""
        trials = self.behaviour.trials(plan)
        group = self.behaviour.group(trials).newcomers(trials.people, generator)
        answers = group.draw(trials, generator)
        answers["rt_ms"] = answers["rt_ms"].round(1).clip(lower=_SHORTEST_MS)
        if self.varied:
            self._refuse_idle_parameters(group, plan, answers)
        is_late = answers["rt_ms"] > plan["deadline_ms"]
        for column in ("response", "rt_ms"):
            answers[column] = answers[column].mask(is_late)

        truth = group.by_person(trials)
        strategy = group.estimate.weights.argmax(axis=0)[truth["person"]]
        policy = self.behaviour.matched_policies().policies[strategy, truth["condition_index"]]
        rule_values = pd.DataFrame(self.rule_values).take(policy).reset_index(drop=True)
        return Sample(plan.join(answers), truth.join(rule_values))

    def _refuse_idle_parameters(
        self, group: Group, plan: pd.DataFrame, answers: pd.DataFrame
    ) -> None:
        """Refuse to vary a parameter on which the likelihood of no trial depends."""
        answered = plan.assign(response=answers["response"], seconds=answers["rt_ms"] / 1000)
        process = group.estimate.process
        trials = self.behaviour.trials(answered)
        gradients = process.log_likelihood(trials, group.estimate.values(0)).gradient
        for name, gradient in zip(process.names, gradients.T, strict=True):
            if name in self.varied and abs(gradient).max() < _LEAST_GRADIENT:
                raise InputError(
                    f"vary has {name}, which is 0 or plays no part in these trials, so people "
                    "cannot differ in it; give it a value, as with --lapse, or leave it out."
                )


def _joined_response(behaviours: Mapping[str, ChoiceBehaviour]) -> Response:
    """Return one response model for all the conditions, with shares over all their policies."""
    if NO_CONDITION in behaviours:
        return behaviours[NO_CONDITION].response.pooled
    responses = {
        name: _in_condition(behaviour.whole, name) for name, behaviour in behaviours.items()
    }
    # Each condition's people follow its own policies, and have no share in the others'.
    shares = block_diag(*(np.array(response.shares or [1.0]) for response in responses.values()))
    first = next(iter(responses.values()))
    between_people: dict[str, Any] = {"sd": first.sd, "correlations": first.correlations}
    conditions = {
        name: replace(response, shares=row.tolist(), **between_people)
        for (name, response), row in zip(responses.items(), shares, strict=True)
    }
    # Nothing else is shared, or what one condition leaves open would take another's value.
    return Response(
        **between_people, centres=first.centres, condition="condition", conditions=conditions
    )


def _in_condition(response: Response, condition: str) -> Response:
    """Return a response model's values in one of the study's conditions, if it has conditions."""
    if not response.conditions:
        return response
    labels = {folded(label): label for label in response.conditions}
    check_choice("a model's condition", folded(condition), labels)
    return response.in_condition(labels[folded(condition)])
