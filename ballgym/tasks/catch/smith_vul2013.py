"""The raw data of Smith & Vul (2013). They have no licence, so they are fetched and not bundled."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ballgym.data.people import People
from ballgym.data.response_file import NO_SUCH_STIMULUS, match_stimuli
from ballgym.data.tables.reading import read_table
from ballgym.data.tables.table import Table
from ballgym.errors import InputError
from ballgym.physics.model import PRESETS
from ballgym.tasks.box.designs import SMITH_VUL2013
from ballgym.tasks.box.trial_set import TrialSet
from ballgym.tasks.registry import get_task
from ballgym.tasks.stimuli import MAX_BOX_PX

NAME = "smith-vul2013"
RESPONSES, TRAJECTORIES = "IntPhysData.csv", "IntuitivePhysTrials.csv"
BASE_URL = (
    "https://raw.githubusercontent.com/evullab/PongPhysics/"
    "51a977d4c6dbaa410dc5102fc7d9500447e0b598/data/"
)
SHA256 = {
    RESPONSES: "520c2ef01ab1b2f0c856a9c228e39774eccd8fea1239069760e5dd4e6a66a2f5",
    TRAJECTORIES: "2c8997f24781e23cbbef9a2a6a2b8f49bc2b12b390cf217eb8f05f01bf4d44fc",
}


def download() -> Path:
    """Fetch the authors' two files, unless they are cached, and return their folder."""
    import pooch

    cache = pooch.create(pooch.os_cache("ballgym"), BASE_URL, registry=SHA256, env="BALLGYM_CACHE")
    try:
        for name in SHA256:
            cache.fetch(name)
    except (OSError, ValueError) as error:
        cause = "its hash is wrong" if "hash" in str(error) else type(error).__name__
        raise InputError(
            f"Could not download {name} ({cause}). On a machine with a network, save "
            f"{' and '.join(SHA256)} from {BASE_URL} into a folder, and pass --data FOLDER."
        ) from None
    return Path(cache.abspath)


def is_their_folder(folder: Path) -> bool:
    return any((folder / name).is_file() for name in SHA256)


def people(folder: Path | None = None) -> People:
    """Read a folder with the authors' two files, or else download them."""
    folder = folder or download()
    if missing := [name for name in SHA256 if not (folder / name).is_file()]:
        raise InputError(f"{folder} lacks {' and '.join(missing)}; get it from {BASE_URL}.")
    table = _read(folder / TRAJECTORIES, ["TrialNo", "Start_x", "Start_y", "V_theta", "End_x"])
    stimuli = TrialSet.from_columns(
        table.labels("TrialNo"),
        start_x=table.complete_numbers("Start_x", (0, MAX_BOX_PX)),
        start_y=table.complete_numbers("Start_y", (0, MAX_BOX_PX)),
        heading_deg=np.degrees(table.complete_numbers("V_theta", (-7, 7))),
        wall_x=table.complete_numbers("End_x", (10, MAX_BOX_PX))
        - SMITH_VUL2013.constants["radius"],
        **SMITH_VUL2013.constants,
    )
    stimuli.check()
    table = _read(folder / RESPONSES, ["SubjID", "TrialNo", "PaddleYPos"])
    stimulus = match_stimuli(table, "TrialNo", stimuli)
    table.refuse(stimulus < 0, "TrialNo", NO_SUCH_STIMULUS)
    responses = {
        "participant": table.labels("SubjID"),
        "stimulus_index": stimulus,
        "response": table.complete_numbers("PaddleYPos", (0, MAX_BOX_PX)),
        "rt_ms": np.nan,
    }
    read = People.from_responses(NAME, get_task("catch"), stimuli, pd.DataFrame(responses))
    return replace(read, design=NAME, fitted_models=(PRESETS[NAME],))


def _read(path: Path, columns: list[str]) -> Table:
    table = read_table(path, columns)
    table.require(columns, "use the authors' file as they published it")
    return table
