"""The published values of Hamrick, Smith, Griffiths & Vul (2015), which the package carries."""

from importlib.resources import files

import numpy as np
import pandas as pd

from ballgym.data.people import People
from ballgym.papers.download import Source
from ballgym.physics.model import PRESETS
from ballgym.tasks.base import get_task
from ballgym.tasks.box.stimuli import HOLE_COLUMNS, REQUIRED_COLUMNS, TrialSet

NAME = "hamrick2015"
ACCURACY = 0.724
GRAND_MEAN_RT_MS = 1009.88
# The paper's 95% interval for the grand mean RT implies this.
LOG_RT_SD = 0.745
_RESPONSES = 15_216
_PADDLE_PARTICIPANTS = 42


def _read(name: str) -> pd.DataFrame:
    with (files("ballgym.papers") / "hamrick2015_data" / name).open("rb") as file:
        return pd.read_csv(file)


def trajectories() -> pd.DataFrame:
    """The 48 trajectories, with the Appendix's mean paddle positions."""
    return _read("stimuli.csv")


def conditions() -> pd.DataFrame:
    """The 384 conditions, each with its trajectory's columns."""
    return _read("trials.csv").merge(trajectories(), on="stimulus")


def _people(*_: object) -> People:
    """The main experiment."""
    table = conditions()
    names = [f"{row.stimulus}-{row.trial_type}-{row.hole_size}" for row in table.itertuples()]
    stimuli = TrialSet.from_columns(names, **{c: table[c] for c in REQUIRED_COLUMNS + HOLE_COLUMNS})
    means = {
        "count": _RESPONSES / len(table),
        "p_in": table["human_p_in"],
        "rt_ms": table["human_rt_ms"],
    }
    return People(
        NAME,
        get_task("hole"),
        stimuli,
        pd.DataFrame(means),
        log_rt_sd=LOG_RT_SD,
        fitted_models=(PRESETS[NAME],),
        published={"the authors' own predictions": predictions()},
    )


def _paddle_people(*_: object) -> People:
    """The Appendix's catch experiment, to which the authors fitted the default model's noise."""
    table = trajectories()
    stimuli = TrialSet.from_columns(table["stimulus"], **{c: table[c] for c in REQUIRED_COLUMNS})
    means = {"count": _PADDLE_PARTICIPANTS, "mean_y": table["human_paddle_y"], "sd_y": np.nan}
    fitted = PRESETS[NAME], PRESETS["default"]
    return People(NAME, get_task("catch"), stimuli, pd.DataFrame(means), fitted_models=fitted)


def predictions() -> pd.DataFrame:
    """The authors' plotted predictions, which they fitted to these same data."""
    table = conditions()
    columns = {"p_in": table["paper_p_in"], "rt_ms": table["paper_rt_ms"]}
    return pd.DataFrame(columns | dict.fromkeys(["simulations", "bounces", "duration_s"], np.nan))


SOURCES = [
    Source(name=NAME, task="hole", read_people=_people),
    Source(name=NAME, task="catch", read_people=_paddle_people),
]
