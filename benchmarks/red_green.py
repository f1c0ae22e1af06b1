"""How the red/green task's default model was chosen, and how it does on the other groups."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

import ballgym
from ballgym.papers.smith2017 import SOURCE
from ballgym.tasks.models import PRESETS
from benchmarks.common import table

AUTHORS = PRESETS["smith2017"]
GRID = {"heading_kappa": (3, 10, 20, 50), "bounce_kappa": (3, 10, 25), "horizon_s": (5, 10, 20, 50)}


def means_of_half(parity):
    """Return people's means on every other group. Without single trials, a score is quick."""
    stimuli = ballgym.read_stimuli(SOURCE.folder() / "stimuli.csv")
    trials = pd.read_csv(SOURCE.folder() / "responses.csv")
    in_half = trials["stimulus"].isin(stimuli.stimulus[stimuli.group_index % 2 == parity])
    return replace(ballgym.load_people(trials[in_half], stimuli), responses=None)


def likeness(agent, people, model, repeats=None):
    score = ballgym.score(agent, people, model=model, repeats=repeats)
    return [round(score[name] or 0, 3) for name in ("choice_r", "rt_r")]


def main():
    file = SOURCE.folder() / "authors_model.csv"
    if file.is_file():  # It is no part of the download.
        theirs = pd.read_csv(file, index_col="stimulus")
        ours = ballgym.simulate("smith2017", model=AUTHORS, n=5000).set_index("stimulus")
        table(["beside the authors'", "r"], ours.corrwith(theirs, drop=True).round(3).items())

    choosing = means_of_half(0)
    other = means_of_half(1)
    rows = []
    for values in product(*GRID.values()):
        model = replace(AUTHORS, **dict(zip(GRID, values, strict=True)))
        rows.append([*values, *likeness("sprt:2", choosing, model, 100)])
    rows.sort(key=lambda row: -np.square(row[-2:]).sum())
    table([*GRID, "choice r", "RT r"], rows[:8])
    table(
        ["on the other groups", "model", "choice r", "RT r"],
        [
            (agent, model, *likeness(agent, other, model))
            for agent, model in product(["sprt:2", "sprt:3"], ["default", "smith2017"])
        ],
    )


if __name__ == "__main__":
    main()
