"""The commands that set models beside people."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

import ballgym
from ballgym.cli.options import (
    AgentName,
    Json,
    Keywords,
    Model,
    Overwrite,
    ReportFolder,
    Seed,
    Task,
    given,
)
from ballgym.cli.output import command_line, say, show
from ballgym.cli.people_options import Columns, Deadline, column_map
from ballgym.errors import InputError
from ballgym.named_values import read_named
from ballgym.output import claim, claim_file

_STIMULI_HELP = "A stimulus file, or the name of a data set."
_FIT_FILES = (
    *("parameters.csv", "policies.csv", "conditions.csv", "participants.csv", "rivals.csv"),
    *("score.csv", "rt_quantiles.csv", "rt_distributions.svg", "quantile_probability.svg"),
    *("by_stimulus.svg", "each_person.svg", "explanations.csv", "contrasts.csv"),
)


def score(
    agent: AgentName,
    env: Keywords,
    people: Keywords,
    response: Keywords,
    deadline: Deadline = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Score one agent against people's choices and response times."""
    result = ballgym.score(agent, deadline=deadline, seed=seed, **env, **people, **response)
    name = getattr(agent, "__name__", str(agent))
    show(as_json, {"agent": name, **result.to_json()}, result.blocks)


def fit(
    people: Keywords,
    rules: Annotated[
        list[str] | None,
        typer.Option(
            "--rule",
            help="A family to fit (sprt, capped, fixed, optimal, precision, FILE.py:Class), or one "
            "agent. Repeat it.",
            show_default="the task's own",
        ),
    ] = None,
    fix: Annotated[
        list[str] | None, typer.Option(help="Hold a parameter. Repeat it.", metavar="NAME=VALUE")
    ] = None,
    condition: Annotated[
        str | None, typer.Option(help="Let parameters differ by this column.", metavar="COLUMN")
    ] = None,
    effects: Annotated[
        list[str] | None,
        typer.Option(
            "--effect",
            help="Let a parameter follow columns, as in 'base_ms ~ load * age'. Repeat it.",
            metavar="FORMULA",
        ),
    ] = None,
    deadline: Deadline = None,
    model: Model = None,
    task: Task = None,
    report: Annotated[Path | None, typer.Option(help="A folder for a report with figures.")] = None,
    out: Annotated[Path | None, typer.Option(help="The model file to write.")] = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Fit a model, a stopping rule and a response model to people."""
    from ballgym.reports.html import claim_report

    if out and out.suffix.lower() != ".toml":
        raise InputError(f"--out is {str(out)!r}; give a name that ends in .toml.")
    with claim_report(report, "A fit", _FIT_FILES):
        # The model file is in place before the report is begun, whatever befalls that.
        with claim_file(out, overwrite=overwrite) if out else nullcontext() as draft:
            result = ballgym.fit(
                rules=rules or (),
                model=model,
                fixed=read_named("--fix", fix),
                condition=condition,
                effects=effects or (),
                deadline=deadline,
                task=task,
                seed=seed,
                progress=True,
                **people,
            )
            if draft:
                result.file.write(draft)
        page = result.write_report(report, command_line()) if report else None
    show(as_json, result.to_json(), result.blocks)
    if page:
        say(as_json, f"The report is at {page}")
    if out:
        uses = "as an agent, or " * bool(result.file.policy)
        say(as_json, f"Wrote {out}. Use it {uses}as --model {out}")


def simulate(
    stimuli: Annotated[str, typer.Argument(help=_STIMULI_HELP)],
    n: Annotated[int, typer.Option("-n", help="Samples for each stimulus.")] = 10_000,
    task: Task = None,
    model: Model = None,
    column: Columns = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Show what a model's simulations of each stimulus come to."""
    from ballgym.results import TableBlock

    table = ballgym.simulate(
        stimuli, n, columns=column_map(column), seed=seed, **given(task=task, model=model)
    )
    shown = table.dropna(axis="columns", how="all").astype({"stimulus": str})
    title, note = f"{n:,} samples a stimulus", table.attrs.get("note", "")
    show(as_json, table, [TableBlock("simulations", title, table, shown, note)])
    if as_json and note:
        say(as_json, note)


def export(
    agent: AgentName,
    out: Annotated[Path, typer.Option(help="A folder for the files.")],
    env: Keywords,
    response: Keywords,
    stimuli: Annotated[
        str | None, typer.Option(help=_STIMULI_HELP, show_default="those of the task's data")
    ] = None,
    participants: Annotated[int, typer.Option(help="Each answers every stimulus once.")] = 40,
    rt_noise: Annotated[
        float | None, typer.Option(help="The SD of a log RT.", show_default="a file's own, or 0.3")
    ] = None,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            help="What differs between people: an SD, as in base_ms=0.3, or a rule's values, as "
            "in threshold=1,2,3. Repeat it.",
            metavar="NAME=VALUE",
        ),
    ] = None,
    deadline: Deadline = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write an agent's simulated trials as data files."""
    from ballgym.commands.export import FILES

    with claim(out, FILES, overwrite=overwrite):
        trials = ballgym.export(
            agent,
            stimuli,
            participants=participants,
            rt_noise=rt_noise,
            vary=read_named("--vary", vary),
            deadline=deadline,
            seed=seed,
            **env,
            **response,
        )
        files = [str(path) for path in trials.write(out, overwrite=overwrite)]
    show(as_json, {"files": files, "trials": len(trials.responses)})
    say(as_json, f"Wrote {len(trials.responses):,} simulated trials: {', '.join(files)}")


def replicate(
    paper: Annotated[str, typer.Argument(help="hamrick2015 or smith-vul2013.")],
    data: Annotated[
        str | None,
        typer.Option(help="A folder with Smith & Vul's two files.", show_default="download"),
    ] = None,
    out: ReportFolder = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Redo a paper's tables and figures, ours beside theirs."""
    from ballgym.commands.replicate import find_paper
    from ballgym.reports.html import claim_report

    known = find_paper(paper)
    files = [f"{n}.csv" for n in known.TABLES] + [f"{n}.svg" for n in known.FIGURES]
    with claim_report(out, known.TITLE, files):
        result = ballgym.replicate(paper, data, seed=seed, progress=True)
        report = result.write(out, command_line()) if out else None
    show(as_json, result.to_json(), result.blocks)
    say(as_json, f"The report is at {report}" if out else "For the figures too, pass --out FOLDER.")
