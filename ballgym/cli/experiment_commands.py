"""The commands that run experiments on people."""

from pathlib import Path
from typing import Annotated

import typer

import ballgym
from ballgym.cli.options import Json, Seed, Task, given
from ballgym.cli.output import say, show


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
