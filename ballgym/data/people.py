"""What people did with a set of stimuli."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints
from ballgym.errors import InputError
from ballgym.physics.model import Model
from ballgym.tasks.base import Task
from ballgym.tasks.choice import ChoiceTask
from ballgym.tasks.stimuli import Stimuli


@dataclass(frozen=True, eq=False, repr=False)
class People:
    """Responses to `stimuli`, summarised in `means`, which has a row for each stimulus.

    Attributes:
        means: `stimulus` (its name), `count`, and then the share of yes (`p_in`, `p_red`) and
            `rt_ms`, or for the catch task `mean_y` and `sd_y`. `rt_ms` is a geometric mean, with
            each person's own speed removed. What the data lack is NaN.
        responses: The trials behind the means, if the data have them: `participant`, `stimulus`,
            `stimulus_index` (its position in `stimuli`), `response` (1 for yes, or the paddle's
            place), `rt_ms`, and then the file's other columns.
        log_rt_sd: The SD of one trial's log RT, for data that have no trials to measure it on.
        left_out: How many rows of the file were left out, by reason.
        notes: What else the reader did or noticed, in sentences that every result shows.
        unscored: The trials that are in `trials` and not in `responses`.
        deadline_s: The time that people had to answer, if the data set says.
        design: The design that makes trials like these, for data that come with a task.
        fitted_models: The presets that were fitted to these data.
        published: Others' predictions of these data, by name, which `fit` shows as rivals.
    """

    name: str
    task: Task[Any]
    stimuli: Stimuli
    means: pd.DataFrame
    responses: pd.DataFrame | None = None
    log_rt_sd: float | None = None
    left_out: dict[str, int] = field(default_factory=dict)
    unscored: pd.DataFrame | None = None
    design: str | None = None
    fitted_models: tuple[Model, ...] = ()
    published: dict[str, pd.DataFrame] = field(default_factory=dict)
    deadline_s: float = np.inf
    notes: tuple[str, ...] = ()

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
        means = self.means.drop(columns="stimulus")
        if self.responses is not None:
            means = _stimulus_means(self.task, self.responses)
        text = self.stimuli.to_frame().join(means).to_csv(float_format="%.9g", lineterminator="\n")
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    def to_pyddm(self) -> pd.DataFrame:
        """For `pyddm.Sample.from_pandas_dataframe`: `rt` in seconds, and `choice` 1 for yes."""
        return timed_choices(self.task, self.stimuli, self.trials, "choice", says_no=0)

    def to_hssm(self) -> pd.DataFrame:
        """For `hssm.HSSM`: `rt` in seconds, and `response` 1 for yes and -1 for no."""
        return timed_choices(self.task, self.stimuli, self.trials, "response", says_no=-1)

    def log_times(self, known: Bools) -> Floats:
        """Each response's log RT, moved from its person's mean to everyone's.

        Only the responses to the `known` stimuli are used, and the others are NaN.
        """
        person, stimulus, logs = self._timed
        used = known[stimulus] & np.isfinite(logs)
        if not used.any():
            return np.full(len(logs), np.nan)
        own = np.bincount(person, np.where(used, logs, 0)) / np.bincount(person, used).clip(1)
        return np.where(used, logs - own[person] + logs[used].mean(), np.nan)

    def times_within(self, known: Bools) -> Floats:
        """Each `known` stimulus's mean RT, from the responses to those alone. The rest are NaN."""
        if self.responses is None:
            return np.where(known, self.means["rt_ms"], np.nan)
        stimulus = self._timed[1]
        return np.exp(np.bincount(stimulus, self.log_times(known)) / np.bincount(stimulus))

    @cached_property
    def _timed(self) -> tuple[Ints, Ints, Floats]:
        assert self.responses is not None
        person, rt_ms = pd.factorize(self.responses["participant"])[0], self.responses["rt_ms"]
        return person, self.responses["stimulus_index"].to_numpy(), np.log(rt_ms.to_numpy(float))

    @classmethod
    def from_responses(
        cls,
        name: str,
        task: Task[Any],
        stimuli: Stimuli,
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
        order = seen.canonical_order()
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
        means = _stimulus_means(task, responses)
        people = cls(name, task, seen, means, responses, left_out=left_out or {}, unscored=unscored)
        if "rt_ms" in means:
            people.means["rt_ms"] = people.times_within(np.ones(len(seen), bool))
        return people


def timed_choices(
    task: Task[Any], stimuli: Stimuli, trials: pd.DataFrame | None, column: str, says_no: int
) -> pd.DataFrame:
    """The answered trials, with the task's covariates and their other columns, for other tools."""
    if not isinstance(task, ChoiceTask) or trials is None or trials["rt_ms"].isna().all():
        raise InputError("PyDDM and HSSM model timed single trials with two choices; give those.")
    trials = trials.dropna(subset=["response", "rt_ms"]).reset_index(drop=True)
    rows = trials["stimulus_index"].to_numpy()
    ours = {
        "rt": trials["rt_ms"] / 1000,
        column: np.where(trials["response"] == 1, 1, says_no),
        "participant_id": trials["participant"],
        **{name: each[rows] for name, each in task.covariates(stimuli).items()},
    }
    others = trials.drop(columns=["participant", "stimulus_index", "response", "rt_ms"])
    return pd.DataFrame(ours | {name: each for name, each in others.items() if name not in ours})


def _order(trials: pd.DataFrame) -> Ints:
    keys = ["participant", "stimulus_index", "response", "rt_ms", *{"trial"} & set(trials)]
    return trials[keys].reset_index(drop=True).sort_values(keys).index.to_numpy()


def _stimulus_means(task: Task[Any], responses: pd.DataFrame) -> pd.DataFrame:
    """The plain means of some trials, for the stimuli that they cover."""
    answers = responses.groupby("stimulus_index")["response"]
    columns: dict[str, Any]
    if not isinstance(task, ChoiceTask):
        columns = {"mean_y": answers.mean(), "sd_y": answers.std()}
    else:
        log_rt = pd.Series(np.log(responses["rt_ms"])).groupby(responses["stimulus_index"]).mean()
        columns = {task.share_column: answers.mean(), "rt_ms": np.exp(log_rt)}
    return pd.DataFrame({"count": answers.size(), **columns}).reset_index(drop=True)
