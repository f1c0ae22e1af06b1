"""Fitting a model to people, and scoring the whole procedure on held-out trajectories."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Ints
from ballgym.data.datasets import DataLike, StimuliLike, load_people
from ballgym.data.people import People
from ballgym.errors import InputError, check_count
from ballgym.fitting.catch import CatchFitter
from ballgym.fitting.hole import HoleFitter
from ballgym.fitting.parameters import PARAMETERS
from ballgym.json_values import jsonable
from ballgym.physics.model_file import ModelFile
from ballgym.progress import progress_bar
from ballgym.scoring.likeness import score_predictions
from ballgym.scoring.resampling import FOLDS, Statistic, trajectory_folds
from ballgym.scoring.score import MEASURES, Score
from ballgym.tasks.hole import hamrick2015

MAX_TRAJECTORIES = 5000
AUTHORS, CELL_MEANS = "the authors' own predictions", "the table of cell means"

Measures = dict[str, Statistic]


@dataclass(frozen=True)
class Fit:
    """A model fitted to all the data, and how the same procedure does on trajectories it never saw.

    Attributes:
        chosen: The candidate that all the data chose. `chosen_by_fold` has each fold's own choice.
        file: The model file, which `file.write(path)` saves.
        held_out: Each fold's predictions by the candidate that the other folds chose and fitted.
        rivals: The same measures for each candidate on its own, and for other references.
    """

    chosen: str
    parameters: dict[str, Any]
    file: ModelFile
    held_out: Score
    chosen_by_fold: list[str]
    rivals: dict[str, Measures]

    @property
    def at_limits(self) -> list[str]:
        """The parameters that ended at an end of their range, which the data may not pin down."""
        fitted = (each for each in PARAMETERS if each.name in self.parameters)
        return [p.name for p in fitted if not 0.002 < p.unit(self.parameters[p.name]) < 0.998]

    def lead_over(self, rival: str) -> Measures:
        """The held-out measures minus a rival's, in pairs."""
        return {
            name: self.held_out.statistics[name] - each for name, each in self.rivals[rival].items()
        }

    def to_json(self) -> dict[str, Any]:
        def described(measures: Measures) -> dict[str, Any]:
            return {
                name: {"value": s.value, "interval": s.interval} for name, s in measures.items()
            }

        rivals = [
            {"model": name, **described(measures), "lead_of_fit": described(self.lead_over(name))}
            for name, measures in self.rivals.items()
        ]
        return {
            "chosen": self.chosen,
            "parameters": jsonable(self.parameters),
            "at_limits": self.at_limits,
            "held_out": self.held_out.to_json(),
            "chosen_by_fold": self.chosen_by_fold,
            "rivals": jsonable(rivals),
        }


def fit(
    data: DataLike = hamrick2015.NAME,
    stimuli: StimuliLike | None = None,
    *,
    seed: int = 0,
    progress: bool = False,
    **reading: Any,
) -> Fit:
    """Fit the internal model, and a way of answering, to people.

    `data`, `stimuli` and the other keywords (`task`, `columns`, ...) are those of `load_people`.
    """
    people = load_people(data, stimuli, **reading)
    trajectories = int(people.stimuli.trajectory.max()) + 1
    if not FOLDS <= trajectories <= MAX_TRAJECTORIES:
        raise InputError(
            f"{people.name} has responses to {trajectories:,} trajectories; a fit needs from "
            f"{FOLDS} to {MAX_TRAJECTORIES:,}."
        )
    folds = trajectory_folds(people.stimuli, check_count("seed", seed, 0))
    fitter: Any = (HoleFitter if people.task == "hole" else CatchFitter)(people, seed)
    with progress_bar("Fitting", (FOLDS + 1) * len(fitter.candidates), show=progress) as advance:
        by_fold = [fitter.fit_all(folds != fold, advance) for fold in range(FOLDS)]
        overall = fitter.fit_all(np.ones(len(folds), bool), advance)

    chosen, chosen_by_fold = fitter.choose(overall), [fitter.choose(fits) for fits in by_fold]
    parameters = overall[chosen].parameters
    predictions = [{name: fitter.predict(each) for name, each in fits.items()} for fits in by_fold]

    def held_out(names: list[str]) -> Score:
        table = stitch([each[name] for each, name in zip(predictions, names, strict=True)], folds)
        return score_predictions(people, table, seed, parameters.get("beta_ms"))

    score = held_out(chosen_by_fold)
    rivals = {name: _measures(held_out([name] * FOLDS)) for name in overall}
    rivals |= _references(people, score, seed)
    file = replace(overall[chosen].file, fitted_to=people.fingerprint)
    return Fit(chosen, parameters, file, score, chosen_by_fold, rivals)


def stitch(tables: list[pd.DataFrame], folds: Ints) -> pd.DataFrame:
    """Each stimulus's row from the table of its own fold."""
    parts: list[pd.DataFrame] = [table[folds == fold] for fold, table in enumerate(tables)]
    return pd.concat(parts).sort_index()


def _measures(score: Score) -> Measures:
    return {name: score.statistics[name] for name in MEASURES[score.people.task]}


def _references(people: People, score: Score, seed: int) -> dict[str, Measures]:
    references = {}
    if people.task == "hole" and people.name == hamrick2015.NAME:
        references[AUTHORS] = _measures(score_predictions(people, hamrick2015.predictions(), seed))
    if people.trial_types is not None:
        references[CELL_MEANS] = {m: score.statistics[f"{m}_cell_means"] for m in MEASURES["hole"]}
    return references
