"""The commands that train policies."""

from pathlib import Path
from typing import Annotated

import typer

import ballgym
from ballgym.cli.options import Json, Keywords, Overwrite
from ballgym.cli.output import command_line, say, show
from ballgym.errors import InputError
from ballgym.named_values import read_named


def train(
    out: Annotated[Path, typer.Option(help="The run's folder.")],
    env: Keywords,
    algo: Annotated[str | None, typer.Option(help="ppo, a2c or dqn.", show_default="ppo")] = None,
    steps: Annotated[
        int | None, typer.Option(help="Env steps in all.", show_default="enough")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="The same seed gives the same policy.", show_default="0")
    ] = None,
    cost_range: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="Train one policy for every cost in this range."),
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="A hyper-parameter, such as learning_rate=0.003 or net_arch=64,64. Repeat it.",
        ),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue the run at --out, or extend it to --steps.")
    ] = False,
    tensorboard: Annotated[
        bool, typer.Option("--tensorboard", help="Write SB3's logs under --out.")
    ] = False,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Train a stopping policy with stable-baselines3."""
    if cost_range:
        if "cost" in env:
            raise InputError("--cost and --cost-range both give the cost; pass one of them.")
        env["cost"] = cost_range
    try:
        run = ballgym.train(
            out,
            algo=algo,
            steps=steps,
            seed=seed,
            hyperparameters=read_named("--set", changes),
            resume=resume,
            overwrite=overwrite,
            tensorboard=tensorboard,
            progress=True,
            **env,
        )
    except KeyboardInterrupt:
        again = f"ballgym train --out {out} --resume" + " --overwrite" * overwrite
        typer.echo(f"Interrupted. If a checkpoint was reached, go on with: {again}", err=True)
        raise
    from ballgym_agents.regret import first_look  # It loads pandas, which --help has no use for.

    figures, table = first_look(run)
    show(as_json, {"out": str(out), **run.to_json(), **figures}, [table])
    say(
        as_json,
        f"Trained {run.steps_done:,} steps in {run.seconds:.0f} s. Next: ballgym compare {out}",
    )


def sweep(
    config: Annotated[str, typer.Argument(help="A TOML file with the grid, or suite.")],
    out: Annotated[Path, typer.Option(help="The sweep's folder. The same one resumes.")],
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A change to the grid, such as algo=ppo."),
    ] = None,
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
        grid=read_named("--set", changes),
        scheduler=scheduler,
        workers=workers,
        wait_s=wait,
        seed=seed,
        progress=True,
        command=command_line(),
    )
    show(as_json, result.to_json(), result.blocks)
    for name, error in result.failures.items():
        typer.echo(f"{name} failed: {error}", err=True)
    counts = f"{result.trained} trained, {result.reused} reused, {len(result.failures)} failed."
    say(as_json, f"{counts}\nThe report is at {result.report}")
    raise typer.Exit(1 if result.failures else 0)
