"""One run of a sweep, as a worker does it."""

import pickle
import tempfile
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import ballgym
from ballgym import packing
from ballgym.physics.streams import Stream
from ballgym.reports.comparison import human_columns
from ballgym.scoring.evaluation import evaluate_all
from ballgym.scoring.likeness import score_players
from ballgym.sweeps.grid import Evaluating, Job, own_parts
from ballgym.sweeps.store import Files
from ballgym.tasks.registry import register_task
from ballgym.tasks.stimuli import Stimuli
from ballgym_agents.loading import AgentSet
from ballgym_agents.runs import Run
from ballgym_agents.tuning import tuned_baselines

# SB3 draws from the process's global generators, so two runs in one process would not repeat.
_ONE_RUN_AT_A_TIME = threading.Lock()

_TARGETS = {"evidence": "optimal", "trajectory": "optimal:informed"}


@dataclass
class Outcome:
    """`files` are a newly trained run's, which is kept even if its evaluation then fails."""

    files: Files = field(default_factory=dict)
    figures: dict[str, Any] | None = None
    error: str = ""


def pack(job: Job) -> bytes:
    return packing.pack(job, own_parts(job.run.settings))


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
            if (task := job.run.settings.task) in own_parts(job.run.settings):
                register_task(task)
            for name, contents in stored.items():
                (folder / name).write_bytes(contents)
            if not stored:
                train(job.run, folder)
                outcome.files = {path.name: path.read_bytes() for path in folder.iterdir()}
            outcome.figures = evaluate(replace(job.run, folder=folder), job.evaluating)
    except Exception as error:  # Whatever befalls one run, the others go on.
        outcome.error = f"{type(error).__name__}: {error}"
    return outcome


def train(plan: Run, folder: Path) -> None:
    choices = {name: getattr(plan, name) for name in ("algo", "steps", "seed", "recipe")}
    ballgym.train(folder, task=plan.settings.task, **choices, **plan.settings.keywords())


def evaluate(run: Run, how: Evaluating) -> dict[str, Any]:
    settings, agents = run.settings, AgentSet([run], how.seed, {"model": run.settings.model})
    references = [agents.player(each) for each in tuned_baselines(agents).references]
    # Only an optimum that sees all that the run sees is a target. Unlike a run, it cannot learn
    # a file's stimuli by heart from their trajectories.
    by_heart = settings.observation != "evidence" and isinstance(settings.trials, Stimuli)
    target = None if by_heart else _TARGETS.get(settings.observation)
    rivals = [references[0], *(each for each in references if each.name == target)]
    own, *others = evaluate_all(
        [*agents.players, *rivals], settings, how.episodes, Stream(how.seed, "evaluate")
    )
    figures: dict[str, Any] = {
        **dict(zip(("return", "return_se"), own.mean_return, strict=True)),
        "accuracy": own.accuracy,
        "simulations": own.simulations,
        "in_sample": own.in_sample,
    }
    if how.people:
        figures |= human_columns(score_players(agents.players, settings, how.people, how.seed)[0])
    found = [(rival.name, *own.minus(other)) for rival, other in zip(rivals, others, strict=True)]
    for role, values in zip(("baseline", "target"), [*found, (None,) * 3], strict=False):
        figures |= dict(zip((role, f"minus_{role}", f"minus_{role}_se"), values, strict=True))
    return figures
