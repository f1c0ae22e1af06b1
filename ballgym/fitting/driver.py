"""The one fit: every candidate is fitted outside each fold and to all the data, and one is chosen.

An `Objective` says what a fit to some stimuli is: a fit to their means, or to their single trials.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ballgym import __version__
from ballgym.arrays import Bools
from ballgym.data.people import People
from ballgym.envs.settings import Settings
from ballgym.fitting.candidates import Candidate
from ballgym.fitting.policies import Policy, Values
from ballgym.fitting.result import Fit, Measures
from ballgym.parameters import remembering
from ballgym.physics.compiling import map_slices
from ballgym.physics.model import Model
from ballgym.physics.streams import Stream
from ballgym.progress import progress_bar
from ballgym.scoring.means import ChoiceScorer
from ballgym.scoring.resampling import FOLDS, group_folds
from ballgym.scoring.score import Score
from ballgym.tasks.simulation import vote_chances
from ballgym_agents.tuning import Tuning


@dataclass(frozen=True)
class Fitted(ABC):
    """A candidate, fitted to some stimuli. `values` has its parameters, apart from the rule's."""

    candidate: Candidate
    values: Values

    @property
    @abstractmethod
    def merit(self) -> float:
        """The log probability of the data, less a penalty for complexity. The highest is chosen."""

    @property
    def model(self) -> Model:
        """The model of simulation, with its fitted values."""
        return self.candidate.model_at(self.values)


FitType = TypeVar("FitType", bound=Fitted)


