"""The commands that train agents and measure them."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import ballgym
from ballgym.cli.options import Json, Keywords, Overwrite, ReportFolder, Seed
from ballgym.cli.output import command_line, name_report, say, show
from ballgym.files import check_folder


def train(
    out: Annotated[Path, typer.Option(help="The run's folder.")],
    env: Keywords,
    algo: Annotated[str, typer.Option(help="ppo, a2c or dqn.")] = "ppo",
    steps: Annotated[int | None, typer.Option(help="Env steps.", show_default="enough")] = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Train a stopping policy with stable-baselines3."""
    try:
        run = ballgym.train(
            out, algo=algo, steps=steps, seed=seed, overwrite=overwrite, progress=True, **env
        )
    except KeyboardInterrupt:
        typer.echo(f"Interrupted. {out} keeps the last checkpoint, if one was reached.", err=True)
        raise
    show(as_json, {"out": str(out), **run.to_json()}, [])
    say(
        as_json,
        f"Trained {run.steps_done:,} steps in {run.seconds:.0f} s. Next: ballgym compare {out}",
    )


def compare(
    env: Keywords,
    people: Keywords,
    agents: Annotated[list[str] | None, typer.Argument(help="Agents beside the baselines.")] = None,
    episodes: Annotated[int, typer.Option(help="Paired episodes for each agent.")] = 100_000,
    out: ReportFolder = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Run the baselines and your agents on the same episodes, and against people."""
    from ballgym.studies.reporting.tables import leaderboard

    if out:
        check_folder(out)
    result = ballgym.compare(
        agents or [], episodes=episodes, seed=seed, progress=True, **env, **people
    )
    show(as_json, result.to_json(), [leaderboard(result)])
    if out:
        name_report(as_json, ballgym.write_report(result, out, command_line()))


def audit(env: Keywords, seed: Seed = 0, as_json: Json = False) -> None:
    """Find the accuracy that an agent could reach with no simulation."""
    result = ballgym.audit(seed=seed, progress=True, **env)
    show(as_json, asdict(result), [])
    verdict = "can be partly" if result.gives_answer_away else "cannot be"
    say(
        as_json,
        f"From the first {result.observation!r} observation alone, a classifier is right in "
        f"{result.accuracy:.1%} (±{result.accuracy_se:.1%}) of {result.episodes:,} episodes.\n"
        f"Always giving the commoner answer is right in {result.commoner_answer:.1%}.\n"
        f"By this classifier, the task {verdict} answered without simulating.",
    )


def sweep(
    config: Annotated[Path, typer.Argument(help="A TOML file with the grid.")],
    out: Annotated[Path, typer.Option(help="The sweep's folder. The same one resumes.")],
    scheduler: Annotated[
        str | None, typer.Option(help="A Dask scheduler's address.", show_default="a local cluster")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="Of the local cluster.", show_default="one a core")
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
