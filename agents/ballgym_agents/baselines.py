"""The baselines: each kind of simple rule at its best, and the optima.

`KINDS` is the one list of them. To add a baseline, write its rule and a function that tunes it,
and give it an entry there. If the entry has a name, every command then takes that name.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ballgym.envs.observations import View
from ballgym.envs.settings import Settings
from ballgym.envs.variants import variants_of
from ballgym.errors import InputError
from ballgym.evaluation.player import Player
from ballgym.tasks.answers import ChoiceAnswer, PlaceAnswer
from ballgym.tasks.base import has_own
from ballgym_agents.built_in import SPRT
from ballgym_agents.optimum import InformedOptimum, Optimum
from ballgym_agents.place_optimum import PlaceOptimum
from ballgym_agents.players import make_player
from ballgym_agents.rules import BatchAgent
from ballgym_agents.scene_optimum import NoOptimumError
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
from ballgym_agents.view_rule_tuning import (
    best_fixed_per_scene,
    solve_scenes,
    tune_active_msprt,
    tune_margin,
    tune_msprt,
    tune_paddle_margin,
    tune_shrink,
)
from ballgym_agents.wald import tune_wald

_PAPERS_SPRT = SPRT(2)
_USUAL_SPRTS = [SPRT(1), SPRT(2), SPRT(3), SPRT(4)]
_ROUNDING = 1e-9
_SEVERAL_SCENES = "several scenes (--scenes)"


@dataclass(frozen=True)
class BaselineKind:
    """A kind of baseline, and how to find the best of that kind.

    Attributes:
        role: What a table says of it.
        applies: Says whether it can play under some settings.
        name: What users call it. One with no name is called after its values, as `sprt:2` is.
        optimum_for: If it is an optimum, the observation on which no policy can beat it.
        is_fair_to: Says whether it is a baseline for an agent with some view. A rule that sees or
            does more than an agent would be no fair rival.
        needs: What `applies` asks for, in the words of the message that refuses its name.
        is_reference: Whether differences are taken from it, as well as from the best simple rule.
    """

    role: str
    tune: Callable[[Tuning], Tuned]
    applies: Callable[[Settings], bool]
    name: str | None = None
    optimum_for: str | None = None
    is_fair_to: Callable[[View], bool] = lambda view: True
    needs: str = "other settings"
    is_reference: bool = False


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


def _has_scenes(settings: Settings) -> bool:
    return settings.scenes > 1


def _has_samples(settings: Settings) -> bool:
    return any(variant.observation == "samples" for variant in variants_of(settings.task, 1))


def _is_choice_with_samples(settings: Settings) -> bool:
    return not _is_place(settings) and _has_samples(settings)


def _is_place_with_samples(settings: Settings) -> bool:
    return _is_place(settings) and _has_samples(settings)


def _sees_samples(view: View) -> bool:
    return view.observation == "samples"


def _sees_samples_without_aiming(view: View) -> bool:
    return _sees_samples(view) and not view.aim


def _aims(view: View) -> bool:
    return view.aim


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
    BaselineKind("best symmetric SPRT", best_symmetric_sprt, _is_choice, is_reference=True),
    BaselineKind("best asymmetric SPRT", best_asymmetric_sprt, _is_lopsided_choice),
    BaselineKind("best fixed-N", best_fixed_votes, _is_choice),
    BaselineKind("Wald's test", tune_wald, _is_choice, "wald", needs="one scene with two answers"),
    BaselineKind("best fixed-N", best_fixed_samples, _is_place, is_reference=True),
    BaselineKind("best precision rule", best_precision, _is_place),
    BaselineKind("best fixed-N", best_fixed_per_scene, _has_scenes),
    BaselineKind("MSPRT, in turn", tune_msprt, _has_scenes, "msprt", needs=_SEVERAL_SCENES),
    BaselineKind(
        "active MSPRT", tune_active_msprt, _has_scenes, "msprt:active", needs=_SEVERAL_SCENES
    ),
    BaselineKind(
        "margin rule",
        tune_margin,
        _is_choice_with_samples,
        "margin",
        is_fair_to=_sees_samples,
        needs="a line on which simulations land, as the hole and catch tasks have",
    ),
    BaselineKind(
        "margin rule",
        tune_paddle_margin,
        _is_place_with_samples,
        "margin",
        is_fair_to=_sees_samples_without_aiming,
    ),
    BaselineKind(
        "shrinking rule",
        tune_shrink,
        _is_place_with_samples,
        "shrink",
        is_fair_to=_aims,
        needs="a paddle to aim (--task catch)",
    ),
    BaselineKind("optimum on the evidence", solve_scenes, _has_scenes, "optimal", "evidence"),
    BaselineKind("optimum on the evidence", _solve_on_votes, _is_choice, "optimal", "evidence"),
    BaselineKind("optimum on the evidence", _solve_on_places, _is_place, "optimal", "evidence"),
    BaselineKind(
        "informed optimum",
        _solve_informed,
        _is_choice_with_difficulty,
        "optimal:informed",
        "trajectory",
        needs="one scene with two answers, and a measure of its difficulty",
    ),
)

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
        reference: The best symmetric SPRT or, if the answer is a place, the best fixed-N. With
            several scenes it is the `best_rule`.
        optima: The optimum for each observation that has one.
    """

    everyone: tuple[Baseline, ...]
    rules: tuple[Baseline, ...]
    best_rule: Baseline
    reference: Baseline
    optima: tuple[Baseline, ...]

    def optimum_for(self, view: View) -> Baseline | None:
        """Return the optimum that no agent with this view can beat, if one is known."""
        # An agent that sees only the latest vote can at best count the votes for itself.
        observation = "evidence" if view.observation == "latest" else view.observation
        return next((best for best in self.optima if best.optimum_for == observation), None)

    def describe_missing_optima(self, views: Sequence[View]) -> str:
        """Return a sentence on those of the views that have no known optimum, or "" if all have."""
        if not self.optima:
            subject = f"{views[0].scenes} scenes with these settings"
        else:
            lacking = [view for view in views if self.optimum_for(view) is None]
            if not lacking:
                return ""
            abilities = ["aims" if view.aim else f'sees "{view.observation}"' for view in lacking]
            subject = f"an agent that {' or '.join(dict.fromkeys(abilities))}"
        return f"No optimum is known for {subject}, so the reference is the best simple rule."

    @property
    def shown(self) -> tuple[Baseline, ...]:
        """Those that a printed table has room for: the best of each kind, and the paper's SPRT."""
        return tuple(
            baseline
            for baseline in self.everyone
            if baseline in self.rules + self.optima or baseline.name == str(_PAPERS_SPRT)
        )


