"""Experiment 1 of Smith, de Avila Belbute-Peres, Vul & Tenenbaum (2017): 101 people's trials."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import cast

from ballgym.data.datasets import STIMULI_FILE, load_people
from ballgym.data.people import People
from ballgym.data.stimulus_file import read_stimuli
from ballgym.tasks.red_green.stimuli import RedGreenStimuli

NAME = "smith2017"
DEADLINE_S = 2.5
FOLDER = Path(__file__).with_name("smith2017_data")


@cache
def load_stimuli() -> RedGreenStimuli:
    return cast(RedGreenStimuli, read_stimuli(FOLDER / STIMULI_FILE, task="red-green"))


def people() -> People:
    """The bundled files, read as a user's would be."""
    read = load_people(FOLDER, load_stimuli(), task="red-green")
    return replace(
        read,
        deadline_s=DEADLINE_S,
        name=NAME,
        design=NAME,
        fitted_models=(read.task.default_model,),
    )
