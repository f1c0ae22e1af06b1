"""The one fit: every candidate is fitted outside each fold and to all the data, and one is chosen.

What a fit to some stimuli is, and how it is judged, is the objective's: means, or single trials.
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
from ballgym.fitting.candidates import Candidate, Policy, Values
from ballgym.fitting.result import Fit, Measures
from ballgym.parameters import remembering
from ballgym.physics.compiling import map_slices
from ballgym.physics.model import Model
from ballgym.physics.streams import Stream
from ballgym.progress import progress_bar
from ballgym.scoring.means import ChoiceScorer, score_places
from ballgym.scoring.resampling import FOLDS, group_folds, stitch
from ballgym.scoring.score import Score
from ballgym.tasks.simulation import sample_moments, vote_chances

_WIDEST_IDENTIFIED, _END = 0.5, 0.002


@dataclass(frozen=True)
class Fitted:
    """A candidate, fitted to some stimuli.

    Attributes:
        values: The parameters that were searched or held, apart from the rule's.
        merit: The log chance of the data, less what the parameters cost. The highest is chosen.
    """

    candidate: Candidate
    values: Values
    merit: float

    @property
    def model(self) -> Model:
        return self.candidate.model_at(self.values)


F = TypeVar("F", bound=Fitted)


class Objective(ABC, Generic[F]):
    """It searches with one set of random numbers, and predicts with another that is larger.

    Attributes:
        rivals: The models that are fitted beside the candidates, and never chosen.
        on_threads: Whether its work is compiled, so that the folds gain from running side by side.
        kept: How many models' simulations are remembered.
    """

    rivals: tuple[str, ...] = ()
    on_threads = False
    kept = 64

    def __init__(self, people: People, seed: int, rollouts: Sequence[int]) -> None:
        """`rollouts` has how many a stimulus gets in a search, and in a prediction."""
        self.people, self.seed = people, seed
        self.task: Any = people.task
        self.settings = Settings.of(people.task, trials=people.stimuli)
        self.folds = group_folds(people.stimuli, seed)
        self.known_policies: dict[object, list[Policy]] = {}
        simulator: Any = vote_chances if self.task.answer.by_votes else sample_moments
        self.searching, self.predicting = (
            remembering(simulator(self.task, people.stimuli, Stream(seed, use), n), self.kept)
            for use, n in zip(("tune", "evaluate"), rollouts, strict=True)
        )

    @property
    @abstractmethod
    def method(self) -> str:
        """How it fits, in sentences for a paper."""

    @abstractmethod
    def fit(self, candidate: Candidate, known: Bools, pilot: F | None) -> F:
        """Fit to the `known` stimuli. The `pilot` is an earlier fit of the same kind of model."""

    def fit_rival(self, name: str, known: Bools, pilot: F) -> F:
        raise NotImplementedError

    @abstractmethod
    def predict(self, fit: F) -> pd.DataFrame:
        """A row for every stimulus, from rollouts that the search never used."""

    def measures(self, by_fold: Sequence[F]) -> Measures:
        """How well each fold's fit predicts the stimuli that it held out."""
        return self.score([*map(self.predict, by_fold)]).ranking

    def score(self, tables: Sequence[pd.DataFrame], beta_ms: object = None) -> Score:
        """Against people's means, from each fold's predictions or from one table for all."""
        if self.task.answer.by_votes:
            return self._scorer.of_folds(tables, beta_ms)
        return score_places(self.people, stitch(tables, self.folds), self.seed)

    @cached_property
    def _scorer(self) -> ChoiceScorer:
        return ChoiceScorer(self.people, self.task, self.seed)

    @abstractmethod
    def references(self, held_out: Score) -> dict[str, Measures]:
        """The same measures for what needs no fit."""

    @abstractmethod
    def result(self, fits: Mapping[str, F], by_fold: Sequence[Mapping[str, F]]) -> Fit:
        """What the fits to all the stimuli say, with the held-out score of the folds' choices."""

    def policies(self, candidate: Candidate, pilot: Fitted | None) -> list[Policy]:
        """The family's distinct policies. An optimum is solved under the pilot's model."""
        family = candidate.family
        model = candidate.model_at(pilot.values if pilot and family.needs_pilot else {})
        key = family, repr(model) if family.needs_pilot else type(model)
        if key not in self.known_policies:
            settings = self.settings.replace(model=model)
            policies = family.policies(settings, self.seed, candidate.fixed)
            self.known_policies.setdefault(key, policies)  # Another thread may have been first.
        return self.known_policies[key]

    def fit_parts(
        self,
        candidates: Sequence[Candidate],
        parts: Sequence[Bools],
        advance: Callable[[float], None] = lambda _: None,
    ) -> list[dict[str, F]]:
        """Each candidate's fit to each part. A model's first fit to a part is its pilot there."""
        fits: list[dict[str, F]] = [{} for _ in parts]
        for candidate in candidates:
            kind = type(candidate.model)
            pilots = (next((x for x in f.values() if type(x.model) is kind), None) for f in fits)
            work = [partial(self.fit, candidate, *x) for x in zip(parts, pilots, strict=True)]
            for own, each in zip(fits, self._run(work, advance), strict=True):
                own[candidate.name] = each
        return fits

    def cross_validate(self, candidates: Sequence[Candidate], progress: bool = False) -> Fit:
        """The fit to all the data, and how the same procedure does on stimuli that it never saw."""
        parts = [self.folds != fold for fold in range(FOLDS + 1)]  # The last holds nothing out.
        steps = len(parts) * len(candidates) + FOLDS * len(self.rivals) + 1
        with progress_bar("Fitting", steps, show=progress) as advance:
            *by_fold, whole = self.fit_parts(candidates, parts, advance)
            chosen = [best_of(each) for each in by_fold]
            others = {name: [each[name] for each in by_fold] for name in whole}
            for name in self.rivals:
                work = [partial(self.fit_rival, name, *x) for x in zip(parts, chosen, strict=False)]
                others[name] = self._run(work, advance)
            rivals = {name: self.measures(each) for name, each in others.items()}
            result = self.result(whole, by_fold)
        return replace(
            result,
            file=replace(result.file, fitted_to=self.people.fingerprint, task=self.task.name),
            held_out=replace(result.held_out, title="The fit on held-out stimuli"),
            candidates=[*whole],
            chosen_by_fold=[each.candidate.name for each in chosen],
            rivals=rivals | self.references(result.held_out),
            fixed=list(best_of(whole).candidate.fixed),
            methods=self._methods(candidates, best_of(whole).candidate),
        )

    def _methods(self, candidates: Sequence[Candidate], chosen: Candidate) -> str:
        people, free = self.people, ", ".join(each.name for each in chosen.free)
        count = people.means["count"].sum()
        if people.has_timed_choices and people.trials is not None:
            count = len(people.trials)
        held = ", ".join(f"{name} at {value}" for name, value in chosen.fixed.items())
        return (
            f"We fitted {count:,.0f} trials of {len(people.stimuli):,} "
            + f"stimuli from {len(people.participants):,} people".removesuffix(" from 0 people")
            + f" with ballgym {__version__} (seed {self.seed}). The candidates were: "
            f"{'; '.join(each.name for each in candidates if each.eligible)}. {self.method} "
            + f"The chosen candidate's search moved {free}. " * bool(free)
            + f"We held {held}. " * bool(held)
            + f"The whole procedure was repeated with each of {FOLDS} folds of the stimuli held "
            "out. Held-out figures have 95% intervals from resampling groups of stimuli."
        )

    def _run(self, work: Sequence[Callable[[], F]], advance: Callable[[float], None]) -> list[F]:
        def step(part: slice) -> F:
            fit: F = work[part.start]()
            advance(1)
            return fit

        if self.on_threads:
            return map_slices(step, len(work), 1)
        return [step(slice(each, None)) for each in range(len(work))]


