"""The published values of Hamrick, Smith, Griffiths & Vul (2015), which the package carries."""

from pathlib import Path

import numpy as np
import pandas as pd

from ballgym.data.people import People
from ballgym.papers.download import Source
from ballgym.tasks.box.stimuli import HOLE_COLUMNS, REQUIRED_COLUMNS, TrialSet
from ballgym.tasks.models import PRESETS
from ballgym.tasks.registry import get_task

NAME = "hamrick2015"
LOG_RT_SD = 0.745
"""The SD of one trial's log RT, which the paper's 95% interval for the grand mean RT implies."""

_RESPONSES = 15_216
_PADDLE_PARTICIPANTS = 42
_FOLDER = Path(__file__).with_name("hamrick2015_data")


def conditions() -> pd.DataFrame:
    """Return the 384 conditions, each with the columns of its trajectory, of which there are 48."""
    trials = pd.read_csv(_FOLDER / "trials.csv")
    trajectories = pd.read_csv(_FOLDER / "stimuli.csv")
    return trials.merge(trajectories, on="stimulus")


def _hole_people(source: Source, folder: Path | None) -> People:
    """Return the means of the main experiment."""
    table = conditions()
    names = [f"{row.stimulus}-{row.trial_type}-{row.hole_size}" for row in table.itertuples()]
    geometry = {name: table[name] for name in REQUIRED_COLUMNS + HOLE_COLUMNS}
    stimuli = TrialSet.from_columns(names, **geometry)
    means = pd.DataFrame(
        {
            "stimulus": stimuli.stimulus,
            "count": _RESPONSES / len(table),
            "p_in": table["human_p_in"],
            "rt_ms": table["human_rt_ms"],
        }
    )
    predictions = pd.DataFrame({"p_in": table["paper_p_in"], "rt_ms": table["paper_rt_ms"]})
    predictions = predictions.assign(simulations=np.nan, bounces=np.nan, duration_s=np.nan)
    return People(
        NAME,
        get_task("hole"),
        stimuli,
        means,
        log_rt_sd=LOG_RT_SD,
        published={"the authors' own predictions": predictions},
    )


def _paddle_people(source: Source, folder: Path | None) -> People:
    """Return the means of the Appendix's catch experiment, on which the noise was fitted."""
    table = pd.read_csv(_FOLDER / "stimuli.csv")
    geometry = {name: table[name] for name in REQUIRED_COLUMNS}
    stimuli = TrialSet.from_columns(table["stimulus"], **geometry)
    means = pd.DataFrame(
        {
            "stimulus": stimuli.stimulus,
            "count": _PADDLE_PARTICIPANTS,
            "mean_y": table["human_paddle_y"],
            "sd_y": np.nan,
        }
    )
    return People(NAME, get_task("catch"), stimuli, means)


HOLE_SOURCE = Source(
    name=NAME, task="hole", read_people=_hole_people, fitted_models=(PRESETS[NAME],)
)
CATCH_SOURCE = Source(
    name=NAME,
    task="catch",
    read_people=_paddle_people,
    fitted_models=(PRESETS[NAME], PRESETS["default"]),
)
SOURCES = [HOLE_SOURCE, CATCH_SOURCE]
