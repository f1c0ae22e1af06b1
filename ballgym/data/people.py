"""What people did with a set of stimuli."""

import base64
import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ballgym.arrays import Bools, Floats, Ints
from ballgym.errors import InputError, check_choice
from ballgym.physics.model import Model
from ballgym.physics.streams import child
from ballgym.tables.cells import folded, label
from ballgym.tasks.base import Task
from ballgym.tasks.stimuli import Stimuli

MAX_CONDITIONS = 12
_KEYS_A_PERSON, _KEYS = 16, (256, 16_384)
# The share of trials that must recur. By chance, few times do in another study, but many answers.
_RECURRING_TIMED, _RECURRING_UNTIMED = 0.05, 0.95
_NO_CONDITIONS = ("participant", "stimulus_index", "response", "rt_ms")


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
    def participants(self) -> "pd.Index[Any]":
        """Their names, in order."""
        tables = [each for each in (self.responses, self.unscored) if each is not None]
        names = {name for each in tables for name in each["participant"].unique()}
        return pd.Index(sorted(names))  # type: ignore[no-any-return]

    @cached_property
    def who(self) -> "tuple[Ints, pd.Index[Any]]":
        """Each response's person, as a place among the names of those who gave any."""
        assert self.responses is not None
        return pd.factorize(self.responses["participant"])

    @property
    def has_timed_choices(self) -> bool:
        timed = self.responses is not None and self.responses["rt_ms"].notna().any()
        return bool(timed) and self.task.answer.by_votes

    def labels(self, column: str) -> list[str]:
        """The conditions in a column, in order. Labels that `--where` takes as one are one."""
        assert self.trials is not None
        check_choice(
            "condition", column, [n for n in self.trials.columns if n not in _NO_CONDITIONS]
        )
        counts = self.trials[column].value_counts(dropna=False).rename(label).sort_index()
        usual = {folded(each): each for each in counts.sort_values(kind="stable").index}
        if "" in usual or len(usual) > MAX_CONDITIONS:
            raise InputError(
                f"The column {column!r} has {len(usual):,} values{', one empty' * ('' in usual)}; "
                f"as labels, it may have at most {MAX_CONDITIONS}, none empty. Use --where."
            )
        return sorted(usual.values(), key=float if self.trials[column].dtype.kind in "iuf" else str)

    def numbered(self, column: str = "", conditions: Sequence[str] = ()) -> pd.DataFrame:
        """`trials` with each one's `person`, its `condition_index`, and whether it `is_far_out`."""
        assert self.responses is not None
        trials = pd.concat([self.responses, self.unscored], ignore_index=True)
        trials["is_far_out"] = (trials.index >= len(self.responses)) & trials["rt_ms"].notna()
        trials["person"] = self.participants.get_indexer(pd.Index(trials["participant"]))
        trials["condition_index"], known = 0, [folded(each) for each in conditions]
        if conditions:
            if unknown := [each for each in self.labels(column) if folded(each) not in known]:
                raise InputError(
                    f"The column {column!r} has {unknown[0]!r}, and the model knows only "
                    f"{', '.join(conditions)}; relabel those rows, or choose others with --where."
                )
            codes, labels = pd.factorize(trials[column])
            trials["condition_index"] = np.array([known.index(folded(x)) for x in labels])[codes]
        return trials.sort_values("person", kind="stable", ignore_index=True)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the means and the stimuli and, after a colon, keys to some of the trials."""
        if self.responses is None:
            return self._digest
        kept = np.clip(_KEYS_A_PERSON * len(self.participants), *_KEYS)
        return f"{self._digest}:{base64.b64encode(self._keys[:kept].tobytes()).decode()}"

    def went_into(self, fingerprint: str) -> bool:
        """Whether the data that had this fingerprint share trials with these, or are these."""
        digest, _, text = fingerprint.partition(":")
        if not text or self.responses is None:
            return bool(digest) and digest == self._digest
        try:
            theirs = np.frombuffer(base64.b64decode(text), self._keys.dtype)
            ours = self._keys[self._keys <= theirs.max()]
        except ValueError:
            raise InputError("The model file's fitted_to is damaged; delete that line.") from None
        has_many_values = self.has_timed_choices or not self.task.answer.by_votes
        share = _RECURRING_TIMED if has_many_values else _RECURRING_UNTIMED
        return bool(np.isin(ours, theirs).sum() >= max(share * min(len(ours), len(theirs)), 2))

    @cached_property
    def _digest(self) -> str:
        means, stimuli = self.means.drop(columns="stimulus"), self.stimuli
        if self.responses is not None:
            means = _stimulus_means(self.task, self.responses)
            means, stimuli = means.reset_index(drop=True), stimuli.take(means.index.to_numpy())
        text = stimuli.to_frame().join(means).to_csv(float_format="%.9g", lineterminator="\n")
        return hashlib.sha256(text.encode()).hexdigest()[:16]

    @cached_property
    def _keys(self) -> NDArray[np.uint32]:
        """A hash of each response, in order. The lowest are a fair sample of any part of them."""
        assert self.responses is not None
        keys = np.zeros(len(self.responses), np.uint64)
        for column in ("participant", "stimulus"):
            codes, names = pd.factorize(self.responses[column])
            keys = child(keys, np.array([zlib.crc32(folded(n).encode()) for n in names])[codes])
        for column in ("response", "rt_ms"):
            keys = child(keys, self.responses[column].fillna(0).round().to_numpy(np.int64))
        return np.unique(keys.astype("<u4"))

    def to_pyddm(self) -> pd.DataFrame:
        """For `pyddm.Sample.from_pandas_dataframe`: `rt` in seconds, and `choice` 1 for yes.

        It has the scored trials and the time-outs, whose `rt` and `choice` are NaN.
        """
        return self._for_other_tools("choice", says_no=0, time_outs=True)

    def to_hssm(self) -> pd.DataFrame:
        """For `hssm.HSSM`, the scored trials: `rt` in seconds, `response` 1 for yes, -1 for no."""
        return self._for_other_tools("response", says_no=-1, time_outs=False)

    def _for_other_tools(self, column: str, says_no: int, time_outs: bool) -> pd.DataFrame:
        if not self.has_timed_choices:
            raise InputError(
                "PyDDM and HSSM model timed single trials with two choices; give those."
            )
        trials = self.numbered()
        trials = trials[~trials["is_far_out"] & (time_outs | trials["response"].notna())]
        rows = trials["stimulus_index"].to_numpy()
        ours = {
            "rt": trials["rt_ms"] / 1000,
            column: trials["response"].map({1: 1, 0: says_no}),
            "participant_id": trials["participant"],
            **{name: each[rows] for name, each in self.stimuli.covariates().items()},
        }
        left_out = {*_NO_CONDITIONS, "person", "condition_index", "is_far_out", *ours}
        others = {name: trials[name] for name in trials if name not in left_out}
        return pd.DataFrame(ours | others).reset_index(drop=True)

    def log_times(self, known: Bools) -> Floats:
        """Each response's log RT, moved from its person's mean to everyone's.

        Only the responses to the `known` stimuli are used, and the others are NaN.
        """
        assert self.responses is not None
        person, logs = self.who[0], np.log(self.responses["rt_ms"].to_numpy(float))
        used = known[self.responses["stimulus_index"].to_numpy()] & np.isfinite(logs)
        sums, counts = (np.bincount(person, each) for each in (np.where(used, logs, 0), used))
        moves = sums.sum() / max(counts.sum(), 1) - sums / counts.clip(1)
        return np.where(used, logs + moves[person], np.nan)

    def times_within(self, known: Bools) -> Floats:
        """Each `known` stimulus's mean RT, from the responses to those alone. The rest are NaN."""
        if self.responses is None:
            return np.where(known, self.means["rt_ms"], np.nan)
        stimulus = self.responses["stimulus_index"].to_numpy()
        sums, counts = (np.bincount(stimulus, x, len(known)) for x in (self.log_times(known), None))
        return np.exp(sums / np.where(counts, counts, np.nan))

    @classmethod
    def from_responses(
        cls,
        name: str,
        task: Task[Any],
        stimuli: Stimuli,
        trials: pd.DataFrame,
        scored: Bools,
    ) -> "People":
        """Keep the stimuli that have trials, in an order that no file's row order affects.

        `trials` has `participant`, `stimulus_index`, `response`, `rt_ms` and any other columns.
        Those that are `scored` make the means.
        """
        index = trials["stimulus_index"].to_numpy()
        # A time-out or a far-out time informs a likelihood, which only timed choices have.
        is_timed = task.answer.by_votes and trials["rt_ms"].notna().any()
        used = np.flatnonzero(np.bincount(index if is_timed else index[scored]))
        used = used[stimuli.take(used).canonical_order()]
        seen, position = stimuli.take(used), np.full(len(stimuli), -1)
        position[used] = np.arange(len(used))
        trials = trials.assign(stimulus_index=position[index])
        trials.insert(1, "stimulus", stimuli.stimulus.astype(object)[index])

        rows = _order(trials)
        rows = rows[position[index[rows]] >= 0]
        responses, unscored = (
            trials.take(rows[scored[rows] == each]).reset_index(drop=True) for each in (True, False)
        )
        means = _stimulus_means(task, responses).reindex(range(len(seen))).rename_axis(None)
        means["count"] = means["count"].fillna(0).astype(int)
        means.insert(0, "stimulus", seen.stimulus)
        people = cls(name, task, seen, means, responses, unscored=unscored)
        if "rt_ms" in means:
            people.means["rt_ms"] = people.times_within(np.ones(len(seen), bool))
        return people


def _order(trials: pd.DataFrame) -> Any:
    """By participant, stimulus and then the other cells, which seldom have to be looked at."""
    person, stimulus = pd.factorize(trials["participant"], sort=True)[0], trials["stimulus_index"]
    cell = person * (stimulus.max() + 1) + stimulus.to_numpy()
    rows = cell.argsort(kind="stable")
    if np.diff(cell[rows]).all():
        return rows
    return np.lexsort([*trials.filter(["trial", "rt_ms", "response"]).to_numpy(float).T, cell])


def _stimulus_means(task: Task[Any], responses: pd.DataFrame) -> pd.DataFrame:
    """The plain means of some trials, by the `stimulus_index` of those that they cover."""
    answers = responses.groupby("stimulus_index")["response"]
    if not task.answer.by_votes:
        return answers.agg(["size", "mean", "std"]).set_axis(["count", "mean_y", "sd_y"], axis=1)
    log_rt = pd.Series(np.log(responses["rt_ms"])).groupby(responses["stimulus_index"]).mean()
    means = {task.answer.mean_column: answers.mean(), "rt_ms": np.exp(log_rt)}
    return pd.DataFrame({"count": answers.size(), **means})
