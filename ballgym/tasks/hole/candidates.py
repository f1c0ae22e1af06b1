"""The models of people that `fit` chooses among in the hole task."""

from ballgym.fitting.candidates import LAPSE, LAPSE_PER_BOUNCE, NOISE, Candidate
from ballgym.fitting.families import Optima, RuleClass
from ballgym.physics.model import PRESETS, InternalModel
from ballgym.tasks.box.landings import EDGE_TOLERANCE, PRIOR_SD, SD_SCALE
from ballgym_agents.sprt import SPRT, SymmetricSPRT
from ballgym_agents.thresholds import FallingThresholds

_SPRT, _FALLING, _OPTIMA = RuleClass(SPRT, "sprt"), RuleClass(FallingThresholds), Optima()
_PHYSICS, _PAPER = InternalModel(), PRESETS["hamrick2015"]
_WITH_PRIOR = InternalModel(prior_sd=_PAPER.prior_sd)
_PLAIN, _PRIOR = (*NOISE, EDGE_TOLERANCE), (PRIOR_SD, SD_SCALE)
_LAPSING, _GROWING = (*_PLAIN, LAPSE), (*_PLAIN, LAPSE, LAPSE_PER_BOUNCE)
_TOLERANCES = tuple({EDGE_TOLERANCE.name: px} for px in (0, 12, 25))

CANDIDATES = [
    Candidate(name, model, free, family, _TOLERANCES)
    for name, model, free, family in [
        ("SPRT with lapses", _PHYSICS, _LAPSING, _SPRT),
        ("SPRT", _PHYSICS, _PLAIN, _SPRT),
        ("SPRT with growing lapses", _PHYSICS, _GROWING, _SPRT),
        ("SPRT with lapses and a prior", _WITH_PRIOR, (*_LAPSING, *_PRIOR), _SPRT),
        ("falling thresholds with lapses", _PHYSICS, _LAPSING, _FALLING),
        ("the optimum with lapses", _PHYSICS, _LAPSING, _OPTIMA),
        ("the optimum with growing lapses", _PHYSICS, _GROWING, _OPTIMA),
        ("the paper's model, refitted", _PAPER, (*NOISE, *_PRIOR), RuleClass(SymmetricSPRT)),
    ]
]
