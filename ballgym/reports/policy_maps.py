"""Where in the evidence each policy goes on, and where it stops."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ballgym.arrays import Floats, Ints
from ballgym.commands.compare import Comparison
from ballgym.envs.observations import read_samples, read_votes
from ballgym.envs.settings import ACTION_NAMES, Settings
from ballgym.physics.streams import Stream
from ballgym.reports.blocks import FigureBlock
from ballgym.reports.figures import COLOURS, label_all, panels, short
from ballgym.scoring.evaluation import Agent, evaluate_all, observation_for

_EPISODES = 20_000
_CELLS = {"hole": 13, "catch": 25}
_PX_PER_CELL = 3
_ACTION_COLOURS = {"hole": ("#D9D9D9", COLOURS[1], COLOURS[0]), "catch": ("#D9D9D9", COLOURS[0])}


class Tally:
    """Passes for an agent, and counts its actions in each cell of the evidence."""

    def __init__(self, agent: Agent, settings: Settings) -> None:
        self._agent, self._task = agent, settings.task
        self.observation = observation_for(agent, settings)
        self.counts = np.zeros((_CELLS[self._task],) * 2 + (len(ACTION_NAMES[self._task]),))

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = False,
    ) -> tuple[Any, Any]:
        across, up = self._cells(observation)
        actions, state = self._agent.predict(observation, state, episode_start, deterministic)
        shown = np.maximum(across, up) < len(self.counts)
        np.add.at(self.counts, (up[shown], across[shown], np.asarray(actions)[shown]), 1)
        return actions, state

    def _cells(self, observations: Floats) -> tuple[Ints, Ints]:
        if self._task == "hole":
            return read_votes(observations)
        count, error = read_samples(observations)
        return count, (error / _PX_PER_CELL).astype(int)


def policy_maps(comparison: Comparison) -> FigureBlock:
    settings, task = comparison.settings, comparison.settings.task
    rows = sorted(comparison.rows, key=lambda row: row.name not in comparison.references[1:])
    tallies = [Tally(row.agent, settings) for row in rows]
    evaluate_all(tallies, settings, _EPISODES, Stream(comparison.seed, "evaluate"))

    figure, grid = panels(len(rows), 5, (2.1, 2.2), share=True)
    palette = np.array([to_rgb(colour) for colour in _ACTION_COLOURS[task]])
    edge = _CELLS[task] - 0.5
    low, high = (-0.5, edge) if task == "hole" else (0, _CELLS[task] * _PX_PER_CELL)
    for axes, row, tally in zip(grid, rows, tallies, strict=True):
        visits = tally.counts.sum(axis=2, keepdims=True)
        image = np.where(visits > 0, tally.counts @ palette / np.maximum(visits, 1), 1).clip(0, 1)
        axes.imshow(
            image,
            origin="lower",
            extent=(-0.5, edge, low, high),
            aspect="auto",
            interpolation="none",
        )
        axes.set_title(short(row.name, 22))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, integer=True))
    if task == "hole":
        label_all(figure, 'votes for "in"', 'votes for "miss"')
    else:
        label_all(figure, "samples", "standard error of their mean (px)")
    names = ACTION_NAMES[task]
    patches = [Patch(color=colour) for colour in _ACTION_COLOURS[task]]
    figure.legend(patches, names, loc="outside upper right", ncols=len(names))
    note = (
        f"The actions taken in about {_EPISODES:,} episodes. A blend means that the action depends "
        "on more than these two numbers. White was never reached."
    )
    return FigureBlock("policy_maps", "Stop or continue", figure, note)
