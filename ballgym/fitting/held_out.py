"""How well a fit predicts stimuli that it was not fitted to, as a table and in sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from ballgym.fitting.sentences import counted, listed
from ballgym.results import TableBlock, with_span
from ballgym.scoring.measures import LABELS
from ballgym.scoring.resampling import Statistic
from ballgym.scoring.score import Score

GAIN = "log_likelihood_gain"

_MEANINGS = {
    "choice_r": "correlation with people's choices",
    "rt_r": "correlation with people's times",
    "mean_r": "correlation with people's mean places",
    "sd_r": "correlation with the spread of their places",
    GAIN: "log-likelihood a trial, above ignoring the stimuli",
}
_BESIDE_RT_R = {
    "rt_r_bounces_only": "what counting the ball's bounces alone gives",
    "rt_r_within_bounces": "among stimuli with the same number of bounces",
}


class Lead(NamedTuple):
    """The fit's held-out measures minus those of the best rival of some `kind`."""

    kind: str
    rival: str
    measures: Mapping[str, Statistic]


@dataclass(frozen=True)
class HeldOutFindings:
    """A fit's held-out `score`. The other fields are a `Fit`'s."""

    score: Score
    chosen: str
    chosen_by_fold: Sequence[str]
    leads: Sequence[Lead]

    def sentences(self) -> list[str]:
        """Return the main figures and the leads, with whatever must be said of them."""
        figures = [f"{LABELS[name]} {self._figure(name)}" for name in self._measures]
        said = (
            [f"On held-out stimuli, the fitting procedure has {listed(figures)}."]
            if figures
            else []
        )
        for lead in self.leads:
            amounts = [
                f"{_signed(value)} in {LABELS[name]}" for name, value in lead.measures.items()
            ]
            said.append(f"Its lead over the best {lead.kind}, {lead.rival}, is {listed(amounts)}.")
        return [*said, *self._cautions()]

    def tables(self) -> list[TableBlock]:
        """Return the same as a table, in which each figure says what it means."""
        rows = []
        for name in self._measures:
            label = f"{LABELS[name]}: {_MEANINGS[name]}" if name in _MEANINGS else LABELS[name]
            rows.append((label, self._figure(name)))
            if name == "rt_r":
                known = [other for other in _BESIDE_RT_R if self.score.get(other) is not None]
                rows += [(f"  {_BESIDE_RT_R[other]}", self._figure(other)) for other in known]
            for lead in self.leads:
                if name in lead.measures:
                    label = f'  lead over the best {lead.kind}, "{lead.rival}"'
                    rows.append((label, _signed(lead.measures[name])))
        if not rows:
            return []
        table = pd.DataFrame(rows, columns=["measure", "value"])
        title = "How well it predicts held-out stimuli, which it was not fitted to"
        return [TableBlock("held_out", title, table, note=" ".join(self._cautions()))]

    @property
    def _measures(self) -> list[str]:
        return [name for name in (*self.score.ranking, GAIN) if self.score.get(name) is not None]

    def _figure(self, name: str) -> str:
        interval = self.score.interval(name) if name in self.score.statistics else None
        return with_span(self.score[name], interval)

    def _cautions(self) -> list[str]:
        cautions = []
        if set(self.chosen_by_fold) - {self.chosen}:
            cautions.append(
                f"These figures are not those of {self.chosen} alone: each held-out fold makes "
                f"its own choice, and the folds chose {counted(self.chosen_by_fold)}."
            )
        rt_r = self.score.get("rt_r")
        floor = self.score.get("rt_r_bounces_only")
        if rt_r is not None and floor is not None and rt_r < floor:
            cautions.append("The fit predicts times less well than counting the bounces does.")
        return cautions


def _signed(lead: Statistic) -> str:
    return with_span(lead.value, lead.interval, "+")
