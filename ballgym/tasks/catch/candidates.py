"""The models of people that `fit` chooses among in the catch task."""

from ballgym.data.people import People
from ballgym.fitting.candidates import MOTOR_SD, NOISE, Candidate
from ballgym.fitting.families import OneAgent
from ballgym.physics.model import PRESETS, InternalModel
from ballgym.tasks.box.landings import PRIOR_SD, SD_SCALE

MODEL = InternalModel(prior_sd=PRESETS["hamrick2015"].prior_sd)
ONE_SAMPLE = OneAgent("fixed:1")
PAPER = Candidate("the paper's model, refitted", MODEL, (*NOISE, PRIOR_SD), ONE_SAMPLE)


def candidates(people: People) -> list[Candidate]:
    """The paddle goes to one draw from the belief."""
    if people.responses is None:
        # Means show only how wide the prior is beside the noise, so the noise is held.
        return [
            Candidate("the paper's model, with its prior refitted", MODEL, (PRIOR_SD,), ONE_SAMPLE)
        ]
    free = *PAPER.free, SD_SCALE, MOTOR_SD
    return [Candidate("with an SD scale and motor noise", MODEL, free, ONE_SAMPLE), PAPER]
