"""What people did with a set of stimuli."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.tasks.box.trial_set import TrialSet
from ballgym.tasks.hole.trial_types import trial_types


@dataclass(frozen=True, eq=False, repr=False)
class People:
    """Responses to `stimuli`, summarised in `means`, which has a row for each stimulus.

    Attributes:
        means: `count`, and `p_in` and `rt_ms` (a geometric mean) for the hole task, or `mean_y` and
            `sd_y` for the catch task. What the data lack is NaN.
        responses: The trials, if the data have them: `participant`, `stimulus` (a position in
            `stimuli`), `response` (1 for "in", or the paddle's place) and `rt_ms`.
        trial_types: A label for each stimulus, if the data follow a design.
        log_rt_sd: The SD of one trial's log RT, for data that have no trials to measure it on.
        left_out: How many rows of the file were left out, by reason.
    """

    name: str
    task: str
    stimuli: TrialSet
    means: pd.DataFrame
    responses: pd.DataFrame | None = None
    trial_types: NDArray[Any] | None = None
    log_rt_sd: float | None = None
    left_out: dict[str, int] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"People({self.name!r}, {self.task} task, {len(self.stimuli)} stimuli)"

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same means of the same stimuli, whatever file they came from."""
        text = (
            pd.DataFrame(self.stimuli.columns())
            .join(self.means)
            .to_csv(float_format="%.9g", lineterminator="\n")
        )
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    @classmethod
    def from_responses(
        cls,
        name: str,
        task: str,
        stimuli: TrialSet,
        responses: pd.DataFrame,
        left_out: dict[str, int] | None = None,
    ) -> "People":
        """Keep the stimuli that have responses, in an order that no file's row order affects."""
        used = np.unique(responses["stimulus"])
        seen = stimuli.take(used)
        order = np.lexsort(
            [seen.stimulus.astype(str), seen.hole_y, seen.hole_size, seen.trajectory]
        )
        position = np.zeros(len(stimuli), np.int64)
        position[used[order]] = np.arange(len(used))
        responses = responses.assign(stimulus=position[responses["stimulus"]])
        responses = responses.sort_values(list(responses.columns), ignore_index=True)
        seen = seen.take(order)
        types = trial_types(seen) if task == "hole" else None
        means = stimulus_means(task, responses)
        return cls(name, task, seen, means, responses, types, left_out=left_out or {})


def stimulus_means(task: str, responses: pd.DataFrame) -> pd.DataFrame:
    """The `means` of some trials, for the stimuli that they cover."""
    answers = responses.groupby("stimulus")["response"]
    if task == "catch":
        return pd.DataFrame(
            {"count": answers.size(), "mean_y": answers.mean(), "sd_y": answers.std()}
        )
    log_rt = pd.Series(np.log(responses["rt_ms"])).groupby(responses["stimulus"]).mean()
    return pd.DataFrame({"count": answers.size(), "p_in": answers.mean(), "rt_ms": np.exp(log_rt)})
