"""The commands that run experiments on people."""

from pathlib import Path
from typing import Annotated

import typer

import ballgym
from ballgym.cli.options import Json, Keywords, Overwrite, Seed, Task
from ballgym.cli.output import say, show

Length = Annotated[
    int | None, typer.Option(help="Scored trials a person.", show_default="one a trajectory")
]
Practice = Annotated[int | None, typer.Option(help="Unscored first trials.", show_default="7")]
Study = Annotated[Path | None, typer.Option(help="A TOML file that names stimuli and blocks.")]
_OWN_STIMULI = "those of the task's own data"


def play(
    study: Study = None,
    task: Task = None,
    out: Annotated[
        Path | None, typer.Option(help="A folder for the files.", show_default="a new one in play/")
    ] = None,
    participant: Annotated[str, typer.Option(help="The name in the response file.")] = "player",
    group: Annotated[
        int | None, typer.Option(help="The person's list of trials.", show_default="by name")
    ] = None,
    trials: Annotated[
        str | None, typer.Option(help="A stimulus file or a design.", show_default=_OWN_STIMULI)
    ] = None,
    length: Length = None,
    practice: Practice = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Be the participant, in a window."""
    result = ballgym.play(
        out,
        study=study,
        task=task,
        participant=participant,
        group=group,
        trials=trials,
        length=length,
        practice=practice,
        seed=seed,
    )
    show(as_json, result.to_json(), result.blocks)
    say(as_json, result.closing)


def design(
    out: Annotated[Path, typer.Option(help="A folder for stimuli.csv and its companions.")],
    env: Keywords,
    response: Keywords,
    agent: Annotated[
        str | None, typer.Argument(help="An agent, a model file or FILE.py:Class.")
    ] = None,
    rival: Annotated[str | None, typer.Argument(help="The one to tell it from.")] = None,
    n: Annotated[int, typer.Option("--n", "-n", help="How many stimuli to write.")] = 40,
    candidates: Annotated[int, typer.Option(help="How many to choose them from.")] = 4000,
    seed: Seed = 0,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Choose the stimuli that best tell two agents apart. With none, draw a balanced set."""
    options: Keywords = env | response | {"seed": seed, "overwrite": overwrite, "progress": True}
    result = ballgym.design(agent, rival, n=n, out=out, candidates=candidates, **options)
    show(as_json, result.to_json(), result.blocks)
    say(as_json, f"Next: ballgym experiment --stimuli {out / 'stimuli.csv'} --out FOLDER")


def experiment(
    out: Annotated[Path, typer.Option(help="A folder for index.html and its files.")],
    study: Study = None,
    stimuli: Annotated[
        str | None, typer.Option(help="A stimulus file.", show_default=_OWN_STIMULI)
    ] = None,
    task: Task = None,
    consent: Annotated[
        Path | None, typer.Option(help="A text file that people must agree to first.")
    ] = None,
    upload: Annotated[
        str | None,
        typer.Option(help="Where to post the data, if there is no JATOS.", metavar="URL"),
    ] = None,
    datapipe: Annotated[
        str | None, typer.Option(help="The DataPipe experiment that takes the data.", metavar="ID")
    ] = None,
    completion: Annotated[
        str | None, typer.Option(help="The link that ends the study.", metavar="URL")
    ] = None,
    jspsych: Annotated[
        Path | None, typer.Option(help="A local copy of jsPsych.", show_default="its CDN's")
    ] = None,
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
        task=task,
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
    show(as_json, result.to_json(), result.blocks)
