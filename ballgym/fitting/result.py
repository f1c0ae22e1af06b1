"""The result of a fit."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ballgym.errors import check_choice
from ballgym.physics.model import ModelFile
from ballgym.results import Block, FigureBlock, Result, TableBlock, TextBlock, jsonable, with_span
from ballgym.scoring.resampling import Statistic
from ballgym.scoring.score import LABELS, Score, describe_people, participant_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Measures = dict[str, Statistic]

NOTHING, RULE, SIMULATIONS = "nothing", "rule", "mean_simulations"
SURE = 0.95
"""The probability above which a fit states something as a finding."""

_ROWS_IN_A_REPORT = 500
_GAIN = "log_likelihood_gain"
_WORDS = {
    RULE: "the stopping rule",
    "simulation_ms": "the time of a simulation",
    "base_ms": "the base time",
    "lapse": "the share of lapses",
    "rt_noise": "the noise in the times",
}
_OFF_THE_SCREEN = "stray", "stray_ms", "shift_ms", "beta_ms", "threshold_in", "threshold_miss"
_NOT_IN_JSON = "file", "candidates"
_OF_TRIALS = {"between_people", "participants", "policies", "rules"}
_OF_TRIALS |= {"conditions", "within_people", "explanations", "contrasts"}


@dataclass(frozen=True, repr=False)
class Fit(Result):
    """A model fitted to all the data, and how the same procedure does on stimuli that it never saw.

    Attributes:
        chosen: Of the `candidates`, the one that all the data chose. `chosen_by_fold` has each
            fold's own choice.
        intervals: For each parameter, the values that the data cannot rule out.
        not_identified: The parameters of which the data say too little to interpret them.
        at_limits: Those that ended at an end of their range.
        file: The model file, which `file.write(path)` saves.
        held_out: Each fold's predictions by the candidate that the other folds chose and fitted.
        policy: The name of the policy that most people follow.
        methods: A paragraph that says how this fit was made.
        rules: For timed choices, the probability of each candidate that has any.
        rivals: The same measures for each candidate on its own, and for other references.
        fixed: The parameters that were held.
        between_people: For timed choices, the SD of each parameter in which people differ
            measurably, on its fitted scale.
        participants: For timed choices, a row for each person in each of their conditions.
        policies: For timed choices, the policies that people follow, with the `share` of each.
        conditions: A row for each condition, if there are any.
        within_people: Whether anyone was in several of them.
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
    policy: str
    methods: str = ""
    rules: dict[str, float] = field(default_factory=dict)
    candidates: list[str] = field(default_factory=list)
    chosen_by_fold: list[str] = field(default_factory=list)
    rivals: dict[str, Measures] = field(default_factory=dict)
    fixed: list[str] = field(default_factory=list)
    between_people: dict[str, float] = field(default_factory=dict)
    participants: pd.DataFrame | None = None
    policies: pd.DataFrame | None = None
    conditions: pd.DataFrame | None = None
    within_people: bool | None = None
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

        blocks: list[Block] = [TextBlock("summary", "Result", self.summary)]
        blocks += [TextBlock("methods", "Methods", self.methods)]
        if self.explanations is not None:
            blocks += [TableBlock("explanations", "What differs", self.explanations)]
        blocks += [*self._contrast_table(), self._parameter_table(self.parameters)]
        if self.participants is None or self.policies is None:
            blocks += [*self.held_out.blocks, self._rival_table()]
        else:
            shares = self.policies[["policy", "share"]]
            blocks += [TableBlock("policies", "The policies people follow", self.policies, shares)]
            blocks += [*self.held_out.blocks[:-1], self._rival_table()]
            blocks += [participant_table(self.participants, _ROWS_IN_A_REPORT), *self._figures()]
        more = {} if self.conditions is None else {"conditions": self.conditions}
        title = f"A fit to {self.held_out.people.name}"
        return write_page(Path(folder), title, blocks, command, {}, more)

    def to_json(self) -> dict[str, Any]:
        def described(measures: Measures) -> dict[str, Any]:
            return {
                name: {"value": s.value, "interval": s.interval} for name, s in measures.items()
            }

        rivals = [
            {"model": name, **described(measures), "lead_of_fit": described(self.lead_over(name))}
            for name, measures in self.rivals.items()
        ]
        absent = {*_NOT_IN_JSON, *(_OF_TRIALS if self.participants is None else ())}
        facts = {"summary": self.summary} | {n: x for n, x in vars(self).items() if n not in absent}
        facts |= {"held_out": (score := self.held_out.to_json()), "notes": score["notes"]}
        return {name: jsonable(each) for name, each in (facts | {"rivals": rivals}).items()}

    @property
    def summary(self) -> str:
        """The answer, in plain sentences."""
        return " ".join([*self._on_conditions(), self._on_the_rule(), *self._on_held_out_stimuli()])

    @property
    def blocks(self) -> list[Block]:
        """One screen. The report and the JSON have the rest."""
        shown = [name for name in self.parameters if name not in (*_OFF_THE_SCREEN, SIMULATIONS)]
        unknown = [name for name in shown if name in self.not_identified]
        shown = [name for name in shown if name not in (*unknown, *self.fixed)]
        if self.conditions is not None:  # The effects that were asked for still matter.
            shown = [name for name in shown if " ~ " in name]
        note = (
            f"The data say too little of {', '.join(unknown)}. " * bool(unknown)
            + describe_people(self.held_out)
            + " The report (--report FOLDER) and --json have every table."
        )
        tables = [*self._contrast_table(), *([self._parameter_table(shown)] if shown else [])]
        return [TextBlock("summary", "", self.summary), *tables, TextBlock("note", "", note)]

    def _on_conditions(self) -> list[str]:
        if self.explanations is None or self.conditions is None:
            return []
        chances = self.explanations.set_index("differs")["probability"]
        best, nothing = str(chances.index[0]), chances[NOTHING]
        kind = "within" if self.within_people else "between"
        *first, last = self.conditions["condition"]
        names = f"{', '.join(first)} and {last}, compared {kind} people"
        opening = f"Something differs between {names} (probability {_chance(1 - nothing)})."
        if nothing >= 1 - SURE:
            opening = f"No difference is established between {names}: the probability that"
            opening += f" nothing differs is {_chance(nothing)}."
        if best == NOTHING:
            return [opening]
        words = " and ".join(_WORDS.get(each, each) for each in best.split(" and "))
        others = (
            f"{_chance(chances[n])} for {_WORDS[n]} alone"
            for n in (RULE, "simulation_ms", "base_ms")
            if n != best
        )
        return [
            opening,
            f"Most probably it is {words} ({_chance(chances[best])}),",
            f"against {' and '.join(others)}.",
        ]

    def _on_the_rule(self) -> str:
        sure = f" (probability {_chance(self.rules[self.chosen])})" if self.rules else ""
        opening = f"The chosen candidate is {self.chosen}{sure * (len(self.rules) > 1)}"
        if self.policies is None:
            return f"{opening}, and its policy is {self.policy}."
        follow = self.policy
        if self.conditions is not None:
            follow = " and ".join(
                f"{p} in {c}" for c, p in self.conditions[["condition", "policy"]].to_numpy()
            )
        count = with_span(self.parameters[SIMULATIONS], self.intervals[SIMULATIONS], digits=1)
        return f"{opening}. People stop most like {follow}, after {count} simulations a trial."

    def _on_held_out_stimuli(self) -> list[str]:
        score = self.held_out
        shown = [n for n in score.measures if n != "log_likelihood" and score[n] is not None]
        figures = ", ".join(f"{LABELS[n]} {with_span(score[n], score.interval(n))}" for n in shown)
        sentences = [f"On held-out stimuli the fit has {figures}."]
        others = [name for name in self.candidates if name != self.chosen]
        if _GAIN not in shown:
            return sentences + self._on_its_lead(others, shown, "other candidate")
        rivals = [name for name in self.rivals if name not in self.candidates]
        return [
            *sentences,
            "The gain is in nats a trial, over a model that ignores the stimuli.",
            *self._on_its_lead(others, [_GAIN], "other candidate"),
            *self._on_its_lead(rivals, [_GAIN], "model with no stopping rule"),
        ]

    def _on_its_lead(self, names: list[str], measures: list[str], kind: str) -> list[str]:
        if not names or not measures:
            return []
        best = min(names, key=lambda name: sum(self.lead_over(name)[m].value for m in measures))
        leads = (
            f"{with_span(each.value, each.interval, '+')} in {LABELS[name]}"
            for name, each in self.lead_over(best).items()
            if name in measures
        )
        return [f"Its lead over the best {kind}, {best}, is {' and '.join(leads)}."]

    def _contrast_table(self) -> list[TableBlock]:
        if self.conditions is None or self.contrasts is None:
            return []
        measures = self.contrasts["measure"].unique()
        text = self.conditions.set_index("condition")[measures].T.map(_spelt, digits=3)
        for measure, (one, other), difference, interval in self.contrasts.to_numpy():
            cell = f"{_spelt(difference, 3)} [{_spelt(interval, 3)}]"
            text.loc[measure, f"{other} minus {one}"] = cell
        # The contrasts go first.
        text = text.iloc[:, np.roll(range(text.shape[1]), -len(self.conditions))]
        text.insert(0, "measure", measures, allow_duplicates=True)
        return [TableBlock("contrasts", "By condition, with 95% intervals", self.contrasts, text)]

    def _figures(self) -> list[FigureBlock]:
        from ballgym.scoring.figures import score_figures

        return score_figures(self.held_out, self.participants)

    def _parameter_table(self, names: Iterable[str]) -> TableBlock:
        remarks = dict.fromkeys(self.at_limits, "at an end of its range")
        remarks |= dict.fromkeys(self.not_identified, "not identified")
        remarks |= dict.fromkeys(self.fixed, "fixed")
        rows = [
            (
                name,
                _spelt(self.parameters[name]),
                " to ".join(map(_spelt, dict.fromkeys(self.intervals.get(name, ())))),
                _spelt(self.between_people.get(name, ""), 2),
                remarks.get(name, ""),
            )
            for name in names
        ]
        headers = ["parameter", "value", "could be", "SD between people", "remark"]
        table = pd.DataFrame(rows, columns=headers)
        text = table.loc[:, (table != "").any()]
        note = "An SD of 0.2 means that people differ by about 20%; for a share, in its odds."
        return TableBlock(
            "parameters", "Fitted to all the data", table, text, note * (headers[3] in text)
        )

    def _rival_table(self) -> TableBlock:
        timed = self.participants is not None
        rows = [
            {"model": name}
            | {LABELS[m]: each.value for m, each in measures.items()}
            | {
                f"lead in {LABELS[m]}": with_span(each.value, each.interval, "+", 3 + timed)
                * ({name} != {*self.chosen_by_fold})
                for m, each in self.lead_over(name).items()
                if not timed or m == _GAIN
            }
            for name, measures in self.rivals.items()
        ]
        choices = pd.Series(self.chosen_by_fold).value_counts()
        note = (
            "A lead is the fit's held-out figure minus this model's, with its paired 95% interval. "
            f"The folds chose: {'; '.join(f'{name} ({count})' for name, count in choices.items())}."
        )
        return TableBlock("rivals", "Each model on the same folds", pd.DataFrame(rows), note=note)


def _spelt(value: Any, digits: int = 4) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(_spelt(each, digits) for each in value)
    if not isinstance(value, float):
        return str(value)
    return np.format_float_positional(round(value, 6) + 0.0, digits, fractional=False, trim="-")


def _chance(probability: float) -> str:
    if not 0.01 <= probability <= 0.99:
        return "over 0.99" if probability > 0.5 else "under 0.01"
    return f"{probability:.2f}"
