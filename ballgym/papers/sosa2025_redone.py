"""Sosa, Gershman & Ullman (2025): the errors of their models, beside those of one simulation."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ballgym.data.people import People
from ballgym.fitting.candidates import Candidate
from ballgym.fitting.families import OneAgent
from ballgym.fitting.means import means_objective
from ballgym.fitting.policies import LAPSE
from ballgym.fitting.result import Fit
from ballgym.papers.datasets import DataLike, load_people
from ballgym.parameters import parameters_of
from ballgym.results import Block, TableBlock
from ballgym.tasks.models import DropModel

TITLE = "Sosa, Gershman & Ullman (2025), redone"
TABLES = ("errors", "likeness", "parameters")
FIGURES = ()

_ONE_SIMULATION = Candidate(
    "one noisy simulation", DropModel(), (*parameters_of(DropModel), LAPSE), OneAgent("fixed:1")
)
_PRINTED_ERRORS = [
    {"model": "their simulation, in-sample", "rt_1": 0.128, "choices_2": 0.192},
    {"model": "their straight paths, in-sample", "rt_1": 0.238, "choices_2": 0.026},
    {"model": "their blend of the two, in-sample", "rt_1": 0.070, "choices_2": 0.023},
]
# The authors took z-scores of people's times before they removed the slowest, which are not
# published. This is the variance over scenes of Experiment 1's mean z-score, on their scale.
_Z_VARIANCE = 0.2367


def redo(data: DataLike | None, seed: int, progress: bool) -> list[Block]:
    """Fit one noisy simulation to each experiment, and return the tables."""
    fits = {}
    for experiment in (1, 2):
        people = load_people(data or "sosa2025", task="drop", where={"experiment": experiment})
        fits[experiment] = means_objective(people, seed).cross_validate([_ONE_SIMULATION], progress)
    return [_errors_table(fits), _likeness_table(fits), _parameters_table(fits)]


def rt_error(people: People, predicted_ms: ArrayLike) -> float:
    """Return the mean squared error of the scenes' predicted times, on the authors' scale.

    The line that turns ms into z-scores is fitted to people's own times, and not to the model's.
    """
    trials = people.responses
    assert trials is not None
    by_person = trials.groupby("participant")["rt_ms"]
    z_scores = (trials["rt_ms"] - by_person.transform("mean")) / by_person.transform("std")
    observed_z = z_scores.groupby(trials["stimulus_index"]).mean().to_numpy()
    line = np.polyfit(people.means["rt_ms"], observed_z, 1)
    predicted_z = np.polyval(line, np.asarray(predicted_ms, float))
    share_unexplained = np.mean((predicted_z - observed_z) ** 2) / observed_z.var()
    return float(_Z_VARIANCE * share_unexplained)


def _rt_error(fit: Fit) -> float:
    return rt_error(fit.held_out.people, fit.held_out.predictions["rt_ms"])


def _errors_table(fits: dict[int, Fit]) -> TableBlock:
    second = fits[2].held_out
    choice_errors = second.predictions["p_yes"] - second.people.means["p_yes"]
    ours = {
        "model": f"{_ONE_SIMULATION.name}, held out",
        "rt_1": _rt_error(fits[1]),
        "choices_2": np.mean(choice_errors**2),
    }
    errors = pd.DataFrame([*_PRINTED_ERRORS, ours])
    text = errors.rename(columns={"rt_1": "RT, Experiment 1", "choices_2": "choices, Experiment 2"})
    note = "Of the mean z-scored RT, and of the share who say yes. Our model has no bias to yes."
    return TableBlock("errors", "Mean squared errors over scenes", errors, text, note)


def _likeness_table(fits: dict[int, Fit]) -> TableBlock:
    rows = []
    for experiment, fit in fits.items():
        for measure in ("choice_r", "rt_r"):
            statistic = fit.held_out.statistics[measure]
            low, high = statistic.interval
            row = {"experiment": experiment, "measure": measure, "value": statistic.value}
            rows.append(row | {"low": low, "high": high})
    title = "Our model on held-out scenes, with 95% intervals"
    return TableBlock("likeness", title, pd.DataFrame(rows))


def _parameters_table(fits: dict[int, Fit]) -> TableBlock:
    names = [parameter.name for parameter in _ONE_SIMULATION.free]
    parameters = pd.DataFrame(
        {"experiment": experiment} | {name: fit.parameters[name] for name in names}
        for experiment, fit in fits.items()
    )
    return TableBlock("parameters", "Our fits to all the scenes", parameters, digits=2)
