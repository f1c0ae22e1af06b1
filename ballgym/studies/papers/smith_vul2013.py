"""Smith & Vul (2013), from their raw data."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ballgym.arrays import Bools
from ballgym.errors import InputError
from ballgym.human.people import People
from ballgym.progress import progress_bar
from ballgym.scoring.catch import PaddleLikelihood
from ballgym.scoring.resampling import Bootstrap, correlation, trajectory_folds
from ballgym.studies.fit import stitch
from ballgym.studies.fitting.catch import FULL_MODEL, CatchFitter
from ballgym.studies.fitting.parameters import DYNAMIC, PERCEPTUAL, PRIOR_SD
from ballgym.studies.papers import smith_vul2013_figures as figures
from ballgym.studies.reporting.blocks import Block, TableBlock, number, span
from ballgym.trials.designs import SMITH_VUL2013

_QUARTERS = 4
_DISTANCES, _BOUNCES = np.array(SMITH_VUL2013.hidden_px, int), range(3)
_PHYSICAL = {
    "full": FULL_MODEL,
    "dynamic only": (*DYNAMIC, PRIOR_SD),
    "perceptual only": (*PERCEPTUAL, PRIOR_SD),
}

# As printed: a row for each bounce count, and a column for each distance.
_SHIFTS = [[24, 44, 53], [23, 60, 70], [41, 63, 84]]
_SDS = [[65, 76, 94], [111, 115, 114], [115, 111, 121]]
_GAINS = {
    "full": 2588,
    "dynamic only": 2568,
    "perceptual only": 2197,
    "regression": 2326,
    "oracle": 3259,
}
_MEAN_RS = {
    "full": [[0.99, 0.99, 0.99], [0.86, 0.88, 0.85], [0.89, 0.87, 0.82]],
    "regression": [[0.99, 0.99, 0.99], [0.88, 0.77, 0.68], [0.82, 0.68, 0.45]],
}
_SD_RS = [[0.54, 0.43, 0.17], [0.53, 0.44, 0.30], [0.14, 0.16, 0.17]]


def redo(people: People, seed: int, *, progress: bool) -> list[Block]:
    table = _trajectories(people)
    folds, fitter = trajectory_folds(people.stimuli, seed, _QUARTERS), CatchFitter(people, seed)
    everything, held_out, fits = np.ones(len(table), bool), {}, {}
    with progress_bar("Fitting", len(_PHYSICAL), show=progress) as advance:
        for name, free in _PHYSICAL.items():
            quarters = [
                fitter.predict(fitter.fit(free, folds != fold)) for fold in range(_QUARTERS)
            ]
            held_out[name], fits[name] = stitch(quarters, folds), fitter.fit(free, everything)
            advance(1)
    held_out["regression"] = stitch(
        [_regression(table, folds != fold) for fold in range(_QUARTERS)], folds
    )
    table = table.join(fitter.predict(fits["full"]).add_prefix("full_"))
    table = table.join(_regression(table, everything).add_prefix("regression_"))

    def r_of(measure: str, model: str) -> Callable[[pd.DataFrame], float]:
        return lambda rows: correlation(
            rows[f"{model}_{measure}"].to_numpy(), rows[measure].to_numpy()
        )

    overall = [
        ("share of balls caught", 0.438, _caught(people)),
        ("r of means, full model", 0.93, r_of("mean_y", "full")(table)),
        ("r of means, regression", 0.90, r_of("mean_y", "regression")(table)),
        ("r of SDs, full model", 0.79, r_of("sd_y", "full")(table)),
    ]
    transposed = (
        "The paper prints this table transposed. Its values are put back in their places here."
    )
    parameters = pd.DataFrame({"model": name, **fit.parameters} for name, fit in fits.items())
    return [
        TableBlock(
            "overall", "Overall", pd.DataFrame(overall, columns=["result", "printed", "ours"])
        ),
        _by_condition(
            "table_1",
            "Table 1: per cent shifted to the centre",
            table,
            _shift,
            np.transpose(_SHIFTS),
            0,
            transposed,
        ),
        _by_condition(
            "table_2",
            "Table 2: mean SD of responses, px",
            table,
            lambda rows: rows["sd_y"].mean(),
            _SDS,
            0,
        ),
        _table_3(people, held_out, seed),
        *(
            _by_condition(
                f"table_4_{model}",
                f"Table 4: r of means, {model} model",
                table,
                r_of("mean_y", model),
                printed,
                2,
            )
            for model, printed in _MEAN_RS.items()
        ),
        _by_condition(
            "table_5", "Table 5: r of SDs, full model", table, r_of("sd_y", "full"), _SD_RS, 2
        ),
        TableBlock(
            "parameters",
            "Our fits to all the trajectories",
            parameters,
            note="The paper prints none.",
            digits=1,
        ),
        figures.figure_3(table),
        figures.figure_5(table),
        figures.figure_6(table),
    ]


def _trajectories(people: People) -> pd.DataFrame:
    stimuli = people.stimuli
    hidden = stimuli.path_px - stimuli.visible_px
    distance = _DISTANCES[np.abs(hidden[:, None] - _DISTANCES).argmin(axis=1)]
    table = people.means.assign(
        true_y=stimuli.true_y, bounces=stimuli.true_bounces, distance=distance
    )
    sizes = table.groupby(["bounces", "distance"]).size()
    if (
        len(sizes) != len(_BOUNCES) * len(_DISTANCES)
        or sizes.min() < _QUARTERS
        or table["sd_y"].isna().any()
    ):
        raise InputError(
            f"{people.name} lacks the paper's nine conditions, with {_QUARTERS} trajectories and "
            "two people in each; give a folder with the authors' two whole files."
        )
    return table


def _shift(rows: pd.DataFrame) -> float:
    return float(100 * (1 - np.polyfit(rows["true_y"], rows["mean_y"], 1)[0]))


def _caught(people: People) -> float:
    assert people.responses is not None
    low, high = (edge[people.responses["stimulus"]] for edge in people.stimuli.catch_edges())
    return float(people.responses["response"].between(low, high).mean())


def _regression(table: pd.DataFrame, known: Bools) -> pd.DataFrame:
    """The model with no physics: for each condition, a line on the true end point and one SD."""
    parts = []
    for _, rows in table.groupby(["bounces", "distance"]):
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
        (
            name,
            printed,
            ours[name].value,
            printed / _GAINS["oracle"],
            ours[name].value / ours["oracle"].value,
            *(ours[name] - ours["full"]).interval,
        )
        for name, printed in _GAINS.items()
    ).set_axis(
        [
            "model",
            "printed",
            "ours",
            "printed_share",
            "our_share",
            "minus_full_low",
            "minus_full_high",
        ],
        axis="columns",
    )
    text = data.iloc[:, :5].assign(ours=data["ours"].map("{:,.0f}".format))
    text["ours minus full"] = [
        span(row, 0, "+") * any(row) for row in data.iloc[:, 5:].to_numpy().tolist()
    ]
    note = (
        "The gain over one Gaussian, and its share of the oracle's. The paper held out one quarter "
        "of the trajectories. We hold out each quarter in turn and give the mean, with paired 95% "
        "intervals for the difference from the full model."
    )
    return TableBlock(
        "table_3", "Table 3: log-likelihood of held-out trajectories", data, text, note
    )


def _by_condition(
    name: str,
    title: str,
    table: pd.DataFrame,
    measure: Callable[[pd.DataFrame], float],
    printed: Sequence[Sequence[float]] | np.ndarray,
    digits: int,
    note: str = "",
) -> TableBlock:
    ours = {key: measure(rows) for key, rows in table.groupby(["bounces", "distance"])}
    data = pd.DataFrame(list(ours), columns=["bounces", "distance"]).assign(
        printed=np.ravel(printed), ours=list(ours.values())
    )
    cells = [
        f"{number(a, digits)} ({number(float(b), digits)})"
        for a, b in zip(data["ours"], data["printed"], strict=True)
    ]
    text = pd.DataFrame(
        np.reshape(cells, (len(_BOUNCES), -1)), columns=[f"{px} px" for px in _DISTANCES]
    )
    text.insert(0, "bounces", list(_BOUNCES))
    return TableBlock(name, f"{title}: ours (printed)", data, text, note)