def tuned_baselines(tuning: Tuning, views: Sequence[View] = ()) -> Baselines:
    """Return the baselines for the tuning's settings, and for agents with any of these views."""
    settings = tuning.settings
    views = [View.of(settings), *views]
    rules = []
    values = []
    references = []
    optima = []
    for kind in KINDS:
        if not kind.applies(settings) or not any(kind.is_fair_to(view) for view in views):
            continue
        try:
            rule, value = tuning.best(kind.tune)
        except NoOptimumError:
            continue
        player = make_player(kind.name or str(rule), rule, settings)
        baseline = Baseline(player, kind.role, kind.optimum_for)
        if kind.optimum_for is None:
            rules.append(baseline)
            values.append(value)
        else:
            optima.append(baseline)
        if kind.is_reference:
            references.append(baseline)

    # Of rules that earn the same, the first is the more familiar.
    best = next(index for index, value in enumerate(values) if value >= max(values) - _ROUNDING)
    # A usual SPRT that is also the best keeps its place in the list, and takes that role.
    by_name = {baseline.name: baseline for baseline in _usual_sprts(settings) + rules + optima}
    return Baselines(
        everyone=tuple(by_name.values()),
        rules=tuple(rules),
        best_rule=rules[best],
        reference=references[0] if references else rules[best],
        optima=tuple(optima),
    )


def _usual_sprts(settings: Settings) -> list[Baseline]:
    if not _is_choice(settings):
        return []
    return [Baseline(make_player(str(rule), rule, settings), "SPRT") for rule in _USUAL_SPRTS]


def tuned_rule(name: str, tuning: Tuning) -> BatchAgent:
    """Return the rule that one of `TUNED_NAMES` stands for under the tuning's settings."""
    settings = tuning.settings
    kinds = [kind for kind in KINDS if kind.name == name]
    for kind in kinds:
        if kind.applies(settings):
            return tuning.best(kind.tune).rule
    scenes = f" with {settings.scenes} scenes" if settings.scenes > 1 else ""
    raise InputError(
        f"{name} cannot play the {settings.task} task{scenes}; it needs {kinds[0].needs}, so "
        f"{suggest_agents(settings.task, settings.scenes)}."
    )
