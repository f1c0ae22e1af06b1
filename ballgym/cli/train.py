"""The command that trains a policy."""

from pathlib import Path
from typing import Annotated

import typer

import ballgym
from ballgym.cli.options import Json, Keywords, Overwrite, Seed
from ballgym.cli.output import say, show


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
