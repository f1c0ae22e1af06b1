"""What the hole and catch tasks do alike."""

from typing import TYPE_CHECKING, Any

from ballgym.physics.model import PRESETS, InternalModel, Model
from ballgym.physics.simulator import KernelSimulator
from ballgym.physics.streams import Stream
from ballgym.tasks.base import RowFiller, Task
from ballgym.tasks.box import simulation
from ballgym.tasks.box.designs import BoxDesign
from ballgym.tasks.box.pool_rows import row_filler
from ballgym.tasks.box.trial_set import NUMBER_COLUMNS, TrialSet
from ballgym.tasks.choice import ChoiceTask
from ballgym.tasks.stimuli import Design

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

    def row_filler(self, design: Design, model: Model, observation: str) -> RowFiller | None:
        # A user's subclass may have its own truth or features, which the short cut would miss.
        if not type(self).__module__.startswith("ballgym.") or not isinstance(design, BoxDesign):
            return None
        if not (isinstance(model, InternalModel) and model.is_compiled and model.prior_sd is None):
            return None
        return row_filler(design, model, observation, by_hole=isinstance(self, ChoiceTask))

    def describe(self, stimuli: TrialSet) -> dict[str, Any]:
        truth = {"true_y": stimuli.true_y, "true_bounces": stimuli.true_bounces}
        return truth | super().describe(stimuli)
