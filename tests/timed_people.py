"""Simulated timed choices in the hole task, for the tests of scoring and fitting them."""

import ballgym
from support import drawn

STIMULI = drawn(150)
RESPONSE = {"beta_ms": [400, 100, 30], "rt_noise": 0.2, "lapse": 0.04, "stray": 0.02}


def simulated(agent="sprt:2", participants=6, response=RESPONSE, **options):
    return ballgym.export(agent, STIMULI, participants=participants, response=response, **options)


def score(responses, agent="sprt:2", **options):
    return ballgym.score(agent, responses, STIMULI, repeats=400, **options)
