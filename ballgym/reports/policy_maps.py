"""Where in the evidence each policy goes on, and where it stops."""

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ballgym.arrays import Floats, Ints
from ballgym.envs.core import Episodes
from ballgym.envs.observations import read_samples, read_votes
from ballgym.envs.pool import Pool
from ballgym.physics.streams import Stream
from ballgym.reports.comparison import Comparison
from ballgym.results import FigureBlock
from ballgym.scoring.evaluation import play
from ballgym.scoring.figures import COLOURS, label_all, panels, short
from ballgym.scoring.players import Player

_EPISODES, _SLOTS = 20_000, 1000
_VOTE_CELLS, _SAMPLE_CELLS, _PX_PER_CELL = 13, 25, 3
_GOES_ON = "#D9D9D9"


def _tally(player: Player, pool: Pool) -> Floats:
    """How often the player takes each action in each cell of the evidence."""
    task, core = pool.settings.task, Episodes(pool, _SLOTS, player.view)
    by_votes = task.answer.by_votes
    counts = np.zeros(
        (_VOTE_CELLS if by_votes else _SAMPLE_CELLS,) * 2 + (len(task.answer.actions),)
    )

    def count(observations: Floats, actions: Ints) -> None:
        across, level = read_votes(observations) if by_votes else read_samples(observations)
        up = (level / (1 if by_votes else _PX_PER_CELL)).astype(int)
        shown = np.maximum(across, up) < len(counts)
        np.add.at(counts, (up[shown], across[shown], np.asarray(actions)[shown]), 1)

    episodes = 0
    for ended in play(player, core, count):
        if (episodes := episodes + len(ended)) >= _EPISODES:
            break
    return counts


def policy_maps(comparison: Comparison) -> FigureBlock:
    settings, task = comparison.settings, comparison.settings.task
    rows = sorted(comparison.rows, key=lambda row: row.name not in comparison.references[1:])
    pools = {
        each: Pool(settings.replace(observation=each), Stream(comparison.seed, "evaluate"))
        for each in {row.player.view.observation for row in rows}
    }
    tallies = [_tally(row.player, pools[row.player.view.observation]) for row in rows]

    figure, grid = panels(len(rows), 5, (2.1, 2.2), share=True)
    edge = len(tallies[0]) - 0.5
    if task.answer.by_votes:
        colours = [_GOES_ON, *("#" + bytes(each.colour).hex() for each in task.answer.choices)]
        low, high = -0.5, edge
        label_all(figure, *(f'votes for "{name}"' for name in task.answer.names[::-1]))
    else:
        colours, low, high = [_GOES_ON, COLOURS[0]], 0, _SAMPLE_CELLS * _PX_PER_CELL
        label_all(figure, "samples", "standard error of their mean (px)")
    palette = np.array([to_rgb(colour) for colour in colours])
    for axes, row, tally in zip(grid, rows, tallies, strict=True):
        visits = tally.sum(axis=2, keepdims=True)
        image = np.where(visits > 0, tally @ palette / np.maximum(visits, 1), 1).clip(0, 1)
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
    patches = [Patch(color=colour) for colour in colours]
    figure.legend(patches, task.answer.actions, loc="outside upper right", ncols=len(patches))
    note = (
        f"The actions taken in about {_EPISODES:,} episodes. A blend means that the action depends "
        "on more than these two numbers. White was never reached."
    )
    return FigureBlock("policy_maps", "Stop or continue", figure, note)
