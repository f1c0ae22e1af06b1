"""The records that the episode core shares with its compiled step.

They are NumPy structured types. Python reads a field as `slots["cost"]`, and compiled code reads
it as `slot.cost`.
"""

import numpy as np

from ballgym.physics.streams import Use

SIMULATION_LIMIT = 1000
"""The largest `max_simulations`. The observations' bounds follow from it, and not from the cap."""

CONSTANTS = np.dtype(
    [
        ("roots", np.uint64, len(Use)),  # The stream's key for each use of random numbers.
        ("slot_count", np.int64),
        ("scenes", np.int64),
        ("first_episode", np.int64),  # The episode whose trials open the pool.
        ("pool_size", np.int64),
        ("cap", np.int64),
        ("action_kind", np.int64),
        ("action_count", np.int64),
        ("evidence_kind", np.int64),
        ("evidence_size", np.int64),
        ("feature_count", np.int64),
        ("low_cost", np.float64),
        ("high_cost", np.float64),
        ("bounce_cost", np.float64),
        ("time_cost", np.float64),
        ("tie", np.float64),  # The probability of yes when level votes must decide.
        ("shows_cost", np.bool_),
        ("tracks_landings", np.bool_),  # Whether the tallies keep mean_y and its deviations.
    ],
    align=True,
)
"""What all the episodes of a core have in common."""

SLOT = np.dtype(
    [
        ("episode", np.int64),
        ("cost", np.float64),  # The flat price of a simulation in this episode.
        ("spent", np.float64),
        ("bounces", np.float64),
        ("aim", np.float32),  # Where the latest action put the paddle, from -1 to 1.
        ("row", np.int32),  # The episode's place in the pool.
        ("samples", np.int32),  # The simulations so far, of all scenes together.
        ("latest_scene", np.int16),  # The scene that was simulated last.
        ("over", np.bool_),
    ],
    align=True,
)
"""One env's present episode."""

TALLY = np.dtype(
    [
        ("key", np.uint64),  # The scene's nth simulation draws from this key's nth child.
        ("mean_y", np.float64),
        ("squared_deviations", np.float64),  # The sum of the squares of the landings about mean_y.
        ("samples", np.int16),
        ("yes", np.int16),
        ("no", np.int16),
        ("latest_vote", np.int16),
    ],
    align=True,
)
"""What the simulations of one scene have shown so far."""

TARGET = np.dtype(
    [
        ("low", np.float32),  # Any response from low to high is right. Yes is 1, and no is 0.
        ("high", np.float32),
        ("extent", np.float32),  # Responses run from 0 to this.
        ("zone_centre", np.float32),  # The hole, or the places where the paddle would catch.
        ("zone_size", np.float32),
    ]
)
"""The truth about one scene, from which an answer is judged and a landing is measured."""

OUTCOME = np.dtype(
    [
        ("reward", np.float64),
        ("bounces", np.float64),
        ("response", np.float64),  # 1 for yes and 0 for no, the scene picked, or the place in px.
        ("simulations", np.int32),
        ("ended", np.bool_),
        ("correct", np.bool_),
    ],
    align=True,
)
"""What one env's last step gave. All but the reward are zero unless it ended the episode."""
