"""The result of a fit."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ballgym.json_values import jsonable
from ballgym.physics.model_file import ModelFile
from ballgym.results import Block, Result, TableBlock, with_span
from ballgym.scoring.resampling import Statistic
from ballgym.scoring.score import Score
from ballgym.scoring.score_tables import LABELS

Measures = dict[str, Statistic]


@dataclass(frozen=True, repr=False)
class Fit(Result):
    """A model fitted to all the data, and how the same procedure does on stimuli that it never saw.

    Attributes:
        chosen: The candidate that all the data chose. `chosen_by_fold` has each fold's own choice.
        intervals: For each parameter, the values that the data cannot rule out.
        not_identified: The parameters of which the data say too little to interpret them.
        at_limits: Those that ended at an end of their range.
        file: The model file, which `file.write(path)` saves.
        held_out: Each fold's predictions by the candidate that the other folds chose and fitted.
        rivals: The same measures for each candidate on its own, and for other references.
    """

    chosen: str
    parameters: dict[str, Any]
    intervals: dict[str, tuple[float, float]]
    not_identified: list[str]
    at_limits: list[str]
    file: ModelFile
    held_out: Score
    chosen_by_fold: list[str]
    rivals: dict[str, Measures]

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
            "intervals": jsonable(self.intervals),
            "not_identified": self.not_identified,
            "at_limits": self.at_limits,
            "held_out": self.held_out.to_json(),
            "chosen_by_fold": self.chosen_by_fold,
            "rivals": jsonable(rivals),
        }

    @property
    def blocks(self) -> list[Block]:
        return [self._parameter_table(), *self.held_out.blocks, self._rival_table()]

    def _parameter_table(self) -> TableBlock:
        remarks = dict.fromkeys(self.at_limits, "at an end of its range")
        remarks |= dict.fromkeys(self.not_identified, "not identified")
        table = pd.DataFrame(
            {
                "parameter": name,
                "value": _spelt(value),
                "could be": _spelt(self.intervals.get(name, ())).replace(", ", " to "),
                "remark": remarks.get(name, ""),
            }
            for name, value in self.parameters.items()
        )
        return TableBlock("parameters", f"Fitted to all the data: {self.chosen}", table)

    def _rival_table(self) -> TableBlock:
        rows = [
            {"model": name}
            | {LABELS[m]: each.value for m, each in measures.items()}
            | {
                f"lead in {LABELS[m]}": with_span(each.value, each.interval, "+")
                for m, each in self.lead_over(name).items()
            }
            for name, measures in self.rivals.items()
        ]
        choices = pd.Series(self.chosen_by_fold).value_counts()
        note = (
            "A lead is the fit's held-out figure minus this model's, with its paired 95% interval. "
            f"The folds chose: {'; '.join(f'{name} ({count})' for name, count in choices.items())}."
        )
        return TableBlock("rivals", "Each model on the same folds", pd.DataFrame(rows), note=note)


def _spelt(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_spelt, value))
    return f"{value:.5g}" if isinstance(value, float) else str(value)
