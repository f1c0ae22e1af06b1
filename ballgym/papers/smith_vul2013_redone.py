"""Smith & Vul (2013), from their raw data."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ballgym.arrays import Bools
from ballgym.data.people import People
from ballgym.errors import InputError
from ballgym.fitting.candidates import PHYSICS_NOISES, Candidate
from ballgym.fitting.means import means_objective
from ballgym.papers.candidates import PRIOR_SD, SMITH_VUL
from ballgym.papers.datasets import DataLike, load_people
from ballgym.papers.smith_vul2013_figures import figure_3, figure_5, figure_6
from ballgym.progress import progress_bar
from ballgym.results import Block, TableBlock, span
from ballgym.scoring.places import PaddleLikelihood
from ballgym.scoring.resampling import Bootstrap, correlation, group_folds, stitch

TITLE = "Smith & Vul (2013), redone"
TABLES = (
    *("table_1", "table_2", "table_3", "table_4_full", "table_4_regression", "table_5"),
    *("overall", "parameters"),
)
FIGURES = ("figure_3", "figure_5", "figure_6")

_FOLDS = 4
# A condition is one of three counts of bounces with one of three hidden distances.
_CONDITION = ["bounces", "distance"]
_CONDITIONS = 9
_DISTANCES_PX = np.array([600, 800, 1000])

_PRINTED_GAINS = {
    "full": 2588,
    "dynamic only": 2568,
    "perceptual only": 2197,
    "regression": 2326,
    "oracle": 3259,
}


def _physical_model(name: str, **noise_switched_off: Any) -> Candidate:
    """Return the paper's model without some kinds of noise. The other kinds are fitted."""
    free = [parameter for parameter in PHYSICS_NOISES if parameter.name not in noise_switched_off]
    model = replace(SMITH_VUL.model, **noise_switched_off)  # type: ignore[type-var]
    return replace(SMITH_VUL, name=name, model=model, free=(*free, PRIOR_SD))


_PHYSICAL_MODELS = [
    _physical_model("full"),
    _physical_model("dynamic only", position_sd=0, heading_kappa=np.inf),
    _physical_model("perceptual only", drift_kappa=np.inf, bounce_kappa=np.inf),
]


class _ConditionTable(NamedTuple):
    """One of the paper's tables that has a value for each condition.

    Attributes:
        measure: Computes the value from the rows of a condition's trajectories.
        printed: The paper's values, with a row for each count of bounces.
    """

    name: str
    title: str
    measure: Callable[[pd.DataFrame], float]
    printed: ArrayLike
    digits: int = 2
    note: str = ""

    def redo(self, trajectories: pd.DataFrame) -> TableBlock:
        ours = trajectories.groupby(_CONDITION)[list(trajectories)].apply(self.measure)
        data = pd.DataFrame({"printed": np.ravel(self.printed), "ours": ours})
        rounded = data.map(lambda value: f"{value:.{self.digits}f}")
        cells = rounded["ours"] + " (" + rounded["printed"] + ")"
        text = cells.unstack().add_suffix(" px")
        title = f"{self.title}: ours (printed)"
        return TableBlock(self.name, title, data.reset_index(), text.reset_index(), self.note)


def _percent_shifted(trajectories: pd.DataFrame) -> float:
    slope, _ = np.polyfit(trajectories["true_y"], trajectories["mean_y"], 1)
    return float(100 * (1 - slope))


def _r_with_people(trajectories: pd.DataFrame, model: str, measure: str) -> float:
    predicted = trajectories[f"{model}_{measure}"].to_numpy()
    return correlation(predicted, trajectories[measure].to_numpy())


_TABLE_1 = _ConditionTable(
    "table_1",
    "Table 1: per cent shifted to the centre",
    _percent_shifted,
    np.transpose([[24, 44, 53], [23, 60, 70], [41, 63, 84]]),
    digits=0,
    note="The paper prints this table transposed. Here its values are back in their places.",
)
_TABLE_2 = _ConditionTable(
    "table_2",
    "Table 2: mean SD of responses, px",
    lambda rows: rows["sd_y"].mean(),
    [[65, 76, 94], [111, 115, 114], [115, 111, 121]],
    digits=0,
)
_TABLE_4_FULL = _ConditionTable(
    "table_4_full",
    "Table 4: r of means, full model",
    lambda rows: _r_with_people(rows, "full", "mean_y"),
    [[0.99, 0.99, 0.99], [0.86, 0.88, 0.85], [0.89, 0.87, 0.82]],
)
_TABLE_4_REGRESSION = _ConditionTable(
    "table_4_regression",
    "Table 4: r of means, regression",
    lambda rows: _r_with_people(rows, "regression", "mean_y"),
    [[0.99, 0.99, 0.99], [0.88, 0.77, 0.68], [0.82, 0.68, 0.45]],
)
_TABLE_5 = _ConditionTable(
    "table_5",
    "Table 5: r of SDs, full model",
    lambda rows: _r_with_people(rows, "full", "sd_y"),
    [[0.54, 0.43, 0.17], [0.53, 0.44, 0.30], [0.14, 0.16, 0.17]],
)


