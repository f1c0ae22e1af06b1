"""The catch task."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ballgym.arrays import Floats, Ints, Keys
from ballgym.physics.model import InternalModel, Model
from ballgym.physics.streams import Stream
from ballgym.tasks.base import Bounds, Paper, lazily
from ballgym.tasks.box import features
from ballgym.tasks.box.designs import HAMRICK2015, SMITH_VUL2013
from ballgym.tasks.box.landings import Landings
from ballgym.tasks.box.pictures import catch_scene
from ballgym.tasks.box.procedure import OPENING, by_trajectory, controls
from ballgym.tasks.box.task import BoxTask
from ballgym.tasks.box.trial_set import REQUIRED_COLUMNS, TrialSet
from ballgym.tasks.place import PlaceTask
from ballgym.tasks.procedure import Procedure, Published
from ballgym.tasks.scene import Scene
from ballgym.tasks.stimuli import Design

if TYPE_CHECKING:
    from ballgym.data.people import People
    from ballgym.fitting.candidates import Candidate


class CatchTask(BoxTask, PlaceTask[TrialSet]):
    """Where should the paddle be? The task of Smith & Vul (2013).

    ## Actions
    0 runs one more simulation. 1 answers: the paddle goes to the mean of the samples.

    ## Observations
    A flat float32 Box, with its entries named in `observation_names`. It opens with the count of
    samples, their spread and their mean's standard error. "trajectory" adds the visible path, the
    paddle's plane and its size. "scene" has a noisy percept of the path instead, and the place
    to which the paddle would go.

    ## Rewards
    Each simulation costs `cost`, `bounce_cost` for each of its bounces, and `time_cost` for each
    simulated second. A catch earns 1. An answer with no sample is a miss.

    ## Start
    A new trial, with no samples. `reset(seed=s)` goes back to the first episode of seed s.

    ## End
    An answer terminates the episode, and so does simulating past `max_simulations`, at no cost.
    The last `info` has `correct`, `simulations` and `simulated_bounces`. Nothing truncates.

    ## Arguments
    Those of `BallEnv`. The designs are "hamrick2015" (default) and "smith-vul2013".
    """

    name, env_id = "catch", "ballgym/Catch-v0"
    question = "Where should the paddle be?"
    columns = REQUIRED_COLUMNS

    @property
    def designs(self) -> Mapping[str, Design]:
        return {design.name: design for design in (HAMRICK2015, SMITH_VUL2013)}

    def target(self, stimuli: TrialSet) -> tuple[Floats, Floats]:
        return stimuli.catch_edges()

    def extent(self, stimuli: TrialSet) -> Floats:
        return stimuli.height

    def feature_bounds(self, observation: str) -> Bounds:
        return features.TRAJECTORY_BOUNDS | {"paddle_size": features.SIZE_BOUNDS}

    def features(self, stimuli: TrialSet, observation: str, model: Model, keys: Keys) -> Floats:
        return features.table(stimuli, stimuli.paddle_size, observation, model, keys)[:, :-1]

    def sample_moments(
        self, stimuli: TrialSet, stream: Stream, rollouts: int
    ) -> Callable[[Model], tuple[Floats, Floats]]:
        landings = Landings(stimuli, stream, rollouts)
        any_model = super().sample_moments(stimuli, stream, rollouts)

        def estimate(model: Model) -> tuple[Floats, Floats]:
            is_physics = isinstance(model, InternalModel) and model.is_compiled
            return landings.sample_moments(model) if is_physics else any_model(model)  # type: ignore[arg-type]

        return estimate

    def describe(self, stimuli: TrialSet) -> dict[str, Any]:
        return super().describe(stimuli) | {"p_in": np.nan}  # Both box tasks' tables have it.

    def scene(self, stimulus: TrialSet) -> Scene:
        return catch_scene(stimulus)

    @property
    def procedure(self) -> Procedure:
        usual = super().procedure
        return replace(
            usual,
            instructions=("Catch the ball", *OPENING, *usual.instructions[2:]),
            controls=controls(),
            # Hamrick et al. give no catch rate, and neither paper timed the paddle.
            published=Published("Smith & Vul's people, on their trials", 0.438, np.nan),
        )

    def as_shown(self, stimuli: TrialSet) -> TrialSet:
        return stimuli.without_holes()

    def trajectories(self, stimuli: TrialSet) -> list[Ints]:
        return by_trajectory(stimuli)

    @property
    def datasets(self) -> Mapping[str, Callable[[], "People"]]:
        return {
            "hamrick2015": lazily("ballgym.tasks.hole.hamrick2015:paddle_people"),
            "smith-vul2013": lazily("ballgym.papers.smith_vul2013:people"),
        }

    def read_people_folder(self, folder: Path) -> "People | None":
        people: People | None = lazily("ballgym.papers.smith_vul2013:people_in")(folder)
        return people

    @property
    def papers(self) -> Mapping[str, Callable[[], Paper]]:
        return {"smith-vul2013": lazily("ballgym.tasks.catch.paper:paper")}

    def candidates(self, people: "People") -> list["Candidate"]:
        from ballgym.tasks.catch.candidates import candidates

        return candidates(people)