class Rollouts(NamedTuple):
    """How many rollouts are run during a search, and for the predictions of its result."""

    searching: int
    predicting: int

    def shared_out(self, people: People, fewest: int, most: int) -> "Rollouts":
        """Return these totals as counts for one group of the people's stimuli, within limits."""
        groups = int(people.stimuli.group_index.max()) + 1
        return Rollouts(*(min(max(total // groups, fewest), most) for total in self))


class Objective(ABC, Generic[FitType]):
    """A way of fitting candidates to people.

    Attributes:
        rivals: The models that are fitted beside the candidates, and never chosen.
        uses_threads: Whether its work is compiled, so that the folds gain from running at once.
        models_remembered: For how many models the simulations are kept. The folds meet the same
            models, so in the drop task this saves a quarter of a fit's time.
        searching: Simulates a model on every stimulus. Every model gets the same random numbers.
        predicting: The same, with more simulations, and random numbers that no search has seen.
    """

    rivals: tuple[str, ...] = ()
    uses_threads = False
    models_remembered = 64

    def __init__(self, people: People, seed: int, rollouts: Rollouts) -> None:
        self.people = people
        self.seed = seed
        self.task: Any = people.task
        self.settings = Settings.of(people.task, trials=people.stimuli)
        self.folds = group_folds(people.stimuli, seed)
        self.known_policies: dict[object, list[Policy]] = {}
        searching = self._simulator(Stream(seed, "tune"), rollouts.searching)
        predicting = self._simulator(Stream(seed, "evaluate"), rollouts.predicting)
        self.searching = remembering(searching, self.models_remembered)
        self.predicting = remembering(predicting, self.models_remembered)

    @property
    @abstractmethod
    def method(self) -> str:
        """How it fits, in sentences for a paper."""

    @abstractmethod
    def fit(self, candidate: Candidate, known: Bools, pilot: FitType | None) -> FitType:
        """Fit to the `known` stimuli. The `pilot` is an earlier fit of the same kind of model."""

    def fit_rival(self, name: str, known: Bools, pilot: FitType) -> FitType:
        """Fit one of `rivals` to the `known` stimuli, starting from the pilot's model."""
        raise NotImplementedError

    @abstractmethod
    def predict(self, fit: FitType) -> pd.DataFrame:
        """Return a fit's predictions, with a row for every stimulus."""

    @abstractmethod
    def references(self, held_out: Score) -> dict[str, Measures]:
        """Return the measures of whatever else the fit is compared with, which needs no fitting."""

    @abstractmethod
    def result(self, fits: Mapping[str, FitType], by_fold: Sequence[Mapping[str, FitType]]) -> Fit:
        """Return what the fits to all the stimuli say, with the score of the folds' choices."""

    def measures(self, by_fold: Sequence[FitType]) -> Measures:
        """Return how well each fold's fit predicts the stimuli that it held out."""
        return self.score([self.predict(fit) for fit in by_fold]).ranking

    def score(
        self, tables: Sequence[pd.DataFrame], beta_ms: Sequence[float] | None = None
    ) -> Score:
        """Score each fold's predictions, or one table for all folds, against people's means."""
        return self._scorer.of_folds(tables, beta_ms)

    def policies(self, candidate: Candidate, pilot: Fitted | None) -> list[Policy]:
        """Return the family's distinct policies. An optimum is solved under the pilot's model."""
        family = candidate.family
        model = pilot.model if pilot and family.needs_pilot else candidate.model
        key = (family, repr(model) if family.needs_pilot else type(model))
        if key not in self.known_policies:
            tuning = Tuning(self.settings.replace(model=model), self.seed, self.people.design)
            policies = family.policies(tuning, candidate.fixed)
            self.known_policies.setdefault(key, policies)  # Another thread may have been first.
        return self.known_policies[key]

    def fit_parts(
        self,
        candidates: Sequence[Candidate],
        parts: Sequence[Bools],
        advance: Callable[[float], None] = lambda _: None,
    ) -> list[dict[str, FitType]]:
        """Return, for each part of the stimuli, each candidate's fit by its name."""
        fits_by_part: list[dict[str, FitType]] = [{} for _ in parts]
        for candidate in candidates:
            jobs = [
                partial(self.fit, candidate, known, _pilot_for(candidate, fits))
                for known, fits in zip(parts, fits_by_part, strict=True)
            ]
            for fits, fit in zip(fits_by_part, self._run(jobs, advance), strict=True):
                fits[candidate.name] = fit
        return fits_by_part

    def cross_validate(self, candidates: Sequence[Candidate], progress: bool = False) -> Fit:
        """Return the fit to all the data, and how the same procedure does on unseen stimuli."""
        outside_folds = [self.folds != fold for fold in range(FOLDS)]
        everything = np.ones(len(self.folds), bool)
        steps = (FOLDS + 1) * len(candidates) + FOLDS * len(self.rivals) + 1
        with progress_bar("Fitting", steps, show=progress) as advance:
            *by_fold, whole = self.fit_parts(candidates, [*outside_folds, everything], advance)
            chosen_by_fold = [best_of(fits) for fits in by_fold]
            rivals = {name: self.measures([fits[name] for fits in by_fold]) for name in whole}
            for name in self.rivals:
                jobs = [
                    partial(self.fit_rival, name, known, pilot)
                    for known, pilot in zip(outside_folds, chosen_by_fold, strict=True)
                ]
                rivals[name] = self.measures(self._run(jobs, advance))
            result = self.result(whole, by_fold)
        chosen = best_of(whole).candidate
        return replace(
            result,
            file=replace(result.file, fitted_to=self.people.fingerprint, task=self.task.name),
            held_out=replace(result.held_out, title="The fit on held-out stimuli"),
            candidates=list(whole),
            chosen_by_fold=[fit.candidate.name for fit in chosen_by_fold],
            rivals=rivals | self.references(result.held_out),
            fixed=list(chosen.fixed),
            methods=self._methods(candidates, chosen),
        )

    def _simulator(self, stream: Stream, rollouts: int) -> Callable[[Model], Any]:
        """Return a function that summarises a model's simulations of every stimulus."""
        return vote_chances(self.task, self.people.stimuli, stream, rollouts)

    @cached_property
    def _scorer(self) -> ChoiceScorer:
        return ChoiceScorer(self.people, self.task, self.seed)

    def _methods(self, candidates: Sequence[Candidate], chosen: Candidate) -> str:
        """Return a paragraph for the methods section of a paper."""
        people = self.people
        count = people.means["count"].sum()
        if people.has_timed_choices and people.trials is not None:
            count = len(people.trials)
        data = f"{count:,.0f} trials of {len(people.stimuli):,} stimuli"
        if len(people.participants):
            data += f" from {len(people.participants):,} people"
        names = "; ".join(candidate.name for candidate in candidates if candidate.eligible)
        sentences = [
            f"We fitted {data} with ballgym {__version__} (seed {self.seed}).",
            f"The candidates were: {names}.",
            self.method,
        ]
        if chosen.free:
            free = ", ".join(parameter.name for parameter in chosen.free)
            sentences.append(f"The chosen candidate's search moved {free}.")
        if chosen.fixed:
            held = ", ".join(f"{name} at {value}" for name, value in chosen.fixed.items())
            sentences.append(f"We held {held}.")
        sentences.append(
            f"The whole procedure was repeated with each of {FOLDS} folds of the stimuli held "
            "out. Held-out figures have 95% intervals from resampling groups of stimuli."
        )
        return " ".join(sentences)

    def _run(
        self, jobs: Sequence[Callable[[], FitType]], advance: Callable[[float], None]
    ) -> list[FitType]:
        """Run some fits, on threads if they gain from that, and advance the progress bar."""

        def run(index: int) -> FitType:
            fit = jobs[index]()
            advance(1)
            return fit

        if self.uses_threads:
            return map_slices(lambda part: run(part.start), len(jobs), 1)
        return [run(index) for index in range(len(jobs))]


def best_of(fits: Mapping[str, FitType]) -> FitType:
    """Return the eligible fit that has the highest merit."""
    eligible = [fit for fit in fits.values() if fit.candidate.eligible]
    return max(eligible, key=lambda fit: fit.merit)


def _pilot_for(candidate: Candidate, fits: Mapping[str, FitType]) -> FitType | None:
    """Return the first of some fits whose model is of the candidate's class."""
    for fit in fits.values():
        if type(fit.candidate.model) is type(candidate.model):
            return fit
    return None
