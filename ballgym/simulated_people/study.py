"""A study that is run on simulated people, and fitted as `fit` would fit it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ballgym.data.people import People
from ballgym.errors import InputError
from ballgym.fitting.candidates import Candidate, choose_candidates
from ballgym.fitting.families import RuleLike, family_of
from ballgym.fitting.measures import NOISE
from ballgym.fitting.policies import Policy
from ballgym.fitting.posterior import Posterior
from ballgym.fitting.trials import TrialsObjective
from ballgym.papers.candidates import default_candidates
from ballgym.parameters import parameters_of
from ballgym.response.model import Response
from ballgym.scoring.respondent import Respondent
from ballgym.scoring.timed import TimedChoices
from ballgym.simulated_people.answering import answering
from ballgym.simulated_people.criteria import (
    ClaimsADifference,
    Criterion,
    TrueAgentWins,
    criterion_for,
)
from ballgym.simulated_people.differences import Difference, true_differences
from ballgym.simulated_people.participants import Participants
from ballgym.simulated_people.population import Population
from ballgym.simulated_people.variation import Vary
from ballgym_agents.loading import AgentLike
from ballgym_agents.optimum import Optimum
from ballgym_agents.rule_names import SHORT_NAMES
from ballgym_agents.wald import Wald

_RECORDED = ["person", "stimulus_index", "response", "rt_ms", "trial", "deadline_ms"]
_RECORDED += ["condition", "condition_number"]
_FAMILY_NAMES: dict[type, str] = {rule: name for name, rule in SHORT_NAMES.items()}
_FAMILY_NAMES |= {Optimum: "optimal", Wald: "wald"}


@dataclass(frozen=True)
class SimulatedStudy:
    """A study that can be run and fitted any number of times.

    Attributes:
        candidates: What each fit chooses among. Against a rival, the true agent comes first.
        by_condition: Whether the fits compare conditions, and not two agents.
        policies: The candidates' policies, which the first fit works out for all the later ones.
    """

    participants: Participants
    population: Population
    candidates: list[Candidate]
    by_condition: bool
    policies: dict[object, list[Policy]] = field(default_factory=dict)

    def run(self, size: int, repeat: int) -> tuple[People, pd.DataFrame]:
        """Return the data of `size` new people, and those people's true values."""
        study = self.participants.study
        generator = np.random.default_rng([study.seed, size, repeat])
        answered, truth = self.population.answer(self.participants.plan(size), generator)
        trials = answered.filter(_RECORDED).rename(columns={"person": "participant"})
        in_time = trials["response"].notna().to_numpy()
        return People.from_responses("simulated", study.task, study.stimuli, trials, in_time), truth

    def fit(self, people: People) -> Posterior:
        """Fit all the trials, with no folds and no rivals, on which no contrast depends."""
        template = Response()
        if self.by_condition:
            conditions = dict.fromkeys(self.participants.conditions, Response())
            template = Response(condition="condition", conditions=conditions)
        task = self.population.behaviour.task
        timed = TimedChoices(people, task, self.participants.study.seed, template)
        objective = TrialsObjective(timed)
        objective.known_policies = self.policies
        return objective.weigh(self.candidates)

    @cached_property
    def differences(self) -> list[Difference]:
        """What the fits look for between the conditions, with the main difference first."""
        if not self.by_condition:
            return []
        return true_differences(self.participants, self.population.behaviour)

    @cached_property
    def criteria(self) -> list[Criterion]:
        """What makes a study count, and then the test of each further difference."""
        if not self.by_condition:
            return [TrueAgentWins(self.candidates[0].name)]
        if not self.differences:
            return [ClaimsADifference(is_false_alarm=True)]
        return [criterion_for(difference) for difference in self.differences]

    def findings(self, posterior: Posterior) -> list[bool]:
        """Return whether a fit meets each of the `criteria`."""
        return [criterion.is_met(posterior) for criterion in self.criteria]


def simulated_study(
    participants: Participants,
    vary: Vary | None = None,
    rules: Sequence[RuleLike] = (),
    rival: AgentLike | None = None,
    *,
    fit_noise: bool = False,
) -> SimulatedStudy:
    """Return the study that these arguments of `power` describe."""
    study = participants.study
    respondents = list(participants.respondents.values())
    if not answering(study.task.answer).is_timed:
        raise InputError(f"power needs timed choices, which the {study.task} task has not.")
    if rival is None and len(respondents) < 2:
        raise InputError("The study has under two conditions; add blocks, or name a --rival.")
    agent_names = {respondent.player.name for respondent in respondents}
    if rival is not None and (rules or len(agent_names) > 1):
        raise InputError("A rival is set against one agent; leave out the conditions and --rule.")

    population = Population.of(participants, vary or {}, study.seed)
    simulated = SimulatedStudy(participants, population, [], by_condition=rival is None)
    if rival is not None:
        player = respondents[0].player
        is_one_policy = len(player.policies) == 1 and not population.rule_values[0]
        rules = [player.agent if is_one_policy else _family(respondents), rival]
    families = [family_of(rule, study.task) for rule in rules or [_family(respondents)]]
    if len({family.name for family in families}) < len(families):
        raise InputError(f"{families[0].name} is named twice; give rules that differ.")

    noise_differs = any(difference.measure == NOISE for difference in simulated.differences)
    usual = _usual_candidate(simulated, fit_noise or noise_differs)
    candidates = [replace(usual, name=family.name, family=family) for family in families]
    return replace(simulated, candidates=candidates)


def _usual_candidate(simulated: SimulatedStudy, fit_noise: bool) -> Candidate:
    """Return the first candidate that `fit` would try on such data, under the true model."""
    example, _ = simulated.run(size=2, repeat=0)
    model = simulated.participants.first_settings.model
    first, *_ = choose_candidates(default_candidates(example), example, (), None, {})
    candidate = first.with_model(model)
    if fit_noise:
        return candidate
    true_values = {parameter.name: getattr(model, parameter.name) for parameter in candidate.free}
    return replace(candidate, free=(), fixed=true_values)


def _family(respondents: Iterable[Respondent]) -> RuleLike:
    """Return the family that holds the rules of all these agents."""
    classes = {type(rule) for respondent in respondents for rule in respondent.rules}
    if len(classes) == 1:
        (rule_class,) = classes
        if rule_class in _FAMILY_NAMES:
            return _FAMILY_NAMES[rule_class]
        if parameters_of(rule_class):
            return rule_class
    raise InputError("No one family of rules holds these agents; name those to fit as --rule.")
