"""A design's trials, turned into the rows of an env's pool in one compiled pass."""

import numpy as np

from ballgym.arrays import Floats, Keys, Records
from ballgym.physics.box import ball_after, flight_of, path_length
from ballgym.physics.compiling import compiled
from ballgym.physics.model import InternalModel
from ballgym.physics.noise import noise_table
from ballgym.physics.samples import lands_between
from ballgym.physics.streams import Stream, Use, child
from ballgym.tasks.base import RowFiller
from ballgym.tasks.box import features
from ballgym.tasks.box.designs import BoxDesign
from ballgym.tasks.box.simulation import launch_settings, set_launch
from ballgym.tasks.box.trial_set import catch_edges, hole_edges


def row_filler(
    design: BoxDesign, model: InternalModel, observation: str, by_hole: bool
) -> RowFiller:
    settings = by_hole, observation == "scene", noise_table(model), np.array(launch_settings(model))

    def fill(stream: Stream, first: int, rows: Records) -> None:
        trials = design.records(stream.keys(Use.TRIALS, first, len(rows)))
        _fill(rows, trials, stream.roots, first, *settings)

    return fill


@compiled
def _fill(
    rows: Records,
    trials: Records,
    roots: Keys,
    first: int,
    by_hole: bool,
    noisy: bool,
    noise: Floats,
    model: Floats,
) -> None:
    for index in range(len(rows)):
        row, trial, flight = rows[index], trials[index], flight_of(trials[index])
        set_launch(row.scene, trial, flight, model[0], model[1], model[2], model[3])

        target, true_y = row.target, ball_after(flight, path_length(flight)).y
        target.truth = lands_between(true_y, *hole_edges(trial, 0.0))
        (target.low, target.high), target.extent = catch_edges(trial, true_y), trial.height

        size = trial.hole_size if by_hole else trial.paddle_size
        key = child(roots[Use.PERCEPTS.value], first + index)
        entries = features.entries(trial, flight, size, noisy, noise, key)
        for column in range(len(entries)):
            row.features[column] = entries[column]
