"""Sosa, Gershman & Ullman (2025): the errors of their models, beside those of one simulation."""

from typing import Any

import numpy as np
import pandas as pd

from ballgym.fitting.candidates import LAPSE, Candidate, OneAgent
from ballgym.fitting.means import means_objective
from ballgym.fitting.result import Fit
from ballgym.papers.datasets import load_people
from ballgym.parameters import parameters_of
from ballgym.physics.model import DropModel
from ballgym.results import Block, TableBlock

TITLE = "Sosa, Gershman & Ullman (2025), redone"
TABLES, FIGURES = ("errors", "likeness", "parameters"), ()

_ONCE = Candidate(
    "one noisy simulation", DropModel(), (*parameters_of(DropModel), LAPSE), OneAgent("fixed:1")
)
_THEIRS = [
    ("their simulation, in-sample", 0.128, 0.192),
    ("their straight paths, in-sample", 0.238, 0.026),
    ("their blend of the two, in-sample", 0.070, 0.023),
]
# The authors scored people's times as z before they removed the slowest, which are not published.
# This is the variance of Experiment 1's mean z over scenes, on their scale.
_Z_VARIANCE = 0.2367


def redo(data: Any, seed: int, progress: bool) -> list[Block]:
    fits = {}
    for number in (1, 2):
        people = load_people(data or "sosa2025", task="drop", where={"experiment": number})
        fits[number] = means_objective(people, seed).cross_validate([_ONCE], progress)
    second = fits[2].held_out
    choices = np.mean((second.predictions["p_yes"] - second.people.means["p_yes"]) ** 2)
    ours = f"{_ONCE.name}, held out", _rt_error(fits[1]), choices
    errors = pd.DataFrame([*_THEIRS, ours], columns=["model", "rt_1", "choices_2"])
    rows = [
        (number, name, (each := fit.held_out.statistics[name]).value, *each.interval)
        for number, fit in fits.items()
        for name in ("choice_r", "rt_r")
    ]
    likeness = pd.DataFrame(rows, columns=["experiment", "measure", "value", "low", "high"])
    parameters = pd.DataFrame(
        {"experiment": number} | {each.name: fit.parameters[each.name] for each in _ONCE.free}
        for number, fit in fits.items()
    )
    return [
        TableBlock(
            "errors",
            "Mean squared errors over scenes",
            errors,
            errors.set_axis(["model", "RT, Experiment 1", "choices, Experiment 2"], axis=1),
            "Of the mean z-scored RT, and of the share who say yes. Our model has no lean to yes.",
        ),
        TableBlock("likeness", "Our model on held-out scenes, with 95% intervals", likeness),
        TableBlock("parameters", "Our fits to all the scenes", parameters, digits=2),
    ]


def _rt_error(fit: Fit) -> float:
    """A line from people's own times to their z, and no fit, puts ours on the authors' scale."""
    people, trials = fit.held_out.people, fit.held_out.people.responses
    assert trials is not None
    own = trials.groupby("participant")["rt_ms"]
    scores = (trials["rt_ms"] - own.transform("mean")) / own.transform("std")
    z = scores.groupby(trials["stimulus_index"]).mean().to_numpy()
    ours = np.polyval(np.polyfit(people.means["rt_ms"], z, 1), fit.held_out.predictions["rt_ms"])
    return float(_Z_VARIANCE * np.mean((ours - z) ** 2) / z.var())
