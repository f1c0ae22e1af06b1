"""The published values of Hamrick, Smith, Griffiths & Vul (2015), which the package carries."""

from pathlib import Path

import numpy as np
import pandas as pd

from ballgym.data.people import People
from ballgym.papers.download import Source
from ballgym.physics.model import PRESETS
from ballgym.tasks.base import get_task
from ballgym.tasks.box.stimuli import HOLE_COLUMNS, REQUIRED_COLUMNS, TrialSet

NAME = "hamrick2015"
# The paper's 95% interval for the grand mean RT implies this.
LOG_RT_SD = 0.745
_RESPONSES = 15_216
_PADDLE_PARTICIPANTS = 42
_FOLDER = Path(__file__).with_name("hamrick2015_data")


def conditions() -> pd.DataFrame:
    """The 384 conditions, each with the columns of its trajectory, of which there are 48."""
    trials, trajectories = (pd.read_csv(_FOLDER / name) for name in ("trials.csv", "stimuli.csv"))
    return trials.merge(trajectories, on="stimulus")


def _people(*_: object) -> People:
    """The main experiment."""
    table = conditions()
    names = [f"{row.stimulus}-{row.trial_type}-{row.hole_size}" for row in table.itertuples()]
    stimuli = TrialSet.from_columns(names, **{c: table[c] for c in REQUIRED_COLUMNS + HOLE_COLUMNS})
    human, paper = (
        table[[f"{whose}_p_in", f"{whose}_rt_ms"]].set_axis(["p_in", "rt_ms"], axis=1)
        for whose in ("human", "paper")
    )
    work = dict.fromkeys(["simulations", "bounces", "duration_s"], np.nan)
    return People(
        NAME,
        get_task("hole"),
        stimuli,
        pd.DataFrame({"stimulus": stimuli.stimulus, "count": _RESPONSES / len(table)}).join(human),
        log_rt_sd=LOG_RT_SD,
        published={"the authors' own predictions": paper.assign(**work)},
    )


def _paddle_people(*_: object) -> People:
    """The Appendix's catch experiment, to which the authors fitted the default model's noise."""
    table = pd.read_csv(_FOLDER / "stimuli.csv")
    stimuli = TrialSet.from_columns(table["stimulus"], **{c: table[c] for c in REQUIRED_COLUMNS})
    means = pd.DataFrame({"stimulus": stimuli.stimulus, "count": _PADDLE_PARTICIPANTS})
    means = means.assign(mean_y=table["human_paddle_y"], sd_y=np.nan)
    return People(NAME, get_task("catch"), stimuli, means)


_FITTED = PRESETS[NAME], PRESETS["default"]
SOURCES = [
    Source(name=NAME, task="hole", read_people=_people, fitted_models=_FITTED[:1]),
    Source(name=NAME, task="catch", read_people=_paddle_people, fitted_models=_FITTED),
]
