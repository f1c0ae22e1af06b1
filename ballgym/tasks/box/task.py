"""What the hole and catch tasks do alike."""

from typing import TYPE_CHECKING, Any

from ballgym.physics.model import PRESETS, InternalModel
from ballgym.physics.simulator import KernelSimulator
from ballgym.physics.streams import Stream
from ballgym.tasks.base import Task
from ballgym.tasks.box import simulation
from ballgym.tasks.box.trial_set import NUMBER_COLUMNS, TrialSet

if TYPE_CHECKING:
    from ballgym.data.tables.table import Table


class BoxTask(Task[TrialSet]):
    optional_columns = NUMBER_COLUMNS
    observations = ("trajectory", "evidence", "scene")
    default_model = PRESETS["default"]

    def read_stimuli(self, table: "Table") -> TrialSet:
        from ballgym.tasks.box.stimulus_file import read_trials

        return read_trials(table)

    def physics(
        self, model: InternalModel, stimuli: TrialSet, stream: Stream, *, few: bool
    ) -> KernelSimulator:
        return simulation.simulator(model, stimuli, stream, few)

    def describe(self, stimuli: TrialSet) -> dict[str, Any]:
        truth = {"true_y": stimuli.true_y, "true_bounces": stimuli.true_bounces}
        return truth | super().describe(stimuli)
