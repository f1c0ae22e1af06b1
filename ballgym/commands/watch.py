"""Animating agents as they simulate and answer, in a window or in a film."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Unpack

import numpy as np

from ballgym.envs.core import Episodes
from ballgym.envs.pool import Pool
from ballgym.envs.settings import EnvKeywords, Settings
from ballgym.envs.snapshots import take_snapshot
from ballgym.errors import InputError, check_count, check_number, checks_keywords
from ballgym.evaluation.player import Player, play
from ballgym.output import claim_file
from ballgym.physics.streams import Stream
from ballgym.render import animation, film
from ballgym.render.snapshot import AnySnapshot, Snapshot
from ballgym_agents.loading import AgentLike, open_agents
from ballgym_agents.roster import make_roster
from ballgym_agents.rules import Rule

_FILM_EPISODES = 3
_MOST_FILM_EPISODES = 1000


@checks_keywords
def watch(
    agent: AgentLike,
    rival: AgentLike | None = None,
    *,
    out: str | PathLike[str] | None = None,
    episodes: int | None = None,
    scale: float | None = None,
    seed: int = 0,
    overwrite: bool = False,
    stochastic: bool = False,
    **env: Unpack[EnvKeywords],
) -> int:
    """Animate an agent, or two on the same trials and samples. Return the episodes shown.

    The env keywords are as for `evaluate`.

    Args:
        out: A .gif or .mp4 to write, with no display. Without it, a window opens.
        episodes: By default three for a file, and no end for a window.
        scale: Of each 900 x 650 picture.
        overwrite: Whether `out` may replace a file.
        stochastic: Whether a trained policy samples its actions.
    """
    if scale is not None:
        check_number("scale", scale, 0.25, 2)
    if episodes is not None:
        check_count("episodes", episodes, 1)

    agents = open_agents([agent] if rival is None else [agent, rival])
    roster = make_roster(agents, env, seed, stochastic=stochastic)
    by_player = [finished_episodes(player, roster.settings, seed) for player in roster.players]
    side_by_side = zip(*by_player, strict=True)
    if out is None:
        with closing(animation.open_window(len(by_player), scale)) as window:
            return animation.play_in(window, islice(side_by_side, episodes))

    count = _episodes_of_film(Path(out), episodes)
    with claim_file(Path(out), overwrite=overwrite) as draft:
        film.write_film(islice(side_by_side, count), len(by_player), scale or 1, draft)
    return count


def _episodes_of_film(path: Path, episodes: int | None) -> int:
    """Return how many episodes a film gets, if its format is known and they are not too many."""
    if path.suffix.lower() not in film.SUFFIXES:
        raise InputError(f"--out is {str(path)!r}; give a name that ends in .gif or .mp4.")
    return check_count("episodes", episodes or _FILM_EPISODES, 1, _MOST_FILM_EPISODES)


def finished_episodes(player: Player, settings: Settings, seed: int) -> Iterator[AnySnapshot]:
    """Yield a snapshot of the end of each of a seed's "evaluate" episodes, as a player plays."""
    view = player.view
    pool = Pool(settings.seeing(view.observation, aim=view.aim), Stream(seed, "evaluate"))
    core = Episodes(pool, 1, view)
    thresholds = player.agent.thresholds(settings.task) if isinstance(player.agent, Rule) else {}
    earlier: list[np.void] = []

    def note_last_step(observations: object, actions: object) -> None:
        slot = core.slots[0]
        if slot["samples"] > 0:  # Before an episode's first action there is no step to note.
            earlier.append(slot.copy())

    for _ in play(player, core, overhear=note_last_step):
        snapshot = replace(take_snapshot(core, 0, earlier), title=player.title)
        earlier.clear()
        if isinstance(snapshot, Snapshot):
            snapshot = replace(snapshot, thresholds=thresholds)
        yield snapshot
