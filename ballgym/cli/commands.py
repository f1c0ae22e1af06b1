"""The commands. Each declares its options, and hands them on as the `keywords` of its function."""

from contextlib import ExitStack, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, echo

import ballgym
from ballgym.cli.options import (
    AgentName,
    Columns,
    Deadline,
    Json,
    Keywords,
    Model,
    Overwrite,
    Report,
    Seed,
    Stochastic,
    Task,
    option,
)
from ballgym.cli.output import command_line, show
from ballgym.cli.own_code import by_condition
from ballgym.errors import InputError
from ballgym.output import claim, claim_file, claim_report

_STIMULI = "A stimulus file, or the name of a data set."
_OWN_STIMULI = "those of the task's own data"
_FIT_FILES = (
    *("parameters.csv", "policies.csv", "conditions.csv", "participants.csv", "rivals.csv"),
    *("score.csv", "rt_quantiles.csv", "rt_distributions.svg", "quantile_probability.svg"),
    *("by_stimulus.svg", "each_person.svg", "explanations.csv", "contrasts.csv"),
)

Length = Annotated[int | None, option("Scored trials a person.", default="one a trajectory")]
Practice = Annotated[int | None, option("Unscored first trials.", default="7")]
Study = Annotated[Path | None, option("A TOML file that names stimuli and blocks.")]
RtNoise = Annotated[float | None, option("The SD of a log RT.", default="a file's own, or 0.3")]
Rules = Annotated[
    list[str] | None,
    option(
        "A family to fit (sprt, capped, fixed, optimal, precision, FILE.py:Class), or one agent. "
        "Repeat it.",
        "--rule",
        default="the usual ones",
    ),
]
Vary = Annotated[
    list[str] | None,
    option(
        "What differs between people: an SD, as in base_ms=0.3, or a rule's values, as in "
        "threshold=1,2,3. Repeat it.",
        metavar="NAME=VALUE",
    ),
]
Agents = Annotated[
    list[str],
    Argument(
        help="One agent, or one for each of the study's conditions, as in speed=sprt:2.",
        metavar="[CONDITION=]AGENT...",
    ),
]


