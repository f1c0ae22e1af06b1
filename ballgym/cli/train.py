"""The command that trains a policy."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import ballgym
from ballgym.cli.options import Json, Keywords, Overwrite
from ballgym.cli.output import say, show
from ballgym.errors import InputError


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
            hyperparameters=dict(map(_hyperparameter, changes or [])),
            resume=resume,
            overwrite=overwrite,
            tensorboard=tensorboard,
            progress=True,
            **env,
        )
    except KeyboardInterrupt:
        again = f"ballgym train --out {out} --resume"
        typer.echo(f"Interrupted. If a checkpoint was reached, go on with: {again}", err=True)
        raise
    show(as_json, {"out": str(out), **run.to_json()}, [])
    say(
        as_json,
        f"Trained {run.steps_done:,} steps in {run.seconds:.0f} s. Next: ballgym compare {out}",
    )


def _hyperparameter(text: str) -> tuple[str, Any]:
    """A name with a number, a word, true or false, or a list, whose brackets may be left out."""
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or not value:
        raise InputError(f"--set is {text!r}; give it as NAME=VALUE.")
    try:
        values = json.loads(f"[{value.lower()}]")
    except ValueError:
        return name, value
    return name, values[0] if len(values) == 1 else values