def shared_out(people: People, in_all: Sequence[int], fewest: int, most: int) -> Any:
    """Each of these totals of rollouts, as a count for one group of stimuli."""
    groups = people.stimuli.group_index.max() + 1
    return np.floor_divide(in_all, groups).clip(fewest, most).tolist()


def best_of(fits: Mapping[str, F]) -> F:
    return max((each for each in fits.values() if each.candidate.eligible), key=lambda f: f.merit)


class Precision(NamedTuple):
    """What the data cannot rule out, what they leave unidentified, and what ended at a limit."""

    intervals: dict[str, tuple[float, float]]
    not_identified: list[str]
    at_limits: list[str]

    @classmethod
    def of(
        cls,
        fit: Fitted,
        reaches: Sequence[float],
        followed: Sequence[Policy],
        plausible: Sequence[Policy],
        family: Sequence[Policy],
    ) -> "Precision":
        """Of the searched parameters and of the rule's.

        Args:
            reaches: Half the width of each free parameter's interval, as a share of its range.
            followed: The policies that people follow. `plausible` ones fit about as well.
        """
        own = cls({}, [], [])
        for each, reach in zip(fit.candidate.free, reaches, strict=True):
            unit = each.unit(fit.values[each.name])
            low, high = np.clip([unit - reach, unit + reach], 0, 1)
            # Near no noise, a concentration runs over orders of magnitude.
            vague = high - low > _WIDEST_IDENTIFIED or (each.power < 0 and high == 1)
            own.add(each.name, each.value(low), each.value(high), vague, not _END < unit < 1 - _END)
        for name in fit.candidate.family.parameters:
            if np.ptp(whole := _span(name, [*family, *plausible])):
                vague = np.ptp(_span(name, plausible)) > _WIDEST_IDENTIFIED * np.ptp(whole)
                at_limit = followed[0].values[name] >= whole[1]
                own.add(name, *_span(name, [*plausible, *followed]), vague, at_limit)
        return own

    def add(self, name: str, low: float, high: float, vague: object, at_limit: object) -> None:
        self.intervals[name] = low, high
        self.not_identified.extend([name] * bool(vague))
        self.at_limits.extend([name] * bool(at_limit))


def _span(name: str, policies: Sequence[Policy]) -> tuple[float, float]:
    ends = [end for each in policies for end in each.same_within.get(name, [each.values[name]])]
    return min(ends), max(ends)
