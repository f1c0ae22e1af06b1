"""The commands that plan, rehearse and run a study with people."""

import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import ballgym
from ballgym.cli.groups import EnvOptions, ResponseOptions
from ballgym.cli.options import (
    STIMULI_HELP,
    Deadline,
    Json,
    Overwrite,
    Report,
    Rules,
    Seed,
    Task,
    option,
)
from ballgym.cli.output import command_line, show, show_result, tell
from ballgym.cli.own_code import resolve
from ballgym.errors import InputError
from ballgym.output import claim, claim_report
from ballgym.text_values import read_named, read_value

_DEFAULT_STIMULI = "those of the task's own data"
# An "=" after a colon or a slash belongs to the agent, as in rule.py:Collapsing:slope=0.5.
_CONDITION_AND_AGENT = re.compile(r"(?P<condition>[^=:/\\]+)=(?P<agent>.+)")

Length = Annotated[int | None, option("Scored trials a person.", default="one a trajectory")]
Practice = Annotated[int | None, option("Unscored first trials.", default="7")]
Study = Annotated[Path | None, option("A TOML file that names stimuli and blocks.")]
RtNoise = Annotated[float | None, option("The SD of a log RT.", default="a file's own, or 0.3")]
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


def design(
    out: Annotated[Path, option("A folder for stimuli.csv and its companions.")],
    env: EnvOptions,
    response: ResponseOptions,
    agent: Annotated[str | None, Argument(help="An agent, a model file or FILE.py:Class.")] = None,
    rival: Annotated[str | None, Argument(help="The one to tell it from.")] = None,
    n: Annotated[int, option("How many stimuli to write.", "--n", "-n")] = 40,
    candidates: Annotated[int, option("How many to choose them from.")] = 4000,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Choose the stimuli that best tell two agents apart. With none, draw a balanced set."""
    result = ballgym.design(
        resolve(agent),
        resolve(rival),
        n=n,
        out=out,
        candidates=candidates,
        seed=seed,
        overwrite=overwrite,
        progress=True,
        **env,
        **response,
    )
    show_result(as_json, result)
    tell(as_json, f"Next: ballgym experiment --stimuli {out / 'stimuli.csv'} --out FOLDER")


def export(
    agents: Agents,
    out: Annotated[Path, option("A folder for the files.")],
    env: EnvOptions,
    response: ResponseOptions,
    stimuli: Annotated[str | None, option(STIMULI_HELP, default=_DEFAULT_STIMULI)] = None,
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
    from ballgym.commands.export import FILES  # Only this command loads the simulated people.

    with claim(out, FILES, overwrite=overwrite):
        simulated = ballgym.export(
            _read_agents(agents),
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
        files = [str(path) for path in simulated.write(out, overwrite=overwrite)]
    trials = len(simulated.responses)
    show(as_json, {"files": files, "trials": trials})
    tell(as_json, f"Wrote {trials:,} simulated trials: {', '.join(files)}")


def power(
    agents: Agents,
    study: Annotated[Path, option("The study file.")],
    env: EnvOptions,
    response: ResponseOptions,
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
        result = ballgym.power(
            _read_agents(agents),
            study=study,
            rival=resolve(rival),
            people=read_value(people),
            repeats=repeats,
            rules=resolve(rules or []),
            fit_noise=fit_noise,
            rt_noise=rt_noise,
            vary=read_named("--vary", vary),
            seed=seed,
            progress=True,
            **env,
            **response,
        )
        page = result.write_report(report, command_line()) if report else None
    show_result(as_json, result)
    tell(as_json, f"The plot is in {page}" if page else "For a plot too, pass --out FOLDER.")


def experiment(
    out: Annotated[Path, option("A folder for index.html and its files.")],
    study: Study = None,
    stimuli: Annotated[str | None, option("A stimulus file.", default=_DEFAULT_STIMULI)] = None,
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
    result = ballgym.experiment(
        out,
        stimuli,
        study=study,
        task=resolve(task),
        consent=consent,
        upload=upload,
        datapipe=datapipe,
        completion=completion,
        jspsych=jspsych,
        length=length,
        practice=practice,
        seed=seed,
        overwrite=overwrite,
    )
    show_result(as_json, result)


def play(
    study: Study = None,
    task: Task = None,
    out: Annotated[
        Path | None, option("A folder for the files.", default="a new one in play/")
    ] = None,
    participant: Annotated[str, option("The name in the response file.")] = "player",
    group: Annotated[
        int | None,
        option("The person's list of trials, from 0.", default="by name: p1 gets list 0"),
    ] = None,
    trials: Annotated[
        str | None, option("A stimulus file or a design.", default=_DEFAULT_STIMULI)
    ] = None,
    length: Length = None,
    practice: Practice = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Be the participant, in a window."""
    result = ballgym.play(
        out=out,
        study=study,
        task=resolve(task),
        participant=participant,
        group=group,
        trials=trials,
        length=length,
        practice=practice,
        seed=seed,
    )
    show_result(as_json, result)
    if result.closing:
        tell(as_json, result.closing)


def _read_agents(texts: list[str]) -> Any:
    """Return the one agent that was named, or a dict with an agent for each condition."""
    by_condition = {}
    for text in texts:
        match = _CONDITION_AND_AGENT.fullmatch(text)
        if match and not Path(text).exists():
            by_condition[match["condition"].strip()] = resolve(match["agent"])
        elif len(texts) == 1:
            return resolve(text)
    if len(by_condition) < len(texts):
        raise InputError("Give one agent, or CONDITION=AGENT once for each condition.")
    return by_condition
