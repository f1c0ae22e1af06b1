"""The commands that open a window."""

from pathlib import Path
from typing import Annotated

import typer

import ballgym
from ballgym.cli.options import AgentName, Json, Keywords, Seed, Task, given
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
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Watch an agent simulate and answer. Space pauses, the right arrow steps, and q quits."""
    agents = [agent] if rival is None else [agent, rival]
    shown = ballgym.watch(*agents, out=out, episodes=episodes, scale=scale, seed=seed, **env)
    show(as_json, {"episodes": shown, "out": out and str(out)}, [])
    if out:
        say(as_json, f"Wrote {out}")


def play(
    task: Task = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the files.", show_default="a new one in play/")
    ] = None,
    participant: Annotated[str, typer.Option(help="The name in the response file.")] = "player",
    group: Annotated[
        int | None, typer.Option(help="The Latin square's row, 0 to 7.", show_default="by name")
    ] = None,
    trials: Annotated[
        str | None,
        typer.Option(help="A stimulus file or a design.", show_default="the 2015 stimuli"),
    ] = None,
    length: Annotated[int | None, typer.Option(help="Scored trials.", show_default="48")] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Be the participant in either experiment."""
    options = given(task=task, group=group, trials=trials, length=length)
    result = ballgym.play(out, participant=participant, seed=seed, **options)
    show(as_json, result.to_json(), result.blocks)
    say(as_json, result.closing)
