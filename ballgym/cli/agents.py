"""The commands that train, compare and show agents, and those that look into a task."""

import shlex
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, echo

import ballgym
from ballgym.cli.groups import EnvOptions, PeopleOptions, ResponseOptions
from ballgym.cli.options import (
    AGENT_HELP,
    STIMULI_HELP,
    Columns,
    Deadline,
    Json,
    Model,
    Overwrite,
    Report,
    Seed,
    Stochastic,
    Task,
    given,
    option,
    read_columns,
)
from ballgym.cli.output import command_line, show, show_result, tell, tell_of_report
from ballgym.cli.own_code import import_options, resolve
from ballgym.errors import InputError
from ballgym.output import claim_report
from ballgym.text_values import read_named


def train(
    out: Annotated[Path, option("The run's folder.")],
    env: EnvOptions,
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
    from ballgym_agents.regret import first_look  # It loads pandas, which --help has no use for.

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
            hyperparameters=read_named("--set", hyperparameters),
            resume=resume,
            overwrite=overwrite,
            tensorboard=tensorboard,
            progress=True,
            **env,
        )
    except KeyboardInterrupt:
        again = shlex.join(["ballgym", "train", "--out", str(out), "--resume", *import_options()])
        if overwrite:
            again += " --overwrite"
        echo(f"Interrupted. If a checkpoint was reached, go on with: {again}", err=True)
        raise
    figures, table = first_look(run)
    show(as_json, {"out": str(out), **run.to_json(), **figures}, [table])
    trained = f"Trained {run.steps_done:,} steps in {run.seconds:.0f} s."
    next_command = shlex.join(["ballgym", "compare", str(out), *import_options()])
    tell(as_json, f"{trained} Next: {next_command}")


def evaluate(
    agent: Annotated[str, Argument(help=AGENT_HELP)],
    env: EnvOptions,
    episodes: Annotated[int, option("How many episodes to run.")] = 100_000,
    stochastic: Stochastic = False,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Measure one agent's return, with no baselines."""
    result = ballgym.evaluate(
        resolve(agent), episodes=episodes, stochastic=stochastic, seed=seed, **env
    )
    show_result(as_json, result)


def compare(
    env: EnvOptions,
    people: PeopleOptions,
    response: ResponseOptions,
    agents: Annotated[list[str] | None, Argument(help="Agents beside the baselines.")] = None,
    episodes: Annotated[int, option("Paired episodes for each agent.")] = 100_000,
    deadline: Deadline = None,
    report: Report = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Set your agents beside the baselines, and beside people."""
    with _claim_comparison_report(report):
        result = ballgym.compare(
            resolve(agents or []),
            episodes=episodes,
            deadline=deadline,
            seed=seed,
            progress=True,
            **env,
            **people,
            **response,
        )
        page = ballgym.write_report(result, report, command_line()) if report else None
    show_result(as_json, result)
    tell_of_report(as_json, page)


def _claim_comparison_report(folder: Path | None) -> AbstractContextManager[object]:
    if folder is None:
        return nullcontext()
    from ballgym.reports.comparison_report import FILES, TITLE  # Only a report needs matplotlib.

    return claim_report(folder, TITLE, FILES)


def watch(
    agent: Annotated[str, Argument(help=AGENT_HELP)],
    env: EnvOptions,
    rival: Annotated[str | None, Argument(help="A second agent, shown beside it.")] = None,
    out: Annotated[Path | None, option("Write a .gif or .mp4, with no window.")] = None,
    episodes: Annotated[
        int | None, option("How many to show.", default="endless, or 3 with --out")
    ] = None,
    scale: Annotated[float | None, option("The picture's scale.", default="to fit")] = None,
    stochastic: Stochastic = False,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Watch an agent simulate and answer. Space pauses, the right arrow steps, and q quits."""
    episodes_shown = ballgym.watch(
        resolve(agent),
        resolve(rival),
        out=out,
        episodes=episodes,
        scale=scale,
        stochastic=stochastic,
        seed=seed,
        overwrite=overwrite,
        **env,
    )
    show(as_json, {"episodes": episodes_shown, "out": str(out) if out else None})
    if out:
        tell(as_json, f"Wrote {out}")


def sweep(
    config: Annotated[str, Argument(help="A TOML file with the grid, or suite.")],
    out: Annotated[Path, option("The sweep's folder. The same one resumes.")],
    grid: Annotated[
        list[str] | None,
        option("A change to the grid, such as algo=ppo.", "--set", metavar="NAME=VALUE"),
    ] = None,
    scheduler: Annotated[
        str | None, option("A Dask scheduler's address.", default="a local cluster")
    ] = None,
    workers: Annotated[
        int | None, option("How many workers the local cluster has.", default="one a core")
    ] = None,
    wait_s: Annotated[
        float | None,
        option(
            "Seconds to wait while the cluster has no worker.",
            "--wait",
            default="3600 for the first, then 30",
        ),
    ] = None,
    seed: Annotated[int, option("Picks the episodes on which all runs are scored.")] = 0,
    as_json: Json = False,
) -> None:
    """Train and evaluate a grid of runs on Dask."""
    result = ballgym.sweep(
        config,
        out,
        grid=read_named("--set", grid),
        scheduler=scheduler,
        workers=workers,
        wait_s=wait_s,
        seed=seed,
        progress=True,
        command=command_line(),
    )
    show_result(as_json, result)
    failed = len(result.failures)
    tell(as_json, f"{result.trained} trained, {result.reused} reused, {failed} failed.")
    tell_of_report(as_json, result.report)
    for name, error in result.failures.items():
        echo(f"{name} failed: {error}", err=True)
    if failed:
        raise Exit(1)


def simulate(
    stimuli: Annotated[str, Argument(help=STIMULI_HELP)],
    n: Annotated[int, option("Samples for each stimulus.", "-n")] = 10_000,
    task: Task = None,
    model: Model = None,
    columns: Columns = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Show what a model's simulations of each stimulus come to."""
    from ballgym.results import TableBlock  # It loads pandas, which --help has no use for.

    table = ballgym.simulate(
        stimuli,
        n,
        task=resolve(task),
        columns=read_columns(columns),
        seed=seed,
        **given(model=resolve(model)),
    )
    shown = table.dropna(axis="columns", how="all").astype({"stimulus": str})
    note = table.attrs.get("note", "")
    show(
        as_json, table, [TableBlock("simulations", f"{n:,} samples a stimulus", table, shown, note)]
    )
    if as_json and note:
        tell(as_json, note)


def audit(env: EnvOptions, seed: Seed = 0, as_json: Json = False) -> None:
    """Find the accuracy that needs no simulation."""
    result = ballgym.audit(seed=seed, progress=True, **env)
    show(as_json, asdict(result), result.blocks)
