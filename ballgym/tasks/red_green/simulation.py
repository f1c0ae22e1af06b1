"""Noisy physics on red/green stimuli."""

import numpy as np

from ballgym.arrays import Floats
from ballgym.errors import InputError
from ballgym.physics.samples import KernelSimulator
from ballgym.physics.streams import Stream
from ballgym.physics.walls import FIRST_WALL, all_edges, gap
from ballgym.physics.walls_kernel import blank_scenes, trace
from ballgym.tasks.models import InternalModel
from ballgym.tasks.red_green.stimuli import RedGreenStimuli, gap_to_box

_LOWEST_KICK_KAPPA = 100  # That is an SD of 0.1 radians.
_STRETCHES_PER_BOX = 8
_KICKS_PER_OTHER_NOISE = 4
_LOWEST_OTHER_KAPPA = 10  # Noise beyond this masks no more.


def simulator(
    model: InternalModel, stimuli: RedGreenStimuli, stream: Stream | None = None, few: bool = False
) -> KernelSimulator:
    """Return the kernel, ready to run a model on some stimuli. It needs no stream."""
    if model.prior_sd is not None or model.edge_tolerance:
        raise InputError(
            "The model has a prior_sd or an edge_tolerance, which the red-green task has no use "
            "for; leave them out, or give the model 'default' or 'smith2017'."
        )
    balls = stimuli.as_seen(stimuli.frozen_ball if model.origin == "occlusion" else stimuli.launch)
    rectangles = stimuli.rectangles
    scenes = blank_scenes(len(stimuli), stimuli.wall_counts.max(initial=0))
    for name, values in balls._asdict().items():
        scenes[name] = values
    scenes["width"] = stimuli.width
    scenes["height"] = stimuli.height
    scenes["px_per_ms"] = stimuli.speed / 1000
    scenes["horizon_ms"] = 1000 * model.horizon_s
    scenes["stretch_ms"] = _stretch_ms(model, stimuli)
    scenes["rectangle_count"] = FIRST_WALL + stimuli.wall_counts
    scenes["rectangles"][:, : rectangles.shape[1]] = rectangles

    gaps = gap(balls.x[:, None], balls.y[:, None], all_edges(rectangles))
    # Unlike min, fmin passes over the rows of NaN that pad the walls.
    nearest = np.minimum(np.fmin.reduce(gaps, axis=1), gap_to_box(balls.x, balls.y, stimuli))
    scenes["clearance"] = nearest - balls.radius
    return KernelSimulator(scenes, model.noise_table(), trace)


def _stretch_ms(model: InternalModel, stimuli: RedGreenStimuli) -> Floats:
    """Return how many milliseconds of drift the kernel may gather into one kick.

    A kappa is 1 over a variance, so a kick of t ms has the variance t / `drift_kappa`. A stretch is
    short enough if it meets either of two conditions, so the longer of the two is taken.

    - It is fine in itself: the kick's SD is within 0.1 radians, and the stretch spans an eighth of
      the box at most.
    - Other noise masks it: the kick has a quarter of the variance, at most, of both the heading's
      noise and the bounce's.
    """
    crossing_ms = 1000 * np.maximum(stimuli.width, stimuli.height) / stimuli.speed
    fine_ms = np.minimum(crossing_ms / _STRETCHES_PER_BOX, model.drift_kappa / _LOWEST_KICK_KAPPA)
    # The weaker of the two other noises has the higher kappa.
    other_kappa = max(model.heading_kappa, model.bounce_kappa, _LOWEST_OTHER_KAPPA)
    masked_ms = min(model.drift_kappa, 1e12) / (_KICKS_PER_OTHER_NOISE * other_kappa)
    return np.asarray(np.maximum(fine_ms, max(masked_ms, 1)))
