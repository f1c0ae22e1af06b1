"""Experiment 1 of Smith, de Avila Belbute-Peres, Vul & Tenenbaum (2017): 101 people's trials."""

from functools import cache
from pathlib import Path

from ballgym.data.tables.reading import read_table
from ballgym.tasks.red_green.stimuli import LABEL_COLUMNS, NUMBER_COLUMNS, RedGreenStimuli
from ballgym.tasks.red_green.stimulus_file import read_stimuli

FOLDER = Path(__file__).with_name("smith2017_data")


@cache
def load_stimuli() -> RedGreenStimuli:
    columns = ("stimulus", "red", "green", "walls", *NUMBER_COLUMNS, *LABEL_COLUMNS)
    return read_stimuli(read_table(FOLDER / "stimuli.csv", columns)).check()
