"""What the fit of a simulated study must show, for that study to count towards its power."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from ballgym.fitting.measures import NOISE, NOTHING, RULE, SIMULATIONS, SURE
from ballgym.fitting.posterior import Posterior
from ballgym.response.density import BY_CONDITION
from ballgym.simulated_people.differences import Difference

_CLAIMS = f"the fit claims a difference, with a probability over {SURE}"


class Criterion(ABC):
    """A test of a fit. As text, it completes the sentence "A study counts if"."""

    @abstractmethod
    def is_met(self, posterior: Posterior) -> bool:
        """Return whether a fit passes the test."""


@dataclass(frozen=True)
class TrueAgentWins(Criterion):
    """The fit tells the true agent from its rival."""

    agent: str

    def __str__(self) -> str:
        return f"the fit gives the true agent a probability over {SURE}"

    def is_met(self, posterior: Posterior) -> bool:
        return posterior.rules().get(self.agent, 0) > SURE


@dataclass(frozen=True)
class ClaimsADifference(Criterion):
    """The fit says that something differs, whatever it blames."""

    is_false_alarm: bool = False

    def __str__(self) -> str:
        if self.is_false_alarm:
            return f"{_CLAIMS}, where none is"
        return f"{_CLAIMS}, whatever it blames, since it has no contrast for this one"

    def is_met(self, posterior: Posterior) -> bool:
        return _claims_a_difference(posterior)


@dataclass(frozen=True)
class NamesTheCause(Criterion):
    """The fit says that something differs, and that this cause is more likely than not."""

    cause: str

    def __str__(self) -> str:
        return f"{_CLAIMS}, and gives the {self.cause} a probability over a half"

    def is_met(self, posterior: Posterior) -> bool:
        explanations = posterior.explanations()
        holds_cause = [self.cause in name.split(" and ") for name in explanations["differs"]]
        is_named = explanations["probability"][holds_cause].sum() > 0.5
        return bool(is_named) and _claims_a_difference(posterior)


@dataclass(frozen=True)
class FindsTheContrast(Criterion):
    """The fit's interval of a difference excludes zero, on the side where the truth is."""

    difference: Difference

    def __str__(self) -> str:
        measure = self.difference.measure
        return f"the 95% interval of the contrast in {measure} is on the true side of 0"

    def is_met(self, posterior: Posterior) -> bool:
        assert self.difference.values is not None
        contrasts = posterior.contrasts()
        of_measure = contrasts[contrasts["measure"] == self.difference.measure]
        pairs = [tuple(conditions) for conditions in of_measure["conditions"]]
        low, high = of_measure["interval"].iloc[pairs.index(self.difference.conditions)]
        first, second = self.difference.values
        return bool(low > 0 if second > first else high < 0)


def criterion_for(difference: Difference) -> Criterion:
    """Return the most specific test that a fit has for this difference."""
    if difference.measure in (NOISE, RULE):
        return NamesTheCause(difference.measure)
    if difference.measure in (SIMULATIONS, *BY_CONDITION):
        return FindsTheContrast(difference)
    return ClaimsADifference()


def _claims_a_difference(posterior: Posterior) -> bool:
    probabilities = posterior.explanations().set_index("differs")["probability"]
    return bool(probabilities[NOTHING] < 1 - SURE)
