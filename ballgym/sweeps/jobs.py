"""A job: one run of a sweep, with how it is to be evaluated."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import ballgym
from ballgym.data.people import People
from ballgym.parameters import CLASS
from ballgym_agents.runs import Run, digest


@dataclass(frozen=True)
class EvaluationPlan:
    """How every run of a task is evaluated. `people` is None if it is compared with nobody."""

    episodes: int
    seed: int
    people: People | None

    @cached_property
    def record(self) -> dict[str, Any]:
        """What is stored with a run's figures. They are used again only if this is unchanged."""
        return {
            "episodes": self.episodes,
            "seed": self.seed,
            "people": self._people_digest(),
            "ballgym": ballgym.__version__,
        }

    def _people_digest(self) -> str | None:
        if self.people is None:
            return None
        if self.people.trials is None:
            return self.people.fingerprint
        return digest(self.people.fingerprint + self.people.trials.to_csv())


@dataclass(frozen=True)
class Job:
    """A planned run. It holds no paths, so a worker needs none of the caller's files.

    Attributes:
        labels: The columns that say which run this is, in the table of results.
        fingerprint: A digest of what the user's code does in the env, or "" if there is none.
        obstacle: Why its algorithm cannot play in its env, or None if it can.
    """

    run: Run
    evaluation: EvaluationPlan
    labels: dict[str, Any]
    fingerprint: str
    obstacle: str | None = None

    @cached_property
    def identity(self) -> str:
        """The identity of its run."""
        return run_identity(self.run)

    @property
    def is_in_suite(self) -> bool:
        """Whether it is a run of the benchmark suite."""
        return "suite_version" in self.labels

    @property
    def name(self) -> str:
        """The name of the run's folder, if it has none yet."""
        run = self.run
        if self.is_in_suite:
            description = f"{self.labels['setting']}-steps{run.steps}"
        else:
            lowest_cost, _ = run.settings.cost_range
            description = f"{run.settings.observation}-cost{lowest_cost:g}"
        key = digest(self.identity + self.fingerprint) if self.fingerprint else self.identity
        return f"{run.algo}-{description}-seed{run.seed}-{key}"


def run_identity(run: Run) -> str:
    """Return a digest of all that a policy depends on, alike for a planned and a stored run."""
    choices: dict[str, Any] = run.choices() | {"steps": run.steps}
    model = choices["model"]
    model.pop("fitted_to", None)  # It changes no policy, and runs of 0.1.0 do not record it.
    if "unstored" in model:
        # A model that is no dataclass is known by its class alone once its run has been read.
        choices["model"] = {CLASS: model["unstored"]}
    return digest(json.dumps(choices, sort_keys=True, default=repr))
