"""The result of a fit."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ballgym.errors import check_choice
from ballgym.fitting import sentences
from ballgym.fitting.held_out import GAIN, HeldOutFindings, Lead
from ballgym.fitting.measures import NOTHING, SIMULATIONS
from ballgym.results import Block, FigureBlock, Result, TableBlock, TextBlock, jsonable, with_span
from ballgym.scoring.measures import LABELS
from ballgym.scoring.resampling import Statistic
from ballgym.scoring.score import Score, describe_people, participant_table
from ballgym.tasks.model_file import ModelFile

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Measures = dict[str, Statistic]

_ROWS_IN_A_REPORT = 500
_OFF_THE_SCREEN = (
    "stray",
    "stray_ms",
    "shift_ms",
    "beta_ms",
    "threshold_in",
    "threshold_miss",
    SIMULATIONS,
)
_NOT_IN_JSON = ("file", "candidates")
_ONLY_OF_TIMED_CHOICES = (
    "between_people",
    "participants",
    "policies",
    "rules",
    "conditions",
    "reference",
    "within_people",
    "confounded_with",
    "explanations",
    "causes",
    "contrasts",
)


@dataclass(frozen=True, repr=False)
class Fit(Result):
    """A model fitted to all the data, and how the same procedure does on stimuli that it never saw.

    Attributes:
        chosen: Of the `candidates`, the one that all the data chose. `chosen_by_fold` has each
            fold's own choice.
        parameters: The fitted values. With conditions, they are those of all conditions together.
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
        reference: The condition that contrasts start from.
        within_people: Whether anyone was in several conditions.
        confounded_with: It holds "order" if a condition always comes at the same place in a
            person's trials, and "stimuli" if two conditions share no stimulus.
        explanations: What `differs` between the conditions, each with its `probability`.
        causes: For each thing that may differ, the probability that it does, alone or with others.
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
    reference: str | None = None
    within_people: bool | None = None
    confounded_with: list[str] = field(default_factory=list)
    explanations: pd.DataFrame | None = None
    causes: dict[str, float] = field(default_factory=dict)
    contrasts: pd.DataFrame | None = None

    def lead_over(self, rival: str) -> Measures:
        """Return the held-out measures minus a rival's, with paired intervals."""
        check_choice("the rival", rival, self.rivals)
        statistics = self.held_out.statistics
        return {name: statistics[name] - theirs for name, theirs in self.rivals[rival].items()}

    def plots(self) -> dict[str, "Figure"]:
        """Return matplotlib figures of the fit against people's timed choices, by name."""
        return {block.name: block.figure for block in self._figures()}

    def write_report(self, folder: str | PathLike[str], command: str = "ballgym.fit") -> Path:
        """Write `report.html`, with tables as CSV and figures as SVG, and return its path."""
        from ballgym.reports.html import write_page  # It loads matplotlib, which is slow.

        blocks: list[Block] = [
            TextBlock("summary", "Result", self.summary),
            TextBlock("methods", "Methods", self.methods),
        ]
        if self.explanations is not None:
            blocks.append(TableBlock("explanations", "What differs", self.explanations))
        blocks += self._contrast_tables()
        blocks.append(self._parameter_table(self._common_parameters()))
        if self.participants is None or self.policies is None:
            blocks += [*self.held_out.blocks, self._rival_table()]
        else:
            shares = self.policies[["policy", "share"]]
            blocks.append(
                TableBlock("policies", "The policies people follow", self.policies, shares)
            )
            blocks += [block for block in self.held_out.blocks if block.name != "participants"]
            blocks.append(self._rival_table())
            blocks.append(participant_table(self.participants, _ROWS_IN_A_REPORT))
            blocks += self._figures()
        more_tables = {} if self.conditions is None else {"conditions": self.conditions}
        title = f"A fit to {self.held_out.people.name}"
        return write_page(Path(folder), title, blocks, command, {}, more_tables)

    def to_json(self) -> dict[str, Any]:
        """Return what `ballgym fit --json` prints."""
        absent = set(_NOT_IN_JSON)
        if self.participants is None:
            absent.update(_ONLY_OF_TIMED_CHOICES)
        facts: dict[str, Any] = {"summary": self.summary}
        facts |= {name: value for name, value in vars(self).items() if name not in absent}
        facts["held_out"] = self.held_out.to_json()
        facts["notes"] = facts["held_out"]["notes"]
        facts["rivals"] = [
            {"model": name, **_as_json(measures), "lead_of_fit": _as_json(self.lead_over(name))}
            for name, measures in self.rivals.items()
        ]
        return {name: jsonable(value) for name, value in facts.items()}

    @property
    def summary(self) -> str:
        """The answer, in plain sentences."""
        return " ".join([*self._findings(), *self._on_the_rule(), *self._prediction.sentences()])

    @property
    def blocks(self) -> list[Block]:
        """One screen. The report and the JSON have the rest."""
        names = [name for name in self._common_parameters() if name not in _OFF_THE_SCREEN]
        unknown = [name for name in names if name in self.not_identified]
        shown = [name for name in names if name not in (*unknown, *self.fixed)]
        has_a_question = bool(self._findings())

        blocks: list[Block] = []
        if has_a_question:
            blocks.append(TextBlock("findings", "", "\n".join(self._findings())))
            blocks += self._contrast_tables()
        blocks.append(TextBlock("rule", "", " ".join(self._on_the_rule())))
        blocks += self._prediction.tables()
        notes = []
        if not has_a_question:
            if shown:
                blocks.append(self._parameter_table(shown))
            if unknown:
                notes.append(f"The data say too little of {', '.join(unknown)}.")
        notes.append(describe_people(self.held_out))
        if len(self.held_out.people.participants) > 1:
            notes.append(f"There were {len(self.held_out.people.participants):,} people.")
        notes.append(
            "Brackets hold 95% intervals. The report (--report FOLDER) and --json have every table."
        )
        return [*blocks, TextBlock("note", "", " ".join(notes))]

    @property
    def _comparison(self) -> sentences.ConditionFindings | None:
        if self.conditions is None or self.explanations is None or self.contrasts is None:
            return None
        return sentences.ConditionFindings(
            conditions=self.conditions.set_index("condition"),
            reference=str(self.reference),
            within_people=bool(self.within_people),
            confounded_with=self.confounded_with,
            nothing_differs=self.explanations.set_index("differs")["probability"][NOTHING],
            causes=self.causes,
            contrasts=self.contrasts,
        )

    def _findings(self) -> list[str]:
        """Return the answer to the user's question: what each condition and each effect did."""
        findings = self._comparison.sentences() if self._comparison else []
        for name, interval in self.intervals.items():
            if " ~ " in name:
                people = self.held_out.people
                findings.append(sentences.on_effect(name, self.parameters[name], interval, people))
        return findings

    def _on_the_rule(self) -> list[str]:
        if self.policies is None:
            return [f"The chosen candidate is {self.chosen}, and its policy is {self.policy}."]
        said = [sentences.on_families(self.chosen, self.rules)] if len(self.candidates) > 1 else []
        if self.conditions is not None:
            by_condition = self.conditions.set_index("condition")["policy"].to_dict()
            return [*said, sentences.on_policies(by_condition)]
        count = with_span(self.parameters[SIMULATIONS], self.intervals[SIMULATIONS], digits=1)
        policy = sentences.explained(self.policy)
        return [*said, f"People run {count} simulations a trial, and stop most like {policy}."]

    @property
    def _prediction(self) -> HeldOutFindings:
        score = self.held_out
        is_timed = score.get(GAIN) is not None
        measures = (
            [GAIN] if is_timed else [name for name in score.ranking if score[name] is not None]
        )
        rivals_by_kind = {}
        # If some folds chose another candidate, a lead over that one would be partly over itself.
        if set(self.chosen_by_fold) <= {self.chosen}:
            rivals_by_kind["other candidate"] = [
                name for name in self.candidates if name != self.chosen
            ]
        if is_timed:
            without_a_rule = [name for name in self.rivals if name not in self.candidates]
            rivals_by_kind["model with no stopping rule"] = without_a_rule
        leads = [
            self._smallest_lead(kind, rivals, measures)
            for kind, rivals in rivals_by_kind.items()
            if rivals and measures
        ]
        return HeldOutFindings(score, self.chosen, self.chosen_by_fold, leads)

    def _smallest_lead(self, kind: str, rivals: list[str], measures: list[str]) -> Lead:
        """Return the held-out lead, in some measures, over the best of some rivals."""
        leads = []
        for rival in rivals:
            differences = self.lead_over(rival)
            leads.append(Lead(kind, rival, {name: differences[name] for name in measures}))
        return min(leads, key=lambda lead: sum(value.value for value in lead.measures.values()))

    def _common_parameters(self) -> list[str]:
        """Return the parameters whose one value holds in every condition."""
        if self.conditions is None:
            return list(self.parameters)
        return [name for name in self.parameters if name not in (*self.conditions, "beta_ms")]

    def _contrast_tables(self) -> list[TableBlock]:
        if self._comparison is None or self.contrasts is None:
            return []
        title = "Each condition, and its difference with a 95% interval"
        return [TableBlock("contrasts", title, self.contrasts, self._comparison.table())]

    def _figures(self) -> list[FigureBlock]:
        return self.held_out.plot_blocks(self.participants)

    def _parameter_table(self, names: Iterable[str]) -> TableBlock:
        remarks = dict.fromkeys(self.at_limits, "at an end of its range")
        remarks |= dict.fromkeys(self.not_identified, "not identified")
        remarks |= dict.fromkeys(self.fixed, "fixed")
        rows = []
        for name in names:
            distinct_ends = dict.fromkeys(self.intervals.get(name, ()))
            row = {
                "parameter": name,
                "value": _as_text(self.parameters[name]),
                "could be": " to ".join(_as_text(end) for end in distinct_ends),
                "SD between people": _as_text(self.between_people.get(name, ""), digits=2),
                "remark": remarks.get(name, ""),
            }
            rows.append(row)
        table = pd.DataFrame(rows)
        text = table.loc[:, (table != "").any()]
        note = ""
        if "SD between people" in text:
            note = "An SD of 0.2 means that people differ by about 20%; for a share, in its odds."
        return TableBlock("parameters", "Fitted to all the data", table, text, note)

    def _rival_table(self) -> TableBlock:
        is_timed = self.participants is not None
        rows = []
        for rival, measures in self.rivals.items():
            row: dict[str, Any] = {"model": rival}
            row |= {LABELS[name]: statistic.value for name, statistic in measures.items()}
            is_the_fit = {rival} == set(self.chosen_by_fold)
            for name, lead in self.lead_over(rival).items():
                if name == GAIN or not is_timed:
                    text = with_span(lead.value, lead.interval, "+", digits=4 if is_timed else 3)
                    row[f"lead in {LABELS[name]}"] = "" if is_the_fit else text
            rows.append(row)
        note = (
            "A lead is the fit's held-out figure minus this model's, with its paired 95% interval. "
            f"The folds chose: {sentences.counted(self.chosen_by_fold)}."
        )
        return TableBlock("rivals", "Each model on the same folds", pd.DataFrame(rows), note=note)


def _as_json(measures: Measures) -> dict[str, Any]:
    return {
        name: {"value": statistic.value, "interval": statistic.interval}
        for name, statistic in measures.items()
    }


def _as_text(value: Any, digits: int = 4) -> str:
    """Return a parameter's value, or a list of them, to some significant digits."""
    if isinstance(value, list | tuple):
        return ", ".join(_as_text(item, digits) for item in value)
    if not isinstance(value, float):
        return str(value)
    rounded = round(value, 6) + 0.0  # Adding 0 turns -0 into 0.
    return np.format_float_positional(rounded, digits, fractional=False, trim="-")
