"""The result of a fit."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from ballgym.errors import check_choice
from ballgym.physics.model_file import ModelFile
from ballgym.results import Block, FigureBlock, Result, TableBlock, jsonable, with_span
from ballgym.scoring.resampling import Statistic
from ballgym.scoring.score import LABELS, Score, participant_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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
        fixed: The parameters that were held.
        between_people: For timed choices, the SD of each parameter in which people differ
            measurably, on its fitted scale.
        participants: For timed choices, a row for each person in each of their conditions.
        policies: For timed choices, the policies that people follow, with the `share` of each.
        conditions: A row for each condition, if there are any.
        explanations: What `differs` between the conditions, each with its `probability`.
        contrasts: For each `measure` and pair of `conditions`, the second's value minus the
            first's, as `difference` with a 95% `interval`.
    """

    chosen: str
    parameters: dict[str, Any]
    intervals: dict[str, tuple[float, float]]
    not_identified: list[str]
    at_limits: list[str]
    file: ModelFile
    held_out: Score
    chosen_by_fold: list[str] = field(default_factory=list)
    rivals: dict[str, Measures] = field(default_factory=dict)
    fixed: list[str] = field(default_factory=list)
    between_people: dict[str, float] = field(default_factory=dict)
    participants: pd.DataFrame | None = None
    policies: pd.DataFrame | None = None
    conditions: pd.DataFrame | None = None
    explanations: pd.DataFrame | None = None
    contrasts: pd.DataFrame | None = None

    def lead_over(self, rival: str) -> Measures:
        """The held-out measures minus a rival's, in pairs."""
        check_choice("the rival", rival, self.rivals)
        own = self.held_out.statistics
        return {name: own[name] - each for name, each in self.rivals[rival].items()}

    def plots(self) -> dict[str, "Figure"]:
        """For timed choices, matplotlib figures of the fit against the people, by name."""
        return {block.name: block.figure for block in self._figures()}

    def write_report(self, folder: str | PathLike[str], command: str = "ballgym.fit") -> Path:
        """Write `report.html`, with tables as CSV and figures as SVG, and return its path."""
        from ballgym.reports.html import write_page

        people = self.held_out.people
        blocks = [*self.blocks, *(self._figures() if self.participants is not None else [])]
        return write_page(Path(folder), f"A fit to {people.name}", blocks, command, {})

    def to_json(self) -> dict[str, Any]:
        def described(measures: Measures) -> dict[str, Any]:
            return {
                name: {"value": s.value, "interval": s.interval} for name, s in measures.items()
            }

        rivals = [
            {"model": name, **described(measures), "lead_of_fit": described(self.lead_over(name))}
            for name, measures in self.rivals.items()
        ]
        timed = {
            name: getattr(self, name)
            for name in (
                "between_people",
                "participants",
                "policies",
                "conditions",
                "explanations",
                "contrasts",
            )
        }
        return {
            "chosen": self.chosen,
            "parameters": jsonable(self.parameters),
            "intervals": jsonable(self.intervals),
            "not_identified": self.not_identified,
            "at_limits": self.at_limits,
            "fixed": self.fixed,
            "held_out": self.held_out.to_json(),
            "chosen_by_fold": self.chosen_by_fold,
            "rivals": jsonable(rivals),
            **({} if self.participants is None else jsonable(timed)),
        }

    @property
    def blocks(self) -> list[Block]:
        scores = self.held_out.blocks
        if self.participants is None or self.policies is None:
            return [self._parameter_table(), *scores, self._rival_table()]
        tables = [self._parameter_table()]
        if len(self.policies) > 1:
            text = self.policies.drop(columns="share").map(_spelt).join(self.policies["share"])
            tables.append(TableBlock("policies", "The policies people follow", self.policies, text))
        if (table := self.conditions) is not None:
            tables.append(TableBlock("conditions", "By condition", table, _by_condition(table)))
        people = participant_table(self.participants)
        return [*tables, *scores[:-1], people, self._rival_table()]

    def _figures(self) -> list[FigureBlock]:
        from ballgym.scoring.timed_figures import score_figures

        return score_figures(self.held_out, self.participants)

    def _parameter_table(self) -> TableBlock:
        remarks = dict.fromkeys(self.at_limits, "at an end of its range")
        remarks |= dict.fromkeys(self.not_identified, "not identified")
        remarks |= dict.fromkeys(self.fixed, "fixed")
        table = pd.DataFrame(
            {
                "parameter": name,
                "value": _spelt(value),
                "could be": _spelt(self.intervals.get(name, ())).replace(", ", " to "),
                "SD between people": _spelt(self.between_people.get(name, ""), 2),
                "remark": remarks.get(name, ""),
            }
            for name, value in self.parameters.items()
        )
        note = (
            "An SD of 0.2 means that people differ by about 20% (for a share, in its odds; for an "
            "effect, by 0.2). It is blank where the data cannot tell people apart."
        )
        if not self.between_people:
            table, note = table.drop(columns="SD between people"), ""
        return TableBlock("parameters", f"Fitted to all the data: {self.chosen}", table, note=note)

    def _rival_table(self) -> TableBlock:
        timed = self.participants is not None
        rows = [
            {"model": name}
            | {LABELS[m]: each.value for m, each in measures.items()}
            | {
                f"lead in {LABELS[m]}": with_span(each.value, each.interval, "+", 3 + timed)
                for m, each in self.lead_over(name).items()
                if not timed or m == "log_likelihood_gain"
            }
            for name, measures in self.rivals.items()
        ]
        choices = pd.Series(self.chosen_by_fold).value_counts()
        note = (
            "A lead is the fit's held-out figure minus this model's, with its paired 95% interval. "
            f"The folds chose: {'; '.join(f'{name} ({count})' for name, count in choices.items())}."
        )
        return TableBlock("rivals", "Each model on the same folds", pd.DataFrame(rows), note=note)


def _by_condition(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each parameter, and a column for each condition, with any 95% interval."""
    names = [name for name in table.columns if not name.endswith(("_low", "_high"))][1:]

    def cell(row: dict[Any, Any], name: str) -> str:
        ends = [row[end] for end in (f"{name}_low", f"{name}_high") if end in row]
        return _spelt(row[name], 3) + f" [{_spelt(ends, 3)}]" * bool(ends)

    cells = {row["condition"]: [cell(row, n) for n in names] for row in table.to_dict("records")}
    return pd.DataFrame({"": names, **cells})


def _spelt(value: Any, digits: int = 4) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(_spelt(each, digits) for each in value)
    return f"{float(f'{value:.{digits}g}'):g}" if isinstance(value, float) else str(value)
