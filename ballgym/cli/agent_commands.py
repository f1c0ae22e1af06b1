"""The commands that measure agents."""

from contextlib import ExitStack
from dataclasses import asdict
from typing import Annotated

import typer

import ballgym
from ballgym.cli.options import Json, Keywords, ReportFolder, Seed
from ballgym.cli.output import command_line, name_report, say, show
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
            from ballgym.reports.comparison_report import FILES
            from ballgym.reports.html import claim_report

            stack.enter_context(claim_report(out, FILES))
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
        name_report(as_json, report)


def audit(env: Keywords, seed: Seed = 0, as_json: Json = False) -> None:
    """Find the accuracy that needs no simulation."""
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
