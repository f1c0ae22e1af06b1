"""The command that trains a grid of policies."""

from pathlib import Path
from typing import Annotated

import typer

import ballgym
from ballgym.cli.options import Json
from ballgym.cli.output import command_line, name_report, say, show


def sweep(
    config: Annotated[Path, typer.Argument(help="A TOML file with the grid.")],
    out: Annotated[Path, typer.Option(help="The sweep's folder. The same one resumes.")],
    scheduler: Annotated[
        str | None, typer.Option(help="A Dask scheduler's address.", show_default="a local cluster")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="Of the local cluster.", show_default="one a core")
    ] = None,
    wait: Annotated[
        float | None,
        typer.Option(
            help="Seconds to wait while the cluster has no worker.",
            show_default="3600 for the first, then 30",
        ),
    ] = None,
    seed: Annotated[int, typer.Option(help="Of the episodes on which all runs are scored.")] = 0,
    as_json: Json = False,
) -> None:
    """Train and evaluate a grid of runs on Dask."""
    result = ballgym.sweep(
        config,
        out,
        scheduler=scheduler,
        workers=workers,
        wait_s=wait,
        seed=seed,
        progress=True,
        command=command_line(),
    )
    show(as_json, result.to_json(), result.blocks)
    say(
        as_json, f"{result.trained} trained, {result.reused} reused, {len(result.failures)} failed."
    )
    for name, error in result.failures.items():
        typer.echo(f"{name} failed: {error}", err=True)
    name_report(as_json, result.report)
    raise typer.Exit(1 if result.failures else 0)
