"""The user's own learners: telling each its budget, counting its steps, and evaluating it."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from ballgym.envs.step_count import count_steps
from ballgym.errors import InputError
from ballgym.sweeps import worker
from ballgym.sweeps.jobs import Job, run_identity
from ballgym.sweeps.rows import RunRow, Status
from ballgym_agents.hyperparameters import HYPERPARAMETERS
from ballgym_agents.loading import AgentLike

Learner = Callable[..., AgentLike | None]
"""A function of an env's settings, a seed and perhaps a budget, that returns a trained agent."""

_BUDGET = "budget"


@dataclass(frozen=True)
class _Call:
    """How to call a learner: with the budget by keyword, by position, or not at all."""

    learner: Learner
    budget_by_keyword: bool
    budget_by_position: bool

    @property
    def takes_budget(self) -> bool:
        return self.budget_by_keyword or self.budget_by_position

    def __call__(self, job: Job) -> AgentLike | None:
        run = job.run
        if self.budget_by_keyword:
            return self.learner(run.settings, run.seed, budget=run.steps)
        if self.budget_by_position:
            return self.learner(run.settings, run.seed, run.steps)
        return self.learner(run.settings, run.seed)


class Learners:
    """The functions that a sweep was given as `agents`, by name."""

    def __init__(self, learners: Mapping[str, Learner]) -> None:
        if learners.keys() & HYPERPARAMETERS or not all(map(callable, learners.values())):
            raise InputError("agents must be functions, with other names than ppo, a2c and dqn.")
        self._calls = {name: _plan_call(name, learner) for name, learner in learners.items()}
        self._rows: dict[str, RunRow] = {}
        self.names = list(learners)

    def run(self, job: Job) -> RunRow:
        """Call the job's learner in this process, and return the row of its run."""
        call = self._calls[job.run.algo]
        # A learner that is not told its budget would do the same at each.
        key = job.identity if call.takes_budget else run_identity(replace(job.run, steps=0))
        if key not in self._rows:
            self._rows[key] = _train_and_evaluate(job, call)
        return replace(self._rows[key], job=job)


def _plan_call(name: str, learner: Learner) -> _Call:
    """Return how to call a learner. An optional argument gets the budget only by its name."""
    signature = inspect.signature(learner)
    if _BUDGET in signature.parameters and _accepts(signature, "settings", "seed", budget=0):
        return _Call(learner, budget_by_keyword=True, budget_by_position=False)
    if _accepts(signature, "settings", "seed"):
        return _Call(learner, budget_by_keyword=False, budget_by_position=False)
    if _accepts(signature, "settings", "seed", "budget"):
        return _Call(learner, budget_by_keyword=False, budget_by_position=True)
    raise InputError(
        f"The learner {name!r} takes {signature}; it must take (settings, seed, budget), or "
        "(settings, seed)."
    )


def _accepts(signature: inspect.Signature, *arguments: Any, **keywords: Any) -> bool:
    try:
        signature.bind(*arguments, **keywords)
    except TypeError:
        return False
    return True


def _train_and_evaluate(job: Job, call: _Call) -> RunRow:
    try:
        with count_steps() as count:
            agent = call(job)
        if agent is not None:
            figures = worker.evaluate(job.run, job.evaluation, agent)
            return RunRow(job, Status.PLAYED, figures=figures, steps_taken=count.steps)
    except (Exception, SystemExit) as error:  # Whatever befalls one run, the others go on.
        return RunRow(job, Status.FAILED, worker.describe_error(error))

    if count.steps:
        reason = (
            f"It returned None after {count.steps:,} env steps; return the agent or, to decline "
            "the setting, return None before any step."
        )
        return RunRow(job, Status.FAILED, reason)
    return RunRow(job, Status.DECLINED, "It declined the setting.")
