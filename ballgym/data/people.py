"""What people did with a set of stimuli."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.arrays import Bools, Ints
from ballgym.tasks.box.trial_set import TrialSet
from ballgym.tasks.hole.trial_types import trial_types


@dataclass(frozen=True, eq=False, repr=False)
class People:
    """Responses to `stimuli`, summarised in `means`, which has a row for each stimulus.

    Attributes:
        means: `stimulus` (its name), `count`, and `p_in` and `rt_ms` (a geometric mean) for the
            hole task, or `mean_y` and `sd_y` for the catch task. What the data lack is NaN.
        responses: The trials behind the means, if the data have them: `participant`, `stimulus`,
            `stimulus_index` (its position in `stimuli`), `response` (1 for "in", or the paddle's
            place), `rt_ms`, and then the file's other columns.
        trial_types: A label for each stimulus, if the data follow a design.
        log_rt_sd: The SD of one trial's log RT, for data that have no trials to measure it on.
        left_out: How many rows of the file were left out, by reason.
        unscored: The trials that are in `trials` and not in `responses`.
    """

    name: str
    task: str
    stimuli: TrialSet
    means: pd.DataFrame
    responses: pd.DataFrame | None = None
    trial_types: NDArray[Any] | None = None
    log_rt_sd: float | None = None
    left_out: dict[str, int] = field(default_factory=dict)
    unscored: pd.DataFrame | None = None

    def __post_init__(self) -> None:
        if "stimulus" not in self.means:
            means = self.means.reset_index(drop=True)
            means.insert(0, "stimulus", self.stimuli.stimulus)
            object.__setattr__(self, "means", means)

    def __repr__(self) -> str:
        return f"People({self.name!r}, {self.task} task, {len(self.stimuli)} stimuli)"

    @cached_property
    def trials(self) -> pd.DataFrame | None:
        """`responses` with the far-out times, and the time-outs, which have NaN for both."""
        if self.responses is None or self.unscored is None or self.unscored.empty:
            return self.responses
        trials = pd.concat([self.responses, self.unscored], ignore_index=True)
        return trials.take(_order(trials)).reset_index(drop=True)

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same means of the same stimuli, whatever file they came from."""
        text = (
            pd.DataFrame(self.stimuli.columns())
            .join(self.means.drop(columns="stimulus"))
            .to_csv(float_format="%.9g", lineterminator="\n")
        )
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    @classmethod
    def from_responses(
        cls,
        name: str,
        task: str,
        stimuli: TrialSet,
        trials: pd.DataFrame,
        left_out: dict[str, int] | None = None,
        scored: Bools | None = None,
        others: Iterable[tuple[str, NDArray[Any]]] = (),
    ) -> "People":
        """Keep the stimuli that have responses, in an order that no file's row order affects.

        `trials` has `participant`, `stimulus_index`, `response` and `rt_ms`, and those that are
        `scored` make the means. `others` are more columns, taken one at a time to save memory.
        """
        scored = np.ones(len(trials), bool) if scored is None else scored
        index = trials["stimulus_index"].to_numpy()
        used = np.unique(index[scored])
        seen = stimuli.take(used)
        order = np.lexsort(
            [seen.stimulus.astype(str), seen.hole_y, seen.hole_size, seen.trajectory]
        )
        seen = seen.take(order)
        position = np.full(len(stimuli), -1)
        position[used[order]] = np.arange(len(used))
        trials = trials.assign(stimulus_index=position[index])
        trials.insert(1, "stimulus", stimuli.stimulus.astype(object)[index])

        rows = _order(trials)
        rows = rows[position[index[rows]] >= 0]
        groups = rows[scored[rows]], rows[~scored[rows]]
        more: tuple[dict[str, Any], ...] = {}, {}
        for header, column in others:
            for columns, group in zip(more, groups, strict=True):
                columns[header] = column[group]
        responses, unscored = (
            pd.DataFrame(dict(trials.take(group).reset_index(drop=True)) | columns, copy=False)
            for columns, group in zip(more, groups, strict=True)
        )
        types = trial_types(seen) if task == "hole" else None
        means = stimulus_means(task, responses)
        return cls(name, task, seen, means, responses, types, None, left_out or {}, unscored)


def _order(trials: pd.DataFrame) -> Ints:
    keys = ["participant", "stimulus_index", "response", "rt_ms", *{"trial"} & set(trials)]
    return trials[keys].reset_index(drop=True).sort_values(keys).index.to_numpy()


def stimulus_means(task: str, responses: pd.DataFrame) -> pd.DataFrame:
    """The `means` of some trials, for the stimuli that they cover."""
    answers = responses.groupby("stimulus_index")["response"]
    if task == "catch":
        return pd.DataFrame(
            {"count": answers.size(), "mean_y": answers.mean(), "sd_y": answers.std()}
        )
    log_rt = pd.Series(np.log(responses["rt_ms"])).groupby(responses["stimulus_index"]).mean()
    return pd.DataFrame({"count": answers.size(), "p_in": answers.mean(), "rt_ms": np.exp(log_rt)})
