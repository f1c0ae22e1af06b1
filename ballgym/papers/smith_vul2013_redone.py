"""Smith & Vul (2013), from their raw data."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Bools
from ballgym.data.people import People
from ballgym.errors import InputError
from ballgym.fitting.candidates import NOISE
from ballgym.fitting.means import means_objective
from ballgym.papers.candidates import PRIOR_SD, SMITH_VUL
from ballgym.papers.datasets import load_people
from ballgym.progress import progress_bar
from ballgym.results import Block, FigureBlock, TableBlock, span
from ballgym.scoring import figures
from ballgym.scoring.means import PaddleLikelihood
from ballgym.scoring.resampling import Bootstrap, correlation, group_folds, stitch

TITLE = "Smith & Vul (2013), redone"
TABLES = (
    *(f"table_{each}" for each in (1, 2, 3, "4_full", "4_regression", 5)),
    "overall",
    "parameters",
)
FIGURES = "figure_3", "figure_5", "figure_6"

_QUARTERS = 4
_DISTANCES, _CONDITIONS = np.array([600, 800, 1000]), 9
_PERCEPTUAL, _DYNAMIC = NOISE[:2], NOISE[2:]
_PHYSICAL = [
    replace(SMITH_VUL, name=name, model=replace(SMITH_VUL.model, **off), free=(*noise, PRIOR_SD))  # type: ignore[type-var]
    for name, noise, off in [
        ("full", NOISE, {}),
        ("dynamic only", _DYNAMIC, {"position_sd": 0, "heading_kappa": np.inf}),
        ("perceptual only", _PERCEPTUAL, {"drift_kappa": np.inf, "bounce_kappa": np.inf}),
    ]
]
_GAINS = {
    "full": 2588,
    "dynamic only": 2568,
    "perceptual only": 2197,
    "regression": 2326,
    "oracle": 3259,
}
_CONDITION = ["bounces", "distance"]
_BY_CONDITION: dict[str, tuple[str, Any, Any]] = {
    "table_1": (
        "Table 1: per cent shifted to the centre",
        lambda rows: 100 * (1 - np.polyfit(rows["true_y"], rows["mean_y"], 1)[0]),
        np.transpose([[24, 44, 53], [23, 60, 70], [41, 63, 84]]),
    ),
    "table_2": (
        "Table 2: mean SD of responses, px",
        lambda rows: rows["sd_y"].mean(),
        [[65, 76, 94], [111, 115, 114], [115, 111, 121]],
    ),
    "table_4_full": (
        "Table 4: r of means, full model",
        lambda rows: _r_of("full", "mean_y", rows),
        [[0.99, 0.99, 0.99], [0.86, 0.88, 0.85], [0.89, 0.87, 0.82]],
    ),
    "table_4_regression": (
        "Table 4: r of means, regression",
        lambda rows: _r_of("regression", "mean_y", rows),
        [[0.99, 0.99, 0.99], [0.88, 0.77, 0.68], [0.82, 0.68, 0.45]],
    ),
    "table_5": (
        "Table 5: r of SDs, full model",
        lambda rows: _r_of("full", "sd_y", rows),
        [[0.54, 0.43, 0.17], [0.53, 0.44, 0.30], [0.14, 0.16, 0.17]],
    ),
}
"""The tables with a row for each bounce count and a column for each distance, as printed."""
_TRANSPOSED = "The paper prints this table transposed. Here its values are back in their places."
_FLATTER = "A slope flatter than the dashed line is a shift towards the centre."


def redo(data: Any, seed: int, progress: bool) -> list[Block]:
    people = load_people("smith-vul2013" if data is None else data, task="catch")
    table, fitter = _trajectories(people), means_objective(people, seed)
    folds, everything = group_folds(people.stimuli, seed, _QUARTERS), np.ones(len(table), bool)
    training_sets = [folds != fold for fold in range(_QUARTERS)]
    with progress_bar("Fitting", (_QUARTERS + 1) * len(_PHYSICAL), show=progress) as advance:
        *quarters, fits = fitter.fit_parts(_PHYSICAL, [*training_sets, everything], advance)
    held_out = {name: stitch([fitter.predict(q[name]) for q in quarters], folds) for name in fits}
    held_out["regression"] = stitch([_regression(table, known) for known in training_sets], folds)
    table = table.join(fitter.predict(fits["full"]).add_prefix("full_"))
    table = table.join(_regression(table, everything).add_prefix("regression_"))
    parameters = pd.DataFrame({"model": name, **fit.values} for name, fit in fits.items())
    return [
        _overall(people, table),
        _beside_printed(table, "table_1", 0, _TRANSPOSED),
        _beside_printed(table, "table_2", 0),
        _table_3(people, held_out, seed),
        *(_beside_printed(table, name, 2) for name in list(_BY_CONDITION)[2:]),
        TableBlock("parameters", "Our fits to all the data", parameters, digits=1),
        _by_condition(table, 3, "true_y", "the true end point", ", px", _FLATTER),
        _by_condition(table, 5, "full_mean_y", "the full model", "'s mean, px"),
        _figure_6(table),
    ]


def _beside_printed(table: pd.DataFrame, name: str, digits: int, note: str = "") -> TableBlock:
    title, measure, printed = _BY_CONDITION[name]
    ours = table.groupby(_CONDITION)[list(table)].apply(measure)
    data = pd.DataFrame({"printed": np.ravel(printed), "ours": ours})
    cells = data.map(f"{{:.{digits}f}}".format)
    text = (cells["ours"] + " (" + cells["printed"] + ")").unstack().add_suffix(" px")
    title += ": ours (printed)"
    return TableBlock(name, title, data.reset_index(), text.reset_index(), note)


def _r_of(model: str, measure: str, rows: pd.DataFrame) -> float:
    return correlation(rows[f"{model}_{measure}"].to_numpy(), rows[measure].to_numpy())


def _overall(people: People, table: pd.DataFrame) -> TableBlock:
    assert people.responses is not None
    shown, places = (people.responses[name].to_numpy() for name in ("stimulus_index", "response"))
    caught = people.task.answer.is_right(people.stimuli, shown, places)
    rows = [
        ("share of balls caught", 0.438, caught.mean()),
        ("r of means, full model", 0.93, _r_of("full", "mean_y", table)),
        ("r of means, regression", 0.90, _r_of("regression", "mean_y", table)),
        ("r of SDs, full model", 0.79, _r_of("full", "sd_y", table)),
    ]
    data = pd.DataFrame(rows, columns=["result", "printed", "ours"])
    return TableBlock("overall", "Overall", data, note="These, and Tables 4 and 5, are in-sample.")


def _trajectories(people: People) -> pd.DataFrame:
    stimuli: Any = people.stimuli
    hidden = stimuli.path_px - stimuli.visible_px
    distance = _DISTANCES[np.abs(hidden[:, None] - _DISTANCES).argmin(axis=1)]
    table = people.means.assign(
        true_y=stimuli.true_y, bounces=stimuli.true_bounces, distance=distance
    )
    sizes = table.groupby(_CONDITION).size()
    if len(sizes) != _CONDITIONS or sizes.min() < _QUARTERS or table["sd_y"].isna().any():
        raise InputError(
            f"{people.name} lacks the paper's nine conditions, with {_QUARTERS} trajectories and "
            "two people in each; give a folder with the authors' two whole files."
        )
    return table


def _regression(table: pd.DataFrame, known: Bools) -> pd.DataFrame:
    """The model with no physics: for each condition, a line on the true end point and one SD."""
    parts = []
    for _, rows in table.groupby(_CONDITION):
        seen = rows[known[rows.index]]
        mean = np.polyval(np.polyfit(seen["true_y"], seen["mean_y"], 1), rows["true_y"])
        parts.append(pd.DataFrame({"mean_y": mean, "sd_y": seen["sd_y"].mean()}, rows.index))
    return pd.concat(parts).sort_index()


def _table_3(people: People, held_out: dict[str, pd.DataFrame], seed: int) -> TableBlock:
    likelihood, bootstrap = PaddleLikelihood(people), Bootstrap(people.stimuli, seed)
    gains = {
        name: likelihood.gain(*table[["mean_y", "sd_y"]].to_numpy().T)
        for name, table in held_out.items()
    }
    gains["oracle"] = likelihood.oracle_gain()
    # Dividing by this turns a sum over all the trajectories into the sum over a quarter of them.
    quarters = np.full(len(people.stimuli), _QUARTERS / len(people.stimuli))
    ours = {name: bootstrap.ratio(gain, quarters) for name, gain in gains.items()}
    data = pd.DataFrame(
        {
            "model": name,
            "printed": printed,
            "ours": ours[name].value,
            "printed_share": printed / _GAINS["oracle"],
            "our_share": ours[name].value / ours["oracle"].value,
        }
        for name, printed in _GAINS.items()
    )
    text = data.assign(ours=data["ours"].map("{:,.0f}".format))
    intervals = [(ours[name] - ours["full"]).interval for name in _GAINS]
    data[["minus_full_low", "minus_full_high"]] = np.array(intervals)
    text["ours minus full"] = [span(each, 0, "+") if any(each) else "" for each in intervals]
    note = (
        "The gain over one Gaussian, and its share of the oracle's. The paper held out one quarter "
        "of the trajectories. We hold out each quarter in turn and give the mean, with paired 95% "
        "intervals for the difference from the full model."
    )
    return TableBlock(
        "table_3", "Table 3: log-likelihood of held-out trajectories", data, text, note
    )


def _figure_6(table: pd.DataFrame) -> FigureBlock:
    figure, (axes,) = figures.panels(1, size=(4.6, 4))
    model, people, bounces = table[["full_sd_y", "sd_y", "bounces"]].to_numpy().T
    figures.against_people(axes, model, people, bounces, "all trajectories")
    axes.set(xlabel="the full model's SD, px", ylabel="people's SD, px")
    figures.legend_above(figure, [axes])
    return FigureBlock("figure_6", "Figure 6: the SD of responses against the full model", figure)


def _by_condition(
    table: pd.DataFrame, number: int, column: str, what: str, unit: str, note: str = ""
) -> FigureBlock:
    conditions = table.groupby(_CONDITION)
    figure, grid = figures.panels(conditions.ngroups, 3, share=True)
    for axes, ((count, distance), rows) in zip(grid, conditions, strict=True):
        model, people, bounces = rows[[column, "mean_y", "bounces"]].to_numpy().T
        figures.against_people(axes, model, people, bounces, f"{distance} px, bounces: {count}")
    figures.label_all(figure, what + unit, "people's mean paddle, px")
    title = f"Figure {number}: the mean paddle against {what}"
    return FigureBlock(f"figure_{number}", title, figure, note)
