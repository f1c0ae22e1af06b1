"""The hole task."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints, Keys
from ballgym.physics.model import InternalModel, Model
from ballgym.physics.samples import VoteChances, lands_between
from ballgym.physics.streams import Stream
from ballgym.tasks.base import Bounds, Paper, lazily
from ballgym.tasks.box import features
from ballgym.tasks.box.designs import HAMRICK2015, opposite_holes
from ballgym.tasks.box.landings import Landings
from ballgym.tasks.box.pictures import hole_scene
from ballgym.tasks.box.procedure import OPENING, by_trajectory, controls
from ballgym.tasks.box.task import BoxTask
from ballgym.tasks.box.trial_set import HOLE_COLUMNS, REQUIRED_COLUMNS, TrialSet
from ballgym.tasks.choice import ChoiceTask
from ballgym.tasks.hole.trial_types import trial_types
from ballgym.tasks.procedure import Procedure, Published
from ballgym.tasks.scene import Scene
from ballgym.tasks.stimuli import Design

if TYPE_CHECKING:
    from ballgym.data.people import People
    from ballgym.fitting.candidates import Candidate

_MOST_BOUNCES_TOLD_APART = 3


class HoleTask(BoxTask, ChoiceTask[TrialSet]):
    """Will the hidden ball go through the hole? The task of Hamrick et al. (2015).

    ## Actions
    0 runs one more simulation, which votes "in" or "miss". 1 answers "miss", and 2 answers "in".

    ## Observations
    A flat float32 Box, with its entries named in `observation_names`. It opens with the counts of
    votes. "trajectory" adds the visible path, the wall and the hole's size, but not its place.
    "scene" has a noisy percept of the path instead, and the hole's place too.

    ## Rewards
    Each simulation costs `cost`, `bounce_cost` for each of its bounces, and `time_cost` for each
    simulated second. A right answer earns 1.

    ## Start
    A new trial, with no votes. `reset(seed=s)` goes back to the first episode of seed s.

    ## End
    An answer terminates the episode. Simulating past `max_simulations` costs nothing and gives the
    majority's answer, "in" for a tie. The last `info` has `correct`, `simulations` and
    `simulated_bounces`. Nothing truncates.

    ## Arguments
    Those of `BallEnv`. The design is "hamrick2015".
    """

    name, env_id = "hole", "ballgym/Hole-v0"
    question = "Will the ball go in the hole?"
    yes, no = "in", "miss"
    columns = (*REQUIRED_COLUMNS, *HOLE_COLUMNS)
    tie = 1.0  # The model leans towards "miss".
    shows_undecided = False  # A rollout that is still travelling at the horizon votes "miss".
    tuning_trials = 1 << 17

    @property
    def designs(self) -> Mapping[str, Design]:
        return {HAMRICK2015.name: HAMRICK2015}

    def truth(self, stimuli: TrialSet) -> Bools:
        return stimuli.goes_in

    def votes_from(self, end_y: Floats, stimuli: TrialSet) -> Bools:
        goes_in: Bools = lands_between(end_y.T, *stimuli.hole_edges()).T
        return goes_in

    def feature_bounds(self, observation: str) -> Bounds:
        place = {"hole_y": features.POSITION_BOUNDS} if observation == "scene" else {}
        return features.TRAJECTORY_BOUNDS | {"hole_size": features.SIZE_BOUNDS} | place

    def features(self, stimuli: TrialSet, observation: str, model: Model, keys: Keys) -> Floats:
        entries = features.table(stimuli, stimuli.hole_size, observation, model, keys)
        return entries if observation == "scene" else entries[:, :-1]

    def difficulty(self, seen: Floats) -> tuple[NDArray[Any], ...]:
        size, bounces = features.read_difficulty(seen)
        return size, np.minimum(bounces, _MOST_BOUNCES_TOLD_APART)

    def vote_chances(
        self, stimuli: TrialSet, stream: Stream, rollouts: int
    ) -> Callable[[Model], VoteChances]:
        landings = Landings(stimuli, stream, rollouts)
        any_model = super().vote_chances(stimuli, stream, rollouts)

        def estimate(model: Model) -> VoteChances:
            is_physics = isinstance(model, InternalModel) and model.is_compiled
            return landings.vote_chances(model) if is_physics else any_model(model)  # type: ignore[arg-type]

        return estimate

    def scene(self, stimulus: TrialSet) -> Scene:
        return hole_scene(stimulus)

    @property
    def procedure(self) -> Procedure:
        from ballgym.tasks.hole.hamrick2015 import ACCURACY, GRAND_MEAN_RT_MS

        instructions = (
            self.question,
            *OPENING,
            "Press {yes} if you think that it will go through the hole in the wall.",
            "Press {no} if you think that it will miss.",
        )
        return Procedure(
            instructions=instructions,
            prompt="Will it go in the hole?",
            labels=("no", "yes"),
            controls=controls(),
            published=Published("the 2015 participants", ACCURACY, GRAND_MEAN_RT_MS),
        )

    def opposites(self, stimuli: TrialSet, rng: np.random.Generator) -> TrialSet:
        return opposite_holes(stimuli, rng)

    def trajectories(self, stimuli: TrialSet) -> list[Ints]:
        types = trial_types(stimuli)
        nearness = abs(stimuli.true_y - stimuli.hole_y) if types is None else types
        return by_trajectory(stimuli, stimuli.hole_y, nearness, stimuli.hole_size)

    @property
    def spellings(self) -> tuple[set[str], set[str]]:
        says_in = {"in", "1", "1.000", "yes", "y", "true", "t", "ja", "wahr", "oui", "vrai"}
        says_miss = {
            "miss",
            "0",
            "0.000",
            "out",
            "no",
            "n",
            "false",
            "f",
            "nein",
            "falsch",
            "non",
            "faux",
        }
        return says_in, says_miss

    def design_cells(self, stimuli: TrialSet) -> Ints | None:
        if (types := trial_types(stimuli)) is None:
            return None
        cells = [types, stimuli.hole_size, stimuli.true_bounces]
        return np.unique(cells, axis=1, return_inverse=True)[1].ravel()

    def covariates(self, stimuli: TrialSet) -> dict[str, NDArray[Any]]:
        margin = stimuli.hole_size / 2 - abs(stimuli.true_y - stimuli.hole_y)
        own = {"hole_size": stimuli.hole_size, "margin": margin.round(1)}
        return super().covariates(stimuli) | own

    @property
    def datasets(self) -> Mapping[str, Callable[[], "People"]]:
        return {"hamrick2015": lazily("ballgym.tasks.hole.hamrick2015:people")}

    @property
    def papers(self) -> Mapping[str, Callable[[], Paper]]:
        return {"hamrick2015": lazily("ballgym.tasks.hole.paper:paper")}

    def candidates(self, people: "People") -> list["Candidate"]:
        from ballgym.tasks.hole.candidates import CANDIDATES

        return CANDIDATES
