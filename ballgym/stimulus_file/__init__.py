"""Stimulus files: tables with a row for each stimulus, or scenes in the physicsTable format."""

from ballgym.stimulus_file.reading import (
    StimuliLike,
    read_stimuli,
    read_task_and_stimuli,
    stimulus_columns,
)
from ballgym.stimulus_file.writing import write_stimuli

__all__ = [
    "StimuliLike",
    "read_stimuli",
    "read_task_and_stimuli",
    "stimulus_columns",
    "write_stimuli",
]
