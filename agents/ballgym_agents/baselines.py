"""The baselines: each kind of simple rule at its best, and the optima.

`KINDS` is the one list of them. To add a baseline, write its rule and a function that tunes it,
and give it an entry there. If the entry has a name, every command then takes that name.
"""

from collections.abc import Callable
from dataclasses import dataclass

from ballgym.envs.settings import Settings
from ballgym.errors import InputError
from ballgym.evaluation.player import Player
from ballgym.tasks.answers import ChoiceAnswer, PlaceAnswer
from ballgym.tasks.base import has_own
from ballgym_agents.built_in import SPRT
from ballgym_agents.optimum import InformedOptimum, Optimum
from ballgym_agents.place_optimum import PlaceOptimum
from ballgym_agents.players import make_player
from ballgym_agents.rules import Rule
from ballgym_agents.spaces import suggest_agents
from ballgym_agents.tuning import (
    Tuned,
    Tuning,
    best_asymmetric_sprt,
    best_fixed_samples,
    best_fixed_votes,
    best_precision,
    best_symmetric_sprt,
)
from ballgym_agents.wald import tune_wald

_PAPERS_SPRT = SPRT(2)
_USUAL_SPRTS = [SPRT(1), SPRT(2), SPRT(3), SPRT(4)]
_ROUNDING = 1e-9


@dataclass(frozen=True)
class BaselineKind:
    """A kind of baseline, and how to find the best of that kind.

    Attributes:
        role: What a table says of it.
        applies: Says whether it is a baseline under some settings.
        name: What users call it. One with no name is called after its values, as `sprt:2` is.
        optimum_for: If it is an optimum, the observation on which no policy can beat it.
    """

    role: str
    tune: Callable[[Tuning], Tuned]
    applies: Callable[[Settings], bool]
    name: str | None = None
    optimum_for: str | None = None


def _is_choice(settings: Settings) -> bool:
    """Return whether the agent says yes or no to a single scene."""
    return isinstance(settings.task.answer, ChoiceAnswer) and settings.scenes == 1


def _is_lopsided_choice(settings: Settings) -> bool:
    """Return whether one answer can deserve a lower threshold. In a mirrored task none can."""
    return _is_choice(settings) and not has_own(settings.task, "mirror")


def _is_choice_with_difficulty(settings: Settings) -> bool:
    return _is_choice(settings) and has_own(settings.task, "difficulty")


def _is_place(settings: Settings) -> bool:
    return isinstance(settings.task.answer, PlaceAnswer)


def _solve_on_votes(tuning: Tuning) -> Tuned:
    optimum = Optimum(tuning.vote_mdp)
    return Tuned(optimum, optimum.value)


def _solve_informed(tuning: Tuning) -> Tuned:
    optimum = InformedOptimum(tuning.vote_mdp)
    return Tuned(optimum, optimum.value)


def _solve_on_places(tuning: Tuning) -> Tuned:
    optimum = PlaceOptimum(tuning.place_episodes)
    return Tuned(optimum, optimum.value)


KINDS = (
    BaselineKind("best symmetric SPRT", best_symmetric_sprt, _is_choice),
    BaselineKind("best asymmetric SPRT", best_asymmetric_sprt, _is_lopsided_choice),
    BaselineKind("best fixed-N", best_fixed_votes, _is_choice),
    BaselineKind("Wald's test", tune_wald, _is_choice, "wald"),
    BaselineKind("best fixed-N", best_fixed_samples, _is_place),
    BaselineKind("best precision rule", best_precision, _is_place),
    BaselineKind("optimum on the evidence", _solve_on_votes, _is_choice, "optimal", "evidence"),
    BaselineKind("optimum on the evidence", _solve_on_places, _is_place, "optimal", "evidence"),
    BaselineKind(
        "informed optimum",
        _solve_informed,
        _is_choice_with_difficulty,
        "optimal:informed",
        "trajectory",
    ),
)
"""The first that applies to some settings is their reference, from which differences are taken."""

TUNED_NAMES = tuple(dict.fromkeys(kind.name for kind in KINDS if kind.name))
"""The names of the agents that are tuned or solved for the settings that they play under."""


@dataclass(frozen=True)
class Baseline:
    """A baseline that is ready to play. `role` and `optimum_for` are those of its kind."""

    player: Player
    role: str
    optimum_for: str | None = None

    @property
    def name(self) -> str:
        """The name by which a user can ask for this same agent."""
        return self.player.name


@dataclass(frozen=True)
class Baselines:
    """The baselines for some settings.

    Attributes:
        everyone: The SPRTs with thresholds 1 to 4, the other `rules`, and the `optima`.
        rules: The best simple rule of each kind.
        best_rule: The one of `rules` that earns most on the "tune" episodes.
        optima: The optimum for each observation that has one.
    """

    everyone: tuple[Baseline, ...]
    rules: tuple[Baseline, ...]
    best_rule: Baseline
    optima: tuple[Baseline, ...]

    @property
    def reference(self) -> Baseline:
        """The best symmetric SPRT or, if the answer is a place, the best fixed-N."""
        return self.rules[0]

    @property
    def shown(self) -> tuple[Baseline, ...]:
        """Those that a printed table has room for: the best of each kind, and the paper's SPRT."""
        return tuple(
            baseline
            for baseline in self.everyone
            if baseline in self.rules + self.optima or baseline.name == str(_PAPERS_SPRT)
        )


def tuned_baselines(tuning: Tuning) -> Baselines:
    """Return every baseline that applies to the tuning's settings."""
    settings = tuning.settings
    rules = []
    values = []
    optima = []
    for kind in KINDS:
        if not kind.applies(settings):
            continue
        rule, value = kind.tune(tuning)
        player = make_player(kind.name or str(rule), rule, settings)
        baseline = Baseline(player, kind.role, kind.optimum_for)
        if kind.optimum_for is None:
            rules.append(baseline)
            values.append(value)
        else:
            optima.append(baseline)

    if not rules:
        raise InputError(f"No baseline can play {settings.scenes} scenes.")

    # Of rules that earn the same, the first is the more familiar.
    best = next(index for index, value in enumerate(values) if value >= max(values) - _ROUNDING)
    # A usual SPRT that is also the best keeps its place in the list, and takes that role.
    by_name = {baseline.name: baseline for baseline in _usual_sprts(settings) + rules + optima}
    return Baselines(tuple(by_name.values()), tuple(rules), rules[best], tuple(optima))


def _usual_sprts(settings: Settings) -> list[Baseline]:
    if not _is_choice(settings):
        return []
    return [Baseline(make_player(str(rule), rule, settings), "SPRT") for rule in _USUAL_SPRTS]


def tuned_rule(name: str, tuning: Tuning) -> Rule:
    """Return the rule that one of `TUNED_NAMES` stands for under the tuning's settings."""
    for kind in KINDS:
        if kind.name == name and kind.applies(tuning.settings):
            return kind.tune(tuning).rule
    settings = tuning.settings
    if settings.scenes > 1:
        raise InputError(f"{name} cannot play {settings.scenes} scenes; change it or --scenes.")
    raise InputError(
        f"{name} cannot play the {settings.task} task; {suggest_agents(settings.task)}."
    )
