"""One run of a sweep, as a worker does it."""

import pickle
import tempfile
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import ballgym
from ballgym.physics.streams import Stream
from ballgym.reports.leaderboard import human_columns
from ballgym.scoring.evaluation import evaluate_all
from ballgym.scoring.likeness import score_players
from ballgym.sweeps.grid import Exam
from ballgym.sweeps.own_code import is_own
from ballgym.sweeps.store import Files
from ballgym.tasks.registry import register_task
from ballgym_agents.loading import AgentSet
from ballgym_agents.named_agent import OPTIMA
from ballgym_agents.runs import Run
from ballgym_agents.tuning import tuned_baselines

# SB3 draws from the process's global generators, so two runs in one process would not repeat.
_ONE_RUN_AT_A_TIME = threading.Lock()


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
            if is_own(task := job.run.settings.task):
                register_task(task)
            for name, contents in stored.items():
                (folder / name).write_bytes(contents)
            if not stored:
                train(job.run, folder)
                outcome.files = {path.name: path.read_bytes() for path in folder.iterdir()}
            outcome.figures = evaluate(replace(job.run, folder=folder), job.exam)
    except Exception as error:  # Whatever befalls one run, the others go on.
        outcome.error = f"{type(error).__name__}: {error}"
    return outcome


def train(plan: Run, folder: Path) -> None:
    choices = {name: getattr(plan, name) for name in ("algo", "steps", "seed", "recipe")}
    ballgym.train(folder, task=plan.settings.task, **choices, **plan.settings.keywords())


def evaluate(run: Run, exam: Exam) -> dict[str, Any]:
    settings, agents = run.settings, AgentSet([run], exam.seed, {"model": run.settings.model})
    references = [agents.player(each) for each in tuned_baselines(agents).references]
    optima = [each for each in references if each.name in OPTIMA]
    # The target is the optimum that sees most nearly what this run sees.
    rivals = references[0], optima[0 if settings.observation == "evidence" else -1]
    own, *others = evaluate_all(
        [*agents.players, *rivals], settings, exam.episodes, Stream(exam.seed, "evaluate")
    )
    figures: dict[str, Any] = {
        **dict(zip(("return", "return_se"), own.mean_return, strict=True)),
        "accuracy": own.accuracy,
        "simulations": own.simulations,
        "in_sample": own.in_sample,
    }
    if exam.people:
        figures |= human_columns(score_players(agents.players, settings, exam.people, exam.seed)[0])
    for role, rival, other in zip(("baseline", "target"), rivals, others, strict=True):
        names = role, f"minus_{role}", f"minus_{role}_se"
        figures |= dict(zip(names, (rival.name, *own.minus(other)), strict=True))
    return figures
