"""One run of a sweep, as a worker does it."""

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
from ballgym.evaluation.running import evaluate_all
from ballgym.physics.streams import Stream
from ballgym.reports.comparison import human_columns
from ballgym.scoring.likeness import score_players
from ballgym.scoring.respondent import Respondent
from ballgym.sweeps.grid import Evaluating, own_parts
from ballgym.sweeps.store import Files
from ballgym.tasks.base import register_task
from ballgym_agents.lineup import line_up
from ballgym_agents.loading import AgentLike, open_agent
from ballgym_agents.regret import rivals, standing
from ballgym_agents.runs import Run

# SB3 draws from the process's global generators, so two runs in one process would not repeat.
_ONE_RUN_AT_A_TIME = threading.Lock()
_COSTS_OF_A_RANGE = 3
_rivals_of_recent_runs = lru_cache(_COSTS_OF_A_RANGE)(rivals)


@dataclass
class Outcome:
    """`files` are a newly trained run's, which is kept even if its evaluation then fails."""

    files: Files = field(default_factory=dict)
    figures: dict[str, Any] | None = None
    error: str = ""


def do_job(packed: bytes, stored: Files, callers_version: str) -> Outcome:
    """Train the run unless it is `stored`, and evaluate it. The caller cannot see this disk."""
    if callers_version != ballgym.__version__:
        return Outcome(
            error=f"A worker has ballgym {ballgym.__version__}; install {callers_version}."
        )
    outcome = Outcome()
    try:
        with _ONE_RUN_AT_A_TIME, tempfile.TemporaryDirectory() as scratch:
            job, folder = pickle.loads(packed), Path(scratch)
            run, task = job.run, job.run.settings.task
            if task in own_parts(run.settings):
                register_task(task)
            for name, contents in stored.items():
                (folder / name).write_bytes(contents)
            if not stored:
                plan = {name: getattr(run, name) for name in ("algo", "steps", "seed", "recipe")}
                ballgym.train(folder, task=task, **plan, **run.settings.keywords())
                outcome.files = {path.name: path.read_bytes() for path in folder.iterdir()}
            outcome.figures = evaluate(run, job.evaluating, folder)
    except Exception as error:  # Whatever befalls one run, the others go on.
        outcome.error = f"{type(error).__name__}: {error}"
    return outcome


def evaluate(run: Run, how: Evaluating, agent: AgentLike) -> dict[str, Any]:
    """The figures of the run's agent. Over a range, they are the means of its ends and middle."""
    settings, stream, rows = run.settings, Stream(how.seed, "evaluate"), []
    low, high = settings.cost_range
    find_rivals = rivals if own_parts(settings) else _rivals_of_recent_runs  # Ours never change.
    for cost in np.geomspace(low, high, _COSTS_OF_A_RANGE).tolist() if low < high else [low]:
        given = settings.keywords() | {"task": settings.task, "cost": cost}
        lineup = line_up([open_agent(agent)], given, how.seed)
        (player,) = lineup.players
        if not player.policies:  # An object need not say what it sees, which the setting does.
            player = replace(player, view=View.of(settings))
        (own,) = evaluate_all([player], lineup.settings, how.episodes, stream)
        against = find_rivals(lineup.settings, how.seed, how.episodes, stream)
        rows.append(standing(own, against))
    means: Any = pd.DataFrame(rows).select_dtypes(float).mean().to_dict()
    figures: dict[str, Any] = rows[len(rows) // 2] | means
    if how.people and low == high:
        figures |= human_columns(
            score_players([Respondent.of(player)], settings, how.people, how.seed)[0]
        )
    return figures
