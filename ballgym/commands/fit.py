"""Fitting a model, a rule and a response model to people."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from ballgym.commands.inputs import ReadingKeywords
from ballgym.data.people import People
from ballgym.errors import InputError, check_count, checks_keywords
from ballgym.fitting.candidates import choose_candidates
from ballgym.fitting.effect_check import missing_formulas
from ballgym.fitting.families import RuleLike
from ballgym.fitting.means import means_objective
from ballgym.fitting.result import Fit
from ballgym.fitting.trials import TrialsObjective
from ballgym.papers.candidates import default_candidates
from ballgym.papers.datasets import DataLike, load_people
from ballgym.response.formulas import template_of
from ballgym.scoring.resampling import FOLDS
from ballgym.scoring.timed import TimedChoices, refuse_untimed
from ballgym.stimulus_file import StimuliLike
from ballgym.tasks.base import ChoiceTask
from ballgym.tasks.model_file import ModelLike, load_model
from ballgym.tasks.registry import TaskLike
from ballgym.threads import one_blas_thread
from ballgym_agents.shared_settings import refuse_several_scenes

MAX_GROUPS = 5000


@checks_keywords
@one_blas_thread()
def fit(
    data: DataLike | None = None,
    stimuli: StimuliLike | None = None,
    *,
    rules: Sequence[RuleLike] | RuleLike = (),
    model: ModelLike | None = None,
    fixed: Mapping[str, Any] | None = None,
    condition: str | None = None,
    reference: str | float | None = None,
    effects: Sequence[str] | str = (),
    deadline: float | None = None,
    task: TaskLike | None = None,
    scenes: int = 1,
    seed: int = 0,
    progress: bool = False,
    **reading: Unpack[ReadingKeywords],
) -> Fit:
    """Fit a model, a stopping rule and a response model to people.

    Timed single choices are fitted by their likelihood, and other data by their means.

    `data`, `stimuli`, `task`, and the keywords from `columns` on are those of `load_people`.

    Args:
        rules: The rules to choose among. The parameters of a family ("sprt", "capped", "fixed",
            "wald", "optimal", "precision" or a class) are fitted, and those of one agent ("sprt:2",
            a run) are not.
        model: A class, or a preset, file or instance from whose values the search starts. If it is
            a class of your own, the task's default model is fitted beside it.
        fixed: Parameters of the model, the rule or the response model to hold, by name.
        condition: A column by whose values the rule, the noise and the response model may differ.
        reference: The condition that contrasts start from. By default it is the study's first.
        effects: Formulas such as "base_ms ~ load * age", which let a parameter of the response
            model follow columns of the data.
        deadline: The seconds that people had to answer, if the data do not say.
        scenes: It must be 1, since people answer one scene at a time.
    """
    refuse_several_scenes([], {"scenes": scenes})
    people = load_people(data, stimuli, task=task, **reading)
    _check_size(people)
    if not isinstance(fixed, Mapping | None):
        raise InputError(f"fixed is {fixed!r}; map the names of parameters to their values.")
    check_count("seed", seed, 0)
    refuse_untimed(people, condition=condition, effect=effects, deadline=deadline is not None)
    if reference is not None:
        if not condition:
            raise InputError("--reference names one of the conditions; give --condition too.")
        reference = people.find_label(condition, reference)
    candidates = choose_candidates(
        default_candidates(people),
        people,
        rules if isinstance(rules, list | tuple) else [rules],  # type: ignore[list-item]
        None if model is None else load_model(model, people.task.default_model),
        fixed or {},
    )
    if not people.has_timed_choices:
        return means_objective(people, seed).cross_validate(candidates, progress)

    def objective_with(formulas: Sequence[str]) -> TrialsObjective:
        assert isinstance(people.task, ChoiceTask)
        template = template_of(people, condition, formulas)
        timed = TimedChoices(people, people.task, seed, template, deadline)
        return TrialsObjective(timed, reference)

    formulas = [effects] if isinstance(effects, str) else list(effects)
    objective = objective_with(formulas)
    missing = missing_formulas(objective, candidates)
    if missing:
        objective = objective_with([*formulas, *missing])
    return objective.cross_validate(candidates, progress)


def _check_size(people: People) -> None:
    groups = int(people.stimuli.group_index.max()) + 1
    if not FOLDS <= groups <= MAX_GROUPS:
        raise InputError(
            f"{people.name} has responses to {groups:,} trajectories, or groups of stimuli; a fit "
            f"needs from {FOLDS} to {MAX_GROUPS:,}."
        )
