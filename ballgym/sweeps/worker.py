"""Doing one job of a sweep: training its run, and evaluating it."""

import pickle
import tempfile
import threading
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import ballgym
from ballgym.envs.observations import View
from ballgym.envs.settings import Settings
from ballgym.evaluation.player import Player
from ballgym.evaluation.running import evaluate_all
from ballgym.physics.streams import Stream
from ballgym.scoring.likeness import score_players
from ballgym.scoring.respondent import Respondent
from ballgym.sweeps.jobs import EvaluationPlan, Job
from ballgym.sweeps.own_code import user_defined_parts
from ballgym.sweeps.store import Files
from ballgym.tasks.registry import register_task
from ballgym_agents.loading import AgentLike, open_agent
from ballgym_agents.regret import rivals, standing
from ballgym_agents.roster import make_roster
from ballgym_agents.runs import Run

# SB3 draws from the process's global generators, so two runs in one process would not repeat.
_ONE_RUN_AT_A_TIME = threading.Lock()
_COSTS_IN_A_RANGE = 3
# The seeds and algorithms of a setting share their rivals, which take a tenth as long as a run.
_cached_rivals = lru_cache(_COSTS_IN_A_RANGE)(rivals)


@dataclass
class JobOutcome:
    """What came of a job.

    Attributes:
        files: The files of a newly trained run, which is kept even if its evaluation fails.
        figures: The figures of the evaluation.
        error: Why the job failed, or "" if it did not.
    """

    files: Files = field(default_factory=dict)
    figures: dict[str, Any] = field(default_factory=dict)
    error: str = ""


def describe_error(error: BaseException) -> str:
    """Return an error as the report lists it."""
    return f"{type(error).__name__}: {error}"


def do_job(packed_job: bytes, stored_files: Files, callers_version: str) -> JobOutcome:
    """Train a job's run unless its files are given, and evaluate it.

    This runs on a worker, whose disk the caller cannot see, so files come and go as bytes.
    """
    if callers_version != ballgym.__version__:
        return JobOutcome(
            error=f"A worker has ballgym {ballgym.__version__}; install {callers_version}."
        )
    outcome = JobOutcome()
    try:
        with _ONE_RUN_AT_A_TIME, tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            job: Job = pickle.loads(packed_job)
            settings = job.run.settings
            if settings.task in user_defined_parts(settings):
                register_task(settings.task)
            for name, contents in stored_files.items():
                (folder / name).write_bytes(contents)
            if not stored_files:
                outcome.files = _train(job.run, folder)
            outcome.figures = evaluate(job.run, job.evaluation, folder)
    except Exception as error:  # Whatever befalls one run, the others go on.
        outcome.error = describe_error(error)
    return outcome


def _train(run: Run, folder: Path) -> Files:
    """Train a planned run in `folder`, and return its files."""
    ballgym.train(
        folder,
        algo=run.algo,
        steps=run.steps,
        seed=run.seed,
        recipe=run.recipe,
        task=run.settings.task,
        **run.settings.keywords(),
    )
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def evaluate(run: Run, plan: EvaluationPlan, agent: AgentLike) -> dict[str, Any]:
    """Return the figures of an agent that was trained with a run's settings."""
    settings = run.settings
    low, high = settings.cost_range
    if low < high:
        return _standing_over_range(agent, settings, plan)

    settings_at_cost = settings.replace(cost=low)
    player = _make_player(agent, settings, low, plan.seed)
    figures = _standing(player, settings_at_cost, plan)
    if plan.people:
        (score,) = score_players([Respondent.of(player)], settings_at_cost, plan.people, plan.seed)
        figures |= score.columns()
    return figures


def _standing_over_range(
    agent: AgentLike, settings: Settings, plan: EvaluationPlan
) -> dict[str, Any]:
    """Return the means of the figures at the two ends and the geometric middle of the costs.

    The names of the rivals are those at the middle.
    """
    rows = []
    for cost in np.geomspace(*settings.cost_range, _COSTS_IN_A_RANGE).tolist():
        player = _make_player(agent, settings, cost, plan.seed)
        rows.append(_standing(player, settings.replace(cost=cost), plan))
    means: Any = pd.DataFrame(rows).select_dtypes(float).mean().to_dict()
    return {**rows[len(rows) // 2], **means}


def _make_player(agent: AgentLike, settings: Settings, cost: float, seed: int) -> Player:
    """Return the agent as a player at one cost. It was trained with `settings`."""
    keywords = settings.keywords() | {"task": settings.task, "cost": cost}
    (player,) = make_roster([open_agent(agent)], keywords, seed).players
    if player.policies:
        return player
    # A user's object need not say what it sees, since it was trained for this very env.
    return replace(player, view=View.of(settings))


def _standing(player: Player, settings: Settings, plan: EvaluationPlan) -> dict[str, Any]:
    """Return a player's figures beside those of its rivals, on the same episodes."""
    stream = Stream(plan.seed, "evaluate")
    (evaluation,) = evaluate_all([player], settings, plan.episodes, stream)
    # A user's class may have been edited since the last sweep in this process.
    find_rivals = rivals if user_defined_parts(settings) else _cached_rivals
    return standing(evaluation, find_rivals(settings, plan.seed, plan.episodes, stream))
