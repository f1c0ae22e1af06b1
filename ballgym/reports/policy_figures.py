"""Figures of what policies learned: what they simulate, where they stop, and on which trials."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ballgym.reports.allocation import PARTS
from ballgym.reports.difficulty import PEOPLE
from ballgym.reports.trial_kinds import ALL
from ballgym.results import FigureBlock
from ballgym.scoring.figures import COLOURS, GREY, MARKERS, house_style, label_all, panels, short

Style = dict[str, Any]
"""The keywords of `Axes.plot` for one agent's lines."""

_PART_COLOURS = (COLOURS[0], COLOURS[4], "#CFCFCF")
_PART_TEXT_COLOURS = ("white", "black", "black")
_NARROWEST_LABELLED = 0.06
"""A part of a bar gets its label if it is this share of the longest bar."""

_RAREST_STOP = 0.001
_RAREST_STOP_WITHIN_A_KIND = 0.005
_LEGEND_KEY_INCHES = 0.62
_LETTER_INCHES = 0.07
_RULE_COLOUR = COLOURS[2]
_AGENT_COLOURS = [colour for colour in COLOURS[:-1] if colour != _RULE_COLOUR]
# A good policy lies on top of the optimum, so that is a wide band which shows from underneath.
_OPTIMUM: Style = {"color": "#CFCFCF", "linewidth": 5, "marker": "o", "markersize": 4, "zorder": 1}
_RULE: Style = {"color": _RULE_COLOUR, "linestyle": "--", "linewidth": 1.2, "marker": "+"}
_REFERENCE: Style = {"color": "#555555", "linestyle": ":", "linewidth": 1.2, "marker": "."}
_PEOPLE: Style = {"color": "black", "linestyle": "", "marker": "o", "markersize": 3.5, "zorder": 4}


class Cast(NamedTuple):
    """The names of those who appear in a figure, by the part that they play."""

    agents: Sequence[str]
    reference: str
    rule: str
    optimum: str | None

    def styles(self) -> dict[str, Style]:
        """Return the style of each, in the order of the legend."""
        styles: dict[str, Style] = {}
        for name, colour, marker in zip(self.agents, cycle(_AGENT_COLOURS), cycle(MARKERS)):
            styles[name] = {"color": colour, "marker": marker, "markersize": 3.5, "zorder": 3}
        styles.setdefault(self.rule, _RULE)
        styles.setdefault(self.reference, _REFERENCE)
        if self.optimum is not None:
            styles.setdefault(self.optimum, _OPTIMUM)
        return styles


@house_style()
def allocation_figure(table: pd.DataFrame, scenes: int) -> FigureBlock:
    """Return a bar for each agent's simulations, divided among the parts of the line-up."""
    figure, (axes,) = panels(1, size=(6, 0.7 + 0.34 * len(table)))
    simulations = table["simulations"]
    narrowest = _NARROWEST_LABELLED * simulations.max()
    left = simulations * 0
    for index, part in enumerate(list(PARTS)[:scenes]):  # Two scenes leave no rest.
        shares = table[part].fillna(0)
        widths = shares * simulations
        bars = axes.barh(
            table.index, widths, 0.7, left, color=_PART_COLOURS[index], label=PARTS[part]
        )
        texts = shares.map("{:.0%}".format).where(widths > narrowest, "")
        axes.bar_label(bars, texts, label_type="center", color=_PART_TEXT_COLOURS[index])
        left = left + widths
    axes.set_yticks(table.index, [short(name) for name in table["agent"]])
    axes.invert_yaxis()
    axes.set_xlabel("mean simulations an episode")
    figure.legend(loc="outside upper center", ncols=len(PARTS))
    note = "The closest rival is the wrong scene whose simulations most often vote yes."
    return FigureBlock("allocation", "What each agent simulates", figure, note)


@house_style()
def boundary_figure(table: pd.DataFrame, cast: Cast) -> FigureBlock:
    """Return the overlaid stopping boundaries, with a panel for each kind of evidence and trial."""
    styles = cast.styles()
    is_split = (table["kind"] != ALL).any()
    if is_split:
        table = table[(table["kind"] != ALL) & (table["share"] >= _RAREST_STOP_WITHIN_A_KIND)]
    table = table[table["agent"].isin(styles) & (table["share"] >= _RAREST_STOP)]
    groups = list(table.groupby(["evidence", "kind"], sort=False))
    has_one_scale = table["evidence"].nunique() == 1
    size = (2.6, 2.4) if is_split else (5.2, 3.3)
    figure, grid = panels(len(groups), _columns(len(groups)), size, share=has_one_scale)
    for axes, ((evidence, kind), rows) in zip(grid, groups, strict=True):
        axes.axhline(0, color=GREY, linewidth=0.5, zorder=0)
        for (agent, _), line in rows.groupby(["agent", "answer"], sort=False):
            axes.plot(line["simulations"], line["boundary"], **styles[str(agent)])
        are_counts = bool((rows["boundary"] % 1 == 0).all())
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=are_counts, steps=[1, 2, 5, 10]))
        if is_split:
            _title(axes, str(kind))
        if not has_one_scale:
            axes.set_ylabel(str(evidence))
    if len(grid) == 1:
        grid[0].set(xlabel="simulations", ylabel=table["evidence"].iloc[0])
    else:
        label_all(figure, "simulations", table["evidence"].iloc[0] if has_one_scale else "")
    grid[0].set_xlim(left=0)
    _legend(figure, styles)
    note = (
        "A point is the weakest evidence on which an agent gives an answer, after so many "
        "simulations. With two answers, the upper line is for yes and the lower for no, and the "
        "agent goes on between them. The rarest endings are left out."
    )
    return FigureBlock("boundaries", "Stopping boundaries", figure, note)


