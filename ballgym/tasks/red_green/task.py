"""The red/green task."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Keys
from ballgym.errors import InputError
from ballgym.parameters import Parameter
from ballgym.physics.model import PRESETS, InternalModel, Model
from ballgym.physics.noise import noise_table
from ballgym.physics.simulator import KernelSimulator
from ballgym.physics.streams import Stream
from ballgym.physics.walls_kernel import trace
from ballgym.tasks.base import Bounds, lazily
from ballgym.tasks.choice import ChoiceTask
from ballgym.tasks.procedure import Procedure
from ballgym.tasks.red_green import features, scene_files
from ballgym.tasks.red_green.design import OpenScenes
from ballgym.tasks.red_green.pictures import GREEN_COLOUR, RED_COLOUR, red_green_scene
from ballgym.tasks.red_green.procedure import procedure
from ballgym.tasks.red_green.stimuli import DEFAULTS, LABEL_COLUMNS, SPELLINGS, RedGreenStimuli
from ballgym.tasks.scene import Choice, Scene
from ballgym.tasks.stimuli import Design

if TYPE_CHECKING:
    from ballgym.data.people import People
    from ballgym.data.tables.table import Table
    from ballgym.fitting.candidates import Candidate


class RedGreenTask(ChoiceTask[RedGreenStimuli]):
    """Will the ball touch the red goal or the green one first? The task of Smith et al. (2017).

    ## Actions
    0 runs one more simulation, which votes "red" or "green", or is undecided if it has reached no
    goal by the model's `horizon_s`. 1 answers "green", and 2 answers "red".

    ## Observations
    A flat float32 Box, with its entries named in `observation_names`. It opens with the counts of
    votes and of undecided simulations. "trajectory" adds whether the ball moved, and the distance,
    bearing and size of the nearer and of the farther goal, but not their colours. "scene" has
    these of a noisy percept of the ball, then that percept, both goals and the 8 nearest walls.

    ## Rewards
    Each simulation, decided or not, costs `cost`, `bounce_cost` for each of its bounces, and
    `time_cost` for each simulated second. A right answer earns 1.

    ## Start
    A new trial, with no votes. `reset(seed=s)` goes back to the first episode of seed s.

    ## End
    An answer terminates the episode. Simulating past `max_simulations` costs nothing and gives the
    majority's answer, by a coin's toss for a tie. The last `info` has `correct`, `simulations` and
    `simulated_bounces`. Nothing truncates.

    ## Arguments
    Those of `BallEnv`. The design is "smith2017": fresh scenes, never those that people saw.
    `trials` also takes a physicsTable JSON scene, or a folder of them.
    """

    name, env_id = "red-green", "ballgym/RedGreen-v0"
    question = "Will the ball touch red or green first?"
    yes, no = "red", "green"
    columns = ("start_x", "start_y", "heading_deg", "red", "green", "walls")
    optional_columns = (*DEFAULTS, *LABEL_COLUMNS)
    observations = ("trajectory", "evidence", "scene")
    default_model = replace(PRESETS["smith2017"], heading_kappa=10, bounce_kappa=10, horizon_s=20)
    timed_by_duration = True
    beta_ms = (260.6, 28.5, 0.64, 0.0)  # Those of sprt:2 on smith2017.

    @property
    def designs(self) -> Mapping[str, Design]:
        return {OpenScenes.name: OpenScenes()}

    @property
    def datasets(self) -> Mapping[str, Callable[[], "People"]]:
        return {"smith2017": lazily("ballgym.papers.smith2017:people")}

    def read_people_folder(self, folder: Path) -> "People | None":
        people: People | None = lazily("ballgym.papers.smith2017:people_in")(folder)
        return people

    @property
    def choices(self) -> tuple[Choice, Choice]:
        return Choice(self.no, GREEN_COLOUR), Choice(self.yes, RED_COLOUR)

    @property
    def spellings(self) -> tuple[set[str], set[str]]:
        return SPELLINGS[self.yes], SPELLINGS[self.no]

    def read_stimuli(self, table: "Table") -> RedGreenStimuli:
        from ballgym.tasks.red_green.stimulus_file import read_stimuli  # Loads pandas.

        return read_stimuli(table)

    def read_scene_files(self, path: Path) -> RedGreenStimuli | None:
        return scene_files.read_scenes(path) if scene_files.holds_scenes(path) else None

    def truth(self, stimuli: RedGreenStimuli) -> Bools:
        return stimuli.ends_in_red

    def mirror(self, stimuli: RedGreenStimuli) -> RedGreenStimuli:
        return stimuli.with_colours_swapped()

    def scene(self, stimulus: RedGreenStimuli) -> Scene:
        return red_green_scene(stimulus)

    @property
    def procedure(self) -> Procedure:
        return procedure()

    def physics(
        self, model: InternalModel, stimuli: RedGreenStimuli, stream: Stream, *, few: bool
    ) -> KernelSimulator:
        if model.prior_sd is not None or model.edge_tolerance:
            raise InputError(
                f"The model has a prior_sd or an edge_tolerance, which the {self} task has no use "
                "for; leave them out, or give the model 'default' or 'smith2017'."
            )
        return KernelSimulator(stimuli.scene_records(model), noise_table(model), trace)

    def feature_bounds(self, observation: str) -> Bounds:
        return features.BOUNDS[observation]

    def features(
        self, stimuli: RedGreenStimuli, observation: str, model: Model, keys: Keys
    ) -> Floats:
        if observation == "trajectory":
            return features.trajectory_features(stimuli)
        noisy = model if isinstance(model, InternalModel) else self.default_model
        return features.scene_features(stimuli, noisy, keys)

    def difficulty(self, seen: Floats) -> tuple[NDArray[Any], ...]:
        return features.read_difficulty(seen)

    def describe(self, stimuli: RedGreenStimuli) -> dict[str, Any]:
        truth = {"true_bounces": stimuli.true_bounces, "true_duration_s": stimuli.true_duration_s}
        return truth | super().describe(stimuli)

    def candidates(self, people: "People") -> list["Candidate"]:
        """They start from the authors' noise, since the default was chosen on smith2017."""
        from ballgym.fitting.candidates import usual_candidates

        return usual_candidates(self, PRESETS["smith2017"], Parameter("horizon_s", 2, 50, 0.5))

    def time_covariates(self, stimuli: RedGreenStimuli) -> dict[str, Floats]:
        """People can think while a ball moves, before the clock starts. A still one is slower."""
        return {"still": 1.0 - stimuli.moves}

    def covariates(self, stimuli: RedGreenStimuli) -> dict[str, NDArray[Any]]:
        own = {"true_duration_s": stimuli.true_duration_s.round(3), "moving": stimuli.moves * 1}
        return super().covariates(stimuli) | own
