"""Preparing an env's hole or catch trials in one compiled pass.

The task's methods give the same rows through NumPy. But a seeded reset needs only a trial or two,
and NumPy's overhead on such short arrays makes it fifteen times slower.
"""

from ballgym.arrays import Floats, Keys, Records
from ballgym.physics.box import ball_after, flight_of, path_length
from ballgym.physics.compiling import compiled
from ballgym.physics.model import Model
from ballgym.physics.samples import lands_between
from ballgym.physics.streams import Stream, Use, child
from ballgym.tasks.base import RowFiller
from ballgym.tasks.box.designs import TrialGenerator
from ballgym.tasks.box.features import feature_entries
from ballgym.tasks.box.simulation import LaunchSettings, launch_settings, set_launch
from ballgym.tasks.box.stimuli import catch_edges, hole_edges
from ballgym.tasks.models import InternalModel
from ballgym.tasks.stimuli import Design


def row_filler(
    model: Model, design: Design, observation: str, *, has_hole: bool
) -> RowFiller | None:
    """Return a function that writes the trials, or None for an unusual model or design."""
    generator = design.draw
    if not isinstance(generator, TrialGenerator):
        return None
    if type(model) is not InternalModel or model.prior_sd is not None:
        return None
    is_noisy = observation == "scene"
    noise = model.noise_table()
    settings = launch_settings(model)

    def fill(stream: Stream, first: int, rows: Records) -> None:
        trials = generator.records(stream.keys(Use.TRIALS, first, len(rows)))
        # Numba is slow to recognise a named tuple, so it gets the fields one by one.
        _fill_rows(rows, trials, stream.roots, first, has_hole, is_noisy, noise, *settings)

    return fill


@compiled
def _fill_rows(
    rows: Records,
    trials: Records,
    roots: Keys,
    first_episode: int,
    has_hole: bool,
    is_noisy: bool,
    noise: Floats,
    from_occlusion: bool,
    longest_leg_ms: float,
    horizon_s: float,
    edge_tolerance: float,
) -> None:
    """Write each trial's launch, its range of right responses and its features into its row.

    The rows are `ballgym.envs.pool.Pool.trials`, and `ballgym.envs.state.TARGET` has the fields of
    their `target`.
    """
    settings = LaunchSettings(from_occlusion, longest_leg_ms, horizon_s, edge_tolerance)
    for index in range(len(rows)):
        row = rows[index]
        trial = trials[index]
        flight = flight_of(trial)
        set_launch(row.kernel_input, trial, flight, settings)

        true_y = ball_after(flight, path_length(flight)).y
        target = row.target
        target.extent = trial.height
        if has_hole:
            hole_top, hole_bottom = hole_edges(trial, 0.0)
            # The range holds the one right response, which is 1 for "in" and 0 for "miss".
            right_response = 1.0 if lands_between(true_y, hole_top, hole_bottom) else 0.0
            target.low = right_response
            target.high = right_response
            target.zone_centre = trial.hole_y
            target.zone_size = hole_bottom - hole_top
        else:
            lowest, highest = catch_edges(trial, true_y)
            target.low = lowest
            target.high = highest
            target.zone_centre = true_y
            target.zone_size = highest - lowest

        size = trial.hole_size if has_hole else trial.paddle_size
        key = child(roots[Use.PERCEPTS.value], first_episode + index)
        for column, entry in enumerate(feature_entries(trial, flight, size, is_noisy, noise, key)):
            row.features[column] = entry
