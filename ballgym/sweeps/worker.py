"""One run of a sweep, as a worker does it."""

import json
import tempfile
import threading
from pathlib import Path

import ballgym
from ballgym.commands.compare import baselines
from ballgym.json_values import jsonable
from ballgym.physics.streams import Stream
from ballgym.reports.tables import human_columns
from ballgym.scoring.evaluation import evaluate_all
from ballgym.scoring.likeness import score_agents
from ballgym.sweeps.grid import FORMAT_VERSION, Job
from ballgym_agents.roster import Roster
from ballgym_agents.training import train

RESULT_FILE = "result.json"

# SB3 draws from the process's global generators, so two runs in one process would not repeat.
_ONE_RUN_AT_A_TIME = threading.Lock()


def do_job(job: Job, callers_version: str) -> dict[str, bytes]:
    """Train and evaluate, and return the run's files, since the caller cannot see this disk."""
    if callers_version != ballgym.__version__:
        raise RuntimeError(
            f"This worker has ballgym {ballgym.__version__}; install {callers_version}."
        )
    settings, seed = job.settings, job.evaluation_seed
    with _ONE_RUN_AT_A_TIME, tempfile.TemporaryDirectory() as folder:
        run = train(
            folder,
            algo=job.algo,
            steps=job.steps,
            seed=job.seed,
            task=settings.task,
            **settings.keywords(),
        )
        roster = Roster([run], seed, {})
        _, references = baselines(roster)
        # The optimum that sees most nearly what this run sees, or the precision rule.
        rivals = references[0], references[1 if settings.observation == "evidence" else -1]
        own, *others = evaluate_all(
            [*roster.agents, *rivals], settings, job.episodes, Stream(seed, "evaluate")
        )
        figures = {
            **dict(zip(("return", "return_se"), own.mean_return, strict=True)),
            "accuracy": own.accuracy,
            "simulations": own.simulations,
            **human_columns(score_agents(roster.agents, settings, job.people, seed)[0]),
        }
        for role, rival, other in zip(("baseline", "target"), rivals, others, strict=True):
            names = role, f"minus_{role}", f"minus_{role}_se"
            figures |= dict(zip(names, (str(rival), *own.minus(other)), strict=True))
        files = {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    result = {"format_version": FORMAT_VERSION, "figures": jsonable(figures)}
    return files | {RESULT_FILE: json.dumps(result, indent=2).encode()}
