"""The commands that explain people's data."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import ballgym
from ballgym.cli.groups import EnvOptions, PeopleOptions, ResponseOptions
from ballgym.cli.options import (
    AGENT_HELP,
    Deadline,
    Json,
    Model,
    Overwrite,
    Report,
    Rules,
    Seed,
    Task,
    given,
    option,
)
from ballgym.cli.output import command_line, show, show_result, tell, tell_of_report
from ballgym.cli.own_code import resolve
from ballgym.errors import InputError
from ballgym.output import claim_file, claim_report
from ballgym.text_values import read_named

FIT_FILES = (
    "parameters.csv",
    "policies.csv",
    "conditions.csv",
    "explanations.csv",
    "contrasts.csv",
    "participants.csv",
    "rivals.csv",
    "score.csv",
    "rt_quantiles.csv",
    "rt_distributions.svg",
    "quantile_probability.svg",
    "by_stimulus.svg",
    "each_person.svg",
)
"""Every file that the report of a fit can have."""


def score(
    agent: Annotated[str, Argument(help=f"{AGENT_HELP} Or a table of a model's predictions.")],
    env: EnvOptions,
    people: PeopleOptions,
    response: ResponseOptions,
    deadline: Deadline = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Score one agent against people's choices and response times."""
    resolved = resolve(agent)
    result = ballgym.score(resolved, deadline=deadline, seed=seed, **env, **people, **response)
    name = resolved.__name__ if isinstance(resolved, type) else str(resolved)
    show(as_json, {"agent": name, **result.to_json()}, result.blocks)


def fit(
    people: PeopleOptions,
    rules: Rules = None,
    fixed: Annotated[
        list[str] | None, option("Hold a parameter. Repeat it.", "--fix", metavar="NAME=VALUE")
    ] = None,
    condition: Annotated[
        str | None, option("Let parameters differ by this column.", metavar="COLUMN")
    ] = None,
    reference: Annotated[
        str | None,
        option(
            "The condition that contrasts start from.",
            default="the first in the study",
            metavar="VALUE",
        ),
    ] = None,
    effects: Annotated[
        list[str] | None,
        option(
            "Let a parameter follow columns, as in 'base_ms ~ load * age'. Repeat it.",
            "--effect",
            metavar="FORMULA",
        ),
    ] = None,
    deadline: Deadline = None,
    model: Model = None,
    task: Task = None,
    scenes: Annotated[int, Option(hidden=True)] = 1,  # It is there to be refused with a reason.
    report: Annotated[Path | None, option("A folder for a report with figures.")] = None,
    out: Annotated[Path | None, option("The model file to write.")] = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Fit a model, a stopping rule and a response model to people."""
    if out and out.suffix.lower() != ".toml":
        raise InputError(f"--out is {str(out)!r}; give a name that ends in .toml.")
    model_file = claim_file(out, overwrite=overwrite) if out else nullcontext()
    with claim_report(report, "A fit", FIT_FILES):
        # The model file is in place before the report is begun, so a failed report cannot lose it.
        with model_file as draft:
            result = ballgym.fit(
                rules=resolve(rules or []),
                model=resolve(model),
                fixed=read_named("--fix", fixed),
                condition=condition,
                effects=effects or [],
                deadline=deadline,
                task=resolve(task),
                scenes=scenes,
                seed=seed,
                progress=True,
                **given(reference=reference),
                **people,
            )
            if draft:
                result.file.write(draft)
        page = result.write_report(report, command_line()) if report else None
    show_result(as_json, result)
    tell_of_report(as_json, page)
    if out and result.file.policy:
        tell(as_json, f"Wrote {out}. Use it as an agent, or as --model {out}")
    elif out:
        tell(as_json, f"Wrote {out}. Use it as --model {out}")


def replicate(
    paper: Annotated[str, Argument(help="hamrick2015, smith-vul2013 or sosa2025.")],
    data: Annotated[
        str | None, option("A folder with the authors' files.", default="download")
    ] = None,
    report: Report = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Redo a paper's tables and figures, ours beside theirs."""
    from ballgym.commands.replicate import find_paper  # Only this command loads the papers.

    known = find_paper(paper)
    tables = [f"{name}.csv" for name in known.TABLES]
    figures = [f"{name}.svg" for name in known.FIGURES]
    with claim_report(report, known.TITLE, tables + figures):
        result = ballgym.replicate(paper, data=data, seed=seed, progress=True)
        page = result.write(report, command_line()) if report else None
    show_result(as_json, result)
    tell_of_report(as_json, page)
    if not page:
        tell(as_json, "For the figures too, pass --out FOLDER.")
