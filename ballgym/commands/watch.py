"""Watching agents think."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ballgym.envs.core import Episodes
from ballgym.envs.pool import Pool
from ballgym.envs.settings import Settings
from ballgym.envs.snapshots import take_snapshot
from ballgym.envs.steps import ENDED
from ballgym.errors import check_count, check_number
from ballgym.output import claim_file
from ballgym.physics.streams import Stream
from ballgym.render import animation, film
from ballgym.render.frame import frame_size
from ballgym.render.snapshot import Snapshot
from ballgym.scoring.evaluation import Agent, observation_for
from ballgym_agents.precision import Precision
from ballgym_agents.roster import AgentLike, Roster
from ballgym_agents.sprt import SPRT
from ballgym_agents.thresholds import MovingThresholds

_FILM_EPISODES = 3
# A GIF's frames are all held in memory while its palette is chosen.
_MOST_EPISODES = {".gif": 20, ".mp4": 1000}


def watch(
    agent: AgentLike,
    rival: AgentLike | None = None,
    *,
    out: str | PathLike[str] | None = None,
    episodes: int | None = None,
    scale: float | None = None,
    seed: int = 0,
    overwrite: bool = False,
    **keywords: Any,
) -> int:
    """Animate an agent, or two on the same trials and samples. Returns the episodes shown.

    Args:
        out: A .gif or .mp4 to write, with no display. Without it, a window opens.
        episodes: By default three for a file, and no end for a window.
        scale: Of each 900 x 650 picture.
        overwrite: Whether `out` may replace a file.
        keywords: `task` and the env keywords.
    """
    roster = Roster([agent] if rival is None else [agent, rival], seed, keywords)
    count = len(roster.entries)
    if scale is not None:
        check_number("scale", scale, 0.25, 2)
    if episodes is not None:
        check_count("episodes", episodes, 1)
    if out is None:
        with closing(animation.open_window(count, scale)) as window:
            return animation.play_in(window, islice(_side_by_side(roster), episodes))
    path = Path(out)
    film.check_film_name(path)
    episodes = check_count(
        "episodes", episodes or _FILM_EPISODES, 1, _MOST_EPISODES[path.suffix.lower()]
    )
    with claim_file(path, overwrite=overwrite) as draft:
        frames = animation.film_frames(islice(_side_by_side(roster), episodes), scale or 1)
        film.write_film(frames, frame_size(count, scale or 1), draft)
    return episodes


def finished_episodes(
    agent: Agent, settings: Settings, seed: int, title: str = ""
) -> Iterator[Snapshot]:
    """The end of each of a seed's "evaluate" episodes, as this agent plays them."""
    own = settings.replace(observation=observation_for(agent, settings))
    core = Episodes(Pool(own, Stream(seed, "evaluate")), 1)
    state, starts = None, np.ones(1, bool)
    while True:
        actions, state = agent.predict(core.observations.copy(), state, starts, True)
        core.step(actions)
        starts = core.outcomes[ENDED] > 0
        if starts[0]:
            yield replace(take_snapshot(core, 0), title=title, thresholds=_thresholds(agent))
            core.begin_next()


def _side_by_side(roster: Roster) -> Iterator[Sequence[Snapshot]]:
    pairs = zip(roster.agents, roster.entries, strict=True)
    each = [
        finished_episodes(agent, roster.settings, roster.seed, entry.name) for agent, entry in pairs
    ]
    return zip(*each, strict=True)


def _thresholds(agent: Agent) -> dict[str, list[float]]:
    rule = getattr(agent, "rule", agent)
    if isinstance(rule, SPRT | MovingThresholds):
        above, below = np.atleast_1d(rule.threshold_in), -np.atleast_1d(rule.threshold_miss)
        return {"in": above.tolist(), "miss": below.tolist()}
    if isinstance(rule, Precision):  # No error is small enough before the minimum count.
        return {"answer": [0] * rule.minimum + [rule.error_px]}
    return {}