def train(
    keywords: Keywords,
    out: Annotated[Path, option("The run's folder.")],
    env: Keywords,
    algo: Annotated[str | None, option("ppo, a2c or dqn.", default="ppo")] = None,
    steps: Annotated[int | None, option("Env steps in all.", default="enough")] = None,
    seed: Annotated[int | None, option("The same seed gives the same policy.", default="0")] = None,
    cost_range: Annotated[
        tuple[float, float] | None,
        option("Train one policy for every cost in this range.", metavar="LOW HIGH"),
    ] = None,
    hyperparameters: Annotated[
        list[str] | None,
        option(
            "A hyper-parameter, such as learning_rate=0.003 or net_arch=64,64. Repeat it.",
            "--set",
            metavar="NAME=VALUE",
        ),
    ] = None,
    resume: Annotated[
        bool, option("Continue the run at --out, or extend it to --steps.", "--resume")
    ] = False,
    tensorboard: Annotated[bool, option("Write SB3's logs under --out.", "--tensorboard")] = False,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Train a stopping policy with stable-baselines3."""
    if cost_range:
        if "cost" in keywords:
            raise InputError("--cost and --cost-range both give the cost; pass one of them.")
        keywords["cost"] = keywords.pop("cost_range")
    try:
        run = ballgym.train(progress=True, **keywords)
    except KeyboardInterrupt:
        again = f"ballgym train --out {out} --resume" + " --overwrite" * overwrite
        echo(f"Interrupted. If a checkpoint was reached, go on with: {again}", err=True)
        raise
    from ballgym_agents.regret import first_look  # It loads pandas, which --help has no use for.

    figures, table = first_look(run)
    done = f"Trained {run.steps_done:,} steps in {run.seconds:.0f} s. Next: ballgym compare {out}"
    show(as_json, {"out": str(out), **run.to_json(), **figures}, [table], done)


def compare(
    keywords: Keywords,
    env: Keywords,
    reading: Keywords,
    response: Keywords,
    agents: Annotated[list[str] | None, Argument(help="Agents beside the baselines.")] = None,
    episodes: Annotated[int, option("Paired episodes for each agent.")] = 100_000,
    deadline: Deadline = None,
    report: Report = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Set your agents beside the baselines, and beside people."""
    with ExitStack() as stack:
        if report:  # Only a report needs matplotlib.
            from ballgym.reports.comparison_report import FILES, TITLE

            stack.enter_context(claim_report(report, TITLE, FILES))
        result = ballgym.compare(progress=True, **keywords)
        page = report and ballgym.write_report(result, report, command_line())
    show(as_json, result.to_json(), result.blocks, _report_at(page))


def watch(
    keywords: Keywords,
    agent: AgentName,
    env: Keywords,
    rival: Annotated[str | None, Argument(help="A second agent, shown beside it.")] = None,
    out: Annotated[Path | None, option("Write a .gif or .mp4, with no window.")] = None,
    episodes: Annotated[
        int | None, option("How many to show.", default="endless, or 3 with --out")
    ] = None,
    scale: Annotated[float | None, option("Of the picture.", default="to fit")] = None,
    stochastic: Stochastic = False,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Watch an agent simulate and answer. Space pauses, the right arrow steps, and q quits."""
    shown = ballgym.watch(**keywords)
    show(as_json, {"episodes": shown, "out": out and str(out)}, [], out and f"Wrote {out}")


def audit(keywords: Keywords, env: Keywords, seed: Seed = 0, as_json: Json = False) -> None:
    """Find the accuracy that needs no simulation."""
    result = ballgym.audit(progress=True, **keywords)
    show(as_json, asdict(result), result.blocks)


def simulate(
    keywords: Keywords,
    stimuli: Annotated[str, Argument(help=_STIMULI)],
    n: Annotated[int, option("Samples for each stimulus.", "-n")] = 10_000,
    task: Task = None,
    model: Model = None,
    columns: Columns = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Show what a model's simulations of each stimulus come to."""
    from ballgym.results import TableBlock

    table = ballgym.simulate(**keywords)
    shown = table.dropna(axis="columns", how="all").astype({"stimulus": str})
    title, note = f"{n:,} samples a stimulus", table.attrs.get("note", "")
    show(as_json, table, [TableBlock("simulations", title, table, shown, note)], note * as_json)


def sweep(
    keywords: Keywords,
    config: Annotated[str, Argument(help="A TOML file with the grid, or suite.")],
    out: Annotated[Path, option("The sweep's folder. The same one resumes.")],
    grid: Annotated[
        list[str] | None,
        option("A change to the grid, such as algo=ppo.", "--set", metavar="NAME=VALUE"),
    ] = None,
    scheduler: Annotated[
        str | None, option("A Dask scheduler's address.", default="a local cluster")
    ] = None,
    workers: Annotated[int | None, option("Of the local cluster.", default="one a core")] = None,
    wait_s: Annotated[
        float | None,
        option(
            "Seconds to wait while the cluster has no worker.",
            "--wait",
            default="3600 for the first, then 30",
        ),
    ] = None,
    seed: Annotated[int, option("Of the episodes on which all runs are scored.")] = 0,
    as_json: Json = False,
) -> None:
    """Train and evaluate a grid of runs on Dask."""
    result = ballgym.sweep(progress=True, command=command_line(), **keywords)
    counts = f"{result.trained} trained, {result.reused} reused, {len(result.failures)} failed."
    show(as_json, result.to_json(), result.blocks, counts, _report_at(result.report))
    for name, error in result.failures.items():
        echo(f"{name} failed: {error}", err=True)
    raise Exit(1 if result.failures else 0)


def score(
    keywords: Keywords,
    agent: AgentName,
    env: Keywords,
    reading: Keywords,
    response: Keywords,
    deadline: Deadline = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Score one agent against people's choices and response times."""
    result = ballgym.score(**keywords)
    name = getattr(agent, "__name__", str(agent))
    show(as_json, {"agent": name, **result.to_json()}, result.blocks)


def fit(
    keywords: Keywords,
    reading: Keywords,
    rules: Rules = None,
    fixed: Annotated[
        list[str] | None, option("Hold a parameter. Repeat it.", "--fix", metavar="NAME=VALUE")
    ] = None,
    condition: Annotated[
        str | None, option("Let parameters differ by this column.", metavar="COLUMN")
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
    report: Annotated[Path | None, option("A folder for a report with figures.")] = None,
    out: Annotated[Path | None, option("The model file to write.")] = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Fit a model, a stopping rule and a response model to people."""
    if out and out.suffix.lower() != ".toml":
        raise InputError(f"--out is {str(out)!r}; give a name that ends in .toml.")
    with claim_report(report, "A fit", _FIT_FILES):
        # The model file is in place before the report is begun, whatever befalls that.
        with claim_file(out, overwrite=overwrite) if out else nullcontext() as draft:
            result = ballgym.fit(progress=True, **_without_output(keywords))
            if draft:
                result.file.write(draft)
        page = report and result.write_report(report, command_line())
    uses = "as an agent, or " * bool(result.file.policy)
    written = out and f"Wrote {out}. Use it {uses}as --model {out}"
    show(as_json, result.to_json(), result.blocks, _report_at(page), written)


def export(
    keywords: Keywords,
    named: Agents,
    out: Annotated[Path, option("A folder for the files.")],
    env: Keywords,
    response: Keywords,
    stimuli: Annotated[str | None, option(_STIMULI, default=_OWN_STIMULI)] = None,
    study: Annotated[Path | None, option("A study file.", default="every stimulus once")] = None,
    participants: Annotated[int, option("How many people to simulate.")] = 40,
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
        trials = ballgym.export(by_condition(named), **_without_output(keywords))
        files = [str(path) for path in trials.write(out, overwrite=overwrite)]
    written = f"Wrote {len(trials.responses):,} simulated trials: {', '.join(files)}"
    show(as_json, {"files": files, "trials": len(trials.responses)}, [], written)


def power(
    keywords: Keywords,
    named: Agents,
    study: Annotated[Path, option("The study file.")],
    env: Keywords,
    response: Keywords,
    rival: Annotated[
        str | None, option("An agent to tell the first from, in place of conditions.")
    ] = None,
    people: Annotated[str, option("The numbers of people to try.")] = "12,24,48",
    repeats: Annotated[int, option("Simulated studies of each size.")] = 100,
    rules: Rules = None,
    fit_noise: Annotated[
        bool, option("Fit the model's parameters too. It is slower.", "--fit-noise")
    ] = False,
    rt_noise: RtNoise = None,
    vary: Vary = None,
    report: Report = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Say how many people a study needs, by simulating and fitting it many times."""
    with claim_report(report, "The power", ("power.csv", "power.svg")):
        result = ballgym.power(by_condition(named), progress=True, **keywords)
        page = report and result.write_report(report, command_line())
    plot = f"The plot is in {page}" if page else "For a plot too, pass --out FOLDER."
    show(as_json, result.to_json(), result.blocks, plot)


def replicate(
    keywords: Keywords,
    paper: Annotated[str, Argument(help="hamrick2015, smith-vul2013 or sosa2025.")],
    data: Annotated[
        str | None, option("A folder with the authors' files.", default="download")
    ] = None,
    report: Report = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Redo a paper's tables and figures, ours beside theirs."""
    from ballgym.commands.replicate import find_paper

    known = find_paper(paper)
    files = [f"{n}.csv" for n in known.TABLES] + [f"{n}.svg" for n in known.FIGURES]
    with claim_report(report, known.TITLE, files):
        result = ballgym.replicate(progress=True, **keywords)
        page = report and result.write(report, command_line())
    figures = _report_at(page) or "For the figures too, pass --out FOLDER."
    show(as_json, result.to_json(), result.blocks, figures)


def design(
    keywords: Keywords,
    out: Annotated[Path, option("A folder for stimuli.csv and its companions.")],
    env: Keywords,
    response: Keywords,
    agent: Annotated[str | None, Argument(help="An agent, a model file or FILE.py:Class.")] = None,
    rival: Annotated[str | None, Argument(help="The one to tell it from.")] = None,
    n: Annotated[int, option("How many stimuli to write.", "--n", "-n")] = 40,
    candidates: Annotated[int, option("How many to choose them from.")] = 4000,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Choose the stimuli that best tell two agents apart. With none, draw a balanced set."""
    result = ballgym.design(progress=True, **keywords)
    step = f"Next: ballgym experiment --stimuli {out / 'stimuli.csv'} --out FOLDER"
    show(as_json, result.to_json(), result.blocks, step)


def experiment(
    keywords: Keywords,
    out: Annotated[Path, option("A folder for index.html and its files.")],
    study: Study = None,
    stimuli: Annotated[str | None, option("A stimulus file.", default=_OWN_STIMULI)] = None,
    task: Task = None,
    consent: Annotated[Path | None, option("A text file that people must agree to first.")] = None,
    upload: Annotated[
        str | None, option("Where to post the data, if there is no JATOS.", metavar="URL")
    ] = None,
    datapipe: Annotated[
        str | None, option("The DataPipe experiment that takes the data.", metavar="ID")
    ] = None,
    completion: Annotated[
        str | None, option("The link that ends the study.", metavar="URL")
    ] = None,
    jspsych: Annotated[Path | None, option("A local copy of jsPsych.", default="its CDN's")] = None,
    length: Length = None,
    practice: Practice = None,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write an experiment that runs in a browser."""
    result = ballgym.experiment(**keywords)
    show(as_json, result.to_json(), result.blocks)


def play(
    keywords: Keywords,
    study: Study = None,
    task: Task = None,
    out: Annotated[
        Path | None, option("A folder for the files.", default="a new one in play/")
    ] = None,
    participant: Annotated[str, option("The name in the response file.")] = "player",
    group: Annotated[int | None, option("The person's list of trials.", default="by name")] = None,
    trials: Annotated[
        str | None, option("A stimulus file or a design.", default=_OWN_STIMULI)
    ] = None,
    length: Length = None,
    practice: Practice = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Be the participant, in a window."""
    result = ballgym.play(**keywords)
    show(as_json, result.to_json(), result.blocks, result.closing)


def _report_at(page: Path | None) -> str:
    return f"The report is at {page}" if page else ""


def _without_output(keywords: Keywords) -> Keywords:
    """For a function that writes no file, since its result can."""
    return {name: value for name, value in keywords.items() if name not in ("out", "overwrite")}


COMMANDS = (
    *(train, compare, watch, audit, simulate, sweep),
    *(score, fit, export, power, replicate, design, experiment, play),
)
