"""The trials of simulated people, for rehearsing an analysis."""

import hashlib
from os import PathLike
from typing import Unpack

import numpy as np
import pandas as pd

from ballgym.commands.enrolling import ByCondition, enrol
from ballgym.data.response_file import FORMAT_VERSION
from ballgym.envs.settings import EnvKeywords
from ballgym.errors import InputError, check_count, check_number, checks_keywords
from ballgym.experiments.study import Study
from ballgym.response.model import ResponseLike
from ballgym.simulated_people.answering import answering
from ballgym.simulated_people.participants import Participants
from ballgym.simulated_people.trials import FILES, SimulatedTrials
from ballgym.simulated_people.variation import Vary
from ballgym.stimulus_file import StimuliLike
from ballgym.tables.limits import MAX_ROWS
from ballgym.tasks.stimuli import Stimuli
from ballgym.threads import one_blas_thread
from ballgym_agents.loading import AgentLike

__all__ = ["FILES", "SimulatedTrials", "export"]

PARTICIPANTS = 40


@checks_keywords
@one_blas_thread()
def export(
    agent: AgentLike | ByCondition,
    stimuli: StimuliLike | None = None,
    *,
    study: str | PathLike[str] | None = None,
    participants: int = PARTICIPANTS,
    rt_noise: float | None = None,
    vary: Vary | None = None,
    deadline: float | None = None,
    response: ResponseLike | None = None,
    stochastic: bool = False,
    seed: int = 0,
    **env: Unpack[EnvKeywords],
) -> SimulatedTrials:
    """Let `participants` copies of an agent, each named as simulated, take part in a study.

    The env keywords are as for `evaluate`.

    Args:
        agent: One for all, or one for each of the study's conditions, by the condition's name.
        stimuli: By default `trials`, or else the stimuli of the task's own data.
        study: A study file. Without one, everyone answers every stimulus once.
        rt_noise: The SD of a log RT: by default that of the response model, or else 0.3.
        vary: What differs between people: the SD of a parameter of the response model (of its log,
            or log odds), or a list of values for a field of the rule, such as "threshold". A
            list for one condition alone is named like "speed.threshold".
        deadline: The seconds after which a trial is a time-out.
        response: What to change in the response model: a model file's, or else the task's own.
    """
    enrolled = enrol(
        agent,
        study,
        stimuli=stimuli,
        response=response,
        stochastic=stochastic,
        rt_noise=rt_noise,
        seed=seed,
        env=env,
    )
    task = enrolled.study.task
    kind = answering(task.answer)
    if not kind.is_timed and (vary or rt_noise is not None or deadline is not None):
        raise InputError(f"vary, rt_noise and deadline need timed choices, which {task} has not.")
    check_count("participants", participants, 1, MAX_ROWS // enrolled.study.most_trials)

    plan = enrolled.plan(participants)
    if study is None:
        plan = plan.sort_values(["person", "stimulus_index"], ignore_index=True)
    elif deadline is not None:
        _refuse_second_deadline(enrolled.study)
    if deadline is not None:
        plan["deadline_ms"] = 1000 * check_number("deadline", deadline, 0.001)

    # Exports that differ in anything share no names and no noise, so they can be joined.
    vary = vary or {}
    digest = _digest(enrolled, stochastic, seed, vary, deadline, participants)
    trials, truth = kind.answer(enrolled, plan, vary, seed=int(digest[:15], 16))
    prefix = f"simulated-{digest[:6]}"
    names = np.array([f"{prefix}-{person + 1:03}" for person in range(participants)], object)
    for table in (trials, truth):
        table.insert(0, "participant", names[table.pop("person")])
    shown = enrolled.study.stimuli
    return SimulatedTrials(task, shown, _as_response_file(trials, shown), truth)


def _refuse_second_deadline(study: Study) -> None:
    if any(block.deadline_s != study.task.procedure.deadline_s for block in study.blocks):
        raise InputError("--deadline sets what the study file sets too; leave the option out.")


def _digest(participants: Participants, *options: object) -> str:
    """Return a hash of everything that an export depends on."""
    study = participants.study
    agents = [
        (condition, respondent.player.name, respondent.response)
        for condition, respondent in participants.respondents.items()
    ]
    facts: list[object] = [agents, (*options, study.blocks, study.order)]
    facts += dict.fromkeys(str(settings.to_json()) for settings in participants.settings.values())
    facts.append(study.stimuli.to_frame().to_csv())
    return hashlib.sha256("".join(map(str, facts)).encode()).hexdigest()


def _as_response_file(trials: pd.DataFrame, stimuli: Stimuli) -> pd.DataFrame:
    """Return the trials with their stimuli's names, and a deadline only where there was one."""
    table = trials.drop(columns=["stimulus_index", "condition_index"])
    table.insert(1, "stimulus", stimuli.stimulus[trials["stimulus_index"]])
    table["deadline_ms"] = table["deadline_ms"].replace(np.inf, np.nan)
    if table["deadline_ms"].isna().all():
        del table["deadline_ms"]
    table["format_version"] = FORMAT_VERSION
    return table
