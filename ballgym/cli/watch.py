"""The command that animates agents."""

from pathlib import Path
from typing import Annotated

import typer

import ballgym
from ballgym.cli.options import AgentName, Json, Keywords, Overwrite, Seed, Stochastic
from ballgym.cli.output import say, show


def watch(
    agent: AgentName,
    env: Keywords,
    rival: Annotated[str | None, typer.Argument(help="A second agent, shown beside it.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write a .gif or .mp4, with no window.")] = None,
    episodes: Annotated[
        int | None, typer.Option(help="How many to show.", show_default="endless, or 3 with --out")
    ] = None,
    scale: Annotated[
        float | None, typer.Option(help="Of the picture.", show_default="to fit")
    ] = None,
    stochastic: Stochastic = False,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Watch an agent simulate and answer. Space pauses, the right arrow steps, and q quits."""
    agents = [agent] if rival is None else [agent, rival]
    shown = ballgym.watch(
        *agents,
        out=out,
        episodes=episodes,
        scale=scale,
        seed=seed,
        overwrite=overwrite,
        stochastic=stochastic,
        **env,
    )
    show(as_json, {"episodes": shown, "out": out and str(out)}, [])
    if out:
        say(as_json, f"Wrote {out}")
