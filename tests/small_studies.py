"""Small sets of stimuli and study files, for the tests of experiments."""

import json
import re

import numpy as np
import pandas as pd
import tomli_w

MARKUP = "</script><img src=x onerror=alert(1)>{{7*7}}"
# "a" goes in, and the others miss.
QUICK_SHOTS = pd.DataFrame(
    {"stimulus": ["a", "007", MARKUP], "start_y": [300, 100, 500], "start_x": 850}
).assign(heading_deg=180, wall_x=400, speed=2000, visible_s=0.1, hole_y=300, hole_size=100)

SPEED = {
    "condition": "speed",
    "instructions": "Hurry <b>, {yes}!",
    "deadline_s": 0.8,
    "feedback": False,
}
ACCURACY = {"condition": "accuracy", "instructions": "Take your time."}
WITHOUT_FEEDBACK = {"trials": 1, "deadline_s": 5, "feedback": False}
UNHURRIED = {"trials": 1, "deadline_s": 10}


def shots(paths, versions):
    """Return straight shots, of which every second goes in. A path's versions differ in holes."""
    path, version = np.divmod(np.arange(paths * versions), versions)
    goes_in = (path + version) % 2 == 0
    return (
        pd.DataFrame({"stimulus": np.arange(len(path)), "start_y": 100 + path})
        .assign(start_x=850, heading_deg=180, wall_x=400, hole_size=100 + version)
        .assign(hole_y=np.where(goes_in, 110, 500))
    )


def write_study(folder, table, *blocks, **keys):
    """Write a stimulus file and a study file, and return the study file's path."""
    table.to_csv(folder / "stimuli.csv", index=False)
    document = {"stimuli": "stimuli.csv", "block": list(blocks)} | keys
    (folder / "study.toml").write_text(tomli_w.dumps(document))
    return folder / "study.toml"


def data_of_page(experiment):
    page = experiment.page.read_text(encoding="utf-8")
    return json.loads(re.search(r'id="plan".*?>(.*?)</script>', page)[1])
