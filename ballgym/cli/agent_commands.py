"""The commands that measure and show agents."""

from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import ballgym
from ballgym.cli.options import AgentName, Json, Keywords, Overwrite, ReportFolder, Seed, Stochastic
from ballgym.cli.output import command_line, say, show
from ballgym.cli.people_options import Deadline


def compare(
    env: Keywords,
    people: Keywords,
    response: Keywords,
    agents: Annotated[list[str] | None, typer.Argument(help="Agents beside the baselines.")] = None,
    episodes: Annotated[int, typer.Option(help="Paired episodes for each agent.")] = 100_000,
    deadline: Deadline = None,
    out: ReportFolder = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Set your agents beside the baselines, and beside people."""
    with ExitStack() as stack:
        if out:  # Only a report needs matplotlib.
            from ballgym.reports.comparison_report import FILES, TITLE
            from ballgym.reports.html import claim_report

            stack.enter_context(claim_report(out, TITLE, FILES))
        result = ballgym.compare(
            agents or [],
            episodes=episodes,
            deadline=deadline,
            seed=seed,
            progress=True,
            **env,
            **people,
            **response,
        )
        report = ballgym.write_report(result, out, command_line()) if out else None
    show(as_json, result.to_json(), result.blocks)
    if report:
        say(as_json, f"The report is at {report}")


def audit(env: Keywords, seed: Seed = 0, as_json: Json = False) -> None:
    """Find the accuracy that needs no simulation."""
    result = ballgym.audit(seed=seed, progress=True, **env)
    show(as_json, asdict(result), result.blocks)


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
    show(as_json, {"episodes": shown, "out": out and str(out)})
    if out:
        say(as_json, f"Wrote {out}")
