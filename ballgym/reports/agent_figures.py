"""Figures of what the agents of a comparison earn, and of how they learned."""

from itertools import cycle

from ballgym.reports.comparison import Comparison
from ballgym.reports.row import Row
from ballgym.results import FigureBlock
from ballgym.scoring.figures import COLOURS, GREY, MARKERS, panels, short


def accuracy_against_effort(rows: list[Row]) -> FigureBlock:
    """Return each agent's accuracy against its mean number of simulations."""
    figure, (axes,) = panels(1, size=(7, 3.6))
    points = []
    for row, colour, marker in zip(rows, cycle(COLOURS), cycle(MARKERS)):
        evaluation = row.evaluation
        point = axes.scatter(
            evaluation.simulations, evaluation.accuracy, s=45, color=colour, marker=marker
        )
        points.append(point)
    axes.set(xlabel="mean simulations an episode", ylabel="accuracy", xlim=(0, None))
    figure.legend(points, [short(row.player.title) for row in rows], loc="outside right center")
    return FigureBlock("accuracy", "Accuracy against simulations", figure, "Up and left is better.")


def learning_curves(comparison: Comparison) -> FigureBlock:
    """Return each run's return and simulations during training, beside the baselines' returns."""
    figure, (return_axes, effort_axes) = panels(2, size=(4.6, 3))
    lines = []
    labels = []
    for row in comparison.rows:
        if row.run is None:
            continue
        curve = row.run.learning_curve()
        million_steps = curve["steps"] / 1e6
        lines += return_axes.plot(million_steps, curve["return"])
        effort_axes.plot(million_steps, curve["simulations"])
        label = short(row.player.title)
        labels.append(f"{label}: no curve was kept" if curve.empty else label)

    baselines = [comparison.best_rule, *comparison.optima]
    for name, style in zip(baselines, cycle([":", "--", "-"])):
        level = comparison[name].evaluation.mean_return.mean
        lines.append(return_axes.axhline(level, color=GREY, linestyle=style, linewidth=1))
        labels.append(name)
    return_axes.set(xlabel="million steps", ylabel="return")
    effort_axes.set(xlabel="million steps", ylabel="simulations an episode")
    figure.legend(lines, labels, loc="outside right center")
    note = "Training episodes, at each run's own cost and with its exploration still on."
    return FigureBlock("learning_curves", "Learning curves", figure, note)