def redo(data: DataLike | None, seed: int, progress: bool) -> list[Block]:
    """Fit the paper's models to the raw data, and return its tables and figures."""
    people = load_people("smith-vul2013" if data is None else data, task="catch")
    trajectories = _trajectories(people)
    objective = means_objective(people, seed)
    folds = group_folds(people.stimuli, seed, _FOLDS)
    training_sets = [folds != fold for fold in range(_FOLDS)]
    everything = np.ones(len(trajectories), bool)
    with progress_bar("Fitting", (_FOLDS + 1) * len(_PHYSICAL_MODELS), show=progress) as advance:
        all_fits = objective.fit_parts(_PHYSICAL_MODELS, [*training_sets, everything], advance)
    *fits_by_fold, fits = all_fits

    held_out = {}
    for name in fits:
        predictions = [objective.predict(fold_fits[name]) for fold_fits in fits_by_fold]
        held_out[name] = stitch(predictions, folds)
    regressions = [_regression(trajectories, known) for known in training_sets]
    held_out["regression"] = stitch(regressions, folds)

    full = objective.predict(fits["full"]).add_prefix("full_")
    regression = _regression(trajectories, everything).add_prefix("regression_")
    trajectories = trajectories.join(full).join(regression)
    parameters = pd.DataFrame({"model": name, **fit.values} for name, fit in fits.items())
    return [
        _overall_table(people, trajectories),
        _TABLE_1.redo(trajectories),
        _TABLE_2.redo(trajectories),
        _table_3(people, held_out, seed),
        _TABLE_4_FULL.redo(trajectories),
        _TABLE_4_REGRESSION.redo(trajectories),
        _TABLE_5.redo(trajectories),
        TableBlock("parameters", "Our fits to all the data", parameters, digits=1),
        figure_3(trajectories),
        figure_5(trajectories),
        figure_6(trajectories),
    ]


def _trajectories(people: People) -> pd.DataFrame:
    """Return people's means for each trajectory, with its true end point and its condition."""
    stimuli = people.stimuli
    hidden_px = stimuli.path_px - stimuli.visible_px
    nearest = np.abs(hidden_px[:, None] - _DISTANCES_PX).argmin(axis=1)
    table = people.means.assign(
        true_y=stimuli.true_y, bounces=stimuli.true_bounces, distance=_DISTANCES_PX[nearest]
    )
    sizes = table.groupby(_CONDITION).size()
    if len(sizes) != _CONDITIONS or sizes.min() < _FOLDS or table["sd_y"].isna().any():
        raise InputError(
            f"{people.name} lacks the paper's nine conditions, with {_FOLDS} trajectories and "
            "two people in each; give a folder with the authors' two whole files."
        )
    return table


def _regression(trajectories: pd.DataFrame, known: Bools) -> pd.DataFrame:
    """Return the predictions of the model with no physics, fitted to the `known` trajectories.

    In each condition, it has a line on the true end point and a single SD.
    """
    predictions = []
    for _, rows in trajectories.groupby(_CONDITION):
        training = rows[known[rows.index]]
        line = np.polyfit(training["true_y"], training["mean_y"], 1)
        columns = {"mean_y": np.polyval(line, rows["true_y"]), "sd_y": training["sd_y"].mean()}
        predictions.append(pd.DataFrame(columns, rows.index))
    return pd.concat(predictions).sort_index()


def _overall_table(people: People, trajectories: pd.DataFrame) -> TableBlock:
    assert people.responses is not None
    shown = people.responses["stimulus_index"].to_numpy()
    places = people.responses["response"].to_numpy()
    caught = people.task.answer.is_right(people.stimuli, shown, places)
    rows = [
        ("share of balls caught", 0.438, caught.mean()),
        ("r of means, full model", 0.93, _r_with_people(trajectories, "full", "mean_y")),
        ("r of means, regression", 0.90, _r_with_people(trajectories, "regression", "mean_y")),
        ("r of SDs, full model", 0.79, _r_with_people(trajectories, "full", "sd_y")),
    ]
    data = pd.DataFrame(rows, columns=["result", "printed", "ours"])
    return TableBlock("overall", "Overall", data, note="These, and Tables 4 and 5, are in-sample.")


def _table_3(people: People, held_out: dict[str, pd.DataFrame], seed: int) -> TableBlock:
    """Compare the models by the log-likelihood of the trajectories that their fits did not see."""
    likelihood = PaddleLikelihood(people)
    gains = {
        name: likelihood.gain(predictions["mean_y"].to_numpy(), predictions["sd_y"].to_numpy())
        for name, predictions in held_out.items()
    }
    gains["oracle"] = likelihood.oracle_gain()

    # These weights sum to the number of folds, so the ratio is the mean gain of one fold.
    weights = np.full(len(people.stimuli), _FOLDS / len(people.stimuli))
    bootstrap = Bootstrap(people.stimuli, seed)
    ours = {name: bootstrap.ratio(gain, weights) for name, gain in gains.items()}

    rows = []
    differences = []
    for name, printed in _PRINTED_GAINS.items():
        low, high = (ours[name] - ours["full"]).interval
        differences.append("" if name == "full" else span((low, high), 0, "+"))
        rows.append(
            {
                "model": name,
                "printed": printed,
                "ours": ours[name].value,
                "printed_share": printed / _PRINTED_GAINS["oracle"],
                "our_share": ours[name].value / ours["oracle"].value,
                "minus_full_low": low,
                "minus_full_high": high,
            }
        )
    data = pd.DataFrame(rows)
    text = data.drop(columns=["minus_full_low", "minus_full_high"])
    text["ours"] = data["ours"].map("{:,.0f}".format)
    text["ours minus full"] = differences
    note = (
        "The gain over one Gaussian, and its share of the oracle's. The paper held out one quarter "
        "of the trajectories. We hold out each quarter in turn and give the mean, with paired 95% "
        "intervals for the difference from the full model."
    )
    title = "Table 3: log-likelihood of held-out trajectories"
    return TableBlock("table_3", title, data, text, note)
