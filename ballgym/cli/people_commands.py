"""The commands that set models beside people."""

import re
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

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
from ballgym.cli.own_code import resolve
from ballgym.cli.people_options import Columns, Deadline, column_map
from ballgym.errors import InputError
from ballgym.named_values import read_named, read_value
from ballgym.output import claim, claim_file

_STIMULI_HELP = "A stimulus file, or the name of a data set."
Rules = Annotated[
    list[str] | None,
    typer.Option(
        "--rule",
        help="A family to fit (sprt, capped, fixed, optimal, precision, FILE.py:Class), or one "
        "agent. Repeat it.",
        show_default="the usual ones",
    ),
]
RtNoise = Annotated[
    float | None, typer.Option(help="The SD of a log RT.", show_default="a file's own, or 0.3")
]
Vary = Annotated[
    list[str] | None,
    typer.Option(
        help="What differs between people: an SD, as in base_ms=0.3, or a rule's values, as "
        "in threshold=1,2,3. Repeat it.",
        metavar="NAME=VALUE",
    ),
]
Agents = Annotated[
    list[str],
    typer.Argument(
        help="One agent, or one for each of the study's conditions, as in speed=sprt:2.",
        metavar="[CONDITION=]AGENT...",
    ),
]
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
    rules: Rules = None,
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
    named: Agents,
    out: Annotated[Path, typer.Option(help="A folder for the files.")],
    env: Keywords,
    response: Keywords,
    stimuli: Annotated[
        str | None, typer.Option(help=_STIMULI_HELP, show_default="those of the task's data")
    ] = None,
    study: Annotated[
        Path | None, typer.Option(help="A study file.", show_default="every stimulus once")
    ] = None,
    participants: Annotated[int, typer.Option(help="How many people to simulate.")] = 40,
    rt_noise: RtNoise = None,
    vary: Vary = None,
    deadline: Deadline = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write an agent's simulated trials as data files."""
    from ballgym.commands.export import FILES

    with claim(out, FILES, overwrite=overwrite):
        trials = ballgym.export(
            _by_condition(named),
            stimuli,
            study=study,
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


def power(
    named: Agents,
    study: Annotated[Path, typer.Option(help="The study file.")],
    env: Keywords,
    response: Keywords,
    rival: Annotated[
        str | None, typer.Option(help="An agent to tell the first from, in place of conditions.")
    ] = None,
    sizes: Annotated[
        str, typer.Option("--people", help="The numbers of people to try.")
    ] = "12,24,48",
    repeats: Annotated[int, typer.Option(help="Simulated studies of each size.")] = 100,
    rules: Rules = None,
    fit_noise: Annotated[
        bool, typer.Option("--fit-noise", help="Fit the model's parameters too. It is slower.")
    ] = False,
    rt_noise: RtNoise = None,
    vary: Vary = None,
    out: ReportFolder = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Say how many people a study needs, by simulating and fitting it many times."""
    from ballgym.reports.html import claim_report

    with claim_report(out, "The power", ("power.csv", "power.svg")):
        result = ballgym.power(
            _by_condition(named),
            study,
            rival=rival,
            people=read_value(sizes),
            repeats=repeats,
            rules=rules or (),
            fit_noise=fit_noise,
            rt_noise=rt_noise,
            vary=read_named("--vary", vary),
            seed=seed,
            progress=True,
            **env,
            **response,
        )
        page = result.write_report(out, command_line()) if out else None
    show(as_json, result.to_json(), result.blocks)
    say(as_json, f"The plot is in {page}" if page else "For a plot too, pass --out FOLDER.")


def _by_condition(texts: list[str]) -> Any:
    """An agent, or one for each condition. What follows a colon or a slash is an agent's own."""
    matches = [None if Path(x).exists() else re.fullmatch(r"([^=:/\\]+)=(.+)", x) for x in texts]
    if len(texts) == 1 and not matches[0]:
        return resolve(texts[0])
    agents = {each[1].strip(): resolve(each[2]) for each in matches if each}
    if len(agents) < len(texts):
        raise InputError("Give one agent, or CONDITION=AGENT once for each condition.")
    return agents


def replicate(
    paper: Annotated[str, typer.Argument(help="hamrick2015, smith-vul2013 or sosa2025.")],
    data: Annotated[
        str | None,
        typer.Option(help="A folder with the authors' files.", show_default="download"),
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