@house_style()
def difficulty_figure(
    table: pd.DataFrame, cast: Cast, label: str, outcomes: Mapping[str, str]
) -> FigureBlock:
    """Return a panel for each outcome against the difficulty, over all trials."""
    styles = _with_people(cast, table, outcomes)
    outcomes = {column: name for column, name in outcomes.items() if column in table}
    figure, grid = panels(len(outcomes), size=(2.7, 2.6))
    for axes, (column, name) in zip(grid, outcomes.items(), strict=True):
        _draw_outcome(axes, table[table["kind"] == ALL], column, styles)
        axes.set_ylabel(name)
    figure.supxlabel(label, fontsize=10)
    _legend(figure, styles)
    note = "A point is the mean of a bin of stimuli."
    if PEOPLE in styles:
        note += " People's bars are one standard error over those stimuli."
    return FigureBlock("difficulty", "Against how hard the trial is", figure, note)


@house_style()
def difficulty_figure_by_kind(
    table: pd.DataFrame, cast: Cast, label: str, outcomes: Mapping[str, str]
) -> FigureBlock:
    """Return the first two outcomes against the difficulty, side by side for each kind of trial."""
    styles = _with_people(cast, table, outcomes)
    kinds = list(table[table["kind"] != ALL].groupby("kind", sort=False))
    columns = _columns(len(kinds))
    rows = math.ceil(len(kinds) / columns)
    figure = Figure((3.2 * columns, 1.55 * rows + 0.6), layout="constrained")
    halves = figure.subfigures(1, 2, squeeze=False).ravel()
    for half, (column, name) in zip(halves, outcomes.items(), strict=False):
        grid = half.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
        for spare in grid[len(kinds) :]:
            spare.remove()
        for axes, (kind, of_kind) in zip(grid, kinds, strict=False):
            _draw_outcome(axes, of_kind, column, styles)
            _title(axes, str(kind))
        half.supxlabel(label, fontsize=10)
        half.supylabel(name, fontsize=10)
    _legend(figure, styles)
    title = "Against how hard the trial is, in each kind of trial"
    note = "The kinds are those that the informed optimum tells apart."
    return FigureBlock("difficulty_by_kind", title, figure, note)


def _draw_outcome(axes: Axes, table: pd.DataFrame, column: str, styles: dict[str, Style]) -> None:
    for agent, line in table.groupby("agent", sort=False):
        if agent == PEOPLE:
            error = line[f"{column}_se"]
            axes.errorbar(line["difficulty"], line[column], error, elinewidth=0.8, **_PEOPLE)
        elif agent in styles:
            axes.plot(line["difficulty"], line[column], **styles[str(agent)])


def _with_people(cast: Cast, table: pd.DataFrame, outcomes: Iterable[str]) -> dict[str, Style]:
    """Return the cast's styles, and people's if the table has any of these outcomes for them."""
    styles = cast.styles()
    if table[table["agent"] == PEOPLE].filter(list(outcomes)).notna().any(axis=None):
        styles[PEOPLE] = _PEOPLE
    return styles


def _columns(panel_count: int) -> int:
    """Return the width of a grid: three if that fills every row, as in the hole task."""
    return 3 if panel_count % 3 == 0 else min(panel_count, 4)


def _title(axes: Axes, kind: str) -> None:
    axes.set_title(kind.replace(", ", "\n"), fontsize=8)


def _legend(figure: Figure, styles: dict[str, Style]) -> None:
    handles = [Line2D([], [], **style) for style in styles.values()]
    labels = [short(name) for name in styles]
    inches_needed = sum(_LEGEND_KEY_INCHES + _LETTER_INCHES * len(label) for label in labels)
    rows = math.ceil(inches_needed / figure.get_figwidth())
    figure.legend(handles, labels, loc="outside upper center", ncols=math.ceil(len(labels) / rows))
