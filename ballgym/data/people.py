"""What people did with a set of stimuli."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ballgym.arrays import Bools, Floats, Ints
from ballgym.data import fingerprints
from ballgym.data.answers import response_column
from ballgym.data.conditions import condition_labels, label_orders
from ballgym.data.left_out import describe_left_out
from ballgym.errors import InputError, check_choice
from ballgym.physics.model import Model
from ballgym.tables.cells import find_column, folded
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import Stimuli

_NEVER_CONDITIONS = ("participant", "stimulus_index", "response", "rt_ms")
_ADDED_BY_NUMBERED = ("person", "condition_index", "is_far_out")


@dataclass(frozen=True, eq=False, repr=False)
class People:
    """Responses to `stimuli`, summarised in `means`, which has a row for each stimulus.

    Attributes:
        means: `stimulus` (its name), `count`, and then the share of yes (`p_in`, `p_red`) and
            `rt_ms`, or for the catch task `mean_y` and `sd_y`. `rt_ms` is a geometric mean, with
            each person's own speed removed. What the data lack is NaN, as for a stimulus that
            has only time-outs.
        responses: The trials behind the means, if the data have them: `participant`, `stimulus`,
            `stimulus_index` (its position in `stimuli`), `response` (1 for yes, or the paddle's
            place), `rt_ms`, and then the file's other columns. If the order of the trials is
            known, `trial` is each one's place in its person's whole sequence.
        log_rt_sd: The SD of one trial's log RT, for data that have no trials to measure it on.
        left_out: How many rows of the file were left out, by reason.
        unscored: The trials that are in `trials` and not in `responses`.
        design: The design that makes trials like these, for data that come with a task.
        fitted_models: The presets that were fitted to these data.
        published: Others' predictions of these data, by name, which `fit` shows as rivals.
        deadline_s: The time that people had to answer, if the data set says.
        notes: What else the reader did or noticed, in sentences that every result shows.
        unseen: The names of the stimuli in the stimulus file that have no trials here.
        label_orders: The study's own order of the values in each column of text.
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
    unseen: tuple[str, ...] = ()
    label_orders: Mapping[str, Sequence[Any]] = field(default_factory=dict)

    @classmethod
    def from_responses(
        cls, name: str, task: Task[Any], stimuli: Stimuli, trials: pd.DataFrame, scored: Bools
    ) -> "People":
        """Make people from their trials, and keep only the stimuli that have trials.

        The stimuli and the trials are sorted, so the order of the given rows does not affect them.

        Args:
            trials: Has `participant`, `stimulus_index`, `response`, `rt_ms` and any other columns.
            scored: Which trials make the means. The others are time-outs and far-out times.
        """
        column = response_column(task)
        orders = label_orders(trials)
        old_index = trials["stimulus_index"].to_numpy()

        # An unscored trial informs a likelihood of times, and is of no use without one.
        has_likelihood = column.has_modelled_times and trials["rt_ms"].notna().any()
        is_seen = np.zeros(len(stimuli), bool)
        is_seen[old_index if has_likelihood else old_index[scored]] = True
        seen_rows = np.flatnonzero(is_seen)
        seen_rows = seen_rows[stimuli.take(seen_rows).canonical_order()]
        seen = stimuli.take(seen_rows)

        new_index = np.full(len(stimuli), -1)
        new_index[seen_rows] = np.arange(len(seen))
        trials = trials.assign(stimulus_index=new_index[old_index])
        trials.insert(1, "stimulus", stimuli.stimulus.astype(object)[old_index])
        rows = _sorted_rows(trials)
        rows = rows[is_seen[old_index[rows]]]
        responses = trials.take(rows[scored[rows]]).reset_index(drop=True)
        unscored = trials.take(rows[~scored[rows]]).reset_index(drop=True)

        means = column.means(responses).reindex(range(len(seen))).rename_axis(None)
        means["count"] = means["count"].fillna(0).astype(int)
        means.insert(0, "stimulus", seen.stimulus)
        unseen = tuple(stimuli.stimulus[~is_seen].astype(str).tolist())
        people = cls(
            name,
            task,
            seen,
            means,
            responses,
            unscored=unscored,
            unseen=unseen,
            label_orders=orders,
        )
        if "rt_ms" in means:
            people.means["rt_ms"] = people.times_within(np.ones(len(seen), bool))
        return people

    def __repr__(self) -> str:
        return f"People({self.name!r}, {self.task} task, {len(self.stimuli)} stimuli)"

    @cached_property
    def trials(self) -> pd.DataFrame | None:
        """`responses` with the far-out times, and the time-outs, which have NaN for both."""
        if self.responses is None or self.unscored is None or self.unscored.empty:
            return self.responses
        trials = pd.concat([self.responses, self.unscored], ignore_index=True)
        return trials.take(_sorted_rows(trials)).reset_index(drop=True)

    @cached_property
    def participants(self) -> "pd.Index[Any]":
        """The people's names, in alphabetical order."""
        names: set[str] = set()
        for table in (self.responses, self.unscored):
            if table is not None:
                names.update(table["participant"].unique())
        return pd.Index(sorted(names))

    @cached_property
    def who(self) -> "tuple[Ints, pd.Index[Any]]":
        """Each response's person as a number, and the names that those numbers stand for."""
        assert self.responses is not None
        return pd.factorize(self.responses["participant"])

    @property
    def has_timed_choices(self) -> bool:
        """Whether the data are single choices with their response times."""
        if self.responses is None or not response_column(self.task).has_modelled_times:
            return False
        return bool(self.responses["rt_ms"].notna().any())

    def describe_left_out(self) -> str:
        """Return the counts of `left_out` in words, or "" if nothing was left out."""
        return describe_left_out(self.left_out)

    # Conditions

    def find_column(self, name: str, role: str = "condition") -> str:
        """Return the column of `trials` that is spelt like `name`, as CONDITION is like condition.

        Args:
            role: What the error calls the name, if there is no such column.
        """
        assert self.trials is not None
        columns = [column for column in self.trials.columns if column not in _NEVER_CONDITIONS]
        places = find_column(columns, name)
        return columns[places[0]] if len(places) == 1 else check_choice(role, name, columns)

    def labels(self, column: str) -> list[str]:
        """Return the conditions in a column, in the study's own order.

        That is the order of the study file if the data record it. Otherwise numbers rise, and
        words are in the order in which they first appear in the response file.
        """
        assert self.trials is not None
        column = self.find_column(column)
        return condition_labels(self.trials[column], self.label_orders.get(column, ()))

    def find_label(self, column: str, value: object, role: str = "reference") -> str:
        """Return the condition in a column that is spelt like `value`.

        Args:
            role: What the error calls the value, if there is no such condition.
        """
        labels = self.labels(column)
        for label in labels:
            if folded(label) == folded(value):
                return label
        return check_choice(role, value, labels)

    def numbered(self, column: str = "", conditions: Sequence[str] = ()) -> pd.DataFrame:
        """Return all trials, sorted by person, with three more columns.

        `person` is a place in `participants`, `condition_index` is the place in `conditions` of
        the label in `column`, and `is_far_out` marks the far-out times.
        """
        assert self.responses is not None
        trials = pd.concat([self.responses, self.unscored], ignore_index=True)
        is_unscored = trials.index >= len(self.responses)
        trials["is_far_out"] = is_unscored & trials["rt_ms"].notna()
        trials["person"] = self.participants.get_indexer(pd.Index(trials["participant"]))
        trials["condition_index"] = 0
        if conditions:
            column = self.find_column(column)
            known = [folded(condition) for condition in conditions]
            for label in self.labels(column):
                if folded(label) not in known:
                    raise InputError(
                        f"The column {column!r} has {label!r}, and the model knows only "
                        f"{', '.join(conditions)}; relabel those rows, or choose others with "
                        "--where."
                    )
            codes, values = pd.factorize(trials[column])
            places = np.array([known.index(folded(value)) for value in values])
            trials["condition_index"] = places[codes]
        return trials.sort_values("person", kind="stable", ignore_index=True)

    # Response times

    def log_times(self, known: Bools) -> Floats:
        """Return each response's log RT, shifted so that its person's mean is everyone's mean.

        Only the responses to the `known` stimuli are used, and the others get NaN.
        """
        assert self.responses is not None
        person, _ = self.who
        log_rt = np.log(self.responses["rt_ms"].to_numpy(float))
        used = known[self.responses["stimulus_index"].to_numpy()] & np.isfinite(log_rt)
        sums = np.bincount(person, np.where(used, log_rt, 0))
        counts = np.bincount(person, used)
        grand_mean = sums.sum() / max(counts.sum(), 1)
        shifts = grand_mean - sums / counts.clip(1)
        return np.where(used, log_rt + shifts[person], np.nan)

    def times_within(self, known: Bools) -> Floats:
        """Return each `known` stimulus's geometric mean RT, and NaN for the other stimuli.

        People's own speeds are measured on the known stimuli alone, so that nothing leaks from
        the stimuli that a fit holds out.
        """
        if self.responses is None:
            return np.where(known, self.means["rt_ms"], np.nan)
        stimulus = self.responses["stimulus_index"].to_numpy()
        sums = np.bincount(stimulus, self.log_times(known), minlength=len(known))
        counts = np.bincount(stimulus, minlength=len(known))
        return np.exp(sums / np.where(counts > 0, counts, np.nan))

    # Recognising the data again

    @cached_property
    def fingerprint(self) -> str:
        """A text by which `went_into` recognises these data, or a part of them."""
        if self.responses is None:
            return self._digest
        sketch = fingerprints.make_sketch(self._hashes, len(self.participants))
        return f"{self._digest}:{sketch}"

    def went_into(self, fingerprint: str) -> bool:
        """Return whether the data that had this fingerprint are these, or share their trials."""
        digest, _, sketch = fingerprint.partition(":")
        if not sketch or self.responses is None:
            return bool(digest) and digest == self._digest
        is_continuous = self.has_timed_choices or response_column(self.task).is_continuous
        return fingerprints.overlaps_sketch(self._hashes, sketch, is_continuous)

    @cached_property
    def _digest(self) -> str:
        if self.responses is None:
            return fingerprints.digest_of_means(self.stimuli, self.means.drop(columns="stimulus"))
        means = response_column(self.task).means(self.responses)
        stimuli = self.stimuli.take(means.index.to_numpy())
        return fingerprints.digest_of_means(stimuli, means.reset_index(drop=True))

    @cached_property
    def _hashes(self) -> fingerprints.Hashes:
        assert self.responses is not None
        return fingerprints.hash_responses(self.responses)

    # Tables for other tools

    def to_pyddm(self) -> pd.DataFrame:
        """Return the trials for `pyddm.Sample.from_pandas_dataframe`.

        `rt` is in seconds, and `choice` is 1 for yes and 0 for no. The table has the scored
        trials and the time-outs, whose `rt` and `choice` are NaN.
        """
        return self._for_other_tools("choice", code_for_no=0, with_time_outs=True)

    def to_hssm(self) -> pd.DataFrame:
        """Return the scored trials for `hssm.HSSM`.

        `rt` is in seconds, and `response` is 1 for yes and -1 for no.
        """
        return self._for_other_tools("response", code_for_no=-1, with_time_outs=False)

    def _for_other_tools(
        self, choice_column: str, code_for_no: int, with_time_outs: bool
    ) -> pd.DataFrame:
        if not self.has_timed_choices:
            raise InputError(
                "PyDDM and HSSM model timed single trials with two choices; give those."
            )
        trials = self.numbered()
        trials = trials[~trials["is_far_out"]]
        if not with_time_outs:
            trials = trials.dropna(subset="response")

        columns: dict[Any, Any] = {
            "rt": trials["rt_ms"] / 1000,
            choice_column: trials["response"].map({1: 1, 0: code_for_no}),
            "participant_id": trials["participant"],
        }
        shown = trials["stimulus_index"].to_numpy()
        for name, values in self.stimuli.covariates().items():
            columns[name] = values[shown]
        for name in trials.columns.drop([*_NEVER_CONDITIONS, *_ADDED_BY_NUMBERED]):
            columns.setdefault(name, trials[name])
        return pd.DataFrame(columns).reset_index(drop=True)


def _sorted_rows(trials: pd.DataFrame) -> Ints:
    """Return the rows in order of participant and stimulus, with ties broken by the other cells."""
    person, _ = pd.factorize(trials["participant"], sort=True)
    stimulus = trials["stimulus_index"].to_numpy()
    pair = person * (stimulus.max() + 1) + stimulus
    rows = np.argsort(pair, kind="stable")
    # Most studies have no ties, and one key is sorted three times as fast as four.
    if np.diff(pair[rows]).all():
        return rows
    tie_breakers = trials.filter(["trial", "rt_ms", "response"]).to_numpy(float).T
    return np.asarray(np.lexsort([*tie_breakers, pair]))
