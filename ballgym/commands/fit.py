"""Fitting a model, a rule and a response model to people."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ballgym.data.datasets import DataLike, StimuliLike, load_people, reading_keywords
from ballgym.errors import InputError, check_count, checks_keywords
from ballgym.fitting.candidates import choose_candidates
from ballgym.fitting.cross_validation import fit_means
from ballgym.fitting.families import RuleLike
from ballgym.fitting.result import Fit
from ballgym.fitting.timed import RIVALS
from ballgym.fitting.timed_result import fit_timed
from ballgym.physics.model_file import ModelLike, load_model
from ballgym.progress import progress_bar
from ballgym.scoring.resampling import FOLDS
from ballgym.scoring.timed import TimedChoices
from ballgym.tasks.registry import TaskLike
from ballgym.threads import one_blas_thread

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
    deadline: float | None = None,
    task: TaskLike | None = None,
    seed: int = 0,
    progress: bool = False,
    columns: Mapping[str, str] | None = None,
    missing: Collection[object] = (),
    answers: tuple[str, str] | None = None,
    where: Mapping[str, object] | None = None,
    far_out: bool = True,
    keep_unfinished: bool = False,
) -> Fit:
    """Fit a model, a stopping rule and a response model to people.

    Timed single choices are fitted by their likelihood, and other data by their means.

    `data`, `stimuli`, `task`, and the keywords from `columns` on are those of `load_people`.

    Args:
        rules: The rules to choose among. The parameters of a family ("sprt", "capped", "fixed",
            "optimal", "precision" or a class) are fitted, and those of one agent ("sprt:2", a run)
            are not.
        model: A class, or a preset, file or instance from whose values the search starts. If it is
            a class of your own, the task's default model is fitted beside it.
        fixed: Parameters of the model, the rule or the response model to hold, by name.
        condition: A column by whose values the rule and each person's parameters may differ.
        deadline: The seconds that people had to answer. With it, time-outs count in the likelihood.
    """
    people = load_people(task=task, **reading_keywords(locals()))
    groups = int(people.stimuli.group_index.max()) + 1
    if not FOLDS <= groups <= MAX_GROUPS:
        raise InputError(
            f"{people.name} has responses to {groups:,} trajectories, or groups of stimuli; a fit "
            f"needs from {FOLDS} to {MAX_GROUPS:,}."
        )
    if not isinstance(fixed, Mapping | None):
        raise InputError(f"fixed is {fixed!r}; map the names of parameters to their values.")
    timed = TimedChoices.of(people, check_count("seed", seed, 0), deadline, condition)
    candidates = choose_candidates(
        people,
        rules if isinstance(rules, list | tuple) else [rules],  # type: ignore[list-item]
        None if model is None else load_model(model, people.task.default_model),
        fixed or {},
        timed is not None,
    )
    fits = (FOLDS + 1) * len(candidates) + FOLDS * len(RIVALS) * (timed is not None)
    with progress_bar("Fitting", fits, show=progress) as advance:
        if timed is None:
            result = fit_means(people, candidates, seed, advance)
        else:
            result = fit_timed(timed, candidates, advance)
    return replace(result, fixed=list(fixed or ()))
